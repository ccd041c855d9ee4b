/*
 * machine_source.c
 *	  Binds what a written machine reads: tables, streams, "let" and "result".
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"

#include "bind/machine.h"
#include "rel/equality.h"
#include "rel/keys.h"
#include "rel/scalars.h"

static Stream *
find_stream(const Assembly *assembly, const Identifier *name)
{
	ListCell *lc;

	foreach(lc, assembly->streams)
		if (name && strcmp(((Stream *) lfirst(lc))->name, name->text) == 0)
			return lfirst(lc);
	return NULL;
}

void
define_stream(Assembly *assembly, Stream *stream, const Identifier *name, bool is_set)
{
	if (find_stream(assembly, name))
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
				errmsg("stream \"%s\" is already defined", name->text),
				errhint("To merge two streams, give a reducer a mapper for each."),
				binder_errposition(assembly->binder, name->location));
	stream->name = name->text;
	assembly->streams = lappend(assembly->streams, stream);
	if (is_set)
		assembly->sets = lappend(assembly->sets, stream);
}

static Operand
bind_source_table(Assembly *assembly, const SourceText *source)
{
	List *names = NIL;
	Operand table;
	ListCell *lc;

	foreach(lc, assembly->streams)
		names = lappend(names, ((Stream *) lfirst(lc))->name);
	table = bind_named_table(assembly->binder, source->table, names);
	assembly->relids =
		list_append_unique_oid(assembly->relids, as_table(table.rel)->relid);
	return table;
}

static Expr *
same_value(Assembly *assembly, const List *columns, int first, int second, int location)
{
	Column *common = common_column(
		assembly->binder, columns_at(columns, list_make2_int(first, second)), location);

	if (common == NULL)
		ereport(
			ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("variable \"%s\" stands in columns whose types cannot be matched",
				   column_at(columns, first)->name),
			binder_errposition(assembly->binder, location));
	return make_equality(convert_to((Expr *) column_var(columns, first), common),
						 convert_to((Expr *) column_var(columns, second), common));
}

/* A pattern is an equality type: a variable that repeats, or #, is a condition. */
static void
apply_pattern(Assembly *assembly, const SourceText *source, Reading *reading)
{
	FactText fact = {source->table->name ? source->table->name
										 : &(Identifier){"table"}};
	List *columns =
		pattern_columns(assembly, &fact, source->pattern, reading->names.rel->columns);
	ListCell *lc;

	foreach(lc, source->pattern)
	{
		const OperandText *operand = lfirst(lc);
		int position = foreach_current_index(lc);
		int first =
			operand->name ? find_column(columns, operand->name->text) : position;

		if (operand->empty)
			reading->conditions =
				lappend(reading->conditions,
						make_null_test(column_var(columns, position), IS_NULL));
		else if (first < position)
		{
			reading->conditions =
				lappend(reading->conditions, same_value(assembly, columns, first,
														position, operand->location));
			column_at(columns, position)->name = "_";
		}
	}
	reading->names.rel->columns = columns;
}

Reading *
bind_source(Assembly *assembly, const SourceText *source)
{
	Reading *reading = palloc0(sizeof(Reading));

	reading->stream = source->all ? NULL : find_stream(assembly, source->stream);
	reading->all = source->all;
	reading->trusts_keys = !assembly->binder->storing;
	reading->names = reading->stream ? named_columns(reading->stream->columns)
									 : bind_source_table(assembly, source);
	if (source->has_pattern)
		apply_pattern(assembly, source, reading);
	if (source->condition)
		reading->conditions = list_concat(
			reading->conditions,
			make_ands_implicit(bind_scalar(assembly->binder, &reading->names,
										   source->condition->raw, PLACE_CONDITION)));
	return reading;
}

static Stream *
filtered(Stream *input, const List *conditions)
{
	/* They are folded as one, so that a false conjunct spares those after it. */
	List *prepared =
		make_ands_implicit(prepare_expr(make_ands_explicit((List *) conditions)));

	return prepared == NIL ? input : make_filter(input, prepared, 0);
}

static Stream *
without_duplicates(Stream *input, const char *name)
{
	Stream *set = make_set(list_make1(input),
						   list_make1(position_range(0, list_length(input->columns))),
						   name, input->columns);

	set->reducer->auxiliary = true;
	return set;
}

/*
 * A stream of the expressions.  A table is a set, as in the paper, so one that has
 * no key loses its duplicates first, if the reader could notice them.
 */
Stream *
read_source(const Reading *reading, List *exprs, List *columns, bool repeats_matter)
{
	Rel *table = reading->names.rel;
	bool deduplicate = !reading->stream && repeats_matter && !reading->all &&
					   !(reading->trusts_keys && rel_is_set(table));
	List *positions = deduplicate ? position_range(0, list_length(table->columns))
								  : position_list(expr_positions(exprs));
	Stream *rows;

	if (reading->stream)
		return make_computation(filtered(reading->stream, reading->conditions), exprs,
								columns);
	rows = make_leaf(as_table(table)->relid, table_attnums(table, positions),
					 table_quals(table, reading->conditions));
	if (deduplicate)
		rows = without_duplicates(rows, rows->name);
	return make_computation(rows, renumber_columns(exprs, positions), columns);
}

/* ----------------------------------------------------------- let and result */

static Column *
values_column(Assembly *assembly, const StreamText *text, const List *rows,
			  int position)
{
	const OperandText *heading = list_nth(text->heading->operands, position);
	List *columns = NIL;
	Column *common;
	ListCell *lc;

	foreach(lc, rows)
		columns =
			lappend(columns, column_of_expr(heading->name ? heading->name->text : "_",
											list_nth(lfirst(lc), position)));
	common = common_column(assembly->binder, columns, heading->location);
	if (common == NULL)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("the values in column %d have types that cannot be matched",
					   position + 1),
				binder_errposition(assembly->binder, heading->location));
	return common;
}

static List *
bind_row(Assembly *assembly, const StreamText *text, const List *items)
{
	List *row = NIL;
	ListCell *lc;

	if (list_length(items) != list_length(text->heading->operands))
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("a row has %d values, but \"%s\" has %d columns",
					   list_length(items), text->name->text,
					   list_length(text->heading->operands)),
				binder_errposition(assembly->binder, text->location));
	foreach(lc, items)
		row = lappend(row, bind_constant(assembly->binder,
										 ((ScalarText *) lfirst(lc))->raw, TEXTOID));
	return row;
}

/* One that is being stored is not folded until it is read back. */
static Expr *
constant_value(Assembly *assembly, Expr *value, const Column *column)
{
	Expr *folded = prepare_expr(convert_to(value, column));

	if (!IsA(folded, Const) && !IsA(folded, Param) && !assembly->binder->storing)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("the values of a stream must be constants"),
				binder_errposition(assembly->binder, exprLocation((Node *) value)));
	return folded;
}

static Stream *
bind_values(Assembly *assembly, const StreamText *text)
{
	Stream *stream =
		make_stream(STREAM_VALUES, text->name->text, NIL, list_length(text->rows));
	const ScalarText *condition = text->source->condition;
	Operand names;
	ListCell *row, *lc;

	foreach(row, text->rows)
		stream->exprs = lappend(stream->exprs, bind_row(assembly, text, lfirst(row)));
	for (int i = 0; i < list_length(text->heading->operands); i++)
		stream->columns =
			lappend(stream->columns, values_column(assembly, text, stream->exprs, i));
	foreach(row, stream->exprs)
		foreach(lc, (List *) lfirst(row))
			lfirst(lc) =
				constant_value(assembly, lfirst(lc),
							   column_at(stream->columns, foreach_current_index(lc)));
	if (condition == NULL)
		return stream;
	names = named_columns(stream->columns);
	return filtered(stream, list_make1(bind_scalar(assembly->binder, &names,
												   condition->raw, PLACE_CONDITION)));
}

/* Without a list of items, every column that has a name. */
static Operand
bind_items(Assembly *assembly, const StreamText *text, const Operand *input)
{
	Operand output = {make_project(input->rel, NIL, NIL)};
	const List *columns = input->rel->columns;
	ListCell *lc;

	foreach(lc, text->items)
	{
		const ScalarText *item = lfirst(lc);

		add_item(assembly->binder, input, &(Element){item->raw, item->alias},
				 bind_scalar(assembly->binder, input, item->raw, PLACE_VALUE), &output);
	}
	for (int i = 0; !text->has_items && i < list_length(columns); i++)
	{
		if (text->source->has_pattern && strcmp(column_at(columns, i)->name, "_") == 0)
			continue;
		add_target(output.rel, (Expr *) column_var(columns, i), column_at(columns, i));
	}
	return output;
}

/* Have the items no duplicates, as they are read? */
static bool
items_are_set(const Assembly *assembly, const StreamText *text, const Reading *reading,
			  Rel *items)
{
	if (reading->stream)
		return list_member_ptr(assembly->sets, reading->stream) &&
			   equal(as_project(items)->targets, all_vars(reading->names.rel->columns));
	return text->distinct && reading->all && reading->trusts_keys && rel_is_set(items);
}

Stream *
bind_stream(Assembly *assembly, const StreamText *text)
{
	bool is_set = false;
	Stream *stream;
	ListCell *lc;

	if (text->heading)
		stream = bind_values(assembly, text);
	else
	{
		Reading *reading = bind_source(assembly, text->source);
		Rel *items = bind_items(assembly, text, &reading->names).rel;

		is_set = items_are_set(assembly, text, reading, items);
		stream = read_source(reading, as_project(items)->targets, items->columns,
							 !text->distinct);
	}
	if (text->distinct && !is_set)
	{
		foreach(lc, stream->columns)
			require_equality(assembly->binder, lfirst(lc), text->location);
		stream = without_duplicates(stream, text->name ? text->name->text : "once");
	}
	if (text->name)
		define_stream(assembly, stream, text->name, is_set || text->distinct);
	return stream;
}
