/*
 * unused.c
 *	  Drops the subqueries of columns that nothing uses.
 *
 * The optimizer would not run them either.  But PostgreSQL does not even plan them, or
 * ask for the privileges on their tables.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"

#include "fromsql/scope.h"

static bool
has_sublink_within(Node *node, void *context)
{
	if (node == NULL || !IsA(node, Query))
		return false;
	return ((Query *) node)->hasSubLinks ||
		   query_tree_walker((Query *) node, has_sublink_within, context, 0);
}

static bool
may_lose_columns(const RangeTblEntry *entry)
{
	return entry->rtekind == RTE_SUBQUERY && !entry->security_barrier &&
		   is_plain(entry->subquery) && entry->subquery->distinctClause == NIL &&
		   has_sublink_within((Node *) entry->subquery, NULL);
}

static bool
collect_own_vars(Node *node, List **vars)
{
	if (node != NULL)
		*vars = list_concat(*vars, pull_vars_of_level(node, IsA(node, Query) ? 1 : 0));
	return false;
}

/* For each entry, its attributes that are used.  0 stands for all. */
static Bitmapset **
used_attributes(Query *query)
{
	Bitmapset **used = palloc0(sizeof(Bitmapset *) * (list_length(query->rtable) + 1));
	List *vars = NIL;

	query_tree_walker(query, collect_own_vars, &vars, QTW_IGNORE_JOINALIASES);
	for (int i = 0; i < list_length(vars); i++)
	{
		const Var *var = list_nth(vars, i);
		List *aliased = rt_fetch(var->varno, query->rtable)->joinaliasvars;

		if (var->varattno < 0 || bms_is_member(var->varattno, used[var->varno]))
			continue;
		used[var->varno] = bms_add_member(used[var->varno], var->varattno);
		if (aliased != NIL)
			collect_own_vars(var->varattno > 0 ? list_nth(aliased, var->varattno - 1)
											   : aliased,
							 &vars);
	}
	return used;
}

static void
drop_targets(Query *subquery, const Bitmapset *used)
{
	ListCell *lc;

	foreach(lc, bms_is_member(0, used) ? NIL : subquery->targetList)
	{
		TargetEntry *target = lfirst(lc);
		Node *value = (Node *) target->expr;

		if (!bms_is_member(target->resno, used) && target->ressortgroupref == 0 &&
			!contain_volatile_functions(value))
			target->expr = (Expr *) makeNullConst(exprType(value), exprTypmod(value),
												  exprCollation(value));
	}
}

/* Those of its own subqueries in FROM, which may in turn use fewer of theirs. */
void
drop_unused_columns(Query *query)
{
	Bitmapset **used = NULL;
	ListCell *lc;

	foreach(lc, query->setOperations ? NIL : query->rtable)
	{
		RangeTblEntry *entry = lfirst(lc);

		if (!may_lose_columns(entry))
			continue;
		if (used == NULL)
			used = used_attributes(query);
		drop_targets(entry->subquery, used[foreach_current_index(lc) + 1]);
	}
}
