/*
 * machine.c
 *	  Binds a written machine: its statements, mappers, joiners, folds and rankers.
 *
 * Keys and labels take their types from the mappers that make them.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "parser/parse_target.h"

#include "bind/machine.h"
#include "bind/scope.h"
#include "machine/aggregate.h"

#define MAX_PARTS 2000000

/* A mapper whose types are not settled yet. */
typedef struct Pattern
{
	const MapperText *text;
	Reading *reading;
	int label;
	List *key; /* of Var, or NULL for # */
	List *value;
} Pattern;

/*
 * A rule is bound for each of its states, and a label or table has all its columns
 * wherever it is named.  So a short text can stand for a very large machine.
 */
void
charge_parts(Assembly *assembly, int nparts, int location)
{
	CHECK_FOR_INTERRUPTS();
	assembly->nparts += nparts;
	if (assembly->nparts > MAX_PARTS && !assembly->binder->lexer->stored)
		ereport(ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
				errmsg("machine is too large"),
				errdetail("Its mappers and rules have more than %d parts, if a rule is "
						  "counted for each of its states.",
						  MAX_PARTS),
				binder_errposition(assembly->binder, location));
}

static int
label_called(const Reducer *reducer, const char *name)
{
	ListCell *lc;

	CHECK_FOR_INTERRUPTS();
	foreach(lc, reducer->labels)
		if (strcmp(((Label *) lfirst(lc))->name, name) == 0)
			return foreach_current_index(lc);
	return -1;
}

int
find_label(Assembly *assembly, const Reducer *reducer, const FactText *fact)
{
	int label = label_called(reducer, fact->name->text);

	if (label < 0)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_OBJECT),
				errmsg("no mapper of \"%s\" makes the label \"%s\"", reducer->name,
					   fact->name->text),
				binder_errposition(assembly->binder, fact->name->location));
	return label;
}

static void
check_arity(Assembly *assembly, const Identifier *name, int given, int expected)
{
	if (given != expected)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg_plural("\"%s\" has %d column, but is given %d",
							  "\"%s\" has %d columns, but is given %d", expected,
							  name->text, expected, given),
				binder_errposition(assembly->binder, name->location));
}

/* Copies of the columns under the operands' names; "_" where there is none. */
List *
pattern_columns(Assembly *assembly, const FactText *fact, const List *operands,
				const List *columns)
{
	List *named = NIL;
	ListCell *lc, *old;

	charge_parts(assembly, list_length(columns), fact->name->location);
	if (!fact->bare)
		check_arity(assembly, fact->name, list_length(operands), list_length(columns));
	foreach(old, columns)
	{
		const Column *column = lfirst(old);

		named = lappend(
			named, make_column("_", column->type, column->typmod, column->collation));
	}
	forboth(lc, operands, old, named)
		if (((OperandText *) lfirst(lc))->name)
			((Column *) lfirst(old))->name = ((OperandText *) lfirst(lc))->name->text;
	return named;
}

static int
operand_position(Assembly *assembly, const Operand *names, const OperandText *operand)
{
	if (operand->name == NULL || operand->member)
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("a variable must stand here"),
				binder_errposition(assembly->binder, operand->location));
	return resolve_column(
		assembly->binder, names,
		(Reference){.name = operand->name, .location = operand->location});
}

/* ----------------------------------------------------------------- mappers */

static List *
bind_operands(Assembly *assembly, const Operand *names, const List *operands)
{
	List *vars = NIL;
	ListCell *lc;

	foreach(lc, operands)
		vars = lappend(vars,
					   ((OperandText *) lfirst(lc))->empty
						   ? NULL
						   : column_var(names->rel->columns,
										operand_position(assembly, names, lfirst(lc))));
	return vars;
}

static Pattern *
bind_pattern(Assembly *assembly, const MapperText *text, Reducer *reducer)
{
	Pattern *pattern = palloc(sizeof(Pattern));
	Reading *reading = bind_source(assembly, text->source);
	int label = label_called(reducer, text->pair->name->text);

	charge_parts(assembly, list_length(reading->names.fields),
				 text->pair->name->location);
	if (label < 0)
		label = reducer_add_label(reducer, text->pair->name->text, NIL);
	*pattern = (Pattern){
		text, reading, label, bind_operands(assembly, &reading->names, text->pair->key),
		bind_operands(assembly, &reading->names, text->pair->operands)};
	return pattern;
}

/* One column of the key, or of a label, from all the mappers that fill it. */
static Column *
unify_column(Assembly *assembly, const List *patterns, bool of_key, int position)
{
	int location = ((Pattern *) llast(patterns))->text->pair->name->location;
	List *columns = NIL;
	Column *common;
	ListCell *lc;

	foreach(lc, patterns)
	{
		const Pattern *pattern = lfirst(lc);
		const Var *var = list_nth(of_key ? pattern->key : pattern->value, position);

		if (var)
			columns = lappend(columns, column_at(pattern->reading->names.rel->columns,
												 var_position(var)));
	}
	if (columns == NIL)
		return make_column("nothing", BOOLOID, -1, InvalidOid);
	common = common_column(assembly->binder, columns, location);
	if (common == NULL)
		ereport(
			ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("mappers put types that cannot be matched in column %d of the %s",
				   position + 1, of_key ? "key" : "value"),
			binder_errposition(assembly->binder, location));
	if (of_key)
		require_equality(assembly->binder, common, location);
	return common;
}

static List *
unify_columns(Assembly *assembly, const List *patterns, bool of_key)
{
	const Pattern *first = linitial(patterns);
	int width = list_length(of_key ? first->key : first->value);
	List *columns = NIL;
	ListCell *lc;

	foreach(lc, patterns)
	{
		const Pattern *pattern = lfirst(lc);
		const Identifier *label = pattern->text->pair->name;

		check_arity(assembly,
					of_key ? &(Identifier){"key", false, label->location} : label,
					list_length(of_key ? pattern->key : pattern->value), width);
	}
	for (int i = 0; i < width; i++)
		columns = lappend(columns, unify_column(assembly, patterns, of_key, i));
	return columns;
}

/* Gives the reducer its key and its labels. */
static List *
bind_patterns(Assembly *assembly, const ReducerText *text, Reducer *reducer)
{
	List *patterns = NIL;
	ListCell *lc, *label;

	if (text->mappers == NIL)
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("reducer \"%s\" has no mapper", reducer->name),
				errhint("A mapper is written: map e(x, y) -> <x : label(y)>;"),
				binder_errposition(assembly->binder, text->heading->name->location));
	foreach(lc, text->mappers)
		patterns = lappend(patterns, bind_pattern(assembly, lfirst(lc), reducer));
	reducer->key = unify_columns(assembly, patterns, true);
	if (!text->heading->bare)
		reducer->key = pattern_columns(assembly, text->heading, text->heading->operands,
									   reducer->key);
	foreach(label, reducer->labels)
	{
		List *own = NIL;

		CHECK_FOR_INTERRUPTS();
		foreach(lc, patterns)
			if (((Pattern *) lfirst(lc))->label == foreach_current_index(label))
				own = lappend(own, lfirst(lc));
		((Label *) lfirst(label))->columns = unify_columns(assembly, own, false);
	}
	return patterns;
}

static void
add_mapper(Reducer *reducer, const Pattern *pattern)
{
	List *columns = pair_columns(reducer, pattern->label);
	List *exprs = null_values(columns);
	int nkeys = list_length(reducer->key);
	ListCell *lc;

	CHECK_FOR_INTERRUPTS();
	foreach(lc, list_concat_copy(pattern->key, pattern->value))
		if (lfirst(lc))
			lfirst(list_nth_cell(exprs, foreach_current_index(lc))) =
				convert_to(lfirst(lc), column_at(columns, foreach_current_index(lc)));
	reducer_add_mapper(reducer, pattern->label,
					   read_source(pattern->reading, exprs, columns,
								   !label_is_idempotent(reducer, pattern->label)),
					   position_range(0, nkeys),
					   position_range(nkeys, list_length(columns) - nkeys))
		->skip_null_keys = pattern->text->strict;
}

/* ----------------------------------------------- joiners, folds and rankers */

static List *
value_columns(Assembly *assembly, const Reducer *reducer, const FactText *fact)
{
	const Label *label = list_nth(reducer->labels, find_label(assembly, reducer, fact));

	return pattern_columns(assembly, fact, fact->operands, label->columns);
}

/* Returns the positions in the row of what it emits. */
static List *
add_output(Assembly *assembly, Reducer *reducer, const Operand *row,
		   const FactText *emit)
{
	List *positions = NIL;
	ListCell *lc;

	foreach(lc, emit->operands)
		positions = lappend_int(positions, operand_position(assembly, row, lfirst(lc)));
	reducer_add_output(reducer, emit->name->text,
					   columns_at(row->rel->columns, positions), 0);
	return positions;
}

static void
bind_keeps(Assembly *assembly, const ReducerText *text, Reducer *reducer)
{
	Joiner *joiner = &reducer->joiner;
	ListCell *lc;

	joiner->emit_pairs = text->keeps == NIL;
	foreach(lc, text->keeps)
	{
		const KeepText *kept = lfirst(lc);

		if (kept->keep == KEEP_NONE)
			joiner->emit_pairs = true;
		else
			joiner->keep[find_label(assembly, reducer, &(FactText){kept->label})] =
				kept->keep;
	}
}

static void
bind_joiner(Assembly *assembly, const ReducerText *text, Reducer *reducer)
{
	List *halves[2] = {NIL, NIL};
	int first = find_label(assembly, reducer, text->partners[0]);
	Operand row;

	if (list_length(reducer->labels) != 2 ||
		find_label(assembly, reducer, text->partners[1]) == first)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
			errmsg("a joiner must have two labels, and join one with the other"),
			binder_errposition(assembly->binder, text->partners[1]->name->location));
	for (int i = 0; i < 2; i++)
	{
		const FactText *partner = text->partners[i];
		FactText key = {partner->name, .bare = !partner->has_key};

		halves[i ^ first] = list_concat(
			i == 0 && key.bare
				? list_copy(reducer->key)
				: pattern_columns(assembly, &key, partner->key, reducer->key),
			value_columns(assembly, reducer, partner));
	}
	row = named_columns(list_concat(halves[0], halves[1]));
	if (text->condition)
		reducer->joiner.conditions = make_ands_implicit(prepare_expr(bind_scalar(
			assembly->binder, &row, text->condition->raw, PLACE_CONDITION)));
	reducer->joiner.nulls_match = !text->strict;
	bind_keeps(assembly, text, reducer);
	reducer->joiner.output = add_output(assembly, reducer, &row, text->output);
	define_stream(assembly, linitial(reducer->outputs), text->output->name, false);
}

static Aggref *
bind_aggregate(Assembly *assembly, const Operand *pair, const ScalarText *item,
			   int nkeys)
{
	Aggref *call =
		(Aggref *) bind_scalar(assembly->binder, pair, item->raw, PLACE_AGGREGATE);

	if (!IsA(call, Aggref) ||
		(call->aggdistinct != NIL && !aggregate_makes_set(call)) ||
		bms_next_member(expr_positions(call->aggdirectargs), nkeys - 1) >= 0)
		ereport(
			ERROR, errcode(ERRCODE_GROUPING_ERROR),
			errmsg("a fold computes plain calls of aggregates"),
			errhint(
				"Remove duplicates with \"let distinct\" before it, and compute with "
				"its results in a \"let\" after it."),
			binder_errposition(assembly->binder, item->start));
	return prepare_expr(call);
}

/* The reducer emits all the columns, and a projection picks from those. */
static void
define_picked(Assembly *assembly, Reducer *reducer, List *columns, const FactText *emit)
{
	Operand row = named_columns(columns);
	List *positions = add_output(assembly, reducer, &row, emit);
	Stream *all = linitial(reducer->outputs);
	bool has_key =
		!list_difference_int(position_range(0, list_length(reducer->key)), positions);

	all->columns = columns;
	define_stream(assembly,
				  make_projection(all, vars_at(columns, positions),
								  columns_at(columns, positions)),
				  emit->name, has_key && reducer_traits(reducer->kind).summarizes);
}

static void
bind_fold(Assembly *assembly, const ReducerText *text, Reducer *reducer)
{
	List *columns = list_copy(reducer->key);
	ListCell *lc, *item;

	foreach(lc, text->computes)
	{
		const ComputeText *compute = lfirst(lc);
		Operand pair = named_columns(list_concat_copy(
			reducer->key, value_columns(assembly, reducer, compute->value)));

		foreach(item, compute->items)
		{
			const ScalarText *scalar = lfirst(item);
			Aggregate *aggregate = palloc(sizeof(Aggregate));

			check_aggregates(assembly->binder,
							 list_length(reducer->fold.aggregates) + 1, scalar->start);
			*aggregate = (Aggregate){
				bind_aggregate(assembly, &pair, scalar, list_length(reducer->key)),
				find_label(assembly, reducer, compute->value)};
			reducer->fold.aggregates = lappend(reducer->fold.aggregates, aggregate);
			columns = lappend(columns,
							  column_of_expr(scalar->alias ? scalar->alias->text
														   : FigureColname(scalar->raw),
											 (Expr *) aggregate->call));
		}
	}
	define_picked(assembly, reducer, columns, text->output);
}

static void
bind_ranker(Assembly *assembly, const ReducerText *text, Reducer *reducer)
{
	List *pair = list_concat_copy(reducer->key,
								  value_columns(assembly, reducer, text->rank->value));

	if (list_length(reducer->labels) != 1)
		ereport(
			ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
			errmsg("a ranker must have one label"),
			binder_errposition(assembly->binder, text->rank->value->name->location));
	reducer->ranker = bind_rank(assembly->binder, text->rank, pair);
	if (ranker_numbers_rows(&reducer->ranker))
		pair =
			lappend(pair, number_column(text->rank->number
											? text->rank->number->text
											: numbering_name(text->rank->numbering)));
	define_picked(assembly, reducer, pair, text->output);
}

/* --------------------------------------------------------------- statements */

static void
bind_behaviour(Assembly *assembly, const ReducerText *text, Reducer *reducer)
{
	switch (reducer->kind)
	{
		case REDUCER_AUTOMATON:
		case REDUCER_TRANSDUCER:
			bind_rules(assembly, text, reducer);
			break;
		case REDUCER_JOINER:
			bind_joiner(assembly, text, reducer);
			break;
		case REDUCER_FOLD:
			bind_fold(assembly, text, reducer);
			break;
		case REDUCER_RANKER:
			bind_ranker(assembly, text, reducer);
			break;
		case REDUCER_CURSORS:
			elog(ERROR, "a cursor machine has no mappers to bind");
	}
}

static Reducer *
bind_keyed_reducer(Assembly *assembly, const ReducerText *text)
{
	Reducer *reducer = make_reducer(text->kind, text->heading->name->text, NIL);
	List *patterns = bind_patterns(assembly, text, reducer);
	ListCell *lc;

	reducer->total = text->total;
	if (reducer->total && reducer->key != NIL)
		ereport(ERROR, errcode(ERRCODE_INVALID_OBJECT_DEFINITION),
				errmsg("an aggregator or a total reducer has no key"),
				errhint("Write its mappers as: map t(x) -> label(x);"),
				binder_errposition(assembly->binder, text->heading->name->location));
	bind_behaviour(assembly, text, reducer);
	foreach(lc, patterns)
		add_mapper(reducer, lfirst(lc));
	return reducer;
}

static Reducer *
bind_reducer(Assembly *assembly, const ReducerText *text)
{
	return text->kind == REDUCER_CURSORS ? bind_cursor_machine(assembly, text)
										 : bind_keyed_reducer(assembly, text);
}

void
bind_machine(Binder *binder, List *statements, BoundQuery *query)
{
	Assembly assembly = {binder, list_copy(binder->given)};
	Program *program = palloc0(sizeof(Program));
	const StatementText *last = llast(statements);
	ListCell *lc;

	foreach(lc, statements)
	{
		const StatementText *statement = lfirst(lc);

		CHECK_FOR_INTERRUPTS();
		program->result =
			statement->stream
				? bind_stream(&assembly, statement->stream)
				: linitial(bind_reducer(&assembly, statement->reducer)->outputs);
	}
	query->written = program;
	program->nhidden = last->stream ? last->stream->nhidden : 0;
	query->columns = program_columns(program);
	query->relids = assembly.relids;
	if (last->stream)
		query->order =
			bind_written_order(binder, last->stream->order, program->result->columns);
	else
		program->acceptor = program->result->reducer;
	program->order = query->order;
	program_finish(program);
}
