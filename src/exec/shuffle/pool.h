/*
 * pool.h
 *	  The memory and temporary files that a run's processes share.
 *
 * With workers these are an Area and a SharedFileSet.  Without, they are palloc
 * and ordinary temporary files, which cost far less to set up.
 *
 * Where the area cannot grow, a process gets private memory instead.  What it
 * writes there can reach the others only through a file.
 */
#ifndef DSQUERY_EXEC_SHUFFLE_POOL_H
#define DSQUERY_EXEC_SHUFFLE_POOL_H

#include "port/atomics.h"
#include "storage/fd.h"
#include "storage/sharedfileset.h"

#include "exec/shuffle/area.h"
#include "machine/counters.h"

/* An AreaPointer, or a plain pointer to private memory. */
typedef uint64 PoolAddress;

#define POOL_NOWHERE AREA_NOWHERE

typedef struct PoolShared
{
	Size chunk_size;
	pg_atomic_uint64 used;
	pg_atomic_uint64 used_privately;
	pg_atomic_uint64 peak; /* of private memory and whole segments */
	AreaShared area;
	SharedFileSet files;
} PoolShared;

typedef struct Pool
{
	PoolShared *shared;
	Area *area; /* NULL without workers */
	Size limit;
	int nprocesses;
	MemoryContext context;
	MemoryContext chunks; /* its child, for private memory */
	ProcessCounters *counters;
	int64 bytes_written;
	int64 bytes_read;

	/* Freed chunks, linked through their first bytes. */
	PoolAddress spare;
	int nspare;
	int max_spare;
} Pool;

extern Pool *pool_create(PoolShared *shared, dsm_segment *segment, Size chunk_size,
						 ProcessCounters *counters);
extern Pool *pool_attach(PoolShared *shared, dsm_segment *segment,
						 ProcessCounters *counters);
extern void pool_set_limit(Pool *pool, Size limit, int nprocesses);
extern void pool_free_spares(Pool *pool);
extern void pool_detach(Pool *pool);

extern PoolAddress pool_allocate(Pool *pool, Size size);
extern PoolAddress pool_allocate_for_all(Pool *pool, Size size);
extern void pool_free(Pool *pool, PoolAddress address, Size size);
extern void *pool_pointer(const Pool *pool, PoolAddress address);
extern PoolAddress pool_address(const Pool *pool, const void *pointer);
extern bool pool_is_full(const Pool *pool);

/* Can every process of the run read what is there? */
static inline bool
pool_shares(const Pool *pool, PoolAddress address)
{
	return pool->area == NULL || is_area_pointer(address);
}

/* name is NULL for a file that no other process will read. */
extern File pool_create_file(Pool *pool, const char *name);
extern File pool_open_file(Pool *pool, const char *name);
extern void pool_delete_file(Pool *pool, const char *name);
extern void pool_write(Pool *pool, File file, void *data, Size size, off_t offset);
extern void pool_read(Pool *pool, File file, void *data, Size size, off_t offset);

#endif /* DSQUERY_EXEC_SHUFFLE_POOL_H */
