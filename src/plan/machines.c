/*
 * machines.c
 *	  The tables of the machines that the compiler uses: see Theorem 20's proof.
 */
#include "postgres.h"

#include "plan/machines.h"

static int
add_family(Reducer *reducer, int label, int capacity)
{
	TransitionSystem *system = &reducer->automaton.system;
	const Label *held = list_nth(reducer->labels, label);
	Family *family;

	if (held->columns == NIL)
		return NO_FAMILY;
	family = palloc(sizeof(Family));
	*family = (Family){psprintf("%s_facts", held->name), label, capacity};
	system->families = lappend(system->families, family);
	return list_length(system->families) - 1;
}

/* A fact that is held already has been seen already, so it needs no rule. */
static Rule *
hold_if_new(Rule *rule, int family)
{
	Test *test = palloc(sizeof(Test));

	*test = (Test){.kind = TEST_NOT_HELD, .family = family};
	rule->tests = list_make1(test);
	rule->hold = family;
	return rule;
}

void
track_two_labels(Reducer *reducer, const int *capacities)
{
	TransitionSystem *system = &reducer->automaton.system;
	int families[2];

	system->states = list_make4("neither", "left_only", "right_only", "both_sides");
	for (int label = 0; label < 2; label++)
		families[label] =
			add_family(reducer, label, capacities ? capacities[label] : 0);
	for (int from = SEEN_NONE; from <= SEEN_BOTH; from++)
		for (int label = 0; label < 2; label++)
		{
			Rule *rule =
				make_rule(from, label, from | (label == 0 ? SEEN_LEFT : SEEN_RIGHT));

			if (families[label] != NO_FAMILY)
				system->rules =
					lappend(system->rules, hold_if_new(rule, families[label]));
			else if (rule->to != from)
				system->rules = lappend(system->rules, rule);
		}
}

void
pass_left_values(Reducer *reducer, bool if_seen, List *terms)
{
	Transducer *transducer = &reducer->transducer;
	Rule *pass = make_rule(if_seen, 0, if_seen);

	pass->emits = list_make1(make_emit(0, terms));
	transducer->system.states = list_make2("unmatched", "matched");
	transducer->first_pass = list_make1(make_rule(0, 1, 1));
	transducer->system.rules = list_make1(pass);
}

void
pass_all_values(Reducer *reducer)
{
	Rule *pass = make_rule(0, 0, 0);

	pass->emits = list_make1(
		make_emit(0, make_terms(TERM_VALUE, list_length(pair_columns(reducer, 0)))));
	reducer->transducer.system.states = list_make1("passing");
	reducer->transducer.system.rules = list_make1(pass);
}

/* State n is for n values, for n or more, or for n modulo the modulus. */
void
count_values(Reducer *reducer, CountTest test)
{
	Automaton *automaton = &reducer->automaton;
	int nstates = test.modulus > 0 ? test.modulus : test.bound + 1;

	for (int n = 0; n < nstates; n++)
	{
		int next = test.modulus > 0 ? (n + 1) % nstates : Min(n + 1, test.bound);

		automaton->system.states =
			lappend(automaton->system.states, psprintf("n%d", n));
		if (next != n)
			automaton->system.rules =
				lappend(automaton->system.rules, make_rule(n, 0, next));
		if ((n == test.bound) != test.negated)
			automaton->finals = lappend(
				automaton->finals,
				make_final(n, 0, make_terms(TERM_KEY, list_length(reducer->key))));
	}
}

/* Is it an automaton with one bag, which a last reducer would only repeat? */
static bool
can_aggregate(const Reducer *reducer)
{
	ListCell *lc;

	if (reducer == NULL || reducer->kind != REDUCER_AUTOMATON || reducer->key != NIL ||
		list_length(reducer->outputs) > 1 ||
		((Stream *) linitial(reducer->outputs))->columns)
		return false;
	foreach(lc, reducer->automaton.finals)
		if (((Final *) lfirst(lc))->state == 0 && !reducer->total)
			return false;
	return true;
}

/* With may_absorb, the last reducer itself becomes the acceptor if it can. */
void
add_acceptor(Program *program, bool may_absorb)
{
	Stream *rows = program->result;

	while (rows->kind == STREAM_PROJECT && rows->exprs == NIL)
		rows = rows->input;
	if (!may_absorb || !can_aggregate(rows->reducer))
		rows = make_set(list_make1(rows), list_make1(NIL), "verdict", NIL);
	program->result = rows;
	program->nhidden = 0;
	program->acceptor = rows->reducer;
	program->acceptor->total = true;
	program->acceptor->auxiliary = false;
	program->acceptor->purpose = NULL;
}
