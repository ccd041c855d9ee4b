/*
 * winnow.h
 *	  A scan's quals and sieves, over the slabs of a stripe.
 */
#ifndef DSQUERY_EXEC_SCAN_WINNOW_H
#define DSQUERY_EXEC_SCAN_WINNOW_H

#include "exec/cache/cache.h"
#include "exec/scan/access.h"

#define WINDOW_ROWS (16 * BATCH_ROWS)

typedef struct Winnower Winnower;

extern Winnower *make_winnower(const Outlet *outlet);

/* The other two are for the stripe that was last given to this. */
extern void winnow_stripe(Winnower *winnower, const StripeView *stripe);

/* Of at most a window's rows, lists those that pass, and returns how many they are. */
extern int winnow(Winnower *winnower, int first, int nrows, const int **rows);

/* A batch of the scan's attributes, of which only those at the positions are set. */
extern const Batch *decode_rows(Winnower *winnower, const List *positions,
								const int *rows, int count);

#endif /* DSQUERY_EXEC_SCAN_WINNOW_H */
