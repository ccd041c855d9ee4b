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

static Rel *
give_sets(Rel *rel, void *context)
{
	if (!rel_needs_sets(rel))
		return rel;
	rel->left = make_distinct(rel->left);
	rel->right = rel->right ? make_distinct(rel->right) : NULL;
	return rel;
}

Rel *
read_as_sets(Rel *root)
{
	return make_distinct(rewrite_upwards(root, give_sets, NULL));
}

Rel *
drop_distinct(Rel *root)
{
	Dag *dag = find_heeds(root, true);
	ListCell *lc;

	foreach(lc, dag->visits)
	{
		Visit *visit = lfirst(lc);
		const Rel *rel = visit->rel;
		Rel *left = dag_result(dag, rel->left);

		CHECK_FOR_INTERRUPTS();
		if (rel->kind == REL_DISTINCT && !rel->pinned &&
			(!heeds_removal(rel, heed_of(dag, rel)) || rel_is_set(left)))
			visit->result = left;
		else
			visit->result = copy_rel(rel, left, dag_result(dag, rel->right));
	}
	return dag_result(dag, root);
}

/* What the walk made of rel, without duplicates.  All parents get the same node. */
static Rel *
distinct_above(const Dag *dag, const Rel *rel)
{
	Visit *visit = dag_visit(dag, rel);

	if (visit->note == NULL)
		visit->note = make_distinct(visit->result);
	return visit->note;
}

static Rel *distinct_below(const Dag *dag, const Rel *rel, Heed heed);

/* An input of rel as a set, or NULL.  Only a join's inputs get removals of their own.
 */
static Rel *
distinct_input(const Dag *dag, const Rel *rel, Heed heed, int side)
{
	const Rel *input = side == 0 ? rel->left : rel->right;
	Rel *set;

	if (rel_is_set(dag_result(dag, input)))
		return dag_result(dag, input);
	heed = input_heed(rel, heed, side);
	set = distinct_below(dag, input, heed);
	if (set == NULL && emits_pairs(rel) && !heeds_duplicates(heed))
		return distinct_above(dag, input);
	return set;
}

/*
 * rel as a set, by removals below a join that it is or filters; NULL if that will not
 * do, or if the operators passed would notice.  It spares the inputs that have keys,
 * whose columns then need neither be read nor have an equality.
 */
static Rel *
distinct_below(const Dag *dag, const Rel *rel, Heed heed)
{
	Rel *left;
	Rel *right = dag_result(dag, rel->right);
	Rel *copy;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (rel->left == NULL || dag_shares(dag, rel) ||
		!rel_preserves_sets(dag_result(dag, rel)))
		return NULL;
	left = distinct_input(dag, rel, heed, 0);
	if (left && emits_pairs(rel))
		right = distinct_input(dag, rel, heed, 1);
	if (left == NULL || (rel->right && right == NULL))
		return NULL;
	copy = copy_rel(rel, left, right);
	return rel_is_set(copy) ? copy : NULL;
}

/* The result has all its columns anyway, so one removal there is the cheapest. */
static bool
should_sink(const Rel *rel, const Rel *root)
{
	return rel->kind == REL_DISTINCT && !rel->pinned &&
		   (rel != root || !columns_have_equality(rel->columns));
}

static Rel *
sink_distinct(Rel *root)
{
	Dag *dag = make_dag(root);
	ListCell *lc;

	foreach(lc, dag->visits)
	{
		Visit *visit = lfirst(lc);
		const Rel *rel = visit->rel;

		if (should_sink(rel, root))
			visit->result = distinct_below(dag, rel->left, (Heed){0});
		if (visit->result == NULL)
			visit->result =
				copy_rel(rel, dag_result(dag, rel->left), dag_result(dag, rel->right));
	}
	return dag_result(dag, root);
}

Rel *
place_distinct(Rel *root)
{
	return sink_distinct(drop_distinct(root));
}
