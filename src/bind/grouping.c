/*
 * grouping.c
 *	  Binds a grouping: the groups, the aggregates, and expressions around those.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "bind/scope.h"
#include "rel/lists.h"

typedef struct Grouping
{
	Binder *binder;
	const Operand *input;
	Rel *rel;
} Grouping;

static Node *over_groups(Node *node, Grouping *grouping);

/* The aggregate's position among the columns of the REL_GROUP. */
static int
add_aggregate(Grouping *grouping, const Aggref *written)
{
	Rel *rel = grouping->rel;
	Aggref *call = copyObjectImpl(written);
	int position;

	call->aggdirectargs = (List *) over_groups((Node *) call->aggdirectargs, grouping);
	position = list_position(as_group(rel)->aggregates, (Node *) call);
	if (position < 0 || contain_volatile_functions((Node *) call))
	{
		position = list_length(as_group(rel)->aggregates);
		check_aggregates(grouping->binder, position + 1, call->location);
		as_group(rel)->aggregates = lappend(as_group(rel)->aggregates, call);
		rel->columns = lappend(
			rel->columns, column_of_expr(get_func_name(call->aggfnoid), (Expr *) call));
	}
	return list_length(as_group(rel)->groups) + position;
}

static void
refuse_ungrouped(const Grouping *grouping, const Var *var)
{
	const char *name =
		column_at(grouping->input->rel->columns, var_position(var))->name;

	ereport(
		ERROR, errcode(ERRCODE_GROUPING_ERROR),
		errmsg("column \"%s\" is neither a grouping column nor inside an aggregate",
			   name),
		errhint("Add it to the groups, before a semicolon, or write an aggregate such "
				"as min(%s).",
				name),
		binder_errposition(grouping->binder, var->location));
}

/* The expression in terms of the REL_GROUP's own columns. */
static Node *
over_groups(Node *node, Grouping *grouping)
{
	int position;

	if (node == NULL)
		return NULL;
	position = IsA(node, Aggref) ? add_aggregate(grouping, (Aggref *) node)
			   : IsA(node, Const)
				   ? -1
				   : list_position(as_group(grouping->rel)->groups, node);
	if (position >= 0)
		return (Node *) column_var(grouping->rel->columns, position);
	if (IsA(node, Var))
		refuse_ungrouped(grouping, (Var *) node);
	return expression_tree_mutator(node, over_groups, grouping);
}

/* Where no semicolon says so, what has a column but no aggregate is a group. */
static bool
is_group(const Algebra *algebra, int place, Node *value)
{
	return place < list_length(algebra->groups) ||
		   (algebra->mingled && contain_var_clause(value) &&
			!contain_aggs_of_level(value, 0));
}

static List *
bind_values(Binder *binder, const Operand *input, const List *items, Place place)
{
	List *values = NIL;
	ListCell *lc;

	foreach(lc, items)
	{
		Node *raw = ((Element *) lfirst(lc))->value;

		check_width(binder, list_length(values) + 1, exprLocation(raw));
		values = lappend(values, bind_scalar(binder, input, raw, place));
	}
	return values;
}

/* Returns for each value the Var of its group, or NULL if it is none. */
static List *
add_groups(Grouping *grouping, const Algebra *algebra, const List *items,
		   const List *values)
{
	Operand groups = {make_project(grouping->input->rel, NIL, NIL)};
	List *vars = NIL;

	for (int i = 0; i < list_length(items); i++)
	{
		const Element *item = list_nth(items, i);
		List **columns = &groups.rel->columns;

		vars = lappend(vars, NULL);
		if (!is_group(algebra, i, list_nth(values, i)))
			continue;
		add_item(grouping->binder, grouping->input, item, list_nth(values, i), &groups);
		require_equality(grouping->binder, llast(*columns), exprLocation(item->value));
		llast(vars) = column_var(*columns, list_length(*columns) - 1);
	}
	as_group(grouping->rel)->groups = as_project(groups.rel)->targets;
	grouping->rel->columns = groups.rel->columns;
	return vars;
}

/* The result has its columns in the order written. */
static void
bind_items(Grouping *grouping, const Algebra *algebra, Operand *output)
{
	Binder *binder = grouping->binder;
	List *items = list_concat_copy(algebra->groups, algebra->items);
	List *values = bind_values(binder, grouping->input, algebra->groups, PLACE_VALUE);
	ListCell *item, *value, *var;
	List *vars;

	values = list_concat(
		values, bind_values(binder, grouping->input, algebra->items, PLACE_AGGREGATE));
	vars = add_groups(grouping, algebra, items, values);
	forthree(item, items, value, values, var, vars)
		add_item(binder, grouping->input, lfirst(item),
				 lfirst(var) ? lfirst(var) : over_groups(lfirst(value), grouping),
				 output);
}

Operand
bind_grouping(Binder *binder, const Algebra *algebra, Operand input)
{
	Rel *rel = make_group(input.rel, NIL, NIL, NIL);
	Operand output = {make_project(rel, NIL, NIL)};

	bind_items(&(Grouping){binder, &input, rel}, algebra, &output);
	rel->spelling = algebra->spelling;
	rel->location = algebra->location;
	unnest_grouping(binder, rel);
	if (equal(as_project(output.rel)->targets, all_vars(rel->columns)))
	{
		rel->columns = output.rel->columns;
		output.rel = rel;
	}
	else
		output.rel = unnest_projection(binder, output.rel);
	return output;
}
