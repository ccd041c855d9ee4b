/*
 * tree.c
 *	  Joins two trees of factors, and says what the result costs.
 *
 * A tree's cost is no sum of its subtrees' own.  The side that is mapped first sieves
 * the other down to its scans, or has those probe an index, so that other is costed
 * again.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"
#include "utils/float.h"

#include "optimize/joins/search.h"

/*
 * The share of the rows without a partner that a sieve is taken to let by.  It is more
 * than a Bloom filter's errors, so that a tree which needs no sieve is preferred.
 */
#define SIEVE_LEAK 0.05

/* Costs that differ by no more than this share differ by rounding. */
#define COST_FUZZ 1e-9

/* The keys of a join further up, at work in some factors. */
typedef struct Sieving
{
	Targets targets;
	double nkeys;
	Selectivity share;
	const struct Sieving *next;
} Sieving;

/* ------------------------------------------------------------------- costs */

static Selectivity
with_leak(Selectivity share)
{
	return share + (1 - share) * SIEVE_LEAK;
}

static Selectivity
share_passing(const Sieving *sieving, const Tree *tree)
{
	Selectivity share = 1;

	for (; sieving; sieving = sieving->next)
		if (sieving->targets.traced & tree->subset->factors)
			share *= with_leak(sieving->share);
	return share;
}

static Traffic
traffic_of(const Tree *tree, double rows)
{
	return (Traffic){rows, tree->subset->width};
}

/* As the executor decides it. */
static bool
maps_right_first(const Tree *tree)
{
	return tree->right->rows <= tree->left->rows;
}

static Cost
probing_cost(TableSize size, const Sieving *sieving, bool is_ordered)
{
	double nmatches = size.tuples * sieving->share;
	double nvisits = nmatches;

	if (is_ordered)
		nvisits = Min(nvisits, sieving->nkeys + size.pages * sieving->share);
	return descent_cost(sieving->nkeys) + fetch_cost(nvisits, nmatches, size.pages);
}

static Cost
reading_cost(const JoinGraph *graph, const Tree *tree, const Sieving *sieving)
{
	FactorSet self = tree->subset->factors;
	const Vertex *vertex = &graph->vertices[first_factor(self)];
	Cost scanning = vertex->cost;
	Cost probing = get_float8_infinity();
	double rows = tree->emitted;

	for (; sieving; sieving = sieving->next)
	{
		if ((sieving->targets.traced & self) == 0)
			continue;
		scanning += sieve_cost(rows);
		rows *= with_leak(sieving->share);
		if (sieving->targets.indexed & self)
			probing =
				fmin(probing, probing_cost(vertex->size, sieving,
										   (sieving->targets.ordered & self) != 0));
	}
	return Min(scanning, probing);
}

static Cost cost_under(const JoinGraph *graph, const Tree *tree,
					   const Sieving *sieving);

static Cost
joining_cost(const JoinGraph *graph, const Tree *tree, const Sieving *sieving)
{
	const Tree *first = maps_right_first(tree) ? tree->right : tree->left;
	const Tree *second = maps_right_first(tree) ? tree->left : tree->right;
	Selectivity passing = share_passing(sieving, tree);
	Selectivity second_passing = share_passing(sieving, second);
	double nfirst = first->rows * share_passing(sieving, first);
	double nsecond = second->rows * second_passing;
	Sieving own = {tree->targets, nfirst, tree->coverage * passing / second_passing,
				   sieving};
	Cost cost = cost_under(graph, first, sieving);

	if (tree->coverage > 0 && own.share < 1 && is_worth_sieving(nfirst, second->rows))
	{
		cost += sieve_cost(nfirst + (tree->targets.traced ? 0 : nsecond));
		nsecond *= with_leak(own.share);
		sieving = &own;
	}
	return cost + cost_under(graph, second, sieving) +
		   match_cost(traffic_of(first, nfirst), traffic_of(second, nsecond),
					  is_worth_replicating(nfirst, second->rows, 2),
					  tree->matches * passing);
}

static Cost
derive_cost(const JoinGraph *graph, const Tree *tree, const Sieving *sieving)
{
	Selectivity passing = share_passing(sieving, tree);
	Traffic emitted = traffic_of(tree, tree->emitted * passing);
	Cost cost = (tree->left ? joining_cost : reading_cost)(graph, tree, sieving);

	if (tree->rows < tree->emitted)
		cost += fold_cost(emitted, tree->rows * passing, 0);
	return cost + emit_cost(emitted);
}

static Cost
cost_under(const JoinGraph *graph, const Tree *tree, const Sieving *sieving)
{
	return share_passing(sieving, tree) < 1 ? derive_cost(graph, tree, sieving)
											: tree->cost;
}

/* Where duplicates do not matter, two trees for one subset may differ in their rows. */
static Cost
cost_with_rows(const Tree *tree)
{
	return tree->cost + shuffle_cost(traffic_of(tree, tree->rows));
}

/*
 * Of two that cost the same, the one that joins the last factor later, as was written.
 */
bool
is_cheaper(const Tree *a, const Tree *b)
{
	Cost costs[2] = {cost_with_rows(a), cost_with_rows(b)};

	if (a->nrepeated != b->nrepeated)
		return a->nrepeated < b->nrepeated;
	if (fabs(costs[0] - costs[1]) > COST_FUZZ * costs[1])
		return costs[0] < costs[1];
	return Max(a->left->subset->factors, a->right->subset->factors) <
		   Max(b->left->subset->factors, b->right->subset->factors);
}

/* ------------------------------------------------------------------- trees */

void
finish_tree(const JoinGraph *graph, Tree *tree, double emitted)
{
	tree->rows = tree->emitted = clamp_row_est(emitted);
	if (tree->subset->values <= WORTHWHILE_SHARE * tree->emitted)
		tree->rows = tree->subset->values;
	tree->cost = derive_cost(graph, tree, NULL);
}

static const Dependence *
dependence_of(const JoinGraph *graph, const Tree *tree)
{
	return tree->head >= 0 ? graph->vertices[tree->head].factor->dependence : NULL;
}

/*
 * (a ⟕ b) ⟕ c is a ⟕ (b ⟕ c) if c's condition is only about b, and fails for the NULLs
 * that take b's place.  No other join is made between dependents.
 */
bool
may_join(const JoinGraph *graph, const Tree *left, const Tree *right)
{
	const Dependence *own = dependence_of(graph, right);
	const Dependence *outer = dependence_of(graph, left);

	if (own == NULL)
		return outer == NULL;
	for (int v = -1; (v = bms_next_member(own->variables, v)) >= 0;)
		if ((graph->homes[v] & (left->subset->factors | right->subset->factors)) == 0)
			return false;
	return outer == NULL || (outer->type == JOIN_LEFT && own->type == JOIN_LEFT &&
							 graph->vertices[right->head].rejects_nulls);
}

static bool
spans(const Link *link, const Subset *a, const Subset *b)
{
	if ((link->factors & a->factors) == 0 || (link->factors & b->factors) == 0 ||
		(link->awaited & ~(a->factors | b->factors)) != 0)
		return false;
	for (int i = 0; i < 2; i++)
		if (bms_is_subset(link->operands[i], a->variables) &&
			bms_is_subset(link->operands[1 - i], b->variables))
			return true;
	return false;
}

/* Finds where a sieve by the join's key would get to.  False if there is no key. */
static bool
trace_key(const JoinGraph *graph, Tree *tree)
{
	const Tree *second = maps_right_first(tree) ? tree->left : tree->right;
	Targets *targets = &tree->targets;
	bool has_key = false;
	ListCell *lc;

	targets->traced = second->head >= 0 ? only_factor(second->head)
										: second->subset->factors & ~graph->dependents;
	foreach(lc, graph->links)
	{
		const Link *link = lfirst(lc);

		if (!spans(link, tree->left->subset, tree->right->subset) ||
			(tree->right->head >= 0 && link->awaited != only_factor(tree->right->head)))
			continue;
		has_key = true;
		targets->traced &= link->targets.traced;
		targets->indexed |= link->targets.indexed;
		targets->ordered |= link->targets.ordered;
	}
	targets->indexed &= targets->traced;
	return has_key;
}

/* What the conditions that wait for both sides leave of their pairs. */
static Pairing
new_pairing(const JoinGraph *graph, const Tree *tree)
{
	const Subset *left = tree->left->subset;
	const Subset *right = tree->right->subset;
	Pairing pairing = {
		exp(tree->subset->log_same_keys - left->log_same_keys - right->log_same_keys),
		exp(tree->subset->log_matching - left->log_matching - right->log_matching)};

	pairing.growth = tree->right->rows * pairing.matching;
	if (tree->right->head < 0)
		return pairing;
	pairing.growth = pairing.matching;
	for (int f = -1; (f = next_factor(right->factors, f)) >= 0;)
		pairing.growth *= graph->vertices[f].pairing.growth;
	pairing.same_key = graph->vertices[tree->right->head].pairing.same_key;
	pairing.matching = graph->vertices[tree->right->head].pairing.matching;
	return pairing;
}

/* The rows of the side that an inner join only filters, if it may be a semijoin. */
static double
most_rows(const JoinGraph *graph, const Tree *tree, double rows)
{
	if (graph->block->multiplicities || tree->right->head >= 0)
		return rows;
	if (bms_is_subset(tree->subset->needed, tree->left->subset->variables))
		return Min(rows, tree->left->rows);
	if (bms_is_subset(tree->subset->needed, tree->right->subset->variables))
		return Min(rows, tree->right->rows);
	return rows;
}

Tree
join_trees(const JoinGraph *graph, const Subset *subset, const Tree *left,
		   const Tree *right)
{
	Tree tree = {subset, left, right, left->head};
	const Dependence *dependence = dependence_of(graph, right);
	Pairing pairing = new_pairing(graph, &tree);
	bool has_key = trace_key(graph, &tree);
	double emitted = most_rows(graph, &tree, left->rows * pairing.growth);
	bool only_looks_up = has_key && pairing.matching >= pairing.same_key;

	tree.nrepeated =
		left->nrepeated + right->nrepeated +
		((subset->factors & graph->aged) && !(subset->factors & graph->fresh));
	tree.selectivity = dependence ? 0 : Min(pairing.matching, 1);
	tree.matches = left->rows * right->rows * (has_key ? pairing.same_key : 1);
	if (only_looks_up && !(dependence && dependence->type == JOIN_LEFT))
		tree.matches = Min(tree.matches, emitted);
	if (has_key &&
		!(dependence && dependence->type != JOIN_SEMI && maps_right_first(&tree)))
		tree.coverage = Min(left->rows, right->rows) * pairing.same_key;
	finish_tree(graph, &tree, emitted);
	return tree;
}
