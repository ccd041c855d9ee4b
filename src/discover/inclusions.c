/*
 * inclusions.c
 *	  SINDY as the paper has it: all columns against all, as text, and exactly.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"

#include "discover/sindy.h"

static int
compare_names(const ListCell *a, const ListCell *b)
{
	return strcmp(((Attribute *) lfirst(a))->column->name,
				  ((Attribute *) lfirst(b))->column->name);
}

static List *
attributes_by_name(const List *tables)
{
	List *attributes = NIL;
	ListCell *lc;

	foreach(lc, tables)
	{
		List *own = list_copy(((Table *) lfirst(lc))->attributes);

		list_sort(own, compare_names);
		attributes = list_concat(attributes, own);
	}
	return attributes;
}

void
find_inclusions(const List *tables, Starter start, InclusionCallback report,
				void *argument)
{
	List *attributes = attributes_by_name(tables);
	Comparison *comparison;

	if (attributes == NIL)
		return;
	comparison = compare_columns(
		attributes, make_column("text", TEXTOID, -1, C_COLLATION_OID), start);
	for (int i = 0; i < comparison->nmembers; i++)
		comparison->members[i].is_dependent = comparison->members[i].is_referenced =
			true;
	report_inclusions(comparison, report, argument);
	end_comparison(comparison);
}
