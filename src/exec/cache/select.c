/*
 * select.c
 *	  Tests a slab's rows by their codes, without decoding them.
 */
#include "postgres.h"

#include "exec/cache/slab.h"
#include "exec/vector/simd.h"

static int64
greatest_of(const Slab *slab)
{
	return (int64) ((uint64) slab->least + slab->span);
}

Overlap
slab_overlap(const Slab *slab, WordRange range)
{
	Assert(slab->form == SLAB_WORDS || slab->form == SLAB_DECIMALS);
	if (Max(range.low, slab->least) > Min(range.high, greatest_of(slab)))
		return OVERLAP_NONE;
	if (range.low <= slab->least && range.high >= greatest_of(slab) && !slab->has_nulls)
		return OVERLAP_ALL;
	return OVERLAP_SOME;
}

#define FLAG_AS(type) \
	{ \
		const type *codes = (const type *) slab->codes + first; \
\
		for (int i = 0; i < count; i++) \
			flags[i] &= ((type) (codes[i] - (type) low) <= (type) span) ^ outside; \
	}

/* Keeps the codes from low to low + span, or else all others. */
VECTORISED static void
flag_codes(const Slab *slab, uint64 low, uint64 span, uint8 outside, int first,
		   int count, uint8 *restrict flags)
{
	if (slab->width == 1)
		FLAG_AS(uint8)
	else if (slab->width == 2)
		FLAG_AS(uint16)
	else if (slab->width == 4)
		FLAG_AS(uint32)
	else
		FLAG_AS(uint64)
}

/* The two must overlap. */
void
slab_flag_range(const Slab *slab, WordRange range, int first, int count, uint8 *flags)
{
	uint64 low = Max(range.low, slab->least);
	uint64 high = Min(range.high, greatest_of(slab));

	note_kernel(KERNEL_CACHED_RANGE);
	flag_codes(slab, low - slab->least, high - low, false, first, count, flags);
	if (slab->has_nulls && slab->null_code < slab->span)
		flag_codes(slab, slab->null_code, 0, true, first, count, flags);
}

int
slab_count_codes(const Slab *slab)
{
	if (slab->form == SLAB_BYTES || slab->span >= MAX_ENTRIES)
		return 0;
	return (int) slab->span + 1 + slab->has_nulls;
}

#define SELECT_AS(type) \
	for (int i = 0; i < count; i++) \
	{ \
		int verdict = verdicts[((const type *) slab->codes)[rows[i]]]; \
\
		passed[kept] = rows[i]; \
		kept += verdict & VERDICT_TRUE; \
		all |= verdict; \
	}

int
slab_select_codes(const Slab *slab, const uint8 *verdicts, const int *rows, int count,
				  int *restrict passed)
{
	int kept = 0;
	int all = 0;

	note_kernel(KERNEL_CACHED_VERDICTS);
	if (slab->width == 1)
		SELECT_AS(uint8)
	else
		SELECT_AS(uint16)
	return all & VERDICT_UNKNOWN ? -1 : kept;
}
