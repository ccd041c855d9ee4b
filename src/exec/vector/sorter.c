/*
 * sorter.c
 *	  A sink that gives its rows back in order.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/guc.h"

#include "exec/vector/sorter.h"
#include "machine/machine.h"

#define MIN_SORT_KILOBYTES 64

static void
sorter_put(Sink *sink, const Batch *batch)
{
	Sorter *sorter = (Sorter *) sink;
	TupleTableSlot *slot = sorter->input;

	for (int row = 0; row < batch->nrows; row++)
	{
		CHECK_FOR_INTERRUPTS();
		ExecClearTuple(slot);
		batch_get_row(batch, row, slot->tts_values, slot->tts_isnull);
		tuplesort_puttupleslot(sorter->sort, ExecStoreVirtualTuple(slot));
	}
}

Sorter *
make_sorter(const List *columns, const List *order, int memory)
{
	Sorter *sorter = palloc(sizeof(Sorter));
	TupleDesc descriptor = columns_tupdesc(columns);
	int nkeys = list_length(order);
	AttrNumber *attnums = palloc(sizeof(AttrNumber) * nkeys);
	Oid *operators = palloc(sizeof(Oid) * nkeys);
	Oid *collations = palloc(sizeof(Oid) * nkeys);
	bool *nulls_first = palloc(sizeof(bool) * nkeys);

	for (int i = 0; i < nkeys; i++)
	{
		const SortKey *key = list_nth(order, i);

		attnums[i] = (AttrNumber) (key->column + 1);
		operators[i] = key->sortop;
		collations[i] = column_at(columns, key->column)->collation;
		nulls_first[i] = key->nulls_first;
	}
	sorter->sink.put = sorter_put;
	sorter->sort =
		tuplesort_begin_heap(descriptor, nkeys, attnums, operators, collations,
							 nulls_first, memory, NULL, TUPLESORT_NONE);
	sorter->input = MakeSingleTupleTableSlot(descriptor, &TTSOpsVirtual);
	sorter->output = MakeSingleTupleTableSlot(descriptor, &TTSOpsMinimalTuple);
	return sorter;
}

int
sort_kilobytes(Size bytes)
{
	return (int) Min(Max(bytes / 1024, MIN_SORT_KILOBYTES), MAX_KILOBYTES);
}

void
sorter_sort(Sorter *sorter)
{
	tuplesort_performsort(sorter->sort);
}

bool
sorter_next(Sorter *sorter, Datum *values, bool *nulls)
{
	TupleTableSlot *slot = sorter->output;

	CHECK_FOR_INTERRUPTS();
	if (!tuplesort_gettupleslot(sorter->sort, true, false, slot, NULL))
		return false;
	slot_getallattrs(slot);
	memcpy(values, slot->tts_values, sizeof(Datum) * slot->tts_nvalid);
	memcpy(nulls, slot->tts_isnull, sizeof(bool) * slot->tts_nvalid);
	return true;
}

void
sorter_end(Sorter *sorter)
{
	tuplesort_end(sorter->sort);
}
