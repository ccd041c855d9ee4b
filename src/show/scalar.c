/*
 * scalar.c
 *	  A planned expression as SQL that means the same when it is parsed again.
 *
 * ruleutils.c leaves out what the parser would put back.  That no longer holds once
 * an expression has been simplified, or put in the place of a column.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "show/phrase.h"

/* If the node is a cast, returns its operand, and points at how it is written. */
static Node *
cast_operand(Node *node, CoercionForm **form)
{
	switch (nodeTag(node))
	{
		case T_FuncExpr:
			*form = &((FuncExpr *) node)->funcformat;
			if (**form != COERCE_IMPLICIT_CAST && **form != COERCE_EXPLICIT_CAST)
				return NULL;
			return linitial(((FuncExpr *) node)->args);
		case T_RelabelType:
			*form = &((RelabelType *) node)->relabelformat;
			return (Node *) ((RelabelType *) node)->arg;
		case T_CoerceViaIO:
			*form = &((CoerceViaIO *) node)->coerceformat;
			return (Node *) ((CoerceViaIO *) node)->arg;
		case T_ArrayCoerceExpr:
			*form = &((ArrayCoerceExpr *) node)->coerceformat;
			return (Node *) ((ArrayCoerceExpr *) node)->arg;
		case T_ConvertRowtypeExpr:
			*form = &((ConvertRowtypeExpr *) node)->convertformat;
			return (Node *) ((ConvertRowtypeExpr *) node)->arg;
		case T_CoerceToDomain:
			*form = &((CoerceToDomain *) node)->coercionformat;
			return (Node *) ((CoerceToDomain *) node)->arg;
		default:
			return NULL;
	}
}

/* But ruleutils.c must still recognize CASE x WHEN, and a pseudo-type is no target. */
void
make_cast_explicit(Node *node)
{
	CoercionForm *form;

	if (IsA(node, RowExpr) && exprType(node) != RECORDOID)
		((RowExpr *) node)->row_format = COERCE_EXPLICIT_CAST;
	else if (cast_operand(node, &form) != NULL &&
			 !IsA(strip_implicit_coercions(node), CaseTestExpr) &&
			 get_typtype(exprType(node)) != TYPTYPE_PSEUDO)
		*form = COERCE_EXPLICIT_CAST;
}

/* The planner turns COLLATE into a relabelling. */
static Node *
restore_collation(RelabelType *relabel)
{
	CollateExpr *collate;

	if (!OidIsValid(relabel->resultcollid) ||
		relabel->resultcollid == exprCollation((Node *) relabel->arg))
		return (Node *) relabel;
	if (exprType(strip_implicit_coercions((Node *) relabel)) != relabel->resulttype)
		relabel->relabelformat = COERCE_EXPLICIT_CAST;
	collate = makeNode(CollateExpr);
	collate->arg = (Expr *) relabel;
	collate->collOid = relabel->resultcollid;
	collate->location = -1;
	return (Node *) collate;
}

/* A cast under another must be printed, or d::timestamp::text would be d::text. */
static Node *
restore_unprinted(Node *node, void *context)
{
	CoercionForm *form;
	Node *operand;

	if (node == NULL)
		return NULL;
	node = expression_tree_mutator(node, restore_unprinted, context);
	operand = cast_operand(node, &form);
	if (operand != NULL && exprType(operand) != getBaseType(exprType(node)))
		make_cast_explicit(operand);
	return IsA(node, RelabelType) ? restore_collation((RelabelType *) node) : node;
}

/* Does ruleutils.c put it in parentheses, although it binds tighter than AND? */
static bool
has_spare_parentheses(const Node *node)
{
	return IsA(node, OpExpr) || IsA(node, DistinctExpr) || IsA(node, NullTest) ||
		   IsA(node, BooleanTest) || IsA(node, ScalarArrayOpExpr) ||
		   IsA(node, CollateExpr);
}

/* SQL that gives the same type and collation, and may stand beside an AND. */
char *
scalar_text(const Expr *expr, const List *columns, const List *qualifiers)
{
	Node *node = restore_unprinted((Node *) expr, NULL);
	Node *shown = strip_implicit_coercions(node);
	char *text = expr_text((Expr *) node, columns, qualifiers);

	if (exprType(shown) != exprType(node))
		return psprintf("(%s)::%s", expr_text((Expr *) shown, columns, qualifiers),
						format_type_with_typemod(exprType(node), exprTypmod(node)));
	return has_spare_parentheses(node) ? pnstrdup(text + 1, strlen(text) - 2) : text;
}
