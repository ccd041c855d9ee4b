/*
 * summary.h
 *	  Rules out, in a fixed space, that a key is among any number of others.
 */
#ifndef DSQUERY_EXEC_KEEP_SUMMARY_H
#define DSQUERY_EXEC_KEEP_SUMMARY_H

#include "exec/vector/batch.h"
#include "exec/vector/key.h"

typedef struct Summary Summary;

/* A key is the first of a batch's columns. */
extern Summary *make_summary(const KeyShape *shape, Size most_bytes);
extern void summary_add(Summary *summary, const Batch *batch);
extern void summary_test(const Summary *summary, const Batch *batch, bool *may_have);
extern void summary_clear(Summary *summary);

#endif /* DSQUERY_EXEC_KEEP_SUMMARY_H */
