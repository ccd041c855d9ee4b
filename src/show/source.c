/*
 * source.c
 *	  Streams, mappers and the result in words.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/namespace.h"
#include "catalog/pg_operator.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "show/phrase.h"

/* A pattern for a wider table would be mostly "_". */
#define MAX_PATTERN_COLUMNS 6

/*
 * A reader may wish to call a stream's columns by names of its own.  Its wishes are a
 * list with a Column or NULL for each of the stream's, or NIL for none at all.
 */
static StreamWords read_as(const Names *names, const Stream *stream, List *wishes);

/* By attribute number, which is how a leaf's selections refer to them. */
List *
table_columns(Oid relid)
{
	Relation relation = relation_open(relid, AccessShareLock);
	List *columns = tupdesc_columns(RelationGetDescr(relation));

	relation_close(relation, NoLock);
	return columns;
}

/* Qualified if search_path does not find it. */
char *
table_text(Oid relid)
{
	return DatumGetCString(DirectFunctionCall1(regclassout, ObjectIdGetDatum(relid)));
}

static char *
spell_table(const Names *names, const Leaf *leaf)
{
	List *attnums = list_copy(leaf->attnums);
	ListCell *lc;

	if (names->speller == NULL)
		return table_text(leaf->relid);
	foreach(lc, position_list(expr_positions(leaf->quals)))
		attnums = lappend_int(attnums, lfirst_int(lc) + 1);
	return names->speller->table(names->speller->state, leaf->relid, attnums);
}

/* qualifiers are as for expr_text(). */
List *
spell_qualified(const Names *names, const List *exprs, const List *columns,
				const List *qualifiers)
{
	const Speller *speller = names->speller;
	List *texts = NIL;
	ListCell *lc;

	if (names->runnable)
		exprs = runnable_form(exprs);
	foreach(lc, exprs)
		texts = lappend(texts, speller ? speller->scalar(speller->state, lfirst(lc),
														 columns, qualifiers)
									   : scalar_text(lfirst(lc), columns, qualifiers));
	return texts;
}

List *
spell_scalars(const Names *names, const List *exprs, const List *columns)
{
	return spell_qualified(names, exprs, columns, NIL);
}

/* Adds wishes for the columns at these positions.  Of two for one, the first holds. */
static List *
add_wishes(List *wishes, int width, const List *positions, const List *wished)
{
	ListCell *position;
	ListCell *column;

	forboth(position, positions, column, wished)
	{
		while (list_length(wishes) < width)
			wishes = lappend(wishes, NULL);
		if (list_nth(wishes, lfirst_int(position)) == NULL)
			lfirst(list_nth_cell(wishes, lfirst_int(position))) = lfirst(column);
	}
	return wishes;
}

static bool
changes_a_name(const List *columns, const List *wishes)
{
	for (int i = 0; i < list_length(wishes); i++)
		if (column_at(wishes, i) &&
			strcmp(column_at(wishes, i)->name, column_at(columns, i)->name) != 0)
			return true;
	return false;
}

/* The columns for which there is no wish keep their names, if those are still free. */
static List *
renamed(const List *columns, const List *wishes)
{
	List *wished = NIL;
	List *others = NIL;
	List *result = NIL;
	int next = 0;

	for (int i = 0; i < list_length(columns); i++)
	{
		if (column_at(wishes, i))
			wished = lappend(wished, column_at(wishes, i));
		else
			others = lappend(others, column_at(columns, i));
	}
	others = columns_beside(wished, others);
	for (int i = 0; i < list_length(columns); i++)
	{
		const Column *own = column_at(columns, i);
		const Column *name =
			column_at(wishes, i) ? column_at(wishes, i) : column_at(others, next++);

		result = lappend(
			result, make_column(name->name, own->type, own->typmod, own->collation));
	}
	return result;
}

/* Of the leaf's columns among the table's. */
static List *
leaf_positions(const Leaf *leaf)
{
	List *positions = NIL;
	ListCell *lc;

	foreach(lc, leaf->attnums)
		positions = lappend_int(positions, lfirst_int(lc) - 1);
	return positions;
}

/* (x, _, y) for a narrow table, and (a as x, c as y) for a wide one. */
static List *
renaming_texts(const Leaf *leaf, const List *own, const List *named)
{
	Bitmapset *used =
		bms_join(position_set(leaf_positions(leaf)), expr_positions(leaf->quals));
	List *texts = NIL;

	for (int i = 0; i < list_length(own); i++)
	{
		const char *old = quote_identifier(column_at(own, i)->name);
		const char *new = quote_identifier(column_at(named, i)->name);
		bool is_dropped = !OidIsValid(column_at(own, i)->type);

		if (list_length(own) <= MAX_PATTERN_COLUMNS && !is_dropped)
			texts = lappend(texts, pstrdup(bms_is_member(i, used) ? new : "_"));
		else if (bms_is_member(i, used) && strcmp(old, new) != 0)
			texts = lappend(texts, psprintf("%s as %s", old, new));
	}
	return texts;
}

/* A leaf yields a table's rows as they are stored, which the notation calls "all". */
static StreamWords
read_table(const Names *names, const Stream *stream, List *wishes)
{
	const Leaf *leaf = stream->leaf;
	List *own = table_columns(leaf->relid);
	List *columns = own;
	char *name = spell_table(names, leaf);

	wishes = add_wishes(NIL, list_length(own), leaf_positions(leaf), wishes);
	if (changes_a_name(own, wishes))
	{
		columns = renamed(own, wishes);
		name = call_text(name, renaming_texts(leaf, own, columns));
	}
	return (StreamWords){stream, names->runnable ? psprintf("all %s", name) : name,
						 spell_scalars(names, leaf->quals, columns),
						 columns_at(columns, leaf_positions(leaf)), columns != own};
}

static List *
var_positions(const List *vars)
{
	List *positions = NIL;
	ListCell *lc;

	foreach(lc, vars)
		positions = lappend_int(positions, var_position(lfirst(lc)));
	return positions;
}

/* A table, a filter or a reordering, by what it does and not by its name. */
static StreamWords
spell_stream(const Names *names, const Stream *stream, List *wishes)
{
	StreamWords source;
	List *positions;

	check_stack_depth();
	if (stream->kind == STREAM_LEAF)
		return read_table(names, stream, wishes);
	if (stream->kind == STREAM_FILTER)
	{
		source = read_as(names, stream->input, wishes);
		source.conditions = list_concat(
			source.conditions, spell_scalars(names, stream->exprs, source.columns));
		return source;
	}
	positions = var_positions(stream->exprs);
	source = read_as(
		names, stream->input,
		add_wishes(NIL, list_length(stream->input->columns), positions, wishes));
	source.columns = columns_at(source.columns, positions);
	return source;
}

static StreamWords
read_as(const Names *names, const Stream *stream, List *wishes)
{
	const char *name = names->streams[stream->id];
	List *own;
	List *columns;

	if (name == NULL)
		return spell_stream(names, stream, wishes);
	own = distinct_columns(stream->columns);
	columns = changes_a_name(own, wishes) ? renamed(own, wishes) : own;
	return (StreamWords){stream, call_text(name, column_names(columns)), NIL, columns,
						 columns != own};
}

StreamWords
read_stream(const Names *names, const Stream *stream)
{
	return read_as(names, stream, NIL);
}

/*
 * A mapper's source, under the names that the reducer has for the key and the value.
 * What is to be run keeps the table's names, which outlast a change of its columns.
 */
StreamWords
read_mapped(const Scope *scope, const Mapper *mapper)
{
	int width = list_length(mapper->input->columns);
	List *wishes = add_wishes(NIL, width, mapper->key, scope->key);

	wishes = add_wishes(wishes, width, mapper->value,
						list_nth(scope->values, mapper->label));
	return read_as(scope->names, mapper->input, scope->names->runnable ? NIL : wishes);
}

/* Each text, followed by its column's name unless it is that name. */
char *
items_text(const List *texts, const List *columns)
{
	List *items = NIL;
	ListCell *text;
	ListCell *name;

	forboth(text, texts, name, column_names(columns))
	{
		items = lappend(items, strcmp(lfirst(text), lfirst(name)) == 0
								   ? lfirst(text)
								   : psprintf("%s as %s", (char *) lfirst(text),
											  (char *) lfirst(name)));
	}
	return join_words(items, ", ");
}

/* With no rows, a row of NULLs that is filtered out carries the types. */
static char *
values_text(const Names *names, const Stream *stream)
{
	List *rows = NIL;
	ListCell *lc;

	foreach(lc, stream->exprs)
		rows = lappend(
			rows,
			psprintf("(%s)", join_words(spell_scalars(names, lfirst(lc), NIL), ", ")));
	if (rows != NIL)
		return join_words(rows, ", ");
	return psprintf(
		"(%s) where false",
		join_words(spell_scalars(names, null_values(stream->columns), NIL), ", "));
}

/* It lists the columns that the plan reads, unless those are all of a named stream. */
static char *
native_text(const Names *names, const Stream *stream)
{
	StreamWords source;
	List *read;

	if (stream->input == NULL)
		return pstrdup("native");
	source = read_stream(names, stream->input);
	read = source.base == stream->input && names->streams[source.base->id]
			   ? NIL
			   : column_names(source.columns);
	return psprintf("%s from %s%s", call_text("native", read), source.text,
					where_text(source.conditions));
}

static char *
cells_text(const Names *names, const Stream *stream)
{
	StreamWords source = read_stream(names, stream->input);

	return psprintf(
		"cells(%s) numbered from %d from %s%s",
		join_words(spell_scalars(names, stream->exprs, source.columns), ", "),
		stream->first_cell, source.text, where_text(source.conditions));
}

char *
definition_text(const Names *names, const Stream *stream)
{
	const char *name = names->streams[stream->id];
	List *columns = distinct_columns(stream->columns);
	StreamWords source;
	List *texts;

	if (stream->kind == STREAM_VALUES)
		return psprintf("let %s values %s", call_text(name, column_names(columns)),
						values_text(names, stream));
	if (stream->kind == STREAM_NATIVE)
		return psprintf("let %s %s", call_text(name, column_names(columns)),
						native_text(names, stream));
	if (stream->kind == STREAM_CELLS)
		return psprintf("let %s %s", call_text(name, column_names(columns)),
						cells_text(names, stream));
	if (stream->kind == STREAM_PROJECT)
	{
		source = read_stream(names, stream->input);
		texts = spell_scalars(names, stream->exprs, source.columns);
	}
	else
	{
		source = spell_stream(names, stream, NIL);
		texts = column_names(source.columns);
	}
	return psprintf("let %s(%s) from %s%s", name, items_text(texts, columns),
					source.text, where_text(source.conditions));
}

/* Or NULL. */
char *
stream_remark(const Stream *stream)
{
	if (stream->leaf == NULL || stream->leaf->why == NULL)
		return NULL;
	return psprintf("-- left to PostgreSQL: %s", stream->leaf->why);
}

/* In the notation a semicolon follows each, so there they have no remarks. */
List *
definition_texts(const Names *names, const List *streams)
{
	List *texts = NIL;
	ListCell *lc;

	foreach(lc, streams)
	{
		char *text = definition_text(names, lfirst(lc));
		char *remark = names->runnable ? NULL : stream_remark(lfirst(lc));

		texts = lappend(texts, remark ? psprintf("%s  %s", text, remark) : text);
	}
	return texts;
}

/* The pair that the mapper makes of a row of its source, or the cursors on those. */
char *
pattern_text(const Scope *scope, const Mapper *mapper, const StreamWords *source)
{
	List *key = column_names(columns_at(source->columns, mapper->key));
	char *value = call_text(list_nth(scope->labels, mapper->label),
							column_names(columns_at(source->columns, mapper->value)));

	if (scope->reducer->kind == REDUCER_CURSORS)
		return psprintf("%s%s", cursors_text(scope, mapper->label),
						list_order_text(scope, mapper->label));
	return key ? pair_text(key, value) : value;
}

static char *
mapper_text(const Scope *scope, const Mapper *mapper)
{
	StreamWords source = read_mapped(scope, mapper);

	if (scope->reducer->kind == REDUCER_CURSORS)
		return psprintf("%s on %s%s%s", cursors_text(scope, mapper->label), source.text,
						where_text(source.conditions),
						list_order_text(scope, mapper->label));
	return psprintf("%smap %s -> %s%s",
					mapper->skip_null_keys && mapper->key ? "strict " : "", source.text,
					pattern_text(scope, mapper, &source),
					where_text(source.conditions));
}

List *
mapper_texts(const Scope *scope)
{
	List *texts = NIL;
	ListCell *lc;

	foreach(lc, scope->reducer->mappers)
		texts = lappend(texts, mapper_text(scope, lfirst(lc)));
	return texts;
}

/* The whole of a reducer for which reducer_only_deduplicates() holds. */
char *
deduplication_text(const Names *names, const Reducer *reducer)
{
	const Mapper *mapper = linitial(reducer->mappers);
	const Stream *output = linitial(reducer->outputs);
	StreamWords source = read_stream(names, mapper->input);

	return psprintf("let distinct %s(%s) from %s%s", names->streams[output->id],
					items_text(column_names(columns_at(source.columns, mapper->key)),
							   distinct_columns(output->columns)),
					source.text, where_text(source.conditions));
}

static char *
operator_text(Oid operator)
{
	char *name = get_opname(operator);
	HeapTuple tuple;
	Oid schema;

	if (OperatorIsVisible(operator))
		return name;
	tuple = SearchSysCache1(OPEROID, ObjectIdGetDatum(operator));
	if (!HeapTupleIsValid(tuple))
		elog(ERROR, "cache lookup failed for operator %u", operator);
	schema = ((Form_pg_operator) GETSTRUCT(tuple))->oprnamespace;
	ReleaseSysCache(tuple);
	return psprintf("operator(%s.%s)", quote_identifier(get_namespace_name(schema)),
					name);
}

static char *
ordering_text(const SortKey *key, const List *columns)
{
	if (sort_direction(key, columns) != SORTBY_USING)
		return direction_text(key, columns);
	return psprintf(" using %s nulls %s", operator_text(key->sortop),
					key->nulls_first ? "first" : "last");
}

/* Empty, or a clause with a blank before it.  Columns go by name or by number. */
char *
order_text(const List *order, const List *columns, bool by_name)
{
	List *keys = NIL;
	ListCell *lc;

	foreach(lc, order)
	{
		const SortKey *key = lfirst(lc);
		const Column *column = column_at(columns, key->column);

		keys = lappend(keys, psprintf("%s%s",
									  by_name ? quote_identifier(column->name)
											  : psprintf("%d", key->column + 1),
									  ordering_text(key, columns)));
	}
	return keys ? psprintf(" order by %s", join_words(keys, ", ")) : "";
}

/* A finished program has removed the duplicates that it must, hence "all". */
char *
result_text(const Names *names)
{
	const Program *program = names->program;
	StreamWords source = read_stream(names, program->result);
	List *visible = program_columns(program);
	List *hidden = column_names(list_copy_tail(source.columns, list_length(visible)));

	return psprintf("result %s(%s)%s from %s%s%s", names->runnable ? "all " : "",
					items_text(column_names(source.columns), visible),
					hidden ? psprintf(" hiding (%s)", join_words(hidden, ", ")) : "",
					source.text, where_text(source.conditions),
					order_text(program->order, source.columns, false));
}
