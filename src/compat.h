/*
 * compat.h
 *	  All that differs between PostgreSQL 15 and 18, under the newest names.
 */
#ifndef DSQUERY_COMPAT_H
#define DSQUERY_COMPAT_H

#include "access/genam.h"
#include "catalog/pg_class.h"
#include "catalog/pg_namespace.h"
#include "catalog/pg_proc.h"
#include "commands/explain.h"
#include "executor/executor.h"
#include "nodes/tidbitmap.h"
#include "parser/parse_relation.h"
#include "utils/acl.h"
#include "utils/guc_tables.h"

#if PG_VERSION_NUM < 150000
#error "dsquery needs PostgreSQL 15 or later"
#endif

#if SIZEOF_DATUM != 8 || !defined(HAVE_INT128)
#error "dsquery needs a 64-bit platform with 128-bit integers"
#endif

#if PG_VERSION_NUM >= 160000
#include "varatt.h"
#define function_aclcheck(function, role, mode) \
	object_aclcheck(ProcedureRelationId, function, role, mode)
#define schema_aclcheck(schema, role, mode) \
	object_aclcheck(NamespaceRelationId, schema, role, mode)
#else
#define schema_aclcheck(schema, role, mode) pg_namespace_aclcheck(schema, role, mode)
#define function_aclcheck(function, role, mode) pg_proc_aclcheck(function, role, mode)
#endif

#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#define RUN_ONCE_PARAMETER
#define RUN_ONCE_ARGUMENT
#define NOT_ONCE
#else
#define RUN_ONCE_PARAMETER , bool execute_once
#define RUN_ONCE_ARGUMENT , execute_once
#define NOT_ONCE , false
#endif

/* run is ExecutorRun, or standard_ExecutorRun. */
#define run_to_end(run, query) run(query, ForwardScanDirection, 0 NOT_ONCE)

/* From 18 on, the statistics count a statement's workers. */
static inline void
count_workers(EState *estate, int nplanned, int nlaunched)
{
#if PG_VERSION_NUM >= 180000
	estate->es_parallel_workers_to_launch += nplanned;
	estate->es_parallel_workers_launched += nlaunched;
#endif
}

#if PG_VERSION_NUM >= 180000
#define collation_orders_as_c(oid) (pg_newlocale_from_collation(oid)->collate_is_c)
#define collation_classifies_as_c(oid) (pg_newlocale_from_collation(oid)->ctype_is_c)
#else
#define collation_orders_as_c(oid) lc_collate_is_c(oid)
#define collation_classifies_as_c(oid) lc_ctype_is_c(oid)
#endif

/* Before 16, PG_FUNCTION_INFO_V1 does not export the function itself. */
#define SQL_FUNCTION(name) \
	extern PGDLLEXPORT Datum name(PG_FUNCTION_ARGS); \
	PG_FUNCTION_INFO_V1(name)

/* From 18 on, a NOT NULL constraint may be NOT VALID. */
#if PG_VERSION_NUM >= 180000
#define attribute_is_not_null(desc, i) \
	(TupleDescCompactAttr(desc, i)->attnullability == ATTNULLABLE_VALID)
#define NOT_NULL_IS_CONSTRAINT true
#else
#define NOT_NULL_IS_CONSTRAINT false
#define CONSTRAINT_NOTNULL 'n'
#define attribute_is_not_null(desc, i) (TupleDescAttr(desc, i)->attnotnull)
#endif

/* From 18 on, a check or a foreign key may be NOT ENFORCED. */
#if PG_VERSION_NUM >= 180000
#define check_is_enforced(check) ((check)->ccenforced)
#define constraint_is_enforced(form) ((form)->conenforced)
#else
#define check_is_enforced(check) true
#define constraint_is_enforced(form) true
#endif

/* From 16 on, the privileges to check are listed apart from the range table. */
#if PG_VERSION_NUM >= 160000
#define query_take_permissions(query, pstate) \
	((query)->rteperminfos = (pstate)->p_rteperminfos)
#define waive_permissions(entry) ((entry)->perminfoindex = 0)
#define permissions_of(query, entry) getRTEPermissionInfo((query)->rteperminfos, entry)
#define planned_permissions(plan) ((plan)->permInfos)
#else
#define query_take_permissions(query, pstate) ((void) 0)
#define waive_permissions(entry) ((entry)->requiredPerms = 0)
#define permissions_of(query, entry) (entry)
#define planned_permissions(plan) ((plan)->rtable)
typedef RangeTblEntry RTEPermissionInfo;
#endif

/* For an entry that has been copied from one query to another. */
static inline void
copy_permissions(Query *to, const Query *from, RangeTblEntry *entry)
{
#if PG_VERSION_NUM >= 160000
	to->rteperminfos =
		lappend(to->rteperminfos, copyObjectImpl(permissions_of(from, entry)));
	entry->perminfoindex = list_length(to->rteperminfos);
#endif
}

#if PG_VERSION_NUM >= 160000
#define has_permissions(entry) ((entry)->perminfoindex != 0)
#else
#define has_permissions(entry) ((entry)->requiredPerms != 0)
#endif

/* Before 16, the rewriter moves a view's entry into the view's own query. */
static inline RangeTblEntry *
entry_before_rewriting(RangeTblEntry *entry)
{
#if PG_VERSION_NUM < 160000
	RangeTblEntry *first = entry->rtekind == RTE_SUBQUERY && entry->subquery->rtable
							   ? linitial(entry->subquery->rtable)
							   : NULL;

	if (first && first->relkind == RELKIND_VIEW && !first->inFromCl)
		return first;
#endif
	return entry;
}

/* Gives a view's entry back what the rewriter moved. */
static inline void
move_view_entry_back(RangeTblEntry *entry)
{
#if PG_VERSION_NUM < 160000
	const RangeTblEntry *moved = entry_before_rewriting(entry);

	entry->relid = moved->relid;
	entry->relkind = moved->relkind;
	entry->rellockmode = moved->rellockmode;
	entry->requiredPerms = moved->requiredPerms;
	entry->selectedCols = moved->selectedCols;
#endif
}

/* From 18 on, a grouped column is a Var of a range table entry of its own. */
#if PG_VERSION_NUM >= 180000
#define without_group_vars(query, expr) \
	((query)->hasGroupRTE ? flatten_group_exprs(NULL, query, expr) : (expr))
#define entry_groups(entry) ((entry)->groupexprs)
#define set_reverse_sort(clause, descending) ((clause)->reverse_sort = (descending))
#else
#define entry_groups(entry) NIL
#define set_reverse_sort(clause, descending) ((void) 0)
#define without_group_vars(query, expr) (expr)
#endif

/* An expression over a subquery's columns, in terms of what those stand for. */
#if PG_VERSION_NUM >= 180000
#define over_targets(expr, index, entry) \
	ReplaceVarsFromTargetList(expr, index, 0, entry, (entry)->subquery->targetList, 0, \
							  REPLACEVARS_REPORT_ERROR, 0, &(bool){false})
#else
#define over_targets(expr, index, entry) \
	ReplaceVarsFromTargetList(expr, index, 0, entry, (entry)->subquery->targetList, \
							  REPLACEVARS_REPORT_ERROR, 0, &(bool){false})
#endif

/* From 18 on, a column may be computed when it is read.  NULL for any other. */
#if PG_VERSION_NUM >= 180000
#define virtual_column(relation, attnum) \
	(TupleDescAttr((relation)->rd_att, (attnum) -1)->attgenerated == \
			 ATTRIBUTE_GENERATED_VIRTUAL \
		 ? build_generation_expression(relation, attnum) \
		 : NULL)
#else
#define virtual_column(relation, attnum) NULL
#endif

/* For a query that has lost its GROUP BY.  That entry is the parser's last. */
static inline void
drop_group_entry(Query *query)
{
#if PG_VERSION_NUM >= 180000
	if (query->hasGroupRTE)
		query->rtable = list_delete_last(query->rtable);
	query->hasGroupRTE = false;
#endif
}

/* From 16 on, a Var lists the outer joins that pad it.  So must what replaces it. */
#if PG_VERSION_NUM >= 160000
#define keep_nulling(value, var) add_nulling_relids(value, NULL, (var)->varnullingrels)
#else
#define keep_nulling(value, var) (value)
#endif

#if PG_VERSION_NUM >= 160000
#define item_vars(pstate, item, levels_up) \
	expandNSItemVars(pstate, item, levels_up, -1, NULL)
#else
#define item_vars(pstate, item, levels_up) expandNSItemVars(item, levels_up, -1, NULL)
#endif

#if PG_VERSION_NUM >= 180000
#define expand_entry(entry, index, names, vars) \
	expandRTE(entry, index, 0, VAR_RETURNING_DEFAULT, -1, false, names, vars)
#else
#define expand_entry(entry, index, names, vars) \
	expandRTE(entry, index, 0, -1, false, names, vars)
#endif

/* NULL if there is neither such a setting nor a placeholder. */
static inline struct config_generic *
find_setting(const char *name)
{
#if PG_VERSION_NUM >= 160000
	return find_option(name, false, true, ERROR);
#else
	for (int i = 0; i < GetNumConfigOptions(); i++)
		if (pg_strcasecmp(get_guc_variables()[i]->name, name) == 0)
			return get_guc_variables()[i];
	return NULL;
#endif
}

/*
 * Sets what RESET transaction_read_only goes back to, and returns what that was. Before
 * 16 any query can reset it, and no check stops that.
 */
static inline bool
swap_read_only_reset(bool value)
{
#if PG_VERSION_NUM < 160000
	struct config_bool *setting =
		(struct config_bool *) find_setting("transaction_read_only");
	bool before = setting->reset_val;

	setting->reset_val = value;
	return before;
#else
	return value;
#endif
}

#if PG_VERSION_NUM >= 180000
#define count_io_hit(strategy) \
	pgstat_count_io_op(IOOBJECT_RELATION, IOContextForStrategy(strategy), IOOP_HIT, 1, \
					   0)
#elif PG_VERSION_NUM >= 160000
#define count_io_hit(strategy) \
	pgstat_count_io_op(IOOBJECT_RELATION, IOContextForStrategy(strategy), IOOP_HIT)
#else
#define count_io_hit(strategy) ((void) 0)
#endif

#if PG_VERSION_NUM >= 160000
#define tuples_returned(relation) ((relation)->pgstat_info->counts.tuples_returned)
#define tuples_fetched(relation) ((relation)->pgstat_info->counts.tuples_fetched)
#else
#define tuples_returned(relation) ((relation)->pgstat_info->t_counts.t_tuples_returned)
#define tuples_fetched(relation) ((relation)->pgstat_info->t_counts.t_tuples_fetched)
#define ExecAggCopyTransValue ExecAggTransReparent
#endif

#if PG_VERSION_NUM >= 160000
#define read_recent_buffer(relation, block, buffer) \
	ReadRecentBuffer((relation)->rd_locator, MAIN_FORKNUM, block, buffer)
#else
#define read_recent_buffer(relation, block, buffer) \
	ReadRecentBuffer((relation)->rd_node, MAIN_FORKNUM, block, buffer)
#endif

/* From 16 on, a mutator meets these nodes, on which no walker can be started. */
#if PG_VERSION_NUM >= 160000
#define is_json_clause(node) (IsA(node, JsonReturning) || IsA(node, JsonFormat))
#else
#define is_json_clause(node) false
#endif

/*
 * From 16 on, SQL/JSON wraps some calls in a node that may convert their value, for
 * which a CaseTestExpr stands.  NULL for any other node.
 */
static inline Expr *
json_wrapped_call(const Node *node, Expr **conversion)
{
#if PG_VERSION_NUM >= 160000
	if (IsA(node, JsonConstructorExpr))
	{
		*conversion = ((const JsonConstructorExpr *) node)->coercion;
		return ((const JsonConstructorExpr *) node)->func;
	}
#endif
	return NULL;
}

#if PG_VERSION_NUM >= 180000
#define begin_index_scan(heap, index, snapshot, nkeys) \
	index_beginscan(heap, index, snapshot, NULL, nkeys, 0)
#else
#define begin_index_scan(heap, index, snapshot, nkeys) \
	index_beginscan(heap, index, snapshot, nkeys, 0)
#define TBMPrivateIterator TBMIterator
#define tbm_begin_private_iterate tbm_begin_iterate
#define tbm_end_private_iterate tbm_end_iterate
#endif

/* False at the end.  *count is -1 for a lossy page, and may exceed room. */
static inline bool
next_bitmap_page(TBMPrivateIterator *iterator, BlockNumber *block,
				 OffsetNumber *offsets, int room, int *count)
{
#if PG_VERSION_NUM >= 180000
	TBMIterateResult page;

	if (!tbm_private_iterate(iterator, &page))
		return false;
	*block = page.blockno;
	*count = page.lossy ? -1 : tbm_extract_page_tuple(&page, offsets, room);
#else
	const TBMIterateResult *page = tbm_iterate(iterator);

	if (page == NULL)
		return false;
	*block = page->blockno;
	*count = page->ntuples;
	for (int i = 0; i < Min(*count, room); i++)
		offsets[i] = page->offsets[i];
#endif
	return true;
}

#if PG_VERSION_NUM < 160000
#define EXEC_FLAG_EXPLAIN_GENERIC 0
#endif

/* Of an Append or a MergeAppend: while it runs. */
#if PG_VERSION_NUM >= 180000
#define prunes_partitions(append) ((append)->part_prune_index >= 0)
#else
#define prunes_partitions(append) ((append)->part_prune_info != NULL)
#endif

/* From 17 on, random() is overloaded. */
#if PG_VERSION_NUM < 170000
#define F_RANDOM_ F_RANDOM
#endif

/* old_snapshot_threshold is gone from 17 on. */
#if PG_VERSION_NUM >= 170000
#define TestForOldSnapshot(snapshot, relation, page) ((void) 0)
#define OldSnapshotThresholdActive() false
#endif

#endif /* DSQUERY_COMPAT_H */
