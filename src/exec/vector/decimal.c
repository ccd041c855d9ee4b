/*
 * decimal.c
 *	  Numerics as integers.
 *
 * This knows the short form in which numeric is stored.  That is private to
 * numeric.c, but it is also on disk, so pg_upgrade keeps it from changing: a
 * 16-bit header, then 16-bit digits of base 10000, the first of which has the
 * header's weight, with no zero digits at either end.
 */
#include "postgres.h"

#include "exec/vector/decimal.h"
#include "exec/vector/simd.h"

#define FORM_MASK 0xC000
#define FORM_SHORT 0x8000
#define NEGATIVE_BIT 0x2000
#define SCALE_SHIFT 7
#define SCALE_MASK (MAX_SHOWN << SCALE_SHIFT)
#define WEIGHT_MASK 0x7F /* in two's complement */
#define BASE 10000

/* As many digits of that base as always fit an int64. */
#define MAX_WIDTH (DECIMAL_DIGITS / BASE_DIGITS)

/* A larger display scale is mostly zeros, which would leave no room for a product. */
#define MAX_USUAL_SHOWN 8

/* Modulo 2^64, multiplying by it divides a multiple of 5 by 5. */
#define FIFTH UINT64CONST(0xCCCCCCCCCCCCCCCD)

const int64 powers_of_ten[DECIMAL_DIGITS + 1] = {1,
												 10,
												 100,
												 1000,
												 10000,
												 100000,
												 1000000,
												 10000000,
												 100000000,
												 1000000000,
												 10000000000,
												 100000000000,
												 1000000000000,
												 10000000000000,
												 100000000000000,
												 1000000000000000,
												 10000000000000000,
												 100000000000000000,
												 1000000000000000000};

static inline int
load_uint16(const char *data)
{
	uint16 value;

	memcpy(&value, data, sizeof(value));
	return value;
}

static inline int
header_weight(int header)
{
	return ((header & WEIGHT_MASK) ^ 0x40) - 0x40;
}

/* The zeros that fill the last digit of base 10000, at this scale. */
static inline int
scale_padding(int scale)
{
	return -scale & (BASE_DIGITS - 1);
}

bool
numeric_to_decimal(Datum numeric, int scale, Decimal *decimal)
{
	const char *data = DatumGetPointer(numeric);
	int header;
	int ndigits;
	int zeros;
	int128 value = 0;

	if (value_is_toasted(numeric, -1))
		return false;
	ndigits = (int) (VARSIZE_ANY_EXHDR(data) / sizeof(int16)) - 1;
	data = VARDATA_ANY(data);
	header = load_uint16(data);
	if ((header & FORM_MASK) != FORM_SHORT ||
		(ndigits - 2) * BASE_DIGITS > DECIMAL_DIGITS)
		return false;
	for (int i = 1; i <= ndigits; i++)
		value = value * BASE + load_uint16(data + i * sizeof(int16));
	zeros = ndigits > 0 ? (header_weight(header) + 1 - ndigits) * BASE_DIGITS : 0;
	for (int last = load_uint16(data + ndigits * sizeof(int16));
		 zeros + scale < 0 && last % 10 == 0; last /= 10, zeros++)
		value = value <= PG_INT64_MAX ? (int64) value / 10 : value / 10;
	scale = Max(scale, -zeros);
	zeros += scale;
	if (scale > DECIMAL_DIGITS || zeros > DECIMAL_DIGITS ||
		value >= powers_of_ten[DECIMAL_DIGITS - zeros])
		return false;
	value *= powers_of_ten[zeros];
	*decimal = (Decimal){(int64) ((header & NEGATIVE_BIT) ? -value : value), scale,
						 (header & SCALE_MASK) >> SCALE_SHIFT};
	return true;
}

/* By the number of digits: what each counts for, or 0 if it is not there. */
typedef struct Places
{
	uint32 first;
	uint32 second;
	uint32 last;
	uint16 first_offset;
	uint16 second_offset;
} Places;

static const Places places[] = {
	{0, 0, 0, 0, 0}, {0, 0, 1, 0, 0}, {BASE, 0, 1, 2, 0}, {BASE * BASE, BASE, 1, 2, 4}};

/* The number of digits.  It is huge for a toasted value, which leaves *data useless. */
static inline Size
open_numeric(const char *numeric, const char **data)
{
	if (likely(VARATT_IS_1B(numeric)))
	{
		*data = VARDATA_1B(numeric);
		return (VARSIZE_1B(numeric) - VARHDRSZ_SHORT) / sizeof(int16) - 1;
	}
	*data = VARDATA_4B(numeric);
	return VARATT_IS_4B_U(numeric)
			   ? (VARSIZE_4B(numeric) - VARHDRSZ) / sizeof(int16) - 1
			   : SIZE_MAX;
}

/*
 * Decodes rows for as long as they are of the usual kind, and returns how many.  Their
 * lengths and signs are as good as random, so no branch depends on those.  A numeric
 * has no digits beyond those that are shown, so dividing by the padding is exact.
 */
static int
decode_usual(const Datum *numerics, const int *rows, int count, int scale, Datum *words,
			 uint8 *shown)
{
	static const uint64 fifths[] = {1, FIFTH, FIFTH * FIFTH, FIFTH * FIFTH * FIFTH};
	int padding = scale_padding(scale);
	uint32 fraction = (scale + padding) / BASE_DIGITS;
	uint64 factors[MAX_WIDTH + 1];

	for (int i = 0; i <= MAX_WIDTH; i++)
		factors[i] = powers_of_ten[i * BASE_DIGITS] * fifths[padding];
	for (int i = 0; i < count; i++)
	{
		int row = rows[i];
		const char *data;
		Size ndigits = open_numeric(DatumGetPointer(numerics[row]), &data);
		uint32 header = load_uint16(data);
		uint32 form = ((header & ~NEGATIVE_BIT) ^ FORM_SHORT) >> SCALE_SHIFT;
		uint32 width = (header + 1 + fraction) & WEIGHT_MASK;
		uint64 word;

		/* In the short form, form is the display scale.  In others it is far more. */
		if (unlikely(ndigits >= lengthof(places) || form > scale || width > MAX_WIDTH ||
					 width < ndigits))
			return i;
		word =
			(uint64) load_uint16(data + places[ndigits].first_offset) *
				places[ndigits].first +
			load_uint16(data + places[ndigits].second_offset) * places[ndigits].second +
			load_uint16(data + ndigits * sizeof(int16)) * places[ndigits].last;
		word = word * factors[width - ndigits] >> padding;
		words[row] = (header & NEGATIVE_BIT) ? -word : word;
		shown[row] = form;
	}
	return count;
}

int
numerics_to_decimals(const Datum *numerics, const int *rows, int count, Datum *words,
					 uint8 *shown)
{
	int scale = 0;
	int done = 0;

	while ((done += decode_usual(numerics, rows + done, count - done, scale, words,
								 shown)) < count)
	{
		Decimal decimal;
		int needed;

		if (!numeric_to_decimal(numerics[rows[done]], scale, &decimal))
			return -1;
		words[rows[done]] = decimal.word;
		shown[rows[done]] = decimal.shown;
		needed =
			Max(decimal.scale, decimal.shown <= MAX_USUAL_SHOWN ? decimal.shown : 0);
		done = needed == scale ? done + 1 : 0;
		scale = needed;
	}
	return scale;
}

/* Writes base-10000 digits, least significant first, and returns their number. */
static int
split_digits(uint128 magnitude, int scale, int16 *digits)
{
	int padding = scale_padding(scale);
	uint64 lowest = powers_of_ten[BASE_DIGITS - padding];
	uint128 higher =
		magnitude > PG_UINT64_MAX ? magnitude / lowest : (uint64) magnitude / lowest;
	int ndigits = 1;

	digits[0] = (int16) ((magnitude - higher * lowest) * powers_of_ten[padding]);
	for (; higher > PG_UINT64_MAX; higher /= BASE)
		digits[ndigits++] = (int16) (higher % BASE);
	for (uint64 rest = (uint64) higher; rest > 0; rest /= BASE)
		digits[ndigits++] = (int16) (rest % BASE);
	return ndigits;
}

Datum
decimal_to_numeric(int128 value, int scale, int shown)
{
	int16 digits[12];
	int ndigits =
		split_digits(value < 0 ? -(uint128) value : (uint128) value, scale, digits);
	int weight = value == 0 ? 0 : ndigits - 1 - (scale + BASE_DIGITS - 1) / BASE_DIGITS;
	int last = 0;
	Size size;
	struct varlena *numeric;
	uint16 *out;

	while (last < ndigits && digits[last] == 0)
		last++;
	size = VARHDRSZ + sizeof(int16) * (1 + ndigits - last);
	numeric = palloc(size);
	SET_VARSIZE(numeric, size);
	out = (uint16 *) VARDATA(numeric);
	*out++ = FORM_SHORT | (value < 0 ? NEGATIVE_BIT : 0) | shown << SCALE_SHIFT |
			 (weight & WEIGHT_MASK);
	while (ndigits > last)
		*out++ = digits[--ndigits];
	return PointerGetDatum(numeric);
}

int64
max_rendered_decimal(int scale)
{
	return powers_of_ten[DECIMAL_DIGITS - scale_padding(scale)];
}

/*
 * Each digit has its place in the room, and the headers go before the first that is not
 * 0.  So no branch depends on a value.
 */
static void
write_numerics(const int64 *words, int count, int scale, NumericRoom *rooms,
			   Datum *numerics)
{
	uint64 factor = powers_of_ten[scale_padding(scale)];
	int fraction = (scale + BASE_DIGITS - 1) / BASE_DIGITS;

	for (int i = 0; i < count; i++)
	{
		uint64 rest = (words[i] < 0 ? -(uint64) words[i] : (uint64) words[i]) * factor;
		uint16 *end = rooms[i].halves + lengthof(rooms->halves);
		int width = 0;
		int zeros = 0;
		bool all_zero = true;
		char *numeric;

#pragma GCC unroll 5
		for (int place = 1; place <= MAX_WIDTH + 1; place++, rest /= BASE)
		{
			end[-place] = rest % BASE;
			width += rest > 0;
			zeros += all_zero &= end[-place] == 0;
		}
		end[-width - 1] = FORM_SHORT | (words[i] < 0 ? NEGATIVE_BIT : 0) |
						  scale << SCALE_SHIFT |
						  ((width - 1 - fraction) & WEIGHT_MASK & -!all_zero);
		numeric = (char *) &end[-width - 1] - VARHDRSZ_SHORT;
		SET_VARSIZE_SHORT(numeric, VARHDRSZ_SHORT +
									   sizeof(uint16) * (1 + Max(width - zeros, 0)));
		numerics[i] = PointerGetDatum(numeric);
	}
}

/*
 * The same for magnitudes of 32 bits, padding included, which vector instructions can
 * divide.  The header and digits are one word, and the byte before that has the size.
 */
VECTORISED static void
write_small_numerics(const int64 *restrict words, int count, int scale,
					 uint64 *restrict rooms, Datum *restrict numerics)
{
	uint32 factor = (uint32) powers_of_ten[scale_padding(scale)];
	uint32 fraction = (scale + BASE_DIGITS - 1) / BASE_DIGITS;

	for (int i = 0; i < count; i++)
	{
		uint32 is_negative = (uint64) words[i] >> 63;
		uint32 value = (((uint32) words[i] ^ -is_negative) + is_negative) * factor;
		uint32 high = value / (BASE * BASE);
		uint32 middle = value / BASE - high * BASE;
		uint32 low = value - value / BASE * BASE;
		uint32 width = (value > 0) + (value >= BASE) + (high > 0);
		uint32 zeros = (low == 0) + ((low | middle) == 0);
		uint32 known = -(uint32) (value > 0);
		uint32 header = FORM_SHORT | is_negative * NEGATIVE_BIT | scale << SCALE_SHIFT |
						((width - 1 - fraction) & WEIGHT_MASK & known);
		uint32 size = VARHDRSZ_SHORT + 2 + 2 * ((width - zeros) & known);
		uint64 digits = (high | middle << 16) + low * (UINT64CONST(1) << 32);

		rooms[2 * (Size) i] = (uint64) (size << 1 | 1) << 56;
		rooms[2 * (Size) i + 1] = digits >> (uint64) (48 - 16 * width) << 16 | header;
		numerics[i] = (Datum) &rooms[2 * (Size) i + 1] - VARHDRSZ_SHORT;
	}
}

void
decimals_to_numerics(const int64 *words, int count, int scale, uint64 largest,
					 NumericRoom *rooms, Datum *numerics)
{
#ifndef WORDS_BIGENDIAN
	if (largest <= PG_UINT32_MAX / powers_of_ten[scale_padding(scale)])
	{
		write_small_numerics(words, count, scale, rooms->words, numerics);
		return;
	}
#endif
	write_numerics(words, count, scale, rooms, numerics);
}
