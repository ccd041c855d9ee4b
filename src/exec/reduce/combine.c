/*
 * combine.c
 *	  When a combiner drains and when it quits; the combiner that drops repeats.
 */
#include "postgres.h"

#include "exec/reduce/reduce.h"

/* A combiner is worth having only while its table is in the cache. */
#define MAX_COMBINER_KEYS (32 * 1024)

/* The pairs that it must take in for each that it sends on. */
#define MIN_GAIN 1.5

typedef struct RepeatDropper
{
	Combiner combiner;
	Batch *firsts;
} RepeatDropper;

static void
drain_if_full(Combiner *combiner)
{
	int nkeys = table_size(combiner->table);

	if (combiner->bytes <= combiner->limit && nkeys + BATCH_ROWS <= MAX_COMBINER_KEYS)
		return;
	note_memory(combiner->reduction->process);
	combiner->quit = (double) combiner->absorbed < MIN_GAIN * nkeys;
	combiner->drain(combiner);
	combiner->absorbed = 0;
	if (combiner->quit)
		combiner->reduction->counters->shortcuts |= SHORTCUT_COMBINER_QUIT;
}

static void
combiner_put(Sink *sink, const Batch *batch)
{
	Combiner *combiner = (Combiner *) sink;
	int done = 0;

	while (done < batch->nrows && !combiner->quit)
	{
		int count = combiner->absorb(combiner, batch, done);

		done += count;
		combiner->absorbed += count;
		combiner->reduction->counters->shortcuts |= SHORTCUT_COMBINED;
		drain_if_full(combiner);
	}
	if (done < batch->nrows)
		sink_put(combiner->pairs,
				 batch_slice(&combiner->rest, batch, done, batch->nrows - done));
}

/* The caller supplies absorb and drain. */
void
init_combiner(Combiner *combiner, Reduction *reduction, KeyTable *table, Sink *pairs)
{
	*combiner = (Combiner){.sink = {combiner_put},
						   .table = table,
						   .pairs = pairs,
						   .rest = make_array(),
						   .reduction = reduction,
						   .limit = reduction->process->allowance.table_limit / 2};
}

static int
pass_firsts(Combiner *combiner, const Batch *batch, int first)
{
	KeyTable *table = combiner->table;

	Assert(first == 0);
	table_insert(table, batch);
	combiner->dropped += batch->nrows - table->nadded;
	combiner->bytes = table_bytes(table);
	sink_put(combiner->pairs, batch_gather(((RepeatDropper *) combiner)->firsts, batch,
										   table->added, table->nadded));
	return batch->nrows;
}

static void
forget_keys(Combiner *combiner)
{
	table_reset(combiner->table, table_size(combiner->table));
}

bool
may_drop_repeats(const Reduction *reduction, int label)
{
	return may_take(reduction->process, SHORTCUT_COMBINED) &&
		   label_is_idempotent(reduction->reducer, label);
}

/*
 * Lets only the first of pairs that are alike go on, or is NULL if the label's
 * repeats matter.  A finite machine sees only the key, and a joiner the whole pair.
 */
Combiner *
make_repeat_dropper(Reduction *reduction, int label, Sink *pairs)
{
	const Reducer *reducer = reduction->reducer;
	const List *columns = list_nth(reduction->lanes, label);
	RepeatDropper *dropper;

	if (!may_drop_repeats(reduction, label))
		return NULL;
	if (reduction->multiplies)
		return make_repeat_filter(reduction, label, pairs);
	dropper = palloc(sizeof(RepeatDropper));
	init_combiner(&dropper->combiner, reduction,
				  reducer_system(reducer) ? make_key_table(reducer->key)
										  : make_image_table(columns),
				  pairs);
	dropper->combiner.absorb = pass_firsts;
	dropper->combiner.drain = forget_keys;
	dropper->firsts = make_batch(list_length(columns));
	return &dropper->combiner;
}
