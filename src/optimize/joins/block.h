/*
 * block.h
 *	  Joins that lie together, freed from the order in which they were written.
 *
 * A block is a conjunctive query.  Columns that its equalities make alike are one
 * variable, and its other conditions refer to variables as if they were positions.
 *
 * The right side of a left join, semijoin or antijoin is one factor, a dependent.  Such
 * a join does to each row of its left side what the row's own values call for.  So it
 * commutes with inner joins and with its like, and may be made as soon as some factor
 * has the variables of its condition.  That is the conflict rule of Moerkotte, Fender
 * and Eich, "On the Correct and Complete Enumeration of the Core Search Space" (SIGMOD
 * 2013), for a tree in which only left sides are taken apart.
 */
#ifndef DSQUERY_OPTIMIZE_JOINS_BLOCK_H
#define DSQUERY_OPTIMIZE_JOINS_BLOCK_H

#include "optimize/planner.h"

/* A block has fewer. */
#define MAX_FACTORS 64

/* How a dependent is joined. */
typedef struct Dependence
{
	const Rel *origin; /* the join as it was written */
	JoinType type;	   /* JOIN_LEFT, _SEMI or _ANTI */
	List *tests;	   /* none can fail */
	Bitmapset *variables;
} Dependence;

/* An input of the block, or a join of some. */
typedef struct Factor
{
	Rel *rel;
	List *variables;   /* one for each column */
	int depth;		   /* the rounds that it takes */
	int nbags;		   /* inputs whose duplicates it has multiplied */
	Bitmapset *inputs; /* of the block, by number, that it is made of */

	/* Or NULL.  A dependent shares no variable with another factor. */
	Dependence *dependence;
} Factor;

typedef struct Condition
{
	Expr *test;
	Bitmapset *variables;
	Bitmapset *scope;	/* the inputs of the join at which it stands */
	bool awaits_join;	/* can it fail, for a row of one input that has no partner? */
	Bitmapset *awaited; /* the inputs that its guards are about, if it can fail */
} Condition;

typedef struct Block
{
	const Planner *planner;
	const Rel *origin; /* its topmost join */
	List *columns;	   /* one for each variable */
	List *factors;
	List *conditions;  /* of Condition, each after its guards */
	Bitmapset *output; /* the variables that are needed above */
	bool multiplicities;
} Block;

/* Two factors to join.  a is a dependent only if b is, and is then one afterwards. */
typedef struct Pair
{
	Factor *a;
	Factor *b;
	Selectivity selectivity; /* as in a RelJoin */
} Pair;

/* await.c.  No variable may have been unified yet. */
extern void find_awaited(Block *block);

/* factor.c */
extern Bitmapset *variables_of(const Factor *factor);
extern List *shared_equalities(const Factor *a, const Factor *b);
extern bool are_linked(const Block *block, const Factor *a, const Factor *b);
extern Factor *prepare_factor(Block *block, Factor *factor);
extern Factor *join_pair(const Block *block, Pair pair, Rel **join);
extern bool merge_pair(Block *block, Pair pair);

/* factor.c.  Do the statistics make it worth a round to remove them before a join? */
extern bool has_many_duplicates(Rel *rel);

/* A factor is de-duplicated if that should leave at most this share of its rows. */
#define WORTHWHILE_SHARE 0.5

/* order.c.  Joins all the factors. */
extern Factor *join_factors(Block *block);

#endif /* DSQUERY_OPTIMIZE_JOINS_BLOCK_H */
