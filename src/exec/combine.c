/*
 * combine.c
 *	  When a combiner drains and when it quits; the combiner of finite machines.
 */
#include "postgres.h"

#include "exec/reduce.h"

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
combiner_put(Sink *sink, const Batch *batch)
{
	Combiner *combiner = (Combiner *) sink;
	Size bytes;

	if (combiner->quit)
	{
		sink_put(combiner->pairs, batch);
		return;
	}
	bytes = combiner->absorb(combiner, batch);
	combiner->absorbed += batch->nrows;
	combiner->counters->shortcuts |= SHORTCUT_COMBINED;
	if (bytes <= combiner->limit &&
		table_size(combiner->table) + BATCH_ROWS <= MAX_COMBINER_KEYS)
		return;
	combiner->quit =
		(double) combiner->absorbed < MIN_GAIN * table_size(combiner->table);
	if (combiner->quit)
		combiner->counters->shortcuts |= SHORTCUT_COMBINER_QUIT;
	combiner->absorbed = 0;
	combiner->drain(combiner);
}

/* The caller supplies absorb and drain. */
void
init_combiner(Combiner *combiner, Reduction *reduction, Sink *pairs)
{
	*combiner = (Combiner){.sink = {combiner_put},
						   .table = make_key_table(reduction->reducer->key, false),
						   .pairs = pairs,
						   .counters = reduction->counters,
						   .limit = reduction->process->allowance.table_limit / 2};
}

static Size
pass_firsts(Combiner *combiner, const Batch *batch)
{
	KeyTable *table = combiner->table;

	table_insert(table, batch);
	sink_put(combiner->pairs, batch_gather(((RepeatDropper *) combiner)->firsts, batch,
										   table->added, table->nadded));
	return table_bytes(table);
}

static void
forget_keys(Combiner *combiner)
{
	table_reset(combiner->table, table_size(combiner->table));
}

/* For an idempotent label: only the first pair with each key goes on. */
Combiner *
make_repeat_dropper(Reduction *reduction, int label, Sink *pairs)
{
	RepeatDropper *dropper = palloc(sizeof(RepeatDropper));

	init_combiner(&dropper->combiner, reduction, pairs);
	dropper->combiner.absorb = pass_firsts;
	dropper->combiner.drain = forget_keys;
	dropper->firsts = make_batch(list_length(list_nth(reduction->lanes, label)));
	return &dropper->combiner;
}
