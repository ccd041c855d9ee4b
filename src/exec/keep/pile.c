/*
 * pile.c
 *	  Any number of rows that one process reads again in the order in which they came.
 */
#include "postgres.h"

#include "exec/keep/pile.h"

/* A loop has several piles.  Beyond the cache, packed rows are the quicker anyway. */
#define PILE_SHARE 4
#define MAX_STORE_BYTES ((Size) 1024 * 1024)

static void
read_latest(const Pile *pile, Sink *sink)
{
	int nrows = pile->latest->nrows;

	for (int first = 0; first < nrows; first += BATCH_ROWS)
	{
		store_view(pile->latest, first, Min(nrows - first, BATCH_ROWS), pile->view);
		sink_put(sink, pile->view);
	}
}

static pg_noinline void
make_room(Pile *pile)
{
	if (pile->earlier == NULL)
	{
		MemoryContext old;

		pile->earlier = make_local_shuffle(pile->lanes, pile->process->pool, 0, 0);
		pile->earlier->in_order = true;
		old = MemoryContextSwitchTo(pile->earlier->context);
		pile->writer = open_writer(pile->earlier, 0, NULL);
		MemoryContextSwitchTo(old);
	}
	read_latest(pile, pile->writer);
	flush_writer(pile->writer);
	store_reset(pile->latest);
}

/* Rows without columns take no bytes, but a store counts them in an int. */
static void
pile_put(Sink *sink, const Batch *batch)
{
	Pile *pile = (Pile *) sink;

	store_append_all(pile->latest, batch);
	pile->nrows += batch->nrows;
	if (store_bytes(pile->latest) + pile->latest->nrows >
		Min(pile->process->allowance.table_limit / PILE_SHARE, MAX_STORE_BYTES))
		make_room(pile);
}

Pile *
make_pile(Process *process, List *columns)
{
	Pile *pile = palloc(sizeof(Pile));

	*pile = (Pile){.sink = {pile_put},
				   .process = process,
				   .lanes = list_make1(columns),
				   .latest = make_store(columns),
				   .view = make_view(list_length(columns))};
	return pile;
}

void
pile_read(const Pile *pile, Sink *sink)
{
	if (pile->earlier)
	{
		Part whole = shuffle_whole(pile->earlier);

		read_until(&whole, 0, sink, pile->process->appetite.quota);
	}
	read_latest(pile, sink);
}

void
pile_clear(Pile *pile)
{
	if (pile->earlier)
		shuffle_destroy(pile->earlier, true);
	pile->earlier = NULL;
	pile->nrows = 0;
	store_reset(pile->latest);
}
