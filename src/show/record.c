/*
 * record.c
 *	  A Tracer that keeps a copy of each event, with its values in words.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"

#include "show/phrase.h"
#include "show/trace.h"

#define MAX_TRACED 2000 /* pairs, moves and emitted rows together */
#define MAX_VALUE_BYTES 40

static char *
value_text(Oid type, Datum value)
{
	char category;
	bool preferred;
	char *whole;
	char *text;

	get_type_category_preferred(type, &category, &preferred);
	whole = datum_text(type, value);
	text = abridged(whole, MAX_VALUE_BYTES);
	pfree(whole);
	return category == TYPCATEGORY_NUMERIC ? text : quote_literal_cstr(text);
}

static void
copy_row(Event *event, const Datum *values, const bool *nulls)
{
	int ncolumns = list_length(event->columns);

	event->values = palloc0(sizeof(Datum) * ncolumns);
	event->nulls = palloc(sizeof(bool) * ncolumns);
	for (int i = 0; i < ncolumns; i++)
	{
		Oid type = column_at(event->columns, i)->type;

		event->nulls[i] = nulls[i];
		event->texts =
			lappend(event->texts, nulls[i] ? "#" : value_text(type, values[i]));
		if (!nulls[i] && i < event->nsorted)
			event->values[i] =
				datumCopy(values[i], get_typbyval(type), get_typlen(type));
	}
}

static List *
field_texts(const List *columns, const NullableDatum *fields)
{
	List *texts = NIL;

	for (int i = 0; i < list_length(columns); i++)
		texts = lappend(texts,
						fields[i].isnull
							? "#"
							: value_text(column_at(columns, i)->type, fields[i].value));
	return texts;
}

/* One more than is shown tells that there are more. */
static List *
held_texts(const Reducer *reducer, const Family *family, const List *held)
{
	const Label *label = label_at(reducer, family->label);
	List *values = NIL;

	for (int i = 0; i < Min(list_length(held), MAX_HELD_SHOWN + 1); i++)
		values = lappend(values, field_texts(label->columns, list_nth(held, i)));
	return values;
}

static Contents
copy_contents(const Reducer *reducer, const NullableDatum *registers,
			  List *const *families)
{
	const TransitionSystem *system = reducer_system(reducer);
	Contents contents = {field_texts(system->registers, registers)};
	ListCell *lc;

	foreach(lc, system->families)
		contents.families =
			lappend(contents.families, held_texts(reducer, lfirst(lc),
												  families[foreach_current_index(lc)]));
	return contents;
}

static void
record(Trace *trace, List **events, const Event *sketch, Datum *values, bool *nulls)
{
	MemoryContext caller = MemoryContextSwitchTo(trace->context);
	Event *event = palloc(sizeof(Event));

	if ((sketch->pass == 0 || sketch->move) && ++trace->ntraced > MAX_TRACED)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("input is too large to trace"),
				errdetail("A trace holds at most %d pairs, moves and emitted rows.",
						  MAX_TRACED),
				errhint("Select fewer rows, or use run => true with another format."));
	*event = *sketch;
	event->number = trace->nevents++;
	event->columns = list_copy(sketch->columns);
	event->past = bms_copy(sketch->past);
	copy_row(event, values, nulls);
	*events = lappend(*events, event);
	MemoryContextSwitchTo(caller);
}

static Event
pair_event(const Reducer *reducer, int label)
{
	return (Event){.label = label,
				   .columns = pair_columns(reducer, label),
				   .nsorted = list_length(reducer->key)};
}

static void
trace_pair(Tracer *tracer, const Reducer *reducer, int label, Datum *values,
		   bool *nulls)
{
	Trace *trace = (Trace *) tracer;
	Event event = pair_event(reducer, label);

	record(trace, &trace->pairs[reducer->id], &event, values, nulls);
}

static void
trace_step(Tracer *tracer, const Reducer *reducer, int pass, int label, Datum *values,
		   bool *nulls, int from, int to, const NullableDatum *registers,
		   List *const *families)
{
	Trace *trace = (Trace *) tracer;
	Event event = pair_event(reducer, label);
	MemoryContext caller = MemoryContextSwitchTo(trace->context);

	event.pass = pass;
	event.from = from;
	event.to = to;
	event.contents = copy_contents(reducer, registers, families);
	MemoryContextSwitchTo(caller);
	record(trace, &trace->pairs[reducer->id], &event, values, nulls);
}

static void
trace_move(Tracer *tracer, const Reducer *reducer, const Move *move, Datum *values,
		   bool *nulls, const Bitmapset *past)
{
	Trace *trace = (Trace *) tracer;
	Event event = {.pass = 1,
				   .move = move,
				   .past = (Bitmapset *) past,
				   .columns = cursor_columns(reducer)};

	record(trace, &trace->pairs[reducer->id], &event, values, nulls);
}

static void
trace_emit(Tracer *tracer, const Reducer *reducer, int output, Datum *values,
		   bool *nulls)
{
	Trace *trace = (Trace *) tracer;
	const List *columns = ((Stream *) list_nth(reducer->outputs, output))->columns;
	Event event = {
		.label = output, .columns = columns, .nsorted = list_length(columns)};

	record(trace, &trace->rows[reducer->id], &event, values, nulls);
}

Tracer *
make_trace(const Program *program)
{
	Trace *trace = palloc0(sizeof(Trace));

	trace->tracer = (Tracer){trace_pair, trace_step, trace_move, trace_emit};
	trace->program = program;
	trace->context = CurrentMemoryContext;
	trace->pairs = palloc0(sizeof(List *) * list_length(program->reducers));
	trace->rows = palloc0(sizeof(List *) * list_length(program->reducers));
	return &trace->tracer;
}
