/*
 * build.c
 *	  Constructors for the parts of a Program.
 */
#include "postgres.h"

#include "machine/machine.h"

Stream *
make_stream(StreamKind kind, const char *name, List *columns, double rows)
{
	Stream *stream = palloc0(sizeof(Stream));

	stream->kind = kind;
	stream->name = name ? pstrdup(name) : NULL;
	stream->columns = columns;
	stream->rows = rows;
	return stream;
}

Stream *
make_filter(Stream *input, List *conditions, double rows)
{
	Stream *stream = make_stream(STREAM_FILTER, NULL, input->columns, rows);

	stream->input = input;
	stream->exprs = conditions;
	return stream;
}

Stream *
make_projection(Stream *input, List *exprs, List *columns)
{
	Stream *stream = make_stream(STREAM_PROJECT, NULL, columns, input->rows);

	stream->input = input;
	stream->exprs = exprs;
	return stream;
}

Reducer *
make_reducer(ReducerKind kind, const char *name, List *key)
{
	Reducer *reducer = palloc0(sizeof(Reducer));

	reducer->kind = kind;
	reducer->name = pstrdup(name);
	reducer->key = key;
	return reducer;
}

/* Returns the label's number. */
int
reducer_add_label(Reducer *reducer, const char *name, List *columns)
{
	Label *label = palloc(sizeof(Label));

	*label = (Label){pstrdup(name), columns};
	reducer->labels = lappend(reducer->labels, label);
	return list_length(reducer->labels) - 1;
}

Mapper *
reducer_add_mapper(Reducer *reducer, int label, Stream *input, List *key, List *value)
{
	Mapper *mapper = palloc(sizeof(Mapper));

	*mapper = (Mapper){.input = input, .label = label, .key = key, .value = value};
	reducer->mappers = lappend(reducer->mappers, mapper);
	return mapper;
}

Stream *
reducer_add_output(Reducer *reducer, const char *name, List *columns, double rows)
{
	Stream *stream = make_stream(STREAM_OUTPUT, name, columns, rows);

	stream->reducer = reducer;
	reducer->outputs = lappend(reducer->outputs, stream);
	return stream;
}

Term *
make_term(TermKind kind, int index)
{
	Term *term = palloc(sizeof(Term));

	*term = (Term){kind, index, NO_FAMILY};
	return term;
}

/* The first count columns of the key, the value or the registers. */
List *
make_terms(TermKind kind, int count)
{
	List *terms = NIL;

	for (int i = 0; i < count; i++)
		terms = lappend(terms, make_term(kind, i));
	return terms;
}

Rule *
make_rule(int from, int label, int to)
{
	Rule *rule = palloc(sizeof(Rule));

	*rule = (Rule){.from = from, .label = label, .to = to, .hold = NO_FAMILY};
	return rule;
}

Emit *
make_emit(int output, List *terms)
{
	Emit *emit = palloc(sizeof(Emit));

	*emit = (Emit){output, terms};
	return emit;
}

Final *
make_final(int state, int output, List *terms)
{
	Final *final = palloc(sizeof(Final));

	*final = (Final){.state = state, .emit = {output, terms}};
	return final;
}
