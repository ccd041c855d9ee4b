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
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/fmgrprotos.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "show/phrase.h"

/* By attribute number, which is how a leaf's selections refer to them. */
List *
table_columns(Oid relid)
{
	Relation relation = relation_open(relid, AccessShareLock);
	List *columns = NIL;

	for (int i = 0; i < RelationGetNumberOfAttributes(relation); i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(relation), i);

		columns = lappend(columns,
						  make_column(NameStr(attribute->attname), attribute->atttypid,
									  attribute->atttypmod, attribute->attcollation));
	}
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

List *
spell_scalars(const Names *names, const List *exprs, const List *columns)
{
	List *texts = NIL;
	ListCell *lc;

	if (names->speller == NULL)
		return scalar_texts(exprs, columns);
	foreach(lc, exprs)
		texts = lappend(
			texts, names->speller->scalar(names->speller->state, lfirst(lc), columns));
	return texts;
}

/* A leaf yields a table's rows as they are stored, which the notation calls "all". */
static StreamWords
read_table(const Names *names, const Stream *stream)
{
	const Leaf *leaf = stream->leaf;
	List *columns = table_columns(leaf->relid);
	char *name = spell_table(names, leaf);
	StreamWords source = {stream, names->runnable ? psprintf("all %s", name) : name,
						  spell_scalars(names, leaf->quals, columns), NIL};
	ListCell *lc;

	foreach(lc, leaf->attnums)
		source.columns =
			lappend(source.columns, column_at(columns, lfirst_int(lc) - 1));
	return source;
}

static List *
reordered(const List *columns, const List *vars)
{
	List *chosen = NIL;
	ListCell *lc;

	foreach(lc, vars)
		chosen = lappend(chosen, column_at(columns, var_position(lfirst(lc))));
	return chosen;
}

/* A table, a filter or a reordering, by what it does and not by its name. */
static StreamWords
spell_stream(const Names *names, const Stream *stream)
{
	StreamWords source;

	check_stack_depth();
	if (stream->kind == STREAM_LEAF)
		return read_table(names, stream);
	source = read_stream(names, stream->input);
	if (stream->kind == STREAM_FILTER)
		source.conditions = list_concat(
			source.conditions, spell_scalars(names, stream->exprs, source.columns));
	else
		source.columns = reordered(source.columns, stream->exprs);
	return source;
}

StreamWords
read_stream(const Names *names, const Stream *stream)
{
	const char *name = names->streams[stream->id];
	List *columns;

	if (name == NULL)
		return spell_stream(names, stream);
	columns = distinct_columns(stream->columns);
	return (StreamWords){stream, call_text(name, column_names(columns)), NIL, columns};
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
	List *nulls = NIL;
	ListCell *lc;

	foreach(lc, stream->exprs)
		rows = lappend(
			rows,
			psprintf("(%s)", join_words(spell_scalars(names, lfirst(lc), NIL), ", ")));
	if (rows != NIL)
		return join_words(rows, ", ");
	foreach(lc, stream->columns)
	{
		const Column *column = lfirst(lc);

		nulls = lappend(nulls,
						makeNullConst(column->type, column->typmod, column->collation));
	}
	return psprintf("(%s) where false",
					join_words(spell_scalars(names, nulls, NIL), ", "));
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
	if (stream->kind == STREAM_PROJECT)
	{
		source = read_stream(names, stream->input);
		texts = spell_scalars(names, stream->exprs, source.columns);
	}
	else
	{
		source = spell_stream(names, stream);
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

/* The pair that the mapper makes of a row of its source. */
char *
pattern_text(const Scope *scope, const Mapper *mapper, const StreamWords *source)
{
	List *key = column_names(columns_at(source->columns, mapper->key));
	char *value = call_text(list_nth(scope->labels, mapper->label),
							column_names(columns_at(source->columns, mapper->value)));

	return key ? pair_text(key, value) : value;
}

static char *
mapper_text(const Scope *scope, const Mapper *mapper)
{
	StreamWords source = read_stream(scope->names, mapper->input);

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
