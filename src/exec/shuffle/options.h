/*
 * options.h
 *	  What the caller of a run may choose.
 */
#ifndef DSQUERY_EXEC_SHUFFLE_OPTIONS_H
#define DSQUERY_EXEC_SHUFFLE_OPTIONS_H

#include "machine/counters.h"

typedef struct RunOptions
{
	int progress_interval; /* ms between notices; 0 for none */
	bool measure;		   /* also count what is costly to count */
	int disabled;		   /* of Shortcut: those that must not be taken */
	Tracer *tracer;		   /* or NULL */
} RunOptions;

#endif /* DSQUERY_EXEC_SHUFFLE_OPTIONS_H */
