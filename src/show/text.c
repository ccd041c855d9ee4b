/*
 * text.c
 *	  The rounds for a reader: ds_explain's default format.
 */
#include "postgres.h"

#include <math.h>

#include "miscadmin.h"
#include "utils/builtins.h"

#include "machine/aggregate.h"
#include "show/figures.h"
#include "show/phrase.h"
#include "show/show.h"

/* A counter has a state for each number.  The first few show how it goes on. */
#define MAX_STATES_SHOWN 16

static char *
size_text(int64 bytes)
{
	return TextDatumGetCString(
		DirectFunctionCall1(pg_size_pretty, Int64GetDatum(bytes)));
}

/* ---------------------------------------------------------------- machines */

static char *
outcomes_text(const Scope *scope, int state)
{
	List *outcomes = NIL;
	ListCell *lc;

	foreach(lc, reducer_finals(scope->reducer))
	{
		if (((Final *) lfirst(lc))->state == state)
			outcomes = lappend(outcomes, outcome_text(scope, lfirst(lc)));
	}
	return join_words(outcomes, ", ");
}

static List *
table_row(const Scope *scope, const uint16 *next, int state)
{
	int nstates = list_length(scope->states);
	List *row = list_make1(list_nth(scope->states, state));

	for (int label = 0; label < list_length(scope->labels); label++)
		row = lappend(row, list_nth(scope->states, next[label * nstates + state]));
	if (!has_two_passes(scope->reducer))
		row = lappend(row, outcomes_text(scope, state));
	return row;
}

/* Rules that look at labels only: a row for each state, a column for each label. */
static List *
table_lines(const Scope *scope, List *rules)
{
	int nstates = list_length(scope->states);
	int nshown = nstates > MAX_STATES_SHOWN ? MAX_STATES_SHOWN - 2 : nstates;
	const uint16 *next = transition_table(rules, nstates, list_length(scope->labels));
	List *heading = list_make1("state");
	List *rows;
	ListCell *lc;

	foreach(lc, scope->labels)
		heading = lappend(heading, psprintf("on %s", (char *) lfirst(lc)));
	if (!has_two_passes(scope->reducer))
		heading = lappend(heading, "at the end");
	rows = list_make1(heading);
	for (int state = 0; state < nshown; state++)
		rows = lappend(rows, table_row(scope, next, state));
	if (nshown < nstates)
	{
		rows = lappend(rows, list_make1(psprintf("(%d more)", nstates - nshown - 1)));
		rows = lappend(rows, table_row(scope, next, nstates - 1));
	}
	return grid_lines(rows);
}

static void
append_automaton(StringInfo out, const Scope *scope)
{
	if (system_is_finite(scope->system))
	{
		append_lines(out, 2, table_lines(scope, scope->system->rules));
		return;
	}
	append_line(out, 2, psprintf("states %s", join_words(scope->states, ", ")));
	append_lines(out, 2, storage_texts(scope));
	append_lines(out, 2, behaviour_texts(scope));
}

static void
append_transducer(StringInfo out, const Scope *scope)
{
	append_line(out, 2, "first pass");
	append_lines(out, 3, table_lines(scope, reducer_first_pass(scope->reducer)));
	append_line(out, 2, "second pass");
	append_lines(out, 3, storage_texts(scope));
	append_lines(out, 3, behaviour_texts(scope));
}

static void
append_machine(StringInfo out, const Scope *scope)
{
	append_lines(out, 2, mapper_texts(scope));
	switch (scope->reducer->kind)
	{
		case REDUCER_AUTOMATON:
			append_automaton(out, scope);
			break;
		case REDUCER_TRANSDUCER:
			append_transducer(out, scope);
			break;
		case REDUCER_JOINER:
		case REDUCER_RANKER:
		case REDUCER_CURSORS:
			append_lines(out, 2, behaviour_texts(scope));
			break;
		case REDUCER_FOLD:
			append_lines(out, 2, behaviour_texts(scope));
			append_line(out, 2,
						fold_can_merge(&scope->reducer->fold)
							? "-- can combine: mappers may fold before the shuffle"
							: "-- cannot combine: every value is shuffled");
			break;
	}
}

/* ----------------------------------------------------------------- figures */

/* The shortcuts by which rows are never read. */
static List *
saving_texts(const Scope *scope, const ReducerCounters *total)
{
	const char *first = list_nth(scope->labels, total->first_label);
	List *texts = NIL;

	if (total->shortcuts & SHORTCUT_TRANSFERRED)
		texts = lappend(texts, "predicate transfer");
	if (total->shortcuts & SHORTCUT_PRETESTED)
		texts = lappend(texts, "condition tried early");
	if (total->shortcuts & SHORTCUT_INDEX_PROBED)
		texts = lappend(texts, "keys looked up in an index");
	if (total->shortcuts & SHORTCUT_PARTITIONS_PRUNED)
		texts = lappend(
			texts, psprintf("%s pruned", count_text(total->pruned, "table partition")));
	if (total->shortcuts & SHORTCUT_INDEX_ORDER)
		texts = lappend(texts, "read from an end of an index");
	if (total->shortcuts & SHORTCUT_STOPPED_EARLY)
		texts = lappend(texts, "stopped early");
	if (total->shortcuts & SHORTCUT_EMPTY_SIDE)
		texts = lappend(texts, psprintf("%s is empty", first));
	return texts;
}

static List *
shortcut_texts(const Scope *scope, const ReducerCounters *total)
{
	const char *first = list_nth(scope->labels, total->first_label);
	List *texts = NIL;

	if (total->shortcuts & SHORTCUT_COMBINER_QUIT)
		texts = lappend(texts, "combiner, until it stopped paying");
	else if (total->shortcuts & SHORTCUT_COMBINED)
		texts = lappend(texts, "combiner");
	if (total->shortcuts & SHORTCUT_REPLICATED)
		texts = lappend(texts, psprintf("%s replicated", first));
	if (total->shortcuts & SHORTCUT_BLOOM_FILTER)
		texts = lappend(texts, psprintf("Bloom filter of %s stopped %s", first,
										count_text(total->sieved, "row")));
	if (total->shortcuts & SHORTCUT_HOT_KEYS_SPLIT)
		texts = lappend(texts, "hot keys split");
	return list_concat(texts, saving_texts(scope, total));
}

static char *
shuffle_text(const ReducerCounters *total)
{
	char *text = psprintf("Shuffled: %s", count_text(total->shuffled, "pair"));

	if (total->shuffled > 0)
		text = psprintf("%s, %s, %s", text, size_text(total->bytes),
						count_text(total->partitions, "partition"));
	if (total->repartitioned > 0)
		text = psprintf("%s, %lld split again", text, (long long) total->repartitioned);
	return text;
}

static char *
reduction_text(const Figures *figures, bool measured)
{
	const ReducerCounters *total = &figures->total;
	char *text = psprintf(
		"Reduced: %s to %s (%lld estimated)",
		measured ? count_text(total->keys, "key") : count_text(total->mapped, "pair"),
		count_text(total->emitted, "row"), (long long) figures->estimated);

	if (total->load > 0)
		return psprintf("%s, largest load %lld", text, (long long) total->load);
	return text;
}

static void
append_shares(StringInfo out, const Figures *figures)
{
	for (int i = 0; i < figures->nprocesses; i++)
		append_line(out, 2,
					psprintf("%s: mapped %lld, reduced %lld",
							 i == 0 ? "Leader" : psprintf("Worker %d", i),
							 (long long) figures->shares[i].mapped,
							 (long long) figures->shares[i].reduced));
}

static void
append_traffic(StringInfo out, const Scope *scope, const Figures *figures,
			   bool measured)
{
	const ReducerCounters *total = &figures->total;
	List *shortcuts = shortcut_texts(scope, total);

	append_line(out, 2,
				psprintf("Mapped: %s to %s, replication rate %.2f",
						 count_text(figures->input_rows, "row"),
						 count_text(total->mapped, "pair"), replication_rate(figures)));
	append_line(out, 2, shuffle_text(total));
	append_line(out, 2, reduction_text(figures, measured));
	if (shortcuts != NIL)
		append_line(out, 2, psprintf("Shortcuts: %s", join_words(shortcuts, "; ")));
	if (figures->nprocesses > 1)
		append_shares(out, figures);
}

static char *
passes_text(double passes)
{
	double hundredths = rint(passes * 100);

	if (hundredths == 0 && passes > 0)
		return "under 0.01 passes";
	return psprintf("%g %s", hundredths / 100, hundredths == 100 ? "pass" : "passes");
}

static void
append_moves(StringInfo out, const Scope *scope, const RunCounters *counters,
			 const ReducerCounters *total)
{
	ListCell *lc;

	foreach(lc, scope->labels)
	{
		ListCounters list =
			sum_list(counters, scope->reducer, foreach_current_index(lc));

		append_line(out, 2,
					psprintf("List %s: %s over %s", (char *) lfirst(lc),
							 passes_text(list.passes), count_text(list.rows, "row")));
	}
	append_line(out, 2,
				psprintf("Ran: %s, %s emitted", count_text(total->moves, "move"),
						 count_text(total->emitted, "row")));
}

static void
append_figures(StringInfo out, const Scope *scope, const void *argument)
{
	const RunCounters *counters = argument;
	Figures figures = sum_figures(counters, list_make1((Reducer *) scope->reducer));

	if (scope->reducer->kind == REDUCER_CURSORS)
		append_moves(out, scope, counters, &figures.total);
	else
		append_traffic(out, scope, &figures, counters->measured);
	if (!reducer_varies(scope->reducer))
		append_line(out, 2, psprintf("Time: %.3f ms", figures.total.ms));
}

/* A number that comes several times in a row is written once. */
static List *
addition_words(const LoopCounters *total)
{
	List *words = NIL;

	for (int first = 1, end; first < count_listed(total); first = end)
	{
		long long rows = total->added[first];

		for (end = first; end < count_listed(total) && total->added[end] == rows;)
			end++;
		words = lappend(words, end - first > 1
								   ? psprintf("%lld (%d times)", rows, end - first)
								   : psprintf("%lld", rows));
	}
	return total->iterations < count_listed(total) ? words : lappend(words, "...");
}

static void
append_iterations(StringInfo out, const LoopCounters *total)
{
	List *words = addition_words(total);
	List *notes =
		list_make1(psprintf("Iterations: %lld", (long long) total->iterations));

	if (total->shared > 0)
		notes =
			lappend(notes, psprintf("%lld with barriers", (long long) total->shared));
	if (total->groups > 0)
		notes = lappend(notes, psprintf("in %s", count_text(total->groups, "group")));
	append_line(out, 1, psprintf("Start: %s", count_text(total->added[0], "row")));
	append_line(out, 1, join_words(notes, ", "));
	if (words != NIL)
		linitial(words) = psprintf("New rows: %s", (char *) linitial(words));
	append_wrapped(out, 1, words, ",");
	if (total->shelved > 0)
		append_line(out, 1, psprintf("Spilled: %s", count_text(total->shelved, "row")));
	append_line(out, 1, psprintf("Time: %.3f ms", total->ms));
}

static char *
reading_text(const TableFigures *table)
{
	const StreamCounters *total = &table->total;
	List *ways = NIL;

	if (total->plans == 0 || total->scanned > 0)
		ways = list_make1(psprintf("%s, %s", passes_text(total->passes),
								   count_text(total->scanned, "block")));
	if (total->cached > 0)
		linitial(ways) =
			psprintf("%s, %lld%% from the column cache", (char *) linitial(ways),
					 (long long) (100 * total->cached / total->scanned));
	if (total->fetched > 0)
		ways = lappend(
			ways, psprintf("%s through an index", count_text(total->fetched, "block")));
	if (total->plans > 0)
		ways = lappend(
			ways, psprintf("%s of PostgreSQL's plan", count_text(total->plans, "run")));
	return psprintf("Input %s: %s", table_text(table->relid), join_words(ways, "; "));
}

static void
append_totals(StringInfo out, const Program *program, const RunCounters *counters)
{
	Resources resources = sum_resources(counters);
	ListCell *lc;

	appendStringInfo(out, "Rows: %lld\n", (long long) counters->rows);
	appendStringInfo(out, "Workers: %d planned, %d launched\n",
					 counters->workers_planned, counters->workers_launched);
	appendStringInfo(out, "Peak memory: %s\n", size_text(resources.peak_memory));
	foreach(lc, sum_tables(counters, program))
		append_line(out, 0, reading_text(lfirst(lc)));
	appendStringInfo(out, "Temporary blocks: %lld written, %lld read\n",
					 (long long) resources.blocks_written,
					 (long long) resources.blocks_read);
	appendStringInfo(out, "Time: %.3f ms\n", counters->ms);
}

/* ------------------------------------------------------------------ rounds */

typedef struct Listing
{
	StringInfo out;
	const Names *names;
	Annotator annotate; /* or NULL */
	const void *argument;
	const RunCounters *counters; /* or NULL */
} Listing;

static void
append_reducer(const Listing *listing, const Reducer *reducer)
{
	StringInfo out = listing->out;
	const Names *names = listing->names;
	Scope *scope = make_scope(names, reducer);
	bool brief = reducer->auxiliary && reducer_only_deduplicates(reducer);
	char *heading = brief ? deduplication_text(names, reducer) : heading_text(scope);
	const char *remark = reducer_remark(reducer);

	CHECK_FOR_INTERRUPTS();
	append_lines(out, 1, definition_texts(names, names->definitions[reducer->id]));
	append_line(out, 1, remark ? psprintf("%s  -- %s", heading, remark) : heading);
	if (!brief)
		append_machine(out, scope);
	if (listing->annotate)
		listing->annotate(out, scope, listing->argument);
}

static void
append_round(const Listing *listing, const Round *round)
{
	ListCell *lc;

	append_line(listing->out, 0, round_title(listing->names->program, round));
	foreach(lc, round_reducers(round))
		append_reducer(listing, lfirst(lc));
}

static void
append_loop_end(const Listing *listing, const Chapter *chapter)
{
	StringInfo out = listing->out;
	const Names *names = listing->names;
	bool is_start = chapter->kind == CHAPTER_START;

	append_line(out, 0,
				psprintf(is_start ? "Loop %s (extended)" : "End of loop %s",
						 names->streams[chapter->loop->id]));
	append_lines(out, 1, definition_texts(names, chapter->definitions));
	append_lines(out, 1, feeding_texts(names, chapter));
	if (is_start)
		return;
	append_line(out, 1, ending_text(chapter->loop));
	if (listing->counters)
		append_iterations(out, sum_loop(listing->counters, chapter->loop));
}

static void
append_result(const Listing *listing, const Program *program)
{
	const Names *names = listing->names;
	const Acceptor *acceptor = program->acceptor;

	append_line(listing->out, 0,
				result_is_extended(program) ? "Output (extended)" : "Output");
	if (acceptor)
	{
		append_reducer(listing, acceptor);
		return;
	}
	append_lines(listing->out, 1, definition_texts(names, names->last_definitions));
	append_line(listing->out, 1, result_text(names));
}

static StringInfo
list_program(const Listing *listing)
{
	const Program *program = listing->names->program;
	ListCell *lc;

	appendStringInfo(listing->out, "Model: %s\n", summary_text(program));
	foreach(lc, listing->names->outline)
	{
		const Chapter *chapter = lfirst(lc);

		if (chapter->kind == CHAPTER_ROUND)
			append_round(listing, chapter->round);
		else
			append_loop_end(listing, chapter);
	}
	append_result(listing, program);
	return listing->out;
}

StringInfo
annotated_text(const Program *program, Annotator annotate, const void *argument)
{
	return list_program(
		&(Listing){makeStringInfo(), make_names(program, false), annotate, argument});
}

char *
show_text(const Program *program, const RunCounters *counters)
{
	StringInfo out =
		list_program(&(Listing){makeStringInfo(), make_names(program, false),
								counters ? append_figures : NULL, counters, counters});

	if (counters)
		append_totals(out, program, counters);
	return out->data;
}
