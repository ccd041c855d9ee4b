/*
 * leaf.h
 *	  Reads the relations at a Program's leaves.
 *
 * PostgreSQL has planned each leaf.  If the plan only scans heaps from end to end, or
 * by bitmaps, all processes read those a page at a time.  Any other plan is run by
 * PostgreSQL's executor, in the leader.
 */
#ifndef DSQUERY_EXEC_SCAN_LEAF_H
#define DSQUERY_EXEC_SCAN_LEAF_H

#include "access/htup_details.h"
#include "storage/block.h"
#include "utils/queryenvironment.h"

#include "exec/shuffle/process.h"
#include "machine/codec.h"

/* In the order of their blocks.  tids is NULL for all of a heap. */
typedef struct TidList
{
	ItemPointerData *tids;
	int count;
} TidList;

/* quals and targets refer to the attributes by their position in attnums. */
typedef struct HeapScan
{
	Oid relid;
	BlockNumber nblocks;
	List *attnums; /* in ascending order */
	List *quals;
	List *targets;
	bool hides_nothing; /* may the user see the rows that fail the quals? */
	double tuples;		/* estimates */
	double rows;
	double all_visible; /* a share of its pages */

	bool uses_cache;
	double
		cached; /* the share of its pages that that saves, less the cost of filling */

	/* The B-trees that keys may be looked up in, and all their attributes. */
	List *indexes;
	List *indexed;

	/*
	 * For a bitmap scan: the plan of its indexes, and then what they found.
	 */
	struct PlanState *bitmap;
	TidList found;
} HeapScan;

#define MAX_SPAN_BOUNDS 2

/* Ranges of a leaf's column, outside which no row is wanted.  They may overlap. */
typedef struct Spans
{
	int position;
	struct Store *values;			/* a row for each range, a column for each bound */
	Oid operators[MAX_SPAN_BOUNDS]; /* each with the leaf's column on its left */
	Oid collations[MAX_SPAN_BOUNDS];
	ReducerCounters *counters;
} Spans;

/* Of a leaf's rows that agree in some columns, only the first in an order matter. */
typedef struct Top
{
	List *group; /* the positions of those columns */
	List *order; /* of SortKey; their columns are in sorted */
	List *sorted;
	List *collations;
	int count;
	bool with_ties;
	bool skips_nulls; /* as min and max do, wherever they come in the order */
} Top;

/* leaf.c */
extern void leaf_choose_source(const Process *leader, const Stream *stream,
							   StreamSource *source);
extern double share_in_cache(const Leaf *leaf, const Plan *plan);
extern double scans_pages(const List *scans);
extern void code_source(Codec *codec, StreamSource *source);

/* execute.c.  Runs the stream's plan, or those of its ends. */
extern void leaf_execute(Process *process, const Stream *stream, Sink *sink);
extern bool has_prefix(const Process *process, const Stream *stream);
extern bool reads_prefix(const Process *process, const Stream *stream);
extern bool plan_is_repeatable(const PlannedStmt *plan);

/*
 * native.c.  The last two are for a stream with an input, whose plan has been started.
 */
extern QueryEnvironment *make_native_environment(const Program *program,
												 const Stream *stream);
extern void end_native_environment(QueryEnvironment *environment);
extern Sink *open_native_input(const Stream *stream);
extern void clear_native_input(const Stream *stream);

/* Blocks of one heap that one process reads together. */
typedef struct Range
{
	int scan; /* position in StreamSource.scans */
	BlockNumber first;
	BlockNumber end;
	int mark;	/* of a sample's unit */
	int number; /* among those of its heap */
	int count;
} Range;

/* ranges.c.  In the order of the heaps and their blocks; at least one for each heap. */
extern Range *list_ranges(const StreamSource *source, int nprocesses, int *count);
extern int page_mark(const Range *unit, int fringe, int64 block);

/* heap.c */
extern bool plan_hides_rows(const PlannedStmt *plan);

/* access.c */
extern Cost scans_cost(const List *scans);
extern bool scan_has_index(const HeapScan *scan, const List *positions);

/* visit.c */
extern void scan_heaps(Process *process, const StreamSource *source, List *sieves,
					   Sink *sink);
extern void scan_heaps_alone(Process *process, const StreamSource *source, List *sieves,
							 Sink *sink);

#endif /* DSQUERY_EXEC_SCAN_LEAF_H */
