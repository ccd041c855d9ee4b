/*
 * build.c
 *	  Constructors for the parts of a Program.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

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

/* The planner will supply the plan. */
Stream *
make_leaf(Oid relid, List *attnums, List *quals)
{
	Stream *stream = make_stream(STREAM_LEAF, get_rel_name(relid), NIL, 0);
	ListCell *lc;

	stream->leaf = palloc(sizeof(Leaf));
	*stream->leaf = (Leaf){relid, attnums, quals};
	foreach(lc, attnums)
	{
		AttrNumber attnum = (AttrNumber) lfirst_int(lc);
		Column *column = make_column(get_attname(relid, attnum, false), 0, 0, 0);

		get_atttypetypmodcoll(relid, attnum, &column->type, &column->typmod,
							  &column->collation);
		stream->columns = lappend(stream->columns, column);
	}
	return stream;
}

/* input may be NULL.  The plan's rows begin with the columns. */
Stream *
make_native(Stream *input, PlannedStmt *plan, bool parallel_safe, const char *why,
			List *columns, double rows)
{
	Stream *stream = make_stream(STREAM_NATIVE, "native", columns, rows);

	stream->input = input;
	stream->varies = input && input->varies;
	stream->leaf = palloc(sizeof(Leaf));
	*stream->leaf = (Leaf){.plan = plan,
						   .outputs = position_range(0, list_length(columns)),
						   .why = pstrdup(why),
						   .parallel_safe = parallel_safe};
	return stream;
}

Stream *
make_filter(Stream *input, List *conditions, double rows)
{
	Stream *stream = make_stream(STREAM_FILTER, NULL, input->columns, rows);

	stream->input = input;
	stream->varies = input->varies;
	stream->exprs = conditions;
	return stream;
}

Stream *
make_projection(Stream *input, List *exprs, List *columns)
{
	Stream *stream = make_stream(STREAM_PROJECT, NULL, columns, input->rows);

	stream->input = input;
	stream->varies = input->varies;
	stream->exprs = exprs;
	return stream;
}

Stream *
make_cells(Stream *input, List *exprs, const Column *value, int first_cell)
{
	List *columns = list_make4(make_column("value", value->type, -1, value->collation),
							   make_column("counted", INT4OID, -1, InvalidOid),
							   make_column("source", INT4OID, -1, InvalidOid),
							   make_column("cells", INT4OID, -1, InvalidOid));
	Stream *stream = make_projection(input, exprs, columns);

	stream->kind = STREAM_CELLS;
	stream->first_cell = first_cell;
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

/* In a loop, the reducer must have its mappers already. */
Stream *
reducer_add_output(Reducer *reducer, const char *name, List *columns, double rows)
{
	Stream *stream = make_stream(STREAM_OUTPUT, name, columns, rows);

	stream->reducer = reducer;
	stream->varies = reducer_varies(reducer);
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

/*
 * An automaton that emits each key once: the set of the inputs' rows.  keys has,
 * for each input, the positions of the columns.
 */
Stream *
make_set(const List *inputs, const List *keys, const char *name, List *columns)
{
	Reducer *reducer = make_reducer(REDUCER_AUTOMATON, name, columns);
	Automaton *automaton = &reducer->automaton;
	double rows = 0;
	ListCell *input, *key;

	reducer_add_label(reducer, "fact", NIL);
	forboth(input, inputs, key, keys)
	{
		reducer_add_mapper(reducer, 0, lfirst(input), lfirst(key), NIL);
		rows += ((Stream *) lfirst(input))->rows;
	}
	automaton->system.states = list_make2("unseen", "seen");
	automaton->system.rules = list_make1(make_rule(0, 0, 1));
	automaton->finals =
		list_make1(make_final(1, 0, make_terms(TERM_KEY, list_length(columns))));
	return reducer_add_output(reducer, name, columns, rows);
}

typedef struct Layer
{
	List *exprs;
	List *columns;
} Layer;

static bool
has_set_argument(Node *call)
{
	return expression_returns_set((Node *) (IsA(call, FuncExpr)
												? ((FuncExpr *) call)->args
												: ((OpExpr *) call)->args));
}

/* Moves the innermost calls that return sets into the layer. */
static Node *
lift_set_calls(Node *node, Layer *layer)
{
	if (node == NULL)
		return NULL;
	if (!((IsA(node, FuncExpr) && ((FuncExpr *) node)->funcretset) ||
		  (IsA(node, OpExpr) && ((OpExpr *) node)->opretset)) ||
		has_set_argument(node))
		return expression_tree_mutator(node, lift_set_calls, layer);
	layer->exprs = lappend(layer->exprs, node);
	layer->columns = lappend(layer->columns, column_of_expr("element", (Expr *) node));
	return (Node *) column_var(layer->columns, list_length(layer->columns) - 1);
}

/* Projections for any analysed expressions: one for each depth of sets, as in SQL. */
Stream *
make_computation(Stream *input, List *exprs, List *columns)
{
	exprs = prepare_expr(exprs);
	while (expression_returns_set((Node *) exprs))
	{
		List *kept;
		Layer layer = {all_vars(input->columns), list_copy(input->columns)};
		int width = list_length(input->columns);

		exprs = (List *) lift_set_calls((Node *) exprs, &layer);
		kept = position_list(bms_add_range(expr_positions(exprs), width,
										   list_length(layer.columns) - 1));
		input = make_projection(input, columns_at(layer.exprs, kept),
								columns_at(layer.columns, kept));
		exprs = renumber_columns(exprs, kept);
	}
	return make_projection(input, exprs, columns);
}
