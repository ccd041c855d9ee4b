/*
 * fold.c
 *	  Runs a fold, in the reducer and as a combiner before the shuffle.
 *
 * A combiner sends states in a lane of their own, until it quits and lets the
 * pairs travel.  The reducer merges the one and folds the other.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/memutils.h"

#include "exec/accumulate.h"
#include "exec/eval.h"
#include "exec/reduce.h"

/* All the aggregates, over one table of keys. */
typedef struct Folder
{
	const Reducer *reducer;
	KeyTable *table;
	List *accumulators;
	List **inputs;	  /* by label: the sinks of its aggregates */
	Batch **numbered; /* by label: a view of pairs and their keys' numbers */
	Vector numbers;
	List *state_columns; /* of all accumulators together */
	Batch *keys;
	MemoryContext results;
} Folder;

typedef struct FoldReduction
{
	Reduction base;
	Folder *folder;
	Batch *output;
} FoldReduction;

typedef struct FoldCombiner
{
	Combiner base;
	Folder *folder;
	int label;
	Batch *output;
	Sink *states;
} FoldCombiner;

Sink *
project_arguments(const Aggref *call, const List *columns, Sink *next)
{
	List *exprs = NIL;
	ListCell *lc;

	foreach(lc, call->args)
		exprs = lappend(exprs, lfirst_node(TargetEntry, lc)->expr);
	exprs = lappend(exprs, column_var(columns, list_length(columns) - 1));
	return make_projector(columns, exprs, next);
}

static void
add_accumulator(Folder *folder, const Aggregate *aggregate, Size sort_memory)
{
	const Aggref *call = aggregate->call;
	List *columns = lappend(pair_columns(folder->reducer, aggregate->label),
							make_column("key", INT4OID, -1, InvalidOid));
	Accumulator *accumulator = make_tally(call, columns);

	if (accumulator == NULL)
		accumulator = make_caller(call, columns, folder->reducer->key, sort_memory);
	folder->accumulators = lappend(folder->accumulators, accumulator);
	folder->state_columns =
		list_concat(folder->state_columns, accumulator->state_columns);
	folder->inputs[aggregate->label] =
		lappend(folder->inputs[aggregate->label],
				make_filter_sink(columns, make_ands_implicit(call->aggfilter),
								 accumulator->input));
}

static Folder *
make_folder(const Reduction *reduction, KeyTable *table)
{
	const Reducer *reducer = reduction->reducer;
	const List *aggregates = reducer->fold.aggregates;
	int nlabels = list_length(reducer->labels);
	Folder *folder = palloc0(sizeof(Folder));
	ListCell *lc;

	folder->reducer = reducer;
	folder->table = table;
	folder->inputs = palloc0(sizeof(List *) * nlabels);
	folder->numbered = palloc(sizeof(Batch *) * nlabels);
	for (int label = 0; label < nlabels; label++)
		folder->numbered[label] =
			make_view(list_length(pair_columns(reducer, label)) + 1);
	folder->numbers = make_vector();
	folder->keys = make_view(list_length(reducer->key));
	folder->results = AllocSetContextCreate(
		CurrentMemoryContext, "dsquery fold results", PARTITION_CONTEXT_SIZES);
	foreach(lc, aggregates)
		add_accumulator(folder, lfirst(lc),
						reduction->process->allowance.table_limit /
							list_length(aggregates));
	return folder;
}

static void
reset_states(Folder *folder)
{
	ListCell *lc;

	foreach(lc, folder->accumulators)
		((Accumulator *) lfirst(lc))->reset(lfirst(lc));
}

/* Returns the bytes that the states take. */
static Size
extend_states(Folder *folder)
{
	Size bytes = 0;
	ListCell *lc;

	foreach(lc, folder->accumulators)
		bytes +=
			((Accumulator *) lfirst(lc))->extend(lfirst(lc), table_size(folder->table));
	return bytes;
}

static void
fold_pairs(Folder *folder, int label, const Batch *batch, const int *ids)
{
	Batch *numbered = folder->numbered[label];
	ListCell *lc;

	for (int i = 0; i < batch->nrows; i++)
		folder->numbers.values[i] = Int32GetDatum(ids[i]);
	memcpy(numbered->columns, batch->columns, sizeof(Vector) * batch->ncolumns);
	numbered->columns[batch->ncolumns] = folder->numbers;
	numbered->nrows = batch->nrows;
	foreach(lc, folder->inputs[label])
		sink_put(lfirst(lc), numbered);
}

static void
merge_states(Folder *folder, const Batch *batch, const int *ids)
{
	const Vector *state = &batch->columns[folder->keys->ncolumns];
	ListCell *lc;

	foreach(lc, folder->accumulators)
	{
		Accumulator *accumulator = lfirst(lc);

		accumulator->merge(accumulator, state, ids, batch->nrows);
		state += list_length(accumulator->state_columns);
	}
}

/* Takes in a batch of any lane, and returns the bytes that the states take. */
static Size
absorb(Folder *folder, int lane, const Batch *batch)
{
	const int *ids = table_insert(folder->table, batch);

	extend_states(folder);
	if (lane < list_length(folder->reducer->labels))
		fold_pairs(folder, lane, batch, ids);
	else
		merge_states(folder, batch, ids);
	return extend_states(folder);
}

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

/* Fills the batch from the first key on, and stops early if results are large. */
static void
write_batch(Folder *folder, int first, bool finished, Batch *output)
{
	const Store *keys = folder->table->keys;
	MemoryContext old = MemoryContextSwitchTo(folder->results);
	int row = 0;

	CHECK_FOR_INTERRUPTS();
	store_view(keys, first, Min(keys->nrows - first, BATCH_ROWS), folder->keys);
	memcpy(output->columns, folder->keys->columns, sizeof(Vector) * keys->ncolumns);
	for (int i = keys->ncolumns; i < output->ncolumns; i++)
		output->columns[i].has_nulls = false;
	for (; row < folder->keys->nrows && folder->results->mem_allocated < BATCH_BYTES;
		 row++)
		write_row(folder, first + row, finished, output->columns + keys->ncolumns, row);
	output->nrows = row;
	MemoryContextSwitchTo(old);
}

/* Puts out each key with its results or its states, and forgets the states. */
static void
write_all(Folder *folder, bool finished, Batch *output, Sink *sink)
{
	extend_states(folder);
	for (int first = 0; first < table_size(folder->table); first += output->nrows)
	{
		write_batch(folder, first, finished, output);
		sink_put(sink, output);
		MemoryContextReset(folder->results);
	}
	reset_states(folder);
}

static bool
fold_part(Reduction *reduction, const Part *part, bool may_refuse)
{
	FoldReduction *fold = (FoldReduction *) reduction;

	reduction_begin(reduction, part_total(part).rows);
	for (int lane = 0; lane < list_length(reduction->lanes); lane++)
	{
		Reader *reader = open_reader(part, lane);
		const Batch *batch;

		while ((batch = reader_next(reader)) != NULL)
		{
			if (reduction_overflows(reduction, absorb(fold->folder, lane, batch)) &&
				may_refuse)
			{
				reset_states(fold->folder);
				return false;
			}
		}
	}
	note_memory(reduction->process);
	write_all(fold->folder, true, fold->output, reduction->outputs[0]);
	return true;
}

Reduction *
make_fold(const Reduction *base)
{
	FoldReduction *fold = palloc(sizeof(FoldReduction));
	const Reducer *reducer = base->reducer;

	fold->base = *base;
	fold->base.reduce = fold_part;
	fold->folder = make_folder(base, base->table);
	fold->output =
		make_batch(list_length(reducer->key) + list_length(reducer->fold.aggregates));
	if (may_take(base->process, SHORTCUT_COMBINED) && fold_can_merge(&reducer->fold))
		fold->base.lanes = lappend(
			base->lanes, list_concat_copy(reducer->key, fold->folder->state_columns));
	return &fold->base;
}

static Size
combiner_absorb(Combiner *base, const Batch *batch)
{
	FoldCombiner *combiner = (FoldCombiner *) base;
	Size bytes = absorb(combiner->folder, combiner->label, batch);

	return bytes + table_bytes(base->table);
}

static void
combiner_drain(Combiner *base)
{
	FoldCombiner *combiner = (FoldCombiner *) base;

	write_all(combiner->folder, false, combiner->output, combiner->states);
	table_reset(base->table, table_size(base->table));
}

Combiner *
make_fold_combiner(Reduction *reduction, int label, Sink *pairs, Sink *states)
{
	FoldCombiner *combiner = palloc(sizeof(FoldCombiner));

	init_combiner(&combiner->base, reduction,
				  make_key_table(reduction->reducer->key, false), pairs);
	combiner->base.absorb = combiner_absorb;
	combiner->base.drain = combiner_drain;
	combiner->folder = make_folder(reduction, combiner->base.table);
	combiner->label = label;
	combiner->output = make_batch(list_length(llast(reduction->lanes)));
	combiner->states = states;
	return &combiner->base;
}
