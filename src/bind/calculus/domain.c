/*
 * domain.c
 *	  The active domain of a variable, as algebra.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "bind/calculus/logic.h"
#include "rel/scalars.h"

/* Of the columns and constants that all domains of a formula are made of. */
#define MAX_SOURCES 10000

static Rel *
column_values(Calculus *calculus, Rel *input, Expr *value, const Variable *variable)
{
	if (++calculus->nsources > MAX_SOURCES)
		ereport(ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
				errmsg("domains of the variables are made of more than %d columns",
					   MAX_SOURCES),
				errhint("Restrict variable \"%s\" by an atom.", variable->name->text),
				binder_errposition(calculus->binder, variable->name->location));
	return make_project(make_select(input, make_null_test(value, IS_NOT_NULL)),
						list_make1(convert_to(value, variable->column)),
						list_make1(variable->column));
}

static void
require_domain(const Calculus *calculus, const Variable *variable)
{
	if (is_attribute(variable))
		refuse_unsafe_tuple(calculus, variable);
	if (variable->is_computed)
		ereport(ERROR, errcode(ERRCODE_INVALID_COLUMN_REFERENCE),
				errmsg("query is unsafe in its variable \"%s\"", variable->label),
				errdetail("It may equal a computed value, so it has no domain, but not "
						  "in every case does it get a value of type %s.",
						  format_type_be(variable->column->type)),
				errhint("Restrict it, or the variables that it is computed from, by an "
						"atom."),
				binder_errposition(calculus->binder, variable->name->location));
}

/*
 * Adds those of the constants that the other is said to equal which fit the variable.
 */
static Rel *
add_constants(Calculus *calculus, Rel *values, const Variable *other,
			  const Variable *variable)
{
	ListCell *lc;

	foreach(lc, other->kind == VARIABLE_DOMAIN ? other->sources : NIL)
	{
		const Scalar *source = lfirst(lc);
		Expr *value;

		if (!is_constant(source))
			continue;
		value = bind_constant(calculus->binder, source->raw, variable->column->type);
		if (fits(calculus, column_of_expr("constant", value), variable))
			values = unite(values,
						   column_values(calculus, make_empty_row(), value, variable));
	}
	return values;
}

/*
 * All values of its type in the relations named or, for a variable that is known
 * to be restricted, just those of the columns that can restrict it.
 */
Rel *
active_domain(Calculus *calculus, int number, bool restricted)
{
	const Variable *variable = variable_at(calculus, number);
	Bitmapset *linked = linked_variables(calculus, number);
	List *occurrences = NIL;
	Rel *values = NULL;
	ListCell *lc;

	require_domain(calculus, variable);
	for (int i = -1; (i = bms_next_member(linked, i)) >= 0;)
	{
		CHECK_FOR_INTERRUPTS();
		occurrences =
			list_concat_unique_ptr(occurrences, variable_at(calculus, i)->occurrences);
		values = add_constants(calculus, values, variable_at(calculus, i), variable);
	}
	foreach(lc, calculus->occurrences)
	{
		const Occurrence *occurrence = lfirst(lc);
		Rel *table;

		CHECK_FOR_INTERRUPTS();
		if (list_member_ptr(occurrences, occurrence)
				? !fits(calculus, occurrence->column, variable)
				: restricted || getBaseType(occurrence->column->type) !=
									getBaseType(variable->column->type))
			continue;
		table = use_of(occurrence->table);
		values = unite(values, column_values(calculus, table,
											 (Expr *) column_var(table->columns,
																 occurrence->position),
											 variable));
	}
	return values ? values : make_values(list_make1(variable->column), NIL);
}
