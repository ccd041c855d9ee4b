/*
 * ranges.h
 *	  Cuts the order of a part's rows into ranges of about equal size.
 */
#ifndef DSQUERY_EXEC_SORT_RANGES_H
#define DSQUERY_EXEC_SORT_RANGES_H

#include "exec/shuffle/bounds.h"
#include "exec/sort/buffer.h"

/* With so many, no range gets all rows unless they tie. */
#define MIN_RANGES 4

typedef struct Ranges Ranges;

/*
 * It reads the part, which must have a row, and borrows the empty buffer to sort a
 * sample of about as many bytes as memory at most.  All processes get the same.
 */
extern Ranges *choose_ranges(SortBuffer *buffer, const Part *part, int nranges,
							 Size memory);

/* For a shuffle that has a partition for each range. */
extern const Bounds *ranges_as_bounds(const Ranges *ranges);

/* Is it certain that all its rows tie? */
extern bool range_is_tied(const Ranges *ranges, int range);

#endif /* DSQUERY_EXEC_SORT_RANGES_H */
