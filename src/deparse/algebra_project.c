/*
 * algebra_project.c
 *	  The projections of readable algebra, which are put off for as long as can be.
 *
 * Outside bag { } each one removes duplicates.  So it is here that a text mostly turns
 * out to need bags.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "deparse/algebra.h"
#include "deparse/casual.h"
#include "deparse/print.h"
#include "rel/fallible.h"
#include "rel/equality.h"
#include "rel/keys.h"

List *
wished_names(const Author *author, const Rel *rel)
{
	return author->names[dag_index(author->dag, rel)];
}

/* Would an operator that is written for the node remove duplicates that matter? */
bool
may_lose_duplicates(const Author *author, Rel *rel)
{
	return !author->bags && heeds_duplicates(heed_of(author->heeds, rel)) &&
		   !(rel_is_set(rel) && columns_have_equality(rel->columns));
}

/* Such an operator has been written. */
void
note_removal(Author *author, Rel *rel)
{
	author->lost_duplicates |= may_lose_duplicates(author, rel);
}

/* --------------------------------------------------------------------- items */

/* The name may be NULL, if any will do.  Adds the item's caption to *output. */
char *
item_text(Author *author, const Expr *value, const char *name, const List *input,
		  List **output)
{
	Caption *own =
		IsA(value, Var) ? list_nth(input, var_position((Var *) value)) : NULL;
	const char *heading = own ? own->name : heading_of(value);
	char *text = readable_text(author, value, input, false);

	/* JSON's operator would be taken for an arrow. */
	if (own == NULL && strstr(text, "->"))
		text = psprintf("(%s)", text);
	if (name && (heading == NULL || strcmp(name, heading) != 0))
	{
		*output = lappend(*output, make_caption(name, NIL));
		return psprintf("%s %s %s", text, sign_text(author, SIGN_ARROW),
						quote_name(name));
	}
	if (own == NULL)
	{
		own = make_caption(heading ? heading : "", NIL);
		own->anonymous = true;
	}
	*output = lappend(*output, own);
	return text;
}

/* For later operators to refer to: a column keeps its name, all else gets a new one. */
char *
computed_item(Author *author, const Expr *value, const char *wish, const List *input,
			  List **output)
{
	const char *name = IsA(value, Var) ? NULL : claim_name(&author->column_names, wish);

	return item_text(author, value, name, input, output);
}

/* --------------------------------------------------------------- projections */

/* For the caption that has become of the value. */
static Var *
caption_var(const Expr *value, int position)
{
	return var_at(column_of_expr("value", value), position);
}

/* May it be written again wherever it is used? */
static bool
is_simple_value(const Expr *value)
{
	return IsA(value, Var) || IsA(value, Const) || IsA(value, Param);
}

static bool
are_all_simple(const List *values)
{
	ListCell *lc;

	foreach(lc, values)
		if (!is_simple_value(lfirst(lc)))
			return false;
	return true;
}

static Phrase
with_projection(Author *author, Phrase phrase, const List *items, List *captions,
				List *values)
{
	note_removal(author, phrase.rel);
	phrase = prefixed(author, SIGN_PROJECT, comma_list(items), phrase);
	phrase.captions = captions;
	phrase.values = values;
	return phrase;
}

/* A projection to what the values need.  With all, constants and subqueries too. */
Phrase
narrowed(Author *author, Phrase phrase, bool all)
{
	List *items = NIL, *captions = NIL, *values = NIL, *written = NIL;
	ListCell *lc, *wish;

	forboth(lc, phrase.values, wish, wished_names(author, phrase.rel))
	{
		Expr *value = lfirst(lc);
		int position =
			IsA(value, Var) ? position_in(written, var_position((Var *) value)) : -1;

		if (!all && !IsA(value, Var) && is_simple_value(value))
		{
			values = lappend(values, value);
			continue;
		}
		if (position < 0)
		{
			position = list_length(items);
			items = lappend(items, computed_item(author, value, lfirst(wish),
												 phrase.captions, &captions));
			written = lappend_int(written,
								  IsA(value, Var) ? var_position((Var *) value) : -1);
		}
		values = lappend(values, caption_var(value, position));
	}
	return with_projection(author, phrase, items, captions, values);
}

/* All its values are simple. */
Phrase
settled(Author *author, Phrase phrase)
{
	return are_all_simple(phrase.values) ? phrase : narrowed(author, phrase, false);
}

/* Its values may wait for later operators: none is volatile, or returns a set. */
Phrase
repeatable(Author *author, Phrase phrase)
{
	if (expression_returns_set((Node *) phrase.values) ||
		contain_volatile_functions((Node *) phrase.values))
		return settled(author, phrase);
	return phrase;
}

/* All its values are columns. */
Phrase
materialized(Author *author, Phrase phrase)
{
	return are_all_vars(phrase.values) ? phrase : narrowed(author, phrase, true);
}

/* A constant in what can fail would be folded, whatever guards it. */
Phrase
settled_for(Author *author, const Rel *reader, Phrase phrase)
{
	ListCell *lc;

	phrase = settled(author, phrase);
	foreach(lc, can_fail(rel_expressions(reader, ROLE_ANY)) ? phrase.values : NIL)
		if (IsA(lfirst(lc), Const) && !lfirst_node(Const, lc)->constisnull)
			return materialized(author, phrase);
	return phrase;
}

/* A projection to just the values.  Without names, any will do. */
Phrase
projected(Author *author, Phrase phrase, const List *names)
{
	List *items = NIL, *captions = NIL, *values = NIL;

	for (int i = 0; i < list_length(phrase.values); i++)
	{
		const Expr *value = list_nth(phrase.values, i);

		items =
			lappend(items, item_text(author, value, names ? list_nth(names, i) : NULL,
									 phrase.captions, &captions));
		values = lappend(values, caption_var(value, i));
	}
	return with_projection(author, phrase, items, captions, values);
}

/* Are the text's columns just the values, and called so if there are names? */
bool
is_exact(const Phrase *phrase, const List *names)
{
	if (list_length(phrase->values) != list_length(phrase->captions))
		return false;
	for (int i = 0; i < list_length(phrase->values); i++)
	{
		const Var *value = list_nth(phrase->values, i);
		const Caption *caption = list_nth(phrase->captions, i);

		if (!IsA(value, Var) || var_position(value) != i ||
			(names && strcmp(caption->name, list_nth(names, i)) != 0))
			return false;
	}
	return true;
}

/* The same as projected(), unless the text is like that already. */
Phrase
exactly(Author *author, Phrase phrase, const List *names)
{
	return is_exact(&phrase, names) ? phrase : projected(author, phrase, names);
}
