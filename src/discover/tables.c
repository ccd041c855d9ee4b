/*
 * tables.c
 *	  Opens and reads the tables whose columns are compared.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"

#include "bind/bind.h"
#include "discover/tables.h"
#include "optimize/planner.h"

/* The inclusions among so many are still fewer than a billion. */
#define MAX_COLUMNS 16384

/* The leaves check again, but only the columns that they read. */
static void
check_readable(Oid relid)
{
	if (pg_class_aclcheck(relid, GetUserId(), ACL_SELECT) != ACLCHECK_OK &&
		pg_attribute_aclcheck_all(relid, GetUserId(), ACL_SELECT, ACLMASK_ALL) !=
			ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, get_relkind_objtype(get_rel_relkind(relid)),
					   get_rel_name(relid));
}

static Table *
open_table(Oid relid)
{
	QueryText text = {"$1", TEXT_NUMBERED, list_make1_oid(relid)};
	const Rel *rel = bind_query(&text)->root;
	Table *table = palloc(sizeof(Table));
	ListCell *attnum, *column;

	check_readable(relid);
	*table = (Table){relid, DatumGetCString(DirectFunctionCall1(
								regclassout, ObjectIdGetDatum(relid)))};
	while (rel->kind != REL_TABLE)
		rel = only_input(rel);
	forboth(attnum, as_table(rel)->attnums, column, rel->columns)
	{
		Attribute *attribute = palloc(sizeof(Attribute));

		*attribute =
			(Attribute){table, (AttrNumber) lfirst_int(attnum), lfirst(column)};
		table->attributes = lappend(table->attributes, attribute);
	}
	return table;
}

static int
compare_tables(const ListCell *a, const ListCell *b)
{
	return strcmp(((Table *) lfirst(a))->name, ((Table *) lfirst(b))->name);
}

List *
open_tables(const List *relids)
{
	List *distinct = list_copy(relids);
	List *tables = NIL;
	int ncolumns = 0;
	ListCell *lc;

	list_sort(distinct, list_oid_cmp);
	list_deduplicate_oid(distinct);
	foreach(lc, distinct)
	{
		tables = lappend(tables, open_table(lfirst_oid(lc)));
		ncolumns += list_length(((Table *) llast(tables))->attributes);
		if (ncolumns > MAX_COLUMNS)
			ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
					errmsg("cannot compare more than %d columns at once", MAX_COLUMNS),
					errhint("Name fewer tables."));
	}
	list_sort(tables, compare_tables);
	return tables;
}

static List *
attribute_numbers(const List *attributes)
{
	List *attnums = NIL;
	ListCell *lc;

	foreach(lc, attributes)
		attnums = lappend_int(attnums, ((Attribute *) lfirst(lc))->attnum);
	return attnums;
}

/* Only for a view do the columns decide which tables are read. */
List *
plan_tables(const List *tables)
{
	List *plans = NIL;
	ListCell *lc;

	foreach(lc, tables)
	{
		const Table *table = lfirst(lc);
		bool is_view = get_rel_relkind(table->relid) == RELKIND_VIEW;
		Stream *all = plan_leaf(table->relid,
								is_view ? attribute_numbers(table->attributes) : NIL);

		plans = lappend(plans, all->leaf->plan);
	}
	return plans;
}

Stream *
read_attributes(const List *attributes)
{
	const Table *table = ((Attribute *) linitial(attributes))->table;

	Stream *stream = make_leaf(table->relid, attribute_numbers(attributes), NIL);

	stream->leaf->reading = table->reading;
	return stream;
}

void
read_only_own_rows(Table *table)
{
	Relation relation = relation_open(table->relid, NoLock);

	table->reading = leaf_query(read_attributes(table->attributes), relation);
	table->reading->targetList = NIL;
	linitial_node(RangeTblEntry, table->reading->rtable)->inh = false;
	relation_close(relation, NoLock);
}
