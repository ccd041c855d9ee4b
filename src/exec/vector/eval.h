/*
 * eval.h
 *	  PostgreSQL's scalar expressions, over batches.
 *
 * Common forms have loops of their own: see formula.h.  Everything else goes a row at
 * a time through the executor's expression machinery.
 */
#ifndef DSQUERY_EXEC_VECTOR_EVAL_H
#define DSQUERY_EXEC_VECTOR_EVAL_H

#include "nodes/execnodes.h"

#include "exec/vector/batch.h"
#include "machine/origin.h"

/* Shows one row of a batch to ExecEvalExpr. */
typedef struct RowContext
{
	ExprContext *econtext;
	List *positions; /* the columns that the expressions use */
} RowContext;

/* Narrows rows, which are in ascending order, to those where it is true. */
typedef struct Predicate Predicate;
struct Predicate
{
	int (*select)(Predicate *predicate, const Batch *batch, int *rows, int count);
};

/*
 * opener.c.  The caller of set_opener() must put its result back, also after an error.
 */
extern Oid set_opener(Oid user);
extern ExprState *ready_expr(Expr *expr);
extern List *ready_exprs(const List *exprs);
extern ExprState *ready_qual(List *conjuncts);
extern SetExprState *ready_set_call(Expr *call, ExprContext *econtext);

/* interpret.c */
extern RowContext *make_row_context(const List *columns, Node *exprs);
extern void row_context_load(RowContext *context, const Batch *batch, int row);
extern NullableDatum evaluate_once(Expr *expr);

/* project.c */
extern Sink *make_projector(const List *columns, List *exprs, Sink *next);
extern Sink *make_picker(const List *positions, Sink *next);

/* sets.c */
extern Sink *make_set_projector(const List *columns, List *exprs, Sink *next);

/* cells.c */
extern Sink *make_cell_splitter(const Stream *stream, Size memory, Sink *next);

/* filter.c */
extern Predicate *compile_conditions(const List *columns, List *conditions);
extern Sink *make_selector(Predicate *predicate, Sink *next);
extern Sink *make_filter_sink(const List *columns, List *conditions, Sink *next);

#endif /* DSQUERY_EXEC_VECTOR_EVAL_H */
