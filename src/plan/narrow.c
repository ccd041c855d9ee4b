/*
 * narrow.c
 *	  A query, cut down to what the statement around it wants of its result.
 *
 * This only puts operators on top of the bound tree.  The optimizer carries them toward
 * the leaves, as it would if the query had been written so.
 */
#include "postgres.h"

#include "optimize/planner.h"
#include "plan/narrow.h"
#include "rel/distinct.h"
#include "rel/lower.h"
#include "rel/verify.h"

bool
can_narrow(const BoundQuery *query)
{
	ListCell *lc;

	if (query->written || query->columns == NIL)
		return false;
	foreach(lc, make_dag(query->root)->visits)
		if (rel_is_volatile(((Visit *) lfirst(lc))->rel))
			return false;
	return true;
}

/* -------------------------------------------------------------- privileges */

/* A leaf asks only for what it reads.  This asks for what the whole query's would. */
Query *
permit_for_whole(const BoundQuery *query)
{
	return permit_for(find_demands(&(Planner){query, {MODEL_DSTJ}},
								   place_distinct(lower_to_rounds(query->root))));
}

/* ---------------------------------------------------------------- extremes */

/* A row that has one aggregate's value in the column that it is of, and else NULLs. */
static Rel *
row_of_extreme(Rel *group, int index, const List *wanted, List *columns)
{
	const Aggref *call = list_nth(as_group(group)->aggregates, index);
	const Var *of = (Var *) linitial_node(TargetEntry, call->args)->expr;
	List *targets = null_values(columns);

	lfirst(list_nth_cell(targets, position_in(wanted, var_position(of)))) =
		column_var(group->columns, index);
	return make_project(group, targets, columns);
}

static Rel *
rows_of_extremes(Rel *input, const Narrowing *narrowing)
{
	Rel *group = make_group(input, NIL, narrowing->extremes, NIL);
	List *columns = NIL;
	Rel *rows;
	ListCell *lc;

	foreach(lc, narrowing->extremes)
		group->columns = lappend(group->columns, column_of_expr("extreme", lfirst(lc)));
	foreach(lc, columns_at(input->columns, narrowing->columns))
	{
		const Column *column = lfirst(lc);

		columns = lappend(
			columns, make_column(column->name, column->type, -1, column->collation));
	}
	rows = row_of_extreme(group, 0, narrowing->columns, columns);
	for (int i = 1; i < list_length(narrowing->extremes); i++)
		rows =
			make_set_op(REL_UNION, true, rows,
						row_of_extreme(group, i, narrowing->columns, columns), columns);
	return rows;
}

/* ------------------------------------------------- order, count and columns */

static void
set_order(BoundQuery *query, const Narrowing *narrowing)
{
	int width = list_length(query->root->columns);
	List *computed = NIL;
	ListCell *expr, *lc;

	query->order = NIL;
	forboth(expr, narrowing->sort_exprs, lc, narrowing->sort_clauses)
	{
		const SortGroupClause *clause = lfirst(lc);
		int position = width + list_length(computed);

		if (IsA(lfirst(expr), Var))
			position = var_position(lfirst(expr));
		else
			computed = lappend(computed, lfirst(expr));
		query->order = lappend(
			query->order, make_ordering(position, clause->sortop, clause->nulls_first));
	}
	query->root = append_columns(query->root, computed, "key");
}

/* Those that only the order needs come last, where they are hidden. */
static void
set_columns(BoundQuery *query, const List *wanted)
{
	List *kept = list_copy(wanted);
	List *order = NIL;
	ListCell *lc;

	foreach(lc, query->order)
	{
		const SortKey *key = lfirst(lc);

		kept = list_append_unique_int(kept, key->column);
		order = lappend(order, make_ordering(position_in(kept, key->column),
											 key->sortop, key->nulls_first));
	}
	query->root = keep_columns(query->root, kept);
	query->columns = columns_at(query->columns, wanted);
	query->order = order;
}

static bool
wants_verdict(const Narrowing *narrowing)
{
	return narrowing->columns == NIL && !narrowing->with_ties &&
		   equal(narrowing->count, make_bigint(1));
}

static void
take_rows(BoundQuery *query, const Narrowing *narrowing)
{
	if (narrowing->sort_exprs != NIL)
		set_order(query, narrowing);
	if (narrowing->count != NULL && !wants_verdict(narrowing))
		query->root =
			make_limit(query->root, (RelLimit){.order = query->order,
											   .count = narrowing->count,
											   .with_ties = narrowing->with_ties});

	/* Rows without columns are all alike. */
	if (narrowing->columns == NIL)
		query->order = NIL;
	set_columns(query, narrowing->columns);
}

const BoundQuery *
narrow_query(const BoundQuery *query, const Narrowing *narrowing)
{
	BoundQuery *narrow = palloc(sizeof(BoundQuery));

	*narrow = *query;
	narrow->sql = NULL;
	narrow->in_bag = !wants_verdict(narrowing);
	if (query->permit == NULL &&
		list_length(narrowing->columns) < list_length(query->columns))
		narrow->permit = permit_for_whole(query);
	narrow->root = select_all_of(query->root, narrowing->conditions);
	if (narrowing->extremes == NIL)
		take_rows(narrow, narrowing);
	else
	{
		narrow->root = rows_of_extremes(narrow->root, narrowing);
		narrow->columns = narrow->root->columns;
		narrow->order = NIL;
	}
	narrow->root = verified(narrow->root, narrow->root->columns, "narrowing");
	return narrow;
}

/* ------------------------------------------------------------------ as nodes */

List *
narrowing_to_nodes(const Narrowing *narrowing)
{
	return list_make5(narrowing->conditions, narrowing->extremes,
					  list_make2(narrowing->sort_exprs, narrowing->sort_clauses),
					  list_make2(narrowing->count, makeBoolean(narrowing->with_ties)),
					  narrowing->columns);
}

Narrowing *
narrowing_from_nodes(const List *nodes)
{
	Narrowing *narrowing = palloc(sizeof(Narrowing));
	const List *order = lthird(nodes);
	const List *limit = lfourth(nodes);

	*narrowing = (Narrowing){.conditions = linitial(nodes),
							 .extremes = lsecond(nodes),
							 .sort_exprs = linitial(order),
							 .sort_clauses = lsecond(order),
							 .count = linitial(limit),
							 .with_ties = boolVal(lsecond(limit)),
							 .columns = llast(nodes)};
	return narrowing;
}
