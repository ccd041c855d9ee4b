/*
 * commute.c
 *	  Looks for two orders of one bag that give different outputs.
 *
 * Any order turns into any other by swaps of neighbours.  So an automaton is
 * commutative if, from each configuration that it can reach and for any two
 * values a and b, reading ab and reading ba lead to configurations that no
 * further input tells apart.  Hopcroft and Karp's algorithm decides that for
 * bags of every size at once.  Without registers there are finitely many
 * configurations, and values matter only by their equality type, so the answer
 * is exact.  With registers we confine the values to a few.
 *
 * A transducer's output also depends on the way to a configuration.  It is run
 * on every order of every small bag.  So is an automaton whose configurations
 * are too many.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

#include "machine/simulate.h"

/* In the units of Simulation.budget, for all keys together. */
#define EXACT_BUDGET 10000000
#define BOUNDED_BUDGET 1000000

#define MAX_BAG 8

/* A configuration that has been reached.  In a hash entry, this follows the key. */
typedef struct Reached
{
	const int *configuration;
	List *output;
	struct Reached **next;	/* by letter, once they are needed; NULL on overflow */
	struct Reached *parent; /* with letter, a way to get here */
	int letter;
	struct Reached *leader; /* towards the root of those known to be equivalent */
} Reached;

typedef struct Search
{
	Simulation *sim;
	HTAB *known;   /* from configuration to Reached */
	List *reached; /* in the order of discovery */
	List *words[2];
} Search;

/* Two configurations that must be equivalent, and the input that led to them. */
typedef struct Obligation
{
	Reached *ends[2];
	struct Obligation *parent;
	int letter;
} Obligation;

/* ------------------------------------------------------- bags of every size */

static Size
configuration_size(const Simulation *sim)
{
	return sizeof(int) * sim->width;
}

static Reached *
reach(Search *search, const int *configuration, Reached *parent, int letter)
{
	bool found;
	char *entry = hash_search(search->known, configuration, HASH_ENTER, &found);
	Reached *reached = (Reached *) (entry + MAXALIGN(configuration_size(search->sim)));

	if (!found)
	{
		*reached = (Reached){.configuration = (const int *) entry,
							 .output = simulate_finals(search->sim, configuration),
							 .parent = parent,
							 .letter = letter,
							 .leader = reached};
		search->reached = lappend(search->reached, reached);
		search->sim->budget -= search->sim->width;
	}
	return reached;
}

static void
expand(Search *search, Reached *from)
{
	Simulation *sim = search->sim;
	int *to = palloc(configuration_size(sim));
	List *rows = NIL;

	CHECK_FOR_INTERRUPTS();
	from->next = palloc0(sizeof(Reached *) * list_length(sim->letters));
	for (int letter = 0; letter < list_length(sim->letters); letter++)
	{
		if (simulate_step(sim, from->configuration, letter, to, &rows))
			from->next[letter] = reach(search, to, from, letter);
	}
	pfree(to);
}

static Reached *
follow(Search *search, Reached *from, int letter)
{
	if (from == NULL)
		return NULL;
	if (from->next == NULL)
		expand(search, from);
	return from->next[letter];
}

static Reached *
leader_of(Reached *reached)
{
	while (reached->leader != reached)
		reached = reached->leader = reached->leader->leader;
	return reached;
}

/* Assumes the two equivalent, and leaves it to the queue to bear that out. */
static List *
oblige(List *queue, Reached *a, Reached *b, Obligation *parent, int letter)
{
	Obligation *obligation;

	if (a == NULL || b == NULL || leader_of(a) == leader_of(b))
		return queue;
	leader_of(a)->leader = leader_of(b);
	obligation = palloc(sizeof(Obligation));
	*obligation = (Obligation){{a, b}, parent, letter};
	return lappend(queue, obligation);
}

/* The first obligation that fails, which is one with the shortest input. */
static const Obligation *
tell_apart(Search *search, Reached *a, Reached *b)
{
	Simulation *sim = search->sim;
	List *queue = oblige(NIL, a, b, NULL, 0);

	for (int i = 0; i < list_length(queue) && sim->budget > 0; i++)
	{
		Obligation *next = list_nth(queue, i);

		if (!equal(next->ends[0]->output, next->ends[1]->output))
			return next;
		for (int letter = 0; letter < list_length(sim->letters); letter++)
			queue = oblige(queue, follow(search, next->ends[0], letter),
						   follow(search, next->ends[1], letter), next, letter);
		sim->budget -= list_length(sim->letters);
	}
	return NULL;
}

static List *
word_through(const Reached *start, int first, int second, const Obligation *end)
{
	List *word = NIL;

	for (; end->parent != NULL; end = end->parent)
		word = lcons_int(end->letter, word);
	word = lcons_int(first, lcons_int(second, word));
	for (; start->parent != NULL; start = start->parent)
		word = lcons_int(start->letter, word);
	return word;
}

static bool
swap_matters(Search *search, Reached *start, int a, int b)
{
	const Obligation *failed =
		tell_apart(search, follow(search, follow(search, start, a), b),
				   follow(search, follow(search, start, b), a));

	search->sim->budget--;
	if (failed == NULL)
		return false;
	search->words[0] = word_through(start, a, b, failed);
	search->words[1] = word_through(start, b, a, failed);
	return true;
}

static bool
some_swap_matters(Search *search, Reached *start)
{
	int nletters = list_length(search->sim->letters);

	CHECK_FOR_INTERRUPTS();
	for (int a = 0; a < nletters; a++)
	{
		for (int b = a + 1; b < nletters && search->sim->budget > 0; b++)
		{
			if (swap_matters(search, start, a, b))
				return true;
		}
	}
	return false;
}

static Commutes
search_configurations(Search *search)
{
	Simulation *sim = search->sim;
	HASHCTL control = {.keysize = configuration_size(sim),
					   .entrysize = MAXALIGN(configuration_size(sim)) + sizeof(Reached),
					   .hcxt = CurrentMemoryContext};

	search->known = hash_create("dsquery configurations", 64, &control,
								HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	reach(search, palloc0(configuration_size(sim)), NULL, 0);
	for (int i = 0; i < list_length(search->reached) && sim->budget > 0; i++)
	{
		if (some_swap_matters(search, list_nth(search->reached, i)))
			return COMMUTES_NOT;
	}
	return sim->budget > 0 ? COMMUTES : COMMUTES_UNKNOWN;
}

/* --------------------------------------------------------------- small bags */

/* Counts, with the letters as digits.  Returns false after the last word. */
static bool
next_word(List *word, int nletters)
{
	for (int i = list_length(word) - 1; i >= 0; i--)
	{
		int *digit = &lfirst_int(list_nth_cell(word, i));

		*digit = (*digit + 1) % nletters;
		if (*digit != 0)
			return true;
	}
	return false;
}

static List *
sorted_word(const List *word)
{
	List *sorted = list_copy(word);

	list_sort(sorted, list_int_cmp);
	return sorted;
}

static bool
order_matters(Simulation *sim, const List *word, MemoryContext scratch)
{
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	List *sorted = sorted_word(word);
	List *outputs[2];
	bool matters = !equal(sorted, word) && simulate_run(sim, sorted, &outputs[0]) &&
				   simulate_run(sim, word, &outputs[1]) &&
				   !equal(outputs[0], outputs[1]);

	MemoryContextSwitchTo(caller);
	MemoryContextReset(scratch);
	CHECK_FOR_INTERRUPTS();
	return matters;
}

/* All bags of two, whatever they cost, and then larger ones while the budget lasts. */
static Commutes
search_small_bags(Search *search)
{
	Simulation *sim = search->sim;
	MemoryContext scratch = AllocSetContextCreate(CurrentMemoryContext, "dsquery word",
												  ALLOCSET_DEFAULT_SIZES);
	List *word = list_make2_int(0, 0);

	while (list_length(word) == 2 || (list_length(word) <= MAX_BAG && sim->budget > 0))
	{
		if (order_matters(sim, word, scratch))
		{
			search->words[0] = sorted_word(word);
			search->words[1] = word;
			return COMMUTES_NOT;
		}
		if (!next_word(word, list_length(sim->letters)))
			word = lappend_int(word, 0);
	}
	return COMMUTES;
}

/* ----------------------------------------------------------------- reducers */

static Commutes
search_key(Search *search, int nkeys)
{
	Simulation *sim = search->sim;
	bool exact = !simulation_has_memory(sim);
	Commutes answer;

	sim->letters = possible_letters(sim);
	if (sim->letters == NIL)
		return COMMUTES_UNKNOWN;
	if (!has_two_passes(sim->reducer))
	{
		sim->budget = (exact ? EXACT_BUDGET : BOUNDED_BUDGET) / nkeys;
		answer = search_configurations(search);
		if (exact || answer != COMMUTES_UNKNOWN)
			return answer;
	}
	sim->budget = BOUNDED_BUDGET / nkeys;
	return search_small_bags(search);
}

static Commutes
search_reducer(const Reducer *reducer, Counterexample *example)
{
	Simulation *sim = make_simulation(reducer);
	List *keys = possible_keys(sim);
	MemoryContext context = AllocSetContextCreate(
		CurrentMemoryContext, "dsquery search", ALLOCSET_DEFAULT_SIZES);
	Commutes answer = keys ? COMMUTES : COMMUTES_UNKNOWN;

	for (int i = 0; i < list_length(keys) && answer == COMMUTES; i++)
	{
		MemoryContext caller = MemoryContextSwitchTo(context);
		Search search = {.sim = sim};

		sim->key = list_nth(keys, i);
		answer = search_key(&search, list_length(keys));
		MemoryContextSwitchTo(caller);
		if (answer == COMMUTES_NOT)
			describe_orders(sim, search.words, example);
		MemoryContextReset(context);
	}
	MemoryContextDelete(context);
	return answer;
}

/* The first pass as an automaton that emits the name of its last state. */
static Reducer *
first_pass_automaton(const Reducer *transducer)
{
	Reducer *reducer = make_reducer(REDUCER_AUTOMATON, transducer->name, NIL);
	Automaton *automaton = &reducer->automaton;
	ListCell *lc;

	automaton->system.states = transducer->transducer.system.states;
	automaton->system.rules = transducer->transducer.first_pass;
	foreach(lc, transducer->labels)
		reducer_add_label(reducer, ((Label *) lfirst(lc))->name, NIL);
	foreach(lc, automaton->system.states)
	{
		int state = foreach_current_index(lc);

		reducer_add_output(reducer, lfirst(lc), NIL, 0);
		automaton->finals = lappend(automaton->finals, make_final(state, state, NIL));
	}
	return reducer;
}

/* Then each value is treated alike, wherever it comes. */
static bool
never_changes(const TransitionSystem *system)
{
	ListCell *lc;

	foreach(lc, system->rules)
	{
		const Rule *rule = lfirst(lc);

		if (rule->to != rule->from || rule->assignments != NIL ||
			rule->hold != NO_FAMILY)
			return false;
	}
	return true;
}

/* Fills in the example if there is one. */
Commutes
check_commutativity(const Reducer *reducer, Counterexample *example)
{
	const TransitionSystem *system = reducer_system(reducer);

	if (has_two_passes(reducer))
	{
		Commutes first = search_reducer(first_pass_automaton(reducer), example);

		if (first != COMMUTES)
			return first == COMMUTES_NOT ? COMMUTES_NOT_FIRST : first;
	}
	if (system == NULL || never_changes(system))
		return COMMUTES;
	return search_reducer(reducer, example);
}
