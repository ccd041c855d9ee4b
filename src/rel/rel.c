/*
 * rel.c
 *	  Nodes of the typed tree.
 */
#include "postgres.h"

#include "rel/rel.h"

Rel *
make_rel(RelKind kind, Rel *left, Rel *right, List *columns)
{
	Rel *rel = palloc0(sizeof(Rel));

	rel->kind = kind;
	rel->columns = columns;
	rel->location = -1;
	rel->left = left;
	rel->right = right;
	return rel;
}

Rel *
make_project(Rel *input, List *targets, List *columns)
{
	Rel *rel = make_rel(REL_PROJECT, input, NULL, columns);

	rel->targets = targets;
	return rel;
}

Rel *
keep_columns(Rel *input, const List *positions)
{
	if (equal(positions, position_range(0, list_length(input->columns))))
		return input;
	return make_project(input, vars_at(input->columns, positions),
						columns_at(input->columns, positions));
}

Rel *
make_select(Rel *input, Expr *condition)
{
	Rel *rel = make_rel(REL_SELECT, input, NULL, input->columns);

	rel->condition = condition;
	return rel;
}

static bool
yields_set(const Rel *rel)
{
	return (rel->kind == REL_UNION && !rel->all) || rel->kind == REL_INTERSECT ||
		   rel->kind == REL_DIFFERENCE || rel->kind == REL_DIVIDE ||
		   rel->kind == REL_GROUP || rel->kind == REL_COUNT ||
		   rel->kind == REL_DISTINCT;
}

/* It does not look at keys: a bound tree must outlast the dropping of one. */
Rel *
make_distinct(Rel *input)
{
	return yields_set(input) ? input
							 : make_rel(REL_DISTINCT, input, NULL, input->columns);
}

/* All columns of both sides, or those of left for a semijoin or an antijoin. */
Rel *
make_join(Rel *left, JoinType type, Rel *right, Expr *condition)
{
	Rel *rel = make_rel(REL_JOIN, left, right, NIL);

	rel->jointype = type;
	rel->condition = condition;
	rel->columns =
		list_concat_copy(left->columns, emits_pairs(rel) ? right->columns : NIL);
	rel->targets = all_vars(rel->columns);
	return rel;
}

/* Errors about rel will point at what the user wrote for origin. */
Rel *
copy_location(Rel *rel, const Rel *origin)
{
	rel->spelling = origin->spelling;
	rel->location = origin->location;
	return rel;
}

bool
emits_pairs(const Rel *rel)
{
	return rel->kind == REL_JOIN && rel->jointype != JOIN_SEMI &&
		   rel->jointype != JOIN_ANTI;
}

/* The columns that its expressions refer to. */
List *
input_columns(const Rel *rel)
{
	return list_concat_copy(rel->left->columns, rel->right ? rel->right->columns : NIL);
}

/* The columns of its left that a REL_DIVIDE keeps. */
List *
quotient_positions(const Rel *rel)
{
	return list_difference_int(position_range(0, list_length(rel->left->columns)),
							   rel->divisor);
}

/* A grouping's groups and aggregates, with all Vars referring to its input. */
List *
group_outputs(const Rel *rel)
{
	List *outputs = list_copy(rel->groups);
	ListCell *lc;

	foreach(lc, rel->aggregates)
	{
		Aggref *call = copyObject(lfirst_node(Aggref, lc));

		call->aggdirectargs = substitute_columns(call->aggdirectargs, rel->groups);
		outputs = lappend(outputs, call);
	}
	return outputs;
}

/* Conditions on a REL_TABLE's columns, as its quals must have them. */
List *
table_quals(const Rel *table, const List *conditions)
{
	List *attributes = all_vars(table->columns);
	ListCell *var, *attnum;

	forboth(var, attributes, attnum, table->attnums)
		lfirst_node(Var, var)->varattno = lfirst_node(Var, var)->varattnosyn =
			(AttrNumber) lfirst_int(attnum);
	return substitute_columns(conditions, attributes);
}

List *
table_attnums(const Rel *table, const List *positions)
{
	List *attnums = NIL;
	ListCell *lc;

	foreach(lc, positions)
		attnums = lappend_int(attnums, list_nth_int(table->attnums, lfirst_int(lc)));
	return attnums;
}
