/*
 * cells.c
 *	  Takes rows apart into their cells: see CellColumn.
 *
 * Most columns have few values, or have equal ones close together.  Repeats are
 * recognised by their bytes, before any time goes into making text of them.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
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
	ExprState *text; /* NULL if the values are text already */
	bool is_integer;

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
	MemoryContext texts;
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
cell_text(const Cells *cells, const Batch *batch, int column, int row)
{
	NullableDatum text = {batch->columns[column].values[row], false};

	if (cells->is_integer)
		text.value = integer_text((int64) text.value);
	else if (cells->text)
	{
		row_context_load(cells->context, batch, row);
		text.value = ExecEvalExprSwitchContext(cells->text, cells->context->econtext,
											   &text.isnull);
		if (!text.isnull)
			text.value = copy_flat(text.value, -1);
	}
	return text;
}

static void
add_row(Batch *output, NullableDatum text, int counted, int word, int64 bits)
{
	int row = output->nrows++;

	vector_set(&output->columns[CELL_TEXT], row, text.value, text.isnull);
	output->columns[CELL_COUNTED].values[row] = Int32GetDatum(counted);
	output->columns[CELL_WORD].values[row] = Int32GetDatum(word);
	output->columns[CELL_BITS].values[row] = Int64GetDatum(bits);
}

static void
flush_rows(Splitter *splitter)
{
	sink_put(splitter->next, splitter->output);
	splitter->output->nrows = 0;
	splitter->output->columns[CELL_TEXT].has_nulls = false;
	MemoryContextReset(splitter->texts);
}

static void
make_room(Splitter *splitter)
{
	if (splitter->output->nrows == BATCH_ROWS ||
		splitter->texts->mem_allocated > BATCH_BYTES)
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
	add_row(splitter->output, (NullableDatum){0, true}, number, -1, count);
	if (cells->seen && count > 0)
		count = drop_repeats(splitter, cells, &batch->columns[column], rows, count);
	for (int i = 0; i < count; i++)
	{
		MemoryContext caller;
		NullableDatum text;

		make_room(splitter);
		caller = MemoryContextSwitchTo(splitter->texts);
		text = cell_text(cells, batch, column, rows[i]);
		MemoryContextSwitchTo(caller);
		if (!text.isnull)
			add_row(splitter->output, text, -1, number / 64,
					(int64) (UINT64CONST(1) << (number % 64)));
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
						   AllocSetContextCreate(CurrentMemoryContext, "dsquery cells",
												 PARTITION_CONTEXT_SIZES),
						   next};
	for (int i = 0; i < list_length(columns); i++)
	{
		Cells *cells = &splitter->columns[i];
		Expr *text = list_nth(stream->exprs, i);
		Oid type = column_at(columns, i)->type;

		cells->context = palloc(sizeof(RowContext));
		*cells->context = (RowContext){shared->econtext, list_make1_int(i)};
		cells->text = expr_as_column(text) ? NULL : ready_expr(text);
		cells->is_integer = type == INT2OID || type == INT4OID || type == INT8OID;
		cells->seen = splitter->memory >= MIN_MEMORY
						  ? make_image_table(list_make1(column_at(columns, i)))
						  : NULL;
	}
	return &splitter->sink;
}
