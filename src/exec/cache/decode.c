/*
 * decode.c
 *	  Turns some rows of a slab into a vector.
 *
 * Strings are not copied, so equal ones of a dictionary have the same Datum.  Numerics
 * are written anew, and bring their decimals along.
 */
#include "postgres.h"

#include "exec/cache/slab.h"
#include "exec/vector/decimal.h"
#include "exec/vector/simd.h"

struct Decoder
{
	Vector vector;
	Codes codes;
	Decimals decimals;
	int64 *words;
	NumericRoom *numerics;
};

Decoder *
make_decoder(MemoryContext memory)
{
	MemoryContext old = MemoryContextSwitchTo(memory);
	Decoder *decoder = palloc0(sizeof(Decoder));

	decoder->vector = make_vector();
	MemoryContextSwitchTo(old);
	return decoder;
}

#define WIDEN_FROM(type) \
	{ \
		const type *codes = (const type *) slab->codes; \
\
		if (rows_are_dense(rows, count)) \
			for (int64 i = 0, first = rows[0]; i < count; i++) \
				words[i] = base + ((uint64) codes[first + i] << shift); \
		else \
			for (int i = 0; i < count; i++) \
				words[i] = base + ((uint64) codes[rows[i]] << shift); \
	}

VECTORISED static void
widen(const Slab *slab, const int *rows, int count, uint64 base, int shift,
	  uint64 *restrict words)
{
	if (slab->width == 1)
		WIDEN_FROM(uint8)
	else if (slab->width == 2)
		WIDEN_FROM(uint16)
	else if (slab->width == 4)
		WIDEN_FROM(uint32)
	else
		WIDEN_FROM(uint64)
}

void
slab_codes(const Slab *slab, const int *rows, int count, uint64 *codes)
{
	widen(slab, rows, count, 0, 0, codes);
}

VECTORISED static bool
find_nulls(const uint64 *words, int count, uint64 null_word, uint8 *restrict nulls)
{
	uint8 any = false;

	for (int i = 0; i < count; i++)
		any |= nulls[i] = words[i] == null_word;
	return any;
}

/* Each row's word is base + (code << shift). */
static void
decode_words(const Slab *slab, const int *rows, int count, uint64 base, int shift,
			 Vector *vector)
{
	uint64 *words = (uint64 *) vector->values;

	widen(slab, rows, count, base, shift, words);
	vector->has_nulls =
		slab->has_nulls && find_nulls(words, count, base + (slab->null_code << shift),
									  (uint8 *) vector->nulls);
}

static void *
allocate_for(Decoder *decoder, Size size)
{
	return MemoryContextAlloc(GetMemoryChunkContext(decoder), size);
}

static Vector
decode_numerics(Decoder *decoder, const Slab *slab, const int *rows, int count)
{
	Vector vector = decoder->vector;
	uint64 largest = Max(-slab->least, slab->least + (int64) slab->span) + 1;

	if (decoder->words == NULL)
	{
		decoder->words = allocate_for(decoder, sizeof(int64) * BATCH_ROWS);
		decoder->numerics = allocate_for(decoder, sizeof(NumericRoom) * BATCH_ROWS);
	}
	vector.values = (Datum *) decoder->words;
	decode_words(slab, rows, count, slab->least, 0, &vector);
	vector.values = decoder->vector.values;
	decimals_to_numerics(decoder->words, count, slab->scale, largest, decoder->numerics,
						 vector.values);
	decoder->decimals = (Decimals){decoder->words, slab->scale};
	vector.decimals = &decoder->decimals;
	return vector;
}

Vector
slab_decode(Decoder *decoder, const Slab *slab, const int *rows, int count)
{
	Vector vector = decoder->vector;
	uint64 base = (uint64) slab->least << slab->shift;

	if (slab->form == SLAB_DECIMALS)
		return decode_numerics(decoder, slab, rows, count);
	if (slab->form != SLAB_WORDS)
		base += (uintptr_t) slab + slab->values;
	decode_words(slab, rows, count, base, slab->shift, &vector);
	decoder->codes = (Codes){base, slab->shift, slab_count_codes(slab)};
	vector.codes = decoder->codes.count > 0 ? &decoder->codes : NULL;
	return vector;
}
