/*
 * twin.c
 *	  The SQL twin of a query, as flat as its meaning allows.
 *
 * Each operator is merged into the SELECT of its input if that has room for it,
 * and otherwise gets a new SELECT over the input as a subquery.  A node that is
 * used twice becomes a WITH query.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "deparse/deparse.h"
#include "deparse/print.h"
#include "deparse/twin.h"
#include "machine/settings.h"
#include "rel/dag.h"
#include "rel/distinct.h"
#include "rel/fallible.h"
#include "rel/lower.h"
#include "rel/verify.h"

/* The recursive term that is being built. */
typedef struct Recursion
{
	const char *name; /* of the WITH query that has the working rows */
	List *with;		  /* the term's own */
} Recursion;

typedef struct Builder
{
	Twin twin;
	Dag *dag;
	FromItem **shared; /* a node's member of twin.with */
	List *aliases;	   /* of String */
	List *with_names;  /* of String; begins with the tables', which they would hide */
	bool may_fail;	   /* could an expression above the node at hand raise an error? */
	const Rel *last_limit; /* the root, if it is a limit in the query's order */
	Recursion *recursion;  /* or NULL */
} Builder;

static Select *build(Builder *builder, Rel *rel, const char *alias);

/* -------------------------------------------------------------- FROM items */

static FromItem *
make_from_item(FromKind kind, List *columns)
{
	FromItem *item = palloc0(sizeof(FromItem));

	item->kind = kind;
	item->columns = columns_named_apart(columns);
	return item;
}

/* SELECT * FROM item */
static Select *
select_from(Builder *builder, FromItem *item, const char *alias)
{
	Twin *twin = &builder->twin;
	Select *select = palloc0(sizeof(Select));
	ListCell *lc;

	if (list_length(twin->columns) + list_length(item->columns) > PG_INT16_MAX)
		ereport(ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
				errmsg("query is too large to be written in SQL"),
				errdetail("Its FROM clauses would have more than %d columns in all.",
						  PG_INT16_MAX));
	item->alias = claim_name(&builder->aliases, alias);
	select->from = item;
	foreach(lc, item->columns)
	{
		twin->columns = lappend(twin->columns, lfirst(lc));
		twin->qualifiers = lappend(twin->qualifiers, (char *) item->alias);
		select->targets = lappend(
			select->targets, column_var(twin->columns, list_length(twin->columns) - 1));
	}
	return select;
}

/* SELECT * FROM a WITH query */
static Select *
select_named(Builder *builder, const char *name, List *columns, const char *alias)
{
	FromItem *item = make_from_item(FROM_NAME, columns);

	item->name = quote_identifier(name);
	return select_from(builder, item, alias ? alias : name);
}

static const char *
subquery_name(const Rel *rel)
{
	while (rel->kind == REL_DISTINCT && rel->name == NULL)
		rel = only_input(rel);
	return alias_of(rel) ? alias_of(rel) : rel->name ? rel->name : "q";
}

static Select *
nest(Builder *builder, Select *select, const Rel *rel)
{
	FromItem *item = make_from_item(FROM_SUBQUERY, rel->columns);

	item->subquery = select;
	return select_from(builder, item, subquery_name(rel));
}

/* Just columns of a FROM clause, perhaps filtered? */
static bool
is_plain(const Select *select)
{
	return select->from && !select->distinct && !select->grouped && !select->computes;
}

static Select *
make_plain(Builder *builder, Select *select, const Rel *rel)
{
	return is_plain(select) ? select : nest(builder, select, rel);
}

static Select *
build_plain(Builder *builder, Rel *rel)
{
	return make_plain(builder, build(builder, rel, NULL), rel);
}

static Select *
build_table(Builder *builder, const Rel *rel, const char *alias)
{
	FromItem *item = make_from_item(FROM_NAME, rel->columns);

	for (int i = 0; i < list_length(as_table(rel)->attnums); i++)
		column_at(item->columns, i)->name =
			get_attname(as_table(rel)->relid,
						(AttrNumber) list_nth_int(as_table(rel)->attnums, i), false);
	item->name = DatumGetCString(
		DirectFunctionCall1(regclassout, ObjectIdGetDatum(as_table(rel)->relid)));
	return select_from(builder, item,
					   alias ? alias : get_rel_name(as_table(rel)->relid));
}

/* VALUES needs a row and a column. */
static Select *
build_values(Builder *builder, const Rel *rel, const char *alias)
{
	FromItem *item = make_from_item(FROM_VALUES, rel->columns);
	Select *select = palloc0(sizeof(Select));

	item->rows = as_values(rel)->rows;
	if (as_values(rel)->rows != NIL && rel->columns != NIL)
		return select_from(builder, item, alias ? alias : "v");
	select->targets = null_values(rel->columns);
	select->where =
		as_values(rel)->rows == NIL ? list_make1(makeBoolConst(false, false)) : NIL;
	return select;
}

/* --------------------------------------------------------- unary operators */

static List *
over(const List *exprs, const List *targets)
{
	return (List *) substitute_columns((const Expr *) exprs, targets);
}

static List *
add_conjuncts(List *conjuncts, Expr *condition)
{
	ListCell *lc;

	check_stack_depth();
	if (!is_andclause(condition))
		return condition ? lappend(conjuncts, condition) : conjuncts;
	foreach(lc, ((BoolExpr *) condition)->args)
		conjuncts = add_conjuncts(conjuncts, lfirst(lc));
	return conjuncts;
}

static Select *
build_selection(Builder *builder, const Rel *rel, const char *alias)
{
	Select *select = build(builder, only_input(rel), alias);
	bool is_volatile = rel_is_volatile(rel);
	List **conditions;

	if (select->operation || select->computes ||
		(is_volatile && (select->distinct || select->grouped)))
		select = nest(builder, select, only_input(rel));
	conditions = select->grouped ? &select->having : &select->where;
	*conditions = add_conjuncts(
		*conditions, substitute_columns(as_select(rel)->condition, select->targets));
	select->computes = is_volatile;
	return select;
}

static Select *
build_projection(Builder *builder, const Rel *rel, const char *alias)
{
	Select *select = build(builder, only_input(rel), alias);
	List *targets = as_project(rel)->targets;
	bool computes = !are_all_vars(targets);

	if (select->operation || select->distinct ||
		(select->computes &&
		 (computes || expression_returns_set((Node *) select->targets) ||
		  contain_volatile_functions((Node *) select->targets))))
		select = nest(builder, select, only_input(rel));
	select->targets = over(targets, select->targets);
	select->computes |= computes;
	return select;
}

/* GROUP BY would read a constant as a position, and must not repeat the others. */
static bool
can_group_by(const List *groups)
{
	ListCell *lc;

	foreach(lc, groups)
		if (!contain_var_clause(lfirst(lc)))
			return false;
	return !expression_returns_set((Node *) groups) &&
		   !contain_volatile_functions((Node *) groups);
}

static Rel *
with_groups_projected(const Rel *rel)
{
	List *columns = only_input(rel)->columns;
	List *groups = as_group(rel)->groups;
	List *named = columns_at(rel->columns, position_range(0, list_length(groups)));
	Rel *input = make_project(only_input(rel), list_concat(all_vars(columns), groups),
							  list_concat_copy(columns, named));
	Rel *copy = copy_rel(rel, list_make1(input));

	as_group(copy)->groups =
		list_copy_tail(all_vars(input->columns), list_length(columns));
	return copy;
}

static Select *
build_group(Builder *builder, const Rel *rel)
{
	Select *select;

	if (!can_group_by(as_group(rel)->groups))
		rel = with_groups_projected(rel);
	select = build_plain(builder, only_input(rel));
	select->grouped = true;
	select->groups = over(as_group(rel)->groups, select->targets);
	select->targets = over(rel_outputs(rel), select->targets);
	select->computes = rel_is_volatile(rel);
	return select;
}

static Select *
build_distinct(Builder *builder, const Rel *rel, const char *alias)
{
	Select *select = build(builder, only_input(rel), alias);

	/* What EXCEPT ALL leaves of a row may be more than EXCEPT does. */
	if (select->all && strcmp(select->operation, "EXCEPT") == 0)
		select = nest(builder, select, only_input(rel));
	if (select->operation)
		select->all = false;
	else
		select->distinct = true;
	return select;
}

/* At the root, the limit's ORDER BY is the query's too. */
static Select *
build_limit(Builder *builder, const Rel *rel, const char *alias)
{
	Select *select = build(builder, only_input(rel), alias);

	Assert(as_limit(rel)->keys == NIL);
	select->limit = as_limit(rel);
	return rel == builder->last_limit ? select : nest(builder, select, rel);
}

static Select *
build_rank(Builder *builder, const Rel *rel)
{
	Select *select = build_plain(builder, only_input(rel));

	Assert(as_rank(rel)->keys == NIL && as_rank(rel)->count == NULL);
	select->rank = as_rank(rel);
	return nest(builder, select, rel);
}

/* -------------------------------------------------------- binary operators */

static Select *
build_set_operation(Builder *builder, const Rel *rel, const char *operation)
{
	Select *select = palloc0(sizeof(Select));

	select->operation = operation;
	select->all = as_set_op(rel)->all;
	select->left = build(builder, left_input(rel), NULL);
	select->right = build(builder, right_input(rel), NULL);
	return select;
}

static List *
join_conditions(const Rel *rel, const Select *left, const Select *right)
{
	List *both = list_concat_copy(left->targets, right->targets);

	return add_conjuncts(NIL, substitute_columns(as_join(rel)->condition, both));
}

static Select *
build_semijoin(Builder *builder, const Rel *rel)
{
	Select *left = build_plain(builder, left_input(rel));
	Select *right = build(builder, right_input(rel), NULL);

	if (as_join(rel)->condition || right->operation)
		right = make_plain(builder, right, right_input(rel));
	right->where = list_concat(join_conditions(rel, left, right), right->where);
	right->negated = as_join(rel)->type == JOIN_ANTI;
	left->exists = lappend(left->exists, right);
	left->targets = over(as_join(rel)->targets, left->targets);
	left->computes = rel_is_volatile(rel);
	return left;
}

/* The conditions of a side that gets padded must be tested before the padding. */
static Select *
build_side(Builder *builder, const Rel *join, Rel *side, bool padded)
{
	Select *select = build_plain(builder, side);

	if (padded &&
		(select->exists || (select->where && as_join(join)->type == JOIN_FULL)))
		return nest(builder, select, side);
	return select;
}

static void
move_conditions(const Select *side, bool padded, Select *join)
{
	List **conditions = padded ? &join->from->on : &join->where;

	*conditions = list_concat(*conditions, side->where);
	join->exists = list_concat(join->exists, side->exists);
}

static Select *
build_join(Builder *builder, const Rel *rel)
{
	bool pads_left = is_padded(rel, 0);
	bool pads_right = is_padded(rel, 1);
	Select *left = build_side(builder, rel, left_input(rel), pads_left);
	Select *right = build_side(builder, rel, right_input(rel), pads_right);
	Select *select = palloc0(sizeof(Select));

	select->from = make_from_item(FROM_JOIN, NIL);
	select->from->jointype = as_join(rel)->type;
	select->from->left = left->from;
	select->from->right = right->from;
	select->from->on = join_conditions(rel, left, right);
	move_conditions(left, pads_left, select);
	move_conditions(right, pads_right, select);
	select->targets =
		over(as_join(rel)->targets, list_concat(left->targets, right->targets));
	select->computes = !are_all_vars(as_join(rel)->targets) || rel_is_volatile(rel);
	return select;
}

/* ------------------------------------------------------------------- loops */

/* Where SQL forbids the query's own name, it allows that of a mere copy of it. */
static void
copy_working_rows(Builder *builder, const Rel *loop)
{
	Recursion *recursion = builder->recursion;
	FromItem *copy = make_from_item(FROM_SUBQUERY, loop->columns);

	copy->subquery = select_named(builder, recursion->name, loop->columns, NULL);
	copy->alias = recursion->name = claim_name(&builder->with_names, "working");
	recursion->with = list_make1(copy);
}

static Select *
build_recursion(Builder *builder, const Rel *rel, const char *name)
{
	Recursion *outer = builder->recursion;
	Recursion recursion = {name};
	Select *select = palloc0(sizeof(Select));

	select->operation = "UNION";
	select->all = !as_loop(rel)->is_set;
	select->left = build(builder, left_input(rel), NULL);
	builder->recursion = &recursion;
	if (!may_recur_directly(right_input(rel)))
		copy_working_rows(builder, rel);
	select->right = build(builder, right_input(rel), NULL);
	select->right->with = recursion.with;
	builder->recursion = outer;
	return select;
}

/* ------------------------------------------------------------- whole trees */

/* alias is what the user called a table below, or NULL. */
static Select *
build_operator(Builder *builder, Rel *rel, const char *alias)
{
	switch (rel->kind)
	{
		case REL_TABLE:
			return build_table(builder, rel, alias);
		case REL_VALUES:
			return build_values(builder, rel, alias);
		case REL_SELECT:
			return build_selection(builder, rel, alias);
		case REL_PROJECT:
			return build_projection(builder, rel, alias);
		case REL_RENAME:
			return build(builder, only_input(rel),
						 alias ? alias : as_rename(rel)->alias);
		case REL_DISTINCT:
			return build_distinct(builder, rel, alias);
		case REL_GROUP:
			return build_group(builder, rel);
		case REL_LIMIT:
			return build_limit(builder, rel, alias);
		case REL_RANK:
			return build_rank(builder, rel);
		case REL_JOIN:
			return emits_pairs(rel) ? build_join(builder, rel)
									: build_semijoin(builder, rel);
		case REL_UNION:
			return build_set_operation(builder, rel, "UNION");
		case REL_INTERSECT:
			return build_set_operation(builder, rel, "INTERSECT");
		case REL_DIFFERENCE:
			return build_set_operation(builder, rel, "EXCEPT");
		case REL_WORKING:
			return select_named(builder, builder->recursion->name, rel->columns, alias);
		case REL_LOOP:
		case REL_DIVIDE:
		case REL_COUNT:
		case REL_KEPT:
		case REL_NATIVE:
			break;
	}
	elog(ERROR, "an operator that SQL lacks was not lowered");
}

/*
 * PostgreSQL moves conditions into an intersection or a grouping, where they could
 * fail on a row that is not in its result.
 */
static Select *
build_guarded(Builder *builder, Rel *rel, const char *alias)
{
	bool may_fail = builder->may_fail;
	Select *select;

	builder->may_fail |= can_fail(rel_expressions(rel, ~ROLE_AGGREGATE));
	select = build_operator(builder, rel, alias);
	builder->may_fail = may_fail;
	if (!may_fail || !(rel->guards || rel->kind == REL_INTERSECT))
		return select;
	select = nest(builder, select, rel);
	select->from->fenced = true;
	return select;
}

static FromItem *
define_with_query(Builder *builder, Rel *rel)
{
	FromItem *query = make_from_item(FROM_SUBQUERY, rel->columns);
	List **with = rel_varies(rel) ? &builder->recursion->with : &builder->twin.with;

	query->recurs = rel->kind == REL_LOOP;
	if (!query->recurs)
		query->subquery = build_guarded(builder, rel, NULL);
	query->alias = claim_name(&builder->with_names, subquery_name(rel));
	if (query->recurs)
		query->subquery = build_recursion(builder, rel, query->alias);
	*with = lappend(*with, query);
	return query;
}

static bool
is_with_query(const Visit *visit)
{
	if (visit == NULL || visit->rel->kind == REL_WORKING)
		return false;
	return visit->rel->kind == REL_LOOP ||
		   (visit->nparents > 1 && !is_just_a_table(visit->rel));
}

static Select *
build(Builder *builder, Rel *rel, const char *alias)
{
	Visit *visit = dag_visit(builder->dag, rel);

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (!is_with_query(visit))
		return build_guarded(builder, rel, alias);
	if (builder->shared[visit->index] == NULL)
		builder->shared[visit->index] = define_with_query(builder, rel);
	return select_named(builder, builder->shared[visit->index]->alias, rel->columns,
						alias);
}

static Rel *
tree_of(const BoundQuery *query)
{
	if (query->written)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("a written machine has no twin in SQL"),
			errhint("To check it, give ds_compare the SQL as its second argument."));
	return query->root;
}

char *
twin_sql(const BoundQuery *query)
{
	Rel *root = verified(place_distinct(lower_to_sql(with_sql_loops(tree_of(query)))),
						 query->columns, "lowering to SQL");
	Dag *dag = make_dag(root);
	Builder builder = {.dag = dag, .shared = dag_notes(dag, FromItem *)};
	int level;
	char *sql;
	ListCell *lc;

	foreach(lc, query->relids)
		claim_name(&builder.with_names, get_rel_name(lfirst_oid(lc)));
	if (root->kind == REL_LIMIT && same_order(as_limit(root)->order, query->order))
		builder.last_limit = root;
	builder.twin.body = build(&builder, root, NULL);
	level = fix_output_settings();
	sql = print_twin(&builder.twin, query->columns, query->order);
	AtEOXact_GUC(true, level);
	return sql;
}
