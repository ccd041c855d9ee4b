/*
 * transition.c
 *	  An aggregate's own functions, called as PostgreSQL's Agg node calls them.
 *
 * The functions find their memory context and their Aggref through the AggState
 * that they are called with, so we make one with just those fields.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "executor/execExpr.h"
#include "miscadmin.h"
#include "parser/parse_agg.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/expandeddatum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/regproc.h"
#include "utils/syscache.h"

#include "exec/reduce/transition.h"
#include "machine/machine.h"
#include "machine/aggregate.h"

StateMemory *
make_state_memory(void)
{
	StateMemory *memory = palloc(sizeof(StateMemory));

	memory->states = CreateStandaloneExprContext();
	memory->temporary = CreateStandaloneExprContext();

	/* Blocks stay small, so that the memory allocated is close to that in use. */
	MemoryContextDelete(state_context(memory));
	memory->states->ecxt_per_tuple_memory = AllocSetContextCreate(
		CurrentMemoryContext, "dsquery aggregate states", PARTITION_CONTEXT_SIZES);
	return memory;
}

/* Ends all states, and runs the callbacks that they registered. */
void
reset_state_memory(StateMemory *memory)
{
	ReScanExprContext(memory->states);
}

static AggState *
make_call_context(const Aggref *call, Oid state_type, const StateMemory *memory)
{
	AggState *context = makeNode(AggState);
	AggStatePerTrans transition = palloc0(sizeof(AggStatePerTransData));

	transition->aggref = memcpy(palloc(sizeof(Aggref)), call, sizeof(Aggref));
	transition->aggref->aggtranstype = state_type;
	get_typlenbyval(state_type, &transition->transtypeLen, &transition->transtypeByVal);
	context->curpertrans = transition;
	context->curaggcontext = memory->states;
	context->tmpcontext = memory->temporary;
	return context;
}

static Oid
function_owner(Oid function)
{
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	Oid owner;

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for function %u", function);
	owner = ((Form_pg_proc) GETSTRUCT(tuple))->proowner;
	ReleaseSysCache(tuple);
	return owner;
}

/* It is the aggregate's owner who must be allowed to call its parts. */
static FunctionCallInfo
prepare_call(const AggFunctions *functions, Expr *expr)
{
	const Aggref *aggregate = functions->context->curpertrans->aggref;
	Oid function = castNode(FuncExpr, expr)->funcid;
	int nargs = list_length(castNode(FuncExpr, expr)->args);
	AclResult result =
		function_aclcheck(function, function_owner(aggregate->aggfnoid), ACL_EXECUTE);
	FmgrInfo *info = palloc(sizeof(FmgrInfo));
	FunctionCallInfo call = palloc(SizeForFunctionCallInfo(nargs));

	if (result != ACLCHECK_OK)
		aclcheck_error(result, OBJECT_FUNCTION, get_func_name(function));
	InvokeFunctionExecuteHook(function);
	fmgr_info(function, info);
	fmgr_info_set_expr((Node *) expr, info);
	InitFunctionCallInfoData(*call, info, nargs, aggregate->inputcollid,
							 (Node *) functions->context, NULL);
	for (int i = 0; i < nargs; i++)
		call->args[i] = (NullableDatum){0, true};
	return call;
}

/*
 * With no initial state, a strict function's first input becomes the state.  The
 * function may have been made strict since CREATE AGGREGATE checked that.
 */
static void
check_first_input(const AggFunctions *functions, const Aggref *call, const Oid *types)
{
	if (functions->advance->flinfo->fn_strict && functions->initial.isnull &&
		(functions->ninputs == 0 ||
		 !IsBinaryCoercible(types[0], functions->state_type)))
		ereport(ERROR,
				(errcode(ERRCODE_INVALID_FUNCTION_DEFINITION),
				 errmsg("aggregate %s cannot take its first input as its state",
						format_procedure(call->aggfnoid)),
				 errdetail("Its transition function is strict, it has no initial "
						   "condition, and its input is not of the state's type.")));
}

static void
prepare_folding(AggFunctions *functions, const Aggref *call, Form_pg_aggregate form)
{
	Oid types[FUNC_MAX_ARGS];
	int nargs = get_aggregate_argtypes((Aggref *) call, types);
	int ndirect = list_length(call->aggdirectargs);
	Expr *expr;

	functions->ninputs = nargs - ndirect;
	build_aggregate_transfn_expr(types, nargs, ndirect, call->aggvariadic,
								 functions->state_type, call->inputcollid,
								 form->aggtransfn, InvalidOid, &expr, NULL);
	functions->advance = prepare_call(functions, expr);
	check_first_input(functions, call, types + ndirect);
	if (!OidIsValid(form->aggfinalfn))
		return;
	build_aggregate_finalfn_expr(types, 1 + (form->aggfinalextra ? nargs : ndirect),
								 functions->state_type, call->aggtype,
								 call->inputcollid, form->aggfinalfn, &expr);
	functions->final = prepare_call(functions, expr);
}

static void
prepare_merging(AggFunctions *functions, const Aggref *call, Form_pg_aggregate form)
{
	Expr *expr;

	build_aggregate_transfn_expr(&functions->state_type, 1, 0, call->aggvariadic,
								 functions->state_type, call->inputcollid,
								 form->aggcombinefn, InvalidOid, &expr, NULL);
	functions->combine = prepare_call(functions, expr);
	if (functions->state_type != INTERNALOID)
		return;
	if (functions->combine->flinfo->fn_strict)
		ereport(
			ERROR,
			(errcode(ERRCODE_INVALID_FUNCTION_DEFINITION),
			 errmsg("aggregate %s cannot combine internal states by a strict function",
					format_procedure(call->aggfnoid))));
	build_aggregate_serialfn_expr(form->aggserialfn, &expr);
	functions->serialize = prepare_call(functions, expr);
	build_aggregate_deserialfn_expr(form->aggdeserialfn, &expr);
	functions->deserialize = prepare_call(functions, expr);
}

static NullableDatum
initial_state(HeapTuple tuple, Oid type)
{
	NullableDatum initial;
	Datum literal =
		SysCacheGetAttr(AGGFNOID, tuple, Anum_pg_aggregate_agginitval, &initial.isnull);
	Oid input;
	Oid parameter;

	initial.value = 0;
	if (initial.isnull)
		return initial;
	getTypeInputInfo(type, &input, &parameter);
	initial.value =
		OidInputFunctionCall(input, TextDatumGetCString(literal), parameter, -1);
	return initial;
}

AggFunctions *
find_agg_functions(const Aggref *call, bool combines, StateMemory *memory)
{
	AggFunctions *functions = palloc0(sizeof(AggFunctions));
	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(call->aggfnoid));

	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for aggregate %u", call->aggfnoid);
	functions->state_type = aggregate_state_type(call);
	functions->context = make_call_context(call, functions->state_type, memory);
	functions->initial = initial_state(tuple, functions->state_type);
	get_typlenbyval(call->aggtype, &functions->result.length,
					&functions->result.by_value);
	prepare_folding(functions, call, (Form_pg_aggregate) GETSTRUCT(tuple));
	if (combines)
		prepare_merging(functions, call, (Form_pg_aggregate) GETSTRUCT(tuple));
	ReleaseSysCache(tuple);
	return functions;
}

static Storage
state_storage(const AggFunctions *functions)
{
	AggStatePerTrans transition = functions->context->curpertrans;

	return (Storage){transition->transtypeLen, transition->transtypeByVal};
}

static NullableDatum
copy_state(const AggFunctions *functions, NullableDatum value)
{
	Storage storage = state_storage(functions);

	value.value =
		value.isnull ? 0 : datumCopy(value.value, storage.by_value, storage.length);
	return value;
}

static void
set_state(AggFunctions *functions, Transition *state, NullableDatum value)
{
	MemoryContext old =
		MemoryContextSwitchTo(functions->context->curaggcontext->ecxt_per_tuple_memory);

	state->value = copy_state(functions, value).value;
	state->is_null = state->awaits_value = value.isnull;
	state->is_begun = true;
	MemoryContextSwitchTo(old);
}

/* Deals with a row for which a strict function is not to be called. */
static bool
skips_call(AggFunctions *functions, FunctionCallInfo call, Transition *state)
{
	if (!call->flinfo->fn_strict)
		return false;
	for (int i = 1; i < call->nargs; i++)
	{
		if (call->args[i].isnull)
			return true;
	}
	if (!state->awaits_value)
		return state->is_null;
	set_state(functions, state, call->args[1]);
	return true;
}

static NullableDatum
invoke(FunctionCallInfo call)
{
	Datum value;

	call->isnull = false;
	value = FunctionCallInvoke(call);
	return (NullableDatum){value, call->isnull};
}

/* The caller has switched to the memory of a row. */
static void
update(AggFunctions *functions, FunctionCallInfo call, Transition *state)
{
	AggState *context = functions->context;
	NullableDatum next;

	if (!state->is_begun)
		set_state(functions, state, functions->initial);
	if (skips_call(functions, call, state))
		return;
	call->args[0] = (NullableDatum){state->value, state->is_null};
	next = invoke(call);
	if (!context->curpertrans->transtypeByVal && next.value != state->value)
		next.value = ExecAggCopyTransValue(context, context->curpertrans, next.value,
										   next.isnull, state->value, state->is_null);
	state->value = next.value;
	state->is_null = next.isnull;
	state->awaits_value &= next.isnull;
}

static MemoryContext
begin_row(AggFunctions *functions)
{
	CHECK_FOR_INTERRUPTS();
	ResetExprContext(functions->context->tmpcontext);
	return MemoryContextSwitchTo(functions->context->tmpcontext->ecxt_per_tuple_memory);
}

void
transition_advance(AggFunctions *functions, Transition *state)
{
	MemoryContext old = begin_row(functions);

	update(functions, functions->advance, state);
	state->has_inputs = true;
	MemoryContextSwitchTo(old);
}

/* Calls a serial or deserial function, if there is one to call. */
static NullableDatum
convert(FunctionCallInfo call, NullableDatum value)
{
	if (call == NULL || (call->flinfo->fn_strict && value.isnull))
		return value;
	call->args[0] = value;
	if (call->nargs > 1)
		call->args[1] = (NullableDatum){0, false};
	return invoke(call);
}

static void
combine(AggFunctions *functions, Transition *state, NullableDatum sent)
{
	functions->combine->args[1] = convert(functions->deserialize, sent);
	update(functions, functions->combine, state);
}

/*
 * SQL combines partial states into a fresh one, never into one that has had inputs.
 * So such a state becomes one more partial state.
 */
void
transition_merge(AggFunctions *functions, Transition *state, NullableDatum sent)
{
	MemoryContext old = begin_row(functions);

	if (state->has_inputs)
	{
		NullableDatum own = transition_send(functions, state);

		*state = (Transition){0};
		combine(functions, state, own);
	}
	combine(functions, state, sent);
	MemoryContextSwitchTo(old);
}

/* Takes up a state where it was sent, as if it had never left. */
void
transition_resume(AggFunctions *functions, Transition *state, NullableDatum sent,
				  bool awaits_value)
{
	Assert(!state->is_begun);
	set_state(functions, state, sent);
	state->awaits_value = awaits_value;
}

/*
 * A final function may change its argument, so it never gets the initial state itself.
 */
static NullableDatum
read_only(const AggFunctions *functions, const Transition *state)
{
	if (!state->is_begun)
		return copy_state(functions, functions->initial);
	return (NullableDatum){MakeExpandedObjectReadOnly(state->value, state->is_null,
													  state_storage(functions).length),
						   state->is_null};
}

/* As a Vector must have it, and no longer part of any state. */
static NullableDatum
detach(NullableDatum field, Storage storage)
{
	if (!field.isnull)
		field.value = storage.by_value ? canonical_word(field.value, storage.length)
									   : copy_flat(field.value, storage.length);
	return field;
}

NullableDatum
transition_send(AggFunctions *functions, Transition *state)
{
	if (functions->serialize)
		return convert(functions->serialize, read_only(functions, state));
	return detach(read_only(functions, state), state_storage(functions));
}

NullableDatum
transition_finish(AggFunctions *functions, Transition *state)
{
	FunctionCallInfo call = functions->final;

	if (call == NULL)
		return detach(read_only(functions, state), functions->result);
	call->args[0] = read_only(functions, state);
	for (int i = 0; call->flinfo->fn_strict && i < call->nargs; i++)
	{
		if (call->args[i].isnull)
			return (NullableDatum){0, true};
	}
	return detach(invoke(call), functions->result);
}
