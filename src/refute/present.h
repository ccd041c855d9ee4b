/*
 * present.h
 *	  The rows that the tables have now, as far as the caller may read them.
 */
#ifndef DSQUERY_REFUTE_PRESENT_H
#define DSQUERY_REFUTE_PRESENT_H

#include "refute/database.h"

typedef struct Present Present;

/* Under the active snapshot, until the subtransaction ends. */
extern Present *open_present(Schema *schema);

/*
 * The next rows of each large table, and all of each small one; NIL if none are new.
 * They last until the next call.  The first call also fills the palettes' samples.
 */
extern List *next_portion(Present *present);

/* Was the first portion everything, in all columns? */
extern bool was_whole(const Present *present);

#endif /* DSQUERY_REFUTE_PRESENT_H */
