/*
 * reduce.h
 *	  A reducer at work in one process.
 *
 * Which loops run a reducer follows from its kind and the shape of its tables.
 */
#ifndef DSQUERY_EXEC_REDUCE_REDUCE_H
#define DSQUERY_EXEC_REDUCE_REDUCE_H

#include "exec/reduce/image.h"
#include "exec/shuffle/process.h"

typedef struct Combiner Combiner;
typedef struct Reduction Reduction;
struct Reduction
{
	Process *process;
	const Reducer *reducer;
	ReducerCounters *counters;
	Sink **outputs;
	KeyTable *table;
	List *lanes; /* the pairs of each label, and then a fold's states for each */

	/*
	 * Reduces the bags of a part.  If it may refuse, and its keys do not fit in
	 * memory, it returns false having emitted nothing.
	 */
	bool (*reduce)(Reduction *reduction, const Part *part, bool may_refuse);

	/*
	 * Takes in all labels but one, whatever their size, and returns a sink for
	 * the pairs of that one.  It needs label_can_stream().  If that is the only
	 * label, part is NULL.
	 */
	Sink *(*hold)(Reduction *reduction, const Part *part, int streamed);
	bool multiplies; /* set by hold: one pair for that sink may make much work */

	/* Describes what hold has taken in.  Reading an image does as hold does. */
	Sink *(*image)(Reduction *reduction, Image *image, int streamed);

	/*
	 * If not NULL, it takes the place of all those and of the shuffle.  There is a list
	 * for each label, which has the label's values in its order.
	 */
	void (*read_lists)(Reduction *reduction, Shuffle **lists);

	/*
	 * If not NULL, makes what stands between its one label's mappers and the shuffle.
	 */
	Combiner *(*make_combiner)(Reduction *reduction, Sink *pairs);

	/* It looks at no more pairs than so many: the first by its order, if it has one. */
	int64 enough;

	const Quota *quota; /* on its output */
};

/* Reduces a mapper's pairs before the shuffle, for as long as that pays. */
struct Combiner
{
	Sink sink;
	KeyTable *table;
	Sink *pairs; /* the way to the shuffle for pairs as they are */

	/* Takes in pairs from row first on, sets bytes, and returns how many. */
	int (*absorb)(Combiner *combiner, const Batch *batch, int first);

	/* Sends on what it holds, and forgets it.  It may decide to quit. */
	void (*drain)(Combiner *combiner);

	Array rest; /* for batch_slice() */
	Reduction *reduction;
	Size limit;
	Size bytes;
	int64 absorbed; /* since the last draining */
	int64 dropped;	/* repeats, in all */
	bool quit;
};

/* reduce.c */
extern Reduction *make_reduction(Process *process, const Reducer *reducer,
								 Sink **outputs);
extern bool label_can_stream(const Reducer *reducer, int label);
extern const Batch *batch_slice(Array *view, const Batch *batch, int first, int count);
extern void reduction_begin(Reduction *reduction, int64 npairs);
extern bool reduction_overflows(const Reduction *reduction, Size other_bytes);

/* partitions.c */
extern int choose_partition_bits(const Reduction *reduction, double nkeys);
extern Size bytes_for_volume(const Reduction *reduction, Volume volume, int lane);
extern Size bytes_to_hold(const Reduction *reduction, const Part *part, int lane);
extern void reduce_part(Reduction *reduction, const Part *part, bool may_refuse);
extern void reduce_partitions(Reduction *reduction, Shuffle *shuffle);

/* census.c */
extern void begin_census(Process *process, const Reducer *reducer, double npairs);
extern void finish_census(Process *process, const Reducer *reducer);

/* combine.c */
extern void init_combiner(Combiner *combiner, Reduction *reduction, KeyTable *table,
						  Sink *pairs);
extern bool may_drop_repeats(const Reduction *reduction, int label);
extern Combiner *make_repeat_dropper(Reduction *reduction, int label, Sink *pairs);

/* repeats.c */
extern Combiner *make_repeat_filter(Reduction *reduction, int label, Sink *pairs);
extern Shuffle *copy_without_repeats(Reduction *reduction, const Part *part, int label);

/* Each of these starts from the fields that all reductions have. */
extern bool machine_is_finite(const Reducer *reducer);
extern Reduction *make_finite(const Reduction *base);
extern Reduction *make_interpreter(const Reduction *base);
extern Reduction *make_joiner(const Reduction *base);
extern Reduction *make_fold(const Reduction *base);
extern Reduction *make_ranker(const Reduction *base);
extern Reduction *make_cursor_run(const Reduction *base);
extern Combiner *make_fold_combiner(Reduction *reduction, int label, Sink *pairs,
									Sink *states);

#endif /* DSQUERY_EXEC_REDUCE_REDUCE_H */
