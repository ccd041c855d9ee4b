/*
 * shelf.c
 *	  Any number of rows, of which one process fetches those of some keys.
 *
 * Rows lie in a pile until a few keys are asked for.  Then they are sorted by their
 * keys' codes into a run, whose chunks have bookmarks.  A run takes in the runs before
 * it that are not much larger, so there are logarithmically many.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "exec/keep/shelf.h"
#include "exec/reduce/reduce.h"
#include "exec/sort/sort.h"

/* A search reads a chunk, which costs as much as reading so many rows in their turn. */
#define ROWS_PER_SEARCH 256

/* Each run has at least so many times the rows of the next. */
#define RUN_RATIO 4

/* The bookmarks of a run may take this part of the room for a table. */
#define BOOKMARK_SHARE 8

typedef struct Section
{
	int64 first_code;
	Bookmark mark;
} Section;

typedef struct SortedRun
{
	Part rows; /* each followed by its code */
	int64 nrows;
	Section *sections;
	int nsections;
} SortedRun;

struct Shelf
{
	Process *process;
	MemoryContext context;
	Pile *unsorted;
	List *runs; /* the largest first */

	List *coded;	  /* a lane of the rows and their codes */
	Batch *view;	  /* of such rows */
	Batch *code_view; /* of codes alone */
	Array slice;
	SortBuffer *buffer; /* NULL until it is needed */

	const KeyShape *key;
	KeyTable *wanted; /* the codes of the keys, which may themselves be wide */
	Array codes;	  /* the same, in ascending order */
};

/* Passes rows on: with their codes, without them, or if they are wanted. */
typedef struct Handler
{
	Sink sink;
	Shelf *shelf;
	Sink *next;
} Handler;

Shelf *
make_shelf(Process *process, List *columns, const List *key)
{
	Shelf *shelf = palloc(sizeof(Shelf));
	Column *code = make_column("code", INT8OID, -1, InvalidOid);
	List *coded = lappend(list_copy(columns), code);

	*shelf = (Shelf){.process = process,
					 .context = CurrentMemoryContext,
					 .unsorted = make_pile(process, columns),
					 .coded = list_make1(coded),
					 .view = make_view(list_length(coded)),
					 .code_view = make_view(1),
					 .slice = make_array(),
					 .key = make_key_shape(key),
					 .wanted = make_key_table(list_make1(code)),
					 .codes = make_array()};
	return shelf;
}

Sink *
shelf_sink(Shelf *shelf)
{
	return &shelf->unsorted->sink;
}

int64
shelf_rows(const Shelf *shelf)
{
	int64 nrows = shelf->unsorted->nrows;
	ListCell *lc;

	foreach(lc, shelf->runs)
		nrows += ((SortedRun *) lfirst(lc))->nrows;
	return nrows;
}

bool
is_worth_searching(int64 nrows, int64 nkeys)
{
	return nkeys * ROWS_PER_SEARCH < nrows;
}

static void
drop_last_run(Shelf *shelf)
{
	shuffle_destroy(((SortedRun *) llast(shelf->runs))->rows.shuffle, true);
	shelf->runs = list_delete_last(shelf->runs);
}

void
shelf_clear(Shelf *shelf)
{
	pile_clear(shelf->unsorted);
	while (shelf->runs != NIL)
		drop_last_run(shelf);
}

/* ----------------------------------------------------------------- reading */

static const int64 *
codes_of(const Batch *coded)
{
	return (const int64 *) coded->columns[coded->ncolumns - 1].values;
}

static void
add_codes(Sink *sink, const Batch *batch)
{
	Handler *handler = (Handler *) sink;
	Batch *view = handler->shelf->view;
	uint64 codes[BATCH_ROWS];

	key_codes(handler->shelf->key, batch->columns, batch->nrows, codes);
	memcpy(view->columns, batch->columns, sizeof(Vector) * batch->ncolumns);
	view->columns[batch->ncolumns] = (Vector){.values = (Datum *) codes};
	view->nrows = batch->nrows;
	sink_put(handler->next, view);
}

static void
drop_codes(Sink *sink, const Batch *coded)
{
	Handler *handler = (Handler *) sink;
	Batch *view = handler->shelf->unsorted->view;

	memcpy(view->columns, coded->columns, sizeof(Vector) * view->ncolumns);
	view->nrows = coded->nrows;
	sink_put(handler->next, view);
}

/* A batch of the codes of its keys, for which the caller gives the room. */
static const Batch *
view_codes(const Shelf *shelf, const Batch *batch, uint64 *codes)
{
	key_codes(shelf->key, batch->columns, batch->nrows, codes);
	shelf->code_view->columns[0] = (Vector){.values = (Datum *) codes};
	shelf->code_view->nrows = batch->nrows;
	return shelf->code_view;
}

static void
pass_wanted(Sink *sink, const Batch *batch)
{
	Handler *handler = (Handler *) sink;
	uint64 codes[BATCH_ROWS];
	const int *ids =
		table_find(handler->shelf->wanted, view_codes(handler->shelf, batch, codes));
	int rows[BATCH_ROWS];
	int count = 0;

	for (int row = 0; row < batch->nrows; row++)
	{
		rows[count] = row;
		count += ids[row] != NO_KEY;
	}
	sink_put_rows(handler->next, batch, rows, count, handler->shelf->context);
}

static void
read_run(const Shelf *shelf, const SortedRun *run, Sink *sink)
{
	Handler dropper = {{drop_codes}, (Shelf *) shelf, sink};

	read_until(&run->rows, 0, &dropper.sink, shelf->process->appetite.quota);
}

void
shelf_read(const Shelf *shelf, Sink *sink)
{
	ListCell *lc;

	foreach(lc, shelf->runs)
		read_run(shelf, lfirst(lc), sink);
	pile_read(shelf->unsorted, sink);
}

/* ----------------------------------------------------------------- sorting */

/* A long run has several chunks in each section, so that its bookmarks stay few. */
static void
find_sections(const Shelf *shelf, SortedRun *run)
{
	Size most =
		shelf->process->allowance.table_limit / BOOKMARK_SHARE / sizeof(Section);
	int64 spacing = run->nrows / (int64) most;
	Reader *reader = open_reader(&run->rows, 0);
	Array sections = make_array();
	int64 position = 0;

	for (int64 due = 0; position < run->nrows;)
	{
		Bookmark mark;
		bool is_due = reader_mark(reader, &mark) && position >= due;
		const Batch *batch = reader_next(reader);

		if (is_due)
		{
			run->sections =
				array_reserve(&sections, sizeof(Section) * (run->nsections + 1));
			run->sections[run->nsections++] = (Section){codes_of(batch)[0], mark};
			due = position + spacing;
		}
		position += batch->nrows;
	}
}

/* The rows of the pile and of the runs that go with them, which are all given up. */
static Shuffle *
take_unsorted(Shelf *shelf)
{
	Shuffle *rows = make_local_shuffle(shelf->coded, shelf->process->pool, 0, 0);
	MemoryContext old = MemoryContextSwitchTo(rows->context);
	Handler coder = {{add_codes}, shelf, open_writer(rows, 0, NULL)};
	int64 nrows = shelf->unsorted->nrows;

	pile_read(shelf->unsorted, &coder.sink);
	pile_clear(shelf->unsorted);
	while (shelf->runs != NIL &&
		   ((SortedRun *) llast(shelf->runs))->nrows < RUN_RATIO * nrows)
	{
		const SortedRun *run = llast(shelf->runs);

		nrows += run->nrows;
		part_read(&run->rows, 0, coder.next);
		drop_last_run(shelf);
	}
	close_writer(coder.next);
	MemoryContextSwitchTo(old);
	return rows;
}

/* It lives in the memory of its shuffle. */
static SortedRun *
make_run(Shelf *shelf)
{
	Part unsorted = shuffle_whole(take_unsorted(shelf));
	Shuffle *sorted = make_local_shuffle(shelf->coded, shelf->process->pool, 0, 0);
	MemoryContext old = MemoryContextSwitchTo(sorted->context);
	SortedRun *run = palloc0(sizeof(SortedRun));
	Sink *writer;

	sorted->in_order = true;
	writer = open_writer(sorted, 0, NULL);
	sort_part(shelf->process, shelf->buffer, &unsorted, writer);
	shuffle_destroy(unsorted.shuffle, true);
	run->rows = shuffle_whole(sorted);
	run->nrows = close_writer(writer).rows;
	find_sections(shelf, run);
	MemoryContextSwitchTo(old);
	return run;
}

static void
sort_pile(Shelf *shelf)
{
	const List *columns = linitial(shelf->coded);
	MemoryContext old = MemoryContextSwitchTo(shelf->context);
	SortedRun *run;

	if (shelf->buffer == NULL)
		shelf->buffer = make_sort_buffer(
			columns,
			make_row_order(columns,
						   list_make1(ascending(columns, list_length(columns) - 1))));
	run = make_run(shelf);
	shelf->runs = lappend(shelf->runs, run);
	MemoryContextSwitchTo(old);
}

/* --------------------------------------------------------------- searching */

/* The last one that begins before any row with that code, or the first. */
static const Section *
find_section(const SortedRun *run, int64 code)
{
	int low = 0;

	for (int high = run->nsections; high - low > 1;)
	{
		int middle = low + (high - low) / 2;

		if (run->sections[middle].first_code < code)
			low = middle;
		else
			high = middle;
	}
	return &run->sections[low];
}

/* The first row whose code is not less. */
static int
find_row(const Batch *batch, int64 code)
{
	int low = 0;

	for (int high = batch->nrows; low < high;)
	{
		int middle = (low + high) / 2;

		if (codes_of(batch)[middle] < code)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Goes on from the batch, and returns the first that has a greater code, or NULL. */
static const Batch *
put_rows_of(Shelf *shelf, int64 code, Reader *reader, const Batch *batch, Sink *sink)
{
	for (; batch != NULL; batch = reader_next(reader))
	{
		int first = find_row(batch, code);
		int end = first;

		while (end < batch->nrows && codes_of(batch)[end] == code)
			end++;
		sink_put(sink, batch_slice(&shelf->slice, batch, first, end - first));
		if (end < batch->nrows)
			break;
	}
	return batch;
}

static void
search_run(Shelf *shelf, const SortedRun *run, Sink *sink)
{
	const int64 *codes = shelf->codes.data;
	Handler dropper = {{drop_codes}, shelf, sink};
	Reader *reader = open_reader(&run->rows, 0);
	const Batch *batch = NULL;

	note_kernel(KERNEL_SHELF_SEARCH);
	for (int i = 0; i < table_size(shelf->wanted); i++)
	{
		if (batch == NULL || codes_of(batch)[batch->nrows - 1] < codes[i])
		{
			reader_resume(reader, find_section(run, codes[i])->mark);
			batch = reader_next(reader);
		}
		batch = put_rows_of(shelf, codes[i], reader, batch, &dropper.sink);
	}
}

static int
compare_codes(const void *a, const void *b)
{
	return (*(const int64 *) a > *(const int64 *) b) -
		   (*(const int64 *) a < *(const int64 *) b);
}

static void
sort_codes(Shelf *shelf)
{
	const Store *wanted = shelf->wanted->keys;
	Size size = sizeof(int64) * wanted->nrows;

	memcpy(array_reserve(&shelf->codes, size), wanted->columns[0].values, size);
	qsort(shelf->codes.data, wanted->nrows, sizeof(int64), compare_codes);
}

/* False if they do not fit in memory. */
static bool
list_wanted(Shelf *shelf, const Part *wanted, int lane)
{
	Reader *reader = open_reader(wanted, lane);
	const Batch *batch;
	uint64 codes[BATCH_ROWS];

	table_reset(shelf->wanted, 0);
	while ((batch = reader_next(reader)) != NULL)
	{
		table_insert(shelf->wanted, view_codes(shelf, batch, codes));
		if (table_bytes(shelf->wanted) > shelf->process->allowance.table_limit)
			return false;
	}
	return true;
}

void
shelf_fetch(Shelf *shelf, const Part *wanted, int lane, Sink *sink)
{
	Handler filter = {{pass_wanted}, shelf, sink};
	bool is_sorted = false;
	ListCell *lc;

	if (!list_wanted(shelf, wanted, lane))
	{
		shelf_read(shelf, sink);
		return;
	}
	if (table_size(shelf->wanted) == 0)
		return;
	if (is_worth_searching(shelf->unsorted->nrows, table_size(shelf->wanted)))
		sort_pile(shelf);
	foreach(lc, shelf->runs)
	{
		const SortedRun *run = lfirst(lc);

		if (!is_worth_searching(run->nrows, table_size(shelf->wanted)))
		{
			read_run(shelf, run, &filter.sink);
			continue;
		}
		if (!is_sorted)
			sort_codes(shelf);
		is_sorted = true;
		search_run(shelf, run, sink);
	}
	pile_read(shelf->unsorted, &filter.sink);
}
