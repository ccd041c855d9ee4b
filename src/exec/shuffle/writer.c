/*
 * writer.c
 *	  Appends rows to the partitions of a shuffle's lane.
 *
 * A first loop finds each row its place, and pack_rows() then fills the places
 * a column at a time.  Rows have no bitmap of NULLs until the first NULL comes.
 */
#include "postgres.h"

#include "exec/shuffle/bounds.h"
#include "exec/shuffle/shuffle.h"

/* The free space in the middle of a partition's open chunk. */
typedef struct Gap
{
	char *front;
	char *back;
} Gap;

typedef struct Writer
{
	Sink sink;
	Shuffle *shuffle;
	int lane;
	const KeyShape *key;
	Layout *layout;
	bool has_nulls;
	int nopen; /* a chunk for each partition; just one for a spool */
	Gap *gaps;
	ChunkLink *chunks;
	uint32 nsealed;
	Volume written;
} Writer;

/* A Distance must reach from a chunk's first row to its end. */
#define MAX_CHUNK_SIZE ((Size) PG_UINT32_MAX)

/* Unless order matters the newest chunk comes first, which leaves the others alone. */
static void
keep(Shuffle *shuffle, ChunkList *list, Chunk *chunk, ChunkLink link)
{
	ChunkLink *place = &list->in_memory;

	if (shuffle->in_order && place->size > 0)
		place = &((Chunk *) pool_pointer(shuffle->pool, list->last))->next;
	chunk->next = *place;
	*place = link;
	list->last = link.position;
}

static void
spill(Shuffle *shuffle, ChunkList *list, Chunk *chunk, Size size)
{
	File file = shuffle_file(shuffle, shuffle->writer);
	ChunkLink link = {shuffle->file_size, size};

	if (shuffle->in_order && list->on_file.size > 0)
	{
		chunk->next = (ChunkLink){0, 0};
		pool_write(shuffle->pool, file, &link, sizeof(link),
				   (off_t) (list->last + offsetof(Chunk, next)));
	}
	else
	{
		chunk->next = list->on_file;
		list->on_file = link;
	}
	pool_write(shuffle->pool, file, chunk, size, shuffle->file_size);
	list->last = link.position;
	shuffle->file_size += (off_t) size;
}

/* Chunks in memory are read before those on file. */
static bool
may_stay_in_memory(const Shuffle *shuffle, const ChunkList *list, ChunkLink link)
{
	if (shuffle->in_order && list->on_file.size > 0)
		return false;
	return !pool_is_full(shuffle->pool) &&
		   (shuffle->spec.id < 0 || pool_shares(shuffle->pool, link.position));
}

/* Adds a chunk to its partition's list.  gap is what its rows have left of it. */
static void
add_chunk(Writer *writer, int open, ChunkLink link, Gap gap)
{
	Shuffle *shuffle = writer->shuffle;
	int partition =
		writer->nopen > 1 ? open : (int) (writer->nsealed++ % shuffle->npartitions);
	ChunkList *list = shuffle_list(shuffle, writer->lane, partition, shuffle->writer);
	Chunk *chunk = pool_pointer(shuffle->pool, link.position);
	int64 bytes = (int64) link.size - (int64) sizeof(Chunk) - (gap.back - gap.front);

	CHECK_FOR_INTERRUPTS();
	chunk->has_nulls = writer->has_nulls;
	chunk->nrows = (int32) ((gap.front - chunk->rows) /
							layout_stride(writer->layout, writer->has_nulls));
	list->rows += chunk->nrows;
	list->bytes += bytes;
	writer->written.rows += chunk->nrows;
	writer->written.bytes += bytes;

	if (may_stay_in_memory(shuffle, list, link))
		keep(shuffle, list, chunk, link);
	else
	{
		spill(shuffle, list, chunk,
			  writer->layout->has_references ? link.size : sizeof(Chunk) + bytes);
		pool_free(shuffle->pool, link.position, link.size);
	}
}

static void
seal(Writer *writer, int open)
{
	if (writer->gaps[open].front)
		add_chunk(writer, open, writer->chunks[open], writer->gaps[open]);
	writer->gaps[open] = (Gap){NULL, NULL};
}

static void
seal_all(Writer *writer)
{
	for (int open = 0; open < writer->nopen; open++)
		seal(writer, open);
}

static Gap
begin_chunk(Pool *pool, Size size, ChunkLink *link)
{
	Chunk *chunk;

	*link = (ChunkLink){pool_allocate(pool, size), size};
	chunk = pool_pointer(pool, link->position);
	return (Gap){chunk->rows, (char *) chunk + size};
}

static void
renew(Writer *writer, int open)
{
	Pool *pool = writer->shuffle->pool;

	seal(writer, open);
	writer->gaps[open] =
		begin_chunk(pool, pool->shared->chunk_size, &writer->chunks[open]);
}

/*
 * A row that no ordinary chunk would hold gets one of its own size, which is
 * never left open: that could keep one such row in memory for each partition.
 */
static pg_noinline void
add_large_row(Writer *writer, int open, const Batch *batch, int row, Size references)
{
	Size stride = layout_stride(writer->layout, writer->has_nulls);
	Size size = MAXALIGN(sizeof(Chunk) + stride + references);
	char *rows[BATCH_ROWS];
	char *spaces[BATCH_ROWS];
	ChunkLink link;
	Gap gap;

	if (size > MAX_CHUNK_SIZE)
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("row is too big: size %zu, maximum size %zu",
							   stride + references, MAX_CHUNK_SIZE)));
	if (writer->shuffle->in_order)
		seal(writer, open);
	gap = begin_chunk(writer->shuffle->pool, size, &link);
	rows[row] = gap.front;
	gap.front += stride;
	spaces[row] = gap.back -= references;
	pack_rows(writer->layout, writer->has_nulls, batch, row, row + 1, rows, spaces);
	add_chunk(writer, open, link, gap);
}

static pg_attribute_always_inline void
append(Writer *writer, const Batch *batch, const uint64 *partitions,
	   bool has_references)
{
	const Layout *layout = writer->layout;
	Size stride = layout_stride(layout, writer->has_nulls);
	Gap *gaps = writer->gaps;
	int nrows = batch->nrows;
	Size sizes[BATCH_ROWS];
	char *rows[BATCH_ROWS];
	char *spaces[BATCH_ROWS];
	int packed = 0;

	if (has_references)
		measure_references(layout, batch, sizes);
	for (int i = 0; i < nrows; i++)
	{
		Gap *gap = &gaps[partitions[i]];
		Size needed = stride + (has_references ? sizes[i] : 0);

		if (unlikely((Size) (gap->back - gap->front) < needed))
		{
			/* The full chunk may go to a file, so it must have its rows first. */
			pack_rows(layout, writer->has_nulls, batch, packed, i, rows, spaces);
			packed = i;
			if (sizeof(Chunk) + needed > writer->shuffle->pool->shared->chunk_size)
			{
				add_large_row(writer, (int) partitions[i], batch, packed++,
							  needed - stride);
				continue;
			}
			renew(writer, (int) partitions[i]);
		}
		rows[i] = gap->front;
		gap->front += stride;
		if (has_references)
			spaces[i] = gap->back -= sizes[i];
	}
	pack_rows(layout, writer->has_nulls, batch, packed, nrows, rows, spaces);
}

static void
choose_partitions(const Writer *writer, const Batch *batch, uint64 *partitions)
{
	const ShuffleSpec *spec = &writer->shuffle->spec;
	int shift = 64 - spec->used_bits - spec->partition_bits;
	uint64 mask = writer->nopen - 1;

	if (writer->nopen == 1)
		memset(partitions, 0, sizeof(uint64) * batch->nrows);
	else if (writer->shuffle->bounds)
		writer->shuffle->bounds->place(writer->shuffle->bounds, batch, partitions);
	else
	{
		key_codes(writer->key, batch->columns, batch->nrows, partitions);
		for (int i = 0; i < batch->nrows; i++)
			partitions[i] = (partitions[i] >> shift) & mask;
	}
}

static void
writer_put(Sink *sink, const Batch *batch)
{
	Writer *writer = (Writer *) sink;
	uint64 partitions[BATCH_ROWS];

	for (int i = 0; i < batch->ncolumns && !writer->has_nulls; i++)
	{
		if (batch->columns[i].has_nulls)
		{
			seal_all(writer);
			writer->has_nulls = true;
		}
	}
	choose_partitions(writer, batch, partitions);
	if (writer->layout->has_references)
		append(writer, batch, partitions, true);
	else
		append(writer, batch, partitions, false);
}

Sink *
open_writer(Shuffle *shuffle, int lane, const KeyShape *key)
{
	Writer *writer = palloc0(sizeof(Writer));

	Assert(lane < shuffle->spec.nlanes);
	writer->sink.put = writer_put;
	writer->shuffle = shuffle;
	writer->lane = lane;
	writer->key = key;
	writer->layout = make_layout(list_nth(shuffle->lanes, lane));
	writer->nopen = key || shuffle->bounds ? shuffle->npartitions : 1;
	writer->gaps = palloc0(sizeof(Gap) * writer->nopen);
	writer->chunks = palloc(sizeof(ChunkLink) * writer->nopen);
	return &writer->sink;
}

/* Makes its rows readable, and returns what was written since that was last done. */
Volume
flush_writer(Sink *sink)
{
	Writer *writer = (Writer *) sink;
	Volume written;

	seal_all(writer);
	if (writer->shuffle->nphases)
		writer->shuffle->readable_from = *writer->shuffle->nphases + 1;
	written = writer->written;
	writer->written = (Volume){0, 0};
	return written;
}

Volume
close_writer(Sink *sink)
{
	Volume written = flush_writer(sink);

	pfree(((Writer *) sink)->gaps);
	pfree(((Writer *) sink)->chunks);
	return written;
}
