/*
 * share.c
 *	  Decides which subexpressions are evaluated once, and which for each use.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "bind/equality.h"
#include "bind/keys.h"
#include "plan/planner.h"

/* A scan is copied only if its chain of operators is no longer than this. */
#define MAX_COPIED 4

static bool
same_columns(const List *a, const List *b)
{
	ListCell *x, *y;

	forboth(x, a, y, b)
		if (strcmp(((Column *) lfirst(x))->name, ((Column *) lfirst(y))->name) != 0)
			return false;
	return list_length(a) == list_length(b);
}

static bool
same_operator(const Rel *a, const Rel *b)
{
	return a->kind == b->kind && a->left == b->left && a->right == b->right &&
		   a->relid == b->relid && a->sample == b->sample &&
		   a->jointype == b->jointype && a->count.bound == b->count.bound &&
		   a->count.modulus == b->count.modulus &&
		   a->count.negated == b->count.negated && equal(a->rows, b->rows) &&
		   equal(a->condition, b->condition) && equal(a->targets, b->targets) &&
		   equal(a->groups, b->groups) && equal(a->aggregates, b->aggregates) &&
		   same_columns(a->columns, b->columns);
}

static Rel *
merge_with_twin(Rel *rel, void *context)
{
	List **seen = context;
	ListCell *lc;

	foreach(lc, *seen)
		if (same_operator(rel, lfirst(lc)))
			return lfirst(lc);
	if ((rel->left || (rel->kind == REL_TABLE && !rel->sample)) &&
		!rel_is_volatile(rel))
		*seen = lappend(*seen, rel);
	return rel;
}

/* What was written out twice becomes one node, as if it had been given a name. */
Rel *
share_subexpressions(Rel *root)
{
	List *seen = NIL;

	return rewrite_upwards(root, merge_with_twin, &seen);
}

static bool
calls_more_than_comparisons(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (!IsA(node, List) && !IsA(node, Var) && !IsA(node, Const) &&
		!IsA(node, RelabelType) && !IsA(node, BoolExpr) && !IsA(node, NullTest) &&
		!is_own_comparison((Expr *) node))
		return true;
	return expression_tree_walker(node, calls_more_than_comparisons, context);
}

/* Anything else may be dear, or may fail. */
bool
only_compares(const void *expr)
{
	return !calls_more_than_comparisons((Node *) expr, NULL);
}

/*
 * Reading a table again costs less than keeping its rows, and lets each reader
 * bring its own selections.  A view or a foreign table may be dear, or answer
 * differently the second time.
 */
static bool
is_cheap_scan(const Rel *rel)
{
	char relkind;

	for (int length = 0; rel->kind != REL_TABLE; rel = rel->left)
	{
		if (++length > MAX_COPIED ||
			(rel->kind != REL_SELECT && rel->kind != REL_PROJECT &&
			 rel->kind != REL_RENAME) ||
			!only_compares(list_make2(rel->condition, rel->targets)))
			return false;
	}
	relkind = get_rel_relkind(rel->relid);
	return relkind != RELKIND_VIEW && relkind != RELKIND_FOREIGN_TABLE &&
		   relkind != RELKIND_SEQUENCE;
}

static Rel *
copy_scan(const Rel *rel)
{
	return rel ? copy_rel(rel, copy_scan(rel->left), NULL) : NULL;
}

static Rel *
copy_scans_below(Rel *rel, void *context)
{
	if (is_cheap_scan(rel))
		return rel;
	if (rel->left && is_cheap_scan(rel->left))
		rel->left = copy_scan(rel->left);
	if (rel->right && is_cheap_scan(rel->right))
		rel->right = copy_scan(rel->right);
	return rel;
}

Rel *
unshare_scans(Rel *root)
{
	return rewrite_upwards(root, copy_scans_below, NULL);
}
