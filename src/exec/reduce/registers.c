/*
 * registers.c
 *	  Runs any automaton or transducer, rule by rule.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/memutils.h"

#include "exec/reduce/families.h"
#include "exec/reduce/reduce.h"

typedef struct Configuration
{
	int state;
	List **families; /* of arrays of NullableDatum, one for each value held */
	NullableDatum registers[FLEXIBLE_ARRAY_MEMBER];
} Configuration;

/* The rules of one pass, by label * nstates + from. */
typedef struct Pass
{
	int number;
	List **rules;
} Pass;

typedef struct Interpreter
{
	Reduction base;
	const TransitionSystem *system;
	Pass passes[2];
	KeyShape *register_types;
	Storage *register_storage;
	KeyShape **value_types; /* by label */
	FamilyValues **families;
	RowBuffer **outputs;

	Array configurations; /* a pointer for each key */
	int nconfigurations;
	MemoryContext memory; /* of the configurations */

	/* The step being taken.  pair has the key and, but at the end, the value. */
	Configuration *configuration;
	int label;
	Datum *pair;
	bool *pair_nulls;
	const NullableDatum **chosen; /* by family: the value that an emit is at */
	NullableDatum *sources;		  /* by register */
	Datum *row;
	bool *row_nulls;
} Interpreter;

static NullableDatum
pair_field(const Interpreter *machine, int position)
{
	return (NullableDatum){machine->pair[position], machine->pair_nulls[position]};
}

static NullableDatum
value_field(const Interpreter *machine, int index)
{
	return pair_field(machine, list_length(machine->base.reducer->key) + index);
}

static NullableDatum
term_value(const Interpreter *machine, const Term *term)
{
	switch (term->kind)
	{
		case TERM_KEY:
			return pair_field(machine, term->index);
		case TERM_VALUE:
			return value_field(machine, term->index);
		case TERM_REGISTER:
			return machine->configuration->registers[term->index];
		case TERM_FAMILY:
			return machine->chosen[term->family][term->index];
		case TERM_EMPTY:
			break;
	}
	return (NullableDatum){0, true};
}

static const KeyColumn *
term_type(const Interpreter *machine, const Term *term)
{
	if (term->kind == TERM_KEY)
		return &machine->base.table->shape->columns[term->index];
	if (term->kind == TERM_VALUE)
		return &machine->value_types[machine->label]->columns[term->index];
	return &machine->register_types->columns[term->index];
}

static bool
terms_equal(const Interpreter *machine, const Term *left, const Term *right)
{
	NullableDatum a = term_value(machine, left);
	NullableDatum b = term_value(machine, right);

	if (a.isnull || b.isnull)
		return a.isnull == b.isnull;
	return values_equal(term_type(machine, left), a.value, false, b.value, false);
}

static bool
is_held(const Interpreter *machine, int family)
{
	int first = list_length(machine->base.reducer->key);

	return family_has(machine->families[family],
					  machine->configuration->families[family], machine->pair + first,
					  machine->pair_nulls + first);
}

static bool
tests_hold(const Interpreter *machine, const List *tests)
{
	ListCell *lc;

	foreach(lc, tests)
	{
		const Test *test = lfirst(lc);
		bool holds = test->kind == TEST_EQUAL || test->kind == TEST_DIFFER
						 ? terms_equal(machine, &test->left, &test->right)
						 : is_held(machine, test->family);

		if (holds != (test->kind == TEST_EQUAL || test->kind == TEST_HELD))
			return false;
	}
	return true;
}

/* Fills the row from the given term on, trying each value of each new family. */
static void
emit_rows(Interpreter *machine, const Emit *emit, int first)
{
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	for (int i = first; i < list_length(emit->terms); i++)
	{
		const Term *term = list_nth(emit->terms, i);
		NullableDatum field;

		if (term->kind == TERM_FAMILY && machine->chosen[term->family] == NULL)
		{
			foreach(lc, machine->configuration->families[term->family])
			{
				machine->chosen[term->family] = lfirst(lc);
				emit_rows(machine, emit, i);
			}
			machine->chosen[term->family] = NULL;
			return;
		}
		field = term_value(machine, term);
		machine->row[i] = field.value;
		machine->row_nulls[i] = field.isnull;
	}
	row_buffer_add(machine->outputs[emit->output], machine->row, machine->row_nulls);
}

static NullableDatum
copy_field(NullableDatum field, Storage storage)
{
	if (!field.isnull)
		field.value = datumCopy(field.value, storage.by_value, storage.length);
	return field;
}

static void
assign(Interpreter *machine, const List *assignments)
{
	NullableDatum *registers = machine->configuration->registers;
	ListCell *lc;

	foreach(lc, assignments)
	{
		const Assignment *assignment = lfirst(lc);

		machine->sources[assignment->target] =
			copy_field(term_value(machine, &assignment->source),
					   machine->register_storage[assignment->target]);
	}
	foreach(lc, assignments)
	{
		int target = ((Assignment *) lfirst(lc))->target;

		if (!registers[target].isnull && !machine->register_storage[target].by_value &&
			registers[target].value != machine->sources[target].value)
			pfree(DatumGetPointer(registers[target].value));
		registers[target] = machine->sources[target];
	}
}

static char *
key_text(const Interpreter *machine)
{
	const List *key = machine->base.reducer->key;
	StringInfo text = makeStringInfo();

	for (int i = 0; i < list_length(key); i++)
		appendStringInfo(text, "%s%s", i > 0 ? ", " : "",
						 machine->pair_nulls[i]
							 ? "null"
							 : datum_text(column_at(key, i)->type, machine->pair[i]));
	return text->data;
}

static void
hold(Interpreter *machine, int number)
{
	const Family *family = list_nth(machine->system->families, number);
	List **held = &machine->configuration->families[number];
	int first = list_length(machine->base.reducer->key);

	if (list_length(*held) >= family->capacity)
		ereport(
			ERROR,
			(errcode(ERRCODE_CONFIGURATION_LIMIT_EXCEEDED),
			 errmsg("value (%s) is in more facts than the degree bound allows",
					key_text(machine)),
			 errdetail_plural("In round %d, registers \"%s\" have room for %d fact.",
							  "In round %d, registers \"%s\" have room for %d facts.",
							  family->capacity, machine->base.reducer->round,
							  family->name, family->capacity),
			 errhint("Raise dsquery.max_degree, or in a written machine the number "
					 "of registers.")));
	*held = family_add(machine->families[number], *held, machine->pair + first,
					   machine->pair_nulls + first);
}

static void
apply(Interpreter *machine, const Rule *rule)
{
	MemoryContext old;
	ListCell *lc;

	foreach(lc, rule->emits)
		emit_rows(machine, lfirst(lc), 0);
	old = MemoryContextSwitchTo(machine->memory);
	assign(machine, rule->assignments);
	if (rule->hold != NO_FAMILY)
		hold(machine, rule->hold);
	machine->configuration->state = rule->to;
	MemoryContextSwitchTo(old);
}

static void
step(Interpreter *machine, const Pass *pass)
{
	Tracer *tracer = machine->base.process->options.tracer;
	int from = machine->configuration->state;
	ListCell *lc;

	CHECK_FOR_INTERRUPTS();
	foreach(lc,
			pass->rules[machine->label * list_length(machine->system->states) + from])
	{
		if (tests_hold(machine, ((Rule *) lfirst(lc))->tests))
		{
			apply(machine, lfirst(lc));
			break;
		}
	}
	if (tracer)
		tracer->step(tracer, machine->base.reducer, pass->number, machine->label,
					 machine->pair, machine->pair_nulls, from,
					 machine->configuration->state, machine->configuration->registers,
					 machine->configuration->families);
}

static Configuration *
initial_configuration(const Interpreter *machine)
{
	int nregisters = list_length(machine->system->registers);
	Configuration *configuration = MemoryContextAllocZero(
		machine->memory, sizeof(Configuration) + sizeof(NullableDatum) * nregisters +
							 sizeof(List *) * list_length(machine->system->families));

	configuration->families = (List **) &configuration->registers[nregisters];
	for (int i = 0; i < nregisters; i++)
		configuration->registers[i].isnull = true;
	return configuration;
}

/* Indexed by key.  A configuration is NULL until it is needed. */
static Configuration **
current_configurations(Interpreter *machine)
{
	int nkeys = table_size(machine->base.table);
	Configuration **all =
		array_reserve(&machine->configurations, sizeof(Configuration *) * nkeys);

	while (machine->nconfigurations < nkeys)
		all[machine->nconfigurations++] = NULL;
	return all;
}

static void
select_configuration(Interpreter *machine, Configuration **configuration)
{
	if (*configuration == NULL)
		*configuration = initial_configuration(machine);
	machine->configuration = *configuration;
}

static Size
configuration_bytes(const Interpreter *machine)
{
	Size bytes = machine->memory->mem_allocated;

	for (int i = 0; i < list_length(machine->system->families); i++)
		bytes += family_bytes(machine->families[i]);
	return bytes;
}

/*
 * A single step may fill registers with large values, so each is followed by a check.
 */
static bool
read_batch(Interpreter *machine, const Pass *pass, const Batch *batch, bool may_refuse)
{
	const int *ids = table_insert(machine->base.table, batch);
	Configuration **configurations = current_configurations(machine);

	for (int row = 0; row < batch->nrows; row++)
	{
		batch_get_row(batch, row, machine->pair, machine->pair_nulls);
		select_configuration(machine, &configurations[ids[row]]);
		step(machine, pass);
		if (may_refuse &&
			reduction_overflows(&machine->base, configuration_bytes(machine)))
			return false;
	}
	return true;
}

static bool
run_pass(Interpreter *machine, const Pass *pass, const Part *part, bool may_refuse)
{
	for (int label = 0; label < list_length(machine->base.lanes); label++)
	{
		Reader *reader = open_reader(part, label);
		const Batch *batch;

		machine->label = label;
		while ((batch = reader_next(reader)) != NULL)
		{
			if (!read_batch(machine, pass, batch, may_refuse))
				return false;
		}
	}
	return true;
}

static void
emit_finals(Interpreter *machine)
{
	const Store *keys = machine->base.table->keys;
	Configuration **configurations = current_configurations(machine);
	ListCell *lc;

	for (int id = 0; id < keys->nrows; id++)
	{
		for (int i = 0; i < keys->ncolumns; i++)
		{
			machine->pair[i] = keys->columns[i].values[id];
			machine->pair_nulls[i] = vector_is_null(&keys->columns[i], id);
		}
		select_configuration(machine, &configurations[id]);
		foreach(lc, reducer_finals(machine->base.reducer))
		{
			const Final *final = lfirst(lc);

			if (final->state == configurations[id]->state &&
				tests_hold(machine, final->tests))
				emit_rows(machine, &final->emit, 0);
		}
	}
}

/*
 * A transducer fills its registers while it emits, when it is too late to refuse.  At
 * the most, each register and each family comes to hold a copy of every pair.
 */
static bool
second_pass_may_overflow(const Interpreter *machine, const Part *part)
{
	Size bytes = machine->memory->mem_allocated;
	ListCell *lc;

	for (int i = 0; i < list_length(machine->system->registers); i++)
	{
		if (!machine->register_storage[i].by_value)
			bytes += part_total(part).bytes;
	}
	foreach(lc, machine->system->families)
		bytes += bytes_to_hold(&machine->base, part, ((Family *) lfirst(lc))->label);
	return reduction_overflows(&machine->base, bytes);
}

static bool
interpret(Reduction *reduction, const Part *part, bool may_refuse)
{
	Interpreter *machine = (Interpreter *) reduction;

	note_kernel(KERNEL_REGISTERS);
	reduction_begin(reduction, part_total(part).rows);
	MemoryContextReset(machine->memory);
	machine->nconfigurations = 0;
	for (int i = 0; i < list_length(machine->system->families); i++)
		family_reset(machine->families[i]);
	if (!run_pass(machine, &machine->passes[0], part, may_refuse))
		return false;
	if (!has_two_passes(reduction->reducer))
		emit_finals(machine);
	else if (may_refuse && second_pass_may_overflow(machine, part))
		return false;
	else
		run_pass(machine, &machine->passes[1], part, false);
	for (int i = 0; i < list_length(reduction->reducer->outputs); i++)
		row_buffer_flush(machine->outputs[i]);
	return true;
}

static Pass
index_rules(const Interpreter *machine, int number, const List *rules)
{
	int nstates = list_length(machine->system->states);
	Pass pass = {number,
				 palloc0(sizeof(List *) * nstates * list_length(machine->base.lanes))};
	ListCell *lc;

	foreach(lc, rules)
	{
		Rule *rule = lfirst(lc);
		List **cell = &pass.rules[rule->label * nstates + rule->from];

		*cell = lappend(*cell, rule);
	}
	return pass;
}

static void
prepare_labels(Interpreter *machine, const Reducer *reducer)
{
	int nlabels = list_length(reducer->labels);
	int width = list_length(reducer->key);

	machine->value_types = palloc(sizeof(KeyShape *) * nlabels);
	for (int i = 0; i < nlabels; i++)
	{
		const List *columns = label_at(reducer, i)->columns;

		machine->value_types[i] = make_key_shape(columns);
		width = Max(width, list_length(reducer->key) + list_length(columns));
	}
	machine->pair = palloc(sizeof(Datum) * width);
	machine->pair_nulls = palloc(sizeof(bool) * width);
}

static void
prepare_outputs(Interpreter *machine, const Reducer *reducer)
{
	int width = 0;

	machine->outputs = palloc(sizeof(RowBuffer *) * list_length(reducer->outputs));
	for (int i = 0; i < list_length(reducer->outputs); i++)
	{
		const List *columns = ((Stream *) list_nth(reducer->outputs, i))->columns;

		machine->outputs[i] = make_row_buffer(columns, machine->base.outputs[i]);
		width = Max(width, list_length(columns));
	}
	machine->row = palloc(sizeof(Datum) * width);
	machine->row_nulls = palloc(sizeof(bool) * width);
}

/* The families that a rule asks whether they hold the value being read. */
static Bitmapset *
searched_families(const TransitionSystem *system)
{
	Bitmapset *searched = NULL;
	ListCell *rule;
	ListCell *lc;

	foreach(rule, system->rules)
	{
		foreach(lc, ((Rule *) lfirst(rule))->tests)
		{
			const Test *test = lfirst(lc);

			if (test->kind == TEST_HELD || test->kind == TEST_NOT_HELD)
				searched = bms_add_member(searched, test->family);
		}
	}
	return searched;
}

static void
prepare_families(Interpreter *machine, const List *families)
{
	Bitmapset *searched = searched_families(machine->system);

	machine->families = palloc(sizeof(FamilyValues *) * list_length(families));
	machine->chosen = palloc0(sizeof(NullableDatum *) * list_length(families));
	for (int i = 0; i < list_length(families); i++)
	{
		const Family *family = list_nth(families, i);
		const Label *label = label_at(machine->base.reducer, family->label);

		machine->families[i] =
			make_family_values(label->columns, bms_is_member(i, searched));
	}
}

static void
prepare_registers(Interpreter *machine, const TransitionSystem *system)
{
	machine->system = system;
	machine->register_types = make_key_shape(system->registers);
	machine->register_storage = columns_storage(system->registers);
	machine->sources = palloc(sizeof(NullableDatum) * list_length(system->registers));
	prepare_families(machine, system->families);
	machine->configurations = make_array();
	machine->memory = AllocSetContextCreate(CurrentMemoryContext, "dsquery registers",
											PARTITION_CONTEXT_SIZES);
}

Reduction *
make_interpreter(const Reduction *base)
{
	Interpreter *machine = palloc0(sizeof(Interpreter));
	const Reducer *reducer = base->reducer;
	int npasses = reducer_traits(reducer->kind).npasses;

	machine->base = *base;
	machine->base.reduce = interpret;
	prepare_labels(machine, reducer);
	prepare_outputs(machine, reducer);
	prepare_registers(machine, reducer_system(reducer));
	if (has_two_passes(reducer))
		machine->passes[0] = index_rules(machine, 1, reducer_first_pass(reducer));
	machine->passes[npasses - 1] =
		index_rules(machine, npasses, machine->system->rules);
	return &machine->base;
}
