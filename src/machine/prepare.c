/*
 * prepare.c
 *	  The one gate between an analysed expression and the Program.
 */
#include "postgres.h"

#include "access/transam.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/planmain.h"
#include "rewrite/rewriteManip.h"
#include "utils/memutils.h"

#include "machine/prepare.h"

static PlannerGlobal *dependent;
static bool folding = true;

bool
set_folding(bool on)
{
	bool previous = folding;

	folding = on;
	return previous;
}

PlannerGlobal *
record_dependencies_in(PlannerGlobal *statement)
{
	PlannerGlobal *previous = dependent;

	dependent = statement;
	return previous;
}

/* The statement's lists outlive the memory in which a join order is tried. */
static void
record_dependencies(const PlannerGlobal *found)
{
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(dependent));

	dependent->relationOids = list_concat(dependent->relationOids, found->relationOids);
	dependent->invalItems =
		list_concat(dependent->invalItems, copyObject(found->invalItems));
	dependent->dependsOnRole |= found->dependsOnRole;
	MemoryContextSwitchTo(caller);
}

void *
fold_expr(const void *expr)
{
	PlannerGlobal found = {T_PlannerGlobal};
	PlannerInfo root = {.type = T_PlannerInfo, .glob = &found};
	Node *folded;

	if (!folding)
		return copyObjectImpl(expr);
	folded = eval_const_expressions(&root, (Node *) expr);
	if (dependent != NULL)
	{
		extract_query_dependencies_walker((Node *) expr, &root);
		extract_query_dependencies_walker(folded, &root);
		record_dependencies(&found);
	}
	return folded;
}

Query *
table_function_body(const RangeTblEntry *entry)
{
	PlannerGlobal found = {T_PlannerGlobal};
	PlannerInfo root = {.type = T_PlannerInfo, .glob = &found};
	const RangeTblFunction *first = linitial(entry->functions);
	RangeTblEntry folded = *entry;
	Query *body;

	if (!folding || !IsA(first->funcexpr, FuncExpr) ||
		((FuncExpr *) first->funcexpr)->funcid < FirstNormalObjectId ||
		checkExprHasSubLink((Node *) entry->functions))
		return NULL;
	folded.functions = fold_expr(entry->functions);
	body = inline_set_returning_function(&root, &folded);
	if (dependent != NULL)
		record_dependencies(&found);
	return body;
}

void *
prepare_expr(const void *expr)
{
	Node *prepared = fold_expr(expr);

	fix_opfuncids(prepared);
	if (folding)
		convert_saop_to_hashed_saop(prepared);
	return prepared;
}
