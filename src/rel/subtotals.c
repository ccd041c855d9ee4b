/*
 * subtotals.c
 *	  Aggregates whose results for some sets of rows give that for all of them.
 *
 * Only those count whose result is then the very same, so not the sums of floats.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "parser/parse_coerce.h"
#include "parser/parse_oper.h"
#include "parser/parser.h"
#include "utils/acl.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "rel/heed.h"
#include "rel/scalars.h"
#include "rel/subtotals.h"

static const struct
{
	Oid sum;
	Oid average;
} exact_sums[] = {{F_SUM_INT2, F_AVG_INT2},
				  {F_SUM_INT4, F_AVG_INT4},
				  {F_SUM_INT8, F_AVG_INT8},
				  {F_SUM_NUMERIC, F_AVG_NUMERIC}};

/* The sum that the call is, or is the average of; or InvalidOid. */
static Oid
sum_within(const Aggref *call)
{
	for (int i = 0; i < (int) lengthof(exact_sums); i++)
		if (call->aggfnoid == exact_sums[i].sum ||
			call->aggfnoid == exact_sums[i].average)
			return exact_sums[i].sum;
	return InvalidOid;
}

static bool
is_average(const Aggref *call)
{
	return OidIsValid(sum_within(call)) && sum_within(call) != call->aggfnoid;
}

static bool
is_count(const Aggref *call)
{
	return call->aggfnoid == F_COUNT_ || call->aggfnoid == F_COUNT_ANY;
}

/* An average is never called, so one that is forbidden must stay to raise its error. */
bool
has_subtotals(const Aggref *call)
{
	if (call->aggdistinct != NIL || call->aggorder != NIL)
		return false;
	if (is_average(call))
		return function_aclcheck(call->aggfnoid, GetUserId(), ACL_EXECUTE) ==
			   ACLCHECK_OK;
	return is_count(call) || OidIsValid(sum_within(call)) ||
		   (is_extreme(call) && call->aggfnoid < FirstGenbkiObjectId);
}

/* Another aggregate of the same rows. */
static Aggref *
sibling_call(const Aggref *call, Oid function)
{
	Aggref *sibling = copyObjectImpl(call);

	sibling->aggfnoid = function;
	sibling->aggtype = get_func_rettype(function);
	return sibling;
}

List *
parts_of(Aggref *call)
{
	return is_average(call) ? list_make2(sibling_call(call, sum_within(call)),
										 sibling_call(call, F_COUNT_ANY))
							: list_make1(call);
}

Aggref *
merging_call(const Aggref *part, Var *subtotal)
{
	Aggref *call;

	if (!is_extreme(part))
		return make_aggregate_call(subtotal->vartype == INT8OID ? F_SUM_INT8
																: F_SUM_NUMERIC,
								   NUMERICOID, (Expr *) subtotal);
	call = make_aggregate_call(part->aggfnoid, part->aggtype, (Expr *) subtotal);
	call->aggcollid = part->aggcollid;
	call->inputcollid = part->inputcollid;
	return call;
}

static Expr *
as_type(void *value, Oid type)
{
	return (Expr *) coerce_to_specific_type(NULL, value, type, "a subtotal");
}

Expr *
value_from_parts(const Aggref *call, const List *totals)
{
	if (is_average(call))
		return (Expr *) make_op(make_parsestate(NULL), SystemFuncName("/"),
								(Node *) as_type(linitial(totals), NUMERICOID),
								(Node *) as_type(lsecond(totals), NUMERICOID), NULL,
								-1);

	/* Without groups there is a row even for no subtotals, whose sum is NULL. */
	if (is_count(call))
		return make_coalesce(as_type(linitial(totals), INT8OID), make_bigint(0));
	return as_type(linitial(totals), call->aggtype);
}
