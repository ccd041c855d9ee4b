/*
 * algebra_loop.c
 *	  Readable algebra for a loop: an assignment with "recursive" or "iterate".
 */
#include "postgres.h"

#include "deparse/algebra.h"
#include "deparse/print.h"
#include "rel/recursion.h"

static Phrase
name_phrase(const Rel *loop, char *name, Rel *rel)
{
	Phrase phrase = {quote_name(name), TIGHT_ATOM, .rel = rel,
					 .values = all_vars(loop->columns)};
	ListCell *lc;

	foreach(lc, bare_names(loop->columns))
		phrase.captions = lappend(
			phrase.captions, make_caption(lfirst(lc), list_make1(makeString(name))));
	return phrase;
}

/* A natural join matches only the names that were given. */
static Phrase
first_input_phrase(Author *author, const Rel *loop)
{
	return renamed(author, exactly(author, phrase_of(author, rel_input(loop, 0)),
								   bare_names(loop->columns)));
}

static char *
count_text(const Expr *count)
{
	if (IsA(count, Param))
		return psprintf("$%d", ((const Param *) count)->paramid);
	if (!IsA(count, Const) || ((const Const *) count)->constisnull)
		refuse_in_algebra("a computed number of iterations");
	return psprintf(INT64_FORMAT, DatumGetInt64(((const Const *) count)->constvalue));
}

static char *
iteration_text(Author *author, const Rel *loop, const char *name)
{
	const char *start = first_input_phrase(author, loop).text;
	const char *step = exactly(author, phrase_of(author, right_input(loop)), NIL).text;

	return psprintf("iterate %s = %s then %s times %s", name, start, step,
					count_text(as_loop(loop)->count));
}

static char *
recursion_text(Author *author, const Rel *loop, const char *name)
{
	Phrase definition;

	if (!is_equation_loop(loop))
		refuse_in_algebra("a recursive term that takes an iteration's rows together");
	definition = first_input_phrase(author, loop);
	if (author->bags && as_loop(loop)->is_set &&
		make_distinct(only_input(loop)) != only_input(loop))
		definition = prefixed(author, SIGN_DISTINCT, NULL, definition);
	return psprintf("recursive %s = %s", name, definition.text);
}

Phrase
loop_phrase(Author *author, Rel *rel)
{
	char *name = assignment_name(author, rel);
	char *text;
	ListCell *lc;

	foreach(lc, workings_of(llast(rel->inputs)))
	{
		Phrase *working = palloc(sizeof(Phrase));

		*working = name_phrase(rel, name, lfirst(lc));
		author->shared[dag_index(author->dag, lfirst(lc))] = working;
	}
	author->lost_duplicates |= !as_loop(rel)->is_set;
	text = (as_loop(rel)->kind == LOOP_REPEAT ? iteration_text : recursion_text)(
		author, rel, quote_name(name));
	appendStringInfo(author->assignments, "%s;\n", text);
	return name_phrase(rel, name, rel);
}
