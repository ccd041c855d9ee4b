/*
 * folder.c
 *	  A fold's aggregates over one table of keys, within a limit on memory.
 *
 * States of a fixed size take a batch at a time, cut to what the limit has room for.
 * The others take a row at a time, and their memory is looked at after each.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "exec/reduce/accumulate.h"
#include "exec/reduce/folder.h"
#include "exec/reduce/reduce.h"
#include "exec/vector/eval.h"
#include "machine/aggregate.h"

/* Counting the states' own contexts may visit this many keys for each row. */
#define KEYS_COUNTED_PER_ROW 32

/* A sorter has this much from the start, so it is not held against the limit. */
#define EMPTY_SORTER_ROOM ((Size) 16 * 1024)

/* The aggregates over one label. */
typedef struct Intake
{
	List *columns; /* of a pair, and then its key's number */
	List *accumulators;
	List *sinks;		  /* of those that take batches */
	List *row_calls;	  /* the Aggrefs of the others */
	Evaluator *evaluator; /* for those that take batches */
	RowContext *pair;	  /* for the others */
	Batch *numbered;	  /* a view */
} Intake;

struct Folder
{
	const Reducer *reducer;
	KeyTable *table;
	int nkeys; /* the table's first keys; no row has been taken for the others */
	List *accumulators;
	Intake *intakes; /* by label */
	Array slice;
	Vector numbers;
	Batch *keys;
	MemoryContext results;

	Size limit;
	Size state_size; /* for each key */
	int nsorted;	 /* aggregates */
	int max_rows;	 /* to take at once */
	StateMemory *memory;
	StateMemory *one_key; /* for ordered aggregates */
	Size waiting;		  /* in their sorters */
	Size in_children;	  /* of memory, as last counted */
	int rows_uncounted;
};

/* --------------------------------------------------------------- preparing */

static void
add_accumulator(Folder *folder, const Aggregate *aggregate, Merging merging,
				Size sort_memory)
{
	Intake *intake = &folder->intakes[aggregate->label];
	const Aggref *call = aggregate->call;
	Accumulator *accumulator;

	CHECK_FOR_INTERRUPTS();
	if (intake->columns == NIL)
	{
		intake->columns = lappend(pair_columns(folder->reducer, aggregate->label),
								  make_column("key", INT4OID, -1, InvalidOid));
		intake->numbered = make_view(list_length(intake->columns));
		intake->evaluator = make_evaluator(intake->columns);
	}
	if (call->aggorder != NIL)
		accumulator =
			make_ordered_accumulator(call, intake->columns, folder->reducer->key,
									 folder->one_key, sort_memory, &folder->waiting);
	else if (aggregate_makes_set(call))
		accumulator = make_set_accumulator(call, intake->evaluator, folder->memory);
	else
		accumulator = make_fast_accumulator(call, intake->evaluator, folder->memory);
	if (accumulator != NULL)
		intake->sinks = lappend(intake->sinks, accumulator->input);
	else
	{
		accumulator = make_generic_accumulator(call, merging, folder->memory);
		intake->row_calls = lappend(intake->row_calls, aggregate->call);
	}
	intake->accumulators = lappend(intake->accumulators, accumulator);
	folder->accumulators = lappend(folder->accumulators, accumulator);
	folder->state_size += accumulator->state_size;
}

static void
add_accumulators(Folder *folder, const List *aggregates, Merging merging)
{
	ListCell *lc;

	foreach(lc, aggregates)
		folder->nsorted += ((Aggregate *) lfirst(lc))->call->aggorder != NIL;
	if (folder->nsorted > 0)
		folder->one_key = make_state_memory();
	foreach(lc, aggregates)
		add_accumulator(folder, lfirst(lc), merging,
						folder->limit / Max(folder->nsorted, 1));
	for (int label = 0; label < list_length(folder->reducer->labels); label++)
	{
		Intake *intake = &folder->intakes[label];

		if (intake->row_calls != NIL)
			intake->pair =
				make_row_context(intake->columns, (Node *) intake->row_calls);
	}
}

/* As many rows as would fill half the limit, if each had a new key. */
static int
rows_at_once(const Folder *folder)
{
	Size half = folder->limit / 2;
	Size nrows =
		folder->reducer->key == NIL ? BATCH_ROWS : half / Max(folder->state_size, 1);

	if (folder->nsorted > 0)
		nrows =
			Min(nrows, (half / folder->nsorted + EMPTY_SORTER_ROOM) / SORTED_ROW_SIZE);
	return (int) Max(Min(nrows, BATCH_ROWS), 1);
}

Folder *
make_folder(const Reducer *reducer, const List *aggregates, KeyTable *table,
			Merging merging, Size limit)
{
	Folder *folder = palloc0(sizeof(Folder));

	folder->reducer = reducer;
	folder->table = table;
	folder->intakes = palloc0(sizeof(Intake) * list_length(reducer->labels));
	folder->slice = make_array();
	folder->numbers = make_vector();
	folder->keys = make_view(list_length(reducer->key));
	folder->results = AllocSetContextCreate(
		CurrentMemoryContext, "dsquery fold results", PARTITION_CONTEXT_SIZES);
	folder->limit = limit;
	folder->memory = make_state_memory();
	add_accumulators(folder, aggregates, merging);
	folder->max_rows = rows_at_once(folder);
	return folder;
}

List *
folder_state_columns(const Folder *folder, int label)
{
	List *columns = list_copy(folder->reducer->key);
	ListCell *lc;

	foreach(lc, folder->intakes[label].accumulators)
		columns = list_concat(columns, ((Accumulator *) lfirst(lc))->state_columns);
	return columns;
}

/* ------------------------------------------------------------------ memory */

Size
folder_referenced_bytes(const Folder *folder)
{
	return state_context(folder->memory)->mem_allocated + folder->in_children;
}

Size
folder_bytes(const Folder *folder)
{
	Size free_of_charge = Min(folder->waiting, EMPTY_SORTER_ROOM * folder->nsorted);

	return folder->state_size * table_size(folder->table) +
		   folder_referenced_bytes(folder) + folder->waiting - free_of_charge;
}

/* A state may have a context of its own, as an expanded array does. */
static void
count_children_if_due(Folder *folder)
{
	MemoryContext context = state_context(folder->memory);

	if (context->firstchild == NULL ||
		++folder->rows_uncounted < folder->nkeys / KEYS_COUNTED_PER_ROW)
		return;
	folder->in_children =
		MemoryContextMemAllocated(context, true) - context->mem_allocated;
	folder->rows_uncounted = 0;
}

/* What the states may point to, before they pass the limit. */
static Size
room_for_references(const Folder *folder)
{
	Size fixed =
		table_bytes(folder->table) + folder->state_size * table_size(folder->table);

	return folder->limit - Min(fixed, folder->limit);
}

void
folder_reset(Folder *folder)
{
	ListCell *lc;

	foreach(lc, folder->accumulators)
		((Accumulator *) lfirst(lc))->reset(lfirst(lc));
	reset_state_memory(folder->memory);
	folder->nkeys = folder->rows_uncounted = 0;
	folder->in_children = folder->waiting = 0;
}

/* ------------------------------------------------------------------- input */

static void
extend_states(const Folder *folder, const List *accumulators)
{
	ListCell *lc;

	foreach(lc, accumulators)
		((Accumulator *) lfirst(lc))->extend(lfirst(lc), table_size(folder->table));
}

static void
advance_by_row(const Intake *intake, const Batch *batch, int row, int id)
{
	ListCell *lc;

	row_context_load(intake->pair, batch, row);
	foreach(lc, intake->accumulators)
	{
		Accumulator *accumulator = lfirst(lc);

		if (accumulator->advance)
			accumulator->advance(accumulator, intake->pair->econtext, id);
	}
}

static void
advance_by_batch(Folder *folder, const Intake *intake, const Batch *batch,
				 const int *ids, int count)
{
	Batch *numbered = intake->numbered;
	ListCell *lc;

	if (intake->sinks == NIL)
		return;
	for (int i = 0; i < count; i++)
		folder->numbers.values[i] = Int32GetDatum(ids[i]);
	memcpy(numbered->columns, batch->columns, sizeof(Vector) * batch->ncolumns);
	numbered->columns[batch->ncolumns] = folder->numbers;
	numbered->nrows = count;
	foreach(lc, intake->sinks)
		sink_put(lfirst(lc), numbered);
	evaluator_end_batch(intake->evaluator);
}

/* Merges for the accumulators that take rows one by one, or for the others. */
static void
merge_states(const Folder *folder, const Intake *intake, bool by_row,
			 const Batch *batch, const int *ids, int first, int end)
{
	const Vector *state = &batch->columns[folder->keys->ncolumns];
	ListCell *lc;

	foreach(lc, intake->accumulators)
	{
		Accumulator *accumulator = lfirst(lc);

		if ((accumulator->advance != NULL) == by_row)
			accumulator->merge(accumulator, state, ids, first, end);
		state += list_length(accumulator->state_columns);
	}
}

/* Returns how many rows were taken before the room was used up. */
static int
absorb_by_row(Folder *folder, const Intake *intake, bool merges, const Batch *batch,
			  const int *ids, Size room)
{
	int row = 0;

	do
	{
		if (merges)
			merge_states(folder, intake, true, batch, ids, row, row + 1);
		else
			advance_by_row(intake, batch, row, ids[row]);
		folder->nkeys = Max(folder->nkeys, ids[row] + 1);
		count_children_if_due(folder);
	} while (++row < batch->nrows && folder_referenced_bytes(folder) <= room);
	return row;
}

int
folder_absorb(Folder *folder, int lane, const Batch *batch, int first, bool bounded)
{
	int nlabels = list_length(folder->reducer->labels);
	const Intake *intake = &folder->intakes[lane % nlabels];
	int count = Min(batch->nrows - first, bounded ? folder->max_rows : BATCH_ROWS);
	const int *ids;

	CHECK_FOR_INTERRUPTS();
	batch = batch_slice(&folder->slice, batch, first, count);
	ids = table_insert(folder->table, batch);
	extend_states(folder, intake->accumulators);
	if (intake->row_calls == NIL)
		folder->nkeys = table_size(folder->table);
	else
		count = absorb_by_row(folder, intake, lane >= nlabels, batch, ids,
							  bounded && table_size(folder->table) > 1
								  ? room_for_references(folder)
								  : SIZE_MAX);
	if (lane >= nlabels)
		merge_states(folder, intake, false, batch, ids, 0, count);
	else
		advance_by_batch(folder, intake, batch, ids, count);
	return count;
}

/* ------------------------------------------------------------------ output */

static void
write_row(Folder *folder, int id, bool finished, Vector *vectors, int row)
{
	ListCell *lc;

	foreach(lc, folder->accumulators)
	{
		Accumulator *accumulator = lfirst(lc);

		if (finished)
			accumulator->finish(accumulator, id, folder->keys, vectors, row);
		else
			accumulator->send(accumulator, id, vectors, row);
		vectors += finished ? 1 : list_length(accumulator->state_columns);
	}
}

/* Fills the batch with keys from first to end, but stops early if results are large. */
static void
write_batch(Folder *folder, int first, int end, bool finished, Batch *output)
{
	const Store *keys = folder->table->keys;
	MemoryContext old = MemoryContextSwitchTo(folder->results);
	int row = 0;

	CHECK_FOR_INTERRUPTS();
	store_view(keys, first, Min(end - first, BATCH_ROWS), folder->keys);
	memcpy(output->columns, folder->keys->columns, sizeof(Vector) * keys->ncolumns);
	for (int i = keys->ncolumns; i < output->ncolumns; i++)
		output->columns[i].has_nulls = false;
	for (; row < folder->keys->nrows && folder->results->mem_allocated < BATCH_BYTES;
		 row++)
		write_row(folder, first + row, finished, output->columns + keys->ncolumns, row);
	output->nrows = row;
	MemoryContextSwitchTo(old);
}

/* A total reducer has a result for its key even with no rows, but no state to send. */
void
folder_write(Folder *folder, bool finished, Batch *output, Sink *sink)
{
	int end = finished ? table_size(folder->table) : folder->nkeys;

	extend_states(folder, folder->accumulators);
	for (int first = 0; first < end; first += output->nrows)
	{
		write_batch(folder, first, end, finished, output);
		sink_put(sink, output);
		MemoryContextReset(folder->results);
	}
	folder_reset(folder);
}
