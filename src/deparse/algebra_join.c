/*
 * algebra_join.c
 *	  The joins of readable algebra, and the subqueries that some of them stand for.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "deparse/algebra.h"
#include "deparse/print.h"
#include "machine/parameters.h"
#include "rel/keys.h"

/* A column of the joins for a scalar subquery, which is not to be written by itself. */
#define PARAM_SUBQUERY_PART PARAM_SUBLINK

/* ------------------------------------------------------- scalar subqueries */

static bool
is_unconditional_left_join(const Rel *rel)
{
	return rel->kind == REL_JOIN && as_join(rel)->type == JOIN_LEFT &&
		   as_join(rel)->condition == NULL;
}

/*
 * If the join is what scalar_value() makes of an uncorrelated subquery, that subquery.
 * One join then adds its first row to the outer rows, and this one their number.
 */
static Rel *
scalar_subquery(const Author *author, const Rel *join)
{
	const Rel *count = right_input(join);
	const Rel *first;

	if (!is_unconditional_left_join(join) || count->kind != REL_GROUP ||
		as_group(count)->groups != NIL ||
		!is_unconditional_left_join(left_input(join)) ||
		dag_shares(author->dag, left_input(join)))
		return NULL;
	first = right_input(left_input(join));
	if (first->kind != REL_LIMIT || as_limit(first)->keys || as_limit(first)->order ||
		!keeps_one_row(as_limit(first)) || list_length(first->columns) != 1)
		return NULL;
	return only_input(first) == only_input(count) ? only_input(first) : NULL;
}

static Param *
subquery_part(int number, const Column *column)
{
	Param *part = makeNode(Param);

	part->paramkind = PARAM_SUBQUERY_PART;
	part->paramid = number;
	part->paramtype = column->type;
	part->paramtypmod = column->typmod;
	part->paramcollid = column->collation;
	return part;
}

/* A name alone in parentheses might be a column's, so it begins with an operator. */
static char *
subquery_text(Author *author, Rel *rel)
{
	Phrase phrase = dag_visit(author->dag, rel)->nparents == 2
						? operator_phrase(author, rel)
						: phrase_of(author, rel);

	note_removal(author, rel);
	if (phrase.tightness != TIGHT_PREFIX || !is_exact(&phrase, NIL))
		phrase = projected(author, phrase, NIL);
	return psprintf("(%s)", phrase.text);
}

static Phrase
with_subquery_parts(Author *author, const Rel *join, Rel *subquery)
{
	const Rel *below = left_input(join);
	Phrase phrase = settled(author, phrase_of(author, left_input(below)));
	char *text = subquery_text(author, subquery);
	int number = list_length(author->subqueries);
	List *values = lappend(list_copy(phrase.values),
						   subquery_part(number, linitial(subquery->columns)));
	ListCell *lc;

	author->subqueries = lappend(author->subqueries, text);
	values = substitute_columns(as_join(below)->targets, values);
	foreach(lc, right_input(join)->columns)
		values = lappend(values, subquery_part(number, lfirst(lc)));
	phrase.values = substitute_columns(as_join(join)->targets, values);
	return phrase;
}

/* The result of the expression's only WHEN, if it is such a CASE. */
static Node *
only_result(const Node *node, const Node **test)
{
	const CaseExpr *choice = (const CaseExpr *) node;

	if (node == NULL || !IsA(node, CaseExpr) || list_length(choice->args) != 1)
		return NULL;
	*test = (Node *) linitial_node(CaseWhen, choice->args)->expr;
	return (Node *) linitial_node(CaseWhen, choice->args)->result;
}

static Node *
join_parts(Node *node, void *context)
{
	const Node *test = NULL;
	Param *part = (Param *) only_result(node, &test);

	if (part == NULL || !IsA(part, Param) || part->paramkind != PARAM_SUBQUERY_PART ||
		!is_too_many_rows(only_result(test, &test)))
		return expression_tree_mutator(node, join_parts, context);
	part = copyObject(part);
	part->paramkind = PARAM_SUBQUERY;
	return (Node *) part;
}

/* Where it takes the first row unless there are more, the expression gets a subquery.
 */
Node *
with_subqueries(Node *expr)
{
	return join_parts(expr, NULL);
}

/* ------------------------------------------------------------- qualifiers */

static bool
can_name_all(const Phrase *left, const Phrase *right)
{
	List *captions = list_concat_copy(left->captions, right->captions);
	List *values = list_concat_copy(
		left->values, shift_columns(right->values, 0, list_length(left->captions)));
	ListCell *lc;

	foreach(lc, position_list(expr_positions(values)))
		if (reference_by_name(captions, lfirst_int(lc), false) == NULL)
			return false;
	return true;
}

/* The side under a qualifier that neither has, if that tells its columns apart. */
static Phrase
set_apart(Author *author, Phrase side, const Phrase *other)
{
	List *own = side.captions ? ((Caption *) linitial(side.captions))->qualifiers : NIL;
	List *taken = NIL;
	ListCell *lc;

	if (!has_distinct_names(&side) && !may_lose_duplicates(author, side.rel))
	{
		Phrase narrow = narrowed(author, side, false);

		side = has_distinct_names(&narrow) ? narrow : side;
	}
	if (!has_distinct_names(&side))
		return side;
	foreach(lc, list_concat_copy(side.captions, other->captions))
		taken = list_concat_unique(taken, ((Caption *) lfirst(lc))->qualifiers);
	return aliased(author, side, claim_name(&taken, own ? strVal(linitial(own)) : "q"));
}

/* What is still ambiguous afterwards is referred to by its position. */
static void
name_sides_apart(Author *author, Phrase *left, Phrase *right)
{
	Phrase other;

	if (can_name_all(left, right))
		return;
	*right = set_apart(author, *right, left);
	if (can_name_all(left, right))
		return;
	other = set_apart(author, *left, right);
	if (can_name_all(&other, right))
		*left = other;
}

/* ------------------------------------------------------------------- joins */

static bool
has_just_one_row(const Rel *rel)
{
	while (rel->kind == REL_RENAME ||
		   (rel->kind == REL_PROJECT &&
			!expression_returns_set((Node *) as_project(rel)->targets)))
		rel = only_input(rel);
	return rel->kind == REL_GROUP && as_group(rel)->groups == NIL;
}

static Sign
join_sign(const Rel *rel)
{
	static const Sign signs[] = {
		[JOIN_INNER] = SIGN_JOIN,		[JOIN_LEFT] = SIGN_LEFT_JOIN,
		[JOIN_RIGHT] = SIGN_RIGHT_JOIN, [JOIN_FULL] = SIGN_FULL_JOIN,
		[JOIN_SEMI] = SIGN_SEMIJOIN,	[JOIN_ANTI] = SIGN_ANTIJOIN};
	JoinType type = as_join(rel)->type;

	if (as_join(rel)->condition == NULL &&
		(type == JOIN_INNER ||
		 (type == JOIN_LEFT && has_just_one_row(right_input(rel)))))
		return SIGN_PRODUCT;
	return signs[type];
}

/* On a side that gets padded, even a constant must be a column by then. */
static Phrase
side_phrase(Author *author, const Rel *join, int side)
{
	Phrase phrase = phrase_of(author, rel_input(join, side));

	return is_padded(join, side) && emits_pairs(join) ? materialized(author, phrase)
													  : settled(author, phrase);
}

static Phrase
joined(Author *author, const Rel *rel, Phrase left, Phrase right)
{
	Sign sign = join_sign(rel);
	List *captions = list_concat_copy(left.captions, right.captions);
	List *values = list_concat_copy(
		left.values, shift_columns(right.values, 0, list_length(left.captions)));
	Expr *condition = over_values(as_join(rel)->condition, values);
	const char *subscript = condition ? readable_text(author, condition, captions, true)
							: sign == SIGN_PRODUCT ? NULL
												   : "true";
	Phrase phrase = infixed(author, left, sign, subscript, right);

	if (emits_pairs(rel))
		phrase.captions = captions;
	phrase.values = over_values(as_join(rel)->targets, values);
	return phrase;
}

Phrase
join_phrase(Author *author, Rel *rel)
{
	Rel *subquery = scalar_subquery(author, rel);
	Phrase left, right;

	if (subquery)
		return with_subquery_parts(author, rel, subquery);
	left = side_phrase(author, rel, 0);
	right = side_phrase(author, rel, 1);
	if (emits_pairs(rel) || as_join(rel)->condition)
		name_sides_apart(author, &left, &right);
	return joined(author, rel, left, right);
}
