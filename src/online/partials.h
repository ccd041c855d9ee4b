/*
 * partials.h
 *	  Aggregates, taken apart into what can be merged.
 */
#ifndef DSQUERY_ONLINE_PARTIALS_H
#define DSQUERY_ONLINE_PARTIALS_H

#include "rel/rel.h"

typedef enum PartialKind
{
	PARTIAL_TOTALS, /* it is a formula of sums, as avg is */
	PARTIAL_PICK,	/* it may be applied to its own results, as max may */
	PARTIAL_NONE	/* it needs all the rows at once, as a median does */
} PartialKind;

/* How to get an aggregate back. */
typedef struct Recipe
{
	Aggref *call;
	PartialKind kind;
	List *partials;		 /* positions in Partials.exprs */
	const char *formula; /* over those; NULL if there are none, or one pick */
} Recipe;

typedef struct Partials
{
	List *recipes; /* for each of a grouping's aggregates */

	/* Of aggregates over its input.  A total is a numeric or a float8. */
	List *exprs;
	Bitmapset *totals;
} Partials;

/* Is it built in, and one of the names, each of which has a blank on both sides? */
extern bool function_is_among(Oid function, const char *names);
extern bool aggregate_is_among(const Aggref *call, const char *names);

extern bool aggregate_only_collects(const Aggref *call);
extern bool aggregate_is_scaled(const Aggref *call);
extern bool aggregate_is_statistic(const Aggref *call);
extern bool aggregate_has_partials(const Aggref *call);
extern bool all_aggregates(const Rel *rel, bool (*test)(const Aggref *));

extern Partials take_apart(const List *aggregates);

/* values has an expression for each of the partials. */
extern List *merge_partials(const Partials *partials, const List *values);
extern Expr *follow_recipe(const Recipe *recipe, const List *values, bool is_exact);

#endif /* DSQUERY_ONLINE_PARTIALS_H */
