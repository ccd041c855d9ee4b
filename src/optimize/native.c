/*
 * native.c
 *	  Has PostgreSQL plan a native part, for just the columns that are needed.
 */
#include "postgres.h"

#include "catalog/pg_proc.h"
#include "optimizer/clauses.h"

#include "optimize/planner.h"
#include "rel/native.h"

/* The columns of its input that it takes to give these of its own. */
Bitmapset *
native_inputs(const Rel *rel, const Bitmapset *columns)
{
	return bms_int_members(bms_union(as_native(rel)->needs, columns),
						   all_positions(input_columns(rel)));
}

/*
 * All of the input's columns, from a tuplestore that has only those at the positions.
 */
static RangeTblEntry *
narrow_input(Rel *input, const List *positions)
{
	List *present = columns_at(input->columns, positions);
	Query *query = select_from_tuplestore(NATIVE_INPUT, present);
	ListCell *lc;

	linitial_node(RangeTblEntry, query->rtable)->enrtuples = estimate_rows(input);
	query->targetList = NIL;
	foreach(lc, null_values(input->columns))
	{
		int position = position_in(positions, foreach_current_index(lc));

		query->targetList = append_target(
			query->targetList,
			position >= 0 ? column_var(present, position) : lfirst(lc), "value");
	}
	return subquery_entry(query);
}

static RangeTblEntry *
input_entry(const Query *query)
{
	RangeTblEntry *entry = linitial(query->rtable);

	return entry->rtekind == RTE_SUBQUERY ? input_entry(entry->subquery) : entry;
}

/* As a subquery, from which PostgreSQL removes the targets that are not wanted. */
static NativePlan *
make_native_plan(const Rel *rel, Bitmapset *columns)
{
	NativePlan *native = palloc(sizeof(NativePlan));
	Query *query = copyObjectImpl(as_native(rel)->query);
	List *positions = position_list(columns);
	List *attnums = NIL;
	ListCell *lc;

	if (rel->inputs != NIL)
		*input_entry(query) =
			*narrow_input(only_input(rel), position_list(native_inputs(rel, columns)));
	foreach(lc, positions)
		attnums = lappend_int(attnums, lfirst_int(lc) + 1);
	native->columns = columns;
	native->parallel_safe = max_parallel_hazard(query) != PROPARALLEL_UNSAFE;
	native->query = select_from_entry(
		subquery_entry(query),
		attribute_targets(attnums, columns_at(rel->columns, positions)));
	native->plan = plan_with_dependencies(copyObjectImpl(native->query));
	return native;
}

const NativePlan *
plan_native(Rel *rel, Bitmapset *columns)
{
	RelNative *native = as_native(rel);

	if (native->plan == NULL || !bms_equal(native->plan->columns, columns))
		native->plan = make_native_plan(rel, columns);
	return native->plan;
}
