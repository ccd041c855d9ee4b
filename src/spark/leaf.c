/*
 * leaf.c
 *	  A leaf as a query that Spark sends to PostgreSQL over JDBC.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/tableam.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "optimizer/paths.h"
#include "storage/bufmgr.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "rel/keys.h"
#include "spark/spark.h"

#define MAX_RANGES 32
#define PLAIN_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

/* No privilege on single columns covers ctid or tableoid. */
static bool
may_read_system_columns(Oid relid)
{
	return pg_class_aclcheck(relid, GetUserId(), ACL_SELECT) == ACLCHECK_OK;
}

/* The pages of the largest table that is read, or 0 if not all have pages. */
static BlockNumber
count_pages(Oid relid)
{
	BlockNumber most = 0;
	ListCell *lc;

	if (!may_read_system_columns(relid))
		return 0;
	foreach(lc, find_all_inheritors(relid, AccessShareLock, NULL))
	{
		Relation table = relation_open(lfirst_oid(lc), NoLock);
		bool heap = table->rd_tableam == GetHeapamTableAmRoutine();
		bool parent = table->rd_rel->relkind == RELKIND_PARTITIONED_TABLE;
		BlockNumber pages = heap ? RelationGetNumberOfBlocks(table) : 0;

		relation_close(table, NoLock);
		if (!heap && !parent)
			return 0;
		most = Max(most, pages);
	}
	return most;
}

/*
 * Spark can only split on a number.  So it chooses among the rows of a list of ranges,
 * and OFFSET makes each a scan of those pages alone.  The last range has no end.
 */
static char *
ranged_query(const char *query, BlockNumber pages, int nranges)
{
	List *ranges = NIL;

	for (int i = 0; i < nranges; i++)
	{
		BlockNumber step = pages / nranges;

		ranges = lappend(
			ranges, psprintf("(%d, '(%u,0)'::tid, '(%u,0)'::tid)", i, i * step,
							 i + 1 < nranges ? (i + 1) * step : InvalidBlockNumber));
	}
	return psprintf("SELECT part, t.* FROM (VALUES %s) ranges(part, low, high), "
					"LATERAL (%s OFFSET 0) t",
					join_words(ranges, ", "), query);
}

/* A float as text, whatever extra_float_digits says.  Only a finite x has x - x = 0. */
static char *
all_digits(const char *column)
{
	return psprintf("CASE WHEN %1$s - %1$s = 0 "
					"THEN to_char(%1$s::float8, '9.9999999999999999EEEE') "
					"ELSE %1$s::text END",
					column);
}

/*
 * How a column leaves PostgreSQL; *received is how Spark gets it back.  Dates and times
 * travel as numbers, clear of Java's calendar and time zone.  An infinite one fails.
 */
static char *
transfer(const Script *script, const char *column, Scalar *received)
{
	const char *name = received->sql;

	switch (received->type)
	{
		case DATEOID:
			received->sql = psprintf("date_from_unix_date(%s)", name);
			return psprintf("%s - date '1970-01-01' AS %s", column, name);
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
			received->sql = psprintf("CAST(timestamp_micros(%s) AS %s)", name,
									 spark_type(received));
			return psprintf("(extract(epoch FROM %s) * 1000000)::int8 AS %s", column,
							name);
		case NUMERICOID:
			return psprintf("%s::numeric(%d, %d) AS %s", column,
							received->digits + received->scale, received->scale, name);
		case FLOAT4OID:
		case FLOAT8OID:
			if (!script->rounds_floats)
				return psprintf("%s AS %s", column, name);
			received->sql = psprintf("CAST(%s AS %s)", name, spark_type(received));
			return psprintf("%s AS %s", all_digits(column), name);
		case TEXTOID:
		case UUIDOID:
			return psprintf("%s::text AS %s", column, name);
		default:
			return psprintf("%s AS %s", column, name);
	}
}

/* ------------------------------------------- what the export took for granted */

static char *
regclass_text(Oid relid)
{
	return psprintf("%s::regclass", quote_literal_cstr(table_text(relid)));
}

/* Of a row of pg_attribute. */
static char *
column_is_unchanged(const Column *column, bool not_null)
{
	char *collation = DatumGetCString(
		DirectFunctionCall1(regcollationout, ObjectIdGetDatum(column->collation)));

	return psprintf("(attname, atttypid, atttypmod, attcollation) = "
					"(%s, %s::regtype, %d, %s::regcollation)%s",
					quote_literal_cstr(column->name),
					quote_literal_cstr(format_type_be(column->type)), column->typmod,
					quote_literal_cstr(collation), not_null ? " AND attnotnull" : "");
}

static char *
key_still_holds(Oid relid, const List *columns)
{
	List *names = NIL;
	ListCell *lc;

	foreach(lc, columns)
		names = lappend(names, quote_literal_cstr(((Column *) lfirst(lc))->name));
	return psprintf("EXISTS (SELECT FROM pg_index WHERE indrelid = %s AND indisunique "
					"AND indisvalid AND indimmediate AND indpred IS NULL "
					"AND (indkey::int2[])[0:indnkeyatts - 1] <@ ARRAY(SELECT attnum "
					"FROM pg_attribute WHERE attrelid = indrelid AND attname IN (%s)))",
					regclass_text(relid), join_words(names, ", "));
}

/*
 * A condition that holds, or raises an error if the table has changed since the export.
 * Our casts would round another type, and keys have spared rounds.  Plain SQL has no
 * other way to raise a message than to cast it.
 */
static char *
table_is_unchanged(Oid relid, const Bitmapset *used)
{
	List *columns = table_columns(relid);
	TableKeys keys = table_keys(relid);
	List *checks = NIL;
	List *attributes = NIL;
	ListCell *lc;

	foreach(lc, keys.keys)
	{
		used = bms_union(used, lfirst(lc));
		checks = lappend(
			checks,
			key_still_holds(relid, columns_at(columns, position_list(lfirst(lc)))));
	}
	if (keys.not_null && get_rel_relkind(relid) == RELKIND_RELATION)
		checks = lappend(
			checks,
			psprintf("NOT EXISTS (SELECT FROM pg_inherits WHERE inhparent = %s)",
					 regclass_text(relid)));
	foreach(lc, position_list(used))
		attributes =
			lappend(attributes,
					column_is_unchanged(column_at(columns, lfirst_int(lc)),
										bms_is_member(lfirst_int(lc), keys.not_null)));
	checks = lappend(
		checks,
		psprintf(
			"(SELECT count(*) FROM pg_attribute WHERE attrelid = %s AND (%s)) = %d",
			regclass_text(relid), attributes ? join_words(attributes, " OR ") : "false",
			list_length(attributes)));
	return psprintf(
		"(SELECT CASE WHEN %s THEN 'true' ELSE %s END)::boolean", spark_all(checks),
		quote_literal_cstr(
			psprintf("the columns or keys of %s have changed: export the script again",
					 table_text(relid))));
}

/*
 * Our locks do not keep a table from being attached, and later connections would plan
 * with it.  So the snapshot's catalog decides.  IS TRUE keeps this from becoming a
 * join.
 */
static char *
inherited_at_snapshot(Oid relid)
{
	return psprintf("(t.tableoid IN (WITH RECURSIVE tree(relid) AS (SELECT %s::oid "
					"UNION SELECT inhrelid FROM pg_inherits, tree "
					"WHERE inhparent = relid) TABLE tree)) IS TRUE",
					regclass_text(relid));
}

/* -------------------------------------------------------------------- locks */

/* An identifier in which neither spark-sql nor psql finds anything to act on. */
static char *
inert_name(const char *name)
{
	StringInfoData text;

	if (name[strspn(name, PLAIN_LETTERS)] == '\0')
		return pstrdup(quote_identifier(name));
	initStringInfo(&text);
	for (const char *c = name; *c; c += pg_utf_mblen((const unsigned char *) c))
	{
		if (strchr(PLAIN_LETTERS, *c))
			appendStringInfoChar(&text, *c);
		else
			appendStringInfo(&text, "\\+%06X",
							 utf8_to_unicode((const unsigned char *) c));
	}
	return psprintf("U&\"%s\"", text.data);
}

/*
 * A comment for dsquery-spark, with a query that takes the leaf's locks.  LOCK TABLE
 * would refuse column privileges, and skip materialized views and the tables of
 * policies.
 */
static void
write_lock(Script *script, Oid relid, const Bitmapset *used)
{
	List *names = NIL;
	ListCell *lc;

	foreach(lc, columns_at(table_columns(relid), position_list(used)))
		names = lappend(names, inert_name(((Column *) lfirst(lc))->name));
	appendStringInfo(&script->sources, "-- lock: SELECT %s FROM %s.%s LIMIT 0\n",
					 names ? join_words(names, ", ") : "true",
					 inert_name(get_namespace_name(get_rel_namespace(relid))),
					 inert_name(get_rel_name(relid)));
}

/* ---------------------------------------------------------------- the query */

/* The positions in the table of the columns that the leaf sends or tests. */
static Bitmapset *
used_columns(const Leaf *leaf)
{
	Bitmapset *used = expr_positions(leaf->quals);
	ListCell *lc;

	foreach(lc, leaf->attnums)
		used = bms_add_member(used, lfirst_int(lc) - 1);
	return used;
}

static List *
leaf_conditions(const Leaf *leaf, int nranges)
{
	List *conditions = scalar_texts(leaf->quals, table_columns(leaf->relid));

	if (nranges > 1)
		conditions = lappend(conditions, "ctid >= ranges.low and ctid < ranges.high");
	if (has_subclass(leaf->relid) && may_read_system_columns(leaf->relid))
		conditions = lappend(conditions, inherited_at_snapshot(leaf->relid));
	return lappend(conditions, table_is_unchanged(leaf->relid, used_columns(leaf)));
}

/* The stream's columns that anything reads. */
static Bitmapset *
columns_read(const Program *program, const Stream *stream)
{
	Bitmapset *all = position_set(position_range(0, list_length(stream->columns)));
	Bitmapset *read = program->result == stream ? all : NULL;
	ListCell *lc, *item;

	foreach(lc, program->streams)
	{
		const Stream *reader = lfirst(lc);

		if (reader->input == stream)
			read = bms_union(read, reader->kind == STREAM_PROJECT
									   ? expr_positions(reader->exprs)
									   : all);
	}
	foreach(lc, program->reducers)
		foreach(item, ((Reducer *) lfirst(lc))->mappers)
		{
			const Mapper *mapper = lfirst(item);

			if (mapper->input == stream)
				read = bms_union(
					read, position_set(list_concat_copy(mapper->key, mapper->value)));
		}
	return read;
}

/* Under the names that the table gives them. */
static List *
leaf_columns(const Leaf *leaf)
{
	List *all = table_columns(leaf->relid);
	List *columns = NIL;
	ListCell *lc;

	foreach(lc, leaf->attnums)
		columns = lappend(columns, column_at(all, lfirst_int(lc) - 1));
	return columns;
}

/*
 * What follows FROM.  The filters may fail on rows that the leaf or an earlier one
 * excludes, so OFFSET and CASE keep PostgreSQL from trying them sooner.
 */
static char *
from_text(const Leaf *leaf, const List *filters, int nranges)
{
	List *columns = leaf_columns(leaf);
	char *from = psprintf("%s t%s", table_text(leaf->relid),
						  where_text(leaf_conditions(leaf, nranges)));

	if (filters == NIL)
		return from;
	return psprintf(
		"(SELECT %s FROM %s OFFSET 0) t "
		"where CASE WHEN (%s) IS NOT TRUE THEN false ELSE true END",
		join_words(column_names(columns), ", "), from,
		join_words(scalar_texts(filters, columns), ") IS NOT TRUE THEN false WHEN ("));
}

/* Of a leaf, or of a filter right above one, which PostgreSQL then runs too. */
void
spark_leaf(Script *script, const Stream *stream)
{
	const Stream *base = stream->kind == STREAM_FILTER ? stream->input : stream;
	const Leaf *leaf = base->leaf;
	List *filters = base == stream ? NIL : stream->exprs;
	Bitmapset *read = columns_read(script->program, stream);
	BlockNumber pages = count_pages(leaf->relid);
	int nranges = (int) Min(pages / Max(min_parallel_table_scan_size, 1), MAX_RANGES);
	char *name = psprintf("%s_source", spark_name(base->name, stream->id));
	List *items = NIL;
	List *row = NIL;
	char *query;
	ListCell *lc;

	spark_check_repeatable(script, leaf->relid, list_concat_copy(leaf->quals, filters));
	foreach(lc, leaf_columns(leaf))
	{
		const Column *column = lfirst(lc);
		int i = foreach_current_index(lc);

		/* One that only the filters use may be of any type, and stays behind. */
		if (!bms_is_member(i, read))
		{
			row = lappend(row, spark_null(BOOLOID));
			continue;
		}
		row = lappend(row, spark_declared(spark_name(column->name, i), column->type,
										  column->typmod));
		items = lappend(items,
						transfer(script, quote_identifier(column->name), llast(row)));
	}
	query = psprintf("SELECT %s FROM %s",
					 items ? join_words(items, ", ") : "true AS present",
					 from_text(leaf, filters, nranges));
	write_lock(script, leaf->relid, used_columns(leaf));
	spark_source(script, name,
				 nranges > 1 ? ranged_query(query, pages, nranges) : query, nranges);
	spark_define(script, stream, list_make1(spark_select(row, name)));
}
