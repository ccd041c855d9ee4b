/*
 * memory.h
 *	  The cache's shared memory, which is made when it is first needed.
 */
#ifndef DSQUERY_EXEC_CACHE_MEMORY_H
#define DSQUERY_EXEC_CACHE_MEMORY_H

#include "storage/lwlock.h"
#include "utils/freepage.h"

#include "exec/shuffle/area.h"

#define NUMBER_OF_BUCKETS 1024

/* What leads to all that is cached.  It is for directory.c to keep. */
typedef struct Directory
{
	LWLock lock;
	AreaPointer buckets[NUMBER_OF_BUCKETS];
	int hand;		  /* the bucket where the next search for a victim begins */
	int64 age;		  /* how often uses have been aged */
	bool has_refused; /* room, since uses were last aged */
} Directory;

/* What an allocation takes. */
static inline Size
room_for(Size size)
{
	return TYPEALIGN(FPM_PAGE_SIZE, size);
}

/* While a process has one, it stays with the memory that it has mapped. */
typedef struct Lease Lease;

/* NULL if there is no cache.  The current resource owner ends it after an error. */
extern Lease *begin_lease(void);
extern void end_lease(Lease *lease);

/* A lease holds at most one pin, which ends with it.  NULL is none. */
extern void set_pin(Lease *lease, pg_atomic_uint32 *pins);

/* The rest need a lease. */
extern Directory *cache_directory(void);
extern void *cache_address(AreaPointer pointer);

/*
 * AREA_NOWHERE if it is out of room, and may not or cannot grow.  No lock may be held.
 */
extern AreaPointer cache_allocate(Size size);
extern void cache_free(AreaPointer pointer, Size size);
extern Size room_on_loan(void);

#endif /* DSQUERY_EXEC_CACHE_MEMORY_H */
