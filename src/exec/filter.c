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

#include "exec/eval.h"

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
	RowContext *context;
	ExprState *state;
} Interpreted;

typedef struct Selector
{
	Sink sink;
	Predicate *predicate;
	Batch *chosen;
	Sink *next;
	int rows[BATCH_ROWS];
} Selector;

static Predicate *compile_condition(RowContext *context, Expr *condition);

static int
select_interpreted(Predicate *predicate, const Batch *batch, int *rows, int count)
{
	Interpreted *interpreted = (Interpreted *) predicate;
	int kept = 0;

	for (int i = 0; i < count; i++)
	{
		row_context_load(interpreted->context, batch, rows[i]);
		rows[kept] = rows[i];
		kept += ExecQual(interpreted->state, interpreted->context->econtext);
	}
	return kept;
}

static int
select_conjunction(Predicate *predicate, const Batch *batch, int *rows, int count)
{
	ListCell *lc;

	foreach(lc, ((Junction *) predicate)->arms)
	{
		Predicate *arm = lfirst(lc);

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
compile_junction(RowContext *context, BoolExprType type, List *conditions)
{
	List *arms = NIL;
	ListCell *lc;

	foreach(lc, conditions)
		arms = lappend(arms, compile_condition(context, lfirst(lc)));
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
	get_typlenbyvalalign(ARR_ELEMTYPE(array), &length, &by_value, &alignment);
	deconstruct_array(array, ARR_ELEMTYPE(array), length, by_value, alignment,
					  &elements, &nulls, &count);
	for (int i = 0; count <= MAX_UNROLLED_LIST && i < count; i++)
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
compile_condition(RowContext *context, Expr *condition)
{
	Interpreted *interpreted;
	Predicate *comparison = NULL;
	List *unrolled;

	check_stack_depth();
	if (IsA(condition, BoolExpr) && ((BoolExpr *) condition)->boolop != NOT_EXPR)
		return compile_junction(context, ((BoolExpr *) condition)->boolop,
								((BoolExpr *) condition)->args);
	if (IsA(condition, ScalarArrayOpExpr) &&
		(unrolled = unroll_list((ScalarArrayOpExpr *) condition)) != NIL)
		return compile_junction(
			context, ((ScalarArrayOpExpr *) condition)->useOr ? OR_EXPR : AND_EXPR,
			unrolled);

	/* Even where it will not be used, this checks the privilege to execute. */
	interpreted = palloc(sizeof(Interpreted));
	*interpreted = (Interpreted){
		{select_interpreted}, context, ExecInitQual(list_make1(condition), NULL)};
	if (IsA(condition, OpExpr))
		comparison = compile_comparison((OpExpr *) condition, &interpreted->predicate);
	return comparison ? comparison : &interpreted->predicate;
}

Predicate *
compile_conditions(const List *columns, List *conditions)
{
	return compile_junction(make_row_context(columns, (Node *) conditions), AND_EXPR,
							conditions);
}

static void
selector_put(Sink *sink, const Batch *batch)
{
	Selector *selector = (Selector *) sink;
	int *rows = selector->rows;
	int count;

	select_all(rows, batch->nrows);
	count = selector->predicate->select(selector->predicate, batch, rows, batch->nrows);
	sink_put(selector->next, batch_gather(selector->chosen, batch, rows, count));
}

/* A sink that passes on the rows for which the predicate is true. */
Sink *
make_selector(int ncolumns, Predicate *predicate, Sink *next)
{
	Selector *selector = palloc(sizeof(Selector));

	*selector = (Selector){{selector_put}, predicate, make_batch(ncolumns), next};
	return &selector->sink;
}

Sink *
make_filter_sink(const List *columns, List *conditions, Sink *next)
{
	if (conditions == NIL)
		return next;
	return make_selector(list_length(columns), compile_conditions(columns, conditions),
						 next);
}
