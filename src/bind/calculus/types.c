/*
 * types.c
 *	  Gives a formula's variables their types, and has its scalars analysed.
 *
 * A variable has the type of the columns that it stands in, or else of what it is said
 * to equal, or of a variable that it is compared with.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "bind/calculus/logic.h"

/* ----------------------------------------------------------------- scalars */

/* Over its own variables, which must have types.  A lone string is text. */
Expr *
scalar_expr(const Calculus *calculus, Scalar *scalar)
{
	List *columns = NIL;
	Operand variables;
	ListCell *lc;

	if (scalar->expr != NULL)
		return scalar->expr;
	foreach(lc, scalar->variables)
		columns = lappend(columns, variable_at(calculus, lfirst_int(lc))->column);
	if (scalar->variable != NO_VARIABLE)
		return scalar->expr = (Expr *) column_var(columns, 0);
	variables = named_columns(columns);
	return scalar->expr = bind_scalar(calculus->binder, &variables,
									  copyObject(scalar->raw), scalar->place);
}

/* Over a row that has these variables, which include the scalar's. */
Expr *
scalar_over(const Calculus *calculus, Scalar *scalar, const List *variables)
{
	List *vars = NIL;
	ListCell *lc;

	foreach(lc, scalar->variables)
		vars = lappend(vars, var_at(variable_at(calculus, lfirst_int(lc))->column,
									position_in(variables, lfirst_int(lc))));
	return substitute_columns(scalar_expr(calculus, scalar), vars);
}

/* A constant waits for the type that is wanted of it. */
static void
analyse_formula_scalar(const Calculus *calculus, Scalar *scalar)
{
	if (is_computed(scalar) &&
		expression_returns_set((Node *) scalar_expr(calculus, scalar)))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("set-returning functions are not allowed in a formula"),
				errhint("Call the function in the head."),
				binder_errposition(calculus->binder, scalar->location));
}

static bool
is_typed(const Calculus *calculus, const Scalar *scalar)
{
	ListCell *lc;

	foreach(lc, scalar->variables)
		if (variable_at(calculus, lfirst_int(lc))->column == NULL)
			return false;
	return true;
}

/* Can the variable hold all values of the column? */
bool
fits(const Calculus *calculus, Column *column, const Variable *variable)
{
	Column *common =
		common_column(calculus->binder, list_make2(variable->column, column), -1);

	return common && getBaseType(common->type) == getBaseType(variable->column->type);
}

/* --------------------------------------------------------------- variables */

static void
set_type(const Calculus *calculus, Variable *variable, const List *columns)
{
	int location = variable->name->location;

	variable->column = common_column(calculus->binder, columns, location);
	if (variable->column == NULL)
		ereport(
			ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("variable \"%s\" stands in columns whose types cannot be matched",
				   variable_text(variable)),
			errdetail("The first is \"%s\" of type %s, and the last \"%s\" of type %s.",
					  column_at(columns, 0)->name,
					  format_type_be(column_at(columns, 0)->type),
					  ((Column *) llast(columns))->name,
					  format_type_be(((Column *) llast(columns))->type)),
			calculus->binder->lexer->in_datalog
				? errhint(
					  "A string or a parameter in a rule's head is text, unless it is "
					  "cast, as in $1::int.")
				: 0,
			binder_errposition(calculus->binder, location));
	variable->column->name = variable->label;

	/* As in the algebra, a row's column needs that only where rows are compared. */
	if (!is_attribute(variable))
		require_equality(calculus->binder, variable->column, location);
}

static void
type_by_occurrences(const Calculus *calculus, Variable *variable)
{
	List *columns = NIL;
	ListCell *lc;

	foreach(lc, variable->occurrences)
		columns = lappend(columns, ((Occurrence *) lfirst(lc))->column);
	if (columns != NIL)
		set_type(calculus, variable, columns);
}

/* Must its type be wide enough for all that it is said to equal? */
static bool
is_derived(const Variable *variable)
{
	ListCell *lc;

	foreach(lc, variable->sources)
		if (is_computed(lfirst(lc)))
			return true;
	return variable->kind == VARIABLE_RESULT;
}

static bool
spread_types(const Calculus *calculus)
{
	bool changed = false;
	ListCell *lc;

	foreach(lc, calculus->comparisons)
	{
		int left = scalar_at(lfirst(lc), 0)->variable;
		int right = scalar_at(lfirst(lc), 1)->variable;
		Variable *a;
		Variable *b;

		if (left == NO_VARIABLE || right == NO_VARIABLE)
			continue;
		a = variable_at(calculus, left);
		b = variable_at(calculus, right);
		if ((a->column == NULL) == (b->column == NULL) || is_derived(a->column ? b : a))
			continue;
		set_type(calculus, a->column ? b : a,
				 list_make1(a->column ? a->column : b->column));
		changed = true;
	}
	return changed;
}

static Column *
source_column(const Calculus *calculus, Scalar *source)
{
	if (is_constant(source))
		return column_of_expr("constant",
							  bind_constant(calculus->binder, source->raw, TEXTOID));
	return column_of_expr(
		is_computed(source) ? "value" : variable_at(calculus, source->variable)->label,
		scalar_expr(calculus, source));
}

static void
type_by_constants(const Calculus *calculus, Variable *variable)
{
	List *columns = NIL;
	ListCell *lc;

	foreach(lc, variable->column || is_derived(variable) ? NIL : variable->sources)
		if (is_constant(lfirst(lc)))
			columns = lappend(columns, source_column(calculus, lfirst(lc)));
	if (columns != NIL)
		set_type(calculus, variable, columns);
}

/* A string, null, or a parameter that takes the type that is wanted of it. */
static bool
is_adaptable(const Calculus *calculus, const Node *raw)
{
	const List *arguments = calculus->binder->origin->arguments;
	const A_Const *constant = (const A_Const *) raw;
	int number = raw && IsA(raw, ParamRef) ? ((const ParamRef *) raw)->number : 0;

	if (number >= 1 && number <= list_length(arguments))
		return is_untyped(list_nth(arguments, number - 1));
	return raw && IsA(raw, A_Const) &&
		   (constant->isnull || IsA(&constant->val, String));
}

/* By all its sources or, if it need not wait for all, by those that have types. */
static bool
derive_type(const Calculus *calculus, Variable *variable, bool waits)
{
	List *firm = NIL;
	List *adaptable = NIL;
	List *columns = NIL;
	ListCell *lc;

	foreach(lc, variable->column || !is_derived(variable) ? NIL : variable->sources)
	{
		Scalar *source = lfirst(lc);

		if (is_adaptable(calculus, source->raw))
			adaptable = lappend(adaptable, source);
		else if (is_typed(calculus, source))
			firm = lappend(firm, source);
		else if (waits)
			return list_free(firm), list_free(adaptable), false;
	}
	foreach(lc, firm ? firm : adaptable)
		columns = lappend(columns, source_column(calculus, lfirst(lc)));
	if (columns != NIL)
		set_type(calculus, variable, columns);
	return columns != NIL;
}

/* Once one has not waited, the others can wait again. */
static bool
derive_types(const Calculus *calculus)
{
	bool changed = false;
	ListCell *lc;

	foreach(lc, calculus->variables)
		changed |= derive_type(calculus, lfirst(lc), true);
	foreach(lc, calculus->variables)
		changed = changed || derive_type(calculus, lfirst(lc), false);
	return changed;
}

static void
require_type(const Calculus *calculus, const Variable *variable)
{
	if (variable->column == NULL && is_attribute(variable))
		refuse_unsafe_tuple(calculus, variable);
	if (variable->column == NULL && variable->kind == VARIABLE_DOMAIN)
		ereport(
			ERROR, errcode(ERRCODE_INDETERMINATE_DATATYPE),
			errmsg("variable \"%s\" has no type", variable->label),
			errhint("A variable must stand in a relation's column, or be compared with "
					"one that does."),
			binder_errposition(calculus->binder, variable->name->location));
}

void
type_variables(Calculus *calculus)
{
	ListCell *lc;

	foreach(lc, calculus->variables)
		type_by_occurrences(calculus, lfirst(lc));
	while (spread_types(calculus))
		CHECK_FOR_INTERRUPTS();
	foreach(lc, calculus->variables)
		type_by_constants(calculus, lfirst(lc));
	while (spread_types(calculus) || derive_types(calculus))
		CHECK_FOR_INTERRUPTS();
	foreach(lc, calculus->variables)
		require_type(calculus, lfirst(lc));
	foreach(lc, calculus->scalars)
		if (!list_member_ptr(calculus->head, lfirst(lc)))
			analyse_formula_scalar(calculus, lfirst(lc));
}
