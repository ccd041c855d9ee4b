/*
 * deform.c
 *	  Takes heap tuples apart, a column at a time.
 *
 * Finding an attribute means stepping over all those before it.  Within one
 * tuple each step waits for the last, but the tuples of a batch do not wait for
 * each other.  A tuple is regular if it has a value for each attribute that we reach;
 * then those before the first of variable length lie at fixed offsets.  The others
 * have loops of their own, so that a few NULLs do not slow down a whole batch.  In the
 * regular loops a stand-in takes their place, which spares sorting them out.
 */
#include "postgres.h"

#include "exec/heap/deform.h"

#define VARIES (-1)

typedef struct Attribute
{
	Storage storage;
	int alignment;
	int offset;		/* in a regular tuple, or VARIES */
	Vector *vector; /* NULL if it is only stepped over */
	NullableDatum missing;
} Attribute;

struct Deformer
{
	const List *attnums;
	Attribute *attributes;
	int nattributes;
	int nfixed; /* attributes with an offset */
	int fixed_size;
	Batch *batch;
	Vector unwanted;
	char *blank; /* the stand-in, also for a NULL: each byte is a short varlena */

	/* Of the batch in hand. */
	HeapTupleHeader *tuples;
	char *cursors[BATCH_ROWS];
	int next; /* the attribute that is to be read */
	bool is_irregular[BATCH_ROWS];
	int irregular[BATCH_ROWS]; /* those among the rows that were last asked for */
	int nirregular;
	char *irregular_cursors[BATCH_ROWS];
};

typedef struct Rows
{
	const int *rows;
	int count;
} Rows;

static int
alignment_in_bytes(char alignment)
{
	return (int) att_align_nominal(1, alignment);
}

static void
describe_attribute(Deformer *deformer, TupleDesc descriptor, int index)
{
	Form_pg_attribute form = TupleDescAttr(descriptor, index);
	Attribute *attribute = &deformer->attributes[index];

	attribute->storage = (Storage){form->attlen, form->attbyval};
	attribute->alignment = alignment_in_bytes(form->attalign);
	attribute->missing.value =
		getmissingattr(descriptor, index + 1, &attribute->missing.isnull);
	attribute->offset = VARIES;
	if (deformer->nfixed == index && form->attlen > 0)
	{
		attribute->offset = (int) TYPEALIGN(attribute->alignment, deformer->fixed_size);
		deformer->fixed_size = attribute->offset + form->attlen;
		deformer->nfixed++;
	}
}

static char *
make_blank(const Deformer *deformer)
{
	Size size = 0;
	char *blank;

	for (int i = 0; i < deformer->nattributes; i++)
		size += MAXIMUM_ALIGNOF + Max(deformer->attributes[i].storage.length, 0);
	blank = palloc(size);
	for (Size i = 0; i < size; i++)
		SET_VARSIZE_SHORT(blank + i, VARHDRSZ_SHORT);
	return blank;
}

Deformer *
make_deformer(TupleDesc descriptor, const List *attnums)
{
	Deformer *deformer = palloc0(sizeof(Deformer));
	ListCell *lc;

	deformer->attnums = attnums;
	deformer->nattributes = attnums ? llast_int(attnums) : 0;
	deformer->attributes = palloc0(sizeof(Attribute) * deformer->nattributes);
	deformer->batch = make_batch(list_length(attnums));
	deformer->unwanted = make_vector();
	for (int i = 0; i < deformer->nattributes; i++)
		describe_attribute(deformer, descriptor, i);
	deformer->blank = make_blank(deformer);
	foreach(lc, attnums)
	{
		int i = foreach_current_index(lc);

		Assert(i == 0 || list_nth_int(attnums, i - 1) < lfirst_int(lc));
		deformer->attributes[lfirst_int(lc) - 1].vector = &deformer->batch->columns[i];
	}
	return deformer;
}

/* For a tuple with a bitmap of at least so many attributes. */
static inline bool
has_null_among(HeapTupleHeader tuple, int nattributes)
{
	int last = (nattributes - 1) / BITS_PER_BYTE;
	uint8 present = tuple->t_bits[last] | 0xFF << (nattributes - last * BITS_PER_BYTE);

	for (int i = 0; i < last; i++)
		present &= tuple->t_bits[i];
	return present != 0xFF;
}

/* Narrows the list of irregular tuples to those that are so indeed. */
static void
set_irregular_apart(Deformer *deformer, int ndoubtful)
{
	deformer->nirregular = 0;
	for (int i = 0; i < ndoubtful; i++)
	{
		int row = deformer->irregular[i];
		HeapTupleHeader tuple = deformer->tuples[row];

		if (HeapTupleHeaderGetNatts(tuple) >= deformer->nattributes &&
			!has_null_among(tuple, deformer->nattributes))
			continue;
		deformer->is_irregular[row] = true;
		deformer->irregular[deformer->nirregular++] = row;
		deformer->irregular_cursors[row] = deformer->cursors[row];
		deformer->cursors[row] = deformer->blank;
	}
}

/* Returns the batch that deform() will fill. */
Batch *
deformer_begin(Deformer *deformer, HeapTupleHeader *tuples, int count)
{
	int nattributes = deformer->nattributes;
	int ndoubtful = 0;

	for (int i = 0; i < count && nattributes > 0; i++)
	{
		HeapTupleHeader tuple = tuples[i];

		deformer->irregular[ndoubtful] = i;
		ndoubtful += ((tuple->t_infomask & HEAP_HASNULL) != 0) |
					 (HeapTupleHeaderGetNatts(tuple) < nattributes);
		deformer->cursors[i] = (char *) tuple + tuple->t_hoff;
	}
	memset(deformer->is_irregular, false, count);
	deformer->tuples = tuples;
	deformer->next = 0;
	deformer->batch->nrows = count;
	set_irregular_apart(deformer, ndoubtful);
	return deformer->batch;
}

/* Returns where the value ends.  data may point to the padding before it. */
static pg_attribute_always_inline char *
read_value(Storage storage, uintptr_t padding, char *data, Datum *value)
{
	if (storage.length == -1 && likely(VARATT_IS_1B(data) && !VARATT_IS_1B_E(data)))
	{
		*value = PointerGetDatum(data);
		return data + VARSIZE_1B(data);
	}
	if (storage.length != -1 || !VARATT_NOT_PAD_BYTE(data))
		data += -(uintptr_t) data & padding;
	*value = fetch_att(data, storage.by_value, storage.length);
	return att_addlength_pointer(data, storage.length, data);
}

static pg_attribute_always_inline void
read_regular(Deformer *deformer, Storage storage, Rows chosen, Datum *values)
{
	const Attribute *attribute = &deformer->attributes[deformer->next];
	int offset = attribute->offset;
	int skipped = deformer->next == deformer->nfixed ? deformer->fixed_size : 0;
	uintptr_t padding = attribute->alignment - 1;
	char **cursors = deformer->cursors;

	for (int i = 0; offset == VARIES && i < chosen.count; i++)
	{
		int row = chosen.rows[i];

		cursors[row] =
			read_value(storage, padding, cursors[row] + skipped, &values[row]);
	}
	if (offset == VARIES || attribute->vector == NULL || chosen.count == 0)
		return;
	note_kernel(KERNEL_FIXED_OFFSETS);
	for (int i = 0; i < chosen.count; i++)
	{
		int row = chosen.rows[i];

		values[row] =
			fetch_att(cursors[row] + offset, storage.by_value, storage.length);
	}
}

/* Whether such a tuple's attribute is NULL is too hard to predict for a branch. */
static inline char *
either(bool first, char *a, char *b)
{
	char *both[] = {b, a};

	return both[first];
}

static pg_attribute_always_inline void
read_irregular(Deformer *deformer, Storage storage, Rows chosen, Vector *vector)
{
	int index = deformer->next;
	const Attribute *attribute = &deformer->attributes[index];
	uintptr_t padding = attribute->alignment - 1;
	Vector own = *vector;

	for (int i = 0; i < chosen.count; i++)
	{
		int row = chosen.rows[i];
		HeapTupleHeader tuple = deformer->tuples[row];
		char *data = deformer->irregular_cursors[row];
		char *end;
		bool null;

		if (unlikely(index >= HeapTupleHeaderGetNatts(tuple)))
		{
			vector_set(&own, row, attribute->missing.value, attribute->missing.isnull);
			continue;
		}
		null = (tuple->t_infomask & HEAP_HASNULL) && att_isnull(index, tuple->t_bits);
		end = read_value(storage, padding, either(null, deformer->blank, data),
						 &own.values[row]);
		deformer->irregular_cursors[row] = either(null, data, end);
		own.has_nulls |= own.nulls[row] = null;
	}
	vector->has_nulls = own.has_nulls;
}

static pg_attribute_always_inline void
read_next_as(Deformer *deformer, Storage storage, Rows all, Rows irregular)
{
	Vector *wanted = deformer->attributes[deformer->next].vector;
	Vector *vector = wanted ? wanted : &deformer->unwanted;

	vector->has_nulls = false;
	if (wanted && irregular.count > 0)
		memset(vector->nulls, false, deformer->batch->nrows);
	read_regular(deformer, storage, all, vector->values);
	read_irregular(deformer, storage, irregular, vector);
}

static void
read_next(Deformer *deformer, Rows all, Rows irregular)
{
	Storage storage = deformer->attributes[deformer->next].storage;

	if (storage.length == -1)
		read_next_as(deformer, (Storage){-1, false}, all, irregular);
	else if (storage.length == 4 && storage.by_value)
		read_next_as(deformer, (Storage){4, true}, all, irregular);
	else if (storage.length == 8 && storage.by_value)
		read_next_as(deformer, (Storage){8, true}, all, irregular);
	else
		read_next_as(deformer, storage, all, irregular);
}

static void
narrow_irregular(Deformer *deformer, const int *rows, int count)
{
	int kept = 0;

	for (int i = 0; i < count; i++)
	{
		int row = rows[i];

		deformer->irregular[kept] = row;
		kept += deformer->is_irregular[row];
	}
	deformer->nirregular = kept;
}

/*
 * Fills these rows of the batch's first ncolumns.  A later call for the same
 * batch goes on from there, for the same rows or fewer.
 */
void
deform(Deformer *deformer, int ncolumns, const int *rows, int count)
{
	int end = ncolumns > 0 ? list_nth_int(deformer->attnums, ncolumns - 1) : 0;

	Assert(is_selection(rows, count, deformer->batch));
	if (deformer->nirregular > 0 && deformer->next < end &&
		count < deformer->batch->nrows)
		narrow_irregular(deformer, rows, count);
	for (; deformer->next < end; deformer->next++)
		read_next(deformer, (Rows){rows, count},
				  (Rows){deformer->irregular, deformer->nirregular});
}
