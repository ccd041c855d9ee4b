/*
 * share.c
 *	  Decides which subexpressions are evaluated once, and which for each use.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "common/hashfn.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "optimize/logic/exprset.h"
#include "optimize/planner.h"
#include "rel/equality.h"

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
same_table(const RelTable *a, const RelTable *b)
{
	return a->relid == b->relid && a->sample == NULL && b->sample == NULL &&
		   equal(a->attnums, b->attnums) && equal(a->reading, b->reading) &&
		   equal(a->quals, b->quals);
}

static bool
same_test(CountTest a, CountTest b)
{
	return a.bound == b.bound && a.modulus == b.modulus && a.negated == b.negated;
}

static bool
same_limit(const RelLimit *a, const RelLimit *b)
{
	return same_order(a->order, b->order) && equal(a->keys, b->keys) &&
		   equal(a->count, b->count) && a->with_ties == b->with_ties &&
		   a->is_checked == b->is_checked;
}

static bool
same_rank(const RelRank *a, const RelRank *b)
{
	return same_order(a->order, b->order) && equal(a->keys, b->keys) &&
		   a->numbering == b->numbering;
}

/* Of two nodes of one kind, all that their rows depend on but the expressions. */
static bool
same_payload(const Rel *a, const Rel *b)
{
	switch (a->kind)
	{
		case REL_TABLE:
			return same_table(as_table(a), as_table(b));
		case REL_VALUES: /* these may be changed after planning */
		case REL_KEPT:
		case REL_WORKING:
		case REL_LOOP:
		case REL_NATIVE:
			return false;
		case REL_DISTINCT:
			return as_distinct(a)->pinned == as_distinct(b)->pinned;
		case REL_COUNT:
			return same_test(as_count(a)->test, as_count(b)->test);
		case REL_JOIN:
			return as_join(a)->type == as_join(b)->type;
		case REL_DIVIDE:
			return equal(as_divide(a)->divisor, as_divide(b)->divisor);
		case REL_LIMIT:
			return same_limit(as_limit(a), as_limit(b));
		case REL_RANK:
			return same_rank(as_rank(a), as_rank(b));
		case REL_UNION:
		case REL_INTERSECT:
		case REL_DIFFERENCE:
			return as_set_op(a)->all == as_set_op(b)->all;
		case REL_SELECT:
		case REL_PROJECT:
		case REL_RENAME:
		case REL_GROUP:
			break;
	}
	return true;
}

static bool
same_inputs(const List *a, const List *b)
{
	ListCell *x, *y;

	forboth(x, a, y, b)
		if (lfirst(x) != lfirst(y))
			return false;
	return list_length(a) == list_length(b);
}

static bool
same_operator(const Rel *a, const Rel *b)
{
	return a->kind == b->kind && same_inputs(a->inputs, b->inputs) &&
		   same_payload(a, b) && same_columns(a->columns, b->columns) &&
		   equal(rel_expressions(a, ROLE_ANY), rel_expressions(b, ROLE_ANY));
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
	uint32 hash = rel->kind == REL_TABLE ? as_table(rel)->relid
										 : expr_hash(rel_expressions(rel, ROLE_ANY));
	ListCell *lc;

	foreach(lc, rel->inputs)
		hash = hash_combine(hash, murmurhash32((uint32) (uintptr_t) lfirst(lc)));
	return hash;
}

static Rel *
merge_with_same(Rel *rel, void *seen)
{
	uint32 hash;
	bool found;
	Bucket *bucket;
	ListCell *lc;

	if ((rel->inputs == NIL && rel->kind != REL_TABLE) || rel_is_volatile(rel))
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

/* Each copy of a node that merges rows could keep another of those that are equal. */
static bool
chooses_among_equals(const Rel *rel)
{
	bool merges =
		rel->kind == REL_DISTINCT || (is_set_operator(rel) && !is_bag_union(rel));
	int count = list_length(merges ? rel->columns : rel_expressions(rel, ROLE_GROUP));

	for (int i = 0; i < count; i++)
		if (!column_is_exact(column_at(rel->columns, i)))
			return true;
	return false;
}

/*
 * Reading a table again costs less than keeping its rows, and lets each reader
 * bring its own selections.  A view or a foreign table may be dear, or answer
 * differently the second time.
 */
bool
is_cheap_scan(const Rel *rel)
{
	char relkind;

	for (int length = 0; rel->kind != REL_TABLE; rel = only_input(rel))
	{
		if (++length > MAX_COPIED ||
			(!keeps_rows_whole(rel) && rel->kind != REL_PROJECT) ||
			chooses_among_equals(rel) || !only_compares(rel_expressions(rel, ROLE_ANY)))
			return false;
	}
	relkind = get_rel_relkind(as_table(rel)->relid);
	return relkind != RELKIND_VIEW && relkind != RELKIND_FOREIGN_TABLE &&
		   relkind != RELKIND_SEQUENCE;
}

/*
 * Would two copies over the same inputs give the same rows, with nothing dear to call?
 */
bool
may_be_copied(const Rel *rel)
{
	ListCell *lc;

	if (rel->inputs == NIL)
		return is_cheap_scan(rel);
	foreach(lc, rel_expressions(rel, ROLE_AGGREGATE))
		if (shows_order(lfirst(lc)))
			return false;
	return rel->kind != REL_NATIVE && rel->kind != REL_LIMIT && rel->kind != REL_RANK &&
		   rel->kind != REL_LOOP && !chooses_among_equals(rel) &&
		   !rel_is_volatile(rel) &&
		   !calls_user_function((Node *) rel_expressions(rel, ROLE_ANY));
}

static Rel *
copy_scan(const Rel *rel)
{
	return copy_rel(rel, rel->inputs ? list_make1(copy_scan(only_input(rel))) : NIL);
}

static Rel *
copy_scans_below(Rel *rel, void *context)
{
	ListCell *lc;

	foreach(lc, is_cheap_scan(rel) ? NIL : rel->inputs)
		if (is_cheap_scan(lfirst(lc)))
			lfirst(lc) = copy_scan(lfirst(lc));
	return rel;
}

Rel *
unshare_scans(Rel *root)
{
	return rewrite_upwards(root, copy_scans_below, NULL);
}
