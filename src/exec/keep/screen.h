/*
 * screen.h
 *	  Stops most of the rows that a LOOP_SET has had, at the cost of one bit each.
 */
#ifndef DSQUERY_EXEC_KEEP_SCREEN_H
#define DSQUERY_EXEC_KEEP_SCREEN_H

#include "exec/shuffle/process.h"

/* It stops a row only if it has passed an equal one.  May be next itself. */
extern Sink *make_screen(const Process *process, const Stream *loop, Sink *next);

#endif /* DSQUERY_EXEC_KEEP_SCREEN_H */
