/*
 * counts.c
 *	  The run of a machine without registers.
 *
 * Values that have one label and pass the same tests are one letter to the machine, and
 * since machines are commutative, the state follows from the number of each letter.
 * Spark counts those before it shuffles, however hot a key is.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "spark/machine/run.h"

/* Bounds on the size of the tables that are written out. */
#define MAX_COUNTED_STATES 256
#define MAX_GUARDS 6
#define TOO_LARGE "Its table of transitions would be too large."
#define SPLIT_IT "Split it into several machines."

/* What a machine without registers reads. */
typedef struct Alphabet
{
	int nstates;
	char *letter; /* a pair's letter, as an expression */
	List *tables; /* for each letter, the next states as an array of uint16 */
} Alphabet;

/* The position of a rule's tests among the different guards, to which it may add. */
static int
guard_number(const Machine *m, const Rule *rule, List **guards)
{
	char *text = spark_all(spark_tests(m, rule->tests, rule->label));
	int number;

	for (number = 0; number < list_length(*guards); number++)
		if (strcmp(list_nth(*guards, number), text) == 0)
			return number;
	if (number == MAX_GUARDS)
		spark_refuse("a machine with more than 6 different guards on one label",
					 TOO_LARGE, SPLIT_IT);
	*guards = lappend(*guards, text);
	return number;
}

/* Adds a letter for each set of the label's guards, and returns the choice of one. */
static char *
add_letters(const Machine *m, Alphabet *alphabet, const List *rules, int label)
{
	char *letter = psprintf("%d", list_length(alphabet->tables));
	List *guards = NIL;
	ListCell *lc;

	/* The first turn finds the guards, and so how many more turns there are. */
	for (int passed = 0; passed < 1 << list_length(guards); passed++)
	{
		List *fitting = NIL;

		foreach(lc, rules)
		{
			Rule *rule = lfirst(lc);

			if (rule->label == label &&
				(rule->tests == NIL || (passed >> guard_number(m, rule, &guards)) & 1))
				fitting = lappend(fitting, rule);
		}
		alphabet->tables = lappend(
			alphabet->tables, transition_table(fitting, alphabet->nstates, label + 1) +
								  (Size) label * alphabet->nstates);
	}
	foreach(lc, guards)
		letter = psprintf("%s + IF(%s, %d, 0)", letter, (char *) lfirst(lc),
						  1 << foreach_current_index(lc));
	return letter;
}

static Alphabet
make_alphabet(const Machine *m, const List *rules)
{
	Alphabet alphabet = {list_length(m->system->states), "label", NIL};
	List *letters = NIL;

	if (alphabet.nstates > MAX_COUNTED_STATES)
		spark_refuse("a machine with more than 256 states", TOO_LARGE, SPLIT_IT);
	for (int label = 0; label < list_length(m->pairs->values); label++)
		letters = lappend(letters, add_letters(m, &alphabet, rules, label));
	if (list_length(alphabet.tables) > list_length(letters))
		alphabet.letter = psprintf("array(%s)[label]", join_words(letters, ", "));
	return alphabet;
}

/* The state after count letters.  The path there ends in a cycle. */
static char *
repeated(const uint16 *next, int start, const char *count)
{
	List *path = NIL;
	List *texts = NIL;
	int state = start;
	int tail;
	int cycle;

	CHECK_FOR_INTERRUPTS();
	for (; !list_member_int(path, state); state = next[state])
	{
		path = lappend_int(path, state);
		texts = lappend(texts, psprintf("%d", state));
	}
	tail = position_in(path, state);
	cycle = list_length(path) - tail;
	if (cycle == 1 && tail == 0)
		return linitial(texts);
	if (cycle == 1 && tail == 1)
		return psprintf("IF(%s > 0, %d, %d)", count, state, start);
	return psprintf("array(%s)[CAST(IF(%s < %d, %s, %d + (%s - %d) %% %d) AS INT)]",
					join_words(texts, ", "), count, tail, count, tail, count, tail,
					cycle);
}

/*
 * The state after all letters, from start or, if that is NULL, from state 0.  They are
 * counted in a group, or over a window.
 */
static const char *
counted_state(const Alphabet *alphabet, const char *start, const char *window)
{
	const char *state = start;
	ListCell *lc;

	foreach(lc, alphabet->tables)
	{
		const uint16 *next = lfirst(lc);
		char *count = psprintf("count_if(%s = %d)%s", alphabet->letter,
							   foreach_current_index(lc), window);
		List *outcomes = NIL;
		bool moves = false;

		for (int from = 0; from < (state ? alphabet->nstates : 1); from++)
		{
			outcomes = lappend(outcomes, repeated(next, from, count));
			moves |= next[from] != from;
		}
		if (moves && state == NULL)
			state = linitial(outcomes);
		else if (moves)
			state = psprintf("array(%s)[\n    %s]", join_words(outcomes, ", "), state);
	}
	return state ? state : "0";
}

/* The state that the rules leave a key in, as an aggregate of its bag. */
const char *
spark_state_after(const Machine *m, const List *rules)
{
	Alphabet alphabet = make_alphabet(m, rules);

	return counted_state(&alphabet, NULL, "");
}

/* A view that has each key, and those aggregates of its bag. */
View *
spark_write_groups(const Machine *m, const char *part, const char *aggregates)
{
	Select *select = spark_grouped(m->script, m->pairs);

	select->also = aggregates;
	return spark_view(m->script, spark_part_name(m->pairs->reducer, part),
					  m->pairs->reducer->key, list_make1(select));
}

/* Each key with that state.  The count makes a group of no key. */
static View *
write_counted(const Machine *m, const char *part, const List *rules)
{
	return spark_write_groups(
		m, part,
		psprintf("count(*) AS size, %s AS state", spark_state_after(m, rules)));
}

Bitmapset *
spark_rule_labels(const List *rules)
{
	Bitmapset *labels = NULL;
	ListCell *lc;

	foreach(lc, rules)
		labels = bms_add_member(labels, ((Rule *) lfirst(lc))->label);
	return labels;
}

/* Each value, with the state in which the first pass ends. */
static char *
after_first_pass(const Machine *m)
{
	const Reducer *reducer = m->pairs->reducer;
	List *rules = reducer_first_pass(reducer);
	Machine first = *m;
	const View *states;
	List *same = NIL;

	if (rules == NIL)
		return psprintf("SELECT *, 0 AS start FROM %s", m->pairs->view->name);
	first.pairs = spark_pairs(m->script, reducer, "labels", spark_rule_labels(rules));
	states = write_counted(&first, "first", rules);
	for (int i = 0; i < list_length(m->key); i++)
		same = lappend(
			same, spark_compared(spark_qualified("p.", scalar_at(m->key, i)), "<=>",
								 spark_qualified("f.", scalar_at(states->row, i))));
	return psprintf(
		"SELECT p.*, coalesce(f.state, 0) AS start FROM %s p LEFT JOIN %s f ON %s",
		m->pairs->view->name, states->name, spark_all(same));
}

/* Reads each value after those that are lesser letters. */
static char *
counted_second_pass(const Machine *m)
{
	Alphabet alphabet = make_alphabet(m, m->system->rules);
	char *window = psprintf(" OVER (%s%s ORDER BY %s "
							"ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)",
							m->key ? "PARTITION BY " : "",
							join_words(spark_texts(m->key), ", "), alphabet.letter);

	return psprintf(
		"SELECT *, %s AS rule\n  FROM (SELECT *, %s AS state FROM (\n  %s))",
		spark_emitting_rule(m), counted_state(&alphabet, "start", window),
		after_first_pass(m));
}

const View *
spark_run_by_counts(const Machine *m)
{
	const Reducer *reducer = m->pairs->reducer;

	if (!has_two_passes(reducer))
		return write_counted(m, "run", m->system->rules);
	spark_text_view(m->script, m->run, counted_second_pass(m));
	return m->pairs->view;
}
