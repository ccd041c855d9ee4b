/*
 * setop.c
 *	  UNION, INTERSECT and EXCEPT.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "parser/parsetree.h"

#include "fromsql/scope.h"

/* In a balanced tree, as there may be thousands. */
Rel *
unite_bags(const List *inputs)
{
	int half = list_length(inputs) / 2;

	if (half == 0)
		return linitial(inputs);
	return make_set_op(
		REL_UNION, true, unite_bags(list_truncate(list_copy(inputs), half)),
		unite_bags(list_copy_tail(inputs, half)), ((Rel *) linitial(inputs))->columns);
}

static Expr *
convert_value(Expr *value, const Column *column)
{
	Node *converted =
		coerce_to_common_type(NULL, (Node *) value, column->type, "UNION");

	if (converted != (Node *) value)
		assign_expr_collations(NULL, converted);
	return conform((Expr *) converted, column);
}

/* Its first columns, in the types of those. */
static Rel *
convert_operand(Rel *operand, List *columns)
{
	List *vars = all_vars(operand->columns);
	List *targets = NIL;
	ListCell *var, *column;

	forboth(var, vars, column, columns)
		targets = lappend(targets, convert_value(lfirst(var), lfirst(column)));
	return equal(targets, vars) ? operand : make_project(operand, targets, columns);
}

/* The keys, and then the SELECT's own columns. */
static Rel *
translate_operand(const Scope *scope, const RangeTblRef *operand)
{
	Level *level = entry_level(scope->level,
							   rt_fetch(operand->rtindex, scope->level->query->rtable));
	Rel *rel = translate_select(level, level->free ? scope : NULL).rel;

	return level->free || scope->nkeys == 0
			   ? rel
			   : make_join(scope->outer, JOIN_INNER, rel, NULL);
}

static Rel *
translate_tree(const Scope *scope, const Node *node)
{
	static const RelKind kinds[] = {[SETOP_UNION] = REL_UNION,
									[SETOP_INTERSECT] = REL_INTERSECT,
									[SETOP_EXCEPT] = REL_DIFFERENCE};
	const SetOperationStmt *operation = (const SetOperationStmt *) node;
	List *columns;
	Rel *left;

	check_stack_depth();
	if (IsA(node, RangeTblRef))
		return translate_operand(scope, (const RangeTblRef *) node);
	left = translate_tree(scope, operation->larg);
	columns = list_truncate(list_copy(left->columns), scope->nkeys);
	for (int i = 0; i < list_length(operation->colTypes); i++)
		columns = lappend(columns,
						  make_column(column_at(left->columns, scope->nkeys + i)->name,
									  list_nth_oid(operation->colTypes, i),
									  list_nth_int(operation->colTypmods, i),
									  list_nth_oid(operation->colCollations, i)));
	return make_set_op(
		kinds[operation->op], operation->all, convert_operand(left, columns),
		convert_operand(translate_tree(scope, operation->rarg), columns), columns);
}

void
add_set_operation(Scope *scope)
{
	ListCell *lc;

	scope->rel = translate_tree(scope, scope->level->query->setOperations);
	foreach(lc, scope->targets)
		lfirst_node(TargetEntry, lc)->expr = (Expr *) column_var(
			scope->rel->columns, scope->nkeys + foreach_current_index(lc));
}
