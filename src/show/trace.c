/*
 * trace.c
 *	  A small input's journey: each reducer's pairs, bags, runs and output.
 *
 * The executor reports events in whatever order suits it.  record.c keeps them, and
 * they are sorted by key when they are printed.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "show/phrase.h"
#include "show/trace.h"

/* ----------------------------------------------------------------- sorting */

/* By the type's own order, under which 1.0 and 1.00 are one key, if it has one. */
static int
compare_column(const Event *a, const Event *b, int i)
{
	const Column *column = column_at(a->columns, i);
	TypeCacheEntry *type = lookup_type_cache(column->type, TYPECACHE_CMP_PROC_FINFO);

	if (a->nulls[i] || b->nulls[i])
		return a->nulls[i] - b->nulls[i];
	if (!OidIsValid(type->cmp_proc) ||
		(type_is_collatable(column->type) && !OidIsValid(column->collation)))
		return strcmp(list_nth(a->texts, i), list_nth(b->texts, i));
	return DatumGetInt32(FunctionCall2Coll(&type->cmp_proc_finfo, column->collation,
										   a->values[i], b->values[i]));
}

static int
compare_columns(const Event *a, const Event *b)
{
	int order = 0;

	for (int i = 0; i < a->nsorted && order == 0; i++)
		order = compare_column(a, b, i);
	return order;
}

static int
compare_pairs(const ListCell *left, const ListCell *right)
{
	const Event *a = lfirst(left);
	const Event *b = lfirst(right);
	int order = compare_columns(a, b);

	return order != 0 ? order : a->number - b->number;
}

static int
compare_rows(const ListCell *left, const ListCell *right)
{
	const Event *a = lfirst(left);
	const Event *b = lfirst(right);

	return a->label != b->label ? a->label - b->label : compare_pairs(left, right);
}

/* ---------------------------------------------------------------- printing */

static List *
key_texts(const Event *pair)
{
	return list_truncate(list_copy(pair->texts), pair->nsorted);
}

static char *
labelled_value(const Scope *scope, const Event *pair)
{
	return call_text(list_nth(scope->labels, pair->label),
					 list_copy_tail(pair->texts, pair->nsorted));
}

static void
append_section(StringInfo out, const char *title, const List *words)
{
	append_line(out, 2, psprintf("%s:%s", title, words ? "" : " none"));
	append_wrapped(out, 3, words, ",");
}

static void
append_pairs(StringInfo out, const Scope *scope, const List *events)
{
	List *words = NIL;
	ListCell *lc;

	foreach(lc, events)
	{
		const Event *event = lfirst(lc);

		if (event->pass == 0)
			words = lappend(words,
							pair_text(key_texts(event), labelled_value(scope, event)));
	}
	append_section(out, "Pairs", words);
}

static char *
family_text(const Scope *scope, int number, const List *held)
{
	const Family *family = list_nth(scope->system->families, number);
	const char *label = list_nth(scope->labels, family->label);
	List *values = NIL;

	for (int i = 0; i < list_length(held); i++)
		values = lappend(
			values, i < MAX_HELD_SHOWN ? call_text(label, list_nth(held, i)) : "...");
	return psprintf("%s = {%s}", (char *) list_nth(scope->families, number),
					join_words(values, ", "));
}

/* (q1, r = 5), or a bare state if nothing is stored.  A run starts with no contents. */
static char *
configuration_text(const Scope *scope, int state, const Contents *contents)
{
	List *parts = list_make1(list_nth(scope->states, state));
	ListCell *lc;

	foreach(lc, column_names(scope->registers))
		parts = lappend(parts,
						psprintf("%s = %s", (char *) lfirst(lc),
								 contents ? (char *) list_nth(contents->registers,
															  foreach_current_index(lc))
										  : "#"));
	for (int i = 0; i < list_length(scope->families); i++)
		parts = lappend(
			parts,
			family_text(scope, i, contents ? list_nth(contents->families, i) : NIL));
	return tuple_text(parts);
}

/* A transducer's first pass sees only labels, and has no registers. */
static bool
sees_values(const Scope *scope, const Event *step)
{
	return step->pass == 2 || !has_two_passes(scope->reducer);
}

static char *
start_text(const Scope *scope, const Event *step)
{
	char *start = sees_values(scope, step) ? configuration_text(scope, step->from, NULL)
										   : list_nth(scope->states, step->from);

	return has_two_passes(scope->reducer) ? psprintf("pass %d: %s", step->pass, start)
										  : start;
}

static char *
step_text(const Scope *scope, const Event *step)
{
	if (!sees_values(scope, step))
		return psprintf("-%s-> %s", (char *) list_nth(scope->labels, step->label),
						(char *) list_nth(scope->states, step->to));
	return psprintf("-%s-> %s", labelled_value(scope, step),
					configuration_text(scope, step->to, &step->contents));
}

/* The run of Definition 1: (q0, r = #) -a(1)-> (q1, r = 1) -b-> (q2, r = 1) */
static void
append_pass(StringInfo out, const Scope *scope, const List *bag, int pass)
{
	List *words = NIL;
	ListCell *lc;

	foreach(lc, bag)
	{
		const Event *step = lfirst(lc);

		if (step->pass != pass)
			continue;
		if (words == NIL)
			words = list_make1(start_text(scope, step));
		words = lappend(words, step_text(scope, step));
	}
	append_wrapped(out, 4, words, "");
}

/* All events of one key. */
static void
append_bag(StringInfo out, const Scope *scope, const List *bag)
{
	List *words = NIL;
	ListCell *lc;

	foreach(lc, bag)
	{
		if (((Event *) lfirst(lc))->pass == 0)
			words = lappend(words, labelled_value(scope, lfirst(lc)));
	}
	if (words == NIL)
		return;
	linitial(words) = psprintf("%s : {%s", tuple_text(key_texts(linitial(bag))),
							   (char *) linitial(words));
	llast(words) = psprintf("%s}", (char *) llast(words));
	append_wrapped(out, 3, words, ",");
	append_pass(out, scope, bag, 1);
	append_pass(out, scope, bag, 2);
}

static void
append_bags(StringInfo out, const Scope *scope, List *events)
{
	List *bag = NIL;
	ListCell *lc;

	if (events == NIL)
		return;
	append_line(out, 2, "Bags:");
	list_sort(events, compare_pairs);
	foreach(lc, events)
	{
		if (bag != NIL && compare_columns(linitial(bag), lfirst(lc)) != 0)
		{
			append_bag(out, scope, bag);
			bag = NIL;
		}
		bag = lappend(bag, lfirst(lc));
	}
	append_bag(out, scope, bag);
}

/* (q, a = (1, 2), b past, n = 0): rule 2 */
static char *
move_text(const Scope *scope, const Event *event)
{
	const CursorMachine *fcm = &scope->reducer->fcm;
	List *parts = list_make1((char *) cursor_state_text(scope, event->move->from));
	List *texts = event->texts;
	int number = 1;
	ListCell *lc, *text;

	foreach(lc, fcm->cursors)
	{
		const char *name = quote_identifier(((Cursor *) lfirst(lc))->name);
		int width = list_length(
			cursor_label_columns(scope->reducer, foreach_current_index(lc)));

		parts = lappend(
			parts, bms_is_member(foreach_current_index(lc), event->past)
					   ? psprintf("%s past", name)
					   : psprintf("%s = %s", name,
								  tuple_text(list_truncate(list_copy(texts), width))));
		texts = list_copy_tail(texts, width);
	}
	forboth(lc, column_names(fcm->registers), text, texts)
		parts = lappend(
			parts, psprintf("%s = %s", (char *) lfirst(lc), (char *) lfirst(text)));
	while (list_nth(fcm->moves, number - 1) != event->move)
		number++;
	return psprintf("%s: rule %d", tuple_text(parts), number);
}

static void
append_moves(StringInfo out, const Scope *scope, const List *events)
{
	ListCell *lc;

	append_line(out, 2, "Moves:");
	foreach(lc, events)
		if (((Event *) lfirst(lc))->move)
			append_line(out, 3, move_text(scope, lfirst(lc)));
}

static void
append_rows(StringInfo out, const Scope *scope, List *rows)
{
	List *words = NIL;
	ListCell *lc;

	if (scope->reducer == scope->names->program->acceptor)
	{
		append_line(out, 2, rows ? "Verdict: yes" : "Verdict: no");
		return;
	}
	if (scope->reducer->kind != REDUCER_CURSORS)
		list_sort(rows, compare_rows);
	foreach(lc, rows)
	{
		const Event *row = lfirst(lc);

		words = lappend(words, call_text(output_name(scope, row->label), row->texts));
	}
	append_section(out, "Emitted", words);
}

static void
append_journey(StringInfo out, const Scope *scope, const void *argument)
{
	const Trace *trace = argument;
	int id = scope->reducer->id;

	if (scope->reducer->kind == REDUCER_CURSORS)
		append_moves(out, scope, trace->pairs[id]);
	else
	{
		append_pairs(out, scope, trace->pairs[id]);
		append_bags(out, scope, trace->pairs[id]);
	}
	append_rows(out, scope, trace->rows[id]);
}

char *
show_trace(const Tracer *tracer)
{
	const Trace *trace = (const Trace *) tracer;

	return annotated_text(trace->program, append_journey, trace)->data;
}
