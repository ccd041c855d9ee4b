/*
 * satisfy.c
 *	  Codd's theorem: turns a formula into algebra.
 *
 * A formula is evaluated in a context, a relation of the assignments that are
 * still possible.  One that restricts all its own variables needs none, and is
 * joined with the context afterwards, which leaves the planner free to reorder.
 * Only a variable that nothing restricts is given the whole active domain.  One that
 * has no domain, such as an attribute of a tuple, then makes the query unsafe.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_collate.h"
#include "parser/parse_oper.h"

#include "bind/calculus/logic.h"
#include "rel/equality.h"
#include "rel/scalars.h"

static const Table no_context = {NULL, NIL};

static Table satisfy(Calculus *calculus, const Logic *logic, Table context);

static Rel *
relation_of(Table table)
{
	return table.rel ? table.rel : make_empty_row();
}

static const char *
noun_of(const Logic *logic)
{
	if (logic->kind == FORMULA_EXISTS || logic->kind == FORMULA_COUNT)
		return "quantifier";
	if (logic->kind == FORMULA_COMPARE || logic->kind == FORMULA_CONDITION)
		return "condition";
	return logic->kind == FORMULA_ATOM ? "atom" : "connective";
}

static Rel *
spelled(Rel *rel, const Logic *logic)
{
	rel->spelling = logic->formula->spelling;
	rel->noun = noun_of(logic);
	rel->location = logic->formula->location;
	rel->written = rel->kind == REL_SELECT;
	return rel;
}

static List *
positions_of(Table table, const List *variables)
{
	List *positions = NIL;
	ListCell *lc;

	foreach(lc, variables)
		positions =
			lappend_int(positions, position_in(table.variables, lfirst_int(lc)));
	return positions;
}

Table
restrict_to(Table table, List *variables)
{
	return (Table){keep_columns(relation_of(table), positions_of(table, variables)),
				   variables};
}

static Table
select_rows(Table table, Expr *condition, const Logic *logic)
{
	return (Table){spelled(make_select(relation_of(table), condition), logic),
				   table.variables};
}

static void
require_comparable(const Calculus *calculus, const List *variables, const Logic *logic)
{
	ListCell *lc;

	foreach(lc, variables)
		require_equality(calculus->binder,
						 variable_at(calculus, lfirst_int(lc))->column,
						 logic->formula->location);
}

/* INTERSECT or DIFFERENCE.  right has at least the variables of left. */
static Table
set_operation(const Calculus *calculus, Table left, RelKind kind, Table right,
			  const Logic *logic)
{
	Rel *all = relation_of(left);
	List *inputs = list_make2(all, restrict_to(right, left.variables).rel);

	require_comparable(calculus, left.variables, logic);
	return (Table){spelled(make_rel(kind, inputs, all->columns), logic),
				   left.variables};
}

/* Do both consist of the same attributes? */
static bool
hold_same_tuples(const Calculus *calculus, Table left, Table right)
{
	ListCell *lc;

	foreach(lc, left.variables)
		if (!is_attribute(variable_at(calculus, lfirst_int(lc))) ||
			!list_member_int(right.variables, lfirst_int(lc)))
			return false;
	return left.variables != NIL &&
		   list_length(left.variables) == list_length(right.variables);
}

/* That the two sides of the join agree on the variables that both have. */
static List *
agreements(const Calculus *calculus, const Rel *join, Table left, Table right)
{
	List *both = input_columns(join);
	List *tests = NIL;
	ListCell *lc;

	foreach(lc, right.variables)
	{
		int position = position_in(left.variables, lfirst_int(lc));
		Var *own;
		Var *other;

		if (position < 0)
			continue;
		own = column_var(both, position);
		other =
			column_var(both, list_length(left.variables) + foreach_current_index(lc));
		tests = lappend(tests, is_attribute(variable_at(calculus, lfirst_int(lc)))
								   ? make_sameness(own, other)
								   : make_equality((Expr *) own, (Expr *) other));
	}
	return tests;
}

static Table
join_on(Table left, Rel *join, List *tests, const Logic *logic)
{
	as_join(join)->condition = conjunction_of(tests);
	return (Table){spelled(join, logic), left.variables};
}

/* On the variables that both have.  type is JOIN_INNER or JOIN_ANTI. */
static Table
join_tables(const Calculus *calculus, Table left, JoinType type, Table right,
			const Logic *logic)
{
	List *added = list_difference_int(right.variables, left.variables);
	Rel *join;
	Table joined;

	if (left.rel == NULL && type == JOIN_INNER)
		return right;
	if (hold_same_tuples(calculus, left, right))
		return set_operation(calculus, left,
							 type == JOIN_INNER ? REL_INTERSECT : REL_DIFFERENCE, right,
							 logic);
	join = make_join(relation_of(left), type == JOIN_INNER && !added ? JOIN_SEMI : type,
					 relation_of(right), NULL);
	joined = join_on(left, join, agreements(calculus, join, left, right), logic);
	if (added == NIL)
		return joined;
	joined.variables = list_concat_copy(left.variables, right.variables);
	return restrict_to(joined, list_concat_copy(left.variables, added));
}

/* The table, with every value for each of the variables that it lacks. */
static Table
cover(Calculus *calculus, Table table, const Bitmapset *variables, const Logic *logic)
{
	for (int i = -1; (i = bms_next_member(variables, i)) >= 0;)
	{
		Table domain;

		if (list_member_int(table.variables, i))
			continue;
		domain.rel = active_domain(calculus, i, bms_is_member(i, logic->restricted));
		domain.variables = list_make1_int(i);
		table = join_tables(calculus, table, JOIN_INNER, domain, logic);
	}
	return table;
}

/* ----------------------------------------------------- atoms and comparisons */

static Expr *
compare(Calculus *calculus, const char *name, Expr *left, Expr *right, int location)
{
	ParseState *pstate = make_parsestate(NULL);
	List *operator_name = list_make1(makeString(pstrdup(name)));
	Expr *test;

	pstate->p_sourcetext = calculus->binder->lexer->source;
	test =
		make_op(pstate, operator_name, (Node *) left, (Node *) right, NULL, location);
	assign_expr_collations(pstate, (Node *) test);
	return test;
}

static Table
satisfy_atom(Calculus *calculus, const Logic *atom)
{
	Rel *table = use_of(atom->table.rel);
	Table result = {make_project(table, NIL, NIL), NIL};
	List *tests = NIL;

	for (int i = 0; i < list_length(atom->scalars); i++)
	{
		const Scalar *argument = scalar_at(atom, i);
		int number = argument ? argument->variable : NO_VARIABLE;
		int earlier = position_in(result.variables, number);
		Var *var = column_var(table->columns, i);
		Column *column =
			number == NO_VARIABLE ? NULL : variable_at(calculus, number)->column;

		if (argument && is_constant(argument))
			tests = lappend(tests, compare(calculus, "=", (Expr *) var,
										   bind_constant(calculus->binder,
														 argument->raw, var->vartype),
										   argument->location));
		else if (earlier >= 0)
			tests = lappend(
				tests, make_equality(list_nth(as_project(result.rel)->targets, earlier),
									 convert_to((Expr *) var, column)));
		else if (column)
		{
			result.variables = lappend_int(result.variables, number);
			add_target(result.rel, convert_to((Expr *) var, column), column);
		}
	}
	if (tests != NIL)
		set_input(result.rel, 0, make_select(table, make_ands_explicit(tests)));
	return result;
}

/* A quoted literal takes the type of the comparison's other side. */
static Expr *
side_value(const Calculus *calculus, const Logic *logic, int side,
		   const List *variables)
{
	Scalar *own = scalar_at(logic, side);
	Scalar *other = scalar_at(logic, 1 - side);

	if (!is_constant(own))
		return scalar_over(calculus, own, variables);
	return bind_constant(calculus->binder, own->raw,
						 exprType((Node *) scalar_expr(calculus, other)));
}

static Expr *
comparison_test(Calculus *calculus, const Logic *logic, const List *variables)
{
	Expr *test =
		compare(calculus, logic->operator, side_value(calculus, logic, 0, variables),
				side_value(calculus, logic, 1, variables), logic->formula->location);

	if (!logic->nulls_match)
		return test;
	NodeSetTag(test, T_DistinctExpr);
	return make_notclause(test);
}

/* One condition for a formula without atoms.  NULL stands for false. */
static Expr *
test_of(Calculus *calculus, const Logic *logic, const List *variables)
{
	List *tests = NIL;
	ListCell *lc;

	check_stack_depth();
	if (logic->kind == FORMULA_COMPARE)
		return comparison_test(calculus, logic, variables);
	if (logic->kind == FORMULA_CONDITION)
		return scalar_over(calculus, scalar_at(logic, 0), variables);
	foreach(lc, logic->parts)
		tests = lappend(tests, test_of(calculus, lfirst(lc), variables));
	if (logic->kind == FORMULA_NOT)
		return make_boolean_test(linitial(tests), IS_NOT_TRUE);
	return logic->kind == FORMULA_AND ? make_ands_explicit(tests)
									  : make_orclause(tests);
}

static Table
satisfy_test(Calculus *calculus, const Logic *logic, Table table)
{
	table = cover(calculus, table, logic->free, logic);
	return select_rows(table, test_of(calculus, logic, table.variables), logic);
}

/* Gives that side the other's value, unless that is NULL and so equals nothing. */
static Table
assign(Calculus *calculus, const Logic *logic, int side, Table table)
{
	int number = scalar_at(logic, side)->variable;
	const Variable *variable = variable_at(calculus, number);
	Expr *value = side_value(calculus, logic, 1 - side, table.variables);
	Rel *input = relation_of(table);

	if (!fits(calculus, column_of_expr("value", value), variable))
		return satisfy_test(calculus, logic, table);
	table.rel = make_project(
		input, lappend(all_vars(input->columns), convert_to(value, variable->column)),
		lappend(list_copy(input->columns), variable->column));
	table.variables = lappend_int(list_copy(table.variables), number);
	if (logic->nulls_match)
		return table;
	return select_rows(table, make_null_test(last_var(table.rel->columns), IS_NOT_NULL),
					   logic);
}

/* x = y gives x the value of y if only y has one, and x = y + 1 gives y one first. */
static Table
satisfy_comparison(Calculus *calculus, const Logic *logic, Table table)
{
	for (int side = 0; side < 2; side++)
	{
		const Scalar *other = scalar_at(logic, 1 - side);
		int own = scalar_at(logic, side)->variable;

		if (!logic->gives[side] || list_member_int(table.variables, own) ||
			list_member_int(other->variables, own))
			continue;
		if (is_computed(other))
			table = cover(calculus, table, position_set(other->variables), logic);
		if (list_difference_int(other->variables, table.variables) == NIL)
			return assign(calculus, logic, side, table);
	}
	return satisfy_test(calculus, logic, table);
}

/* -------------------------------------------------------------- connectives */

static bool
needs_no_context(const Logic *logic)
{
	return bms_is_subset(logic->free, logic->restricted);
}

/* What can fail must see no values of its variables that the context excludes. */
static bool
is_guarded(const Logic *logic, Table context)
{
	return logic->can_fail && bms_overlap(logic->free, position_set(context.variables));
}

static bool
stands_alone(const Logic *logic, Table context)
{
	return needs_no_context(logic) && !is_guarded(logic, context);
}

/* How soon a conjunct should be taken.  What only filters goes before a product. */
typedef enum Urgency
{
	URGENCY_JOIN,
	URGENCY_TEST,
	URGENCY_FILTER,
	URGENCY_PRODUCT,
	URGENCY_IN_CONTEXT,
	URGENCY_OUT_OF_TURN, /* it can fail, but earlier ones may need its values */
	URGENCY_NEVER		 /* not before more variables are bound */
} Urgency;

static Urgency
own_urgency(const Calculus *calculus, Logic *logic, const Bitmapset *bound)
{
	bool is_tied = bms_overlap(logic->free, bound);
	bool filters = is_tied && bms_is_subset(logic->free, bound);

	if (logic->is_test && filters)
		return URGENCY_TEST;
	if (logic->kind != FORMULA_COMPARE && logic->kind != FORMULA_CONDITION &&
		logic->kind != FORMULA_NOT && needs_no_context(logic))
		return is_tied ? URGENCY_JOIN : URGENCY_PRODUCT;
	if (filters)
		return URGENCY_FILTER;
	return is_ready(calculus, logic, bound) ? URGENCY_IN_CONTEXT : URGENCY_NEVER;
}

/* One that can fail waits for all that are written before it, if it can. */
static Urgency
urgency(const Calculus *calculus, Logic *logic, bool is_first, const Bitmapset *bound)
{
	if (is_first || !logic->can_fail)
		return own_urgency(calculus, logic, bound);
	return bms_is_subset(logic->free, bound) || !is_ready(calculus, logic, bound)
			   ? URGENCY_NEVER
			   : URGENCY_OUT_OF_TURN;
}

/* Or NULL if none can be taken. */
static Logic *
next_conjunct(const Calculus *calculus, const List *pending, const Bitmapset *bound)
{
	Logic *next = NULL;
	Urgency best = URGENCY_NEVER;
	ListCell *lc;

	foreach(lc, pending)
	{
		Urgency own =
			urgency(calculus, lfirst(lc), foreach_current_index(lc) == 0, bound);

		if (own < best)
		{
			best = own;
			next = lfirst(lc);
		}
	}
	return next;
}

/* The first that has a domain, or -1. */
static int
first_with_domain(const Calculus *calculus, const Bitmapset *variables)
{
	int number = bms_next_member(variables, -1);

	while (number >= 0 && !has_domain(variable_at(calculus, number)))
		number = bms_next_member(variables, number);
	return number;
}

/* Where no conjunct can be taken, one more variable is given a domain. */
static Table
widen(Calculus *calculus, const Logic *conjunction, Table table)
{
	Bitmapset *unbound =
		bms_difference(conjunction->free, position_set(table.variables));
	Bitmapset *unrestricted = bms_difference(unbound, conjunction->restricted);
	int number = first_with_domain(calculus, unrestricted);

	if (number < 0)
		number = first_with_domain(calculus, unbound);
	if (number < 0)
		number =
			bms_next_member(bms_is_empty(unrestricted) ? unbound : unrestricted, -1);
	return cover(calculus, table, bms_make_singleton(number), conjunction);
}

/*
 * PostgreSQL's planner would move what can fail ahead of the conjuncts before it.  A
 * product excludes nothing, and must stay open to the conditions that make it a join.
 */
static void
guard_in_twin(Rel *rel)
{
	ListCell *lc;

	check_stack_depth();
	if (rel->kind != REL_JOIN || !emits_pairs(rel) || as_join(rel)->condition)
		rel->guards = rel->kind != REL_PROJECT || only_input(rel)->kind != REL_TABLE;
	else
		foreach(lc, rel->inputs)
			guard_in_twin(lfirst(lc));
}

static Table
satisfy_all(Calculus *calculus, const Logic *logic, Table table)
{
	List *pending = list_copy(logic->parts);

	while (pending != NIL)
	{
		Logic *next = next_conjunct(calculus, pending, position_set(table.variables));

		if (next && is_guarded(next, table))
			guard_in_twin(table.rel);
		pending = list_delete_ptr(pending, next);
		table = next ? satisfy(calculus, next, table) : widen(calculus, logic, table);
	}
	return table;
}

static Table
satisfy_any(Calculus *calculus, const Logic *logic, Table context)
{
	List *variables =
		position_list(bms_add_members(position_set(context.variables), logic->free));
	Rel *rel = NULL;
	ListCell *lc;

	require_comparable(calculus, variables, logic);
	foreach(lc, logic->parts)
	{
		Table part =
			cover(calculus, satisfy(calculus, lfirst(lc), context), logic->free, logic);

		rel = unite(rel, restrict_to(part, variables).rel);
	}
	return (Table){rel ? rel : make_values(NIL, NIL), variables};
}

/* The assignments of the context that do not agree with one that is excluded. */
static Table
subtract(const Calculus *calculus, Table context, Table excluded, bool in_context,
		 const Logic *logic)
{
	return in_context
			   ? set_operation(calculus, context, REL_DIFFERENCE, excluded, logic)
			   : join_tables(calculus, context, JOIN_ANTI, excluded, logic);
}

/*
 * A semijoin or an antijoin for a quantifier that only equations tie to the context.
 * Otherwise the result has no relation.
 */
static Table
filter_by_partners(Calculus *calculus, Table context, JoinType type,
				   const Logic *exists)
{
	List *equations;
	const Logic *rest = detach_equations(exists, &equations);
	Table partners;
	Rel *join;
	List *both;
	List *tests;
	ListCell *lc;

	if (rest == NULL || !bms_is_subset(exists->free, position_set(context.variables)))
		return no_context;
	partners = satisfy(calculus, rest, no_context);
	join = make_join(relation_of(context), type, relation_of(partners), NULL);
	both = list_concat_copy(context.variables, partners.variables);
	tests = agreements(calculus, join, context, partners);
	foreach(lc, equations)
		tests = lappend(tests, comparison_test(calculus, lfirst(lc), both));
	return join_on(context, join, tests, exists);
}

static Table
satisfy_not(Calculus *calculus, const Logic *logic, Table context)
{
	const Logic *part = linitial(logic->parts);
	Table lonely;

	context = cover(calculus, context, logic->free, logic);
	if (stands_alone(part, context))
		return subtract(calculus, context, satisfy(calculus, part, no_context), false,
						logic);
	lonely = filter_by_partners(calculus, context, JOIN_ANTI, part);
	if (lonely.rel)
		return lonely;
	return subtract(calculus, context, satisfy(calculus, part, context), true, logic);
}

/* -------------------------------------------------------------- quantifiers */

static Table
satisfy_exists(Calculus *calculus, const Logic *logic, Table context, bool negated)
{
	const Formula *formula = logic->formula;
	const Logic *body = linitial(logic->parts);
	Table all =
		cover(calculus, satisfy(calculus, body, context), logic->quantified, body);
	List *kept = list_difference_int(all.variables, position_list(logic->quantified));
	List *positions = positions_of(all, kept);
	Rel *count;

	if (logic->kind == FORMULA_EXISTS)
		return restrict_to(all, kept);
	require_comparable(calculus, all.variables, logic);
	count = make_rel(REL_COUNT, list_make1(all.rel),
					 columns_at(all.rel->columns, positions));
	as_count(count)->groups = vars_at(all.rel->columns, positions);
	as_count(count)->test = (CountTest){formula->bound, formula->modulus, negated};
	return (Table){spelled(count, logic), kept};
}

/* There is no group for a count of 0, so we take away those with a wrong count. */
static Table
satisfy_count_of_none(Calculus *calculus, const Logic *logic, Table context)
{
	const Logic *body = linitial(logic->parts);
	bool in_context = logic->can_fail || !bms_is_subset(logic->free, body->restricted);

	context = cover(calculus, context, logic->free, logic);
	if (logic->formula->modulus <= 1)
		return context;
	return subtract(
		calculus, context,
		satisfy_exists(calculus, logic, in_context ? context : no_context, true),
		in_context, logic);
}

/* The assignments that extend one of the context, and make the formula true. */
static Table
satisfy(Calculus *calculus, const Logic *logic, Table context)
{
	FormulaKind kind = logic->kind;
	Table matched;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (kind == FORMULA_COMPARE)
		return satisfy_comparison(calculus, logic, context);
	if (logic->is_test && (kind == FORMULA_CONDITION || kind == FORMULA_NOT ||
						   bms_is_subset(logic->free, position_set(context.variables))))
		return satisfy_test(calculus, logic, context);
	if (kind == FORMULA_NOT)
		return satisfy_not(calculus, logic, context);
	if (context.rel && stands_alone(logic, context))
		return join_tables(calculus, context, JOIN_INNER,
						   satisfy(calculus, logic, no_context), logic);
	if (kind == FORMULA_ATOM)
		return satisfy_atom(calculus, logic);
	if (kind == FORMULA_AND)
		return satisfy_all(calculus, logic, context);
	if (kind == FORMULA_OR)
		return satisfy_any(calculus, logic, context);
	if (holds_for_none(logic) && !bms_is_empty(logic->free))
		return satisfy_count_of_none(calculus, logic, context);
	matched = context.rel ? filter_by_partners(calculus, context, JOIN_SEMI, logic)
						  : no_context;
	return matched.rel ? matched : satisfy_exists(calculus, logic, context, false);
}

/* All assignments that make it true, with at least the wanted variables. */
Table
satisfy_formula(Calculus *calculus, const Logic *logic, const Bitmapset *wanted)
{
	Table table = cover(calculus, satisfy(calculus, logic, no_context), wanted, logic);

	return (Table){relation_of(table), table.variables};
}
