/*
 * inclusions.c
 *	  ds_inclusions: chooses the tables, and turns sets of columns into rows.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/tableam.h"
#include "catalog/namespace.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"

#include "api/api.h"

/* A value's state has a word for each 64 of them. */
#define MAX_COLUMNS 16384

SQL_FUNCTION(ds_inclusions);

typedef struct Attribute
{
	Oid relid;
	char *table;
	NameData name;

	int64 nvalues; /* distinct ones */
	int64 ncells;
	uint64 *included_in;
	int number;
} Attribute;

/* A partition is covered by its parent. */
static List *
readable_tables(void)
{
	Oid schema = list_nth_oid(lappend_oid(fetch_search_path(false), InvalidOid), 0);
	List *relids = NIL;
	Relation catalog = table_open(RelationRelationId, AccessShareLock);
	TableScanDesc scan = table_beginscan_catalog(catalog, 0, NULL);
	HeapTuple tuple;

	while ((tuple = heap_getnext(scan, ForwardScanDirection)) != NULL)
	{
		Form_pg_class form = (Form_pg_class) GETSTRUCT(tuple);

		if (form->relnamespace == schema && !form->relispartition &&
			(form->relkind == RELKIND_RELATION ||
			 form->relkind == RELKIND_PARTITIONED_TABLE) &&
			pg_class_aclcheck(form->oid, GetUserId(), ACL_SELECT) == ACLCHECK_OK)
			relids = lappend_oid(relids, form->oid);
	}
	table_endscan(scan);
	table_close(catalog, AccessShareLock);
	return relids;
}

static List *
named_tables(ArrayType *array)
{
	ArrayIterator iterator = array_create_iterator(array, 0, NULL);
	List *relids = NIL;
	Datum relid;
	bool isnull;

	while (array_iterate(iterator, &relid, &isnull))
	{
		if (isnull)
			ereport(ERROR, errcode(ERRCODE_NULL_VALUE_NOT_ALLOWED),
					errmsg("the array of tables must not contain nulls"));
		relids = list_append_unique_oid(relids, DatumGetObjectId(relid));
	}
	check_schema_usage(relids);
	return relids;
}

static Stream *
add_table(List **attributes, Oid relid)
{
	QueryText text = {"$1", TEXT_NUMBERED, list_make1_oid(relid)};
	const Rel *table = bind_query(&text)->root;
	char *name =
		DatumGetCString(DirectFunctionCall1(regclassout, ObjectIdGetDatum(relid)));
	ListCell *lc;

	while (table->kind != REL_TABLE)
		table = only_input(table);
	foreach(lc, table->columns)
	{
		Attribute *attribute = palloc(sizeof(Attribute));

		*attribute = (Attribute){relid, name, .number = list_length(*attributes)};
		namestrcpy(&attribute->name, ((Column *) lfirst(lc))->name);
		*attributes = lappend(*attributes, attribute);
	}
	if (list_length(*attributes) > MAX_COLUMNS)
		ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
				errmsg("cannot compare more than %d columns at once", MAX_COLUMNS),
				errhint("Name fewer tables."));
	return make_leaf(relid, as_table(table)->attnums, NIL);
}

static void
find_inclusions(const List *leaves, const List *attributes)
{
	Program *program = plan_inclusions(leaves);
	int width = list_length(program->result->columns);
	Datum *values = palloc(sizeof(Datum) * width);
	bool *nulls = palloc(sizeof(bool) * width);
	Run *run;

	push_snapshot_for(program_plans(program));
	run = start_run(program);
	while (run_next_row(run, values, nulls))
	{
		Attribute *attribute = list_nth(attributes, DatumGetInt32(values[0]));

		attribute->nvalues = DatumGetInt64(values[1]);
		attribute->ncells = DatumGetInt64(values[2]);
		attribute->included_in = palloc(sizeof(uint64) * (width - 3));
		for (int i = 3; i < width; i++)
			attribute->included_in[i - 3] = DatumGetUInt64(values[i]);
	}
	run_end(run);
	PopActiveSnapshot();
}

static int
compare_attributes(const ListCell *a, const ListCell *b)
{
	const Attribute *left = lfirst(a);
	const Attribute *right = lfirst(b);
	int order = strcmp(left->table, right->table);

	return order ? order : strcmp(NameStr(left->name), NameStr(right->name));
}

static void
return_if_included(ReturnSetInfo *set, const Attribute *dependent,
				   const Attribute *referenced)
{
	Datum values[] = {ObjectIdGetDatum(dependent->relid),
					  NameGetDatum(&dependent->name),
					  ObjectIdGetDatum(referenced->relid),
					  NameGetDatum(&referenced->name),
					  Int64GetDatum(dependent->nvalues),
					  BoolGetDatum(referenced->nvalues == referenced->ncells)};
	bool nulls[lengthof(values)] = {0};

	CHECK_FOR_INTERRUPTS();
	if (dependent != referenced && dependent->included_in &&
		(dependent->included_in[referenced->number / 64] >> (referenced->number % 64) &
		 1))
		tuplestore_putvalues(set->setResult, set->setDesc, values, nulls);
}

Datum
ds_inclusions(PG_FUNCTION_ARGS)
{
	List *relids =
		PG_ARGISNULL(0) ? readable_tables() : named_tables(PG_GETARG_ARRAYTYPE_P(0));
	List *attributes = NIL;
	List *leaves = NIL;
	ListCell *lc, *other;

	InitMaterializedSRF(fcinfo, 0);
	foreach(lc, relids)
		leaves = lappend(leaves, add_table(&attributes, lfirst_oid(lc)));
	if (leaves != NIL)
		find_inclusions(leaves, attributes);
	list_sort(attributes, compare_attributes);
	foreach(lc, attributes)
		foreach(other, attributes)
			return_if_included((ReturnSetInfo *) fcinfo->resultinfo, lfirst(lc),
							   lfirst(other));
	return (Datum) 0;
}
