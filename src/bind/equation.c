/*
 * equation.c
 *	  Makes one loop of recursive definitions, if they have a least solution.
 *
 * Relations that are defined by one another lie in one wide relation.  Its first column
 * says whose row it is.  The others are slots, which members with such a column share.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "bind/scope.h"
#include "bind/views.h"
#include "machine/aggregate.h"
#include "rel/equality.h"
#include "rel/recursion.h"
#include "rel/scalars.h"

/* member = rows, or member = γ keys; extremes (rows). */
typedef struct Equation
{
	View *member;
	List *columns;
	Rel *rows;
	List *extremes; /* of Aggref, for the last columns */
	List *slots;	/* for each column, its position in the wide relation */
} Equation;

typedef struct Wide
{
	List *columns;
	List *extremes;
} Wide;

/* ---------------------------------------------------------------- extremes */

static bool
only_renames(const Rel *rel)
{
	return rel->kind == REL_RENAME ||
		   (rel->kind == REL_PROJECT &&
			equal(as_project(rel)->targets, all_vars(only_input(rel)->columns)));
}

const Rel *
outermost_grouping(const Rel *definition)
{
	while (only_renames(definition) || definition->kind == REL_DISTINCT)
		definition = only_input(definition);
	return definition->kind == REL_GROUP && as_group(definition)->aggregates != NIL &&
				   rel_varies(definition)
			   ? definition
			   : NULL;
}

static void
refuse_aggregate(Binder *binder, const Rel *group, const Aggref *call)
{
	ereport(ERROR, errcode(ERRCODE_INVALID_RECURSION),
			errmsg("cannot recur through aggregate %s in \"%s\"",
				   get_func_name(call->aggfnoid),
				   group->spelling ? group->spelling : rel_noun(group)),
			errdetail("Only the outermost operator of a definition may aggregate, and "
					  "only by a plain min or max."),
			errhint("Aggregate after the recursion, or use \"iterate\"."),
			binder_errposition(binder,
							   call->location >= 0 ? call->location : group->location));
}

/* The same aggregate, of the column that will hold its result. */
static Aggref *
extreme_at(const Aggref *written, const List *columns, int position)
{
	Aggref *call = copyObjectImpl(written);

	call->args = list_make1(
		makeTargetEntry((Expr *) column_var(columns, position), 1, NULL, false));
	call->aggdistinct = NIL;
	call->aggfilter = NULL;
	return call;
}

/* Without groups there is a row even of no rows, and the recursion goes on from it. */
static void
take_extremes(Binder *binder, Equation *equation, const Rel *group)
{
	List *columns = equation->columns;
	List *targets = list_copy(as_group(group)->groups);
	ListCell *lc;

	foreach(lc, as_group(group)->aggregates)
	{
		const Aggref *call = lfirst(lc);
		Expr *value = (Expr *) extreme_argument(call);

		if (value == NULL || getBaseType(exprType((Node *) value)) != call->aggtype)
			refuse_aggregate(binder, group, call);
		value = convert_to(value, column_at(columns, list_length(targets)));
		if (call->aggfilter)
			value = make_case(call->aggfilter, value, NULL);
		equation->extremes = lappend(equation->extremes,
									 extreme_at(call, columns, list_length(targets)));
		targets = lappend(targets, value);
	}
	equation->rows = make_project(only_input(group), targets, columns);
	if (as_group(group)->groups == NIL)
		equation->rows = make_set_op(
			REL_UNION, false, equation->rows,
			make_project(make_empty_row(), null_values(columns), columns), columns);
}

static Equation *
make_equation(Binder *binder, View *member, Rel *definition)
{
	Equation *equation = palloc(sizeof(Equation));

	*equation = (Equation){member, member->bound.rel->columns, definition};
	if (outermost_grouping(definition))
		take_extremes(binder, equation, outermost_grouping(definition));
	return equation;
}

/* ------------------------------------------------------------ monotonicity */

static void
refuse_obstacle(Binder *binder, const Rel *rel, bool is_monotone)
{
	if (rel->kind == REL_GROUP && as_group(rel)->aggregates != NIL)
		refuse_aggregate(binder, rel, linitial(as_group(rel)->aggregates));
	ereport(
		ERROR, errcode(ERRCODE_INVALID_RECURSION),
		rel->spelling ? errmsg("cannot recur through \"%s\"", rel->spelling)
					  : errmsg("cannot recur through the %s", rel_noun(rel)),
		is_monotone
			? errdetail("On bags, each row must add its own rows to the result.")
			: errdetail("More rows of the recursion could take rows from its result."),
		is_monotone ? errhint("Put a delta around the whole definition.")
					: errhint("Apply it after the recursion, or use \"iterate\"."),
		binder_errposition(binder, rel->location));
}

static void
check_equation(Binder *binder, const Equation *equation, bool is_set)
{
	const Rel *obstacle = find_obstacle(equation->rows, RESPONSE_MONOTONE);
	ListCell *lc;

	if (obstacle)
		refuse_obstacle(binder, obstacle, false);
	if (!is_set && (obstacle = find_obstacle(equation->rows, RESPONSE_ADDITIVE)))
		refuse_obstacle(binder, obstacle, true);
	foreach(lc, is_set ? equation->columns : NIL)
		require_equality(binder, lfirst(lc),
						 equation->member->definition->name->location);
}

/* ------------------------------------------------------- the wide relation */

static Oid
slot_aggregate(const List *columns, const List *extremes, int position)
{
	int place = position - (list_length(columns) - list_length(extremes));

	return place < 0 ? InvalidOid : list_nth_node(Aggref, extremes, place)->aggfnoid;
}

/* For the equation's next column.  All keys must have been given theirs first. */
static void
assign_slot(Wide *wide, Equation *equation)
{
	int position = list_length(equation->slots);
	int nkeys = list_length(equation->columns) - list_length(equation->extremes);
	Column *column = column_at(equation->columns, position);
	Oid aggregate = slot_aggregate(equation->columns, equation->extremes, position);
	int slot = 1;

	for (; slot < list_length(wide->columns); slot++)
	{
		const Column *other = column_at(wide->columns, slot);

		if (other->type == column->type && other->typmod == column->typmod &&
			other->collation == column->collation &&
			slot_aggregate(wide->columns, wide->extremes, slot) == aggregate &&
			!list_member_int(equation->slots, slot))
			break;
	}
	equation->slots = lappend_int(equation->slots, slot);
	if (slot < list_length(wide->columns))
		return;
	wide->columns = lappend(wide->columns, column);
	if (position >= nkeys)
		wide->extremes = lappend(
			wide->extremes, extreme_at(list_nth(equation->extremes, position - nkeys),
									   wide->columns, slot));
}

static Wide
assign_slots(const List *equations)
{
	Wide wide = {list_make1(make_column("relation", INT4OID, -1, InvalidOid))};
	ListCell *lc;

	for (int pass = 0; pass < 2; pass++)
	{
		foreach(lc, equations)
		{
			Equation *equation = lfirst(lc);
			int nlater = pass == 0 ? list_length(equation->extremes) : 0;

			while (list_length(equation->slots) + nlater <
				   list_length(equation->columns))
				assign_slot(&wide, equation);
		}
	}
	wide.columns = columns_named_apart(wide.columns);
	return wide;
}

static Expr *
make_tag(int number)
{
	return make_integer(number + 1);
}

static Rel *
widened(const Equation *equation, int number, List *columns)
{
	List *targets = padding_values(columns);
	ListCell *lc;

	linitial(targets) = make_tag(number);
	foreach(lc, equation->slots)
		lfirst(list_nth_cell(targets, lfirst_int(lc))) =
			column_var(equation->rows->columns, foreach_current_index(lc));
	return make_project(equation->rows, targets, columns);
}

static Rel *
narrowed(const Equation *equation, int number, Rel *wide)
{
	Expr *is_own =
		make_equality((Expr *) column_var(wide->columns, 0), make_tag(number));
	Rel *rel = make_project(make_select(wide, is_own),
							vars_at(wide->columns, equation->slots), equation->columns);

	rel->name = equation->member->definition->name->text;
	return rel;
}

/* The definitions point to the stand-ins, and so those change in place. */
static Rel *
solve_together(Binder *binder, const List *equations, RelLoop loop)
{
	Wide wide = assign_slots(equations);
	Rel *first = ((Equation *) linitial(equations))->member->bound.rel;
	char *name = psprintf("%s_etc", first->name);
	Rel *working =
		copy_location(make_working(wide.columns, *as_working(first), name), first);
	Rel *all = NULL;
	ListCell *lc;

	check_width(binder, list_length(wide.columns), first->location);
	foreach(lc, equations)
	{
		const Equation *equation = lfirst(lc);
		Rel *rows = widened(equation, foreach_current_index(lc), wide.columns);

		*equation->member->bound.rel =
			*narrowed(equation, foreach_current_index(lc), working);
		all =
			all ? make_set_op(REL_UNION, !loop.is_set, all, rows, wide.columns) : rows;
	}
	loop.extremes = wide.extremes;
	return copy_location(make_loop(list_make1(all), wide.columns, loop, name), working);
}

static Rel *
solve_alone(const Equation *equation, RelLoop loop)
{
	const Rel *working = equation->member->bound.rel;

	loop.extremes = equation->extremes;
	return copy_location(
		make_loop(list_make1(equation->rows), equation->columns, loop, working->name),
		working);
}

/* ------------------------------------------------------------- the outside */

/* Within bag { }, it is a recursion on sets if each definition removes duplicates. */
static bool
are_sets(Binder *binder, const List *members, const List *definitions)
{
	const Identifier *name = ((View *) linitial(members))->definition->name;
	int nsets = 0;
	ListCell *lc;

	foreach(lc, definitions)
		nsets += !binder->counts || outermost_grouping(lfirst(lc)) ||
				 make_distinct(lfirst(lc)) == lfirst(lc);
	if (nsets > 0 && nsets < list_length(definitions))
		ereport(ERROR, errcode(ERRCODE_INVALID_RECURSION),
				errmsg("recursion of \"%s\" has both sets and bags", name->text),
				errhint("Put a delta around each of its definitions."),
				binder_errposition(binder, name->location));
	return nsets > 0;
}

void
solve_equations(Binder *binder, const List *members, List *definitions)
{
	bool is_set = are_sets(binder, members, definitions);
	RelLoop kind = {is_set ? LOOP_SET : LOOP_BAG, is_set};
	List *equations = NIL;
	Rel *loop;
	ListCell *lc, *definition;

	forboth(lc, members, definition, definitions)
	{
		equations =
			lappend(equations, make_equation(binder, lfirst(lc), lfirst(definition)));
		check_equation(binder, llast(equations), is_set);
		as_working(((View *) lfirst(lc))->bound.rel)->is_set = is_set;
	}
	loop = list_length(equations) == 1 ? solve_alone(linitial(equations), kind)
									   : solve_together(binder, equations, kind);
	foreach(lc, equations)
	{
		const Equation *equation = lfirst(lc);
		Rel *own = list_length(equations) == 1
					   ? loop
					   : narrowed(equation, foreach_current_index(lc), loop);

		equation->member->bound.rel = is_set ? make_distinct(own) : own;
	}
}
