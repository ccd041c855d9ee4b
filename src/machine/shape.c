/*
 * shape.c
 *	  What follows from a machine's tables.
 *
 * The executor's shortcuts rest on these properties, and never on what a
 * machine is called or was compiled from.  A written machine of the same shape
 * therefore runs just as a compiled one does.
 */
#include "postgres.h"

#include "machine/machine.h"

/* Is it a plain finite automaton, which looks at nothing but labels? */
bool
system_is_finite(const TransitionSystem *system)
{
	ListCell *lc;

	if (system->registers != NIL || system->families != NIL)
		return false;
	foreach(lc, system->rules)
	{
		if (((Rule *) lfirst(lc))->tests != NIL)
			return false;
	}
	return true;
}

/* Fills in the next states for count labels from first on. */
static uint16 *
tabulate(const List *rules, int nstates, int first, int count)
{
	Size size = (Size) nstates * count;
	uint16 *next = palloc(sizeof(uint16) * size);

	Assert(nstates <= MAX_STATES);
	for (Size i = 0; i < size; i++)
		next[i] = (uint16) (i % nstates);

	/* Backwards, so that the first rule that fits has the last word. */
	for (int i = list_length(rules) - 1; i >= 0; i--)
	{
		const Rule *rule = list_nth(rules, i);

		if (rule->label >= first && rule->label < first + count)
			next[(rule->label - first) * nstates + rule->from] = (uint16) rule->to;
	}
	return next;
}

/* Rules without tests, as an array of next states: [label * nstates + state]. */
uint16 *
transition_table(List *rules, int nstates, int nlabels)
{
	return tabulate(rules, nstates, 0, nlabels);
}

/* The state that each state goes to on the label. */
static const uint16 *
label_transitions(const TransitionSystem *system, List *rules, int label)
{
	return tabulate(rules, list_length(system->states), label, 1);
}

static bool
twice_is_once(const TransitionSystem *system, List *rules, int label)
{
	const uint16 *next;

	if (!system_is_finite(system))
		return false;
	next = label_transitions(system, rules, label);
	for (int state = 0; state < list_length(system->states); state++)
	{
		if (next[next[state]] != next[state])
			return false;
	}
	return true;
}

static bool
changes_state(List *rules, int label)
{
	ListCell *lc;

	foreach(lc, rules)
	{
		const Rule *rule = lfirst(lc);

		if (rule->label == label && rule->to != rule->from)
			return true;
	}
	return false;
}

/* Does the label cause output, in this state or, if state is -1, in any? */
static bool
causes_output(List *rules, int label, int state)
{
	ListCell *lc;

	foreach(lc, rules)
	{
		const Rule *rule = lfirst(lc);

		if (rule->label == label && rule->emits != NIL &&
			(state < 0 || rule->from == state))
			return true;
	}
	return false;
}

/*
 * Are two like pairs with this label as good as one?  Then a mapper may
 * drop repeats.  Machines are commutative, so it does not matter what is read
 * between the two.
 */
bool
label_is_idempotent(const Reducer *reducer, int label)
{
	const TransitionSystem *system = reducer_system(reducer);

	switch (reducer->kind)
	{
		case REDUCER_AUTOMATON:
			return twice_is_once(system, system->rules, label);
		case REDUCER_TRANSDUCER:
			return !changes_state(system->rules, label) &&
				   !causes_output(system->rules, label, -1) &&
				   twice_is_once(system, reducer->transducer.first_pass, label);
		case REDUCER_JOINER:
			return reducer->joiner.drops_repeats[label];
		case REDUCER_FOLD:
		case REDUCER_RANKER:
		case REDUCER_CURSORS:
			break;
	}
	return false;
}

/*
 * The one label of a transducer that causes output, provided that it changes
 * no state and that the second pass changes none at all; else -1.  Such values
 * are independent of each other, and can pass by a finished first pass in any
 * process.
 */
int
transducer_streamed_label(const Reducer *reducer)
{
	const Transducer *transducer = &reducer->transducer;
	int streamed = -1;

	if (reducer->kind != REDUCER_TRANSDUCER || !system_is_finite(&transducer->system))
		return -1;
	for (int label = 0; label < list_length(reducer->labels); label++)
	{
		if (changes_state(transducer->system.rules, label))
			return -1;
		if (!causes_output(transducer->system.rules, label, -1))
			continue;
		if (streamed >= 0 || changes_state(transducer->first_pass, label))
			return -1;
		streamed = label;
	}
	return streamed;
}

/* Is it a transducer that deals with each value on its own, as UNION ALL does? */
bool
reducer_only_forwards(const Reducer *reducer)
{
	return list_length(reducer->labels) == 1 && transducer_streamed_label(reducer) == 0;
}

/* Can a finite automaton end in a state that emits, on this label alone? */
static bool
emits_alone(const Reducer *reducer, int label)
{
	const TransitionSystem *system = &reducer->automaton.system;
	const uint16 *next = label_transitions(system, system->rules, label);
	Bitmapset *reached = NULL;
	ListCell *lc;

	for (int state = next[0]; !bms_is_member(state, reached); state = next[state])
		reached = bms_add_member(reached, state);
	foreach(lc, reducer->automaton.finals)
	{
		if (bms_is_member(((Final *) lfirst(lc))->state, reached))
			return true;
	}
	return false;
}

/*
 * Is it certain that a key with no label but this one yields nothing?  Then
 * its pairs may be dropped wherever the other labels are known to lack the key.
 */
bool
label_needs_company(const Reducer *reducer, int label)
{
	switch (reducer->kind)
	{
		case REDUCER_AUTOMATON:
			return !reducer->total && system_is_finite(&reducer->automaton.system) &&
				   !emits_alone(reducer, label);
		case REDUCER_TRANSDUCER:
			return transducer_streamed_label(reducer) >= 0 &&
				   !causes_output(reducer->transducer.system.rules, label, 0);
		case REDUCER_JOINER:
			return reducer->joiner.keep[label] != KEEP_UNMATCHED;
		case REDUCER_FOLD:
		case REDUCER_RANKER:
		case REDUCER_CURSORS:
			break;
	}
	return false;
}

static bool
emits_key(const Reducer *reducer, const Emit *emit)
{
	ListCell *lc;

	foreach(lc, emit->terms)
	{
		const Term *term = lfirst(lc);

		if (term->kind != TERM_KEY || term->index != foreach_current_index(lc))
			return false;
	}
	return list_length(emit->terms) == list_length(reducer->key);
}

/* Does it emit each key of its one mapper once, and do nothing else? */
bool
reducer_only_deduplicates(const Reducer *reducer)
{
	const Automaton *automaton = &reducer->automaton;
	const Final *final;
	const uint16 *next;

	if (reducer->kind != REDUCER_AUTOMATON || reducer->total ||
		list_length(reducer->mappers) != 1 || list_length(automaton->finals) != 1 ||
		((Mapper *) linitial(reducer->mappers))->skip_null_keys ||
		!system_is_finite(&automaton->system))
		return false;
	final = linitial(automaton->finals);
	next = label_transitions(&automaton->system, automaton->system.rules,
							 ((Mapper *) linitial(reducer->mappers))->label);
	return next[0] == final->state && next[final->state] == final->state &&
		   final->tests == NIL && emits_key(reducer, &final->emit);
}
