/*
 * palette.c
 *	  The values that a constant suggests: itself, its neighbours and its sources.
 *
 * Two conditions that are nearly the same differ at their edges, so those are tried.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/formatting.h"
#include "utils/lsyscache.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"

#include "judge/attempt.h"
#include "refute/clues.h"

/* For each attribute. */
#define MAX_TEXTS 1000

/* Of a string that is made up for its length. */
#define MAX_LENGTH 1000

typedef struct Offer
{
	Attribute *attribute;
	const Clue *clue;
} Offer;

/* side says where the value lies, seen from the clue's constant. */
static void
offer_text(const Offer *offer, const char *text, Aim side)
{
	Palette *palette = &offer->attribute->palette;
	bool is_new = !list_member(palette->texts, makeString((char *) text));
	bool is_wanted = side != AIM_NONE && side == offer->clue->aim;
	NullableDatum *value =
		is_new || is_wanted ? parse_value(offer->attribute, text) : NULL;

	if (is_new)
		palette->texts = lappend(palette->texts, makeString(pstrdup(text)));
	if (value && is_new)
		palette->notable = lappend(palette->notable, value);
	if (value && is_wanted)
		palette->wanted = lappend(palette->wanted, value);
}

static char
category_of(const Const *constant)
{
	return constant->constisnull ? TYPCATEGORY_INVALID
								 : TypeCategory(getBaseType(constant->consttype));
}

static char *
constant_text(const Const *constant)
{
	return value_as_text(constant->consttype, constant->constvalue);
}

/* Of a type that takes no parameter, or none that matters. */
static Datum
read_as(PGFunction input, const char *text)
{
	return DirectFunctionCall3(input, CStringGetDatum(text),
							   ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1));
}

/* ----------------------------------------------------------------- numbers */

/* The decimals that the attribute keeps, or enough of them. */
static int
scale_of(const Attribute *attribute)
{
	int32 typmod = attribute->column->typmod;
	Oid type = getBaseTypeAndTypmod(attribute->column->type, &typmod);

	if (type == INT2OID || type == INT4OID || type == INT8OID || type == OIDOID)
		return 0;
	if (type == NUMERICOID && typmod >= VARHDRSZ)
		return DatumGetInt32(DirectFunctionCall1(
			numeric_scale, DirectFunctionCall2(numeric, read_as(numeric_in, "0"),
											   Int32GetDatum(typmod))));
	return -1;
}

/* That of the distance between neighbours. */
static int
step_scale(const Attribute *attribute)
{
	return scale_of(attribute) >= 0 ? scale_of(attribute) : 3;
}

static void
offer_shifted(const Offer *offer, Datum number, const char *shift, Aim side)
{
	Datum sum = DirectFunctionCall2(numeric_add, number, read_as(numeric_in, shift));

	offer_text(offer, value_as_text(NUMERICOID, sum), side);
}

static void
offer_around_number(const Offer *offer, Datum number)
{
	int scale = scale_of(offer->attribute);
	Datum at = DirectFunctionCall2(numeric_round, number,
								   Int32GetDatum(scale >= 0 ? scale : 9));
	char *step = distance_in_steps(offer->attribute, 1);

	at = DirectFunctionCall1(numeric_trim_scale, at);
	offer_shifted(offer, at, "0", AIM_AT);
	offer_shifted(offer, at, step, AIM_ABOVE);
	offer_shifted(offer, at, psprintf("-%s", step), AIM_BELOW);
	offer_shifted(offer, at, "1", AIM_NONE);
	offer_shifted(offer, at, "-1", AIM_NONE);
}

/* We do not note how the operand was used, but undo each of the four operations. */
static void
offer_undone(const Offer *offer, Datum number, Datum operand)
{
	Datum next = DirectFunctionCall1(numeric_inc, number);

	offer_around_number(offer, DirectFunctionCall2(numeric_mul, number, operand));
	offer_around_number(offer, DirectFunctionCall2(numeric_mul, next, operand));
	offer_around_number(offer, DirectFunctionCall2(numeric_add, number, operand));
	offer_around_number(offer, DirectFunctionCall2(numeric_sub, number, operand));
	if (!DatumGetBool(
			DirectFunctionCall2(numeric_eq, operand, read_as(numeric_in, "0"))))
		offer_around_number(offer, DirectFunctionCall2(numeric_div, number, operand));
}

static void
offer_number(const Offer *offer, const char *text)
{
	Datum number = read_as(numeric_in, text);
	Datum product = number;
	ListCell *lc;

	offer_around_number(offer, number);
	foreach(lc, offer->clue->operands)
	{
		Datum operand;

		if (category_of(lfirst(lc)) != TYPCATEGORY_NUMERIC)
			continue;
		operand = read_as(numeric_in, constant_text(lfirst(lc)));
		offer_undone(offer, number, operand);

		/* As for bytes / 1024 / 1024. */
		product = DirectFunctionCall2(numeric_mul, product, operand);
		offer_around_number(offer, product);
	}
}

/* ----------------------------------------------------------------- strings */

/* A string that a LIKE pattern, or a plain regular expression, matches. */
static char *
instance_of(const char *pattern, const char *anything)
{
	StringInfo text = makeStringInfo();

	for (const char *c = pattern; *c; c++)
	{
		if (*c == '%')
			appendStringInfoString(text, anything);
		else if (*c == '\\' && c[1] != '\0')
			appendStringInfoChar(text, *++c);
		else if (*c != '^' && *c != '$')
			appendStringInfoChar(text, *c == '_' ? 'x' : *c);
	}
	return text->data;
}

/* The operand may have joined two strings into the text, or cut it out of one. */
static void
offer_pieces(const Offer *offer, const char *text, const char *operand)
{
	const char *found = *operand ? strstr(text, operand) : NULL;

	if (found)
	{
		offer_text(offer, pnstrdup(text, found - text), AIM_AT);
		offer_text(offer, found + strlen(operand), AIM_AT);
	}
	else
		offer_text(offer, psprintf("x%s%s", operand, text), AIM_AT);
}

static void
offer_string(const Offer *offer, const char *constant)
{
	char *text = instance_of(constant, "");
	int length = (int) strlen(text);
	ListCell *lc;

	foreach(lc, offer->clue->operands)
		if (category_of(lfirst(lc)) == TYPCATEGORY_STRING)
			offer_pieces(offer, text, constant_text(lfirst(lc)));
	offer_text(offer, constant, strcmp(text, constant) == 0 ? AIM_AT : AIM_NONE);
	offer_text(offer, text, AIM_AT);
	offer_text(offer, instance_of(constant, "x"), AIM_AT);
	offer_text(offer, psprintf("%sx", text), AIM_ABOVE);
	offer_text(offer, psprintf("x%s", text), AIM_NONE);
	offer_text(offer, pnstrdup(text, pg_mbcliplen(text, length, length - 1)),
			   AIM_BELOW);
	offer_text(offer, asc_tolower(text, length), AIM_NONE);
	offer_text(offer, asc_toupper(text, length), AIM_NONE);
}

/* A number that meets a string is likely its length. */
static void
offer_lengths(const Offer *offer, long length)
{
	for (Aim side = AIM_BELOW; side <= AIM_ABOVE; side++)
		if (length + side >= 0 && length <= MAX_LENGTH)
			offer_text(offer, memset(palloc0(length + 2), 'x', length + side), side);
}

/* ------------------------------------------------------------------- times */

static void
offer_later(const Offer *offer, Datum time, const char *interval, Aim side)
{
	Datum later = DirectFunctionCall2(timestamp_pl_interval, time,
									  read_as(interval_in, interval));

	offer_text(offer, value_as_text(TIMESTAMPOID, later), side);
}

static void
offer_around_time(const Offer *offer, Datum time)
{
	offer_later(offer, time, "0", AIM_AT);
	offer_later(offer, time, "1 day", AIM_ABOVE);
	offer_later(offer, time, "-1 day", AIM_BELOW);
	offer_later(offer, time, "1 second", AIM_NONE);
	offer_later(offer, time, "-1 second", AIM_NONE);
}

/* A number that meets a time may be a field of it, or a difference of years. */
static void
offer_fields(const Offer *offer, long number)
{
	for (Aim side = AIM_BELOW; side <= AIM_ABOVE; side++)
	{
		long n = number + side;

		if (number >= 1000)
			offer_text(offer, psprintf("%ld-01-01", n), side);
		else
		{
			offer_text(offer, psprintf("2020-%02ld-01", n), side);
			offer_text(offer, psprintf("2020-01-%02ld", n), side);
			offer_text(offer, psprintf("2020-01-01 %02ld:00", n), side);
			offer_text(offer, psprintf("%ld-01-01", 2020 + n), side);
		}
	}
}

static void
offer_time(const Offer *offer, char category, const char *text)
{
	if (category == TYPCATEGORY_NUMERIC)
		offer_fields(offer, strtol(text, NULL, 10));
	else if (category == TYPCATEGORY_DATETIME)
	{
		offer_text(offer, text, AIM_AT);
		offer_around_time(offer, read_as(timestamp_in, text));
	}
	else if (category == TYPCATEGORY_STRING && isdigit((unsigned char) text[0]))
	{
		/* As to_char() gives a year or a month. */
		char *date = psprintf("%s-01-01", instance_of(text, ""));

		offer_around_time(offer, read_as(timestamp_in, pnstrdup(date, 10)));
	}
}

/* --------------------------------------------------------------- distances */

/* As 7 may be in a - b > 7, or in a > b + 7. */
static bool
may_be_distance(const Attribute *attribute, const Clue *clue)
{
	char category = category_of(clue->constant);

	if (clue->aim != AIM_NONE && bms_membership(clue->attributes) != BMS_MULTIPLE)
		return false;
	if (attribute->category == TYPCATEGORY_DATETIME)
		return category == TYPCATEGORY_NUMERIC || category == TYPCATEGORY_TIMESPAN;
	return attribute->category == TYPCATEGORY_NUMERIC &&
		   category == TYPCATEGORY_NUMERIC;
}

/* Between times, a number counts days. */
static char *
distance_text(const Attribute *attribute, const Const *constant)
{
	bool in_days = attribute->category == TYPCATEGORY_DATETIME &&
				   category_of(constant) == TYPCATEGORY_NUMERIC;

	return psprintf("%s%s", constant_text(constant), in_days ? " days" : "");
}

char *
distance_in_steps(const Attribute *attribute, int64 steps)
{
	if (attribute->category == TYPCATEGORY_DATETIME)
		return psprintf(INT64_FORMAT " days", steps);
	return psprintf(INT64_FORMAT "e-%d", steps, step_scale(attribute));
}

typedef struct Shift
{
	bool is_time;
	bool downwards;
	const char *distance;
	char *text; /* of the value, before and after */
} Shift;

static void
apply_shift(void *argument)
{
	Shift *shift = argument;
	PGFunction add = shift->is_time ? timestamp_pl_interval : numeric_add;
	PGFunction subtract = shift->is_time ? timestamp_mi_interval : numeric_sub;
	Datum value = DirectFunctionCall2(
		shift->downwards ? subtract : add,
		read_as(shift->is_time ? timestamp_in : numeric_in, shift->text),
		read_as(shift->is_time ? interval_in : numeric_in, shift->distance));

	shift->text = value_as_text(shift->is_time ? TIMESTAMPOID : NUMERICOID, value);
}

/* NULL if the attribute cannot hold it. */
NullableDatum *
shifted_value(const Attribute *attribute, Datum value, const char *distance,
			  bool downwards)
{
	Shift shift = {attribute->category == TYPCATEGORY_DATETIME, downwards, distance,
				   value_as_text(attribute->column->type, value)};

	return attempt(apply_shift, &shift) ? NULL : parse_value(attribute, shift.text);
}

/* ------------------------------------------------------------------ offers */

static void
make_offers(void *argument)
{
	const Offer *offer = argument;
	char category = category_of(offer->clue->constant);
	char *text = constant_text(offer->clue->constant);
	char own = offer->attribute->category;

	if (own == TYPCATEGORY_DATETIME)
		offer_time(offer, category, text);
	else if (own == TYPCATEGORY_NUMERIC && category == TYPCATEGORY_NUMERIC)
		offer_number(offer, text);
	else if (own == TYPCATEGORY_STRING && category == TYPCATEGORY_STRING)
		offer_string(offer, text);
	else if (own == TYPCATEGORY_ARRAY && category != TYPCATEGORY_ARRAY)
		offer_text(offer, psprintf("{%s}", text), AIM_AT);
	else if (category != TYPCATEGORY_ARRAY || own == TYPCATEGORY_ARRAY)
		offer_text(offer, text, AIM_AT);
	if (own == TYPCATEGORY_STRING && category == TYPCATEGORY_NUMERIC)
		offer_lengths(offer, strtol(text, NULL, 10));
}

/* A constant that is out of range, or no time after all, ends its offers. */
void
offer_clue(Attribute *attribute, const Clue *clue)
{
	static NullableDatum null = {.isnull = true};
	Palette *palette = &attribute->palette;

	CHECK_FOR_INTERRUPTS();
	if (clue->constant->constisnull && clue->aim == AIM_AT && attribute->nullable)
		palette->wanted = lappend(palette->wanted, &null);
	if (may_be_distance(attribute, clue) && list_length(palette->distances) < MAX_TEXTS)
		palette->distances =
			lappend(palette->distances, distance_text(attribute, clue->constant));
	if (!clue->constant->constisnull && list_length(palette->texts) < MAX_TEXTS &&
		list_length(palette->wanted) < MAX_TEXTS)
		attempt(make_offers, &(Offer){attribute, clue});
}

/* Those that tell apart what agrees on small positive numbers and on plain words. */
void
offer_odd_values(Attribute *attribute)
{
	static const struct
	{
		char category;
		const char *text;
	} odd[] = {{TYPCATEGORY_NUMERIC, "0"},
			   {TYPCATEGORY_NUMERIC, "-1"},
			   {TYPCATEGORY_NUMERIC, "1.57"},
			   {TYPCATEGORY_STRING, "A"},
			   {TYPCATEGORY_STRING, ""},
			   {TYPCATEGORY_STRING, "12345"},
			   {TYPCATEGORY_STRING, "a@example.com"},
			   {TYPCATEGORY_DATETIME, "2020-01-01 12:30"},
			   {TYPCATEGORY_DATETIME, "2020-02-01"},
			   {TYPCATEGORY_DATETIME, "2021-01-01"}};

	for (size_t i = 0; i < lengthof(odd); i++)
		if (odd[i].category == attribute->category)
			offer_text(&(Offer){attribute}, odd[i].text, AIM_NONE);
}
