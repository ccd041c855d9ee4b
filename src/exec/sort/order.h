/*
 * order.h
 *	  The order of rows, as words that compare like them.
 *
 * A row is read as a string of 64-bit words: one for a number, and one for each seven
 * bytes of a text.  Where two rows' words first differ, they decide.  Each word tells
 * whether it was all of its value, and so what comes next.  Where words cannot tell,
 * the types' own comparators do.
 */
#ifndef DSQUERY_EXEC_SORT_ORDER_H
#define DSQUERY_EXEC_SORT_ORDER_H

#include "exec/vector/batch.h"
#include "machine/machine.h"

typedef struct RowOrder RowOrder;

/* Which word of which sort key is next, for rows that tie in all before it. */
typedef struct Step
{
	int key;
	int depth;
} Step;

#define FIRST_STEP ((Step){0, 0})

/* Depths that have no word. */
#define DEPTH_COMPARE (-1) /* compare_rows() must decide, from this key on */
#define DEPTH_TIED (-2)	   /* no key is left */

static inline bool
step_has_word(Step step)
{
	return step.depth >= 0;
}

/* keys is a list of SortKey, and not empty. */
extern RowOrder *make_row_order(const List *columns, const List *keys);

/* Do its values have words of our own, which need no function of their type? */
extern bool sorts_by_radix(const List *columns, const SortKey *key);

/* Fills in a word for each of the chosen rows. */
extern void order_words(RowOrder *order, Step step, const Vector *columns,
						const int *rows, int count, uint64 *words);

/* For the rows that have that word at this step. */
extern Step next_step(const RowOrder *order, Step step, uint64 word);

/* Of rows that are known to tie before that step. */
extern int compare_rows(RowOrder *order, Step step, const Vector *a, int row_a,
						const Vector *b, int row_b);

#endif /* DSQUERY_EXEC_SORT_ORDER_H */
