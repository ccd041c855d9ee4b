/*
 * types.c
 *	  Types, collations, constants and names in Spark SQL.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/pg_locale.h"

#include "compat.h"
#include "machine/identity.h"
#include "spark/spark.h"

#define MAX_DECIMAL_DIGITS 38

typedef struct SparkType
{
	Oid type;
	int digits;
	const char *name;
} SparkType;

static const SparkType types[] = {
	{BOOLOID, 0, "BOOLEAN"},
	{INT2OID, 5, "SMALLINT"},
	{INT4OID, 10, "INT"},
	{INT8OID, 19, "BIGINT"},
	{NUMERICOID, 1, "DECIMAL"},
	{FLOAT4OID, 0, "FLOAT"},
	{FLOAT8OID, 0, "DOUBLE"},
	{TEXTOID, 0, "STRING"},
	{UUIDOID, 0, "STRING"}, /* its text sorts as it does */
	{BYTEAOID, 0, "BINARY"},
	{DATEOID, 0, "DATE"},
	{TIMESTAMPOID, 0, "TIMESTAMP_NTZ"},
	{TIMESTAMPTZOID, 0, "TIMESTAMP_LTZ"},
};

void
spark_refuse_with_hint(const char *what, const char *why, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot export %s to Spark", what), errdetail_internal("%s", why),
			errhint("%s", hint));
}

void
spark_refuse(const char *what, const char *why)
{
	spark_refuse_with_hint(what, why,
						   "A view can compute or cast a value before Spark reads it.");
}

/*
 * The inside of a string.  spark-sql expands ${variables} and looks for semicolons
 * before it parses, and reads its file in the locale's encoding, so all of those are
 * escaped.
 */
char *
spark_escaped(const char *text)
{
	StringInfoData out;

	initStringInfo(&out);
	for (const unsigned char *c = (const unsigned char *) text; *c;
		 c += pg_utf_mblen(c))
	{
		pg_wchar code = utf8_to_unicode(c);

		if (code > 0xFFFF)
			appendStringInfo(&out, "\\U%08X", code);
		else if (code < ' ' || code > '~' || strchr("$;\\", (int) code))
			appendStringInfo(&out, "\\u%04X", code);
		else
			appendStringInfo(&out, "%s%c", code == '\'' ? "\\" : "", (char) code);
	}
	return out.data;
}

char *
spark_string(const char *text)
{
	return psprintf("'%s'", spark_escaped(text));
}

/* An identifier that needs no quotes in either system.  The number keeps it apart. */
char *
spark_name(const char *name, int number)
{
	size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz_0123456789");

	if (length == 0 || isdigit((unsigned char) name[0]))
		return psprintf("x_%d", number + 1);
	return psprintf("%.*s_%d", (int) Min(length, NAMEDATALEN / 2), name, number + 1);
}

static const SparkType *
find_type(Oid type)
{
	Oid base = getBaseType(type);

	for (size_t i = 0; i < lengthof(types); i++)
	{
		if (types[i].type == (base == VARCHAROID ? TEXTOID : base))
			return &types[i];
	}
	spark_refuse(psprintf("type %s", format_type_be(type)),
				 "Spark has no type with the same values and comparisons.");
}

Scalar *
spark_like(const char *sql, const Scalar *model)
{
	Scalar *scalar = palloc(sizeof(Scalar));

	*scalar = *model;
	scalar->sql = sql;
	return scalar;
}

/* A numeric gets the least bounds. */
Scalar *
spark_typed(const char *sql, Oid type)
{
	const SparkType *found = find_type(type);

	return spark_like(sql, &(Scalar){.type = found->type, .digits = found->digits});
}

Scalar *
spark_decimal(const char *sql, int digits, int scale)
{
	if (digits + scale > MAX_DECIMAL_DIGITS)
		spark_refuse(psprintf("a numeric of %d digits", digits + scale),
					 "Spark's decimals have at most 38 digits.");
	return spark_like(sql, &(Scalar){NULL, NUMERICOID, digits, scale});
}

/* Of a type as a column or a cast declares it. */
Scalar *
spark_declared(const char *sql, Oid type, int32 typmod)
{
	int precision;
	int scale;

	if (getBaseTypeAndTypmod(type, &typmod) != NUMERICOID)
		return spark_typed(sql, type);
	if (typmod < VARHDRSZ)
		spark_refuse("type numeric without a precision",
					 "Spark's decimals have a fixed precision and scale.");
	precision = (typmod - VARHDRSZ) >> 16;
	scale = (typmod - VARHDRSZ) & 0x7FF; /* large if negative */
	if (scale > precision)
		spark_refuse(psprintf("type %s", format_type_with_typemod(NUMERICOID, typmod)),
					 "Spark's decimals have a scale between 0 and their precision.");
	return spark_decimal(sql, precision - scale, scale);
}

/* What holds the values of two scalars of one type.  left may be NULL. */
Scalar *
spark_wider(const Scalar *left, const Scalar *right)
{
	if (left == NULL || right->type != NUMERICOID)
		return spark_like(NULL, right);
	return spark_decimal(NULL, Max(left->digits, right->digits),
						 Max(left->scale, right->scale));
}

const char *
spark_type(const Scalar *scalar)
{
	if (scalar->type == NUMERICOID)
		return psprintf("DECIMAL(%d, %d)", scalar->digits + scalar->scale,
						scalar->scale);
	return find_type(scalar->type)->name;
}

Scalar *
spark_cast(const Scalar *scalar, const Scalar *model)
{
	const char *type = spark_type(model);

	if (strcmp(spark_type(scalar), type) == 0)
		return spark_like(scalar->sql, model);
	return spark_like(psprintf("CAST(%s AS %s)", scalar->sql, type), model);
}

Scalar *
spark_null(Oid type)
{
	Scalar *null = spark_typed(NULL, type);

	null->sql = psprintf("CAST(NULL AS %s)", spark_type(null));
	return null;
}

static Scalar *
decimal_constant(const char *text)
{
	const char *digits = text + (text[0] == '-');
	const char *point = strchr(digits, '.');

	if (!isdigit((unsigned char) digits[0]))
		spark_refuse(psprintf("the numeric value %s", text),
					 "Spark's decimals are finite numbers.");
	return spark_decimal(NULL, (int) strcspn(digits, "."),
						 point ? (int) strlen(point + 1) : 0);
}

static void
check_moment(const char *text)
{
	if (strspn(text, "0123456789") != 4 || strstr(text, "BC"))
		spark_refuse(psprintf("the date or time %s", text),
					 "Spark's constants lie in the years 1 to 9999.");
}

Scalar *
spark_constant(Oid type, Datum value, bool isnull)
{
	Scalar *scalar = spark_null(type);
	char *text;

	if (isnull)
		return scalar;
	text = datum_text(type, value);
	switch (scalar->type)
	{
		case BOOLOID:
			return spark_like(DatumGetBool(value) ? "true" : "false", scalar);
		case INT4OID:
			if (text[0] != '-')
				return spark_like(text, scalar);
			break;
		case TEXTOID:
		case UUIDOID:
			return spark_like(spark_string(text), scalar);
		case BYTEAOID:
			return spark_like(psprintf("X'%s'", text + strlen("\\x")), scalar);
		case NUMERICOID:
			scalar = decimal_constant(text);
			break;
		case DATEOID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			check_moment(text);
			break;
		default:
			break;
	}
	return spark_like(psprintf("CAST('%s' AS %s)", text, spark_type(scalar)), scalar);
}

void
spark_check_equality(Oid collation)
{
	if (!collation_is_deterministic(collation))
		spark_refuse(psprintf("collation \"%s\"", get_collation_name(collation)),
					 "Spark takes strings for equal only if their bytes are.");
}

void
spark_check_order(Oid collation)
{
	if (OidIsValid(collation) && !collation_orders_as_c(collation))
		spark_refuse(
			psprintf("the order of collation \"%s\"", get_collation_name(collation)),
			"Spark orders strings as COLLATE \"C\" does.");
}

/* Do only the letters of ASCII have a case? */
bool
spark_ctype_is_c(Oid collation)
{
	return OidIsValid(collation) && collation_classifies_as_c(collation);
}
