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
#include "storage/lwlock.h"
#include "utils/wait_event.h"

#include "exec/pool.h"

/* A dsa_pointer has 50 bits. */
#define AREA_SHIFT 56
#define WITHIN_AREA ((UINT64CONST(1) << AREA_SHIFT) - 1)

void
pool_initialize(PoolShared *shared, Size limit, Size chunk_size)
{
	shared->limit = limit;
	shared->chunk_size = chunk_size;
	pg_atomic_init_u64(&shared->used, 0);
	pg_atomic_init_u64(&shared->peak, 0);
}

/*
 * Memory that a process has touched before is some twenty times cheaper than
 * fresh memory, so each keeps a share of what it frees.
 */
static Pool *
make_pool(PoolShared *shared, int nprocesses, ProcessCounters *counters)
{
	Pool *pool = palloc0(sizeof(Pool));

	pool->shared = shared;
	pool->context = CurrentMemoryContext;
	pool->counters = counters;
	pool->max_spare =
		(int) Min(shared->limit / shared->chunk_size / nprocesses / 4, PG_INT32_MAX);
	return pool;
}

/* segment holds *shared, or is NULL if there will be no workers. */
Pool *
pool_create(PoolShared *shared, dsm_segment *segment, int nprocesses,
			ProcessCounters *counters)
{
	Pool *pool = make_pool(shared, nprocesses, counters);

	if (segment)
	{
		pool->nareas = Min(nprocesses, MAX_AREAS);
		SharedFileSetInit(&shared->files, segment);
	}
	for (int i = 0; i < pool->nareas; i++)
	{
		pool->areas[i] = dsa_create(LWTRANCHE_PARALLEL_QUERY_DSA);
		shared->areas[i] = dsa_get_handle(pool->areas[i]);
	}
	return pool;
}

Pool *
pool_attach(PoolShared *shared, dsm_segment *segment, int process, int nprocesses,
			ProcessCounters *counters)
{
	Pool *pool = make_pool(shared, nprocesses, counters);

	pool->nareas = Min(nprocesses, MAX_AREAS);
	pool->own_area = process % pool->nareas;
	for (int i = 0; i < pool->nareas; i++)
		pool->areas[i] = dsa_attach(shared->areas[i]);
	SharedFileSetAttach(&shared->files, segment);
	return pool;
}

void
pool_detach(Pool *pool)
{
	for (int i = 0; i < pool->nareas; i++)
		dsa_detach(pool->areas[i]);
}

void *
pool_pointer(const Pool *pool, PoolAddress address)
{
	if (pool->nareas == 0)
		return (void *) address;
	return dsa_get_address(pool->areas[address >> AREA_SHIFT], address & WITHIN_AREA);
}

static void
count_allocation(PoolShared *shared, Size size)
{
	uint64 used = pg_atomic_add_fetch_u64(&shared->used, (int64) size);
	uint64 peak = pg_atomic_read_u64(&shared->peak);

	while (used > peak && !pg_atomic_compare_exchange_u64(&shared->peak, &peak, used))
		;
}

PoolAddress
pool_allocate(Pool *pool, Size size)
{
	PoolAddress address = pool->spare;

	if (size == pool->shared->chunk_size && pool->nspare > 0)
	{
		pool->spare = *(PoolAddress *) pool_pointer(pool, address);
		pool->nspare--;
		return address;
	}
	count_allocation(pool->shared, size);
	if (pool->nareas > 0)
		return (PoolAddress) pool->own_area << AREA_SHIFT |
			   dsa_allocate_extended(pool->areas[pool->own_area], size, DSA_ALLOC_HUGE);
	return (PoolAddress) MemoryContextAllocHuge(pool->context, size);
}

PoolAddress
pool_allocate_zero(Pool *pool, Size size)
{
	PoolAddress address = pool_allocate(pool, size);

	memset(pool_pointer(pool, address), 0, size);
	return address;
}

static bool
is_over_limit(const Pool *pool)
{
	return pg_atomic_read_u64(&pool->shared->used) > pool->shared->limit;
}

void
pool_free(Pool *pool, PoolAddress address, Size size)
{
	if (size == pool->shared->chunk_size && pool->nspare < pool->max_spare)
	{
		*(PoolAddress *) pool_pointer(pool, address) = pool->spare;
		pool->spare = address;
		pool->nspare++;
		return;
	}
	pg_atomic_fetch_sub_u64(&pool->shared->used, (int64) size);
	if (pool->nareas > 0)
		dsa_free(pool->areas[address >> AREA_SHIFT], address & WITHIN_AREA);
	else
		pfree(pool_pointer(pool, address));
}

/* Spare chunks count as room only while the limit is not passed without them. */
bool
pool_is_full(const Pool *pool)
{
	return is_over_limit(pool) &&
		   pg_atomic_read_u64(&pool->shared->used) - pool->shared->limit >
			   pool->nspare * pool->shared->chunk_size;
}

/*
 * Files are written a chunk at a time and read at the chunks' offsets, so a
 * BufFile's buffer would only add a copy.  The writer keeps its file open while
 * it is needed, which is what makes temp_file_limit count it.
 */
File
pool_create_file(Pool *pool, const char *name)
{
	if (name && pool->nareas > 0)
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
	if (name && pool->nareas > 0)
		FileSetDelete(&pool->shared->files.fs, name, true);
}

static int64
blocks_in(Size size)
{
	return (int64) ((size + BLCKSZ - 1) / BLCKSZ);
}

/* Keeps each call within an int, and within what Linux does at once. */
#define MAX_TRANSFER ((Size) 1 << 30)

void
pool_write(Pool *pool, File file, void *data, Size size, off_t offset)
{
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
	pool->counters->blocks_written += blocks_in(size);
	pgBufferUsage.temp_blks_written += blocks_in(size);
}

void
pool_read(Pool *pool, File file, void *data, Size size, off_t offset)
{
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
	pool->counters->blocks_read += blocks_in(size);
	pgBufferUsage.temp_blks_read += blocks_in(size);
}
