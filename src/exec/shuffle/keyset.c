/*
 * keyset.c
 *	  Builds the set of a label's keys.
 *
 * Each process builds a small set for itself, which takes no barrier.  They build a
 * large Bloom filter together.  A code's high bits choose the word, as they do the
 * partition, so whoever has claimed a partition owns its words.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "exec/shuffle/keyset.h"

#define KEYS_PER_WORD 6
#define MAX_KEYS_PER_WORD 16

/* For so few, a Bloom filter can afford to be nearly exact. */
#define FEW_KEYS (16 * 1024)

#define MAX_LISTED_KEYS (256 * 1024)

/* A bitmap may have so many bits for a key while it stays in the cache, and beyond. */
#define CACHED_BITS (8.0 * 1024 * 1024)
#define CACHED_BITS_PER_KEY 16384
#define BITS_PER_KEY 32

/* The rows of a lane whose keys count. */
typedef struct KeyReader
{
	const KeySet *keys;
	Reader *reader;
	Batch *view;
	Batch *gathered;
} KeyReader;

static KeyReader
open_keys(const KeySet *keys, Part part)
{
	int width = list_length(keys->key);

	return (KeyReader){keys, open_reader(&part, keys->lane), make_view(width), NULL};
}

/* NULL at the end.  The batch may be empty. */
static const Batch *
next_keys(KeyReader *reader)
{
	const Batch *pairs = reader_next(reader->reader);
	Batch *view = reader->view;
	int rows[BATCH_ROWS];
	int count;

	if (pairs == NULL)
		return NULL;
	memcpy(view->columns, pairs->columns, sizeof(Vector) * view->ncolumns);
	count = view->nrows = pairs->nrows;
	select_all(rows, count);
	for (int i = 0; i < view->ncolumns && !reader->keys->nulls_match; i++)
		count = select_not_null(&view->columns[i], rows, count);
	if (count < view->nrows && reader->gathered == NULL)
		reader->gathered = make_batch(view->ncolumns);
	return batch_gather(reader->gathered, view, rows, count);
}

/* ------------------------------------------------------- ranges and bitmaps */

static uint64
max_bitmap_span(const KeySet *keys)
{
	double npairs = (double) keys->npairs;
	double span =
		Max(Min(npairs * CACHED_BITS_PER_KEY, CACHED_BITS), npairs * BITS_PER_KEY);

	if (list_length(keys->key) > 1)
		return 0;
	return (uint64) Min(span, (double) keys->process->allowance.table_limit / 2 * 8);
}

/* Gives up once the keys span more than the limit. */
static bool
find_range(KeySet *keys, uint64 limit)
{
	KeyReader reader = open_keys(keys, shuffle_whole(keys->shuffle));
	int64 least = PG_INT64_MAX;
	int64 greatest = PG_INT64_MIN;
	const Batch *batch;

	while ((batch = next_keys(&reader)) != NULL)
	{
		const Vector *first = &batch->columns[0];

		for (int i = 0; i < batch->nrows; i++)
		{
			int64 value = DatumGetInt64(first->values[i]);

			if (vector_is_null(first, i))
				keys->has_null = true;
			else
			{
				least = Min(least, value);
				greatest = Max(greatest, value);
			}
		}
		if (least <= greatest && (uint64) greatest - (uint64) least > limit)
			return false;
	}
	if (least <= greatest)
		keys->range = (KeyRange){least, (uint64) greatest - (uint64) least};
	return true;
}

/* One more bit, which stays 0, stands for all values outside the range. */
static void
fill_bitmap(KeySet *keys)
{
	KeyReader reader = open_keys(keys, shuffle_whole(keys->shuffle));
	uint64 *words = palloc_extended(sizeof(uint64) * ((keys->range.span + 1) / 64 + 1),
									MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	const Batch *batch;

	while ((batch = next_keys(&reader)) != NULL)
	{
		for (int i = 0; i < batch->nrows; i++)
		{
			uint64 offset = batch->columns[0].values[i] - (uint64) keys->range.least;

			if (!vector_is_null(&batch->columns[0], i))
				words[offset / 64] |= UINT64CONST(1) << offset % 64;
		}
	}
	keys->words = words;
	keys->is_bitmap = true;
}

/* ----------------------------------------------------------- Bloom filters */

static Size
bloom_size(const KeySet *keys)
{
	return sizeof(uint64) << keys->bits;
}

/* False if so much memory would make a poor filter. */
static bool
choose_bloom_size(KeySet *keys, Size memory)
{
	int64 nwords =
		keys->npairs <= FEW_KEYS ? keys->npairs : keys->npairs / KEYS_PER_WORD;
	int max_bits = pg_leftmost_one_pos64(memory / sizeof(uint64));

	keys->bits = Max(Min((int) pg_ceil_log2_64(nwords), max_bits),
					 keys->shuffle->spec.partition_bits + 1);
	return keys->npairs >> keys->bits <= MAX_KEYS_PER_WORD;
}

static void
add_to_bloom(KeySet *keys, const KeyShape *shape, Part part)
{
	MemoryContext old = begin_pipeline();
	KeyReader reader = open_keys(keys, part);
	uint64 *words = keys->words;
	int shift = 64 - keys->bits;
	const Batch *batch;
	uint64 codes[BATCH_ROWS];

	while ((batch = next_keys(&reader)) != NULL)
	{
		key_codes(shape, batch->columns, batch->nrows, codes);
		for (int i = 0; i < batch->nrows; i++)
			words[codes[i] >> shift] |= bloom_bits(codes[i]);
	}
	end_pipeline(old);
}

static void
fill_bloom_alone(KeySet *keys)
{
	if (!choose_bloom_size(keys, keys->process->allowance.table_limit / 2))
		return;
	keys->words = palloc_extended(bloom_size(keys), MCXT_ALLOC_HUGE | MCXT_ALLOC_ZERO);
	add_to_bloom(keys, make_key_shape(keys->key), shuffle_whole(keys->shuffle));
}

static void
fill_bloom_together(KeySet *keys)
{
	Process *process = keys->process;
	KeyShape *shape = make_key_shape(keys->key);
	Tasks *tasks;

	if (!choose_bloom_size(keys, process->allowance.pool_limit / 4))
		return;
	keys->address =
		allocate_once(process->pool, team_word(&process->team), bloom_size(keys));
	if (keys->address == POOL_NOWHERE)
		return;
	keys->words = pool_pointer(process->pool, keys->address);
	for (tasks = begin_tasks(process, keys->shuffle->npartitions); tasks_claim(tasks);)
		add_to_bloom(keys, shape, shuffle_part(keys->shuffle, (int) tasks->current));
	await_shuffle(process, keys->shuffle, PHASE_BLOOM);
}

/* -------------------------------------------------------------------- sets */

static bool
maps_null_keys(const Reducer *reducer, int label)
{
	ListCell *lc;

	foreach(lc, reducer->mappers)
	{
		const Mapper *mapper = lfirst(lc);

		if (mapper->label == label && !mapper->skip_null_keys)
			return true;
	}
	return false;
}

KeySet *
make_key_set(Process *process, const Reducer *reducer, int sieved)
{
	KeySet *keys = palloc(sizeof(KeySet));

	*keys = (KeySet){.process = process,
					 .key = reducer->key,
					 .counters = &process->counters.reducers[reducer->id],
					 .context = CurrentMemoryContext,
					 .nulls_match = maps_null_keys(reducer, sieved),
					 .share = 1,
					 .address = POOL_NOWHERE};
	return keys;
}

static bool
fits_in_table(const KeySet *keys, Volume volume)
{
	Size overhead =
		TABLE_BYTES_PER_KEY + (sizeof(Datum) + sizeof(bool)) * list_length(keys->key);
	int64 bytes = make_key_shape(keys->key)->exact ? 0 : volume.bytes;

	return volume.rows <= MAX_LISTED_KEYS &&
		   volume.rows * overhead + bytes <= keys->process->allowance.table_limit;
}

void
fill_key_set(KeySet *keys, Shuffle *shuffle, int lane, double nsieved)
{
	const Column *first = linitial(keys->key);
	Part whole = shuffle_whole(shuffle);
	Volume volume = part_volume(&whole, lane);
	bool is_small = volume.rows <= FEW_KEYS || shuffle->spec.id < 0;

	keys->shuffle = shuffle;
	keys->lane = lane;
	keys->npairs = volume.rows;
	if (type_equality(first->type, first->collation) == EQUALITY_WORD &&
		(is_small || (double) volume.rows * keys->process->team.size <= nsieved))
		keys->has_range =
			find_range(keys, is_small ? PG_UINT64_MAX : max_bitmap_span(keys));
	if (keys->has_range && keys->range.span < max_bitmap_span(keys))
		fill_bitmap(keys);
	else if (is_small)
		fill_bloom_alone(keys);
	else
		fill_bloom_together(keys);
	keys->is_listable = keys->words != NULL && fits_in_table(keys, volume);
}

void
keep_promise(KeySet *keys)
{
	Promise *promise = keys->promise;
	MemoryContext old;

	if (promise == NULL)
		return;
	old = MemoryContextSwitchTo(keys->context);
	if (promise->kept)
		pg_atomic_write_u64(promise->kept, 1);
	keys->promise = NULL;
	promise->keep(promise, keys);
	MemoryContextSwitchTo(old);
}

KeyTable *
list_keys(KeySet *keys)
{
	MemoryContext old;
	KeyReader reader;
	const Batch *batch;

	Assert(keys->is_listable);
	if (keys->table)
		return keys->table;
	old = MemoryContextSwitchTo(keys->context);
	keys->table = make_key_table(keys->key);
	table_reset(keys->table, Min(keys->npairs, FEW_KEYS));
	reader = open_keys(keys, shuffle_whole(keys->shuffle));
	while ((batch = next_keys(&reader)) != NULL)
		table_insert(keys->table, batch);
	MemoryContextSwitchTo(old);
	return keys->table;
}

void
free_key_set(KeySet *keys)
{
	Process *process = keys->process;

	if (keys->address != POOL_NOWHERE && process->team.elected)
		pool_free(process->pool, keys->address, bloom_size(keys));
}
