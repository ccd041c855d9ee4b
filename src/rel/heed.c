/*
 * heed.c
 *	  What the operators above a node can notice of its duplicates.
 *
 * Most operators only pass duplicates on.  The exceptions are those that count
 * rows, and expressions that may give two results for equal rows.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_aggregate.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "utils/syscache.h"

#include "rel/equality.h"
#include "rel/heed.h"
#include "rel/keys.h"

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
	return call->aggdistinct != NIL ||
		   OidIsValid(GetSysCacheOid1(AGGFNOID, Anum_pg_aggregate_aggsortop,
									  ObjectIdGetDatum(call->aggfnoid)));
}

static bool
counts_rows(const Rel *rel)
{
	ListCell *lc;

	foreach(lc, rel->aggregates)
		if (!ignores_repeats(lfirst(lc)))
			return true;
	return rel->kind == REL_COUNT || rel_is_volatile(rel);
}

/* What it computes from each row of its input, conditions aside. */
static List *
computed_values(const Rel *rel)
{
	List *values = list_concat_copy(rel->targets, rel->groups);
	ListCell *lc;

	foreach(lc, rel->aggregates)
	{
		const Aggref *call = lfirst(lc);

		values = lappend(list_concat(values, call->args), call->aggfilter);
	}
	return values;
}

bool
rel_needs_sets(const Rel *rel)
{
	return counts_rows(rel) ||
		   (rel->kind != REL_JOIN && !respects_equality((Node *) computed_values(rel)));
}

/* The input_columns() in which its own expressions may tell equal values apart. */
static Bitmapset *
told_by(const Rel *rel)
{
	Bitmapset *told = NULL;
	ListCell *lc;

	foreach(lc, list_concat(computed_values(rel), make_ands_implicit(rel->condition)))
	{
		CHECK_FOR_INTERRUPTS();
		if (!respects_equality(lfirst(lc)))
			told = bms_join(told, expr_positions(lfirst(lc)));
	}
	return told;
}

/*
 * What shows through the node, over its input_columns().  Where equal rows become
 * one, any of them may be the one, so nothing does.
 */
static Heed
heed_through(const Rel *rel, Heed heed)
{
	switch (rel->kind)
	{
		case REL_SELECT:
		case REL_RENAME:
			return heed;
		case REL_PROJECT:
		case REL_JOIN:
			return (Heed){heed.counts, expr_positions(columns_at(
										   rel->targets, position_list(heed.told)))};
		case REL_DISTINCT:
			return heeds_removal(rel, heed) ? (Heed){0} : heed;
		case REL_UNION:
			return rel->all ? heed : (Heed){0};
		case REL_TABLE:
		case REL_VALUES:
		case REL_KEPT:
		case REL_INTERSECT:
		case REL_DIFFERENCE:
		case REL_DIVIDE:
		case REL_GROUP:
		case REL_COUNT:
			break;
	}
	return (Heed){0};
}

Heed
input_heed(const Rel *rel, Heed heed, int side)
{
	const List *columns = (side == 0 ? rel->left : rel->right)->columns;
	bool is_partner = side == 1 && rel->kind == REL_JOIN;
	int first = is_partner ? list_length(rel->left->columns) : 0;
	Heed above = heed_through(rel, heed);
	Bitmapset *told = bms_add_members(told_by(rel), above.told);
	Heed result = {.counts = counts_rows(rel) ||
							 (above.counts && (!is_partner || emits_pairs(rel)))};

	for (int i = 0; i < list_length(columns); i++)
		if (bms_is_member(first + i, told) && !column_is_exact(column_at(columns, i)))
			result.told = bms_add_member(result.told, i);
	return result;
}

bool
heeds_duplicates(Heed heed)
{
	return heed.counts || !bms_is_empty(heed.told);
}

/* Rows that cannot be compared are never equal, so there is none to tell apart. */
bool
heeds_removal(const Rel *distinct, Heed heed)
{
	return distinct->pinned || heed.counts ||
		   (heeds_duplicates(heed) && columns_have_equality(distinct->columns));
}

static void
add_heed(const Dag *heeds, const Rel *rel, Heed more)
{
	Visit *visit = dag_visit(heeds, rel);
	Heed *heed = visit->note ? visit->note : (visit->note = palloc0(sizeof(Heed)));

	heed->counts |= more.counts;
	heed->told = bms_join(heed->told, more.told);
}

Heed
heed_of(const Dag *heeds, const Rel *rel)
{
	return *(Heed *) dag_visit(heeds, rel)->note;
}

Dag *
find_heeds(Rel *root, bool counts)
{
	Dag *heeds = make_dag(root);

	add_heed(heeds, root, (Heed){.counts = counts});
	for (int i = list_length(heeds->visits) - 1; i >= 0; i--)
	{
		const Rel *rel = ((Visit *) list_nth(heeds->visits, i))->rel;

		CHECK_FOR_INTERRUPTS();
		if (rel->left)
			add_heed(heeds, rel->left, input_heed(rel, heed_of(heeds, rel), 0));
		if (rel->right)
			add_heed(heeds, rel->right, input_heed(rel, heed_of(heeds, rel), 1));
	}
	return heeds;
}
