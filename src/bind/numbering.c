/*
 * numbering.c
 *	  RelaX's rownum(), spelled with the operators that we have.
 *
 * Each column is gathered into a sorted array, and the arrays are unnested side
 * by side with a series.  A bag has no order of its own, so rows are numbered by
 * the sort that precedes, if any, and then by all their columns.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parser.h"
#include "utils/lsyscache.h"

#include "bind/natural.h"

/* Each column is sorted by all, so the work grows with the square of their number. */
#define MAX_NUMBERED_COLUMNS 400

static bool
find_rownum(Node *raw, void *context)
{
	return raw &&
		   (is_rownum(raw) || raw_expression_tree_walker(raw, find_rownum, context));
}

bool
calls_rownum(Node *raw)
{
	return find_rownum(raw, NULL);
}

static FuncCall *
call_of(char *name, List *arguments, int location)
{
	return makeFuncCall(SystemFuncName(name), arguments, COERCE_EXPLICIT_CALL,
						location);
}

static List *
total_order(const Operand *input, int location)
{
	List *order = NIL;
	int nkeys = list_length(input->order);
	List *columns = list_concat_unique_int(
		visible_positions(input), position_range(0, list_length(input->fields)));

	for (int i = 0; i < nkeys + list_length(input->fields); i++)
	{
		const SortKey *key = i < nkeys ? list_nth(input->order, i) : NULL;
		SortBy *by = makeNode(SortBy);

		by->node = position_reference(
			(key ? key->column : list_nth_int(columns, i - nkeys)) + 1, location);
		by->location = location;
		if (key)
		{
			by->sortby_dir = SORTBY_USING;
			by->useOp = list_make1(makeString(get_opname(key->sortop)));
			by->sortby_nulls =
				key->nulls_first ? SORTBY_NULLS_FIRST : SORTBY_NULLS_LAST;
		}
		order = lappend(order, by);
	}
	return order;
}

static void
add_aggregate(Binder *binder, const Operand *input, FuncCall *call, Operand *gathered)
{
	Expr *value = bind_scalar(binder, input, (Node *) call, PLACE_AGGREGATE);

	as_group(gathered->rel)->aggregates =
		lappend(as_group(gathered->rel)->aggregates, value);
	gathered->rel->columns =
		lappend(gathered->rel->columns, column_of_expr("all", value));
	gathered->fields = lappend(gathered->fields, make_field(NIL, true));
}

/* One row: an array for each column, and the number of rows. */
static Operand
gather_columns(Binder *binder, const Operand *input, int location)
{
	Operand gathered = {make_rel(REL_GROUP, list_make1(input->rel), NIL)};
	Operand all = {input->rel, named_columns(input->rel->columns).fields};
	List *order = total_order(input, location);
	FuncCall *call;

	for (int i = 0; i < list_length(input->fields); i++)
	{
		if (type_is_array_domain(column_at(input->rel->columns, i)->type))
			ereport(
				ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("rownum() cannot number rows that have the array column \"%s\"",
					   column_label(input, i)),
				binder_errposition(binder, location));
		call = call_of("array_agg", list_make1(position_reference(i + 1, location)),
					   location);
		call->agg_order = order;
		add_aggregate(binder, &all, call, &gathered);
	}
	call = call_of("count", NIL, location);
	call->agg_star = true;
	add_aggregate(binder, &all, call, &gathered);
	gathered.rel->spelling = "rownum()";
	gathered.rel->location = location;
	return gathered;
}

/* The input with one more column, for which there is no Field. */
Operand
number_rows(Binder *binder, Operand input, int location)
{
	int width = list_length(input.fields);
	Operand gathered;
	Rel *numbered;

	if (width > MAX_NUMBERED_COLUMNS)
		ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
				errmsg("rownum() can number rows of at most %d columns",
					   MAX_NUMBERED_COLUMNS),
				errhint("Project the input to the columns that are needed."),
				binder_errposition(binder, location));
	gathered = gather_columns(binder, &input, location);
	numbered = make_project(gathered.rel, NIL, NIL);
	for (int i = 0; i <= width; i++)
	{
		Node *all = position_reference(i + 1, location);
		FuncCall *call =
			i < width
				? call_of("unnest", list_make1(all), location)
				: call_of("generate_series",
						  list_make2(string_constant("1", location), all), location);
		Expr *value = bind_scalar(binder, &gathered, (Node *) call, PLACE_VALUE);
		const char *name =
			i < width ? column_at(input.rel->columns, i)->name : "rownum";

		add_target(numbered, value, column_of_expr(name, value));
	}
	return (Operand){numbered, input.fields};
}
