/*
 * counters.h
 *	  What a run of a Program really moved and cost.
 *
 * The executor fills these in, and show/ prints them.
 */
#ifndef DSQUERY_MACHINE_COUNTERS_H
#define DSQUERY_MACHINE_COUNTERS_H

#include "machine/machine.h"

/* Ways to run a round that leave its result as it is. */
typedef enum Shortcut
{
	SHORTCUT_COMBINED = 1 << 0,			 /* mappers reduced before the shuffle */
	SHORTCUT_COMBINER_QUIT = 1 << 1,	 /* ... until that stopped paying */
	SHORTCUT_REPLICATED = 1 << 2,		 /* first_label went to every process */
	SHORTCUT_BLOOM_FILTER = 1 << 3,		 /* first_label's keys sieved the other */
	SHORTCUT_HOT_KEYS_SPLIT = 1 << 4,	 /* processes shared a large partition */
	SHORTCUT_INDEX_PROBED = 1 << 5,		 /* keys or ranges were looked up */
	SHORTCUT_PARTITIONS_PRUNED = 1 << 6, /* keys ruled partitions of a table out */
	SHORTCUT_TRANSFERRED = 1 << 7,		 /* the other's keys sieved first_label */
	SHORTCUT_STOPPED_EARLY = 1 << 8,	 /* it had the pairs that it needed */
	SHORTCUT_EMPTY_SIDE = 1 << 9,		 /* only first_label was mapped, in vain */
	SHORTCUT_INDEX_ORDER = 1 << 10,		 /* only an end of an index was read */
	SHORTCUT_PRETESTED = 1 << 11,		 /* a condition was tried at its leaf */
	SHORTCUT_CACHED = 1 << 12,			 /* of no round: see StreamCounters.cached */
} Shortcut;

/* One label of a cursor machine. */
typedef struct ListCounters
{
	int64 rows;
	double passes; /* the rows that its cursors have left, as a multiple of those */
} ListCounters;

/* One process's share of one reducer. */
typedef struct ReducerCounters
{
	int64 mapped;	/* pairs that its mappers made */
	int64 shuffled; /* pairs that it wrote to partitions */
	int64 bytes;	/* ... and their size */
	int64 sieved;	/* rows that this reducer's Bloom filter stopped */
	int64 pruned;	/* partitions of tables that its keys ruled out */
	int64 reduced;	/* pairs that it fed to the machine */
	int64 keys;		/* among the pairs that were mapped; needs RunOptions.measure */
	int64 load;		/* the most of those under one key; likewise */
	int64 emitted;
	int64 moves;		 /* of a cursor machine */
	ListCounters *lists; /* by label, once it has run; only the leader has any */
	int64 repartitioned; /* partitions split again to fit in memory */
	int partitions;
	int shortcuts;	 /* of Shortcut */
	int first_label; /* the label that was mapped first */
	double ms;		 /* its mapping and reducing, less earlier rounds' */
} ReducerCounters;

#define MAX_LISTED_ITERATIONS 1000

/* One process's share of one loop. */
typedef struct LoopCounters
{
	int64 iterations; /* the number of the last that it took part in */
	int64 shared;	  /* those that all processes ran together, with barriers */
	int64 groups;	  /* of the start's rows, that it followed to the end alone */
	int64 shelved;	  /* rows that it had had, and could not keep in its table */
	double ms;		  /* less earlier rounds' */
	int64 added[MAX_LISTED_ITERATIONS]; /* rows, by iteration */
} LoopCounters;

/* One process's share of one stream.  All but the first are for a leaf. */
typedef struct StreamCounters
{
	int64 rows;
	double passes; /* the blocks that it scanned, as a multiple of its heaps' */
	int64 scanned; /* blocks that it read in their order */
	int64 cached;  /* those of them that the column cache served */
	int64 fetched; /* blocks that an index led it to */
	int64 plans;   /* how often PostgreSQL's executor read it instead */
} StreamCounters;

typedef struct ProcessCounters
{
	ReducerCounters *reducers; /* by Reducer.id */
	LoopCounters *loops;	   /* by Loop.id */
	StreamCounters *streams;   /* by Stream.id */
	int64 peak_memory;		   /* private, in bytes */
	int64 blocks_written;	   /* temporary files, in BLCKSZ */
	int64 blocks_read;
	double ms_measuring; /* on censuses, which no other time includes */
} ProcessCounters;

typedef struct RunCounters
{
	bool measured; /* are there keys and loads? */
	int workers_planned;
	int workers_launched;
	ProcessCounters *processes; /* the leader, then each launched worker */
	int64 peak_shuffle_memory;	/* of all processes together, in bytes */
	int64 rows;					/* of the result */
	double ms;					/* all rounds; not the hand-over */
} RunCounters;

/*
 * Watches a run, which then takes place in one process and without shortcuts.
 * A pair is given as its key and then its value.
 */
typedef struct Tracer Tracer;
struct Tracer
{
	void (*pair)(Tracer *tracer, const Reducer *reducer, int label, Datum *values,
				 bool *nulls);

	/*
	 * A transition of an automaton (pass 1) or a transducer (pass 1 or 2), and what
	 * it leaves in the registers.  A family is a list of arrays of NullableDatum.
	 */
	void (*step)(Tracer *tracer, const Reducer *reducer, int pass, int label,
				 Datum *values, bool *nulls, int from, int to,
				 const NullableDatum *registers, List *const *families);

	/*
	 * A move that a cursor machine is about to make.  values has its cursor_columns(),
	 * and past the cursors that have left their lists.
	 */
	void (*move)(Tracer *tracer, const Reducer *reducer, const Move *move,
				 Datum *values, bool *nulls, const Bitmapset *past);
	void (*emit)(Tracer *tracer, const Reducer *reducer, int output, Datum *values,
				 bool *nulls);
};

#endif /* DSQUERY_MACHINE_COUNTERS_H */
