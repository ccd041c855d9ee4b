/*
 * trace.h
 *	  The events of a run, as record.c keeps them for trace.c to print.
 */
#ifndef DSQUERY_SHOW_TRACE_H
#define DSQUERY_SHOW_TRACE_H

#include "show/show.h"

#define MAX_HELD_SHOWN 8 /* of a family's values, which each step would repeat */

/* What a transition system stores, in words. */
typedef struct Contents
{
	List *registers; /* of C strings */
	List *families;	 /* for each, the values held, each a list of C strings */
} Contents;

/* A pair that was mapped (pass 0) or read (pass 1 or 2), or an emitted row. */
typedef struct Event
{
	int number; /* keeps a sort stable */
	int pass;
	int label; /* or the output */
	int from;
	int to;
	Contents contents; /* after a step */
	const Move *move;  /* or NULL; if not, the row is what the cursor machine saw */
	Bitmapset *past;

	const List *columns;
	int nsorted; /* leading columns to sort by */
	Datum *values;
	List *texts; /* NULL is # */
	bool *nulls;
} Event;

typedef struct Trace
{
	Tracer tracer;
	const Program *program;
	MemoryContext context;
	List **pairs; /* by Reducer.id: of Event */
	List **rows;
	int nevents;
	int ntraced;
} Trace;

#endif /* DSQUERY_SHOW_TRACE_H */
