/*
 * finite.c
 *	  Runs automata and transducers that have no registers.
 *
 * A configuration is then just a state, and delta a small array.  Machines are
 * commutative, so a bag may be read one label after another.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "exec/reduce/reduce.h"
#include "exec/vector/eval.h"

/* What is emitted in one state: rows of the key, or of the pair being read. */
typedef struct Outlet
{
	int state;
	Sink *sink;
} Outlet;

typedef struct Finite
{
	Reduction base;
	int nstates;
	const uint16 *delta;
	Array states;  /* element 0 is for NO_KEY, and stays in state 0 */
	int nkeys;	   /* that have a state */
	int streamed;  /* a transducer's label that causes output */
	int dependent; /* an automaton's label that yields nothing alone, or -1 */
	List *outlets;
	Batch *keys;
	Batch *chosen;
	int rows[BATCH_ROWS];
	Sink second_pass;
} Finite;

static bool
emits_only_input(const Emit *emit)
{
	ListCell *lc;

	foreach(lc, emit->terms)
	{
		TermKind kind = ((Term *) lfirst(lc))->kind;

		if (kind != TERM_KEY && kind != TERM_VALUE)
			return false;
	}
	return true;
}

static bool
automaton_is_finite(const Automaton *automaton)
{
	ListCell *lc;

	foreach(lc, automaton->finals)
	{
		const Final *final = lfirst(lc);

		if (final->tests != NIL || !emits_only_input(&final->emit))
			return false;
	}
	return system_is_finite(&automaton->system);
}

/* Do the loops of this file serve? */
bool
machine_is_finite(const Reducer *reducer)
{
	ListCell *rule;
	ListCell *emit;

	if (reducer->kind == REDUCER_AUTOMATON)
		return automaton_is_finite(&reducer->automaton);
	foreach(rule, reducer_system(reducer)->rules)
	{
		foreach(emit, ((Rule *) lfirst(rule))->emits)
		{
			if (!emits_only_input(lfirst(emit)))
				return false;
		}
	}
	return transducer_streamed_label(reducer) >= 0;
}

/* Indexed by key, with new keys put in state 0. */
static uint16 *
current_states(Finite *finite)
{
	int nkeys = table_size(finite->base.table);
	uint16 *states = array_reserve(&finite->states, sizeof(uint16) * (nkeys + 1));

	states[0] = 0;
	memset(states + 1 + finite->nkeys, 0, sizeof(uint16) * (nkeys - finite->nkeys));
	finite->nkeys = nkeys;
	return states + 1;
}

static bool
read_label(Finite *finite, const Part *part, int label, bool may_refuse)
{
	KeyTable *table = finite->base.table;
	const uint16 *delta = finite->delta + (Size) label * finite->nstates;
	Reader *reader = open_reader(part, label);
	const Batch *batch;

	while ((batch = reader_next(reader)) != NULL)
	{
		const int *ids = label == finite->dependent ? table_find(table, batch)
													: table_insert(table, batch);
		uint16 *states = current_states(finite);

		for (int i = 0; i < batch->nrows; i++)
		{
			/* Missing keys would all wait for one another at element NO_KEY. */
			int id = ids[i];
			uint16 ignored;

			*(id == NO_KEY ? &ignored : &states[id]) = delta[states[id]];
		}
		if (may_refuse && reduction_overflows(&finite->base, 0))
			return false;
	}
	return true;
}

/* Reads all labels but one, which may be -1. */
static bool
read_labels(Finite *finite, const Part *part, int except, bool may_refuse)
{
	int64 npairs = part_total(part).rows;

	if (except >= 0 && !finite->base.reducer->total)
		npairs -= part_volume(part, except).rows;
	reduction_begin(&finite->base, npairs);
	finite->nkeys = 0;
	for (int label = 0; label < list_length(finite->base.lanes); label++)
	{
		if (label != except && !read_label(finite, part, label, may_refuse))
			return false;
	}
	return true;
}

/* Row i is in states[ids[i]], or without ids in states[i]. */
static pg_attribute_always_inline void
emit_by_state(Finite *finite, const Batch *batch, const uint16 *states, const int *ids)
{
	int *rows = finite->rows;
	ListCell *lc;

	foreach(lc, finite->outlets)
	{
		const Outlet *outlet = lfirst(lc);
		int state = outlet->state;
		int count = 0;

		for (int i = 0; i < batch->nrows; i++)
		{
			rows[count] = i;
			count += states[ids ? ids[i] : i] == state;
		}
		sink_put(outlet->sink, batch_gather(finite->chosen, batch, rows, count));
	}
}

static bool
run_automaton(Reduction *reduction, const Part *part, bool may_refuse)
{
	Finite *finite = (Finite *) reduction;
	const Store *keys = reduction->table->keys;

	note_kernel(KERNEL_FINITE_AUTOMATON);
	if (!read_labels(finite, part, finite->dependent, may_refuse))
		return false;
	if (finite->dependent >= 0)
		read_label(finite, part, finite->dependent, false);
	for (int first = 0; first < keys->nrows; first += BATCH_ROWS)
	{
		CHECK_FOR_INTERRUPTS();
		store_view(keys, first, Min(keys->nrows - first, BATCH_ROWS), finite->keys);
		emit_by_state(finite, finite->keys, current_states(finite) + first, NULL);
	}
	return true;
}

static void
second_pass_put(Sink *sink, const Batch *batch)
{
	Finite *finite = sink_owner(Finite, second_pass, sink);
	const int *ids = table_find(finite->base.table, batch);

	note_kernel(KERNEL_FINITE_TRANSDUCER);
	emit_by_state(finite, batch, current_states(finite), ids);
}

static Sink *
hold_first_pass(Reduction *reduction, const Part *part, int streamed)
{
	Finite *finite = (Finite *) reduction;

	Assert(label_can_stream(reduction->reducer, streamed));
	if (part)
		read_labels(finite, part, streamed, false);
	return &finite->second_pass;
}

static Sink *
image_first_pass(Reduction *reduction, Image *image, int streamed)
{
	Finite *finite = (Finite *) reduction;

	current_states(finite);
	image_table(image, reduction->table);
	finite->nkeys = table_size(reduction->table);
	image_array(image, &finite->states, sizeof(uint16) * (finite->nkeys + 1));
	return &finite->second_pass;
}

static bool
run_transducer(Reduction *reduction, const Part *part, bool may_refuse)
{
	Finite *finite = (Finite *) reduction;

	if (!read_labels(finite, part, finite->streamed, may_refuse))
		return false;
	part_read(part, finite->streamed, &finite->second_pass);
	return true;
}

static void
add_outlet(Finite *finite, int state, const Emit *emit)
{
	Outlet *outlet = palloc(sizeof(Outlet));
	int key_width = list_length(finite->base.reducer->key);
	List *positions = NIL;
	ListCell *lc;

	foreach(lc, emit->terms)
	{
		const Term *term = lfirst(lc);

		positions = lappend_int(positions,
								term->index + (term->kind == TERM_KEY ? 0 : key_width));
	}
	*outlet =
		(Outlet){state, make_picker(positions, finite->base.outputs[emit->output])};
	finite->outlets = lappend(finite->outlets, outlet);
}

static void
compile_automaton(Finite *finite, const Reducer *reducer)
{
	int nlabels = list_length(reducer->labels);
	ListCell *lc;

	finite->base.reduce = run_automaton;
	finite->nstates = list_length(reducer_system(reducer)->states);
	finite->delta =
		transition_table(reducer_system(reducer)->rules, finite->nstates, nlabels);
	finite->keys = make_view(list_length(reducer->key));
	finite->chosen = make_batch(list_length(reducer->key));
	for (int label = 0; label < nlabels; label++)
	{
		if (label_needs_company(reducer, label))
			finite->dependent = label;
	}
	foreach(lc, reducer_finals(reducer))
		add_outlet(finite, ((Final *) lfirst(lc))->state,
				   &((Final *) lfirst(lc))->emit);
}

static void
compile_transducer(Finite *finite, const Reducer *reducer)
{
	Bitmapset *decided = NULL; /* states for which a rule has come */
	ListCell *lc;
	ListCell *emit;

	finite->base.reduce = run_transducer;
	finite->base.hold = hold_first_pass;
	finite->base.image = image_first_pass;
	finite->second_pass.put = second_pass_put;
	finite->streamed = transducer_streamed_label(reducer);
	finite->nstates = list_length(reducer_system(reducer)->states);
	finite->delta = transition_table(reducer_first_pass(reducer), finite->nstates,
									 list_length(reducer->labels));
	finite->chosen =
		make_batch(list_length(list_nth(finite->base.lanes, finite->streamed)));
	foreach(lc, reducer_system(reducer)->rules)
	{
		const Rule *rule = lfirst(lc);

		if (rule->label != finite->streamed || bms_is_member(rule->from, decided))
			continue;
		decided = bms_add_member(decided, rule->from);
		foreach(emit, rule->emits)
			add_outlet(finite, rule->from, lfirst(emit));
	}
}

Reduction *
make_finite(const Reduction *base)
{
	Finite *finite = palloc0(sizeof(Finite));

	finite->base = *base;
	finite->states = make_array();
	finite->dependent = -1;
	Assert(machine_is_finite(base->reducer));
	if (has_two_passes(base->reducer))
		compile_transducer(finite, base->reducer);
	else
		compile_automaton(finite, base->reducer);
	return &finite->base;
}
