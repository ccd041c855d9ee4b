/*
 * logic.c
 *	  AND, OR, NOT and the tests for NULL, in three-valued logic.
 *
 * An arm of AND or OR sees only the rows that those before it have left undecided.
 */
#include "postgres.h"

#include "exec/vector/scalar.h"

typedef struct Junction
{
	Scalar scalar;
	List *arms;	   /* of Scalar */
	bool decisive; /* the value of an arm that is the junction's too */
} Junction;

/* What a test says of its operand. */
typedef struct Verdicts
{
	bool if_null;
	bool if_false;
	bool if_true;
} Verdicts;

typedef struct ValueTest
{
	Scalar scalar;
	Scalar *operand;
	Verdicts verdicts;
} ValueTest;

/* PostgreSQL goes on after a NULL, so this is for when the later arms cannot fail. */
static int
select_conjunction(Scalar *scalar, const Batch *batch, int *rows, int count)
{
	ListCell *lc;

	foreach(lc, ((Junction *) scalar)->arms)
		count = scalar_select(lfirst(lc), batch, rows, count);
	return count;
}

static int
select_disjunction(Scalar *scalar, const Batch *batch, int *rows, int count)
{
	bool accepted[BATCH_ROWS] = {0};
	ListCell *lc;

	foreach(lc, ((Junction *) scalar)->arms)
	{
		int *open = copy_rows(scalar->evaluator, rows, count);
		int nopen = select_marked(accepted, false, open, count);

		nopen = scalar_select(lfirst(lc), batch, open, nopen);
		mark_rows(accepted, open, nopen);
		pfree(open);
		if (nopen == DECLINED)
			return DECLINED;
	}
	return select_marked(accepted, true, rows, count);
}

/* Marks the rows that the arm decides, and those where it is NULL. */
static bool
consult_arm(const Junction *junction, Scalar *arm, const Batch *batch, int *open,
			int nopen, bool *decided, bool *unknown)
{
	Values values = empty_values(arm->evaluator);
	int *known = copy_rows(arm->evaluator, open, nopen);
	int nknown = scalar_compute(arm, batch, known, nopen, &values);
	bool has_value[BATCH_ROWS] = {0};

	for (int i = 0; i < nknown; i++)
		decided[known[i]] = (word_at(&values, known[i]) != 0) == junction->decisive;
	mark_rows(has_value, known, nknown);
	for (int i = 0; i < nopen; i++)
		unknown[open[i]] =
			!decided[open[i]] && (unknown[open[i]] || !has_value[open[i]]);
	free_values(&values);
	pfree(known);
	return nknown != DECLINED;
}

static int
compute_junction(Scalar *scalar, const Batch *batch, int *rows, int count,
				 Values *result)
{
	const Junction *junction = (Junction *) scalar;
	bool decided[BATCH_ROWS] = {0};
	bool unknown[BATCH_ROWS] = {0};
	int *open = copy_rows(scalar->evaluator, rows, count);
	int nopen = count;
	bool accepted = true;
	Datum *words = write_words(result);

	for (int i = 0; accepted && nopen > 0 && i < list_length(junction->arms); i++)
	{
		accepted = consult_arm(junction, list_nth(junction->arms, i), batch, open,
							   nopen, decided, unknown);
		nopen = select_marked(decided, false, open, nopen);
	}
	pfree(open);
	for (int i = 0; i < count; i++)
		words[rows[i]] = BoolGetDatum(decided[rows[i]] == junction->decisive);
	return accepted ? select_marked(unknown, false, rows, count) : DECLINED;
}

static int
negate(const Operation *operation, Values *a, Values *b, int *rows, int count)
{
	const Values operand = *a;
	Datum *words = write_words(a);

	note_kernel(KERNEL_LOGIC);
	for (int i = 0; i < count; i++)
		words[rows[i]] = BoolGetDatum(word_at(&operand, rows[i]) == 0);
	return count;
}

Scalar *
compile_junction(Evaluator *evaluator, const BoolExpr *expr)
{
	bool is_or = expr->boolop == OR_EXPR;
	List *arms = list_make1(compile_scalar(evaluator, linitial(expr->args)));
	int nrisks = evaluator->nrisks;
	Junction *junction;
	ListCell *lc;

	for_each_from(lc, expr->args, 1)
		arms = lappend(arms, compile_scalar(evaluator, lfirst(lc)));
	if (expr->boolop == NOT_EXPR)
		return make_operation(negate, linitial(arms), NULL, 0, NULL);
	junction = palloc(sizeof(Junction));
	*junction = (Junction){{compute_junction, evaluator}, arms, is_or};
	if (is_or || evaluator->nrisks == nrisks)
		junction->scalar.select = is_or ? select_disjunction : select_conjunction;
	return &junction->scalar;
}

static int
compute_test(Scalar *scalar, const Batch *batch, int *rows, int count, Values *result)
{
	const ValueTest *test = (ValueTest *) scalar;
	Verdicts verdicts = test->verdicts;
	Values operand = empty_values(scalar->evaluator);
	int *known = copy_rows(scalar->evaluator, rows, count);
	int nknown = scalar_compute(test->operand, batch, known, count, &operand);
	Datum *words = write_words(result);

	note_kernel(KERNEL_LOGIC);
	for (int i = 0; nknown < count && i < count; i++)
		words[rows[i]] = BoolGetDatum(verdicts.if_null);
	for (int i = 0; i < nknown; i++)
		words[known[i]] = BoolGetDatum(word_at(&operand, known[i]) ? verdicts.if_true
																   : verdicts.if_false);
	free_values(&operand);
	pfree(known);
	return nknown == DECLINED ? DECLINED : count;
}

static int
select_known(Scalar *scalar, const Batch *batch, int *rows, int count)
{
	Values operand = empty_values(scalar->evaluator);

	note_kernel(KERNEL_LOGIC);
	count =
		scalar_compute(((ValueTest *) scalar)->operand, batch, rows, count, &operand);
	free_values(&operand);
	return count;
}

static Scalar *
make_test(Scalar *operand, Verdicts verdicts)
{
	ValueTest *test = palloc(sizeof(ValueTest));

	*test = (ValueTest){{compute_test, operand->evaluator}, operand, verdicts};
	if (!verdicts.if_null && verdicts.if_false && verdicts.if_true)
		test->scalar.select = select_known;
	return &test->scalar;
}

Scalar *
compile_null_test(Evaluator *evaluator, const NullTest *test)
{
	bool is_null = test->nulltesttype == IS_NULL;

	if (test->argisrow || !has_datums(test->arg))
		return NULL;
	return make_test(compile_scalar(evaluator, test->arg),
					 (Verdicts){is_null, !is_null, !is_null});
}

Scalar *
compile_boolean_test(Evaluator *evaluator, const BooleanTest *test)
{
	static const Verdicts verdicts[] = {
		[IS_TRUE] = {false, false, true},	 [IS_NOT_TRUE] = {true, true, false},
		[IS_FALSE] = {false, true, false},	 [IS_NOT_FALSE] = {true, false, true},
		[IS_UNKNOWN] = {true, false, false}, [IS_NOT_UNKNOWN] = {false, true, true}};

	return make_test(compile_scalar(evaluator, test->arg),
					 verdicts[test->booltesttype]);
}
