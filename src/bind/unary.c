/*
 * unary.c
 *	  Binds inline relations, selection, projection, renaming, sorting and limits.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_oper.h"
#include "parser/parse_target.h"
#include "utils/lsyscache.h"

#include "bind/natural.h"
#include "rel/equality.h"

/* -------------------------------------------------------- inline relations */

static Oid
number_type(const List *cells)
{
	Oid type = INT4OID;
	ListCell *lc;

	foreach(lc, cells)
	{
		const Cell *cell = lfirst(lc);
		char *end;
		int64 value;

		if (cell->kind == CELL_NULL)
			continue;
		errno = 0;
		value = strtoi64(cell->text, &end, 10);
		if (*end != '\0' || errno != 0)
			return NUMERICOID;
		if (value != (int32) value)
			type = INT8OID;
	}
	return type;
}

static Column *
heading_column(const Heading *heading)
{
	static const Oid types[] = {
		[CELL_STRING] = TEXTOID, [CELL_DATE] = DATEOID, [CELL_BOOLEAN] = BOOLOID};
	Oid type = heading->kind == CELL_NUMBER ? number_type(heading->cells)
											: types[heading->kind];

	return make_column(heading->name->text, type, -1, get_typcollation(type));
}

/* As the analyser reads a quoted literal, but without a ParseState for each. */
static Const *
bind_cell(ParseState *pstate, const Cell *cell, const Column *column)
{
	Const *value = makeNullConst(column->type, -1, column->collation);
	ParseCallbackState callback;
	Oid input;
	Oid parameter;

	CHECK_FOR_INTERRUPTS();
	if (cell->kind == CELL_NULL)
		return value;
	getTypeInputInfo(column->type, &input, &parameter);
	setup_parser_errposition_callback(&callback, pstate, cell->location);
	value->constvalue = OidInputFunctionCall(input, cell->text, parameter, -1);
	cancel_parser_errposition_callback(&callback);
	value->constisnull = false;
	value->location = cell->location;
	return value;
}

Operand
bind_inline(Binder *binder, const Algebra *algebra)
{
	Operand result = {make_values(NIL, NIL)};
	ParseState *pstate = make_parsestate(NULL);
	ListCell *lc, *row, *cell;

	check_width(binder, list_length(algebra->headings), algebra->location);
	pstate->p_sourcetext = binder->lexer->source;
	for (int i = 0; i < algebra->number; i++)
		as_values(result.rel)->rows = lappend(as_values(result.rel)->rows, NIL);
	foreach(lc, algebra->headings)
	{
		const Heading *heading = lfirst(lc);
		Column *column = heading_column(heading);
		List *qualifiers =
			heading->qualifier ? list_make1(heading->qualifier->text) : NIL;

		result.rel->columns = lappend(result.rel->columns, column);
		result.fields = lappend(result.fields, make_field(qualifiers, false));
		forboth(row, as_values(result.rel)->rows, cell, heading->cells)
			lfirst(row) = lappend(lfirst(row), bind_cell(pstate, lfirst(cell), column));
	}
	return result;
}

/* ------------------------------------------------- selection and projection */

static Operand
bind_selection(Binder *binder, const Algebra *algebra, Operand input)
{
	List *positions = position_range(0, list_length(input.fields));
	Rel *rel;

	if (calls_rownum(algebra->condition))
		input = number_rows(binder, input, algebra->location);
	rel = unnest_selection(
		binder, input.rel,
		bind_scalar(binder, &input, algebra->condition, PLACE_CONDITION));
	return (Operand){keep_columns(rel, positions), input.fields};
}

static void
add_column(Operand *output, const char *name, Expr *value, Field *field)
{
	add_target(output->rel, value, column_of_expr(name, value));
	output->fields = lappend(output->fields, field);
}

/* A plain column keeps its qualifiers.  What is computed is named as in SQL. */
void
add_item(Binder *binder, const Operand *input, const Element *item, Expr *value,
		 Operand *output)
{
	const char *name = item->name ? item->name->text : NULL;
	Field *field = make_field(NIL, name == NULL);

	if (IsA(item->value, ColumnRef) && name == NULL)
	{
		int position =
			resolve_column(binder, input, column_reference((ColumnRef *) item->value));

		name = column_at(input->rel->columns, position)->name;
		field = shown_field(input, position);
	}
	else if (name == NULL)
		name = is_rownum(item->value) ? "rownum" : FigureColname(item->value);
	add_column(output, name, value, field);
	check_width(binder, list_length(output->fields), exprLocation(item->value));
}

static void
add_star(Binder *binder, const Operand *input, const ColumnRef *star, Operand *output)
{
	const List *columns = input->rel->columns;
	ListCell *lc;

	foreach(lc, resolve_star(binder, input, column_reference(star)))
		add_column(output, column_at(columns, lfirst_int(lc))->name,
				   (Expr *) column_var(columns, lfirst_int(lc)),
				   shown_field(input, lfirst_int(lc)));
	check_width(binder, list_length(output->fields), star->location);
}

static Operand
bind_projection(Binder *binder, const Algebra *algebra, Operand input)
{
	Operand output = {NULL};
	bool numbered = false;
	ListCell *lc;

	foreach(lc, algebra->items)
		numbered |= calls_rownum(((Element *) lfirst(lc))->value);
	if (numbered)
		input = number_rows(binder, input, algebra->location);
	output.rel = make_project(input.rel, NIL, NIL);
	foreach(lc, algebra->items)
	{
		const Element *item = lfirst(lc);

		if (is_star(item->value))
			add_star(binder, &input, (ColumnRef *) item->value, &output);
		else
			add_item(binder, &input, item,
					 bind_scalar(binder, &input, item->value, PLACE_VALUE), &output);
	}
	output.rel = unnest_projection(binder, output.rel);
	return output;
}

/* ----------------------------------------------------- renaming and sorting */

/* The hidden columns that follow it get the name too. */
static void
rename_column(Operand *output, int position, const char *name)
{
	do
	{
		const Column *old = column_at(output->rel->columns, position);

		lfirst(list_nth_cell(output->rel->columns, position)) =
			make_column(name, old->type, old->typmod, old->collation);
		field_at(output, position++)->anonymous = false;
	} while (position < list_length(output->fields) &&
			 field_at(output, position)->hidden);
}

static void
rename_some(Binder *binder, const List *items, const Operand *input, Operand *output)
{
	Bitmapset *renamed = NULL;
	ListCell *lc;

	foreach(lc, items)
	{
		const Element *item = lfirst(lc);
		Reference reference = column_reference((ColumnRef *) item->value);
		int position =
			equal_column(input, resolve_only_column(binder, input, reference));

		if (field_at(input, position)->hidden)
			refuse_hidden(binder, input, position, reference.location);
		if (bms_is_member(position, renamed))
			ereport(
				ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
				errmsg("column \"%s\" is renamed twice", column_label(input, position)),
				errhint("To have a column under two names, use a projection."),
				binder_errposition(binder, reference.location));
		renamed = bms_add_member(renamed, position);
		rename_column(output, position, item->name->text);
	}
}

static void
rename_all(Binder *binder, const Algebra *algebra, const Operand *input,
		   Operand *output)
{
	List *positions = visible_positions(input);
	ListCell *lc, *position;

	if (list_length(algebra->items) != list_length(positions))
		ereport(ERROR, errcode(ERRCODE_INVALID_COLUMN_REFERENCE),
				errmsg("%s gives %d column names, but its input has %d columns",
					   algebra->spelling, list_length(algebra->items),
					   list_length(positions)),
				errdetail("The input has the columns %s.", column_listing(input)),
				errhint("To rename only some, write: rho new <- old (r)."),
				binder_errposition(binder, algebra->location));
	forboth(lc, algebra->items, position, positions)
		rename_column(output, lfirst_int(position),
					  ((Element *) lfirst(lc))->name->text);
}

static Operand
bind_renaming(Binder *binder, const Algebra *algebra, Operand input)
{
	const char *alias = algebra->name ? algebra->name->text : NULL;
	bool some = algebra->items && ((Element *) linitial(algebra->items))->value;
	Operand output = {
		make_rel(REL_RENAME, list_make1(input.rel), list_copy(input.rel->columns)),
		requalified(input.fields, alias, some), input.order};

	as_rename(output.rel)->alias = alias;
	if (some)
		rename_some(binder, algebra->items, &input, &output);
	else if (algebra->items)
		rename_all(binder, algebra, &input, &output);
	return output;
}

SortKey *
make_sort_key(Binder *binder, const List *columns, int position, bool descending,
			  bool nulls_first, int location)
{
	ParseState *pstate = make_parsestate(NULL);
	ParseCallbackState callback;
	Oid less;
	Oid greater;

	pstate->p_sourcetext = binder->lexer->source;
	setup_parser_errposition_callback(&callback, pstate, location);
	get_sort_group_operators(column_at(columns, position)->type, !descending, false,
							 descending, &less, NULL, &greater, NULL);
	cancel_parser_errposition_callback(&callback);
	return make_ordering(position, descending ? greater : less, nulls_first);
}

/* A column that is a key already has nothing more to decide. */
static Operand
bind_sorting(Binder *binder, const Algebra *algebra, Operand input)
{
	Bitmapset *keys = NULL;
	ListCell *lc;

	input.order = NIL;
	foreach(lc, algebra->items)
	{
		const Element *item = lfirst(lc);
		Reference reference = column_reference((ColumnRef *) item->value);
		int position = equal_column(&input, resolve_column(binder, &input, reference));
		bool descending = item->direction == SORTBY_DESC;
		bool nulls_first = item->nulls == SORTBY_NULLS_DEFAULT
							   ? descending
							   : item->nulls == SORTBY_NULLS_FIRST;

		if (bms_is_member(position, keys))
			continue;
		keys = bms_add_member(keys, position);
		input.order = lappend(
			input.order, make_sort_key(binder, input.rel->columns, position, descending,
									   nulls_first, reference.location));
	}
	return input;
}

/* ------------------------------------------------------ duplicates and limits */

/* Of a union or an intersection of bags, that leaves the same operator on sets. */
static Operand
remove_duplicates(Binder *binder, Operand input)
{
	Rel *rel;

	input = drop_hidden(binder, input, true);
	rel = input.rel;
	if (is_set_operator(rel) && rel->kind != REL_DIFFERENCE && as_set_op(rel)->all &&
		rel->name == NULL && columns_have_equality(rel->columns))
	{
		rel = copy_rel(rel, list_copy(rel->inputs));
		as_set_op(rel)->all = false;
	}
	input.rel = make_distinct(rel);
	return input;
}

/* A bound text also has the limit that picks the row of a scalar subquery. */
static Operand
bind_limit(Binder *binder, const Algebra *algebra, Operand input)
{
	if (input.order == NIL && binder->origin->form != TEXT_BOUND)
		ereport(
			ERROR, errcode(ERRCODE_SYNTAX_ERROR),
			errmsg("the input of \"%s\" is not sorted", algebra->spelling),
			errdetail("Without an order, no rows are the first."),
			errhint(
				"Put a sorting around all of it, as in: tau a (r join s) limit 10."),
			binder_errposition(binder, algebra->location));
	if (!binder->bags)
		input = remove_duplicates(binder, input);
	input.rel = make_limit(
		input.rel, (RelLimit){.order = input.order,
							  .offset = bind_count(binder, algebra->offset, "offset"),
							  .count = bind_count(binder, algebra->count, "limit"),
							  .with_ties = algebra->with_ties});
	return input;
}

Operand
bind_unary(Binder *binder, const Algebra *algebra, Operand input)
{
	switch (algebra->kind)
	{
		case ALGEBRA_SELECT:
			return bind_selection(binder, algebra, input);
		case ALGEBRA_PROJECT:
			return bind_projection(binder, algebra, input);
		case ALGEBRA_RENAME:
			return bind_renaming(binder, algebra, input);
		case ALGEBRA_GROUP:
			return bind_grouping(binder, algebra, input);
		case ALGEBRA_SORT:
			return bind_sorting(binder, algebra, input);
		case ALGEBRA_LIMIT:
			return bind_limit(binder, algebra, input);
		default:
			return remove_duplicates(binder, input);
	}
}
