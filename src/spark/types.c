/*
 * types.c
 *	  Types and constants in Spark SQL.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "machine/settings.h"
#include "spark/spark.h"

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
	{BPCHAROID, 0, "STRING"}, /* without its padding */
	{UUIDOID, 0, "STRING"},	  /* its text sorts as it does */
	{BYTEAOID, 0, "BINARY"},
	{DATEOID, 0, "DATE"},
	{TIMESTAMPOID, 0, "TIMESTAMP_NTZ"},
	{TIMESTAMPTZOID, 0, "TIMESTAMP_LTZ"},
};

static Oid
plain_type(Oid type)
{
	type = getBaseType(type);
	return type == VARCHAROID ? TEXTOID : type;
}

static const SparkType *
find_type(Oid plain)
{
	for (size_t i = 0; i < lengthof(types); i++)
	{
		if (types[i].type == plain)
			return &types[i];
	}
	return NULL;
}

/* Does Spark lack the type?  It then has a string, as transfer.c makes it. */
bool
spark_is_opaque(Oid type)
{
	return find_type(plain_type(type)) == NULL;
}

bool
spark_is_integer(const Scalar *scalar)
{
	return type_is_integer(scalar->type);
}

bool
spark_is_float(const Scalar *scalar)
{
	return scalar->type == FLOAT4OID || scalar->type == FLOAT8OID;
}

/* Of the model's type and size. */
Scalar *
spark_like(const char *sql, const Scalar *model)
{
	Scalar *scalar = palloc(sizeof(Scalar));

	*scalar = (Scalar){.sql = sql,
					   .type = model->type,
					   .digits = model->digits,
					   .scale = model->scale,
					   .scale_varies = model->scale_varies};
	return scalar;
}

/* A numeric gets the least size. */
Scalar *
spark_typed(const char *sql, Oid type)
{
	Oid plain = plain_type(type);
	const SparkType *found = find_type(plain);

	return spark_like(sql,
					  &(Scalar){.type = plain, .digits = found ? found->digits : 0});
}

/* Where Spark has too few digits, those before the point give way. */
Scalar *
spark_decimal(const char *sql, int digits, int scale)
{
	Assert(scale <= MAX_DECIMAL_DIGITS);
	return spark_like(sql, &(Scalar){.type = NUMERICOID,
									 .digits = Min(digits, MAX_DECIMAL_DIGITS - scale),
									 .scale = scale});
}

/* Of a type as a column declares it.  A numeric's scale may be negative. */
Scalar *
spark_declared(const char *sql, Oid type, int32 typmod)
{
	Scalar *loose;

	if (getBaseTypeAndTypmod(type, &typmod) != NUMERICOID)
		return spark_typed(sql, type);
	if (typmod >= VARHDRSZ)
	{
		int scale = (((typmod - VARHDRSZ) & 0x7FF) ^ 1024) - 1024;
		int digits = Max(((typmod - VARHDRSZ) >> 16) - scale, 0);

		if (scale <= LOOSE_SCALE || digits + scale <= MAX_DECIMAL_DIGITS)
			return spark_decimal(sql, digits, Max(scale, 0));
	}
	loose = spark_decimal(sql, MAX_DECIMAL_DIGITS, LOOSE_SCALE);
	loose->scale_varies = true;
	return loose;
}

/* What holds the values of two scalars of one type.  left may be NULL. */
Scalar *
spark_wider(const Scalar *left, const Scalar *right)
{
	Scalar *wider;

	if (left == NULL || left->is_null || right->is_null || right->type != NUMERICOID)
	{
		wider = spark_like(NULL, left != NULL && right->is_null ? left : right);
		wider->is_null = (left == NULL || left->is_null) && right->is_null;
		return wider;
	}
	wider = spark_decimal(NULL, Max(left->digits, right->digits),
						  Max(left->scale, right->scale));
	wider->scale_varies =
		left->scale_varies || right->scale_varies || left->scale != right->scale;
	return wider;
}

/* The scalars, of one type, cast to one size. */
List *
spark_aligned(const List *scalars)
{
	Scalar *widest = NULL;
	List *aligned = NIL;
	ListCell *lc;

	foreach(lc, scalars)
		widest = spark_wider(widest, lfirst(lc));
	foreach(lc, scalars)
		aligned = lappend(aligned, spark_cast(lfirst(lc), widest));
	return aligned;
}

const char *
spark_type(const Scalar *scalar)
{
	const SparkType *found = find_type(scalar->type);

	if (scalar->type == NUMERICOID)
		return psprintf("DECIMAL(%d, %d)", scalar->digits + scalar->scale,
						scalar->scale);
	return found ? found->name : "STRING";
}

Scalar *
spark_cast(const Scalar *scalar, const Scalar *model)
{
	const char *type = spark_type(model);

	if (strcmp(spark_type(scalar), type) == 0)
		return spark_like(scalar->sql, model);
	return spark_like(
		psprintf("CAST(%s AS %s)", scalar->is_null ? "NULL" : scalar->sql, type),
		model);
}

Scalar *
spark_if(const char *condition, Scalar *value, Scalar *otherwise)
{
	List *both = spark_aligned(list_make2(value, otherwise));

	return spark_like(
		psprintf("IF(%s, %s)", condition, join_words(spark_texts(both), ", ")),
		linitial(both));
}

Scalar *
spark_null(Oid type)
{
	Scalar *null = spark_typed(NULL, type);

	null->sql = psprintf("CAST(NULL AS %s)", spark_type(null));
	null->is_null = true;
	return null;
}

static Scalar *
cast_text(const char *text, const Scalar *model)
{
	return spark_like(psprintf("CAST('%s' AS %s)", text, spark_type(model)), model);
}

static Scalar *
decimal_constant(const char *text)
{
	const char *digits = text + (text[0] == '-');
	const char *point = strchr(digits, '.');
	int before = (int) strcspn(digits, ".");
	int after = point ? (int) strlen(point + 1) : 0;

	if (!isdigit((unsigned char) digits[0]) || before + after > MAX_DECIMAL_DIGITS)
		return NULL;
	return cast_text(text, spark_decimal(NULL, before, after));
}

/* Of a float, a date, a time or bytes, in the form that Spark reads. */
static char *
portable_text(const Const *constant)
{
	int level = fix_output_settings();
	char *text;

	fix_setting("TimeZone", "UTC");
	fix_setting("bytea_output", "hex");
	text = datum_text(constant->consttype, constant->constvalue);
	AtEOXact_GUC(true, level);
	return text;
}

/* Spark's constants lie in the years 1 to 9999. */
static Scalar *
moment_constant(const char *text, const Scalar *model)
{
	if (strspn(text, "0123456789") != 4 || strstr(text, "BC"))
		return NULL;
	return cast_text(text, model);
}

static char *
without_padding(char *text)
{
	text[bpchartruelen(text, (int) strlen(text))] = '\0';
	return text;
}

/* NULL if Spark has no such value. */
Scalar *
spark_constant(const Const *constant, const Row *row)
{
	Scalar *model = spark_null(constant->consttype);
	char *text;

	if (constant->constisnull || (row->is_trial && spark_is_opaque(model->type)))
		return model;
	text = datum_text(constant->consttype, constant->constvalue);
	switch (model->type)
	{
		case BOOLOID:
			return spark_like(text[0] == 't' ? "true" : "false", model);
		case INT4OID:
			return text[0] == '-' ? cast_text(text, model) : spark_like(text, model);
		case INT2OID:
		case INT8OID:
			return cast_text(text, model);
		case NUMERICOID:
			return decimal_constant(text);
		case FLOAT4OID:
		case FLOAT8OID:
			return cast_text(portable_text(constant), model);
		case TEXTOID:
		case UUIDOID:
			return spark_like(spark_string(text), model);
		case BPCHAROID:
			return spark_like(spark_string(without_padding(text)), model);
		case BYTEAOID:
			return spark_like(
				psprintf("X'%s'", portable_text(constant) + strlen("\\x")), model);
		case DATEOID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			return moment_constant(portable_text(constant), model);
		default:
			return spark_like(spark_string(spark_canonical(constant)), model);
	}
}
