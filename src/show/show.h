/*
 * show.h
 *	  A Program, and what a run of it counted, for people and programs.
 *
 * Everything is printed from the structures that the executor runs.  Nothing
 * here knows algebra.  counters is NULL if there was no run; the output then
 * holds no estimate or OID, and depends on nothing but the machines.
 */
#ifndef DSQUERY_SHOW_SHOW_H
#define DSQUERY_SHOW_SHOW_H

#include "machine/counters.h"
#include "machine/machine.h"

/* Lines that each end in a newline. */
extern char *show_text(const Program *program, const RunCounters *counters);

/* One object. */
extern char *show_json(const Program *program, const RunCounters *counters);

/* The machine { } notation: a text that runs.  It leaves the counters out. */
extern char *show_machine(const Program *program, const RunCounters *counters);

/* Gives the words for the tables and the expressions of a machine that is stored. */
typedef struct Speller
{
	char *(*table)(void *state, Oid relid, const List *attnums);
	char *(*scalar)(void *state, const Expr *expr, const List *columns,
					const List *qualifiers);
	void *state;
} Speller;

extern char *show_stored_machine(const Program *program, const Speller *speller);

/* A graph for Graphviz. */
extern char *show_dot(const Program *program, const RunCounters *counters);

/* show_text() with what the tracer saw, after it has watched a run. */
extern Tracer *make_trace(const Program *program);
extern char *show_trace(const Tracer *tracer);

#endif /* DSQUERY_SHOW_SHOW_H */
