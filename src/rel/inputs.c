/*
 * inputs.c
 *	  Where a node's inputs have their columns, and what it does with their rows.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "rel/rel.h"

/* The columns that its expressions refer to. */
List *
input_columns(const Rel *rel)
{
	List *columns = NIL;
	ListCell *lc;

	foreach(lc, rel->inputs)
		columns = list_concat(columns, ((Rel *) lfirst(lc))->columns);
	return columns;
}

/* Where an input's columns begin among those. */
int
input_offset(const Rel *rel, int input)
{
	int offset = 0;

	for (int i = 0; i < input; i++)
		offset += list_length(rel_input(rel, i)->columns);
	return offset;
}

/* Where they all are. */
Bitmapset *
input_positions(const Rel *rel, int input)
{
	return bms_add_range(NULL, input_offset(rel, input),
						 input_offset(rel, input + 1) - 1);
}

/* Those of the positions that are an input's, as the input numbers them. */
Bitmapset *
positions_in_input(const Rel *rel, const Bitmapset *positions, int input)
{
	int first = input_offset(rel, input);
	int end = input_offset(rel, input + 1);
	Bitmapset *own = NULL;

	for (int i = first - 1; (i = bms_next_member(positions, i)) >= 0 && i < end;)
		own = bms_add_member(own, i - first);
	return own;
}

/* The same for an expression, or a list of them, that refers to that input alone. */
void *
over_input(const Rel *rel, const void *expr, int input)
{
	return shift_columns(expr, 0, -input_offset(rel, input));
}

/* 0 or 1 if it refers to that side alone, else -1. */
int
side_of(const Rel *join, const void *expr)
{
	int nleft = list_length(left_input(join)->columns);
	Bitmapset *positions = expr_positions(expr);
	int lowest = bms_next_member(positions, -1);
	bool has_right = bms_next_member(positions, nleft - 1) >= 0;

	bms_free(positions);
	if (lowest < 0 || (lowest < nleft && has_right))
		return -1;
	return has_right ? 1 : 0;
}

/* Has the binary operator one operand from each side? */
bool
spans_sides(const Rel *join, const OpExpr *op)
{
	int first = side_of(join, linitial(op->args));

	return first >= 0 && side_of(join, lsecond(op->args)) == 1 - first;
}

/* Does it come from the working rows of a loop that is above it? */
bool
rel_varies(const Rel *rel)
{
	bool varies = rel->kind == REL_WORKING;
	ListCell *lc;

	check_stack_depth();
	if (rel->variation != 0)
		return rel->variation > 0;
	foreach(lc, rel->kind == REL_LOOP ? NIL : rel->inputs)
		varies |= rel_varies(lfirst(lc));
	((Rel *) rel)->variation = varies ? 1 : -1;
	return varies;
}

/* Are its rows some of those of its one input, as they are? */
bool
keeps_rows_whole(const Rel *rel)
{
	return rel->kind == REL_SELECT || rel->kind == REL_RENAME ||
		   rel->kind == REL_DISTINCT;
}

/* Does it deal with each row of its one input on its own? */
bool
is_row_by_row(const Rel *rel)
{
	return rel->kind == REL_SELECT || rel->kind == REL_PROJECT ||
		   rel->kind == REL_RENAME;
}

/* Does it have just one row for each of its input's? */
bool
maps_rows(const Rel *rel)
{
	return rel->kind == REL_RENAME ||
		   (rel->kind == REL_PROJECT &&
			!expression_returns_set((Node *) as_project(rel)->targets));
}

/* Do its inputs' columns stand one below the other, and not side by side? */
bool
is_set_operator(const Rel *rel)
{
	switch (rel->kind)
	{
		case REL_UNION:
		case REL_INTERSECT:
		case REL_DIFFERENCE:
			return true;
		case REL_TABLE:
		case REL_VALUES:
		case REL_KEPT:
		case REL_WORKING:
		case REL_LOOP:
		case REL_SELECT:
		case REL_PROJECT:
		case REL_RENAME:
		case REL_DISTINCT:
		case REL_GROUP:
		case REL_COUNT:
		case REL_NATIVE:
		case REL_LIMIT:
		case REL_RANK:
		case REL_JOIN:
		case REL_DIVIDE:
			break;
	}
	return false;
}

bool
is_bag_union(const Rel *rel)
{
	return rel->kind == REL_UNION && as_set_op(rel)->all;
}

/* Is it a join, but no semijoin or antijoin? */
bool
emits_pairs(const Rel *rel)
{
	return rel->kind == REL_JOIN && as_join(rel)->type != JOIN_SEMI &&
		   as_join(rel)->type != JOIN_ANTI;
}

/* Does the result have the side's rows that lack a partner? */
bool
keeps_unmatched(const Rel *join, int side)
{
	JoinType type = as_join(join)->type;

	return type == JOIN_FULL ||
		   (side == 0 ? type == JOIN_LEFT || type == JOIN_ANTI : type == JOIN_RIGHT);
}

/* May the result have NULLs in place of a row of the side? */
bool
is_padded(const Rel *join, int side)
{
	return emits_pairs(join) && keeps_unmatched(join, 1 - side);
}
