/*
 * search.h
 *	  The search for a block's cheapest order, and the graph in which it searches.
 */
#ifndef DSQUERY_OPTIMIZE_JOINS_SEARCH_H
#define DSQUERY_OPTIMIZE_JOINS_SEARCH_H

#include <float.h>
#include <math.h>

#include "port/pg_bitutils.h"

#include "machine/cost.h"
#include "optimize/joins/block.h"
#include "optimize/estimate.h"

/* A bit for each factor, by its position in the block. */
typedef uint64 FactorSet;

static inline FactorSet
only_factor(int position)
{
	return UINT64CONST(1) << position;
}

static inline int
first_factor(FactorSet set)
{
	return pg_rightmost_one_pos64(set);
}

/* As bms_next_member(). */
static inline int
next_factor(FactorSet set, int previous)
{
	set &= ~(only_factor(previous + 1) - 1);
	return set != 0 ? first_factor(set) : -1;
}

/* A selectivity may be 0. */
static inline double
log_of(Selectivity share)
{
	return log(Max(share, DBL_MIN));
}

typedef struct Vertex
{
	const Factor *factor;
	Bitmapset *variables;
	FactorSet neighbours; /* those that are worth trying to join it with */
	List *overlaps;		  /* with the factors before it */

	/*
	 * For each other factor, the logarithm of the share of these rows that it leaves.
	 */
	double log_left[MAX_FACTORS];

	/* If it is read straight from a table; else NULL and zeros. */
	Rel *table;
	TableSize size;
	Cost cost;

	/* Of a dependent's join. */
	Pairing pairing;
	bool rejects_nulls; /* is there no partner for a row of NULLs? */
} Vertex;

/* The factors that a sieve by some key gets to. */
typedef struct Targets
{
	FactorSet traced;  /* they have the key as columns */
	FactorSet indexed; /* ... and their table has an index for one of those */
	FactorSet ordered; /* ... whose equal values lie together */
} Targets;

/* What could be a part of a join's key: a shared variable, or an equality. */
typedef struct Link
{
	Bitmapset *operands[2]; /* the variables of each */
	FactorSet factors;		/* that have any of those */
	FactorSet awaited;
	Targets targets;
} Link;

/* The variables that a factor shares with an earlier one. */
typedef struct Overlap
{
	int earlier;
	List *variables;
	double log_share; /* of the pairs that agree on them */

	/* The one of the two whose values span more, and the logarithm of room_beside(). */
	int wider;
	double log_room;
} Overlap;

/* Conditions on the same factors, which are estimated together. */
typedef struct Filter
{
	FactorSet factors; /* that have any of their variables */
	FactorSet awaited;
	List *tests;
	Bitmapset *variables;
	Pairing pairing;
} Filter;

typedef struct JoinGraph
{
	const Block *block;
	int nvertices;
	Vertex *vertices;
	FactorSet dependents;
	FactorSet fresh;  /* in a loop's step, those that read its new rows */
	FactorSet aged;	  /* and those that read its old ones */
	FactorSet *homes; /* for each variable, the factors that have it */
	int *widths;	  /* for each variable */
	List *links;
	List *filters;
} JoinGraph;

/* What holds of the join of some factors, in whatever order it is made. */
typedef struct Subset
{
	FactorSet factors;
	Bitmapset *variables;
	Bitmapset *needed; /* of those, by the rest of the block or above it */
	int width;		   /* of those */
	double values;	   /* their combinations, where duplicates may be removed */

	/*
	 * Logarithms of the share of their product that has the same keys, and that
	 * satisfies all conditions.  Those of the dependents' own joins are not counted.
	 */
	double log_same_keys;
	double log_matching;
} Subset;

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

/* graph.c */
extern JoinGraph *make_join_graph(const Block *block);

/* subset.c */
extern Subset describe_subset(const JoinGraph *graph, FactorSet factors);

/* tree.c */
extern bool is_cheaper(const Tree *a, const Tree *b);
extern void finish_tree(const JoinGraph *graph, Tree *tree, double emitted);
extern bool may_join(const JoinGraph *graph, const Tree *left, const Tree *right);
extern Tree join_trees(const JoinGraph *graph, const Subset *subset, const Tree *left,
					   const Tree *right);

/* Joins what the factors at these positions have become parts of, as a Pair. */
typedef struct JoinStep
{
	int left;
	int right;
	Selectivity selectivity;
} JoinStep;

/* search.c.  The Steps that join all factors. */
extern List *search_order(const Block *block);

#endif /* DSQUERY_OPTIMIZE_JOINS_SEARCH_H */
