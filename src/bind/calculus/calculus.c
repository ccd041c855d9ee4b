/*
 * calculus.c
 *	  Takes a query or a rule through the steps, and adds its head.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "parser/parse_target.h"

#include "bind/calculus/logic.h"
#include "bind/scope.h"
#include "rel/distinct.h"

static Bitmapset *
head_variables(const Calculus *calculus)
{
	Bitmapset *variables = NULL;
	ListCell *lc;

	foreach(lc, calculus->head)
		variables =
			bms_join(variables, position_set(((Scalar *) lfirst(lc))->variables));
	return variables;
}

/* As in a projection, but a rule's constants go by their positions. */
static const char *
item_name(const Calculus *calculus, const Scalar *item, int position)
{
	if (item->name)
		return item->name;
	if (item->variable != NO_VARIABLE)
		return variable_at(calculus, item->variable)->label;
	return calculus->binder->lexer->in_datalog ? psprintf("column%d", position + 1)
											   : FigureColname(item->raw);
}

static Rel *
project_head(const Calculus *calculus, Table answer)
{
	Rel *head = make_project(answer.rel, NIL, NIL);
	ListCell *lc;

	foreach(lc, calculus->head)
	{
		Scalar *item = lfirst(lc);
		Expr *value = calculus->binder->lexer->in_datalog && is_constant(item)
						  ? bind_constant(calculus->binder, item->raw, TEXTOID)
						  : scalar_over(calculus, item, answer.variables);

		add_target(head, value,
				   column_of_expr(item_name(calculus, item, foreach_current_index(lc)),
								  value));
	}
	return head;
}

/* A head that only lists variables needs no projection of its own. */
static Rel *
query_result(const Calculus *calculus, Table answer)
{
	List *variables = NIL;
	ListCell *lc;

	foreach(lc, calculus->head)
	{
		const Scalar *item = lfirst(lc);

		if (item->name || item->variable == NO_VARIABLE)
			return project_head(calculus, answer);
		variables = lappend_int(variables, item->variable);
	}
	return restrict_to(answer, variables).rel;
}

void
bind_calculus(Binder *binder, const Formula *formula, List *head, BoundQuery *query)
{
	Calculus calculus = {binder};
	Logic *logic = resolve_query(&calculus, formula, head);
	Table answer;

	expand_tuples(&calculus, logic);
	check_result_width(binder, list_length(calculus.head), formula->location);
	link_variables(&calculus, logic);
	type_variables(&calculus);
	assess_formula(&calculus, logic);
	keep_nulls_apart(&calculus, logic);
	answer = satisfy_formula(&calculus, logic, head_variables(&calculus));
	query->root = read_as_sets(query_result(&calculus, answer));
}

/* This comes before the types, since an unsafe variable often has none. */
static void
require_safe_rule(const Calculus *calculus, Logic *body)
{
	ListCell *lc;

	assess_formula(calculus, body);
	foreach(lc, calculus->variables)
	{
		const Variable *variable = lfirst(lc);

		if (variable->quantifier == NULL && variable->kind == VARIABLE_DOMAIN &&
			!bms_is_member(foreach_current_index(lc), body->restricted))
			ereport(ERROR, errcode(ERRCODE_INVALID_COLUMN_REFERENCE),
					errmsg("rule is unsafe in its variable \"%s\"", variable->label),
					errdetail("A variable must stand in an atom of the body that is "
							  "not negated, or equal a constant or such a variable."),
					variable->is_computed
						? errhint("To compute new values, use \"recursive\" in the "
								  "algebra.")
						: errhint("Write _ for a column that does not matter. Strings "
								  "take single quotes."),
					binder_errposition(calculus->binder, variable->name->location));
	}
}

/* A rule of Datalog is safe, and so needs no active domain. */
Operand
bind_datalog_rule(Binder *binder, const Algebra *rule)
{
	Calculus calculus = {binder};
	Logic *body = resolve_rule(&calculus, rule);
	Rel *head;

	expand_tuples(&calculus, body);
	link_variables(&calculus, body);
	require_safe_rule(&calculus, body);
	type_variables(&calculus);
	assess_formula(&calculus, body);
	head = project_head(&calculus, satisfy_formula(&calculus, body, NULL));
	return (Operand){head, named_columns(head->columns).fields};
}
