/*
 * locality.c
 *	  Finds the local nodes of a tree, in whose rows all columns are tied together.
 *
 * A degree bound carries over to such a node, and the usual plan serves it.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"

#include "optimize/counting/reading.h"
#include "rel/equality.h"
#include "rel/fallible.h"
#include "rel/keys.h"

typedef struct Range
{
	List *positions;
	Rel *rel;
} Range;

static bool
is_logical(const Rel *rel)
{
	if (rel->kind == REL_PROJECT)
		return !expression_returns_set((Node *) as_project(rel)->targets);
	if (rel->kind == REL_JOIN)
		return !is_padded(rel, 0) && !is_padded(rel, 1);
	if (rel->kind == REL_DIFFERENCE)
		return !as_set_op(rel)->all;
	if (rel->kind == REL_COUNT)
		return rel_is_set(only_input(rel)) &&
			   list_length(rel->columns) < list_length(only_input(rel)->columns);
	return keeps_rows_whole(rel) || is_set_operator(rel);
}

/* A constant beside a column is a product with one row, and is in every row. */
static bool
adds_constant(const Rel *project)
{
	const List *targets = as_project(project)->targets;
	ListCell *lc;

	foreach(lc, expr_positions(targets) ? targets : NIL)
		if (expr_positions(lfirst(lc)) == NULL)
			return true;
	return false;
}

static bool
has_key(const Rel *join)
{
	Equijoin equijoin = split_condition(join);

	return equijoin.key != NIL && (equijoin.residue == NIL || emits_pairs(join));
}

/* Of a logical node.  It is tighter than degree_bound(), as the scales grow with it. */
static double
degree_of(Counting *counting, const Rel *rel)
{
	double first = notes_on(counting, rel_input(rel, 0))->degree;

	/* The bound goes for computed values too. */
	if (rel->kind == REL_PROJECT && !are_all_vars(as_project(rel)->targets))
		return Max(first, counting->planner->settings.max_degree);
	if (rel->kind == REL_UNION)
		return first + notes_on(counting, right_input(rel))->degree;
	return emits_pairs(rel) ? first * notes_on(counting, right_input(rel))->degree
							: first;
}

/* Is it one, perhaps in a wider type? */
bool
is_column(Expr *expr)
{
	return IsA(strip_implicit_coercions((Node *) expr), Var);
}

static bool
rejects_nulls(Expr *conjunct)
{
	const NullTest *test = (const NullTest *) conjunct;
	Expr *left;
	Expr *right;

	if (IsA(test, NullTest))
		return test->nulltesttype == IS_NOT_NULL && is_column(test->arg);
	return is_own_equality(conjunct, &left, &right) && is_column(left) &&
		   is_column(right);
}

/* Of the columns that a logical node's expressions refer to. */
static Bitmapset *
given_not_null(Counting *counting, const Rel *rel)
{
	Bitmapset *columns = bms_copy(notes_on(counting, rel_input(rel, 0))->not_null);
	const Bitmapset *right;

	if (rel->kind != REL_UNION && rel->kind != REL_JOIN)
		return columns;
	right = notes_on(counting, right_input(rel))->not_null;
	if (rel->kind == REL_UNION)
		return bms_int_members(columns, right);
	for (int i = -1; (i = bms_next_member(right, i)) >= 0;)
		columns = bms_add_member(columns, input_offset(rel, 1) + i);
	return columns;
}

/* The same in the rows that it keeps.  rel_not_null() overlooks a domain's test. */
Bitmapset *
inputs_not_null(Counting *counting, const Rel *rel)
{
	bool is_anti = rel->kind == REL_JOIN && as_join(rel)->type == JOIN_ANTI;
	Bitmapset *columns = given_not_null(counting, rel);
	ListCell *lc;

	foreach(lc, is_anti ? NIL : rel_conjuncts(rel))
		if (rejects_nulls(lfirst(lc)))
			columns = bms_join(columns, expr_positions(lfirst(lc)));
	return columns;
}

/* The columns of its first input that it looks at, or that are watched there. */
Bitmapset *
watched_inputs(Counting *counting, const Rel *rel)
{
	Rel *first = rel_input(rel, 0);
	List *tested = rel_expressions(rel, ROLE_CONDITION | ROLE_GROUP);

	if (rel->kind == REL_INTERSECT || rel->kind == REL_DIFFERENCE)
		return all_positions(first->columns);
	return bms_add_members(positions_in_input(rel, expr_positions(tested), 0),
						   notes_on(counting, first)->watched);
}

/* Of the columns that a logical node's expressions refer to. */
static Bitmapset *
constant_inputs(Counting *counting, const Rel *rel)
{
	Bitmapset *columns = NULL;

	for (int side = 0; side < list_length(rel->inputs); side++)
	{
		const Bitmapset *own = notes_on(counting, rel_input(rel, side))->constant;
		int offset = rel->kind == REL_JOIN ? input_offset(rel, side) : 0;

		for (int i = -1; (i = bms_next_member(own, i)) >= 0;)
			columns = bms_add_member(columns, offset + i);
	}
	return columns;
}

static bool
has_constant_key(Counting *counting, const Rel *join)
{
	Equijoin equijoin = split_condition(join);

	for (int side = 0; side < 2 && equijoin.key != NIL; side++)
		if (refers_within(equijoin.sides[side],
						  notes_on(counting, rel_input(join, side))->constant))
			return true;
	return false;
}

static Notes
derive_notes(Counting *counting, const Rel *rel)
{
	Bitmapset *not_null = inputs_not_null(counting, rel);
	Bitmapset *watched = watched_inputs(counting, rel);
	Bitmapset *constant = constant_inputs(counting, rel);
	Notes notes = {rel, .is_logical = true, .degree = degree_of(counting, rel)};
	ListCell *lc;

	notes.is_local = rel->kind == REL_JOIN
						 ? has_key(rel)
						 : rel->kind != REL_PROJECT || !adds_constant(rel);
	foreach(lc, rel->inputs)
		notes.is_local &= notes_on(counting, lfirst(lc))->is_local;
	counting->joins_constant |=
		rel->kind == REL_JOIN && has_constant_key(counting, rel);
	counting->has_risks |= can_fail(rel_expressions(rel, ROLE_ANY));
	notes.is_scan =
		list_length(rel->inputs) == 1 && notes_on(counting, only_input(rel))->is_scan;
	foreach(lc, rel_outputs(rel))
	{
		int position = foreach_current_index(lc);

		if (is_column(lfirst(lc)) && refers_within(lfirst(lc), not_null))
			notes.not_null = bms_add_member(notes.not_null, position);
		if (!notes.is_local && refers_within(lfirst(lc), constant))
			notes.constant = bms_add_member(notes.constant, position);
		if (!notes.is_local && IsA(lfirst(lc), Var) &&
			refers_within(lfirst(lc), watched))
			notes.watched = bms_add_member(notes.watched, position);
	}
	return notes;
}

/* What is not logical is taken for a table, and left to the usual plan to refuse. */
Notes *
notes_on(Counting *counting, Rel *rel)
{
	bool found;
	Notes *notes = hash_search(counting->notes, &rel, HASH_ENTER, &found);

	check_stack_depth();
	if (found)
		return notes;
	if (is_logical(rel))
		*notes = derive_notes(counting, rel);
	else
		*notes =
			(Notes){rel, .is_local = true, .is_scan = true,
					.degree = degree_bound(rel, counting->planner->settings.max_degree),
					.not_null = bms_copy(rel_not_null(rel))};
	if (list_length(rel->columns) <= 1)
		notes->degree = 1;
	return notes;
}

/* ------------------------------------------------------------------ ranges */

/* Without the rows that fail a conjunct which is about its columns alone. */
Rel *
guarded_range(Rel *range, const List *positions, const List *conjuncts)
{
	ListCell *lc;

	foreach(lc, conjuncts)
		if (refers_within(lfirst(lc), position_set(positions)))
			range = make_select(range, renumber_columns(lfirst(lc), positions));
	return range;
}

static Rel *
project_range(Counting *counting, const Rel *rel, const List *positions)
{
	List *outputs = columns_at(rel_outputs(rel), positions);
	List *used = position_list(expr_positions(outputs));
	Rel *range = input_range(counting, rel, used);

	if (range == NULL)
		return NULL;
	if (counting->has_risks && (rel->kind != REL_JOIN || !keeps_unmatched(rel, 0)))
		range = guarded_range(range, used, rel_conjuncts(rel));
	outputs = renumber_columns(outputs, used);
	if (equal(outputs, all_vars(range->columns)))
		return range;
	range = make_project(range, outputs, columns_at(rel->columns, positions));
	return adds_constant(range) ? NULL : range;
}

/*
 * A local tree with at least the rows that the node has in those columns, or NULL if
 * they are not tied together.  A condition on them can be an atom over that.
 */
static Rel *
range_of(Counting *counting, Rel *rel, List *positions)
{
	Notes *notes = notes_on(counting, rel);
	Range *range;
	ListCell *lc;

	spend(counting->diagrams, 1 + list_length(notes->ranges));
	foreach(lc, notes->ranges)
		if (equal(((Range *) lfirst(lc))->positions, positions))
			return ((Range *) lfirst(lc))->rel;
	range = palloc(sizeof(Range));
	range->positions = positions;
	range->rel = notes->is_local ? keep_columns(rel, positions)
								 : project_range(counting, rel, positions);
	notes->ranges = lappend(notes->ranges, range);
	return range->rel;
}

static Rel *
side_range(Counting *counting, const Rel *join, const List *positions, int side)
{
	return range_of(
		counting, rel_input(join, side),
		position_list(positions_in_input(join, position_set(positions), side)));
}

/* Columns of both sides are tied if each is to the key. */
static Rel *
joined_range(Counting *counting, const Rel *join, const List *positions)
{
	List *tests = split_condition(join).tests;
	List *all = position_list(bms_join(expr_positions(tests), position_set(positions)));
	Rel *left = side_range(counting, join, all, 0);
	Rel *right = side_range(counting, join, all, 1);

	if (tests == NIL || left == NULL || right == NULL)
		return NULL;
	return make_project(make_join(left, JOIN_INNER, right,
								  make_ands_explicit(renumber_columns(tests, all))),
						renumber_columns(vars_at(input_columns(join), positions), all),
						columns_at(input_columns(join), positions));
}

static Rel *
united_range(Counting *counting, const Rel *rel, List *positions)
{
	Rel *left = range_of(counting, left_input(rel), positions);
	Rel *right = range_of(counting, right_input(rel), positions);

	if (left == NULL || right == NULL || left == right)
		return left ? right : NULL;
	return make_set_op(REL_UNION, false, left, right,
					   columns_at(rel->columns, positions));
}

/* The same for ascending positions in what a logical node makes its rows of. */
Rel *
input_range(Counting *counting, const Rel *rel, List *positions)
{
	if (positions == NIL)
		return make_empty_row();
	if (rel->kind == REL_UNION)
		return united_range(counting, rel, positions);
	if (rel->kind != REL_JOIN || llast_int(positions) < input_offset(rel, 1))
		return range_of(counting, rel_input(rel, 0), positions);
	if (linitial_int(positions) >= input_offset(rel, 1))
		return side_range(counting, rel, positions, 1);
	return joined_range(counting, rel, positions);
}
