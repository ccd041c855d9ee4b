/*
 * machines.h
 *	  The tables of the machines that the compiler uses.
 *
 * Each function fills in a reducer that has its key, labels and output already.
 */
#ifndef DSQUERY_PLAN_MACHINES_H
#define DSQUERY_PLAN_MACHINES_H

#include "machine/machine.h"
#include "rel/rel.h"

/* The states of an automaton with two labels: which of them it has seen. */
typedef enum Seen
{
	SEEN_NONE,
	SEEN_LEFT,
	SEEN_RIGHT,
	SEEN_BOTH
} Seen;

/* A label that has columns is held in a family, with room for capacities[label]. */
extern void track_two_labels(Reducer *reducer, const int *capacities);

/* Lets the values of label 0 through if label 1 has been seen, or if it has not. */
extern void pass_left_values(Reducer *reducer, bool if_seen, List *terms);

/* Lets all values of its one label through. */
extern void pass_all_values(Reducer *reducer);

extern void count_values(Reducer *reducer, CountTest test);

/* Makes the program's result the verdict whether that has a row. */
extern void add_acceptor(Program *program, bool may_absorb);

#endif /* DSQUERY_PLAN_MACHINES_H */
