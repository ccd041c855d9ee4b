/*
 * stored_sql.c
 *	  Makes a stored query in SQL what it was when it had just been analysed.
 *
 * It stands in a subquery of a view, a rule or a policy (deparse/parts.h), which the
 * rewriter has treated as its owner's.  But it is to ask for its reader's privileges,
 * and to be subject to its reader's policies.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "rewrite/rewriteHandler.h"

#include "bind/binder.h"
#include "compat.h"

/* The rewriter adds these clauses' columns to the query, and would do so again. */
static void
forget_finished_clauses(CommonTableExpr *cte)
{
	if (cte->search_clause &&
		list_member(cte->ctecolnames,
					makeString(cte->search_clause->search_seq_column)))
		cte->search_clause = NULL;
	if (cte->cycle_clause &&
		list_member(cte->ctecolnames, makeString(cte->cycle_clause->cycle_mark_column)))
		cte->cycle_clause = NULL;
}

static bool
is_expanded_view(RangeTblEntry *entry)
{
	return entry->rtekind == RTE_SUBQUERY &&
		   OidIsValid(entry_before_rewriting(entry)->relid);
}

static void
restore_entry(Query *query, RangeTblEntry *entry)
{
	if (is_expanded_view(entry))
	{
		move_view_entry_back(entry);
		entry->rtekind = RTE_RELATION;
		entry->subquery = NULL;
		entry->security_barrier = false;
		entry->inh = true;
	}
	entry->securityQuals = NIL;
	if (entry->rtekind == RTE_RELATION)
		permissions_of(query, entry)->checkAsUser = InvalidOid;
}

static bool
undo_rewriting(Node *node, void *context)
{
	Query *query = (Query *) node;
	ListCell *lc;

	if (node == NULL)
		return false;
	if (!IsA(node, Query))
		return expression_tree_walker(node, undo_rewriting, context);
	foreach(lc, query->rtable)
		restore_entry(query, lfirst(lc));
	foreach(lc, query->cteList)
		forget_finished_clauses(lfirst(lc));
	query->hasRowSecurity = false;
	return query_tree_walker(query, undo_rewriting, context, 0);
}

/* depth is the number of queries around the node, within the one in question. */
static bool
needs_its_statement(Node *node, int *depth)
{
	const RangeTblEntry *entry = (const RangeTblEntry *) node;

	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, needs_its_statement,
								 &(int){*depth + 1}, QTW_EXAMINE_RTES_BEFORE);
	if (IsA(node, RangeTblEntry))
		return entry->rtekind == RTE_NAMEDTUPLESTORE ||
			   (entry->rtekind == RTE_CTE && entry->ctelevelsup >= *depth);
	return (IsA(node, Var) && ((Var *) node)->varlevelsup >= *depth) ||
		   (IsA(node, Aggref) && ((Aggref *) node)->agglevelsup >= *depth) ||
		   (IsA(node, GroupingFunc) &&
			((GroupingFunc *) node)->agglevelsup >= *depth) ||
		   (IsA(node, Param) && ((Param *) node)->paramkind != PARAM_SUBLINK) ||
		   IsA(node, PlaceHolderVar) ||
		   expression_tree_walker(node, needs_its_statement, depth);
}

void
read_sql_part(Node *part, QueryText *query)
{
	const Query *around;
	RangeTblEntry *entry;

	require_well_formed(IsA(part, SubLink));
	around = castNode(Query, ((SubLink *) part)->subselect);
	require_well_formed(list_length(around->rtable) == 1);
	entry = linitial(around->rtable);
	require_well_formed(entry->rtekind == RTE_SUBQUERY && !is_expanded_view(entry));
	query->form = TEXT_BOUND;
	query->sql = copyObject(entry->subquery);
	undo_rewriting((Node *) query->sql, NULL);
	require_well_formed(!needs_its_statement((Node *) query->sql, &(int){0}));
}

Query *
take_stored_sql(const QueryText *text)
{
	Query *query = (Query *) with_arguments(text, (Node *) text->sql);

	AcquireRewriteLocks(query, true, false);
	return query;
}
