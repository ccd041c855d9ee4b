/*
 * clues.h
 *	  What queries and checks tell about the values that are worth trying.
 */
#ifndef DSQUERY_REFUTE_CLUES_H
#define DSQUERY_REFUTE_CLUES_H

#include "refute/schema.h"
#include "rel/query.h"

/* Which value near a constant makes a condition true. */
typedef enum Aim
{
	AIM_BELOW = -1,
	AIM_AT = 0,
	AIM_ABOVE = 1,
	AIM_NONE /* the constant is in no condition */
} Aim;

/* A constant that meets something computed from some attributes. */
typedef struct Clue
{
	const Const *constant;
	Aim aim;
	Bitmapset *attributes;
	List *operands; /* of Const: the others that went into that, as 60 in s / 60 > 5 */
} Clue;

/* clues.c.  Fills in what the Schema leaves to it, for a list of BoundQuery. */
extern void follow_clues(Schema *schema, const List *queries);

/* palette.c */
extern void offer_clue(Attribute *attribute, const Clue *clue);
extern void offer_odd_values(Attribute *attribute);

/* palette.c.  For numbers and times; a step is the distance between neighbours. */
extern char *distance_in_steps(const Attribute *attribute, int64 steps);
extern NullableDatum *shifted_value(const Attribute *attribute, Datum value,
									const char *distance, bool downwards);

#endif /* DSQUERY_REFUTE_CLUES_H */
