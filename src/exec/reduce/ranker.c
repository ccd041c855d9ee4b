/*
 * ranker.c
 *	  Runs rankers: emits those of a key's values that OFFSET and LIMIT leave.
 *
 * All pairs of a part go through one sort, by their key's number and then by the
 * ranker's order.  So many small keys cost no more than one large one, and keys need
 * no order of their own.  Without an order, counting each key's values is enough.
 */
#include "postgres.h"

#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "common/int.h"
#include "utils/sortsupport.h"

#include "exec/reduce/reduce.h"
#include "exec/vector/eval.h"
#include "exec/vector/sorter.h"

#define UNLIMITED PG_INT64_MAX

/* The ranks to emit, counted from 0. */
typedef struct Window
{
	int64 first;
	int64 end;
} Window;

/* Lets a pair pass by how many of its key came before it. */
typedef struct Turnstile
{
	Array counts; /* by key */
	int nkeys;
	Batch *chosen;
} Turnstile;

typedef struct Ranking
{
	Reduction base;
	const Ranker *ranker;
	Window window;
	bool has_window;
	Turnstile turnstile;

	/* A row of the sorter is a pair, and then its key's number. */
	List *columns;
	List *order;
	Size sort_memory;
} Ranking;

/* A sorted part, as it is read. */
typedef struct Ranks
{
	const Ranker *ranker;
	Window window;
	Sorter *sorter;
	Datum *values;
	bool *nulls;

	/* For WITH TIES: the window's last row, and how to compare others with it. */
	TupleTableSlot *last;
	SortSupport comparators;
	MemoryContext scratch;
} Ranks;

typedef struct Truncator
{
	Combiner combiner;
	Turnstile turnstile;
} Truncator;

/* -------------------------------------------------------------- the window */

static int64
evaluate_bound(Expr *bound, int64 if_null)
{
	NullableDatum result = {.isnull = true};

	if (bound)
		result = evaluate_once(bound);
	return result.isnull ? if_null : DatumGetInt64(result.value);
}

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
	if (pg_add_s64_overflow(window.first, count, &window.end))
		window.end = UNLIMITED;

	/* Without an order, all values tie. */
	if (ranker->with_ties && ranker->order == NIL && count > 0)
		window.end = UNLIMITED;
	return window;
}

/* A correlated subquery's bad LIMIT is no error until there is a row to apply it to. */
static Window
get_window(Ranking *ranking)
{
	if (!ranking->has_window)
		ranking->window = evaluate_window(ranking->ranker);
	ranking->has_window = true;
	return ranking->window;
}

/* -------------------------------------------------------- without an order */

static Turnstile
make_turnstile(const Reduction *reduction)
{
	return (Turnstile){make_array(), 0,
					   make_batch(list_length(linitial(reduction->lanes)))};
}

/* The table has just looked up the batch. */
static const Batch *
pass_turnstile(Turnstile *turnstile, const KeyTable *table, const Batch *batch,
			   Window window)
{
	int nkeys = table_size(table);
	int64 *counts = array_reserve(&turnstile->counts, sizeof(int64) * nkeys);
	int rows[BATCH_ROWS];
	int count = 0;

	memset(counts + turnstile->nkeys, 0, sizeof(int64) * (nkeys - turnstile->nkeys));
	turnstile->nkeys = nkeys;
	for (int i = 0; i < batch->nrows; i++)
	{
		int64 rank = counts[table->ids[i]]++;

		rows[count] = i;
		count += rank >= window.first && rank < window.end;
	}
	return batch_gather(turnstile->chosen, batch, rows, count);
}

static bool
keys_fit(Reduction *reduction, const Part *part)
{
	Reader *reader = open_reader(part, 0);
	const Batch *batch;

	while ((batch = reader_next(reader)) != NULL)
	{
		table_insert(reduction->table, batch);
		if (reduction_overflows(reduction,
								sizeof(int64) * table_size(reduction->table)))
			return false;
	}
	return true;
}

static bool
rank_as_they_come(Reduction *reduction, const Part *part, bool may_refuse)
{
	Ranking *ranking = (Ranking *) reduction;
	Reader *reader;
	const Batch *batch;

	reduction_begin(reduction, part_total(part).rows);
	if (may_refuse && reduction->reducer->key != NIL && !keys_fit(reduction, part))
		return false;
	ranking->turnstile.nkeys = 0;
	reader = open_reader(part, 0);
	while ((batch = reader_next(reader)) != NULL)
	{
		table_insert(reduction->table, batch);
		sink_put(reduction->outputs[0],
				 pass_turnstile(&ranking->turnstile, reduction->table, batch,
								get_window(ranking)));
	}
	return true;
}

static int
pass_first_values(Combiner *combiner, const Batch *batch, int first)
{
	Turnstile *turnstile = &((Truncator *) combiner)->turnstile;
	Window window = {0, get_window((Ranking *) combiner->reduction).end};

	Assert(first == 0);
	table_insert(combiner->table, batch);
	sink_put(combiner->pairs,
			 pass_turnstile(turnstile, combiner->table, batch, window));
	combiner->bytes = table_bytes(combiner->table) + sizeof(int64) * turnstile->nkeys;
	return batch->nrows;
}

static void
forget_counts(Combiner *combiner)
{
	table_reset(combiner->table, table_size(combiner->table));
	((Truncator *) combiner)->turnstile.nkeys = 0;
}

/* If any values will do, a mapper sends no more of a key than the window reaches. */
static Combiner *
make_truncator(Reduction *reduction, Sink *pairs)
{
	Truncator *truncator = palloc(sizeof(Truncator));

	init_combiner(&truncator->combiner, reduction,
				  make_key_table(reduction->reducer->key), pairs);
	truncator->combiner.absorb = pass_first_values;
	truncator->combiner.drain = forget_counts;
	truncator->turnstile = make_turnstile(reduction);
	return &truncator->combiner;
}

/* ----------------------------------------------------------- with an order */

static Sorter *
begin_sort(Ranking *ranking)
{
	bool bounded = ranking->base.reducer->key == NIL && !ranking->ranker->with_ties &&
				   get_window(ranking).end != UNLIMITED;
	Sorter *sorter = make_sorter(ranking->columns, ranking->order,
								 sort_kilobytes(ranking->sort_memory),
								 bounded ? TUPLESORT_ALLOWBOUNDED : TUPLESORT_NONE);

	if (bounded)
		tuplesort_set_bound(sorter->sort, get_window(ranking).end);
	return sorter;
}

static bool
load_sorter(Ranking *ranking, const Part *part, Sorter *sorter, bool may_refuse)
{
	Reader *reader = open_reader(part, 0);
	Batch *numbered = make_view(list_length(ranking->columns));
	Vector *numbers = &numbered->columns[numbered->ncolumns - 1];
	const Batch *batch;

	*numbers = make_vector();
	while ((batch = reader_next(reader)) != NULL)
	{
		const int *ids = table_insert(ranking->base.table, batch);

		if (may_refuse && reduction_overflows(&ranking->base, ranking->sort_memory))
			return false;
		memcpy(numbered->columns, batch->columns, sizeof(Vector) * batch->ncolumns);
		for (int i = 0; i < batch->nrows; i++)
			numbers->values[i] = Int32GetDatum(ids[i]);
		numbered->nrows = batch->nrows;
		sink_put(&sorter->sink, numbered);
	}
	return true;
}

static void
prepare_for_ties(Ranks *ranks, const List *columns)
{
	const List *order = ranks->ranker->order;
	ListCell *lc;

	ranks->last = MakeSingleTupleTableSlot(ranks->sorter->output->tts_tupleDescriptor,
										   &TTSOpsMinimalTuple);
	ranks->scratch = AllocSetContextCreate(CurrentMemoryContext, "dsquery ties",
										   ALLOCSET_SMALL_SIZES);
	ranks->comparators = palloc0(sizeof(SortSupportData) * list_length(order));
	foreach(lc, order)
	{
		const SortKey *key = lfirst(lc);
		SortSupport comparator = &ranks->comparators[foreach_current_index(lc)];

		comparator->ssup_cxt = CurrentMemoryContext;
		comparator->ssup_collation = column_at(columns, key->column)->collation;
		comparator->ssup_attno = (AttrNumber) (key->column + 1);
		PrepareSortSupportFromOrderingOp(key->sortop, comparator);
	}
}

static bool
ties_with_last(const Ranks *ranks)
{
	MemoryContext old = MemoryContextSwitchTo(ranks->scratch);
	bool ties = true;

	for (int i = 0; ties && i < list_length(ranks->ranker->order); i++)
	{
		SortSupport comparator = &ranks->comparators[i];
		int column = comparator->ssup_attno - 1;
		bool is_null;
		Datum last = slot_getattr(ranks->last, comparator->ssup_attno, &is_null);

		ties = ApplySortComparator(last, is_null, ranks->values[column],
								   ranks->nulls[column], comparator) == 0;
	}
	MemoryContextSwitchTo(old);
	MemoryContextReset(ranks->scratch);
	return ties;
}

/* Is the row in hand to be emitted? */
static bool
is_in_window(Ranks *ranks, int64 rank)
{
	if (rank < ranks->window.first)
		return false;
	if (!ranks->ranker->with_ties)
		return rank < ranks->window.end;
	if (rank == ranks->window.end - 1)
		ExecCopySlot(ranks->last, ranks->sorter->output);
	return rank < ranks->window.end || ties_with_last(ranks);
}

/* The last key's values are read no further than needed, as a bounded sort demands. */
static void
emit_ranks(Ranks *ranks, int nkeys, RowBuffer *output)
{
	const Datum *number = &ranks->values[output->batch->ncolumns];
	int key = NO_KEY;
	int64 rank = 0;
	bool is_over = false; /* for this key */

	while (!(is_over && key == nkeys - 1) &&
		   sorter_next(ranks->sorter, ranks->values, ranks->nulls))
	{
		bool emits;

		if (DatumGetInt32(*number) != key)
		{
			key = DatumGetInt32(*number);
			rank = 0;
		}
		else if (is_over)
			continue;
		emits = is_in_window(ranks, rank++);
		if (emits)
			row_buffer_add(output, ranks->values, ranks->nulls);
		is_over = rank >= ranks->window.end && !(ranks->ranker->with_ties && emits);
	}
	row_buffer_flush(output);
}

static void
emit_sorted(Ranking *ranking, Sorter *sorter)
{
	Reduction *reduction = &ranking->base;
	int width = list_length(ranking->columns);
	Ranks ranks = {.ranker = ranking->ranker,
				   .window = get_window(ranking),
				   .sorter = sorter,
				   .values = palloc(sizeof(Datum) * width),
				   .nulls = palloc(sizeof(bool) * width)};

	if (ranks.window.first == ranks.window.end)
		return;
	if (ranks.ranker->with_ties)
		prepare_for_ties(&ranks, ranking->columns);
	note_memory(reduction->process);
	sorter_sort(sorter);
	emit_ranks(&ranks, table_size(reduction->table),
			   make_row_buffer(linitial(reduction->lanes), reduction->outputs[0]));
}

static bool
rank_in_order(Reduction *reduction, const Part *part, bool may_refuse)
{
	Ranking *ranking = (Ranking *) reduction;
	MemoryContext old = begin_pipeline();
	Sorter *sorter = begin_sort(ranking);
	bool fits;

	reduction_begin(reduction, part_total(part).rows);
	fits = load_sorter(ranking, part, sorter, may_refuse);
	if (fits)
		emit_sorted(ranking, sorter);
	sorter_end(sorter);
	end_pipeline(old);
	return fits;
}

/* Keys share the memory with the sort, if there are any. */
static void
prepare_sorting(Ranking *ranking)
{
	const List *pair = linitial(ranking->base.lanes);

	ranking->columns =
		lappend(list_copy(pair), make_column("", INT4OID, -1, InvalidOid));
	ranking->order = list_copy(ranking->ranker->order);
	ranking->sort_memory = ranking->base.process->allowance.table_limit;
	if (ranking->base.reducer->key == NIL)
		return;
	ranking->order = lcons(make_ordering(list_length(pair), Int4LessOperator, false),
						   ranking->order);
	ranking->sort_memory /= 2;
}

Reduction *
make_ranker(const Reduction *base)
{
	Ranking *ranking = palloc0(sizeof(Ranking));
	const Ranker *ranker = &base->reducer->ranker;

	ranking->base = *base;
	ranking->ranker = ranker;
	if (base->reducer->key == NIL)
		ranking->base.enough = get_window(ranking).first == get_window(ranking).end
								   ? 0
								   : get_window(ranking).end;
	if (ranker->order != NIL)
	{
		prepare_sorting(ranking);
		ranking->base.reduce = rank_in_order;
		return &ranking->base;
	}
	ranking->turnstile = make_turnstile(base);
	ranking->base.reduce = rank_as_they_come;
	if (ranker->count && may_take(base->process, SHORTCUT_COMBINED))
		ranking->base.make_combiner = make_truncator;
	return &ranking->base;
}
