/*
 * share.c
 *	  Decides which subexpressions are evaluated once, and which for each use.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "common/hashfn.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "optimize/exprset.h"
#include "optimize/planner.h"
#include "rel/equality.h"
#include "rel/keys.h"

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

/* The nodes seen so far whose operators have one hash. */
typedef struct Bucket
{
	uint32 hash;
	List *rels;
} Bucket;

static uint32
operator_hash(const Rel *rel)
{
	const Rel *inputs[2] = {rel->left, rel->right};
	uint32 hash = hash_bytes((const unsigned char *) inputs, sizeof(inputs));

	return hash_combine(hash_combine(hash, rel->relid),
						expr_hash(list_make4(rel->condition, rel->targets, rel->groups,
											 rel->aggregates)));
}

static Rel *
merge_with_same(Rel *rel, void *seen)
{
	uint32 hash;
	bool found;
	Bucket *bucket;
	ListCell *lc;

	if ((rel->left == NULL && (rel->kind != REL_TABLE || rel->sample)) ||
		rel_is_volatile(rel))
		return rel;
	hash = operator_hash(rel);
	bucket = hash_search(seen, &hash, HASH_ENTER, &found);
	if (!found)
		bucket->rels = NIL;
	foreach(lc, bucket->rels)
		if (same_operator(rel, lfirst(lc)))
			return lfirst(lc);
	bucket->rels = lappend(bucket->rels, rel);
	return rel;
}

/* What was written out twice becomes one node, as if it had been given a name. */
Rel *
share_subexpressions(Rel *root)
{
	HASHCTL control = {.keysize = sizeof(uint32),
					   .entrysize = sizeof(Bucket),
					   .hcxt = CurrentMemoryContext};
	HTAB *seen = hash_create("dsquery operators", 16, &control,
							 HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);

	root = rewrite_upwards(root, merge_with_same, seen);
	hash_destroy(seen);
	return root;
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
static bool
only_compares(const void *expr)
{
	return !calls_more_than_comparisons((Node *) expr, NULL);
}

/* Each copy of such a removal could keep another of the rows that are equal. */
static bool
chooses_among_equals(const Rel *rel)
{
	ListCell *lc;

	foreach(lc, rel->kind == REL_DISTINCT ? rel->columns : NIL)
		if (!column_is_exact(lfirst(lc)))
			return true;
	return false;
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
			 rel->kind != REL_RENAME && rel->kind != REL_DISTINCT) ||
			chooses_among_equals(rel) ||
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
