/*
 * pool.c
 *	  The memory and temporary files that a run's processes share.
 *
 * The limit is advice to the shuffle, which spills once the pool is full.
 * Allocation itself never fails for it.
 */
#include "postgres.h"

#include <fcntl.h>

#include "commands/tablespace.h"
#include "executor/instrument.h"
#include "utils/memutils.h"
#include "utils/wait_event.h"

#include "exec/shuffle/pool.h"

/* A segment costs system calls in each process, and one of the server's slots. */
#define USUAL_SEGMENT_SIZE ((Size) 1024 * 1024)

static Pool *
make_pool(PoolShared *shared, ProcessCounters *counters)
{
	Pool *pool = palloc0(sizeof(Pool));

	pool->shared = shared;
	pool->context = CurrentMemoryContext;
	pool->chunks =
		AllocSetContextCreate(pool->context, "dsquery chunks", ALLOCSET_DEFAULT_SIZES);
	pool->counters = counters;
	return pool;
}

/* segment holds *shared, or is NULL if there will be no workers. */
Pool *
pool_create(PoolShared *shared, dsm_segment *segment, Size chunk_size,
			ProcessCounters *counters)
{
	Pool *pool = make_pool(shared, counters);

	shared->chunk_size = chunk_size;
	pg_atomic_init_u64(&shared->used, 0);
	pg_atomic_init_u64(&shared->used_privately, 0);
	pg_atomic_init_u64(&shared->peak, 0);
	if (segment)
	{
		pool->area = area_create(&shared->area, segment);
		SharedFileSetInit(&shared->files, segment);
	}
	return pool;
}

Pool *
pool_attach(PoolShared *shared, dsm_segment *segment, ProcessCounters *counters)
{
	Pool *pool = make_pool(shared, counters);

	pool->area = area_attach(&shared->area, segment);
	SharedFileSetAttach(&shared->files, segment);
	return pool;
}

/*
 * The limit is for all processes together.  Memory that a process has touched
 * before is some twenty times cheaper than fresh memory, so each keeps a share
 * of what it frees.
 */
void
pool_set_limit(Pool *pool, Size limit, int nprocesses)
{
	pool->limit = limit;
	pool->nprocesses = nprocesses;
	pool->max_spare =
		(int) Min(limit / pool->shared->chunk_size / nprocesses / 4, PG_INT32_MAX);
}

void
pool_detach(Pool *pool)
{
	if (pool->area)
		area_detach(pool->area);
	MemoryContextReset(pool->chunks);
}

void *
pool_pointer(const Pool *pool, PoolAddress address)
{
	return is_area_pointer(address) ? area_address(pool->area, address)
									: (void *) address;
}

/* Of something in the segment that the pool was made with, if there is one. */
PoolAddress
pool_address(const Pool *pool, const void *pointer)
{
	return pool->area ? area_home_pointer(pool->area, pointer) : (PoolAddress) pointer;
}

static void
note_peak(Pool *pool)
{
	PoolShared *shared = pool->shared;
	uint64 held = pg_atomic_read_u64(&shared->used_privately) +
				  (pool->area ? area_size(pool->area) : 0);
	uint64 peak = pg_atomic_read_u64(&shared->peak);

	while (held > peak && !pg_atomic_compare_exchange_u64(&shared->peak, &peak, held))
		;
}

/*
 * If every process adds a segment at once, the area grows by half.  Steps are
 * short near the limit, where most runs that get so far will stay.
 */
static Size
next_segment_size(const Pool *pool)
{
	Size size = area_size(pool->area);
	Size distance = size < pool->limit ? pool->limit - size : size - pool->limit;

	return Max(Min(size / 2 / Min(pool->nprocesses, 16), distance),
			   Min(USUAL_SEGMENT_SIZE, pool->limit / 4));
}

static PoolAddress
allocate_in_area(Pool *pool, Size size, bool past_limit)
{
	PoolAddress address = area_allocate(pool->area, size);

	if (address == POOL_NOWHERE &&
		(past_limit || area_size(pool->area) + size <= pool->limit))
	{
		address = area_extend(pool->area, size, next_segment_size(pool));
		note_peak(pool);
	}
	if (address != POOL_NOWHERE)
		pg_atomic_fetch_add_u64(&pool->shared->used, (int64) size);
	return address;
}

static PoolAddress
allocate_privately(Pool *pool, Size size)
{
	pg_atomic_fetch_add_u64(&pool->shared->used, (int64) size);
	pg_atomic_fetch_add_u64(&pool->shared->used_privately, (int64) size);
	note_peak(pool);
	return (PoolAddress) MemoryContextAllocHuge(pool->chunks, size);
}

static PoolAddress
take_spare(Pool *pool)
{
	PoolAddress address = pool->spare;

	pool->spare = *(PoolAddress *) pool_pointer(pool, address);
	pool->nspare--;
	return address;
}

/*
 * Shared memory if there is some.  Odd sizes, which scatter it, stay within the limit.
 */
PoolAddress
pool_allocate(Pool *pool, Size size)
{
	bool is_usual = size == pool->shared->chunk_size;
	PoolAddress address = POOL_NOWHERE;

	if (is_usual && pool->nspare > 0)
		return take_spare(pool);
	if (pool->area)
		address = allocate_in_area(pool, size, is_usual);
	return address != POOL_NOWHERE ? address : allocate_privately(pool, size);
}

/* Memory that every process of the run can read, or POOL_NOWHERE. */
PoolAddress
pool_allocate_for_all(Pool *pool, Size size)
{
	return pool->area ? allocate_in_area(pool, size, true) : pool_allocate(pool, size);
}

static void
release(Pool *pool, PoolAddress address, Size size)
{
	pg_atomic_fetch_sub_u64(&pool->shared->used, (int64) size);
	if (is_area_pointer(address))
		area_free(pool->area, address, size);
	else
	{
		pg_atomic_fetch_sub_u64(&pool->shared->used_privately, (int64) size);
		pfree(pool_pointer(pool, address));
	}
}

void
pool_free(Pool *pool, PoolAddress address, Size size)
{
	if (size == pool->shared->chunk_size && pool->nspare < pool->max_spare &&
		pool_shares(pool, address))
	{
		*(PoolAddress *) pool_pointer(pool, address) = pool->spare;
		pool->spare = address;
		pool->nspare++;
	}
	else
		release(pool, address, size);
}

void
pool_free_spares(Pool *pool)
{
	while (pool->nspare > 0)
		release(pool, take_spare(pool), pool->shared->chunk_size);
}

/* Spare chunks count as room only while the limit is not passed without them. */
bool
pool_is_full(const Pool *pool)
{
	return pg_atomic_read_u64(&pool->shared->used) >
		   pool->limit + pool->nspare * pool->shared->chunk_size;
}

/*
 * Files are written a chunk at a time and read at the chunks' offsets, so a
 * BufFile's buffer would only add a copy.  The writer keeps its file open while
 * it is needed, which is what makes temp_file_limit count it.
 */
File
pool_create_file(Pool *pool, const char *name)
{
	if (name && pool->area)
		return FileSetCreate(&pool->shared->files.fs, name);
	PrepareTempTablespaces();
	return OpenTemporaryFile(false);
}

File
pool_open_file(Pool *pool, const char *name)
{
	File file = FileSetOpen(&pool->shared->files.fs, name, O_RDONLY);

	if (file <= 0)
		ereport(ERROR, (errcode_for_file_access(),
						errmsg("could not open temporary file \"%s\": %m", name)));
	return file;
}

/* Any other file went when it was closed. */
void
pool_delete_file(Pool *pool, const char *name)
{
	if (name && pool->area)
		FileSetDelete(&pool->shared->files.fs, name, true);
}

/* The blocks that a transfer fills, with what earlier ones left over. */
static int64
count_blocks(int64 *bytes, Size size)
{
	int64 before = (*bytes + BLCKSZ - 1) / BLCKSZ;

	*bytes += (int64) size;
	return (*bytes + BLCKSZ - 1) / BLCKSZ - before;
}

/* Keeps each call within an int, and within what Linux does at once. */
#define MAX_TRANSFER ((Size) 1 << 30)

void
pool_write(Pool *pool, File file, void *data, Size size, off_t offset)
{
	int64 nblocks = count_blocks(&pool->bytes_written, size);

	for (Size done = 0; done < size;)
	{
		ssize_t written =
			FileWrite(file, (char *) data + done, (int) Min(size - done, MAX_TRANSFER),
					  offset + (off_t) done, WAIT_EVENT_BUFFILE_WRITE);

		if (written <= 0)
			ereport(ERROR,
					(errcode_for_file_access(),
					 errmsg("could not write to file \"%s\": %m", FilePathName(file))));
		done += written;
	}
	pool->counters->blocks_written += nblocks;
	pgBufferUsage.temp_blks_written += nblocks;
}

void
pool_read(Pool *pool, File file, void *data, Size size, off_t offset)
{
	int64 nblocks = count_blocks(&pool->bytes_read, size);

	for (Size done = 0; done < size;)
	{
		ssize_t got =
			FileRead(file, (char *) data + done, (int) Min(size - done, MAX_TRANSFER),
					 offset + (off_t) done, WAIT_EVENT_BUFFILE_READ);

		if (got == 0)
			errno = EIO;
		if (got <= 0)
			ereport(ERROR,
					(errcode_for_file_access(),
					 errmsg("could not read file \"%s\": %m", FilePathName(file))));
		done += got;
	}
	pool->counters->blocks_read += nblocks;
	pgBufferUsage.temp_blks_read += nblocks;
}
