/*
 * level.c
 *	  Surveys a statement: which SELECT uses what of which.
 */
#include "postgres.h"

#include <limits.h>

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "parser/parsetree.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "compat.h"
#include "fromsql/scope.h"
#include "rel/fallible.h"

/* Absolute numbers begin above those by which the typed tree refers to columns. */
#define FIRST_BASE 10

typedef struct Search
{
	const Level *level;
	List *vars;
} Search;

typedef struct Survey
{
	Level *level;
	int *next_base;
} Survey;

/* ----------------------------------------------------------------- lookups */

static const Level *
level_above(const Level *level, Index count)
{
	while (count-- > 0)
		level = level->parent;
	return level;
}

Level *
child_level(const Level *level, const Node *query)
{
	ListCell *lc;

	foreach(lc, level->children)
		if ((Node *) ((Level *) lfirst(lc))->query == query)
			return lfirst(lc);
	elog(ERROR, "a subquery was not surveyed");
}

/* That of the WITH query which the entry names. */
Level *
cte_level(const Level *level, const RangeTblEntry *entry)
{
	ListCell *lc;

	foreach(lc, level_above(level, entry->ctelevelsup)->children)
	{
		Level *child = lfirst(lc);

		if (child->cte && strcmp(child->cte->ctename, entry->ctename) == 0)
			return child;
	}
	elog(ERROR, "WITH query \"%s\" was not surveyed", entry->ctename);
}

/* That of the query which the entry reads; NULL if there is none to look into. */
Level *
entry_level(const Level *level, const RangeTblEntry *entry)
{
	if (entry->rtekind == RTE_SUBQUERY && !entry->security_barrier)
		return child_level(level, (Node *) entry->subquery);
	return entry->rtekind == RTE_CTE && !entry->self_reference ? cte_level(level, entry)
															   : NULL;
}

/* NULL if the absolute Var is another level's. */
RangeTblEntry *
entry_of(const Level *level, const Var *var)
{
	int index = var->varno - level->base;

	return index >= 1 && index <= list_length(level->query->rtable)
			   ? rt_fetch(index, level->query->rtable)
			   : NULL;
}

static Node *
make_absolute(Node *node, const Level *level)
{
	const Var *var = (const Var *) node;
	const RangeTblEntry *entry;
	Node *group;

	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, make_absolute, (void *) level);
	level = level_above(level, var->varlevelsup);
	entry = rt_fetch(var->varno, level->query->rtable);
	if (entry->rtekind == RTE_JOIN && var->varattno > 0)
		return make_absolute(list_nth(entry->joinaliasvars, var->varattno - 1), level);

	/* Within another expression, PostgreSQL takes a constant group for just that. */
	group = entry_groups(entry)
				? fold_expr(list_nth(entry_groups(entry), var->varattno - 1))
				: NULL;
	if (group != NULL && IsA(group, Const))
		return group;
	return (Node *) makeVar(level->base + var->varno, var->varattno, var->vartype,
							var->vartypmod, var->varcollid, 0);
}

void *
absolute(const Level *level, const void *expr)
{
	return make_absolute((Node *) expr, level);
}

/* The expressions that an entry evaluates, row security and subqueries aside. */
Node *
entry_arguments(const RangeTblEntry *entry)
{
	return (Node *) list_make5(entry->functions, entry->tablefunc, entry->values_lists,
							   entry->tablesample, entry_groups(entry));
}

static int
compare_attributes(const ListCell *a, const ListCell *b)
{
	return lfirst_node(Var, a)->varattno - lfirst_node(Var, b)->varattno;
}

/* The Vars of that entry which are used, in order. */
List *
used_columns(const Level *level, int index)
{
	List *vars = NIL;
	ListCell *lc;

	foreach(lc, level->own)
		if (lfirst_node(Var, lc)->varno == level->base + index)
			vars = lappend(vars, lfirst(lc));
	list_sort(vars, compare_attributes);
	return vars;
}

/* ------------------------------------------------------------ what is used */

static bool
collect_vars(Node *node, Search *search)
{
	if (node == NULL)
		return false;
	CHECK_FOR_INTERRUPTS();
	if (IsA(node, Var))
		search->vars = list_append_unique(search->vars, node);
	else if (IsA(node, Query))
		search->vars =
			list_concat_unique(search->vars, child_level(search->level, node)->free);
	return expression_tree_walker(node, collect_vars, search);
}

List *
vars_needed(const Level *level, const void *expr)
{
	Search search = {level};

	collect_vars((Node *) expr, &search);
	return search.vars;
}

static List *
entry_needs(const Level *level, const RangeTblEntry *entry)
{
	const Level *read = entry_level(level, entry);

	return read ? list_copy(read->free)
				: vars_needed(level, absolute(level, entry_arguments(entry)));
}

List *
without_vars_of(const Level *level, List *vars, const Node *item)
{
	const JoinExpr *join = (const JoinExpr *) item;

	check_stack_depth();
	if (IsA(item, JoinExpr))
		return without_vars_of(level, without_vars_of(level, vars, join->larg),
							   join->rarg);
	return vars == NIL
			   ? NIL
			   : list_difference(
					 vars, used_columns(level,
										castNode(RangeTblRef, (Node *) item)->rtindex));
}

/* With those of its own parts. */
static List *
item_uses(const Level *level, const Node *item)
{
	const JoinExpr *join = (const JoinExpr *) item;

	check_stack_depth();
	if (IsA(item, RangeTblRef))
		return entry_needs(level, rt_fetch(((const RangeTblRef *) item)->rtindex,
										   level->query->rtable));
	return list_concat_unique(
		list_concat_unique(item_uses(level, join->larg), item_uses(level, join->rarg)),
		vars_needed(level, absolute(level, join->quals)));
}

List *
item_needs(const Level *level, const Node *item)
{
	return without_vars_of(level, item_uses(level, item), item);
}

/* -------------------------------------------------------------- the survey */

static bool
collect_quals(Node *node, List **quals)
{
	if (node != NULL && IsA(node, FromExpr))
		*quals = lappend(*quals, ((FromExpr *) node)->quals);
	else if (node != NULL && IsA(node, JoinExpr))
		*quals = lappend(*quals, ((JoinExpr *) node)->quals);
	else if (node == NULL || !IsA(node, List))
		return false;
	return expression_tree_walker(node, collect_quals, quals);
}

/* All that the level itself evaluates. */
static List *
own_expressions(const Query *query)
{
	List *exprs = list_make4(query->targetList, query->havingQual, query->limitOffset,
							 query->limitCount);
	ListCell *lc;

	collect_quals((Node *) query->jointree, &exprs);
	foreach(lc, query->windowClause)
		exprs = lappend(exprs, list_make2(lfirst_node(WindowClause, lc)->startOffset,
										  lfirst_node(WindowClause, lc)->endOffset));
	foreach(lc, query->rtable)
		exprs = lappend(exprs, entry_arguments(lfirst(lc)));
	return exprs;
}

/* Of PostgreSQL's own, those that build objects or arrays can reject a value. */
static bool
aggregate_is_safe(const Aggref *call)
{
	char category = TypeCategory(call->aggtype);

	return call->aggfnoid < FirstNormalObjectId && call->aggkind == AGGKIND_NORMAL &&
		   category != TYPCATEGORY_USER && category != TYPCATEGORY_ARRAY;
}

/* What can_fail() disregards, since no row is to blame. */
static bool
raises_otherwise(Node *node, void *context)
{
	const SubLink *link = (const SubLink *) node;

	if (node == NULL)
		return false;
	if (IsA(node, Aggref) && !aggregate_is_safe((Aggref *) node))
		return true;
	if (IsA(node, SubLink) &&
		(link->subLinkType == ARRAY_SUBLINK ||
		 (link->subLinkType == EXPR_SUBLINK &&
		  !has_one_row_at_most(castNode(Query, link->subselect)))))
		return true;
	if (IsA(node, FuncExpr) && ((FuncExpr *) node)->funcid != F_NOW &&
		func_volatile(((FuncExpr *) node)->funcid) != PROVOLATILE_IMMUTABLE)
		return true;
	return expression_tree_walker(node, raises_otherwise, context);
}

static Level *survey_query(Query *query, const Survey *outer,
						   const CommonTableExpr *cte);

static void
add_traits(Traits *traits, Traits more)
{
	traits->can_fail |= more.can_fail;
	traits->can_raise |= more.can_raise;
	traits->is_volatile |= more.is_volatile;
	traits->may_be_endless |= more.may_be_endless;
	traits->is_endless |= more.is_endless;
	traits->recollates |= more.recollates;
	traits->outermost_cte = Min(traits->outermost_cte, more.outermost_cte);
	traits->outermost_loop = Min(traits->outermost_loop, more.outermost_loop);
	traits->size += more.size;
}

static bool
survey_sublinks(Node *node, Survey *survey)
{
	if (node != NULL && IsA(node, Query))
		add_traits(&survey->level->traits,
				   survey_query((Query *) node, survey, NULL)->traits);
	return expression_tree_walker(node, survey_sublinks, survey);
}

/* An uncorrelated WITH query is translated once, however often it is read. */
static void
survey_cte_entry(Level *level, const RangeTblEntry *entry)
{
	const Level *read = entry_level(level, entry);
	Traits traits = read->traits;

	traits.outermost_cte = Min(traits.outermost_cte, read->parent->depth);
	if (traits.outermost_loop >= read->depth)
		traits.outermost_loop = INT_MAX;
	if (read->free == NIL)
		traits.size = 0;
	add_traits(&level->traits, traits);
}

/* If so, the planner reads it only as far as is needed. */
static bool
may_be_inlined(const RangeTblEntry *entry)
{
	const RangeTblFunction *function = linitial(entry->functions);
	const FuncExpr *call = (const FuncExpr *) function->funcexpr;
	HeapTuple tuple;
	Form_pg_proc form;
	bool inlinable;

	if (!IsA(call, FuncExpr) || !call->funcretset || entry->funcordinality)
		return false;
	tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(call->funcid));
	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", call->funcid);
	form = (Form_pg_proc) GETSTRUCT(tuple);
	inlinable = form->prolang == SQLlanguageId && !form->proisstrict &&
				!form->prosecdef && form->provolatile != PROVOLATILE_VOLATILE &&
				heap_attisnull(tuple, Anum_pg_proc_proconfig, NULL);
	ReleaseSysCache(tuple);
	return inlinable;
}

/* Does its recursive term make a row of each row, as a counter does? */
static bool
recurs_for_ever(const CommonTableExpr *cte)
{
	const Query *query = castNode(Query, cte->ctequery);
	const Node *term;

	if (!cte->cterecursive)
		return false;
	term = castNode(SetOperationStmt, query->setOperations)->rarg;
	if (!IsA(term, RangeTblRef))
		return false;
	query = rt_fetch(((const RangeTblRef *) term)->rtindex, query->rtable)->subquery;
	return list_length(query->rtable) == 1 && query->jointree->quals == NULL &&
		   linitial_node(RangeTblEntry, query->rtable)->self_reference;
}

static bool
is_endless(Node *node, void *context)
{
	if (node != NULL && IsA(node, CommonTableExpr) &&
		recurs_for_ever((CommonTableExpr *) node))
		return true;
	if (node == NULL || !IsA(node, Query))
		return expression_tree_walker(node, is_endless, context);
	return ((Query *) node)->limitCount == NULL &&
		   query_tree_walker((Query *) node, is_endless, context, 0);
}

static bool
may_be_endless(Node *node, void *context)
{
	if (node == NULL || !IsA(node, Query))
		return expression_tree_walker(node, may_be_endless, context);
	return ((Query *) node)->hasRecursive || ((Query *) node)->hasTargetSRFs ||
		   query_tree_walker((Query *) node, may_be_endless, context, 0);
}

/* Of the query that the entry reads.  A security barrier's has no level. */
Traits
entry_traits(const Level *level, const RangeTblEntry *entry)
{
	const Level *read = entry_level(level, entry);
	int loop = entry->self_reference ? cte_level(level, entry)->depth : INT_MAX;

	return read ? read->traits
				: (Traits){.is_volatile =
							   contain_volatile_functions((Node *) entry->subquery),
						   .may_be_endless =
							   entry->rtekind == RTE_FUNCTION
								   ? may_be_inlined(entry)
								   : may_be_endless((Node *) entry->subquery, NULL),
						   .is_endless = is_endless((Node *) entry->subquery, NULL),
						   .outermost_cte = Min(level->depth, loop),
						   .outermost_loop = loop,
						   .size = entry->rtekind != RTE_JOIN};
}

static void
survey_entries(const Survey *survey)
{
	Level *level = survey->level;
	ListCell *lc;

	foreach(lc, level->query->rtable)
	{
		const RangeTblEntry *entry = lfirst(lc);

		if (entry->rtekind == RTE_SUBQUERY && !entry->security_barrier)
			survey_query(entry->subquery, survey, NULL);
		if (entry->rtekind == RTE_CTE && !entry->self_reference)
			survey_cte_entry(level, entry);
		else
			add_traits(&level->traits, entry_traits(level, entry));
	}
}

static void
sort_vars(Level *level, const List *exprs)
{
	List *vars = vars_needed(level, absolute(level, exprs));
	ListCell *lc;

	foreach(lc, level->query->rtable)
		if (entry_level(level, lfirst(lc)))
			vars = list_concat_unique(vars, entry_level(level, lfirst(lc))->free);
	foreach(lc, vars)
		if (entry_of(level, lfirst(lc)))
			level->own = lappend(level->own, lfirst(lc));
		else
			level->free = lappend(level->free, lfirst(lc));
}

/*
 * A column of an inlined function may have another collation than the call's.  Which of
 * them sorts it, here and further out, depends on what the planner pulls up.  Of a body
 * that only the planner inlines, we cannot tell.
 */
static bool
may_be_recollated(const Var *var, const RangeTblEntry *entry)
{
	const TargetEntry *target;

	if (!OidIsValid(var->varcollid))
		return false;
	if (entry->rtekind != RTE_SUBQUERY)
		return entry->rtekind == RTE_FUNCTION && may_be_inlined(entry);
	target = get_tle_by_resno(entry->subquery->targetList, var->varattno);
	return exprCollation((Node *) target->expr) != var->varcollid;
}

static void
survey_level(Level *level, int *next_base)
{
	Query *query = level->query;
	Survey survey = {level, next_base};
	List *exprs = own_expressions(query);
	bool is_fallible = can_fail(exprs);
	ListCell *lc;

	check_stack_depth();
	level->base = *next_base;
	*next_base += list_length(query->rtable);
	level->traits =
		(Traits){.can_fail = is_fallible,
				 .can_raise = is_fallible || raises_otherwise((Node *) exprs, NULL),
				 .is_volatile = contain_volatile_functions((Node *) exprs),
				 .may_be_endless = query->hasTargetSRFs || level_recurs(level),
				 .is_endless = level->cte && recurs_for_ever(level->cte),
				 .outermost_cte = level->depth,
				 .outermost_loop = INT_MAX,
				 .size = 1};
	foreach(lc, query->cteList)
	{
		const CommonTableExpr *cte = lfirst(lc);

		level->traits.size +=
			survey_query(castNode(Query, cte->ctequery), &survey, cte)->traits.size;
	}
	survey_entries(&survey);
	survey_sublinks((Node *) exprs, &survey);
	sort_vars(level, exprs);
	foreach(lc, query->setOperations ? NIL : level->own)
		level->traits.recollates |=
			may_be_recollated(lfirst(lc), entry_of(level, lfirst(lc)));
	level->why = why_native(level);
	level->traits.is_endless &= query->limitCount == NULL;
}

static Level *
survey_query(Query *query, const Survey *outer, const CommonTableExpr *cte)
{
	Level *parent = outer->level;
	Level *level = palloc(sizeof(Level));

	*level = (Level){query, parent, cte, parent->rewritten, parent->depth + 1};
	parent->children = lappend(parent->children, level);
	survey_level(level, outer->next_base);
	return level;
}

Level *
survey_statement(Query *query, bool rewritten)
{
	Level *level = palloc(sizeof(Level));

	*level = (Level){.query = query, .rewritten = rewritten};
	survey_level(level, &(int){FIRST_BASE});
	return level;
}
