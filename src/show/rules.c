/*
 * rules.c
 *	  What a reducer does with its bags, in words.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "show/phrase.h"

#define NO_LABEL (-1)

static const char *
name_at(const List *columns, int position)
{
	return quote_identifier(column_at(columns, position)->name);
}

const char *
output_name(const Scope *scope, int output)
{
	const Stream *stream = list_nth(scope->reducer->outputs, output);

	return scope->names->streams[stream->id];
}

static char *
machines_and_sorts(const Program *program)
{
	Sorts sorts = count_sorts(program);

	return psprintf("%s, %s%s", count_text(count_cursor_machines(program), "machine"),
					count_text(sorts.count, "sort"),
					sorts.intermediate > 0
						? psprintf(" (%d intermediate)", sorts.intermediate)
						: "");
}

/* The model, and what is counted in it. */
char *
summary_text(const Program *program)
{
	static const char *const models[] = {"DSA", "DST", "DSTJ", "FCM"};
	Model model = program_model(program);
	char *text = psprintf(
		"%s%s, %s", models[model], program_is_extended(program) ? " (extended)" : "",
		model == MODEL_FCM ? machines_and_sorts(program)
						   : count_text(program_round_count(program), "round"));

	if (program->loops == NIL)
		return text;
	return psprintf("%s, %s", text, count_text(list_length(program->loops), "loop"));
}

char *
round_title(const Program *program, const Round *round)
{
	const char *mark = any_is_extended(round->reducers) ? " (extended)" : "";

	if (round->number > program_round_count(program))
		return psprintf("Not counted%s", mark);
	return psprintf("Round %d%s%s", round->number, mark,
					round->in_loop ? ", in each iteration" : "");
}

/* Its kind, its key label and the columns of its key. */
char *
heading_text(const Scope *scope)
{
	const Reducer *reducer = scope->reducer;
	bool strict = reducer->kind == REDUCER_JOINER && !reducer->joiner.nulls_match;
	const char *modifier = reducer->total ? "total " : strict ? "strict " : "";

	if (reducer->kind == REDUCER_CURSORS)
		modifier = "";
	else if (reducer == scope->names->program->acceptor)
		return pstrdup("aggregator");
	return psprintf(
		"%s%s %s", modifier, reducer_traits(reducer->kind).name,
		call_text(scope->names->reducers[reducer->id], column_names(scope->key)));
}

/* Or NULL. */
const char *
reducer_remark(const Reducer *reducer)
{
	return reducer->auxiliary ? "auxiliary" : reducer->purpose;
}

static char *
label_text(const Scope *scope, int label)
{
	return call_text(list_nth(scope->labels, label),
					 column_names(list_nth(scope->values, label)));
}

static const char *
term_text(const Scope *scope, int label, const Term *term)
{
	const Family *family;

	switch (term->kind)
	{
		case TERM_KEY:
			return name_at(scope->key, term->index);
		case TERM_VALUE:
			return name_at(list_nth(scope->values, label), term->index);
		case TERM_REGISTER:
			return name_at(scope->registers, term->index);
		case TERM_FAMILY:
			family = list_nth(scope->system->families, term->family);
			return psprintf(
				"%s.%s", (char *) list_nth(scope->families, term->family),
				name_at(list_nth(scope->values, family->label), term->index));
		case TERM_EMPTY:
			break;
	}
	return "#";
}

static char *
test_text(const Scope *scope, int label, const Test *test)
{
	if (test->kind == TEST_HELD || test->kind == TEST_NOT_HELD)
		return psprintf("%sheld in %s", test->kind == TEST_HELD ? "" : "not ",
						(char *) list_nth(scope->families, test->family));
	return psprintf("%s %s %s", term_text(scope, label, &test->left),
					test->kind == TEST_EQUAL ? "=" : "<>",
					term_text(scope, label, &test->right));
}

/* Empty, or a clause with a blank before it. */
static char *
tests_text(const Scope *scope, int label, const List *tests)
{
	List *texts = NIL;
	ListCell *lc;

	foreach(lc, tests)
		texts = lappend(texts, test_text(scope, label, lfirst(lc)));
	return texts ? psprintf(" if %s", join_words(texts, " and ")) : pstrdup("");
}

static char *
emit_text(const Scope *scope, int label, const Emit *emit)
{
	List *terms = NIL;
	ListCell *lc;

	foreach(lc, emit->terms)
		terms = lappend(terms, pstrdup(term_text(scope, label, lfirst(lc))));
	return psprintf("emit %s", call_text(output_name(scope, emit->output), terms));
}

/* What a rule does besides changing the state. */
List *
action_texts(const Scope *scope, const Rule *rule)
{
	List *actions = NIL;
	ListCell *lc;

	foreach(lc, rule->assignments)
	{
		const Assignment *assignment = lfirst(lc);

		actions = lappend(
			actions, psprintf("%s := %s", name_at(scope->registers, assignment->target),
							  term_text(scope, rule->label, &assignment->source)));
	}
	if (rule->hold != NO_FAMILY)
		actions =
			lappend(actions, psprintf("hold in %s",
									  (char *) list_nth(scope->families, rule->hold)));
	foreach(lc, rule->emits)
		actions = lappend(actions, emit_text(scope, rule->label, lfirst(lc)));
	return actions;
}

/* The label, with its columns if the rule may look at them, and the tests. */
char *
guard_text(const Scope *scope, const Rule *rule)
{
	if (rule->tests == NIL && rule->assignments == NIL && rule->emits == NIL)
		return list_nth(scope->labels, rule->label);
	return psprintf("%s%s", label_text(scope, rule->label),
					tests_text(scope, rule->label, rule->tests));
}

List *
rule_texts(const Scope *scope, const List *rules)
{
	List *texts = NIL;
	ListCell *lc;

	foreach(lc, rules)
	{
		const Rule *rule = lfirst(lc);
		List *effects =
			lcons(list_nth(scope->states, rule->to), action_texts(scope, rule));

		texts = lappend(texts,
						psprintf("in %s on %s -> %s",
								 (char *) list_nth(scope->states, rule->from),
								 guard_text(scope, rule), join_words(effects, ", ")));
	}
	return texts;
}

/* The declarations of its registers and families. */
List *
storage_texts(const Scope *scope)
{
	List *texts = NIL;
	ListCell *lc;

	if (scope->registers != NIL)
		texts = list_make1(
			psprintf("registers %s", join_words(column_names(scope->registers), ", ")));
	foreach(lc, scope->system->families)
	{
		const Family *family = lfirst(lc);

		texts = lappend(
			texts,
			psprintf("family %s holds %d %s",
					 (char *) list_nth(scope->families, foreach_current_index(lc)),
					 family->capacity, label_text(scope, family->label)));
	}
	return texts;
}

static bool
is_acceptor(const Scope *scope)
{
	return scope->reducer == scope->names->program->acceptor;
}

/* What an automaton does if it ends in the line's state. */
char *
outcome_text(const Scope *scope, const Final *final)
{
	return psprintf("%s%s",
					is_acceptor(scope) ? "accept"
									   : emit_text(scope, NO_LABEL, &final->emit),
					tests_text(scope, NO_LABEL, final->tests));
}

static List *
final_texts(const Scope *scope)
{
	List *texts = NIL;
	ListCell *lc;

	foreach(lc, reducer_finals(scope->reducer))
	{
		const Final *final = lfirst(lc);

		texts = lappend(texts, psprintf("in %s %s",
										(char *) list_nth(scope->states, final->state),
										outcome_text(scope, final)));
	}
	return texts;
}

/* Does the joiner tell label 1's copy of the key from label 0's? */
static bool
uses_second_key(const Scope *scope)
{
	const Joiner *joiner = &scope->reducer->joiner;
	Bitmapset *used = expr_positions((Node *) joiner->conditions);
	int first = list_length(pair_columns(scope->reducer, 0));

	if (joiner->keep[1] != KEEP_NONE)
		return scope->key != NIL;
	for (int i = first; i < first + list_length(scope->key); i++)
	{
		if (bms_is_member(i, used) || list_member_int(joiner->output, i))
			return true;
	}
	return false;
}

static char *
partners_text(const Scope *scope)
{
	char *left = label_text(scope, 0);
	char *right = label_text(scope, 1);

	if (uses_second_key(scope))
	{
		left = pair_text(column_names(scope->key), left);
		right = pair_text(column_names(scope->second_key), right);
	}
	return psprintf("%s with %s", left, right);
}

static char *
keep_text(const Scope *scope)
{
	const Joiner *joiner = &scope->reducer->joiner;
	List *kept = joiner->emit_pairs ? list_make1("pairs") : NIL;

	for (int label = 0; label < 2; label++)
	{
		if (joiner->keep[label] != KEEP_NONE)
			kept =
				lappend(kept, psprintf("%smatched %s",
									   joiner->keep[label] == KEEP_MATCHED ? "" : "un",
									   (char *) list_nth(scope->labels, label)));
	}
	return psprintf("keep %s", join_words(kept, ", "));
}

static List *
joiner_texts(const Scope *scope)
{
	const Joiner *joiner = &scope->reducer->joiner;
	List *row =
		list_concat(list_concat_copy(scope->key, linitial(scope->values)),
					list_concat_copy(scope->second_key, lsecond(scope->values)));
	List *texts = list_make1(
		psprintf("join %s%s", partners_text(scope),
				 where_text(spell_scalars(scope->names, joiner->conditions, row))));
	List *emitted = column_names(columns_at(row, joiner->output));

	if (joiner->keep[0] != KEEP_NONE || joiner->keep[1] != KEEP_NONE)
		texts = lappend(texts, keep_text(scope));
	return lappend(texts,
				   psprintf("emit %s", call_text(output_name(scope, 0), emitted)));
}

static List *
fold_texts(const Scope *scope)
{
	const Stream *output = linitial(scope->reducer->outputs);
	int nkeys = list_length(scope->key);
	List *row = distinct_columns(
		list_concat_copy(scope->key, list_copy_tail(output->columns, nkeys)));
	List *texts = NIL;
	ListCell *lc;

	foreach(lc, scope->reducer->fold.aggregates)
	{
		const Aggregate *aggregate = lfirst(lc);
		List *pair =
			list_concat_copy(scope->key, list_nth(scope->values, aggregate->label));
		List *call = spell_scalars(scope->names, list_make1(aggregate->call), pair);

		texts =
			lappend(texts, psprintf("on %s compute %s as %s",
									label_text(scope, aggregate->label),
									(char *) linitial(call),
									name_at(row, nkeys + foreach_current_index(lc))));
	}
	return lappend(texts, psprintf("emit %s", call_text(output_name(scope, 0),
														column_names(row))));
}

/* Empty, or a clause with a blank before it. */
static char *
bound_text(const Scope *scope, const char *word, Expr *bound)
{
	const Const *number = (const Const *) bound;

	if (bound == NULL)
		return pstrdup("");
	if (IsA(bound, Const) && !number->constisnull &&
		DatumGetInt64(number->constvalue) >= 0)
		return psprintf(" %s %lld", word,
						(long long) DatumGetInt64(number->constvalue));
	return psprintf(
		" %s (%s)", word,
		(char *) linitial(spell_scalars(scope->names, list_make1(bound), NIL)));
}

static List *
ranker_texts(const Scope *scope)
{
	const Ranker *ranker = &scope->reducer->ranker;
	List *pair = list_concat_copy(scope->key, linitial(scope->values));
	const char *numbering = "";

	if (ranker_numbers_rows(ranker))
	{
		const Stream *output = linitial(scope->reducer->outputs);

		pair = distinct_columns(lappend(pair, llast(output->columns)));
		numbering = psprintf(" compute %s() as %s", numbering_name(ranker->numbering),
							 name_at(pair, list_length(pair) - 1));
	}
	return list_make2(
		psprintf("rank %s%s%s%s%s%s", label_text(scope, 0),
				 order_text(ranker->order, pair, true), numbering,
				 bound_text(scope, "offset", ranker->offset),
				 bound_text(scope, "limit", ranker->count),
				 ranker->with_ties && ranker->count ? " with ties" : ""),
		psprintf("emit %s", call_text(output_name(scope, 0), column_names(pair))));
}

/* All that it does, but for a transducer's first pass. */
List *
behaviour_texts(const Scope *scope)
{
	switch (scope->reducer->kind)
	{
		case REDUCER_AUTOMATON:
			return list_concat(rule_texts(scope, scope->system->rules),
							   final_texts(scope));
		case REDUCER_TRANSDUCER:
			return rule_texts(scope, scope->system->rules);
		case REDUCER_JOINER:
			return joiner_texts(scope);
		case REDUCER_FOLD:
			return fold_texts(scope);
		case REDUCER_RANKER:
			return ranker_texts(scope);
		case REDUCER_CURSORS:
			return list_concat(cursor_declarations(scope), move_texts(scope));
	}
	pg_unreachable();
}
