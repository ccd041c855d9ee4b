/*
 * cells.c
 *	  Takes rows apart into their cells: see CellColumn.
 *
 * Most columns have few values, or have equal ones close together.  Repeats are
 * recognised by their bytes, before any time goes into converting them.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/memutils.h"

#include "exec/vector/eval.h"
#include "exec/vector/table.h"

/* With less room than this for a column, repeats are not looked for. */
#define MIN_MEMORY ((Size) 64 * 1024)
#define MAX_REMEMBERED (32 * 1024)

typedef struct Cells
{
	RowContext *context;
	ExprState *conversion; /* NULL if the values serve as they are */
	bool prints_integer;   /* a loop of our own stands in for that */

	KeyTable *seen; /* NULL if it is not, or no longer, worth having */
	int64 looked_up;
} Cells;

typedef struct Splitter
{
	Sink sink;
	Cells *columns;
	int first_cell;
	Size memory; /* for each column */
	Batch *values;
	Batch *output;
	Storage storage; /* of the converted values */
	MemoryContext converted;
	Sink *next;
} Splitter;

/* Narrows rows to those whose value has not been seen lately. */
static int
drop_repeats(Splitter *splitter, Cells *cells, const Vector *vector, int *rows,
			 int count)
{
	KeyTable *seen = cells->seen;

	vector_gather(&splitter->values->columns[0], vector, rows, count);
	splitter->values->nrows = count;
	table_insert(seen, splitter->values);
	cells->looked_up += count;
	for (int i = 0; i < seen->nadded; i++)
		rows[i] = rows[seen->added[i]];
	if (table_size(seen) < MAX_REMEMBERED && table_bytes(seen) < splitter->memory)
		return seen->nadded;
	if (cells->looked_up * 2 < (int64) table_size(seen) * 3)
		cells->seen = NULL;
	cells->looked_up = 0;
	table_reset(seen, 0);
	return seen->nadded;
}

static Datum
integer_text(int64 value)
{
	char digits[MAXINT8LEN + 1];

	return PointerGetDatum(cstring_to_text_with_len(digits, pg_lltoa(value, digits)));
}

static NullableDatum
cell_value(const Splitter *splitter, const Batch *batch, int column, int row)
{
	const Cells *cells = &splitter->columns[column];
	Storage storage = splitter->storage;
	NullableDatum cell = {batch->columns[column].values[row], false};

	if (cells->prints_integer)
		cell.value = integer_text((int64) cell.value);
	else if (cells->conversion)
	{
		row_context_load(cells->context, batch, row);
		cell.value = ExecEvalExprSwitchContext(cells->conversion,
											   cells->context->econtext, &cell.isnull);
		if (!cell.isnull)
			cell.value = storage.by_value ? canonical_word(cell.value, storage.length)
										  : copy_flat(cell.value, storage.length);
	}
	return cell;
}

static void
add_row(Batch *output, NullableDatum cell, int number, int count)
{
	int row = output->nrows++;

	vector_set(&output->columns[CELL_VALUE], row, cell.value, cell.isnull);
	output->columns[CELL_COUNTED].values[row] =
		Int32GetDatum(cell.isnull ? number : -1);
	output->columns[CELL_SOURCE].values[row] = Int32GetDatum(number);
	output->columns[CELL_COUNT].values[row] = Int32GetDatum(count);
}

static void
flush_rows(Splitter *splitter)
{
	sink_put(splitter->next, splitter->output);
	splitter->output->nrows = 0;
	splitter->output->columns[CELL_VALUE].has_nulls = false;
	MemoryContextReset(splitter->converted);
}

static void
make_room(Splitter *splitter)
{
	if (splitter->output->nrows == BATCH_ROWS ||
		splitter->converted->mem_allocated > BATCH_BYTES)
		flush_rows(splitter);
}

static void
split_column(Splitter *splitter, const Batch *batch, int column)
{
	Cells *cells = &splitter->columns[column];
	int number = splitter->first_cell + column;
	int rows[BATCH_ROWS];
	int count;

	select_all(rows, batch->nrows);
	count = select_not_null(&batch->columns[column], rows, batch->nrows);
	make_room(splitter);
	add_row(splitter->output, (NullableDatum){0, true}, number, count);
	if (cells->seen && count > 0)
		count = drop_repeats(splitter, cells, &batch->columns[column], rows, count);
	for (int i = 0; i < count; i++)
	{
		MemoryContext caller;
		NullableDatum cell;

		make_room(splitter);
		caller = MemoryContextSwitchTo(splitter->converted);
		cell = cell_value(splitter, batch, column, rows[i]);
		MemoryContextSwitchTo(caller);
		if (!cell.isnull)
			add_row(splitter->output, cell, number, 0);
	}
}

static void
splitter_put(Sink *sink, const Batch *batch)
{
	for (int column = 0; column < batch->ncolumns; column++)
		split_column((Splitter *) sink, batch, column);
	flush_rows((Splitter *) sink);
}

Sink *
make_cell_splitter(const Stream *stream, Size memory, Sink *next)
{
	const List *columns = stream->input->columns;
	RowContext *shared = make_row_context(columns, NULL);
	Splitter *splitter = palloc(sizeof(Splitter));

	*splitter = (Splitter){{splitter_put},
						   palloc0(sizeof(Cells) * list_length(columns)),
						   stream->first_cell,
						   memory / Max(list_length(columns), 1),
						   make_batch(1),
						   make_batch(CELL_COLUMNS),
						   columns_storage(stream->columns)[CELL_VALUE],
						   AllocSetContextCreate(CurrentMemoryContext, "dsquery cells",
												 PARTITION_CONTEXT_SIZES),
						   next};
	for (int i = 0; i < list_length(columns); i++)
	{
		Cells *cells = &splitter->columns[i];
		Expr *expr = list_nth(stream->exprs, i);
		Oid type = column_at(columns, i)->type;

		cells->context = palloc(sizeof(RowContext));
		*cells->context = (RowContext){shared->econtext, list_make1_int(i)};
		cells->prints_integer =
			exprType((Node *) expr) == TEXTOID && type_is_integer(type);
		if (!cells->prints_integer && !expr_as_column(expr))
			cells->conversion = ready_expr(expr);
		cells->seen = splitter->memory >= MIN_MEMORY
						  ? make_image_table(list_make1(column_at(columns, i)))
						  : NULL;
	}
	return &splitter->sink;
}
