/*
 * leaf.c
 *	  A leaf as a query that Spark sends to PostgreSQL over JDBC.
 *
 * Spark asks only for those of its columns that it reads, and PostgreSQL computes no
 * others.
 */
#include "postgres.h"

#include "access/relation.h"
#include "access/tableam.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "optimizer/paths.h"
#include "storage/bufmgr.h"
#include "utils/acl.h"
#include "utils/rel.h"

#include "spark/spark.h"

#define MAX_RANGES 32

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

static const Stream *
base_of(const Stream *stream)
{
	while (stream->kind == STREAM_FILTER || stream->kind == STREAM_PROJECT)
		stream = stream->input;
	return stream;
}

/* Could PostgreSQL compute the stream from each row of one table? */
bool
spark_is_local(const Stream *stream)
{
	return base_of(stream)->kind == STREAM_LEAF;
}

/* Under the names that they have in from_text(). */
static List *
local_columns(const Stream *stream)
{
	List *columns = NIL;
	List *all;
	ListCell *lc;

	while (stream->kind == STREAM_FILTER)
		stream = stream->input;
	if (stream->kind == STREAM_PROJECT)
		return columns_named_apart(stream->columns);
	all = table_columns(stream->leaf->relid);
	foreach(lc, stream->leaf->attnums)
		columns = lappend(columns, column_at(all, lfirst_int(lc) - 1));
	return columns;
}

static List *
postgres_texts(const List *exprs, const List *columns)
{
	List *texts = NIL;
	ListCell *lc;

	foreach(lc, exprs)
		texts = lappend(texts, spark_postgres_text(lfirst(lc), columns));
	return texts;
}

static char *
table_from_text(const Leaf *leaf, int nranges)
{
	List *conditions = postgres_texts(leaf->quals, table_columns(leaf->relid));

	if (nranges > 1)
		conditions = lappend(conditions, "ctid >= ranges.low and ctid < ranges.high");
	if (has_subclass(leaf->relid) && may_read_system_columns(leaf->relid))
		conditions = lappend(conditions, spark_inherited_at_snapshot(leaf->relid));
	conditions =
		lappend(conditions, spark_table_is_unchanged(leaf->relid, used_columns(leaf)));
	return psprintf("%s t%s", table_text(leaf->relid), where_text(conditions));
}

/*
 * What follows FROM.  The filters may fail on rows that the leaf or an earlier one
 * excludes, so OFFSET and CASE keep PostgreSQL from trying them sooner.
 */
static char *
from_text(const Stream *stream, int nranges)
{
	char *names = join_words(column_names(local_columns(stream)), ", ");
	List *texts;

	check_stack_depth();
	if (stream->kind == STREAM_LEAF)
		return table_from_text(stream->leaf, nranges);
	texts = postgres_texts(stream->exprs, local_columns(stream->input));
	if (stream->kind == STREAM_PROJECT)
		return psprintf("(SELECT %s FROM %s OFFSET 0) t%s", join_words(texts, ", "),
						from_text(stream->input, nranges),
						texts ? psprintf("(%s)", names) : "");
	return psprintf("(SELECT %s FROM %s OFFSET 0) t "
					"where CASE WHEN %s IS NOT TRUE THEN false ELSE true END",
					names, from_text(stream->input, nranges),
					join_words(texts, " IS NOT TRUE THEN false WHEN "));
}

/* The same, with the source's sets. */
static char *
source_from_text(const Source *source, int nranges)
{
	List *inputs = source->stream ? local_columns(source->stream) : NIL;
	List *names =
		column_names(list_copy_tail(source->view->columns, list_length(inputs)));
	char *sets;

	if (source->calls == NIL)
		return from_text(source->stream, nranges);
	sets =
		psprintf("ROWS FROM (%s) WITH ORDINALITY s(%s, %s)",
				 join_words(postgres_texts(source->calls, inputs), ", "),
				 join_words(list_copy_tail(names, 1), ", "), (char *) linitial(names));
	if (source->stream == NULL)
		return sets;
	return psprintf("(SELECT %s FROM %s OFFSET 0) t, %s",
					join_words(column_names(inputs), ", "),
					from_text(source->stream, nranges), sets);
}

/* The value of expr for each of the source's rows, in one piece. */
char *
spark_source_query(const Source *source, Expr *expr)
{
	return psprintf("SELECT %s FROM %s",
					spark_postgres_text(expr, source->view->columns),
					source_from_text(source, 1));
}

static char *
item_name(const View *view, int position)
{
	return spark_name(position < list_length(view->columns)
						  ? column_at(view->columns, position)->name
						  : "asked",
					  position);
}

static char *
items_of(const Script *script, const View *view)
{
	List *items = NIL;
	ListCell *lc;

	foreach(lc, view->exprs)
	{
		const Expr *expr = lfirst(lc);

		if (!spark_is_rank(expr))
			items = lappend(
				items,
				psprintf("%s AS %s",
						 spark_sent(script, spark_postgres_text(expr, view->columns),
									column_of_expr("", expr)),
						 item_name(view, foreach_current_index(lc))));
	}
	return items ? join_words(items, ", ") : "true AS present";
}

void
spark_write_sources(StringInfo out, const Script *script)
{
	ListCell *lc;

	foreach(lc, script->sources)
	{
		const Source *source = lfirst(lc);
		const Leaf *leaf = source->stream ? base_of(source->stream)->leaf : NULL;
		BlockNumber pages = leaf ? count_pages(leaf->relid) : 0;
		int nranges =
			(int) Min(pages / Max(min_parallel_table_scan_size, 1), MAX_RANGES);
		char *query = psprintf("SELECT %s FROM %s", items_of(script, source->view),
							   source_from_text(source, nranges));

		if (leaf != NULL)
			spark_write_lock(out, leaf->relid, used_columns(leaf));
		spark_write_source(out, script, source->view->name,
						   nranges > 1 ? ranged_query(query, pages, nranges) : query,
						   nranges);
	}
}

/* ------------------------------------------------------------------ reading */

/* How Spark reads expr, which is about to become the source's next column. */
Scalar *
spark_fetch(Source *source, Expr *expr)
{
	Script *script = source->reader->row.script;

	if (spark_is_rank(expr))
		return spark_rank_of(linitial(((FuncExpr *) expr)->args),
							 ((FuncExpr *) expr)->inputcollid, source, script);
	spark_check_repeatable(script, expr);
	return spark_received(script,
						  item_name(source->view, list_length(source->view->exprs)),
						  column_of_expr("", expr));
}

static void
check_local(const Script *script, const Stream *stream)
{
	for (; stream->kind != STREAM_LEAF; stream = stream->input)
		spark_check_repeatable(script, stream->exprs);
	spark_check_repeatable(script, stream->leaf->quals);
	spark_check_relation(script, stream->leaf->relid);
}

/* Those of the stream keep their names. */
static List *
source_columns(const Source *source)
{
	List *columns = source->stream ? local_columns(source->stream) : NIL;

	if (source->calls == NIL)
		return columns;
	return columns_named_apart(
		list_concat(lappend(columns, make_column("place", INT8OID, -1, InvalidOid)),
					columns_of_exprs("element", source->calls)));
}

/* A query for all columns of a new Source, whose name has that number in it. */
Select *
spark_read(Script *script, int id, const Stream *stream, List *calls)
{
	Source *source = palloc(sizeof(Source));
	View *view = palloc0(sizeof(View));
	ListCell *lc;

	if (stream != NULL)
		check_local(script, stream);
	spark_check_repeatable(script, calls);
	*source = (Source){.stream = stream, .calls = calls, .view = view};
	view->name = stream ? psprintf("%s_source", spark_name(base_of(stream)->name, id))
						: psprintf("%s_made", spark_name("sets", id));
	view->columns = source_columns(source);
	view->source = source;
	source->reader = spark_select(script, all_vars(view->columns), NIL, view->name);
	foreach(lc, source->reader->exprs)
		spark_column(view, lfirst(lc));
	source->reader->row.scalars = list_copy(view->row);
	script->sources = lappend(script->sources, source);
	return source->reader;
}
