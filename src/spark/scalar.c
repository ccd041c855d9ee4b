/*
 * scalar.c
 *	  PostgreSQL's expressions in Spark SQL, but for calls.
 *
 * Every result can stand as an operand without further parentheses.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "spark/spark.h"

static Scalar *
condition(const char *sql)
{
	return spark_typed(psprintf("(%s)", sql), BOOLOID);
}

/* The conjunction of C strings. */
char *
spark_all(const List *conditions)
{
	return conditions ? join_words(conditions, " AND ") : "true";
}

/* The scalars as text of one type, which is stored in *widest. */
static List *
aligned_texts(const List *scalars, Scalar **widest)
{
	List *aligned = NIL;
	ListCell *lc;

	*widest = NULL;
	foreach(lc, scalars)
		*widest = spark_wider(*widest, lfirst(lc));
	foreach(lc, scalars)
		aligned = lappend(aligned, spark_cast(lfirst(lc), *widest));
	return spark_texts(aligned);
}

static Scalar *
choice(const char *function, const List *scalars)
{
	Scalar *widest;
	List *texts = aligned_texts(scalars, &widest);

	if (list_length(scalars) == 1)
		return linitial(scalars);
	return spark_like(call_text(function, texts), widest);
}

static Scalar *
connective(const BoolExpr *expr, const List *row)
{
	List *texts = spark_texts(spark_scalars(expr->args, row));

	if (expr->boolop == NOT_EXPR)
		return condition(psprintf("NOT %s", (char *) linitial(texts)));
	return condition(join_words(texts, expr->boolop == AND_EXPR ? " AND " : " OR "));
}

static Scalar *
truth_test(const BooleanTest *test, const List *row)
{
	static const char *const words[] = {
		[IS_TRUE] = "TRUE",	   [IS_NOT_TRUE] = "NOT TRUE",
		[IS_FALSE] = "FALSE",  [IS_NOT_FALSE] = "NOT FALSE",
		[IS_UNKNOWN] = "NULL", [IS_NOT_UNKNOWN] = "NOT NULL",
	};

	return condition(psprintf("%s IS %s", spark_scalar(test->arg, row)->sql,
							  words[test->booltesttype]));
}

/* Puts the operand of CASE x WHEN ... in its place in one comparison. */
static Node *
insert_operand(Node *node, void *operand)
{
	if (node != NULL && IsA(node, CaseTestExpr))
		return operand;
	if (node != NULL && IsA(node, CaseExpr))
		return node;
	return expression_tree_mutator(node, insert_operand, operand);
}

static Scalar *
case_scalar(const CaseExpr *expr, const List *row)
{
	StringInfoData sql;
	List *results = NIL;
	Scalar *widest;
	ListCell *lc;

	foreach(lc, expr->args)
		results = lappend(results, ((CaseWhen *) lfirst(lc))->result);
	results =
		aligned_texts(spark_scalars(lappend(results, expr->defresult), row), &widest);
	initStringInfo(&sql);
	foreach(lc, expr->args)
	{
		Node *test = (Node *) ((CaseWhen *) lfirst(lc))->expr;

		if (expr->arg != NULL)
			test = insert_operand(test, expr->arg);
		appendStringInfo(&sql, " WHEN %s THEN %s",
						 spark_scalar((Expr *) test, row)->sql,
						 (char *) list_nth(results, foreach_current_index(lc)));
	}
	return spark_like(psprintf("CASE%s ELSE %s END", sql.data, (char *) llast(results)),
					  widest);
}

static List *
array_elements(const Expr *expr, const List *row)
{
	ArrayType *array;
	ArrayIterator iterator;
	List *elements = NIL;
	Datum value;
	bool isnull;

	if (IsA(expr, ArrayExpr) && !((ArrayExpr *) expr)->multidims)
		return spark_scalars(((ArrayExpr *) expr)->elements, row);
	if (!IsA(expr, Const) || ((Const *) expr)->constisnull)
		spark_refuse("ANY or ALL over a computed array", "Arrays are not exported.");
	array = DatumGetArrayTypeP(((Const *) expr)->constvalue);
	iterator = array_create_iterator(array, 0, NULL);
	while (array_iterate(iterator, &value, &isnull))
		elements =
			lappend(elements, spark_constant(ARR_ELEMTYPE(array), value, isnull));
	return elements;
}

static Scalar *
quantified(const ScalarArrayOpExpr *expr, const List *row)
{
	Scalar *left = spark_scalar(linitial(expr->args), row);
	List *tests = NIL;
	ListCell *lc;

	foreach(lc, array_elements(lsecond(expr->args), row))
		tests = lappend(tests, spark_operator(expr->opno, expr->inputcollid,
											  list_make2(left, lfirst(lc))));
	if (tests == NIL)
		return condition(expr->useOr ? "false" : "true");
	return condition(join_words(spark_texts(tests), expr->useOr ? " OR " : " AND "));
}

/* An operator, or IS DISTINCT FROM or NULLIF, which rest on one. */
static Scalar *
operation(const OpExpr *expr, const List *row)
{
	List *arguments = spark_scalars(expr->args, row);
	Scalar *applied = spark_operator(expr->opno, expr->inputcollid, arguments);
	const Scalar *left = linitial(arguments);

	if (IsA(expr, NullIfExpr))
		return spark_like(psprintf("IF(%s, NULL, %s)", applied->sql, left->sql), left);
	if (IsA(expr, DistinctExpr))
		return condition(psprintf("%s IS DISTINCT FROM %s", left->sql,
								  scalar_at(arguments, 1)->sql));
	return applied;
}

/* A cast that changes no bytes, or that goes through text. */
static Scalar *
conversion(const Expr *expr, const Expr *argument, const List *row)
{
	Scalar *from = spark_scalar(argument, row);
	Scalar *to = spark_typed(NULL, exprType((Node *) expr));
	bool prints_alike = from->type == INT2OID || from->type == INT4OID ||
						from->type == INT8OID || from->type == UUIDOID;

	if (from->type == to->type)
		return from;
	if (to->type != TEXTOID || !prints_alike)
		spark_refuse(psprintf("the cast from %s to %s", format_type_be(from->type),
							  format_type_be(to->type)),
					 "Spark reads and prints values in its own way.");
	return spark_cast(from, to);
}

static Scalar *
extreme(const MinMaxExpr *expr, const List *row)
{
	spark_check_order(expr->inputcollid);
	return choice(expr->op == IS_GREATEST ? "greatest" : "least",
				  spark_scalars(expr->args, row));
}

static char *
describe(const Expr *expr, const List *row)
{
	List *columns = NIL;

	for (int i = 0; i < list_length(row); i++)
		columns =
			lappend(columns, make_column(scalar_at(row, i)->sql,
										 scalar_at(row, i)->type, -1, InvalidOid));
	return psprintf("the expression %s", expr_text(expr, columns, NIL));
}

/* row holds what the expression's Vars stand for. */
Scalar *
spark_scalar(const Expr *expr, const List *row)
{
	check_stack_depth();
	switch (nodeTag(expr))
	{
		case T_Var:
			return scalar_at(row, var_position((Var *) expr));
		case T_Const:
			return spark_constant(((Const *) expr)->consttype,
								  ((Const *) expr)->constvalue,
								  ((Const *) expr)->constisnull);
		case T_RelabelType:
			return conversion(expr, ((RelabelType *) expr)->arg, row);
		case T_CoerceViaIO:
			return conversion(expr, ((CoerceViaIO *) expr)->arg, row);
		case T_OpExpr:
		case T_DistinctExpr:
		case T_NullIfExpr:
			return operation((OpExpr *) expr, row);
		case T_FuncExpr:
			return spark_function((FuncExpr *) expr,
								  spark_scalars(((FuncExpr *) expr)->args, row));
		case T_ScalarArrayOpExpr:
			return quantified((ScalarArrayOpExpr *) expr, row);
		case T_BoolExpr:
			return connective((BoolExpr *) expr, row);
		case T_NullTest:
			return condition(psprintf(
				"%s IS %sNULL", spark_scalar(((NullTest *) expr)->arg, row)->sql,
				((NullTest *) expr)->nulltesttype == IS_NULL ? "" : "NOT "));
		case T_BooleanTest:
			return truth_test((BooleanTest *) expr, row);
		case T_CaseExpr:
			return case_scalar((CaseExpr *) expr, row);
		case T_CoalesceExpr:
			return choice("coalesce",
						  spark_scalars(((CoalesceExpr *) expr)->args, row));
		case T_MinMaxExpr:
			return extreme((MinMaxExpr *) expr, row);
		default:
			spark_refuse(describe(expr, row), "Spark has nothing that means the same.");
	}
}

List *
spark_scalars(const List *exprs, const List *row)
{
	List *scalars = NIL;
	ListCell *lc;

	foreach(lc, exprs)
		scalars = lappend(scalars, spark_scalar(lfirst(lc), row));
	return scalars;
}
