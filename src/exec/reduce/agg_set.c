/*
 * agg_set.c
 *	  Accumulates array_agg(DISTINCT) of integers: see aggregate_makes_set().
 *
 * An element is appended unless it is among the last few, and other repeats are dropped
 * when room runs out.  So a state is never much larger than its set, and most sets are
 * so small that they allocate nothing.  A state is sent as its result.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "lib/qunique.h"
#include "nodes/makefuncs.h"
#include "utils/array.h"

#include "exec/reduce/accumulate.h"
#include "exec/vector/store.h"

#define FEW 2
#define MAX_INSERTION_SORT 32

typedef struct IntegerSet
{
	uint32 count;
	uint8 doublings; /* of its room, which is for FEW at first */
	bool has_null;
	union
	{
		int32 few[FEW];
		int32 *many;
	};
} IntegerSet;

typedef struct SetAgg
{
	Accumulator base;
	Sink input;
	List *filter;
	int column;
	Array states;
	int nkeys;
	MemoryContext memory;
} SetAgg;

static int
compare_integers(const void *a, const void *b)
{
	return (*(const int32 *) a > *(const int32 *) b) -
		   (*(const int32 *) a < *(const int32 *) b);
}

#define ST_SORT sort_integers
#define ST_ELEMENT_TYPE int32
#define ST_COMPARE(a, b) compare_integers(a, b)
#define ST_CHECK_FOR_INTERRUPTS
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static int32 *
elements_of(IntegerSet *set)
{
	return set->doublings > 0 ? set->many : set->few;
}

static Size
room_of(const IntegerSet *set)
{
	return (Size) FEW << set->doublings;
}

/* Most sets are small, and come as a few sorted runs. */
static void
sort_by_insertion(int32 *elements, uint32 count)
{
	for (uint32 next = 1; next < count; next++)
	{
		int32 element = elements[next];
		uint32 i = next;

		for (; i > 0 && elements[i - 1] > element; i--)
			elements[i] = elements[i - 1];
		elements[i] = element;
	}
}

static void
sort_and_drop_repeats(IntegerSet *set)
{
	if (set->count <= MAX_INSERTION_SORT)
		sort_by_insertion(elements_of(set), set->count);
	else
		sort_integers(elements_of(set), set->count);
	set->count = qunique(elements_of(set), set->count, sizeof(int32), compare_integers);
}

static void
make_room(IntegerSet *set, MemoryContext memory)
{
	int32 *larger;

	sort_and_drop_repeats(set);
	if (set->count <= room_of(set) / 2)
		return;
	larger = MemoryContextAlloc(memory, sizeof(int32) * room_of(set) * 2);
	memcpy(larger, elements_of(set), sizeof(int32) * set->count);
	if (set->doublings++ > 0)
		pfree(set->many);
	set->many = larger;
}

static inline void
add_element(IntegerSet *set, int32 element, MemoryContext memory)
{
	const int32 *elements = elements_of(set);

	for (uint32 i = set->count; i > 0 && i + FEW > set->count; i--)
		if (elements[i - 1] == element)
			return;
	if (set->count == room_of(set))
		make_room(set, memory);
	elements_of(set)[set->count++] = element;
}

static void
put_pairs(Sink *sink, const Batch *batch)
{
	SetAgg *agg = sink_owner(SetAgg, input, sink);
	const Vector *elements = &batch->columns[agg->column];
	const Datum *ids = batch->columns[batch->ncolumns - 1].values;
	int rows[BATCH_ROWS];
	int count;

	note_kernel(KERNEL_AGG_SETS);
	select_all(rows, batch->nrows);
	count = select_by_conjuncts(agg->filter, batch, rows, batch->nrows);
	for (int i = 0; i < count; i++)
	{
		IntegerSet *set = (IntegerSet *) agg->states.data + ids[rows[i]];

		if (vector_is_null(elements, rows[i]))
			set->has_null = true;
		else
			add_element(set, DatumGetInt32(elements->values[rows[i]]), agg->memory);
	}
}

static void
reset_states(Accumulator *accumulator)
{
	((SetAgg *) accumulator)->nkeys = 0;
}

static void
extend_states(Accumulator *accumulator, int nkeys)
{
	SetAgg *agg = (SetAgg *) accumulator;
	IntegerSet *sets = array_reserve(&agg->states, sizeof(IntegerSet) * nkeys);

	for (; agg->nkeys < nkeys; agg->nkeys++)
		sets[agg->nkeys] = (IntegerSet){0};
}

/* construct_array() would look at each element three times. */
static ArrayType *
integer_array(const int32 *elements, int count)
{
	Size size = ARR_OVERHEAD_NONULLS(1) + sizeof(int32) * count;
	ArrayType *array = palloc(size);

	*array = (ArrayType){.ndim = 1, .elemtype = INT4OID};
	SET_VARSIZE(array, size);
	ARR_DIMS(array)[0] = count;
	ARR_LBOUND(array)[0] = 1;
	memcpy(ARR_DATA_PTR(array), elements, sizeof(int32) * count);
	return array;
}

static ArrayType *
with_null(ArrayType *array)
{
	int last = ARR_DIMS(array)[0] + 1;

	return array_set(array, 1, &last, (Datum) 0, true, -1, sizeof(int32), true,
					 TYPALIGN_INT);
}

static void
send_state(Accumulator *accumulator, int id, Vector *result, int row)
{
	IntegerSet *set = (IntegerSet *) ((SetAgg *) accumulator)->states.data + id;
	ArrayType *array;

	if (set->count > 1)
		sort_and_drop_repeats(set);
	array = integer_array(elements_of(set), (int) set->count);
	vector_set(result, row, PointerGetDatum(set->has_null ? with_null(array) : array),
			   set->count == 0 && !set->has_null);
}

static void
finish_state(Accumulator *accumulator, int id, const Batch *keys, Vector *result,
			 int row)
{
	send_state(accumulator, id, result, row);
}

static void
merge_state(IntegerSet *set, Datum sent, MemoryContext memory)
{
	ArrayType *array = DatumGetArrayTypeP(sent);
	const int32 *elements = (int32 *) ARR_DATA_PTR(array);
	bool has_null = ARR_HASNULL(array);

	set->has_null |= has_null;
	for (int i = 0; i < ARR_DIMS(array)[0] - has_null; i++)
		add_element(set, elements[i], memory);
	if (PointerGetDatum(array) != sent)
		pfree(array);
}

static void
merge_states(Accumulator *accumulator, const Vector *state, const int *ids, int first,
			 int end)
{
	SetAgg *agg = (SetAgg *) accumulator;

	for (int row = first; row < end; row++)
		if (!vector_is_null(state, row))
			merge_state((IntegerSet *) agg->states.data + ids[row], state->values[row],
						agg->memory);
}

Accumulator *
make_set_accumulator(const Aggref *call, Evaluator *evaluator, StateMemory *memory)
{
	SetAgg *agg = palloc(sizeof(SetAgg));

	*agg = (SetAgg){
		.base = {.input = &agg->input,
				 .state_columns =
					 list_make1(make_column("set", INT4ARRAYOID, -1, InvalidOid)),
				 .state_size = sizeof(IntegerSet),
				 .reset = reset_states,
				 .extend = extend_states,
				 .merge = merge_states,
				 .send = send_state,
				 .finish = finish_state},
		.input = {put_pairs},
		.filter = compile_conjuncts(evaluator, make_ands_implicit(call->aggfilter)),
		.column = var_position((Var *) linitial_node(TargetEntry, call->args)->expr),
		.states = make_array(),
		.memory = state_context(memory)};
	return &agg->base;
}
