/*
 * show.h
 *	  A Program, and what a run of it counted, for people and other systems.
 *
 * Everything is printed from the structures that the executor runs.  Nothing
 * here knows algebra.
 */
#ifndef DSQUERY_SHOW_H
#define DSQUERY_SHOW_H

#include "machine/counters.h"
#include "machine/machine.h"

/* Lines that each end in a newline.  counters is NULL if there was no run. */
extern char *show_text(const Program *program, const RunCounters *counters);

#endif /* DSQUERY_SHOW_H */
