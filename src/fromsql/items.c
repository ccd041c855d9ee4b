/*
 * items.c
 *	  The items of FROM: tables, views, subqueries, WITH queries and VALUES.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/sysattr.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/rel.h"
#include "utils/typcache.h"

#include "compat.h"
#include "fromsql/scope.h"
#include "rel/native.h"
#include "rel/recursion.h"

/* An entry's rows, which have the scope's keys and then these attributes. */
typedef struct Entry
{
	Rel *rel;
	List *attnums;
	List *order;
} Entry;

static bool
wants_whole_row(const List *used)
{
	return used != NIL && linitial_node(Var, used)->varattno == 0;
}

/* ------------------------------------------------------------------ tables */

/* Might its reader rely on the order of its rows? */
static bool
may_have_order(Node *node, void *context)
{
	if (node != NULL && IsA(node, RangeTblFunction))
		return true;
	if (node == NULL || !IsA(node, Query))
		return expression_tree_walker(node, may_have_order, context);
	return ((Query *) node)->sortClause || ((Query *) node)->hasTargetSRFs ||
		   ((Query *) node)->hasRecursive ||
		   query_tree_walker((Query *) node, may_have_order, context, 0);
}

/* What keeps us from reading the table ourselves, or NULL. */
static const char *
why_not_a_leaf(const RangeTblEntry *entry, const List *used)
{
	if (may_have_order((Node *) entry->subquery, NULL))
		return "a security barrier";
	if (entry->tablesample)
		return "TABLESAMPLE";
	if (entry->rtekind == RTE_RELATION && !entry->inh && has_subclass(entry->relid))
		return "ONLY";
	return used != NIL && linitial_node(Var, used)->varattno < 0 ? "system columns"
																 : NULL;
}

/*
 * Has the rewriter made it anything else than its name would mean to the user?  So have
 * we, if we read what a virtual column is computed from.
 */
static bool
was_rewritten(const Level *level, RangeTblEntry *entry, const List *used)
{
	const RTEPermissionInfo *permissions;
	ListCell *lc;

	if (entry->rtekind == RTE_SUBQUERY || entry->securityQuals != NIL)
		return true;
	permissions = permissions_of(level->query, entry);
	foreach(lc, used)
		if (!bms_is_member(lfirst_node(Var, lc)->varattno -
							   FirstLowInvalidHeapAttributeNumber,
						   permissions->selectedCols))
			return true;
	return OidIsValid(permissions->checkAsUser);
}

/* An entry within a view lists only those that there were when the view was made. */
static List *
present_attnums(Oid relid)
{
	Relation relation = relation_open(relid, AccessShareLock);
	List *attnums = NIL;

	for (int i = 0; i < RelationGetNumberOfAttributes(relation); i++)
		if (!TupleDescAttr(RelationGetDescr(relation), i)->attisdropped)
			attnums = lappend_int(attnums, i + 1);
	relation_close(relation, NoLock);
	return attnums;
}

/* A table, or a view that is not to be looked into. */
static Entry
table_item(const Level *level, int index, const List *used)
{
	RangeTblEntry *entry = rt_fetch(index, level->query->rtable);
	Oid relid = entry_before_rewriting(entry)->relid;
	Entry item = {make_rel(REL_TABLE, NIL, NIL)};
	ListCell *lc;

	if (wants_whole_row(used))
		item.attnums = present_attnums(relid);
	foreach(lc, wants_whole_row(used) ? NIL : used)
		item.attnums = lappend_int(item.attnums, lfirst_node(Var, lc)->varattno);
	item.rel->columns = make_leaf(relid, item.attnums, NIL)->columns;
	as_table(item.rel)->relid = relid;
	as_table(item.rel)->attnums = item.attnums;
	if (level->rewritten && was_rewritten(level, entry, used))
		as_table(item.rel)->reading = entry_alone(level, index);
	return item;
}

/* ------------------------------------------------------------------ VALUES */

/* Its rel is NULL unless all its values are constants. */
static Entry
values_item(const RangeTblEntry *entry)
{
	List *columns = entry_columns(entry);
	List *rows = NIL;
	ListCell *lc, *cell;

	if (entry->lateral || checkExprHasSubLink((Node *) entry->values_lists))
		return (Entry){NULL};
	foreach(lc, entry->values_lists)
	{
		rows = lappend(rows, fold_expr(lfirst(lc)));
		foreach(cell, (List *) llast(rows))
		{
			if (!IsA(lfirst(cell), Const))
				return (Entry){NULL};
			lfirst(cell) =
				conform(lfirst(cell), column_at(columns, foreach_current_index(cell)));
		}
	}
	return (Entry){make_values(columns, rows), position_range(1, list_length(columns))};
}

/* -------------------------------------------------------------- subqueries */

static Translation
translate_once(Level *level)
{
	if (level->shared == NULL)
	{
		level->shared = palloc(sizeof(Translation));
		*level->shared = translate_select(level, NULL);
		level->shared->rel->name = level->cte->ctename;
	}
	return *level->shared;
}

static Entry
subquery_item(const Scope *scope, Level *read)
{
	Translation done = read->cte && read->free == NIL ? translate_once(read)
													  : translate_select(read, scope);
	int width = read->cte && read->why
					? list_length(done.rel->columns) - list_length(done.order)
					: ExecCleanTargetListLength(read->query->targetList);

	return (Entry){done.rel, position_range(1, width), done.order};
}

/* A recursive WITH query, as its recursive term sees it. */
static Entry
working_item(const Level *level, const RangeTblEntry *entry)
{
	const Node *operation = cte_level(level, entry)->query->setOperations;
	List *columns = entry_columns(entry);
	RelWorking working = {
		.age = AGE_NEW, .is_set = !castNode(SetOperationStmt, (Node *) operation)->all};

	return (Entry){make_working(columns, working, entry->ctename),
				   position_range(1, list_length(columns))};
}

/* --------------------------------------------------------------- any entry */

/* Under the names that the query has for it and its columns. */
static Rel *
renamed(const Entry *item, const RangeTblEntry *entry, int nkeys)
{
	Rel *rel =
		make_rel(REL_RENAME, list_make1(item->rel), list_copy(item->rel->columns));
	ListCell *lc;

	as_rename(rel)->alias = entry->eref->aliasname;
	foreach(lc, entry->alias ? entry->alias->colnames : NIL)
	{
		int position = position_in(item->attnums, foreach_current_index(lc) + 1);
		const Column *old;

		if (position < 0 || strVal(lfirst(lc))[0] == '\0')
			continue;
		old = column_at(rel->columns, nkeys + position);
		lfirst(list_nth_cell(rel->columns, nkeys + position)) =
			make_column(strVal(lfirst(lc)), old->type, old->typmod, old->collation);
	}
	return entry->alias ? rel : item->rel;
}

/* A column of its own, so that it is NULL where an outer join pads the row. */
static Expr *
whole_row(const Scope *scope, const Entry *item, const RangeTblEntry *entry, Oid type)
{
	RowExpr *row = makeNode(RowExpr);
	int nfields = list_length(item->attnums);

	if (type != RECORDOID)
	{
		TupleDesc desc = lookup_rowtype_tupdesc(type, -1);

		nfields = desc->natts;
		ReleaseTupleDesc(desc);
	}
	for (int attnum = 1; attnum <= nfields; attnum++)
	{
		int position = position_in(item->attnums, attnum);

		row->args = lappend(
			row->args, position >= 0 ? (Expr *) column_var(scope->rel->columns,
														   scope->nkeys + position)
									 : (Expr *) makeNullConst(INT4OID, -1, InvalidOid));
	}
	row->row_typeid = type;
	row->row_format = COERCE_IMPLICIT_CAST;
	row->colnames = type == RECORDOID ? entry->eref->colnames : NIL;
	row->location = -1;
	return (Expr *) row;
}

static void
begin_with(Scope *scope, int index, const Entry *item, const List *used)
{
	const RangeTblEntry *entry = rt_fetch(index, scope->level->query->rtable);
	List *sources = NIL;
	ListCell *lc;

	scope->rel = renamed(item, entry, scope->nkeys);
	scope->order = list_copy(item->order);
	scope->sources = list_truncate(scope->sources, scope->nkeys);
	scope->has_items = true;
	foreach(lc, item->attnums)
		sources = lappend(sources, makeVar(scope->level->base + index,
										   (AttrNumber) lfirst_int(lc), InvalidOid, -1,
										   InvalidOid, 0));
	add_sources(scope, scope->nkeys, sources);
	if (wants_whole_row(used))
		add_sources(
			scope,
			as_column(scope,
					  whole_row(scope, item, entry, linitial_node(Var, used)->vartype),
					  entry->eref->aliasname),
			list_make1(linitial(used)));
}

/* Is it given the scope's rows as they are, in place of their distinct values? */
bool
runs_for_each_row(const Level *level, const Node *item)
{
	return IsA(item, RangeTblRef) &&
		   entry_level(level, rt_fetch(((const RangeTblRef *) item)->rtindex,
									   level->query->rtable)) == NULL;
}

void
add_entry(Scope *scope, int index)
{
	const Level *level = scope->level;
	const RangeTblEntry *entry = rt_fetch(index, level->query->rtable);
	List *used = used_columns(level, index);
	const char *why = "a function in FROM";
	Entry item = {NULL};

	if (entry_level(level, entry))
		item = subquery_item(scope, entry_level(level, entry));
	else if (entry->rtekind == RTE_CTE)
		item = working_item(level, entry);
	else if (entry->rtekind == RTE_RELATION || entry->rtekind == RTE_SUBQUERY)
	{
		if ((why = why_not_a_leaf(entry, used)) == NULL)
			item = table_item(level, index, used);
	}
	else if (entry->rtekind == RTE_VALUES)
	{
		why = "computed VALUES";
		if (scope->rel == NULL)
			item = values_item(entry);
	}
	if (item.rel)
		begin_with(scope, index, &item, used);
	else
		add_native_entry(scope, index, why);
}
