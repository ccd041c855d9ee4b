/*
 * algebra_scalar.c
 *	  The conditions and values of readable algebra.
 *
 * An expression is written without the casts and parentheses that nobody types, and
 * then read back.  If that gives another expression, PostgreSQL's own spelling gets its
 * turn. Until then $1, $2, ... stand for its columns and subqueries, so that it can be
 * read by itself.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "bind/reread.h"
#include "deparse/algebra.h"
#include "deparse/casual.h"
#include "deparse/print.h"
#include "machine/parameters.h"
#include "syntax/lexer.h"

/* A boolean that raises the error of a subquery with several rows, being one. */
#define TOO_MANY_ROWS_TEXT "({ too_many_rows\n  true\n  false })"

/* For each of $1, $2, ... */
typedef struct Operands
{
	List *originals;
	List *params;
} Operands;

static bool
is_null_of_domain(const Node *node)
{
	return IsA(node, Const) && ((const Const *) node)->constisnull &&
		   get_typtype(exprType(node)) == TYPTYPE_DOMAIN;
}

/* A cast would check the domain's constraints, unless there is no row to cast for. */
static char *
null_text(const Author *author, const Node *null)
{
	char *cast = casual_text((const Expr *) null);

	if (!DomainHasConstraints(exprType(null)))
		return cast;
	return psprintf(
		"(%s)", prefixed(author, SIGN_PROJECT, cast, (Phrase){"{}", TIGHT_ATOM}).text);
}

static char *
operand_text(Author *author, const Node *node, const List *captions, bool qualify)
{
	const Param *param = (const Param *) node;

	if (IsA(node, Var))
		return reference_to(captions, var_position((Var *) node), qualify);
	if (IsA(node, Const))
		return null_text(author, node);
	if (is_too_many_rows(node))
		return TOO_MANY_ROWS_TEXT;
	if (param->paramkind == PARAM_EXTERN)
		refuse_in_algebra("parameters");
	author->split_subquery |= param->paramkind == PARAM_SUBQUERY_PART;
	return list_nth(author->subqueries, param->paramid);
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
	return (Node *) param;
}

static Node *
with_params(Node *node, Operands *operands)
{
	if (node && (IsA(node, Var) || IsA(node, Param) || is_null_of_domain(node)))
		return param_for(operands, node);
	return expression_tree_mutator(node, with_params, operands);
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
		bool is_param = token->kind == TOKEN_PARAMETER && operands != NIL;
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

bool
can_be_written_as(const Expr *expr, const char *text)
{
	Operands operands = {NIL};
	Expr *lone = (Expr *) with_params((Node *) expr, &operands);

	return reads_back_as(text, operands.params, lone);
}

static char *
checked_text(const Expr *lone, List *params, const List *texts)
{
	char *text = casual_text(lone);

	if (reads_back_as(text, params, lone))
		return text;
	text = value_text(lone, NIL, NIL);
	if (!reads_back_as(text, params, lone))
		refuse_in_algebra(psprintf("the value %s", without_params(text, texts)));
	return text;
}

char *
readable_text(Author *author, const Expr *expr, const List *captions, bool qualify)
{
	Operands operands = {NIL};
	Expr *lone = (Expr *) with_params((Node *) expr, &operands);
	List *texts = NIL;
	char *text;
	ListCell *lc;

	foreach(lc, operands.originals)
		texts = lappend(texts, operand_text(author, lfirst(lc), captions, qualify));
	if (IsA(lone, Param))
		return linitial(texts);
	text = checked_text(lone, operands.params, texts);

	/* In braces, these would be positions. */
	if (author->braces && text[strspn(text, "0123456789 =")] == '\0')
		return psprintf("(%s)", text);
	return without_params(text, texts);
}
