/*
 * inequality.h
 *	  The conditions of a joiner that bound a value of one label by one of the other.
 */
#ifndef DSQUERY_EXEC_REDUCE_INEQUALITY_H
#define DSQUERY_EXEC_REDUCE_INEQUALITY_H

#include "utils/sortsupport.h"

#include "exec/vector/eval.h"

typedef struct Operand
{
	Expr *expr; /* over the held rows' store, or over the streamed pairs */
	Storage storage;
	bool tentative; /* might the conditions never evaluate it for some row? */
	Size room;		/* for the memory context that its values go to */

	/* NULL for a mere column. */
	ExprState *state;
	RowContext *context;
} Operand;

/* held < streamed, or the same with <=, >= or >. */
typedef struct Inequality
{
	const OpExpr *op;
	Operand held;
	Operand streamed;
	bool is_upper; /* is it the small held values that pass? */
	bool or_equal;

	bool by_words; /* do both compare as int64s? */
	bool held_first;
	FmgrInfo test;
	Oid less; /* the operator that orders the held values */
	SortSupportData order;
} Inequality;

/*
 * sources is as in an Arrangement.  columns has the store's and then the streamed
 * pairs'.  room is for computed values.
 */
extern List *find_inequalities(const List *conditions, const int *sources,
							   List *const *columns, Size room);

/*
 * Sets values[row] for each of the rows, in the current memory context.  False if a
 * tentative operand has no value for one of them, as after an overflow, or if the
 * values are too large to be held.
 */
extern bool evaluate_operand(const Operand *operand, const Batch *batch,
							 const int *rows, int count, NullableDatum *values);

static inline bool
inequality_holds(Inequality *inequality, Datum held, Datum streamed)
{
	if (inequality->by_words)
		return held == streamed ? inequality->or_equal
								: (DatumGetInt64(held) < DatumGetInt64(streamed)) ==
									  inequality->is_upper;
	return DatumGetBool(FunctionCall2Coll(&inequality->test,
										  inequality->order.ssup_collation,
										  inequality->held_first ? held : streamed,
										  inequality->held_first ? streamed : held));
}

static inline int
compare_held(Inequality *inequality, Datum a, Datum b)
{
	if (inequality->by_words)
		return (DatumGetInt64(a) > DatumGetInt64(b)) -
			   (DatumGetInt64(a) < DatumGetInt64(b));
	return ApplySortComparator(a, false, b, false, &inequality->order);
}

#endif /* DSQUERY_EXEC_REDUCE_INEQUALITY_H */
