/*
 * leaf.c
 *	  Has PostgreSQL rewrite and plan the reading of one relation.
 *
 * That brings privileges, row security, views, partition pruning and indexes.
 */
#include "postgres.h"

#include "access/relation.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "parser/parse_relation.h"
#include "rewrite/rewriteHandler.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "compat.h"
#include "machine/settings.h"
#include "optimize/estimate.h"
#include "optimize/planner.h"
#include "rel/native.h"
#include "rel/recursion.h"

static void
require_select(ParseState *pstate, Node *exprs)
{
	ListCell *lc;

	foreach(lc, pull_var_clause(exprs, 0))
		markVarForSelectPriv(pstate, lfirst(lc));
}

/* A target for each of these attributes of the first range table entry. */
List *
attribute_targets(const List *attnums, const List *columns)
{
	List *targets = NIL;

	for (int i = 0; i < list_length(attnums); i++)
	{
		const Column *column = column_at(columns, i);
		Var *var = makeVar(1, (AttrNumber) list_nth_int(attnums, i), column->type,
						   column->typmod, column->collation, 0);

		targets = append_target(targets, var, column->name);
	}
	return targets;
}

/* A new one, already rewritten, with a target for each column. */
Query *
leaf_query(const Stream *stream, Relation relation)
{
	const Leaf *leaf = stream->leaf;
	const Query *reading = leaf->reading;
	List *targets = attribute_targets(leaf->attnums, stream->columns);
	Node *quals =
		leaf->quals ? (Node *) make_ands_explicit(copyObject(leaf->quals)) : NULL;
	ParseState *pstate = make_parsestate(NULL);
	Query *query = copyObjectImpl(reading);

	if (reading == NULL)
	{
		addNSItemToQuery(pstate,
						 addRangeTableEntryForRelation(
							 pstate, relation, AccessShareLock, NULL, true, true),
						 true, false, false);
		require_select(pstate, (Node *) list_make2(targets, quals));
		query = select_from_entry(linitial(pstate->p_rtable), NIL);
		query_take_permissions(query, pstate);
	}
	query->targetList = targets;
	query->jointree->quals = quals;
	return reading ? query : linitial(QueryRewrite(query));
}

/* With what the plan cache would note of the query too, as no cache is shown that. */
PlannedStmt *
plan_with_dependencies(Query *query)
{
	List *relations;
	List *others;
	bool has_row_security;
	PlannedStmt *plan;

	extract_query_dependencies((Node *) query, &relations, &others, &has_row_security);
	plan = pg_plan_query(query, NULL, 0, NULL);
	plan->relationOids = list_concat(plan->relationOids, relations);
	plan->invalItems = list_concat(plan->invalItems, others);
	plan->dependsOnRole |= has_row_security;
	plan->jitFlags = 0;
	return plan;
}

PlannedStmt *
plan_permit(const Query *permit)
{
	return permit ? plan_with_dependencies(copyObjectImpl(permit)) : NULL;
}

/* With that kind of scan alone, where the table allows it. */
static PlannedStmt *
plan_for_sharing(Query *query, bool by_bitmap)
{
	int level = NewGUCNestLevel();
	PlannedStmt *plan;

	fix_setting("enable_indexscan", "off");
	fix_setting("enable_seqscan", by_bitmap ? "off" : "on");
	fix_setting("enable_bitmapscan", by_bitmap ? "on" : "off");
	plan = plan_with_dependencies(query);
	AtEOXact_GUC(true, level);
	return plan;
}

/* Is there an index scan in it, or with any_kind false, one that has conditions? */
static bool
scans_index(const Plan *plan, bool any_kind)
{
	ListCell *lc;

	check_stack_depth();
	foreach(lc, IsA(plan, Append) ? ((const Append *) plan)->appendplans : NIL)
		if (scans_index(lfirst(lc), any_kind))
			return true;
	if (IsA(plan, IndexScan))
		return any_kind || ((const IndexScan *) plan)->indexqual != NIL;
	return IsA(plan, IndexOnlyScan) &&
		   (any_kind || ((const IndexOnlyScan *) plan)->indexqual != NIL);
}

/*
 * The leader would run an index scan alone, a row at a time.  So a long one gives way
 * to a bitmap scan, whose pages all processes share.  The executor may yet prefer all
 * pages.
 */
static PlannedStmt *
plan_reading(const Stream *stream, Relation relation)
{
	PlannedStmt *plan;

	if (stream->leaf->sample)
		return plan_for_sharing(leaf_query(stream, relation), false);
	plan = plan_with_dependencies(leaf_query(stream, relation));
	if (relation->rd_rel->relkind == RELKIND_VIEW || plan->subplans != NIL ||
		plan->planTree->total_cost <= parallel_setup_cost ||
		!scans_index(plan->planTree, true))
		return plan;
	return plan_for_sharing(leaf_query(stream, relation),
							scans_index(plan->planTree, false));
}

/* Supplies the plan of a leaf, and the estimate of its rows. */
void
plan_leaf_stream(Stream *stream, const Query *reading)
{
	Leaf *leaf = stream->leaf;
	Relation relation = relation_open(leaf->relid, AccessShareLock);

	leaf->reading = reading;
	leaf->plan = plan_reading(stream, relation);
	leaf->outputs = position_range(0, list_length(leaf->attnums));
	stream->rows = leaf->plan->planTree->plan_rows;
	relation_close(relation, NoLock);
}

Stream *
plan_leaf(Oid relid, List *attnums)
{
	Stream *stream = make_leaf(relid, attnums, NIL);

	plan_leaf_stream(stream, NULL);
	return stream;
}

/* Does the plan that the table has still serve, with these attributes? */
static bool
is_planned(const RelTable *table, const List *attnums)
{
	const Leaf *leaf = table->leaf ? table->leaf->leaf : NULL;

	return leaf && leaf->sample == table->sample && leaf->quals == table->quals &&
		   list_difference_int(attnums, leaf->attnums) == NIL;
}

/*
 * A new stream of some of a table's columns.  Its plan is the table's, if that serves.
 */
Stream *
table_leaf(Rel *rel, const List *positions)
{
	RelTable *table = as_table(rel);
	List *attnums = table_attnums(rel, positions);
	Stream *stream = make_leaf(table->relid, attnums, table->quals);
	ListCell *lc;

	stream->leaf->sample = table->sample;
	stream->leaf->reading = table->reading;
	if (!is_planned(table, attnums))
	{
		table->leaf = make_leaf(table->relid, attnums, table->quals);
		table->leaf->leaf->sample = table->sample;
		plan_leaf_stream(table->leaf, table->reading);
	}
	if (table->reading && get_rel_relkind(table->relid) == RELKIND_VIEW)
		stream->leaf->why = "a security barrier";
	stream->rows = table->leaf->rows;
	stream->leaf->plan = table->leaf->leaf->plan;
	foreach(lc, attnums)
		stream->leaf->outputs =
			lappend_int(stream->leaf->outputs,
						position_in(table->leaf->leaf->attnums, lfirst_int(lc)));
	return stream;
}

/*
 * The columns that are wanted of a table, less a sample's last, which is no attribute.
 */
List *
wanted_attributes(const Rel *table, const Demand *demand)
{
	List *positions = position_list(demand->columns);

	if (as_table(table)->sample == NULL)
		return positions;
	return list_delete_int(positions, list_length(table->columns) - 1);
}

/* They cannot ask for it later, when the start may be in another tree. */
static void
tell_workings_the_start(const Rel *loop)
{
	Rel *start = left_input(loop);
	double *values = palloc(sizeof(double) * list_length(start->columns));
	ListCell *lc;

	for (int i = 0; i < list_length(start->columns); i++)
		values[i] = values_left(domain_of(start, i));
	foreach(lc, workings_of(right_input(loop)))
	{
		as_working((Rel *) lfirst(lc))->start_rows = estimate_rows(start);
		as_working((Rel *) lfirst(lc))->start_values = values;
	}
}

/*
 * Plans each table once, for its estimate and for its use.  To plan a view over ds_eval
 * is to compile it, so a second time would double the work at each level of views.
 */
void
plan_leaves(const Planner *planner, Rel *root)
{
	Demands *demands = find_demands(planner, root);
	ListCell *lc;

	foreach(lc, demands->dag->visits)
	{
		Rel *rel = ((Visit *) lfirst(lc))->rel;

		CHECK_FOR_INTERRUPTS();
		if (rel->kind == REL_TABLE)
			table_leaf(rel, wanted_attributes(rel, demand_on(demands, rel)));
		else if (rel->kind == REL_NATIVE)
			plan_native(rel, demand_on(demands, rel)->columns);
		else if (rel->kind == REL_LOOP)
			tell_workings_the_start(rel);
	}
}
