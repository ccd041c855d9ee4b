/*
 * calls.c
 *	  Finds the calls that literal.h is about, and keeps them out of the catalog.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/objectaccess.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_policy.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_rewrite.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "api/api.h"
#include "api/literal.h"

static object_access_hook_type next_access_hook;

/* NULL if the argument is anything else. */
const Const *
call_literal(const FuncExpr *call)
{
	Node *arg = list_length(call->args) == 1 ? linitial(call->args) : NULL;

	if (arg && IsA(arg, NamedArgExpr))
		arg = (Node *) ((NamedArgExpr *) arg)->arg;
	return arg && IsA(arg, Const) && !((Const *) arg)->constisnull ? (Const *) arg
																   : NULL;
}

static bool
is_literal_call(const Node *node, const char *name, PGFunction address)
{
	const FuncExpr *call = (const FuncExpr *) node;

	return IsA(node, FuncExpr) && call_literal(call) &&
		   function_is(call->funcid, name, address);
}

bool
is_literal_eval(const Node *call)
{
	return is_literal_call(call, "ds_eval", ds_eval);
}

static bool
collect_calls(Node *node, List **calls)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, collect_calls, calls, 0);
	if (IsA(node, RangeTblFunction))
	{
		Node *call = ((RangeTblFunction *) node)->funcexpr;

		if (is_literal_eval(call) || is_literal_call(call, "ds_rows", ds_rows))
			*calls = lappend(*calls, call);
	}
	return expression_tree_walker(node, collect_calls, calls);
}

List *
find_literal_calls(Node *tree)
{
	List *calls = NIL;

	collect_calls(tree, &calls);
	return calls;
}

/* For a tree that will get no further analysis: an error is better than jsonb. */
void
refuse_literal_evals(Node *tree)
{
	ListCell *lc;

	foreach(lc, find_literal_calls(tree))
		if (is_literal_eval(lfirst(lc)))
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("ds_eval cannot have the query's own columns here"),
					errdetail("It cannot in a rule, a policy or a function body in "
							  "standard SQL."),
					errhint("Read a view over ds_eval, or call ds_rows with a column "
							"list."));
}

static void
check_catalog_row(HeapTuple row, TupleDesc desc)
{
	for (int i = 0; i < desc->natts; i++)
	{
		bool isnull;
		Datum tree;

		if (TupleDescAttr(desc, i)->atttypid != PG_NODE_TREEOID)
			continue;
		tree = heap_getattr(row, i + 1, desc, &isnull);
		if (!isnull)
			refuse_literal_evals(stringToNode(TextDatumGetCString(tree)));
	}
}

/* The command that wrote the row is still running, hence SnapshotSelf. */
static void
check_object(Oid class, Oid object)
{
	Relation catalog = table_open(class, AccessShareLock);
	ScanKeyData key;
	SysScanDesc scan;
	HeapTuple row;

	ScanKeyInit(&key, get_object_attnum_oid(class), BTEqualStrategyNumber, F_OIDEQ,
				ObjectIdGetDatum(object));
	scan = systable_beginscan(catalog, get_object_oid_index(class), true, SnapshotSelf,
							  1, &key);
	row = systable_getnext(scan);
	if (row)
		check_catalog_row(row, RelationGetDescr(catalog));
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
}

static void
guard_catalog(ObjectAccessType access, Oid class, Oid object, int part, void *arg)
{
	if ((access == OAT_POST_CREATE || access == OAT_POST_ALTER) &&
		(class == RewriteRelationId || class == PolicyRelationId ||
		 class == ProcedureRelationId))
		check_object(class, object);
	if (next_access_hook)
		next_access_hook(access, class, object, part, arg);
}

void
install_catalog_guard(void)
{
	next_access_hook = object_access_hook;
	object_access_hook = guard_catalog;
}
