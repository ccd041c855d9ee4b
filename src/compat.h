/*
 * compat.h
 *	  All that differs between PostgreSQL 15 and 18, under the newest names.
 */
#ifndef DSQUERY_COMPAT_H
#define DSQUERY_COMPAT_H

#include "catalog/pg_proc.h"
#include "commands/explain.h"
#include "executor/executor.h"
#include "utils/acl.h"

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
#else
#define function_aclcheck(function, role, mode) pg_proc_aclcheck(function, role, mode)
#endif

#if PG_VERSION_NUM >= 180000
#include "commands/explain_format.h"
#include "commands/explain_state.h"
#define executor_run_to_end(query) ExecutorRun(query, ForwardScanDirection, 0)
#else
#define executor_run_to_end(query) ExecutorRun(query, ForwardScanDirection, 0, false)
#endif

/* Before 16, PG_FUNCTION_INFO_V1 does not export the function itself. */
#define SQL_FUNCTION(name) \
	extern PGDLLEXPORT Datum name(PG_FUNCTION_ARGS); \
	PG_FUNCTION_INFO_V1(name)

/* From 18 on, a NOT NULL constraint may be NOT VALID. */
#if PG_VERSION_NUM >= 180000
#define attribute_is_not_null(desc, i) \
	(TupleDescCompactAttr(desc, i)->attnullability == ATTNULLABLE_VALID)
#else
#define attribute_is_not_null(desc, i) (TupleDescAttr(desc, i)->attnotnull)
#endif

/* From 16 on, the privileges to check are listed apart from the range table. */
#if PG_VERSION_NUM >= 160000
#define query_take_permissions(query, pstate) \
	((query)->rteperminfos = (pstate)->p_rteperminfos)
#else
#define query_take_permissions(query, pstate) ((void) 0)
#endif

#if PG_VERSION_NUM >= 160000
#define tuples_returned(relation) ((relation)->pgstat_info->counts.tuples_returned)
#else
#define tuples_returned(relation) ((relation)->pgstat_info->t_counts.t_tuples_returned)
#define ExecAggCopyTransValue ExecAggTransReparent
#endif

#if PG_VERSION_NUM >= 160000
#define read_recent_buffer(relation, block, buffer) \
	ReadRecentBuffer((relation)->rd_locator, MAIN_FORKNUM, block, buffer)
#else
#define read_recent_buffer(relation, block, buffer) \
	ReadRecentBuffer((relation)->rd_node, MAIN_FORKNUM, block, buffer)
#endif

/* From 17 on, random() is overloaded. */
#if PG_VERSION_NUM < 170000
#define F_RANDOM_ F_RANDOM
#endif

/* old_snapshot_threshold is gone from 17 on. */
#if PG_VERSION_NUM >= 170000
#define TestForOldSnapshot(snapshot, relation, page) ((void) 0)
#endif

#endif /* DSQUERY_COMPAT_H */
