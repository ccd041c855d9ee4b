/*
 * grouping.c
 *	  Binds a grouping: the groups, the aggregates, and expressions around those.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "bind/scope.h"

typedef struct Grouping
{
	Binder *binder;
	const Operand *input;
	Rel *rel;
} Grouping;

static Node *over_groups(Node *node, Grouping *grouping);

static int
find_equal(const List *exprs, const Node *node)
{
	ListCell *lc;

	CHECK_FOR_INTERRUPTS();
	foreach(lc, exprs)
		if (equal(lfirst(lc), node))
			return foreach_current_index(lc);
	return -1;
}

/* The aggregate's position among the columns of the REL_GROUP. */
static int
add_aggregate(Grouping *grouping, const Aggref *written)
{
	Rel *rel = grouping->rel;
	Aggref *call = copyObjectImpl(written);
	int position;

	call->aggdirectargs = (List *) over_groups((Node *) call->aggdirectargs, grouping);
	position = find_equal(as_group(rel)->aggregates, (Node *) call);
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
	position = IsA(node, Aggref)  ? add_aggregate(grouping, (Aggref *) node)
			   : IsA(node, Const) ? -1
								  : find_equal(as_group(grouping->rel)->groups, node);
	if (position >= 0)
		return (Node *) column_var(grouping->rel->columns, position);
	if (IsA(node, Var))
		refuse_ungrouped(grouping, (Var *) node);
	return expression_tree_mutator(node, over_groups, grouping);
}

static void
bind_groups(Grouping *grouping, const List *items, Operand *output)
{
	Binder *binder = grouping->binder;
	ListCell *lc;

	foreach(lc, items)
	{
		const Element *item = lfirst(lc);

		add_item(binder, grouping->input, item,
				 bind_scalar(binder, grouping->input, item->value, PLACE_VALUE),
				 output);
		require_equality(binder, llast(output->rel->columns),
						 exprLocation(item->value));
	}
	as_group(grouping->rel)->groups = as_project(output->rel)->targets;
	grouping->rel->columns = list_copy(output->rel->columns);
	as_project(output->rel)->targets = all_vars(output->rel->columns);
}

Operand
bind_grouping(Binder *binder, const Algebra *algebra, Operand input)
{
	Rel *rel = make_rel(REL_GROUP, list_make1(input.rel), NIL);
	Grouping grouping = {binder, &input, rel};
	Operand output = {make_project(rel, NIL, NIL)};
	ListCell *lc;

	bind_groups(&grouping, algebra->groups, &output);
	foreach(lc, algebra->items)
	{
		const Element *item = lfirst(lc);
		Expr *value = bind_scalar(binder, &input, item->value, PLACE_AGGREGATE);

		add_item(binder, &input, item, (Expr *) over_groups((Node *) value, &grouping),
				 &output);
	}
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
