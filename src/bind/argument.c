/*
 * argument.c
 *	  What $1, $2, ... stand for as values, in any notation.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "bind/binder.h"
#include "machine/parameters.h"

static int
hint_at_arguments(int given)
{
	if (given == 0)
		return errhint("Only ds_eval, ds_rows and ds_holds take values for a query's "
					   "parameters, as further arguments.");
	return errhint_plural("The call has %d argument after the query.",
						  "The call has %d arguments after the query.", given, given);
}

Node *
bind_argument(const QueryText *query, ParseState *pstate, ParamRef *ref)
{
	Node *argument;

	if (ref->number < 1 || ref->number > list_length(query->arguments))
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_PARAMETER),
				errmsg("there is no parameter $%d", ref->number),
				hint_at_arguments(list_length(query->arguments)),
				parser_errposition(pstate, ref->location));
	argument = copyObject(list_nth(query->arguments, ref->number - 1));
	if (IsA(argument, Const))
		((Const *) argument)->location = ref->location;
	else
		castNode(Param, argument)->location = ref->location;
	return argument;
}

Node *
settle_argument(const QueryText *query, ParseState *pstate, Param *use, Oid type)
{
	Param *argument;

	if (use->paramkind != PARAM_EXTERN || use->paramtype != UNKNOWNOID)
		return NULL;
	argument = list_nth_node(Param, query->arguments, use->paramid - 1);
	if (argument->paramtype != UNKNOWNOID && argument->paramtype != type)
		ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_PARAMETER),
				errmsg("inconsistent types deduced for parameter $%d", use->paramid),
				errdetail("It is used as %s and as %s.",
						  format_type_be(argument->paramtype), format_type_be(type)),
				errhint("Cast the argument."),
				parser_errposition(pstate, use->location));
	argument->paramtype = use->paramtype = type;
	argument->paramcollid = use->paramcollid = get_typcollation(type);
	return (Node *) use;
}

static Node *
put_arguments(Node *node, QueryText *query)
{
	const Param *use = (const Param *) node;
	Node *argument;

	if (node == NULL)
		return NULL;
	if (IsA(node, Query))
		return (Node *) query_tree_mutator((Query *) node, put_arguments, query, 0);
	if (!IsA(node, Param) || use->paramkind != PARAM_EXTERN || is_too_many_rows(node))
		return expression_tree_mutator(node, put_arguments, query);
	require_well_formed(use->paramid >= 1 &&
						use->paramid <= list_length(query->arguments));
	argument = list_nth(query->arguments, use->paramid - 1);
	require_well_formed(exprType(argument) == use->paramtype);
	return argument;
}

/* A copy of a stored part, with the call's arguments in place of its Params. */
Node *
with_arguments(const QueryText *query, Node *part)
{
	return copyObject(put_arguments(part, (QueryText *) query));
}

bool
is_untyped(const Node *argument)
{
	return exprType(argument) == UNKNOWNOID;
}

bool
any_is_untyped(const List *arguments)
{
	ListCell *lc;

	foreach(lc, arguments)
		if (is_untyped(lfirst(lc)))
			return true;
	return false;
}

/* The first use of an argument may come before the one that gives it a type. */
void
settle_arguments(const QueryText *query)
{
	ListCell *lc;

	if (any_is_untyped(query->arguments))
		describe_query(query);
	foreach(lc, query->arguments)
		if (is_untyped(lfirst(lc)))
			settle_argument(query, NULL, lfirst(lc), TEXTOID);
}
