/*
 * agg_fast.c
 *	  Tight loops for the common aggregates of numbers, dates and times.
 *
 * They call no function and allocate nothing for a row.  Numerics are added as
 * decimals, at the largest scale that has come.  One that does not fit, such as NaN, is
 * kept apart in "rest", with PostgreSQL's own arithmetic.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "common/int.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/float.h"
#include "utils/fmgroids.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/numeric.h"

#include "exec/reduce/accumulate.h"
#include "exec/vector/decimal.h"
#include "exec/vector/store.h"

/* A sent count has the scale and the display scale in its two highest bytes. */
#define COUNT_BITS 48

#define NONE_YET (-1)
#define MIXED (-2)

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
	bool takes_float4;
	Oid result_type;
	Total identity;
	Array states;
	int nkeys;

	Sink input;
	Evaluator *evaluator;
	List *filter;	   /* of Formula */
	Formula *argument; /* or NULL */

	/* The remainder is for numerics. */
	bool is_decimal;
	int scale;		  /* of all totals */
	int common_shown; /* the display scale of all values, NONE_YET or MIXED */
	Array shown;	  /* if they are mixed, each key's largest */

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

static pg_attribute_always_inline void
add_values_by(Operation operation, State *states, const Datum *ids, const int *rows,
			  Values values, int count)
{
	for (int i = 0; i < count; i++)
	{
		State *state = &states[ids[rows[i]]];
		int64 word = operation == OP_COUNT ? 0 : word_at(&values, rows[i]);

		state->count++;
		if (operation == OP_SUM)
			state->total.sum += word;
		else if (operation == OP_AVG_FLOAT)
			add_to_average(state, DatumGetFloat8((Datum) word));
		else if (operation != OP_COUNT)
			add_total(operation, &state->total, (Total){.word = word});
	}
}

#define ADD_VALUES_BY(operation) \
	case operation: \
		add_values_by(operation, agg->states.data, ids, rows, *values, count); \
		break

/* A float's word is a float8. */
static void
add_values(FastAgg *agg, const Datum *ids, const int *rows, const Values *values,
		   int count)
{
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
	Datum before = rest_of(agg, id);
	Datum after =
		before ? combine_numerics(agg->recipe->operation, before, value) : value;

	for (; agg->nrests <= id; agg->nrests++)
		rests[agg->nrests] = 0;
	rests[id] = after == value ? PointerGetDatum(DatumGetNumericCopy(value)) : after;
	if (before && before != rests[id])
		pfree(DatumGetPointer(before));
	MemoryContextSwitchTo(old);
}

static inline int
shown_of(const FastAgg *agg, int id)
{
	return agg->common_shown == MIXED ? ((uint8 *) agg->shown.data)[id]
									  : Max(agg->common_shown, 0);
}

/* Gives each key a display scale of its own, and returns those. */
static uint8 *
mix_shown(FastAgg *agg)
{
	const State *states = agg->states.data;
	uint8 *shown = array_reserve(&agg->shown, agg->nkeys);

	for (int id = 0; agg->common_shown != MIXED && id < agg->nkeys; id++)
		shown[id] = states[id].count > 0 ? shown_of(agg, id) : 0;
	agg->common_shown = MIXED;
	return shown;
}

/* If so, values with that display scale can be added with no more said. */
static inline bool
shares_shown(FastAgg *agg, int shown)
{
	if (agg->common_shown == NONE_YET)
		agg->common_shown = shown;
	return agg->common_shown == shown;
}

static inline void
raise_shown(uint8 *shown, int least)
{
	if (unlikely(*shown < least))
		*shown = least;
}

/* A minimum or maximum keeps its identity if all its values have gone to the rest. */
static inline bool
has_total(const FastAgg *agg, Total total)
{
	return agg->recipe->operation == OP_SUM || total.word != agg->identity.word;
}

static inline int128
total_value(const FastAgg *agg, Total total)
{
	return agg->recipe->operation == OP_SUM ? total.sum : total.word;
}

/* Brings a total of the key's to the aggregate's scale, or moves it to the rest. */
static Total
rescale_total(FastAgg *agg, int id, Total total, int scale)
{
	int128 value = total_value(agg, total);
	int64 word;
	Datum numeric;

	if (scale == agg->scale || !has_total(agg, total))
		return total;
	if (value == (int64) value &&
		!pg_mul_s64_overflow((int64) value, powers_of_ten[agg->scale - scale], &word))
		return agg->recipe->operation == OP_SUM ? (Total){.sum = word}
												: (Total){.word = word};
	numeric = decimal_to_numeric(value, scale, shown_of(agg, id));
	add_to_rest(agg, id, numeric);
	pfree(DatumGetPointer(numeric));
	return agg->identity;
}

static void
raise_scale(FastAgg *agg, int scale)
{
	State *states = agg->states.data;
	int old = agg->scale;

	agg->scale = Max(old, scale);
	for (int id = 0; scale > old && id < agg->nkeys; id++)
	{
		CHECK_FOR_INTERRUPTS();
		states[id].total = rescale_total(agg, id, states[id].total, old);
	}
}

/* Returns false if it has added nothing, since they do not fit the scale. */
static bool
add_decimals(FastAgg *agg, const Datum *ids, const int *rows, Values *values, int count)
{
	raise_scale(agg, values->scale);
	if (!rescale_values(values, agg->scale, rows, count))
		return false;
	if (values->shown_mask != 0 || !shares_shown(agg, shown_at(values, 0)))
	{
		const Values own = *values;
		uint8 *shown = mix_shown(agg);

		for (int i = 0; i < count; i++)
			raise_shown(&shown[ids[rows[i]]], shown_at(&own, rows[i]));
	}
	note_kernel(KERNEL_AGG_DECIMALS);
	add_values(agg, ids, rows, values, count);
	return true;
}

/* The key's count must not have it yet, unless a sent state brought it. */
static void
add_numeric(FastAgg *agg, int id, Datum numeric)
{
	Total *total = &((State *) agg->states.data)[id].total;
	uint8 *shown = mix_shown(agg);
	Decimal decimal;
	Datum flat;

	if (numeric_to_decimal(numeric, agg->scale, &decimal))
	{
		raise_scale(agg, decimal.scale);
		raise_shown(&shown[id], decimal.shown);
		add_total(agg->recipe->operation, total,
				  agg->recipe->operation == OP_SUM ? (Total){.sum = decimal.word}
												   : (Total){.word = decimal.word});
		return;
	}
	flat = NumericGetDatum(DatumGetNumeric(numeric));
	add_to_rest(agg, id, flat);
	if (flat != numeric)
		pfree(DatumGetPointer(flat));
}

/* For numerics, and for counting anything else that is passed by reference. */
static void
add_declined(FastAgg *agg, const Batch *batch, const Datum *ids, const int *rows,
			 int count)
{
	for (int i = 0; i < count; i++)
	{
		NullableDatum value = formula_interpret(agg->argument, batch, rows[i]);
		int id = DatumGetInt32(ids[rows[i]]);

		if (agg->is_decimal && !value.isnull)
			add_numeric(agg, id, value.value);
		((State *) agg->states.data)[id].count += !value.isnull;
	}
}

static void
add_arguments(FastAgg *agg, const Batch *batch, const Datum *ids, const int *rows,
			  int count)
{
	Values values = empty_values(agg->evaluator);
	int known[BATCH_ROWS];
	int nknown = formula_compute(
		agg->argument, batch, memcpy(known, rows, sizeof(int) * count), count, &values);

	if (nknown > 0 && agg->takes_float4)
		widen_floats(&values, known, nknown);
	if (nknown > 0 && !agg->is_decimal)
		add_values(agg, ids, known, &values, nknown);
	else if (nknown == DECLINED ||
			 (nknown > 0 && !add_decimals(agg, ids, known, &values, nknown)))
		add_declined(agg, batch, ids, rows, count);
	free_values(&values);
}

static void
put_pairs(Sink *sink, const Batch *batch)
{
	FastAgg *agg = sink_owner(FastAgg, input, sink);
	const Datum *ids = batch->columns[batch->ncolumns - 1].values;
	int rows[BATCH_ROWS];
	int count;

	if (!agg->is_decimal)
		note_kernel(KERNEL_AGG_WORDS);
	select_all(rows, batch->nrows);
	count = select_by_conjuncts(agg->filter, batch, rows, batch->nrows);
	if (agg->argument)
		add_arguments(agg, batch, ids, rows, count);
	else
		add_values_by(OP_COUNT, agg->states.data, ids, rows, (Values){0}, count);
}

static void
reset_states(Accumulator *accumulator)
{
	FastAgg *agg = (FastAgg *) accumulator;

	agg->nkeys = agg->nrests = agg->scale = 0;
	agg->common_shown = NONE_YET;
}

static void
extend_states(Accumulator *accumulator, int nkeys)
{
	FastAgg *agg = (FastAgg *) accumulator;
	State *states = array_reserve(&agg->states, sizeof(State) * nkeys);

	for (int id = agg->nkeys; id < nkeys; id++)
		states[id] = (State){agg->identity, 0};
	if (agg->common_shown == MIXED)
		memset((uint8 *) array_reserve(&agg->shown, nkeys) + agg->nkeys, 0,
			   nkeys - agg->nkeys);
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
	int64 scales = agg->scale << BITS_PER_BYTE | shown_of(agg, id);

	vector_set(&state[0], row, Int64GetDatum(scales << COUNT_BITS | own->count), false);
	for (int i = 0; i < nhalves; i++)
		vector_set(&state[1 + i], row, Int64GetDatum(own->total.halves[i]), false);
	if (agg->is_decimal)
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

/* Takes the scales out of a sent state's count, and brings it to ours. */
static inline void
receive_decimal(FastAgg *agg, int id, State *sent)
{
	int shown = (uint8) (sent->count >> COUNT_BITS);
	int scale = (int) (sent->count >> COUNT_BITS >> BITS_PER_BYTE);

	sent->count &= (INT64CONST(1) << COUNT_BITS) - 1;
	if (sent->count > 0 && !shares_shown(agg, shown))
		raise_shown(&mix_shown(agg)[id], shown);
	if (likely(scale == agg->scale))
		return;
	raise_scale(agg, scale);
	sent->total = rescale_total(agg, id, sent->total, scale);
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
		if (agg->is_decimal)
			receive_decimal(agg, ids[row], &other);
		merge_state(agg->recipe->operation, (State *) agg->states.data + ids[row],
					&other);
		if (agg->is_decimal && !vector_is_null(&state[1 + nhalves], row))
			add_numeric(agg, ids[row], state[1 + nhalves].values[row]);
	}
}

static Datum
numeric_result(const FastAgg *agg, int id, const State *state)
{
	Operation operation = agg->recipe->operation;
	Datum rest = rest_of(agg, id);
	Datum result;

	if (rest && !has_total(agg, state->total))
		return rest;
	result = decimal_to_numeric(total_value(agg, state->total), agg->scale,
								shown_of(agg, id));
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

/*
 * Which of 1.0 and 1.00 is the minimum depends on their order.  And a column never
 * decodes to the identity of min or max, but a product could.
 */
static bool
suits_decimals(const Recipe *recipe, const Expr *argument)
{
	return recipe->operation == OP_SUM ||
		   (IsA(argument, Var) && ((const Var *) argument)->vartypmod >= 0);
}

static List *
state_columns(const FastAgg *agg)
{
	List *columns = NIL;

	for (int i = 0; i <= count_halves(agg); i++)
		columns = lappend(columns, make_column("word", INT8OID, -1, InvalidOid));
	if (agg->is_decimal)
		columns = lappend(columns, make_column("rest", NUMERICOID, -1, InvalidOid));
	return columns;
}

bool
has_fast_accumulator(const Aggref *call)
{
	return find_recipe(call) != NULL;
}

Accumulator *
make_fast_accumulator(const Aggref *call, Evaluator *evaluator, StateMemory *memory)
{
	const Recipe *recipe = find_recipe(call);
	Expr *argument = call->args ? linitial_node(TargetEntry, call->args)->expr : NULL;
	bool counts = recipe && recipe->operation == OP_COUNT;
	Oid type = argument ? getBaseType(exprType((Node *) argument)) : InvalidOid;
	bool is_decimal = type == NUMERICOID && !counts;
	FastAgg *agg;

	if (recipe == NULL || (is_decimal && !suits_decimals(recipe, argument)))
		return NULL;
	agg = palloc(sizeof(FastAgg));
	*agg = (FastAgg){
		.base = {.input = &agg->input,
				 .state_size = sizeof(State) + is_decimal,
				 .reset = reset_states,
				 .extend = extend_states,
				 .merge = merge_states,
				 .send = send_state,
				 .finish = finish_state},
		.recipe = recipe,
		.takes_float4 = type == FLOAT4OID && !counts,
		.result_type = call->aggtype,
		.identity = identity_of(recipe),
		.states = make_array(),
		.input = {put_pairs},
		.evaluator = evaluator,
		.filter = compile_conjuncts(evaluator, make_ands_implicit(call->aggfilter)),
		.is_decimal = is_decimal,
		.common_shown = NONE_YET,
		.shown = make_array(),
		.rests = make_array(),
		.memory = state_context(memory)};
	if (argument)
		agg->argument = compile_formula(evaluator, argument, is_decimal);
	agg->base.state_columns = state_columns(agg);
	return &agg->base;
}
