/*
 * invent.h
 *	  Makes up databases: from nothing, or by changing one that gave the queries work.
 */
#ifndef DSQUERY_REFUTE_INVENT_H
#define DSQUERY_REFUTE_INVENT_H

#include "common/pg_prng.h"

#include "refute/database.h"

/* The odds are drawn anew for each database, since no one mixture suits all queries. */
typedef struct Inventor
{
	Schema *schema;
	pg_prng_state random;
	double obedience; /* that a value is one that a condition wants */
	double realism;	  /* that it is one of the present data */
	double nulls;
	double repeats;	 /* that it is one that the attribute or a peer has already */
	double novelty;	 /* that it is one that no row has yet */
	double adoption; /* that a row refers to a parent that is there */
} Inventor;

/* invent.c */
extern Inventor *make_inventor(Schema *schema, uint64 seed);
extern List *invent_database(Inventor *inventor);
extern List *vary_database(Inventor *inventor, const List *rows);

/* A number or a time in a database, and a direction in which to move it. */
typedef struct Slide
{
	const List *rows;
	const Row *row;
	const Attribute *attribute;
	bool downwards;
} Slide;

/* invent.c.  The first may draw a value that cannot be moved, and is then false. */
extern bool choose_slide(Inventor *inventor, const List *rows, Slide *slide);
extern List *slide_database(Inventor *inventor, const Slide *slide, int64 steps);

/* invent.c.  The rows, as far as they can be kept, and any parents that they lack. */
extern List *complete_database(Inventor *inventor, const List *rows);

/* invent.c.  The same with NULL wherever no query would notice. */
extern List *thin_database(Inventor *inventor, const List *rows);

/*
 * plain.c.  Copies of the rows with a plainer value for that one, wherever the
 * attribute or a peer has it; or NIL.  They have yet to be admitted.
 */
extern List *with_plainer_value(const List *rows, const Row *row, Attribute *attribute);

/* cell.c */
extern bool happens(Inventor *inventor, double odds);
extern int draw_below(Inventor *inventor, int count);
extern void *draw_from(Inventor *inventor, const List *list);
extern void draw_odds(Inventor *inventor);
extern NullableDatum *value_in(const Row *row, const Attribute *from,
							   const Attribute *to);
extern void change_cell(Inventor *inventor, const Draft *draft, Row *row,
						Attribute *attribute);

/* cell.c.  Draws values for the open attributes until the draft admits the row. */
extern bool fill_and_admit(Inventor *inventor, Draft *draft, Row *row,
						   const List *open);

#endif /* DSQUERY_REFUTE_INVENT_H */
