/*
 * bytes.h
 *	  The bytes of a string, with or without its trailing blanks.
 */
#ifndef DSQUERY_EXEC_VECTOR_BYTES_H
#define DSQUERY_EXEC_VECTOR_BYTES_H

#include "port/pg_bitutils.h"
#include "port/pg_bswap.h"

#include "exec/vector/batch.h"

#define EACH_BYTE(byte) (UINT64CONST(0x0101010101010101) * (uint8) (byte))

typedef struct Bytes
{
	const char *data;
	int size;
} Bytes;

static inline uint64
load_word(const char *data)
{
	uint64 word;

	memcpy(&word, data, sizeof(word));
	return word;
}

static inline uint64
load_little_endian(const char *data)
{
#ifdef WORDS_BIGENDIAN
	return pg_bswap64(load_word(data));
#else
	return load_word(data);
#endif
}

/* A word at a time.  The last one may overlap blanks that have been passed. */
static inline int
size_without_blanks(const char *data, int size)
{
	if (size < 8)
	{
		while (size > 0 && data[size - 1] == ' ')
			size--;
		return size;
	}
	for (;; size = Max(size - 8, 8))
	{
		uint64 others = load_little_endian(data + size - 8) ^ EACH_BYTE(' ');

		if (others != 0)
			return size - 7 + pg_leftmost_one_pos64(others) / BITS_PER_BYTE;
		if (size == 8)
			return 0;
	}
}

/* For a varlena that is not toasted. */
static inline Bytes
string_bytes(Datum value, bool is_padded)
{
	const char *data = VARDATA_ANY(DatumGetPointer(value));
	int size = (int) VARSIZE_ANY_EXHDR(DatumGetPointer(value));

	return (Bytes){data, is_padded ? size_without_blanks(data, size) : size};
}

static pg_attribute_always_inline bool
same_ends(const char *a, const char *b, int size, int width)
{
	return memcmp(a, b, width) == 0 &&
		   memcmp(a + size - width, b + size - width, width) == 0;
}

/* Most strings are so short that a call would cost more than comparing them. */
static pg_attribute_always_inline bool
same_bytes(Bytes a, Bytes b)
{
	int size = a.size;

	if (size != b.size)
		return false;
	if (size > 32)
		return memcmp(a.data, b.data, size) == 0;
	if (size > 16)
		return same_ends(a.data, b.data, size, 16);
	if (size >= 8)
		return same_ends(a.data, b.data, size, 8);
	if (size >= 4)
		return same_ends(a.data, b.data, size, 4);
	if (size >= 2)
		return same_ends(a.data, b.data, size, 2);
	return size == 0 || a.data[0] == b.data[0];
}

#endif /* DSQUERY_EXEC_VECTOR_BYTES_H */
