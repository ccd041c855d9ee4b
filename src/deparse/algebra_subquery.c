/*
 * algebra_subquery.c
 *	  Joins that are easier to read as the subquery that they were made of.
 *
 * Most subqueries are best shown as the joins of rel/subquery.h.  But one that may have
 * several rows where a value is wanted, and NOT IN, take joins for their rare cases.
 * Whatever is not recognised here is still right, only longer.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "deparse/algebra.h"
#include "machine/parameters.h"
#include "rel/subquery.h"

/* It needs no assignment if only so many joins read it, which are not written. */
static Phrase
subquery_phrase(Author *author, Rel *rel, int nreaders)
{
	return dag_visit(author->dag, rel)->nparents == nreaders
			   ? operator_phrase(author, rel)
			   : phrase_of(author, rel);
}

/* A name alone in parentheses might be a column's, so it begins with an operator. */
static char *
subquery_text(Author *author, Phrase phrase)
{
	if (phrase.tightness != TIGHT_PREFIX || !is_exact(&phrase, NIL))
		phrase = projected(author, phrase, NIL);
	return psprintf("(%s)", phrase.text);
}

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

static Phrase
with_subquery_parts(Author *author, const Rel *join, Rel *subquery)
{
	const Rel *below = left_input(join);
	Phrase phrase = settled(author, phrase_of(author, left_input(below)));
	char *text = subquery_text(author, subquery_phrase(author, subquery, 2));
	int number = list_length(author->subqueries);
	List *values = lappend(list_copy(phrase.values),
						   subquery_part(number, linitial(subquery->columns)));
	ListCell *lc;

	note_removal(author, subquery);
	author->subqueries = lappend(author->subqueries, text);
	values = substitute_columns(as_join(below)->targets, values);
	foreach(lc, right_input(join)->columns)
		values = lappend(values, subquery_part(number, lfirst(lc)));
	phrase.values = substitute_columns(as_join(join)->targets, values);
	return phrase;
}

bool
as_scalar_subquery(Author *author, const Rel *join, Phrase *phrase)
{
	Rel *subquery = author->joins_only ? NULL : scalar_subquery(author, join);

	if (subquery)
		*phrase = with_subquery_parts(author, join, subquery);
	return subquery != NULL;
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

/* "The first row, unless there are more" becomes the subquery again. */
Node *
with_subqueries(Node *expr)
{
	return join_parts(expr, NULL);
}

/* ------------------------------------------------------------------ NOT IN */

/* where_all_fail() makes so many antijoins, the first of them on the test itself. */
#define NOT_IN_JOINS 3

static const Rel *
first_antijoin(const Author *author, const Rel *rel)
{
	for (int i = 1; rel->kind == REL_JOIN && as_join(rel)->type == JOIN_ANTI; i++)
	{
		if (i == NOT_IN_JOINS)
			return rel;
		rel = left_input(rel);
		if (dag_shares(author->dag, rel))
			break;
	}
	return NULL;
}

/* Are they the same operators over the same nodes? */
static bool
are_alike(const Rel *a, const Rel *b, const Dag *dag)
{
	if (a == b || dag_visit(dag, b) || a->kind != b->kind ||
		(a->kind == REL_JOIN && as_join(a)->type != as_join(b)->type) ||
		!equal(rel_expressions(a, ROLE_ANY), rel_expressions(b, ROLE_ANY)))
		return a == b;
	for (int i = 0; i < list_length(a->inputs); i++)
		if (!are_alike(rel_input(a, i), rel_input(b, i), dag))
			return false;
	return true;
}

/* The columns that the join's condition equates, if it is a plain left = right. */
static bool
equates_columns(const Rel *join, Var **left, Var **right)
{
	const OpExpr *test = (const OpExpr *) as_join(join)->condition;

	if (test == NULL || !IsA(test, OpExpr) || list_length(test->args) != 2)
		return false;
	*left = (Var *) strip_implicit_coercions(linitial(test->args));
	*right = (Var *) strip_implicit_coercions(lsecond(test->args));
	return IsA(*left, Var) && IsA(*right, Var) && side_of(join, *left) == 0 &&
		   side_of(join, *right) == 1 &&
		   can_be_written_as((const Expr *) test, "$1 = $2");
}

/* Would NOT IN with the first one's condition give just these joins? */
static bool
is_not_in(const Author *author, const Rel *first, const Rel *last)
{
	Subquery subquery = {right_input(first)};
	List *vars = all_vars(left_input(first)->columns);

	for (int i = 0; i < list_length(subquery.rel->columns); i++)
		vars = lappend(vars, inner_var(&subquery, i));
	return are_alike(
		last,
		where_all_fail(left_input(first), &subquery,
					   substitute_columns(as_join(first)->condition, vars)),
		author->dag);
}

bool
as_not_in(Author *author, const Rel *join, Phrase *phrase)
{
	const Rel *first = first_antijoin(author, join);
	Var *left, *right;
	Phrase outer, inner;

	if (first == NULL || !equates_columns(first, &left, &right) ||
		!is_not_in(author, first, join))
		return false;
	outer = materialized(author, phrase_of(author, left_input(first)));
	inner =
		repeatable(author, subquery_phrase(author, right_input(first), NOT_IN_JOINS));
	inner.values = list_make1(
		list_nth(inner.values, var_position(right) - input_offset(first, 1)));
	*phrase = prefixed(
		author, SIGN_SELECT,
		psprintf("%s not in %s",
				 readable_text(author, list_nth(outer.values, var_position(left)),
							   outer.captions, false),
				 subquery_text(author, inner)),
		outer);
	return true;
}
