/*
 * value.c
 *	  Values for an attribute of any type.
 *
 * They are all made from text, by the type's input function.  That applies a length, a
 * precision and a domain's constraints, just as loading the row would.
 */
#include "postgres.h"

#include "catalog/pg_enum.h"
#include "catalog/pg_type.h"
#include "utils/catcache.h"
#include "utils/datetime.h"
#include "utils/fmgrprotos.h"
#include "utils/json.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "judge/attempt.h"
#include "refute/schema.h"

typedef struct Parsing
{
	const Column *column;
	const char *text;
	NullableDatum *value;
} Parsing;

static void
parse(void *argument)
{
	const Parsing *parsing = argument;
	Oid input;
	Oid parameter;

	getTypeInputInfo(parsing->column->type, &input, &parameter);
	parsing->value->value = OidInputFunctionCall(input, (char *) parsing->text,
												 parameter, parsing->column->typmod);
	parsing->value->isnull = parsing->text == NULL;
}

/* A text of NULL is SQL's. */
NullableDatum *
parse_value(const Attribute *attribute, const char *text)
{
	Parsing parsing = {attribute->column, text, palloc(sizeof(NullableDatum))};

	return attempt(parse, &parsing) ? NULL : parsing.value;
}

char *
value_as_text(Oid type, Datum value)
{
	type = getBaseType(type);
	if (type == DATEOID || type == TIMESTAMPOID || type == TIMESTAMPTZOID)
		return JsonEncodeDateTime(NULL, value, type, NULL);

	/* Its padding is no part of it, as a cast to another string shows. */
	if (type == BPCHAROID)
		value = DirectFunctionCall1(rtrim1, value);
	return datum_text(type, value);
}

/* A value that would be rounded, or cut short, is not the same value. */
NullableDatum *
convert_value(const Attribute *from, Datum value, const Attribute *to)
{
	NullableDatum *converted;
	const NullableDatum *back;
	char *text;

	if (from->column->type == to->column->type &&
		(from->column->typmod == to->column->typmod || to->column->typmod < 0))
	{
		converted = palloc(sizeof(NullableDatum));
		*converted = (NullableDatum){value, false};
		return converted;
	}
	text = value_as_text(from->column->type, value);
	converted = parse_value(to, text);
	back = converted
			   ? parse_value(from, value_as_text(to->column->type, converted->value))
			   : NULL;
	return back && strcmp(value_as_text(from->column->type, back->value), text) == 0
			   ? converted
			   : NULL;
}

/* -------------------------------------------------------------- the series */

/* a, b, ..., z, aa, ab, ... */
static char *
nth_word(int n)
{
	return psprintf("%s%c", n >= 26 ? nth_word(n / 26 - 1) : "", 'a' + n % 26);
}

static char *
nth_day(int n)
{
	int year, month, day;

	j2date(date2j(2020, 1, 1) + n, &year, &month, &day);
	return psprintf("%04d-%02d-%02d", year, month, day);
}

static List *
nth_label(Oid type, int n)
{
	CatCList *labels = SearchSysCacheList1(ENUMTYPOIDNAME, ObjectIdGetDatum(type));
	List *texts = NIL;

	if (n < labels->n_members)
		texts = list_make1(pstrdup(NameStr(
			((Form_pg_enum) GETSTRUCT(&labels->members[n]->tuple))->enumlabel)));
	ReleaseCatCacheList(labels);
	return texts;
}

/* Of these, the attribute's type will hopefully read one. */
static List *
nth_spellings(const Attribute *attribute, int n)
{
	int i = n + 1;

	switch (attribute->category)
	{
		case TYPCATEGORY_STRING:
			return list_make1(nth_word(n));
		case TYPCATEGORY_NUMERIC:
			return list_make2(psprintf("%d", i), psprintf("0.0%d", i));
		case TYPCATEGORY_BOOLEAN:
			return n < 2 ? list_make1(n == 0 ? "true" : "false") : NIL;
		case TYPCATEGORY_ENUM:
			return nth_label(getBaseType(attribute->column->type), n);
		case TYPCATEGORY_DATETIME:
			return list_make2(nth_day(n), psprintf("%02d:%02d:00", i % 24, i / 24));
		case TYPCATEGORY_ARRAY:
			return list_make2(psprintf("{%d}", i), "{}");
		case TYPCATEGORY_RANGE:
			return list_make3(psprintf("[%d,%d)", i, i + 2),
							  psprintf("[%s,%s)", nth_day(n), nth_day(n + 2)),
							  psprintf("{[%d,%d)}", i, i + 2));
		default:
			return list_make5(
				psprintf("%d", i), psprintf("08:00:2b:00:%02x:%02x", i / 256, i % 256),
				psprintf("00000000-0000-0000-0000-%012d", i),
				psprintf("10.0.%d.%d", i / 256, i % 256), psprintf("(%d,%d)", i, i));
	}
}

static NullableDatum *
make_nth_value(const Attribute *attribute, int n)
{
	NullableDatum *value = NULL;
	ListCell *lc;

	foreach(lc, nth_spellings(attribute, n))
		if ((value = parse_value(attribute, lfirst(lc))) != NULL)
			break;
	return value;
}

NullableDatum *
nth_value(Attribute *attribute, int n)
{
	List **series = &attribute->palette.series;
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(attribute));

	while (list_length(*series) <= n)
		*series = lappend(*series, make_nth_value(attribute, list_length(*series)));
	MemoryContextSwitchTo(caller);
	return list_nth(*series, n);
}
