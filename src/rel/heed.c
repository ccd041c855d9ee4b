/*
 * heed.c
 *	  What the operators above a node can notice of its duplicates.
 *
 * Most operators only pass duplicates on.  The exceptions are those that count
 * rows, and expressions that may give two results for equal rows.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "parser/parse_coerce.h"
#include "utils/lsyscache.h"

#include "machine/aggregate.h"
#include "rel/equality.h"
#include "rel/heed.h"

struct Heeds
{
	const Dag *dag;
	Heed *notes;
};

bool
is_extreme(const Aggref *call)
{
	return OidIsValid(aggregate_sortop(call->aggfnoid));
}

static bool
ignores_repeats(const Aggref *call)
{
	return call->aggdistinct != NIL || is_extreme(call);
}

bool
lists_in_order(Oid aggregate, Oid type)
{
	char category = TypeCategory(type);

	return !OidIsValid(aggregate_sortop(aggregate)) &&
		   !aggregate_is_sketch(aggregate) &&
		   (aggregate >= FirstGenbkiObjectId ||
			IsPolymorphicType(get_func_rettype(aggregate)) ||
			(category != TYPCATEGORY_NUMERIC && category != TYPCATEGORY_DATETIME &&
			 category != TYPCATEGORY_TIMESPAN && category != TYPCATEGORY_BOOLEAN));
}

/* An aggregate with a sort operator picks one of its inputs, as min does. */
bool
is_float_sum(Oid aggregate, Oid type)
{
	return (type == FLOAT4OID || type == FLOAT8OID) &&
		   !OidIsValid(aggregate_sortop(aggregate)) && !aggregate_is_sketch(aggregate);
}

bool
shows_order(const Aggref *call)
{
	return lists_in_order(call->aggfnoid, call->aggtype) ||
		   is_float_sum(call->aggfnoid, call->aggtype);
}

static bool
has_counting_aggregate(const RelGroup *group)
{
	ListCell *lc;

	foreach(lc, group->aggregates)
		if (!ignores_repeats(lfirst(lc)))
			return true;
	return false;
}

/* Could one more copy of an input's row give it a row that it has not had? */
static bool
counts_rows(const Rel *rel)
{
	switch (rel->kind)
	{
		case REL_COUNT:
		case REL_LIMIT:
		case REL_RANK:
		case REL_NATIVE:
			return true;
		case REL_INTERSECT:
		case REL_DIFFERENCE:
			return as_set_op(rel)->all;
		case REL_LOOP:
			return as_loop(rel)->kind != LOOP_SET;
		case REL_GROUP:
			return has_counting_aggregate(as_group(rel)) || rel_is_volatile(rel);
		case REL_SELECT:
		case REL_PROJECT:
		case REL_JOIN:
			return rel_is_volatile(rel);
		case REL_TABLE:
		case REL_VALUES:
		case REL_KEPT:
		case REL_WORKING:
		case REL_RENAME:
		case REL_DISTINCT:
		case REL_DIVIDE:
		case REL_UNION:
			break;
	}
	return false;
}

/* What it computes from each row of its input, conditions aside. */
static List *
computed_values(const Rel *rel)
{
	List *values = rel_expressions(rel, ~(ROLE_CONDITION | ROLE_AGGREGATE));
	ListCell *lc;

	foreach(lc, rel_expressions(rel, ROLE_AGGREGATE))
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

	foreach(lc, list_concat(computed_values(rel), rel_conjuncts(rel)))
	{
		CHECK_FOR_INTERRUPTS();
		if (!respects_equality(lfirst(lc)))
			told = bms_join(told, expr_positions(lfirst(lc)));
	}
	return told;
}

static Heed
heed_through_targets(const Rel *rel, Heed heed, int input)
{
	List *told =
		columns_at(rel_expressions(rel, ROLE_TARGET), position_list(heed.told));

	return (Heed){heed.counts && (input == 0 || emits_pairs(rel)),
				  positions_in_input(rel, expr_positions(told), input)};
}

/*
 * What shows of an input through the node.  Where equal rows become one, any of them
 * may be the one, so nothing does.
 */
static Heed
heed_through(const Rel *rel, Heed heed, int input)
{
	switch (rel->kind)
	{
		case REL_SELECT:
		case REL_RENAME:
		case REL_LIMIT:
			return heed;
		case REL_RANK:
			return (Heed){heed.counts, positions_in_input(rel, heed.told, 0)};
		case REL_NATIVE:
			return (Heed){.told = all_positions(only_input(rel)->columns)};
		case REL_LOOP:
			return (Heed){.told =
							  counts_rows(rel) ? all_positions(rel->columns) : NULL};
		case REL_PROJECT:
		case REL_JOIN:
			return heed_through_targets(rel, heed, input);
		case REL_DISTINCT:
			return heeds_removal(rel, heed) ? (Heed){0} : heed;
		case REL_UNION:
			return as_set_op(rel)->all ? heed : (Heed){0};
		case REL_TABLE:
		case REL_VALUES:
		case REL_KEPT:
		case REL_WORKING:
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
input_heed(const Rel *rel, Heed heed, int input)
{
	Heed above = heed_through(rel, heed, input);
	Bitmapset *told =
		bms_add_members(positions_in_input(rel, told_by(rel), input), above.told);
	Heed result = {.counts = above.counts || counts_rows(rel)};

	for (int i = -1; (i = bms_next_member(told, i)) >= 0;)
		if (!column_is_exact(column_at(rel_input(rel, input)->columns, i)))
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
	return as_distinct(distinct)->pinned || heed.counts ||
		   (heeds_duplicates(heed) && columns_have_equality(distinct->columns));
}

static void
add_heed(Heed *heed, Heed more)
{
	heed->counts |= more.counts;
	heed->told = bms_join(heed->told, more.told);
}

Heed
heed_of(const Heeds *heeds, const Rel *rel)
{
	return heeds->notes[dag_index(heeds->dag, rel)];
}

Heeds *
find_heeds(const Dag *dag, bool counts)
{
	Heeds *heeds = palloc(sizeof(Heeds));
	Heed *notes = dag_notes(dag, Heed);
	int root = list_length(dag->visits) - 1;

	notes[root].counts = counts;
	for (int n = root; n >= 0; n--)
	{
		const Rel *rel = dag_node(dag, n);

		CHECK_FOR_INTERRUPTS();
		for (int i = 0; i < list_length(rel->inputs); i++)
			add_heed(&notes[dag_index(dag, rel_input(rel, i))],
					 input_heed(rel, notes[n], i));
	}
	*heeds = (Heeds){dag, notes};
	return heeds;
}
