/*
 * simd.c
 *	  Turns flags into a selection of rows, eight at a time.
 */
#include "postgres.h"

#include "exec/vector/bytes.h"
#include "exec/vector/simd.h"

#define GROUP 8

/* Multiplying by it gathers the lowest bit of each byte in the highest byte. */
#define GATHER_BITS UINT64CONST(0x0102040810204080)

typedef int Places __attribute__((vector_size(GROUP * sizeof(int))));

/* For each pattern of flags, where they are set. */
static Places places[1 << GROUP];
static uint8 nplaces[1 << GROUP];

static void
list_places(void)
{
	for (int pattern = 0; pattern < lengthof(places); pattern++)
		for (int bit = 0; bit < GROUP; bit++)
			if (pattern >> bit & 1)
				places[pattern][nplaces[pattern]++] = bit;
}

VECTORISED static int
select_by_groups(const uint8 *flags, int first, int count, int *rows)
{
	int kept = 0;
	int i = 0;

	for (; i + GROUP <= count; i += GROUP)
	{
		uint64 pattern = load_little_endian((char *) flags + i) * GATHER_BITS >> 56;
		Places found = places[pattern] + (first + i);

		memcpy(rows + kept, &found, sizeof(found));
		kept += nplaces[pattern];
	}
	for (; i < count; i++)
	{
		rows[kept] = first + i;
		kept += flags[i];
	}
	return kept;
}

int
select_flagged(const uint8 *flags, int first, int count, int *rows)
{
	if (unlikely(nplaces[1] == 0))
		list_places();
	return select_by_groups(flags, first, count, rows);
}

int
keep_flagged(const uint8 *flags, int *rows, int count)
{
	int kept = 0;

	if (count > 0 && rows_are_dense(rows, count))
		return select_flagged(flags, rows[0], count, rows);
	for (int i = 0; i < count; i++)
	{
		rows[kept] = rows[i];
		kept += flags[i];
	}
	return kept;
}
