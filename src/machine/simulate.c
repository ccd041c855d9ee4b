/*
 * simulate.c
 *	  Runs an automaton or a transducer on made-up values.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"

#include "machine/simulate.h"

#define NO_LETTER (-1)

/* What the terms of a rule or a line of rho_out can see. */
typedef struct Moment
{
	Simulation *sim;
	const int *configuration;
	int letter;
	int *chosen; /* for each family, the letter that an Emit is at */
} Moment;

Simulation *
make_simulation(const Reducer *reducer)
{
	Simulation *sim = palloc0(sizeof(Simulation));
	const TransitionSystem *system = reducer_system(reducer);
	int nstates = list_length(system->states);
	ListCell *lc;

	sim->reducer = reducer;
	sim->system = system;
	sim->width =
		1 + list_length(system->registers) + MAX_HELD * list_length(system->families);
	sim->rules = palloc0(sizeof(List *) * nstates);
	sim->finals = palloc0(sizeof(List *) * nstates);
	foreach(lc, system->rules)
	{
		Rule *rule = lfirst(lc);

		sim->rules[rule->from] = lappend(sim->rules[rule->from], rule);
	}
	foreach(lc, reducer_finals(reducer))
	{
		Final *final = lfirst(lc);

		sim->finals[final->state] = lappend(sim->finals[final->state], final);
	}
	if (has_two_passes(reducer))
		sim->first_pass = transition_table(reducer_first_pass(reducer), nstates,
										   list_length(reducer->labels));
	return sim;
}

static const Letter *
letter_at(const Simulation *sim, int letter)
{
	return list_nth(sim->letters, letter);
}

static int
family_offset(const Simulation *sim, int family)
{
	return 1 + list_length(sim->system->registers) + MAX_HELD * family;
}

static int
term_value(const Moment *moment, const Term *term)
{
	const Simulation *sim = moment->sim;

	switch (term->kind)
	{
		case TERM_KEY:
			return list_nth_int(sim->key, term->index);
		case TERM_VALUE:
			return list_nth_int(letter_at(sim, moment->letter)->values, term->index);
		case TERM_REGISTER:
			return moment->configuration[1 + term->index];
		case TERM_FAMILY:
			Assert(moment->chosen != NULL);
			return list_nth_int(letter_at(sim, moment->chosen[term->family])->values,
								term->index);
		case TERM_EMPTY:
			break;
	}
	return 0;
}

static bool
is_held(const Moment *moment, int family)
{
	const int *places = moment->configuration + family_offset(moment->sim, family);

	for (int i = 0; i < MAX_HELD; i++)
	{
		if (places[i] == moment->letter + 1)
			return true;
	}
	return false;
}

static bool
tests_hold(const Moment *moment, const List *tests)
{
	ListCell *lc;

	moment->sim->budget -= 1 + list_length(tests);
	foreach(lc, tests)
	{
		const Test *test = lfirst(lc);
		bool same =
			test->kind == TEST_HELD || test->kind == TEST_NOT_HELD
				? is_held(moment, test->family)
				: term_value(moment, &test->left) == term_value(moment, &test->right);

		if (same != (test->kind == TEST_EQUAL || test->kind == TEST_HELD))
			return false;
	}
	return true;
}

static List *
emitted_row(const Moment *moment, const Emit *emit)
{
	List *row = list_make1_int(emit->output);
	ListCell *lc;

	foreach(lc, emit->terms)
		row = lappend_int(row, term_value(moment, lfirst(lc)));
	moment->sim->budget -= list_length(row);
	return row;
}

static bool
names_family(const Emit *emit, int family)
{
	ListCell *lc;

	foreach(lc, emit->terms)
	{
		const Term *term = lfirst(lc);

		if (term->kind == TERM_FAMILY && term->family == family)
			return true;
	}
	return false;
}

/* A row for each choice of values from this family and the later ones. */
static List *
emit_from(Moment *moment, const Emit *emit, int family, List *rows)
{
	const int *places = moment->configuration + family_offset(moment->sim, family);

	if (family == list_length(moment->sim->system->families))
		return lappend(rows, emitted_row(moment, emit));
	if (!names_family(emit, family))
		return emit_from(moment, emit, family + 1, rows);
	for (int i = 0; i < MAX_HELD && places[i] != 0; i++)
	{
		moment->chosen[family] = places[i] - 1;
		rows = emit_from(moment, emit, family + 1, rows);
	}
	return rows;
}

static List *
emit_rows(Moment *moment, const Emit *emit, List *rows)
{
	CHECK_FOR_INTERRUPTS();
	moment->chosen = palloc(sizeof(int) * list_length(moment->sim->system->families));
	rows = emit_from(moment, emit, 0, rows);
	pfree(moment->chosen);
	moment->chosen = NULL;
	return rows;
}

/* No machine can see the order in a family, so one order stands for all. */
static bool
hold(const Simulation *sim, int *configuration, int family, int letter)
{
	int *places = configuration + family_offset(sim, family);
	int capacity = ((Family *) list_nth(sim->system->families, family))->capacity;
	int i = Min(capacity, MAX_HELD) - 1;

	if (places[i] != 0)
		return false;
	for (; i > 0 && places[i - 1] < letter + 1; i--)
		places[i] = places[i - 1];
	places[i] = letter + 1;
	return true;
}

static bool
apply_rule(Moment *moment, const Rule *rule, int *to, List **rows)
{
	ListCell *lc;

	to[0] = rule->to;
	foreach(lc, rule->assignments)
	{
		const Assignment *assignment = lfirst(lc);

		to[1 + assignment->target] = term_value(moment, &assignment->source);
	}
	foreach(lc, rule->emits)
		*rows = emit_rows(moment, lfirst(lc), *rows);
	return rule->hold == NO_FAMILY || hold(moment->sim, to, rule->hold, moment->letter);
}

/* Returns false if a family overflows. */
bool
simulate_step(Simulation *sim, const int *from, int letter, int *to, List **rows)
{
	Moment moment = {sim, from, letter, NULL};
	ListCell *lc;

	memcpy(to, from, sizeof(int) * sim->width);
	sim->budget--;
	foreach(lc, sim->rules[from[0]])
	{
		const Rule *rule = lfirst(lc);

		if (rule->label == letter_at(sim, letter)->label &&
			tests_hold(&moment, rule->tests))
			return apply_rule(&moment, rule, to, rows);
	}
	return true;
}

static int
compare_rows(const ListCell *a, const ListCell *b)
{
	ListCell *left;
	ListCell *right;

	forboth(left, lfirst(a), right, lfirst(b))
	{
		if (lfirst_int(left) != lfirst_int(right))
			return lfirst_int(left) - lfirst_int(right);
	}
	return 0;
}

/* Sorted, so that equal bags are equal lists. */
List *
simulate_finals(Simulation *sim, const int *configuration)
{
	Moment moment = {sim, configuration, NO_LETTER, NULL};
	List *rows = NIL;
	ListCell *lc;

	foreach(lc, sim->finals[configuration[0]])
	{
		const Final *final = lfirst(lc);

		if (tests_hold(&moment, final->tests))
			rows = emit_rows(&moment, &final->emit, rows);
	}
	list_sort(rows, compare_rows);
	return rows;
}

static int
first_pass_state(const Simulation *sim, const List *word)
{
	int nstates = list_length(sim->system->states);
	int state = 0;
	ListCell *lc;

	foreach(lc, sim->first_pass ? word : NIL)
		state =
			sim->first_pass[letter_at(sim, lfirst_int(lc))->label * nstates + state];
	return state;
}

/* The sorted output for a list of letters.  Returns false if a family overflows. */
bool
simulate_run(Simulation *sim, const List *word, List **rows)
{
	int *now = palloc0(sizeof(int) * sim->width);
	int *next = palloc(sizeof(int) * sim->width);
	ListCell *lc;

	*rows = NIL;
	now[0] = first_pass_state(sim, word);
	foreach(lc, word)
	{
		if (!simulate_step(sim, now, lfirst_int(lc), next, rows))
			return false;
		memcpy(now, next, sizeof(int) * sim->width);
	}
	*rows = list_concat(*rows, simulate_finals(sim, now));
	list_sort(*rows, compare_rows);
	return true;
}

/* ----------------------------------------------------------- for the reader */

/* Values are shown as 1, 2, ... in the order in which the reader meets them. */
static void
append_value(StringInfo out, int value, List **met)
{
	ListCell *lc;

	if (value == 0)
	{
		appendStringInfoChar(out, '#');
		return;
	}
	*met = list_append_unique_int(*met, value);
	foreach(lc, *met)
	{
		if (lfirst_int(lc) == value)
			appendStringInfo(out, "%d", foreach_current_index(lc) + 1);
	}
}

/* Adds name(values) to a list in the making. */
static void
append_fact(StringInfo out, const char *name, const List *values, List **met)
{
	ListCell *lc;

	appendStringInfo(out, "%s%s", out->len > 0 ? ", " : "",
					 name ? quote_identifier(name) : "");
	foreach(lc, values)
	{
		appendStringInfoString(out, foreach_current_index(lc) == 0 ? "(" : ", ");
		append_value(out, lfirst_int(lc), met);
	}
	if (values != NIL)
		appendStringInfoChar(out, ')');
}

static char *
word_text(const Simulation *sim, const List *word, List **met)
{
	StringInfo out = makeStringInfo();
	ListCell *lc;

	foreach(lc, word)
	{
		const Letter *letter = letter_at(sim, lfirst_int(lc));
		const Label *label = label_at(sim->reducer, letter->label);

		append_fact(out, label->name, letter->values, met);
	}
	return out->data;
}

static char *
output_text(Simulation *sim, const List *word, List **met)
{
	StringInfo out = makeStringInfo();
	List *rows;
	ListCell *lc;

	simulate_run(sim, word, &rows);
	foreach(lc, rows)
	{
		const List *row = lfirst(lc);
		const Stream *output = list_nth(sim->reducer->outputs, linitial_int(row));

		append_fact(out, output->name, list_copy_tail(row, 1), met);
	}
	return rows ? out->data : NULL;
}

void
describe_orders(Simulation *sim, List *const words[2], Counterexample *example)
{
	StringInfo key = makeStringInfo();
	List *met = NIL;

	append_fact(key, NULL, sim->key, &met);
	example->key = sim->key ? key->data : NULL;
	for (int i = 0; i < 2; i++)
	{
		example->orders[i] = word_text(sim, words[i], &met);
		example->outputs[i] = output_text(sim, words[i], &met);
	}
}
