/*
 * whole.c
 *	  Draws a fair sample of the groups, where each one's rows lie together.
 *
 * A group belongs to the unit in which it begins.  The unit's fringe shows which those
 * are, and has the rest of their rows.  So each is found whole, with the same chance,
 * and a grouping above may weigh them as it would a table's rows.
 *
 * What is found so is really a piece: a row that was updated, or that fitted into an
 * earlier page, lies elsewhere.  How much the groups fall short of growing with the
 * pieces tells how many such there are.  WAKE (Sheoran et al., SIGMOD 2023) tells the
 * layouts apart by that growth too.
 */
#include "postgres.h"

#include "online/formula.h"
#include "online/partials.h"
#include "online/scale.h"
#include "optimize/planner.h"
#include "rel/scalars.h"

/*
 * A piece has the keys, the partials, the union of its rows' marks, and their number. A
 * group has the keys, the partials, a subsample, and the number of its pieces.
 */
typedef struct Finder
{
	int nkeys;
	Partials partials;
} Finder;

static List *
partials_of(const Finder *finder, const Rel *rel)
{
	return vars_at(rel->columns,
				   position_range(finder->nkeys, list_length(finder->partials.exprs)));
}

/* Those of a piece or a group: [1] and [2] in a formula. */
static List *
last_two(const Rel *rel)
{
	return list_copy_tail(all_vars(rel->columns), list_length(rel->columns) - 2);
}

static Rel *
select_where(Rel *rel, const char *condition)
{
	return make_select(rel, formula(condition, last_two(rel)));
}

/* Those that begin in a unit, and any others that it shares with an edge. */
static Rel *
find_pieces(const Finder *finder, const Rel *grouping, Rel *input)
{
	List *mark = list_make1(last_var(input->columns));
	List *keys = lappend(list_copy(as_group(grouping)->groups),
						 formula(psprintf("[1] / %d", 1 << ZONE_BITS), mark));
	List *exprs = list_concat_copy(
		finder->partials.exprs,
		list_make2(group_formula("bit_or([1])", mark), group_formula("count(*)", NIL)));
	Rel *pieces = group_onto(input, keys, exprs);
	List *positions = position_range(0, list_length(pieces->columns));

	copy_location(only_input(pieces), grouping);
	pieces =
		select_where(pieces, psprintf("[1] & %d <> 0 and [1] & %d <> %d", ZONE_UNIT,
									  ZONE_BEFORE | ZONE_EDGE, ZONE_BEFORE));
	return keep_columns(pieces, list_delete_int(positions, finder->nkeys));
}

static Rel *
in_zones(Rel *pieces, int zones, int wanted)
{
	return select_where(pieces, psprintf("[1] & %d = %d", zones, wanted));
}

/* Those that were drawn, and have not been cut off. */
static Rel *
uncut(Rel *pieces)
{
	return in_zones(pieces, ZONE_EDGE | ZONE_UNDRAWN, 0);
}

static Rel *
join_pieces(const Finder *finder, Rel *pieces)
{
	Expr *subsample = group_formula(
		psprintf("(sum([1] / %d) %% %d)::int", 1 << ZONE_BITS, NSUBSAMPLES),
		last_two(pieces));
	List *merged = merge_partials(&finder->partials, partials_of(finder, pieces));

	return group_onto(
		uncut(pieces), first_vars(pieces->columns, finder->nkeys),
		list_concat(merged, list_make2(subsample, group_formula("count(*)", NIL))));
}

/* The input begins as a piece or a group does, and ends as a group does. */
static Rel *
finish_rows(const Finder *finder, Rel *input, const char *mark)
{
	List *exprs = first_vars(input->columns, finder->nkeys);
	ListCell *lc;

	foreach(lc, finder->partials.recipes)
		exprs =
			lappend(exprs, follow_recipe(lfirst(lc), partials_of(finder, input), true));
	return project_onto(input, lappend(exprs, formula(mark, last_two(input))));
}

/* weights.c has the reason for the pieces. */
static Rel *
mark_rows(const Finder *finder, Rel *pieces, Rel *groups)
{
	Rel *whole =
		finish_rows(finder, copy_rel(groups, NIL),
					psprintf("case when [2] = 1 then [1] else [1] + %d end", JOINED));
	Rel *parted = finish_rows(
		finder,
		join_on_keys(uncut(pieces), select_where(groups, "[2] > 1"), finder->nkeys),
		psprintf("[1] + %d", PIECE));

	return make_set_op(REL_UNION, true, whole, parted, whole->columns);
}

static Rel *
add_figures(Rel *figures, Rel *input, List *texts)
{
	List *exprs = NIL;
	Rel *more;
	ListCell *lc;

	foreach(lc, texts)
		exprs = lappend(exprs, group_formula(psprintf("coalesce(%s, 0)::float8",
													  (char *) lfirst(lc)),
											 last_two(input)));
	more = group_onto(input, NIL, exprs);
	return figures ? join_on_keys(figures, more, 0) : more;
}

/* Updated rows tend to end up together, in the tail: too few pages to be drawn. */
static Rel *
measure_growth(const Finder *finder, Rel *pieces, Rel *groups)
{
	int zones = ZONE_EDGE | ZONE_TAIL;
	char *cut = psprintf("sum([2]) filter (where [1] & %d <> 0) / sum([2])", ZONE_EDGE);
	Rel *strays =
		join_on_keys(in_zones(copy_rel(pieces, NIL), zones, 0),
					 in_zones(copy_rel(pieces, NIL), zones, ZONE_TAIL), finder->nkeys);
	Rel *figures = add_figures(
		NULL, groups, list_make3("sum([2])", "sum([2] * ([2] - 1)) / 2", "max([2])"));

	figures = add_figures(figures, pieces, list_make1(cut));
	return add_figures(figures, strays, list_make1("count(*)"));
}

/* What stays are rows of the grouping, each once. */
Rel *
without_pieces(Rel *marked)
{
	return make_select(marked, formula(psprintf("[1] < %d", PIECE),
									   list_make1(last_var(marked->columns))));
}

Whole
find_whole_groups(Rel *grouping, Rel *input, List **pieces, List **groups)
{
	Finder finder = {list_length(as_group(grouping)->groups),
					 take_apart(as_group(grouping)->aggregates)};
	Whole whole = {find_pieces(&finder, grouping, input)};
	double rows = estimate_rows(grouping);
	Rel *kept_groups;

	whole.kept = make_kept(pieces, whole.pieces->columns, false, rows);
	whole.groups = join_pieces(&finder, whole.kept);
	kept_groups = make_kept(groups, whole.groups->columns, true, rows);
	whole.rows = mark_rows(&finder, whole.kept, kept_groups);
	whole.growth = measure_growth(&finder, whole.kept, kept_groups);
	return whole;
}
