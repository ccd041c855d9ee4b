/*
 * pretest.c
 *	  Tries a condition at its leaf, though it must wait for joins.
 *
 * A condition that can fail is only for rows that have partners, so the Program tests
 * it late.  Yet it may be what makes the query selective.  A row for which it is false
 * at the leaf is dropped there.  If it fails for any, the rest are left for the Program
 * to test.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"

#include "exec/driver.h"
#include "exec/vector/tentative.h"
#include "machine/cost.h"

/* One that stops under a quarter of so many rows is given up too. */
#define TRIAL_ROWS 8192

typedef struct Pretest
{
	Predicate predicate;
	Predicate *condition; /* NULL once it has been given up */
	ReducerCounters *counters;
	int64 ntried;
	int64 nstopped;

	/* Of the batch in hand. */
	const Batch *batch;
	int rows[BATCH_ROWS];
	int count;
} Pretest;

/* ----------------------------------------------------------------- finding */

/* A key's column may lead to several leaves, and one of them is enough. */
static const Reach *
smallest_reach(const List *reaches)
{
	const Reach *smallest = NULL;
	ListCell *lc;

	foreach(lc, reaches)
	{
		const Reach *reach = lfirst(lc);

		if (reach->is_monotone &&
			(smallest == NULL || reach->leaf->rows < smallest->leaf->rows))
			smallest = reach;
	}
	return smallest;
}

/* The reaches are those of its columns, which are among these. */
static void
add_pretest(Process *leader, const Reducer *reducer, Expr *condition,
			const List *columns, const List *reaches)
{
	const Reach *reach = smallest_reach(reaches);
	List *positions = position_list(expr_positions(condition));
	StreamSource *source;
	List *origins = NIL;

	if (reach == NULL || !can_be_tried(condition) ||
		!is_repeatable_expr((Node *) condition))
		return;
	for (int i = 0; i < list_length(reach->leaf->columns); i++)
		origins = lappend_int(origins, -1);
	for (int i = 0; i < list_length(positions); i++)
	{
		int from = list_nth_int(positions, i);
		int to = list_nth_int(reach->positions, i);

		if (list_nth_int(origins, to) >= 0 ||
			column_at(reach->leaf->columns, to)->type != column_at(columns, from)->type)
			return;
		lfirst_int(list_nth_cell(origins, to)) = from;
	}
	source = &leader->sources[reach->leaf->id];
	source->pretests = lappend(source->pretests, renumber_columns(condition, origins));
	source->pretesters = lappend_int(source->pretesters, reducer->id);
}

static void
find_in_filter(Process *leader, const Stream *filter)
{
	const Reducer *reducer = stream_origin(filter)->reducer;
	ListCell *lc;

	foreach(lc, reducer ? filter->exprs : NIL)
		add_pretest(leader, reducer, lfirst(lc), filter->columns,
					reaches_in_stream(filter->input,
									  position_list(expr_positions(lfirst(lc)))));
}

static void
find_in_joiner(Process *leader, const Reducer *reducer, int label)
{
	List *columns = pair_columns(reducer, label);
	int first = label == 0 ? 0 : list_length(pair_columns(reducer, 0));
	ListCell *lc;

	foreach(lc, label_needs_company(reducer, label) ? reducer->joiner.conditions : NIL)
	{
		Bitmapset *used = expr_positions(lfirst(lc));
		Expr *condition;

		if (bms_next_member(used, -1) < first ||
			bms_prev_member(used, -1) >= first + list_length(columns))
			continue;
		condition = shift_columns(lfirst(lc), 0, -first);
		add_pretest(
			leader, reducer, condition, columns,
			leaves_reached(reducer, label, position_list(expr_positions(condition))));
	}
}

/* A volatile function must see all the rows that the Program brings to it. */
void
find_pretests(Process *leader)
{
	const Program *program = leader->program;
	ListCell *lc;

	if (!may_take(leader, SHORTCUT_PRETESTED) || program->reducers == NIL ||
		contain_volatile_functions((Node *) program_expressions(program, false)))
		return;
	foreach(lc, program->streams)
		if (((Stream *) lfirst(lc))->kind == STREAM_FILTER)
			find_in_filter(leader, lfirst(lc));
	foreach(lc, program->reducers)
		for (int label = 0;
			 label < 2 && ((Reducer *) lfirst(lc))->kind == REDUCER_JOINER; label++)
			find_in_joiner(leader, lfirst(lc), label);
}

/* ----------------------------------------------------------------- testing */

static bool
test_batch(void *argument)
{
	Pretest *pretest = argument;

	pretest->count = pretest->condition->select(pretest->condition, pretest->batch,
												pretest->rows, pretest->count);
	return true;
}

static int
select_unless_given_up(Predicate *predicate, const Batch *batch, int *rows, int count)
{
	Pretest *pretest = (Pretest *) predicate;

	if (pretest->condition == NULL)
		return count;
	pretest->batch = batch;
	pretest->count = count;
	memcpy(pretest->rows, rows, sizeof(int) * count);
	if (!try_step(test_batch, pretest))
	{
		pretest->condition = NULL;
		return count;
	}
	pretest->ntried += count;
	pretest->nstopped += count - pretest->count;
	if (pretest->nstopped > 0)
		pretest->counters->shortcuts |= SHORTCUT_PRETESTED;
	if (pretest->ntried >= TRIAL_ROWS && pretest->nstopped < pretest->ntried / 4)
		pretest->condition = NULL;
	memcpy(rows, pretest->rows, sizeof(int) * pretest->count);
	return pretest->count;
}

Sink *
apply_pretests(Process *process, const Stream *leaf, Sink *next)
{
	const StreamSource *source = &process->sources[leaf->id];

	for (int i = list_length(source->pretests) - 1; i >= 0; i--)
	{
		Pretest *pretest = palloc0(sizeof(Pretest));

		pretest->predicate.select = select_unless_given_up;
		pretest->condition = compile_conditions(
			leaf->columns, list_make1(list_nth(source->pretests, i)));
		pretest->counters =
			&process->counters.reducers[list_nth_int(source->pretesters, i)];
		next = make_selector(&pretest->predicate, next);
	}
	return next;
}
