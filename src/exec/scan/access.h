/*
 * access.h
 *	  The ways to read a heap, as the files of this folder see one another.
 */
#ifndef DSQUERY_EXEC_SCAN_ACCESS_H
#define DSQUERY_EXEC_SCAN_ACCESS_H

#include "access/skey.h"
#include "nodes/execnodes.h"

#include "exec/scan/leaf.h"
#include "exec/shuffle/sieve.h"

/* Where batches of a scan's attributes go, once they have passed its checks. */
typedef struct Outlet
{
	const HeapScan *scan;
	Relation heap;
	List *columns; /* of the attributes */
	List *sieves;  /* on those; they are checks, as the scan's quals are */
	Sink *next;

	/* For a sample: a last step, which adds the mark. */
	int mark;
	Sink marker;
	Batch *marked;
	Sink *after_marker;
} Outlet;

/* outlet.c */
extern Outlet *make_outlet(const HeapScan *scan, Relation heap, const List *sieves,
						   bool is_sample, Sink *sink);

/* heap.c.  Turns the tuples that it is shown into rows of the leaf. */
typedef struct Scanner Scanner;

extern Scanner *open_scanner(Process *process, const Outlet *outlet);
extern void scan_page(Scanner *scanner, BlockNumber block);

/* One without an offset stands for its whole page. */
extern void scan_tids(Scanner *scanner, const ItemPointerData *tids, int count);

/* A tuple with these attributes, which come from an index. */
extern void scan_values(Scanner *scanner, Datum *values, bool *nulls);

/* Returns how many rows it has passed on so far. */
extern int64 flush_scanner(Scanner *scanner);
extern int64 close_scanner(Scanner *scanner);

/* cached.c.  It gives the scanner the pages that the column cache cannot serve. */
typedef struct CachedScanner CachedScanner;

extern CachedScanner *open_cached_scanner(Process *process, Outlet *outlet,
										  Scanner *scanner, bool is_first);
extern void scan_through_cache(CachedScanner *cached, BlockNumber block,
							   BlockNumber end, bool may_fill);

/* Counts the blocks that came from the cache, and those that it held beforehand. */
extern void close_cached_scanner(CachedScanner *cached, int64 *nblocks, int64 *nhits);
extern void warm_for_scan(const Process *process, const HeapScan *scan, Relation heap,
						  Cost cost, bool is_first);

/* bitmap.c */
extern bool bitmap_pays(const HeapScan *scan, const Plan *indexes);
extern void collect_tids(HeapScan *scan);
extern TidList search_spans(const HeapScan *scan, Relation heap, const Spans *spans,
							Cost ceiling);
extern int first_tid_from(TidList list, BlockNumber block);

/*
 * A sieve's keys, less those that a heap cannot hold; or all pairs of two sieves' keys.
 */
typedef struct HeapKeys
{
	const List *columns;
	bool wants_witness;
	List *attnums; /* for each column of the key; 0 where it is computed */
	const Store *values;
	int *rows; /* of that store */
	int count;
} HeapKeys;

/* prune.c.  The sieve must be listable.  The others may stop some of its keys. */
extern List *sieve_attributes(const HeapScan *scan, const List *positions);
extern HeapKeys *keys_in_heap(const HeapScan *scan, Relation heap, const Sieve *sieve,
							  const List *others, bool prunes);
extern HeapKeys *combine_keys(const HeapKeys *first, const HeapKeys *second);

/* How an index finds the tuples that have some keys. */
typedef struct IndexMatch
{
	const HeapScan *scan;
	const HeapKeys *keys;
	Relation index;

	/*
	 * For each of the index's first columns: the key's column, or CONSTANT_CONDITION.
	 */
	int nconditions;
	int sources[INDEX_MAX_KEYS];
	ScanKeyData conditions[INDEX_MAX_KEYS];
	List *used; /* those columns of the key */

	List *covering; /* the index's columns that are read, if the scan needs no others */

	/* If top is not NULL, so many further columns have the beginning of its order. */
	const Top *top;
	int nordered;
	ScanDirection direction;
	bool reads_ties; /* in those columns, with the last tuple that is wanted */
} IndexMatch;

#define CONSTANT_CONDITION (-1)

/*
 * index.c.  A match has the index open.  It is NULL if that is of no use for the keys.
 */
extern List *usable_indexes(Relation heap, List **attnums);
extern bool match_spans(const HeapScan *scan, Relation index, const Spans *spans,
						ScanKey conditions);
extern IndexMatch *match_index(const HeapScan *scan, Relation heap, Oid index,
							   const HeapKeys *keys, const Top *top);

/* lookup.c.  Its end closes the index. */
typedef struct Lookup Lookup;

extern Lookup *begin_lookup(const Process *process, IndexMatch *match, Relation heap);

/* The result is exact only if it is below the ceiling. */
extern Cost lookup_cost(Lookup *lookup, Cost ceiling);
extern void look_up_share(Lookup *lookup, int share, int nshares, Scanner *scanner);
extern void end_lookup(Lookup *lookup);

#endif /* DSQUERY_EXEC_SCAN_ACCESS_H */
