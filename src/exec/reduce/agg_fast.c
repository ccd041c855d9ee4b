/*
 * agg_fast.c
 *	  Tight loops for the common aggregates of numbers, dates and times.
 *
 * They call no function and allocate nothing for a row.  A numeric that is no
 * 64-bit integer at its column's scale, such as NaN, is kept apart in "rest",
 * with PostgreSQL's own arithmetic.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/datum.h"
#include "utils/float.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"

#include "exec/reduce/accumulate.h"
#include "exec/vector/decimal.h"
#include "exec/vector/store.h"

typedef enum Operation
{
	OP_COUNT,
	OP_SUM,
	OP_MIN,
	OP_MAX,
	OP_OR,
	OP_AND,
	OP_SUM_FLOAT4,
	OP_SUM_FLOAT8,
	OP_AVG_FLOAT,
	OP_MIN_FLOAT,
	OP_MAX_FLOAT
} Operation;

typedef struct Recipe
{
	Oid aggregate;
	Operation operation;
	bool averages;
} Recipe;

static const Recipe recipes[] = {
	{F_COUNT_, OP_COUNT},
	{F_COUNT_ANY, OP_COUNT},
	{F_SUM_INT2, OP_SUM},
	{F_SUM_INT4, OP_SUM},
	{F_SUM_INT8, OP_SUM},
	{F_SUM_NUMERIC, OP_SUM},
	{F_SUM_FLOAT4, OP_SUM_FLOAT4},
	{F_SUM_FLOAT8, OP_SUM_FLOAT8},
	{F_AVG_INT2, OP_SUM, true},
	{F_AVG_INT4, OP_SUM, true},
	{F_AVG_INT8, OP_SUM, true},
	{F_AVG_NUMERIC, OP_SUM, true},
	{F_AVG_FLOAT4, OP_AVG_FLOAT, true},
	{F_AVG_FLOAT8, OP_AVG_FLOAT, true},
	{F_MIN_INT2, OP_MIN},
	{F_MIN_INT4, OP_MIN},
	{F_MIN_INT8, OP_MIN},
	{F_MIN_NUMERIC, OP_MIN},
	{F_MIN_DATE, OP_MIN},
	{F_MIN_TIMESTAMP, OP_MIN},
	{F_MIN_TIMESTAMPTZ, OP_MIN},
	{F_MIN_FLOAT4, OP_MIN_FLOAT},
	{F_MIN_FLOAT8, OP_MIN_FLOAT},
	{F_MAX_INT2, OP_MAX},
	{F_MAX_INT4, OP_MAX},
	{F_MAX_INT8, OP_MAX},
	{F_MAX_NUMERIC, OP_MAX},
	{F_MAX_DATE, OP_MAX},
	{F_MAX_TIMESTAMP, OP_MAX},
	{F_MAX_TIMESTAMPTZ, OP_MAX},
	{F_MAX_FLOAT4, OP_MAX_FLOAT},
	{F_MAX_FLOAT8, OP_MAX_FLOAT},
	{F_BIT_OR_INT4, OP_OR},
	{F_BIT_OR_INT8, OP_OR},
	{F_BIT_AND_INT4, OP_AND},
	{F_BIT_AND_INT8, OP_AND},
};

typedef union Total
{
	int128 sum;
	int64 word;
	struct
	{
		float8 real;
		float8 squares; /* of an average's deviations */
	};
	int64 halves[2];
} Total;

typedef struct State
{
	Total total;
	int64 count; /* of the values in total */
} State;

typedef struct FastAgg
{
	Accumulator base;
	const Recipe *recipe;
	Oid input_type;
	Oid result_type;
	Total identity;
	Array states;
	int nkeys;

	Sink from_arguments;
	Sink from_pairs;  /* evaluates decimal, or else goes by way of projector */
	Decimal *decimal; /* the argument, if it is numeric */
	Sink *projector;

	/* For each key, as far as any has one: a numeric or 0. */
	Array rests;
	int nrests;
	MemoryContext memory;
} FastAgg;

static pg_attribute_always_inline void
add_total(Operation operation, Total *total, Total other)
{
	if (operation == OP_SUM)
		total->sum += other.sum;
	else if (operation == OP_MIN)
		total->word = Min(total->word, other.word);
	else if (operation == OP_MAX)
		total->word = Max(total->word, other.word);
	else if (operation == OP_OR)
		total->word |= other.word;
	else if (operation == OP_AND)
		total->word &= other.word;
	else if (operation == OP_SUM_FLOAT4)
		total->real = float4_pl((float4) total->real, (float4) other.real);
	else if (operation == OP_SUM_FLOAT8)
		total->real = float8_pl(total->real, other.real);
	else if (operation == OP_MIN_FLOAT)
		total->real = float8_min(total->real, other.real);
	else if (operation == OP_MAX_FLOAT)
		total->real = float8_max(total->real, other.real);
}

/*
 * An average needs no squares.  But PostgreSQL's shares its state with the variance,
 * and fails if finite values make that overflow, so we keep them by the same formulas.
 */
static inline void
add_to_average(State *state, float8 value)
{
	float8 count = (float8) state->count;
	float8 before = state->total.real;
	float8 deviation;

	state->total.real += value;
	deviation = value * count - state->total.real;
	if (state->count > 1)
		state->total.squares += deviation * deviation / (count * (count - 1));
	if (unlikely(isinf(state->total.real) || isinf(state->total.squares)))
	{
		if (!isinf(before) && !isinf(value))
			float_overflow_error();
		state->total.squares = get_float8_nan();
	}
}

/* Neither is empty. */
static void
merge_averages(State *own, const State *other)
{
	float8 m = (float8) own->count;
	float8 n = (float8) other->count;
	float8 gap = own->total.real / m - other->total.real / n;

	own->total.real = float8_pl(own->total.real, other->total.real);
	own->total.squares =
		own->total.squares + other->total.squares + m * n * gap * gap / (m + n);
	if (isinf(own->total.squares))
		float_overflow_error();
}

/* values[i] belongs to the key in rows[i], and is a word or the bits of a float8. */
static pg_attribute_always_inline void
add_values_by(Operation operation, State *states, const Datum *ids, const int *rows,
			  const int64 *values, int count)
{
	for (int i = 0; i < count; i++)
	{
		State *state = &states[ids[rows[i]]];

		state->count++;
		if (operation == OP_SUM)
			state->total.sum += values[i];
		else if (operation == OP_AVG_FLOAT)
			add_to_average(state, DatumGetFloat8((Datum) values[i]));
		else if (operation != OP_COUNT)
			add_total(operation, &state->total, (Total){.word = values[i]});
	}
}

#define ADD_VALUES_BY(operation) \
	case operation: \
		add_values_by(operation, agg->states.data, ids, rows, values, count); \
		break

static void
add_values(FastAgg *agg, const Batch *batch, const int *rows, const int64 *values,
		   int count)
{
	const Datum *ids = batch->columns[batch->ncolumns - 1].values;

	switch (agg->recipe->operation)
	{
		ADD_VALUES_BY(OP_COUNT);
		ADD_VALUES_BY(OP_SUM);
		ADD_VALUES_BY(OP_MIN);
		ADD_VALUES_BY(OP_MAX);
		ADD_VALUES_BY(OP_OR);
		ADD_VALUES_BY(OP_AND);
		ADD_VALUES_BY(OP_SUM_FLOAT4);
		ADD_VALUES_BY(OP_SUM_FLOAT8);
		ADD_VALUES_BY(OP_AVG_FLOAT);
		ADD_VALUES_BY(OP_MIN_FLOAT);
		ADD_VALUES_BY(OP_MAX_FLOAT);
	}
}

static Datum
combine_numerics(Operation operation, Datum a, Datum b)
{
	return DirectFunctionCall2(operation == OP_SUM	 ? numeric_add
							   : operation == OP_MIN ? numeric_smaller
													 : numeric_larger,
							   a, b);
}

static Datum
rest_of(const FastAgg *agg, int id)
{
	return id < agg->nrests ? ((Datum *) agg->rests.data)[id] : 0;
}

static void
add_to_rest(FastAgg *agg, int id, Datum value)
{
	Datum *rests = array_reserve(&agg->rests, sizeof(Datum) * agg->nkeys);
	MemoryContext old = MemoryContextSwitchTo(agg->memory);
	Datum copy = PointerGetDatum(DatumGetNumericCopy(value));
	Datum before = rest_of(agg, id);

	for (; agg->nrests <= id; agg->nrests++)
		rests[agg->nrests] = 0;
	rests[id] = before ? combine_numerics(agg->recipe->operation, before, copy) : copy;
	if (before && before != rests[id])
		pfree(DatumGetPointer(before));
	if (copy != rests[id])
		pfree(DatumGetPointer(copy));
	MemoryContextSwitchTo(old);
}

/* Decodes a numeric, or leaves it to the rest and returns what changes no total. */
static int64
numeric_value(FastAgg *agg, int id, Datum numeric)
{
	int64 value;

	if (numeric_to_scaled(numeric, decimal_scale(agg->decimal), &value))
		return value;
	add_to_rest(agg, id, numeric);
	return agg->identity.word;
}

/* The batch has the argument, if there is one, and the key's number. */
static void
put_arguments(Sink *sink, const Batch *batch)
{
	FastAgg *agg = sink_owner(FastAgg, from_arguments, sink);
	const Datum *arguments = batch->columns[0].values;
	const Datum *ids = batch->columns[batch->ncolumns - 1].values;
	int rows[BATCH_ROWS];
	int64 values[BATCH_ROWS];
	int count;

	note_kernel(KERNEL_AGG_WORDS);
	select_all(rows, batch->nrows);
	count = select_not_null(&batch->columns[0], rows, batch->nrows);
	for (int i = 0; agg->recipe->operation != OP_COUNT && i < count; i++)
	{
		Datum argument = arguments[rows[i]];

		if (agg->decimal)
			values[i] = numeric_value(agg, DatumGetInt32(ids[rows[i]]), argument);
		else if (agg->input_type == FLOAT4OID)
			values[i] = (int64) Float8GetDatum(DatumGetFloat4(argument));
		else
			values[i] = (int64) argument;
	}
	add_values(agg, batch, rows, values, count);
}

static void
put_pairs(Sink *sink, const Batch *batch)
{
	FastAgg *agg = sink_owner(FastAgg, from_pairs, sink);
	int rows[BATCH_ROWS];
	int64 values[BATCH_ROWS];
	int count;

	select_all(rows, batch->nrows);
	count = decimal_select_not_null(agg->decimal, batch, rows, batch->nrows);
	if (!decimal_compute(agg->decimal, batch, rows, count, values))
	{
		sink_put(agg->projector, batch);
		return;
	}
	note_kernel(KERNEL_AGG_DECIMALS);
	add_values(agg, batch, rows, values, count);
}

static void
reset_states(Accumulator *accumulator)
{
	FastAgg *agg = (FastAgg *) accumulator;

	agg->nkeys = agg->nrests = 0;
}

static void
extend_states(Accumulator *accumulator, int nkeys)
{
	FastAgg *agg = (FastAgg *) accumulator;
	State *states = array_reserve(&agg->states, sizeof(State) * nkeys);

	for (int id = agg->nkeys; id < nkeys; id++)
		states[id] = (State){agg->identity, 0};
	agg->nkeys = nkeys;
}

/* A state is sent as its count, the total's two halves and the rest, as needed. */
static int
count_halves(const FastAgg *agg)
{
	Operation operation = agg->recipe->operation;

	if (operation == OP_SUM || operation == OP_AVG_FLOAT)
		return 2;
	return operation == OP_COUNT ? 0 : 1;
}

static void
send_state(Accumulator *accumulator, int id, Vector *state, int row)
{
	FastAgg *agg = (FastAgg *) accumulator;
	const State *own = (State *) agg->states.data + id;
	int nhalves = count_halves(agg);

	vector_set(&state[0], row, Int64GetDatum(own->count), false);
	for (int i = 0; i < nhalves; i++)
		vector_set(&state[1 + i], row, Int64GetDatum(own->total.halves[i]), false);
	if (agg->decimal)
		vector_set(&state[1 + nhalves], row, rest_of(agg, id), !rest_of(agg, id));
}

static inline void
merge_state(Operation operation, State *own, const State *other)
{
	if (other->count == 0)
		return;
	if (own->count == 0)
		own->total = other->total;
	else if (operation == OP_AVG_FLOAT)
		merge_averages(own, other);
	else
		add_total(operation, &own->total, other->total);
	own->count += other->count;
}

static void
merge_states(Accumulator *accumulator, const Vector *state, const int *ids, int first,
			 int end)
{
	FastAgg *agg = (FastAgg *) accumulator;
	int nhalves = count_halves(agg);

	for (int row = first; row < end; row++)
	{
		State other = {.count = DatumGetInt64(state[0].values[row])};

		for (int i = 0; i < nhalves; i++)
			other.total.halves[i] = DatumGetInt64(state[1 + i].values[row]);
		merge_state(agg->recipe->operation, (State *) agg->states.data + ids[row],
					&other);
		if (agg->decimal && !vector_is_null(&state[1 + nhalves], row))
			add_to_rest(agg, ids[row], state[1 + nhalves].values[row]);
	}
}

static Datum
numeric_result(const FastAgg *agg, int id, const State *state)
{
	Operation operation = agg->recipe->operation;
	Datum rest = rest_of(agg, id);
	Datum result;

	if (rest && operation != OP_SUM && state->total.word == agg->identity.word)
		return rest;
	result =
		scaled_to_numeric(operation == OP_SUM ? state->total.sum : state->total.word,
						  agg->decimal ? decimal_scale(agg->decimal) : 0);
	if (rest)
		result = combine_numerics(operation, result, rest);
	if (agg->recipe->averages)
		result = DirectFunctionCall2(numeric_div, result,
									 NumericGetDatum(int64_to_numeric(state->count)));
	return result;
}

static Datum
state_result(const FastAgg *agg, int id, const State *state)
{
	if (agg->result_type == NUMERICOID)
		return numeric_result(agg, id, state);
	if (agg->recipe->averages)
		return Float8GetDatum(state->total.real / (float8) state->count);
	if (agg->result_type == FLOAT4OID)
		return Float4GetDatum((float4) state->total.real);
	if (agg->recipe->operation != OP_SUM)
		return Int64GetDatum(state->total.word);
	if (state->total.sum != (int64) state->total.sum)
		ereport(ERROR, (errcode(ERRCODE_NUMERIC_VALUE_OUT_OF_RANGE),
						errmsg("bigint out of range")));
	return Int64GetDatum((int64) state->total.sum);
}

static void
finish_state(Accumulator *accumulator, int id, const Batch *keys, Vector *result,
			 int row)
{
	FastAgg *agg = (FastAgg *) accumulator;
	const State *state = (State *) agg->states.data + id;

	if (agg->recipe->operation == OP_COUNT)
		vector_set(result, row, Int64GetDatum(state->count), false);
	else if (state->count == 0)
		vector_set(result, row, 0, true);
	else
		vector_set(result, row, state_result(agg, id, state), false);
}

/* NaN sorts last, and only -0 leaves every sum as it is.  An average starts at 0. */
static Total
identity_of(const Recipe *recipe)
{
	switch (recipe->operation)
	{
		case OP_MIN:
			return (Total){.word = PG_INT64_MAX};
		case OP_MAX:
			return (Total){.word = PG_INT64_MIN};
		case OP_AND:
			return (Total){.word = -1};
		case OP_SUM_FLOAT4:
		case OP_SUM_FLOAT8:
			return (Total){.real = -0.0};
		case OP_MIN_FLOAT:
			return (Total){.real = get_float8_nan()};
		case OP_MAX_FLOAT:
			return (Total){.real = -get_float8_infinity()};
		default:
			return (Total){.sum = 0};
	}
}

static const Recipe *
find_recipe(const Aggref *call)
{
	for (int i = 0; i < lengthof(recipes); i++)
	{
		if (recipes[i].aggregate == call->aggfnoid)
			return &recipes[i];
	}
	return NULL;
}

/* A column never decodes to the identity of min or max, but a product could. */
static Decimal *
compile_argument(const Recipe *recipe, const Expr *argument)
{
	if (recipe->operation != OP_SUM && !IsA(argument, Var))
		return NULL;
	return compile_decimal(argument);
}

static List *
state_columns(const FastAgg *agg)
{
	List *columns = NIL;

	for (int i = 0; i <= count_halves(agg); i++)
		columns = lappend(columns, make_column("word", INT8OID, -1, InvalidOid));
	if (agg->decimal)
		columns = lappend(columns, make_column("rest", NUMERICOID, -1, InvalidOid));
	return columns;
}

Accumulator *
make_fast_accumulator(const Aggref *call, const List *columns, StateMemory *memory)
{
	const Recipe *recipe = find_recipe(call);
	Expr *argument = call->args ? linitial_node(TargetEntry, call->args)->expr : NULL;
	FastAgg *agg;

	if (recipe == NULL)
		return NULL;
	agg = palloc(sizeof(FastAgg));
	*agg = (FastAgg){.base = {.state_size = sizeof(State),
							  .reset = reset_states,
							  .extend = extend_states,
							  .merge = merge_states,
							  .send = send_state,
							  .finish = finish_state},
					 .recipe = recipe,
					 .input_type =
						 getBaseType(argument ? exprType((Node *) argument) : INT4OID),
					 .result_type = call->aggtype,
					 .identity = identity_of(recipe),
					 .states = make_array(),
					 .from_arguments = {put_arguments},
					 .from_pairs = {put_pairs},
					 .rests = make_array(),
					 .memory = state_context(memory)};
	if (argument && agg->input_type == NUMERICOID && recipe->operation != OP_COUNT &&
		(agg->decimal = compile_argument(recipe, argument)) == NULL)
		return NULL;
	agg->projector = project_arguments(call, columns, &agg->from_arguments);
	agg->base.input = agg->decimal ? &agg->from_pairs : agg->projector;
	agg->base.state_columns = state_columns(agg);
	return &agg->base;
}
