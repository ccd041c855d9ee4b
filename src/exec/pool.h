/*
 * pool.h
 *	  The memory and temporary files that a run's processes share.
 *
 * With workers these are dynamic shared areas and a SharedFileSet.  Without, they
 * are palloc and ordinary temporary files, which cost far less to set up.
 *
 * An area is locked while the kernel finds it more pages, which is most of what
 * memory costs.  So each process allocates from an area of its own.
 */
#ifndef DSQUERY_POOL_H
#define DSQUERY_POOL_H

#include "port/atomics.h"
#include "storage/fd.h"
#include "storage/sharedfileset.h"
#include "utils/dsa.h"

#include "machine/counters.h"

/* An area's number above a dsa_pointer, or a plain pointer if there are no areas. */
typedef uint64 PoolAddress;

#define POOL_NOWHERE ((PoolAddress) 0)

#define MAX_AREAS 16

typedef struct PoolShared
{
	Size limit;
	Size chunk_size;
	pg_atomic_uint64 used;
	pg_atomic_uint64 peak;
	dsa_handle areas[MAX_AREAS];
	SharedFileSet files;
} PoolShared;

typedef struct Pool
{
	PoolShared *shared;
	int nareas; /* 0 without workers */
	int own_area;
	dsa_area *areas[MAX_AREAS];
	MemoryContext context;
	ProcessCounters *counters;

	/* Freed chunks, linked through their first bytes. */
	PoolAddress spare;
	int nspare;
	int max_spare;
} Pool;

extern void pool_initialize(PoolShared *shared, Size limit, Size chunk_size);
extern Pool *pool_create(PoolShared *shared, dsm_segment *segment, int nprocesses,
						 ProcessCounters *counters);
extern Pool *pool_attach(PoolShared *shared, dsm_segment *segment, int process,
						 int nprocesses, ProcessCounters *counters);
extern void pool_detach(Pool *pool);

extern PoolAddress pool_allocate(Pool *pool, Size size);
extern PoolAddress pool_allocate_zero(Pool *pool, Size size);
extern void pool_free(Pool *pool, PoolAddress address, Size size);
extern void *pool_pointer(const Pool *pool, PoolAddress address);
extern bool pool_is_full(const Pool *pool);

/* name is NULL for a file that no other process will read. */
extern File pool_create_file(Pool *pool, const char *name);
extern File pool_open_file(Pool *pool, const char *name);
extern void pool_delete_file(Pool *pool, const char *name);
extern void pool_write(Pool *pool, File file, void *data, Size size, off_t offset);
extern void pool_read(Pool *pool, File file, void *data, Size size, off_t offset);

#endif /* DSQUERY_POOL_H */
