/*
 * families.c
 *	  The values in one family of registers, for all the keys in a table.
 *
 * A key's first few values are searched one by one.  The others are also in a table,
 * under the address of their list, or a large degree would take quadratic time.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/datum.h"

#include "exec/reduce/families.h"

#define FEW_VALUES 16

struct FamilyValues
{
	KeyShape *types;
	Storage *storage;
	bool is_searched; /* if not, its types need no equality */
	KeyTable *others;
	Datum address;
	Batch *row; /* a view of the address and one value */
};

FamilyValues *
make_family_values(const List *columns, bool is_searched)
{
	FamilyValues *family = palloc(sizeof(FamilyValues));
	List *key = lcons(make_column("list", INT8OID, -1, InvalidOid), list_copy(columns));

	family->types = make_key_shape(columns);
	family->storage = columns_storage(columns);
	family->is_searched = is_searched;
	family->others = make_key_table(key);
	family->row = make_view(list_length(key));
	family->row->nrows = 1;
	family->row->columns[0].values = &family->address;
	return family;
}

static const Batch *
as_row(FamilyValues *family, const List *held, const Datum *values, const bool *nulls)
{
	note_kernel(KERNEL_FAMILY_TABLE);
	family->address = PointerGetDatum(held);
	for (int i = 0; i < family->types->ncolumns; i++)
		family->row->columns[1 + i] =
			(Vector){.values = unconstify(Datum *, &values[i]),
					 .nulls = unconstify(bool *, &nulls[i]),
					 .has_nulls = nulls[i]};
	return family->row;
}

static bool
is_same_value(const KeyShape *types, const NullableDatum *held, const Datum *values,
			  const bool *nulls)
{
	for (int i = 0; i < types->ncolumns; i++)
	{
		if (!values_equal(&types->columns[i], values[i], nulls[i], held[i].value,
						  held[i].isnull))
			return false;
	}
	return true;
}

bool
family_has(FamilyValues *family, const List *held, const Datum *values,
		   const bool *nulls)
{
	for (int i = 0; i < Min(list_length(held), FEW_VALUES); i++)
	{
		if (is_same_value(family->types, list_nth(held, i), values, nulls))
			return true;
	}
	return list_length(held) > FEW_VALUES &&
		   *table_find(family->others, as_row(family, held, values, nulls)) != NO_KEY;
}

List *
family_add(FamilyValues *family, List *held, const Datum *values, const bool *nulls)
{
	NullableDatum *copy = palloc(sizeof(NullableDatum) * family->types->ncolumns);

	for (int i = 0; i < family->types->ncolumns; i++)
	{
		Storage storage = family->storage[i];

		copy[i].isnull = nulls[i];
		copy[i].value =
			nulls[i] ? 0 : datumCopy(values[i], storage.by_value, storage.length);
	}
	if (family->is_searched && list_length(held) >= FEW_VALUES)
		table_insert(family->others, as_row(family, held, values, nulls));
	return lappend(held, copy);
}

Size
family_bytes(const FamilyValues *family)
{
	return table_bytes(family->others);
}

void
family_reset(FamilyValues *family)
{
	table_reset(family->others, 0);
}
