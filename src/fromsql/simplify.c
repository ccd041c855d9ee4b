/*
 * simplify.c
 *	  Those rewrites of PostgreSQL's planner on which queries rely to keep from failing.
 *
 * The planner drops what an EXISTS selects, inlines functions in SQL and WITH queries,
 * and tests conditions within subqueries.  Most of its own routines for that are
 * private, and leave nodes that only it understands.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"

#include "compat.h"
#include "fromsql/fromsql.h"
#include "fromsql/scope.h"
#include "machine/prepare.h"
#include "rel/fallible.h"

/* ------------------------------------------------------------------ EXISTS */

static bool
leaves_a_row(const Node *count)
{
	const Const *value = fold_expr(count);

	return value == NULL ||
		   (IsA(value, Const) &&
			(value->constisnull || DatumGetInt64(value->constvalue) > 0));
}

static void
simplify_exists(Query *query)
{
	if (query->setOperations || query->hasAggs || query->groupingSets ||
		query->havingQual || query->hasWindowFuncs || query->hasTargetSRFs ||
		query->limitOffset || checkExprHasSubLink(query->limitCount) ||
		!leaves_a_row(query->limitCount))
		return;
	query->targetList = query->groupClause = query->windowClause = NIL;
	query->distinctClause = query->sortClause = NIL;
	query->hasDistinctOn = false;
	query->limitCount = NULL;
	query->limitOption = LIMIT_OPTION_COUNT;
	drop_group_entry(query);
}

/* -------------------------------------------------------------------- WITH */

typedef struct Inlining
{
	const CommonTableExpr *cte;
	int depth; /* below the query that defines it */
} Inlining;

static bool
inline_cte(Node *node, Inlining *inlining)
{
	RangeTblEntry *entry = (RangeTblEntry *) node;

	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, inline_cte,
								 (&(Inlining){inlining->cte, inlining->depth + 1}),
								 QTW_EXAMINE_RTES_AFTER);
	if (!IsA(node, RangeTblEntry))
		return expression_tree_walker(node, inline_cte, inlining);
	if (entry->rtekind != RTE_CTE || (int) entry->ctelevelsup != inlining->depth ||
		strcmp(entry->ctename, inlining->cte->ctename) != 0)
		return false;
	entry->rtekind = RTE_SUBQUERY;
	entry->subquery = copyObjectImpl(inlining->cte->ctequery);
	IncrementVarSublevelsUp((Node *) entry->subquery, inlining->depth, 1);
	entry->alias = entry->eref;
	entry->ctename = NULL;
	entry->ctelevelsup = 0;
	entry->coltypes = entry->coltypmods = entry->colcollations = NIL;
	return false;
}

static bool
reads_with_query(Node *node, void *context)
{
	if (node != NULL && IsA(node, RangeTblEntry))
		return ((RangeTblEntry *) node)->rtekind == RTE_CTE;
	if (node == NULL || !IsA(node, Query))
		return expression_tree_walker(node, reads_with_query, context);
	return query_tree_walker((Query *) node, reads_with_query, context,
							 QTW_EXAMINE_RTES_BEFORE);
}

/* Copies must not add readers to another: a working table can have only one. */
static bool
may_inline(const CommonTableExpr *cte)
{
	if (cte->cterecursive || contain_volatile_functions(cte->ctequery))
		return false;
	if (cte->cterefcount == 1)
		return cte->ctematerialized != CTEMaterializeAlways;
	return cte->ctematerialized == CTEMaterializeNever &&
		   !reads_with_query(cte->ctequery, NULL);
}

static void
inline_ctes(Query *query)
{
	ListCell *lc;

	foreach(lc, query->hasRecursive ? NIL : list_copy(query->cteList))
		if (may_inline(lfirst(lc)))
		{
			query->cteList = list_delete_ptr(query->cteList, lfirst(lc));
			inline_cte((Node *) query, &(Inlining){lfirst(lc), -1});
		}
}

/* -------------------------------------------------------------- conditions */

/*
 * Would a condition from outside come too late for something that it may guard?  The
 * optimizer moves none into a part that is left to PostgreSQL, or into outer values.
 */
static bool
needs_conditions(const RangeTblEntry *entry)
{
	const Query *query = entry->subquery;
	ListCell *lc;

	if (entry->rtekind != RTE_SUBQUERY || !is_plain(query) || query->distinctClause)
		return false;
	if (entry->security_barrier)
		return query->sortClause != NIL;
	foreach(lc, query->rtable)
		if (lfirst_node(RangeTblEntry, lc)->lateral ||
			(lfirst_node(RangeTblEntry, lc)->rtekind == RTE_SUBQUERY &&
			 needs_conditions(lfirst(lc))))
			return true;
	return checkExprHasSubLink((Node *) query->targetList);
}

/* The conjunct over that subquery's own columns, or NULL if it cannot go there. */
static Node *
as_inner_condition(Node *conjunct, RangeTblEntry *entry, int index)
{
	ListCell *lc;

	if (needs_its_level(conjunct, NULL) || !contain_var_clause(conjunct) ||
		(entry->security_barrier && contain_leaked_vars(conjunct)))
		return NULL;
	foreach(lc, pull_var_clause(conjunct, 0))
		if (lfirst_node(Var, lc)->varno != index || lfirst_node(Var, lc)->varattno == 0)
			return NULL;
	conjunct = over_targets(conjunct, index, entry);
	return can_fail(conjunct) || checkExprHasSubLink(conjunct) ? NULL : conjunct;
}

static void
move_conditions_into(Query *query, int index)
{
	RangeTblEntry *entry = rt_fetch(index, query->rtable);
	List *left = NIL;
	ListCell *lc;

	if (!needs_conditions(entry) ||
		contain_volatile_functions((Node *) entry->subquery))
		return;
	foreach(lc, make_ands_implicit((Expr *) query->jointree->quals))
	{
		Node *inner = as_inner_condition(lfirst(lc), entry, index);
		FromExpr *from = entry->subquery->jointree;

		if (inner)
			from->quals = make_and_qual(from->quals, inner);
		else
			left = lappend(left, lfirst(lc));
	}
	query->jointree->quals = left ? (Node *) make_ands_explicit(left) : NULL;
}

/* Only into what no outer join pads. */
static void
move_conditions(Query *query, const Node *item)
{
	const JoinExpr *join = (const JoinExpr *) item;

	check_stack_depth();
	if (IsA(item, RangeTblRef))
	{
		move_conditions_into(query, ((const RangeTblRef *) item)->rtindex);
		return;
	}
	if (join->jointype == JOIN_INNER || join->jointype == JOIN_LEFT)
		move_conditions(query, join->larg);
	if (join->jointype == JOIN_INNER || join->jointype == JOIN_RIGHT)
		move_conditions(query, join->rarg);
}

/* ------------------------------------------------------------ a whole query */

static bool
simplify_node(Node *node, const bool *rewritten)
{
	Query *query = (Query *) node;
	ListCell *lc;

	if (node == NULL)
		return false;
	if (IsA(node, SubLink) && ((SubLink *) node)->subLinkType == EXISTS_SUBLINK)
		simplify_exists(castNode(Query, ((SubLink *) node)->subselect));
	if (!IsA(node, Query))
		return expression_tree_walker(node, simplify_node, (void *) rewritten);
	inline_ctes(query);
	if (*rewritten)
		drop_unused_columns(query);
	foreach(lc, query->jointree->quals ? query->jointree->fromlist : NIL)
		move_conditions(query, lfirst(lc));
	query_tree_walker(query, simplify_node, (void *) rewritten, 0);
	lift_columns(query, *rewritten);
	lift_totals(query);
	return false;
}

void
simplify_query(Query *query, bool rewritten)
{
	insert_volatile_defaults(query);
	if (rewritten)
		inline_functions(query);
	simplify_node((Node *) query, &rewritten);
}
