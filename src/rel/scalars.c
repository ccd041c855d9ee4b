/*
 * scalars.c
 *	  Constructors of expressions, beyond those that PostgreSQL has, and their cost.
 */
#include "postgres.h"

#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

#include "machine/prepare.h"
#include "rel/scalars.h"

Expr *
last_var(const List *columns)
{
	return (Expr *) column_var(columns, list_length(columns) - 1);
}

Expr *
make_integer(int32 value)
{
	return (Expr *) makeConst(INT4OID, -1, InvalidOid, sizeof(int32),
							  Int32GetDatum(value), false, true);
}

Expr *
make_null_test(void *value, NullTestType type)
{
	NullTest *test = makeNode(NullTest);

	test->arg = value;
	test->nulltesttype = type;
	test->location = -1;
	return (Expr *) test;
}

Expr *
make_boolean_test(void *value, BoolTestType type)
{
	BooleanTest *test = makeNode(BooleanTest);

	test->arg = value;
	test->booltesttype = type;
	test->location = -1;
	return (Expr *) test;
}

Expr *
make_case(Expr *test, Expr *value, Expr *otherwise)
{
	CaseExpr *choice = makeNode(CaseExpr);
	CaseWhen *when = makeNode(CaseWhen);
	Column *column = column_of_expr("value", value);

	when->expr = test;
	when->result = value;
	choice->casetype = column->type;
	choice->casecollid = column->collation;
	choice->args = list_make1(when);
	choice->defresult =
		otherwise ? otherwise : linitial(null_values(list_make1(column)));
	when->location = choice->location = -1;
	return (Expr *) choice;
}

Expr *
make_coalesce(void *value, void *otherwise)
{
	CoalesceExpr *first = makeNode(CoalesceExpr);

	first->coalescetype = exprType(value);
	first->coalescecollid = exprCollation(value);
	first->args = list_make2(value, otherwise);
	first->location = -1;
	return (Expr *) first;
}

Expr *
conjunction_of(List *conjuncts)
{
	return conjuncts ? make_ands_explicit(conjuncts) : NULL;
}

/* An AND goes on after a NULL, but not after an IS TRUE that fails. */
Expr *
only_if_all(const List *conjuncts, Expr *value)
{
	List *tests = list_copy(conjuncts);

	if (conjuncts == NIL || IsA(value, Var) || IsA(value, Const))
		return value;
	for (int i = 0; i < list_length(tests) - 1; i++)
		lfirst(list_nth_cell(tests, i)) =
			make_boolean_test(list_nth(tests, i), IS_TRUE);
	return make_case(make_ands_explicit(tests), value, NULL);
}

Aggref *
make_aggregate_call(Oid function, Oid type, Expr *argument)
{
	Aggref *call = makeNode(Aggref);

	call->aggfnoid = function;
	call->aggtype = type;
	call->aggkind = AGGKIND_NORMAL;
	call->aggstar = argument == NULL;
	if (argument)
	{
		call->args = list_make1(makeTargetEntry(argument, 1, NULL, false));
		call->aggargtypes = list_make1_oid(exprType((Node *) argument));
	}
	return call;
}

Cost
cost_per_row(const void *conjunct)
{
	QualCost cost;

	cost_qual_eval_node(&cost, prepare_expr(conjunct), NULL);
	return cost.per_tuple;
}

/* An element of an empty array, since a cast of NULL to a domain would be checked. */
static Expr *
missing_element(const Column *column)
{
	Oid type = get_array_type(column->type);
	Const *array =
		makeConst(type, -1, get_typcollation(type), -1,
				  PointerGetDatum(construct_empty_array(column->type)), false, false);
	SubscriptingRef *element = makeNode(SubscriptingRef);

	element->refcontainertype = type;
	element->refelemtype = element->refrestype = column->type;
	element->reftypmod = -1;
	element->refcollid = column->collation;
	element->refupperindexpr = list_make1(makeConst(
		INT4OID, -1, InvalidOid, sizeof(int32), Int32GetDatum(1), false, true));
	element->refexpr = (Expr *) array;
	return (Expr *) element;
}

List *
padding_values(const List *columns)
{
	List *values = null_values(columns);
	ListCell *value, *column;

	forboth(value, values, column, columns)
		if (get_typtype(((Column *) lfirst(column))->type) == TYPTYPE_DOMAIN)
			lfirst(value) = missing_element(lfirst(column));
	return values;
}
