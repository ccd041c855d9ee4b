/*
 * archive.c
 *	  All the rows that a LOOP_SET has had in one process, however many.
 *
 * The latest are in a ledger.  When that is full, they move to a shelf.  From then on,
 * what is news to the ledger is only a suspect, unless a Bloom filter rules out that
 * the shelf has its key.  At the end of an iteration, the suspects and the shelf's rows
 * with their keys are reduced like any other bags.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "exec/keep/archive.h"
#include "exec/keep/ledger.h"
#include "exec/keep/shelf.h"
#include "exec/reduce/reduce.h"
#include "exec/shuffle/keyset.h"

/* The high bits of a code have chosen the process. */
#define OWNER_BITS 8

typedef enum Lane
{
	LANE_KNOWN,
	LANE_SUSPECTS
} Lane;

struct Archive
{
	Sink sink;
	Process *process;
	const Stream *loop;
	MemoryContext context;
	Ledger *ledger;

	/* All below is made when the ledger is first full. */
	Shelf *shelf;
	Sink shelver;
	uint64 *bloom;
	uint64 bloom_mask;

	Sink sifter;
	Shuffle *suspects; /* NULL if this iteration has none */
	Sink *writer;

	Reduction check;
	Ledger *checker;
	Sink cleared;

	/* While it settles.  Either may be NULL. */
	Sink *news;
	Sink *acquitted; /* takes the suspects that are news */
};

static uint64 *
bloom_word(const Archive *archive, uint64 code)
{
	return &archive->bloom[code >> 24 & archive->bloom_mask];
}

static void
shelve(Sink *sink, const Batch *batch)
{
	Archive *archive = sink_owner(Archive, shelver, sink);
	uint64 codes[BATCH_ROWS];

	key_codes(archive->ledger->table->shape, batch->columns, batch->nrows, codes);
	for (int row = 0; row < batch->nrows; row++)
		*bloom_word(archive, codes[row]) |= bloom_bits(codes[row]);
	sink_put(shelf_sink(archive->shelf), batch);
	archive->process->counters.loops[archive->loop->loop->id].shelved += batch->nrows;
}

/* ---------------------------------------------------------------- suspects */

static Sink *
open_lane(const Archive *archive, Lane lane)
{
	MemoryContext old = MemoryContextSwitchTo(archive->suspects->context);
	Sink *writer = open_writer(archive->suspects, lane, archive->ledger->table->shape);

	MemoryContextSwitchTo(old);
	return writer;
}

static Sink *
open_suspects(Archive *archive, int partition_bits)
{
	if (archive->suspects == NULL)
	{
		archive->suspects = make_local_shuffle(
			archive->check.lanes, archive->process->pool, partition_bits, OWNER_BITS);
		archive->writer = open_lane(archive, LANE_SUSPECTS);
	}
	return archive->writer;
}

/* Tells the news that are certain from the suspects. */
static void
sift(Sink *sink, const Batch *batch)
{
	Archive *archive = sink_owner(Archive, sifter, sink);
	uint64 codes[BATCH_ROWS];
	int rows[2][BATCH_ROWS];
	int counts[2] = {0, 0};

	key_codes(archive->ledger->table->shape, batch->columns, batch->nrows, codes);
	for (int row = 0; row < batch->nrows; row++)
	{
		bool is_suspect =
			(~*bloom_word(archive, codes[row]) & bloom_bits(codes[row])) == 0;

		rows[is_suspect][counts[is_suspect]++] = row;
	}
	if (archive->news)
		sink_put_rows(archive->news, batch, rows[false], counts[false],
					  archive->context);
	if (counts[true] > 0)
		sink_put_rows(open_suspects(archive, 0), batch, rows[true], counts[true],
					  archive->context);
}

static void
put_cleared(Sink *sink, const Batch *batch)
{
	Archive *archive = sink_owner(Archive, cleared, sink);

	sink_put(&archive->shelver, batch);
	if (archive->news)
		sink_put(archive->news, batch);
}

static bool
enter_lane(Archive *archive, const Part *part, Lane lane, bool may_refuse)
{
	Ledger *checker = archive->checker;
	Reader *reader = open_reader(part, lane);
	const Batch *batch;

	while ((batch = reader_next(reader)) != NULL)
	{
		sink_put(&checker->sink, batch);
		if (may_refuse &&
			reduction_overflows(&archive->check,
								ledger_bytes(checker) - table_bytes(checker->table)))
			return false;
	}
	return true;
}

static bool
check_part(Reduction *reduction, const Part *part, bool may_refuse)
{
	Archive *archive = sink_owner(Archive, check, reduction);

	if (part_volume(part, LANE_SUSPECTS).rows == 0)
		return true;
	ledger_reset(archive->checker);
	if (!enter_lane(archive, part, LANE_KNOWN, may_refuse))
		return false;
	ledger_report(archive->checker, NULL);
	if (!enter_lane(archive, part, LANE_SUSPECTS, may_refuse))
		return false;
	ledger_report(archive->checker, archive->acquitted);
	return true;
}

static void
check_suspects(Archive *archive)
{
	Shuffle *suspects = archive->suspects;
	Part whole = shuffle_whole(suspects);
	Sink *known = open_lane(archive, LANE_KNOWN);

	close_writer(archive->writer);
	shelf_fetch(archive->shelf, &whole, LANE_SUSPECTS, known);
	close_writer(known);
	for (int i = 0; i < suspects->npartitions; i++)
	{
		Part part = shuffle_part(suspects, i);

		reduce_part(&archive->check, &part, true);
	}
	shuffle_destroy(suspects, true);
	archive->suspects = NULL;
}

/* ---------------------------------------------------------------- spilling */

static void
prepare_shelf(Archive *archive)
{
	Process *process = archive->process;
	List *columns = archive->loop->columns;
	MemoryContext old = MemoryContextSwitchTo(archive->context);
	Size size = pg_prevpower2_size_t(process->allowance.table_limit);

	archive->shelf = make_shelf(process, columns, loop_key(archive->loop));
	archive->bloom = palloc_extended(size, MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	archive->bloom_mask = size / sizeof(uint64) - 1;
	archive->checker = make_ledger(archive->loop);
	archive->check = (Reduction){
		.process = process,
		.reducer = make_reducer(REDUCER_AUTOMATON, "news", loop_key(archive->loop)),
		.counters = palloc0(sizeof(ReducerCounters)),
		.table = archive->checker->table,
		.lanes = list_make2(columns, columns),
		.reduce = check_part,
		.quota = process->appetite.quota};
	MemoryContextSwitchTo(old);
}

static pg_noinline void
empty_ledger(Archive *archive)
{
	note_memory(archive->process);
	if (archive->shelf == NULL)
		prepare_shelf(archive);
	ledger_recall(archive->ledger, &archive->shelver);
	ledger_report(
		archive->ledger,
		open_suspects(archive, archive->process->allowance.max_partition_bits));
	ledger_reset(archive->ledger);
}

static void
archive_put(Sink *sink, const Batch *batch)
{
	Archive *archive = (Archive *) sink;

	archive->ledger->sink.put(&archive->ledger->sink, batch);
	if (ledger_bytes(archive->ledger) > archive->process->allowance.budget / 2 ||
		table_size(archive->ledger->table) > PG_INT32_MAX / 8)
		empty_ledger(archive);
}

/* ------------------------------------------------------------- the outside */

Archive *
make_archive(Process *process, const Stream *loop)
{
	Archive *archive = palloc(sizeof(Archive));

	*archive = (Archive){.sink = {archive_put},
						 .process = process,
						 .loop = loop,
						 .context = CurrentMemoryContext,
						 .ledger = make_ledger(loop),
						 .shelver = {shelve},
						 .sifter = {sift},
						 .cleared = {put_cleared}};
	return archive;
}

Sink *
archive_sink(Archive *archive)
{
	return &archive->sink;
}

/*
 * Suspects from earlier in the iteration are in no filter, and may equal any news.
 * Those that stay in the ledger are not shelved, lest a key pile up there with each new
 * value.
 */
void
archive_settle(Archive *archive, Sink *sink)
{
	archive->news = sink;
	archive->acquitted = archive->suspects ? &archive->cleared : sink;
	if (archive->suspects)
		empty_ledger(archive);
	else
		ledger_report(archive->ledger, archive->shelf ? &archive->sifter : sink);
	if (archive->suspects)
		check_suspects(archive);
}

void
archive_read(const Archive *archive, Sink *sink)
{
	if (archive->shelf)
		shelf_read(archive->shelf, sink);
	ledger_recall(archive->ledger, sink);
}

void
archive_clear(Archive *archive)
{
	Assert(archive->suspects == NULL);
	ledger_reset(archive->ledger);
	if (archive->shelf && shelf_rows(archive->shelf) > 0)
	{
		shelf_clear(archive->shelf);
		memset(archive->bloom, 0, sizeof(uint64) * (archive->bloom_mask + 1));
	}
}
