/*
 * slab.h
 *	  One column of some thousand rows, as the cache holds it.
 *
 * Each row has a code, an unsigned integer of as few bytes as the slab needs.  NULL has
 * a code that no value has.  A slab means the same at any address, and gives back the
 * very bytes that the tuples had, so it need not know its column's type.
 */
#ifndef DSQUERY_EXEC_CACHE_SLAB_H
#define DSQUERY_EXEC_CACHE_SLAB_H

#include "access/tupdesc.h"

#include "exec/vector/batch.h"
#include "exec/vector/bound.h"

/* The most distinct values that a dictionary has. */
#define MAX_ENTRIES 4096

typedef enum SlabForm
{
	SLAB_WORDS,		 /* the Datum is least + code */
	SLAB_DECIMALS,	 /* that is a decimal, of a numeric that shows scale digits */
	SLAB_DICTIONARY, /* a code numbers the distinct values, each 2^shift bytes apart */
	SLAB_BYTES		 /* a code is where the value lies */
} SlabForm;

typedef struct Slab
{
	Size size;
	SlabForm form;
	int nrows;
	int width; /* of a code */
	int scale;
	int shift;
	int64 least;
	uint64 span; /* the greatest code of a value */
	bool has_nulls;
	uint64 null_code;
	Size values; /* where those begin, which follow the codes */
	uint64 codes[FLEXIBLE_ARRAY_MEMBER];
} Slab;

typedef enum Overlap
{
	OVERLAP_NONE,
	OVERLAP_SOME,
	OVERLAP_ALL
} Overlap;

/* encode.c.  A builder and its slab live in the current memory context. */
typedef struct SlabBuilder SlabBuilder;

extern SlabBuilder *begin_slab(TupleDesc descriptor, int attnum);
extern void slab_append(SlabBuilder *builder, const Vector *vector, int count);

/* Rows that nobody will read. */
extern void slab_skip(SlabBuilder *builder, int count);
extern Slab *finish_slab(SlabBuilder *builder);

/* decode.c.  Rows are in ascending order, and from 1 to BATCH_ROWS. */
typedef struct Decoder Decoder;

extern Decoder *make_decoder(MemoryContext memory);
extern void slab_codes(const Slab *slab, const int *rows, int count, uint64 *codes);

/* The vector lasts until the decoder's next. */
extern Vector slab_decode(Decoder *decoder, const Slab *slab, const int *rows,
						  int count);

/* select.c.  The first two are for words and decimals. */
extern Overlap slab_overlap(const Slab *slab, WordRange range);

/* Clears the flags of those rows from first on that are not in the range. */
extern void slab_flag_range(const Slab *slab, WordRange range, int first, int count,
							uint8 *flags);

/* What a condition has made of the values of a slab that has few. */
typedef enum Verdict
{
	VERDICT_FALSE = 0,
	VERDICT_TRUE = 1 << 0,
	VERDICT_UNKNOWN = 1 << 1
} Verdict;

/* How many codes there may be, or 0 if that is more than MAX_ENTRIES + 1. */
extern int slab_count_codes(const Slab *slab);

/* Lists the rows whose codes are true, and counts them.  -1 if any is unknown. */
extern int slab_select_codes(const Slab *slab, const uint8 *verdicts, const int *rows,
							 int count, int *passed);

#endif /* DSQUERY_EXEC_CACHE_SLAB_H */
