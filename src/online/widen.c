/*
 * widen.c
 *	  Passes marks and replicates through a node.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/float.h"
#include "utils/fmgroids.h"

#include "online/formula.h"
#include "online/partials.h"
#include "online/widen.h"
#include "rel/scalars.h"

/* Two such rows side by side still have attribute numbers. */
#define MAX_WIDTH 16000

/* The making of a node that computes its columns. */
typedef struct Widening
{
	Rel *copy;
	List *columns; /* its input_columns() */

	/* By position among the original's input_columns(): */
	List *own;					   /* the Var that stands for it now */
	List *replicates[NREPLICATES]; /* ... and for each replicate */
	List *spreads;
	Bitmapset *unbounded;
} Widening;

Spread *
make_spread(int replicates, int witnesses)
{
	Spread *spread = palloc(sizeof(Spread));

	*spread = (Spread){replicates, witnesses};
	return spread;
}

static Spread *
shift_spread(const Spread *spread, int offset)
{
	if (spread == NULL)
		return NULL;
	return make_spread(
		spread->replicates + (spread->replicates != NO_COLUMN ? offset : 0),
		spread->witnesses + (spread->witnesses != NO_COLUMN ? offset : 0));
}

static Var *
replicate_var(const List *columns, int position, const Spread *spread, int replicate)
{
	return column_var(columns, spread && spread->replicates != NO_COLUMN
								   ? spread->replicates + replicate
								   : position);
}

static int
own_width(const Rel *rel, int side)
{
	return list_length(rel_input(rel, side)->columns);
}

static Rel *
over_wide_inputs(const Rel *rel, const Wide *inputs)
{
	List *rels = NIL;
	Rel *copy;

	for (int side = 0; side < list_length(rel->inputs); side++)
		rels = lappend(rels, inputs[side].rel);
	copy = copy_rel(rel, rels);
	copy->columns = list_copy(rel->columns);
	return copy;
}

static Wide
over_own_columns(const Rel *rel, const Wide *inputs)
{
	List *rels = NIL;

	for (int side = 0; side < list_length(rel->inputs); side++)
		rels = lappend(rels, keep_columns(inputs[side].rel,
										  position_range(0, own_width(rel, side))));
	return (Wide){copy_rel(rel, rels)};
}

/* ------------------------------------------------------- computed columns */

static void
note_input(Widening *widening, const Rel *rel, const Wide *input, int side)
{
	int first = input_offset(widening->copy, side);

	for (int i = 0; i < own_width(rel, side); i++)
	{
		Spread *spread = shift_spread(spread_of(input, i), first);

		if (bms_is_member(i, input->unbounded))
			widening->unbounded =
				bms_add_member(widening->unbounded, list_length(widening->own));
		widening->own =
			lappend(widening->own, column_var(widening->columns, first + i));
		widening->spreads = lappend(widening->spreads, spread);
		for (int r = 0; r < NREPLICATES; r++)
			widening->replicates[r] =
				lappend(widening->replicates[r],
						replicate_var(widening->columns, first + i, spread, r));
	}
}

static Widening
begin_widening(const Rel *rel, const Wide *inputs)
{
	Widening widening = {over_wide_inputs(rel, inputs)};

	widening.columns = input_columns(widening.copy);
	for (int side = 0; side < list_length(rel->inputs); side++)
		note_input(&widening, rel, &inputs[side], side);
	return widening;
}

static List **
outputs_of(Rel *rel)
{
	if (rel->kind == REL_GROUP)
		return &as_group(rel)->aggregates;
	return rel->kind == REL_JOIN ? &as_join(rel)->targets : &as_project(rel)->targets;
}

/* Returns its position. */
static int
add_output(Rel *rel, Expr *expr)
{
	if (list_length(rel->columns) == MAX_WIDTH)
		ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
				errmsg("cannot estimate so many aggregates at once"),
				errdetail("The limit is about %d counts or sums.",
						  MAX_WIDTH / (NREPLICATES + 4) / 100 * 100));
	*outputs_of(rel) = lappend(*outputs_of(rel), expr);
	rel->columns = lappend(rel->columns, column_of_expr("further", expr));
	return list_length(rel->columns) - 1;
}

/* Direct arguments refer to the groups, and stay. */
static Expr *
over_columns(const Expr *expr, const List *columns)
{
	Expr *copy = substitute_columns(expr, columns);

	if (IsA(copy, Aggref))
		((Aggref *) copy)->aggdirectargs = ((const Aggref *) expr)->aggdirectargs;
	return copy;
}

static int
add_replicates(Widening *widening, const Expr *expr)
{
	int first = list_length(widening->copy->columns);

	for (int r = 0; r < NREPLICATES; r++)
		add_output(widening->copy, over_columns(expr, widening->replicates[r]));
	return first;
}

/* A value has those of its weakest part, and an aggregate those of all its rows. */
static int
add_witnesses(Widening *widening, const Expr *expr, const List *positions)
{
	MinMaxExpr *least = makeNode(MinMaxExpr);
	Expr *count;
	Aggref *sum;

	least->minmaxtype = FLOAT8OID;
	least->op = IS_LEAST;
	least->args = vars_at(widening->columns, positions);
	count = list_length(positions) > 1 ? (Expr *) least : linitial(least->args);
	if (!IsA(expr, Aggref))
		return add_output(widening->copy, count);
	sum = make_aggregate_call(F_SUM_FLOAT8, FLOAT8OID, count);
	sum->aggfilter = ((const Aggref *) expr)->aggfilter;
	return add_output(widening->copy, (Expr *) sum);
}

/* An aggregate of exact values is uncertain too, since rows may be missing. */
static Spread *
add_spread(Widening *widening, const Expr *expr)
{
	Bitmapset *used = expr_positions(expr);
	bool has_spread =
		IsA(expr, Aggref) && !aggregate_only_collects((const Aggref *) expr);
	bool has_replicates = false;
	List *witnesses = NIL;
	Spread added;

	for (int i = -1; (i = bms_next_member(used, i)) >= 0;)
	{
		const Spread *spread = list_nth(widening->spreads, i);

		has_spread |= spread != NULL;
		has_replicates |= spread && spread->replicates != NO_COLUMN;
		if (spread && spread->witnesses != NO_COLUMN)
			witnesses = list_append_unique_int(witnesses, spread->witnesses);
	}
	if (!has_spread || bms_overlap(used, widening->unbounded) ||
		expression_returns_set((Node *) expr) ||
		contain_volatile_functions((Node *) expr))
		return NULL;
	added.replicates = has_replicates ? add_replicates(widening, expr) : NO_COLUMN;
	added.witnesses = witnesses ? add_witnesses(widening, expr, witnesses) : NO_COLUMN;
	return make_spread(added.replicates, added.witnesses);
}

/* A join computes nothing but the shared column of an outer join, which is a key. */
static Wide
widen_targets(const Rel *rel, const Wide *inputs)
{
	Widening widening = begin_widening(rel, inputs);
	Wide wide = {widening.copy};
	List *targets = rel_expressions(rel, ROLE_TARGET);
	ListCell *lc;

	*outputs_of(wide.rel) = substitute_columns(targets, widening.own);
	if (rel->kind == REL_JOIN)
		as_join(wide.rel)->condition =
			substitute_columns(as_join(rel)->condition, widening.own);
	foreach(lc, targets)
		wide.spreads =
			lappend(wide.spreads, rel->kind != REL_JOIN || IsA(lfirst(lc), Var)
									  ? add_spread(&widening, lfirst(lc))
									  : NULL);
	for (int side = 0; side < list_length(rel->inputs); side++)
	{
		int last =
			input_offset(wide.rel, side) + list_length(inputs[side].rel->columns) - 1;

		if (inputs[side].is_marked)
			add_output(wide.rel, (Expr *) column_var(widening.columns, last));
		wide.is_marked |= inputs[side].is_marked;
	}
	return wide;
}

static Wide
widen_grouping(const Rel *rel, const Wide *input)
{
	Widening widening = begin_widening(rel, input);
	Wide wide = {widening.copy};
	ListCell *lc;

	as_group(wide.rel)->aggregates = list_copy(as_group(rel)->aggregates);
	foreach(lc, as_group(rel)->groups)
		wide.spreads = lappend(wide.spreads, NULL);
	foreach(lc, as_group(rel)->aggregates)
		wide.spreads = lappend(wide.spreads, add_spread(&widening, lfirst(lc)));
	return wide;
}

/* ------------------------------------------------------------- whole rows */

static Wide
pass_rows(const Rel *rel, const Wide *input)
{
	Wide wide = *input;

	wide.rel = over_wide_inputs(rel, input);
	wide.rel->columns = list_concat(
		wide.rel->columns, list_copy_tail(input->rel->columns, own_width(rel, 0)));
	return wide;
}

/* Of rows that are equal in their own columns, the first stays. */
static Wide
widen_distinct(const Rel *rel, const Wide *input)
{
	Rel *first = make_first(input->rel, position_range(0, own_width(rel, 0)), NIL);

	return (Wide){copy_location(first, rel), input->spreads};
}

/* The number moves in front of the further columns. */
static Wide
widen_rank(const Rel *rel, const Wide *input)
{
	int nown = own_width(rel, 0);
	int number = list_length(input->rel->columns);
	Rel *copy = over_wide_inputs(rel, input);
	List *order = lappend_int(position_range(0, nown), number);
	List *spreads = NIL;

	copy->columns = lappend(list_copy(input->rel->columns), llast(rel->columns));
	for (int i = 0; i < nown; i++)
		spreads = lappend(spreads, shift_spread(spread_of(input, i), 1));
	return (Wide){
		keep_columns(copy, list_concat(order, position_range(nown, number - nown))),
		lappend(spreads, NULL)};
}

static Expr *
witnesses_of(const Wide *input, int position)
{
	const Spread *spread = spread_of(input, position);
	double all = bms_is_member(position, input->unbounded) ? 0 : get_float8_infinity();

	if (spread && spread->witnesses != NO_COLUMN)
		return (Expr *) column_var(input->rel->columns, spread->witnesses);
	return (Expr *) makeConst(FLOAT8OID, -1, InvalidOid, sizeof(float8),
							  Float8GetDatum(all), false, true);
}

/* Gives an operand of a union replicates and witnesses for that column. */
static Spread *
add_full_spread(Rel *operand, const Wide *input, int position)
{
	int first = list_length(operand->columns);

	for (int r = 0; r < NREPLICATES; r++)
		add_output(operand, (Expr *) replicate_var(input->rel->columns, position,
												   spread_of(input, position), r));
	return make_spread(first, add_output(operand, witnesses_of(input, position)));
}

static Wide
widen_union(const Rel *rel, const Wide *inputs)
{
	int nown = list_length(rel->columns);
	Wide wide = {over_wide_inputs(rel, inputs)};

	for (int side = 0; side < 2; side++)
	{
		Rel *operand =
			project_onto(inputs[side].rel, first_vars(inputs[side].rel->columns, nown));

		wide.spreads = NIL;
		for (int i = 0; i < nown; i++)
			wide.spreads = lappend(wide.spreads,
								   spread_of(&inputs[0], i) || spread_of(&inputs[1], i)
									   ? add_full_spread(operand, &inputs[side], i)
									   : NULL);
		set_input(wide.rel, side, operand);
	}
	for (int i = nown; i < list_length(left_input(wide.rel)->columns); i++)
	{
		Column *column = column_at(left_input(wide.rel)->columns, i);

		wide.rel->columns =
			lappend(wide.rel->columns,
					make_column(column->name, column->type, -1, column->collation));
	}
	return wide;
}

static bool
has_further_columns(const Rel *rel, const Wide *inputs)
{
	for (int side = 0; side < list_length(rel->inputs); side++)
		if (inputs[side].is_marked || inputs[side].spreads != NIL)
			return true;
	return false;
}

Wide
widen(const Rel *rel, const Wide *inputs)
{
	if (!has_further_columns(rel, inputs))
		return over_own_columns(rel, inputs);
	switch (rel->kind)
	{
		case REL_SELECT:
		case REL_RENAME:
		case REL_LIMIT:
			return pass_rows(rel, inputs);
		case REL_PROJECT:
		case REL_JOIN:
			return widen_targets(rel, inputs);
		case REL_GROUP:
			return widen_grouping(rel, inputs);
		case REL_DISTINCT:
			return widen_distinct(rel, inputs);
		case REL_RANK:
			return widen_rank(rel, inputs);
		case REL_UNION:
			if (is_bag_union(rel))
				return widen_union(rel, inputs);
			break;
		case REL_TABLE:
		case REL_VALUES:
		case REL_KEPT:
		case REL_WORKING:
		case REL_NATIVE:
		case REL_COUNT:
		case REL_LOOP:
		case REL_DIVIDE:
		case REL_INTERSECT:
		case REL_DIFFERENCE:
			break;
	}
	return over_own_columns(rel, inputs);
}
