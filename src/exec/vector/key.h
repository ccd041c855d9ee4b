/*
 * key.h
 *	  Hashing and comparing keys of any type that has equality.
 *
 * Each key has a 64-bit code.  Its high bits choose the partition and its low
 * bits the slot.  Where the whole key fits in a word, the code is a permutation
 * of that word, so that equal codes mean equal keys.
 *
 * What has no hash function adds nothing to the code, so any number of keys may
 * have the same.  Those are told apart by their order.
 */
#ifndef DSQUERY_EXEC_VECTOR_KEY_H
#define DSQUERY_EXEC_VECTOR_KEY_H

#include "fmgr.h"
#include "utils/datum.h"

#include "exec/vector/bytes.h"
#include "exec/vector/keytype.h"
#include "machine/identity.h"

typedef struct KeyColumn
{
	Equality equality;
	Oid type;
	Oid collation;
	int length;
	bool by_value;
	uint64 mask;	/* of a word's significant bits */
	bool as_stored; /* is a toasted value unlike the same one expanded? */
	FmgrInfo *equal;
	KeyType *methods; /* with equal, for EQUALITY_FUNCTION */
	MemoryContext scratch;
} KeyColumn;

typedef struct KeyShape
{
	int ncolumns;
	bool exact;		  /* do equal codes mean equal keys, NULLs apart? */
	bool needs_order; /* may part of a key be missing from its code? */
	KeyColumn columns[FLEXIBLE_ARRAY_MEMBER];
} KeyShape;

extern KeyShape *make_key_shape(const List *columns);
extern KeyShape *make_image_shape(const List *columns);
extern void key_codes(const KeyShape *shape, const Vector *key, int count,
					  uint64 *codes);
extern int keys_compare(const KeyShape *shape, const Vector *a, int row_a,
						const Vector *b, int row_b);
extern bool find_unequal_keys(const KeyShape *shape, const Vector *a, const Vector *b,
							  const int *rows, const int *partners, int count,
							  bool *unequal);
extern bool find_key_runs(const KeyShape *shape, const Vector *key, int count,
						  bool *begins);
extern bool key_call_equal(const KeyColumn *column, Datum a, Datum b);

/* The bytes that decide the equality of a value that is not toasted. */
static inline const char *
key_bytes(Equality equality, int length, Datum value, Size *size)
{
	Bytes bytes =
		length == -1 ? string_bytes(value, equality == EQUALITY_PADDED)
					 : (Bytes){DatumGetPointer(value), (int) value_size(value, length)};

	*size = bytes.size;
	return bytes.data;
}

/* Equal strings mostly have the same padding, which spares looking for it. */
static inline bool
bytes_equal(Equality equality, int length, Datum a, Datum b)
{
	if (length != -1)
		return datumIsEqual(a, b, false, length);
	return same_bytes(string_bytes(a, false), string_bytes(b, false)) ||
		   (equality == EQUALITY_PADDED &&
			same_bytes(string_bytes(a, true), string_bytes(b, true)));
}

static inline bool
values_equal(const KeyColumn *column, Datum a, bool a_is_null, Datum b, bool b_is_null)
{
	if (a_is_null || b_is_null)
		return a_is_null == b_is_null;
	if (column->equality == EQUALITY_WORD)
		return ((a ^ b) & column->mask) == 0;
	if (column->equality <= EQUALITY_PADDED &&
		likely(!value_is_toasted(a, column->length) &&
			   !value_is_toasted(b, column->length)))
		return bytes_equal(column->equality, column->length, a, b);
	return key_call_equal(column, a, b);
}

static inline bool
keys_equal(const KeyShape *shape, const Vector *a, int row_a, const Vector *b,
		   int row_b)
{
	for (int i = 0; i < shape->ncolumns; i++)
	{
		if (!values_equal(&shape->columns[i], a[i].values[row_a],
						  vector_is_null(&a[i], row_a), b[i].values[row_b],
						  vector_is_null(&b[i], row_b)))
			return false;
	}
	return true;
}

#endif /* DSQUERY_EXEC_VECTOR_KEY_H */
