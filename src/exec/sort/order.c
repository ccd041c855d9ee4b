/*
 * order.c
 *	  The order of rows, as words that compare like them.
 *
 * The least and the greatest word are left to NULL.  A descending key's words are
 * inverted.
 */
#include "postgres.h"

#include <math.h>

#include "port/pg_bswap.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/pg_locale.h"
#include "utils/sortsupport.h"

#include "exec/sort/order.h"
#include "exec/vector/key.h"
#include "machine/machine.h"

#define SIGN_BIT (UINT64CONST(1) << 63)
#define LEAST_WORD UINT64CONST(1)
#define GREATEST_WORD (PG_UINT64_MAX - 1)

/* A string's word ends in a byte that counts the others from 1, or says "more". */
#define BYTES_PER_WORD 7
#define MORE_BYTES (BYTES_PER_WORD + 2)

/* A toasted string is expanded for each of its words, so there must be few. */
#define MAX_DEPTH 16

typedef enum Coding
{
	CODING_INTEGER,
	CODING_FLOAT4,
	CODING_FLOAT8,
	CODING_NUMERIC,
	CODING_BYTES,
	CODING_PADDED,		/* bytes, but for trailing blanks */
	CODING_ABBREVIATED, /* as the type's sort support has it */
	CODING_NONE			/* the word only tells a value from NULL */
} Coding;

typedef struct OrderKey
{
	int column;
	Coding coding;
	uint64 inversion;
	uint64 null_word;
	SortSupportData comparator;
	SortSupportData abbreviator;
} OrderKey;

struct RowOrder
{
	MemoryContext scratch;
	int nkeys;
	OrderKey keys[FLEXIBLE_ARRAY_MEMBER];
};

static const struct
{
	Oid less;
	Oid greater;
	Coding coding;
	bool collates;
} codings[] = {{F_INT4LT, F_INT4GT, CODING_INTEGER},
			   {F_INT8LT, F_INT8GT, CODING_INTEGER},
			   {F_INT2LT, F_INT2GT, CODING_INTEGER},
			   {F_BOOLLT, F_BOOLGT, CODING_INTEGER},
			   {F_CASH_LT, F_CASH_GT, CODING_INTEGER},
			   {F_DATE_LT, F_DATE_GT, CODING_INTEGER},
			   {F_TIME_LT, F_TIME_GT, CODING_INTEGER},
			   {F_TIMESTAMP_LT, F_TIMESTAMP_GT, CODING_INTEGER},
			   {F_TIMESTAMPTZ_LT, F_TIMESTAMPTZ_GT, CODING_INTEGER},
			   {F_FLOAT4LT, F_FLOAT4GT, CODING_FLOAT4},
			   {F_FLOAT8LT, F_FLOAT8GT, CODING_FLOAT8},
			   {F_NUMERIC_LT, F_NUMERIC_GT, CODING_NUMERIC},
			   {F_BYTEALT, F_BYTEAGT, CODING_BYTES},
			   {F_TEXT_PATTERN_LT, F_TEXT_PATTERN_GT, CODING_BYTES},
			   {F_TEXT_LT, F_TEXT_GT, CODING_BYTES, true},
			   {F_BPCHARLT, F_BPCHARGT, CODING_PADDED, true}};

/* ------------------------------------------------------------------- set-up */

static void
prepare_support(SortSupport support, const SortKey *key, Oid collation, bool abbreviate)
{
	support->ssup_cxt = CurrentMemoryContext;
	support->ssup_collation = collation;
	support->ssup_nulls_first = key->nulls_first;
	support->abbreviate = abbreviate;
	PrepareSortSupportFromOrderingOp(key->sortop, support);
}

/* Its place in codings, or -1. */
static int
find_coding(Oid function, Oid collation)
{
	for (int i = 0; i < (int) lengthof(codings); i++)
		if ((function == codings[i].less || function == codings[i].greater) &&
			(!codings[i].collates || collation_orders_as_c(collation)))
			return i;
	return -1;
}

bool
sorts_by_radix(const List *columns, const SortKey *key)
{
	return find_coding(get_opcode(key->sortop),
					   column_at(columns, key->column)->collation) >= 0;
}

static void
choose_coding(OrderKey *key, const SortKey *written, Oid collation)
{
	Oid function = get_opcode(written->sortop);
	int found = find_coding(function, collation);

	if (found >= 0)
	{
		key->coding = codings[found].coding;
		key->inversion = function == codings[found].greater ? PG_UINT64_MAX : 0;
		return;
	}
	prepare_support(&key->abbreviator, written, collation, true);
	key->coding = key->abbreviator.abbrev_converter &&
						  key->abbreviator.comparator == ssup_datum_unsigned_cmp
					  ? CODING_ABBREVIATED
					  : CODING_NONE;
	key->inversion = key->abbreviator.ssup_reverse ? PG_UINT64_MAX : 0;
}

RowOrder *
make_row_order(const List *columns, const List *keys)
{
	RowOrder *order =
		palloc0(offsetof(RowOrder, keys) + sizeof(OrderKey) * list_length(keys));
	ListCell *lc;

	Assert(keys != NIL);
	order->scratch = AllocSetContextCreate(CurrentMemoryContext, "dsquery comparisons",
										   ALLOCSET_SMALL_SIZES);
	foreach(lc, keys)
	{
		const SortKey *written = lfirst(lc);
		Oid collation = column_at(columns, written->column)->collation;
		OrderKey *key = &order->keys[order->nkeys++];

		key->column = written->column;
		key->null_word = written->nulls_first ? 0 : PG_UINT64_MAX;
		prepare_support(&key->comparator, written, collation, false);
		choose_coding(key, written, collation);
	}
	return order;
}

/* ------------------------------------------------------- the word of a value */

static inline uint64
clamp_word(uint64 word)
{
	return Min(Max(word, LEAST_WORD), GREATEST_WORD);
}

/* The zeros are equal, and all NaNs are, and greater than infinity. */
static inline uint64
float_word(float8 value)
{
	uint64 bits;

	if (isnan(value))
		return GREATEST_WORD;
	if (value == 0)
		return SIGN_BIT;
	memcpy(&bits, &value, sizeof(bits));
	return (bits & SIGN_BIT) ? ~bits : bits | SIGN_BIT;
}

/*
 * A numeric is stored as a header, a weight unless the header is short, and digits of
 * base 10000 with no zeros at either end.  pg_upgrade keeps that from changing.
 */
#define NUMERIC_FORM 0xC000
#define NUMERIC_LONG_NEGATIVE 0x4000
#define NUMERIC_SHORT 0x8000
#define NUMERIC_SHORT_NEGATIVE 0x2000
#define NUMERIC_NAN 0xC000
#define NUMERIC_INFINITY 0xD000

/* Its magnitude has a weight, four digits, and a last bit that says "more". */
#define WEIGHT_SHIFT 55
#define MAX_WEIGHT 125
#define DIGITS_PER_WORD 4
#define weight_bits(weight) ((uint64) ((weight) + 128) << WEIGHT_SHIFT)

static inline int
uint16_at(const char *data, int index)
{
	uint16 value;

	memcpy(&value, data + index * sizeof(value), sizeof(value));
	return value;
}

static inline uint64
numeric_magnitude(int weight, const char *digits, int ndigits)
{
	uint64 leading = 0;

	if (ndigits == 0)
		return 0;
	if (abs(weight) > MAX_WEIGHT)
		return weight < 0 ? 1 : weight_bits(MAX_WEIGHT + 1) | 1;
	for (int i = 0; i < DIGITS_PER_WORD; i++)
		leading = leading * 10000 + (i < ndigits ? uint16_at(digits, i) : 0);
	return weight_bits(weight) | leading << 1 | (ndigits > DIGITS_PER_WORD);
}

static inline uint64
numeric_word(const char *data, Size size)
{
	int header = uint16_at(data, 0);
	bool is_short = (header & NUMERIC_FORM) == NUMERIC_SHORT;
	Size skipped = sizeof(uint16) * (is_short ? 1 : 2);
	uint64 magnitude = weight_bits(MAX_WEIGHT + 2);

	if ((header & NUMERIC_FORM) == NUMERIC_FORM)
		return header == NUMERIC_NAN		? GREATEST_WORD
			   : header == NUMERIC_INFINITY ? SIGN_BIT + magnitude
											: SIGN_BIT - magnitude;
	magnitude = numeric_magnitude(
		is_short ? ((header & 0x7F) ^ 0x40) - 0x40 : (int16) uint16_at(data, 1),
		data + skipped, (int) ((size - skipped) / sizeof(uint16)));
	return header & (is_short ? NUMERIC_SHORT_NEGATIVE : NUMERIC_LONG_NEGATIVE)
			   ? SIGN_BIT - magnitude
			   : SIGN_BIT + magnitude;
}

static inline uint64
bytes_word(const char *data, Size size)
{
	uint64 word = 0;

	if (size > BYTES_PER_WORD)
	{
		memcpy(&word, data, sizeof(word));
		return (pg_ntoh64(word) & ~UINT64CONST(0xFF)) | MORE_BYTES;
	}
	for (Size i = 0; i < size; i++)
		word |= (uint64) (uint8) data[i] << (BYTES_PER_WORD - i) * BITS_PER_BYTE;
	return word | (size + 1);
}

/* Of a value that is not toasted. */
static pg_attribute_always_inline uint64
varlena_word(Coding coding, int depth, Datum value)
{
	Size skipped = (Size) depth * BYTES_PER_WORD;
	Size size;
	const char *data = key_bytes(
		coding == CODING_PADDED ? EQUALITY_PADDED : EQUALITY_BYTES, -1, value, &size);

	return coding == CODING_NUMERIC ? numeric_word(data, size)
									: bytes_word(data + skipped, size - skipped);
}

/* For whatever may allocate memory. */
static pg_noinline uint64
word_by_call(RowOrder *order, OrderKey *key, int depth, Datum value)
{
	MemoryContext old = MemoryContextSwitchTo(order->scratch);
	uint64 word =
		key->coding == CODING_ABBREVIATED
			? clamp_word(key->abbreviator.abbrev_converter(value, &key->abbreviator))
			: varlena_word(key->coding, depth,
						   PointerGetDatum(PG_DETOAST_DATUM_PACKED(value)));

	MemoryContextSwitchTo(old);
	MemoryContextReset(order->scratch);
	CHECK_FOR_INTERRUPTS();
	return word;
}

static pg_attribute_always_inline uint64
value_word(RowOrder *order, Step step, Coding coding, Datum value)
{
	switch (coding)
	{
		case CODING_INTEGER:
			return clamp_word((uint64) value ^ SIGN_BIT);
		case CODING_FLOAT4:
			return float_word(DatumGetFloat4(value));
		case CODING_FLOAT8:
			return float_word(DatumGetFloat8(value));
		case CODING_NUMERIC:
		case CODING_BYTES:
		case CODING_PADDED:
			if (likely(!value_is_toasted(value, -1)))
				return varlena_word(coding, step.depth, value);
			break;
		case CODING_ABBREVIATED:
			break;
		case CODING_NONE:
			return LEAST_WORD;
	}
	return word_by_call(order, &order->keys[step.key], step.depth, value);
}

/* -------------------------------------------------------- the words of rows */

static pg_attribute_always_inline void
fill_words(RowOrder *order, Step step, Coding coding, const Vector *columns,
		   const int *rows, int count, uint64 *words)
{
	const OrderKey *key = &order->keys[step.key];
	Vector vector = columns[key->column];
	uint64 inversion = key->inversion;

	for (int i = 0; i < count; i++)
		words[i] =
			vector_is_null(&vector, rows[i])
				? key->null_word
				: value_word(order, step, coding, vector.values[rows[i]]) ^ inversion;
}

/* Integers are so cheap that choosing the coding for each would show. */
void
order_words(RowOrder *order, Step step, const Vector *columns, const int *rows,
			int count, uint64 *words)
{
	Coding coding = order->keys[step.key].coding;

	Assert(step_has_word(step));
	if (coding == CODING_INTEGER)
		fill_words(order, step, CODING_INTEGER, columns, rows, count, words);
	else
		fill_words(order, step, coding, columns, rows, count, words);
}

/* Are all values equal that have this word, and the same ones before it? */
static inline bool
word_is_last(Coding coding, uint64 word)
{
	switch (coding)
	{
		case CODING_INTEGER:
			return word != LEAST_WORD && word != GREATEST_WORD;
		case CODING_FLOAT4:
		case CODING_FLOAT8:
			return true;
		case CODING_NUMERIC:
			return (word & 1) == 0;
		case CODING_BYTES:
		case CODING_PADDED:
			return (word & 0xFF) != MORE_BYTES;
		case CODING_ABBREVIATED:
		case CODING_NONE:
			break;
	}
	return false;
}

Step
next_step(const RowOrder *order, Step step, uint64 word)
{
	const OrderKey *key = &order->keys[step.key];
	bool is_string = key->coding == CODING_BYTES || key->coding == CODING_PADDED;

	if (word == key->null_word || word_is_last(key->coding, word ^ key->inversion))
		return (Step){step.key + 1, step.key + 1 < order->nkeys ? 0 : DEPTH_TIED};
	return (Step){step.key,
				  is_string && step.depth < MAX_DEPTH ? step.depth + 1 : DEPTH_COMPARE};
}

int
compare_rows(RowOrder *order, Step step, const Vector *a, int row_a, const Vector *b,
			 int row_b)
{
	MemoryContext old;
	int result = 0;

	if (step.depth == DEPTH_TIED)
		return 0;
	CHECK_FOR_INTERRUPTS();
	old = MemoryContextSwitchTo(order->scratch);
	for (int i = step.key; result == 0 && i < order->nkeys; i++)
	{
		OrderKey *key = &order->keys[i];
		NullableDatum x = vector_get(&a[key->column], row_a);
		NullableDatum y = vector_get(&b[key->column], row_b);

		result =
			ApplySortComparator(x.value, x.isnull, y.value, y.isnull, &key->comparator);
	}
	MemoryContextSwitchTo(old);
	MemoryContextReset(order->scratch);
	return result;
}
