/*
 * pairing.h
 *	  Rows of one label of a joiner, held so that the other's can stream past them.
 */
#ifndef DSQUERY_EXEC_REDUCE_PAIRING_H
#define DSQUERY_EXEC_REDUCE_PAIRING_H

#include "common/pg_prng.h"

#include "exec/reduce/reduce.h"
#include "exec/reduce/search.h"
#include "exec/vector/eval.h"

/* What depends on which label is held. */
typedef struct Arrangement
{
	Store *store;
	List *stored; /* the columns of its pairs that the store has */
	Batch *view;
	Batch *chosen;

	/* By column of two partners: where it is in the store or, if ~x, the batch. */
	int *sources;

	RangeSearch *search; /* NULL unless the conditions have inequalities */
	Size search_bytes;	 /* for each row */
} Arrangement;

/* One streaming past the held rows. */
typedef struct Pass
{
	Keep keep_held;
	Keep keep_streamed;

	/*
	 * For other passes: a bit for each streamed row that has had a partner.  If those
	 * rows are not kept, only a held row's first partner gets one.
	 */
	uint8 *matched;
	bool more_to_come;
} Pass;

typedef struct Pairing
{
	Reduction base;
	const Joiner *joiner;
	Arrangement arrangements[2];
	int first_width; /* of label 0's pairs */
	Predicate *conditions;
	List *tested; /* the columns that conditions use */
	pg_prng_state random;

	/* Key k's chain is the held rows from starts[k] to starts[k + 1], unless unique. */
	int held;
	bool unique; /* row k is the only one of key k */
	Array row_keys;
	Array starts;
	int longest_chain;
	Array held_matched;

	/* Where no pairs are emitted: each chain in the order to try, or what is left. */
	Array search_order;
	Array undecided;
	Array undecided_ends;

	Pass pass;
	int64 nstreamed;
	Sink probe;
	const Batch *batch;
	bool matched[BATCH_ROWS];
	int hit_rows[BATCH_ROWS];
	int hit_keys[BATCH_ROWS];

	/* Rows with equal keys, which may be partners. */
	int ncandidates;
	int streamed_rows[BATCH_ROWS];
	int held_rows[BATCH_ROWS];

	int selection[BATCH_ROWS];
	Batch *partners; /* with vectors for the tested columns only */
	Batch *gathered;
	Batch *output; /* a view */
	Vector nulls;
} Pairing;

static inline bool
bit_is_set(const uint8 *bits, int64 position)
{
	return (bits[position / 8] >> (position % 8)) & 1;
}

/* Nothing that it emits is wanted any more, so its loops may stop anywhere. */
static inline bool
is_sated(const Pairing *join)
{
	return quota_is_met(join->base.quota);
}

static inline Store *
held_store(const Pairing *join)
{
	return join->arrangements[join->held].store;
}

static inline RangeSearch *
held_search(const Pairing *join)
{
	return join->arrangements[join->held].search;
}

/* pairing.c.  Holding is begun, fed and ended.  Any number of passes may follow. */
extern Pairing *make_pairing(const Reduction *base);
extern void begin_holding(Pairing *join, int label, int64 npairs);
extern bool hold_rows(Pairing *join, const Batch *batch, int *rows, int count);
extern bool holds_too_much(const Pairing *join);
extern void end_holding(Pairing *join);
extern void image_holding(Pairing *join, Image *image, int label);
extern int select_joinable(const Pairing *join, const Batch *batch, int *rows,
						   int count);

/* probe.c.  The sink takes the other label's pairs. */
extern Sink *begin_pass(Pairing *join, Pass pass);
extern void emit_kept_held(Pairing *join);
extern void emit_unjoinable(Pairing *join, const Part *part, int label);

#endif /* DSQUERY_EXEC_REDUCE_PAIRING_H */
