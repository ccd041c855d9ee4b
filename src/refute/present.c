/*
 * present.c
 *	  Reads the tables in portions, so that their size does not matter.
 */
#include "postgres.h"

#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "refute/present.h"
#include "show/phrase.h"

#define PORTION_ROWS 50000
#define FETCH_ROWS 500
#define NSAMPLES 32

typedef struct Source
{
	Table *table;
	List *readable; /* of Attribute */
	Portal cursor;
	MemoryContext context; /* of its rows */
	List *rows;
} Source;

struct Present
{
	List *sources;
	int nportions;
	bool lacks_columns;
};

static Portal
open_cursor(const Source *source)
{
	Oid relid = source->table->relid;
	List *names = NIL;
	char *sql;
	Portal cursor;
	ListCell *lc;

	foreach(lc, source->readable)
		names = lappend(names, ((Attribute *) lfirst(lc))->column);
	sql = psprintf(
		"SELECT %s FROM %s", join_words(column_names(names), ", "),
		quote_qualified_identifier(get_namespace_name(get_rel_namespace(relid)),
								   get_rel_name(relid)));
	SPI_connect();
	cursor = SPI_cursor_open_with_args(NULL, sql, 0, NULL, NULL, NULL, true,
									   CURSOR_OPT_NO_SCROLL);
	SPI_finish();
	return cursor;
}

static void
add_source(Present *present, Table *table)
{
	Source *source = palloc0(sizeof(Source));
	ListCell *lc;

	source->table = table;
	foreach(lc, table->attributes)
		if (((Attribute *) lfirst(lc))->readable)
			source->readable = lappend(source->readable, lfirst(lc));
	present->lacks_columns |=
		list_length(source->readable) < list_length(table->attributes);
	if (source->readable == NIL)
		return;
	source->cursor = open_cursor(source);
	source->context = AllocSetContextCreate(CurrentMemoryContext, "present rows",
											ALLOCSET_DEFAULT_SIZES);
	present->sources = lappend(present->sources, source);
}

Present *
open_present(Schema *schema)
{
	Present *present = palloc0(sizeof(Present));
	ListCell *lc;

	foreach(lc, schema->parents_first)
		add_source(present, lfirst(lc));
	return present;
}

static Row *
take_row(const Source *source, HeapTuple fetched, TupleDesc desc)
{
	HeapTuple tuple = heap_copytuple(fetched);
	Row *row = blank_row(source->table);
	ListCell *lc;

	foreach(lc, source->readable)
	{
		int position = ((Attribute *) lfirst(lc))->position;

		row->values[position] = heap_getattr(tuple, foreach_current_index(lc) + 1, desc,
											 &row->nulls[position]);
	}
	row->is_present =
		list_length(source->readable) == list_length(source->table->attributes);
	return row;
}

static void
read_portion(Source *source, Size room)
{
	MemoryContextReset(source->context);
	source->rows = NIL;
	SPI_connect();
	while (!source->cursor->atEnd && list_length(source->rows) < PORTION_ROWS &&
		   (source->rows == NIL ||
			MemoryContextMemAllocated(source->context, false) < room))
	{
		SPI_cursor_fetch(source->cursor, true, FETCH_ROWS);
		MemoryContextSwitchTo(source->context);
		for (uint64 i = 0; i < SPI_processed; i++)
			source->rows = lappend(source->rows, take_row(source, SPI_tuptable->vals[i],
														  SPI_tuptable->tupdesc));
		SPI_freetuptable(SPI_tuptable);
	}
	SPI_finish();
}

/* From rows that lie far apart. */
static void
take_samples(const Source *source, Attribute *attribute)
{
	Form_pg_attribute form = TupleDescAttr(source->table->desc, attribute->position);
	int count = list_length(source->rows);
	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(attribute));

	for (int i = 0; i < count; i += count / NSAMPLES + 1)
	{
		const Row *row = list_nth(source->rows, i);
		NullableDatum *sample = palloc0(sizeof(NullableDatum));

		if (row->nulls[attribute->position])
			continue;
		sample->value =
			datumCopy(row->values[attribute->position], form->attbyval, form->attlen);
		attribute->palette.samples = lappend(attribute->palette.samples, sample);
	}
	MemoryContextSwitchTo(caller);
}

List *
next_portion(Present *present)
{
	Size room =
		(Size) maintenance_work_mem * 1024 / Max(list_length(present->sources), 1);
	List *rows = NIL;
	bool has_news = false;
	ListCell *lc, *attribute;

	foreach(lc, present->sources)
	{
		Source *source = lfirst(lc);

		if (!source->cursor->atEnd)
		{
			read_portion(source, room);
			has_news |= source->rows != NIL;
		}
		foreach(attribute, present->nportions == 0 ? source->readable : NIL)
			take_samples(source, lfirst(attribute));
		rows = list_concat(rows, source->rows);
	}
	present->nportions++;
	return has_news ? rows : NIL;
}

bool
was_whole(const Present *present)
{
	ListCell *lc;

	foreach(lc, present->sources)
		if (!((Source *) lfirst(lc))->cursor->atEnd)
			return false;
	return present->nportions == 1 && !present->lacks_columns;
}
