/*
 * deform.c
 *	  Takes heap tuples apart, a column at a time.
 *
 * Finding an attribute means stepping over all those before it.  Within one
 * tuple each step waits for the last, but the tuples of a batch do not wait for
 * each other.  A batch is regular if no tuple has a NULL or lacks an attribute;
 * then those before the first of variable length lie at fixed offsets.
 */
#include "postgres.h"

#include "exec/scan/leaf.h"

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

	/* Of the batch in hand. */
	HeapTupleHeader *tuples;
	char *cursors[BATCH_ROWS];
	int next; /* the attribute that is to be read */
	bool regular;
};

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
	foreach(lc, attnums)
	{
		int i = foreach_current_index(lc);

		Assert(i == 0 || list_nth_int(attnums, i - 1) < lfirst_int(lc));
		deformer->attributes[lfirst_int(lc) - 1].vector = &deformer->batch->columns[i];
	}
	return deformer;
}

/* Returns the batch that deform() will fill. */
Batch *
deformer_begin(Deformer *deformer, HeapTupleHeader *tuples, int count)
{
	int nattributes = deformer->nattributes;
	int irregular = 0;

	for (int i = 0; i < count && nattributes > 0; i++)
	{
		irregular |= (tuples[i]->t_infomask & HEAP_HASNULL) |
					 (HeapTupleHeaderGetNatts(tuples[i]) < nattributes);
		deformer->cursors[i] = (char *) tuples[i] + tuples[i]->t_hoff;
	}
	deformer->tuples = tuples;
	deformer->next = 0;
	deformer->regular = !irregular;
	deformer->batch->nrows = count;
	return deformer->batch;
}

static pg_attribute_always_inline void
fetch_fixed(Storage storage, char *const *cursors, int offset, const int *rows,
			int count, Datum *restrict values)
{
	for (int i = 0; i < count; i++)
		values[rows[i]] =
			fetch_att(cursors[rows[i]] + offset, storage.by_value, storage.length);
}

static void
read_fixed(Deformer *deformer, const Attribute *attribute, const int *rows, int count)
{
	Storage storage = attribute->storage;
	Datum *values = attribute->vector->values;

	note_kernel(KERNEL_FIXED_OFFSETS);
	attribute->vector->has_nulls = false;
	if (storage.by_value && storage.length == 4)
		fetch_fixed((Storage){4, true}, deformer->cursors, attribute->offset, rows,
					count, values);
	else
		fetch_fixed(storage, deformer->cursors, attribute->offset, rows, count, values);
}

/* Returns whether the tuple holds a value.  If not, the vector has its stand-in. */
static inline bool
is_present(HeapTupleHeader tuple, const Attribute *attribute, int index, Vector *vector,
		   int row)
{
	bool stored = index < HeapTupleHeaderGetNatts(tuple);
	bool null =
		stored ? (tuple->t_infomask & HEAP_HASNULL) && att_isnull(index, tuple->t_bits)
			   : attribute->missing.isnull;

	vector_set(vector, row, attribute->missing.value, null);
	return stored && !null;
}

static pg_attribute_always_inline void
step_over(Deformer *deformer, Storage storage, bool regular, const int *rows, int count)
{
	int index = deformer->next;
	const Attribute *attribute = &deformer->attributes[index];
	Vector *vector = attribute->vector ? attribute->vector : &deformer->unwanted;
	Datum *values = vector->values;
	int skipped = regular && index == deformer->nfixed ? deformer->fixed_size : 0;
	uintptr_t padding = attribute->alignment - 1;

	vector->has_nulls = false;
	for (int i = 0; i < count; i++)
	{
		int row = rows[i];
		char *data = deformer->cursors[row] + skipped;
		bool is_short;

		if (!regular &&
			!is_present(deformer->tuples[row], attribute, index, vector, row))
			continue;
		is_short = storage.length == -1 && VARATT_IS_1B(data) && !VARATT_IS_1B_E(data);
		if (storage.length != -1 || !VARATT_NOT_PAD_BYTE(data))
			data += -(uintptr_t) data & padding;
		values[row] = fetch_att(data, storage.by_value, storage.length);
		if (likely(is_short))
			data += VARSIZE_1B(data);
		else
			data = att_addlength_pointer(data, storage.length, data);
		deformer->cursors[row] = data;
	}
}

static void
read_next(Deformer *deformer, const int *rows, int count)
{
	const Attribute *attribute = &deformer->attributes[deformer->next];
	Storage storage = attribute->storage;

	if (!deformer->regular)
		step_over(deformer, storage, false, rows, count);
	else if (attribute->offset != VARIES)
	{
		if (attribute->vector)
			read_fixed(deformer, attribute, rows, count);
	}
	else if (storage.length == -1)
		step_over(deformer, (Storage){-1, false}, true, rows, count);
	else if (storage.length == 4 && storage.by_value)
		step_over(deformer, (Storage){4, true}, true, rows, count);
	else
		step_over(deformer, storage, true, rows, count);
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
	for (; deformer->next < end; deformer->next++)
		read_next(deformer, rows, count);
}
