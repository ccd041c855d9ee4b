/*
 * invariants.c
 *	  Breaks trees, Programs and teams, to show that the checks notice.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"

#include "bind/bind.h"
#include "compat.h"
#include "exec/shuffle/team.h"
#include "machine/verify.h"
#include "plan/plan.h"
#include "rel/verify.h"

SQL_FUNCTION(break_tree);
SQL_FUNCTION(break_program);
SQL_FUNCTION(meet);

static BoundQuery *
bind_first_text(FunctionCallInfo fcinfo)
{
	return bind_query(&(QueryText){text_to_cstring(PG_GETARG_TEXT_PP(0))});
}

static bool
is_asked(FunctionCallInfo fcinfo, const char *damage)
{
	return strcmp(text_to_cstring(PG_GETARG_TEXT_PP(1)), damage) == 0;
}

/* Damages the topmost join of a query, and checks the tree. */
Datum
break_tree(PG_FUNCTION_ARGS)
{
	BoundQuery *query = bind_first_text(fcinfo);
	Rel *join = query->root;
	RelJoin *payload;

	while (join->kind != REL_JOIN)
		join = only_input(join);
	payload = as_join(join);
	if (is_asked(fcinfo, "lose an input"))
		join->inputs = list_make1(left_input(join));
	else if (is_asked(fcinfo, "swap the inputs"))
		join->inputs = list_make2(right_input(join), left_input(join));
	else if (is_asked(fcinfo, "shift the condition"))
		payload->condition = shift_columns(payload->condition, 0, 10);
	else if (is_asked(fcinfo, "test a number"))
		payload->condition = linitial(payload->targets);
	else if (is_asked(fcinfo, "lose a target"))
		payload->targets = list_delete_last(payload->targets);
	else if (is_asked(fcinfo, "make a semijoin"))
		payload->type = JOIN_SEMI;
	verify_tree(query->root, query->columns, "the damage");
	PG_RETURN_VOID();
}

/* Damages the last reducer of a query, an automaton, and checks the Program. */
Datum
break_program(PG_FUNCTION_ARGS)
{
	Program *program = plan_query(bind_first_text(fcinfo), &(PlanSettings){0});
	Reducer *reducer = llast(program->reducers);
	Mapper *mapper = linitial(reducer->mappers);
	Final *final = linitial(reducer_finals(reducer));

	if (is_asked(fcinfo, "shift the key"))
		linitial_int(mapper->key) += 10;
	else if (is_asked(fcinfo, "retype the key"))
		reducer->key = list_make1(make_column("key", TEXTOID, -1, InvalidOid));
	else if (is_asked(fcinfo, "invent a label"))
		mapper->label = list_length(reducer->labels);
	else if (is_asked(fcinfo, "invent a state"))
		final->state = list_length(reducer_system(reducer)->states);
	else if (is_asked(fcinfo, "emit a register"))
		final->emit.terms = make_terms(TERM_REGISTER, 1);
	else if (is_asked(fcinfo, "read its own output"))
		mapper->input = linitial(reducer->outputs);
	verify_program(program);
	PG_RETURN_VOID();
}

/*
 * One process meets after mapping for shuffle 1, and then another comes: from mapping,
 * from reading or (for NULL) from the run's end; for some shuffle; having used so many
 * shared words.  The barrier has one member, so neither waits.
 */
Datum
meet(PG_FUNCTION_ARGS)
{
	Meeting meeting;
	Team first = {.process = 0, .meeting = &meeting};
	Team second = {
		.process = 1, .meeting = &meeting, .nwords_used = PG_GETARG_INT32(2)};

	meeting_init(&meeting);
	BarrierAttach(&meeting.barrier);
	team_wait(&first, PHASE_MAP, 1);
	if (PG_ARGISNULL(0))
		team_finish(&second);
	else
		team_wait(&second, PG_GETARG_BOOL(0) ? PHASE_MAP : PHASE_READ,
				  PG_GETARG_INT32(1));
	PG_RETURN_VOID();
}
