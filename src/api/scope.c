/*
 * scope.c
 *	  Tells a call where its query's names are to be looked up.
 *
 * That is ds_bound(query, search_path, hidden) around the argument.  hidden has the
 * names that mean something else in the statement than a table: its WITH queries, and a
 * trigger's transition tables.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_collation.h"
#include "catalog/pg_trigger.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "api/api.h"
#include "api/calls.h"

/*
 * The schemas that the search_path has now.  The temporary one comes last, so that a
 * reader's own table cannot take the place of another.
 */
char *
lasting_search_path(void)
{
	StringInfoData path;
	ListCell *lc;

	initStringInfo(&path);
	foreach(lc, fetch_search_path(false))
		if (!isTempNamespace(lfirst_oid(lc)))
			appendStringInfo(&path, "%s, ",
							 quote_identifier(get_namespace_name(lfirst_oid(lc))));
	appendStringInfoString(&path, "pg_temp");
	return path.data;
}

/* For the argument of call.  NULL until the extension is updated. */
FuncExpr *
make_bound_call(const FuncExpr *call, List *args)
{
	Oid *types = palloc(sizeof(Oid) * list_length(args));
	Oid function;
	ListCell *lc;

	foreach(lc, args)
		types[foreach_current_index(lc)] = exprType(lfirst(lc));
	function = find_sibling(call->funcid, "ds_bound", list_length(args), types);
	if (!function_is(function, "ds_bound", ds_bound))
		return NULL;
	return makeFuncExpr(function, types[0], args, InvalidOid, InvalidOid,
						COERCE_EXPLICIT_CALL);
}

/* A search_path of NULL is the caller's. */
void
give_scope(FuncExpr *call, const char *search_path, const List *hidden)
{
	Node **query = query_argument_of(call);
	List *names = NIL;
	FuncExpr *bound;
	ListCell *lc;

	foreach(lc, hidden)
		names = lappend(names, strVal(lfirst(lc)));
	bound = make_bound_call(
		call, list_make3(*query,
						 makeConst(TEXTOID, -1, DEFAULT_COLLATION_OID, -1,
								   search_path ? CStringGetTextDatum(search_path) : 0,
								   search_path == NULL, false),
						 makeConst(TEXTARRAYOID, -1, DEFAULT_COLLATION_OID, -1,
								   PointerGetDatum(strlist_to_textarray(names)), false,
								   false)));
	if (bound != NULL)
		*query = (Node *) bound;
}

/* Of a call of ds_bound.  The others have the parts of a constant query. */
bool
is_scope(const FuncExpr *bound)
{
	return exprType(lsecond(bound->args)) == TEXTOID;
}

/* False if give_scope() could not have made this call of ds_bound. */
bool
read_scope(const FuncExpr *bound, QueryText *query)
{
	const Const *path = lsecond(bound->args);
	const Const *hidden = lthird(bound->args);
	ArrayIterator names;
	Datum name;
	bool isnull;

	if (!IsA(path, Const) || !IsA(hidden, Const) || hidden->consttype != TEXTARRAYOID ||
		hidden->constisnull)
		return false;
	if (!path->constisnull)
		query->search_path = TextDatumGetCString(path->constvalue);
	names = array_create_iterator(DatumGetArrayTypeP(hidden->constvalue), 0, NULL);
	while (array_iterate(names, &name, &isnull))
		if (!isnull)
			query->with_names =
				lappend(query->with_names, makeString(TextDatumGetCString(name)));
	return true;
}

/* ds_estimate's body only calls ds_estimate_steps, whose result is the same. */
void
call_steps_directly(FuncExpr *call)
{
	HeapTuple function = SearchSysCache1(PROCOID, ObjectIdGetDatum(call->funcid));
	const oidvector *types = &((Form_pg_proc) GETSTRUCT(function))->proargtypes;

	check_execute_privilege(call->funcid);
	call->args =
		expand_function_arguments(call->args, false, call->funcresulttype, function);
	call->funcid =
		find_sibling(call->funcid, "ds_estimate_steps", types->dim1, types->values);
	ReleaseSysCache(function);
}

/* Only inlining takes ds_bound through a function in SQL. */
void
prepare_for_bound_argument(const Call *call)
{
	Node *args = (Node *) call->expr->args;

	if (!is_c_function(call->expr->funcid) &&
		(!call->item || call->item->funcordinality ||
		 list_length(call->item->functions) > 1 || checkExprHasSubLink(args) ||
		 contain_volatile_functions(args)))
		call_steps_directly(call->expr);
}

/* ------------------------------------------------- in a statement's analysis */

/* A query environment cannot be listed, so we try the names that any trigger has. */
static List *
transition_tables(QueryEnvironment *environment)
{
	static const int columns[] = {Anum_pg_trigger_tgoldtable,
								  Anum_pg_trigger_tgnewtable};
	Relation catalog = table_open(TriggerRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
	List *names = NIL;
	HeapTuple row;

	while ((row = systable_getnext(scan)) != NULL)
		for (size_t i = 0; i < lengthof(columns); i++)
		{
			bool isnull;
			Datum name =
				heap_getattr(row, columns[i], RelationGetDescr(catalog), &isnull);

			if (!isnull &&
				get_visible_ENR_metadata(environment, NameStr(*DatumGetName(name))))
				names = list_append_unique(
					names, makeString(pstrdup(NameStr(*DatumGetName(name)))));
		}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return names;
}

/* The calls are those of a statement that is not stored. */
void
give_scopes(const List *calls, QueryEnvironment *environment)
{
	List *everywhere = calls && environment ? transition_tables(environment) : NIL;
	ListCell *lc;

	foreach(lc, calls)
	{
		const Call *call = lfirst(lc);
		List *hidden = list_concat_copy(call->with_names, everywhere);

		if (hidden == NIL || has_numbered_tables(call->expr) ||
			has_parts_as_arguments(call->expr) ||
			is_bound_call(*query_argument_of(call->expr)))
			continue;
		prepare_for_bound_argument(call);
		give_scope(call->expr, NULL, hidden);
	}
}

/* Has it no other query within it?  Most statements are spared a walk by that. */
static bool
is_flat(const Query *query)
{
	ListCell *lc;

	foreach(lc, query->rtable)
		if (lfirst_node(RangeTblEntry, lc)->subquery != NULL)
			return false;
	return query->cteList == NIL && !query->hasSubLinks;
}

/* A WITH query without a location has been dealt with, as one from the catalog has. */
bool
settle_with_queries(Node *node, void *context)
{
	if (node == NULL || (IsA(node, Query) && is_flat((Query *) node)))
		return false;
	if (IsA(node, CommonTableExpr))
		((CommonTableExpr *) node)->location = -1;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, settle_with_queries, context, 0);
	return expression_tree_walker(node, settle_with_queries, context);
}

/* ----------------------------------------------------------- in its planning */

static Query *
outermost_unsettled(const PlannerInfo *root)
{
	Query *outermost = NULL;

	for (; root != NULL; root = root->parent_root)
		if (root->parse && root->parse->cteList != NIL &&
			linitial_node(CommonTableExpr, root->parse->cteList)->location >= 0)
			outermost = root->parse;
	return outermost;
}

/* Where the call may have stood: at any call of its function at this level. */
static List *
possible_locations(const PlannerInfo *root, const FuncExpr *call)
{
	List *locations = NIL;
	ListCell *lc;

	foreach(lc, find_calls((Node *) root->parse))
		if (((Call *) lfirst(lc))->expr->funcid == call->funcid)
			locations = list_append_unique_int(locations,
											   ((Call *) lfirst(lc))->expr->location);
	return locations;
}

/*
 * A statement with no literal query may have been analysed before this library was
 * loaded.  Then we look for the call in the planner's copy.  One that has lost its
 * location gets what any call that it may be would.
 */
void
find_scope(const PlannerInfo *root, const FuncExpr *call, bool located,
		   QueryText *query)
{
	Query *statement = outermost_unsettled(root);
	List *locations;
	ListCell *lc;

	if (statement == NULL)
		return;
	locations =
		located ? list_make1_int(call->location) : possible_locations(root, call);
	foreach(lc, find_calls((Node *) statement))
	{
		const Call *other = lfirst(lc);
		int location = other->expr->location;

		if (location < 0 || !list_member_int(locations, location))
			continue;
		locations = list_delete_int(locations, location);
		query->with_names = list_union(query->with_names, other->with_names);
	}
	if (query->with_names != NIL && list_member_int(locations, -1))
		query->search_path = lasting_search_path();
}
