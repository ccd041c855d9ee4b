/*
 * distinct.c
 *	  Drops and moves the removals of duplicates.
 *
 * The binder writes a removal wherever the algebra has one.  Few need to be made:
 * keys may prove that there is nothing to remove, and mostly a later removal does
 * as well.  Nothing here changes the root's rows.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "rel/distinct.h"
#include "rel/equality.h"
#include "rel/heed.h"
#include "rel/keys.h"

typedef struct Sinking
{
	Dag *dag;
	Rel **sets; /* see distinct_above() */
} Sinking;

static Rel *
give_sets(Rel *rel, void *context)
{
	ListCell *lc;

	foreach(lc, rel_needs_sets(rel) ? rel->inputs : NIL)
		lfirst(lc) = make_distinct(lfirst(lc));
	return rel;
}

Rel *
read_as_sets(Rel *root)
{
	return make_distinct(rewrite_upwards(root, give_sets, NULL));
}

bool
is_movable_distinct(const Rel *rel)
{
	return rel->kind == REL_DISTINCT && !as_distinct(rel)->pinned;
}

Rel *
each_once(Rel *input)
{
	Rel *rel = make_distinct(is_movable_distinct(input) ? only_input(input) : input);

	if (rel->kind == REL_DISTINCT)
		as_distinct(rel)->pinned = true;
	return rel;
}

/* A removal does if it is dropped. */
static bool
passes_copies(const Rel *rel)
{
	return keeps_rows_whole(rel) || rel->kind == REL_PROJECT || rel->kind == REL_JOIN ||
		   is_bag_union(rel);
}

/* How often unions of bags may have repeated one row.  notes has it for the inputs. */
static double
count_copies(const Dag *dag, const double *notes, const Rel *rel)
{
	double ncopies = 0;
	ListCell *lc;

	if (!passes_copies(rel))
		return 1;
	foreach(lc, rel->inputs)
	{
		double own = notes[dag_index(dag, lfirst(lc))];

		ncopies = is_bag_union(rel) ? ncopies + own : Max(ncopies, own);
	}
	return ncopies;
}

/*
 * Unions of shared nodes can double the copies at each level.  So a removal stays if it
 * meets more of them than there are nodes, which cannot happen without sharing.
 */
Rel *
drop_distinct(Rel *root)
{
	Dag *dag = make_dag(root);
	Heeds *heeds = find_heeds(dag, true);
	double *copies = dag_notes(dag, double);
	ListCell *lc;

	foreach(lc, dag->visits)
	{
		Visit *visit = lfirst(lc);
		Rel *copy = copy_over_results(dag, visit->rel);
		double ncopies = count_copies(dag, copies, visit->rel);
		bool is_urgent =
			ncopies > list_length(dag->visits) && columns_have_equality(copy->columns);

		CHECK_FOR_INTERRUPTS();
		visit->result = copy;
		if (is_movable_distinct(copy) &&
			((!is_urgent && !heeds_removal(copy, heed_of(heeds, visit->rel))) ||
			 rel_is_set(only_input(copy))))
			visit->result = only_input(copy);
		else if (copy->kind == REL_DISTINCT)
			ncopies = 1;
		copies[visit->index] = ncopies;
	}
	return dag_result(dag, root);
}

/* What the walk made of rel, without duplicates.  All parents get the same node. */
static Rel *
distinct_above(const Sinking *sinking, const Rel *rel)
{
	const Visit *visit = dag_visit(sinking->dag, rel);
	Rel **set = &sinking->sets[visit->index];

	if (*set == NULL)
		*set = make_distinct(visit->result);
	return *set;
}

static Rel *distinct_below(const Sinking *sinking, const Rel *rel, Heed heed);

/* An input of rel as a set, or NULL.  Only a join's get removals of their own. */
static Rel *
distinct_input(const Sinking *sinking, const Rel *rel, Heed heed, int side)
{
	const Rel *input = rel_input(rel, side);
	Rel *set;

	if (rel_is_set(dag_result(sinking->dag, input)))
		return dag_result(sinking->dag, input);
	heed = input_heed(rel, heed, side);
	set = distinct_below(sinking, input, heed);
	if (set == NULL && emits_pairs(rel) && !heeds_duplicates(heed))
		return distinct_above(sinking, input);
	return set;
}

/*
 * rel as a set, by removals below a join that it is or filters; NULL if that will not
 * do, or if the operators passed would notice.  It spares the inputs that have keys,
 * whose columns then need neither be read nor have an equality.
 */
static Rel *
distinct_below(const Sinking *sinking, const Rel *rel, Heed heed)
{
	Rel *copy;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (rel->inputs == NIL || dag_shares(sinking->dag, rel) ||
		!rel_preserves_sets(dag_result(sinking->dag, rel)))
		return NULL;
	copy = copy_over_results(sinking->dag, rel);
	for (int side = 0; side < (emits_pairs(rel) ? 2 : 1); side++)
	{
		Rel *set = distinct_input(sinking, rel, heed, side);

		if (set == NULL)
			return NULL;
		set_input(copy, side, set);
	}
	return rel_is_set(copy) ? copy : NULL;
}

/* The result has all its columns anyway, so one removal there is the cheapest. */
static bool
should_sink(const Rel *rel, const Rel *root)
{
	return is_movable_distinct(rel) &&
		   (rel != root || !columns_have_equality(rel->columns));
}

static Rel *
sink_distinct(Rel *root)
{
	Dag *dag = make_dag(root);
	Sinking sinking = {dag, dag_notes(dag, Rel *)};
	ListCell *lc;

	foreach(lc, dag->visits)
	{
		Visit *visit = lfirst(lc);
		const Rel *rel = visit->rel;

		if (should_sink(rel, root))
			visit->result = distinct_below(&sinking, only_input(rel), (Heed){0});
		if (visit->result == NULL)
			visit->result = copy_over_results(dag, rel);
	}
	return dag_result(dag, root);
}

Rel *
place_distinct(Rel *root)
{
	return sink_distinct(drop_distinct(root));
}
