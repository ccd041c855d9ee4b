/*
 * sort.h
 *	  Sorts any number of rows, in one process or in all.
 *
 * This is sample sort.  Rows that are too many for the cache are shuffled into ranges
 * of their order, and each range is sorted on its own.  So nothing is ever merged, and
 * what exceeds the budget is spilled as in any shuffle.
 */
#ifndef DSQUERY_EXEC_SORT_SORT_H
#define DSQUERY_EXEC_SORT_SORT_H

#include "exec/shuffle/process.h"
#include "exec/sort/buffer.h"

/* In all of these, the shuffles have one lane. */
extern bool sorts_in_memory(const Process *process, const Part *part);

/*
 * Not collective.  Puts the part's rows in order, and releases it.  Ranges that come
 * after the buffer's quota is met are never sorted.
 */
extern void sort_part(Process *process, SortBuffer *buffer, const Part *part,
					  Sink *sink);

/* Not collective.  It has the result in the Program's order, after sort_result(). */
extern Shuffle *open_sorted_result(Process *process);

/* The spool has been written, and is ended here. */
extern void sort_result(Process *process, Shuffle *spool);

#endif /* DSQUERY_EXEC_SORT_SORT_H */
