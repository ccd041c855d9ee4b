/*
 * runnable.c
 *	  Rows and constants that would mean something else if printed as they are.
 *
 * The planner makes values that nobody could have typed.  A reader understands them in
 * their plain form, so only a machine that is to be run has them spelled otherwise.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/tlist.h"
#include "utils/array.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "show/phrase.h"

/* ---------------------------------------------------------------- spelling */

static bool
is_checked_domain(Oid type)
{
	return get_typtype(type) == TYPTYPE_DOMAIN && DomainHasConstraints(type);
}

/* It is empty for a NULL. */
static Const *
array_holding(Const *value)
{
	Oid type = value->consttype;
	int16 length;
	bool by_value;
	char alignment;
	ArrayType *array;

	get_typlenbyvalalign(type, &length, &by_value, &alignment);
	array = construct_array(&value->constvalue, value->constisnull ? 0 : 1, type,
							length, by_value, alignment);
	return makeConst(get_array_type(type), -1, value->constcollid, -1,
					 PointerGetDatum(array), false, false);
}

/* A cast to the domain would be no constant, and might refuse a NULL. */
static Node *
as_first_element(Const *value)
{
	SubscriptingRef *element = makeNode(SubscriptingRef);

	element->refexpr = (Expr *) array_holding(value);
	element->refcontainertype = exprType((Node *) element->refexpr);
	element->refelemtype = element->refrestype = value->consttype;
	element->reftypmod = -1;
	element->refcollid = value->constcollid;
	element->refupperindexpr = list_make1(makeConst(
		INT4OID, -1, InvalidOid, sizeof(int32), Int32GetDatum(1), false, true));
	return (Node *) element;
}

static Const *
field_constant(HeapTupleHeader tuple, Form_pg_attribute field)
{
	bool isnull;
	Datum value = GetAttributeByNum(tuple, field->attnum, &isnull);

	return makeConst(field->atttypid, field->atttypmod, field->attcollation,
					 field->attlen, value, isnull, field->attbyval);
}

/* The type record has no literals. */
static Node *
row_of_fields(const Const *record)
{
	HeapTupleHeader tuple = DatumGetHeapTupleHeader(record->constvalue);
	TupleDesc desc = lookup_rowtype_tupdesc_copy(HeapTupleHeaderGetTypeId(tuple),
												 HeapTupleHeaderGetTypMod(tuple));
	RowExpr *row = makeNode(RowExpr);

	for (int i = 0; i < desc->natts; i++)
	{
		Form_pg_attribute field = TupleDescAttr(desc, i);

		if (field->attisdropped)
			continue;
		row->args = lappend(row->args, field_constant(tuple, field));
		row->colnames = lappend(row->colnames, makeString(NameStr(field->attname)));
	}
	row->row_typeid = RECORDOID;
	row->location = -1;
	return (Node *) row;
}

/* Without casts, two rows would be compared field by field, where NULLs differ. */
static void
keep_rows_whole(List *operands)
{
	ListCell *lc;

	foreach(lc, operands)
		if (IsA(lfirst(lc), RowExpr))
			lfirst_node(RowExpr, lc)->row_format = COERCE_EXPLICIT_CAST;
}

/* The notation has some of SQL's special forms, and all the functions behind them. */
static bool
has_foreign_syntax(const FuncExpr *call)
{
	static const char *const foreign[] = {
		"is_normalized", "normalize", "pg_collation_for", "system_user", "xmlexists"};
	const char *name;

	if (call->funcformat != COERCE_SQL_SYNTAX)
		return false;
	name = get_func_name(call->funcid);
	for (int i = 0; i < lengthof(foreign); i++)
		if (strcmp(name, foreign[i]) == 0)
			return true;
	return strcmp(name, "timezone") == 0 && list_length(call->args) == 1; /* AT LOCAL */
}

/* Changes a node that has just been copied, to print otherwise. */
static void
choose_syntax(Node *node)
{
	if (IsA(node, RowExpr))
		make_cast_explicit(node);
	else if (IsA(node, OpExpr) || IsA(node, DistinctExpr))
		keep_rows_whole(((OpExpr *) node)->args);
	else if (IsA(node, FuncExpr) && has_foreign_syntax((FuncExpr *) node))
		((FuncExpr *) node)->funcformat = COERCE_EXPLICIT_CALL;
	else if (IsA(node, SQLValueFunction) &&
			 ((SQLValueFunction *) node)->op == SVFOP_USER)
		((SQLValueFunction *) node)->op = SVFOP_CURRENT_USER;
}

static Node *
respell(Node *node, void *context)
{
	Const *value = (Const *) node;

	if (node == NULL)
		return NULL;
	if (IsA(node, Const) && is_checked_domain(value->consttype))
		return as_first_element(value);
	if (IsA(node, Const) && value->consttype == RECORDOID && !value->constisnull)
		node = row_of_fields(value);
	node = expression_tree_mutator(node, respell, context);
	choose_syntax(node);
	return node;
}

/* A copy of an expression, or of a list of them, that has the same value. */
void *
runnable_form(const void *expr)
{
	return respell((Node *) expr, NULL);
}

/* --------------------------------------------------------- names of fields */

/* ROW() calls its fields f1, f2 and so on. */
static bool
names_its_fields(Node *node, void *context)
{
	ListCell *lc;

	if (node == NULL)
		return false;
	if (IsA(node, RowExpr) && exprType(node) == RECORDOID)
		foreach(lc, ((RowExpr *) node)->colnames)
			if (strcmp(strVal(lfirst(lc)),
					   psprintf("f%d", foreach_current_index(lc) + 1)) != 0)
				return true;
	return expression_tree_walker(node, names_its_fields, context);
}

static bool
has_record(const List *exprs)
{
	ListCell *lc;

	foreach(lc, exprs)
		if (exprType(lfirst(lc)) == RECORDOID || exprType(lfirst(lc)) == RECORDARRAYOID)
			return true;
	return false;
}

/* The arguments of a call that might look at the names of their fields. */
static List *
inspected_arguments(const Node *node)
{
	const Aggref *aggregate = (const Aggref *) node;

	if (IsA(node, FuncExpr))
		return ((const FuncExpr *) node)->args;
	if (IsA(node, OpExpr) && ((const OpExpr *) node)->opno >= FirstNormalObjectId)
		return ((const OpExpr *) node)->args;
	if (IsA(node, Aggref) && aggregate->aggfnoid != F_COUNT_ANY &&
		aggregate->aggfnoid != F_ARRAY_AGG_ANYNONARRAY)
		return get_tlist_exprs(aggregate->args, false);
	return NIL;
}

static bool
inspects_record(Node *node, void *context)
{
	return node != NULL && (has_record(inspected_arguments(node)) ||
							expression_tree_walker(node, inspects_record, context));
}

/*
 * Could a function, or the reader of the result, see names that ROW() cannot give?  A
 * record is not followed from stream to stream, so any of them is taken to have those.
 */
bool
shows_field_names(const Program *program)
{
	Node *exprs = runnable_form(program_expressions(program, true));

	return names_its_fields(exprs, NULL) &&
		   (inspects_record(exprs, NULL) ||
			(!program->acceptor && has_record(all_vars(program_columns(program)))));
}
