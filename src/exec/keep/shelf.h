/*
 * shelf.h
 *	  Any number of rows, of which one process fetches those of some keys.
 *
 * A loop may have a million iterations of one row each, so a fetch must not cost more
 * for all the rows that it does not want.
 */
#ifndef DSQUERY_EXEC_KEEP_SHELF_H
#define DSQUERY_EXEC_KEEP_SHELF_H

#include "exec/keep/pile.h"

typedef struct Shelf Shelf;

/* The key is the first of the columns. */
extern Shelf *make_shelf(Process *process, List *columns, const List *key);
extern Sink *shelf_sink(Shelf *shelf);
extern int64 shelf_rows(const Shelf *shelf);
extern void shelf_read(const Shelf *shelf, Sink *sink);

/* Would it pay to search so many rows for so many keys, and not to read them all? */
extern bool is_worth_searching(int64 nrows, int64 nkeys);

/* Puts at least the rows whose keys the lane's rows begin with, each once. */
extern void shelf_fetch(Shelf *shelf, const Part *wanted, int lane, Sink *sink);

/* It must be cleared at its end, as it may have files. */
extern void shelf_clear(Shelf *shelf);

#endif /* DSQUERY_EXEC_KEEP_SHELF_H */
