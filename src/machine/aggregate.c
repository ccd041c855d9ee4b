/*
 * aggregate.c
 *	  What the catalog says of an aggregate, and whether a fold's states can merge.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "fmgr.h"
#include "parser/parse_agg.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "machine/aggregate.h"

/* Its row of pg_aggregate, without the initial values. */
FormData_pg_aggregate
aggregate_form(const Aggref *call)
{
	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(call->aggfnoid));
	FormData_pg_aggregate form;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for aggregate %u", call->aggfnoid);
	form = *(Form_pg_aggregate) GETSTRUCT(tuple);
	ReleaseSysCache(tuple);
	return form;
}

Oid
aggregate_state_type(const Aggref *call)
{
	Oid types[FUNC_MAX_ARGS];
	int nargs = get_aggregate_argtypes((Aggref *) call, types);

	return resolve_aggregate_transtype(call->aggfnoid,
									   aggregate_form(call).aggtranstype, types, nargs);
}

/* They are known by their C functions, which no schema or renaming changes. */
bool
aggregate_is_sketch(Oid aggregate)
{
	Oid combine = GetSysCacheOid1(AGGFNOID, Anum_pg_aggregate_aggcombinefn,
								  ObjectIdGetDatum(aggregate));
	char *library;
	char *symbol;

	if (combine < FirstNormalObjectId)
		return false;
	fmgr_symbol(combine, &library, &symbol);
	return library != NULL && (strcmp(symbol, "ds_moment_combine") == 0 ||
							   strcmp(symbol, "ds_fingerprint_combine") == 0);
}

bool
aggregate_makes_set(const Aggref *call)
{
	return call->aggfnoid == F_ARRAY_AGG_ANYNONARRAY && call->aggtype == INT4ARRAYOID &&
		   call->aggdistinct != NIL && call->aggorder == NIL &&
		   IsA(linitial_node(TargetEntry, call->args)->expr, Var);
}

static bool
is_built_in(const Aggref *call)
{
	return call->aggfnoid < FirstGenbkiObjectId;
}

static bool
is_users_own(const Aggref *call)
{
	return !is_built_in(call) && !aggregate_is_sketch(call->aggfnoid);
}

/*
 * Can states of the aggregate travel between processes and be merged?  The
 * state of array_agg and its like is as large as the values, so that sending
 * it would gain nothing, and its serial form does not exist for every type.
 */
static bool
aggregate_can_merge(const Aggref *call)
{
	FormData_pg_aggregate form = aggregate_form(call);

	if (call->aggorder != NIL || AGGKIND_IS_ORDERED_SET(call->aggkind) ||
		!OidIsValid(form.aggcombinefn) ||
		func_parallel(call->aggfnoid) != PROPARALLEL_SAFE)
		return false;
	if (form.aggtranstype != INTERNALOID)
		return true;
	return OidIsValid(form.aggserialfn) && OidIsValid(form.aggdeserialfn) &&
		   !form.aggfinalextra;
}

/*
 * Given that it can merge, can a state that was sent take further values?  SQL never
 * asks that of an internal state, so we do not know it of a user's.
 */
bool
aggregate_can_resume(const Aggref *call)
{
	return !is_users_own(call) || aggregate_form(call).aggtranstype != INTERNALOID;
}

/*
 * Given that it can merge, are the states of consecutive values, merged in order, just
 * the state of them all?  Not if sums round, or may overflow on the way.
 */
bool
aggregate_merges_exactly(const Aggref *call)
{
	if (!is_built_in(call))
		return aggregate_is_sketch(call->aggfnoid);
	return call->aggtype != FLOAT4OID && call->aggtype != FLOAT8OID &&
		   call->aggtype != MONEYOID && call->aggtype != INTERVALOID;
}

/*
 * May mappers fold before the shuffle?  If not, the values travel.  SQL merges
 * nothing beside a DISTINCT aggregate, which here has a label of its own, so a
 * user's combine function is not relied on there.
 */
bool
fold_can_merge(const Fold *fold)
{
	bool has_users = false;
	bool has_labels = false;
	ListCell *lc;

	foreach(lc, fold->aggregates)
	{
		const Aggregate *aggregate = lfirst(lc);

		if (!aggregate_can_merge(aggregate->call) &&
			!aggregate_makes_set(aggregate->call))
			return false;
		has_users |= is_users_own(aggregate->call);
		has_labels |=
			aggregate->label != ((Aggregate *) linitial(fold->aggregates))->label;
	}
	return !(has_users && has_labels);
}

Oid
aggregate_sortop(Oid aggregate)
{
	return GetSysCacheOid1(AGGFNOID, Anum_pg_aggregate_aggsortop,
						   ObjectIdGetDatum(aggregate));
}

const Expr *
extreme_argument(const Aggref *call)
{
	if (!OidIsValid(aggregate_sortop(call->aggfnoid)) || list_length(call->args) != 1 ||
		call->aggorder != NIL)
		return NULL;
	return linitial_node(TargetEntry, call->args)->expr;
}
