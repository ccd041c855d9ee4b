/*
 * algebra_operator.c
 *	  Readable algebra for each kind of node, and assignments for the shared ones.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "miscadmin.h"

#include "deparse/algebra.h"
#include "deparse/print.h"
#include "rel/equality.h"
#include "rel/keys.h"
#include "rel/recursion.h"

/* --------------------------------------------------------- unary operators */

/* The expressions of a node, over the captions of an input that has those values. */
void *
over_values(const void *expr, const List *values)
{
	return with_subqueries(substitute_columns(expr, values));
}

static bool
has_several_qualifiers(const List *captions)
{
	const Node *seen = NULL;
	ListCell *lc;

	foreach(lc, captions)
	{
		const List *qualifiers = ((Caption *) lfirst(lc))->qualifiers;

		if (qualifiers && seen && !equal(seen, linitial(qualifiers)))
			return true;
		seen = qualifiers ? linitial(qualifiers) : seen;
	}
	return false;
}

static Phrase
selection_phrase(Author *author, const Rel *rel)
{
	Phrase input = settled_for(author, rel, phrase_of(author, only_input(rel)));
	Expr *condition = over_values(as_select(rel)->condition, input.values);

	return prefixed(author, SIGN_SELECT,
					readable_text(author, condition, input.captions,
								  has_several_qualifiers(input.captions)),
					input);
}

static Phrase
projection_phrase(Author *author, Rel *rel)
{
	Phrase phrase = phrase_of(author, only_input(rel));

	phrase = are_all_vars(as_project(rel)->targets) ? repeatable(author, phrase)
													: settled_for(author, rel, phrase);
	phrase.values = over_values(as_project(rel)->targets, phrase.values);
	return phrase;
}

/* An alias is left out where it would make columns ambiguous. */
static Phrase
renaming_phrase(Author *author, Rel *rel)
{
	Phrase phrase = phrase_of(author, only_input(rel));
	const char *alias = as_rename(rel)->alias;

	if (alias == NULL || strcmp(phrase.text, quote_name(alias)) == 0)
		return phrase;
	phrase.rel = rel;
	if (phrase.tightness != TIGHT_ATOM && !may_lose_duplicates(author, rel))
		phrase = exactly(author, phrase, wished_names(author, rel));
	phrase = settled(author, phrase);
	return has_distinct_names(&phrase) ? aliased(author, phrase, alias) : phrase;
}

/* The phrase's node has no duplicates, though its text may. */
Phrase
without_duplicates(Author *author, Phrase phrase)
{
	List *names = wished_names(author, phrase.rel);

	if (!author->bags && !heeds_duplicates(heed_of(author->heeds, phrase.rel)))
		return phrase;
	if (!author->bags && !is_exact(&phrase, names))
		return projected(author, phrase, names);
	return prefixed(author, SIGN_DISTINCT, NULL, exactly(author, phrase, names));
}

static Phrase
distinct_phrase(Author *author, Rel *rel)
{
	Phrase phrase = phrase_of(author, only_input(rel));

	phrase.rel = rel;
	return without_duplicates(author, phrase);
}

static Phrase
grouping_phrase(Author *author, Rel *rel)
{
	Phrase phrase;
	List *items = NIL, *captions = NIL;
	ListCell *output, *name;

	if (rel->columns == NIL)
		return (Phrase){"{()}", TIGHT_ATOM};
	phrase = settled_for(author, rel, phrase_of(author, only_input(rel)));
	phrase.rel = rel;
	phrase.values = over_values(rel_outputs(rel), phrase.values);
	if (as_group(rel)->aggregates == NIL)
		return without_duplicates(author, phrase);
	forboth(output, phrase.values, name, wished_names(author, rel))
		items = lappend(items, computed_item(author, lfirst(output), lfirst(name),
											 phrase.captions, &captions));
	phrase = grouped(author, phrase, items, list_length(as_group(rel)->groups));
	phrase.captions = captions;
	phrase.values = all_vars(rel->columns);
	return phrase;
}

/* -------------------------------------------------------- binary operators */

/* Only a union whose duplicates nobody would miss may do without bags. */
static void
note_counting(Author *author, Rel *rel)
{
	if (rel->kind != REL_UNION || !columns_have_equality(rel->columns))
		author->lost_duplicates = true;
	note_removal(author, rel);
}

/* In a recursion, a union's names are at first those of a side that does without it. */
static int
leading_input(const Rel *rel)
{
	return rel->kind == REL_UNION && rows_regardless(left_input(rel)) == NULL &&
		   rows_regardless(right_input(rel)) != NULL;
}

static Phrase
set_operator_phrase(Author *author, Rel *rel, Sign sign)
{
	bool removes = author->bags && !as_set_op(rel)->all;
	int first = leading_input(rel);
	Phrase left = exactly(author, phrase_of(author, rel_input(rel, first)),
						  wished_names(author, rel));
	Phrase right = exactly(author, phrase_of(author, rel_input(rel, 1 - first)), NIL);

	if (as_set_op(rel)->all)
		note_counting(author, rel);
	if (removes && sign != SIGN_UNION && !rel_is_set(left_input(rel)))
		left = prefixed(author, SIGN_DISTINCT, NULL, left);
	left = infixed(author, left, sign, NULL, right);
	left.values = all_vars(rel->columns);
	return removes && sign == SIGN_UNION ? prefixed(author, SIGN_DISTINCT, NULL, left)
										 : left;
}

/* Division matches only the names that were given, and not those that head a value. */
static Phrase
with_given_names(Author *author, Phrase phrase, const List *columns)
{
	return renamed(author, exactly(author, phrase, bare_names(columns)));
}

static Phrase
division_phrase(Author *author, Rel *rel)
{
	List *columns = columns_named_apart(left_input(rel)->columns);
	Phrase left = with_given_names(author, phrase_of(author, left_input(rel)), columns);
	Phrase right = with_given_names(author, phrase_of(author, right_input(rel)),
									columns_at(columns, as_divide(rel)->divisor));
	Phrase phrase = infixed(author, left, SIGN_DIVIDE, NULL, right);

	phrase.captions = columns_at(left.captions, quotient_positions(rel));
	phrase.values = all_vars(rel->columns);
	return phrase;
}

/* ------------------------------------------------------------- whole trees */

static Phrase
phrase_by_kind(Author *author, Rel *rel)
{
	switch (rel->kind)
	{
		case REL_TABLE:
			return table_phrase(rel);
		case REL_VALUES:
			return values_phrase(author, rel);
		case REL_NATIVE:
			refuse_in_algebra(as_native(rel)->why);
		case REL_SELECT:
			return selection_phrase(author, rel);
		case REL_PROJECT:
			return projection_phrase(author, rel);
		case REL_RENAME:
			return renaming_phrase(author, rel);
		case REL_DISTINCT:
			return distinct_phrase(author, rel);
		case REL_GROUP:
			return grouping_phrase(author, rel);
		case REL_LIMIT:
			return limit_phrase(author, rel);
		case REL_RANK:
			return rank_phrase(author, rel);
		case REL_JOIN:
			return join_phrase(author, rel);
		case REL_DIVIDE:
			return division_phrase(author, rel);
		case REL_UNION:
			return set_operator_phrase(author, rel, SIGN_UNION);
		case REL_INTERSECT:
			return set_operator_phrase(author, rel, SIGN_INTERSECT);
		case REL_DIFFERENCE:
			return set_operator_phrase(author, rel, SIGN_DIFFERENCE);
		case REL_LOOP:
			return loop_phrase(author, rel);
		case REL_WORKING:
			return *author->shared[dag_index(author->dag, rel)];
		case REL_COUNT:
		case REL_KEPT:
			break;
	}
	elog(ERROR, "operator %d is not one of the algebra", rel->kind);
}

/* The node's own text, even if it is shared. */
Phrase
operator_phrase(Author *author, Rel *rel)
{
	Phrase phrase;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	phrase = phrase_by_kind(author, rel);
	phrase.rel = rel;
	return phrase;
}

/* An assignment must not have a table's name. */
char *
assignment_name(Author *author, const Rel *rel)
{
	char *name;

	do
		name = claim_name(&author->relation_names, rel->name ? rel->name : "v");
	while (OidIsValid(RelnameGetRelid(name)));
	return name;
}

static Phrase
assigned(Author *author, Phrase phrase)
{
	char *name = assignment_name(author, phrase.rel);
	ListCell *lc;

	appendStringInfo(author->assignments, "%s = %s%s\n", quote_name(name), phrase.text,
					 author->braces ? ";" : "");
	phrase.text = quote_name(name);
	phrase.tightness = TIGHT_ATOM;
	phrase.order = NIL;
	phrase.captions = list_copy(phrase.captions);
	foreach(lc, phrase.captions)
	{
		Caption *caption = memcpy(palloc(sizeof(Caption)), lfirst(lc), sizeof(Caption));
		int place = phrase.rel->name ? 0 : list_length(caption->qualifiers);

		caption->qualifiers =
			list_insert_nth(list_copy(caption->qualifiers), place, makeString(name));
		lfirst(lc) = caption;
	}
	return phrase;
}

/* What the user gave a name to has the columns that the user gave it, if it can. */
static Phrase
shared_phrase(Author *author, Rel *rel)
{
	Phrase phrase = operator_phrase(author, rel);

	if (rel->name && !may_lose_duplicates(author, rel))
		phrase = exactly(author, phrase, wished_names(author, rel));
	phrase = settled(author, phrase);
	if (phrase.tightness == TIGHT_ATOM && !strchr(phrase.text, '\n'))
		return phrase;
	return assigned(author, phrase);
}

Phrase
phrase_of(Author *author, Rel *rel)
{
	Phrase **shared = &author->shared[dag_index(author->dag, rel)];

	if (!dag_shares(author->dag, rel) || is_just_a_table(rel))
		return operator_phrase(author, rel);
	if (*shared == NULL)
	{
		*shared = palloc(sizeof(Phrase));
		**shared = shared_phrase(author, rel);
	}
	return **shared;
}
