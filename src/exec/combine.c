/*
 * combine.c
 *	  When a combiner drains and when it quits; the combiner that drops repeats.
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
init_combiner(Combiner *combiner, Reduction *reduction, KeyTable *table, Sink *pairs)
{
	*combiner = (Combiner){.sink = {combiner_put},
						   .table = table,
						   .pairs = pairs,
						   .counters = reduction->counters,
						   .limit = reduction->process->allowance.table_limit / 2};
}

static Size
pass_firsts(Combiner *combiner, const Batch *batch)
{
	KeyTable *table = combiner->table;

	table_insert(table, batch);
	combiner->dropped += batch->nrows - table->nadded;
	sink_put(combiner->pairs, batch_gather(((RepeatDropper *) combiner)->firsts, batch,
										   table->added, table->nadded));
	return table_bytes(table);
}

static void
forget_keys(Combiner *combiner)
{
	table_reset(combiner->table, table_size(combiner->table));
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

	if (!may_take(reduction->process, SHORTCUT_COMBINED) ||
		!label_is_idempotent(reducer, label))
		return NULL;
	dropper = palloc(sizeof(RepeatDropper));
	init_combiner(&dropper->combiner, reduction,
				  reducer->kind == REDUCER_JOINER ? make_image_table(columns)
												  : make_key_table(reducer->key, false),
				  pairs);
	dropper->combiner.absorb = pass_firsts;
	dropper->combiner.drain = forget_keys;
	dropper->firsts = make_batch(list_length(columns));
	return &dropper->combiner;
}
