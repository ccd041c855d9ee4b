/*
 * toast.h
 *	  Finds values that only this session can expand.
 */
#ifndef DSQUERY_EXEC_VECTOR_TOAST_H
#define DSQUERY_EXEC_VECTOR_TOAST_H

#include "exec/vector/batch.h"

/* Passes rows on, and sets *found if one points into a temporary table's toast. */
extern Sink *watch_for_local_toast(const List *columns, bool *found, Sink *next);
extern Sink *fetch_local_toast(const List *columns, Sink *next);

#endif /* DSQUERY_EXEC_VECTOR_TOAST_H */
