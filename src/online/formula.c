/*
 * formula.c
 *	  Expressions written in our own notation, and the groupings that compute them.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"

#include "bind/bind.h"
#include "online/formula.h"
#include "rel/equality.h"
#include "rel/scalars.h"

static Expr *
bind_formula(const char *symbol, const char *text, List *arguments)
{
	Rel *values = make_values(columns_of_exprs("value", arguments), NIL);
	Rel *rel =
		bind_template(psprintf("\\%s_{%s}($1)", symbol, text), list_make1(values))
			->root;
	Expr *expr = (Expr *) column_var(rel->columns, 0);

	for (; rel->inputs != NIL; rel = only_input(rel))
		expr = substitute_columns(expr, rel_outputs(rel));
	return substitute_columns(expr, arguments);
}

Expr *
formula(const char *text, List *arguments)
{
	return bind_formula("pi", text, arguments);
}

Expr *
group_formula(const char *text, List *arguments)
{
	return bind_formula("gamma", text, arguments);
}

/* Between numbers. */
Expr *
cast_to(Oid type, Expr *value)
{
	if (exprType((Node *) value) == type)
		return value;
	return formula(psprintf("[1]::%s", format_type_be(type)), list_make1(value));
}

Rel *
project_onto(Rel *input, List *exprs)
{
	return make_project(input, exprs, columns_of_exprs("value", exprs));
}

/* Replaces each aggregate by a column of the grouping, which gets it once. */
static Node *
move_aggregates(Node *node, Rel *grouping)
{
	RelGroup *group = as_group(grouping);
	int position = list_length(group->groups);
	ListCell *lc;

	if (node == NULL || !IsA(node, Aggref))
		return expression_tree_mutator(node, move_aggregates, grouping);
	foreach(lc, group->aggregates)
	{
		if (equal(lfirst(lc), node))
			return (Node *) column_var(grouping->columns, position);
		position++;
	}
	group->aggregates = lappend(group->aggregates, node);
	grouping->columns =
		lappend(grouping->columns, column_of_expr("value", (Expr *) node));
	return (Node *) last_var(grouping->columns);
}

Rel *
make_grouping(Rel *input, List *keys)
{
	return make_group(input, keys, NIL, columns_of_exprs("value", keys));
}

List *
aggregate_in(Rel *grouping, List *exprs)
{
	List *keys = first_vars(grouping->columns, list_length(as_group(grouping)->groups));

	return list_concat(keys, (List *) move_aggregates((Node *) exprs, grouping));
}

Rel *
group_onto(Rel *input, List *keys, List *exprs)
{
	Rel *grouping = make_grouping(input, keys);

	return project_onto(grouping, aggregate_in(grouping, exprs));
}

Rel *
make_kept(List **state, List *columns, bool is_set, double rows)
{
	Rel *rel = make_rel(REL_KEPT, NIL, columns);

	*as_kept(rel) = (RelKept){state, is_set, rows};
	return rel;
}

Rel *
join_on_keys(Rel *left, Rel *right, int nkeys)
{
	List *both = list_concat_copy(left->columns, right->columns);
	List *tests = NIL;

	for (int i = 0; i < nkeys; i++)
		tests = lappend(
			tests, make_sameness(column_var(both, i),
								 column_var(both, list_length(left->columns) + i)));
	return make_join(left, JOIN_INNER, right, conjunction_of(tests));
}
