/*
 * notation.c
 *	  A Program in the machine { } notation, so that it can be edited and run.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/guc.h"

#include "machine/parameters.h"
#include "machine/settings.h"
#include "show/phrase.h"
#include "show/show.h"

/* A line break in a name or a literal is part of it, and stays. */
static void
append_statements(StringInfo out, int depth, const List *statements)
{
	ListCell *lc;

	foreach(lc, statements)
	{
		appendStringInfoSpaces(out, 2 * depth);
		appendStringInfo(out, "%s;\n", (char *) lfirst(lc));
	}
}

static void
append_pass(StringInfo out, const char *title, const List *rules)
{
	append_line(out, 2, psprintf("%s pass {", title));
	append_statements(out, 3, rules);
	append_line(out, 2, "}");
}

static void
append_body(StringInfo out, const Scope *scope)
{
	append_statements(out, 2, mapper_texts(scope));
	if (scope->system)
		append_statements(out, 2,
						  lcons(psprintf("states %s", join_words(scope->states, ", ")),
								storage_texts(scope)));
	if (has_two_passes(scope->reducer))
	{
		append_pass(out, "first",
					rule_texts(scope, reducer_first_pass(scope->reducer)));
		append_pass(out, "second", behaviour_texts(scope));
	}
	else
		append_statements(out, 2, behaviour_texts(scope));
}

static void
append_reducer(StringInfo out, const Names *names, const Reducer *reducer)
{
	Scope *scope = make_scope(names, reducer);

	CHECK_FOR_INTERRUPTS();
	append_statements(out, 1, definition_texts(names, names->definitions[reducer->id]));
	if (reducer->auxiliary && reducer_only_deduplicates(reducer))
	{
		append_statements(out, 1, list_make1(deduplication_text(names, reducer)));
		return;
	}
	appendStringInfo(out, "  %s {", heading_text(scope));
	append_line(out, 0, reducer->purpose ? psprintf("  -- %s", reducer->purpose) : "");
	append_body(out, scope);
	append_line(out, 1, "}");
}

static void
append_round(StringInfo out, const Names *names, const Round *round)
{
	ListCell *lc;

	append_line(out, 1, psprintf("-- %s", round_title(names->program, round)));
	foreach(lc, round_reducers(round))
		append_reducer(out, names, lfirst(lc));
}

static void
refuse(const char *what, const char *why)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot write %s as a machine", what), errdetail("%s", why));
}

static void
require_notation(const Program *program)
{
	ListCell *lc;

	if (program->loops != NIL)
		refuse("a loop", "A written machine has a fixed number of rounds.");
	foreach(lc, program->streams)
	{
		const Stream *stream = lfirst(lc);

		if (stream->kind == STREAM_NATIVE)
			refuse(stream->leaf->why, "That part of the query is left to PostgreSQL.");
	}
	if (counts_on_one_row(program_expressions(program, true)))
		refuse("a scalar subquery",
			   "It may return several rows, and a machine cannot raise that error.");
}

char *
show_stored_machine(const Program *program, const Speller *speller)
{
	Names *names = make_names(program, true);
	StringInfoData out;
	ListCell *lc;

	require_notation(program);
	names->speller = speller;
	initStringInfo(&out);
	append_line(&out, 0, "machine {");
	foreach(lc, program->rounds)
		append_round(&out, names, lfirst(lc));
	if (program->acceptor)
		append_reducer(&out, names, program->acceptor);
	else
		append_statements(&out, 1,
						  lappend(definition_texts(names, names->last_definitions),
								  result_text(names)));
	append_line(&out, 0, "}");
	return out.data;
}

char *
show_machine(const Program *program, const RunCounters *counters)
{
	int level;
	char *text;

	if (shows_field_names(program))
		refuse("the whole row of a subquery",
			   "The names of its fields could show, and ROW() cannot give them.");
	level = fix_output_settings();
	text = show_stored_machine(program, NULL);
	AtEOXact_GUC(true, level);
	return text;
}
