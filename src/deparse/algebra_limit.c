/*
 * algebra_limit.c
 *	  The sortings, limits and rankings of readable algebra.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "deparse/algebra.h"
#include "deparse/print.h"
#include "machine/identity.h"
#include "rel/fallible.h"
#include "rel/recursion.h"

/* ---------------------------------------------------------------- sortings */

/* The keys by the columns that their values are, or NIL if one of them is computed. */
static List *
order_by_values(const List *values, const List *order)
{
	List *keys = NIL;
	ListCell *lc;

	foreach(lc, order)
	{
		const SortKey *key = lfirst(lc);
		const Var *value = list_nth(values, key->column);

		if (!IsA(value, Var))
			return NIL;
		keys = lappend(keys, moved_key(key, var_position(value)));
	}
	return keys;
}

bool
is_sorted(const Phrase *phrase, const List *order)
{
	return order == NIL ||
		   (phrase->order &&
			same_order(phrase->order, order_by_values(phrase->values, order)));
}

static char *
key_text(const Phrase *phrase, const SortKey *key)
{
	if (sort_direction(key, phrase->rel->columns) == SORTBY_USING)
		refuse_in_algebra("ORDER BY with USING");
	return psprintf("%s%s",
					reference_to(phrase->captions,
								 var_position(list_nth(phrase->values, key->column)),
								 false),
					direction_text(key, phrase->rel->columns));
}

/* The keys must be columns of the text. */
static char *
order_text(const Phrase *phrase, const List *order)
{
	List *keys = NIL;
	ListCell *lc;

	foreach(lc, order)
		keys = lappend(keys, key_text(phrase, lfirst(lc)));
	return comma_list(keys);
}

Phrase
sorted(Author *author, Phrase input, const List *order)
{
	Phrase phrase;

	input = order_by_values(input.values, order) ? repeatable(author, input)
												 : materialized(author, input);
	phrase = prefixed(author, SIGN_SORT, order_text(&input, order), input);
	phrase.order = order_by_values(input.values, order);
	return phrase;
}

/* ------------------------------------------------------------------ limits */

/*
 * SQL computes its targets after the limit.  But a projection ends the promise of an
 * order, so it goes below the limit if it is harmless there.
 */
Rel *
with_limit_last(Rel *root, List *order)
{
	Rel *limit = root->kind == REL_PROJECT ? only_input(root) : NULL;
	Rel *last;

	if (limit == NULL || limit->kind != REL_LIMIT || as_limit(limit)->keys ||
		as_limit(limit)->order == NIL)
		return root;
	if (!same_order(as_limit(limit)->order,
					order_by_values(as_project(root)->targets, order)) ||
		can_fail(as_project(root)->targets) ||
		expression_returns_set((Node *) as_project(root)->targets))
		return root;
	last = make_limit(copy_rel(root, list_copy(limit->inputs)), *as_limit(limit));
	as_limit(last)->order = order;
	return last;
}

/* -1 for none. */
static int64
number_of(Expr *bound)
{
	const Const *value = (Const *) eval_const_expressions(NULL, (Node *) bound);

	if (value && !IsA(value, Const))
		refuse_in_algebra("a limit that is computed");
	if (value == NULL || value->constisnull)
		return -1;
	if (DatumGetInt64(value->constvalue) < 0)
		refuse_in_algebra("a negative limit");
	return DatumGetInt64(value->constvalue);
}

/* Where any rows will do, so will the first in some order. */
static List *
any_order(Rel *rel)
{
	if (find_loop(rel))
		refuse_in_algebra("a LIMIT that may end a recursion");
	for (int i = 0; i < list_length(rel->columns); i++)
		if (ascending(rel->columns, i))
			return list_make1(ascending(rel->columns, i));
	refuse_in_algebra("a limit on rows that cannot be sorted");
}

static Phrase
first_rows(Author *author, Rel *rel, Phrase input)
{
	const RelLimit *limit = as_limit(rel);
	int64 count = number_of(limit->count);
	int64 offset = number_of(limit->offset);
	Phrase phrase;

	if (count < 0 && offset <= 0)
		return input;
	note_removal(author, only_input(rel));
	if (rel == author->result)
		input = exactly(author, input, wished_names(author, rel));
	phrase = sorted(author, input, limit->order ? limit->order : any_order(rel));
	phrase.text = psprintf("%s limit %s%s%s", phrase.text,
						   count < 0 ? "all" : psprintf(INT64_FORMAT, count),
						   offset <= 0 ? "" : psprintf(" offset " INT64_FORMAT, offset),
						   limit->with_ties && count >= 0 ? " with ties" : "");
	phrase.tightness = TIGHT_LIMIT;
	return phrase;
}

/* ------------------------------------------------- the first rows of each key */

static bool
picks_one(const RelLimit *limit)
{
	return keeps_one_row(limit) && number_of(limit->offset) <= 0;
}

/* The columns for which the group's own values will not do.  Several rows need one. */
static List *
picked_columns(const Rel *rel)
{
	const RelLimit *limit = as_limit(rel);
	List *picked = NIL;

	for (int i = 0; i < list_length(rel->columns); i++)
		if (!list_member_int(limit->keys, i) ||
			(limit->order && !column_is_exact(column_at(rel->columns, i))))
			picked = lappend_int(picked, i);
	return picked || picks_one(limit) ? picked : list_make1_int(0);
}

/* Ties must be broken alike for all columns, or they would come from different rows. */
static List *
total_order(const Rel *rel, const List *picked)
{
	List *order = list_copy(as_limit(rel)->order);
	List *rest = list_length(picked) > 1 ? list_copy(picked) : NIL;
	ListCell *lc;

	foreach(lc, order)
		rest = list_delete_int(rest, ((SortKey *) lfirst(lc))->column);
	foreach(lc, rest)
	{
		order = lappend(order, ascending(rel->columns, lfirst_int(lc)));
		if (llast(order) == NULL)
			refuse_in_algebra("a limit for each key, on rows that cannot be sorted");
	}
	return order;
}

/* The subscript that the limit is to an array of a key's rows. */
static char *
subscript_text(const RelLimit *limit)
{
	int64 count = Min(number_of(limit->count), (int64) MaxArraySize);
	int64 offset = Min(Max(number_of(limit->offset), 0), (int64) MaxArraySize);

	if (picks_one(limit))
		return "1";
	return psprintf(INT64_FORMAT ":%s", offset + 1,
					count < 0 ? "" : psprintf(INT64_FORMAT, offset + count));
}

/* Where any one value will do, the least is the easiest to read. */
static char *
pick_text(const RelLimit *limit, const Phrase *input, int position, const List *order)
{
	Oid type = column_at(input->rel->columns, position)->type;
	char *column = reference_to(input->captions,
								var_position(list_nth(input->values, position)), false);

	if (type_is_array_domain(type))
		refuse_in_algebra("a limit for each key, on rows with arrays");
	if (order == NIL && picks_one(limit) &&
		(type == INT4OID || type == INT8OID || type == NUMERICOID || type == TEXTOID ||
		 type == DATEOID))
		return psprintf("min(%s)", column);
	return psprintf("(array_agg(%s%s%s))[%s]", column, order ? " order by " : "",
					order_text(input, order), subscript_text(limit));
}

/* A grouping by the keys, which picks each other column from the first rows. */
static Phrase
first_of_each_key(Author *author, Rel *rel, Phrase input)
{
	const List *keys = as_limit(rel)->keys;
	List *picked = picked_columns(rel);
	List *order = total_order(rel, picked);
	List *items = NIL, *captions = NIL;
	Phrase phrase;
	ListCell *lc;

	foreach(lc, keys)
		items = lappend(items, item_text(author, list_nth(input.values, lfirst_int(lc)),
										 NULL, input.captions, &captions));
	foreach(lc, picked)
	{
		const char *name = list_nth(wished_names(author, rel), lfirst_int(lc));

		items = lappend(
			items, psprintf("%s %s %s",
							pick_text(as_limit(rel), &input, lfirst_int(lc), order),
							sign_text(author, SIGN_ARROW), quote_name(name)));
		captions = lappend(captions, make_caption(name, NIL));
	}
	phrase = grouped(author, input, items, list_length(keys));
	phrase.captions = captions;
	phrase.values = NIL;
	for (int i = 0; i < list_length(rel->columns); i++)
		phrase.values = lappend(phrase.values,
								var_at(column_at(rel->columns, i),
									   list_member_int(picked, i)
										   ? list_length(keys) + position_in(picked, i)
										   : position_in(keys, i)));
	return phrase;
}

/* The captions after the keys are arrays, which are taken apart side by side. */
static Phrase
with_rows_again(Author *author, Rel *rel, Phrase grouping)
{
	List *items = NIL;
	ListCell *lc;

	foreach(lc, grouping.captions)
	{
		char *column =
			reference_to(grouping.captions, foreach_current_index(lc), false);

		if (foreach_current_index(lc) >= list_length(as_limit(rel)->keys))
			column = psprintf("unnest(%s) %s %s", column, sign_text(author, SIGN_ARROW),
							  quote_name(((Caption *) lfirst(lc))->name));
		items = lappend(items, column);
	}
	note_removal(author, rel);
	return prefixed(author, SIGN_PROJECT, comma_list(items), grouping);
}

Phrase
limit_phrase(Author *author, Rel *rel)
{
	const RelLimit *limit = as_limit(rel);
	Phrase phrase = phrase_of(author, only_input(rel));

	if (limit->keys == NIL)
		return first_rows(author, rel, phrase);
	if (limit->with_ties)
		refuse_in_algebra("a limit with ties for each key");
	if (picked_columns(rel) == NIL)
	{
		phrase.rel = rel;
		return without_duplicates(author, phrase);
	}
	phrase = first_of_each_key(author, rel, materialized(author, phrase));
	return picks_one(limit) ? phrase : with_rows_again(author, rel, phrase);
}

/* ---------------------------------------------------------------- rankings */

/* Without the last keys, if those are what rownum() would go on with. */
static List *
order_before_rownum(const List *order, const List *columns)
{
	List *keys = list_copy(order);
	Bitmapset *rest =
		bms_difference(all_positions(columns), position_set(order_columns(order)));

	for (; keys != NIL; keys = list_delete_last(keys))
	{
		const SortKey *last = llast(keys);

		rest = bms_add_member(rest, last->column);
		if (last->column != bms_next_member(rest, -1) || last->nulls_first ||
			sort_direction(last, columns) != SORTBY_ASC)
			break;
	}
	return keys;
}

/* rownum() breaks the ties that the order leaves, which row_number() allows. */
Phrase
rank_phrase(Author *author, Rel *rel)
{
	const RelRank *rank = as_rank(rel);
	List *order = order_before_rownum(rank->order, only_input(rel)->columns);
	const char *name =
		claim_name(&author->column_names, llast(wished_names(author, rel)));
	List *items = NIL, *captions = NIL;
	Phrase phrase;
	ListCell *lc;

	if (rank->keys != NIL || rank->numbering != NUMBERING_ROW_NUMBER)
		refuse_in_algebra("window functions");
	phrase = materialized(author, phrase_of(author, only_input(rel)));
	phrase = exactly(author, phrase, NULL);
	if (order != NIL)
	{
		/* Without parentheses it would take a later limit for its own. */
		phrase = sorted(author, phrase, order);
		phrase.tightness = TIGHT_LIMIT;
	}
	foreach(lc, phrase.values)
		items = lappend(
			items, item_text(author, lfirst(lc), NULL, phrase.captions, &captions));
	items = lappend(items, psprintf("rownum() %s %s", sign_text(author, SIGN_ARROW),
									quote_name(name)));
	phrase = prefixed(author, SIGN_PROJECT, comma_list(items), phrase);
	phrase.captions = lappend(captions, make_caption(name, NIL));
	phrase.values = all_vars(rel->columns);
	return phrase;
}
