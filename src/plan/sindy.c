/*
 * sindy.c
 *	  The program that finds inclusion dependencies, after Kruse, Papenbrock and
 *	  Naumann's SINDY (BTW 2015).
 *
 * A set of columns is a bitmap of so many words.  The first fold unites, for each
 * value, the columns that have it.  The last intersects, for each column, the sets
 * that it is in.  Between them, one more combines the values whose sets are equal.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"

#include "bind/bind.h"
#include "plan/plan.h"

/* The pattern for each word, which it calls %1$d. */
static char *
for_each_word(int nwords, const char *pattern)
{
	StringInfoData text;

	initStringInfo(&text);
	for (int word = 0; word < nwords; word++)
	{
		appendStringInfoString(&text, word > 0 ? ", " : "");
		appendStringInfo(&text, pattern, word);
	}
	return text.data;
}

static char *
machine_text(int ntables, int nwords)
{
	char *words = for_each_word(nwords, "w%1$d");
	StringInfoData text;

	initStringInfo(&text);
	appendStringInfoString(&text, "machine { fold by_value(v, c) {");
	for (int i = 0; i < ntables; i++)
		appendStringInfo(&text, "map cells%d(v, c, w, b) -> <(v, c) : cell(w, b)>;", i);
	appendStringInfo(
		&text,
		"on cell(w, b) compute %s, sum(b::int) filter (where w = -1) as cells;"
		"emit sets(c, cells, %s); }",
		for_each_word(nwords, "bit_or(b) filter (where w = %1$d) as w%1$d"), words);
	appendStringInfo(
		&text,
		"fold by_set(c, %1$s) {"
		"  map sets(c, cells, %1$s) -> <(c, %1$s) : value(cells)>;"
		"  on value(k) compute count(*) as n, sum(k) as cells;"
		"  emit counted(c, n, cells, %1$s); }"
		"let words(unnest(array[%1$s]) as w, generate_series(0, %2$d) as k, n, %3$s)"
		"  from counted;"
		"let members(w, 64 * k + generate_series(0, 63) as c, n, %1$s)"
		"  from words where w is not null;",
		words, nwords - 1, for_each_word(nwords, "coalesce(w%1$d, 0) as w%1$d"));
	appendStringInfo(
		&text,
		"fold by_column(c) {"
		"  map members -> <c : member(n, %1$s)> where (w >> (c %% 64)) & 1 = 1;"
		"  map counted -> <c : count(cells)> where c >= 0;"
		"  on member(n, %1$s) compute sum(n) as n, %2$s;"
		"  on count(k) compute sum(k) as cells;"
		"  emit included(c, n, cells, %1$s); }"
		"result all (c, n::bigint, cells::bigint, %1$s) from included where n > 0; }",
		words, for_each_word(nwords, "bit_and(w%1$d) as w%1$d"));
	return text.data;
}

static Stream *
cells_of(Stream *leaf, int first_cell)
{
	List *texts = all_vars(leaf->columns);
	ListCell *lc;

	foreach(lc, texts)
	{
		Node *text =
			coerce_to_target_type(NULL, lfirst(lc), exprType(lfirst(lc)), TEXTOID, -1,
								  COERCION_EXPLICIT, COERCE_EXPLICIT_CAST, -1);

		assign_expr_collations(NULL, text);
		lfirst(lc) = prepare_expr(text);
	}
	return make_cells(leaf, texts, first_cell);
}

Program *
plan_inclusions(const List *leaves)
{
	List *streams = NIL;
	int ncolumns = 0;
	ListCell *lc;

	foreach(lc, leaves)
	{
		Stream *cells = cells_of(lfirst(lc), ncolumns);

		cells->name = psprintf("cells%d", foreach_current_index(lc));
		streams = lappend(streams, cells);
		ncolumns += list_length(cells->exprs);
	}
	return plan_query(
		bind_template(machine_text(list_length(leaves), Max((ncolumns + 63) / 64, 1)),
					  streams),
		&(PlanSettings){.model = MODEL_DSTJ});
}
