/*
 * algebra_join.c
 *	  The joins of readable algebra.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"

#include "deparse/algebra.h"
#include "deparse/print.h"
#include "rel/fallible.h"
#include "rel/scalars.h"

/* ------------------------------------------------------------- qualifiers */

/* How many of the columns that they need could only be referred to by position? */
static int
count_nameless(const Phrase *left, const Phrase *right)
{
	List *captions = list_concat_copy(left->captions, right->captions);
	List *values = list_concat_copy(
		left->values, shift_columns(right->values, 0, list_length(left->captions)));
	int count = 0;
	ListCell *lc;

	foreach(lc, position_list(expr_positions(values)))
		count += reference_by_name(captions, lfirst_int(lc), false) == NULL;
	return count;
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

static void
name_side_apart(Author *author, Phrase *side, const Phrase *other)
{
	int nameless = count_nameless(side, other);
	Phrase apart;

	if (nameless == 0)
		return;
	apart = set_apart(author, *side, other);
	if (count_nameless(&apart, other) < nameless)
		*side = apart;
}

/* -------------------------------------------------------------- selections */

/* Its input, if the node is one of those selections, whose conjuncts are then added. */
static Rel *
below_filter(Rel *rel, const List *filters, int offset, List **conjuncts)
{
	if (!list_member_ptr(filters, rel))
		return rel;
	*conjuncts = list_concat(*conjuncts, shift_columns(rel_conjuncts(rel), 0, offset));
	return only_input(rel);
}

static Rel *
lift_filters(Rel *rel, void *context)
{
	List **filters = context;
	List *lifted = NIL, *kept = NIL;
	ListCell *lc;

	if (rel->kind != REL_JOIN || as_join(rel)->type != JOIN_INNER || rel->name ||
		!equal(as_join(rel)->targets, all_vars(input_columns(rel))) ||
		can_fail(as_join(rel)->condition))
		return rel;
	for (int i = 0; i < 2; i++)
		set_input(
			rel, i,
			below_filter(rel_input(rel, i), *filters, input_offset(rel, i), &lifted));
	foreach(lc, rel_conjuncts(rel))
		if (side_of(rel, lfirst(lc)) < 0)
			kept = lappend(kept, lfirst(lc));
		else
			lifted = lappend(lifted, lfirst(lc));
	as_join(rel)->condition = conjunction_of(kept);
	if (lifted == NIL)
		return rel;
	*filters = lappend(*filters, make_select(rel, make_ands_explicit(lifted)));
	return llast(*filters);
}

/* What an inner join demands of one side alone becomes a selection above the joins. */
Rel *
with_filters_lifted(Rel *root)
{
	return rewrite_upwards(root, lift_filters, &(List *){NIL});
}

/* ------------------------------------------------------------------- joins */

static bool
has_just_one_row(const Rel *rel)
{
	while (maps_rows(rel))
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

	return is_padded(join, side) && emits_pairs(join)
			   ? materialized(author, phrase)
			   : settled_for(author, join, phrase);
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
	Phrase phrase, left, right;

	if (as_scalar_subquery(author, rel, &phrase) || as_not_in(author, rel, &phrase))
		return phrase;
	left = side_phrase(author, rel, 0);
	right = side_phrase(author, rel, 1);
	if (emits_pairs(rel) || as_join(rel)->condition)
	{
		name_side_apart(author, &right, &left);
		name_side_apart(author, &left, &right);
	}
	return joined(author, rel, left, right);
}
