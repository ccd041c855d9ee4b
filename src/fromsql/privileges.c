/*
 * privileges.c
 *	  Takes range table entries out of their queries, with all that the rewriter has
 *	  decided: whose privileges count, and which rows may be seen.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "fromsql/scope.h"
#include "rel/native.h"

typedef struct Collector
{
	Query *permit;
	const Query *query; /* whose entries are being visited */
} Collector;

/* A query of just that entry, without targets. */
Query *
entry_alone(const Level *level, int index)
{
	RangeTblEntry *entry = copyObject(rt_fetch(index, level->query->rtable));
	Query *query = select_from_entry(entry, NIL);

	ChangeVarNodes((Node *) entry->securityQuals, index, 1, 0);
	copy_permissions(query, level->query, entry);
	query->hasSubLinks = checkExprHasSubLink((Node *) entry->securityQuals);
	query->hasRowSecurity = level->query->hasRowSecurity;
	return query;
}

/* No FROM clause lists it, so it is locked and checked, but not read. */
static void
add_relation(Collector *collector, const RangeTblEntry *written)
{
	RangeTblEntry *entry = makeNode(RangeTblEntry);

	*entry = *written;
	entry->rtekind = RTE_RELATION;
	entry->relkind = get_rel_relkind(entry->relid);
	entry->rellockmode = AccessShareLock;
	entry->inh = entry->lateral = entry->security_barrier = false;
	entry->subquery = NULL;
	entry->tablesample = NULL;
	entry->securityQuals = NIL;
	copy_permissions(collector->permit, collector->query, entry);
	collector->permit->rtable = lappend(collector->permit->rtable, entry);
}

static bool
collect_relations(Node *node, Collector *collector)
{
	if (node == NULL ||
		(IsA(node, CommonTableExpr) && ((CommonTableExpr *) node)->cterefcount == 0))
		return false;
	if (IsA(node, Query))
	{
		collector->permit->hasRowSecurity |= ((Query *) node)->hasRowSecurity;
		return query_tree_walker((Query *) node, collect_relations,
								 (&(Collector){collector->permit, (Query *) node}),
								 QTW_EXAMINE_RTES_BEFORE);
	}
	if (!IsA(node, RangeTblEntry))
		return expression_tree_walker(node, collect_relations, collector);
	if (has_permissions((RangeTblEntry *) node))
		add_relation(collector, (RangeTblEntry *) node);
	return false;
}

/* A leaf asks only for the columns that it reads, and no leaf for a view. */
Query *
make_permit(Query *query)
{
	Query *permit = select_from_nothing(NIL);

	collect_relations((Node *) query, &(Collector){permit});
	return permit;
}
