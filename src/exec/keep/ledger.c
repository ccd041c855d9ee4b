/*
 * ledger.c
 *	  The rows that a loop has had, as far as they are in memory.
 */
#include "postgres.h"

#include "exec/keep/ledger.h"

/* A table that is emptied keeps room for at most so many keys. */
#define MAX_EXPECTED_KEYS (32 * 1024)

static void
enter_keys(Sink *sink, const Batch *batch)
{
	table_insert(((Ledger *) sink)->table, batch);
}

static void
note_improvement(Ledger *ledger, int id)
{
	bool *is_improved = ledger->is_improved.data;
	int *improved;

	if (id >= ledger->nreported || is_improved[id])
		return;
	is_improved[id] = true;
	improved = array_reserve(&ledger->improved, sizeof(int) * (ledger->nimproved + 1));
	improved[ledger->nimproved++] = id;
}

/* As for min and max, any value is better than NULL. */
static void
improve_column(Ledger *ledger, int column, const Vector *offers, int count)
{
	const Vector *best = &ledger->values->columns[column];

	for (int row = 0; row < count; row++)
	{
		int id = ledger->table->ids[row];

		if (ApplySortComparator(offers->values[row], vector_is_null(offers, row),
								best->values[id], vector_is_null(best, id),
								&ledger->comparators[column]) >= 0)
			continue;
		store_replace(ledger->values, column, id, offers->values[row]);
		note_improvement(ledger, id);
	}
}

static void
enter_values(Sink *sink, const Batch *batch)
{
	Ledger *ledger = (Ledger *) sink;
	KeyTable *table = ledger->table;
	const Vector *offers = batch->columns + table->shape->ncolumns;

	table_insert(table, batch);
	store_append(ledger->values, offers, table->added, table->nadded);
	for (int i = 0; i < ledger->values->ncolumns; i++)
		improve_column(ledger, i, &offers[i], batch->nrows);
}

static void
prepare_extremes(Ledger *ledger, const Stream *loop)
{
	const List *extremes = loop->loop->extremes;
	ListCell *lc;

	ledger->sink.put = enter_values;
	ledger->values = make_store(columns_at(loop->columns, order_columns(extremes)));
	ledger->comparators = palloc0(sizeof(SortSupportData) * list_length(extremes));
	foreach(lc, extremes)
	{
		const SortKey *key = lfirst(lc);
		SortSupport comparator = &ledger->comparators[foreach_current_index(lc)];

		comparator->ssup_cxt = CurrentMemoryContext;
		comparator->ssup_collation = column_at(loop->columns, key->column)->collation;
		PrepareSortSupportFromOrderingOp(key->sortop, comparator);
	}
	ledger->is_improved = make_array();
	ledger->improved = make_array();
	ledger->gathered = make_batch(list_length(loop->columns));
}

Ledger *
make_ledger(const Stream *loop)
{
	Ledger *ledger = palloc(sizeof(Ledger));

	*ledger = (Ledger){.sink = {enter_keys},
					   .table = make_key_table(loop_key(loop)),
					   .view = make_view(list_length(loop->columns))};
	if (loop->loop->extremes != NIL)
		prepare_extremes(ledger, loop);
	return ledger;
}

Size
ledger_bytes(const Ledger *ledger)
{
	return table_bytes(ledger->table) +
		   (ledger->values ? store_bytes(ledger->values) : 0);
}

/* All rows from first on; the view counts only as many as a batch may have. */
static const Batch *
view_rows(const Ledger *ledger, int first, int end)
{
	Batch *view = ledger->view;
	const Store *keys = ledger->table->keys;
	int count = Min(end - first, BATCH_ROWS);

	if (ledger->values)
	{
		store_view(ledger->values, first, count, view);
		memmove(view->columns + keys->ncolumns, view->columns,
				sizeof(Vector) * ledger->values->ncolumns);
	}
	store_view(keys, first, count, view);
	return view;
}

static void
put_improved(const Ledger *ledger, Sink *sink)
{
	const int *improved = ledger->improved.data;
	Batch *gathered = ledger->gathered;

	for (int first = 0; first < ledger->nimproved; first += BATCH_ROWS)
	{
		const Batch *all = view_rows(ledger, 0, 0);

		gathered->nrows = Min(ledger->nimproved - first, BATCH_ROWS);
		for (int i = 0; i < gathered->ncolumns; i++)
			vector_gather(&gathered->columns[i], &all->columns[i], improved + first,
						  gathered->nrows);
		sink_put(sink, gathered);
	}
}

static void
clear_marks(Ledger *ledger)
{
	int nkeys = table_size(ledger->table);
	bool *is_improved = array_reserve(&ledger->is_improved, nkeys);

	while (ledger->nimproved > 0)
		is_improved[((int *) ledger->improved.data)[--ledger->nimproved]] = false;
	memset(is_improved + ledger->nreported, false, nkeys - ledger->nreported);
}

void
ledger_report(Ledger *ledger, Sink *sink)
{
	int end = table_size(ledger->table);

	if (sink && ledger->nimproved > 0)
		put_improved(ledger, sink);
	for (int first = ledger->nreported; sink && first < end; first += BATCH_ROWS)
		sink_put(sink, view_rows(ledger, first, end));
	if (ledger->values)
		clear_marks(ledger);
	ledger->nreported = end;
}

void
ledger_recall(const Ledger *ledger, Sink *sink)
{
	int rows[BATCH_ROWS];

	for (int first = 0; first < ledger->nreported; first += BATCH_ROWS)
	{
		const Batch *batch = view_rows(ledger, first, ledger->nreported);
		int count = batch->nrows;

		select_all(rows, count);
		if (ledger->nimproved > 0)
			count = select_marked((bool *) ledger->is_improved.data + first, false,
								  rows, count);
		sink_put_rows(sink, batch, rows, count, GetMemoryChunkContext(ledger->view));
	}
}

void
ledger_reset(Ledger *ledger)
{
	table_reset(ledger->table, Min(table_size(ledger->table), MAX_EXPECTED_KEYS));
	if (ledger->values)
		store_reset(ledger->values);
	ledger->nreported = ledger->nimproved = 0;
}
