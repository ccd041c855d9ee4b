/*
 * frames.c
 *	  The automata of which counting is made: sets, joins and tallies.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"

#include "plan/frames.h"
#include "plan/machines.h"
#include "rel/lists.h"

/* ----------------------------------------------------------------- columns */

static List *
positions_of(const Stream *stream, const List *columns)
{
	List *positions = NIL;
	ListCell *lc;

	foreach(lc, columns)
		positions =
			lappend_int(positions, list_position_ptr(stream->columns, lfirst(lc)));
	return positions;
}

Var *
find_var(const Stream *stream, const Column *column)
{
	return column_var(stream->columns, list_position_ptr(stream->columns, column));
}

Stream *
one_row(void)
{
	Stream *stream = make_stream(STREAM_VALUES, "once", NIL, 1);

	stream->exprs = list_make1(NIL);
	return stream;
}

Stream *
pick_columns(Stream *stream, List *columns)
{
	return make_projection(
		stream, vars_at(stream->columns, positions_of(stream, columns)), columns);
}

Stream *
append_digits(Stream *stream, const List *digits, int value)
{
	List *exprs = all_vars(stream->columns);

	for (int i = 0; i < list_length(digits); i++)
		exprs = lappend(exprs, makeBoolConst(true, (value & (1 << i)) == 0));
	return make_projection(stream, exprs, list_concat_copy(stream->columns, digits));
}

/* ---------------------------------------------------------- sets and joins */

Stream *
unite_streams(const List *streams, List *columns, char *purpose)
{
	List *keys = NIL;
	Stream *set;
	ListCell *lc;

	foreach(lc, streams)
		keys = lappend(keys, positions_of(lfirst(lc), columns));
	set = make_set(streams, keys, "either", columns);
	set->reducer->purpose = purpose;
	return set;
}

static void
add_side(Reducer *reducer, const char *name, Stream *input)
{
	List *rest = list_difference_ptr(input->columns, reducer->key);

	reducer_add_mapper(reducer, reducer_add_label(reducer, name, rest), input,
					   positions_of(input, reducer->key), positions_of(input, rest));
}

/* Where a join that has seen those labels finds the column. */
static Term *
joined_term(const Reducer *reducer, const Column *column, Seen seen)
{
	const List *left = ((Label *) linitial(reducer->labels))->columns;
	const List *right = ((Label *) lsecond(reducer->labels))->columns;
	bool is_right = list_member_ptr(right, column);
	Term *term =
		make_term(TERM_FAMILY, list_position_ptr(is_right ? right : left, column));

	if (list_member_ptr(reducer->key, column))
		return make_term(TERM_KEY, list_position_ptr(reducer->key, column));
	if (is_right && seen == SEEN_LEFT)
		return make_term(TERM_EMPTY, 0);
	term->family = is_right && left != NIL;
	return term;
}

static void
emit_joined(Reducer *reducer, const List *columns, Seen seen)
{
	List *terms = NIL;
	ListCell *lc;

	foreach(lc, columns)
		terms = lappend(terms, joined_term(reducer, lfirst(lc), seen));
	reducer->automaton.finals =
		lappend(reducer->automaton.finals, make_final(seen, 0, terms));
}

/* type is JOIN_INNER or JOIN_LEFT.  Each side has registers for its degree. */
Frame
join_frames(Frame left, JoinType type, Frame right, char *purpose)
{
	List *added = list_difference_ptr(right.stream->columns, left.stream->columns);
	List *columns = list_concat_copy(left.stream->columns, added);
	Reducer *reducer = make_reducer(REDUCER_AUTOMATON, "joined",
									list_difference_ptr(right.stream->columns, added));
	int capacities[] = {(int) Min(left.degree, PG_INT32_MAX),
						(int) Min(right.degree, PG_INT32_MAX)};

	reducer->purpose = purpose;
	add_side(reducer, "l", left.stream);
	add_side(reducer, "r", right.stream);
	track_two_labels(reducer, capacities);
	emit_joined(reducer, columns, SEEN_BOTH);
	if (type == JOIN_LEFT)
		emit_joined(reducer, columns, SEEN_LEFT);
	return (Frame){reducer_add_output(reducer, "joined", columns, left.stream->rows),
				   left.degree * right.degree, left.guesses};
}

/* State n is for n values.  One too many is not held, and then nothing is emitted. */
Stream *
keep_if_few(Stream *rows, List *key, Column *value, int most)
{
	Reducer *reducer = make_reducer(REDUCER_AUTOMATON, "few", key);
	Automaton *automaton = &reducer->automaton;
	Term *held = make_term(TERM_FAMILY, 0);
	List *terms = lappend(make_terms(TERM_KEY, list_length(key)), held);
	List *columns = lappend(list_copy(key), value);
	Family *family = palloc(sizeof(Family));
	ListCell *lc;

	reducer->purpose = "rare values";
	add_side(reducer, "fact", pick_columns(rows, columns));
	count_values(reducer, (CountTest){most + 1});
	*family = (Family){"facts", 0, most};
	automaton->system.families = list_make1(family);
	automaton->finals = NIL;
	held->family = 0;
	foreach(lc, automaton->system.rules)
	{
		Rule *rule = lfirst(lc);

		if (rule->to > most)
			continue;
		rule->hold = 0;
		automaton->finals = lappend(automaton->finals, make_final(rule->to, 0, terms));
	}
	return reducer_add_output(reducer, "few", columns, most);
}

/* ----------------------------------------------------------------- tallies */

/* State n is for the sum n: modulo the modulus, or else up to the scale's end. */
static int
count_states(Scale scale)
{
	return scale.modulus > 0 ? scale.modulus : scale.high + 1;
}

static int
state_of(Scale scale, int sum)
{
	return scale.modulus > 0 ? sum % scale.modulus : Min(sum, scale.high);
}

static void
add_weight(Reducer *reducer, Scale scale, int weight)
{
	TransitionSystem *system = &reducer->automaton.system;
	int label = reducer_add_label(reducer, psprintf("plus_%d", weight), NIL);

	for (int n = 0; n < count_states(scale); n++)
		if (state_of(scale, n + weight) != n)
			system->rules = lappend(system->rules,
									make_rule(n, label, state_of(scale, n + weight)));
}

/* weights has that of each label.  The key's last column is always true. */
static void
map_weighted(Reducer *reducer, Scale scale, Weighted addend, List **weights)
{
	Stream *rows = append_digits(addend.rows, list_make1(llast(reducer->key)), 1);
	int weight = state_of(scale, addend.weight);

	if (!list_member_int(*weights, weight))
	{
		add_weight(reducer, scale, weight);
		*weights = lappend_int(*weights, weight);
	}
	reducer_add_mapper(reducer, position_in(*weights, weight), rows,
					   positions_of(rows, reducer->key), NIL);
}

static List *
tally_terms(const Tally *tally, int value)
{
	int width = list_length(tally->key);
	List *terms = make_terms(TERM_KEY, width);

	for (int i = 0; i < list_length(tally->digits); i++)
		terms = lappend(terms, value & (1 << i) ? make_term(TERM_KEY, width)
												: make_term(TERM_EMPTY, 0));
	return terms;
}

static void
add_states(Automaton *automaton, const Tally *tally)
{
	for (int n = 0; n < count_states(tally->scale); n++)
	{
		int value = scale_value(tally->scale, n);

		automaton->system.states =
			lappend(automaton->system.states, psprintf("n%d", n));
		if (value > 0 || tally->keys)
			automaton->finals =
				lappend(automaton->finals, make_final(n, 0, tally_terms(tally, value)));
	}
}

Stream *
take_tally(Diagrams *diagrams, const Tally *tally)
{
	List *columns = list_concat_copy(tally->key, tally->digits);
	Column *one = make_digit("one");
	Reducer *reducer =
		make_reducer(REDUCER_AUTOMATON, "tally", lappend(list_copy(tally->key), one));
	List *weights = NIL;
	double rows = 1;
	ListCell *lc;

	reducer->purpose = pstrdup(tally->purpose);
	if (tally->keys)
		map_weighted(reducer, tally->scale, (Weighted){tally->keys, 0}, &weights);
	foreach(lc, tally->addends)
	{
		const Weighted *addend = lfirst(lc);

		map_weighted(reducer, tally->scale, *addend, &weights);
		rows = tally->key ? Max(rows, addend->rows->rows) : 1;
	}
	spend(diagrams, (double) count_states(tally->scale) *
						(list_length(weights) + list_length(columns) / 2.0));
	add_states(&reducer->automaton, tally);
	return reducer_add_output(reducer, "tally", columns, rows);
}
