/*
 * choice.c
 *	  CASE, COALESCE and NULLIF.
 *
 * An arm is computed only for the rows that take it, so the others cannot make it fail.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "exec/vector/scalar.h"

/* One without a condition takes the rows for which its result is not NULL. */
typedef struct Arm
{
	Expr *condition;
	Expr *result;
} Arm;

typedef struct Choice
{
	Scalar scalar;
	List *conditions; /* of Scalar, or NULL */
	List *results;
	bool is_decimal;
} Choice;

/* The state of a batch between two arms. */
typedef struct Progress
{
	bool taken[BATCH_ROWS];
	int *open; /* the rows that are not */
	int nopen;
	int *known; /* those that have a value, in no order */
	int nknown;
} Progress;

static bool
collect_values(const Choice *choice, Progress *progress, Values *values,
			   const int *rows, int count, Values *result)
{
	int scale = Max(result->scale, values->scale);
	Datum *words = result->own_words;
	uint8 *shown = result->own_shown;
	Values arm;

	if (choice->is_decimal &&
		!(rescale_values(values, scale, rows, count) &&
		  rescale_values(result, scale, progress->known, progress->nknown)))
		return false;
	arm = *values;
	for (int i = 0; i < count; i++)
		words[rows[i]] = word_at(&arm, rows[i]);
	for (int i = 0; choice->is_decimal && i < count; i++)
		shown[rows[i]] = shown_at(&arm, rows[i]);
	memcpy(progress->known + progress->nknown, rows, sizeof(int) * count);
	progress->nknown += count;
	return true;
}

static bool
take_arm(const Choice *choice, int arm, const Batch *batch, Progress *progress,
		 Values *result)
{
	Scalar *condition = list_nth(choice->conditions, arm);
	Values values = empty_values(choice->scalar.evaluator);
	int *rows = copy_rows(choice->scalar.evaluator, progress->open, progress->nopen);
	int count = progress->nopen;

	if (condition)
	{
		count = scalar_select(condition, batch, rows, count);
		mark_rows(progress->taken, rows, count);
	}
	count = scalar_compute(list_nth(choice->results, arm), batch, rows, count, &values);
	if (count > 0 && !collect_values(choice, progress, &values, rows, count, result))
		count = DECLINED;
	if (arm + 1 < list_length(choice->results))
	{
		mark_rows(progress->taken, rows, condition ? 0 : count);
		progress->nopen =
			select_marked(progress->taken, false, progress->open, progress->nopen);
	}
	free_values(&values);
	pfree(rows);
	return count != DECLINED;
}

static int
select_known(const Progress *progress, int *rows, int count)
{
	bool known[BATCH_ROWS] = {0};

	mark_rows(known, progress->known, progress->nknown);
	return select_marked(known, true, rows, count);
}

static int
compute_choice(Scalar *scalar, const Batch *batch, int *rows, int count, Values *result)
{
	const Choice *choice = (Choice *) scalar;
	Progress progress = {.open = copy_rows(scalar->evaluator, rows, count),
						 .nopen = count,
						 .known = copy_rows(scalar->evaluator, rows, 0)};

	note_kernel(KERNEL_CHOICE);
	write_words(result);
	if (choice->is_decimal)
		write_shown(result);
	result->scale = 0;
	for (int arm = 0;
		 arm < list_length(choice->results) && progress.nopen > 0 && count != DECLINED;
		 arm++)
	{
		if (!take_arm(choice, arm, batch, &progress, result))
			count = DECLINED;
	}
	if (progress.nknown < count)
		count = select_known(&progress, rows, count);
	pfree(progress.open);
	pfree(progress.known);
	return count;
}

static List *
add_arm(List *arms, Expr *condition, Expr *result)
{
	Arm *arm = palloc(sizeof(Arm));

	*arm = (Arm){condition, result};
	return lappend(arms, arm);
}

/* Other nodes may have a CaseTestExpr stand for a value of their own. */
static bool
has_other_than_calls(Node *node, void *context)
{
	if (node == NULL || IsA(node, CaseTestExpr) || IsA(node, Const) || IsA(node, Var))
		return false;
	if (IsA(node, OpExpr) || IsA(node, FuncExpr) || IsA(node, RelabelType))
		return expression_tree_walker(node, has_other_than_calls, context);
	return true;
}

static Node *
insert_operand(Node *node, void *operand)
{
	if (node != NULL && IsA(node, CaseTestExpr))
		return operand;
	return expression_tree_mutator(node, insert_operand, operand);
}

/* In CASE x WHEN ..., each condition gets x for itself, if that costs nothing. */
static List *
case_arms(const CaseExpr *expr)
{
	List *arms = NIL;
	ListCell *lc;

	if (expr->arg && !expr_as_column(expr->arg))
		return NIL;
	foreach(lc, expr->args)
	{
		const CaseWhen *when = lfirst(lc);
		Node *condition = (Node *) when->expr;

		if (expr->arg && has_other_than_calls(condition, NULL))
			return NIL;
		if (expr->arg)
			condition = insert_operand(condition, expr->arg);
		arms = add_arm(arms, (Expr *) condition, when->result);
	}
	if (IsA(expr->defresult, Const) && !known_constant(expr->defresult))
		return arms;
	return add_arm(arms, NULL, expr->defresult);
}

static List *
nullif_arms(const NullIfExpr *expr)
{
	Expr *operand = linitial(expr->args);
	OpExpr *equality = palloc(sizeof(OpExpr));

	/* The operator is not called for a NULL, even if it is not strict. */
	if (!expr_as_column(operand) || !func_strict(expr->opfuncid))
		return NIL;
	*equality = *expr;
	NodeSetTag(equality, T_OpExpr);
	equality->opresulttype = BOOLOID;
	equality->opcollid = InvalidOid;
	return add_arm(
		add_arm(NIL, (Expr *) equality,
				(Expr *) makeNullConst(expr->opresulttype, -1, expr->opcollid)),
		NULL, operand);
}

static List *
choice_arms(const Expr *expr)
{
	List *arms = NIL;
	ListCell *lc;

	if (IsA(expr, CaseExpr))
		return case_arms((const CaseExpr *) expr);
	if (IsA(expr, NullIfExpr))
		return nullif_arms((const NullIfExpr *) expr);
	foreach(lc, IsA(expr, CoalesceExpr) ? ((const CoalesceExpr *) expr)->args : NIL)
		arms = add_arm(arms, NULL, lfirst(lc));
	return arms;
}

List *
choice_results(const Expr *expr)
{
	List *results = choice_arms(expr);
	ListCell *lc;

	foreach(lc, results)
		lfirst(lc) = ((Arm *) lfirst(lc))->result;
	return results;
}

Scalar *
compile_choice(Evaluator *evaluator, const Expr *expr, bool as_decimal)
{
	List *arms = choice_arms(expr);
	Choice *choice;
	ListCell *lc;

	if (arms == NIL)
		return NULL;
	choice = palloc(sizeof(Choice));
	*choice = (Choice){{compute_choice, evaluator}, .is_decimal = as_decimal};
	foreach(lc, arms)
	{
		const Arm *arm = lfirst(lc);

		choice->conditions =
			lappend(choice->conditions,
					arm->condition ? compile_scalar(evaluator, arm->condition) : NULL);
		choice->results = lappend(choice->results,
								  as_decimal ? compile_decimal(evaluator, arm->result)
											 : compile_scalar(evaluator, arm->result));
	}
	return &choice->scalar;
}
