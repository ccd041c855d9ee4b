/*
 * distinct.c
 *	  Finds the few places where bags must be made sets.
 *
 * Most operators only pass duplicates on, so it is enough to remove them from
 * the result.  The exceptions are those that count rows, and expressions that
 * may give two results for the same row.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_aggregate.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "utils/syscache.h"

#include "bind/bind.h"
#include "bind/dag.h"
#include "bind/equality.h"
#include "bind/keys.h"

bool
rel_is_volatile(const Rel *rel)
{
	return contain_volatile_functions((Node *) list_make4(
		rel->condition, rel->targets, rel->groups, rel->aggregates));
}

/* An aggregate with a sort operator is the first value in that order, as min is. */
static bool
ignores_repeats(const Aggref *call)
{
	if (!respects_equality((Node *) list_make2(call->args, call->aggfilter)))
		return false;
	return call->aggdistinct != NIL ||
		   OidIsValid(GetSysCacheOid1(AGGFNOID, Anum_pg_aggregate_aggsortop,
									  ObjectIdGetDatum(call->aggfnoid)));
}

bool
rel_needs_sets(const Rel *rel)
{
	ListCell *lc;

	foreach(lc, rel->aggregates)
	{
		if (!ignores_repeats(lfirst(lc)))
			return true;
	}
	if (rel->kind == REL_PROJECT && !respects_equality((Node *) rel->targets))
		return true;
	return rel->kind == REL_COUNT || !respects_equality((Node *) rel->groups) ||
		   rel_is_volatile(rel);
}

/* Is it a join, perhaps filtered, that is a set if its inputs are? */
static bool
is_join_of_sets(const Dag *dag, const Rel *rel)
{
	for (; rel->left != NULL && !dag_shares(dag, rel); rel = rel->left)
	{
		if (!rel_preserves_sets(dag_result(dag, rel)))
			return false;
		if (emits_pairs(rel))
			return true;
	}
	return false;
}

/* What the walk made of rel, without duplicates.  All parents get the same node. */
static Rel *
distinct_above(const Dag *dag, const Rel *rel)
{
	Visit *visit = dag_visit(dag, rel);

	if (rel_is_set(visit->result))
		return visit->result;
	if (visit->note == NULL)
		visit->note = make_rel(REL_DISTINCT, visit->result, NULL, rel->columns);
	return visit->note;
}

/*
 * The same, but below joins where that will do.  It spares the inputs that have
 * keys, whose columns then need neither be read nor have an equality.
 */
static Rel *
distinct_below(const Dag *dag, const Rel *rel)
{
	Rel *placed = dag_result(dag, rel);

	check_stack_depth();
	if (rel_is_set(placed) || !is_join_of_sets(dag, rel))
		return distinct_above(dag, rel);
	placed =
		copy_rel(placed, distinct_below(dag, rel->left),
				 emits_pairs(rel) ? distinct_below(dag, rel->right) : placed->right);
	return rel_is_set(placed) ? placed : distinct_above(dag, rel);
}

static Rel *
distinct_result(const Dag *dag, const Rel *rel)
{
	return columns_have_equality(rel->columns) ? distinct_above(dag, rel)
											   : distinct_below(dag, rel);
}

/* A REL_DISTINCT that is there already stays only if it is needed, or is spelled. */
static Rel *
place_at(const Dag *dag, const Rel *rel)
{
	if (rel->kind == REL_DISTINCT && rel->spelling == NULL)
		return distinct_above(dag, rel->left);
	if (rel_needs_sets(rel))
		return copy_rel(rel, distinct_below(dag, rel->left),
						rel->right ? distinct_below(dag, rel->right) : NULL);
	return copy_rel(rel, dag_result(dag, rel->left), dag_result(dag, rel->right));
}

Rel *
place_distinct(Rel *root)
{
	Dag *dag = make_dag(root);
	ListCell *lc;

	foreach(lc, dag->visits)
	{
		Visit *visit = lfirst(lc);

		CHECK_FOR_INTERRUPTS();
		visit->result = place_at(dag, visit->rel);
	}
	return distinct_result(dag, root);
}
