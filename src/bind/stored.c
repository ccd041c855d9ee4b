/*
 * stored.c
 *	  A bound query as the text that a view keeps, and that its dumps hold.
 *
 * The text is algebra in which nothing is left to look up: tables are $n, their
 * columns and the conditions of natural joins are spelled out, and whatever is
 * not in pg_catalog is qualified.  It is ASCII but for the user's own words, and
 * every name is quoted, so that no present or future keyword can capture one.
 *
 * The text of each node has the columns that names_of() gives.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "bind/bind.h"
#include "bind/dag.h"
#include "bind/lower.h"
#include "bind/print.h"

typedef struct Printer
{
	StringInfo text;
	const List *relids;
	Dag *dag; /* a shared node's note is its name, once it has been assigned */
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
	const char *name = dag_visit(printer->dag, rel)->note;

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
		char *value = value_text(list_nth(exprs, i), input, NIL);

		appendStringInfo(printer->text, "%s%s", i > first ? ", " : "", value);
		if (strcmp(value, name_at(names, i)) != 0)
			appendStringInfo(printer->text, " -> %s", name_at(names, i));
	}
}

static void
print_projection(Printer *printer, const Rel *rel, const List *exprs, const List *input)
{
	appendStringInfoString(printer->text, "\\pi_{");
	print_items(printer, rel, exprs, 0, list_length(exprs), input);
	appendStringInfoChar(printer->text, '}');
}

static void
print_table(Printer *printer, const Rel *rel)
{
	List *attributes = names_of(rel);
	int number = 1;

	for (int i = 0; i < list_length(attributes); i++)
		column_at(attributes, i)->name =
			get_attname(rel->relid, (AttrNumber) list_nth_int(rel->attnums, i), false);
	while (list_nth_oid(printer->relids, number - 1) != rel->relid)
		number++;
	print_projection(printer, rel, all_vars(attributes), attributes);
	appendStringInfo(printer->text, "($%d)", number);
}

static char *
cell_text(const Const *cell)
{
	Oid output;
	bool is_varlena;
	Const *string;

	if (cell->constisnull)
		return "null";
	getTypeOutputInfo(cell->consttype, &output, &is_varlena);
	string = makeConst(UNKNOWNOID, -1, InvalidOid, -2,
					   CStringGetDatum(OidOutputFunctionCall(output, cell->constvalue)),
					   false, false);
	return expr_text((Expr *) string, NIL, NIL);
}

static void
print_row(Printer *printer, const List *row)
{
	ListCell *lc;

	foreach(lc, row)
		appendStringInfo(printer->text, "%s%s", foreach_current_index(lc) ? ", " : "\n",
						 cell_text(lfirst(lc)));
}

/* As strings with casts, since an inline relation can declare few types. */
static void
print_values(Printer *printer, const Rel *rel)
{
	List *names = names_of(rel);
	ListCell *lc;

	if (names == NIL)
	{
		appendStringInfoString(printer->text, rel->rows == NIL ? "{}" : "{()}");
		return;
	}
	for (int i = 0; i < list_length(names); i++)
		appendStringInfo(printer->text, "%s%s::%s -> %s", i > 0 ? ", " : "\\pi_{",
						 name_at(names, i),
						 format_type_with_typemod(column_at(names, i)->type,
												  column_at(names, i)->typmod),
						 name_at(names, i));
	for (int i = 0; i < list_length(names); i++)
		appendStringInfo(printer->text, "%s%s:string", i > 0 ? ", " : "}({",
						 name_at(names, i));
	foreach(lc, rel->rows)
		print_row(printer, lfirst(lc));
	appendStringInfoString(printer->text, "\n})");
}

static const char *
operator_word(const Rel *rel)
{
	static const char *const joins[] = {
		[JOIN_INNER] = "bowtie",		 [JOIN_LEFT] = "leftouterjoin",
		[JOIN_RIGHT] = "rightouterjoin", [JOIN_FULL] = "fullouterjoin",
		[JOIN_SEMI] = "ltimes",			 [JOIN_ANTI] = "triangleright"};
	static const char *const others[] = {[REL_UNION] = "cup",
										 [REL_INTERSECT] = "cap",
										 [REL_DIFFERENCE] = "setminus",
										 [REL_DIVIDE] = "div"};

	return rel->kind == REL_JOIN ? joins[rel->jointype] : others[rel->kind];
}

static void
print_binary(Printer *printer, const Rel *rel, const List *left, const char *subscript,
			 const List *right)
{
	appendStringInfoChar(printer->text, '(');
	print_renamed(printer, rel->left, left);
	appendStringInfo(printer->text, " \\%s%s ", operator_word(rel), subscript);
	print_renamed(printer, rel->right, right);
	appendStringInfoChar(printer->text, ')');
}

static void
print_join(Printer *printer, const Rel *rel)
{
	int nleft = list_length(rel->left->columns);
	List *both =
		columns_named_apart(list_concat_copy(rel->left->columns, rel->right->columns));
	List *left = list_truncate(list_copy(both), nleft);
	bool pairs = rel->jointype != JOIN_SEMI && rel->jointype != JOIN_ANTI;

	print_projection(printer, rel, pairs ? rel->targets : all_vars(left), both);
	print_binary(printer, rel, left,
				 psprintf("_{%s}", rel->condition
									   ? value_text(rel->condition, both, NIL)
									   : "true"),
				 list_copy_tail(both, nleft));
}

static void
print_division(Printer *printer, const Rel *rel)
{
	List *left = names_of(rel->left);
	List *kept = columns_at(left, quotient_positions(rel));

	print_projection(printer, rel, all_vars(kept), kept);
	print_binary(printer, rel, left, "", columns_at(left, rel->divisor));
}

static void
print_group(Printer *printer, const Rel *rel)
{
	List *outputs = group_outputs(rel);
	List *input = names_of(rel->left);
	int ngroups = list_length(rel->groups);

	appendStringInfoString(printer->text, "\\gamma_{");
	print_items(printer, rel, outputs, 0, ngroups, input);
	appendStringInfoString(printer->text, "; ");
	print_items(printer, rel, outputs, ngroups, list_length(outputs), input);
	appendStringInfoChar(printer->text, '}');
	print_operand(printer, rel->left);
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
			appendStringInfo(printer->text, "\\sigma_{%s}",
							 value_text(rel->condition, names_of(rel), NIL));
			print_renamed(printer, rel->left, names_of(rel));
			break;
		case REL_PROJECT:
			print_projection(printer, rel, rel->targets, names_of(rel->left));
			print_operand(printer, rel->left);
			break;
		case REL_RENAME:
		case REL_DISTINCT:
			print_renamed(printer, rel->left, names_of(rel));
			break;
		case REL_JOIN:
			print_join(printer, rel);
			break;
		case REL_UNION:
		case REL_INTERSECT:
		case REL_DIFFERENCE:
			print_binary(printer, rel, names_of(rel), "", names_of(rel));
			break;
		case REL_DIVIDE:
			print_division(printer, rel);
			break;
		case REL_GROUP:
			print_group(printer, rel);
			break;
		case REL_COUNT:
		case REL_KEPT:
			elog(ERROR, "operator %d is not one of the algebra", rel->kind);
	}
}

static void
print_order(Printer *printer, const BoundQuery *query)
{
	ListCell *lc;

	foreach(lc, query->order)
	{
		SortKey *key = lfirst(lc);

		appendStringInfo(printer->text, "%s[%d]%s",
						 foreach_current_index(lc) ? ", " : "\\tau_{", key->column + 1,
						 direction_text(key, query->columns));
	}
	if (query->order != NIL)
		appendStringInfoChar(printer->text, '}');
}

static void
print_assignments(Printer *printer)
{
	int count = 0;
	ListCell *lc;

	foreach(lc, printer->dag->visits)
	{
		Visit *visit = lfirst(lc);
		char *name;

		if (visit->nparents == 1)
			continue;
		name = psprintf("\"v%d\"", ++count);
		appendStringInfo(printer->text, "%s := ", name);
		print_operand(printer, visit->rel);
		appendStringInfoString(printer->text, "; ");
		visit->note = name;
	}
}

char *
stored_text(const BoundQuery *query)
{
	Rel *root = lower_to_algebra(query->root);
	Printer printer = {makeStringInfo(), query->relids, make_dag(root)};

	print_assignments(&printer);
	print_order(&printer, query);
	print_operand(&printer, root);
	return printer.text->data;
}

/* ------------------------------------------------ what else a view depends on */

static void
add_object(List **objects, Oid object, Oid type)
{
	if (object >= FirstNormalObjectId)
		*objects = list_append_unique(*objects,
									  makeConst(type, -1, InvalidOid, sizeof(Oid),
												ObjectIdGetDatum(object), false, true));
}

static bool
collect_objects(Node *node, List **objects)
{
	if (node == NULL)
		return false;
	if (IsA(node, FuncExpr))
		add_object(objects, ((FuncExpr *) node)->funcid, REGPROCEDUREOID);
	else if (IsA(node, Aggref))
		add_object(objects, ((Aggref *) node)->aggfnoid, REGPROCEDUREOID);
	else if (IsA(node, OpExpr))
		add_object(objects, ((OpExpr *) node)->opno, REGOPERATOROID);
	else if (IsA(node, ScalarArrayOpExpr))
		add_object(objects, ((ScalarArrayOpExpr *) node)->opno, REGOPERATOROID);
	else if (IsA(node, CollateExpr))
		add_object(objects, ((CollateExpr *) node)->collOid, REGCOLLATIONOID);
	else if (IsA(node, Const) || IsA(node, CoerceToDomain) || IsA(node, CoerceViaIO))
		add_object(objects, exprType(node), REGTYPEOID);
	return expression_tree_walker(node, collect_objects, objects);
}

List *
stored_objects(const BoundQuery *query)
{
	List *objects = NIL;
	ListCell *lc;

	if (query->written)
		collect_objects((Node *) program_expressions(query->written, true), &objects);
	foreach(lc, query->root ? make_dag(query->root)->visits : NIL)
	{
		Rel *rel = ((Visit *) lfirst(lc))->rel;

		collect_objects((Node *) list_make5(rel->rows, rel->condition, rel->targets,
											rel->groups, rel->aggregates),
						&objects);
	}
	return objects;
}
