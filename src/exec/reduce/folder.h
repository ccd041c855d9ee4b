/*
 * folder.h
 *	  A fold's aggregates over one table of keys, within a limit on memory.
 */
#ifndef DSQUERY_EXEC_REDUCE_FOLDER_H
#define DSQUERY_EXEC_REDUCE_FOLDER_H

#include "exec/reduce/transition.h"
#include "exec/vector/table.h"
#include "machine/machine.h"

typedef struct Folder Folder;

/* For some of the reducer's aggregates.  limit is for the table and the states. */
extern Folder *make_folder(const Reducer *reducer, const List *aggregates,
						   KeyTable *table, Merging merging, Size limit);

/* The key, and then the states of the label's aggregates. */
extern List *folder_state_columns(const Folder *folder, int label);

/*
 * Takes in rows from first on, and returns how many.  Lane i has the pairs of
 * label i, and after those lanes come each label's states.  If bounded, it stops at
 * the row with which the states of several keys pass the limit.
 */
extern int folder_absorb(Folder *folder, int lane, const Batch *batch, int first,
						 bool bounded);

/* Of all states, and of just what they point to. */
extern Size folder_bytes(const Folder *folder);
extern Size folder_referenced_bytes(const Folder *folder);

/* Puts out each key with its results or its states, and then resets. */
extern void folder_write(Folder *folder, bool finished, Batch *output, Sink *sink);

/* Forgets the states.  The table is for the caller to reset. */
extern void folder_reset(Folder *folder);

#endif /* DSQUERY_EXEC_REDUCE_FOLDER_H */
