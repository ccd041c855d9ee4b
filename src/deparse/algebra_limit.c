/*
 * algebra_limit.c
 *	  The sortings and limits of readable algebra.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/array.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

#include "deparse/algebra.h"
#include "deparse/print.h"
#include "machine/identity.h"
#include "rel/fallible.h"

/* ---------------------------------------------------------------- sortings */

/* The keys by the columns that their values are, or NIL if one of them is computed. */
static List *
order_by_values(const List *values, const List *order)
{
	List *keys = NIL;
	ListCell *lc;

	foreach(lc, order)
	{
		SortKey *key = memcpy(palloc(sizeof(SortKey)), lfirst(lc), sizeof(SortKey));
		const Var *value = list_nth(values, key->column);

		if (!IsA(value, Var))
			return NIL;
		key->column = var_position(value);
		keys = lappend(keys, key);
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

static TypeCacheEntry *
ordering_of(const Rel *rel, int position)
{
	return lookup_type_cache(column_at(rel->columns, position)->type,
							 TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);
}

static char *
key_text(const Phrase *phrase, const SortKey *key)
{
	const TypeCacheEntry *type = ordering_of(phrase->rel, key->column);
	bool descending = key->sortop == type->gt_opr;
	const char *nulls = key->nulls_first ? " nulls first" : " nulls last";

	if (!descending && key->sortop != type->lt_opr)
		refuse_in_algebra("ORDER BY with USING");
	return psprintf(
		"%s%s%s",
		reference_to(phrase->captions,
					 var_position(list_nth(phrase->values, key->column)), false),
		descending ? " desc" : "", key->nulls_first == descending ? "" : nulls);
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

/* NULL if the column's type has no order. */
static SortKey *
ascending(const Rel *rel, int position)
{
	SortKey *key = palloc(sizeof(SortKey));

	*key = (SortKey){position, ordering_of(rel, position)->lt_opr, false};
	return OidIsValid(key->sortop) ? key : NULL;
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
any_order(const Rel *rel)
{
	for (int i = 0; i < list_length(rel->columns); i++)
		if (ascending(rel, i))
			return list_make1(ascending(rel, i));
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
		order = lappend(order, ascending(rel, lfirst_int(lc)));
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
