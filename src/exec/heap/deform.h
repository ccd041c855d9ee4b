/*
 * deform.h
 *	  Takes tuples apart, a column at a time and no further than asked.
 */
#ifndef DSQUERY_EXEC_HEAP_DEFORM_H
#define DSQUERY_EXEC_HEAP_DEFORM_H

#include "access/htup_details.h"

#include "exec/vector/batch.h"

typedef struct Deformer Deformer;

/* attnums are in ascending order. */
extern Deformer *make_deformer(TupleDesc descriptor, const List *attnums);
extern Batch *deformer_begin(Deformer *deformer, HeapTupleHeader *tuples, int count);
extern void deform(Deformer *deformer, int ncolumns, const int *rows, int count);

#endif /* DSQUERY_EXEC_HEAP_DEFORM_H */
