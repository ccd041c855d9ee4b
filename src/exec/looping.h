/*
 * looping.h
 *	  The files that run a loop, as they see one another.
 *
 * A loop does not produce the streams of its body again and again.  Each process wires
 * them once into a circuit of sinks, and an iteration pushes the working rows through.
 *
 * An iteration is run together by all processes, or alone by one.  Only the first kind
 * is collective, and has barriers.
 */
#ifndef DSQUERY_EXEC_LOOPING_H
#define DSQUERY_EXEC_LOOPING_H

#include "exec/driver.h"
#include "exec/keep/archive.h"
#include "exec/keep/shelf.h"

/* So many rows on their way through the body are worth partitions and barriers. */
#define MUCH_WORK (16 * 1024)

/* The pairs of a reducer in a loop that outlast an iteration. */
typedef struct Stock
{
	Reduction *reduction;

	/* The label whose pairs all do, if the other label has none such; or -1. */
	int label;
	Shelf *shelf;	  /* of that label, or NULL */
	bool accumulates; /* its mapper is given each of the loop's rows once */

	Shuffle *constants; /* those that do not vary; NULL unless they are loaded */
	int nwasted;		/* readings of them all, for a few keys */
	bool looks_up;		/* in an index, in place of loading them */
	Cost patience;		/* what lookups may yet cost */
} Stock;

/* stock.c.  nkeys is how many the first iteration may want. */
extern Stock make_stock(Reduction *reduction);
extern bool stock_is_empty(const Stock *stock);
extern void open_stock(Stock *stock, int64 nkeys);
extern void load_stock(Stock *stock);
extern void supply_label(Stock *stock, int label, const Part *others, bool together,
						 Sink *sink);
extern void close_stock(Stock *stock);

/* A reducer in a loop. */
typedef struct Stage Stage;

/* stage.c */
extern Stage *make_stage(Process *process, const Reducer *reducer, Sink *output);
extern Sink *stage_inlet(Stage *stage, int label);
extern Stock *stage_stock(Stage *stage);
extern bool stage_streams(Stage *stage);
extern void begin_stage(Stage *stage, bool together, int64 nfresh);
extern void finish_stage(Stage *stage);
extern void close_stage(Stage *stage);

/* One process's wiring of a loop's body. */
typedef struct Circuit Circuit;

/* circuit.c.  Stocking and closing are collective. */
extern Circuit *make_circuit(Process *process, const Loop *loop, Sink *sink);
extern void open_circuit(Circuit *circuit, int64 nstart);
extern bool circuit_looks_up(const Circuit *circuit);
extern int64 impatient_stages(const Circuit *circuit);
extern void load_stages(Circuit *circuit, int64 stages);
extern bool circuit_holds_all(const Circuit *circuit);
extern bool circuit_streams(const Circuit *circuit);
extern Pile *circuit_history(const Circuit *circuit);
extern void replay_history(Circuit *circuit);
extern int64 run_circuit(Circuit *circuit, const Pile *fresh, bool together);
extern void close_circuit(Circuit *circuit);

/* A loop at work in one process. */
typedef struct Looping
{
	Process *process;
	const Stream *stream;
	const Loop *loop;
	LoopCounters *counters;
	Shuffle *start;
	Circuit *circuit;

	Sink *made;		  /* takes the rows that an iteration makes */
	Sink router;	  /* ... and in the end passes them to: */
	Sink *detour;	  /* their owners, if not NULL; else this process's intake */
	Archive *archive; /* only for a set */
	Pile *fresh;	  /* the rows that the last iteration added here */
	Pile *next;
	int64 nadded; /* here, by all iterations */

	int64 iteration; /* the last that is over; -1 before the start */
	int64 count;	 /* of a LOOP_REPEAT */

	Sink *output;
	Pile *outbox;		/* gathers small iterations' rows into batches */
	const Quota *quota; /* on the output */
	bool is_rationed;	/* by more than a trial's end */
} Looping;

/* loop.c.  nfresh counts the rows of all processes. */
extern Shuffle *open_loop_shuffle(const Looping *looping, LoopRole role, List *columns,
								  int partition_bits);
extern Sink *loop_intake(const Looping *looping);
extern void end_iteration(Looping *looping);
extern void retire_archive(Looping *looping);
extern bool loop_goes_on(const Looping *looping, int64 nfresh);
extern int64 iterate_alone(Looping *looping);

/* groups.c.  False if it has done nothing. */
extern bool run_in_groups(Looping *looping);

/* turns.c */
extern void run_in_turns(Looping *looping);

#endif /* DSQUERY_EXEC_LOOPING_H */
