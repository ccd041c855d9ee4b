/*
 * logic.c
 *	  Resolves a formula's variables, types them, and finds which are range-restricted.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "bind/calculus/logic.h"

static Logic *resolve(Calculus *calculus, const Formula *formula, const List *scope);

bool
is_equation(const Logic *logic)
{
	return logic->formula->kind == FORMULA_COMPARE &&
		   strcmp(logic->formula->comparison, "=") == 0;
}

/* Is a counting quantifier true where nothing satisfies its formula? */
bool
holds_for_none(const Formula *count)
{
	return count->kind == FORMULA_COUNT && count->bound == 0;
}

/* A scope lists the numbers of variables, the innermost first. */
static int
find_variable(const Calculus *calculus, const Identifier *name, const List *scope,
			  bool exactly)
{
	ListCell *lc;

	CHECK_FOR_INTERRUPTS();
	foreach(lc, scope)
		if (name_matches(name, variable_at(calculus, lfirst_int(lc))->name->text,
						 exactly))
			return lfirst_int(lc);
	return NO_VARIABLE;
}

static List *
declare(Calculus *calculus, const List *names)
{
	List *numbers = NIL;
	ListCell *lc;

	foreach(lc, names)
	{
		Variable *variable = palloc0(sizeof(Variable));

		variable->name = lfirst(lc);
		if (find_variable(calculus, variable->name, numbers, true) != NO_VARIABLE)
			ereport(ERROR, errcode(ERRCODE_DUPLICATE_ALIAS),
					errmsg("variable \"%s\" is listed twice", variable->name->text),
					binder_errposition(calculus->binder, variable->name->location));
		numbers = lappend_int(numbers, list_length(calculus->variables));
		calculus->variables = lappend(calculus->variables, variable);
	}
	return numbers;
}

static int
resolve_variable(const Calculus *calculus, const Identifier *name, const List *scope)
{
	int number = find_variable(calculus, name, scope, true);

	if (number == NO_VARIABLE)
		number = find_variable(calculus, name, scope, false);
	if (number == NO_VARIABLE)
		ereport(
			ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("variable \"%s\" is neither quantified nor in the head", name->text),
			errhint("List it before the bar, or write exists %s (...). A quantifier "
					"reaches only as far as the parentheses after it. Strings take "
					"single quotes.",
					name->text),
			binder_errposition(calculus->binder, name->location));
	return number;
}

static void
resolve_arguments(Calculus *calculus, Logic *logic, const List *scope)
{
	ListCell *lc;

	foreach(lc, logic->formula->arguments)
	{
		const Argument *argument = lfirst(lc);
		int number = argument->variable
						 ? resolve_variable(calculus, argument->variable, scope)
						 : NO_VARIABLE;

		if (!argument->variable && !argument->constant &&
			logic->formula->kind == FORMULA_COMPARE)
			ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
					errmsg("\"_\" can stand only in a relation's column"),
					binder_errposition(calculus->binder, argument->location));
		logic->arguments = lappend_int(logic->arguments, number);
		if (number != NO_VARIABLE)
			logic->free = bms_add_member(logic->free, number);
	}
}

/* The place among the occurrences of the table's first column. */
static int
enter_table(Calculus *calculus, Rel *table)
{
	int first = 0;
	ListCell *lc;

	foreach(lc, calculus->tables)
	{
		const Rel *known = lfirst(lc);

		if (known == table || (known->kind == REL_TABLE && table->kind == REL_TABLE &&
							   as_table(known)->relid == as_table(table)->relid))
			return first;
		first += list_length(known->columns);
	}
	calculus->tables = lappend(calculus->tables, table);
	foreach(lc, table->columns)
	{
		Occurrence *occurrence = palloc(sizeof(Occurrence));

		*occurrence = (Occurrence){table, foreach_current_index(lc), lfirst(lc)};
		calculus->occurrences = lappend(calculus->occurrences, occurrence);
	}
	return first;
}

static void
resolve_atom(Calculus *calculus, Logic *atom)
{
	Operand table = bind_name(calculus->binder, atom->formula->relation);
	int first = enter_table(calculus, table.rel);
	ListCell *lc;

	atom->table = table.rel;
	if (list_length(table.fields) != list_length(atom->arguments))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg_plural("relation \"%s\" has %d column, but is given %d",
							  "relation \"%s\" has %d columns, but is given %d",
							  list_length(table.fields),
							  atom->formula->relation->name->text,
							  list_length(table.fields), list_length(atom->arguments)),
				errdetail("It has the columns %s.", column_listing(&table)),
				errhint("Write _ for a column that does not matter."),
				binder_errposition(calculus->binder, atom->formula->location));
	foreach(lc, atom->arguments)
	{
		Occurrence *occurrence =
			list_nth(calculus->occurrences, first + foreach_current_index(lc));
		Variable *variable;

		if (lfirst_int(lc) == NO_VARIABLE)
			continue;
		variable = variable_at(calculus, lfirst_int(lc));
		variable->occurrences =
			list_append_unique_ptr(variable->occurrences, occurrence);
	}
	atom->restricted = atom->free;
}

static void
resolve_comparison(Calculus *calculus, Logic *logic)
{
	calculus->comparisons = lappend(calculus->comparisons, logic);
	for (int side = 0; side < 2 && is_equation(logic); side++)
	{
		int own = list_nth_int(logic->arguments, side);
		const Argument *other = list_nth(logic->formula->arguments, 1 - side);
		Variable *variable = own == NO_VARIABLE ? NULL : variable_at(calculus, own);

		if (variable && other->constant)
		{
			variable->constants = lappend(variable->constants, other->constant);
			logic->restricted = logic->free;
		}
		else if (variable)
			variable->equals = bms_add_members(variable->equals, logic->free);
	}
}

/* In a conjunction, x = y hands a restriction on. */
static Bitmapset *
restricted_by_all(const List *parts)
{
	Bitmapset *restricted = NULL;
	int before;
	ListCell *lc;

	do
	{
		before = bms_num_members(restricted);
		foreach(lc, parts)
		{
			const Logic *part = lfirst(lc);

			restricted = bms_add_members(restricted, part->restricted);
			if (is_equation(part) && bms_overlap(part->free, restricted))
				restricted = bms_add_members(restricted, part->free);
		}
	} while (bms_num_members(restricted) > before);
	return restricted;
}

static Bitmapset *
restricted_variables(const Logic *logic)
{
	Bitmapset *restricted = bms_copy(logic->free);
	ListCell *lc;

	if (logic->formula->kind == FORMULA_NOT || holds_for_none(logic->formula))
		return NULL;
	if (logic->formula->kind == FORMULA_AND)
		return restricted_by_all(logic->parts);
	foreach(lc, logic->parts)
		restricted = bms_int_members(restricted, ((Logic *) lfirst(lc))->restricted);
	return restricted;
}

static void
resolve_parts(Calculus *calculus, Logic *logic, const List *scope)
{
	const Formula *formula = logic->formula;
	List *declared = declare(calculus, formula->variables);
	ListCell *lc;

	if (Max(formula->bound, formula->modulus) > MAX_COUNT)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a quantifier cannot count beyond %d", MAX_COUNT),
				errhint("Use a grouping of the algebra."),
				binder_errposition(calculus->binder, formula->location));
	foreach(lc, declared)
		logic->quantified = bms_add_member(logic->quantified, lfirst_int(lc));
	if (declared != NIL)
		scope = list_concat(declared, scope);
	foreach(lc, formula->parts)
	{
		Logic *part = resolve(calculus, lfirst(lc), scope);

		logic->parts = lappend(logic->parts, part);
		logic->free = bms_add_members(logic->free, part->free);
	}
	logic->free = bms_del_members(logic->free, logic->quantified);
	logic->restricted = restricted_variables(logic);
}

static Logic *
resolve(Calculus *calculus, const Formula *formula, const List *scope)
{
	Logic *logic = palloc0(sizeof(Logic));

	check_stack_depth();
	logic->formula = formula;
	resolve_arguments(calculus, logic, scope);
	if (formula->kind == FORMULA_ATOM)
		resolve_atom(calculus, logic);
	else if (formula->kind == FORMULA_COMPARE)
		resolve_comparison(calculus, logic);
	else
		resolve_parts(calculus, logic, scope);
	return logic;
}

/* -------------------------------------------------------------------- types */

static void
set_type(const Calculus *calculus, Variable *variable, const List *columns)
{
	int location = variable->name->location;

	variable->column = common_column(calculus->binder, columns, location);
	if (variable->column == NULL)
		ereport(
			ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("variable \"%s\" stands in columns whose types cannot be matched",
				   variable->name->text),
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
	variable->column->name = variable->name->text;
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

/*
 * A variable that stands in no column takes the type of one that it is compared with.
 */
static bool
spread_types(const Calculus *calculus)
{
	bool changed = false;
	ListCell *lc;

	foreach(lc, calculus->comparisons)
	{
		const Bitmapset *free = ((Logic *) lfirst(lc))->free;
		Variable *a;
		Variable *b;

		if (bms_num_members(free) != 2)
			continue;
		a = variable_at(calculus, bms_next_member(free, -1));
		b = variable_at(calculus, bms_prev_member(free, -1));
		if ((a->column == NULL) == (b->column == NULL))
			continue;
		set_type(calculus, a->column ? b : a,
				 list_make1(a->column ? a->column : b->column));
		changed = true;
	}
	return changed;
}

static void
type_by_constants(const Calculus *calculus, Variable *variable)
{
	List *columns = NIL;
	ListCell *lc;

	foreach(lc, variable->column ? NIL : variable->constants)
		columns = lappend(
			columns, column_of_expr("constant", bind_constant(calculus->binder,
															  lfirst(lc), TEXTOID)));
	if (columns != NIL)
		set_type(calculus, variable, columns);
}

static void
require_type(const Calculus *calculus, Variable *variable)
{
	if (variable->column == NULL)
		ereport(
			ERROR, errcode(ERRCODE_INDETERMINATE_DATATYPE),
			errmsg("variable \"%s\" has no type", variable->name->text),
			errhint("A variable must stand in a relation's column, or be compared with "
					"one that does."),
			binder_errposition(calculus->binder, variable->name->location));
}

static void
type_variables(const Calculus *calculus)
{
	static void (*const steps[])(const Calculus *, Variable *) = {
		type_by_occurrences, type_by_constants, require_type};
	ListCell *lc;

	for (size_t i = 0; i < lengthof(steps); i++)
	{
		foreach(lc, calculus->variables)
			steps[i](calculus, lfirst(lc));
		while (spread_types(calculus))
			CHECK_FOR_INTERRUPTS();
	}
}

Logic *
resolve_formula(Calculus *calculus, const Formula *formula, List *head)
{
	Logic *logic = resolve(calculus, formula, declare(calculus, head));

	type_variables(calculus);
	return logic;
}

static void
refuse_unsafe(const Calculus *calculus, const Identifier *name)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_COLUMN_REFERENCE),
			errmsg("rule is unsafe in its variable \"%s\"", name->text),
			errdetail("A variable must stand in an atom of the body that is not "
					  "negated, or equal a constant or such a variable."),
			errhint("Write _ for a column that does not matter. Strings take single "
					"quotes."),
			binder_errposition(calculus->binder, name->location));
}

/* Sets *head to a variable's number, or NO_VARIABLE, for each of its arguments. */
Logic *
resolve_rule(Calculus *calculus, const Algebra *rule, List **head)
{
	List *scope = declare(calculus, rule->body->variables);
	Formula body = *rule->body;
	Logic heading = {&(Formula){FORMULA_ATOM, .arguments = rule->head}};
	Logic *logic;
	ListCell *lc;

	body.variables = NIL;
	logic = resolve(calculus, &body, scope);
	logic->formula = rule->body;
	foreach(lc, scope)
		if (!bms_is_member(lfirst_int(lc), logic->restricted))
			refuse_unsafe(calculus, variable_at(calculus, lfirst_int(lc))->name);
	type_variables(calculus);
	resolve_arguments(calculus, &heading, scope);
	*head = heading.arguments;
	return logic;
}
