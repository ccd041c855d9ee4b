/*
 * explain.c
 *	  ds_explain: chooses a format, runs the program if asked, returns the lines.
 */
#include "postgres.h"

#include "funcapi.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/snapmgr.h"

#include "api/api.h"
#include "bind/reread.h"
#include "deparse/deparse.h"
#include "machine/settings.h"
#include "show/phrase.h"
#include "show/show.h"
#include "spark/export.h"
#include "steps/steps.h"

SQL_FUNCTION(ds_explain);

#define MAX_VALUE_SHOWN 100

typedef struct Format
{
	const char *name;
	char *(*show)(const Program *program, const RunCounters *counters);
	bool one_row;	  /* else a row for each line */
	bool keeps_views; /* it has the rows or the names of what the leaves read */
	char *(*show_tree)(Step *root); /* if it is about the query, and not the rounds */
} Format;

static const Format formats[] = {
	{"text", show_text, false},
	{"json", show_json, true},
	{"dot", show_dot, false},
	{"trace", NULL, false, true}, /* always runs, and has no counters */
	{"machine", show_machine, false, true},
	{"spark", spark_script, false, true},
	{"tree", .show_tree = show_steps},
	{"tree_dot", .show_tree = show_steps_dot},
};

static const Format *
find_format(const char *name)
{
	StringInfoData known;

	initStringInfo(&known);
	for (size_t i = 0; i < lengthof(formats); i++)
	{
		if (pg_strcasecmp(name, formats[i].name) == 0)
			return &formats[i];
		appendStringInfo(&known, "%s%s", i > 0 ? ", " : "", formats[i].name);
	}
	ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("unrecognized format \"%s\"", name),
			errhint("The formats are: %s.", known.data));
}

/* In our notations a backslash in a string is just that. */
static int
fix_notation_settings(void)
{
	int level = NewGUCNestLevel();

	fix_setting("standard_conforming_strings", "on");
	return level;
}

static char *
show_program(const Program *program, const Format *format, const RunCounters *counters)
{
	int level = fix_notation_settings();
	char *shown = format->show(program, counters);

	AtEOXact_GUC(true, level);
	return shown;
}

static void
refuse_machine(const char *what, const char *complaint)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot write %s as a machine", what),
			errdetail("The nearest text is refused: %s.", complaint));
}

static char *
spell_table(void *state, Oid relid, const List *attnums)
{
	return table_text(relid);
}

/* Only a cursor machine has qualifiers, and its expressions were read from a text. */
static char *
spell_readably(void *state, const Expr *expr, const List *columns,
			   const List *qualifiers)
{
	char *text = scalar_text(expr, columns, qualifiers);
	const char *complaint =
		IsA(expr, Var) || qualifiers ? NULL : scalar_complaint(text, columns, expr);

	if (complaint)
		refuse_machine(
			psprintf("the value %s", abridged(one_line(text), MAX_VALUE_SHOWN)),
			complaint);
	return text;
}

/*
 * PostgreSQL prints some expressions in syntax that the notation lacks.  Each is read
 * back by itself, so that a refusal can name it, and then the machine as a whole.
 */
static void
require_readable(const Program *program, const char *machine)
{
	int level = fix_notation_settings();
	const char *complaint;

	show_stored_machine(program, &(Speller){spell_table, spell_readably});
	if (read_back(machine, &complaint) == NULL)
		refuse_machine("this query", complaint);
	AtEOXact_GUC(true, level);
}

static char *
show_run(Program *program, const Format *format)
{
	RunOptions options = current_run_options();
	Run *run;
	char *shown;

	options.measure = true;
	options.tracer = format->show ? NULL : make_trace(program);
	push_snapshot_for(program_plans(program));
	run = run_program(program, &options);
	shown = format->show ? show_program(program, format, run_counters(run))
						 : show_trace(options.tracer);
	run_end(run);
	PopActiveSnapshot();
	return shown;
}

static char *
show_without_run(Program *program, const Format *format)
{
	check_program(program, 0);
	return show_program(program, format, NULL);
}

static char *
show_rounds(QueryText *text, const Format *format, bool run)
{
	BoundQuery *query;
	Program *program;
	char *shown;

	text->keeps_views = format->keeps_views;
	query = bind_query(text);

	/* A Boolean query is shown as ds_holds runs it, and a machine as it was written. */
	program = is_boolean_query(query) && !query->written ? compile_verdict(query)
														 : compile_query(query);
	shown = run || !format->show ? show_run(program, format)
								 : show_without_run(program, format);
	if (format->show == show_machine)
		require_readable(program, shown);
	return shown;
}

/* Another notation, or a stored text, has the operators that ds_algebra gives it. */
static BoundQuery *
bind_with_steps(QueryText *text)
{
	BoundQuery *query;

	text->keeps_views = true;
	text->notes_steps = text->form == TEXT_TYPED;
	query = bind_query(text);
	if (query->steps)
		return query;
	if (query->written)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a written machine has no operators to show as a tree"),
				errhint("The formats trace and dot show what its rounds do."));
	return bind_query(&(QueryText){algebra_text(query), .notes_steps = true});
}

static char *
show_tree(QueryText *text, const Format *format, bool run)
{
	BoundQuery *query = bind_with_steps(text);
	Program *program = plan_query(query, &UNRESTRICTED_PLAN);
	RunOptions options = current_run_options();

	check_program(program, 0);
	if (run)
	{
		push_snapshot_for(program_plans(program));
		run_steps(query, &options);
		PopActiveSnapshot();
	}
	return format->show_tree(query->steps);
}

static void
return_text(ReturnSetInfo *set, const char *start, size_t length)
{
	Datum row = PointerGetDatum(cstring_to_text_with_len(start, (int) length));
	bool isnull = false;

	tuplestore_putvalues(set->setResult, set->setDesc, &row, &isnull);
}

static void
return_lines(ReturnSetInfo *set, const char *lines)
{
	while (*lines != '\0')
	{
		size_t length = strcspn(lines, "\n");

		return_text(set, lines, length);
		lines += length + (lines[length] == '\n');
	}
}

Datum
ds_explain(PG_FUNCTION_ARGS)
{
	const Format *format = find_format(text_to_cstring(PG_GETARG_TEXT_PP(2)));
	ReturnSetInfo *set = (ReturnSetInfo *) fcinfo->resultinfo;
	QueryText *text = text_of_arguments(fcinfo);
	char *shown = format->show_tree ? show_tree(text, format, PG_GETARG_BOOL(1))
									: show_rounds(text, format, PG_GETARG_BOOL(1));

	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
	if (format->one_row)
		return_text(set, shown, strlen(shown));
	else
		return_lines(set, shown);
	return (Datum) 0;
}
