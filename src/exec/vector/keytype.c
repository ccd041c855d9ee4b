/*
 * keytype.c
 *	  Hashes and orders the values of any type that has equality.
 *
 * Equality comes from a hash or a B-tree operator class, so a scalar can be hashed
 * or ordered.  A record of an xid and a tsvector can be neither, and of an anonymous
 * record nothing is known beforehand.  So records and arrays that PostgreSQL cannot
 * hash are taken apart.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_operator.h"
#include "common/hashfn.h"
#include "utils/array.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/typcache.h"

#include "exec/vector/key.h"

typedef enum Method
{
	METHOD_HASH,
	METHOD_HASH_IMAGE,
	METHOD_ORDER,
	METHOD_ELEMENTS,
	METHOD_FIELDS,
	METHOD_NONE /* a field without equality, which is an error if it is compared */
} Method;

struct KeyType
{
	Method method;
	const TypeCacheEntry *entry;
	Oid collation;
	FmgrInfo function; /* that hashes or orders */
	KeyType *element;
	List *row_types; /* of RowType: those that its values have had */
};

typedef struct RowType
{
	TupleDesc descriptor;
	List *fields; /* of KeyType, without dropped ones */
} RowType;

/* An array's elements, or a record's fields. */
typedef struct Parts
{
	int count;
	Datum *values;
	bool *nulls;
	const List *fields;
	KeyType *element;
} Parts;

static Method
choose_method(const TypeCacheEntry *entry, Oid collation)
{
	if (!OidIsValid(entry->eq_opr))
		return METHOD_NONE;
	if (OidIsValid(entry->hash_proc))
		return METHOD_HASH;
	if (type_equality(entry->type_id, collation) <= EQUALITY_BYTES)
		return METHOD_HASH_IMAGE;
	if (entry->eq_opr == ARRAY_EQ_OP)
		return METHOD_ELEMENTS;
	if (entry->eq_opr == RECORD_EQ_OP)
		return METHOD_FIELDS;
	return OidIsValid(entry->cmp_proc) ? METHOD_ORDER : METHOD_NONE;
}

KeyType *
make_key_type(Oid type, Oid collation)
{
	const TypeCacheEntry *entry = lookup_type_cache(
		getBaseType(type), TYPECACHE_EQ_OPR | TYPECACHE_HASH_PROC | TYPECACHE_CMP_PROC);
	KeyType *result = palloc(sizeof(KeyType));

	check_stack_depth();
	*result = (KeyType){choose_method(entry, collation), entry, collation};
	if (result->method == METHOD_HASH)
		fmgr_info(entry->hash_proc, &result->function);
	else if (result->method == METHOD_ORDER)
		fmgr_info(entry->cmp_proc, &result->function);
	else if (result->method == METHOD_ELEMENTS)
		result->element = make_key_type(get_element_type(entry->type_id), collation);
	return result;
}

/* May there be something in a value that its hash leaves out? */
bool
key_type_needs_order(const KeyType *type)
{
	while (type->method == METHOD_ELEMENTS)
		type = type->element;
	return type->method == METHOD_ORDER || type->method == METHOD_FIELDS;
}

static RowType *
add_row_type(KeyType *type, Oid id, int32 typmod)
{
	MemoryContext old = MemoryContextSwitchTo(GetMemoryChunkContext(type));
	RowType *row = palloc(sizeof(RowType));

	*row = (RowType){lookup_rowtype_tupdesc_copy(id, typmod), NIL};
	for (int i = 0; i < row->descriptor->natts; i++)
	{
		Form_pg_attribute field = TupleDescAttr(row->descriptor, i);

		if (!field->attisdropped)
			row->fields = lappend(row->fields,
								  make_key_type(field->atttypid, field->attcollation));
	}
	type->row_types = lappend(type->row_types, row);
	MemoryContextSwitchTo(old);
	return row;
}

static const RowType *
find_row_type(KeyType *type, HeapTupleHeader record)
{
	Oid id = HeapTupleHeaderGetTypeId(record);
	int32 typmod = HeapTupleHeaderGetTypMod(record);
	ListCell *lc;

	foreach(lc, type->row_types)
	{
		const RowType *row = lfirst(lc);

		if (row->descriptor->tdtypeid == id && row->descriptor->tdtypmod == typmod)
			return row;
	}
	return add_row_type(type, id, typmod);
}

static Parts
record_fields(KeyType *type, HeapTupleHeader record)
{
	const RowType *row = find_row_type(type, record);
	int natts = row->descriptor->natts;
	HeapTupleData tuple = {.t_len = HeapTupleHeaderGetDatumLength(record),
						   .t_data = record};
	Parts parts = {0, palloc(sizeof(Datum) * natts), palloc(natts), row->fields};

	heap_deform_tuple(&tuple, row->descriptor, parts.values, parts.nulls);
	for (int i = 0; i < natts; i++)
	{
		parts.values[parts.count] = parts.values[i];
		parts.nulls[parts.count] = parts.nulls[i];
		parts.count += !TupleDescAttr(row->descriptor, i)->attisdropped;
	}
	return parts;
}

static Parts
array_elements(const KeyType *type, ArrayType *array)
{
	const TypeCacheEntry *element = type->element->entry;
	Parts parts = {.element = type->element};

	deconstruct_array(array, ARR_ELEMTYPE(array), element->typlen, element->typbyval,
					  element->typalign, &parts.values, &parts.nulls, &parts.count);
	return parts;
}

static Parts
take_apart(KeyType *type, Datum value)
{
	check_stack_depth();
	if (type->method == METHOD_FIELDS)
		return record_fields(type, DatumGetHeapTupleHeader(value));
	return array_elements(type, DatumGetArrayTypeP(value));
}

static KeyType *
part_type(const Parts *parts, int i)
{
	return parts->element ? parts->element : list_nth(parts->fields, i);
}

static uint64
hash_parts(Parts parts)
{
	uint64 hash = 0;

	for (int i = 0; i < parts.count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		hash = hash_combine64(
			hash,
			parts.nulls[i] ? 1 : key_type_hash(part_type(&parts, i), parts.values[i]));
	}
	return hash;
}

uint64
key_type_hash(KeyType *type, Datum value)
{
	switch (type->method)
	{
		case METHOD_HASH:
			return DatumGetUInt32(
				FunctionCall1Coll(&type->function, type->collation, value));
		case METHOD_HASH_IMAGE:
			return datum_image_hash(value, type->entry->typbyval, type->entry->typlen);
		case METHOD_ELEMENTS:
		case METHOD_FIELDS:
			return hash_parts(take_apart(type, value));
		case METHOD_ORDER:
		case METHOD_NONE:
			break;
	}
	return 0;
}

/* Anonymous records need not agree on their fields' types. */
static int
compare_part(const Parts *a, const Parts *b, int i)
{
	KeyType *type = part_type(a, i);
	const KeyType *other = part_type(b, i);

	CHECK_FOR_INTERRUPTS();
	if (type->entry != other->entry)
		return type->entry->type_id < other->entry->type_id ? -1 : 1;
	if (type->collation != other->collation)
		return type->collation < other->collation ? -1 : 1;
	if (a->nulls[i] || b->nulls[i])
		return a->nulls[i] - b->nulls[i];
	return key_type_compare(type, a->values[i], b->values[i]);
}

static int
compare_parts(Parts a, Parts b)
{
	int order = a.count - b.count;

	for (int i = 0; order == 0 && i < a.count; i++)
		order = compare_part(&a, &b, i);
	return order;
}

int
key_type_compare(KeyType *type, Datum a, Datum b)
{
	if (type->method == METHOD_ORDER)
		return DatumGetInt32(FunctionCall2Coll(&type->function, type->collation, a, b));
	if (!key_type_needs_order(type))
		return 0;
	return compare_parts(take_apart(type, a), take_apart(type, b));
}
