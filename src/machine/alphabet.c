/*
 * alphabet.c
 *	  The keys and values on which a machine is tried.
 *
 * Only a column that some test can see needs to vary.  It takes #, the values
 * of the key's tested columns and some fresh ones.  The other columns are just
 * carried along: each has values of its own, so that no mix-up goes unnoticed.
 */
#include "postgres.h"

#include "machine/simulate.h"

#define MAX_TESTED_KEY_COLUMNS 5
#define MAX_LETTERS 1024
#define FEW_LETTERS 64 /* beyond this, fewer fresh values allow longer bags */

#define KEY_LABEL (-1)
#define FIRST_CARRIED 1000 /* above all values of tested columns */

/* How to fill the columns of a key or of a label's value. */
typedef struct Choices
{
	int ncolumns;
	Bitmapset *tested;
	int known;	/* values 1 to known are the key's */
	int nfresh; /* how many more a tested column may take */

	/* Is one tuple of each equality type enough, as nothing is remembered? */
	bool canonical;
	int carried; /* the value of column 0, if that is not tested */
} Choices;

static Bitmapset *
add_term(Bitmapset *columns, const Term *term, int label)
{
	TermKind kind = label == KEY_LABEL ? TERM_KEY : TERM_VALUE;

	return term->kind == kind ? bms_add_member(columns, term->index) : columns;
}

static Bitmapset *
add_tests(Bitmapset *columns, const List *tests, int label)
{
	ListCell *lc;

	foreach(lc, tests)
	{
		const Test *test = lfirst(lc);

		if (test->kind == TEST_EQUAL || test->kind == TEST_DIFFER)
			columns =
				add_term(add_term(columns, &test->left, label), &test->right, label);
	}
	return columns;
}

/* Those in a test, and those that go into a register where a test may find them. */
static Bitmapset *
tested_columns(const Simulation *sim, int label)
{
	Bitmapset *columns = NULL;
	ListCell *lc;
	ListCell *assignment;

	foreach(lc, sim->system->rules)
	{
		const Rule *rule = lfirst(lc);

		if (label != KEY_LABEL && label != rule->label)
			continue;
		columns = add_tests(columns, rule->tests, label);
		foreach(assignment, rule->assignments)
			columns =
				add_term(columns, &((Assignment *) lfirst(assignment))->source, label);
	}
	foreach(lc, reducer_finals(sim->reducer))
		columns = add_tests(columns, ((Final *) lfirst(lc))->tests, label);
	return columns;
}

static int
largest_tested(const List *values)
{
	int largest = 0;
	ListCell *lc;

	foreach(lc, values)
	{
		if (lfirst_int(lc) < FIRST_CARRIED)
			largest = Max(largest, lfirst_int(lc));
	}
	return largest;
}

/* Distinct values come first and # last, since they make the plainest examples. */
static List *
add_extensions(List *tuples, const List *prefix, const Choices *choices)
{
	int last = choices->canonical ? Max(choices->known, largest_tested(prefix)) + 1
								  : choices->known + choices->nfresh;

	for (int value = last; value >= 0; value--)
		tuples = lappend(tuples, lappend_int(list_copy(prefix), value));
	return tuples;
}

/* A list of lists of ints, or NIL if there would be too many. */
static List *
possible_tuples(const Choices *choices)
{
	List *tuples = list_make1(NIL);

	for (int column = 0; column < choices->ncolumns; column++)
	{
		List *longer = NIL;
		ListCell *lc;

		foreach(lc, tuples)
		{
			if (bms_is_member(column, choices->tested))
				longer = add_extensions(longer, lfirst(lc), choices);
			else
				longer =
					lappend(longer, lappend_int(lfirst(lc), choices->carried + column));
		}
		if (list_length(longer) > MAX_LETTERS)
			return NIL;
		tuples = longer;
	}
	return tuples;
}

/* One key of each equality type that the machine can tell from the others. */
List *
possible_keys(const Simulation *sim)
{
	Choices choices = {.ncolumns = list_length(sim->reducer->key),
					   .tested = tested_columns(sim, KEY_LABEL),
					   .canonical = true,
					   .carried = FIRST_CARRIED};

	if (bms_num_members(choices.tested) > MAX_TESTED_KEY_COLUMNS)
		return NIL;
	return possible_tuples(&choices);
}

/* An automaton without registers never shows what it read, so one copy will do. */
static int
carried_variants(const Simulation *sim, const Choices *choices)
{
	if (bms_num_members(choices->tested) == choices->ncolumns ||
		(choices->canonical && !has_two_passes(sim->reducer)))
		return 1;
	return bms_is_empty(choices->tested) ? choices->nfresh : 2;
}

static List *
label_letters(const Simulation *sim, int label, int nfresh, int *carried)
{
	const Label *shape = label_at(sim->reducer, label);
	Choices choices = {.ncolumns = list_length(shape->columns),
					   .tested = tested_columns(sim, label),
					   .known = largest_tested(sim->key),
					   .nfresh = nfresh,
					   .canonical = !simulation_has_memory(sim) && !sim->first_pass};
	List *letters = NIL;
	ListCell *lc;

	for (int i = carried_variants(sim, &choices); i > 0; i--)
	{
		choices.carried = *carried;
		*carried += choices.ncolumns;
		foreach(lc, possible_tuples(&choices))
		{
			Letter *letter = palloc(sizeof(Letter));

			*letter = (Letter){label, lfirst(lc)};
			letters = lappend(letters, letter);
		}
	}
	return letters;
}

static List *
letters_with(const Simulation *sim, int nfresh)
{
	int carried = FIRST_CARRIED + list_length(sim->key);
	List *letters = NIL;

	for (int label = 0; label < list_length(sim->reducer->labels); label++)
	{
		List *more = label_letters(sim, label, nfresh, &carried);

		letters = list_concat(letters, more);
		if (more == NIL || list_length(letters) > MAX_LETTERS)
			return NIL;
	}
	return letters;
}

/* With two fresh values more than there are registers, or as near as is cheap. */
List *
possible_letters(const Simulation *sim)
{
	int nfresh = Min(Max(list_length(sim->system->registers) + 2, 3), 8);

	for (; nfresh > 2; nfresh--)
	{
		List *letters = letters_with(sim, nfresh);

		if (letters != NIL && list_length(letters) <= FEW_LETTERS)
			return letters;
	}
	return letters_with(sim, 2);
}
