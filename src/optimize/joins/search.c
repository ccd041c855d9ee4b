/*
 * search.c
 *	  Finds the cheapest order of a block's joins, by dynamic programming.
 *
 * Each connected set of factors gets its cheapest tree, bushy or not, from all ways to
 * split it in two connected sets.  Those are listed as in Moerkotte and Neumann,
 * "Analysis of Two Existing and One New Dynamic Programming Algorithm for the
 * Generation of Optimal Bushy Join Trees without Cross Products" (VLDB 2006).  While
 * there are too many, the two parts with the smallest join are made one.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "optimize/joins/search.h"

/* Enough for 8 factors that are all linked, a star of 11, or a chain of 33. */
#define MAX_SPLITS 6000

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

/* -------------------------------------------------------------- best trees */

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
