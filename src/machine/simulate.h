/*
 * simulate.h
 *	  Runs an automaton or a transducer on made-up values, for commute.c.
 *
 * A machine can only compare and copy values, so small numbers can stand for
 * all of them.  0 is #.
 */
#ifndef DSQUERY_MACHINE_SIMULATE_H
#define DSQUERY_MACHINE_SIMULATE_H

#include "machine/commute.h"

/* A run that puts more values than this into one family is not followed. */
#define MAX_HELD 4

/* A value that the machine may read. */
typedef struct Letter
{
	int label;
	List *values; /* of int */
} Letter;

/*
 * A configuration is an array of ints: the state, the registers, and for each
 * family MAX_HELD places that hold a letter's number plus 1, in descending order.
 */
typedef struct Simulation
{
	const Reducer *reducer;
	const TransitionSystem *system;
	List **rules;		/* by state */
	List **finals;		/* by state */
	uint16 *first_pass; /* a transducer's transition_table() */
	int width;			/* of a configuration */

	List *key;	   /* of int */
	List *letters; /* of Letter */
	int64 budget;  /* counts down for each rule tried and each row emitted */
} Simulation;

/* simulate.c.  A row is a list of ints, the output's number and then the values. */
extern Simulation *make_simulation(const Reducer *reducer);
extern bool simulate_step(Simulation *sim, const int *from, int letter, int *to,
						  List **rows);
extern List *simulate_finals(Simulation *sim, const int *configuration);
extern bool simulate_run(Simulation *sim, const List *word, List **rows);
extern void describe_orders(Simulation *sim, List *const words[2],
							Counterexample *example);

/* alphabet.c.  Both give NIL if there would be too many. */
extern List *possible_keys(const Simulation *sim);
extern List *possible_letters(const Simulation *sim);

static inline bool
simulation_has_memory(const Simulation *sim)
{
	return sim->width > 1;
}

#endif /* DSQUERY_MACHINE_SIMULATE_H */
