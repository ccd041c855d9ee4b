/*
 * dsquery_test.c
 *	  Runs Programs that no query compiles to, to show that machines are data.
 *
 * This library has its own copy of the compiler and the executor.  Its workers
 * enter the installed dsquery library, which knows only the bytes it is sent.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "funcapi.h"
#include "utils/builtins.h"

#include "bind/bind.h"
#include "compat.h"
#include "exec/exec.h"
#include "plan/plan.h"

PG_MODULE_MAGIC;

SQL_FUNCTION(example_4);
SQL_FUNCTION(redirected);

/* The states of Example 4's reducer. */
enum
{
	NO_SERVER,
	ONE_SERVER,
	MANY_SERVERS
};

static Rule *
add_rule(TransitionSystem *system, int from, int to)
{
	Rule *rule = make_rule(from, 0, to);

	system->rules = lappend(system->rules, rule);
	return rule;
}

/* Keeps the first server in the register, and waits for another. */
static void
watch_for_second_server(TransitionSystem *system, Column *server)
{
	Assignment *store = palloc(sizeof(Assignment));
	Test *differs = palloc(sizeof(Test));

	*store = (Assignment){0, *make_term(TERM_VALUE, 0)};
	*differs = (Test){TEST_DIFFER, *make_term(TERM_VALUE, 0),
					  *make_term(TERM_REGISTER, 0), NO_FAMILY};
	system->states = list_make3("q0", "q1", "q2");
	system->registers = list_make1(server);
	add_rule(system, NO_SERVER, ONE_SERVER)->assignments = list_make1(store);
	add_rule(system, ONE_SERVER, MANY_SERVERS)->tests = list_make1(differs);
}

/* The values that more than one server stores. */
static Stream *
shared_values(Stream *stored)
{
	List *value = list_make1(column_at(stored->columns, 0));
	Column *server = column_at(stored->columns, 1);
	Reducer *reducer = make_reducer(REDUCER_AUTOMATON, "blank", value);
	int label = reducer_add_label(reducer, "blank", list_make1(server));

	reducer_add_mapper(reducer, label, stored, list_make1_int(0), list_make1_int(1));
	watch_for_second_server(&reducer->automaton.system, server);
	reducer->automaton.finals =
		list_make1(make_final(MANY_SERVERS, 0, make_terms(TERM_KEY, 1)));
	return reducer_add_output(reducer, "ndisj", value, stored->rows);
}

/* Accepts if the stream has a row. */
static Acceptor *
any_row(Stream *input)
{
	Acceptor *acceptor = make_reducer(REDUCER_AUTOMATON, "agg", NIL);
	int label = reducer_add_label(acceptor, "ndisj", NIL);

	acceptor->total = true;
	reducer_add_mapper(acceptor, label, input, NIL, NIL);
	acceptor->automaton.system.states = list_make2("reject", "accept");
	add_rule(&acceptor->automaton.system, 0, 1);
	acceptor->automaton.finals = list_make1(make_final(1, 0, NIL));
	reducer_add_output(acceptor, "accept", NIL, 1);
	return acceptor;
}

/* What the workers, not the leader, did for a reducer. */
static ReducerCounters
workers_share(const RunCounters *counters, const Reducer *reducer)
{
	ReducerCounters share = {0};

	for (int worker = 1; worker <= counters->workers_launched; worker++)
	{
		share.reduced += counters->processes[worker].reducers[reducer->id].reduced;
		share.emitted += counters->processes[worker].reducers[reducer->id].emitted;
	}
	return share;
}

static Datum
example_4_result(FunctionCallInfo fcinfo, Program *program, const Reducer *reducer)
{
	Run *run = run_program(program, &(RunOptions){.disabled = SHORTCUT_STOPPED_EARLY});
	const RunCounters *counters = run_counters(run);
	ReducerCounters share = workers_share(counters, reducer);
	Datum values[] = {BoolGetDatum(counters->rows > 0),
					  Int32GetDatum(program_round_count(program)),
					  Int32GetDatum(counters->workers_launched),
					  Int64GetDatum(share.reduced), Int64GetDatum(share.emitted)};
	bool nulls[lengthof(values)] = {0};
	TupleDesc columns;

	run_end(run);
	get_call_result_type(fcinfo, NULL, &columns);
	return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(columns), values, nulls));
}

/* INTERSECT: does a table of (value, server) have a value on two servers? */
Datum
example_4(PG_FUNCTION_ARGS)
{
	Stream *shared = shared_values(plan_leaf(PG_GETARG_OID(0), list_make2_int(1, 2)));
	Program program = {.acceptor = any_row(shared)};

	program.result = linitial(program.acceptor->outputs);
	program_finish(&program);
	return example_4_result(fcinfo, &program, shared->reducer);
}

/* The transition from the start state on the label that a table's rows bear. */
static Rule *
first_transition(Reducer *reducer, Oid table)
{
	ListCell *m, *r;

	foreach(m, reducer->mappers)
	{
		Mapper *mapper = lfirst(m);

		foreach(r, reducer->automaton.system.rules)
		{
			Rule *rule = lfirst(r);

			if (rule->from == 0 && rule->label == mapper->label &&
				mapper->input->leaf && mapper->input->leaf->relid == table)
				return rule;
		}
	}
	elog(ERROR, "no transition from the start state reads table %u", table);
}

/*
 * Runs a query of one automaton, whose first transition on one table's rows now
 * leads where that on another's does.
 */
Datum
redirected(PG_FUNCTION_ARGS)
{
	ReturnSetInfo *result = (ReturnSetInfo *) fcinfo->resultinfo;
	BoundQuery *query = bind_query(&(QueryText){text_to_cstring(PG_GETARG_TEXT_PP(0))});
	Program *program = plan_query(query, &(PlanSettings){.model = MODEL_DSA});
	Reducer *reducer = llast(program->reducers);
	Datum *values = palloc(sizeof(Datum) * list_length(query->columns));
	bool *nulls = palloc(sizeof(bool) * list_length(query->columns));
	Run *run;

	first_transition(reducer, PG_GETARG_OID(1))->to =
		first_transition(reducer, PG_GETARG_OID(2))->to;

	InitMaterializedSRF(fcinfo, MAT_SRF_USE_EXPECTED_DESC);
	run = run_program(program, &(RunOptions){0});
	while (run_next_row(run, values, nulls))
		tuplestore_putvalues(result->setResult, result->setDesc, values, nulls);
	run_end(run);
	return (Datum) 0;
}
