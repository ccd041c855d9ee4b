/*
 * driver.h
 *	  The files that drive a run, as they see one another.
 *
 * A run is a recursion over streams.  To produce a stream is to push this
 * process's share of its rows into a sink.  A reducer's output is produced by
 * producing its inputs into a shuffle and then reducing that, so that what one
 * round emits goes straight through the next round's mappers.
 */
#ifndef DSQUERY_EXEC_DRIVER_H
#define DSQUERY_EXEC_DRIVER_H

#include "exec/exec.h"
#include "exec/reduce/reduce.h"
#include "exec/shuffle/sieve.h"

/* allowance.c */
extern Allowance choose_allowance(const Program *program, const StreamSource *sources,
								  bool may_use_workers);

/* run.c.  Not collective: only the leader has the results of earlier runs. */
extern void put_results(const List *runs, Sink *sink);
extern Shuffle *open_result(Process *leader);

/* open.c */
extern struct QueryDesc *start_leaf(const Program *program, const Stream *stream,
									int flags);

/* forecast.c */
extern Cost hoped_cost(const Process *leader);

/* trial.c */
extern Cost passing_cost(const Stream *stream, double rows);
extern void note_surprise(Process *process, double factor);
extern void prepare_alone(Process *leader);
extern void run_alone(Process *leader);
extern Process *run_trials(const Process *leader);

/* workers.c */
extern dsm_segment *run_with_workers(Process *leader, RunCounters *counters);

/* produce.c.  sieves are those that the reader of the stream would apply. */
extern void process_work(Process *process);
extern void produce(Process *process, Stream *stream, Sink *sink, List *sieves);
extern bool is_ordered_origin(const Program *program, const Stream *stream);
extern Shuffle *open_spool(Process *process, const Stream *stream);
extern void fill_spool(Process *process, Stream *stream);

/* mapreduce.c */
extern void run_reducer(Process *process, const Reducer *reducer, Sink **outputs,
						List *sieves);

/* hold.c.  The segments of a table's slots, and of an Image of all else. */
typedef struct Holding
{
	dsm_segment *slots;
	dsm_segment *image;
} Holding;

extern Holding make_holding(Program *program, const RunOptions *options,
							const Reducer *reducer, int label, const Part *rows);
extern bool label_is_held(const Process *process, const Reducer *reducer, int label);
extern Sink *use_holding(Reduction *reduction, int label);

/* lists.c */
extern void run_on_lists(Reduction *reduction);

/* loop.c */
extern void run_loop(Process *process, const Stream *stream, Sink *sink);

/* labels.c.  sieves are over the reducer's output. */
extern double estimate_pairs(const Reducer *reducer, int label, const List *sieves);
extern int choose_first_label(const Process *process, const Reducer *reducer,
							  const List *sieves);
extern bool key_is_indexed(const Process *process, const Reducer *reducer, int label);
extern bool holds_index_end(const Process *process, const Reducer *reducer, int label);
extern bool reads_index_end(const Process *process, const Reducer *reducer);
extern double tuples_reached(const Process *process, const Reducer *reducer, int label);

/* transfer.c.  NULL if they cannot be foreseen. */
extern KeySet *foresee_keys(Process *process, const Reducer *reducer, int label,
							const List *sieves);

/* The way from a label's mappers into a shuffle. */
typedef struct Chute
{
	Sink *entry;
	Combiner *combiner; /* or NULL */
	Sink *pairs;
	Sink *states; /* or NULL */
} Chute;

/* map.c.  sieves are over the label's pairs. */
extern Sink *make_mapper(const Mapper *mapper, Sink *next);
extern Sink *count_label(Reduction *reduction, int label, Sink *next);
extern bool limits_loop(const Reducer *reducer);
extern Chute open_chute(Reduction *reduction, int label, Shuffle *shuffle,
						bool combines);
extern void close_chute(Reduction *reduction, const Chute *chute);
extern void map_label(Reduction *reduction, int label, List *sieves, bool is_held,
					  Sink *sink);
extern void shuffle_label(Reduction *reduction, int label, List *sieves,
						  Shuffle *shuffle);

/* presort.c.  The rows that the writer is given come to the last sink in order. */
typedef struct Presort
{
	Sink *writer;
	Shuffle *rows;
	struct SortBuffer *buffer;
} Presort;

extern Presort *begin_presort(Process *process, const Stream *stream);
extern void end_presort(Process *process, Presort *presort, Sink *sink);
extern void find_sorted_plans(Process *leader);
extern bool arrives_in_order(const Process *process, const Reducer *reducer);

/* pretest.c */
extern void find_pretests(Process *leader);
extern Sink *apply_pretests(Process *process, const Stream *leaf, Sink *next);

/* spans.c.  Returns the source that has been given spans, or NULL. */
extern StreamSource *set_spans(Reduction *reduction, Shuffle *shuffle, int first);
extern bool spans_are_indexed(const Reduction *reduction, int first);

/* top.c.  Returns the sources that have been given one. */
extern List *set_tops(Process *process, const Reducer *reducer);

/* upstream.c */
typedef struct Reach
{
	const Stream *leaf;
	List *positions;
	bool is_monotone; /* may any of the rows that it would stop be let by? */
} Reach;

extern List *reaches_in_stream(const Stream *stream, List *positions);
extern List *leaves_reached(const Reducer *reducer, int label, const List *positions);
extern List *sieves_that_stay(const Stream *stream, const List *sieves);
extern List *sieves_before_step(const Stream *stream, const List *sieves);
extern List *sieves_before_reducer(const Reducer *reducer, int label,
								   const List *sieves);
extern List *sieves_before_mapper(const Mapper *mapper, const List *sieves);

#endif /* DSQUERY_EXEC_DRIVER_H */
