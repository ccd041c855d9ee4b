/*
 * algebra_scalar.c
 *	  The conditions and values of readable algebra.
 *
 * An expression is written without the casts and parentheses that nobody types, and
 *then read back.  If that gives another expression, PostgreSQL's own spelling gets its
 *turn. Until then $1, $2, ... stand for its columns and subqueries, so that it can be
 *read by itself.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "bind/reread.h"
#include "deparse/algebra.h"
#include "deparse/casual.h"
#include "deparse/print.h"
#include "machine/parameters.h"
#include "syntax/lexer.h"

/* A boolean that raises the error of a subquery with several rows, being one. */
#define TOO_MANY_ROWS_TEXT "({ too_many_rows\n  true\n  false })"

typedef struct Operands
{
	const Author *author;
	const List *captions;
	bool qualify;

	/* For each of $1, $2, ... */
	List *originals;
	List *params;
	List *texts;
} Operands;

static char *
operand_text(const Operands *operands, const Node *node)
{
	if (IsA(node, Var))
		return reference_to(operands->captions, var_position((Var *) node),
							operands->qualify);
	if (is_too_many_rows(node))
		return TOO_MANY_ROWS_TEXT;
	if (((const Param *) node)->paramkind != PARAM_SUBQUERY)
		refuse_in_algebra("this use of a subquery or a parameter");
	return list_nth(operands->author->subqueries, ((const Param *) node)->paramid);
}

static Node *
param_for(Operands *operands, Node *node)
{
	Param *param;
	ListCell *original, *earlier;

	forboth(original, operands->originals, earlier, operands->params)
		if (equal(lfirst(original), node))
			return lfirst(earlier);
	param = makeNode(Param);
	param->paramkind = PARAM_EXTERN;
	param->paramid = list_length(operands->params) + 1;
	param->paramtype = exprType(node);
	param->paramtypmod = exprTypmod(node);
	param->paramcollid = exprCollation(node);
	param->location = -1;
	operands->originals = lappend(operands->originals, node);
	operands->params = lappend(operands->params, param);
	operands->texts = lappend(operands->texts, operand_text(operands, node));
	return (Node *) param;
}

/* We give some casts a collation of their own, for which SQL takes a clause. */
static Node *
with_collate_clause(CoerceViaIO *cast)
{
	Oid natural = exprCollation((Node *) cast->arg);
	CollateExpr *clause;

	if (!OidIsValid(cast->resultcollid) || cast->resultcollid == natural ||
		cast->resultcollid == get_typcollation(cast->resulttype))
		return (Node *) cast;
	clause = makeNode(CollateExpr);
	clause->arg = (Expr *) cast;
	clause->collOid = cast->resultcollid;
	clause->location = -1;
	cast->resultcollid =
		OidIsValid(natural) ? natural : get_typcollation(cast->resulttype);
	return (Node *) clause;
}

static Node *
with_params(Node *node, Operands *operands)
{
	if (node && (IsA(node, Var) || IsA(node, Param)))
		return param_for(operands, node);
	node = expression_tree_mutator(node, with_params, operands);
	return node && IsA(node, CoerceViaIO) ? with_collate_clause((CoerceViaIO *) node)
										  : node;
}

/* Straight after a bracket, a position would be read as an array. */
static char *
without_params(const char *text, const List *operands)
{
	const Token *before = NULL;
	StringInfoData result;
	ListCell *lc;

	initStringInfo(&result);
	foreach(lc, make_lexer(text, true)->tokens)
	{
		const Token *token = lfirst(lc);
		bool is_param = token->kind == TOKEN_PARAMETER;
		const char *operand =
			is_param ? list_nth(operands, pg_strtoint32(token->text) - 1) : "";
		int start = before ? before->end : 0;

		appendBinaryStringInfo(&result, text + start,
							   (is_param ? token->location : token->end) - start);
		appendStringInfo(
			&result, *operand == '[' && before && token_is(before, "[") ? "(%s)" : "%s",
			operand);
		before = token;
	}
	return result.data;
}

char *
readable_text(Author *author, const Expr *expr, const List *captions, bool qualify)
{
	Operands operands = {author, captions, qualify};
	Expr *lone = (Expr *) with_params((Node *) expr, &operands);
	char *text;

	if (IsA(lone, Param))
		return linitial(operands.texts);
	text = casual_text(lone);
	if (!reads_back_as(text, operands.params, lone))
	{
		text = value_text(lone, NIL, NIL);
		if (!reads_back_as(text, operands.params, lone))
			refuse_in_algebra(
				psprintf("the value %s", without_params(text, operands.texts)));
	}

	/* In braces, these would be positions. */
	if (author->braces && text[strspn(text, "0123456789 =")] == '\0')
		return psprintf("(%s)", text);
	return without_params(text, operands.texts);
}
