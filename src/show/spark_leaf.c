/*
 * spark_leaf.c
 *	  A leaf as a query that Spark sends to PostgreSQL over JDBC.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/tableam.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/paths.h"
#include "storage/bufmgr.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"
#include "utils/rel.h"

#include "show/spark.h"

#define MAX_RANGES 32
#define VARIES "Each of Spark's connections could get another value."

/* Is the time zone, which the script passes on, all that a stable function needs? */
static bool
needs_only_time_zone(Oid function)
{
	Oid *arguments;
	int count;
	Oid result = get_func_signature(function, &arguments, &count);
	bool zoned = result == TIMESTAMPTZOID && count > 0;

	for (int i = 0; i < count; i++)
	{
		if (arguments[i] == CSTRINGOID)
			return false;
		zoned |= arguments[i] == TIMESTAMPTZOID;
	}
	return zoned && result != CSTRINGOID && result != TEXTOID &&
		   function < FirstGenbkiObjectId &&
		   strcmp(get_func_name(function), "age") != 0;
}

static bool
check_function(Oid function, void *context)
{
	char volatility = func_volatile(function);

	if (volatility == PROVOLATILE_VOLATILE ||
		(volatility == PROVOLATILE_STABLE && !needs_only_time_zone(function)))
		spark_refuse(psprintf("function %s", format_procedure(function)), VARIES);
	return false;
}

static bool
check_selection(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, SQLValueFunction))
		spark_refuse(expr_text((Expr *) node, NIL, NIL), VARIES);
	check_functions_in_node(node, check_function, context);
	return expression_tree_walker(node, check_selection, context);
}

/* The pages of the largest table that is read, or 0 if not all have pages. */
static BlockNumber
count_pages(Oid relid)
{
	BlockNumber most = 0;
	ListCell *lc;

	/* No privilege on single columns covers ctid. */
	if (pg_class_aclcheck(relid, GetUserId(), ACL_SELECT) != ACLCHECK_OK)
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

/*
 * How a column leaves PostgreSQL; *received is how Spark gets it back.  Dates and times
 * travel as numbers, clear of Java's calendar and time zone.  An infinite one fails.
 */
static char *
transfer(const char *column, Scalar *received)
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
		case TEXTOID:
		case UUIDOID:
			return psprintf("%s::text AS %s", column, name);
		default:
			return psprintf("%s AS %s", column, name);
	}
}

static List *
selection_texts(const Leaf *leaf)
{
	check_selection((Node *) leaf->quals, NULL);
	return scalar_texts(leaf->quals, table_columns(leaf->relid));
}

/* Outside quotes, the driver takes a single ? for a parameter, not for an operator. */
static char *
jdbc_text(const char *query)
{
	StringInfoData text;
	char quote = '\0';

	initStringInfo(&text);
	for (const char *c = query; *c; c++)
	{
		if (*c == quote)
			quote = '\0';
		else if (!quote && (*c == '\'' || *c == '"'))
			quote = *c;
		else if (!quote && *c == '?')
			appendStringInfoChar(&text, '?');
		appendStringInfoChar(&text, *c);
	}
	return text.data;
}

/* Spark's own conditions are not pushed down: PostgreSQL would collate them. */
static void
write_source(Script *script, const char *name, const char *query, int nranges)
{
	StringInfo out = &script->sources;

	appendStringInfo(
		out,
		"CREATE OR REPLACE TEMPORARY VIEW %s USING jdbc OPTIONS (\n"
		"  url '${env:DSQUERY_JDBC_URL}', driver 'org.postgresql.Driver',\n"
		"  dbtable %s,\n",
		name, spark_string(psprintf("(%s) leaf", jdbc_text(query))));
	if (nranges > 1)
		appendStringInfo(out,
						 "  partitionColumn 'part', lowerBound '0', upperBound '%d', "
						 "numPartitions '%d',\n",
						 nranges, nranges);
	appendStringInfo(
		out,
		"  sessionInitStatement 'SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; "
		"SET TRANSACTION ${dsquery.transaction}; %s,\n"
		"  fetchsize '10000', pushDownPredicate 'false');\n\n",
		spark_string(
			psprintf("SET TimeZone = %s", quote_literal_cstr(script->time_zone))) +
			strlen("'"));
}

void
spark_leaf(Script *script, const Stream *stream)
{
	const Leaf *leaf = stream->leaf;
	BlockNumber pages = count_pages(leaf->relid);
	int nranges = (int) Min(pages / Max(min_parallel_table_scan_size, 1), MAX_RANGES);
	char *name = psprintf("%s_source", spark_name(stream->name, stream->id));
	List *conditions = selection_texts(leaf);
	List *items = NIL;
	List *row = NIL;
	char *query;

	if (get_rel_persistence(leaf->relid) == RELPERSISTENCE_TEMP)
		spark_refuse(psprintf("temporary relation \"%s\"", get_rel_name(leaf->relid)),
					 "Spark's connections cannot see it.");
	for (int i = 0; i < list_length(stream->columns); i++)
	{
		const Column *column = column_at(stream->columns, i);
		char *attname = get_attname(leaf->relid,
									(AttrNumber) list_nth_int(leaf->attnums, i), false);

		row = lappend(row, spark_declared(spark_name(column->name, i), column->type,
										  column->typmod));
		items = lappend(items, transfer(quote_identifier(attname), llast(row)));
	}
	if (nranges > 1)
		conditions = lappend(conditions, "ctid >= ranges.low and ctid < ranges.high");
	query = psprintf("SELECT %s FROM %s t%s",
					 items ? join_words(items, ", ") : "true AS present",
					 table_text(leaf->relid), where_text(conditions));
	write_source(script, name,
				 nranges > 1 ? ranged_query(query, pages, nranges) : query, nranges);
	spark_define(script, stream, list_make1(spark_select(row, name)));
}
