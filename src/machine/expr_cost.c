/*
 * expr_cost.c
 *	  What an expression costs for one row: in PostgreSQL's executor, and in a batch.
 *
 * The catalog gives nearly all built-in functions the same cost, though md5() takes
 * fifty times as long as a comparison.  What matters here is that our loops speed up
 * only the simple ones.  We tell those by their types.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/plancat.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "machine/cost.h"

/* In units of cpu_operator_cost. */
#define NUMERIC_CALL 4
#define GENERAL_CALL 12
#define TRANSITION 1.5

static bool
is_number(const Node *expr)
{
	return get_typbyval(exprType(expr)) || exprType(expr) == NUMERICOID;
}

static bool
is_simple_call(const Node *call, Oid function, const List *args)
{
	ListCell *lc;

	if (function >= FirstGenbkiObjectId || !is_number(call))
		return false;
	if (get_func_leakproof(function) || function == F_TEXTLIKE ||
		function == F_TEXTNLIKE || function == F_BPCHARLIKE ||
		function == F_BPCHARNLIKE)
		return true;
	foreach(lc, args)
		if (!is_number(lfirst(lc)))
			return false;
	return true;
}

static double
weight_of_type(const List *args)
{
	return args != NIL && exprType(linitial(args)) == NUMERICOID ? NUMERIC_CALL : 1;
}

static void
add_call(ExprCost *cost, const Node *call, Oid function, const List *args)
{
	QualCost declared = {0};
	Cost general;

	if (is_simple_call(call, function, args))
	{
		cost->native += weight_of_type(args) * cpu_operator_cost;
		cost->batched += BATCHED_OPERATOR;
		return;
	}
	add_function_cost(NULL, function, NULL, &declared);
	general = Max(declared.per_tuple, GENERAL_CALL * cpu_operator_cost);
	cost->native += general;
	cost->batched += general;
}

static bool
add_node(Node *node, ExprCost *cost)
{
	if (node == NULL)
		return false;
	CHECK_FOR_INTERRUPTS();
	if (IsA(node, Aggref))
	{
		const Aggref *call = (const Aggref *) node;

		cost->native_aggregates +=
			expr_cost(list_make2(call->args, call->aggfilter)).native +
			TRANSITION * cpu_operator_cost * (call->aggtype == NUMERICOID ? 2 : 1);
		return false;
	}
	if (IsA(node, FuncExpr))
		add_call(cost, node, ((FuncExpr *) node)->funcid, ((FuncExpr *) node)->args);
	else if (IsA(node, OpExpr) || IsA(node, DistinctExpr) || IsA(node, NullIfExpr))
		add_call(cost, node, get_opcode(((OpExpr *) node)->opno),
				 ((OpExpr *) node)->args);
	else if (IsA(node, ScalarArrayOpExpr))
		add_call(cost, node, get_opcode(((ScalarArrayOpExpr *) node)->opno),
				 list_make1(linitial(((ScalarArrayOpExpr *) node)->args)));
	else if (IsA(node, CoerceViaIO))
		add_call(cost, node, F_TEXTIN, NIL);
	return expression_tree_walker(node, add_node, cost);
}

ExprCost
expr_cost(const void *expr)
{
	ExprCost cost = {0};

	add_node((Node *) expr, &cost);
	return cost;
}
