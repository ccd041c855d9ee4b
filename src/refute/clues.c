/*
 * clues.c
 *	  Follows each constant of a query to the attributes that it meets.
 *
 * This only guides the search.  A clue that is wrong, or missing, costs time and never
 * makes a counterexample false.  So where columns are hard to follow, as through a part
 * that is left to PostgreSQL, each is taken to come from all that the part reads.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "fromsql/fromsql.h"
#include "judge/attempt.h"
#include "refute/clues.h"
#include "refute/stand_in.h"
#include "rel/dag.h"

#define MAX_OPERANDS 4

/* More rows than this are not worth making up. */
#define MAX_SIZE 2000

/* Where a value comes from. */
typedef struct Lineage
{
	Bitmapset *attributes;
	List *operands; /* as in a Clue */
	bool counts;	/* may it grow with the number of rows? */
} Lineage;

/* What the Vars of an expression mean; at most one of the first three is set. */
typedef struct Reading
{
	Schema *schema;
	List **clues;
	const Lineage *columns;
	const Query *query;
	const Table *table;
	Lineage *seen;	 /* all so far: what any other Var is taken for */
	Lineage subject; /* of a CASE, or of a domain's check */
} Reading;

static Lineage follow(Reading *reading, Node *node);
static Lineage *follow_tree(const Reading *outer, Rel *root);

static void
merge(Lineage *into, Lineage other)
{
	into->attributes = bms_union(into->attributes, other.attributes);
	into->operands =
		list_truncate(list_concat_copy(into->operands, other.operands), MAX_OPERANDS);
	into->counts |= other.counts;
}

static Attribute *
attribute_by_id(const Schema *schema, int id)
{
	return list_nth(schema->attributes, id);
}

static void
note_use(const Schema *schema, Lineage lineage)
{
	for (int id = -1; (id = bms_next_member(lineage.attributes, id)) >= 0;)
		attribute_by_id(schema, id)->matters = true;
}

/* Those of one category become peers, and so do their peers. */
static void
make_peers(const Schema *schema, const Bitmapset *ids)
{
	Bitmapset *groups[UCHAR_MAX + 1] = {NULL};

	for (int id = -1; (id = bms_next_member(ids, id)) >= 0;)
	{
		const Attribute *attribute = attribute_by_id(schema, id);
		Bitmapset **group = &groups[(unsigned char) attribute->category];

		*group = bms_add_members(*group, attribute->peers);
	}
	for (size_t i = 0; i < lengthof(groups); i++)
		for (int id = -1; (id = bms_next_member(groups[i], id)) >= 0;)
			attribute_by_id(schema, id)->peers = groups[i];
}

static void
note_size(Schema *schema, int64 size)
{
	if (size > 1 && size <= MAX_SIZE && list_length(schema->sizes) < MAX_SIZE)
		schema->sizes = list_append_unique_int(schema->sizes, (int) size);
}

static void
note_constant_size(Schema *schema, const Const *constant)
{
	if (!constant->constisnull)
		note_size(
			schema,
			strtoi64(datum_text(constant->consttype, constant->constvalue), NULL, 10));
}

/* ------------------------------------------------------------- expressions */

/* Of an attribute, or of the whole row. */
static Lineage
lineage_of(const Reading *outer, const Table *table, int attnum)
{
	Lineage lineage = {NULL};
	Reading reading = {outer->schema, outer->clues, .table = table, .seen = &lineage};
	ListCell *lc;

	foreach(lc, table->attributes)
	{
		const Attribute *attribute = lfirst(lc);

		if (attnum != InvalidAttrNumber && attribute->position != attnum - 1)
			continue;
		if (attribute->generation)
			merge(&lineage, follow(&reading, (Node *) attribute->generation->expr));
		else
			lineage.attributes = bms_add_member(lineage.attributes, attribute->id);
	}
	return lineage;
}

static Lineage
follow_var(const Reading *reading, const Var *var)
{
	const Table *table = reading->table;
	Lineage lineage;

	if (reading->query && var->varlevelsup == 0 &&
		is_table_entry(rt_fetch(var->varno, reading->query->rtable)))
		table = table_of(reading->schema,
						 rt_fetch(var->varno, reading->query->rtable)->relid);
	if (reading->columns == NULL && table == NULL)
		return *reading->seen;
	lineage = table ? lineage_of(reading, table, var->varattno)
					: reading->columns[var_position(var)];
	note_use(reading->schema, lineage);
	merge(reading->seen, lineage);
	return lineage;
}

/* The operands of a node, with an array's elements in its place. */
static bool
collect_operand(Node *node, List **operands)
{
	const Const *array = (const Const *) node;
	Oid type = node && IsA(node, Const) ? get_element_type(array->consttype) : 0;
	ArrayIterator elements;
	Const *element;

	if (node && (IsA(node, List) || IsA(node, ArrayExpr) || IsA(node, TargetEntry)))
		return expression_tree_walker(node, collect_operand, operands);
	if (node)
		*operands = lappend(*operands, node);
	if (!OidIsValid(type) || array->constisnull)
		return false;
	elements = array_create_iterator(DatumGetArrayTypeP(array->constvalue), 0, NULL);
	element = makeNullConst(type, -1, InvalidOid);
	while (array_iterate(elements, &element->constvalue, &element->constisnull))
		*operands = lappend(*operands, copyObject(element));
	return false;
}

static bool
is_condition(const Node *node)
{
	return (IsA(node, OpExpr) || IsA(node, DistinctExpr) || IsA(node, FuncExpr) ||
			IsA(node, ScalarArrayOpExpr) || IsA(node, RowCompareExpr)) &&
		   exprType(node) == BOOLOID;
}

static Aim
aim_of(const Node *node, const Const *constant)
{
	const OpExpr *op = (const OpExpr *) node;
	const char *name = IsA(node, OpExpr) ? get_opname(op->opno)
					   : IsA(node, ScalarArrayOpExpr)
						   ? get_opname(((const ScalarArrayOpExpr *) node)->opno)
						   : "=";
	bool is_left = IsA(node, OpExpr) && linitial(op->args) == constant;

	if (!is_condition(node))
		return AIM_NONE;
	if (strcmp(name, "<") == 0 || strcmp(name, ">") == 0)
		return (name[0] == '<') == is_left ? AIM_ABOVE : AIM_BELOW;
	return strcmp(name, "<>") == 0 || name[0] == '!' ? AIM_ABOVE : AIM_AT;
}

static void
add_clue(const Reading *reading, Lineage lineage, const Const *constant, Aim aim)
{
	Clue *clue = palloc(sizeof(Clue));

	*clue = (Clue){constant, aim, lineage.attributes,
				   aim == AIM_NONE ? NIL : lineage.operands};
	*reading->clues = lappend(*reading->clues, clue);
	if (lineage.counts && aim != AIM_NONE)
		note_constant_size(reading->schema, constant);
}

static Lineage
follow_operands(Reading *reading, Node *node, List **constants)
{
	Lineage lineage = {NULL};
	List *operands = NIL;
	ListCell *lc;

	expression_tree_walker(node, collect_operand, &operands);
	foreach(lc, operands)
	{
		if (IsA(lfirst(lc), Const))
			*constants = lappend(*constants, lfirst(lc));
		else
			merge(&lineage, follow(reading, lfirst(lc)));
		if (IsA(node, CaseExpr) && ((CaseExpr *) node)->arg == lfirst(lc))
			reading->subject = lineage;
	}
	return lineage;
}

static Lineage
follow_call(Reading *reading, Node *node)
{
	List *constants = NIL;
	Lineage lineage = follow_operands(reading, node, &constants);
	ListCell *lc;

	foreach(lc, constants)
		add_clue(reading, lineage, lfirst(lc), aim_of(node, lfirst(lc)));
	if (IsA(node, NullTest) && ((NullTest *) node)->nulltesttype == IS_NULL)
		add_clue(reading, lineage, makeNullConst(TEXTOID, -1, InvalidOid), AIM_AT);
	if (is_condition(node))
		make_peers(reading->schema, lineage.attributes);
	if (!is_condition(node))
		merge(&lineage, (Lineage){.operands = constants});
	lineage.counts |= IsA(node, Aggref) || IsA(node, WindowFunc);
	reading->seen->counts |= lineage.counts;
	return lineage;
}

static void
fold(void *argument)
{
	Node **expr = argument;
	PlannerInfo *root = makeNode(PlannerInfo);

	root->glob = makeNode(PlannerGlobal);
	*expr = estimate_expression_value(root, *expr);
}

/* Also makes constants of such as current_date - 7, and takes NOT into comparisons. */
static Lineage
fold_and_follow(Reading *reading, Node *expr)
{
	attempt(fold, &expr);
	return follow(reading, expr);
}

static bool
follow_clause(Node *node, Reading *reading)
{
	if (node && (IsA(node, List) || IsA(node, FromExpr) || IsA(node, JoinExpr) ||
				 IsA(node, CommonTableExpr)))
		return expression_tree_walker(node, follow_clause, reading);
	if (node && IsA(node, Query))
		follow(reading, node);
	else if (node)
		fold_and_follow(reading, node);
	return false;
}

static Lineage
follow_query(const Reading *outer, Query *query)
{
	Reading reading = {outer->schema, outer->clues, .query = query,
					   .seen = outer->seen};

	query_tree_walker(query, follow_clause, &reading, QTW_IGNORE_JOINALIASES);
	return *reading.seen;
}

static Lineage
follow(Reading *reading, Node *node)
{
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	switch (nodeTag(node))
	{
		case T_Var:
			return follow_var(reading, (Var *) node);
		case T_Param:
			return *reading->seen;
		case T_CaseTestExpr:
		case T_CoerceToDomainValue:
			return reading->subject;
		case T_Query:
			return follow_query(reading, (Query *) node);
		default:
			return follow_call(reading, node);
	}
}

/* -------------------------------------------------------------------- trees */

static Lineage *
make_lineages(const List *columns)
{
	return palloc0(sizeof(Lineage) * list_length(columns));
}

static Lineage *
follow_table(const Reading *reading, const Rel *rel)
{
	const RelTable *table = as_table(rel);
	Lineage *outputs = make_lineages(rel->columns);
	ListCell *lc;

	if (get_rel_relkind(table->relid) == RELKIND_VIEW)
	{
		Query *query = query_of_leaf(make_leaf(table->relid, table->attnums, NIL));

		/* Or it would be a leaf again. */
		linitial_node(RangeTblEntry, query->rtable)->security_barrier = false;
		return follow_tree(reading, from_sql(query, "", true)->root);
	}
	foreach(lc, table->attnums)
		outputs[foreach_current_index(lc)] = lineage_of(
			reading, table_of(reading->schema, table->relid), lfirst_int(lc));
	return outputs;
}

/* The first pass finds out what the part reads. */
static Lineage *
follow_native(Reading *reading, const Rel *rel)
{
	int ninputs = list_length(input_columns(rel));
	Lineage *outputs = make_lineages(rel->columns);

	for (int i = -1;
		 (i = bms_next_member(as_native(rel)->needs, i)) >= 0 && i < ninputs;)
		merge(reading->seen, reading->columns[i]);
	note_use(reading->schema, *reading->seen);
	follow_query(reading, as_native(rel)->query);
	follow_query(reading, as_native(rel)->query);
	for (int i = 0; i < list_length(rel->columns); i++)
		outputs[i] = i < ninputs ? reading->columns[i] : *reading->seen;
	return outputs;
}

/* Two input columns that the operator compares, or pours together. */
static Lineage
pair_columns_at(const Reading *reading, int left, int right)
{
	Lineage both = reading->columns[left];

	merge(&both, reading->columns[right]);
	note_use(reading->schema, both);
	make_peers(reading->schema, both.attributes);
	return both;
}

static Lineage *
follow_alike_inputs(const Reading *reading, const Rel *rel)
{
	int offset = input_offset(rel, list_length(rel->inputs) - 1);
	Lineage *outputs = make_lineages(rel->columns);

	for (int i = 0; i < list_length(rel->columns); i++)
		outputs[i] = pair_columns_at(reading, i, offset + i);
	return outputs;
}

static void
note_positions(const Reading *reading, const List *positions)
{
	ListCell *lc;

	foreach(lc, positions)
		note_use(reading->schema, reading->columns[lfirst_int(lc)]);
}

/* What an operator looks at without an expression for it. */
static void
follow_payload(const Reading *reading, const Rel *rel)
{
	ListCell *lc;

	if (rel->kind == REL_LIMIT)
		note_positions(reading, list_concat(order_columns(as_limit(rel)->order),
											as_limit(rel)->keys));
	else if (rel->kind == REL_RANK)
		note_positions(reading, position_list(ranked_positions(as_rank(rel))));
	else if (rel->kind == REL_DISTINCT)
		note_positions(reading, position_list(all_positions(rel->columns)));
	else if (rel->kind == REL_COUNT)
		note_size(reading->schema, as_count(rel)->test.bound);
	foreach(lc, rel->kind == REL_DIVIDE ? as_divide(rel)->divisor : NIL)
		pair_columns_at(reading, lfirst_int(lc),
						input_offset(rel, 1) + foreach_current_index(lc));
	foreach(lc, rel_expressions(rel, ROLE_BOUND))
	{
		Node *bound = lfirst(lc);

		if (attempt(fold, &bound) == NULL && IsA(bound, Const))
			note_constant_size(reading->schema, (Const *) bound);
	}
}

/* A column that is only passed on does not matter yet. */
static Lineage *
follow_operator(Reading *reading, const Rel *rel)
{
	Lineage *outputs = make_lineages(rel->columns);
	ListCell *lc;

	follow_payload(reading, rel);
	foreach(lc, rel_expressions(rel, ROLE_CONDITION | ROLE_GROUP))
		fold_and_follow(reading, lfirst(lc));
	foreach(lc, rel_outputs(rel))
		outputs[foreach_current_index(lc)] =
			IsA(lfirst(lc), Var) ? reading->columns[var_position(lfirst(lc))]
								 : fold_and_follow(reading, lfirst(lc));
	return outputs;
}

static Lineage *
input_lineages(const Dag *dag, Lineage *const *outputs, const Rel *rel)
{
	Lineage *columns = make_lineages(input_columns(rel));

	for (int i = 0; i < list_length(rel->inputs); i++)
		memcpy(columns + input_offset(rel, i),
			   outputs[dag_index(dag, rel_input(rel, i))],
			   sizeof(Lineage) * list_length(rel_input(rel, i)->columns));
	return columns;
}

/* Returns the lineage of each of the root's columns. */
static Lineage *
follow_tree(const Reading *outer, Rel *root)
{
	Dag *dag = make_dag(root);
	Lineage **outputs = dag_notes(dag, Lineage *);

	check_stack_depth();
	for (int n = 0; n < list_length(dag->visits); n++)
	{
		const Rel *rel = dag_node(dag, n);
		Reading reading = {outer->schema, outer->clues,
						   input_lineages(dag, outputs, rel), .seen = &(Lineage){NULL}};

		if (rel->kind == REL_TABLE)
			outputs[n] = follow_table(&reading, rel);
		else if (rel->kind == REL_NATIVE)
			outputs[n] = follow_native(&reading, rel);
		else if (is_set_operator(rel) || rel->kind == REL_LOOP)
			outputs[n] = follow_alike_inputs(&reading, rel);
		else
			outputs[n] = follow_operator(&reading, rel);
	}
	return outputs[dag_index(dag, root)];
}

/* --------------------------------------------------- queries and constraints */

static void
follow_machine(Reading *reading, const Program *machine)
{
	ListCell *lc;

	foreach(lc, machine->streams)
		if (((Stream *) lfirst(lc))->kind == STREAM_LEAF)
			follow_query(reading, query_of_leaf(lfirst(lc)));
	follow_clause((Node *) program_expressions(machine, false), reading);
}

static void
follow_answer(Reading reading, const BoundQuery *query)
{
	reading.seen = &(Lineage){NULL};
	if (query->written)
	{
		follow_machine(&reading, query->written);
		return;
	}
	reading.columns = follow_tree(&reading, query->root);
	note_positions(&reading, position_list(all_positions(query->columns)));
}

static void
follow_domain(Reading reading, const Attribute *attribute)
{
	DomainConstraintRef *constraints = palloc(sizeof(DomainConstraintRef));
	ListCell *lc;

	reading.subject = (Lineage){bms_make_singleton(attribute->id)};
	InitDomainConstraintRef(attribute->column->type, constraints, CurrentMemoryContext,
							false);
	foreach(lc, constraints->constraints)
	{
		note_use(reading.schema, reading.subject);
		follow_clause((Node *) lfirst_node(DomainConstraintState, lc)->check_expr,
					  &reading);
	}
}

static void
follow_constraints(Reading reading, const Table *table)
{
	ListCell *lc, *own, *theirs;

	reading.table = table;
	reading.seen = &(Lineage){NULL};
	follow_clause((Node *) table->checks, &reading);
	foreach(lc, table->keys)
		if (((Key *) lfirst(lc))->predicate)
			follow(&reading, (Node *) ((Key *) lfirst(lc))->predicate->expr);
	foreach(lc, table->attributes)
		follow_domain(reading, lfirst(lc));
	foreach(lc, table->foreign_keys)
		forboth(own, ((ForeignKey *) lfirst(lc))->columns, theirs,
				((ForeignKey *) lfirst(lc))->referenced)
			make_peers(
				reading.schema,
				bms_add_member(bms_make_singleton(((Attribute *) lfirst(own))->id),
							   ((Attribute *) lfirst(theirs))->id));
}

/* What one attribute must equal, its peers may have to. */
static void
offer_to_peers(const Schema *schema, const Clue *clue)
{
	Bitmapset *ids = bms_copy(clue->attributes);

	for (int id = -1; (id = bms_next_member(clue->attributes, id)) >= 0;)
		if (!clue->constant->constisnull)
			ids = bms_add_members(ids, attribute_by_id(schema, id)->peers);
	for (int id = -1; (id = bms_next_member(ids, id)) >= 0;)
		offer_clue(attribute_by_id(schema, id), clue);
}

void
follow_clues(Schema *schema, const List *queries)
{
	List *clues = NIL;
	Reading reading = {schema, &clues};
	ListCell *lc;

	foreach(lc, queries)
		follow_answer(reading, lfirst(lc));
	foreach(lc, schema->tables)
		follow_constraints(reading, lfirst(lc));
	foreach(lc, clues)
		offer_to_peers(schema, lfirst(lc));
	foreach(lc, schema->attributes)
		if (((Attribute *) lfirst(lc))->matters)
			offer_odd_values(lfirst(lc));
}
