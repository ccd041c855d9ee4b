/*
 * casts.c
 *	  Converts a column's values to the type in which they are compared.
 *
 * Nobody asked for most of these comparisons, so a value that the type has no room for
 * must not be an error.  It becomes NULL, and so equals nothing.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "utils/lsyscache.h"

#include "bind/bind.h"
#include "discover/sindy.h"

#define FITS_TIMESTAMP "x between '4714-11-26 BC' and '294276-12-30' or not isfinite(x)"
#define FITS_FLOAT(least, most) \
	"x = 0 or abs(x) between " #least " and " #most " or abs(x) >= 'Infinity'"

/* The implicit casts that can fail. */
static const struct
{
	Oid from;
	Oid to;
	const char *condition;
} partial_casts[] = {
	{DATEOID, TIMESTAMPOID, FITS_TIMESTAMP},
	{DATEOID, TIMESTAMPTZOID, FITS_TIMESTAMP},
	{TIMESTAMPOID, TIMESTAMPTZOID, FITS_TIMESTAMP},
	{MACADDR8OID, MACADDROID, "substr(x::text, 10, 5) = 'ff:fe'"},
	{INT8OID, OIDOID, "x between 0 and 4294967295"},
	{NUMERICOID, FLOAT4OID, FITS_FLOAT(1e-45, 3.4028235e38)},
	{NUMERICOID, FLOAT8OID, FITS_FLOAT(3e-324, 1.7976931348623158e308)}};

static Expr *
null_unless(const char *condition, Expr *value)
{
	List *columns = list_make1(column_of_expr("x", value));
	BoundQuery *query = bind_template(
		psprintf("machine { result all (case when %s then x end) from cell; }",
				 condition),
		list_make1(make_stream(STREAM_VALUES, "cell", columns, 0)));

	return substitute_columns(linitial(query->written->result->exprs),
							  list_make1(value));
}

Expr *
cast_column(const List *columns, int position, const Column *as)
{
	Expr *value = (Expr *) column_var(columns, position);
	Oid from = getBaseType(column_at(columns, position)->type);
	Node *cast;

	for (size_t i = 0; i < lengthof(partial_casts); i++)
		if (partial_casts[i].from == from && partial_casts[i].to == as->type)
			value = null_unless(partial_casts[i].condition, value);
	cast =
		coerce_to_target_type(NULL, (Node *) value, exprType((Node *) value), as->type,
							  -1, COERCION_EXPLICIT, COERCE_EXPLICIT_CAST, -1);
	if (cast == NULL)
		elog(ERROR, "no cast from type %u to type %u", from, as->type);
	assign_expr_collations(NULL, cast);
	return prepare_expr(makeRelabelType((Expr *) cast, as->type, -1, as->collation,
										COERCE_IMPLICIT_CAST));
}
