/*
 * tentative.c
 *	  Evaluates expressions for rows that their guards might have turned away.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_language.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "exec/vector/tentative.h"

/* Arithmetic on times is only stable, for the sake of the time zone. */
static bool
may_do_anything(Oid function, void *context)
{
	HeapTuple row = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	Form_pg_proc form;
	bool is_plain;

	if (!HeapTupleIsValid(row))
		elog(ERROR, "cache lookup failed for function %u", function);
	form = (Form_pg_proc) GETSTRUCT(row);
	is_plain = function < FirstGenbkiObjectId && form->prolang == INTERNALlanguageId &&
			   (form->provolatile == PROVOLATILE_IMMUTABLE ||
				TypeCategory(form->prorettype) == TYPCATEGORY_DATETIME);
	ReleaseSysCache(row);
	return !is_plain;
}

static bool
only_calls_functions(const Node *node)
{
	switch (nodeTag(node))
	{
		case T_List:
		case T_OpExpr:
		case T_FuncExpr:
		case T_ScalarArrayOpExpr:
		case T_RelabelType:
		case T_CoalesceExpr:
		case T_MinMaxExpr:
		case T_NullIfExpr:
		case T_CaseExpr:
		case T_BoolExpr:
		case T_NullTest:
		case T_SQLValueFunction:
			return true;
		case T_CoerceViaIO:
			return exprType(node) < FirstGenbkiObjectId &&
				   !type_is_array(exprType(node));
		default:
			return false;
	}
}

/* A user's type may have built-in functions call the user's. */
static bool
is_unfit_to_try(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Var) || IsA(node, Const) || IsA(node, Param))
		return getBaseType(exprType(node)) >= FirstGenbkiObjectId ||
			   type_is_rowtype(exprType(node));
	if (!only_calls_functions(node))
		return true;
	return check_functions_in_node(node, may_do_anything, NULL) ||
		   expression_tree_walker(node, is_unfit_to_try, context);
}

bool
can_be_tried(const Expr *expr)
{
	return !is_unfit_to_try((Node *) expr, NULL);
}

/* An error that the leader relays from a worker passes none of our callbacks. */
static void
note_own_error(void *code)
{
	*(volatile int *) code = geterrcode();
}

/* Is it about a function's arguments, and not about the server or the session? */
static bool
objects_to_value(int code)
{
	int category = ERRCODE_TO_CATEGORY(code);

	return category == ERRCODE_DATA_EXCEPTION ||
		   category == ERRCODE_FEATURE_NOT_SUPPORTED ||
		   category == ERRCODE_PROGRAM_LIMIT_EXCEEDED ||
		   category == ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION;
}

bool
try_step(bool (*step)(void *argument), void *argument)
{
	MemoryContext caller = CurrentMemoryContext;
	volatile int own_code = ERRCODE_SUCCESSFUL_COMPLETION;
	volatile bool is_done = false;
	ErrorContextCallback callback = {error_context_stack, note_own_error,
									 unvolatize(int *, &own_code)};

	PG_TRY();
	{
		error_context_stack = &callback;
		is_done = step(argument);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(caller);
		if (geterrcode() != own_code || !objects_to_value(own_code))
			PG_RE_THROW();
		FlushErrorState();
	}
	PG_END_TRY();
	return is_done;
}
