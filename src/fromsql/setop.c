/*
 * setop.c
 *	  UNION, INTERSECT and EXCEPT, and the UNION of a recursive WITH query.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "parser/parsetree.h"

#include "fromsql/scope.h"
#include "rel/recursion.h"

/* Each adds columns to the order.  A longer UNION ALL has none. */
#define MAX_ORDERED_OPERANDS 32
#define MAX_ORDER_KEYS 200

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
convert_operand(Rel *operand, const List *columns)
{
	List *vars = all_vars(operand->columns);
	List *targets = NIL;
	ListCell *var, *column;

	forboth(var, vars, column, columns)
		targets = lappend(targets, convert_value(lfirst(var), lfirst(column)));
	return make_project(operand, targets, list_copy(columns));
}

/* The same, with no projection unless it changes something. */
static Rel *
as_operand(Rel *operand, const List *columns)
{
	Rel *converted = convert_operand(operand, columns);

	return equal(as_project(converted)->targets, all_vars(operand->columns))
			   ? operand
			   : converted;
}

/* The parser leaves a literal under COLLATE without a type, for the planner to give. */
static void
type_literals(Query *operand, const SetOperationStmt *operation)
{
	ListCell *lc, *type;

	forboth(lc, operand->targetList, type, operation->colTypes)
	{
		TargetEntry *target = lfirst(lc);

		if (exprType((Node *) target->expr) == UNKNOWNOID)
			target->expr = (Expr *) coerce_to_common_type(NULL, (Node *) target->expr,
														  lfirst_oid(type), "UNION");
	}
}

static Translation translate_operation(const Scope *scope,
									   const SetOperationStmt *operation);

/* The keys, then the operand's own columns, and then what its order needs. */
static Translation
translate_operand(const Scope *scope, const SetOperationStmt *operation,
				  const Node *operand)
{
	Level *level;
	Translation done;

	if (IsA(operand, SetOperationStmt))
		return translate_operation(scope, (const SetOperationStmt *) operand);
	level = entry_level(scope->level, rt_fetch(((const RangeTblRef *) operand)->rtindex,
											   scope->level->query->rtable));
	type_literals(level->query, operation);
	done = translate_select(level, level->free ? scope : NULL);
	if (level->free || scope->nkeys == 0)
		return done;
	return (Translation){make_join(scope->outer, JOIN_INNER, done.rel, NULL),
						 shifted_order(done.order, scope->nkeys)};
}

/* Makes the order's keys the last columns of *own, and NULLs those of *other. */
static List *
carry_order(Translation operand, Rel *own, Rel *other)
{
	List *order = shifted_order(operand.order, 0);
	ListCell *lc;

	foreach(lc, order)
	{
		SortKey *key = lfirst(lc);
		Column *column = column_at(operand.rel->columns, key->column);

		add_target(own, (Expr *) column_var(operand.rel->columns, key->column), column);
		add_target(other, linitial(null_values(list_make1(column))), column);
		key->column = list_length(own->columns) - 1;
	}
	return order;
}

/* PostgreSQL gives the rows of left in their order, and then those of right. */
static Translation
unite_in_order(const Translation *operands, const List *columns)
{
	Rel *sides[2];
	List *order;

	for (int i = 0; i < 2; i++)
	{
		sides[i] = convert_operand(operands[i].rel, columns);
		add_target(sides[i], make_bigint(i),
				   make_column("operand", INT8OID, -1, InvalidOid));
	}
	order = list_make1(ascending(sides[0]->columns, list_length(columns)));
	for (int i = 0; i < 2; i++)
		order = list_concat(order, carry_order(operands[i], sides[i], sides[1 - i]));
	return (Translation){unite_bags(list_make2(sides[0], sides[1])), order};
}

static List *
operation_columns(const Scope *scope, const SetOperationStmt *operation,
				  const Rel *left)
{
	List *columns = list_truncate(list_copy(left->columns), scope->nkeys);

	for (int i = 0; i < list_length(operation->colTypes); i++)
		columns = lappend(columns,
						  make_column(column_at(left->columns, scope->nkeys + i)->name,
									  list_nth_oid(operation->colTypes, i),
									  list_nth_int(operation->colTypmods, i),
									  list_nth_oid(operation->colCollations, i)));
	return columns;
}

static Translation
translate_operation(const Scope *scope, const SetOperationStmt *operation)
{
	static const RelKind kinds[] = {[SETOP_UNION] = REL_UNION,
									[SETOP_INTERSECT] = REL_INTERSECT,
									[SETOP_EXCEPT] = REL_DIFFERENCE};
	const Query *query = scope->level->query;
	Translation operands[2];
	List *columns;

	check_stack_depth();
	operands[0] = translate_operand(scope, operation, operation->larg);
	operands[1] = translate_operand(scope, operation, operation->rarg);
	columns = operation_columns(scope, operation, operands[0].rel);
	if (operation->op == SETOP_UNION && operation->all && query->sortClause == NIL &&
		list_length(query->rtable) <= MAX_ORDERED_OPERANDS &&
		list_length(operands[0].order) + list_length(operands[1].order) <
			MAX_ORDER_KEYS &&
		(operands[0].order || operands[1].order || query->limitCount))
		return unite_in_order(operands, columns);
	return (Translation){make_set_op(kinds[operation->op], operation->all,
									 as_operand(operands[0].rel, columns),
									 as_operand(operands[1].rel, columns), columns)};
}

/* The recursive term is run on the last iteration's rows, however it uses them. */
static Translation
translate_recursion(const Scope *scope, const SetOperationStmt *operation)
{
	Rel *start = translate_operand(scope, operation, operation->larg).rel;
	Rel *step = translate_operand(scope, operation, operation->rarg).rel;
	List *columns = operation_columns(scope, operation, start);
	ListCell *lc, *name;

	forboth(lc, columns, name, scope->level->cte->ctecolnames)
		((Column *) lfirst(lc))->name = strVal(lfirst(name));
	return (Translation){make_loop(
		list_make2(as_operand(start, columns), as_operand(step, columns)), columns,
		(RelLoop){.kind = operation->all ? LOOP_BAG : LOOP_SET,
				  .is_set = !operation->all,
				  .in_order = true},
		scope->level->cte->ctename)};
}

void
add_set_operation(Scope *scope)
{
	const SetOperationStmt *operation =
		castNode(SetOperationStmt, scope->level->query->setOperations);
	Translation done = level_recurs(scope->level)
						   ? translate_recursion(scope, operation)
						   : translate_operation(scope, operation);
	ListCell *lc;

	scope->rel = done.rel;
	scope->order = done.order;
	foreach(lc, scope->targets)
		lfirst_node(TargetEntry, lc)->expr = (Expr *) column_var(
			scope->rel->columns, scope->nkeys + foreach_current_index(lc));
}
