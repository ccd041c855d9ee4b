/*
 * values.c
 *	  A call's values for $1, $2, ..., and how a stored query refers to them.
 *
 * Only the type of such a value counts, and neither its typmod nor its collation.  So a
 * query has the same columns whether or not the planner has made a constant of it.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "api/api.h"
#include "api/calls.h"
#include "machine/parameters.h"
#include "rel/scalars.h"

#define TOO_MANY_ROWS 0 /* the number of that Param in a stored part */

SQL_FUNCTION(ds_argument);

static Node *
make_parameter(int number, Oid type)
{
	Param *parameter = makeNode(Param);

	parameter->paramkind = PARAM_EXTERN;
	parameter->paramid = number;
	parameter->paramtype = type;
	parameter->paramtypmod = -1;
	parameter->paramcollid = get_typcollation(type);
	parameter->location = -1;
	return (Node *) parameter;
}

List *
parameters_for(const List *values)
{
	List *parameters = NIL;
	ListCell *lc;

	foreach(lc, values)
		parameters = lappend(parameters, make_parameter(foreach_current_index(lc) + 1,
														exprType(lfirst(lc))));
	return parameters;
}

static Node *
known_argument(const Node *value, int number)
{
	Oid type = exprType(value);
	int16 length;
	bool by_value;

	if (!IsA(value, Const) && is_untyped(value))
		ereport(ERROR, errcode(ERRCODE_INDETERMINATE_DATATYPE),
				errmsg("could not determine data type of the argument for $%d", number),
				errhint("Cast the argument."));
	if (!IsA(value, Const))
		return make_parameter(number, type);
	get_typlenbyval(type, &length, &by_value);
	return (Node *) makeConst(type, -1, get_typcollation(type), length,
							  ((const Const *) value)->constvalue,
							  ((const Const *) value)->constisnull, by_value);
}

List *
known_arguments(const List *values)
{
	List *arguments = NIL;
	ListCell *lc;

	foreach(lc, values)
		arguments = lappend(arguments,
							known_argument(lfirst(lc), foreach_current_index(lc) + 1));
	return arguments;
}

/* ---------------------------------------------------------- in a stored part */

static Node *
call_for_parameter(const Param *parameter, Oid sibling)
{
	Oid function =
		find_sibling(sibling, "ds_argument", 2, (Oid[]){INT4OID, ANYELEMENTOID});
	int number =
		is_too_many_rows((const Node *) parameter) ? TOO_MANY_ROWS : parameter->paramid;

	if (!function_is(function, "ds_argument", ds_argument))
		require_update();
	return (Node *) makeFuncExpr(
		function, parameter->paramtype,
		list_make2(make_integer(number),
				   makeNullConst(parameter->paramtype, -1, parameter->paramcollid)),
		parameter->paramcollid, parameter->paramcollid, COERCE_EXPLICIT_CALL);
}

static Node *
spell_in_tree(Node *node, Oid *sibling)
{
	if (node == NULL)
		return NULL;
	if (IsA(node, Query))
		return (Node *) query_tree_mutator((Query *) node, spell_in_tree, sibling, 0);
	if (is_too_many_rows(node) ||
		(IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXTERN))
		return call_for_parameter((Param *) node, *sibling);
	return expression_tree_mutator(node, spell_in_tree, sibling);
}

/* sibling is any function of the extension. */
Node *
spell_parameters(Node *part, Oid sibling)
{
	return spell_in_tree(part, &sibling);
}

/* A call that we could not have made stays, and fails if it is run. */
static Node *
parameter_for_call(FuncExpr *call)
{
	const Const *number = linitial(call->args);

	if (!IsA(number, Const) || number->constisnull)
		return (Node *) call;
	if (DatumGetInt32(number->constvalue) > TOO_MANY_ROWS)
		return make_parameter(DatumGetInt32(number->constvalue), call->funcresulttype);
	return call->funcresulttype == BOOLOID ? (Node *) make_too_many_rows()
										   : (Node *) call;
}

static Node *
read_in_tree(Node *node, void *context)
{
	if (node == NULL)
		return NULL;
	if (IsA(node, Query))
		return (Node *) query_tree_mutator((Query *) node, read_in_tree, context, 0);
	if (IsA(node, FuncExpr) &&
		function_is(((FuncExpr *) node)->funcid, "ds_argument", ds_argument))
		return parameter_for_call((FuncExpr *) node);

	/* A stored query within this one has parameters of its own. */
	if (is_bound_call(node) && !is_scope((FuncExpr *) node))
		return node;
	return expression_tree_mutator(node, read_in_tree, context);
}

Node *
read_parameters(Node *part)
{
	return read_in_tree(part, NULL);
}

Datum
ds_argument(PG_FUNCTION_ARGS)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("ds_argument can only stand in a stored query"),
			errhint("Write $1, $2 and so on."));
}
