/*
 * project.c
 *	  Computes a projection's columns.
 *
 * Those that our loops can do are computed a batch at a time.  The others go together,
 * row by row as in SQL, and are passed on whenever they have grown large.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "exec/vector/eval.h"
#include "exec/vector/scalar.h"

/* A projection that only chooses columns, and copies nothing. */
typedef struct Picker
{
	Sink sink;
	const List *positions;
	Batch *view;
	Sink *next;
} Picker;

typedef struct Projector
{
	Sink sink;
	Evaluator *evaluator;
	List *formulas;
	Storage *storage; /* of those */
	bool is_volatile; /* then any column may see what another has done */
	int *declined;	  /* those that are interpreted, for the rows in hand */
	int ndeclined;
	MemoryContext copies; /* of what they return */

	/* A position in the input, or the complement of one in computed. */
	int *sources;
	Batch *input; /* a view of as many rows as are computed at once */
	Batch *computed;
	Batch *output;
	Sink *next;
} Projector;

static void
picker_put(Sink *sink, const Batch *batch)
{
	Picker *picker = (Picker *) sink;

	batch_pick(picker->view, batch, picker->positions);
	sink_put(picker->next, picker->view);
}

Sink *
make_picker(const List *positions, Sink *next)
{
	Picker *picker = palloc(sizeof(Picker));

	*picker =
		(Picker){{picker_put}, positions, make_view(list_length(positions)), next};
	return &picker->sink;
}

static inline Vector
vector_from(const Vector *vector, int first)
{
	return (Vector){vector->values + first,
					vector->has_nulls ? vector->nulls + first : vector->nulls,
					vector->has_nulls, first == 0 ? vector->decimals : NULL,
					vector->codes};
}

static void
put_rows(Projector *projector, int first, int end)
{
	Batch *output = projector->output;

	for (int i = 0; i < output->ncolumns; i++)
	{
		int source = projector->sources[i];

		output->columns[i] =
			vector_from(source >= 0 ? &projector->input->columns[source]
									: &projector->computed->columns[~source],
						first);
	}
	output->nrows = end - first;
	sink_put(projector->next, output);
	MemoryContextReset(projector->copies);
}

/* Returns the size of what it points to. */
static Size
interpret_cell(Projector *projector, int column, int row)
{
	Storage storage = projector->storage[column];
	Vector *vector = &projector->computed->columns[column];
	NullableDatum result =
		formula_interpret(list_nth(projector->formulas, column), projector->input, row);
	MemoryContext old;

	if (result.isnull || storage.by_value)
	{
		vector_set(vector, row,
				   result.isnull ? 0 : canonical_word(result.value, storage.length),
				   result.isnull);
		return 0;
	}
	old = MemoryContextSwitchTo(projector->copies);
	vector_set(vector, row, copy_flat(result.value, storage.length), false);
	MemoryContextSwitchTo(old);
	return value_size(vector->values[row], storage.length);
}

/* Returns the row at which it stopped. */
static int
interpret_rows(Projector *projector, int row)
{
	Size bytes = 0;

	if (projector->ndeclined == 0)
		return projector->input->nrows;
	for (; row < projector->input->nrows && bytes <= BATCH_BYTES; row++)
	{
		for (int i = 0; i < projector->ndeclined; i++)
			bytes += interpret_cell(projector, projector->declined[i], row);
	}
	return row;
}

static void
project_input(Projector *projector)
{
	const Batch *input = projector->input;

	allocate_vectors(projector->computed, input->nrows,
					 GetMemoryChunkContext(projector));
	projector->ndeclined = 0;
	for (int i = 0; i < list_length(projector->formulas); i++)
	{
		if (projector->is_volatile ||
			!formula_fill(list_nth(projector->formulas, i), input,
						  &projector->computed->columns[i]))
			projector->declined[projector->ndeclined++] = i;
	}
	for (int first = 0; first < input->nrows; first += projector->output->nrows)
		put_rows(projector, first, interpret_rows(projector, first));
	free_vectors(projector->computed);
	evaluator_end_batch(projector->evaluator);
}

static void
projector_put(Sink *sink, const Batch *batch)
{
	Projector *projector = (Projector *) sink;
	Batch *input = projector->input;
	int at_once = Max(BATCH_CELLS / projector->computed->ncolumns, 1);

	for (int first = 0; first < batch->nrows; first += at_once)
	{
		for (int i = 0; i < input->ncolumns; i++)
			input->columns[i] = vector_from(&batch->columns[i], first);
		input->nrows = Min(batch->nrows - first, at_once);
		project_input(projector);
	}
}

/* A numeric that is only chosen among others need not be decoded. */
static Formula *
compile_column(Evaluator *evaluator, Expr *expr)
{
	return compile_formula(evaluator, expr,
						   getBaseType(exprType((Node *) expr)) == NUMERICOID &&
							   !has_datums(expr));
}

/* Returns the columns that have to be computed. */
static List *
compile_columns(Projector *projector, const List *exprs)
{
	List *computed = NIL;
	ListCell *lc;

	foreach(lc, exprs)
	{
		const Var *var = expr_as_column(lfirst(lc));

		projector->sources[foreach_current_index(lc)] =
			var ? var_position(var) : ~list_length(computed);
		if (var)
			continue;
		projector->formulas = lappend(projector->formulas,
									  compile_column(projector->evaluator, lfirst(lc)));
		computed = lappend(computed, column_of_expr("", lfirst(lc)));
	}
	return computed;
}

static Sink *
make_computer(const List *columns, List *exprs, Sink *next)
{
	Projector *projector;
	List *computed;

	if (expression_returns_set((Node *) exprs))
		return make_set_projector(columns, exprs, next);
	projector = palloc(sizeof(Projector));
	*projector = (Projector){
		.sink = {projector_put},
		.evaluator = make_evaluator(columns),
		.is_volatile = contain_volatile_functions((Node *) exprs),
		.declined = palloc(sizeof(int) * list_length(exprs)),
		.copies = AllocSetContextCreate(CurrentMemoryContext, "dsquery rows",
										ALLOCSET_START_SMALL_SIZES),
		.sources = palloc(sizeof(int) * list_length(exprs)),
		.input = make_view(list_length(columns)),
		.output = make_view(list_length(exprs)),
		.next = next};
	computed = compile_columns(projector, exprs);
	projector->storage = columns_storage(computed);
	projector->computed = make_view(list_length(computed));
	return &projector->sink;
}

/* Many projections may read the same wide rows, each for a few columns. */
static Sink *
make_narrow_computer(const List *columns, List *exprs, Sink *next)
{
	List *used = position_list(expr_positions(exprs));

	return make_picker(used, make_computer(columns_at(columns, used),
										   renumber_columns(exprs, used), next));
}

/* A sink for rows of these columns, which puts the expressions' values to next. */
Sink *
make_projector(const List *columns, List *exprs, Sink *next)
{
	List *positions = NIL;
	ListCell *lc;

	foreach(lc, exprs)
	{
		const Var *var = expr_as_column(lfirst(lc));

		if (var == NULL)
			return make_narrow_computer(columns, exprs, next);
		positions = lappend_int(positions, var_position(var));
	}
	return make_picker(positions, next);
}
