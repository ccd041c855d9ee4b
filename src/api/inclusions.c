/*
 * inclusions.c
 *	  ds_inclusions and ds_foreign_keys: chooses the tables, and returns what is found.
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
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "api/api.h"
#include "discover/keys.h"
#include "show/show.h"

#define MAX_RESULT_COLUMNS 8

SQL_FUNCTION(ds_inclusions);
SQL_FUNCTION(ds_foreign_keys);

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
		relids = lappend_oid(relids, DatumGetObjectId(relid));
	}
	check_schema_usage(relids);
	return relids;
}

/* Pushes the snapshot under which all passes read them. */
static List *
open_chosen_tables(FunctionCallInfo fcinfo)
{
	List *tables = open_tables(
		PG_ARGISNULL(0) ? readable_tables() : named_tables(PG_GETARG_ARRAYTYPE_P(0)));

	push_snapshot_for(plan_tables(tables));
	return tables;
}

/* These programs have no query to give to ds_explain. */
static Run *
show_and_start(Program *program)
{
	ereport(DEBUG1, errmsg_internal("rounds to run:\n%s", show_text(program, NULL)),
			errhidestmt(true));
	return start_run(program);
}

static void
return_row(ReturnSetInfo *set, Datum *values)
{
	bool nulls[MAX_RESULT_COLUMNS] = {0};

	tuplestore_putvalues(set->setResult, set->setDesc, values, nulls);
}

static void
return_inclusion(const Member *dependent, const Member *referenced, int nmissing,
				 void *set)
{
	NameData names[2];

	namestrcpy(&names[0], dependent->attribute->column->name);
	namestrcpy(&names[1], referenced->attribute->column->name);
	return_row(set, (Datum[]){ObjectIdGetDatum(dependent->attribute->table->relid),
							  NameGetDatum(&names[0]),
							  ObjectIdGetDatum(referenced->attribute->table->relid),
							  NameGetDatum(&names[1]),
							  Int64GetDatum(dependent->profile.nvalues),
							  BoolGetDatum(profile_is_unique(&referenced->profile))});
}

Datum
ds_inclusions(PG_FUNCTION_ARGS)
{
	InitMaterializedSRF(fcinfo, 0);
	find_inclusions(open_chosen_tables(fcinfo), show_and_start, return_inclusion,
					fcinfo->resultinfo);
	PopActiveSnapshot();
	return (Datum) 0;
}

static Datum
column_names(Attribute *const *columns, int count)
{
	Datum names[MAX_KEY_COLUMNS];

	for (int i = 0; i < count; i++)
		names[i] =
			DirectFunctionCall1(namein, CStringGetDatum(columns[i]->column->name));
	return PointerGetDatum(
		construct_array(names, count, NAMEOID, NAMEDATALEN, false, TYPALIGN_CHAR));
}

/* The score is rounded down, so that none is believed through rounding. */
static void
return_link(ReturnSetInfo *set, const Link *link)
{
	const Key *key = link->key;

	return_row(set,
			   (Datum[]){ObjectIdGetDatum(dependent_table(link)->relid),
						 column_names(link->columns, key->ncolumns),
						 ObjectIdGetDatum(key->table->relid),
						 column_names(key->columns, key->ncolumns),
						 Float8GetDatum(floor(link_score(link) * 1000) / 1000),
						 Int64GetDatum(link->norphans), BoolGetDatum(link->is_declared),
						 CStringGetTextDatum(link_ddl(link))});
}

Datum
ds_foreign_keys(PG_FUNCTION_ARGS)
{
	MemoryContext row_memory = AllocSetContextCreate(
		CurrentMemoryContext, "dsquery link", ALLOCSET_DEFAULT_SIZES);
	List *links;
	ListCell *lc;

	InitMaterializedSRF(fcinfo, 0);
	links = find_foreign_keys(open_chosen_tables(fcinfo), show_and_start);
	PopActiveSnapshot();
	foreach(lc, links)
	{
		MemoryContext old = MemoryContextSwitchTo(row_memory);

		CHECK_FOR_INTERRUPTS();
		return_link((ReturnSetInfo *) fcinfo->resultinfo, lfirst(lc));
		MemoryContextSwitchTo(old);
		MemoryContextReset(row_memory);
	}
	return (Datum) 0;
}
