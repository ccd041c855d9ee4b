/*
 * archive.c
 *	  All the rows that a LOOP_SET has had in one process, however many.
 *
 * The latest are in a ledger.  When that is full, they move to a shelf.  From then on,
 * what is news to the ledger is only a suspect, unless a summary of the shelf
 * rules out its key.  At the end of an iteration, the suspects and the shelf's rows
 * with their keys are reduced like any other bags.
 */
#include "postgres.h"

#include "exec/keep/archive.h"
#include "exec/keep/ledger.h"
#include "exec/keep/shelf.h"
#include "exec/keep/summary.h"
#include "exec/reduce/reduce.h"

/* The high bits of a code have chosen the process. */
#define OWNER_BITS 8

/* A shelf with extremes may grow by this factor before outdated values are dropped. */
#define WEEDING_RATIO 3

typedef enum Lane
{
	LANE_KNOWN,
	LANE_SUSPECTS
} Lane;

/* Suspects, and the shelf's rows to compare them with. */
typedef struct Docket
{
	Shuffle *shuffle;
	Sink *writers[LANE_SUSPECTS + 1];
} Docket;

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
	int64 nweeded; /* the rows that it had when it was last weeded */
	Summary *summary;

	Sink sifter;
	Docket *suspects; /* NULL if this iteration has none */
	Docket *small;	  /* outlasts iterations, lest each make a file; or NULL */

	Reduction check;
	Ledger *checker;
	Sink cleared;

	/* While it settles.  Either may be NULL. */
	Sink *news;
	Sink *acquitted; /* takes the suspects that are news */
};

static void
shelve(Sink *sink, const Batch *batch)
{
	Archive *archive = sink_owner(Archive, shelver, sink);

	summary_add(archive->summary, batch);
	sink_put(shelf_sink(archive->shelf), batch);
	archive->process->counters.loops[archive->loop->loop->id].shelved += batch->nrows;
}

/* ---------------------------------------------------------------- suspects */

/* It lives in the memory of its shuffle. */
static Docket *
make_docket(const Archive *archive, int partition_bits)
{
	Shuffle *shuffle = make_local_shuffle(archive->check.lanes, archive->process->pool,
										  partition_bits, OWNER_BITS);
	MemoryContext old = MemoryContextSwitchTo(shuffle->context);
	Docket *docket = palloc(sizeof(Docket));

	docket->shuffle = shuffle;
	for (Lane lane = LANE_KNOWN; lane <= LANE_SUSPECTS; lane++)
		docket->writers[lane] =
			open_writer(shuffle, lane, archive->ledger->table->shape);
	MemoryContextSwitchTo(old);
	return docket;
}

static Sink *
expect_many_suspects(Archive *archive)
{
	if (archive->suspects == NULL)
		archive->suspects =
			make_docket(archive, archive->process->allowance.max_partition_bits);
	return archive->suspects->writers[LANE_SUSPECTS];
}

static Sink *
expect_few_suspects(Archive *archive)
{
	if (archive->small == NULL)
		archive->small = make_docket(archive, 0);
	archive->suspects = archive->small;
	return archive->suspects->writers[LANE_SUSPECTS];
}

/* Tells the news that are certain from the suspects. */
static void
sift(Sink *sink, const Batch *batch)
{
	Archive *archive = sink_owner(Archive, sifter, sink);
	bool is_suspect[BATCH_ROWS];
	int rows[2][BATCH_ROWS];
	int counts[2] = {0, 0};

	summary_test(archive->summary, batch, is_suspect);
	for (int row = 0; row < batch->nrows; row++)
		rows[is_suspect[row]][counts[is_suspect[row]]++] = row;
	if (archive->news)
		sink_put_rows(archive->news, batch, rows[false], counts[false],
					  archive->context);
	if (counts[true] > 0)
		sink_put_rows(expect_few_suspects(archive), batch, rows[true], counts[true],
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
	const Docket *docket = archive->suspects;
	Part whole = shuffle_whole(docket->shuffle);

	flush_writer(docket->writers[LANE_SUSPECTS]);
	shelf_fetch(archive->shelf, &whole, LANE_SUSPECTS, docket->writers[LANE_KNOWN]);
	flush_writer(docket->writers[LANE_KNOWN]);
	for (int i = 0; i < docket->shuffle->npartitions; i++)
	{
		Part part = shuffle_part(docket->shuffle, i);

		reduce_part(&archive->check, &part, true);
	}
	if (docket == archive->small)
		shuffle_clear(docket->shuffle);
	else
		shuffle_destroy(docket->shuffle, true);
	archive->suspects = NULL;
}

/* ---------------------------------------------------------------- spilling */

static void
prepare_shelf(Archive *archive)
{
	Process *process = archive->process;
	List *columns = archive->loop->columns;
	MemoryContext old = MemoryContextSwitchTo(archive->context);

	archive->shelf = make_shelf(process, columns, loop_key(archive->loop));
	archive->summary =
		make_summary(archive->ledger->table->shape, process->allowance.table_limit);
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
	ledger_report(archive->ledger, expect_many_suspects(archive));
	ledger_reset(archive->ledger);
}

/* Keeps only the best values of each key, as if all rows were suspects. */
static pg_noinline void
weed_shelf(Archive *archive)
{
	shelf_read(archive->shelf, expect_many_suspects(archive));
	shelf_clear(archive->shelf);
	archive->acquitted = shelf_sink(archive->shelf);
	check_suspects(archive);
	archive->nweeded = shelf_rows(archive->shelf);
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
 * Suspects from earlier in the iteration are in no summary, and may equal any news.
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
	if (archive->shelf && archive->loop->loop->extremes != NIL &&
		shelf_rows(archive->shelf) > WEEDING_RATIO * archive->nweeded)
		weed_shelf(archive);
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
		archive->nweeded = 0;
		summary_clear(archive->summary);
	}
	if (archive->small)
		shuffle_destroy(archive->small->shuffle, true);
	archive->small = NULL;
}
