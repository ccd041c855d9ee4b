/*
 * scalar.h
 *	  The nodes of a compiled expression: see formula.h.
 *
 * NULLs take no part in the loops.  A node is given a selection of rows, and drops
 * those for which it is NULL.  It is never given a row that PostgreSQL would not
 * evaluate it for, so PostgreSQL's evaluator can do any part that has no loop.
 */
#ifndef DSQUERY_EXEC_VECTOR_SCALAR_H
#define DSQUERY_EXEC_VECTOR_SCALAR_H

#include "exec/vector/eval.h"
#include "exec/vector/formula.h"

typedef struct Scalar Scalar;

struct Evaluator
{
	MemoryContext memory;
	MemoryContext results; /* what values point to */
	ExprContext *econtext;
	uint64 batch_number;
	Scalar **decimal_columns; /* by position, as far as they are used */
	int depth;				  /* of the node that is being compiled */
	int nrisks;				  /* the nodes so far for which PostgreSQL might fail */
};

/* Both are given at least one row, and return how many are left, or DECLINED. */
struct Scalar
{
	int (*compute)(Scalar *scalar, const Batch *batch, int *rows, int count,
				   Values *result);
	Evaluator *evaluator;
	bool is_leaf; /* a column or a constant */

	/* NULL, or a shorter way to the rows where it is true. */
	int (*select)(Scalar *scalar, const Batch *batch, int *rows, int count);
};

/* A FuncExpr or an OpExpr. */
typedef struct Call
{
	Expr *expr;
	Oid function;
	Oid opno; /* or InvalidOid */
	List *args;
	Oid type;
	Oid collation; /* of the arguments */
} Call;

/* A strict function of one or two operands.  Its result takes the first one's place. */
typedef struct Operation Operation;
typedef int (*RowLoop)(const Operation *operation, Values *a, Values *b, int *rows,
					   int count);
struct Operation
{
	Scalar scalar;
	RowLoop loop;
	Scalar *left;
	Scalar *right; /* or NULL */
	int detail;	   /* these two are for the loop */
	void *data;
	RowLoop selector; /* NULL, or a loop that only keeps the rows where it is true */
};

/* The outcomes of a comparison; an operator is the set that it accepts. */
#define LESS 1
#define EQUAL 2
#define GREATER 4

static inline bool
accepts_order(int accepts, int64 a, int64 b)
{
	return (accepts >> ((a >= b) + (a > b))) & 1;
}

/* The constants of IN or NOT IN. */
typedef struct InList
{
	Datum *elements;
	int count;
	bool has_null; /* besides those */
	bool is_negated;
} InList;

/* count may be 0 or DECLINED. */
static inline int
scalar_compute(Scalar *scalar, const Batch *batch, int *rows, int count, Values *result)
{
	CHECK_FOR_INTERRUPTS();
	return count > 0 ? scalar->compute(scalar, batch, rows, count, result) : count;
}

/* formula.c.  A loop copies its operands before it calls either of the first two. */
extern Datum *write_words(Values *values);
extern uint8 *write_shown(Values *values);
extern void show_all_alike(Values *values, int shown);
extern int *copy_rows(const Evaluator *evaluator, const int *rows, int count);

/*
 * scalar.c.  compile_scalar() is for an expression that has_datums(), and
 * compile_decimal() for any numeric.  compile_row_loop() is NULL if the top has no
 * loop.
 */
extern bool has_datums(const Expr *expr);
extern Scalar *compile_scalar(Evaluator *evaluator, Expr *expr);
extern Scalar *compile_decimal(Evaluator *evaluator, Expr *expr);
extern Scalar *compile_row_loop(Evaluator *evaluator, Expr *expr, bool as_decimal);
extern Scalar *make_constant(Evaluator *evaluator, Datum word, int scale, int shown);
extern Scalar *make_operation(RowLoop loop, Scalar *left, Scalar *right, int detail,
							  void *data);
extern Scalar *with_selector(Scalar *operation, RowLoop selector);
extern int scalar_select(Scalar *scalar, const Batch *batch, int *rows, int count);
extern const Const *known_constant(const Expr *expr);

/* interpret.c */
extern Scalar *make_interpreted(Evaluator *evaluator, Expr *expr, bool as_decimal);
extern NullableDatum interpret_row(Scalar *scalar, const Batch *batch, int row);
extern Scalar *compile_direct_call(Evaluator *evaluator, const Call *call);

/* The rest are NULL if they have no loop for it, and have then compiled nothing. */

/* logic.c */
extern Scalar *compile_junction(Evaluator *evaluator, const BoolExpr *expr);
extern Scalar *compile_null_test(Evaluator *evaluator, const NullTest *test);
extern Scalar *compile_boolean_test(Evaluator *evaluator, const BooleanTest *test);

/* choice.c.  For CASE, COALESCE and NULLIF.  The first is NIL for all else. */
extern List *choice_results(const Expr *expr);
extern Scalar *compile_choice(Evaluator *evaluator, const Expr *expr, bool as_decimal);

/* compare.c */
extern Scalar *compile_comparison(Evaluator *evaluator, const Call *call);
extern Scalar *compile_list_test(Evaluator *evaluator, const ScalarArrayOpExpr *op);
extern int conclude_list_test(const InList *list, Datum *found, int *rows, int count);

/* arithmetic.c */
extern Scalar *compile_arithmetic(Evaluator *evaluator, const Call *call);
extern Scalar *compile_as_float8(Evaluator *evaluator, Expr *expr);
extern Scalar *make_range_check(Scalar *operand, Oid type);

/* numeric.c */
extern Scalar *compile_decimal_column(Evaluator *evaluator, int position);
extern Scalar *compile_to_decimal(Evaluator *evaluator, const Call *call);
extern Scalar *compile_from_decimal(Evaluator *evaluator, const Call *call);
extern bool align_scales(Values *a, Values *b, const int *rows, int count);

/* text.c */
extern bool is_string(const Expr *expr);
extern Scalar *compile_string(Evaluator *evaluator, Expr *expr, bool *is_padded);
extern bool is_short_substring(const Expr *expr);
extern Scalar *compile_substring(Evaluator *evaluator, const Call *call);
extern Scalar *compile_text_comparison(Evaluator *evaluator, const Call *call,
									   int accepts, bool is_padded);
extern Scalar *compile_text_list(Evaluator *evaluator, Expr *expr, const InList *given,
								 bool is_padded);

/* like.c */
extern Scalar *compile_like(Evaluator *evaluator, const Call *call);

#endif /* DSQUERY_EXEC_VECTOR_SCALAR_H */
