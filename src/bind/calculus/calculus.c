/*
 * calculus.c
 *	  Codd's theorem: turns a formula into algebra.
 *
 * A formula is evaluated in a context, a relation of the assignments that are
 * still possible.  One that restricts all its own variables needs none, and is
 * joined with the context afterwards, which leaves the planner free to reorder.
 * Only a variable that nothing restricts is given the whole active domain.
 */
#include "postgres.h"

#include <limits.h>

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_collate.h"
#include "parser/parse_oper.h"
#include "utils/lsyscache.h"

#include "bind/calculus/logic.h"
#include "bind/scope.h"
#include "rel/dag.h"
#include "rel/distinct.h"
#include "rel/equality.h"

/* Of the columns and constants that all domains of a formula are made of. */
#define MAX_SOURCES 10000

/* A relation with a column for each variable. */
typedef struct Table
{
	Rel *rel; /* NULL for the one empty assignment */
	List *variables;
} Table;

static const Table no_context = {NULL, NIL};

static Table satisfy(Calculus *calculus, const Logic *logic, Table context);

static Rel *
relation_of(Table table)
{
	return table.rel ? table.rel : make_values(NIL, list_make1(NIL));
}

/* Each use of a table is a leaf of its own. */
static Rel *
use_of(Rel *relation)
{
	return relation->kind == REL_TABLE ? copy_rel(relation, NIL) : relation;
}

static Rel *
spelled(Rel *rel, const Logic *logic)
{
	rel->spelling = logic->formula->spelling;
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

static Table
restrict_to(Table table, List *variables)
{
	return (Table){keep_columns(relation_of(table), positions_of(table, variables)),
				   variables};
}

/* On the variables that both have.  type is JOIN_INNER or JOIN_ANTI. */
static Table
join_tables(Table left, JoinType type, Table right, const Logic *logic)
{
	List *added = list_difference_int(right.variables, left.variables);
	List *equalities = NIL;
	List *both;
	Rel *rel;
	ListCell *lc;

	if (left.rel == NULL && type == JOIN_INNER)
		return right;
	rel = make_join(relation_of(left), type == JOIN_INNER && !added ? JOIN_SEMI : type,
					relation_of(right), NULL);
	both = input_columns(rel);
	foreach(lc, right.variables)
	{
		int position = position_in(left.variables, lfirst_int(lc));

		if (position >= 0)
			equalities =
				lappend(equalities,
						make_equality(
							(Expr *) column_var(both, position),
							(Expr *) column_var(both, list_length(left.variables) +
														  foreach_current_index(lc))));
	}
	as_join(rel)->condition = equalities ? make_ands_explicit(equalities) : NULL;
	if (added == NIL)
		return (Table){spelled(rel, logic), left.variables};
	return restrict_to(
		(Table){spelled(rel, logic), list_concat_copy(left.variables, right.variables)},
		list_concat_copy(left.variables, added));
}

static Rel *
unite(Rel *left, Rel *right)
{
	return left ? make_rel(REL_UNION, list_make2(left, right), left->columns) : right;
}

/* ------------------------------------------------------------------ domains */

static Rel *
column_values(Calculus *calculus, Rel *input, Expr *value, const Variable *variable)
{
	NullTest *present = makeNode(NullTest);

	if (++calculus->nsources > MAX_SOURCES)
		ereport(ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
				errmsg("domains of the variables are made of more than %d columns",
					   MAX_SOURCES),
				errhint("Restrict variable \"%s\" by an atom.", variable->name->text),
				binder_errposition(calculus->binder, variable->name->location));
	present->arg = value;
	present->nulltesttype = IS_NOT_NULL;
	present->location = -1;
	return make_project(make_select(input, (Expr *) present),
						list_make1(convert_to(value, variable->column)),
						list_make1(variable->column));
}

/* The variable, and all that a chain of equations links it with. */
static Bitmapset *
linked_variables(const Calculus *calculus, int number, Bitmapset *seen)
{
	const Bitmapset *equals = variable_at(calculus, number)->equals;

	seen = bms_add_member(seen, number);
	for (int other = -1; (other = bms_next_member(equals, other)) >= 0;)
		if (!bms_is_member(other, seen))
			seen = linked_variables(calculus, other, seen);
	return seen;
}

static bool
fits(const Calculus *calculus, Column *column, const Variable *variable)
{
	Column *common =
		common_column(calculus->binder, list_make2(variable->column, column), -1);

	return common && getBaseType(common->type) == getBaseType(variable->column->type);
}

/*
 * All values of its type in the relations named or, for a variable that is known
 * to be restricted, just those of the columns that can restrict it.
 */
static Table
domain_of(Calculus *calculus, int number, bool restricted)
{
	const Variable *variable = variable_at(calculus, number);
	Bitmapset *linked = linked_variables(calculus, number, NULL);
	List *occurrences = NIL;
	Rel *values = NULL;
	ListCell *lc;

	for (int i = -1; (i = bms_next_member(linked, i)) >= 0;)
	{
		CHECK_FOR_INTERRUPTS();
		occurrences =
			list_concat_unique_ptr(occurrences, variable_at(calculus, i)->occurrences);
		foreach(lc, variable_at(calculus, i)->constants)
		{
			Expr *value =
				bind_constant(calculus->binder, lfirst(lc), variable->column->type);

			if (fits(calculus, column_of_expr("constant", value), variable))
				values = unite(values, column_values(calculus, relation_of(no_context),
													 value, variable));
		}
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
	if (values == NULL)
		values = make_values(list_make1(variable->column), NIL);
	return (Table){values, list_make1_int(number)};
}

/* The table, with every value for each of the variables that it lacks. */
static Table
cover(Calculus *calculus, Table table, const Bitmapset *variables, const Logic *logic)
{
	for (int i = -1; (i = bms_next_member(variables, i)) >= 0;)
		if (!list_member_int(table.variables, i))
			table = join_tables(
				table, JOIN_INNER,
				domain_of(calculus, i, bms_is_member(i, logic->restricted)), logic);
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
	Rel *table = use_of(atom->table);
	Table result = {make_project(table, NIL, NIL), NIL};
	List *tests = NIL;

	for (int i = 0; i < list_length(atom->arguments); i++)
	{
		const Argument *argument = list_nth(atom->formula->arguments, i);
		int number = list_nth_int(atom->arguments, i);
		int earlier = position_in(result.variables, number);
		Var *var = column_var(table->columns, i);
		Column *column =
			argument->variable ? variable_at(calculus, number)->column : NULL;

		if (argument->constant)
			tests =
				lappend(tests, compare(calculus, "=", (Expr *) var,
									   bind_constant(calculus->binder,
													 argument->constant, var->vartype),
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

/* One side of a comparison, or NULL if it is a variable that the table lacks. */
static Expr *
side_value(Calculus *calculus, const Logic *logic, int side, Table table)
{
	const Argument *argument = list_nth(logic->formula->arguments, side);
	int other = list_nth_int(logic->arguments, 1 - side);
	int position = position_in(table.variables, list_nth_int(logic->arguments, side));

	if (argument->constant)
		return bind_constant(calculus->binder, argument->constant,
							 other == NO_VARIABLE
								 ? TEXTOID
								 : variable_at(calculus, other)->column->type);
	return position < 0 ? NULL
						: (Expr *) column_var(relation_of(table)->columns, position);
}

static Expr *
comparison_test(Calculus *calculus, const Logic *logic, Table table)
{
	return compare(calculus, logic->formula->comparison,
				   side_value(calculus, logic, 0, table),
				   side_value(calculus, logic, 1, table), logic->formula->location);
}

/* x = y gives x the value of y, if only y has one. */
static Table
copy_value(Calculus *calculus, const Logic *logic, int side, Table table)
{
	int number = list_nth_int(logic->arguments, side);
	Expr *value = side_value(calculus, logic, 1 - side, table);
	const Variable *variable;
	Rel *input;

	if (value == NULL || side_value(calculus, logic, side, table) != NULL)
		return table;
	variable = variable_at(calculus, number);
	if (!fits(calculus, column_of_expr("value", value), variable))
		return table;
	input = relation_of(table);
	return (Table){make_project(input,
								lappend(all_vars(input->columns),
										convert_to(value, variable->column)),
								lappend(list_copy(input->columns), variable->column)),
				   lappend_int(list_copy(table.variables), number)};
}

static Table
satisfy_comparison(Calculus *calculus, const Logic *logic, Table table)
{
	for (int side = 0; side < 2 && is_equation(logic); side++)
		table = copy_value(calculus, logic, side, table);
	table = cover(calculus, table, logic->free, logic);
	return (Table){spelled(make_select(relation_of(table),
									   comparison_test(calculus, logic, table)),
						   logic),
				   table.variables};
}

/* -------------------------------------------------------------- connectives */

static bool
needs_no_context(const Logic *logic)
{
	return bms_is_subset(logic->free, logic->restricted);
}

/* How soon a conjunct should be taken; INT_MAX if it would need a domain. */
static int
urgency(const Logic *logic, const Bitmapset *bound)
{
	FormulaKind kind = logic->formula->kind;

	if (kind != FORMULA_COMPARE && kind != FORMULA_NOT && needs_no_context(logic))
		return bms_overlap(logic->free, bound) ? 0 : 1;
	if (kind == FORMULA_COMPARE && bms_is_subset(logic->free, bound))
		return 2;
	if (is_equation(logic) && bms_overlap(logic->free, bound))
		return 3;
	for (int i = -1; (i = bms_next_member(logic->free, i)) >= 0;)
		if (!bms_is_member(i, bound) && !bms_is_member(i, logic->restricted))
			return INT_MAX;
	return 3;
}

/* Where no conjunct can be taken, one more variable is given a domain. */
static Table
widen(Calculus *calculus, const Logic *conjunction, Table table)
{
	Bitmapset *unbound =
		bms_difference(conjunction->free, position_set(table.variables));
	Bitmapset *unrestricted = bms_difference(unbound, conjunction->restricted);
	int number =
		bms_next_member(bms_is_empty(unrestricted) ? unbound : unrestricted, -1);

	return cover(calculus, table, bms_make_singleton(number), conjunction);
}

static Table
satisfy_all(Calculus *calculus, const Logic *logic, Table table)
{
	List *pending = list_copy(logic->parts);

	while (pending != NIL)
	{
		Bitmapset *bound = position_set(table.variables);
		Logic *next = NULL;
		int best = INT_MAX;
		ListCell *lc;

		foreach(lc, pending)
		{
			if (urgency(lfirst(lc), bound) < best)
				best = urgency(next = lfirst(lc), bound);
		}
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
subtract(Table context, Table excluded, bool in_context, const Logic *logic)
{
	Rel *all = relation_of(context);

	if (!in_context)
		return join_tables(context, JOIN_ANTI, excluded, logic);
	return (Table){
		spelled(make_rel(REL_DIFFERENCE,
						 list_make2(all, restrict_to(excluded, context.variables).rel),
						 all->columns),
				logic),
		context.variables};
}

static Table
satisfy_not(Calculus *calculus, const Logic *logic, Table context)
{
	const Logic *part = linitial(logic->parts);
	bool in_context = !needs_no_context(part);
	BooleanTest *fails;

	context = cover(calculus, context, logic->free, logic);
	if (part->formula->kind != FORMULA_COMPARE)
		return subtract(context,
						satisfy(calculus, part, in_context ? context : no_context),
						in_context, logic);
	fails = makeNode(BooleanTest);
	fails->arg = comparison_test(calculus, part, context);
	fails->booltesttype = IS_NOT_TRUE;
	fails->location = -1;
	return (Table){make_select(relation_of(context), (Expr *) fails),
				   context.variables};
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

	if (formula->kind == FORMULA_EXISTS)
		return restrict_to(all, kept);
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
	bool in_context = !bms_is_subset(logic->free, body->restricted);

	context = cover(calculus, context, logic->free, logic);
	if (logic->formula->modulus == 0)
		return context;
	return subtract(
		context,
		satisfy_exists(calculus, logic, in_context ? context : no_context, true),
		in_context, logic);
}

/* The assignments that extend one of the context, and make the formula true. */
static Table
satisfy(Calculus *calculus, const Logic *logic, Table context)
{
	FormulaKind kind = logic->formula->kind;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (kind == FORMULA_COMPARE)
		return satisfy_comparison(calculus, logic, context);
	if (kind == FORMULA_NOT)
		return satisfy_not(calculus, logic, context);
	if (context.rel && needs_no_context(logic))
		return join_tables(context, JOIN_INNER, satisfy(calculus, logic, no_context),
						   logic);
	if (kind == FORMULA_ATOM)
		return satisfy_atom(calculus, logic);
	if (kind == FORMULA_AND)
		return satisfy_all(calculus, logic, context);
	if (kind == FORMULA_OR)
		return satisfy_any(calculus, logic, context);
	if (holds_for_none(logic->formula) && !bms_is_empty(logic->free))
		return satisfy_count_of_none(calculus, logic, context);
	return satisfy_exists(calculus, logic, context, false);
}

void
bind_calculus(Binder *binder, const Formula *formula, List *head, BoundQuery *query)
{
	Calculus calculus = {binder};
	Logic *logic = resolve_formula(&calculus, formula, head);
	Table answer = cover(&calculus, satisfy(&calculus, logic, no_context),
						 all_positions(head), logic);

	check_result_width(binder, list_length(head), formula->location);
	query->root =
		read_as_sets(restrict_to(answer, position_range(0, list_length(head))).rel);
}

/* A rule of Datalog is safe, and so needs no active domain. */
Operand
bind_datalog_rule(Binder *binder, const Algebra *rule)
{
	Calculus calculus = {binder};
	List *numbers;
	Table body =
		satisfy(&calculus, resolve_rule(&calculus, rule, &numbers), no_context);
	Rel *head = make_project(relation_of(body), NIL, NIL);
	ListCell *lc, *number;

	forboth(lc, rule->head, number, numbers)
	{
		const Argument *argument = lfirst(lc);
		Expr *value =
			argument->constant
				? bind_constant(binder, argument->constant, TEXTOID)
				: (Expr *) column_var(only_input(head)->columns,
									  position_in(body.variables, lfirst_int(number)));
		const char *name = argument->constant
							   ? psprintf("column%d", foreach_current_index(lc) + 1)
							   : variable_at(&calculus, lfirst_int(number))->name->text;

		add_target(head, value, column_of_expr(name, value));
	}
	return (Operand){head, named_columns(head->columns).fields};
}
