/*
 * algebra_phrase.c
 *	  The signs, names and parentheses of readable algebra.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "nodes/value.h"
#include "utils/builtins.h"

#include "deparse/algebra.h"
#include "syntax/lexer.h"

/* Names that SQL leaves bare, and that our grammar might take for something else. */
#define OWN_WORDS "sigma pi rho gamma tau delta xor regexp rlike anti operator"

static const struct
{
	const char *symbol; /* in UTF-8 */
	const char *words;
	Tightness tightness;
} signs[] = {
	[SIGN_SELECT] = {"σ", "sigma", TIGHT_PREFIX},
	[SIGN_PROJECT] = {"π", "pi", TIGHT_PREFIX},
	[SIGN_RENAME] = {"ρ", "rho", TIGHT_PREFIX},
	[SIGN_GROUP] = {"γ", "gamma", TIGHT_PREFIX},
	[SIGN_SORT] = {"τ", "tau", TIGHT_PREFIX},
	[SIGN_DISTINCT] = {"δ", "delta", TIGHT_PREFIX},
	[SIGN_PRODUCT] = {"×", "cross join", TIGHT_JOIN},
	[SIGN_JOIN] = {"⋈", "join", TIGHT_JOIN},
	[SIGN_LEFT_JOIN] = {"⟕", "left join", TIGHT_JOIN},
	[SIGN_RIGHT_JOIN] = {"⟖", "right join", TIGHT_JOIN},
	[SIGN_FULL_JOIN] = {"⟗", "full join", TIGHT_JOIN},
	[SIGN_SEMIJOIN] = {"⋉", "left semi join", TIGHT_JOIN},
	[SIGN_ANTIJOIN] = {"▷", "anti join", TIGHT_JOIN},
	[SIGN_DIVIDE] = {"÷", "/", TIGHT_JOIN},
	[SIGN_INTERSECT] = {"∩", "intersect", TIGHT_INTERSECT},
	[SIGN_UNION] = {"∪", "union", TIGHT_UNION},
	[SIGN_DIFFERENCE] = {"−", "except", TIGHT_UNION},
	[SIGN_ARROW] = {"→", "->"},
};

/* --------------------------------------------------------------------- words */

const char *
sign_text(const Author *author, Sign sign)
{
	if (GetDatabaseEncoding() == PG_UTF8)
		return signs[sign].symbol;
	if (author->braces && signs[sign].tightness == TIGHT_PREFIX)
		return psprintf("\\%s", signs[sign].words);
	return signs[sign].words;
}

const char *
quote_name(const char *name)
{
	const char *quoted = quote_identifier(name);
	Token word = {.kind = TOKEN_WORD, .text = (char *) quoted};

	return token_in(&word, OWN_WORDS) ? psprintf("\"%s\"", name) : quoted;
}

Caption *
make_caption(const char *name, List *qualifiers)
{
	Caption *caption = palloc(sizeof(Caption));

	*caption = (Caption){name, qualifiers};
	return caption;
}

/* The qualifier may be NULL. */
static bool
is_ambiguous(const List *captions, const String *qualifier, const char *name)
{
	int count = 0;
	ListCell *lc;

	foreach(lc, captions)
	{
		const Caption *caption = lfirst(lc);

		count += strcmp(caption->name, name) == 0 &&
				 (qualifier == NULL || list_member(caption->qualifiers, qualifier));
	}
	return count > 1;
}

/* NULL if no name tells the column from all others. */
char *
reference_by_name(const List *captions, int position, bool qualify)
{
	const Caption *caption = list_nth(captions, position);
	bool is_unique = !is_ambiguous(captions, NULL, caption->name);
	ListCell *lc;

	foreach(lc, qualify || !is_unique ? caption->qualifiers : NIL)
		if (!is_ambiguous(captions, lfirst(lc), caption->name))
			return psprintf("%s.%s", quote_name(strVal(lfirst(lc))),
							quote_name(caption->name));
	return is_unique ? pstrdup(quote_name(caption->name)) : NULL;
}

char *
reference_to(const List *captions, int position, bool qualify)
{
	char *reference = reference_by_name(captions, position, qualify);

	return reference ? reference : psprintf("[%d]", position + 1);
}

char *
comma_list(const List *texts)
{
	StringInfoData list;
	ListCell *lc;

	initStringInfo(&list);
	foreach(lc, texts)
		appendStringInfo(&list, "%s%s", foreach_current_index(lc) ? ", " : "",
						 (const char *) lfirst(lc));
	return list.data;
}

/* ----------------------------------------------------------------- operators */

static const char *
operand_text(const Phrase *operand, Tightness least)
{
	return operand->tightness < least ? psprintf("(%s)", operand->text) : operand->text;
}

/* The subscript may be NULL. */
static const char *
operator_text(const Author *author, Sign sign, const char *subscript)
{
	if (subscript == NULL)
		return sign_text(author, sign);
	if (author->braces || *subscript == '\0')
		return psprintf("%s_{%s}", sign_text(author, sign), subscript);
	return psprintf("%s %s", sign_text(author, sign), subscript);
}

/* All but the text stays the input's, for the caller to change. */
Phrase
prefixed(const Author *author, Sign sign, const char *subscript, Phrase input)
{
	input.text = psprintf("%s %s", operator_text(author, sign, subscript),
						  operand_text(&input, TIGHT_PREFIX));
	input.tightness = TIGHT_PREFIX;
	input.order = NIL;
	return input;
}

/* All but the text stays left's. */
Phrase
infixed(const Author *author, Phrase left, Sign sign, const char *subscript,
		Phrase right)
{
	Tightness tightness = signs[sign].tightness;

	left.text = psprintf("%s %s %s", operand_text(&left, tightness),
						 operator_text(author, sign, subscript),
						 operand_text(&right, tightness + 1));
	left.tightness = tightness;
	left.order = NIL;
	return left;
}

Phrase
aliased(const Author *author, Phrase input, const char *alias)
{
	Phrase phrase = prefixed(author, SIGN_RENAME, quote_name(alias), input);
	List *qualifiers = list_make1(makeString(pstrdup(alias)));
	ListCell *lc;

	phrase.captions = NIL;
	foreach(lc, input.captions)
	{
		Caption *caption = make_caption(((Caption *) lfirst(lc))->name, qualifiers);

		caption->anonymous = ((Caption *) lfirst(lc))->anonymous;
		phrase.captions = lappend(phrase.captions, caption);
	}
	return phrase;
}

/* The anonymous columns are given their headings as names. */
Phrase
renamed(const Author *author, Phrase input)
{
	List *changes = NIL, *captions = NIL;
	ListCell *lc;

	foreach(lc, input.captions)
	{
		const Caption *caption = lfirst(lc);
		const char *name = quote_name(caption->name);

		if (caption->anonymous)
			changes = lappend(changes, psprintf("%s %s %s", name,
												sign_text(author, SIGN_ARROW), name));
		captions = lappend(captions, make_caption(caption->name, caption->qualifiers));
	}
	input.captions = captions;
	return changes ? prefixed(author, SIGN_RENAME, comma_list(changes), input) : input;
}

/* "groups; aggregates", or just the aggregates. */
Phrase
grouped(const Author *author, Phrase input, const List *items, int ngroups)
{
	char *groups = comma_list(list_truncate(list_copy(items), ngroups));
	char *aggregates = comma_list(list_copy_tail(items, ngroups));

	return prefixed(author, SIGN_GROUP,
					ngroups ? psprintf("%s; %s", groups, aggregates) : aggregates,
					input);
}

/* Could all the columns that its values need be told apart, under a single alias? */
bool
has_distinct_names(const Phrase *phrase)
{
	ListCell *lc;

	foreach(lc, position_list(expr_positions(phrase->values)))
		if (is_ambiguous(
				phrase->captions, NULL,
				((Caption *) list_nth(phrase->captions, lfirst_int(lc)))->name))
			return false;
	return true;
}
