/*
 * filter.c
 *	  Chooses the rows that satisfy a list of conditions.
 *
 * Conditions are tried in the order given, each on the rows that passed those
 * before it.  Row security depends on that.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "exec/vector/eval.h"

/* A longer IN list is better off with the executor's hash table. */
#define MAX_UNROLLED_LIST 8

typedef struct Junction
{
	Predicate predicate;
	List *arms; /* of Predicate */
} Junction;

typedef struct Interpreted
{
	Predicate predicate;
	RowContext context;
	ExprState *state;
} Interpreted;

typedef struct NullCheck
{
	Predicate predicate;
	int column;
	bool wanted;
} NullCheck;

/* Shows its conditions only the columns that they use. */
typedef struct Narrowing
{
	Predicate predicate;
	List *positions;
	Batch *view;
	Predicate *conditions;
} Narrowing;

typedef struct Selector
{
	Sink sink;
	Predicate *predicate;
	Sink *next;
} Selector;

static Predicate *compile_condition(ExprContext *econtext, Expr *condition);

static int
select_interpreted(Predicate *predicate, const Batch *batch, int *rows, int count)
{
	Interpreted *interpreted = (Interpreted *) predicate;
	int kept = 0;

	note_kernel(KERNEL_INTERPRET_CONDITION);
	for (int i = 0; i < count; i++)
	{
		row_context_load(&interpreted->context, batch, rows[i]);
		rows[kept] = rows[i];
		kept += ExecQual(interpreted->state, interpreted->context.econtext);
	}

	/* The last row may be a hidden one, whose size must not show in our memory. */
	ResetExprContext(interpreted->context.econtext);
	return kept;
}

Predicate *
make_interpreted(ExprContext *econtext, Expr *condition)
{
	Interpreted *interpreted = palloc(sizeof(Interpreted));

	*interpreted = (Interpreted){{select_interpreted},
								 {econtext, position_list(expr_positions(condition))},
								 ready_qual(list_make1(condition))};
	return &interpreted->predicate;
}

static int
select_conjunction(Predicate *predicate, const Batch *batch, int *rows, int count)
{
	ListCell *lc;

	check_stack_depth();
	foreach(lc, ((Junction *) predicate)->arms)
	{
		Predicate *arm = lfirst(lc);

		CHECK_FOR_INTERRUPTS();
		if (count > 0)
			count = arm->select(arm, batch, rows, count);
	}
	return count;
}

/* Copies the rows whose mark is as wanted.  to may be from. */
static int
select_marked(const bool *marks, bool wanted, const int *from, int count, int *to)
{
	int kept = 0;

	for (int i = 0; i < count; i++)
	{
		int row = from[i];

		to[kept] = row;
		kept += marks[row] == wanted;
	}
	return kept;
}

static int
select_by_nulls(Predicate *predicate, const Batch *batch, int *rows, int count)
{
	const NullCheck *check = (NullCheck *) predicate;
	const Vector *vector = &batch->columns[check->column];

	note_kernel(KERNEL_NULL_TEST);
	if (!vector->has_nulls)
		return check->wanted ? 0 : count;
	return select_marked(vector->nulls, check->wanted, rows, count, rows);
}

/* Each arm sees only the rows that no earlier arm has accepted. */
static int
select_disjunction(Predicate *predicate, const Batch *batch, int *rows, int count)
{
	bool accepted[BATCH_ROWS] = {0};
	int open[BATCH_ROWS];
	ListCell *lc;

	check_stack_depth();
	foreach(lc, ((Junction *) predicate)->arms)
	{
		Predicate *arm = lfirst(lc);
		int nopen = select_marked(accepted, false, rows, count, open);

		CHECK_FOR_INTERRUPTS();
		nopen = nopen > 0 ? arm->select(arm, batch, open, nopen) : 0;
		for (int i = 0; i < nopen; i++)
			accepted[open[i]] = true;
	}
	return select_marked(accepted, true, rows, count, rows);
}

static Predicate *
make_junction(BoolExprType type, List *arms)
{
	Junction *junction = palloc(sizeof(Junction));

	junction->predicate.select =
		type == AND_EXPR ? select_conjunction : select_disjunction;
	junction->arms = arms;
	return &junction->predicate;
}

static Predicate *
compile_junction(ExprContext *econtext, BoolExprType type, List *conditions)
{
	List *arms = NIL;
	ListCell *lc;

	foreach(lc, conditions)
		arms = lappend(arms, compile_condition(econtext, lfirst(lc)));
	return make_junction(type, arms);
}

/* column = ANY ('{a, b}') as column = a, column = b; NIL for any other form. */
static List *
unroll_list(const ScalarArrayOpExpr *op)
{
	Const *list = lsecond(op->args);
	ArrayType *array;
	int16 length;
	bool by_value;
	char alignment;
	Datum *elements;
	bool *nulls;
	int count;
	List *comparisons = NIL;

	if (!expr_as_column(linitial(op->args)) || !IsA(list, Const) || list->constisnull)
		return NIL;
	array = DatumGetArrayTypeP(list->constvalue);
	if (ArrayGetNItems(ARR_NDIM(array), ARR_DIMS(array)) > MAX_UNROLLED_LIST)
		return NIL;
	get_typlenbyvalalign(ARR_ELEMTYPE(array), &length, &by_value, &alignment);
	deconstruct_array(array, ARR_ELEMTYPE(array), length, by_value, alignment,
					  &elements, &nulls, &count);
	for (int i = 0; i < count; i++)
	{
		Const *element = makeConst(ARR_ELEMTYPE(array), -1, list->constcollid, length,
								   elements[i], nulls[i], by_value);
		Expr *comparison = make_opclause(op->opno, BOOLOID, false, linitial(op->args),
										 (Expr *) element, InvalidOid, op->inputcollid);

		((OpExpr *) comparison)->opfuncid = op->opfuncid;
		comparisons = lappend(comparisons, comparison);
	}
	return comparisons;
}

static Predicate *
compile_null_test(const NullTest *test)
{
	const Var *var = expr_as_column(test->arg);
	NullCheck *check;

	if (var == NULL || test->argisrow)
		return NULL;
	check = palloc(sizeof(NullCheck));
	*check = (NullCheck){
		{select_by_nulls}, var_position(var), test->nulltesttype == IS_NULL};
	return &check->predicate;
}

/* A loop of ours stands in for functions, which the user must be allowed to call. */
static void
check_privileges(ExprContext *econtext, Expr *condition)
{
	MemoryContext old = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);

	ready_expr(condition);
	MemoryContextSwitchTo(old);
	ResetExprContext(econtext);
}

static Predicate *
compile_condition(ExprContext *econtext, Expr *condition)
{
	Predicate *loop = NULL;
	List *unrolled;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (IsA(condition, BoolExpr) && ((BoolExpr *) condition)->boolop != NOT_EXPR)
		return compile_junction(econtext, ((BoolExpr *) condition)->boolop,
								((BoolExpr *) condition)->args);
	if (IsA(condition, ScalarArrayOpExpr) &&
		(unrolled = unroll_list((ScalarArrayOpExpr *) condition)) != NIL)
		return compile_junction(
			econtext, ((ScalarArrayOpExpr *) condition)->useOr ? OR_EXPR : AND_EXPR,
			unrolled);
	if (IsA(condition, OpExpr))
		loop = compile_comparison(econtext, (OpExpr *) condition);
	else if (IsA(condition, NullTest))
		loop = compile_null_test((NullTest *) condition);
	if (loop == NULL)
		return make_interpreted(econtext, condition);
	check_privileges(econtext, condition);
	return loop;
}

static int
select_narrowed(Predicate *predicate, const Batch *batch, int *rows, int count)
{
	Narrowing *narrowing = (Narrowing *) predicate;

	Assert(is_selection(rows, count, batch));
	batch_pick(narrowing->view, batch, narrowing->positions);
	return narrowing->conditions->select(narrowing->conditions, narrowing->view, rows,
										 count);
}

Predicate *
compile_conditions(const List *columns, List *conditions)
{
	List *used = position_list(expr_positions(conditions));
	RowContext *context = make_row_context(columns_at(columns, used), NULL);
	Narrowing *narrowing = palloc(sizeof(Narrowing));

	*narrowing = (Narrowing){{select_narrowed},
							 used,
							 make_view(list_length(used)),
							 compile_junction(context->econtext, AND_EXPR,
											  renumber_columns(conditions, used))};
	return &narrowing->predicate;
}

static void
selector_put(Sink *sink, const Batch *batch)
{
	Selector *selector = (Selector *) sink;
	MemoryContext memory = GetMemoryChunkContext(selector);
	int *rows = MemoryContextAlloc(memory, sizeof(int) * batch->nrows);
	int count;

	select_all(rows, batch->nrows);
	count = selector->predicate->select(selector->predicate, batch, rows, batch->nrows);
	sink_put_rows(selector->next, batch, rows, count, memory);
	pfree(rows);
}

/* A sink that passes on the rows for which the predicate is true. */
Sink *
make_selector(Predicate *predicate, Sink *next)
{
	Selector *selector = palloc(sizeof(Selector));

	*selector = (Selector){{selector_put}, predicate, next};
	return &selector->sink;
}

Sink *
make_filter_sink(const List *columns, List *conditions, Sink *next)
{
	if (conditions == NIL)
		return next;
	return make_selector(compile_conditions(columns, conditions), next);
}
