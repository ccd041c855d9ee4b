/*
 * key.c
 *	  Hashing and comparing keys of any type that has equality.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

#include "exec/vector/key.h"
#include "exec/vector/simd.h"

/* Odd, with no pattern in their bits: 2^64 over the golden ratio and over pi. */
#define MULTIPLIER_1 UINT64CONST(0x9e3779b97f4a7c15)
#define MULTIPLIER_2 UINT64CONST(0x517cc1b727220a95)

#define PREFETCH_DISTANCE 16

static void
find_functions(KeyColumn *column)
{
	TypeCacheEntry *entry = lookup_type_cache(column->type, TYPECACHE_EQ_OPR_FINFO);

	if (!OidIsValid(entry->eq_opr))
	{
		column->equality = EQUALITY_NONE;
		return;
	}
	column->equal = palloc(sizeof(FmgrInfo));
	fmgr_info_copy(column->equal, &entry->eq_opr_finfo, CurrentMemoryContext);
	column->methods = make_key_type(column->type, column->collation);
}

static void
describe_column(KeyColumn *column, const Column *source, bool as_stored)
{
	int16 length;

	get_typlenbyval(source->type, &length, &column->by_value);
	column->type = source->type;
	column->collation = source->collation;
	column->length = length;
	column->as_stored = as_stored;
	if (as_stored)
		column->equality = column->by_value ? EQUALITY_WORD : EQUALITY_BYTES;
	else
		column->equality = type_equality(column->type, column->collation);
	if (column->equality == EQUALITY_WORD)
		column->mask = PG_UINT64_MAX >> (64 - BITS_PER_BYTE * length);
	else if (column->equality == EQUALITY_FUNCTION)
		find_functions(column);
}

static KeyShape *
make_shape(const List *columns, bool as_stored)
{
	KeyShape *shape =
		palloc0(offsetof(KeyShape, columns) + sizeof(KeyColumn) * list_length(columns));
	MemoryContext scratch = NULL;
	int width = 0;

	shape->ncolumns = list_length(columns);
	shape->exact = true;
	for (int i = 0; i < shape->ncolumns; i++)
	{
		KeyColumn *column = &shape->columns[i];

		describe_column(column, column_at(columns, i), as_stored);
		if (column->equality != EQUALITY_WORD && scratch == NULL)
			scratch = AllocSetContextCreate(CurrentMemoryContext, "dsquery key",
											ALLOCSET_DEFAULT_SIZES);
		column->scratch = scratch;
		shape->needs_order |= column->methods && key_type_needs_order(column->methods);
		width += column->length;
		shape->exact &=
			column->equality == EQUALITY_WORD && width <= (int) sizeof(uint64);
	}
	return shape;
}

/* A type without equality is an error only if its values are ever compared. */
KeyShape *
make_key_shape(const List *columns)
{
	return make_shape(columns, false);
}

/* Only values that are stored alike are equal, so nothing can tell those apart. */
KeyShape *
make_image_shape(const List *columns)
{
	return make_shape(columns, true);
}

static MemoryContext
enter_scratch(const KeyColumn *column)
{
	CHECK_FOR_INTERRUPTS();
	return MemoryContextSwitchTo(column->scratch);
}

static void
leave_scratch(const KeyColumn *column, MemoryContext old)
{
	MemoryContextSwitchTo(old);
	MemoryContextReset(column->scratch);
}

static Datum
expand(Datum value)
{
	return PointerGetDatum(PG_DETOAST_DATUM_PACKED(value));
}

/* For the values that values_equal() has no short way for. */
bool
key_call_equal(const KeyColumn *column, Datum a, Datum b)
{
	MemoryContext old;
	bool equal;

	if (column->equality == EQUALITY_NONE)
		ereport(ERROR, (errcode(ERRCODE_UNDEFINED_FUNCTION),
						errmsg("could not identify an equality operator for type %s",
							   format_type_be(column->type))));
	equal = datumIsEqual(a, b, column->by_value, column->length);
	if (equal || column->as_stored)
		return equal;
	old = enter_scratch(column);
	if (column->equality == EQUALITY_FUNCTION)
		equal = DatumGetBool(FunctionCall2Coll(column->equal, column->collation, a, b));
	else
		equal = bytes_equal(column->equality, -1, expand(a), expand(b));
	leave_scratch(column, old);
	return equal;
}

static inline bool
same_image(Datum a, Datum b)
{
	return same_bytes((Bytes){DatumGetPointer(a), (int) value_size(a, -1)},
					  (Bytes){DatumGetPointer(b), (int) value_size(b, -1)});
}

/* equality names a test that is enough to show that two values are equal. */
static pg_attribute_always_inline bool
find_unequal_as(Equality equality, const KeyColumn *column, Vector a, Vector b,
				const int *rows, const int *partners, int count, bool *unequal)
{
	uint64 mask = column->mask;
	bool found = false;

	for (int i = 0; i < count; i++)
	{
		Datum x = a.values[rows[i]];
		Datum y = b.values[partners[rows[i]]];
		bool x_is_null = vector_is_null(&a, rows[i]);
		bool y_is_null = vector_is_null(&b, partners[rows[i]]);

		if (likely(!(x_is_null | y_is_null)) &&
			(equality == EQUALITY_WORD
				 ? ((x ^ y) & mask) == 0
				 : equality == EQUALITY_BYTES && same_image(x, y)))
			continue;
		if (!unequal[i] && !values_equal(column, x, x_is_null, y, y_is_null))
			found = unequal[i] = true;
	}
	return found;
}

/*
 * Sets unequal[i] to whether the key in a's rows[i] differs from that in b's
 * partners[rows[i]], and returns whether any does.  Few are expected to.
 */
bool
find_unequal_keys(const KeyShape *shape, const Vector *a, const Vector *b,
				  const int *rows, const int *partners, int count, bool *unequal)
{
	bool found = false;

	memset(unequal, false, count);
	for (int i = 0; i < shape->ncolumns; i++)
	{
		const KeyColumn *column = &shape->columns[i];

		if (column->equality == EQUALITY_WORD)
			found |= find_unequal_as(EQUALITY_WORD, column, a[i], b[i], rows, partners,
									 count, unequal);
		else if (column->length == -1 && column->equality != EQUALITY_NONE)
			found |= find_unequal_as(EQUALITY_BYTES, column, a[i], b[i], rows, partners,
									 count, unequal);
		else
			found |= find_unequal_as(EQUALITY_FUNCTION, column, a[i], b[i], rows,
									 partners, count, unequal);
	}
	return found;
}

/* Marks the rows whose Datums are not those of the row before, and counts all marks. */
static int
mark_changes(Vector vector, int count, uint8 *restrict marks)
{
	const uint8 *nulls = (uint8 *) vector.nulls;
	int nmarks = 0;

	for (int i = 1; !vector.has_nulls && i < count; i++)
		marks[i] |= vector.values[i] != vector.values[i - 1];
	for (int i = 1; vector.has_nulls && i < count; i++)
		marks[i] |= nulls[i] != nulls[i - 1] ||
					(!nulls[i] && vector.values[i] != vector.values[i - 1]);
	for (int i = 0; i < count; i++)
		nmarks += marks[i];
	return nmarks;
}

/*
 * Marks where each run of rows with the same Datums begins.  Returns false as soon as
 * it is clear that skipping the rest of each would not pay.
 */
bool
find_key_runs(const KeyShape *shape, const Vector *key, int count, bool *begins)
{
	if (shape->exact || count < 2)
		return false;
	memset(begins, false, count);
	begins[0] = true;
	for (int i = 0; i < shape->ncolumns; i++)
	{
		if (shape->columns[i].equality == EQUALITY_NONE ||
			mark_changes(key[i], count, (uint8 *) begins) > count / 2)
			return false;
	}
	return true;
}

static int
values_compare(const KeyColumn *column, NullableDatum a, NullableDatum b)
{
	MemoryContext old;
	int order;

	if (a.isnull || b.isnull)
		return a.isnull - b.isnull;
	old = enter_scratch(column);
	order = key_type_compare(column->methods, a.value, b.value);
	leave_scratch(column, old);
	return order;
}

/* Orders keys of one code.  Equal keys tie, and so do the few whose hashes collide. */
int
keys_compare(const KeyShape *shape, const Vector *a, int row_a, const Vector *b,
			 int row_b)
{
	int order = 0;

	for (int i = 0; i < shape->ncolumns && order == 0; i++)
	{
		if (shape->columns[i].methods)
			order = values_compare(&shape->columns[i], vector_get(&a[i], row_a),
								   vector_get(&b[i], row_b));
	}
	return order;
}

/* Each step can be undone, so no two words give the same result. */
static inline uint64
permute(uint64 word)
{
	word ^= word >> 32;
	word *= MULTIPLIER_1;
	word ^= word >> 32;
	word *= MULTIPLIER_2;
	return word ^ (word >> 32);
}

/* Only AVX-512 multiplies 64-bit words in vectors. */
VECTORISED static void
permute_all(uint64 *words, int count)
{
	for (int i = 0; i < count; i++)
		words[i] = permute(words[i]);
}

static inline uint64
absorb(uint64 hash, uint64 word)
{
	uint128 product = (uint128) (hash ^ word) * MULTIPLIER_1;

	return (uint64) product ^ (uint64) (product >> 64);
}

static inline uint64
load(const char *data, Size size)
{
	uint64 word = 0;

	memcpy(&word, data, size);
	return word;
}

/* The last load may overlap the one before, which spares a loop over bytes. */
static pg_attribute_always_inline uint64
absorb_bytes(uint64 hash, const char *data, Size size)
{
	hash += size * MULTIPLIER_2;
	if (size >= 8)
	{
		for (Size done = 0; done + 8 < size; done += 8)
			hash = absorb(hash, load(data + done, 8));
		return absorb(hash, load(data + size - 8, 8));
	}
	if (size >= 4)
		return absorb(hash, load(data, 4) ^ (load(data + size - 4, 4) * MULTIPLIER_2));
	if (size == 0)
		return absorb(hash, 0);
	return absorb(hash, (uint8) data[0] | (uint8) data[size / 2] << 8 |
							(uint8) data[size - 1] << 16);
}

/* The last bytes of a string, fewer than a word's, as the first of a word of zeros. */
static inline uint64
tail_without_blanks(const char *data, Size size)
{
	int rest = size % 8;
	uint64 word = 0;

	if (size < 8)
	{
		for (int i = 0; i < rest; i++)
			word |= (uint64) (uint8) (data[i] ^ ' ') << i * BITS_PER_BYTE;
		return word;
	}
	word = load_little_endian(data + size - 8) ^ EACH_BYTE(' ');
	return word >> 1 >> (63 - rest * BITS_PER_BYTE);
}

/*
 * Where trailing blanks begin is too hard to predict for a branch.  So blanks become
 * zeros, and it works from the end, where any number of those leave the hash at 0.
 */
static pg_attribute_always_inline uint64
absorb_padded(uint64 hash, const char *data, Size size)
{
	uint64 own = tail_without_blanks(data, size);

	for (Size words = size / 8; words > 0; words--)
		own = absorb(own, 0) ^ load_little_endian(data + (words - 1) * 8) ^
			  EACH_BYTE(' ');
	return absorb(hash + MULTIPLIER_2, own);
}

static pg_attribute_always_inline uint64
absorb_flat(Equality equality, int length, uint64 hash, Datum value)
{
	Size size;
	const char *data = key_bytes(EQUALITY_BYTES, length, value, &size);

	if (equality == EQUALITY_PADDED)
		return absorb_padded(hash, data, size);
	return absorb_bytes(hash, data, size);
}

/*
 * Equal arrays of integers end in the same bytes.  This spares the copy that would
 * align one with a short header.  False if it has a bitmap of NULLs.
 */
static bool
hash_integers(Datum array, uint64 *hash)
{
	Bytes bytes = string_bytes(array, false);
	ArrayType header;
	Size skipped;

	memcpy((char *) &header + VARHDRSZ, bytes.data, sizeof(ArrayType) - VARHDRSZ);
	skipped = ARR_DATA_OFFSET(&header) - VARHDRSZ;
	*hash = absorb_bytes(0, bytes.data + skipped, bytes.size - skipped);
	return !ARR_HASNULL(&header);
}

/* The places of NULLs count too, but a bitmap may have outlived them all. */
static uint64
hash_any_integers(const KeyColumn *column, Datum value)
{
	ArrayType *array = DatumGetArrayTypeP(value);
	uint64 hash;

	hash_integers(PointerGetDatum(array), &hash);
	return array_contains_nulls(array) ? key_type_hash(column->methods, value) : hash;
}

static uint64
call_hash(const KeyColumn *column, Datum value)
{
	MemoryContext old;
	uint64 hash;

	if (column->equality == EQUALITY_NONE)
		return 0;
	if (column->type == INT4ARRAYOID && !value_is_toasted(value, -1) &&
		hash_integers(value, &hash))
		return hash;
	old = enter_scratch(column);
	hash = column->type == INT4ARRAYOID ? hash_any_integers(column, value)
										: key_type_hash(column->methods, value);
	leave_scratch(column, old);
	return hash;
}

static pg_noinline uint64
absorb_toasted(uint64 hash, const KeyColumn *column, Datum value)
{
	MemoryContext old = enter_scratch(column);

	if (column->as_stored)
		hash = absorb_bytes(hash, DatumGetPointer(value), value_size(value, -1));
	else
		hash = absorb_flat(column->equality, -1, hash, expand(value));
	leave_scratch(column, old);
	return hash;
}

static pg_attribute_always_inline uint64
absorb_value(Equality equality, int length, const KeyColumn *column, uint64 hash,
			 Datum value)
{
	if (equality == EQUALITY_WORD)
		return absorb(hash, value & column->mask);
	if (equality == EQUALITY_FUNCTION)
		return absorb(hash, call_hash(column, value));
	if (unlikely(value_is_toasted(value, length)))
		return absorb_toasted(hash, column, value);
	return absorb_flat(equality, length, hash, value);
}

/* After a join, values lie all over its memory. */
static pg_attribute_always_inline void
hash_column_as(Equality equality, int length, const KeyColumn *column, Vector vector,
			   int count, uint64 *restrict codes)
{
	note_kernel(equality == EQUALITY_WORD		? KERNEL_HASH_WORDS
				: equality == EQUALITY_FUNCTION ? KERNEL_HASH_BY_CALL
												: KERNEL_HASH_BYTES);
	for (int i = 0; i < count; i++)
	{
		if (length == -1)
			__builtin_prefetch(
				DatumGetPointer(vector.values[Min(i + PREFETCH_DISTANCE, count - 1)]));
		codes[i] =
			vector_is_null(&vector, i)
				? absorb(codes[i], MULTIPLIER_2)
				: absorb_value(equality, length, column, codes[i], vector.values[i]);
	}
}

static pg_noinline void
hash_column(const KeyColumn *column, const Vector *vector, int count, uint64 *codes)
{
	int length = column->length;

	if (column->equality == EQUALITY_WORD)
		hash_column_as(EQUALITY_WORD, 0, column, *vector, count, codes);
	else if (column->equality == EQUALITY_BYTES && length == -1)
		hash_column_as(EQUALITY_BYTES, -1, column, *vector, count, codes);
	else if (column->equality == EQUALITY_BYTES)
		hash_column_as(EQUALITY_BYTES, length, column, *vector, count, codes);
	else if (column->equality == EQUALITY_PADDED)
		hash_column_as(EQUALITY_PADDED, -1, column, *vector, count, codes);
	else
		hash_column_as(EQUALITY_FUNCTION, length, column, *vector, count, codes);
}

/* NULL gets a code that no likely key has.  KeyTable makes sure. */
VECTORISED static void
pack_column(const KeyColumn *column, const Vector *vector, int shift, int count,
			uint64 *restrict codes)
{
	const Datum *restrict values = vector->values;
	uint64 mask = column->mask;

	note_kernel(KERNEL_PACK_KEY);
	if (vector->has_nulls)
	{
		for (int i = 0; i < count; i++)
			codes[i] ^= vector->nulls[i] ? MULTIPLIER_2 * (shift + 1)
										 : (values[i] & mask) << shift;
	}
	else
	{
		for (int i = 0; i < count; i++)
			codes[i] ^= (values[i] & mask) << shift;
	}
}

void
key_codes(const KeyShape *shape, const Vector *key, int count, uint64 *codes)
{
	int shift = 0;

	memset(codes, 0, sizeof(uint64) * count);
	for (int i = 0; i < shape->ncolumns; i++)
	{
		if (shape->exact)
			pack_column(&shape->columns[i], &key[i], shift, count, codes);
		else
			hash_column(&shape->columns[i], &key[i], count, codes);
		shift += BITS_PER_BYTE * shape->columns[i].length;
	}
	permute_all(codes, count);
}
