/*
 * search.c
 *	  Finds the cheapest order of a block's joins, by dynamic programming.
 *
 * Each connected set of factors gets its cheapest tree, bushy or not, from all ways to
 * split it in two connected sets.  Those are listed as in Moerkotte and Neumann,
 * "Analysis of Two Existing and One New Dynamic Programming Algorithm for the
 * Generation of Optimal Bushy Join Trees without Cross Products" (VLDB 2006).  While
 * there are too many, the two parts with the smallest join are made one.
 *
 * A tree's cost is no sum of its subtrees' own.  The side that is mapped first sieves
 * the other down to its scans, or has those probe an index, so that other is costed
 * again.
 */
#include "postgres.h"

#include <math.h>

#include "common/hashfn.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "utils/float.h"
#include "utils/memutils.h"

#include "optimize/search.h"

/* Enough for 8 factors that are all linked, a star of 11, or a chain of 33. */
#define MAX_SPLITS 6000

/*
 * The share of the rows without a partner that a sieve is taken to let by.  It is more
 * than a Bloom filter's errors, so that a tree which needs no sieve is preferred.
 */
#define SIEVE_LEAK 0.05

/* Costs that differ by no more than this share differ by rounding. */
#define COST_FUZZ 1e-9

/* A way to make a subset: a single factor, or the join of two others' best trees. */
typedef struct Tree
{
	const Subset *subset;
	const struct Tree *left;
	const struct Tree *right;
	int head; /* the dependent by whose join it must be joined, or -1 */

	Selectivity selectivity; /* as in a JoinStep */
	double matches;			 /* pairs with equal keys that are looked at */
	double emitted;
	double rows; /* fewer than that if duplicates are removed */
	Cost cost;	 /* without any sieve from above */

	/* Its joins that would read all of a loop's old rows in each iteration. */
	int nrepeated;

	/*
	 * The share of the larger side whose key the smaller has, or 0 if it cannot sieve.
	 */
	double coverage;
	Targets targets;
} Tree;

/* The keys of a join further up, at work in some factors. */
typedef struct Sieving
{
	Targets targets;
	double nkeys;
	Selectivity share;
	const struct Sieving *next;
} Sieving;

typedef struct Entry
{
	FactorSet factors;
	char status;
	Tree *best;
} Entry;

#define SH_PREFIX trees
#define SH_ELEMENT_TYPE Entry
#define SH_KEY_TYPE FactorSet
#define SH_KEY factors
#define SH_HASH_KEY(table, key) murmurhash32((uint32) ((key) ^ (key) >> 32))
#define SH_EQUAL(table, a, b) ((a) == (b))
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

/* A bit for each of Search.parts. */
typedef uint64 PartSet;

typedef struct Search
{
	const JoinGraph *graph;
	trees_hash *trees;

	/* The factors, or the trees that greedy steps have made of them. */
	int nparts;
	const Tree *parts[MAX_FACTORS];
	PartSet neighbours[MAX_FACTORS];

	bool only_counts;
	int nsplits;
} Search;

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
static bool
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

static void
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
static bool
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

static Tree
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

static Tree *
new_tree(Search *search, FactorSet factors)
{
	Subset *subset = palloc(sizeof(Subset));
	Tree *tree = palloc0(sizeof(Tree));
	bool found;

	*subset = describe_subset(search->graph, factors);
	tree->subset = subset;
	trees_insert(search->trees, factors, &found)->best = tree;
	return tree;
}

static Tree *
best_tree(const Search *search, FactorSet factors)
{
	Entry *entry = trees_lookup(search->trees, factors);

	return entry ? entry->best : NULL;
}

/* Returns the best tree so far for their factors, or NULL if they cannot be joined. */
static const Tree *
try_join(Search *search, const Tree *a, const Tree *b)
{
	FactorSet factors = a->subset->factors | b->subset->factors;
	bool in_order = may_join(search->graph, a, b);
	Tree *best;
	Tree tree;

	CHECK_FOR_INTERRUPTS();
	if (!in_order && !may_join(search->graph, b, a))
		return NULL;
	best = best_tree(search, factors);
	if (best == NULL)
		best = new_tree(search, factors);
	tree = join_trees(search->graph, best->subset, in_order ? a : b, in_order ? b : a);
	if (best->left == NULL || is_cheaper(&tree, best))
		*best = tree;
	return best;
}

/* ------------------------------------------------------------- enumeration */

static FactorSet
factors_in(const Search *search, PartSet parts)
{
	FactorSet factors = 0;

	for (int f = -1; (f = next_factor(parts, f)) >= 0;)
		factors |= search->parts[f]->subset->factors;
	return factors;
}

static PartSet
neighbours_of(const Search *search, PartSet parts)
{
	PartSet neighbours = 0;

	for (int f = -1; (f = next_factor(parts, f)) >= 0;)
		neighbours |= search->neighbours[f];
	return neighbours & ~parts;
}

static void
find_neighbours(Search *search)
{
	for (int i = 0; i < search->nparts; i++)
	{
		FactorSet around = 0;

		for (int f = -1; (f = next_factor(search->parts[i]->subset->factors, f)) >= 0;)
			around |= search->graph->vertices[f].neighbours;
		search->neighbours[i] = 0;
		for (int j = 0; j < search->nparts; j++)
			if (j != i && (search->parts[j]->subset->factors & around) != 0)
				search->neighbours[i] |= only_factor(j);
	}
}

static PartSet
parts_up_to(int position)
{
	return only_factor(position + 1) - 1;
}

/* The subsets of all in ascending order, from 0 on and back to 0. */
static PartSet
next_subset(PartSet subset, PartSet all)
{
	return (subset - all) & all;
}

static void grow(Search *search, PartSet partner, PartSet parts, PartSet barred);

/*
 * Visits a connected set: as the second half of a split, or without partner as the
 * first.
 */
static void
visit(Search *search, PartSet partner, PartSet parts)
{
	PartSet barred = parts | parts_up_to(first_factor(parts));
	PartSet around = partner ? 0 : neighbours_of(search, parts) & ~barred;

	if (partner != 0)
		search->nsplits++;
	if (partner != 0 && !search->only_counts)
	{
		const Tree *a = best_tree(search, factors_in(search, partner));
		const Tree *b = best_tree(search, factors_in(search, parts));

		if (a && b)
			try_join(search, a, b);
	}
	for (int f = -1; (f = next_factor(around, f)) >= 0;)
	{
		visit(search, parts, only_factor(f));
		grow(search, parts, only_factor(f), barred | (around & parts_up_to(f)));
	}
}

/* Visits each larger connected set that has no more of the barred parts. */
static void
grow(Search *search, PartSet partner, PartSet parts, PartSet barred)
{
	PartSet around = neighbours_of(search, parts) & ~barred;
	PartSet more = 0;

	while (search->nsplits <= MAX_SPLITS && (more = next_subset(more, around)) != 0)
		visit(search, partner, parts | more);
	while (search->nsplits <= MAX_SPLITS && (more = next_subset(more, around)) != 0)
		grow(search, partner, parts | more, barred | around);
}

/* Each set's splits come before it is a half of any.  False if there are too many. */
static bool
visit_splits(Search *search, bool only_counts)
{
	search->only_counts = only_counts;
	search->nsplits = 0;
	for (int i = search->nparts - 1; i >= 0; i--)
	{
		visit(search, 0, only_factor(i));
		grow(search, 0, only_factor(i), parts_up_to(i));
	}
	return search->nsplits <= MAX_SPLITS;
}

/* ------------------------------------------------------------ greedy steps */

static bool
is_product(const Tree *tree)
{
	return tree->selectivity >= 1;
}

static bool
is_smaller(const Tree *a, const Tree *b)
{
	if (is_product(a) != is_product(b))
		return is_product(b);
	return Max(a->rows, a->matches) < Max(b->rows, b->matches);
}

/* False if no two such parts can be joined. */
static bool
merge_smallest(Search *search, bool only_neighbours)
{
	const Tree *best = NULL;
	int first = 0;
	int second = 0;

	for (int j = 1; j < search->nparts; j++)
		for (int i = 0; i < j; i++)
		{
			const Tree *tree =
				!only_neighbours || (search->neighbours[i] & only_factor(j))
					? try_join(search, search->parts[i], search->parts[j])
					: NULL;

			if (tree == NULL || (best && !is_smaller(tree, best)))
				continue;
			best = tree;
			first = i;
			second = j;
		}
	if (best == NULL)
		return false;
	search->parts[first] = best;
	search->nparts--;
	for (int i = second; i < search->nparts; i++)
		search->parts[i] = search->parts[i + 1];
	return true;
}

/* -------------------------------------------------------------- the search */

static const Tree *
find_best_tree(const JoinGraph *graph)
{
	Search search = {graph, trees_create(CurrentMemoryContext, 32, NULL),
					 graph->nvertices};
	FactorSet all = only_factor(graph->nvertices) - 1;

	for (int i = 0; i < graph->nvertices; i++)
	{
		Tree *tree = new_tree(&search, only_factor(i));

		tree->head = graph->vertices[i].factor->dependence ? i : -1;
		finish_tree(graph, tree, estimate_rows(graph->vertices[i].factor->rel));
		search.parts[i] = tree;
	}
	for (;;)
	{
		find_neighbours(&search);
		if (visit_splits(&search, true))
			visit_splits(&search, false);
		if (best_tree(&search, all))
			return best_tree(&search, all);
		if (!merge_smallest(&search, true) && !merge_smallest(&search, false))
			elog(ERROR, "could not find an order for a block's joins");
	}
}

static List *
add_steps(List *steps, const Tree *tree)
{
	JoinStep *step;

	if (tree->left == NULL)
		return steps;
	step = palloc(sizeof(JoinStep));
	*step = (JoinStep){first_factor(tree->left->subset->factors),
					   first_factor(tree->right->subset->factors), tree->selectivity};
	return lappend(add_steps(add_steps(steps, tree->left), tree->right), step);
}

List *
search_order(const Block *block)
{
	MemoryContext trials = AllocSetContextCreate(
		CurrentMemoryContext, "dsquery join order", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(trials);
	const Tree *best = find_best_tree(make_join_graph(block));
	List *steps;

	MemoryContextSwitchTo(caller);
	steps = add_steps(NIL, best);
	MemoryContextDelete(trials);
	return steps;
}
