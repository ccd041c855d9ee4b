/*
 * json.c
 *	  A database as an object, with an array of rows under each table's name.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/json.h"

#include "refute/database.h"
#include "show/object.h"
#include "show/phrase.h"

/* Of what the caller may not read, it has only what had to be made up. */
static char *
row_as_json(const Row *row)
{
	Datum *values = palloc(sizeof(Datum) * row->table->desc->natts);
	bool *nulls = palloc(row->table->desc->natts);
	List *columns = NIL;
	ListCell *lc;

	foreach(lc, row->table->attributes)
	{
		const Attribute *attribute = lfirst(lc);

		if (!attribute->readable && row->nulls[attribute->position])
			continue;
		values[list_length(columns)] = row->values[attribute->position];
		nulls[list_length(columns)] = row->nulls[attribute->position];
		columns = lappend(columns, attribute->column);
	}
	return datum_text(JSONBOID, encode_row(make_row_encoder(columns), values, nulls));
}

Datum
database_as_jsonb(const Schema *schema, const List *rows)
{
	List *members = NIL;
	ListCell *each, *lc;

	foreach(each, schema->tables)
	{
		const Table *table = lfirst(each);
		StringInfo member = makeStringInfo();
		List *objects = NIL;

		foreach(lc, rows)
			if (((Row *) lfirst(lc))->table == table)
				objects = lappend(objects, row_as_json(lfirst(lc)));
		escape_json(member, datum_text(REGCLASSOID, ObjectIdGetDatum(table->relid)));
		appendStringInfo(member, ": [%s]", join_words(objects, ", "));
		if (objects != NIL || table->stand_in)
			members = lappend(members, member->data);
	}
	return DirectFunctionCall1(
		jsonb_in, CStringGetDatum(psprintf("{%s}", join_words(members, ", "))));
}
