/*
 * sieve.c
 *	  Builds Bloom filters, and passes rows through them.
 *
 * A key sets four bits of one word.  The code's high bits choose the word, as
 * they do the partition, so whoever has claimed a partition owns its words.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "exec/shuffle/sieve.h"

#define KEYS_PER_WORD 6
#define MAX_KEYS_PER_WORD 16

/* A sieve that stops under a quarter of a trial's rows rests for a while. */
#define TRIAL_ROWS 8192
#define REST_ROWS (32 * TRIAL_ROWS)

typedef struct Tester
{
	Predicate predicate;
	const Sieve *sieve;
	KeyShape *shape;
	Vector *key;
	Batch *gathered;
	int tried;
	int passed;
	int resting;
} Tester;

static inline uint64
code_bits(uint64 code)
{
	return UINT64CONST(1) << (code & 63) | UINT64CONST(1) << (code >> 6 & 63) |
		   UINT64CONST(1) << (code >> 12 & 63) | UINT64CONST(1) << (code >> 18 & 63);
}

static Size
bloom_size(const Bloom *bloom)
{
	return sizeof(uint64) << bloom->bits;
}

static void
add_keys(Bloom *bloom, const KeyShape *shape, const Part *part, int lane)
{
	Reader *reader = open_reader(part, lane);
	uint64 *words = bloom->words;
	int shift = 64 - bloom->bits;
	const Batch *batch;
	uint64 codes[BATCH_ROWS];

	while ((batch = reader_next(reader)) != NULL)
	{
		key_codes(shape, batch->columns, batch->nrows, codes);
		for (int i = 0; i < batch->nrows; i++)
			words[codes[i] >> shift] |= code_bits(codes[i]);
	}
}

/* A filter of the lane's keys; NULL if the memory allowed would make a poor one. */
Bloom *
build_bloom(Process *process, const Reducer *reducer, Shuffle *shuffle, int lane)
{
	Part whole = shuffle_whole(shuffle);
	int64 nkeys = part_volume(&whole, lane).rows;
	int max_bits =
		pg_leftmost_one_pos64(process->allowance.pool_limit / 4 / sizeof(uint64));
	int bits = Min((int) pg_ceil_log2_64(nkeys / KEYS_PER_WORD), max_bits);
	KeyShape *shape = make_key_shape(reducer->key);
	Bloom *bloom = palloc(sizeof(Bloom));
	Tasks *tasks;

	if (nkeys >> bits > MAX_KEYS_PER_WORD)
		return NULL;
	bloom->key = reducer->key;
	bloom->bits = Max(bits, shuffle->spec.partition_bits + 1);
	bloom->address =
		allocate_once(process->pool, team_word(&process->team), bloom_size(bloom));
	if (bloom->address == POOL_NOWHERE)
		return NULL;
	bloom->words = pool_pointer(process->pool, bloom->address);
	bloom->nstopped = &process->counters.reducers[reducer->id].sieved;
	for (tasks = begin_tasks(process, shuffle->npartitions); tasks_claim(tasks);)
	{
		Part part = shuffle_part(shuffle, (int) tasks->current);

		add_keys(bloom, shape, &part, lane);
	}
	await_shuffle(process, shuffle, PHASE_BLOOM);
	return bloom;
}

/* A barrier must have followed its last use. */
void
free_bloom(Process *process, Bloom *bloom)
{
	if (process->team.elected)
		pool_free(process->pool, bloom->address, bloom_size(bloom));
}

Sieve *
make_sieve(const Bloom *bloom, List *positions)
{
	Sieve *sieve = palloc(sizeof(Sieve));

	*sieve = (Sieve){bloom, positions, false};
	return sieve;
}

static void
judge(Tester *tester, int tried, int passed)
{
	*tester->sieve->bloom->nstopped += tried - passed;
	tester->tried += tried;
	tester->passed += passed;
	if (tester->tried < TRIAL_ROWS)
		return;
	if (!tester->sieve->strict && tester->passed > tester->tried / 4 * 3)
		tester->resting = REST_ROWS;
	tester->tried = tester->passed = 0;
}

static int
select_members(Predicate *predicate, const Batch *batch, int *rows, int count)
{
	Tester *tester = (Tester *) predicate;
	const uint64 *words = tester->sieve->bloom->words;
	int shift = 64 - tester->sieve->bloom->bits;
	uint64 codes[BATCH_ROWS];
	int kept = 0;
	ListCell *lc;

	if (tester->resting > 0)
	{
		tester->resting -= count;
		return count;
	}
	foreach(lc, tester->sieve->positions)
	{
		int i = foreach_current_index(lc);

		tester->key[i] = batch->columns[lfirst_int(lc)];
		if (count == batch->nrows)
			continue;
		vector_gather(&tester->gathered->columns[i], &tester->key[i], rows, count);
		tester->key[i] = tester->gathered->columns[i];
	}
	key_codes(tester->shape, tester->key, count, codes);
	for (int i = 0; i < count; i++)
	{
		rows[kept] = rows[i];
		kept += (code_bits(codes[i]) & ~words[codes[i] >> shift]) == 0;
	}
	judge(tester, count, kept);
	return kept;
}

Predicate *
sieve_predicate(const Sieve *sieve)
{
	Tester *tester = palloc0(sizeof(Tester));

	Assert(list_length(sieve->positions) == list_length(sieve->bloom->key));
	tester->predicate.select = select_members;
	tester->sieve = sieve;
	tester->shape = make_key_shape(sieve->bloom->key);
	tester->key = palloc(sizeof(Vector) * tester->shape->ncolumns);
	tester->gathered = make_batch(tester->shape->ncolumns);
	return &tester->predicate;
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
