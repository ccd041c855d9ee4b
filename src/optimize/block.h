/*
 * block.h
 *	  Inner joins that lie together, freed from the order in which they were written.
 *
 * A block is a conjunctive query.  Columns that its equalities make alike are one
 * variable, and its other conditions refer to variables as if they were positions.
 */
#ifndef DSQUERY_OPTIMIZE_BLOCK_H
#define DSQUERY_OPTIMIZE_BLOCK_H

#include "optimize/planner.h"

/* An input of the block, or a join of some. */
typedef struct Factor
{
	Rel *rel;
	List *variables;   /* one for each column */
	int depth;		   /* the rounds that it takes */
	int nbags;		   /* inputs whose duplicates it has multiplied */
	Bitmapset *inputs; /* of the block, by number, that it is made of */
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

/* await.c.  No variable may have been unified yet. */
extern void find_awaited(Block *block);

/* order.c.  Joins all the factors. */
extern Factor *join_factors(Block *block);

/* order.c.  Do the statistics make it worth a round to remove them before a join? */
extern bool has_many_duplicates(Rel *rel);

#endif /* DSQUERY_OPTIMIZE_BLOCK_H */
