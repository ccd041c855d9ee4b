/*
 * totals.c
 *	  Computes the totals over the same tables in one pass.
 *
 * A total is a grouping without groups, as most scalar subqueries are.  Those that
 * differ only in their aggregates, and in conditions on single tables, become one whose
 * aggregates have these conditions as filters.  It reads the rows that any of them
 * wants.  Only conditions that cannot fail take part, as each meets the others' rows.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"

#include "optimize/logic/exprset.h"
#include "optimize/planner.h"
#include "rel/fallible.h"

/*
 * Until they are merged, each table has a position for every attribute it might have.
 */
#define STRIDE MaxHeapAttributeNumber
#define MAX_TABLES (PG_INT16_MAX / STRIDE)

/* Each is tried on the rows of all the others. */
#define MAX_AGGREGATES 64

typedef struct Total
{
	const Rel *rel;
	List *tables;		   /* of Rel */
	List *links;		   /* the conjuncts that are not about one table */
	List *own[MAX_TABLES]; /* those that are */
	Bitmapset *restricted; /* the positions in those */
	List *calls;
} Total;

/* Totals that become one. */
typedef struct Merger
{
	List *members;
	int ncalls;
} Merger;

/* ------------------------------------------------------------ taking apart */

static List *
add_table(Total *total, Rel *table)
{
	List *vars = table_quals(table, all_vars(table->columns));
	int offset = list_length(total->tables) * STRIDE;

	total->tables = lappend(total->tables, table);
	return shift_columns(vars, 0, offset);
}

static void
add_conjunct(Total *total, Expr *conjunct)
{
	Bitmapset *positions = expr_positions(conjunct);
	int table = bms_next_member(positions, -1) / STRIDE;

	if (bms_is_empty(positions) || bms_prev_member(positions, -1) / STRIDE != table)
	{
		total->links = lappend(total->links, conjunct);
		return;
	}
	total->own[table] = lappend(total->own[table], conjunct);
	total->restricted = bms_join(total->restricted, positions);
}

/* Does it only select and join rows, which no other parent needs made anyway? */
static bool
is_plain_part(const Dag *dag, const Rel *rel)
{
	if (rel->kind == REL_TABLE)
		return is_cheap_scan(rel) && as_table(rel)->sample == NULL;
	return (is_row_by_row(rel) ||
			(rel->kind == REL_JOIN && as_join(rel)->type == JOIN_INNER)) &&
		   are_all_vars(rel_expressions(rel, ROLE_TARGET)) &&
		   (!dag_shares(dag, rel) || is_cheap_scan(rel));
}

/* Adds the tables and conjuncts below, and appends rel's columns to *columns. */
static bool
take_apart(const Dag *dag, Total *total, Rel *rel, List **columns)
{
	List *inputs = NIL;
	ListCell *lc;

	check_stack_depth();
	if (!is_plain_part(dag, rel) || list_length(total->tables) == MAX_TABLES)
		return false;
	foreach(lc, rel->inputs)
		if (!take_apart(dag, total, lfirst(lc), &inputs))
			return false;
	foreach(lc, conjuncts_of(conjunction_of(rel_conjuncts(rel))))
	{
		if (can_fail(lfirst(lc)))
			return false;
		add_conjunct(total, substitute_columns(lfirst(lc), inputs));
	}
	*columns =
		list_concat(*columns, rel->kind == REL_TABLE
								  ? add_table(total, rel)
								  : substitute_columns(rel_outputs(rel), inputs));
	return true;
}

/* Extremes alone may be had from an index, with no pass at all. */
static bool
needs_a_pass(const Rel *rel)
{
	ListCell *lc;

	foreach(lc, as_group(rel)->aggregates)
		if (!is_extreme(lfirst(lc)))
			return true;
	return false;
}

static Total *
as_total(const Dag *dag, const Rel *rel)
{
	List *columns = NIL;
	Total *total;

	if (rel->kind != REL_GROUP || as_group(rel)->groups != NIL || !needs_a_pass(rel) ||
		can_fail(fold_expr(as_group(rel)->aggregates)))
		return NULL;
	total = palloc0(sizeof(Total));
	total->rel = rel;
	if (!take_apart(dag, total, only_input(rel), &columns))
		return NULL;
	total->calls = substitute_columns(as_group(rel)->aggregates, columns);
	return total;
}

/* ----------------------------------------------------------------- mergers */

/* If they restricted different columns of a join, their OR might restrict none. */
static bool
are_akin(const Total *a, const Total *b)
{
	ListCell *x, *y;

	forboth(x, a->tables, y, b->tables)
	{
		const RelTable *one = as_table(lfirst(x));
		const RelTable *other = as_table(lfirst(y));

		if (one->relid != other->relid || !equal(one->reading, other->reading))
			return false;
	}
	return list_length(a->tables) == list_length(b->tables) &&
		   equal(a->links, b->links) &&
		   (list_length(a->tables) == 1 || bms_equal(a->restricted, b->restricted));
}

static List *
enter_merger(List *mergers, Total *total)
{
	int ncalls = list_length(total->calls);
	Merger *merger;
	ListCell *lc;

	foreach(lc, mergers)
	{
		merger = lfirst(lc);
		if (merger->ncalls + ncalls <= MAX_AGGREGATES &&
			are_akin(linitial(merger->members), total))
		{
			merger->members = lappend(merger->members, total);
			merger->ncalls += ncalls;
			return mergers;
		}
	}
	merger = palloc(sizeof(Merger));
	*merger = (Merger){list_make1(total), ncalls};
	return lappend(mergers, merger);
}

/* ----------------------------------------------------------------- merging */

/*
 * The conjuncts for the rows of a table that any member wants.  Those that all have are
 * taken from the members.
 */
static List *
wanted_by_any(const List *members, int table)
{
	List *wishes = NIL;
	List *alternatives = NIL;
	List *common;
	ExprSet *set;
	ListCell *lc;

	foreach(lc, members)
		wishes = lappend(wishes, ((Total *) lfirst(lc))->own[table]);
	set = make_exprset(common = shared_by_all(wishes));
	foreach(lc, members)
	{
		List **own = &((Total *) lfirst(lc))->own[table];

		*own = exprset_filter(set, *own, false);
		alternatives = list_append_unique(alternatives, conjunction_of(*own));
	}
	if (list_member_ptr(alternatives, NULL))
		return list_copy(common);
	return lappend(list_copy(common), list_length(alternatives) > 1
										  ? make_orclause(alternatives)
										  : linitial(alternatives));
}

static List *
filtered_calls(const Total *total)
{
	List *conjuncts = NIL;
	ListCell *lc;

	for (int i = 0; i < list_length(total->tables); i++)
		conjuncts = list_concat(conjuncts, total->own[i]);
	foreach(lc, total->calls)
	{
		Aggref *call = lfirst(lc);

		call->aggfilter = conjunction_of(
			list_concat_copy(conjuncts, make_ands_implicit(call->aggfilter)));
	}
	return total->calls;
}

/* The product of the tables, with a column for each of the positions. */
static Rel *
product_of(const List *tables, const List *positions)
{
	Rel *product = NULL;
	ListCell *lc, *position;

	foreach(lc, tables)
	{
		Rel *table = copy_rel(lfirst(lc), NIL);
		List *attnums = NIL;

		foreach(position, positions)
			if (lfirst_int(position) / STRIDE == foreach_current_index(lc))
				attnums = lappend_int(attnums, lfirst_int(position) % STRIDE + 1);
		as_table(table)->attnums = attnums;
		table->columns = make_leaf(as_table(table)->relid, attnums, NIL)->columns;
		product = product ? make_join(product, JOIN_INNER, table, NULL) : table;
	}
	return product;
}

/* It has the columns of all members, side by side. */
static Rel *
merge_members(const List *members)
{
	const Total *first = linitial(members);
	List *conjuncts = list_copy(first->links);
	List *columns = NIL;
	List *calls = NIL;
	List *used;
	Rel *rows;
	Rel *merged;
	ListCell *lc;

	for (int i = 0; i < list_length(first->tables); i++)
		conjuncts = list_concat(conjuncts, wanted_by_any(members, i));
	foreach(lc, members)
	{
		calls = list_concat(calls, filtered_calls(lfirst(lc)));
		columns = list_concat(columns, ((Total *) lfirst(lc))->rel->columns);
	}
	used = position_list(expr_positions(list_make2(conjuncts, calls)));
	rows = select_all_of(product_of(first->tables, used),
						 renumber_columns(conjuncts, used));
	merged = make_group(rows, NIL, renumber_columns(calls, used), columns);
	return copy_location(merged, first->rel);
}

/* Gives each member its result. */
static void
carry_out(const Dag *dag, const Merger *merger)
{
	Rel *merged = merge_members(merger->members);
	int first = 0;
	ListCell *lc;

	foreach(lc, merger->members)
	{
		const Rel *rel = ((Total *) lfirst(lc))->rel;
		int width = list_length(rel->columns);

		dag_visit(dag, rel)->result =
			keep_columns(merged, position_range(first, width));
		first += width;
	}
}

Rel *
merge_totals(Rel *root)
{
	Dag *dag = make_dag(root);
	List *mergers = NIL;
	ListCell *lc;

	foreach(lc, dag->visits)
	{
		Total *total = as_total(dag, ((Visit *) lfirst(lc))->rel);

		CHECK_FOR_INTERRUPTS();
		if (total != NULL)
			mergers = enter_merger(mergers, total);
	}
	foreach(lc, mergers)
		if (list_length(((Merger *) lfirst(lc))->members) > 1)
			carry_out(dag, lfirst(lc));
	foreach(lc, dag->visits)
	{
		Visit *visit = lfirst(lc);

		if (visit->result == NULL)
			visit->result = copy_over_results(dag, visit->rel);
	}
	return dag_result(dag, root);
}
