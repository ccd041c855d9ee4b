/*
 * support.c
 *	  Finds what in a SELECT leaves all of it to PostgreSQL.
 *
 * Such a SELECT becomes a native leaf.  One that cannot stand alone, since it uses an
 * outer query's columns or WITH queries, takes that query with it.  Windows, functions
 * and the like are not judged here: native.c runs those between our rounds.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "compat.h"
#include "fromsql/scope.h"
#include "machine/prepare.h"
#include "rel/equality.h"

/*
 * Of SELECTs and FROM items: in all, and side by side.  Each join copies its columns.
 */
#define MAX_SIZE 2000
#define MAX_JOINED 200
#define MAX_WIDTH 5000

#define TOO_LARGE "a query of this size"
#define VOLATILE "a volatile function"
#define NO_ORDER "a subquery that depends on values without an order"

/* Whether PostgreSQL evaluates a part of an expression for each row. */
typedef enum Laziness
{
	EAGER,
	GUARDED, /* no, and expr.c can say for which */
	UNGUARDED
} Laziness;

typedef struct Judgement
{
	const Level *level;
	Laziness laziness;
	const char *why;
} Judgement;

/* Can outer_values() be made of them, and a window be partitioned by those? */
static bool
are_sortable(const List *exprs)
{
	ListCell *lc;

	foreach(lc, exprs)
	{
		Oid type = getBaseType(exprType(lfirst(lc)));

		if (get_typtype(type) == TYPTYPE_PSEUDO ||
			!OidIsValid(lookup_type_cache(type, TYPECACHE_LT_OPR)->lt_opr) ||
			(type_is_collatable(type) && !OidIsValid(exprCollation(lfirst(lc)))))
			return false;
	}
	return true;
}

/* ORDER BY ... USING can have a grouping use another equality than the type's. */
static const char *
judge_equalities(const List *clauses, List *targets)
{
	ListCell *lc;

	foreach(lc, clauses)
		if (lfirst_node(SortGroupClause, lc)->eqop !=
			type_equality_operator(
				exprType(get_sortgroupclause_expr(lfirst(lc), targets))))
			return "grouping by an equality that is not the type's own";
	return NULL;
}

/* For what we would evaluate more often than PostgreSQL, or less, or sooner. */
static const char *
judge_calls(const void *expr)
{
	if (contain_volatile_functions((Node *) expr))
		return VOLATILE;
	return expression_returns_set((Node *) expr) ? "a set-returning function" : NULL;
}

/* ------------------------------------------------------------- expressions */

static const char *
judge_aggregate(const Aggref *call)
{
	if (call->agglevelsup > 0)
		return "an aggregate of an outer query";
	if (checkExprHasSubLink((Node *) call->aggdirectargs))
		return "a subquery in an aggregate's direct arguments";
	return contain_volatile_functions((Node *) call)
			   ? VOLATILE
			   : judge_equalities(call->aggdistinct, call->args);
}

/* We would run it where PostgreSQL may not, or further. */
static bool
runs_too_eagerly(const Level *inner, const SubLink *link, Laziness laziness)
{
	if (inner->traits.may_be_endless &&
		(laziness != EAGER ||
		 (link->subLinkType == EXPR_SUBLINK && !has_one_row_at_most(inner->query))))
		return true;
	return inner->traits.can_raise &&
		   (laziness == UNGUARDED || (laziness == GUARDED && inner->why));
}

static const char *
judge_sublink(const Judgement *judgement, const SubLink *link)
{
	const Level *inner = child_level(judgement->level, link->subselect);
	ListCell *lc;

	if (link->subLinkType == ROWCOMPARE_SUBLINK)
		return "a comparison with a subquery's one row";
	if (inner->traits.is_volatile)
		return VOLATILE;
	if (link->subLinkType == EXISTS_SUBLINK && inner->traits.may_be_endless)
		return "an EXISTS that may end a recursion or a set-returning function";
	if (runs_too_eagerly(inner, link, judgement->laziness))
		return "a subquery that may be spared";
	foreach(lc, outer_operands(link->testexpr))
		if (!are_sortable(list_make1(*(Expr **) lfirst(lc))))
			return NO_ORDER;
	return judge_calls(link->testexpr);
}

static bool
has_lateral_volatile(const Level *level)
{
	ListCell *lc;

	foreach(lc, level->query->rtable)
		if (lfirst_node(RangeTblEntry, lc)->lateral &&
			contain_volatile_functions(entry_arguments(lfirst(lc))))
			return true;
	return false;
}

/* What an outer join needs from beyond a side, that side is evaluated for. */
static const char *
judge_join(const Level *level, const JoinExpr *join)
{
	const Node *padded = join->jointype == JOIN_RIGHT ? join->larg : join->rarg;
	bool has_subquery = checkExprHasSubLink(join->quals);
	List *needs;

	if (join->jointype == JOIN_INNER)
		return NULL;
	if (join->jointype == JOIN_FULL && has_subquery)
		return "a subquery in the condition of a full join";
	needs = list_concat(item_needs(level, (Node *) join), item_needs(level, padded));
	if (has_subquery)
		needs = list_concat(
			needs,
			without_vars_of(level, vars_needed(level, absolute(level, join->quals)),
							padded));
	if (needs != NIL && has_lateral_volatile(level))
		return VOLATILE;
	return are_sortable(needs) ? NULL : NO_ORDER;
}

/* Of its arguments.  A conjunct of WHERE may be tested before the others. */
static Laziness
laziness_within(const Node *node)
{
	const WindowFunc *window = (const WindowFunc *) node;

	if (IsA(node, CaseExpr) || IsA(node, CoalesceExpr) || is_orclause(node) ||
		(IsA(node, Aggref) && ((const Aggref *) node)->aggfilter))
		return GUARDED;
	if (IsA(node, RowCompareExpr) || IsA(node, TableFunc) ||
		(IsA(node, WindowFunc) && (window->aggfilter || !window->winagg)))
		return UNGUARDED;
	return EAGER;
}

static bool
judge_node(Node *node, Judgement *judgement)
{
	Laziness outer = judgement->laziness;

	if (node == NULL)
		return false;
	if (IsA(node, Aggref))
		judgement->why = judge_aggregate((Aggref *) node);
	else if (IsA(node, GroupingFunc) && ((GroupingFunc *) node)->agglevelsup > 0)
		judgement->why = "GROUPING of an outer query";
	else if (IsA(node, SubLink))
		judgement->why = judge_sublink(judgement, (SubLink *) node);
	else if (IsA(node, JoinExpr))
		judgement->why = judge_join(judgement->level, (JoinExpr *) node);
	judgement->laziness = Max(outer, laziness_within(node));
	if (judgement->why == NULL)
		expression_tree_walker(node, judge_node, judgement);
	judgement->laziness = outer;
	return judgement->why != NULL;
}

static const char *
judge_expressions(const Level *level)
{
	const Query *query = level->query;
	Judgement judgement = {level};
	List *exprs = list_make3(query->targetList, query->jointree, query->havingQual);
	ListCell *lc;

	foreach(lc, query->rtable)
		exprs = lappend(exprs, entry_arguments(lfirst(lc)));
	judge_node((Node *) exprs, &judgement);
	return judgement.why;
}

/* ----------------------------------------------------------------- clauses */

/*
 * Of a table we take the columns that are used, and of a subquery all.  An outer column
 * comes back with its subquery, as a key and an image.
 */
static int
count_columns(const Level *level)
{
	int count = 0;
	ListCell *lc;

	foreach(lc, level->own)
		count += lfirst_node(Var, lc)->varattno != 0
					 ? 1
					 : list_length(entry_of(level, lfirst(lc))->eref->colnames);
	foreach(lc, level->query->setOperations ? NIL : level->query->rtable)
		if (entry_level(level, lfirst(lc)))
			count += list_length(lfirst_node(RangeTblEntry, lc)->eref->colnames);
	foreach(lc, level->query->setOperations ? NIL : level->children)
		count += 3 * list_length(((Level *) lfirst(lc))->free);
	return count;
}

/* A step that is left to PostgreSQL gets the rows as tuples, and adds its targets. */
static int
max_width(const Level *level)
{
	const Query *query = level->query;
	bool has_step =
		query->hasTargetSRFs || query->hasWindowFuncs || level->traits.is_volatile;
	ListCell *lc;

	foreach(lc, query->rtable)
		has_step |= lfirst_node(RangeTblEntry, lc)->lateral &&
					entry_level(level, lfirst(lc)) == NULL;
	return has_step ? MaxHeapAttributeNumber - list_length(query->targetList)
					: MAX_WIDTH;
}

static const char *
judge_size(const Level *level)
{
	int joined = level->query->setOperations ? 0 : list_length(level->children);
	ListCell *lc;

	foreach(lc, level->query->rtable)
		joined += lfirst_node(RangeTblEntry, lc)->rtekind != RTE_JOIN &&
				  lfirst_node(RangeTblEntry, lc)->rtekind != RTE_SUBQUERY;
	return joined > MAX_JOINED || level->traits.size > MAX_SIZE ||
				   count_columns(level) > max_width(level)
			   ? TOO_LARGE
			   : NULL;
}

static bool
is_constant(const void *expr)
{
	return !contain_vars_of_level((Node *) expr, 0) &&
		   !checkExprHasSubLink((Node *) expr) &&
		   !contain_volatile_functions((Node *) expr);
}

static const char *
judge_entries(const Level *level)
{
	ListCell *lc;

	if (level->traits.recollates)
		return "a function whose body may have another collation";
	foreach(lc, level->own)
		if (entry_of(level, lfirst(lc))->rtekind == RTE_JOIN)
			return "the whole row of a join";
	foreach(lc, level->query->rtable)
	{
		const RangeTblEntry *entry = lfirst(lc);

		if (entry->rtekind == RTE_SUBQUERY && entry_traits(level, entry).is_volatile)
			return VOLATILE;
		if (!is_constant(absolute(level, entry->tablesample)))
			return "TABLESAMPLE with computed arguments";
	}
	return NULL;
}

static const char *
judge_conditions(const Level *level)
{
	return contain_volatile_functions(
			   (Node *) list_make2(level->query->jointree, level->query->havingQual))
			   ? VOLATILE
			   : NULL;
}

/* A column that depends on a primary key is grouped too, so it needs an equality. */
static const char *
judge_grouping(const Level *level)
{
	const Query *query = level->query;
	const char *why = judge_equalities(
		list_concat_copy(query->groupClause, query->distinctClause), query->targetList);
	ListCell *lc;

	foreach(lc, why ? NIL : query->groupClause)
		if ((why = judge_calls(without_group_vars(
				 level->query,
				 get_sortgroupclause_expr(lfirst(lc), query->targetList)))))
			return why;
	if (query->constraintDeps != NIL &&
		!are_sortable(vars_needed(
			level, absolute(level, list_make2(query->targetList, query->havingQual)))))
		return "an ungrouped column without an order";
	return why;
}

/* A subtotal has NULL for such a group, and we could not tell it from a key. */
static const char *
judge_grouping_sets(const Level *level)
{
	Query *query = level->query;
	ListCell *lc;

	foreach(lc, query->groupingSets ? query->groupClause : NIL)
	{
		Node *group = without_group_vars(
			query, get_sortgroupclause_expr(lfirst(lc), query->targetList));

		if (!contain_vars_of_level(group, 0) && !checkExprHasSubLink(group) &&
			!IsA(fold_expr(group), Const))
			return "a grouping set of a value that is the same in all rows";
	}
	return NULL;
}

/* PostgreSQL may make such calls before it picks the rows, or after. */
static const char *
judge_distinct_on(const Level *level)
{
	return level->query->hasDistinctOn ? judge_calls(level->query->targetList) : NULL;
}

static const char *
judge_windows(const Level *level)
{
	const Query *query = level->query;
	ListCell *lc;

	if (query->hasWindowFuncs && contain_volatile_functions((Node *) query->targetList))
		return VOLATILE;
	foreach(lc, query->windowClause)
	{
		const WindowClause *window = lfirst(lc);

		if (!is_constant(
				absolute(level, list_make2(window->startOffset, window->endOffset))))
			return "a window with a computed frame";
		if (expression_returns_set((Node *) get_sortgrouplist_exprs(
				list_concat_copy(window->partitionClause, window->orderClause),
				query->targetList)))
			return "a set-returning function";
	}
	return NULL;
}

/* It would then be joined with the outer values, and be limited for each. */
static bool
may_run_for_outer_rows(const Level *level)
{
	ListCell *lc;

	while ((level = level->parent) != NULL)
	{
		if (level->query->hasSubLinks || level_recurs(level))
			return true;
		foreach(lc, level->query->rtable)
			if (lfirst_node(RangeTblEntry, lc)->lateral)
				return true;
	}
	return false;
}

/* Do its rows come straight from a loop that has no other reader? */
static bool
streams_one_loop(const Level *level)
{
	const Query *query = level->query;
	const Level *read = list_length(query->rtable) == 1
							? entry_level(level, linitial(query->rtable))
							: NULL;
	ListCell *lc;

	if (read == NULL || !level_recurs(read) || read->why ||
		read->cte->cterefcount > 1 || may_run_for_outer_rows(level) ||
		level->traits.is_volatile || query->groupClause || query->groupingSets ||
		query->havingQual || query->distinctClause || query->hasWindowFuncs ||
		query->hasTargetSRFs || query->hasSubLinks)
		return false;
	foreach(lc, read->children)
		if (((Level *) lfirst(lc))->traits.may_be_endless)
			return false;
	return true;
}

/* Other rounds read all their input, where PostgreSQL would stop. */
static const char *
judge_limit(const Level *level)
{
	const Query *query = level->query;
	RelLimit limit;
	ListCell *lc;

	if (!is_constant(
			absolute(level, list_make2(query->limitOffset, query->limitCount))))
		return "a computed LIMIT or OFFSET";
	if (query->sortClause != NIL || query->hasAggs)
		return NULL;
	limit = written_limit(query);
	if (limit.count ? streams_one_loop(level) : limit.offset == NULL)
		return NULL;
	foreach(lc, query->rtable)
	{
		Traits traits = entry_traits(level, lfirst(lc));

		if (traits.may_be_endless || traits.is_volatile)
			return "a LIMIT that may end a recursion or a function's calls";
	}
	return NULL;
}

/* What could end it or spare it must be PostgreSQL's, but for a plain LIMIT. */
static const char *
judge_endless(const Level *level)
{
	const Query *query = level->query;
	bool may_end_it = list_length(query->rtable) > 1 || query->hasSubLinks ||
					  query->distinctClause || (query->limitCount && query->sortClause);
	ListCell *lc;

	if (!level->traits.is_endless || query->setOperations)
		return NULL;
	foreach(lc, make_ands_implicit((Expr *) query->jointree->quals))
		may_end_it |= !contain_vars_of_level(lfirst(lc), 0);
	return may_end_it ? "a recursion that has no end of its own" : NULL;
}

static const char *
judge_children(const Level *level)
{
	ListCell *lc;

	foreach(lc, level->children)
	{
		const Level *child = lfirst(lc);

		if (child->why &&
			(child->free != NIL || child->traits.outermost_cte < child->depth))
			return child->why;
	}
	return NULL;
}

static const char *
judge_correlation(const Level *level)
{
	if (level->free != NIL && level->traits.is_volatile)
		return VOLATILE;
	return are_sortable(level->free) ? NULL : NO_ORDER;
}

/* Does a SELECT in its FROM, or an operand of it, hand an order on? */
static bool
reads_sorted_rows(const Level *level)
{
	ListCell *lc;

	foreach(lc, level->query->rtable)
	{
		const RangeTblEntry *entry = lfirst(lc);
		const Level *read =
			entry->rtekind == RTE_SUBQUERY ? entry_level(level, entry) : NULL;

		if (read && (read->query->sortClause || reads_sorted_rows(read)))
			return true;
	}
	return false;
}

/*
 * A loop keeps no order within an iteration.  Only the rewriter makes columns of SEARCH
 * and CYCLE.
 */
static const char *
judge_recursion(const Level *level)
{
	if (!level_recurs(level))
		return NULL;
	if (level->free != NIL || level->traits.outermost_loop < level->depth)
		return "a recursive query that depends on an outer one";
	if (reads_sorted_rows(level))
		return "a recursive query with a sorted part";
	return !level->rewritten && (level->cte->search_clause || level->cte->cycle_clause)
			   ? "SEARCH or CYCLE"
			   : NULL;
}

const char *
why_native(const Level *level)
{
	static const char *(*const judges[])(const Level *) = {
		judge_size,			 judge_recursion,	judge_correlation, judge_children,
		judge_entries,		 judge_conditions,	judge_expressions, judge_grouping,
		judge_grouping_sets, judge_distinct_on, judge_windows,	   judge_limit,
		judge_endless};
	const char *why = NULL;

	for (size_t i = 0; i < lengthof(judges) && why == NULL; i++)
		why = judges[i](level);
	return why;
}

/* The addresses of the left operands in the test of an ANY or an ALL. */
List *
outer_operands(Node *test)
{
	List *operands = NIL;
	ListCell *lc;

	if (test == NULL)
		return NIL;
	if (IsA(test, RowCompareExpr))
		foreach(lc, ((RowCompareExpr *) test)->largs)
			operands = lappend(operands, &lfirst(lc));
	else if (IsA(test, BoolExpr))
		foreach(lc, ((BoolExpr *) test)->args)
			operands = list_concat(operands, outer_operands(lfirst(lc)));
	else if (IsA(test, OpExpr))
		operands = list_make1(&linitial(((OpExpr *) test)->args));
	return operands;
}
