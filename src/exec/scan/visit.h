/*
 * visit.h
 *	  The reading of one heap, and the choice of a way to do it.
 */
#ifndef DSQUERY_EXEC_SCAN_VISIT_H
#define DSQUERY_EXEC_SCAN_VISIT_H

#include "exec/scan/access.h"

typedef enum AccessKind
{
	ACCESS_PLANNED = 1, /* a word that is 0 is undecided */
	ACCESS_PRUNED,
	ACCESS_LOOKUP
} AccessKind;

typedef union Access
{
	struct
	{
		uint8 kind;
		uint8 sieve;	/* whose keys prune, or are looked up */
		uint8 partner;	/* the same, or another whose keys are paired with those */
		uint8 promises; /* a bit for each sieve whose promise is to be kept */
		Oid index;
	};
	uint64 word;
} Access;

StaticAssertDecl(MAX_SIEVES <= 8, "an Access must have a bit for each sieve");

/* One process's reading of one heap. */
typedef struct Visit
{
	Process *process;
	const StreamSource *source;
	List *sieves;
	const Spans *spans; /* or NULL */
	const Top *top;		/* or NULL */
	Sink *sink;
	bool has_read; /* an earlier heap */

	HeapScan *scan; /* NULL between two heaps */
	Relation heap;
	MemoryContext outer;
	Access access;
	Cost cost; /* of that, if this process chose it */
	TidList found;
	Lookup *lookup;
	Outlet *outlet;
	Scanner *scanner;
	CachedScanner *cached; /* or NULL */
} Visit;

static inline Sieve *
sieve_at(const Visit *visit, int number)
{
	return list_nth(visit->sieves, number);
}

/* access.c */
extern Cost planned_cost(const HeapScan *scan);
extern HeapKeys *sieve_keys(const Visit *visit, int number, int partner);

/* Each sets visit->access: for this process, or as the first to come has chosen. */
extern void choose_access(Visit *visit);
extern void agree_on_access(Visit *visit, SharedWord *word);

#endif /* DSQUERY_EXEC_SCAN_VISIT_H */
