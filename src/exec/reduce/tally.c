/*
 * tally.c
 *	  Numbers a ranker's sorted pairs, and picks those that its window has.
 *
 * A ranker that emits no numbers has them all the same.  LIMIT bounds what row_number()
 * would give, and WITH TIES what rank() would.
 */
#include "postgres.h"

#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "common/int.h"

#include "exec/reduce/tally.h"
#include "exec/vector/eval.h"

/* -------------------------------------------------------------- the window */

static int64
evaluate_bound(Expr *bound, int64 if_null)
{
	NullableDatum result = {.isnull = true};

	if (bound)
		result = evaluate_once(bound);
	return result.isnull ? if_null : DatumGetInt64(result.value);
}

static bool
minds_ties(const Ranker *ranker)
{
	return ranker->with_ties || ranker->numbering == NUMBERING_RANK ||
		   ranker->numbering == NUMBERING_DENSE_RANK;
}

/* Without an order, it is one of positions. */
static Window
evaluate_window(const Ranker *ranker)
{
	Window window = {evaluate_bound(ranker->offset, 0)};
	int64 count;

	if (window.first < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_ROW_COUNT_IN_RESULT_OFFSET_CLAUSE),
				errmsg("OFFSET must not be negative"));
	count = evaluate_bound(ranker->count, UNLIMITED);
	if (count < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_ROW_COUNT_IN_LIMIT_CLAUSE),
				errmsg("LIMIT must not be negative"));
	if (count == 0)
		return (Window){0, 0};
	if (pg_add_s64_overflow(window.first, count, &window.end))
		window.end = UNLIMITED;

	/* Without an order all values tie, and so have rank 1. */
	if (ranker->order != NIL || !minds_ties(ranker))
		return window;
	return ranker->with_ties || window.first == 0 ? (Window){window.first, UNLIMITED}
												  : (Window){0, 0};
}

Window
get_window(LazyWindow *lazy)
{
	if (!lazy->is_known)
		lazy->window = evaluate_window(lazy->ranker);
	lazy->is_known = true;
	return lazy->window;
}

/* --------------------------------------------------------------- numbering */

/* words has the first of each row. */
static inline bool
ties_with_last(const Tally *tally, const Batch *batch, const uint64 *words, int row)
{
	if (row == 0)
		return compare_rows(tally->order, FIRST_STEP, tally->last->columns, 0,
							batch->columns, 0) == 0;
	return words[row] == words[row - 1] &&
		   compare_rows(tally->order, next_step(tally->order, FIRST_STEP, words[row]),
						batch->columns, row - 1, batch->columns, row) == 0;
}

/* An OFFSET counts rows, even if the limit is WITH TIES. */
static inline bool
is_picked(const Tally *tally)
{
	return (tally->ranker->with_ties ? tally->position : tally->number) >
			   tally->window.first &&
		   (tally->number <= tally->window.end || tally->passes_cutoffs);
}

/* Fills in the numbers, and leaves the rows that are picked.  words may be NULL. */
static int
number_rows(Tally *tally, const Batch *batch, const uint64 *words, int *rows)
{
	const Datum *keys = tally->numbered->columns[tally->numbered->ncolumns - 2].values;
	Datum *numbers = tally->numbered->columns[tally->numbered->ncolumns - 1].values;
	bool is_dense = tally->ranker->numbering == NUMBERING_DENSE_RANK;
	int count = 0;

	for (int row = 0; row < batch->nrows; row++)
	{
		if (DatumGetInt32(keys[row]) != tally->key)
		{
			tally->key = DatumGetInt32(keys[row]);
			tally->position = tally->number = 0;
		}
		if (tally->number > tally->window.end)
			continue;
		if (++tally->position == 1 || words == NULL ||
			!ties_with_last(tally, batch, words, row))
			tally->number = is_dense ? tally->number + 1 : tally->position;
		numbers[row] = Int64GetDatum(tally->number);
		rows[count] = row;
		count += is_picked(tally);
	}
	return count;
}

static void
tally_put(Sink *sink, const Batch *batch)
{
	static const Datum only_key[BATCH_ROWS] = {0};
	Tally *tally = (Tally *) sink;
	Batch *numbered = tally->numbered;
	uint64 words[BATCH_ROWS];
	int rows[BATCH_ROWS];
	int count;

	numbered->columns[numbered->ncolumns - 2] =
		(Vector){unconstify(Datum *, &only_key[0])};
	memcpy(numbered->columns, batch->columns, sizeof(Vector) * batch->ncolumns);
	numbered->nrows = batch->nrows;
	if (minds_ties(tally->ranker))
	{
		select_all(rows, batch->nrows);
		order_words(tally->order, FIRST_STEP, batch->columns, rows, batch->nrows,
					words);
		count = number_rows(tally, batch, words, rows);
		store_reset(tally->last);
		store_append(tally->last, batch->columns, &(int){batch->nrows - 1}, 1);
	}
	else
		count = number_rows(tally, batch, NULL, rows);
	sink_put_rows(tally->next, numbered, rows, count, GetMemoryChunkContext(tally));
}

Tally *
make_tally(const Reducer *reducer, Sink *next)
{
	Tally *tally = palloc(sizeof(Tally));
	List *pair = pair_columns(reducer, 0);

	*tally = (Tally){.sink = {tally_put},
					 .next = next,
					 .ranker = &reducer->ranker,
					 .order = make_row_order(pair, reducer->ranker.order),
					 .numbered = make_view(list_length(pair) + 2),
					 .last = make_store(pair)};
	tally->numbered->columns[list_length(pair) + 1] = make_vector();
	return tally;
}

void
tally_begin(Tally *tally, Window window)
{
	tally->window = window;
	tally->key = NO_KEY;
}

/* ------------------------------------------------------ sorting several keys */

/*
 * So many small keys cost no more than one large one, and need no order of their own.
 */
KeyedSort
make_keyed_sort(const Reducer *reducer)
{
	List *pair = pair_columns(reducer, 0);
	int width = list_length(pair);
	List *columns = lappend(pair, make_column("", INT4OID, -1, InvalidOid));
	List *order = lcons(make_ordering(width, Int4LessOperator, false),
						list_copy(reducer->ranker.order));
	KeyedSort sort = {columns,
					  make_sort_buffer(columns, make_row_order(columns, order)),
					  make_view(width + 1)};

	sort.view->columns[width] = make_vector();
	return sort;
}

/* keys has a number for each of the batch's rows. */
void
keyed_sort_add(KeyedSort *sort, const Batch *pairs, const int *keys, const int *rows,
			   int count)
{
	Datum *numbers = sort->view->columns[pairs->ncolumns].values;

	memcpy(sort->view->columns, pairs->columns, sizeof(Vector) * pairs->ncolumns);
	for (int i = 0; i < count; i++)
		numbers[rows[i]] = Int32GetDatum(keys[rows[i]]);
	store_append(sort->buffer->rows, sort->view->columns, rows, count);
}
