/*
 * guard.c
 *	  Binds the calls in a rule, a policy or a function body in standard SQL.
 *
 * No hook sees those being analysed.  So we wait until one is in the catalog, and then
 * change its row and add to its dependencies.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/dependency.h"
#include "catalog/indexing.h"
#include "catalog/objectaccess.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_policy.h"
#include "catalog/pg_rewrite.h"
#include "parser/parse_relation.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "api/api.h"
#include "api/calls.h"

SQL_FUNCTION(ds_load);

/* The columns that can hold a subquery. */
static const struct
{
	Oid catalog;
	int attnum;
} trees[] = {
	{PolicyRelationId, Anum_pg_policy_polqual},
	{PolicyRelationId, Anum_pg_policy_polwithcheck},
	{RewriteRelationId, Anum_pg_rewrite_ev_qual},
	{RewriteRelationId, Anum_pg_rewrite_ev_action},
	{ProcedureRelationId, Anum_pg_proc_prosqlbody},
};

static object_access_hook_type next_access_hook;

/* The command that wrote the row is still running, hence SnapshotSelf. */
static HeapTuple
copy_row(Relation catalog, const ObjectAddress *object)
{
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple row;

	ScanKeyInit(&key, get_object_attnum_oid(object->classId), BTEqualStrategyNumber,
				F_OIDEQ, ObjectIdGetDatum(object->objectId));
	scan = systable_beginscan(catalog, get_object_oid_index(object->classId), true,
							  SnapshotSelf, 1, &key);
	row = heap_copytuple(systable_getnext(scan));
	systable_endscan(scan);
	return row;
}

/* The rest of the call has its dependencies already. */
static void
depend_on_parts(const ObjectAddress *object, const FuncExpr *call)
{
	FuncExpr parts = *call;
	FuncExpr *bound = (FuncExpr *) *query_argument_of(call);

	while (is_bound_call((Node *) bound))
	{
		parts = *bound;
		parts.args = list_copy_tail(bound->args, 1);
		recordDependencyOnExpr(object, (Node *) &parts, NIL, DEPENDENCY_NORMAL);
		bound = linitial(bound->args);
	}
	if (has_parts_as_arguments(call))
		recordDependencyOnExpr(object, (Node *) call, NIL, DEPENDENCY_NORMAL);
}

/* PostgreSQL tests this while it analyses the query, when that is still a text. */
static void
check_materialized_view(HeapTuple rule, Node *actions)
{
	if (get_rel_relkind(((Form_pg_rewrite) GETSTRUCT(rule))->ev_class) ==
			RELKIND_MATVIEW &&
		isQueryUsingTempRelation(linitial_node(Query, (List *) actions)))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("materialized views must not use temporary tables or views"));
}

static void
bind_column(const ObjectAddress *object, int attnum)
{
	Relation catalog = table_open(object->classId, RowExclusiveLock);
	TupleDesc desc = RelationGetDescr(catalog);
	HeapTuple row = copy_row(catalog, object);
	bool isnull = true;
	Datum value = row ? heap_getattr(row, attnum, desc, &isnull) : 0;
	Node *tree = isnull ? NULL : stringToNode(TextDatumGetCString(value));
	List *changed = bind_stored_calls(tree, object->classId != ProcedureRelationId);
	ListCell *lc;

	if (tree && object->classId == RewriteRelationId &&
		attnum == Anum_pg_rewrite_ev_action)
		check_materialized_view(row, tree);
	if (changed != NIL)
	{
		value = CStringGetTextDatum(nodeToString(tree));
		CommandCounterIncrement();
		row = heap_modify_tuple_by_cols(row, desc, 1, &attnum, &value, &isnull);
		CatalogTupleUpdate(catalog, &row->t_self, row);
	}
	foreach(lc, changed)
		depend_on_parts(object, lfirst(lc));
	table_close(catalog, RowExclusiveLock);
}

/* A rule or a function that is replaced counts as created. */
static void
guard_catalog(ObjectAccessType access, Oid class, Oid object, int part, void *arg)
{
	bool written = access == OAT_POST_CREATE ||
				   (access == OAT_POST_ALTER && class == PolicyRelationId);

	for (size_t i = 0; written && i < lengthof(trees); i++)
		if (trees[i].catalog == class)
			bind_column(&(ObjectAddress){class, object, 0}, trees[i].attnum);
	if (next_access_hook)
		next_access_hook(access, class, object, part, arg);
}

/*
 * An event trigger with nothing to do but have this library loaded.  Otherwise only a
 * literal of type ds_expr would load it, and any other text be stored behind our back.
 */
Datum
ds_load(PG_FUNCTION_ARGS)
{
	PG_RETURN_NULL();
}

void
install_catalog_guard(void)
{
	next_access_hook = object_access_hook;
	object_access_hook = guard_catalog;
}
