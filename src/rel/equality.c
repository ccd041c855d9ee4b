/*
 * equality.c
 *	  What it means for two values to be the same element of a set.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/stratnum.h"
#include "access/transam.h"
#include "catalog/pg_amop.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "parser/parse_func.h"
#include "parser/parse_oper.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "rel/equality.h"

Oid
type_equality_operator(Oid type)
{
	return lookup_type_cache(getBaseType(type), TYPECACHE_EQ_OPR)->eq_opr;
}

static FuncCandidateList
add_candidate(FuncCandidateList others, Oid opno)
{
	FuncCandidateList candidate;

	for (candidate = others; candidate != NULL; candidate = candidate->next)
		if (candidate->oid == opno)
			return others;
	candidate = palloc0(offsetof(struct _FuncCandidateList, args) + 2 * sizeof(Oid));
	candidate->next = others;
	candidate->oid = opno;
	candidate->nargs = 2;
	op_input_types(opno, &candidate->args[0], &candidate->args[1]);
	return candidate;
}

/* Adds the equalities of the type's default B-tree family. */
static FuncCandidateList
add_family(FuncCandidateList candidates, Oid type)
{
	Oid family = lookup_type_cache(type, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
	CatCList *members = SearchSysCacheList1(AMOPSTRATEGY, ObjectIdGetDatum(family));

	for (int i = 0; i < members->n_members; i++)
	{
		Form_pg_amop member = (Form_pg_amop) GETSTRUCT(&members->members[i]->tuple);

		if (member->amopstrategy == BTEqualStrategyNumber)
			candidates = add_candidate(candidates, member->amopopr);
	}
	ReleaseSysCacheList(members);
	return candidates;
}

/* The one that SQL would choose of the two base types' equalities, or InvalidOid. */
static Oid
cross_type_equality(Oid *types)
{
	FuncCandidateList best;

	if (func_match_argtypes(2, types, add_family(add_family(NULL, types[0]), types[1]),
							&best) > 1)
		best = func_select_candidate(2, types, best);
	return best ? best->oid : InvalidOid;
}

static Expr *
as_operand(Expr *expr, Oid type)
{
	return (Expr *) coerce_type(NULL, (Node *) expr, exprType((Node *) expr), type, -1,
								COERCION_IMPLICIT, COERCE_IMPLICIT_CAST, -1);
}

Expr *
apply_comparison(Oid opno, Expr *left, Expr *right)
{
	ParseState *pstate = make_parsestate(NULL);
	Oid types[2];
	Expr *test;

	op_input_types(opno, &types[0], &types[1]);
	test = make_opclause(opno, BOOLOID, false, as_operand(left, types[0]),
						 as_operand(right, types[1]), InvalidOid, InvalidOid);
	set_opfuncid((OpExpr *) test);
	assign_expr_collations(pstate, (Node *) test);
	free_parsestate(pstate);
	return test;
}

Expr *
make_equality(Expr *left, Expr *right)
{
	Oid types[2] = {getBaseType(exprType((Node *) left)),
					getBaseType(exprType((Node *) right))};
	Oid opno = types[0] == types[1] ? type_equality_operator(types[0])
									: cross_type_equality(types);

	if (!OidIsValid(opno))
	{
		Oid common = select_common_type(NULL, list_make2(left, right), "=", NULL);

		opno = type_equality_operator(common);
		if (!OidIsValid(opno))
			ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
					errmsg("could not identify an equality operator for type %s",
						   format_type_be(common)));
		left = (Expr *) coerce_to_common_type(NULL, (Node *) left, common, "=");
		right = (Expr *) coerce_to_common_type(NULL, (Node *) right, common, "=");
	}
	return apply_comparison(opno, left, right);
}

Expr *
as_sameness(Expr *equality)
{
	NodeSetTag(equality, T_DistinctExpr);
	return make_notclause(equality);
}

Expr *
make_sameness(void *left, void *right)
{
	return as_sameness(make_equality(left, right));
}

Expr *
apply_operator(List *name, void *left, void *right)
{
	ParseState *pstate = make_parsestate(NULL);
	Expr *expr = make_op(pstate, name, left, right, NULL, -1);

	assign_expr_collations(pstate, (Node *) expr);
	free_parsestate(pstate);
	return expr;
}

bool
columns_have_equality(const List *columns)
{
	ListCell *lc;

	foreach(lc, columns)
	{
		if (!OidIsValid(type_equality_operator(((Column *) lfirst(lc))->type)))
			return false;
	}
	return true;
}

bool
columns_are_alike(const Column *a, const Column *b)
{
	return a->type == b->type && a->typmod == b->typmod &&
		   a->collation == b->collation && column_is_exact(a);
}

/* The operator's B-tree strategy for the operand's own type and collation, or 0. */
static int
own_strategy(Oid opno, Oid collation, const Expr *operand)
{
	const Node *bare = (Node *) strip_relabels(operand);
	Oid own_collation = exprCollation(bare);
	TypeCacheEntry *type = lookup_type_cache(
		getBaseType(exprType(bare)), TYPECACHE_EQ_OPR | TYPECACHE_BTREE_OPFAMILY);

	if (collation != own_collation && !(collation_is_deterministic(collation) &&
										collation_is_deterministic(own_collation)))
		return 0;
	if (opno == type->eq_opr)
		return BTEqualStrategyNumber;
	return OidIsValid(type->btree_opf) ? get_op_opfamily_strategy(opno, type->btree_opf)
									   : 0;
}

static bool
compares_as_own(Oid opno, Oid collation, const Expr *operand)
{
	return own_strategy(opno, collation, operand) != 0 ||
		   (OidIsValid(get_negator(opno)) &&
			own_strategy(get_negator(opno), collation, operand) != 0);
}

bool
is_own_comparison(const Expr *expr)
{
	const OpExpr *op = (const OpExpr *) expr;
	const ScalarArrayOpExpr *any = (const ScalarArrayOpExpr *) expr;

	if (IsA(expr, ScalarArrayOpExpr))
		return IsA(lsecond(any->args), Const) &&
			   compares_as_own(any->opno, any->inputcollid, linitial(any->args));
	if (!IsA(expr, OpExpr) || list_length(op->args) != 2)
		return false;
	for (int i = 0; i < 2; i++)
	{
		const Expr *operand = list_nth(op->args, i);

		if (!IsA(operand, Const) &&
			!compares_as_own(op->opno, op->inputcollid, operand))
			return false;
	}
	return true;
}

bool
is_own_equality(const Expr *expr, Expr **left, Expr **right)
{
	const OpExpr *op = (const OpExpr *) expr;
	Oid types[2];

	if (!IsA(expr, OpExpr) || list_length(op->args) != 2)
		return false;
	*left = strip_relabels(linitial(op->args));
	*right = strip_relabels(lsecond(op->args));
	if (own_strategy(op->opno, op->inputcollid, *left) != BTEqualStrategyNumber ||
		own_strategy(op->opno, op->inputcollid, *right) != BTEqualStrategyNumber)
		return false;

	/* Where clocks go forward, two timestamps equal one timestamptz. */
	op_input_types(op->opno, &types[0], &types[1]);
	return types[0] == types[1] || op_hashjoinable(op->opno, types[0]);
}

bool
says_same(const Expr *conjunct, Expr **a, Expr **b)
{
	OpExpr equality;

	if (!is_notclause(conjunct) || !IsA(get_notclausearg(conjunct), DistinctExpr))
		return is_own_equality(conjunct, a, b);
	equality = *(OpExpr *) get_notclausearg(conjunct);
	NodeSetTag(&equality, T_OpExpr);
	return is_own_equality((Expr *) &equality, a, b);
}

static bool
has_inexact_var(Node *node, void *context)
{
	const Var *var = (Var *) node;

	if (node == NULL)
		return false;
	if (IsA(node, Var))
		return !type_is_exact(var->vartype, var->vartypmod, var->varcollid);
	return expression_tree_walker(node, has_inexact_var, context);
}

/* Division is absent: the scale of a quotient depends on those of its operands. */
static bool
is_plain_arithmetic(const OpExpr *op)
{
	Oid function = get_opcode(op->opno);

	if (function == F_NUMERIC_ADD || function == F_NUMERIC_SUB ||
		function == F_NUMERIC_MUL || function == F_NUMERIC_UMINUS)
		return true;
	return op->opno < FirstGenbkiObjectId &&
		   (op->opresulttype == FLOAT4OID || op->opresulttype == FLOAT8OID);
}

/* Does the node give equal results for equal arguments? */
static bool
passes_equality_on(Node *node)
{
	switch (nodeTag(node))
	{
		case T_Var:
		case T_List:
		case T_TargetEntry:
		case T_BoolExpr:
		case T_NullTest:
		case T_BooleanTest:
		case T_CoalesceExpr:
			return true;
		case T_CaseExpr:
			return ((CaseExpr *) node)->arg == NULL;
		case T_OpExpr:
			return is_plain_arithmetic((OpExpr *) node);
		default:
			return false;
	}
}

static bool
tells_apart(Node *node, void *context)
{
	ListCell *lc;

	if (!has_inexact_var(node, NULL))
		return false;
	if (!is_own_comparison((Expr *) node))
		return !passes_equality_on(node) ||
			   expression_tree_walker(node, tells_apart, context);
	foreach(lc, IsA(node, OpExpr) ? ((OpExpr *) node)->args
								  : ((ScalarArrayOpExpr *) node)->args)
	{
		if (tells_apart((Node *) strip_relabels(lfirst(lc)), context))
			return true;
	}
	return false;
}

bool
respects_equality(Node *expr)
{
	return !tells_apart(expr, NULL);
}
