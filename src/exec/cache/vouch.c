/*
 * vouch.c
 *	  Decides which pages the cache may serve.
 *
 * The rows that were noted of a page may stand for it if
 *
 * 1. its bit in the visibility map is set at some time after the snapshot was taken.
 *    The snapshot then sees all its tuples, as an index-only scan relies on, also on a
 *    standby.  Whoever changes the page later is too late for the snapshot.
 * 2. and the page has the LSN that was noted.  Each change of its tuples is logged.
 *
 * To read that LSN costs a pin and a lock, so mostly the map stands in for it.  A
 * change clears the page's bit, and to set a bit moves the LSN of the map's page.  So
 * while that stays, a bit that is set has been so all along, and a comparison that was
 * made under it still holds.  The map is read before the pages that are compared, and
 * its bits and its LSN under one lock.
 *
 * An LSN says nothing across files, or where it is 0 because the file was written
 * without WAL.  Nor does it show a column's default, which old tuples lack, and which
 * may be rolled back and given anew.  So a table is also known by the transaction that
 * wrote its row in pg_class, as each new file and each new column does.  That
 * transaction itself gets no cache, since its COPY FREEZE adds to a page and leaves the
 * map alone.  A database is known in the same way: one that is copied anew from its
 * template under the same OID has its maps' LSNs back where they once were.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "access/visibilitymap.h"
#include "access/xact.h"
#include "catalog/catalog.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"

#include "exec/cache/stripe.h"

void
race_point(const char *name)
{
	static void **hook;

	if (hook == NULL)
		hook = find_rendezvous_variable(RACE_HOOK);
	if (*hook)
		((void (*)(const char *)) * hook)(name);
}

static TransactionId
database_version(void)
{
	HeapTuple tuple = SearchSysCache1(DATABASEOID, ObjectIdGetDatum(MyDatabaseId));
	TransactionId version;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for database %u", MyDatabaseId);
	version = HeapTupleHeaderGetRawXmin(tuple->t_data);
	ReleaseSysCache(tuple);
	return version;
}

/* False if it has been dropped. */
bool
identify_table(Oid relid, TableKey *key)
{
	HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relid));

	if (!HeapTupleIsValid(tuple))
		return false;
	*key = (TableKey){.database = MyDatabaseId,
					  .database_version = database_version(),
					  .relid = relid,
					  .file = ((Form_pg_class) GETSTRUCT(tuple))->relfilenode,
					  .version = HeapTupleHeaderGetRawXmin(tuple->t_data),
					  .natts = ((Form_pg_class) GETSTRUCT(tuple))->relnatts};
	ReleaseSysCache(tuple);
	return true;
}

/*
 * If so, it sets the key.
 *
 * Catalogs are updated in place, past the map.  And under old_snapshot_threshold a page
 * may be all-visible though a snapshot would miss rows on it.
 */
bool
heap_is_cacheable(Relation heap, TableKey *key)
{
	return heap->rd_tableam == GetHeapamTableAmRoutine() && RelationNeedsWAL(heap) &&
		   !IsCatalogRelation(heap) && !OldSnapshotThresholdActive() &&
		   identify_table(RelationGetRelid(heap), key) &&
		   !TransactionIdIsCurrentTransactionId(key->version);
}

/*
 * Reads the stripe's bits that lie on one page of the map, and returns where they end.
 */
static int
read_map_page(Relation heap, BlockNumber first, int page, Buffer *map, PageSet *visible,
			  XLogRecPtr *lsn)
{
	visibilitymap_get_status(heap, first + page, map);
	if (!BufferIsValid(*map))
		return STRIPE_PAGES;
	LockBuffer(*map, BUFFER_LOCK_SHARE);
	*lsn = PageGetLSN(BufferGetPage(*map));
	for (; page < STRIPE_PAGES && visibilitymap_pin_ok(first + page, *map); page++)
		if (VM_ALL_VISIBLE(heap, first + page, map))
			add_page(visible, page);
	LockBuffer(*map, BUFFER_LOCK_UNLOCK);
	return page;
}

/* *map is as for visibilitymap_get_status(). */
MapReading
read_map(Relation heap, BlockNumber first, Buffer *map)
{
	MapReading reading = {0};
	XLogRecPtr *lsn = reading.lsns.lsns;

	for (int page = 0; page < STRIPE_PAGES; lsn++)
		page = read_map_page(heap, first, page, map, &reading.visible, lsn);
	race_point("map read");
	return reading;
}

/* The buffer must be locked. */
bool
page_is_unchanged(const Stripe *stripe, int page, Buffer buffer)
{
	return PageIsAllVisible(BufferGetPage(buffer)) &&
		   BufferGetLSNAtomic(buffer) == stripe->page_lsns[page];
}

PageSet
held_pages(Stripe *stripe)
{
	PageSet held;

	SpinLockAcquire(&stripe->mutex);
	held = stripe->held;
	SpinLockRelease(&stripe->mutex);
	return held;
}

void
forget_pages(Stripe *stripe, PageSet changed)
{
	SpinLockAcquire(&stripe->mutex);
	stripe->held = pages_except(stripe->held, changed);
	SpinLockRelease(&stripe->mutex);
}

static PageSet
find_changed_pages(const Stripe *stripe, Pager *pager, BlockNumber first, PageSet pages)
{
	PageSet changed = {0};

	for (int page = 0; page < STRIPE_PAGES; page++)
	{
		Buffer buffer;

		if (!has_page(&pages, page))
			continue;
		buffer = pin_block(pager, first + page, pager->strategy);
		LockBuffer(buffer, BUFFER_LOCK_SHARE);
		if (!page_is_unchanged(stripe, page, buffer))
			add_page(&changed, page);
		UnlockReleaseBuffer(buffer);
	}
	return changed;
}

/*
 * The map must have been read after the stripe's slabs were found.
 *
 * A writer looks for predicate locks, and only then clears the bit, all under the
 * page's lock.  A serializable reader that went by the map could slip in between, and
 * neither would know of the other.  So it takes each page's lock.
 */
PageSet
vouch_for_pages(Stripe *stripe, Pager *pager, BlockNumber first, const MapReading *map)
{
	PageSet pages;
	PageSet changed;
	bool is_checked;

	SpinLockAcquire(&stripe->mutex);
	pages = common_pages(stripe->held, map->visible);
	is_checked = memcmp(&stripe->checked, &map->lsns, sizeof(MapLsns)) == 0;
	SpinLockRelease(&stripe->mutex);
	if (is_checked && !IsolationIsSerializable())
		return pages;
	changed = find_changed_pages(stripe, pager, first, pages);
	race_point("pages compared");
	SpinLockAcquire(&stripe->mutex);
	stripe->held = pages_except(stripe->held, changed);
	stripe->checked = map->lsns;
	SpinLockRelease(&stripe->mutex);
	return pages_except(pages, changed);
}
