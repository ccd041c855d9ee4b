/*
 * sieve.c
 *	  Passes rows through sieves.
 */
#include "postgres.h"

#include "exec/shuffle/sieve.h"
#include "exec/vector/simd.h"

/* A sieve that stops under a quarter of a trial's rows rests for a while. */
#define TRIAL_ROWS 8192
#define REST_ROWS (32 * TRIAL_ROWS)

typedef struct Tester
{
	Predicate predicate;
	const Sieve *sieve;
	KeyShape *shape;
	Batch *key;		 /* a view */
	Batch *gathered; /* NULL until it is needed */
	int tried;
	int passed;
	int resting;
} Tester;

Sieve *
make_sieve(KeySet *keys, List *positions)
{
	Sieve *sieve = palloc(sizeof(Sieve));

	*sieve = (Sieve){.keys = keys, .positions = positions};
	return sieve;
}

static void
judge(Tester *tester, int tried, int passed)
{
	tester->sieve->keys->counters->sieved += tried - passed;
	tester->tried += tried;
	tester->passed += passed;
	if (tester->tried < TRIAL_ROWS)
		return;
	if (!tester->sieve->strict && tester->passed > tester->tried / 4 * 3)
		tester->resting = REST_ROWS;
	tester->tried = tester->passed = 0;
}

static pg_attribute_always_inline int
select_in_range(const KeySet *keys, const Vector *column, int *rows, int count,
				bool is_bitmap, bool has_nulls)
{
	const uint64 *words = keys->words;
	KeyRange range = keys->range;
	int kept = 0;

	for (int i = 0; i < count; i++)
	{
		int row = rows[i];
		uint64 offset = column->values[row] - (uint64) range.least;
		bool passes = offset <= range.span;

		if (is_bitmap)
		{
			offset = Min(offset, range.span + 1);
			passes = words[offset / 64] >> offset % 64 & 1;
		}
		rows[kept] = row;
		kept += has_nulls && column->nulls[row] ? keys->has_null : passes;
	}
	return kept;
}

VECTORISED static int
select_consecutive_bits(const KeySet *keys, const Datum *values, int *rows, int count)
{
	const uint64 *words = keys->words;
	KeyRange range = keys->range;
	uint64 offsets[BATCH_ROWS];
	uint64 found[BATCH_ROWS];
	uint8 flags[BATCH_ROWS];

	for (int i = 0; i < count; i++)
		offsets[i] = Min(values[i] - (uint64) range.least, range.span + 1);
	for (int i = 0; i < count; i++)
		found[i] = words[offsets[i] / 64];
	for (int i = 0; i < count; i++)
		flags[i] = found[i] >> offsets[i] % 64 & 1;
	return keep_flagged(flags, rows, count);
}

static int
select_by_range(const KeySet *keys, const Vector *column, int *rows, int count)
{
	note_kernel(keys->is_bitmap ? KERNEL_KEY_BITMAP : KERNEL_KEY_RANGE);
	if (!keys->is_bitmap)
		return select_in_range(keys, column, rows, count, false, column->has_nulls);
	if (column->has_nulls)
		return select_in_range(keys, column, rows, count, true, true);
	if (count > 0 && rows_are_dense(rows, count))
		return select_consecutive_bits(keys, column->values + rows[0], rows, count);
	return select_in_range(keys, column, rows, count, true, false);
}

static const Batch *
gather_keys(Tester *tester, const Batch *batch, const int *rows, int count)
{
	batch_pick(tester->key, batch, tester->sieve->positions);
	if (count < batch->nrows && tester->gathered == NULL)
	{
		MemoryContext old = MemoryContextSwitchTo(GetMemoryChunkContext(tester));

		tester->gathered = make_batch(tester->key->ncolumns);
		MemoryContextSwitchTo(old);
	}
	return batch_gather(tester->gathered, tester->key, rows, count);
}

/* The words are fetched in a loop of their own, so that their misses overlap. */
VECTORISED static void
flag_by_bloom(const KeySet *keys, const uint64 *codes, int count, uint8 *restrict flags)
{
	const uint64 *words = keys->words;
	int shift = 64 - keys->bits;
	uint64 found[BATCH_ROWS];

	for (int i = 0; i < count; i++)
		found[i] = words[codes[i] >> shift];
	for (int i = 0; i < count; i++)
		flags[i] = bloom_has(found[i], codes[i]);
}

static int
select_by_bloom(Tester *tester, const Batch *batch, int *rows, int count)
{
	uint64 codes[BATCH_ROWS];
	uint8 flags[BATCH_ROWS];

	key_codes(tester->shape, gather_keys(tester, batch, rows, count)->columns, count,
			  codes);
	flag_by_bloom(tester->sieve->keys, codes, count, flags);
	return keep_flagged(flags, rows, count);
}

static int
select_listed(Tester *tester, const Batch *batch, int *rows, int count)
{
	const int *ids = table_find(list_keys(tester->sieve->keys),
								gather_keys(tester, batch, rows, count));
	int kept = 0;

	for (int i = 0; i < count; i++)
	{
		rows[kept] = rows[i];
		kept += ids[i] != NO_KEY;
	}
	return kept;
}

/*
 * An index stops even the keys that a Bloom filter lets pass, so a strict sieve must
 * too.
 */
static int
select_members(Tester *tester, const Batch *batch, int *rows, int count)
{
	const Sieve *sieve = tester->sieve;
	const KeySet *keys = sieve->keys;

	if (keys->has_range)
		count = select_by_range(keys, &batch->columns[linitial_int(sieve->positions)],
								rows, count);
	if (keys->is_bitmap || count == 0)
		return count;
	if (sieve->strict && keys->is_listable)
		return select_listed(tester, batch, rows, count);
	return select_by_bloom(tester, batch, rows, count);
}

static int
select_unless_resting(Predicate *predicate, const Batch *batch, int *rows, int count)
{
	Tester *tester = (Tester *) predicate;
	KeySet *keys = tester->sieve->keys;
	int kept;

	if (tester->sieve->strict && keys->promise &&
		pg_atomic_read_u64(keys->promise->kept))
		keep_promise(keys);
	if (tester->resting > 0 || keys->words == NULL)
	{
		tester->resting = Max(tester->resting - count, 0);
		return count;
	}
	kept = select_members(tester, batch, rows, count);
	judge(tester, count, kept);
	return kept;
}

Predicate *
sieve_predicate(const Sieve *sieve)
{
	Tester *tester = palloc0(sizeof(Tester));

	Assert(list_length(sieve->positions) == list_length(sieve->keys->key));
	tester->predicate.select = select_unless_resting;
	tester->sieve = sieve;
	tester->shape = make_key_shape(sieve->keys->key);
	tester->key = make_view(tester->shape->ncolumns);
	return &tester->predicate;
}

int
select_keys_in(KeySet *keys, List *positions, const Batch *batch, int *rows, int count)
{
	Sieve sieve = {.keys = keys, .positions = positions, .strict = true};

	return select_members((Tester *) sieve_predicate(&sieve), batch, rows, count);
}

/* A sink which passes on the rows that no sieve stops. */
Sink *
apply_sieves(const List *sieves, Sink *next)
{
	ListCell *lc;

	foreach(lc, sieves)
		next = make_selector(sieve_predicate(lfirst(lc)), next);
	return next;
}
