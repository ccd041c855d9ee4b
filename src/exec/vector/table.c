/*
 * table.c
 *	  Numbers the distinct keys of a partition.
 *
 * A batch is first looked up by its codes alone, in loops whose branches do not depend
 * on whether a key is there: in the cache, a mispredicted branch is most of a lookup's
 * cost.  If codes are not proof of equality, a second loop checks the keys, and the
 * rare row that was misled is looked up again with care.  Where that is not rare, as
 * part of the key has no hash function, it is looked up in a balanced tree.
 *
 * After a join, neighbours often point to the very same strings.  Only the first of
 * such a run is looked up.  So is only the first row of each key that the column cache
 * has numbered, if those are few.
 *
 * Serial numbers that are known beforehand need no codes.  Their slots are in their own
 * order, which is mostly that of the rows that refer to them.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "port/pg_bitutils.h"

#include "exec/vector/simd.h"
#include "exec/vector/table.h"

/* Up to this many slots fit the cache, and are kept sparser. */
#define SMALL_TABLE_SLOTS (128 * 1024)

#define PREFETCH_DISTANCE 16

#define ROWS_PER_COMBINATION 8

/* So many slots take no more than hashing would. */
#define MAX_SPAN_PER_KEY (TABLE_BYTES_PER_KEY / sizeof(int))

/* A key in the tree, or one that is sought there. */
typedef struct TreeKey
{
	RBTNode node;
	uint64 code;
	const Vector *columns;
	int row;
	int tie; /* numbers the unequal keys that the order does not tell apart */
} TreeKey;

/* Element NO_KEY exists, so that an empty slot needs no branch of its own. */
static inline uint64 *
stored_codes(const KeyTable *table)
{
	return (uint64 *) table->codes.data + 1;
}

static uint32
slots_for(int64 nkeys)
{
	if (nkeys > PG_INT32_MAX / 4)
		ereport(ERROR, (errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
						errmsg("too many keys in one partition")));
	return pg_nextpower2_32(Max(Min(nkeys * 4, SMALL_TABLE_SLOTS), Max(nkeys * 2, 16)));
}

static void
resize(KeyTable *table, uint32 nslots)
{
	int *slots = array_reserve(&table->slots, sizeof(int) * nslots);
	const uint64 *codes = stored_codes(table);

	table->mask = nslots - 1;
	memset(slots, NO_KEY, sizeof(int) * nslots);
	for (int id = 0; id < table_size(table); id++)
	{
		uint32 slot = codes[id] & table->mask;

		while (slots[slot] != NO_KEY &&
			   !(table->tree && codes[slots[slot]] == codes[id]))
			slot = (slot + 1) & table->mask;
		if (slots[slot] == NO_KEY)
			slots[slot] = id;
		if (id % BATCH_ROWS == 0)
			CHECK_FOR_INTERRUPTS();
	}
}

static KeyTable *
make_table(const List *key, const KeyShape *shape)
{
	KeyTable *table = palloc(sizeof(KeyTable));

	table->shape = shape;
	table->keys = make_store(key);
	table->tree = NULL;
	table->tree_size = 0;
	table->foreseen = table->least = 0;
	table->span = 0;
	table->slots = make_array();
	table->codes = make_array();
	*(uint64 *) array_reserve(&table->codes, sizeof(uint64)) = 0;
	resize(table, slots_for(0));
	return table;
}

KeyTable *
make_key_table(const List *key)
{
	return make_table(key, make_key_shape(key));
}

KeyTable *
make_image_table(const List *columns)
{
	return make_table(columns, make_image_shape(columns));
}

/* After a span come a slot for NULL, and an empty one for all other keys. */
static Size
span_bytes(const KeyTable *table)
{
	return sizeof(int) * (table->span + 2);
}

void
table_reset(KeyTable *table, int64 expected_keys)
{
	store_reset(table->keys);
	table->tree = NULL;
	table->tree_size = 0;
	if (table->span > 0)
		memset(array_reserve(&table->slots, span_bytes(table)), NO_KEY,
			   span_bytes(table));
	else
		resize(table, slots_for(Max(expected_keys, table->foreseen)));
}

Size
table_foresee(KeyTable *table, int64 nkeys, int64 least, int64 greatest)
{
	uint64 distance = (uint64) greatest - (uint64) least;

	table->foreseen = nkeys;
	table->least = least;
	if (table_has_word_keys(table) && least <= greatest &&
		distance < nkeys * MAX_SPAN_PER_KEY)
		table->span = distance + 1;
	return table->span > 0 ? span_bytes(table) : sizeof(int) * slots_for(nkeys);
}

static void
make_room(KeyTable *table, int count)
{
	Size nkeys = (Size) table_size(table) + count;

	array_reserve(&table->codes, sizeof(uint64) * (nkeys + 2));
	if (slots_for((int64) nkeys) > table->mask + 1)
		resize(table, slots_for((int64) nkeys));
}

static void
insert_codes(KeyTable *table, const uint64 *codes, int count)
{
	int *slots = table->slots.data;
	uint64 *stored = stored_codes(table);
	uint32 mask = table->mask;
	int first = table_size(table);
	int nadded = 0;

	for (int i = 0; i < count; i++)
	{
		uint64 code = codes[i];
		uint32 slot = code & mask;
		int id = slots[slot];
		int is_new;

		__builtin_prefetch(&slots[codes[i + PREFETCH_DISTANCE] & mask]);
		while (unlikely((id != NO_KEY) & (stored[id] != code)))
		{
			slot = (slot + 1) & mask;
			id = slots[slot];
		}
		is_new = id == NO_KEY;
		id += -is_new & (first + nadded - NO_KEY);
		slots[slot] = table->ids[i] = id;
		stored[first + nadded] = code;
		table->added[nadded] = i;
		nadded += is_new;
	}
	table->nadded = nadded;
}

/* One probe for all rows, then the next for those that met another key, and so on. */
static void
find_codes(KeyTable *table, const uint64 *codes, int count)
{
	const int *slots = table->slots.data;
	const uint64 *stored = stored_codes(table);
	uint32 mask = table->mask;
	int *ids = table->ids;
	int pending[BATCH_ROWS];
	int npending = 0;

	for (int i = 0; i < count; i++)
		ids[i] = slots[codes[i] & mask];
	for (int i = 0; i < count; i++)
	{
		pending[npending] = i;
		npending += (ids[i] != NO_KEY) & (stored[ids[i]] != codes[i]);
	}
	for (uint32 distance = 1; npending > 0; distance++)
	{
		int left = 0;

		for (int i = 0; i < npending; i++)
		{
			int row = pending[i]; /* NOLINT: the first npending are set */
			int id = slots[(codes[row] + distance) & mask];

			ids[row] = id;
			pending[left] = row;
			left += (id != NO_KEY) & (stored[id] != codes[row]);
		}
		npending = left;
	}
}

/* Returns the new key's number. */
static int
add_key(KeyTable *table, const Batch *batch, int row, uint64 code)
{
	int id = table_size(table);

	stored_codes(table)[id] = code;
	table->added[table->nadded++] = row;
	store_append(table->keys, batch->columns, &row, 1);
	return id;
}

static int
compare_tree_keys(const RBTNode *left, const RBTNode *right, void *table)
{
	const TreeKey *a = (const TreeKey *) left;
	const TreeKey *b = (const TreeKey *) right;
	int order;

	if (a->code != b->code)
		return a->code < b->code ? -1 : 1;
	order = keys_compare(((KeyTable *) table)->shape, a->columns, a->row, b->columns,
						 b->row);
	return order != 0 ? order : a->tie - b->tie;
}

static void
keep_first_key(RBTNode *existing, const RBTNode *again, void *table)
{
}

static RBTNode *
allocate_tree_key(void *table)
{
	((KeyTable *) table)->tree_size++;
	return MemoryContextAlloc(((KeyTable *) table)->keys->arena, sizeof(TreeKey));
}

static RBTree *
table_tree(KeyTable *table)
{
	MemoryContext old = MemoryContextSwitchTo(table->keys->arena);

	if (table->tree == NULL)
		table->tree = rbt_create(sizeof(TreeKey), compare_tree_keys, keep_first_key,
								 allocate_tree_key, NULL, table);
	MemoryContextSwitchTo(old);
	return table->tree;
}

static int
look_up_in_tree(KeyTable *table, const Batch *batch, int row, uint64 code, bool insert)
{
	RBTree *tree = table_tree(table);

	note_kernel(KERNEL_KEY_TREE);
	for (TreeKey key = {.code = code, .columns = batch->columns, .row = row};;
		 key.tie++)
	{
		bool is_new = false;
		TreeKey *found = (TreeKey *) (insert ? rbt_insert(tree, &key.node, &is_new)
											 : rbt_find(tree, &key.node));

		if (found == NULL)
			return NO_KEY;
		if (is_new)
		{
			found->columns = table->keys->columns;
			found->row = add_key(table, batch, row, code);
		}
		if (is_new ||
			keys_equal(table->shape, batch->columns, row, found->columns, found->row))
			return found->row;
	}
}

static int
look_up_with_care(KeyTable *table, const Batch *batch, int row, uint64 code,
				  bool insert)
{
	int *slots = table->slots.data;
	uint64 *stored = stored_codes(table);
	uint32 slot = code & table->mask;

	CHECK_FOR_INTERRUPTS();
	if (table->shape->needs_order)
		return look_up_in_tree(table, batch, row, code, insert);
	for (; slots[slot] != NO_KEY; slot = (slot + 1) & table->mask)
	{
		if (stored[slots[slot]] == code &&
			keys_equal(table->shape, batch->columns, row, table->keys->columns,
					   slots[slot]))
			return slots[slot];
	}
	if (insert)
		slots[slot] = add_key(table, batch, row, code);
	return slots[slot];
}

static bool
codes_are_proof(const KeyTable *table, const Batch *batch)
{
	for (int i = 0; i < table->shape->ncolumns; i++)
	{
		if (batch->columns[i].has_nulls || table->keys->columns[i].has_nulls)
			return false;
	}
	return table->shape->exact;
}

/* Starts the loads that comparing will wait for, many at a time. */
static void
prefetch_keys(const KeyTable *table, const int *rows, int count)
{
	for (int c = 0; c < table->shape->ncolumns; c++)
	{
		const Datum *values = table->keys->columns[c].values;

		for (int i = 0; !table->keys->storage[c].by_value && i < count; i++)
			__builtin_prefetch(DatumGetPointer(values[table->ids[rows[i]]]));
	}
}

/* A row that has just brought its key needs no check. */
static void
verify(KeyTable *table, const Batch *batch, const uint64 *codes, bool insert)
{
	int rows[BATCH_ROWS];
	bool unequal[BATCH_ROWS];
	int count = 0;
	int next_new = table_size(table) - (insert ? table->nadded : 0);

	for (int i = 0; i < batch->nrows; i++)
	{
		bool is_new = table->ids[i] == next_new;

		rows[count] = i;
		count += (table->ids[i] != NO_KEY) & !is_new;
		next_new += is_new;
	}
	if (table->mask >= SMALL_TABLE_SLOTS)
		prefetch_keys(table, rows, count);
	if (!find_unequal_keys(table->shape, batch->columns, table->keys->columns, rows,
						   table->ids, count, unequal))
		return;
	for (int i = 0; i < count; i++)
	{
		int row = rows[i];

		if (unequal[i])
			table->ids[row] = look_up_with_care(table, batch, row, codes[row], insert);
	}
}

static void
look_up_rows(KeyTable *table, const Batch *batch, bool insert)
{
	uint64 codes[BATCH_ROWS + PREFETCH_DISTANCE];

	key_codes(table->shape, batch->columns, batch->nrows, codes);
	if (insert)
	{
		memset(codes + batch->nrows, 0, sizeof(uint64) * PREFETCH_DISTANCE);
		make_room(table, batch->nrows);
		insert_codes(table, codes, batch->nrows);
		store_append(table->keys, batch->columns, table->added, table->nadded);
	}
	else
		find_codes(table, codes, batch->nrows);
	if (!codes_are_proof(table, batch))
		verify(table, batch, codes, insert);
}

/* Looks only these rows up.  ids and added then go by a row's place among them. */
static void
look_up_some(KeyTable *table, const Batch *batch, const int *rows, int count,
			 bool insert)
{
	MemoryContext memory = GetMemoryChunkContext(table);
	MemoryContext old = MemoryContextSwitchTo(memory);
	Batch *some = make_view(table->shape->ncolumns);

	MemoryContextSwitchTo(old);
	allocate_vectors(some, count, memory);
	look_up_rows(table, batch_gather(some, batch, rows, count), insert);
	for (int i = 0; insert && i < table->nadded; i++)
		table->added[i] = rows[table->added[i]];
	free_vectors(some);
	pfree(some);
}

static void
look_up_runs(KeyTable *table, const Batch *batch, const bool *begins, bool insert)
{
	int rows[BATCH_ROWS];
	int count = select_flagged((const uint8 *) begins, 0, batch->nrows, rows);

	note_kernel(KERNEL_KEY_RUNS);
	look_up_some(table, batch, rows, count, insert);
	for (int row = batch->nrows - 1; row >= 0; count -= begins[row--])
		table->ids[row] = table->ids[count - 1];
}

/* How many combinations of codes the key may have; 0 if too many for it to pay. */
static int
count_combinations(const KeyShape *shape, const Batch *batch)
{
	int count = 1;

	for (int i = 0; i < shape->ncolumns; i++)
	{
		const Codes *codes = batch->columns[i].codes;

		if (codes == NULL || shape->columns[i].equality == EQUALITY_NONE ||
			(count *= codes->count) > batch->nrows / ROWS_PER_COMBINATION)
			return 0;
	}
	return shape->ncolumns > 0 ? count : 0;
}

VECTORISED static void
combine_codes(const Vector *vector, int count, int *restrict combined)
{
	const Datum *values = vector->values;
	Codes codes = *vector->codes;

	for (int row = 0; row < count; row++)
		combined[row] = combined[row] * codes.count +
						(int) ((values[row] - codes.base) >> codes.shift);
}

static void
look_up_codes(KeyTable *table, const Batch *batch, int ncombinations, bool insert)
{
	int combined[BATCH_ROWS] = {0};
	int ids[BATCH_ROWS / ROWS_PER_COMBINATION];
	int firsts[BATCH_ROWS / ROWS_PER_COMBINATION];
	bool seen[BATCH_ROWS / ROWS_PER_COMBINATION] = {0};
	int nrows = batch->nrows;
	int count = 0;

	note_kernel(KERNEL_CACHED_KEYS);
	for (int i = 0; i < table->shape->ncolumns; i++)
		combine_codes(&batch->columns[i], nrows, combined);
	for (int row = 0; row < nrows && count < ncombinations; row++)
	{
		if (likely(seen[combined[row]]))
			continue;
		seen[combined[row]] = true;
		firsts[count++] = row;
	}
	look_up_some(table, batch, firsts, count, insert);
	for (int i = 0; i < count; i++)
		ids[combined[firsts[i]]] = table->ids[i];
	for (int row = 0; row < nrows; row++)
		table->ids[row] = ids[combined[row]];
}

static inline uint64
slot_in_span(const KeyTable *table, const Vector *key, int row)
{
	uint64 slot = key->values[row] - (uint64) table->least;

	if (vector_is_null(key, row))
		return table->span;
	return slot < table->span ? slot : table->span + 1;
}

static void
insert_in_span(KeyTable *table, const Batch *batch)
{
	int *slots = table->slots.data;
	int nadded = 0;

	for (int row = 0; row < batch->nrows; row++)
	{
		int *slot = &slots[slot_in_span(table, batch->columns, row)];

		Assert(slot <= &slots[table->span]);
		if (*slot == NO_KEY)
		{
			*slot = table_size(table) + nadded;
			table->added[nadded++] = row;
		}
		table->ids[row] = *slot;
	}
	table->nadded = nadded;
	table->keys->nrows += nadded;
}

static void
find_in_span(KeyTable *table, const Batch *batch)
{
	const int *slots = table->slots.data;

	for (int row = 0; row < batch->nrows; row++)
		table->ids[row] = slots[slot_in_span(table, batch->columns, row)];
}

static int *
look_up(KeyTable *table, const Batch *batch, bool insert)
{
	int ncombinations = count_combinations(table->shape, batch);
	bool begins[BATCH_ROWS];

	Assert(batch->ncolumns >= table->shape->ncolumns && batch->nrows <= BATCH_ROWS);
	if (table->span > 0)
		(insert ? insert_in_span : find_in_span)(table, batch);
	else if (ncombinations > 0)
		look_up_codes(table, batch, ncombinations, insert);
	else if (find_key_runs(table->shape, batch->columns, batch->nrows, begins))
		look_up_runs(table, batch, begins, insert);
	else
		look_up_rows(table, batch, insert);
	return table->ids;
}

int *
table_insert(KeyTable *table, const Batch *batch)
{
	return look_up(table, batch, true);
}

int *
table_find(KeyTable *table, const Batch *batch)
{
	return look_up(table, batch, false);
}

Size
table_bytes(const KeyTable *table)
{
	return (Size) table_size(table) * TABLE_BYTES_PER_KEY + store_bytes(table->keys) +
		   sizeof(TreeKey) * table->tree_size;
}
