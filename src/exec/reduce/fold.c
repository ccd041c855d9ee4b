/*
 * fold.c
 *	  Runs a fold, in the reducer and as a combiner before the shuffle.
 *
 * A combiner sends states in a lane of their own, until it quits and lets the
 * pairs travel.  The reducer merges the one and folds the other.
 *
 * Several processes merge partial states, as SQL's parallel plans do.  In one process
 * SQL merges nothing, and merging can show: an initial value counts again, or a sum
 * rounds otherwise.  Unless it cannot, a combiner there sends its states just once,
 * and the reducer goes on from them.
 */
#include "postgres.h"

#include "exec/reduce/folder.h"
#include "exec/reduce/reduce.h"
#include "machine/aggregate.h"

/* States that point to more than this for each pair are no better than the pairs. */
#define MAX_BYTES_PER_PAIR 1024

typedef struct FoldReduction
{
	Reduction base;
	Merging merging;
	Folder *folder;
	Batch *output;
} FoldReduction;

typedef struct FoldCombiner
{
	Combiner base;
	Merging merging;
	Folder *folder;
	int label;
	Batch *output;
	Sink *states;
} FoldCombiner;

static Merging
choose_merging(const Process *process, const Fold *fold)
{
	Merging merging = MERGE_PARTIALS;
	ListCell *lc;

	if (!may_take(process, SHORTCUT_COMBINED) || !fold_can_merge(fold))
		return MERGE_NOTHING;
	foreach(lc, process->team.size > 1 ? NIL : fold->aggregates)
	{
		const Aggref *call = ((Aggregate *) lfirst(lc))->call;

		if (!aggregate_can_resume(call))
			return MERGE_NOTHING;
		if (!aggregate_merges_exactly(call))
			merging = MERGE_PREFIX;
	}
	return merging;
}

static bool
fold_lane(FoldReduction *fold, const Part *part, int lane, bool may_refuse)
{
	Reader *reader;
	const Batch *batch;

	if (part_volume(part, lane).rows == 0)
		return true;
	reader = open_reader(part, lane);
	while ((batch = reader_next(reader)) != NULL)
	{
		for (int done = 0; done < batch->nrows;)
		{
			done += folder_absorb(fold->folder, lane, batch, done, may_refuse);
			if (may_refuse &&
				reduction_overflows(&fold->base, folder_bytes(fold->folder)))
				return false;
		}
	}
	return true;
}

/* In one process, the states are of the values that came before the pairs. */
static bool
fold_part(Reduction *reduction, const Part *part, bool may_refuse)
{
	FoldReduction *fold = (FoldReduction *) reduction;
	int nlanes = list_length(reduction->lanes);
	int first =
		reduction->process->team.size > 1 ? 0 : list_length(reduction->reducer->labels);

	reduction_begin(reduction, part_total(part).rows);
	for (int i = 0; i < nlanes; i++)
	{
		if (!fold_lane(fold, part, (first + i) % nlanes, may_refuse))
		{
			note_memory(reduction->process);
			folder_reset(fold->folder);
			return false;
		}
	}
	note_memory(reduction->process);
	folder_write(fold->folder, true, fold->output, reduction->outputs[0]);
	return true;
}

Reduction *
make_fold(const Reduction *base)
{
	FoldReduction *fold = palloc(sizeof(FoldReduction));
	const Reducer *reducer = base->reducer;

	fold->base = *base;
	fold->base.reduce = fold_part;
	fold->merging = choose_merging(base->process, &reducer->fold);
	fold->folder = make_folder(reducer, reducer->fold.aggregates, base->table,
							   fold->merging, base->process->allowance.table_limit);
	fold->output =
		make_batch(list_length(reducer->key) + list_length(reducer->fold.aggregates));
	for (int label = 0;
		 fold->merging != MERGE_NOTHING && label < list_length(reducer->labels);
		 label++)
		fold->base.lanes =
			lappend(fold->base.lanes, folder_state_columns(fold->folder, label));
	return &fold->base;
}

static int
combiner_absorb(Combiner *base, const Batch *batch, int first)
{
	FoldCombiner *combiner = (FoldCombiner *) base;
	int count = folder_absorb(combiner->folder, combiner->label, batch, first, true);

	base->bytes = table_bytes(base->table) + folder_bytes(combiner->folder);
	return count;
}

static void
combiner_drain(Combiner *base)
{
	FoldCombiner *combiner = (FoldCombiner *) base;

	base->quit |= combiner->merging == MERGE_PREFIX ||
				  folder_referenced_bytes(combiner->folder) >
					  (Size) base->absorbed * MAX_BYTES_PER_PAIR;
	folder_write(combiner->folder, false, combiner->output, combiner->states);
	table_reset(base->table, table_size(base->table));
}

static List *
aggregates_over(const Fold *fold, int label)
{
	List *aggregates = NIL;
	ListCell *lc;

	foreach(lc, fold->aggregates)
	{
		if (((Aggregate *) lfirst(lc))->label == label)
			aggregates = lappend(aggregates, lfirst(lc));
	}
	return aggregates;
}

Combiner *
make_fold_combiner(Reduction *reduction, int label, Sink *pairs, Sink *states)
{
	const Reducer *reducer = reduction->reducer;
	FoldCombiner *combiner = palloc(sizeof(FoldCombiner));

	init_combiner(&combiner->base, reduction, make_key_table(reducer->key), pairs);
	combiner->base.absorb = combiner_absorb;
	combiner->base.drain = combiner_drain;
	combiner->merging = ((FoldReduction *) reduction)->merging;
	combiner->folder =
		make_folder(reducer, aggregates_over(&reducer->fold, label),
					combiner->base.table, combiner->merging, combiner->base.limit);
	combiner->label = label;
	combiner->output =
		make_batch(list_length(folder_state_columns(combiner->folder, label)));
	combiner->states = states;
	return &combiner->base;
}
