/*
 * spark.c
 *	  A Program as a Spark SQL script: its frame, its views and its result.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "machine/parameters.h"
#include "machine/settings.h"
#include "spark/export.h"
#include "spark/spark.h"

/*
 * Spark leaves ${env:NAME} as it is if NAME is not set, and has no conditional for
 * options.  So the second SET of dsquery.unless overwrites the first just if the value
 * is "none".
 */
static const char preamble[] =
	"-- Run with dsquery-spark, PostgreSQL's JDBC driver and DSQUERY_JDBC_URL set.\n"
	"-- The answer is the view \"result\".\n"
	"SET spark.sql.ansi.enabled = true;\n"
	"SET spark.sql.caseSensitive = true;\n"
	"SET spark.sql.parser.escapedStringLiterals = false;\n"
	"SET spark.sql.session.timeZone = UTC;\n"
	"SET spark.sql.variable.substitute = true;\n"
	"SELECT raise_error('DSQUERY_SNAPSHOT must name a snapshot. '\n"
	"    'Run this script with dsquery-spark, which makes one. '\n"
	"    'Or, in a transaction that stays open until Spark ends, '\n"
	"    'run the queries in the comments that start with \"lock:\", '\n"
	"    'then SELECT pg_export_snapshot(), and set DSQUERY_SNAPSHOT to its result. '\n"
	"    'If the tables do not change, DSQUERY_SNAPSHOT=none will do.')\n"
	"  WHERE '${env:DSQUERY_SNAPSHOT}' NOT RLIKE '^(none|[0-9A-F]+(-[0-9A-F]+)+)$';\n"
	"SET `dsquery.unless.none` = SNAPSHOT $$${env:DSQUERY_SNAPSHOT}$$;\n"
	"SET `dsquery.unless.${env:DSQUERY_SNAPSHOT}` = READ ONLY;\n"
	"SET dsquery.transaction = ${dsquery.unless.none};\n";

Select *
spark_select(List *row, const char *source)
{
	Select *select = palloc(sizeof(Select));

	*select = (Select){row, source};
	return select;
}

List *
spark_texts(const List *row)
{
	List *texts = NIL;

	for (int i = 0; i < list_length(row); i++)
		texts = lappend(texts, pstrdup(scalar_at(row, i)->sql));
	return texts;
}

/* Separate statements would have Spark analyse each view anew for every later one. */
void
spark_create(Script *script, const char *name, const char *query)
{
	if (script->views.len > 0)
		appendStringInfoString(&script->views, ",\n");
	if (script->heading != NULL)
		appendStringInfo(&script->views, "\n-- %s\n", script->heading);
	script->heading = NULL;
	appendStringInfo(&script->views, "%s AS (\n  %s)", name, query);
}

static char *
select_text(const Select *select, const List *columns)
{
	List *items = NIL;

	for (int i = 0; i < list_length(columns); i++)
	{
		const char *name = scalar_at(columns, i)->sql;
		const char *sql =
			spark_cast(scalar_at(select->row, i), scalar_at(columns, i))->sql;

		items =
			lappend(items, strcmp(sql, name) == 0 ? pstrdup(name)
												  : psprintf("%s AS %s", sql, name));
	}
	/* Spark has no rows without columns. */
	return psprintf(
		"SELECT %s%s%s", items ? join_words(items, ", ") : "true AS present",
		select->source ? "\n  FROM " : "", select->source ? select->source : "");
}

/* Writes the UNION ALL of selects.  A column with no name is called "label". */
View *
spark_view(Script *script, const char *name, const List *columns, const List *selects)
{
	View *view = palloc0(sizeof(View));
	List *texts = NIL;
	ListCell *lc;

	if (selects == NIL)
		selects = list_make1(
			spark_select(spark_scalars(null_values(columns), NIL), "range(0)"));
	view->name = name;
	for (int i = 0; i < list_length(columns); i++)
	{
		const Column *column = column_at(columns, i);
		Scalar *widest = NULL;

		spark_check_equality(column->collation);
		foreach(lc, selects)
			widest = spark_wider(widest, scalar_at(((Select *) lfirst(lc))->row, i));
		view->row = lappend(
			view->row,
			spark_like(column->name ? spark_name(column->name, i) : "label", widest));
	}
	foreach(lc, selects)
		texts = lappend(texts, select_text(lfirst(lc), view->row));
	spark_create(script, name, join_words(texts, "\n  UNION ALL "));
	return view;
}

void
spark_define(Script *script, const Stream *stream, const List *selects)
{
	const char *name = stream->name					   ? stream->name
					   : stream->kind == STREAM_FILTER ? "selected"
													   : "computed";

	script->streams[stream->id] =
		spark_view(script, spark_name(name, stream->id), stream->columns, selects);
}

static List *
value_selects(const Stream *stream)
{
	List *selects = NIL;
	ListCell *lc;

	foreach(lc, stream->exprs)
		selects = lappend(selects, spark_select(spark_scalars(lfirst(lc), NIL), NULL));
	return selects;
}

static Select *
derived_select(Script *script, const Stream *stream)
{
	const View *input = spark_stream(script, stream->input);
	List *scalars = spark_scalars(stream->exprs, input->row);

	if (stream->kind == STREAM_PROJECT)
		return spark_select(scalars, input->name);
	return spark_select(input->row, psprintf("%s WHERE %s", input->name,
											 spark_all(spark_texts(scalars))));
}

/* A stream's view, which is written when it is first needed. */
const View *
spark_stream(Script *script, const Stream *stream)
{
	check_stack_depth();
	if (script->streams[stream->id] != NULL)
		return script->streams[stream->id];
	switch (stream->kind)
	{
		case STREAM_LEAF:
			spark_leaf(script, stream);
			break;
		case STREAM_NATIVE:
			spark_refuse(stream->leaf->why,
						 "That part of the query is left to PostgreSQL.");
		case STREAM_VALUES:
			spark_define(script, stream, value_selects(stream));
			break;
		case STREAM_FILTER:
		case STREAM_PROJECT:
			if (stream->kind == STREAM_FILTER && stream->input->kind == STREAM_LEAF)
				spark_leaf(script, stream);
			else
				spark_define(script, stream,
							 list_make1(derived_select(script, stream)));
			break;
		case STREAM_OUTPUT:
			spark_reducer(script, stream->reducer);
			break;
		case STREAM_CELLS:
		case STREAM_KEPT:
		case STREAM_LOOP:
		case STREAM_WORKING:
			elog(ERROR, "unexpected stream of kind %d", (int) stream->kind);
	}
	return script->streams[stream->id];
}

static char *
order_clause(const Program *program, const View *view)
{
	List *keys = NIL;
	ListCell *lc;

	foreach(lc, program->order)
	{
		const SortKey *key = lfirst(lc);
		const Scalar *column = scalar_at(view->row, key->column);
		const TypeCacheEntry *type =
			lookup_type_cache(column->type, TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);

		if (key->sortop != type->lt_opr && key->sortop != type->gt_opr)
			spark_refuse(psprintf("ordering by operator %s", get_opname(key->sortop)),
						 "Spark has one order for each type.");
		spark_check_order(column_at(program->result->columns, key->column)->collation);
		keys = lappend(keys, psprintf("%s %s NULLS %s", column->sql,
									  key->sortop == type->lt_opr ? "ASC" : "DESC",
									  key->nulls_first ? "FIRST" : "LAST"));
	}
	return keys ? psprintf(" ORDER BY %s", join_words(keys, ", ")) : "";
}

/*
 * The columns' names are written as strings.  In a quoted identifier, spark-sql would
 * still act on a semicolon or a ${variable}.
 */
static char *
result_query(const Program *program, const View *view)
{
	List *columns = columns_named_apart(program_columns(program));
	List *fields = NIL;

	if (columns == NIL)
		return psprintf("SELECT count(*) > 0 AS holds FROM %s", view->name);
	for (int i = 0; i < list_length(columns); i++)
		fields = lappend(fields,
						 psprintf("%s, %s", spark_string(column_at(columns, i)->name),
								  scalar_at(view->row, i)->sql));
	return psprintf("SELECT answer.* FROM (\n"
					"    SELECT named_struct(%s) AS answer\n    FROM %s%s)",
					join_words(fields, ", "), view->name, order_clause(program, view));
}

/* Makes names and constants print in a way that any session reads back. */
static void
use_portable_output(void)
{
	static const char *const settings[][2] = {
		{"search_path", "pg_catalog, pg_temp"},
		{"DateStyle", "ISO"},
		{"IntervalStyle", "postgres"},
		{"TimeZone", "UTC"},
		{"extra_float_digits", "3"},
		{"standard_conforming_strings", "on"},
		{"bytea_output", "hex"},
		{"quote_all_identifiers", "off"},
	};

	for (size_t i = 0; i < lengthof(settings); i++)
		fix_setting(settings[i][0], settings[i][1]);
}

char *
spark_script(const Program *program, const RunCounters *counters)
{
	Script script = {.program = program};
	const char *result;
	int level = NewGUCNestLevel();
	ListCell *round;
	ListCell *lc;

	if (GetDatabaseEncoding() != PG_UTF8)
		spark_refuse(psprintf("encoding %s", GetDatabaseEncodingName()),
					 "Spark counts and orders characters as UTF8 does.");
	if (has_parameters(program_expressions(program, true)))
		spark_refuse("a parameter", "The script would have no value for it.");
	if (program->loops != NIL)
		spark_refuse_with_hint("a loop", "A script has a fixed number of rounds.",
							   "Store the recursion's rows in a table first.");
	spark_note_settings(&script);
	script.streams = palloc0(sizeof(View *) * list_length(program->streams));
	initStringInfo(&script.sources);
	initStringInfo(&script.views);
	use_portable_output();
	foreach(round, program->rounds)
	{
		script.heading = round_title(program, lfirst(round));
		foreach(lc, ((Round *) lfirst(round))->reducers)
			spark_reducer(&script, lfirst(lc));
	}
	script.heading = "the answer";
	result = result_query(program, spark_stream(&script, program->result));
	AtEOXact_GUC(true, level);
	return psprintf("%s\n%sCREATE OR REPLACE TEMPORARY VIEW result AS WITH\n%s\n%s;\n",
					preamble, script.sources.data, script.views.data, result);
}
