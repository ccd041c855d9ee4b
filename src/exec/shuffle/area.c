/*
 * area.c
 *	  Shared memory that grows by segments, for as long as the server has some.
 *
 * Segments are pinned, since what a worker wrote must outlast the worker.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"
#include "storage/lwlock.h"
#include "utils/freepage.h"
#include "utils/resowner.h"

#include "exec/shuffle/area.h"

/* The start of each segment but the first. */
typedef struct Header
{
	LWLock lock;
	Size size;
	Size nallocated;
	FreePageManager pages;
} Header;

#define HEADER_PAGES fpm_size_to_pages(sizeof(Header))

/*
 * PostgreSQL needs segments of its own to launch workers and to tell them of record
 * types, and raises an error if it finds none.  So we never take the last few.
 */
#define SEGMENTS_SPARED 3

/* Loans come in a few sizes, so that one run's fit where another's were. */
#define MAX_USUAL_LOAN ((Size) 8 * 1024 * 1024)
#define MAX_LOANS (AREA_MAX_SEGMENTS / 2)

struct Area
{
	AreaShared *shared;
	ResourceOwner owner; /* of the mappings, whenever they are made; NULL if pinned */
	int recent;			 /* the segment that had room last time, or 0 */
	void *bases[AREA_MAX_SEGMENTS];
	dsm_segment *mappings[AREA_MAX_SEGMENTS]; /* NULL for a loan */
};

static const Lender *lender;

static AreaPointer
make_pointer(int segment, Size offset)
{
	return (offset << AREA_SEGMENT_BITS | segment) << 1 | 1;
}

static int
pointer_segment(AreaPointer pointer)
{
	return (int) (pointer >> 1) & (AREA_MAX_SEGMENTS - 1);
}

static Size
pointer_offset(AreaPointer pointer)
{
	return pointer >> (AREA_SEGMENT_BITS + 1);
}

static void
give_back(uint64 segment)
{
	if (is_area_pointer(segment))
		lender->take_back(segment, ((Header *) lender->address(segment))->size);
	else if (segment != 0)
		dsm_unpin_segment((dsm_handle) (segment / 2));
}

static void
release_segments(dsm_segment *home, Datum argument)
{
	AreaShared *shared = (AreaShared *) DatumGetPointer(argument);
	bool is_last;

	SpinLockAcquire(&shared->mutex);
	is_last = --shared->nattached == 0;
	SpinLockRelease(&shared->mutex);
	for (int i = 1; is_last && i < shared->nsegments; i++)
		give_back(shared->segments[i]);
}

static Area *
make_area(AreaShared *shared, dsm_segment *home)
{
	Area *area = palloc0(sizeof(Area));

	area->shared = shared;
	area->owner = CurrentResourceOwner;
	area->mappings[0] = home;
	area->bases[0] = dsm_segment_address(home);
	return area;
}

Area *
area_create(AreaShared *shared, dsm_segment *home)
{
	*shared = (AreaShared){.nattached = 1, .nsegments = 1};
	SpinLockInit(&shared->mutex);
	on_dsm_detach(home, release_segments, PointerGetDatum(shared));
	return make_area(shared, home);
}

Area *
area_attach(AreaShared *shared, dsm_segment *home)
{
	bool exists;

	SpinLockAcquire(&shared->mutex);
	exists = shared->nattached > 0;
	shared->nattached += exists;
	SpinLockRelease(&shared->mutex);
	if (!exists)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("could not attach to the shared memory of a run that is over"));
	on_dsm_detach(home, release_segments, PointerGetDatum(shared));
	return make_area(shared, home);
}

/* It stays when no process is attached, until one that is calls area_unpin(). */
void
area_pin(Area *area)
{
	dsm_pin_segment(area->mappings[0]);
	SpinLockAcquire(&area->shared->mutex);
	area->shared->nattached++;
	SpinLockRelease(&area->shared->mutex);
}

void
area_unpin(Area *area)
{
	release_segments(area->mappings[0], PointerGetDatum(area->shared));
	dsm_unpin_segment(dsm_segment_handle(area->mappings[0]));
}

/* Keeps its segments mapped past the end of any resource owner.  It must be new. */
void
area_pin_mapping(Area *area)
{
	dsm_pin_mapping(area->mappings[0]);
	area->owner = NULL;
}

void
set_lender(const Lender *new_lender)
{
	lender = new_lender;
}

/* No other process may be attached yet. */
void
area_allow_loans(Area *area)
{
	area->shared->borrows = true;
}

static void
unmap(Area *area, int segment)
{
	if (area->mappings[segment])
		dsm_detach(area->mappings[segment]);
	area->mappings[segment] = NULL;
	area->bases[segment] = NULL;
}

/* Segment 0 is left to the caller. */
void
area_detach(Area *area)
{
	for (int i = 1; i < AREA_MAX_SEGMENTS; i++)
		unmap(area, i);
}

/* NULL if the server is short of segments.  Only asking for them can tell. */
dsm_segment *
try_create_segment(Size size)
{
	dsm_segment *spared[SEGMENTS_SPARED];
	dsm_segment *segment = NULL;
	int count = 0;

	while (count < SEGMENTS_SPARED &&
		   (spared[count] = dsm_create(1, DSM_CREATE_NULL_IF_MAXSEGMENTS)) != NULL)
		count++;
	if (count == SEGMENTS_SPARED)
		segment = dsm_create(size, DSM_CREATE_NULL_IF_MAXSEGMENTS);
	while (count > 0)
		dsm_detach(spared[--count]);
	return segment;
}

dsm_segment *
attach_segment(dsm_handle handle)
{
	dsm_segment *segment = dsm_attach(handle);

	if (segment == NULL)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("could not map dynamic shared memory segment"));
	return segment;
}

/* An error would leave it half attached, with no resource owner to undo that. */
static dsm_segment *
attach_for(ResourceOwner owner, dsm_handle handle)
{
	ResourceOwner old = CurrentResourceOwner;
	dsm_segment *volatile mapping = NULL;

	CurrentResourceOwner = owner;
	PG_TRY();
	{
		mapping = attach_segment(handle);
	}
	PG_FINALLY();
	{
		CurrentResourceOwner = old;
		if (mapping == NULL && owner == NULL && dsm_find_mapping(handle))
			dsm_detach(dsm_find_mapping(handle));
	}
	PG_END_TRY();
	return mapping;
}

static pg_noinline void *
map_segment(Area *area, int number)
{
	uint64 segment = area->shared->segments[number];

	if (is_area_pointer(segment))
		return lender->address(segment);
	area->mappings[number] = attach_for(area->owner, (dsm_handle) (segment / 2));
	return dsm_segment_address(area->mappings[number]);
}

static void *
segment_base(Area *area, int segment)
{
	if (unlikely(area->bases[segment] == NULL))
		area->bases[segment] = map_segment(area, segment);
	return area->bases[segment];
}

void *
area_address(Area *area, AreaPointer pointer)
{
	return (char *) segment_base(area, pointer_segment(pointer)) +
		   pointer_offset(pointer);
}

/* Of an address in segment 0. */
AreaPointer
area_home_pointer(const Area *area, const void *address)
{
	return make_pointer(0, (const char *) address -
							   (char *) dsm_segment_address(area->mappings[0]));
}

Size
area_size(const Area *area)
{
	Size size;

	SpinLockAcquire(&area->shared->mutex);
	size = area->shared->size;
	SpinLockRelease(&area->shared->mutex);
	return size;
}

/* A fault for reading maps the next pages too.  One for writing does not. */
static void
touch_loan(const volatile char *start, Size size)
{
	for (Size offset = 0; offset < size; offset += FPM_PAGE_SIZE)
		(void) start[offset];
}

static AreaPointer
allocate_in(Area *area, int segment, Size size)
{
	Header *header = segment_base(area, segment);
	Size page;
	bool found;

	LWLockAcquire(&header->lock, LW_EXCLUSIVE);
	found = FreePageManagerGet(&header->pages, fpm_size_to_pages(size), &page);
	header->nallocated += found;
	LWLockRelease(&header->lock);
	if (!found)
		return AREA_NOWHERE;
	area->recent = segment;
	if (area->mappings[segment] == NULL)
		touch_loan((char *) header + page * FPM_PAGE_SIZE, size);
	return make_pointer(segment, page * FPM_PAGE_SIZE);
}

/* Within the segments that there are.  The oldest comes first, so that others empty. */
AreaPointer
area_allocate(Area *area, Size size)
{
	AreaPointer pointer =
		area->recent > 0 ? allocate_in(area, area->recent, size) : AREA_NOWHERE;
	int nsegments;

	if (pointer != AREA_NOWHERE)
		return pointer;
	SpinLockAcquire(&area->shared->mutex);
	nsegments = area->shared->nsegments;
	SpinLockRelease(&area->shared->mutex);
	for (int i = 1; pointer == AREA_NOWHERE && i < nsegments; i++)
		pointer = allocate_in(area, i, size);
	return pointer;
}

void
area_free(Area *area, AreaPointer pointer, Size size)
{
	Header *header = segment_base(area, pointer_segment(pointer));

	LWLockAcquire(&header->lock, LW_EXCLUSIVE);
	FreePageManagerPut(&header->pages, pointer_offset(pointer) / FPM_PAGE_SIZE,
					   fpm_size_to_pages(size));
	header->nallocated--;
	LWLockRelease(&header->lock);
}

/* One that has yet to get its number. */
typedef struct NewSegment
{
	uint64 segment; /* 0 if there is none to be had */
	dsm_segment *mapping;
	Header *header;
	Size size;
} NewSegment;

static NewSegment
take_loan(const Area *area, Size least, Size size)
{
	AreaPointer loan = AREA_NOWHERE;

	size = Max(Min(pg_prevpower2_size_t(size), MAX_USUAL_LOAN), least);
	if (area->shared->borrows && area->shared->nsegments < MAX_LOANS)
		loan = lender->lend(size);
	return (NewSegment){loan, NULL, loan ? lender->address(loan) : NULL, size};
}

static NewSegment
create_segment(const Area *area, Size size)
{
	ResourceOwner old = CurrentResourceOwner;
	dsm_segment *mapping;

	CurrentResourceOwner = area->owner ? area->owner : old;
	mapping = try_create_segment(size);
	CurrentResourceOwner = old;
	if (mapping == NULL)
		return (NewSegment){0};
	if (area->owner == NULL)
		dsm_pin_mapping(mapping);
	dsm_pin_segment(mapping);
	return (NewSegment){(uint64) dsm_segment_handle(mapping) * 2, mapping,
						dsm_segment_address(mapping), size};
}

/* Its first `taken` pages, the header's among them, are in use from the start. */
static void
init_header(Header *header, Size size, Size taken)
{
	LWLockInitialize(&header->lock, LWTRANCHE_PARALLEL_QUERY_DSA);
	header->size = size;
	header->nallocated = 1;
	FreePageManagerInitialize(&header->pages, (char *) header);
	if (size / FPM_PAGE_SIZE > taken)
		FreePageManagerPut(&header->pages, taken, size / FPM_PAGE_SIZE - taken);
}

/* Returns the segment's number, or 0 if there is none or it is one too many. */
static int
publish_segment(AreaShared *shared, const NewSegment *new, Size announced)
{
	int number = 0;

	SpinLockAcquire(&shared->mutex);
	shared->size -= announced;
	if (new->segment != 0 && shared->nsegments < AREA_MAX_SEGMENTS)
	{
		number = shared->nsegments++;
		shared->segments[number] = new->segment;
		shared->size += new->size;
	}
	else
		shared->exhausted = true;
	SpinLockRelease(&shared->mutex);
	return number;
}

static bool
announce_segment(AreaShared *shared, Size size)
{
	bool exhausted;

	SpinLockAcquire(&shared->mutex);
	exhausted = shared->exhausted;
	shared->size += exhausted ? 0 : size;
	SpinLockRelease(&shared->mutex);
	return !exhausted;
}

/* Lets it ask for a segment though one has been refused. */
void
area_try_again(Area *area)
{
	SpinLockAcquire(&area->shared->mutex);
	area->shared->exhausted = false;
	SpinLockRelease(&area->shared->mutex);
}

/* Allocates in a new segment, of segment_size if that is enough.  Nobody waits. */
AreaPointer
area_extend(Area *area, Size size, Size segment_size)
{
	Size taken = HEADER_PAGES + fpm_size_to_pages(size);
	Size wanted = Max(taken, fpm_size_to_pages(segment_size)) * FPM_PAGE_SIZE;
	NewSegment new;
	int number;

	if (!announce_segment(area->shared, wanted))
		return AREA_NOWHERE;
	new = take_loan(area, taken * FPM_PAGE_SIZE, wanted);
	if (new.segment == 0)
		new = create_segment(area, wanted);
	if (new.segment != 0)
		init_header(new.header, new.size, taken);
	number = publish_segment(area->shared, &new, wanted);
	if (number == 0)
	{
		give_back(new.segment);
		if (new.mapping)
			dsm_detach(new.mapping);
		return AREA_NOWHERE;
	}
	area->mappings[number] = new.mapping;
	area->bases[number] = new.header;
	area->recent = number;
	return make_pointer(number, HEADER_PAGES * FPM_PAGE_SIZE);
}

/* Gives empty segments back.  Nobody may allocate from now on. */
void
area_trim(Area *area)
{
	AreaShared *shared = area->shared;

	for (int i = 1; i < shared->nsegments; i++)
	{
		if (((Header *) segment_base(area, i))->nallocated > 0)
			continue;
		give_back(shared->segments[i]);
		shared->segments[i] = 0;
		unmap(area, i);
	}
}
