/*
 * stored.c
 *	  A bound query as the text that a view keeps, and that its dumps hold.
 *
 * The text is algebra on bags in which nothing is left to look up: tables and
 * expressions are parts (see parts.h), and the conditions of natural joins are spelled
 * out.  It is ASCII but for the user's own words, and every name is quoted, so that no
 * present or future keyword can capture one.
 *
 * The user's own selections and projections, which have rounds under plan = literal,
 * are told from ours by radb's spelling.  The text of each node has the columns that
 * names_of() gives.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "deparse/deparse.h"
#include "deparse/print.h"
#include "rel/dag.h"
#include "rel/lower.h"
#include "rel/recursion.h"
#include "rel/verify.h"

typedef struct Printer
{
	StringInfo text;
	Parts *parts;
	Dag *dag;
	const char **names; /* of the shared nodes that have been assigned */
	Bitmapset **uses;	/* see find_uses() */
	bool counts;		/* is the text within bag { }? */
} Printer;

static void print_operator(Printer *printer, const Rel *rel);

static List *
names_of(const Rel *rel)
{
	return columns_named_apart(rel->columns);
}

static void
print_operand(Printer *printer, const Rel *rel)
{
	const char *name = printer->names[dag_index(printer->dag, rel)];

	appendStringInfoChar(printer->text, '(');
	if (name)
		appendStringInfoString(printer->text, name);
	else
		print_operator(printer, rel);
	appendStringInfoChar(printer->text, ')');
}

static void
print_renamed(Printer *printer, const Rel *rel, const List *names)
{
	char *wanted = name_list(names);

	if (strcmp(wanted, name_list(names_of(rel))) != 0)
		appendStringInfo(printer->text, "\\rename_{%s}", wanted);
	print_operand(printer, rel);
}

/* Items first to last - 1 of a projection or a grouping. */
static void
print_items(Printer *printer, const Rel *rel, const List *exprs, int first, int last,
			const List *input)
{
	List *names = names_of(rel);

	for (int i = first; i < last; i++)
	{
		char *value = add_expression_part(printer->parts, list_nth(exprs, i), input);

		appendStringInfo(printer->text, "%s%s", i > first ? ", " : "", value);
		if (strcmp(value, name_at(names, i)) != 0)
			appendStringInfo(printer->text, " -> %s", name_at(names, i));
	}
}

static void
print_projection(Printer *printer, const Rel *rel, const List *exprs, const List *input)
{
	appendStringInfoString(printer->text, rel->written ? "\\project_{" : "\\pi_{");
	print_items(printer, rel, exprs, 0, list_length(exprs), input);
	appendStringInfoChar(printer->text, '}');
}

/* A column that is not used keeps its place, but is no longer the table's. */
static void
print_table(Printer *printer, const Rel *rel)
{
	const Bitmapset *used = printer->uses[dag_index(printer->dag, rel)];
	List *names = names_of(rel);

	appendStringInfoString(printer->text, "\\pi_{");
	for (int i = 0; i < list_length(names); i++)
	{
		AttrNumber attnum = (AttrNumber) list_nth_int(as_table(rel)->attnums, i);
		const char *value =
			bms_is_member(i, used)
				? quote_identifier(get_attname(as_table(rel)->relid, attnum, false))
				: "null";

		appendStringInfo(printer->text, "%s%s", i > 0 ? ", " : "", value);
		if (strcmp(value, name_at(names, i)) != 0)
			appendStringInfo(printer->text, " -> %s", name_at(names, i));
	}
	appendStringInfo(printer->text, "}(%s)",
					 add_table_part(printer->parts, as_table(rel)->relid,
									table_attnums(rel, position_list(used))));
}

/* Without a point, a number would be read as an integer. */
static char *
cell_text(const Const *cell)
{
	char *value;

	if (cell->constisnull)
		return "null";
	if (cell->consttype == BOOLOID)
		return DatumGetBool(cell->constvalue) ? "true" : "false";
	value = datum_text(cell->consttype, cell->constvalue);
	if (cell->consttype == TEXTOID)
		return expr_text((Expr *) makeConst(UNKNOWNOID, -1, InvalidOid, -2,
											CStringGetDatum(value), false, false),
						 NIL, NIL);
	return cell->consttype == NUMERICOID && !strchr(value, '.') ? psprintf("%s.", value)
																: value;
}

static void
print_row(Printer *printer, const List *row)
{
	ListCell *lc;

	foreach(lc, row)
		appendStringInfo(printer->text, "%s%s", foreach_current_index(lc) ? ", " : "\n",
						 cell_text(lfirst(lc)));
}

static const char *
heading_type(const Column *column)
{
	return column->type == TEXTOID	 ? "string"
		   : column->type == DATEOID ? "date"
		   : column->type == BOOLOID ? "boolean"
									 : "number";
}

/* One with rows was an inline relation.  An empty one may have any type. */
static void
print_values(Printer *printer, const Rel *rel)
{
	List *names = names_of(rel);
	ListCell *lc;

	if (as_values(rel)->rows == NIL && names != NIL)
		print_projection(printer, rel, null_values(names), NIL);
	if (as_values(rel)->rows == NIL || names == NIL)
	{
		appendStringInfoString(printer->text,
							   as_values(rel)->rows == NIL ? "({})" : "{()}");
		return;
	}
	for (int i = 0; i < list_length(names); i++)
		appendStringInfo(printer->text, "%s%s:%s", i > 0 ? ", " : "{",
						 name_at(names, i), heading_type(column_at(names, i)));
	foreach(lc, as_values(rel)->rows)
		print_row(printer, lfirst(lc));
	appendStringInfoString(printer->text, "\n}");
}

static const char *const join_words[] = {
	[JOIN_INNER] = "bowtie",		 [JOIN_LEFT] = "leftouterjoin",
	[JOIN_RIGHT] = "rightouterjoin", [JOIN_FULL] = "fullouterjoin",
	[JOIN_SEMI] = "ltimes",			 [JOIN_ANTI] = "triangleright"};

static void
print_binary(Printer *printer, const Rel *rel, const List *left, const char *sign,
			 const List *right)
{
	appendStringInfoChar(printer->text, '(');
	print_renamed(printer, left_input(rel), left);
	appendStringInfo(printer->text, " \\%s ", sign);
	print_renamed(printer, right_input(rel), right);
	appendStringInfoChar(printer->text, ')');
}

static void
print_join(Printer *printer, const Rel *rel)
{
	int nleft = list_length(left_input(rel)->columns);
	List *both = columns_named_apart(input_columns(rel));
	List *left = list_truncate(list_copy(both), nleft);
	Expr *condition = as_join(rel)->condition;

	print_projection(printer, rel, as_join(rel)->targets, both);
	print_binary(printer, rel, left,
				 psprintf("%s_{%s}", join_words[as_join(rel)->type],
						  condition
							  ? add_expression_part(printer->parts, condition, both)
							  : "true"),
				 list_copy_tail(both, nleft));
}

static void
print_division(Printer *printer, const Rel *rel)
{
	List *left = names_of(left_input(rel));
	List *kept = columns_at(left, quotient_positions(rel));

	print_projection(printer, rel, all_vars(kept), kept);
	print_binary(printer, rel, left, "div", columns_at(left, as_divide(rel)->divisor));
}

static void
print_group(Printer *printer, const Rel *rel)
{
	List *outputs = rel_outputs(rel);
	List *input = names_of(only_input(rel));
	int ngroups = list_length(as_group(rel)->groups);

	appendStringInfoString(printer->text, "\\gamma_{");
	print_items(printer, rel, outputs, 0, ngroups, input);
	appendStringInfoString(printer->text, "; ");
	print_items(printer, rel, outputs, ngroups, list_length(outputs), input);
	appendStringInfoChar(printer->text, '}');
	print_operand(printer, only_input(rel));
}

/* Within bag { }, it takes a removal of duplicates to make the operator on sets. */
static void
print_set_operation(Printer *printer, const Rel *rel, const char *sign)
{
	bool removes = printer->counts && !as_set_op(rel)->all;

	if (removes && rel->kind != REL_DIFFERENCE)
		appendStringInfoString(printer->text, "\\delta");
	appendStringInfoChar(printer->text, '(');
	if (removes && rel->kind == REL_DIFFERENCE)
		appendStringInfoString(printer->text, "\\delta");
	print_renamed(printer, left_input(rel), names_of(rel));
	appendStringInfo(printer->text, " \\%s ", sign);
	print_renamed(printer, right_input(rel), names_of(rel));
	appendStringInfoChar(printer->text, ')');
}

static void
print_order(Printer *printer, const List *order, const List *columns)
{
	ListCell *lc;

	foreach(lc, order)
	{
		SortKey *key = lfirst(lc);

		appendStringInfo(printer->text, "%s[%d]%s",
						 foreach_current_index(lc) ? ", " : "\\tau_{", key->column + 1,
						 direction_text(key, columns));
	}
	if (order != NIL)
		appendStringInfoChar(printer->text, '}');
}

static void
print_limit(Printer *printer, const Rel *rel)
{
	const RelLimit *limit = as_limit(rel);

	Assert(limit->keys == NIL);
	print_order(printer, limit->order, rel->columns);
	print_renamed(printer, only_input(rel), names_of(rel));
	appendStringInfo(
		printer->text, " limit %s",
		limit->count ? add_expression_part(printer->parts, limit->count, NIL) : "all");
	if (limit->offset)
		appendStringInfo(printer->text, " offset %s",
						 add_expression_part(printer->parts, limit->offset, NIL));
	if (limit->with_ties)
		appendStringInfoString(printer->text, " with ties");
}

/* The algebra's only ranking is rownum(), whose order has all columns. */
static void
print_rank(Printer *printer, const Rel *rel)
{
	List *input = names_of(only_input(rel));
	int width = list_length(input);

	Assert(as_rank(rel)->keys == NIL && list_length(as_rank(rel)->order) == width);
	appendStringInfoString(printer->text, "\\pi_{");
	print_items(printer, rel, all_vars(input), 0, width, input);
	appendStringInfo(printer->text, "%srownum() -> %s}", width > 0 ? ", " : "",
					 name_at(names_of(rel), width));
	print_order(printer, as_rank(rel)->order, input);
	print_operand(printer, only_input(rel));
}

static void
print_operator(Printer *printer, const Rel *rel)
{
	check_stack_depth();
	switch (rel->kind)
	{
		case REL_TABLE:
			print_table(printer, rel);
			break;
		case REL_VALUES:
			print_values(printer, rel);
			break;
		case REL_SELECT:
			appendStringInfo(
				printer->text, "\\%s_{%s}", rel->written ? "select" : "sigma",
				add_expression_part(printer->parts, as_select(rel)->condition,
									names_of(rel)));
			print_renamed(printer, only_input(rel), names_of(rel));
			break;
		case REL_PROJECT:
			print_projection(printer, rel, as_project(rel)->targets,
							 names_of(only_input(rel)));
			print_operand(printer, only_input(rel));
			break;
		case REL_DISTINCT:
			appendStringInfoString(printer->text, "\\delta");
			print_renamed(printer, only_input(rel), names_of(rel));
			break;
		case REL_RENAME:
			print_renamed(printer, only_input(rel), names_of(rel));
			break;
		case REL_JOIN:
			print_join(printer, rel);
			break;
		case REL_UNION:
			print_set_operation(printer, rel, "cup");
			break;
		case REL_INTERSECT:
			print_set_operation(printer, rel, "cap");
			break;
		case REL_DIFFERENCE:
			print_set_operation(printer, rel, "setminus");
			break;
		case REL_DIVIDE:
			print_division(printer, rel);
			break;
		case REL_GROUP:
			print_group(printer, rel);
			break;
		case REL_LIMIT:
			print_limit(printer, rel);
			break;
		case REL_RANK:
			print_rank(printer, rel);
			break;
		case REL_WORKING: /* these two are always named */
		case REL_LOOP:
		case REL_COUNT:
		case REL_KEPT:
		case REL_NATIVE:
			elog(ERROR, "operator %d is not one of the algebra", rel->kind);
	}
}

static void
print_loop(Printer *printer, const Rel *rel, const char *name)
{
	const RelLoop *loop = as_loop(rel);

	if (loop->kind == LOOP_REPEAT)
		appendStringInfo(printer->text, "iterate %s := ", name);
	else
		appendStringInfo(printer->text, "recursive %s := %s", name,
						 loop->is_set && printer->counts ? "\\delta" : "");
	print_renamed(printer, rel_input(rel, 0), names_of(rel));
	if (loop->kind == LOOP_REPEAT)
	{
		appendStringInfoString(printer->text, " then ");
		print_operand(printer, right_input(rel));
		appendStringInfo(printer->text, " times %s",
						 add_expression_part(printer->parts, loop->count, NIL));
	}
	appendStringInfoString(printer->text, "; ");
}

/* What varies with a loop is printed before it, and must know its name. */
static void
name_loops(Printer *printer)
{
	int count = 0;
	ListCell *lc, *working;

	foreach(lc, printer->dag->visits)
	{
		Visit *visit = lfirst(lc);

		if (visit->rel->kind != REL_LOOP)
			continue;
		printer->names[visit->index] = psprintf("\"t%d\"", ++count);
		foreach(working, workings_of(llast(visit->rel->inputs)))
			printer->names[dag_index(printer->dag, lfirst(working))] =
				printer->names[visit->index];
	}
}

static void
print_assignments(Printer *printer)
{
	int count = 0;
	ListCell *lc;

	name_loops(printer);
	foreach(lc, printer->dag->visits)
	{
		Visit *visit = lfirst(lc);
		char *name;

		if (visit->rel->kind == REL_LOOP)
			print_loop(printer, visit->rel, printer->names[visit->index]);
		if (visit->nparents == 1 || printer->names[visit->index])
			continue;
		name = psprintf("\"v%d\"", ++count);
		appendStringInfo(printer->text, "%s := ", name);
		print_operand(printer, visit->rel);
		appendStringInfoString(printer->text, "; ");
		printer->names[visit->index] = name;
	}
}

/* The input_columns() that it mentions, or that become those which are wanted of it. */
static Bitmapset *
inputs_used(const Rel *rel, const Bitmapset *wanted)
{
	Bitmapset *used = expr_positions(rel_expressions(rel, ROLE_CONDITION));
	ListCell *lc;

	switch (rel->kind)
	{
		case REL_SELECT:
		case REL_RENAME:
		case REL_PROJECT:
		case REL_JOIN:
			foreach(lc, rel_outputs(rel))
				if (!IsA(lfirst(lc), Var) ||
					bms_is_member(foreach_current_index(lc), wanted))
					used = bms_join(used, expr_positions(lfirst(lc)));
			return used;
		case REL_GROUP:
			return expr_positions(rel_outputs(rel));
		case REL_LIMIT:
			used = bms_join(used, position_set(order_columns(as_limit(rel)->order)));
			return bms_add_members(used, wanted);
		case REL_TABLE:
		case REL_VALUES:
		case REL_KEPT:
		case REL_WORKING:
		case REL_LOOP:
		case REL_NATIVE:
		case REL_DISTINCT:
		case REL_COUNT:
		case REL_RANK:
		case REL_DIVIDE:
		case REL_UNION:
		case REL_INTERSECT:
		case REL_DIFFERENCE:
			break;
	}
	return all_positions(input_columns(rel));
}

/*
 * Of each node, the columns that a view in SQL would depend on.  That is more than a
 * plan reads, since an expression counts even if nobody wants its value.
 */
static Bitmapset **
find_uses(const Dag *dag)
{
	Bitmapset **uses = dag_notes(dag, Bitmapset *);
	int root = list_length(dag->visits) - 1;

	uses[root] = all_positions(dag_node(dag, root)->columns);
	for (int n = root; n >= 0; n--)
	{
		const Rel *rel = dag_node(dag, n);
		Bitmapset *used = inputs_used(rel, uses[n]);

		for (int i = 0; i < list_length(rel->inputs); i++)
		{
			Bitmapset **own = &uses[dag_index(dag, rel_input(rel, i))];

			*own = bms_join(*own, positions_in_input(rel, used, i));
		}
	}
	return uses;
}

/* Outside bag { }, the set operators and the result have no duplicates. */
static bool
needs_bag(const Dag *dag, Rel *root)
{
	ListCell *lc;

	foreach(lc, dag->visits)
	{
		const Rel *rel = ((Visit *) lfirst(lc))->rel;

		if ((is_set_operator(rel) && as_set_op(rel)->all) ||
			(rel->kind == REL_LOOP && !as_loop(rel)->is_set))
			return true;
	}
	return make_distinct(root) != root;
}

char *
stored_text(const BoundQuery *query, Parts *parts)
{
	Rel *root =
		verified(lower_to_algebra(query->root), query->columns, "lowering to algebra");
	Dag *dag = make_dag(root);
	Printer printer = {.text = makeStringInfo(),
					   .parts = parts,
					   .dag = dag,
					   .names = dag_notes(dag, const char *),
					   .uses = find_uses(dag),
					   .counts = needs_bag(dag, query->root)};

	print_assignments(&printer);
	print_order(&printer, query->order, query->columns);
	print_operand(&printer, root);
	return printer.counts ? psprintf("bag { %s }", printer.text->data)
						  : printer.text->data;
}
