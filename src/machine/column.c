/*
 * column.c
 *	  Typed columns, and expressions that refer to them by position.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/plannodes.h"
#include "parser/analyze.h"
#include "parser/parser.h"
#include "utils/hsearch.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"

#include "machine/column.h"
#include "machine/parameters.h"

/* A range table in the making, with an entry for each Var of an expression. */
typedef struct Naming
{
	const List *columns;
	const List *qualifiers;
	List *rtable;
	List *rtable_names;
} Naming;

Column *
make_column(const char *name, Oid type, int32 typmod, Oid collation)
{
	Column *column = palloc(sizeof(Column));

	*column = (Column){pstrdup(name), type, typmod, collation};
	return column;
}

Column *
column_of_expr(const char *name, const Expr *expr)
{
	const Node *node = (const Node *) expr;

	return make_column(name, exprType(node), exprTypmod(node), exprCollation(node));
}

Column *
column_of_attribute(TupleDesc desc, int position)
{
	Form_pg_attribute attribute = TupleDescAttr(desc, position);

	return make_column(NameStr(attribute->attname), attribute->atttypid,
					   attribute->atttypmod, attribute->attcollation);
}

List *
columns_of_exprs(const char *name, const List *exprs)
{
	List *columns = NIL;
	ListCell *lc;

	foreach(lc, exprs)
		columns = lappend(columns, column_of_expr(name, lfirst(lc)));
	return columns;
}

Var *
var_at(const Column *column, int position)
{
	return makeVar(COLUMN_VARNO, (AttrNumber) (position + 1), column->type,
				   column->typmod, column->collation, 0);
}

Var *
column_var(const List *columns, int position)
{
	return var_at(column_at(columns, position), position);
}

Bitmapset *
plain_positions(const List *exprs)
{
	Bitmapset *positions = NULL;
	ListCell *lc;

	foreach(lc, exprs)
		if (IsA(lfirst(lc), Var))
			positions = bms_add_member(positions, var_position(lfirst(lc)));
	return positions;
}

List *
columns_at(const List *columns, const List *positions)
{
	List *chosen = NIL;
	ListCell *lc;

	foreach(lc, positions)
		chosen = lappend(chosen, column_at(columns, lfirst_int(lc)));
	return chosen;
}

List *
vars_at(const List *columns, const List *positions)
{
	List *vars = NIL;
	ListCell *lc;

	foreach(lc, positions)
		vars = lappend(vars, column_var(columns, lfirst_int(lc)));
	return vars;
}

List *
first_vars(const List *columns, int count)
{
	return vars_at(columns, position_range(0, count));
}

List *
all_vars(const List *columns)
{
	return first_vars(columns, list_length(columns));
}

List *
null_values(const List *columns)
{
	List *nulls = NIL;
	ListCell *lc;

	foreach(lc, columns)
	{
		Column *column = lfirst(lc);

		nulls = lappend(nulls,
						makeNullConst(column->type, column->typmod, column->collation));
	}
	return nulls;
}

List *
position_range(int first, int count)
{
	List *positions = NIL;

	for (int i = 0; i < count; i++)
		positions = lappend_int(positions, first + i);
	return positions;
}

/* The positions of a list's elements. */
Bitmapset *
all_positions(const List *list)
{
	return bms_add_range(NULL, 0, list_length(list) - 1);
}

Expr *
strip_relabels(const Expr *expr)
{
	while (IsA(expr, RelabelType))
		expr = ((const RelabelType *) expr)->arg;
	return (Expr *) expr;
}

bool
are_all_vars(const List *exprs)
{
	ListCell *lc;

	foreach(lc, exprs)
		if (!IsA(lfirst(lc), Var))
			return false;
	return true;
}

TupleDesc
columns_tupdesc(const List *columns)
{
	TupleDesc desc = CreateTemplateTupleDesc(list_length(columns));
	ListCell *lc;

	foreach(lc, columns)
	{
		const Column *column = lfirst(lc);
		AttrNumber attnum = (AttrNumber) (foreach_current_index(lc) + 1);

		TupleDescInitEntry(desc, attnum, column->name, column->type, column->typmod, 0);
		TupleDescInitEntryCollation(desc, attnum, column->collation);
	}
	return desc;
}

List *
tupdesc_columns(TupleDesc desc)
{
	List *columns = NIL;

	for (int i = 0; i < desc->natts; i++)
		columns = lappend(columns, column_of_attribute(desc, i));
	return columns;
}

/* The position of the first that has the name, or -1. */
int
find_column(const List *columns, const char *name)
{
	for (int i = 0; i < list_length(columns); i++)
		if (strcmp(column_at(columns, i)->name, name) == 0)
			return i;
	return -1;
}

static char *
numbered_name(const char *name, int number)
{
	char *suffix = psprintf("_%d", number);
	int room = NAMEDATALEN - 1 - (int) strlen(suffix);

	return psprintf("%.*s%s", pg_mbcliplen(name, (int) strlen(name), room), name,
					suffix);
}

typedef struct NameUse
{
	char name[NAMEDATALEN];
	int count; /* the last number that was tried for it, or 0 */
} NameUse;

/* Enters the name if need be. */
static NameUse *
name_use(HTAB *uses, const char *name, bool *found)
{
	NameUse *use = hash_search(uses, name, HASH_ENTER, found);

	if (!*found)
		use->count = 0;
	return use;
}

/* No name is made up that one of the columns has already. */
static const char *
unused_name(HTAB *uses, const char *name)
{
	bool taken;
	NameUse *use = name_use(uses, name, &taken);
	const char *candidate = name;

	while (taken && ++use->count > 1)
	{
		candidate = numbered_name(name, use->count);
		name_use(uses, candidate, &taken);
	}
	return candidate;
}

List *
columns_named_apart(const List *columns)
{
	HASHCTL control = {.keysize = NAMEDATALEN,
					   .entrysize = sizeof(NameUse),
					   .hcxt = CurrentMemoryContext};
	HTAB *uses = hash_create("dsquery names", list_length(columns) + 1, &control,
							 HASH_ELEM | HASH_STRINGS | HASH_CONTEXT);
	List *named = NIL;
	bool found;
	ListCell *lc;

	foreach(lc, columns)
		name_use(uses, ((Column *) lfirst(lc))->name, &found);
	foreach(lc, columns)
	{
		const Column *column = lfirst(lc);

		named =
			lappend(named, make_column(unused_name(uses, column->name), column->type,
									   column->typmod, column->collation));
	}
	hash_destroy(uses);
	return named;
}

static Node *
substitute(Node *node, List *exprs)
{
	if (node == NULL)
		return NULL;
	if (IsA(node, Var))
		return list_nth(exprs, var_position((Var *) node));
	return expression_tree_mutator(node, substitute, exprs);
}

void *
substitute_columns(const void *expr, const List *exprs)
{
	CHECK_FOR_INTERRUPTS();
	return substitute((Node *) expr, (List *) exprs);
}

/* A List of the members, in ascending order. */
List *
position_list(const Bitmapset *positions)
{
	List *list = NIL;

	for (int i = -1; (i = bms_next_member(positions, i)) >= 0;)
		list = lappend_int(list, i);
	return list;
}

Bitmapset *
position_set(const List *positions)
{
	Bitmapset *set = NULL;
	ListCell *lc;

	foreach(lc, positions)
		set = bms_add_member(set, lfirst_int(lc));
	return set;
}

int
position_in(const List *positions, int wanted)
{
	for (int i = 0; i < list_length(positions); i++)
		if (list_nth_int(positions, i) == wanted)
			return i;
	return -1;
}

static Node *
var_moved_to(const Var *var, int position)
{
	Var *copy = copyObjectImpl(var);

	copy->varattno = (AttrNumber) (position + 1);
	return (Node *) copy;
}

/* For each old position, the first new one plus 1, or 0. */
typedef struct Places
{
	int count;
	int *places;
} Places;

static Node *
renumber(Node *node, Places *places)
{
	int position;

	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, renumber, places);
	position = var_position((Var *) node);
	if (position >= places->count || places->places[position] == 0)
		elog(ERROR, "column %d is not available", position);
	return var_moved_to((Var *) node, places->places[position] - 1);
}

void *
renumber_columns(const void *expr, const List *origins)
{
	Places places = {0};
	Node *renumbered;

	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < list_length(origins); i++)
		places.count = Max(places.count, list_nth_int(origins, i) + 1);
	places.places = palloc0(sizeof(int) * places.count);
	for (int i = list_length(origins) - 1; i >= 0; i--)
		if (list_nth_int(origins, i) >= 0)
			places.places[list_nth_int(origins, i)] = i + 1;
	renumbered = renumber((Node *) expr, &places);
	pfree(places.places);
	return renumbered;
}

typedef struct Shift
{
	int first;
	int offset;
} Shift;

static Node *
shift_vars(Node *node, Shift *shift)
{
	int position;

	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, shift_vars, shift);
	position = var_position((Var *) node);
	return var_moved_to((Var *) node,
						position + (position >= shift->first ? shift->offset : 0));
}

void *
shift_columns(const void *expr, int first, int offset)
{
	CHECK_FOR_INTERRUPTS();
	return offset == 0 ? (Node *) expr
					   : shift_vars((Node *) expr, &(Shift){first, offset});
}

static bool
collect_positions(Node *node, Bitmapset **positions)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var))
	{
		*positions = bms_add_member(*positions, var_position((Var *) node));
		return false;
	}
	return expression_tree_walker(node, collect_positions, positions);
}

Bitmapset *
expr_positions(const void *expr)
{
	Bitmapset *positions = NULL;

	CHECK_FOR_INTERRUPTS();
	collect_positions((Node *) expr, &positions);
	return positions;
}

static bool
refers_beyond(Node *node, Bitmapset *positions)
{
	if (node != NULL && IsA(node, Var))
		return !bms_is_member(var_position((Var *) node), positions);
	return expression_tree_walker(node, refers_beyond, positions);
}

bool
refers_within(const void *expr, const Bitmapset *positions)
{
	CHECK_FOR_INTERRUPTS();
	return !refers_beyond((Node *) expr, (Bitmapset *) positions);
}

/*
 * ruleutils.c would make the column names of one relation unique.  With a
 * relation for each Var, it prints just the names that we ask for.
 */
static Var *
add_name(Naming *naming, char *qualifier, const Column *column)
{
	RangeTblEntry *rte = makeNode(RangeTblEntry);

	rte->rtekind = RTE_CTE;
	rte->eref = makeAlias("input", list_make1(makeString(column->name)));
	naming->rtable = lappend(naming->rtable, rte);
	naming->rtable_names = lappend(naming->rtable_names, qualifier);
	return makeVar(list_length(naming->rtable), 1, column->type, column->typmod,
				   column->collation, 0);
}

static Var *
name_var(const Var *var, Naming *naming)
{
	int position = var_position(var);

	return add_name(
		naming, naming->qualifiers ? list_nth(naming->qualifiers, position) : NULL,
		column_of_expr(column_at(naming->columns, position)->name, (const Expr *) var));
}

/* SQL that raises the same error as make_too_many_rows(), and just as late. */
static Node *
subquery_of_two_rows(void)
{
	RawStmt *values = linitial(raw_parser("VALUES (true), (true)", RAW_PARSE_DEFAULT));
	SubLink *link = makeNode(SubLink);

	link->subLinkType = EXPR_SUBLINK;
	link->subselect = (Node *) transformStmt(make_parsestate(NULL), values->stmt);
	link->location = -1;
	return (Node *) link;
}

/* Only a value of an anonymous record knows its fields' names. */
static bool
takes_unnamed_field(const Node *node)
{
	return IsA(node, FieldSelect) &&
		   get_expr_result_type((Node *) ((const FieldSelect *) node)->arg, NULL,
								NULL) == TYPEFUNC_RECORD;
}

/* It is shown as a column with the name r.f2. */
static Var *
name_field(const FieldSelect *field, Naming *naming)
{
	char *name =
		psprintf("%s.f%d", expr_text(field->arg, naming->columns, naming->qualifiers),
				 field->fieldnum);

	return add_name(naming, NULL, column_of_expr(name, (const Expr *) field));
}

static Node *
name_vars(Node *node, Naming *naming)
{
	if (node == NULL)
		return NULL;
	if (IsA(node, Var))
		return (Node *) name_var((Var *) node, naming);
	if (takes_unnamed_field(node))
		return (Node *) name_field((FieldSelect *) node, naming);
	if (is_too_many_rows(node))
		return subquery_of_two_rows();
	return expression_tree_mutator(node, name_vars, naming);
}

char *
expr_text(const Expr *expr, const List *columns, const List *qualifiers)
{
	Naming naming = {columns, qualifiers, NIL, NIL};
	Node *named = name_vars((Node *) expr, &naming);
	PlannedStmt *stmt = makeNode(PlannedStmt);

	stmt->rtable = naming.rtable;
	return deparse_expression(
		named, deparse_context_for_plan_tree(stmt, naming.rtable_names), true, false);
}

char *
datum_text(Oid type, Datum value)
{
	Oid output;
	bool is_varlena;

	getTypeOutputInfo(type, &output, &is_varlena);
	return OidOutputFunctionCall(output, value);
}
