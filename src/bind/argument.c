/*
 * argument.c
 *	  What $1, $2, ... stand for as values, in any notation.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "bind/bind.h"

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
