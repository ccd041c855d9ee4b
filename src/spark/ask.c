/*
 * ask.c
 *	  Has PostgreSQL compute what Spark cannot.
 *
 * That is possible for an expression whose columns come from one row of one table.  It
 * is then computed for all the rows that the leaf sends, but for those that a guard on
 * that table rules out.  This can raise an error where a later round would have dropped
 * the row, but changes no answer.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "judge/attempt.h"
#include "machine/identity.h"
#include "machine/parameters.h"
#include "rel/fallible.h"
#include "rel/scalars.h"
#include "spark/spark.h"

/* Each projection on the way down can double a question. */
#define MAX_QUESTION_NODES 100000

/* ------------------------------------------------- one value and its forms */

/* Of one argument.  The collation is the input's; the result has none. */
Expr *
spark_call(Oid function, Oid type, void *argument, Oid collation)
{
	return (Expr *) makeFuncExpr(function, type, list_make1(argument), InvalidOid,
								 collation, COERCE_EXPLICIT_CALL);
}

/* The text that the value's type prints. */
Expr *
spark_printed(Expr *expr)
{
	CoerceViaIO *text = makeNode(CoerceViaIO);

	text->arg = expr;
	text->resulttype = TEXTOID;
	text->resultcollid = DEFAULT_COLLATION_OID;
	text->coerceformat = COERCE_EXPLICIT_CAST;
	text->location = -1;
	return (Expr *) text;
}

/* As the answer has it. */
Scalar *
spark_output(Expr *expr, const Row *row)
{
	Oid type = getBaseType(exprType((Node *) expr));

	if (type == BPCHAROID || (spark_is_opaque(type) && !spark_travels_printed(type)))
		expr = spark_printed(expr);
	return spark_scalar(expr, row);
}

/* Scalars that tell equal values apart, such as 1.0 and 1.00, where there are such. */
List *
spark_forms(const List *exprs, const Row *row)
{
	List *forms = NIL;
	ListCell *lc;

	foreach(lc, exprs)
	{
		Expr *expr = lfirst(lc);
		Scalar *value;

		if (column_is_exact(column_of_expr("", expr)))
			continue;
		value = spark_scalar(expr, row);
		if (value->type != NUMERICOID)
			forms = lappend(forms, spark_is_float(value)
									   ? spark_cast(value, spark_typed(NULL, TEXTOID))
									   : spark_output(expr, row));
		else if (value->scale_varies)
			forms = lappend(forms, spark_scale(expr, row));
	}
	return forms;
}

/* ------------------------------------------------------- asking one origin */

typedef struct Question
{
	const Row *row;
	const Origin *origin; /* of its Vars, or NULL if it has none */
	int nnodes;
} Question;

static bool
same_origin(const Origin *a, const Origin *b)
{
	return a->view == b->view && a->use == b->use &&
		   strcmp(a->qualifier, b->qualifier) == 0;
}

/* As SQL, the whole row of a subquery would have the fields f1, f2 and so on. */
static bool
names_its_fields(const RowExpr *row)
{
	ListCell *lc;

	foreach(lc, row->row_typeid == RECORDOID ? row->colnames : NIL)
	{
		if (strcmp(strVal(lfirst(lc)),
				   psprintf("f%d", foreach_current_index(lc) + 1)) != 0)
			return true;
	}
	return false;
}

static bool
cannot_be_asked(Node *node, Question *question)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var))
	{
		const Origin *origin =
			&scalar_at(question->row->scalars, var_position((Var *) node))->origin;

		if (origin->view == NULL ||
			(question->origin && !same_origin(question->origin, origin)))
			return true;
		question->origin = origin;
	}
	if (++question->nnodes > MAX_QUESTION_NODES)
		spark_refuse("an expression of over 100,000 parts",
					 "Spark would take too long to plan it.",
					 "Compute a part in a view.");
	if (IsA(node, Aggref) || is_too_many_rows(node) ||
		(IsA(node, RowExpr) && names_its_fields((RowExpr *) node)))
		return true;
	return expression_tree_walker(node, cannot_be_asked, question);
}

static void
evaluate_in_place(void *argument)
{
	Node **expr = argument;

	*expr = (Node *) evaluate_expr((Expr *) *expr, exprType(*expr), exprTypmod(*expr),
								   exprCollation(*expr));
}

/* An error waits for a row that needs the value.  There may be no padded one, say. */
static Scalar *
constant_answer(Expr *expr, const Row *row)
{
	Expr *value = spark_is_rank(expr) ? linitial(((FuncExpr *) expr)->args) : expr;
	const ErrorData *error;
	Scalar *scalar;

	spark_check_repeatable(row->script, value);
	if (!IsA(value, Const) && (error = attempt(evaluate_in_place, &value)) != NULL)
		return spark_typed(psprintf("CAST(raise_error(%s) AS %s)",
									spark_string(error->message),
									spark_type(spark_null(exprType((Node *) expr)))),
						   exprType((Node *) expr));
	if (spark_is_rank(expr))
		return spark_rank_of(value, ((FuncExpr *) expr)->inputcollid, NULL,
							 row->script);
	if ((scalar = spark_constant((Const *) value, row)) == NULL)
		spark_refuse_expr(value, row);
	return scalar;
}

static Node *
over_view(Node *node, const Row *row)
{
	const Scalar *column;

	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, over_view, unconstify(Row *, row));
	column = scalar_at(row->scalars, var_position((Var *) node));
	return (Node *) column_var(column->origin.view->columns, column->position);
}

/* Of a group's equal keys, all that is asked must be asked of the same one. */
static Scalar *
grouped_answer(const Scalar *column, const Expr *expr, View *view, const Row *row)
{
	Row inner = {.script = row->script, .scalars = view->row};
	List *forms = spark_forms(
		vars_at(view->columns, position_list(expr_positions(expr))), &inner);

	if (forms == NIL)
		return spark_like(psprintf("min(%s)", column->sql), column);
	return spark_like(psprintf("min_by(%s, %s)", column->sql,
							   call_text("struct", spark_texts(forms))),
					  column);
}

static Scalar *
column_answer(Expr *expr, const Origin *origin)
{
	return spark_qualified(origin->qualifier, spark_column(origin->view, expr));
}

/* Not every expression is NULL when its columns are. */
static Scalar *
padded_answer(Scalar *column, const Expr *expr, const Origin *origin, const Row *row)
{
	Scalar *padding = constant_answer(
		substitute_columns(expr, null_values(origin->view->columns)), row);

	if (padding->is_null)
		return column;
	return spark_if(column_answer((Expr *) makeBoolConst(true, false), origin)->sql,
					column, padding);
}

/* NULL where a guard fails that has the same origin, since no one looks at it there. */
static Expr *
guarded(Expr *expr, const Question *question)
{
	List *guards = NIL;
	ListCell *lc;

	if (spark_is_rank(expr))
		return spark_call(F_DENSE_RANK_, INT8OID,
						  guarded(linitial(((FuncExpr *) expr)->args), question),
						  ((FuncExpr *) expr)->inputcollid);
	foreach(lc, can_fail(expr) ? question->row->guards : NIL)
	{
		Question along = *question;

		if (!cannot_be_asked(lfirst(lc), &along))
			guards = lappend(guards, lfirst(lc));
	}
	return only_if_all(guards, expr);
}

/* The row, where these conditions are known to hold as well. */
Row
spark_guarded(const Row *row, const List *conditions)
{
	Row within = *row;

	if (!row->is_native)
		within.guards = list_concat_copy(row->guards, conditions);
	return within;
}

/* NULL unless all its columns have one origin.  There, it may still be refused. */
Scalar *
spark_ask(Expr *expr, const Row *row)
{
	Question question = {.row = row};
	Scalar *column;

	if (cannot_be_asked((Node *) expr, &question))
		return NULL;
	if (question.origin == NULL)
		return constant_answer(expr, row);
	expr = (Expr *) over_view((Node *) guarded(expr, &question), row);
	column = column_answer(expr, question.origin);
	if (question.origin->use == USE_GROUPED)
		return grouped_answer(column, expr, question.origin->view, row);
	if (question.origin->use == USE_PADDED)
		return padded_answer(column, expr, question.origin, row);
	return column;
}
