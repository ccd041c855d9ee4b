/*
 * expr.c
 *	  From an absolute expression to one over the rows of a scope.
 *
 * Subqueries become joins, which are made for all rows before the expression is
 * evaluated for any.  So each is told its guards: what holds of the rows for which
 * PostgreSQL would get as far as to evaluate it.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"

#include "compat.h"
#include "fromsql/scope.h"
#include "rel/scalars.h"

/* A place in an expression. */
typedef struct Place
{
	Scope *scope;
	List *guards;
	bool has_no_sublinks; /* is that known of all that lies below? */
} Place;

static Node *lower(Node *node, Place *place);
static Node *lower_test(Node *node, Place *place);

/* The value under the column's typmod and collation. */
Expr *
conform(Expr *value, const Column *column)
{
	return (Expr *) applyRelabelType((Node *) value, column->type, column->typmod,
									 column->collation, COERCE_IMPLICIT_CAST, -1,
									 false);
}

static bool
has_sublink_param(Node *node, void *context)
{
	return node != NULL &&
		   (IsA(node, Param)
				? ((Param *) node)->paramkind == PARAM_SUBLINK
				: expression_tree_walker(node, has_sublink_param, context));
}

/* A guard is evaluated a second time, and on its own, which not all can be. */
static Place
behind(const Place *place, Expr *guard)
{
	if (contain_volatile_functions((Node *) guard) ||
		expression_returns_set((Node *) guard) ||
		has_sublink_param((Node *) guard, NULL))
		return *place;
	return (Place){place->scope, lappend(list_copy(place->guards), guard)};
}

static Node *
lower_behind(Node *node, const Place *place, Expr *guard)
{
	Place further = behind(place, guard);

	return lower(node, &further);
}

/* Does the CASE get past its first arms, and then take the one more that it has? */
static Expr *
arm_guard(const CaseExpr *lowered, bool takes_last)
{
	CaseExpr *guard = copyObjectImpl(lowered);
	ListCell *lc;

	foreach(lc, guard->args)
		lfirst_node(CaseWhen, lc)->result =
			(Expr *) makeBoolConst(takes_last && lnext(guard->args, lc) == NULL, false);
	guard->defresult = (Expr *) makeBoolConst(!takes_last, false);
	guard->casetype = BOOLOID;
	guard->casecollid = InvalidOid;
	return guard->args ? (Expr *) guard : guard->defresult;
}

static Node *
lower_arm(Expr *expr, const Place *place, const CaseExpr *lowered, bool takes_last)
{
	return checkExprHasSubLink((Node *) expr)
			   ? lower_behind((Node *) expr, place, arm_guard(lowered, takes_last))
			   : lower((Node *) expr, (Place *) place);
}

static Node *
lower_case(const CaseExpr *choice, Place *place)
{
	CaseExpr *lowered = makeNode(CaseExpr);
	ListCell *lc;

	*lowered = *choice;
	lowered->arg = (Expr *) lower((Node *) choice->arg, place);
	lowered->args = NIL;
	lowered->defresult = NULL;
	foreach(lc, choice->args)
	{
		const CaseWhen *written = lfirst(lc);
		CaseWhen *when = makeNode(CaseWhen);

		when->location = written->location;
		when->expr = (Expr *) lower_arm(written->expr, place, lowered, false);
		lowered->args = lappend(lowered->args, when);
		when->result = (Expr *) lower_arm(written->result, place, lowered, true);
	}
	lowered->defresult = (Expr *) lower_arm(choice->defresult, place, lowered, false);
	return (Node *) lowered;
}

static Node *
lower_coalesce(const CoalesceExpr *first, Place place)
{
	CoalesceExpr *lowered = makeNode(CoalesceExpr);
	ListCell *lc;

	*lowered = *first;
	lowered->args = NIL;
	foreach(lc, first->args)
	{
		lowered->args = lappend(lowered->args, lower(lfirst(lc), &place));
		place = behind(&place, make_null_test(llast(lowered->args), IS_NULL));
	}
	return (Node *) lowered;
}

/* Of an AND or an OR. */
static Node *
lower_connective(const BoolExpr *clause, Place place,
				 Node *(*lower_part)(Node *, Place *) )
{
	BoolTestType undecided = clause->boolop == AND_EXPR ? IS_NOT_FALSE : IS_NOT_TRUE;
	List *parts = NIL;
	ListCell *lc;

	foreach(lc, clause->args)
	{
		parts = lappend(parts, lower_part(lfirst(lc), &place));
		place = behind(&place, make_boolean_test(llast(parts), undecided));
	}
	return (Node *) makeBoolExpr(clause->boolop, parts, clause->location);
}

static Node *
fill_placeholder(Node *node, Node *value)
{
	return node && IsA(node, CaseTestExpr)
			   ? value
			   : expression_tree_mutator(node, fill_placeholder, value);
}

/*
 * The aggregate in it becomes a column, around which the wrapper could not be printed.
 */
static Node *
lower_json_wrapper(Node *node, Place *place)
{
	Expr *conversion = NULL;
	Expr *call = json_wrapped_call(node, &conversion);
	Node *value = lower((Node *) call, place);

	return value && conversion ? fill_placeholder((Node *) conversion, value) : value;
}

static bool
is_connective(const Node *node)
{
	return is_andclause(node) || is_orclause(node);
}

/* PostgreSQL's planner drops the subqueries of what folds to a constant. */
static Node *
constant_value(Node *node, const Place *place)
{
	Node *folded = never_hold(place->guards) ? node : fold_expr(node);

	return IsA(folded, Const) ? folded : NULL;
}

/* NULL if the node treats its arguments like any other. */
static Node *
lower_with_sublinks(Node *node, Place *place)
{
	Node *constant = constant_value(node, place);

	if (constant != NULL)
		return constant;
	if (IsA(node, SubLink))
		return (Node *) sublink_value(place->scope, (SubLink *) node, place->guards,
									  false);
	if (IsA(node, CaseExpr))
		return lower_case((CaseExpr *) node, place);
	if (IsA(node, CoalesceExpr))
		return lower_coalesce((CoalesceExpr *) node, *place);
	return is_connective(node) ? lower_connective((BoolExpr *) node, *place, lower)
							   : NULL;
}

static Node *
lower(Node *node, Place *place)
{
	Place plain = {place->scope, .has_no_sublinks = true};
	int position;
	Node *special;

	if (node == NULL || IsA(node, Const) || is_json_clause(node) ||
		(IsA(node, Var) && ((Var *) node)->varno == COLUMN_VARNO))
		return node;
	CHECK_FOR_INTERRUPTS();
	if ((position = find_source(place->scope, node)) >= 0)
		return (Node *) conform(
			(Expr *) column_var(place->scope->rel->columns, position),
			column_of_expr("value", (Expr *) node));
	if (IsA(node, Var))
		elog(ERROR, "a column is not in scope");
	if (place->has_no_sublinks || !checkExprHasSubLink(node))
		place = &plain;
	else if ((special = lower_with_sublinks(node, place)) != NULL)
		return special;
	special = lower_json_wrapper(node, place);
	return special ? special : expression_tree_mutator(node, lower, place);
}

/* Where NULL is as good as false, an IN need not tell them apart. */
static Node *
lower_test(Node *node, Place *place)
{
	check_stack_depth();
	if (find_source(place->scope, node) >= 0 || !checkExprHasSubLink(node) ||
		constant_value(node, place))
		return lower(node, place);
	if (IsA(node, SubLink))
		return (Node *) sublink_value(place->scope, (SubLink *) node, place->guards,
									  true);
	return is_connective(node) ? lower_connective((BoolExpr *) node, *place, lower_test)
							   : lower(node, place);
}

/* Also takes a List. */
Expr *
guarded_value(Scope *scope, const void *expr, List *guards)
{
	return (Expr *) lower((Node *) expr, &(Place){scope, guards});
}

Expr *
scope_value(Scope *scope, const void *expr)
{
	return guarded_value(scope, expr, NIL);
}

Expr *
scope_condition(Scope *scope, Expr *expr)
{
	return (Expr *) lower_test((Node *) expr, &(Place){scope});
}
