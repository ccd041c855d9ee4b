/*
 * origin.h
 *	  Where a stream's columns come from, and how a reducer depends on its inputs.
 *
 * Columns can be traced through a step if its rows with some values in them depend only
 * on the input's rows with those values.  A selection on them may then come before it.
 * Each function takes positions, and returns those before the step, or NIL.
 */
#ifndef DSQUERY_MACHINE_ORIGIN_H
#define DSQUERY_MACHINE_ORIGIN_H

#include "machine/machine.h"

/* The column whose Datums are the expression's, if there is one. */
extern const Var *expr_as_column(const Expr *expr);

extern List *before_projection(const Stream *projection, const List *positions);

/* From the reducer's only output to the label's pairs. */
extern List *before_reducer(const Reducer *reducer, int label, const List *positions);

/* From the mapper's pairs to its input. */
extern List *before_mapper(const Mapper *mapper, const List *positions);

/* Is the stream read once, so that what its reader cannot use need not be made? */
extern bool stream_has_one_reader(const Stream *stream);

/* NULL if the label has several, or none. */
extern const Mapper *sole_mapper(const Reducer *reducer, int label);

/* Does each row of the output need one of its pairs? */
extern bool label_is_indispensable(const Reducer *reducer, int label);

/* Do fewer of its pairs only ever mean fewer rows, and no other ones? */
extern bool label_is_monotone(const Reducer *reducer, int label);

/* Is one of its pairs under a key as good as all? */
extern bool label_only_witnesses(const Reducer *reducer, int label);

/* Are a few of its pairs as good as all, whichever they are? */
extern bool label_takes_any_few(const Reducer *reducer, int label);

#endif /* DSQUERY_MACHINE_ORIGIN_H */
