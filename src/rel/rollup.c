/*
 * rollup.c
 *	  Computes coarser groupings from finer ones.
 *
 * Grouping sets are groupings of one input with the same aggregates.  If one has all
 * the groups of another and more, the other can add up its subtotals, and need not read
 * the input again.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "rel/dag.h"
#include "rel/lists.h"
#include "rel/rollup.h"
#include "rel/subtotals.h"

typedef struct Member Member;
struct Member
{
	const Rel *rel;
	List *numbers; /* of its groups, in the lattice's list */
	Bitmapset *set;
	Member *finer; /* whose subtotals it adds up, or NULL */
	bool has_coarser;
	Rel *subtotals; /* its groups, and then the lattice's parts; NULL until needed */
};

/* The groupings of one input that have the same aggregates. */
typedef struct Lattice
{
	const List *aggregates;
	List *groups;  /* all that any member has */
	List *members; /* of Member */
} Lattice;

/* ----------------------------------------------------------------- lattices */

static bool
may_roll_up(const Rel *rel)
{
	ListCell *lc;

	if (rel->kind != REL_GROUP || rel_is_volatile(rel) ||
		expression_returns_set((Node *) as_group(rel)->groups))
		return false;
	foreach(lc, as_group(rel)->aggregates)
		if (!has_subtotals(lfirst(lc)))
			return false;
	return true;
}

/* lattices are those of the grouping's input. */
static Lattice *
find_lattice(List **lattices, const Rel *rel)
{
	Lattice *lattice;
	ListCell *lc;

	foreach(lc, *lattices)
		if (equal(((Lattice *) lfirst(lc))->aggregates, as_group(rel)->aggregates))
			return lfirst(lc);
	lattice = palloc0(sizeof(Lattice));
	lattice->aggregates = as_group(rel)->aggregates;
	*lattices = lappend(*lattices, lattice);
	return lattice;
}

static void
join_lattice(Lattice *lattice, Member *member, const Rel *rel)
{
	ListCell *lc;

	member->rel = rel;
	foreach(lc, as_group(rel)->groups)
	{
		lattice->groups = list_append_unique(lattice->groups, lfirst(lc));
		member->numbers =
			lappend_int(member->numbers, list_position(lattice->groups, lfirst(lc)));
	}
	member->set = position_set(member->numbers);
	lattice->members = lappend(lattice->members, member);
}

static int
compare_fineness(const ListCell *a, const ListCell *b)
{
	const Member *first = lfirst(a);
	const Member *second = lfirst(b);
	int difference = bms_num_members(first->set) - bms_num_members(second->set);

	return difference != 0 ? difference : bms_compare(first->set, second->set);
}

/* Each takes the least of those that are finer, as likely to have the fewest rows. */
static void
link_members(Lattice *lattice)
{
	ListCell *lc, *other;

	list_sort(lattice->members, compare_fineness);
	foreach(lc, lattice->members)
	{
		Member *member = lfirst(lc);

		CHECK_FOR_INTERRUPTS();
		for_each_from(other, lattice->members, foreach_current_index(lc) + 1)
		{
			if (bms_subset_compare(member->set, ((Member *) lfirst(other))->set) !=
				BMS_SUBSET1)
				continue;
			member->finer = lfirst(other);
			member->finer->has_coarser = true;
			break;
		}
	}
}

/* By dag_index(). */
static Member *
find_members(const Dag *dag)
{
	Member *members = dag_notes(dag, Member);
	List **lattices = dag_notes(dag, List *);
	ListCell *lc, *lattice;

	foreach(lc, dag->visits)
	{
		const Rel *rel = ((Visit *) lfirst(lc))->rel;

		if (rel->kind == REL_GROUP && dag_shares(dag, only_input(rel)) &&
			may_roll_up(rel))
			join_lattice(find_lattice(&lattices[dag_index(dag, only_input(rel))], rel),
						 &members[foreach_current_index(lc)], rel);
	}
	foreach(lc, dag->visits)
		foreach(lattice, lattices[foreach_current_index(lc)])
			link_members(lfirst(lattice));
	return members;
}

/* ---------------------------------------------------------------- rewriting */

static Rel *
make_subtotals(const Member *member, Rel *input, List *groups, List *calls)
{
	Rel *rel =
		make_group(input, groups, calls,
				   list_truncate(list_copy(member->rel->columns), list_length(groups)));
	ListCell *lc;

	foreach(lc, calls)
		rel->columns =
			lappend(rel->columns,
					column_of_expr(get_func_name(lfirst_node(Aggref, lc)->aggfnoid),
								   lfirst(lc)));
	return copy_location(rel, member->rel);
}

/* finer has the subtotals of member->finer. */
static Rel *
merge_subtotals(const Member *member, Rel *finer, const List *parts)
{
	const List *numbers = member->finer->numbers;
	List *groups = NIL;
	List *calls = NIL;
	ListCell *lc;

	foreach(lc, member->numbers)
		groups = lappend(
			groups, column_var(finer->columns, position_in(numbers, lfirst_int(lc))));
	foreach(lc, parts)
		calls = lappend(
			calls, merging_call(lfirst(lc), column_var(finer->columns,
													   list_length(numbers) +
														   foreach_current_index(lc))));
	return make_subtotals(member, finer, groups, calls);
}

static Rel *
subtotals_of(Member *member, Rel *input, List *parts)
{
	check_stack_depth();
	if (member->subtotals == NULL)
		member->subtotals =
			member->finer
				? merge_subtotals(member, subtotals_of(member->finer, input, parts),
								  parts)
				: make_subtotals(member, input, as_group(member->rel)->groups, parts);
	return member->subtotals;
}

static List *
parts_of_all(const List *calls)
{
	List *parts = NIL;
	ListCell *lc;

	foreach(lc, calls)
		parts = list_concat_unique(parts, parts_of(lfirst(lc)));
	return parts;
}

/* The call's value, where the last columns are the totals of all parts. */
static Expr *
final_value(Aggref *call, const List *parts, const List *columns)
{
	int first = list_length(columns) - list_length(parts);
	List *totals = NIL;
	ListCell *lc;

	foreach(lc, parts_of(call))
		totals = lappend(totals,
						 column_var(columns, first + list_position(parts, lfirst(lc))));
	return value_from_parts(call, totals);
}

static Rel *
from_subtotals(Member *member, Rel *input)
{
	const RelGroup *group = as_group(member->rel);
	List *parts = parts_of_all(group->aggregates);
	Rel *subtotals = subtotals_of(member, input, parts);
	List *targets = first_vars(subtotals->columns, list_length(group->groups));
	ListCell *lc;

	foreach(lc, group->aggregates)
		targets = lappend(targets, final_value(lfirst(lc), parts, subtotals->columns));
	return make_project(subtotals, targets, member->rel->columns);
}

Rel *
roll_up_groups(Rel *root)
{
	Dag *dag = make_dag(root);
	Member *members = find_members(dag);
	ListCell *lc;

	foreach(lc, dag->visits)
	{
		Visit *visit = lfirst(lc);
		Member *member = &members[visit->index];

		visit->result =
			member->finer || member->has_coarser
				? from_subtotals(member, dag_result(dag, only_input(visit->rel)))
				: copy_over_results(dag, visit->rel);
	}
	return dag_result(dag, root);
}
