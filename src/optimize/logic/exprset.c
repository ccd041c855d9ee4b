/*
 * exprset.c
 *	  Sets of expressions, under equal().
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"

#include "optimize/logic/exprset.h"

typedef struct Member
{
	const void *expr;
	uint32 hash;
	char status;
} Member;

#define SH_PREFIX exprs
#define SH_ELEMENT_TYPE Member
#define SH_KEY_TYPE const void *
#define SH_KEY expr
#define SH_HASH_KEY(table, key) expr_hash(key)
#define SH_EQUAL(table, a, b) equal(a, b)
#define SH_STORE_HASH
#define SH_GET_HASH(table, member) ((member)->hash)
#define SH_SCOPE static inline
#define SH_DECLARE
#define SH_DEFINE
#include "lib/simplehash.h"

/* What most often tells nodes of one kind apart. */
static uint32
own_hash(const Node *node)
{
	const Const *value = (const Const *) node;

	switch (nodeTag(node))
	{
		case T_Var:
			return (uint32) ((const Var *) node)->varattno;
		case T_Const:
			return value->constisnull
					   ? 0
					   : datum_image_hash(value->constvalue, value->constbyval,
										  value->constlen);
		case T_OpExpr:
			return ((const OpExpr *) node)->opno;
		case T_FuncExpr:
			return ((const FuncExpr *) node)->funcid;
		default:
			return nodeTag(node);
	}
}

static bool
mix_in(Node *node, uint32 *hash)
{
	if (node == NULL)
		return false;
	*hash = murmurhash32(hash_combine(*hash, own_hash(node)));
	return expression_tree_walker(node, mix_in, hash);
}

uint32
expr_hash(const void *expr)
{
	uint32 hash = 0;

	CHECK_FOR_INTERRUPTS();
	mix_in((Node *) expr, &hash);
	return hash;
}

ExprSet *
make_exprset(const List *members)
{
	ExprSet *set = exprs_create(CurrentMemoryContext, list_length(members), NULL);
	ListCell *lc;

	foreach(lc, members)
		exprset_add(set, lfirst(lc));
	return set;
}

static bool
exprset_contains(ExprSet *set, const void *expr)
{
	return exprs_lookup(set, expr) != NULL;
}

List *
exprset_filter(ExprSet *set, const List *exprs, bool members)
{
	List *kept = NIL;
	ListCell *lc;

	foreach(lc, exprs)
		if (exprset_contains(set, lfirst(lc)) == members)
			kept = lappend(kept, lfirst(lc));
	return kept;
}

bool
exprset_add(ExprSet *set, const void *expr)
{
	bool found;

	exprs_insert(set, expr, &found);
	return !found;
}
