/*
 * lift.c
 *	  Has a query compute the values that can fail, in place of its subqueries.
 *
 * The planner merges a simple subquery into its reader, and so computes a column only
 * where that is used: behind a CASE, or after a join.
 */
#include "postgres.h"

#include "access/relation.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteHandler.h"
#include "rewrite/rewriteManip.h"
#include "utils/rel.h"

#include "compat.h"
#include "fromsql/scope.h"
#include "machine/cost.h"
#include "rel/fallible.h"

/* ------------------------------------------------------ a subquery's columns */

/* Each level of subqueries could multiply the size of what is lifted. */
#define MAX_LIFTED_VARS 32

/* Where an item of FROM stands. */
typedef struct Site
{
	bool rewritten;		/* so that its table's privileges are settled */
	bool in_outer_join; /* whose condition cannot use what lies outside */
	bool padded;		/* by one, which makes NULLs of its columns */
} Site;

typedef struct Lifting
{
	RangeTblEntry *entry;
	int index;
	Site site;
	List *values; /* for each column, what the outer query is to compute, or NULL */
	bool is_whole_row_used;
} Lifting;

/* Has it a subquery, or a column of an outer query? */
bool
needs_its_level(Node *node, void *context)
{
	if (node == NULL)
		return false;
	return IsA(node, SubLink) || (IsA(node, Var) && ((Var *) node)->varlevelsup > 0) ||
		   expression_tree_walker(node, needs_its_level, context);
}

static bool
has_sublink_or_aggregate(Node *node, void *context)
{
	return node != NULL &&
		   (IsA(node, SubLink) || IsA(node, Aggref) || IsA(node, GroupingFunc) ||
			expression_tree_walker(node, has_sublink_or_aggregate, context));
}

static bool
should_lift(const Lifting *lifting, Node *value)
{
	int nvars;

	if (!can_fail(value) || has_sublink_or_aggregate(value, NULL))
		return false;
	nvars = list_length(pull_vars_of_level(value, 0)) +
			list_length(pull_vars_of_level(value, 1));
	return nvars > 0 && nvars <= MAX_LIFTED_VARS &&
		   !(lifting->site.in_outer_join && needs_its_level(value, NULL)) &&
		   !(lifting->site.padded && contain_nonstrict_functions(value));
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
	if (((Var *) node)->varlevelsup > 0)
	{
		node = copyObject(node);
		((Var *) node)->varlevelsup--;
		return node;
	}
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
	Node *value = var->varattno > 0
					  ? copyObjectImpl(list_nth(lifting->values, var->varattno - 1))
					  : NULL;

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
put_values(Query *query, Lifting *lifting)
{
	*query = *(Query *) replace_rte_variables((Node *) query, lifting->index, 0,
											  put_value, lifting, NULL);
}

static void
lift_targets(Query *query, Lifting *lifting)
{
	ListCell *lc;

	if (!has_targets_to_lift(lifting))
		return;
	replace_rte_variables((Node *) query, lifting->index, 0, find_whole_row, lifting,
						  NULL);
	if (lifting->is_whole_row_used)
		return;
	foreach(lc, list_copy(lifting->entry->subquery->targetList))
		lifting->values = lappend(lifting->values, lift_target(lifting, lfirst(lc)));
	put_values(query, lifting);
}

static void
lift_virtual_columns(Query *query, Lifting *lifting)
{
	Relation table = relation_open(lifting->entry->relid, AccessShareLock);
	bool has_any = false;

	for (int attnum = 1; attnum <= RelationGetNumberOfAttributes(table); attnum++)
	{
		Node *value = virtual_column(table, attnum);

		if (value && should_lift(lifting, value))
			ChangeVarNodes(value, 1, lifting->index, 0);
		else
			value = NULL;
		lifting->values = lappend(lifting->values, value);
		has_any |= value != NULL;
	}
	relation_close(table, NoLock);
	if (has_any)
		put_values(query, lifting);
}

static void
lift_in_entry(Query *query, int index, Site site)
{
	Lifting lifting = {rt_fetch(index, query->rtable), index, site};

	if (lifting.entry->rtekind != RTE_RELATION)
		lift_targets(query, &lifting);
	else if (site.rewritten)
		lift_virtual_columns(query, &lifting);
}

/* Of the side that a join of the kind "padding" would pad. */
static Site
site_within(Site site, const JoinExpr *join, JoinType padding)
{
	site.in_outer_join |= join->jointype != JOIN_INNER;
	site.padded |= join->jointype == padding || join->jointype == JOIN_FULL;
	return site;
}

static void
lift_in_item(Query *query, const Node *item, Site site)
{
	const JoinExpr *join = (const JoinExpr *) item;

	check_stack_depth();
	if (IsA(item, RangeTblRef))
	{
		lift_in_entry(query, ((const RangeTblRef *) item)->rtindex, site);
		return;
	}
	lift_in_item(query, join->larg, site_within(site, join, JOIN_RIGHT));
	lift_in_item(query, join->rarg, site_within(site, join, JOIN_LEFT));
}

static bool
has_correlated_sublink(Node *node, void *context)
{
	if (node != NULL && IsA(node, Query))
		return contain_vars_of_level(node, 1);
	return expression_tree_walker(node, has_correlated_sublink, context);
}

/* Grouping sets, and subqueries above a grouping, must know a group by its column. */
void
lift_columns(Query *query, bool rewritten)
{
	ListCell *lc;

	if (query->groupingSets ||
		(query->groupClause && query->hasSubLinks &&
		 has_correlated_sublink(
			 (Node *) list_make2(query->targetList, query->havingQual), NULL)))
		return;
	foreach(lc, query->jointree->fromlist)
		lift_in_item(query, lfirst(lc), (Site){rewritten});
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

void
lift_totals(Query *query)
{
	if (query->hasSubLinks)
		query->jointree->quals = lift_from_totals(query->jointree->quals, NULL);
}
