/*
 * batch.h
 *	  Rows on their way through a process: up to a thousand, column by column.
 *
 * Whatever is decided for a column or a machine is decided once for a batch,
 * which leaves short loops without calls for the rows.
 */
#ifndef DSQUERY_EXEC_VECTOR_BATCH_H
#define DSQUERY_EXEC_VECTOR_BATCH_H

#include "miscadmin.h"

#include "compat.h"
#include "exec/vector/kernels.h"
#include "machine/column.h"

#define BATCH_ROWS 1024

/* A batch of large values is cut short at about this size. */
#define BATCH_BYTES ((Size) 128 * 1024)

/* A batch of wide rows that are made anew is kept to this many values. */
#define BATCH_CELLS (64 * BATCH_ROWS)

/* For a context that is often emptied, and whose size is held against a limit. */
#define PARTITION_CONTEXT_SIZES 0, ALLOCSET_DEFAULT_INITSIZE, ((Size) 32 * 1024)

/* The structure that has this sink as a member. */
#define sink_owner(type, member, sink) \
	((type *) ((char *) (sink) -offsetof(type, member)))

/* Numerics that all show scale digits, each times 10^scale. */
typedef struct Decimals
{
	const int64 *words;
	int scale;
} Decimals;

/* Each Datum is base + (code << shift) for some code below count, and a NULL's too. */
typedef struct Codes
{
	uint64 base;
	int shift;
	int count;
} Codes;

/*
 * Each value is as it would be read from a tuple, which is less than a function
 * may return:
 *
 * - One that is passed by value fills its Datum as fetch_att() leaves it, so an
 *   integer of any width can be read as an int64.  See canonical_word().
 * - A varlena may have a short header, be compressed, or point into a toast table.
 *   Whoever needs its bytes expands it, one value at a time.  It never points
 *   to memory, so it can be copied as value_size() bytes.  See copy_flat().
 * - A NULL's Datum may be anything.  has_nulls may be set though there is none.
 * - What a Datum points to lasts as long as its batch, and nobody writes to it.  Rows
 *   and vectors may share it.
 */
typedef struct Vector
{
	Datum *values;
	bool *nulls; /* meaningless unless has_nulls */
	bool has_nulls;

	/* What the column cache knows besides, or NULL.  Both last as long as the batch. */
	const Decimals *decimals; /* the same values, which spares decoding them */
	const Codes *codes;		  /* rows with the same code have the same value */
} Vector;

typedef struct Batch
{
	int nrows;
	int ncolumns;
	Vector columns[FLEXIBLE_ARRAY_MEMBER];
} Batch;

/*
 * The next step of a pipeline.  A batch has at least one row, and lasts until
 * put returns.  put must not leak into the current memory context.
 */
typedef struct Sink Sink;
struct Sink
{
	void (*put)(Sink *sink, const Batch *batch);
};

/* How values of a type are held. */
typedef struct Storage
{
	int16 length;
	bool by_value;
} Storage;

/* Gathers single rows into batches.  It has vectors only while it has rows. */
typedef struct RowBuffer
{
	Batch *batch;
	Storage *storage;
	Sink *next;
	int capacity; /* in rows; grows as batches fill */
	MemoryContext copies;
	Size bytes;
} RowBuffer;

static inline bool
vector_is_null(const Vector *vector, int row)
{
	return vector->has_nulls && vector->nulls[row];
}

static inline NullableDatum
vector_get(const Vector *vector, int row)
{
	return (NullableDatum){vector->values[row], vector_is_null(vector, row)};
}

/* For filling a vector from its first row on, once has_nulls is cleared. */
static inline void
vector_set(Vector *vector, int row, Datum value, bool is_null)
{
	vector->values[row] = value;
	vector->nulls[row] = is_null;
	vector->has_nulls |= is_null;
}

static inline void
batch_get_row(const Batch *batch, int row, Datum *restrict values, bool *restrict nulls)
{
	const Vector *end = batch->columns + batch->ncolumns;

	for (const Vector *vector = batch->columns; vector < end; vector++)
	{
		*values++ = vector->values[row];
		*nulls++ = vector_is_null(vector, row);
	}
}

static inline void
sink_put(Sink *sink, const Batch *batch)
{
	Assert(batch->nrows <= BATCH_ROWS);
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (batch->nrows > 0)
		sink->put(sink, batch);
}

/* Functions may leave anything in a Datum's spare bits: hashtext() leaves zeros. */
static inline Datum
canonical_word(Datum value, int length)
{
	if (length == sizeof(int32))
		return Int32GetDatum(DatumGetInt32(value));
	if (length == sizeof(int16))
		return Int16GetDatum(DatumGetInt16(value));
	return length == sizeof(char) ? CharGetDatum(DatumGetChar(value)) : value;
}

/* Must a value that is passed by reference be expanded before its bytes are read? */
static inline bool
value_is_toasted(Datum value, int length)
{
	return length == -1 && (VARATT_IS_EXTERNAL(DatumGetPointer(value)) ||
							VARATT_IS_COMPRESSED(DatumGetPointer(value)));
}

/* The size of a value that is passed by reference. */
static inline Size
value_size(Datum value, int length)
{
	if (length == -1)
		return VARSIZE_ANY(DatumGetPointer(value));
	return length > 0 ? (Size) length : strlen(DatumGetCString(value)) + 1;
}

/* May a value that is passed by reference lie at any address? */
static inline bool
value_is_packed(Datum value, int length)
{
	return length == -1 && VARATT_IS_SHORT(DatumGetPointer(value));
}

extern Storage *columns_storage(const List *columns);
extern Vector make_vector(void);
extern Vector make_null_vector(void);
extern Batch *make_batch(int ncolumns);
extern Batch *make_view(int ncolumns);
extern void allocate_vectors(Batch *batch, int nrows, MemoryContext memory);
extern void free_vectors(Batch *batch);
extern void select_all(int *rows, int count);
extern int select_not_null(const Vector *vector, int *rows, int count);
extern void mark_rows(bool *marks, const int *rows, int count);
extern int select_marked(const bool *marks, bool wanted, int *rows, int count);
extern void vector_gather(Vector *to, const Vector *from, const int *rows, int count);
extern const Batch *batch_gather(Batch *to, const Batch *from, const int *rows,
								 int count);
extern void batch_pick(Batch *view, const Batch *from, const List *positions);
extern void sink_put_rows(Sink *sink, const Batch *batch, const int *rows, int count,
						  MemoryContext memory);
extern Datum copy_flat(Datum value, int length);

/* For assertions.  Are the rows the batch's, and in ascending order? */
extern bool is_selection(const int *rows, int count, const Batch *batch);

/* For assertions.  Are its values as a Vector must have them? */
extern bool batch_is_canonical(const Batch *batch, const Storage *storage);

extern MemoryContext begin_pipeline(void);
extern void end_pipeline(MemoryContext outer);

extern RowBuffer *make_row_buffer(const List *columns, Sink *next);
extern void row_buffer_add(RowBuffer *buffer, const Datum *values, const bool *nulls);
extern void row_buffer_flush(RowBuffer *buffer);

#endif /* DSQUERY_EXEC_VECTOR_BATCH_H */
