/*
 * memory.c
 *	  The cache's shared memory, which is made when it is first needed.
 *
 * The anchor takes a few of the spare bytes of PostgreSQL's main segment, so the
 * library need not be preloaded.  It names the home segment of an Area, which grows in
 * steps up to dsquery.column_cache.  A process keeps what it has mapped for its next
 * query.
 *
 * When the setting falls, the anchor lets go of the area, and another is begun.  The
 * old one goes with the last process that has it mapped.
 */
#include "postgres.h"

#include <sys/statvfs.h>

#include "access/parallel.h"
#include "lib/ilist.h"
#include "storage/shmem.h"
#include "utils/memutils.h"
#include "utils/resowner.h"
#include "utils/timestamp.h"

#include "exec/cache/cache.h"
#include "exec/cache/memory.h"

/* Whoever adds a segment pays for its pages, and the server has few segments. */
#define MIN_STEP ((Size) 4 * 1024 * 1024)
#define STEPS_PER_SIZE 16

/* More than an Area takes of a segment for itself. */
#define SEGMENT_OVERHEAD ((Size) 2 * FPM_PAGE_SIZE)

#define RETRY_MS 10000

typedef struct Anchor
{
	LWLock lock;
	dsm_handle home;
	int size;			   /* the setting that is in force */
	TimestampTz read_when; /* ... and when it was read from its file */
} Anchor;

typedef struct Home
{
	AreaShared area;
	slock_t mutex; /* for changing the next three */
	Size limit;
	Size taken; /* by segments, with those being made */
	TimestampTz no_growth_until;
	pg_atomic_uint64 used; /* of that, with what is on loan */
	pg_atomic_uint64 on_loan;
	Directory directory;
} Home;

struct Lease
{
	dlist_node node;
	ResourceOwner owner; /* or NULL */
	pg_atomic_uint32 *pins;
};

/* What this process has mapped. */
typedef struct Mapping
{
	dsm_handle handle;
	dsm_segment *segment;
	Home *home; /* NULL if there is none */
	Area *area;
} Mapping;

typedef struct Growth
{
	Size size;
	Size step;
	AreaPointer result;
} Growth;

int column_cache_size = 0;

static TimestampTz lost_when; /* the reading of the files whose setting we lack */
static Anchor *anchor;
static Mapping mapping;
static dlist_head leases = DLIST_STATIC_INIT(leases);

static AreaPointer lend(Size size);
static void take_back(AreaPointer loan, Size size);

static const Lender lender = {lend, cache_address, take_back};

/* As after an error, so it detaches without a word what has not been pinned. */
static void
drop_owner(ResourceOwner outer)
{
	ResourceOwner owner = CurrentResourceOwner;

	ResourceOwnerRelease(owner, RESOURCE_RELEASE_BEFORE_LOCKS, false, false);
	ResourceOwnerRelease(owner, RESOURCE_RELEASE_LOCKS, false, false);
	ResourceOwnerRelease(owner, RESOURCE_RELEASE_AFTER_LOCKS, false, false);
	CurrentResourceOwner = outer;
	ResourceOwnerDelete(owner);
}

/*
 * PostgreSQL reports a lack of shared memory only by an error, and allows no
 * subtransaction in parallel mode.  None is needed: the step takes no resource but
 * locks and segments, and its caller holds no lock.  Returns false if it has failed so.
 */
static bool
try_step(void (*step)(void *), void *argument)
{
	ResourceOwner outer = CurrentResourceOwner;
	MemoryContext context = MemoryContextSwitchTo(TopMemoryContext);
	volatile bool done = false;

	CurrentResourceOwner = ResourceOwnerCreate(outer, "dsquery column cache");
	PG_TRY();
	{
		step(argument);
		done = true;
	}
	PG_CATCH();
	{
		if (ERRCODE_TO_CATEGORY(geterrcode()) != ERRCODE_INSUFFICIENT_RESOURCES)
			PG_RE_THROW();
		LWLockReleaseAll();
		FlushErrorState();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(context);
	drop_owner(outer);
	return done;
}

/* ------------------------------------------------------------------ mapping */

static void
find_anchor(void)
{
	bool found;

	LWLockAcquire(AddinShmemInitLock, LW_EXCLUSIVE);
	anchor = ShmemInitStruct("dsquery column cache", sizeof(Anchor), &found);
	if (!found)
	{
		*anchor = (Anchor){.home = DSM_HANDLE_INVALID};
		LWLockInitialize(&anchor->lock, LWLockNewTrancheId());
	}
	LWLockRelease(AddinShmemInitLock);
	LWLockRegisterTranche(anchor->lock.tranche, "dsquery_column_cache");
}

static void
keep_mapping(dsm_segment *segment, Area *area)
{
	area_pin_mapping(area);
	mapping = (Mapping){dsm_segment_handle(segment), segment,
						dsm_segment_address(segment), area};
	set_lender(&lender);
}

static void
unmap(void)
{
	if (mapping.home == NULL)
		return;
	area_detach(mapping.area);
	dsm_detach(mapping.segment);
	pfree(mapping.area);
	mapping = (Mapping){DSM_HANDLE_INVALID};
}

/* The anchor's lock, or a process that has it mapped, must keep that home alive. */
static void
map_home(dsm_handle handle)
{
	dsm_segment *segment;

	if (mapping.handle == handle)
		return;
	unmap();
	if (handle == DSM_HANDLE_INVALID)
		return;
	segment = attach_segment(handle);
	keep_mapping(segment,
				 area_attach(&((Home *) dsm_segment_address(segment))->area, segment));
}

static void
drop_home(void)
{
	area_unpin(mapping.area);
	anchor->home = DSM_HANDLE_INVALID;
	unmap();
}

static void
make_home(void)
{
	dsm_segment *segment = try_create_segment(sizeof(Home));
	Home *home;

	if (segment == NULL)
		return;
	home = memset(dsm_segment_address(segment), 0, sizeof(Home));
	SpinLockInit(&home->mutex);
	home->taken = sizeof(Home);
	pg_atomic_init_u64(&home->used, 0);
	pg_atomic_init_u64(&home->on_loan, 0);
	LWLockInitialize(&home->directory.lock, anchor->lock.tranche);
	keep_mapping(segment, area_create(&home->area, segment));
	area_pin(mapping.area);
	anchor->home = mapping.handle;
}

/*
 * Anybody may set the name before we define it.  PostgreSQL then rejects that value,
 * but has lost the file's until the next reload.
 */
void
define_cache_size(void)
{
	const char *name = "dsquery.column_cache";
	const struct config_generic *placeholder = find_setting(name);

	if (placeholder && placeholder->reset_source > PGC_S_ARGV)
		lost_when = PgReloadTime;
	DefineCustomIntVariable(
		name, "Sets the size of the column cache, which all sessions share.",
		"0 turns it off.", &column_cache_size, 0, 0, MAX_KILOBYTES, PGC_SIGHUP,
		GUC_UNIT_KB, NULL, NULL, NULL);
}

/*
 * Processes learn of a reload one by one, so the latest reading counts, unless the
 * clock has been set back.  A worker has its leader's setting, but not the time of
 * that.
 */
static bool
has_newer_setting(void)
{
	return column_cache_size != anchor->size && !IsParallelWorker() &&
		   PgReloadTime != lost_when &&
		   (PgReloadTime > anchor->read_when ||
			anchor->read_when > GetCurrentTimestamp());
}

static void
apply_setting(void)
{
	if (has_newer_setting())
	{
		if (mapping.home && column_cache_size < anchor->size)
			drop_home();
		anchor->size = column_cache_size;
		anchor->read_when = PgReloadTime;
	}
	if (mapping.home == NULL && anchor->size > 0)
		make_home();
	if (mapping.home == NULL)
		return;
	SpinLockAcquire(&mapping.home->mutex);
	mapping.home->limit = (Size) anchor->size * 1024;
	SpinLockRelease(&mapping.home->mutex);
}

static void
renew_mapping(void *unused)
{
	if (anchor == NULL)
		find_anchor();
	LWLockAcquire(&anchor->lock, LW_EXCLUSIVE);
	map_home(anchor->home);
	apply_setting();
	LWLockRelease(&anchor->lock);
}

/* It takes no lock.  What it misses, a later query will see. */
static bool
mapping_is_current(void)
{
	return anchor != NULL && mapping.handle == anchor->home &&
		   (mapping.home != NULL || anchor->size == 0) && !has_newer_setting();
}

/* ------------------------------------------------------------------- leases */

void
set_pin(Lease *lease, pg_atomic_uint32 *pins)
{
	if (pins)
		pg_atomic_fetch_add_u32(pins, 1);
	if (lease->pins)
		pg_atomic_fetch_sub_u32(lease->pins, 1);
	lease->pins = pins;
}

void
end_lease(Lease *lease)
{
	set_pin(lease, NULL);
	dlist_delete(&lease->node);
	pfree(lease);
}

/* A process that is terminated aborts its transaction before it unmaps anything. */
static void
end_owned_leases(ResourceReleasePhase phase, bool is_commit, bool is_top_level,
				 void *unused)
{
	dlist_mutable_iter iterator;

	dlist_foreach_modify(iterator, &leases)
	{
		Lease *lease = dlist_container(Lease, node, iterator.cur);

		if (lease->owner == CurrentResourceOwner)
			end_lease(lease);
	}
}

static Lease *
make_lease(ResourceOwner owner)
{
	static bool is_watching = false;
	Lease *lease = MemoryContextAllocZero(TopMemoryContext, sizeof(Lease));

	if (!is_watching)
		RegisterResourceReleaseCallback(end_owned_leases, NULL);
	is_watching = true;
	lease->owner = owner;
	dlist_push_head(&leases, &lease->node);
	return lease;
}

static bool
has_cache(void)
{
	if (dlist_is_empty(&leases) && !mapping_is_current())
		try_step(renew_mapping, NULL);
	return mapping.home != NULL;
}

Lease *
begin_lease(void)
{
	return has_cache() ? make_lease(CurrentResourceOwner) : NULL;
}

static void
end_lending(dsm_segment *segment, Datum lease)
{
	end_lease((Lease *) DatumGetPointer(lease));
}

dsm_handle
lend_spare_room(Area *borrower, dsm_segment *its_home)
{
	if (!has_cache())
		return DSM_HANDLE_INVALID;
	on_dsm_detach(its_home, end_lending, PointerGetDatum(make_lease(NULL)));
	area_allow_loans(borrower);
	return mapping.handle;
}

void
share_leaders_cache(dsm_handle handle)
{
	MemoryContext old = MemoryContextSwitchTo(TopMemoryContext);

	map_home(handle);
	make_lease(NULL);
	MemoryContextSwitchTo(old);
}

/* --------------------------------------------------------------- allocation */

Directory *
cache_directory(void)
{
	return &mapping.home->directory;
}

void *
cache_address(AreaPointer pointer)
{
	return area_address(mapping.area, pointer);
}

void
cache_free(AreaPointer pointer, Size size)
{
	area_free(mapping.area, pointer, size);
	pg_atomic_fetch_sub_u64(&mapping.home->used, (int64) room_for(size));
}

/*
 * A query that finds no shared memory fails, PostgreSQL's own too.  So the cache leaves
 * at least as much as it takes.  A container has only 64MB.
 */
static Size
capacity(void)
{
	const Home *home = mapping.home;
	struct statvfs space;

	if (dynamic_shared_memory_type != DSM_IMPL_POSIX ||
		statvfs("/dev/shm", &space) != 0)
		return home->limit;
	return Min(home->limit, (home->taken + (Size) space.f_bavail * space.f_frsize) / 2);
}

/* Returns the size of the next segment, which then counts as taken; or else 0. */
static Size
take_step(Size size)
{
	Home *home = mapping.home;
	Size needed = room_for(size) + SEGMENT_OVERHEAD;
	Size room = capacity();
	TimestampTz now = GetCurrentTimestamp();
	Size step;

	SpinLockAcquire(&home->mutex);
	room = TYPEALIGN_DOWN(FPM_PAGE_SIZE, room - Min(room, home->taken));
	step = room_for(Max(home->taken / STEPS_PER_SIZE, MIN_STEP));
	step =
		room < needed || now < home->no_growth_until ? 0 : Min(Max(step, needed), room);
	home->taken += step;
	SpinLockRelease(&home->mutex);
	return step;
}

static void
add_segment(void *argument)
{
	Growth *growth = argument;

	area_try_again(mapping.area);
	growth->result = area_extend(mapping.area, growth->size, growth->step);
}

static void
give_up_growth(Size step)
{
	Home *home = mapping.home;
	TimestampTz later = TimestampTzPlusMilliseconds(GetCurrentTimestamp(), RETRY_MS);

	SpinLockAcquire(&home->mutex);
	home->taken -= step;
	home->no_growth_until = later;
	SpinLockRelease(&home->mutex);
	ereport(LOG, errmsg("could not get shared memory for the column cache"),
			errdetail("Queries read from their tables what the cache lacks."));
}

AreaPointer
cache_allocate(Size size)
{
	Growth growth = {.size = size, .result = area_allocate(mapping.area, size)};

	if (growth.result == AREA_NOWHERE && (growth.step = take_step(size)) > 0 &&
		(!try_step(add_segment, &growth) || growth.result == AREA_NOWHERE))
		give_up_growth(growth.step);
	if (growth.result != AREA_NOWHERE)
		pg_atomic_fetch_add_u64(&mapping.home->used, (int64) room_for(size));
	return growth.result;
}

/* -------------------------------------------------------------------- loans */

Size
room_on_loan(void)
{
	return pg_atomic_read_u64(&mapping.home->on_loan);
}

/* No more is lent than stays free, so that scans can go on filling. */
static AreaPointer
lend(Size size)
{
	AreaPointer loan = AREA_NOWHERE;

	if (pg_atomic_read_u64(&mapping.home->used) + room_on_loan() + 2 * size <=
		capacity())
		loan = cache_allocate(size);
	if (loan != AREA_NOWHERE)
		pg_atomic_fetch_add_u64(&mapping.home->on_loan, (int64) size);
	return loan;
}

static void
take_back(AreaPointer loan, Size size)
{
	cache_free(loan, size);
	pg_atomic_fetch_sub_u64(&mapping.home->on_loan, (int64) size);
}
