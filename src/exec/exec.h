/*
 * exec.h
 *	  Runs a Program: scan, map, shuffle, reduce.
 *
 * The executor knows machines, and nothing of algebra.  It reads with the
 * active snapshot and the current user's privileges, and takes its resources
 * from PostgreSQL's own settings.  The rows are the same with any number of
 * workers.
 */
#ifndef DSQUERY_EXEC_EXEC_H
#define DSQUERY_EXEC_EXEC_H

#include "executor/tuptable.h"

#include "exec/scan/sample.h"
#include "exec/shuffle/options.h"

typedef struct Run Run;

/*
 * What ExecutorStart is to a plan: checks the user's privileges, and holds the
 * relations open, so that this session cannot alter or truncate them.  Returns the
 * leaves that were not open yet.  A program that is run unopened is opened for that
 * run.
 */
extern List *open_program(Program *program);
extern void close_leaves(const List *leaves);

/*
 * For a program that is only shown: raises the errors that opening it would.  flags are
 * further ones for ExecutorStart.
 */
extern void check_program(const Program *program, int flags);

/* What a run should cost until its result waits to be read. */
typedef struct RunCost
{
	Cost serial; /* what only the leader can do */
	Cost shared;
} RunCost;

extern RunCost forecast_run(const Program *program, RunOptions options);

/*
 * Runs all rounds.  On return the workers are gone, parallel mode is over, and
 * the result waits to be read.  The Run lives in a child of the current memory
 * context and belongs to the current resource owner, which clean up after an
 * error.
 */
extern Run *run_program(Program *program, const RunOptions *options);

/* The next row, with program_columns(), valid until the next call. */
extern bool run_next_row(Run *run, Datum *values, bool *nulls);

/* The same into a virtual slot, which is empty at the end. */
extern bool run_fill_slot(Run *run, TupleTableSlot *slot);
extern void run_rewind(Run *run);

/*
 * The run is all of a STREAM_KEPT, which only that label of the program reads, in any
 * number of runs to come.  If it can, this hashes the rows once for all those, and they
 * can be read no more.
 */
extern bool hold_result(Run *run, Program *program, const Reducer *reducer, int label);

/* Valid until run_end(). */
extern const RunCounters *run_counters(const Run *run);
extern void run_end(Run *run);

#endif /* DSQUERY_EXEC_EXEC_H */
