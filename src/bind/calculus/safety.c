/*
 * safety.c
 *	  Finds what ties a formula's variables to relations and to each other, and which
 *	  of them each subformula can give values to.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "bind/calculus/logic.h"
#include "rel/fallible.h"

static void link_formula(Calculus *calculus, Logic *logic, const Bitmapset *positive);

/* ------------------------------------------------------------------- links */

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
link_atom(Calculus *calculus, const Logic *atom)
{
	int first = enter_table(calculus, atom->table.rel);

	for (int i = 0; i < list_length(atom->scalars); i++)
	{
		const Scalar *argument = scalar_at(atom, i);
		Variable *variable;

		if (argument == NULL || is_constant(argument))
			continue;
		variable = variable_at(calculus, argument->variable);
		variable->occurrences = list_append_unique_ptr(
			variable->occurrences, list_nth(calculus->occurrences, first + i));
	}
}

/* r(x, x + 1) becomes exists v (r(x, v) and v = x + 1), and so does r(x, t.a). */
static void
extract_arguments(Calculus *calculus, Logic *logic)
{
	const Formula *formula = logic->formula;
	List *equations = NIL;
	Logic *atom;

	for (int i = 0; i < list_length(logic->scalars); i++)
	{
		Scalar *argument = scalar_at(logic, i);
		Identifier *name;
		int number;

		if (argument == NULL || is_constant(argument) ||
			(!is_computed(argument) &&
			 !is_attribute(variable_at(calculus, argument->variable))))
			continue;
		name = palloc(sizeof(Identifier));
		*name = (Identifier){column_at(logic->table.rel->columns, i)->name, true,
							 argument->location};
		number = add_variable(calculus, VARIABLE_DOMAIN, name, name->text);
		variable_at(calculus, number)->quantifier = logic;
		lfirst(list_nth_cell(logic->scalars, i)) =
			scalar_of_variable(number, argument->location);
		equations = lappend(
			equations, make_equation(calculus, formula, scalar_at(logic, i), argument));
	}
	if (equations == NIL)
		return;
	atom = memcpy(palloc(sizeof(Logic)), logic, sizeof(Logic));
	*logic = *make_logic(
		FORMULA_EXISTS, formula,
		list_make1(make_logic(FORMULA_AND, formula, lcons(atom, equations))));
}

/* The variable that a side of a comparison consists of, or NULL. */
static Variable *
side_variable(const Calculus *calculus, const Logic *logic, int side)
{
	int number = scalar_at(logic, side)->variable;

	return number == NO_VARIABLE ? NULL : variable_at(calculus, number);
}

/*
 * With an attribute of a result, an equation hands on NULL too, as a projection does.
 */
static void
link_equation(const Calculus *calculus, Logic *logic, const Bitmapset *positive)
{
	for (int side = 0; side < 2; side++)
	{
		Variable *variable = side_variable(calculus, logic, side);
		Scalar *other = scalar_at(logic, 1 - side);

		if (variable == NULL || variable->kind == VARIABLE_RANGED)
			continue;
		logic->nulls_match |= variable->kind == VARIABLE_RESULT;
		variable->sources = lappend(variable->sources, other);
		if (variable->kind != VARIABLE_DOMAIN)
			continue;
		if (other->variable != NO_VARIABLE)
			variable->equals = bms_add_member(variable->equals, other->variable);
		if (is_computed(other) &&
			bms_is_member(scalar_at(logic, side)->variable, positive))
			variable->is_computed = true;
	}
}

/* Those that stand for values.  Without a quantifier, the free ones. */
static Bitmapset *
variables_of(const Calculus *calculus, const Logic *quantifier)
{
	Bitmapset *numbers = NULL;
	ListCell *lc;

	foreach(lc, calculus->variables)
	{
		const Variable *variable = lfirst(lc);

		if (variable->quantifier == quantifier &&
			(variable->kind == VARIABLE_DOMAIN || is_attribute(variable)))
			numbers = bms_add_member(numbers, foreach_current_index(lc));
	}
	return numbers;
}

static void
link_parts(Calculus *calculus, Logic *logic, const Bitmapset *positive)
{
	ListCell *lc;

	if (logic->kind == FORMULA_NOT || holds_for_none(logic))
		positive = NULL;
	if (logic->kind == FORMULA_EXISTS || logic->kind == FORMULA_COUNT)
	{
		logic->quantified = variables_of(calculus, logic);
		positive = bms_union(positive, logic->quantified);
	}
	foreach(lc, logic->parts)
	{
		Logic *part = lfirst(lc);

		link_formula(calculus, part, positive);
		logic->free = bms_add_members(logic->free, part->free);
	}
	logic->free = bms_del_members(logic->free, logic->quantified);
}

/* positive has the variables with no negation between their quantifiers and here. */
static void
link_formula(Calculus *calculus, Logic *logic, const Bitmapset *positive)
{
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (logic->kind == FORMULA_ATOM && !logic->is_range)
		extract_arguments(calculus, logic);
	foreach(lc, logic->scalars)
		if (lfirst(lc) != NULL)
			logic->free =
				bms_join(logic->free, position_set(((Scalar *) lfirst(lc))->variables));
	if (logic->kind == FORMULA_ATOM)
		link_atom(calculus, logic);
	else if (is_equation(logic))
		link_equation(calculus, logic, positive);
	else
		link_parts(calculus, logic, positive);
}

static Bitmapset *
add_linked(const Calculus *calculus, int number, Bitmapset *seen)
{
	const Bitmapset *equals = variable_at(calculus, number)->equals;

	check_stack_depth();
	seen = bms_add_member(seen, number);
	for (int other = -1; (other = bms_next_member(equals, other)) >= 0;)
		if (!bms_is_member(other, seen))
			seen = add_linked(calculus, other, seen);
	return seen;
}

/* The variable, and all that a chain of equations links it with. */
Bitmapset *
linked_variables(const Calculus *calculus, int number)
{
	return add_linked(calculus, number, NULL);
}

void
link_variables(Calculus *calculus, Logic *root)
{
	Bitmapset *computed = NULL;

	link_formula(calculus, root, variables_of(calculus, NULL));
	for (int i = 0; i < list_length(calculus->variables); i++)
		if (variable_at(calculus, i)->is_computed)
			computed = add_linked(calculus, i, computed);
	for (int i = -1; (i = bms_next_member(computed, i)) >= 0;)
		variable_at(calculus, i)->is_computed = true;
}

/* ------------------------------------------------------------- restriction */

/*
 * May the equation give that side the other's value?  A rule computes no values, so
 * that its recursion ends.  Only a domain can make up for a value of the wrong type.
 */
static bool
may_give(const Calculus *calculus, const Logic *equation, int side)
{
	const Variable *variable = side_variable(calculus, equation, side);
	Scalar *other = scalar_at(equation, 1 - side);

	if (variable == NULL || variable->kind == VARIABLE_RANGED)
		return false;
	if (variable->kind == VARIABLE_DOMAIN)
	{
		if (equation->nulls_match)
			return false;
		if (!is_computed(other))
			return true;
		if (calculus->binder->lexer->in_datalog)
			return false;
	}
	return is_constant(other) ||
		   fits(calculus, column_of_expr("value", scalar_expr(calculus, other)),
				variable);
}

static bool
are_known(const List *variables, const Bitmapset *known)
{
	ListCell *lc;

	foreach(lc, variables)
		if (!bms_is_member(lfirst_int(lc), known))
			return false;
	return true;
}

/* Adds the variable to which the formula, if it is an equation, hands a known value. */
static Bitmapset *
hand_on(const Logic *logic, Bitmapset *known)
{
	for (int side = 0; side < 2; side++)
		if (logic->gives[side] &&
			are_known(scalar_at(logic, 1 - side)->variables, known))
			known = bms_add_member(known, scalar_at(logic, side)->variable);
	return known;
}

static Bitmapset *
restricted_by_all(const List *parts)
{
	Bitmapset *restricted = NULL;
	int before;
	ListCell *lc;

	do
	{
		CHECK_FOR_INTERRUPTS();
		before = bms_num_members(restricted);
		foreach(lc, parts)
		{
			const Logic *part = lfirst(lc);

			restricted = hand_on(part, bms_add_members(restricted, part->restricted));
		}
	} while (bms_num_members(restricted) > before);
	return restricted;
}

static Bitmapset *
restricted_variables(const Logic *logic)
{
	Bitmapset *restricted;
	ListCell *lc;

	if (logic->kind == FORMULA_COMPARE || logic->kind == FORMULA_CONDITION)
		return hand_on(logic, NULL);
	if (logic->kind == FORMULA_NOT || holds_for_none(logic))
		return NULL;
	if (logic->kind == FORMULA_AND)
		return restricted_by_all(logic->parts);
	restricted = bms_copy(logic->free);
	foreach(lc, logic->parts)
		restricted = bms_int_members(restricted, ((Logic *) lfirst(lc))->restricted);
	return restricted;
}

/* A rule is first assessed before it has types, and so before its scalars have. */
void
assess_formula(const Calculus *calculus, Logic *logic)
{
	ListCell *lc;

	check_stack_depth();
	logic->is_test = logic->kind != FORMULA_ATOM && logic->kind != FORMULA_EXISTS &&
					 logic->kind != FORMULA_COUNT && (logic->parts || logic->scalars);
	foreach(lc, logic->scalars)
	{
		const Scalar *scalar = lfirst(lc);

		logic->can_fail |= scalar && is_computed(scalar) && can_fail(scalar->expr);
	}
	foreach(lc, logic->parts)
	{
		Logic *part = lfirst(lc);

		assess_formula(calculus, part);
		logic->is_test &= part->is_test;
		logic->can_fail |= part->can_fail;
	}
	for (int side = 0; side < 2 && is_equation(logic); side++)
		logic->gives[side] = may_give(calculus, logic, side);
	logic->restricted = restricted_variables(logic);
}

/* ---------------------------------------------------- restriction in context */

static const Bitmapset *confined_variables(Logic *logic, const Bitmapset *bound);

/* Adds what the parts give values to, one with the help of another. */
static Bitmapset *
confined_by_all(const List *parts, Bitmapset *known)
{
	int before;
	ListCell *lc;

	do
	{
		before = bms_num_members(known);
		foreach(lc, parts)
			known = bms_add_members(known, confined_variables(lfirst(lc), known));
	} while (bms_num_members(known) > before);
	return known;
}

static Bitmapset *
find_confined(const Logic *logic, Bitmapset *known)
{
	Bitmapset *confined;
	ListCell *lc;

	if (logic->kind == FORMULA_AND)
		return confined_by_all(logic->parts, known);
	if (logic->parts == NIL || logic->kind == FORMULA_NOT || holds_for_none(logic))
		return hand_on(logic, known);
	confined = bms_copy(logic->free);
	foreach(lc, logic->parts)
		confined = bms_int_members(confined, confined_variables(lfirst(lc), known));
	return bms_join(confined, known);
}

/*
 * The free variables that have values after the formula, if those that are bound have
 * before.  Each conjunction asks its parts again and again, so without the memory of
 * the last answer this would be exponential in the depth.
 */
static const Bitmapset *
confined_variables(Logic *logic, const Bitmapset *bound)
{
	Bitmapset *given =
		bms_add_members(bms_intersect(logic->free, bound), logic->restricted);

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (logic->confined == NULL || !bms_equal(given, logic->given))
	{
		bms_free(logic->confined);
		logic->confined = bms_equal(given, logic->free)
							  ? bms_copy(given)
							  : find_confined(logic, bms_copy(given));
	}
	bms_free(logic->given);
	logic->given = given;
	return logic->confined;
}

/* Is its domain, which has no NULL, the variable's meaning wherever it is in doubt? */
static bool
prefers_domain(const Calculus *calculus, int number)
{
	const Variable *variable = variable_at(calculus, number);

	for (int i = -1; (i = bms_next_member(variable->equals, i)) >= 0;)
		if (is_attribute(variable_at(calculus, i)))
			return false;
	return variable->kind == VARIABLE_DOMAIN && !variable->is_computed;
}

/* Can the formula be evaluated without a domain, once those variables are bound? */
bool
is_ready(const Calculus *calculus, Logic *logic, const Bitmapset *bound)
{
	bool lacks_some = false;

	for (int i = -1; (i = bms_next_member(logic->free, i)) >= 0;)
	{
		if (bms_is_member(i, bound) || bms_is_member(i, logic->restricted))
			continue;
		if (logic->kind != FORMULA_COMPARE && prefers_domain(calculus, i))
			return false;
		lacks_some = true;
	}
	return !lacks_some || bms_is_subset(logic->free, confined_variables(logic, bound));
}

/* Has it the inner variables on one side, and only outer ones on the other? */
static bool
joins(const Logic *logic, const Bitmapset *inner, const Bitmapset *outer)
{
	for (int side = 0; side < 2 && is_equation(logic); side++)
		if (!is_constant(scalar_at(logic, side)) &&
			!is_constant(scalar_at(logic, 1 - side)) &&
			are_known(scalar_at(logic, side)->variables, inner) &&
			are_known(scalar_at(logic, 1 - side)->variables, outer))
			return true;
	return false;
}

/*
 * The formula of an "exists" without the equations that tie it to its context, if it
 * then needs none; otherwise NULL.
 */
Logic *
detach_equations(const Logic *exists, List **equations)
{
	const Logic *body = exists->kind == FORMULA_EXISTS ? linitial(exists->parts) : NULL;
	Logic *rest = make_logic(FORMULA_AND, exists->formula, NIL);
	ListCell *lc;

	*equations = NIL;
	if (body == NULL || body->kind != FORMULA_AND)
		return NULL;
	foreach(lc, body->parts)
	{
		Logic *part = lfirst(lc);

		if (joins(part, exists->quantified, exists->free))
			*equations = lappend(*equations, part);
		else if (part->can_fail)
			return NULL;
		else
		{
			rest->parts = lappend(rest->parts, part);
			rest->free = bms_add_members(rest->free, part->free);
		}
	}
	rest->restricted = restricted_by_all(rest->parts);
	return bms_is_subset(rest->free, rest->restricted) &&
				   bms_is_subset(exists->quantified, rest->free)
			   ? rest
			   : NULL;
}

/* ------------------------------------------------- equations that join NULLs */

static void mark_joins(Logic *logic, const Bitmapset *known, const Bitmapset *opposed);

/* The first that can give values to all its variables, or else the first of all. */
static Logic *
first_confined(const List *parts, const Bitmapset *known)
{
	ListCell *lc;

	foreach(lc, parts)
	{
		Logic *part = lfirst(lc);

		if (bms_is_subset(part->free, confined_variables(part, known)))
			return part;
	}
	return linitial(parts);
}

static void
mark_conjuncts(const List *parts, Bitmapset *known, const Bitmapset *opposed)
{
	List *pending = list_copy(parts);

	while (pending != NIL)
	{
		Logic *next = first_confined(pending, known);

		mark_joins(next, known, opposed);
		known = bms_add_members(known, confined_variables(next, known));
		pending = list_delete_ptr(pending, next);
	}
}

/*
 * known has the variables that get their values elsewhere.  A negated equation need not
 * hold together with those outside, so each negation swaps that set for the opposed
 * one.
 */
static void
mark_joins(Logic *logic, const Bitmapset *known, const Bitmapset *opposed)
{
	bool negates = logic->kind == FORMULA_NOT || holds_for_none(logic);
	ListCell *lc;

	check_stack_depth();
	if (is_equation(logic) && bms_is_subset(logic->free, known))
		logic->nulls_match = logic->compares_rows;
	else if (logic->kind == FORMULA_AND)
		mark_conjuncts(logic->parts, bms_copy(known), opposed);
	else
		foreach(lc, logic->parts)
			mark_joins(lfirst(lc), negates ? opposed : known,
					   negates ? known : opposed);
}

/*
 * Of the equations that must hold for an attribute of a result, one gives it its value,
 * which may be NULL.  Any other is a join, in which NULL equals nothing.
 */
void
keep_nulls_apart(const Calculus *calculus, Logic *root)
{
	Bitmapset *others = NULL;

	for (int i = 0; i < list_length(calculus->variables); i++)
		if (variable_at(calculus, i)->kind != VARIABLE_RESULT)
			others = bms_add_member(others, i);
	if (bms_num_members(others) < list_length(calculus->variables))
		mark_joins(root, others, others);
}
