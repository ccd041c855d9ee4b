/*
 * simplify.c
 *	  Those rewrites of PostgreSQL's planner on which queries rely to keep from failing.
 *
 * The planner drops what an EXISTS selects, inlines a WITH query that is read once, and
 * computes a simple subquery's columns only where they are used.  Its own routines for
 * that are private, and leave nodes that only it understands.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"

#include "compat.h"
#include "fromsql/scope.h"
#include "machine/cost.h"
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
may_inline(const CommonTableExpr *cte)
{
	return !cte->cterecursive && !contain_volatile_functions(cte->ctequery) &&
		   (cte->ctematerialized == CTEMaterializeNever ||
			(cte->ctematerialized == CTEMaterializeDefault && cte->cterefcount == 1));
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

/* ------------------------------------------------------ a subquery's columns */

/* Each level of subqueries could multiply the size of what is lifted. */
#define MAX_LIFTED_VARS 32

typedef struct Lifting
{
	RangeTblEntry *entry;
	int index;
	bool padded;  /* by an outer join, which makes NULLs of its columns */
	List *values; /* for each column, what the outer query is to compute, or NULL */
	bool is_whole_row_used;
} Lifting;

static bool
needs_its_level(Node *node, void *context)
{
	if (node == NULL)
		return false;
	return IsA(node, SubLink) || (IsA(node, Var) && ((Var *) node)->varlevelsup > 0) ||
		   expression_tree_walker(node, needs_its_level, context);
}

static bool
should_lift(const Lifting *lifting, Node *value)
{
	return can_fail(value) && contain_var_clause(value) &&
		   !needs_its_level(value, NULL) &&
		   list_length(pull_var_clause(value, 0)) <= MAX_LIFTED_VARS &&
		   !(lifting->padded && contain_nonstrict_functions(value));
}

/* It comes before the subquery's junk. */
static TargetEntry *
add_column(RangeTblEntry *entry, const Var *var)
{
	Query *subquery = entry->subquery;
	char *name =
		get_rte_attribute_name(rt_fetch(var->varno, subquery->rtable), var->varattno);
	TargetEntry *target = makeTargetEntry(copyObjectImpl(var), 0, name, false);
	ListCell *lc;

	subquery->targetList = list_insert_nth(
		subquery->targetList, ExecCleanTargetListLength(subquery->targetList), target);
	foreach(lc, subquery->targetList)
		lfirst_node(TargetEntry, lc)->resno =
			(AttrNumber) (foreach_current_index(lc) + 1);
	entry->eref =
		makeAlias(entry->eref->aliasname,
				  lappend(list_copy(entry->eref->colnames), makeString(name)));
	return target;
}

/* The expression over the subquery's columns, of which it may need further ones. */
static Node *
export_vars(Node *node, Lifting *lifting)
{
	TargetEntry *target;

	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, export_vars, lifting);
	target = tlist_member((Expr *) node, lifting->entry->subquery->targetList);
	if (target == NULL || target->resjunk)
		target = add_column(lifting->entry, (Var *) node);
	return (Node *) makeVarFromTargetEntry(lifting->index, target);
}

/* What the outer query is to compute in the target's place, or NULL. */
static Node *
lift_target(Lifting *lifting, TargetEntry *target)
{
	Node *value = (Node *) target->expr;

	if (target->resjunk || !should_lift(lifting, value))
		return NULL;
	if (target->ressortgroupref == 0)
		target->expr = (Expr *) makeNullConst(exprType(value), exprTypmod(value),
											  exprCollation(value));
	return export_vars(value, lifting);
}

static Node *
find_whole_row(Var *var, replace_rte_variables_context *context)
{
	((Lifting *) context->callback_arg)->is_whole_row_used |= var->varattno == 0;
	return (Node *) copyObject(var);
}

static Node *
put_value(Var *var, replace_rte_variables_context *context)
{
	const Lifting *lifting = context->callback_arg;
	Node *value = copyObjectImpl(list_nth(lifting->values, var->varattno - 1));

	if (value == NULL)
		return (Node *) copyObject(var);
	value = keep_nulling(value, var);
	IncrementVarSublevelsUp(value, (int) var->varlevelsup, 0);
	return value;
}

static bool
has_targets_to_lift(const Lifting *lifting)
{
	const Query *subquery = lifting->entry->subquery;
	ListCell *lc;

	if (lifting->entry->rtekind != RTE_SUBQUERY || lifting->entry->security_barrier ||
		!is_plain(subquery) || subquery->distinctClause ||
		contain_volatile_functions((Node *) subquery->targetList))
		return false;
	foreach(lc, subquery->targetList)
		if (should_lift(lifting, (Node *) lfirst_node(TargetEntry, lc)->expr))
			return true;
	return false;
}

static void
lift_targets(Query *query, int index, bool padded)
{
	Lifting lifting = {rt_fetch(index, query->rtable), index, padded};
	ListCell *lc;

	if (!has_targets_to_lift(&lifting))
		return;
	replace_rte_variables((Node *) query, index, 0, find_whole_row, &lifting, NULL);
	if (lifting.is_whole_row_used)
		return;
	foreach(lc, list_copy(lifting.entry->subquery->targetList))
		lifting.values = lappend(lifting.values, lift_target(&lifting, lfirst(lc)));
	*query = *(Query *) replace_rte_variables((Node *) query, index, 0, put_value,
											  &lifting, NULL);
}

static void
lift_in_item(Query *query, const Node *item, bool padded)
{
	const JoinExpr *join = (const JoinExpr *) item;

	check_stack_depth();
	if (IsA(item, RangeTblRef))
	{
		lift_targets(query, ((const RangeTblRef *) item)->rtindex, padded);
		return;
	}
	lift_in_item(query, join->larg,
				 padded || join->jointype == JOIN_RIGHT || join->jointype == JOIN_FULL);
	lift_in_item(query, join->rarg,
				 padded || join->jointype == JOIN_LEFT || join->jointype == JOIN_FULL);
}

/* Grouping sets, and subqueries above a grouping, must know a group by its column. */
static void
lift_columns(Query *query)
{
	ListCell *lc;

	if (query->groupingSets || (query->groupClause && query->hasSubLinks))
		return;
	foreach(lc, query->jointree->fromlist)
		lift_in_item(query, lfirst(lc), false);
}

/* -------------------------------------------------------- a subquery's total */

/*
 * Its target, if it has exactly one row and that computes something of one aggregate.
 */
static TargetEntry *
target_to_lift(const SubLink *link)
{
	const Query *query = castNode(Query, link->subselect);
	TargetEntry *target = linitial(query->targetList);
	List *parts;

	if (!query->hasAggs || query->groupClause || query->groupingSets ||
		query->havingQual || query->hasWindowFuncs || query->hasTargetSRFs ||
		query->hasSubLinks || query->sortClause || query->distinctClause ||
		query->limitCount || query->limitOffset ||
		contain_vars_of_level((Node *) query, 1) ||
		needs_its_level((Node *) target->expr, NULL))
		return NULL;
	parts = pull_var_clause((Node *) target->expr, PVC_INCLUDE_AGGREGATES);
	return list_length(parts) == 1 && !can_fail(linitial(parts)) &&
				   can_fail(target->expr) && is_repeatable_expr((Node *) target->expr)
			   ? target
			   : NULL;
}

static Node *
put_subquery(Node *node, SubLink *link)
{
	if (node == NULL || !IsA(node, Aggref))
		return expression_tree_mutator(node, put_subquery, link);
	linitial_node(TargetEntry, castNode(Query, link->subselect)->targetList)->expr =
		(Expr *) node;
	return (Node *) link;
}

/*
 * (SELECT max(day) - 7 ...) becomes (SELECT max(day) ...) - 7.  A subquery that cannot
 * fail need not wait until a row asks for it.
 */
static Node *
lift_from_totals(Node *node, void *context)
{
	const TargetEntry *target;

	if (node == NULL || !IsA(node, SubLink))
		return expression_tree_mutator(node, lift_from_totals, context);
	if (((SubLink *) node)->subLinkType != EXPR_SUBLINK ||
		(target = target_to_lift((SubLink *) node)) == NULL)
		return node;
	return put_subquery((Node *) target->expr, (SubLink *) node);
}

/* ------------------------------------------------------------ a whole query */

static bool
simplify_node(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, SubLink) && ((SubLink *) node)->subLinkType == EXISTS_SUBLINK)
		simplify_exists(castNode(Query, ((SubLink *) node)->subselect));
	if (!IsA(node, Query))
		return expression_tree_walker(node, simplify_node, context);
	inline_ctes((Query *) node);
	query_tree_walker((Query *) node, simplify_node, context, 0);
	lift_columns((Query *) node);
	if (((Query *) node)->hasSubLinks)
		((Query *) node)->jointree->quals =
			lift_from_totals(((Query *) node)->jointree->quals, NULL);
	return false;
}

void
simplify_query(Query *query)
{
	simplify_node((Node *) query, NULL);
}
