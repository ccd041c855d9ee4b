/*
 * process.h
 *	  One process's view of a run.
 *
 * Whatever is declared here with a Process is collective: all the processes
 * must call it, in the same order.  Sinks are not, and never wait.
 */
#ifndef DSQUERY_EXEC_SHUFFLE_PROCESS_H
#define DSQUERY_EXEC_SHUFFLE_PROCESS_H

#include "datatype/timestamp.h"

#include "exec/shuffle/options.h"
#include "exec/shuffle/shuffle.h"
#include "exec/shuffle/team.h"

/* What the leader settles before any process starts, but for pool_limit. */
typedef struct Allowance
{
	int nworkers;	 /* planned */
	Size budget;	 /* for a process and a live round */
	Size pool_limit; /* half the budgets of the processes that are at work */
	Size chunk_size;
	Size table_limit; /* a quarter, for what a reducer holds of a partition */
	int max_partition_bits;
} Allowance;

/* The shuffles that a reducer may have.  Streams have one each, their spool. */
typedef enum ShuffleRole
{
	SHUFFLE_PAIRS,
	SHUFFLE_PAIRS_AGAIN, /* in more partitions; in a loop, those that do not vary */
	SHUFFLE_CENSUS,
	SHUFFLES_PER_REDUCER
} ShuffleRole;

/* Those that a loop may have. */
typedef enum LoopRole
{
	LOOP_START,
	LOOP_GROUPS,
	LOOP_EXCHANGE,
	SHUFFLES_PER_LOOP
} LoopRole;

/* Those that sorting the result takes. */
typedef enum ResultRole
{
	RESULT_RANGES,
	RESULT_SORTED,
	SHUFFLES_PER_RESULT
} ResultRole;

typedef struct Progress
{
	const Reducer *reducer; /* NULL outside any round */
	const char *phase;
	int64 iteration; /* 0 outside any loop */
	Tasks tasks;	 /* those that the running pipeline is fed from */
	int steps;		 /* the scans and reducers that are over */
	int percent;	 /* as last reported */
	TimestampTz due;
} Progress;

/* Where a stream's rows come from, other than its definition. */
typedef struct StreamSource
{
	List *scans;	 /* of HeapScan, if a leaf can be read a page at a time */
	Sample sample;	 /* nparts is 0 if all pages are read */
	bool by_leader;	 /* the leader spools it before the workers start */
	bool reads_ends; /* of its leaf, in place of all */

	/* Of a leaf or a native stream. */
	Cost cost;			/* of reading it once */
	bool is_repeatable; /* would nothing show if that were done twice? */
	bool selects;		/* does it leave out any of its table's rows? */

	/*
	 * Of a leaf: conditions to try on its rows, and the ids of the reducers that they
	 * await.
	 */
	List *pretests;
	List *pretesters;
	const struct Spans *spans; /* or NULL */
	const struct Top *top;	   /* or NULL */

	bool is_in_order; /* of the ranker that reads this native stream */

	Shuffle *spool;
	int nreads; /* of the spool, so far */

	/* An earlier run's result that lies in shared memory, where all can read it. */
	dsm_handle segment;
	Shuffle *result;

	/* Or all that is left of it, a Holding. */
	dsm_handle slots;
	dsm_handle image;
} StreamSource;

typedef struct Process
{
	Program *program;
	RunOptions options;
	Allowance allowance;
	Team team;
	Pool *pool;
	StreamSource *sources; /* by Stream.id */
	Appetite appetite;
	Trial *trial;	 /* or NULL */
	Shuffle *sorted; /* see open_sorted_result() */
	Progress progress;
	ProcessCounters counters;
	double ms_in_rounds;
	bool has_local_toast; /* a spool points into a temporary table */
	MemoryContext context;

	/*
	 * Each shuffle has a directory of one partition ready, so that a run can go
	 * on without more shared memory.  first_lanes says where, by ShuffleSpec.id.
	 */
	ChunkList *small_directories;
	int *first_lanes;

	/* For RunOptions.measure, and left out of the run's own figures. */
	Pool *census_pool;
	Sink **censuses; /* by Reducer.id: where its pairs go to be counted */
} Process;

static inline bool
takes_shortcuts(const Process *process)
{
	return !process->program->literal && process->options.tracer == NULL;
}

static inline bool
may_take(const Process *process, Shortcut shortcut)
{
	return takes_shortcuts(process) && !(process->options.disabled & shortcut);
}

/* Is the stream that is being produced no longer wanted? */
static inline bool
must_stop(const Process *process)
{
	return quota_is_met(process->appetite.quota);
}

/* process.c.  shared is an array of NUMBER_OF_POOLS. */
#define NUMBER_OF_POOLS 2

/* A loop has so many sets of words, which its turns use in rotation. */
#define LOOP_BANKS 3

extern int words_per_turn(const Loop *loop);
extern Process *make_process(Program *program, const RunOptions *options);
extern void set_source(Process *process, int id, const StreamSource *source);
extern void expect_to_spend(Process *process, Cost cost);
extern Appetite forget_appetite(Process *process);
extern Size small_directories_size(const Process *process);
extern void process_create_pools(Process *process, PoolShared *shared,
								 dsm_segment *segment);
extern void process_attach_pools(Process *process, PoolShared *shared,
								 dsm_segment *segment);
extern void process_set_budget(Process *process, int nworking);
extern int reducer_shuffle_id(const Program *program, const Reducer *reducer,
							  ShuffleRole role);
extern int loop_shuffle_id(const Program *program, const Loop *loop, LoopRole role);
extern int result_shuffle_id(const Program *program, ResultRole role);
extern Shuffle *open_shuffle(Process *process, ShuffleSpec spec, List *lanes,
							 Pool *pool);
extern void await_shuffle(Process *process, const Shuffle *shuffle, Phase phase);
extern void read_together(Process *process, Shuffle *shuffle, int lane, Sink *sink);
extern void end_shuffle(Process *process, Shuffle *shuffle);
extern void process_release(Process *process);
extern Tasks *begin_tasks(Process *process, int64 count);
extern void report_progress(Process *process);
extern void note_memory(Process *process);
extern double clock_ms(void);

#endif /* DSQUERY_EXEC_SHUFFLE_PROCESS_H */
