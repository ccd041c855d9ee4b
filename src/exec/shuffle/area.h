/*
 * area.h
 *	  Shared memory that grows by segments, for as long as the server has some.
 *
 * A dsa_area would serve but for two things: it raises an error when the
 * server's segments run out, and it is locked while the kernel finds it more
 * pages, which is most of what memory costs.
 *
 * Segment 0 is the caller's, and holds the AreaShared.  Nothing is allocated in
 * it, but what lies there has an AreaPointer too.  The others go when the last
 * process detaches from segment 0.
 *
 * An area may also borrow its segments from another that lasts.  Those have their pages
 * already, and stay mapped in the leader.
 */
#ifndef DSQUERY_EXEC_SHUFFLE_AREA_H
#define DSQUERY_EXEC_SHUFFLE_AREA_H

#include "storage/dsm.h"
#include "storage/spin.h"

/* An offset above a segment's number above a 1, so that it is no plain pointer. */
typedef uint64 AreaPointer;

#define AREA_NOWHERE ((AreaPointer) 0)

#define AREA_SEGMENT_BITS 9
#define AREA_MAX_SEGMENTS (1 << AREA_SEGMENT_BITS)

typedef struct AreaShared
{
	slock_t mutex;
	int nattached;
	int nsegments;
	Size size;		/* of the segments after the first, with those being made */
	bool exhausted; /* a segment was refused, so we ask for no more */
	bool borrows;

	/* An AreaPointer of the lender's, or twice a dsm_handle; 0 once it has gone. */
	uint64 segments[AREA_MAX_SEGMENTS];
} AreaShared;

typedef struct Area Area;

typedef struct Lender
{
	AreaPointer (*lend)(Size size); /* or AREA_NOWHERE */
	void *(*address)(AreaPointer loan);
	void (*take_back)(AreaPointer loan, Size size);
} Lender;

static inline bool
is_area_pointer(uint64 address)
{
	return address & 1;
}

extern Area *area_create(AreaShared *shared, dsm_segment *home);
extern Area *area_attach(AreaShared *shared, dsm_segment *home);
extern void area_detach(Area *area);
extern void area_trim(Area *area);
extern void area_pin(Area *area);
extern void area_unpin(Area *area);
extern void area_pin_mapping(Area *area);
extern void area_try_again(Area *area);

/* For this process.  All that share a borrowing area must have the same lender. */
extern void set_lender(const Lender *new_lender);
extern void area_allow_loans(Area *area);

/* Both give AREA_NOWHERE if they cannot. */
extern AreaPointer area_allocate(Area *area, Size size);
extern AreaPointer area_extend(Area *area, Size size, Size segment_size);
extern void area_free(Area *area, AreaPointer pointer, Size size);

extern void *area_address(Area *area, AreaPointer pointer);
extern AreaPointer area_home_pointer(const Area *area, const void *address);
extern Size area_size(const Area *area);

extern dsm_segment *try_create_segment(Size size);
extern dsm_segment *attach_segment(dsm_handle handle);

#endif /* DSQUERY_EXEC_SHUFFLE_AREA_H */
