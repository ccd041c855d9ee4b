/*
 * store.h
 *	  Rows that a reducer holds in private memory, column by column.
 *
 * A store is emptied and filled again for each partition, and keeps its arrays,
 * so that they stay in the cache and cost no more page faults.
 */
#ifndef DSQUERY_EXEC_VECTOR_STORE_H
#define DSQUERY_EXEC_VECTOR_STORE_H

#include "exec/vector/batch.h"

typedef struct Store
{
	int nrows;
	int capacity;
	int ncolumns;
	Vector *columns;
	Storage *storage;

	/* values that are passed by reference */
	MemoryContext arena;
	char *free;
	Size available;
	Size used;
} Store;

/* An array with an element for each key or row, which grows as they come. */
typedef struct Array
{
	void *data;
	Size bytes;
} Array;

extern Store *make_store(const List *columns);
extern void store_reset(Store *store);
extern void store_append(Store *store, const Vector *columns, const int *rows,
						 int count);
extern void store_append_all(Store *store, const Batch *batch);
extern void store_replace(Store *store, int column, int row, Datum value);
extern void store_scatter(Store *store, const int *destinations);
extern Size store_bytes(const Store *store);
extern void store_view(const Store *store, int first, int count, Batch *view);

extern Array make_array(void);
extern void *array_reserve(Array *array, Size bytes);

#endif /* DSQUERY_EXEC_VECTOR_STORE_H */
