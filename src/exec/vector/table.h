/*
 * table.h
 *	  Numbers the distinct keys of a partition: 0, 1, 2, ...
 *
 * A reducer keeps what it knows of each key in arrays under that number.
 */
#ifndef DSQUERY_EXEC_VECTOR_TABLE_H
#define DSQUERY_EXEC_VECTOR_TABLE_H

#include "lib/rbtree.h"

#include "exec/vector/key.h"
#include "exec/vector/store.h"

#define NO_KEY (-1)

/* Slots, code and spare room. */
#define TABLE_BYTES_PER_KEY 24

typedef struct KeyTable
{
	const KeyShape *shape;
	Store *keys; /* each key as it first came */

	/* Of the last batch: each row's number, and the rows that brought new keys. */
	int ids[BATCH_ROWS];
	int added[BATCH_ROWS];
	int nadded;

	/* Open addressing.  A slot has a key's number, and codes that key's code. */
	Array slots;
	Array codes;
	uint32 mask;

	/*
	 * From table_foresee().  With a span, a key's value is its slot, and keys only
	 * counts.
	 */
	int64 foreseen;
	int64 least;
	uint64 span;

	/* If the shape needs order, only a code's first key has a slot.  The others: */
	RBTree *tree;
	int tree_size;
} KeyTable;

static inline int
table_size(const KeyTable *table)
{
	return table->keys->nrows;
}

static inline bool
table_has_word_keys(const KeyTable *table)
{
	return table->shape->ncolumns == 1 &&
		   table->shape->columns[0].equality == EQUALITY_WORD;
}

extern KeyTable *make_key_table(const List *key);
extern KeyTable *make_image_table(const List *columns);
extern void table_reset(KeyTable *table, int64 expected_keys);

/*
 * From its next reset on, it will be given at most so many keys.  If they are single
 * words, those are from least to greatest.  Returns the most that its slots will take.
 */
extern Size table_foresee(KeyTable *table, int64 nkeys, int64 least, int64 greatest);

/* The key is the batch's first columns.  Both return table->ids. */
extern int *table_insert(KeyTable *table, const Batch *batch);
extern int *table_find(KeyTable *table, const Batch *batch);

extern Size table_bytes(const KeyTable *table);

#endif /* DSQUERY_EXEC_VECTOR_TABLE_H */
