/*
 * json.c
 *	  The rounds for a program.  The keys are a permanent interface.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "compat.h"
#include "machine/aggregate.h"
#include "show/figures.h"
#include "show/phrase.h"
#include "show/show.h"

typedef struct Report
{
	ExplainState *es;
	const Names *names;
	const RunCounters *counters;
} Report;

static void
add_count(const Report *report, const char *key, int64 count)
{
	ExplainPropertyInteger(key, NULL, count, report->es);
}

static void
add_real(const Report *report, const char *key, double value)
{
	ExplainPropertyFloat(key, NULL, value, 3, report->es);
}

static void
add_shares(const Report *report, const Figures *figures)
{
	ExplainOpenGroup("processes", "processes", false, report->es);
	for (int i = 0; i < figures->nprocesses; i++)
	{
		ExplainOpenGroup("process", NULL, true, report->es);
		add_count(report, "process", i);
		add_count(report, "mapped", figures->shares[i].mapped);
		add_count(report, "reduced", figures->shares[i].reduced);
		ExplainCloseGroup("process", NULL, true, report->es);
	}
	ExplainCloseGroup("processes", "processes", false, report->es);
}

static List *
shortcut_names(int shortcuts)
{
	static const struct
	{
		Shortcut shortcut;
		char *name;
	} all[] = {{SHORTCUT_COMBINED, "combiner"},
			   {SHORTCUT_COMBINER_QUIT, "combiner_quit"},
			   {SHORTCUT_REPLICATED, "replication"},
			   {SHORTCUT_BLOOM_FILTER, "bloom_filter"},
			   {SHORTCUT_HOT_KEYS_SPLIT, "hot_keys"},
			   {SHORTCUT_TRANSFERRED, "predicate_transfer"},
			   {SHORTCUT_PRETESTED, "pretest"},
			   {SHORTCUT_INDEX_PROBED, "index_probe"},
			   {SHORTCUT_PARTITIONS_PRUNED, "partition_pruning"},
			   {SHORTCUT_INDEX_ORDER, "index_order"},
			   {SHORTCUT_STOPPED_EARLY, "early_stop"},
			   {SHORTCUT_EMPTY_SIDE, "empty_side"}};
	List *names = NIL;

	for (size_t i = 0; i < lengthof(all); i++)
	{
		if (shortcuts & all[i].shortcut)
			names = lappend(names, all[i].name);
	}
	return names;
}

static void
add_figures(const Report *report, const List *reducers)
{
	Figures figures;

	if (report->counters == NULL)
		return;
	figures = sum_figures(report->counters, reducers);
	add_count(report, "input_rows", figures.input_rows);
	add_count(report, "pairs", figures.total.mapped);
	add_real(report, "replication_rate", replication_rate(&figures));
	add_count(report, "sieved", figures.total.sieved);
	add_count(report, "pruned", figures.total.pruned);
	add_count(report, "shuffled", figures.total.shuffled);
	add_count(report, "bytes", figures.total.bytes);
	add_count(report, "repartitioned", figures.total.repartitioned);
	add_count(report, "keys", figures.total.keys);
	add_count(report, "largest_load", figures.total.load);
	add_count(report, "emitted", figures.total.emitted);
	add_count(report, "estimated", figures.estimated);
	add_real(report, "ms", figures.total.ms);
	ExplainPropertyList("shortcuts", shortcut_names(figures.total.shortcuts),
						report->es);
	add_shares(report, &figures);
}

/* A family has a register for each column of each value. */
static int64
register_count(const Scope *scope)
{
	int64 count = list_length(scope->registers);
	ListCell *lc;

	foreach(lc, scope->system->families)
	{
		const Family *family = lfirst(lc);

		count += (int64) family->capacity *
				 list_length(list_nth(scope->values, family->label));
	}
	return count;
}

static void
add_list(const Report *report, const Scope *scope, int label)
{
	ExplainOpenGroup("list", NULL, true, report->es);
	ExplainPropertyText("label", list_nth(scope->labels, label), report->es);
	ExplainPropertyBool("sorted", list_nth(scope->reducer->fcm.orders, label) != NIL,
						report->es);
	if (report->counters)
	{
		ListCounters list = sum_list(report->counters, scope->reducer, label);

		add_count(report, "rows", list.rows);
		add_real(report, "passes", list.passes);
	}
	ExplainCloseGroup("list", NULL, true, report->es);
}

static void
add_cursors(const Report *report, const Scope *scope)
{
	const Reducer *reducer = scope->reducer;

	ExplainOpenGroup("lists", "lists", false, report->es);
	for (int label = 0; label < list_length(reducer->labels); label++)
		add_list(report, scope, label);
	ExplainCloseGroup("lists", "lists", false, report->es);
	ExplainPropertyList("states", cursor_states(scope), report->es);
	add_count(report, "registers", list_length(reducer->fcm.registers));
	if (report->counters)
		add_count(report, "moves",
				  report->counters->processes[0].reducers[reducer->id].moves);
}

static void
add_machine(const Report *report, const Scope *scope)
{
	const Reducer *reducer = scope->reducer;

	if (scope->system)
	{
		ExplainPropertyList("states", scope->states, report->es);
		add_count(report, "registers", register_count(scope));
	}
	if (reducer->kind == REDUCER_CURSORS)
		add_cursors(report, scope);
	if (has_two_passes(reducer))
		ExplainPropertyList("first_pass",
							rule_texts(scope, reducer_first_pass(reducer)), report->es);
	ExplainPropertyList("rules",
						reducer->kind == REDUCER_CURSORS ? move_texts(scope)
														 : behaviour_texts(scope),
						report->es);
	if (reducer->kind == REDUCER_FOLD)
		ExplainPropertyBool("combines", fold_can_merge(&reducer->fold), report->es);
}

static List *
output_names(const Names *names, const Reducer *reducer)
{
	List *outputs = NIL;
	ListCell *lc;

	foreach(lc, reducer->outputs)
		outputs =
			lappend(outputs, pstrdup(names->streams[((Stream *) lfirst(lc))->id]));
	return outputs;
}

/* key is NULL in an array. */
static void
add_reducer(const Report *report, const char *key, Reducer *reducer)
{
	const Names *names = report->names;
	Scope *scope = make_scope(names, reducer);
	ExplainState *es = report->es;

	CHECK_FOR_INTERRUPTS();
	ExplainOpenGroup("reducer", key, true, es);
	ExplainPropertyText("name", names->reducers[reducer->id], es);
	ExplainPropertyText("kind", reducer_traits(reducer->kind).name, es);
	if (reducer->purpose)
		ExplainPropertyText("purpose", reducer->purpose, es);
	ExplainPropertyBool("extended", reducer_is_extended(reducer), es);
	ExplainPropertyList("key", column_names(scope->key), es);
	ExplainPropertyList("labels", scope->labels, es);
	ExplainPropertyList("streams",
						definition_texts(names, names->definitions[reducer->id]), es);
	ExplainPropertyList("mappers", mapper_texts(scope), es);
	add_machine(report, scope);
	ExplainPropertyList("outputs", output_names(names, reducer), es);
	add_figures(report, list_make1(reducer));
	ExplainCloseGroup("reducer", key, true, es);
}

static void
add_reducers(const Report *report, const char *key, const List *reducers)
{
	ListCell *lc;

	ExplainOpenGroup(key, key, false, report->es);
	foreach(lc, reducers)
		add_reducer(report, NULL, lfirst(lc));
	ExplainCloseGroup(key, key, false, report->es);
}

static List *
reducers_of(const Round *round, bool auxiliary)
{
	List *chosen = NIL;
	ListCell *lc;

	foreach(lc, round_reducers(round))
	{
		if (((Reducer *) lfirst(lc))->auxiliary == auxiliary)
			chosen = lappend(chosen, lfirst(lc));
	}
	return chosen;
}

static void
add_round(const Report *report, const Round *round)
{
	List *reducers = reducers_of(round, false);

	ExplainOpenGroup("round", NULL, true, report->es);
	add_count(report, "round", round->number);
	ExplainPropertyBool("extended", any_is_extended(round->reducers), report->es);
	add_reducers(report, "auxiliary", reducers_of(round, true));
	add_reducers(report, "reducers", reducers);
	add_figures(report, reducers);
	ExplainCloseGroup("round", NULL, true, report->es);
}

/* The array has as many elements as the paper counts rounds. */
static void
add_rounds(const Report *report, const Program *program)
{
	int count = program_round_count(program);

	ExplainOpenGroup("rounds", "rounds", false, report->es);
	for (int i = 0; i < count; i++)
		add_round(report, list_nth(program->rounds, i));
	ExplainCloseGroup("rounds", "rounds", false, report->es);
	add_reducers(report, "auxiliary",
				 count < list_length(program->rounds)
					 ? reducers_of(llast(program->rounds), true)
					 : NIL);
}

static void
add_iterations(const Report *report, const LoopCounters *total)
{
	add_count(report, "iterations", total->iterations);
	add_count(report, "with_barriers", total->shared);
	add_count(report, "groups", total->groups);
	add_count(report, "spilled", total->shelved);
	add_real(report, "ms", total->ms);
	ExplainOpenGroup("added", "added", false, report->es);
	for (int n = 0; n < count_listed(total); n++)
	{
		ExplainOpenGroup("addition", NULL, true, report->es);
		add_count(report, "iteration", n);
		add_count(report, "rows", total->added[n]);
		ExplainCloseGroup("addition", NULL, true, report->es);
	}
	ExplainCloseGroup("added", "added", false, report->es);
}

static void
add_loop(const Report *report, const Chapter *start, const Chapter *step)
{
	const Names *names = report->names;
	const Stream *loop = start->loop;
	List *definitions = list_concat_copy(start->definitions, step->definitions);

	ExplainOpenGroup("loop", NULL, true, report->es);
	ExplainPropertyText("name", names->streams[loop->id], report->es);
	add_count(report, "rounds_before", loop->loop->rounds_before);
	add_count(report, "rounds", loop->loop->nrounds);
	ExplainPropertyList("streams", definition_texts(names, definitions), report->es);
	ExplainPropertyList("starts", feeding_texts(names, start), report->es);
	ExplainPropertyList("steps", feeding_texts(names, step), report->es);
	ExplainPropertyText("end", ending_text(loop), report->es);
	if (report->counters)
		add_iterations(report, sum_loop(report->counters, loop));
	ExplainCloseGroup("loop", NULL, true, report->es);
}

/* The key is there only if there are any. */
static void
add_loops(const Report *report)
{
	const Chapter *start = NULL;
	ListCell *lc;

	if (report->names->program->loops == NIL)
		return;
	ExplainOpenGroup("loops", "loops", false, report->es);
	foreach(lc, report->names->outline)
	{
		const Chapter *chapter = lfirst(lc);

		if (chapter->kind == CHAPTER_START)
			start = chapter;
		else if (start && chapter->kind == CHAPTER_STEP)
			add_loop(report, start, chapter);
	}
	ExplainCloseGroup("loops", "loops", false, report->es);
}

static void
add_result(const Report *report, const Program *program)
{
	const Names *names = report->names;

	if (program->acceptor)
	{
		add_reducer(report, "aggregator", program->acceptor);
		return;
	}
	ExplainPropertyList("streams", definition_texts(names, names->last_definitions),
						report->es);
	ExplainPropertyText("result", result_text(names), report->es);
}

static List *
native_parts(const Program *program)
{
	List *parts = NIL;
	ListCell *lc;

	foreach(lc, program->streams)
	{
		if (stream_remark(lfirst(lc)))
			parts = lappend(parts, lfirst(lc));
	}
	return parts;
}

/* What is left to PostgreSQL.  The key is there only if anything is. */
static void
add_native_parts(const Report *report, const Program *program)
{
	List *parts = native_parts(program);
	ListCell *lc;

	if (parts == NIL)
		return;
	ExplainOpenGroup("native", "native", false, report->es);
	foreach(lc, parts)
	{
		const Stream *stream = lfirst(lc);

		ExplainOpenGroup("part", NULL, true, report->es);
		ExplainPropertyText("stream", report->names->streams[stream->id], report->es);
		ExplainPropertyText("why", stream->leaf->why, report->es);
		ExplainCloseGroup("part", NULL, true, report->es);
	}
	ExplainCloseGroup("native", "native", false, report->es);
}

static void
add_inputs(const Report *report)
{
	ListCell *lc;

	ExplainOpenGroup("inputs", "inputs", false, report->es);
	foreach(lc, sum_tables(report->counters, report->names->program))
	{
		const TableFigures *table = lfirst(lc);

		ExplainOpenGroup("input", NULL, true, report->es);
		ExplainPropertyText("relation", table_text(table->relid), report->es);
		add_real(report, "passes", table->total.passes);
		add_count(report, "blocks_scanned", table->total.scanned);
		add_count(report, "blocks_cached", table->total.cached);
		add_count(report, "blocks_fetched", table->total.fetched);
		add_count(report, "native_runs", table->total.plans);
		ExplainCloseGroup("input", NULL, true, report->es);
	}
	ExplainCloseGroup("inputs", "inputs", false, report->es);
}

/* The keys are there only if there are cursor machines. */
static void
add_sorts(const Report *report, const Program *program)
{
	Sorts sorts = count_sorts(program);

	if (count_cursor_machines(program) == 0)
		return;
	add_count(report, "sorts", sorts.count);
	add_count(report, "intermediate_sorts", sorts.intermediate);
}

static void
add_totals(const Report *report, const RunCounters *counters)
{
	Resources resources = sum_resources(counters);

	add_count(report, "rows", counters->rows);
	add_real(report, "ms", counters->ms);
	add_count(report, "workers_planned", counters->workers_planned);
	add_count(report, "workers_launched", counters->workers_launched);
	add_count(report, "peak_memory", resources.peak_memory);
	add_inputs(report);
	add_count(report, "blocks_written", resources.blocks_written);
	add_count(report, "blocks_read", resources.blocks_read);
}

static void
add_program(const Program *program, const RunCounters *counters, ExplainState *es)
{
	Report report = {es, make_names(program, false), counters};

	ExplainPropertyText("model", model_name(program_model(program)), es);
	ExplainPropertyBool("extended", program_is_extended(program), es);
	add_sorts(&report, program);
	add_rounds(&report, program);
	add_loops(&report);
	add_result(&report, program);
	add_native_parts(&report, program);
	if (counters)
		add_totals(&report, counters);
}

char *
show_json(const Program *program, const RunCounters *counters)
{
	ExplainState *es = NewExplainState();

	/* EXPLAIN's outermost group is an array, and ours is an object. */
	es->format = EXPLAIN_FORMAT_JSON;
	ExplainBeginOutput(es);
	resetStringInfo(es->str);
	appendStringInfoChar(es->str, '{');
	add_program(program, counters, es);
	appendStringInfoString(es->str, "\n}");
	return es->str->data;
}
