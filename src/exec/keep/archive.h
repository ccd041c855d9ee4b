/*
 * archive.h
 *	  All the rows that a LOOP_SET has had in one process, however many.
 */
#ifndef DSQUERY_EXEC_KEEP_ARCHIVE_H
#define DSQUERY_EXEC_KEEP_ARCHIVE_H

#include "exec/shuffle/process.h"

typedef struct Archive Archive;

extern Archive *make_archive(Process *process, const Stream *loop);

/* Takes the rows that an iteration makes. */
extern Sink *archive_sink(Archive *archive);

/* Ends the iteration, and puts the rows that it has added; sink may be NULL. */
extern void archive_settle(Archive *archive, Sink *sink);

/* Between iterations.  A key may come more than once. */
extern void archive_read(const Archive *archive, Sink *sink);

/* It must be cleared at its end, as it may have files. */
extern void archive_clear(Archive *archive);

#endif /* DSQUERY_EXEC_KEEP_ARCHIVE_H */
