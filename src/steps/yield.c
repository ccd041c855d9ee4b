/*
 * yield.c
 *	  Finds how many rows each of a query's operators yields, and the first of them.
 *
 * Each is asked by queries of its own, which are optimized like any other.  So a
 * selection over a product is still a join, and no result is ever held whole.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/memutils.h"
#include "utils/numeric.h"

#include "exec/shuffle/process.h"
#include "judge/attempt.h"
#include "plan/plan.h"
#include "show/phrase.h"
#include "steps/steps.h"

/* Each operator's query holds all those below it, so time grows with the square. */
#define MAX_STEPS 200

/*
 * An inner operator gets so long, and so many times what the result and the tables
 * took.
 */
#define PART_MS 3000
#define PART_FACTOR 10

#define FIRST_ROWS 5
#define MAX_CELL_BYTES 32

/* So few are sorted, so that the same ones are shown each time. */
#define SORTED_ROWS 10000

typedef struct Survey
{
	const BoundQuery *query;
	const RunOptions *options;
	MemoryContext context; /* of the results */
	List *counts;		   /* of Count */
	Step *step;
} Survey;

typedef struct Count
{
	const Rel *rel;
	bool as_set;
	Datum rows; /* a numeric */
} Count;

static List *
add_steps(List *steps, Step *step)
{
	ListCell *lc;

	check_stack_depth();
	if (list_member_ptr(steps, step))
		return steps;
	steps = lappend(steps, step);
	foreach(lc, step->inputs)
		steps = add_steps(steps, lfirst(lc));
	return steps;
}

List *
list_steps(Step *root)
{
	return add_steps(NIL, root);
}

static Run *
start_run_of(const Survey *survey, Rel *rel, List *order)
{
	BoundQuery query = {.text = survey->query->text,
						.root = rel,
						.columns = rel->columns,
						.order = order,
						.relids = survey->query->relids,
						.in_bag = true};

	return run_program(plan_query(&query, &UNRESTRICTED_PLAN), survey->options);
}

/* ------------------------------------------------------------------ counts */

static Datum
run_count(const Survey *survey, Rel *rel)
{
	Run *run = start_run_of(survey, count_groups(rel, NIL, NIL, NULL), NIL);
	Datum count;
	bool isnull;

	run_next_row(run, &count, &isnull);
	run_end(run);
	return NumericGetDatum(int64_to_numeric(DatumGetInt64(count)));
}

static bool
is_product(const Rel *rel)
{
	return rel->kind == REL_JOIN && as_join(rel)->type == JOIN_INNER &&
		   as_join(rel)->condition == NULL &&
		   list_length(rel->columns) == list_length(input_columns(rel));
}

static Datum count_rows(Survey *survey, Rel *rel, bool as_set);

/* A product of large tables could never be counted one by one. */
static Datum
derive_count(Survey *survey, Rel *rel, bool as_set)
{
	if (rel->kind == REL_RENAME || rel->kind == REL_DISTINCT)
		return count_rows(survey, only_input(rel), as_set || rel->kind == REL_DISTINCT);
	if (is_product(rel))
	{
		Datum left = count_rows(survey, left_input(rel), as_set);

		return DirectFunctionCall2(numeric_mul, left,
								   count_rows(survey, right_input(rel), as_set));
	}
	return run_count(survey, as_set ? make_distinct(rel) : rel);
}

static Datum
count_rows(Survey *survey, Rel *rel, bool as_set)
{
	MemoryContext caller;
	Count *count;
	Datum rows;
	ListCell *lc;

	check_stack_depth();
	foreach(lc, survey->counts)
	{
		count = lfirst(lc);
		if (count->rel == rel && count->as_set == as_set)
			return count->rows;
	}
	rows = derive_count(survey, rel, as_set);
	caller = MemoryContextSwitchTo(survey->context);
	count = palloc(sizeof(Count));
	*count = (Count){rel, as_set, NumericGetDatum(DatumGetNumericCopy(rows))};
	survey->counts = lappend(survey->counts, count);
	MemoryContextSwitchTo(caller);
	return count->rows;
}

/* -------------------------------------------------------------- first rows */

static List *
cells_of(const List *columns, const Datum *values, const bool *nulls)
{
	List *cells = NIL;

	for (int i = 0; i < list_length(columns); i++)
	{
		char *text =
			nulls[i] ? "NULL" : datum_text(column_at(columns, i)->type, values[i]);

		cells = lappend(cells, one_line(abridged(text, MAX_CELL_BYTES)));
	}
	return cells;
}

static void
fetch_first_rows(void *argument)
{
	const Survey *survey = argument;
	Step *step = survey->step;
	const List *columns = step->rel->columns;
	bool are_few = step->count && strtod(step->count, NULL) <= SORTED_ROWS;
	List *order = are_few ? completed_order(step->order, columns, false) : step->order;
	Rel *first = make_limit(
		step->rel, (RelLimit){.order = order, .count = make_bigint(FIRST_ROWS)});
	Run *run = start_run_of(survey, first, order);
	Datum *values = palloc(sizeof(Datum) * list_length(columns));
	bool *nulls = palloc(list_length(columns));

	while (run_next_row(run, values, nulls))
	{
		MemoryContext caller = MemoryContextSwitchTo(survey->context);

		step->rows = lappend(step->rows, cells_of(columns, values, nulls));
		MemoryContextSwitchTo(caller);
	}
	run_end(run);
}

/* ------------------------------------------------------------------- steps */

static void
count_step(void *argument)
{
	Survey *survey = argument;
	Datum count = count_rows(survey, survey->step->rel, false);

	survey->step->count =
		MemoryContextStrdup(survey->context, datum_text(NUMERICOID, count));
}

/*
 * A part may fail where the whole does not, on a column that is dropped above it.  And
 * it may be vastly larger than the tables and the result, as a join before its
 * selection is.
 */
static void
survey_part(Survey *survey, double ms)
{
	Step *step = survey->step;
	ErrorData *error = attempt_within(ms, count_step, survey);

	if (error == NULL || error->sqlerrcode == ERRCODE_QUERY_CANCELED)
		error = attempt_within(ms, fetch_first_rows, survey);
	if (error && error->sqlerrcode != ERRCODE_QUERY_CANCELED)
		step->remark = MemoryContextStrdup(survey->context, error->message);
	else if (step->count == NULL)
		step->remark = "too many rows to count";
	else if (error)
		step->remark = "too many to sort out the first";
}

/* The result has no limit of time, and its errors are the caller's. */
static void
survey_step(Survey *survey, Step *step, double ms)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "step", ALLOCSET_DEFAULT_SIZES);

	survey->step = step;
	MemoryContextSwitchTo(scratch);
	if (step == survey->query->steps)
	{
		count_step(survey);
		fetch_first_rows(survey);
	}
	else if (rel_varies(step->rel))
		step->remark = "other rows in each iteration";
	else
		survey_part(survey, ms);
	MemoryContextSwitchTo(survey->context);
	MemoryContextDelete(scratch);
}

void
run_steps(const BoundQuery *query, const RunOptions *options)
{
	Survey survey = {query, options, CurrentMemoryContext};
	List *steps = list_steps(query->steps);
	double start = clock_ms();
	double ms;
	ListCell *lc;

	if (list_length(steps) > MAX_STEPS)
		ereport(ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
				errmsg("cannot run a tree of more than %d operators", MAX_STEPS),
				errhint("Run a part of the query, or show the tree without a run."));
	foreach(lc, steps)
		if (lfirst(lc) == query->steps || ((Step *) lfirst(lc))->inputs == NIL)
			survey_step(&survey, lfirst(lc), INT_MAX);
	ms = PART_MS + PART_FACTOR * (clock_ms() - start);
	for_each_from(lc, steps, 1)
		if (((Step *) lfirst(lc))->inputs != NIL)
			survey_step(&survey, lfirst(lc), ms);
}
