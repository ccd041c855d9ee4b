/*
 * numbering.c
 *	  RelaX's rownum().
 *
 * A bag has no order of its own, so rows are numbered by the sort that precedes, if
 * any, and then by all their columns.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"

#include "bind/natural.h"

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

static List *
total_order(Binder *binder, const Operand *input, int location)
{
	List *order = list_copy(input->order);
	List *columns = list_concat_unique_int(
		visible_positions(input), position_range(0, list_length(input->fields)));
	ListCell *lc;

	foreach(lc, list_difference_int(columns, order_columns(input->order)))
		order = lappend(order, make_sort_key(binder, input->rel->columns,
											 lfirst_int(lc), false, false, location));
	return order;
}

/* The input with one more column, for which there is no Field. */
Operand
number_rows(Binder *binder, Operand input, int location)
{
	RelRank rank = {.order = total_order(binder, &input, location),
					.numbering = NUMBERING_ROW_NUMBER};
	Rel *numbered = make_rank(input.rel, rank, "rownum");

	check_width(binder, list_length(numbered->columns), location);
	numbered->spelling = "rownum()";
	numbered->location = location;
	return (Operand){numbered, input.fields};
}
