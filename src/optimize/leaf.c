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
#include "optimizer/optimizer.h"
#include "parser/parse_relation.h"
#include "rewrite/rewriteHandler.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "compat.h"
#include "machine/settings.h"
#include "optimize/planner.h"
#include "rel/native.h"

/*
 * Our own scans are parallel and several times as fast as those that PostgreSQL's
 * planner reckons with, so an index must choose less than this share of a table.
 */
#define INDEX_SHARE 0.03
#define FEW_ROWS 1000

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

static PlannedStmt *
plan_reading(Query *query, bool use_indexes)
{
	int level = NewGUCNestLevel();
	PlannedStmt *plan;

	if (!use_indexes)
	{
		fix_setting("enable_seqscan", "on");
		fix_setting("enable_indexscan", "off");
		fix_setting("enable_bitmapscan", "off");
	}
	plan = plan_with_dependencies(query);
	AtEOXact_GUC(true, level);
	return plan;
}

static bool
index_is_too_dear(const Plan *plan, Relation relation)
{
	return relation->rd_rel->relkind != RELKIND_VIEW && !IsA(plan, SeqScan) &&
		   relation->rd_rel->relhasindex &&
		   plan->plan_rows > Max(FEW_ROWS, INDEX_SHARE * relation->rd_rel->reltuples);
}

/* Supplies the plan of a leaf, and the estimate of its rows. */
void
plan_leaf_stream(Stream *stream, const Query *reading)
{
	Leaf *leaf = stream->leaf;
	Relation relation = relation_open(leaf->relid, AccessShareLock);

	leaf->reading = reading;
	leaf->plan = plan_reading(leaf_query(stream, relation), leaf->sample == NULL);
	if (index_is_too_dear(leaf->plan->planTree, relation))
		leaf->plan = plan_reading(leaf_query(stream, relation), false);
	leaf->outputs = position_range(0, list_length(leaf->attnums));
	stream->rows = leaf->plan->planTree->plan_rows;
	relation_close(relation, NoLock);
}

Stream *
plan_leaf(Oid relid, List *attnums, List *quals)
{
	Stream *stream = make_leaf(relid, attnums, quals);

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
	}
}
