/*
 * function.c
 *	  The built-in operators, functions and aggregates that Spark can match.
 *
 * Notable absences: division and averages of numerics, whose scale depends on the
 * values; arithmetic on floats, which overflows silently in Spark; and whatever depends
 * on a time zone or a locale.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"

#include "spark/spark.h"

#define SMALL_LETTERS "'abcdefghijklmnopqrstuvwxyz'"
#define CAPITALS "'ABCDEFGHIJKLMNOPQRSTUVWXYZ'"
#define NOT_THE_SAME "Spark has none that always gives the same result."

/* A function whose arguments go, in order, before, between and after fixed text. */
typedef struct Template
{
	Oid function;
	const char *before;
	const char *between;
	const char *after;
} Template;

static const Template templates[] = {
	{F_TEXTCAT, "(", " || ", ")"},
	{F_LENGTH_TEXT, "length(", "", ")"},
	{F_CHAR_LENGTH_TEXT, "length(", "", ")"},
	{F_LENGTH_BYTEA, "length(", "", ")"},
	{F_OCTET_LENGTH_TEXT, "octet_length(", "", ")"},
	{F_STARTS_WITH, "startswith(", ", ", ")"},
	{F_REPLACE, "replace(", ", ", ")"},
	{F_MD5_TEXT, "md5(", "", ")"},
	{F_BTRIM_TEXT, "trim(", "", ")"},
	{F_DATE_PLI, "date_from_unix_date(unix_date(", ") + ", ")"},
	{F_DATE_MII, "date_from_unix_date(unix_date(", ") - ", ")"},
	{F_DATE_MI, "datediff(", ", ", ")"},
	{F_DATE_TIMESTAMP, "CAST(", "", " AS DATE)"},
	{F_TIMESTAMP_DATE, "CAST(", "", " AS TIMESTAMP_NTZ)"},
	{F_INT4_BOOL, "CAST(", "", " AS INT)"},
	{F_TEXT_BOOL, "CAST(", "", " AS STRING)"},
	{F_FLOAT8_INT2, "CAST(", "", " AS DOUBLE)"},
	{F_FLOAT8_INT4, "CAST(", "", " AS DOUBLE)"},
	{F_FLOAT8_INT8, "CAST(", "", " AS DOUBLE)"},
	{F_FLOAT8_FLOAT4, "CAST(", "", " AS DOUBLE)"},
};

static bool
is_integer(const Scalar *scalar)
{
	return scalar->type == INT2OID || scalar->type == INT4OID ||
		   scalar->type == INT8OID;
}

static bool
is_exact(const Scalar *scalar)
{
	return is_integer(scalar) || scalar->type == NUMERICOID;
}

static bool
is_float(const Scalar *scalar)
{
	return scalar->type == FLOAT4OID || scalar->type == FLOAT8OID;
}

/* Is name one of the words, each of which has a blank on both sides? */
bool
spark_among(const char *name, const char *words)
{
	return strstr(words, psprintf(" %s ", name)) != NULL;
}

/* The name of a built-in function.  A user's own may mean anything, so it gets none. */
const char *
spark_builtin_name(Oid function)
{
	return function < FirstGenbkiObjectId ? get_func_name(function) : "";
}

static Scalar *
from_template(Oid function, const List *arguments)
{
	for (size_t i = 0; i < lengthof(templates); i++)
	{
		const Template *t = &templates[i];

		if (t->function == function)
			return spark_typed(psprintf("%s%s%s", t->before,
										join_words(spark_texts(arguments), t->between),
										t->after),
							   get_func_rettype(function));
	}
	return NULL;
}

static char *
infix(const Scalar *left, const char *sign, const Scalar *right)
{
	return psprintf("(%s %s %s)", left->sql, sign, right->sql);
}

static Scalar *
comparison(const char *sign, Oid collation, const Scalar *left, const Scalar *right)
{
	if (!spark_among(sign, " = <> "))
		spark_check_order(collation);
	if (left->type == right->type)
	{
		const Scalar *common = spark_wider(left, right);

		return spark_typed(
			infix(spark_cast(left, common), sign, spark_cast(right, common)), BOOLOID);
	}
	if ((is_integer(left) && is_integer(right)) ||
		(is_float(left) && is_float(right)) ||
		(left->type == DATEOID && right->type == TIMESTAMPOID) ||
		(left->type == TIMESTAMPOID && right->type == DATEOID))
		return spark_typed(infix(left, sign, right), BOOLOID);
	return NULL;
}

/* Spark may choose a smaller type than our bounds, but never a lossy one. */
static Scalar *
bounded(const char *sql, int digits, int scale)
{
	Scalar *scalar = spark_decimal(NULL, digits, scale);

	scalar->sql = psprintf("CAST(%s AS %s)", sql, spark_type(scalar));
	return scalar;
}

static Scalar *
arithmetic(const char *sign, Oid type, const Scalar *left, const Scalar *right)
{
	char *sql = infix(left, sign, right);

	if (type != NUMERICOID && spark_among(sign, " + - * % "))
		return spark_typed(sql, type);
	if (type != NUMERICOID && spark_among(sign, " / "))
		return spark_cast(spark_typed(infix(left, "DIV", right), INT8OID),
						  spark_typed(NULL, type));
	if (spark_among(sign, " + - "))
		return bounded(sql, Max(left->digits, right->digits) + 1,
					   Max(left->scale, right->scale));
	if (spark_among(sign, " * "))
		return bounded(sql, left->digits + right->digits + 1,
					   left->scale + right->scale);
	return NULL;
}

/* The two systems differ on escapes, so the pattern must be a constant without any. */
static Scalar *
pattern_match(const char *sign, const Scalar *left, const Scalar *pattern)
{
	if (left->type != TEXTOID || pattern->sql[0] != '\'' ||
		strstr(pattern->sql, "\\u005C"))
		return NULL;
	if (strstr(pattern->sql, "\\U"))
		spark_refuse("a LIKE pattern with a character beyond U+FFFF",
					 "Some releases of Spark take it for two.");
	return spark_typed(infix(left, sign[0] == '!' ? "NOT LIKE" : "LIKE", pattern),
					   BOOLOID);
}

static Scalar *
builtin_operator(Oid opno, Oid collation, const List *arguments)
{
	const char *sign = get_opname(opno);
	const Scalar *left = linitial(arguments);
	const Scalar *right = llast(arguments);

	if (list_length(arguments) == 1)
		return spark_among(sign, " + - ") && (is_exact(left) || is_float(left))
				   ? spark_like(psprintf("(%s %s)", sign, left->sql), left)
				   : NULL;
	if (spark_among(sign, " = <> < <= > >= "))
		return comparison(sign, collation, left, right);
	if (spark_among(sign, " ~~ !~~ "))
		return pattern_match(sign, left, right);
	if (is_exact(left) && is_exact(right))
		return arithmetic(sign, get_op_rettype(opno), left, right);
	return from_template(get_opcode(opno), arguments);
}

Scalar *
spark_operator(Oid opno, Oid collation, const List *arguments)
{
	Scalar *result = NULL;

	spark_check_equality(collation);
	if (opno < FirstGenbkiObjectId)
		result = builtin_operator(opno, collation, arguments);
	if (result == NULL)
		spark_refuse(psprintf("operator %s", format_operator(opno)), NOT_THE_SAME);
	return result;
}

/* The argument's value if it is a constant integer, and otherwise -1. */
static int
constant_argument(const FuncExpr *call, int position)
{
	const Const *argument = list_nth(call->args, position);

	if (!IsA(argument, Const) || argument->consttype != INT4OID ||
		argument->constisnull)
		return -1;
	return DatumGetInt32(argument->constvalue);
}

/* Both systems round a half away from zero when they cast a decimal to a decimal. */
static Scalar *
rounded(const Scalar *number, int scale)
{
	if (scale < 0 || scale > PG_INT8_MAX)
		return NULL;
	return spark_cast(number, spark_decimal(NULL, number->digits + 1, scale));
}

/* A function of an integer or a numeric. */
static Scalar *
exact_function(const FuncExpr *call, const char *name, const Scalar *first)
{
	if (spark_among(name, " int2 int4 int8 "))
		return spark_cast(is_integer(first) || first->scale == 0 ? first
																 : rounded(first, 0),
						  spark_typed(NULL, call->funcresulttype));
	if (call->funcid == F_NUMERIC_NUMERIC_INT4)
		return spark_cast(first,
						  spark_declared(NULL, NUMERICOID, constant_argument(call, 1)));
	if (spark_among(name, " numeric "))
		return spark_cast(first, spark_decimal(NULL, first->digits, 0));
	if (spark_among(name, " round "))
		return rounded(first,
					   list_length(call->args) == 1 ? 0 : constant_argument(call, 1));
	if (spark_among(name, " floor ceil ceiling "))
		return bounded(psprintf("%s(%s)", name, first->sql), first->digits + 1, 0);
	return NULL;
}

static Scalar *
text_function(const FuncExpr *call, const char *name, const List *arguments)
{
	const Scalar *first = linitial(arguments);
	int last = list_length(arguments) - 1;

	if (spark_among(name, " upper lower ") && spark_ctype_is_c(call->inputcollid))
		return spark_like(psprintf("translate(%s, %s)", first->sql,
								   name[0] == 'u' ? SMALL_LETTERS ", " CAPITALS
												  : CAPITALS ", " SMALL_LETTERS),
						  first);
	if (spark_among(name, " substr substring left right ") &&
		constant_argument(call, 1) > 0 && constant_argument(call, last) > 0)
		return spark_like(call_text(name, spark_texts(arguments)), first);
	return NULL;
}

Scalar *
spark_function(const FuncExpr *call, const List *arguments)
{
	const char *name = spark_builtin_name(call->funcid);
	const Scalar *first = arguments ? linitial(arguments) : NULL;
	Scalar *result = from_template(call->funcid, arguments);

	spark_check_equality(call->inputcollid);
	if (result == NULL && first != NULL)
	{
		if (spark_among(name, " abs "))
			result = spark_like(psprintf("abs(%s)", first->sql), first);
		else if (is_exact(first))
			result = exact_function(call, name, first);
		else if (first->type == TEXTOID)
			result = text_function(call, name, arguments);
	}
	if (result == NULL)
		spark_refuse(psprintf("function %s", format_procedure(call->funcid)),
					 NOT_THE_SAME);
	return result;
}

/* Spark gives a sum ten more digits, up to its 38, and fails if those overflow. */
static Scalar *
decimal_sum(const Scalar *term, const char *filter)
{
	const Scalar *decimal =
		spark_cast(term, spark_decimal(NULL, term->digits, term->scale));

	return spark_decimal(psprintf("sum(%s)%s", decimal->sql, filter),
						 Min(term->digits + 10, 38 - term->scale), term->scale);
}

/* filters are conditions on the rows to aggregate, besides the call's own. */
Scalar *
spark_aggregate(const Aggref *call, const List *row, List *filters)
{
	const char *name = spark_builtin_name(call->aggfnoid);
	const char *filter;
	const Scalar *term;
	char *sql;

	if (!spark_among(name,
					 " count sum min max bool_and bool_or every bit_and bit_or ") ||
		(spark_among(name, " sum ") && call->aggtype != INT8OID &&
		 call->aggtype != NUMERICOID))
		spark_refuse(psprintf("aggregate %s", format_procedure(call->aggfnoid)),
					 NOT_THE_SAME);
	if (call->aggfilter != NULL)
		filters = lappend(filters, pstrdup(spark_scalar(call->aggfilter, row)->sql));
	filter = filters ? psprintf(" FILTER (WHERE %s)", spark_all(filters)) : "";
	if (call->aggstar)
		return spark_typed(psprintf("count(*)%s", filter), INT8OID);
	term = spark_scalar(linitial_node(TargetEntry, call->args)->expr, row);
	sql = psprintf("%s(%s)%s", name, term->sql, filter);
	if (spark_among(name, " min max "))
	{
		spark_check_order(call->inputcollid);
		return spark_like(sql, term);
	}
	if (call->aggtype == NUMERICOID)
		return decimal_sum(term, filter);
	return spark_typed(sql, call->aggtype);
}
