/*
 * commute.h
 *	  Does a reducer's output depend on the order of its bag?
 *
 * The paper requires that it does not, and the executor relies on it.  Compiled
 * machines are commutative by construction; written ones are checked.
 */
#ifndef DSQUERY_MACHINE_COMMUTE_H
#define DSQUERY_MACHINE_COMMUTE_H

#include "machine/machine.h"

typedef enum Commutes
{
	COMMUTES,			/* proven, or no counterexample within the bound */
	COMMUTES_NOT,		/* the outputs differ */
	COMMUTES_NOT_FIRST, /* a transducer's first pass ends in different states */
	COMMUTES_UNKNOWN	/* too large to check */
} Commutes;

/* Two orders of one bag, in the notation, with numbers for data values. */
typedef struct Counterexample
{
	char *key; /* NULL if the key is empty */
	char *orders[2];
	char *outputs[2]; /* NULL for nothing */
} Counterexample;

extern Commutes check_commutativity(const Reducer *reducer, Counterexample *example);

#endif /* DSQUERY_MACHINE_COMMUTE_H */
