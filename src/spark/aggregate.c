/*
 * aggregate.c
 *	  A fold's aggregates as Spark's.
 *
 * Those that depend on an order are computed from a sorted array of the group's values.
 */
#include "postgres.h"

#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "parser/parser.h"
#include "utils/fmgroids.h"

#include "rel/equality.h"
#include "rel/scalars.h"
#include "spark/spark.h"

Expr *
spark_argument(const Aggref *call, int position)
{
	return list_nth_node(TargetEntry, call->args, position)->expr;
}

/* For the call's arguments. */
static Row
filtered(const Aggref *call, const Row *row)
{
	return spark_guarded(row, make_ands_implicit(call->aggfilter));
}

/* The call's FILTER clause, which may also leave out the NULLs of its argument. */
static const char *
filter_text(const Aggref *call, bool skips_nulls, const Row *row)
{
	Row any = {.script = row->script, .scalars = row->scalars};
	List *tests =
		call->aggfilter
			? list_make1(spark_scalar(call->aggfilter, row->is_trial ? row : &any))
			: NIL;

	if (skips_nulls)
		tests = lappend(
			tests,
			spark_scalar(make_null_test(spark_argument(call, 0), IS_NOT_NULL), row));
	if (tests == NIL)
		return "";
	return psprintf(" FILTER (WHERE %s)", spark_all(spark_texts(tests)));
}

static char *
applied(const char *name, const Scalar *term, const Aggref *call, const Row *row)
{
	return psprintf("%s(%s)%s", name, term->sql, filter_text(call, false, row));
}

/* ------------------------------------------------------------ sorted arrays */

/* For array_sort(): an arm of a CASE that applies if field n tells l and r apart. */
static char *
comparison_arm(int n, bool descending, bool nulls_first)
{
	return psprintf(
		"WHEN NOT l.col%1$d <=> r.col%1$d THEN "
		"IF(coalesce(l.col%1$d %2$s r.col%1$d, %3$s.col%1$d IS NULL), -1, 1)",
		n, descending ? ">" : "<", nulls_first ? "l" : "r");
}

/*
 * A value for each row, in the call's order.  No ties are left to chance, and two calls
 * break them alike, so that their lists line up.
 */
char *
spark_sorted_array(const Aggref *call, Scalar *value, bool skips_nulls, const Row *row)
{
	List *keys = get_sortgrouplist_exprs(call->aggorder, call->args);
	List *scalars = NIL;
	List *fields = NIL;
	List *arms = NIL;
	ListCell *key, *lc;

	forboth(key, keys, lc, call->aggorder)
	{
		const SortGroupClause *clause = lfirst(lc);

		scalars = lappend(scalars,
						  spark_sortable(lfirst(key), exprCollation(lfirst(key)), row));
		arms = lappend(arms,
					   comparison_arm(list_length(scalars),
									  spark_is_descending(lfirst(key), clause->sortop),
									  clause->nulls_first));
	}
	if (call->aggkind == AGGKIND_ORDERED_SET)
		scalars = list_concat(scalars, spark_forms(keys, row));
	else if (strcmp(spark_builtin_name(call->aggfnoid), "sum") != 0)
		scalars = list_concat(scalars, row->values);
	foreach(lc, lappend(scalars, value))
	{
		int n = foreach_current_index(lc) + 1;

		fields =
			lappend(fields, psprintf("%s AS col%d", ((Scalar *) lfirst(lc))->sql, n));
		if (n > list_length(keys))
			arms = lappend(arms, comparison_arm(n, false, false));
	}
	return psprintf(
		"array_sort(collect_list(%s)%s, (l, r) -> CASE %s ELSE 0 END).col%d",
		call_text("struct", fields), filter_text(call, skips_nulls, row),
		join_words(arms, " "), list_length(fields));
}

/* Each string but the first follows the delimiter of its own row. */
static Scalar *
joined_strings(const Aggref *call, const Row *row)
{
	Scalar *both =
		spark_typed(psprintf("array(coalesce(%s, ''), %s)",
							 spark_scalar(spark_argument(call, 1), row)->sql,
							 spark_scalar(spark_argument(call, 0), row)->sql),
					TEXTARRAYOID);

	return spark_typed(
		spark_fill(
			"IF(size($1) > 0, array_join(slice(flatten($1), 2, 2 * size($1)), ''), NULL)",
			list_make1(spark_sorted_array(call, both, true, row))),
		TEXTOID);
}

/* An element as array_out() writes it. */
#define QUOTED_ELEMENT \
	"IF($1 RLIKE '(?i)^(null)?\\\\z|[\"\\\\\\\\{},\\\\s]', " \
	"'\"' || replace(replace($1, '\\\\', '\\\\\\\\'), '\"', '\\\\\"') || '\"', $1)"

/* The array travels as the text that PostgreSQL would print. */
static Scalar *
printed_array(const Aggref *call, const Row *row)
{
	Scalar *element;

	if (!spark_travels_printed(call->aggtype))
		return NULL;
	element = spark_scalar(spark_printed(spark_argument(call, 0)), row);
	element = spark_like(spark_fill(QUOTED_ELEMENT, spark_texts(list_make1(element))),
						 element);
	return spark_typed(
		spark_fill("IF(size($1) > 0, '{' || array_join($1, ',', 'NULL') || '}', NULL)",
				   list_make1(spark_sorted_array(call, element, false, row))),
		call->aggtype);
}

/* ------------------------------------------------- those that pick one row */

static bool
is_extreme(const Aggref *call)
{
	return spark_among(spark_builtin_name(call->aggfnoid), " min max ");
}

static bool
is_percentile(const Aggref *call)
{
	const Const *share;

	if (call->aggfnoid != F_PERCENTILE_DISC_FLOAT8_ANYELEMENT)
		return false;
	share = linitial(call->aggdirectargs);
	return IsA(share, Const) && !share->constisnull &&
		   DatumGetFloat8(share->constvalue) >= 0 &&
		   DatumGetFloat8(share->constvalue) <= 1;
}

bool
spark_picks_a_row(const Aggref *call)
{
	return call->aggdistinct == NIL && (is_extreme(call) || is_percentile(call));
}

/* expr, in the row whose argument is the call's result. */
Scalar *
spark_at_pick(const Aggref *call, Expr *expr, const Row *outer)
{
	const Row within = filtered(call, outer);
	const Row *row = &within;
	Scalar *value = spark_scalar(expr, row);
	List *order;

	if (is_percentile(call))
		return spark_like(
			spark_fill(
				"try_element_at($1, greatest(1, int(ceil($2 * size($1)))))",
				list_make2(
					spark_sorted_array(call, value, true, row),
					unconstify(char *,
							   spark_scalar(linitial(call->aggdirectargs), row)->sql))),
			value);
	order = lcons(spark_sortable(spark_argument(call, 0), call->inputcollid, row),
				  spark_forms(list_make1(spark_argument(call, 0)), row));
	return spark_like(psprintf("%s_by(%s, %s)%s", spark_builtin_name(call->aggfnoid),
							   value->sql, call_text("struct", spark_texts(order)),
							   filter_text(call, true, row)),
					  value);
}

/* One more than the number of rows that come before the call's constant. */
static Scalar *
hypothetical_rank(const Aggref *call, const Row *row)
{
	const SortGroupClause *clause = linitial(call->aggorder);
	Expr *constant = linitial(call->aggdirectargs);
	Expr *value = spark_argument(call, 0);
	Expr *before;

	if (list_length(call->args) != 1 || !IsA(constant, Const) ||
		((Const *) constant)->constisnull)
		return NULL;
	before = make_boolean_test(apply_comparison(clause->sortop, value, constant),
							   clause->nulls_first ? IS_NOT_FALSE : IS_TRUE);
	return spark_typed(
		psprintf("(%s + 1)", applied("count_if", spark_scalar(before, row), call, row)),
		INT8OID);
}

/* -------------------------------------------------------- sums and averages */

/* The greatest value of expr in the rows that the call adds up. */
Scalar *
spark_largest(const Aggref *call, Expr *expr, const Row *row)
{
	Row within = filtered(call, row);
	Scalar *value = spark_scalar(expr, &within);

	return spark_like(applied("max", value, call, row), value);
}

/* Spark gives a sum ten more digits, up to its 38, and fails if those overflow. */
static Scalar *
decimal_sum(const Aggref *call, const Scalar *term, const Row *row)
{
	Scalar *sum = spark_decimal(
		applied("sum", spark_cast(term, spark_decimal(NULL, term->digits, term->scale)),
				call, row),
		term->digits + 10, term->scale);

	sum->scale_varies = term->scale_varies;
	return sum;
}

/*
 * The last bits depend on the order of the terms, as in a parallel plan.  Two readers
 * of one sum must still agree.  And Spark's own sum of reals is a double.
 */
static Scalar *
float_sum(const Aggref *call, Scalar *term, const Row *row)
{
	char *sum = applied("sum", term, call, row);
	char *largest =
		applied("max", spark_like(psprintf("abs(%s)", term->sql), term), call, row);

	if (row->is_reread || term->type == FLOAT4OID)
		sum = psprintf("aggregate(%s, CAST(NULL AS %s), (s, v) -> coalesce(s + v, v))",
					   spark_sorted_array(call, term, true, row), spark_type(term));
	return spark_like(spark_fill("IF(abs($1) >= " INFINITE " AND $2 < " INFINITE
								 ", raise_error('value out of range'), $1)",
								 list_make2(sum, largest)),
					  term);
}

static Scalar *
sum(const Aggref *call, const Row *row)
{
	Scalar *term = spark_scalar(spark_argument(call, 0), row);

	if (call->aggtype == NUMERICOID)
		return decimal_sum(call, term, row);
	if (spark_is_float(term))
		return float_sum(call, term, row);
	return call->aggtype == INT8OID
			   ? spark_typed(applied("sum", term, call, row), INT8OID)
			   : NULL;
}

static Expr *
cast_to(void *expr, Oid type)
{
	return (Expr *) coerce_to_target_type(NULL, expr, exprType(expr), type, -1,
										  COERCION_EXPLICIT, COERCE_EXPLICIT_CAST, -1);
}

/* An average as its sum over its count.  NULL for any other call. */
Expr *
spark_as_division(const Aggref *call)
{
	Oid type = call->aggtype;
	Aggref *total, *count;

	if (strcmp(spark_builtin_name(call->aggfnoid), "avg") != 0 || type == INTERVALOID)
		return NULL;
	total = make_aggregate_call(type == NUMERICOID ? F_SUM_NUMERIC : F_SUM_FLOAT8, type,
								cast_to(spark_argument(call, 0), type));
	count = make_aggregate_call(F_COUNT_ANY, INT8OID, spark_argument(call, 0));
	total->aggfilter = count->aggfilter = call->aggfilter;
	return apply_operator(SystemFuncName("/"), total, cast_to(count, type));
}

/* ---------------------------------------------------------------- any call */

static Scalar *
ordered_aggregate(const Aggref *call, const Row *row)
{
	switch (call->aggfnoid)
	{
		case F_STRING_AGG_TEXT_TEXT:
			return joined_strings(call, row);
		case F_ARRAY_AGG_ANYNONARRAY:
			return printed_array(call, row);
		case F_RANK_ANY:
			return hypothetical_rank(call, row);
		default:
			return spark_picks_a_row(call)
					   ? spark_at_pick(call, spark_argument(call, 0), row)
					   : spark_transitions(call, row);
	}
}

/* NULL if Spark has no such aggregate. */
Scalar *
spark_aggregate(const Aggref *call, const Row *outer)
{
	const Row within = filtered(call, outer);
	const Row *row = &within;
	const char *name = spark_builtin_name(call->aggfnoid);
	Expr *division = spark_as_division(call);
	Scalar *term;

	if (call->aggdistinct != NIL)
		return NULL;
	if (call->aggfnoid == F_COUNT_)
		return spark_typed(psprintf("count(*)%s", filter_text(call, false, row)),
						   INT8OID);
	if (division != NULL)
		return spark_scalar(division, outer);
	if (spark_among(name, " sum "))
		return sum(call, row);
	if (!spark_among(name, " count ") &&
		!(spark_among(name,
					  " min max bool_and bool_or every bit_and bit_or bit_xor ") &&
		  spark_orders_alike(call->aggtype, call->inputcollid)))
		return ordered_aggregate(call, row);
	term = spark_scalar(spark_argument(call, 0), row);
	return spark_like(applied(name, term, call, row), call->aggfnoid == F_COUNT_ANY
														  ? spark_typed(NULL, INT8OID)
														  : term);
}
