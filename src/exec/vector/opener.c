/*
 * opener.c
 *	  Readies expressions with the privileges of the user who opened the program.
 *
 * PostgreSQL readies a plan's expressions, and so checks EXECUTE, when the plan starts.
 * We do it as each pipeline is built, by when a cursor may have passed to another user.
 * They are evaluated as the user of the moment, as PostgreSQL's are.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"

#include "exec/vector/eval.h"

typedef struct User
{
	Oid id;
	int context;
} User;

static Oid opener = InvalidOid;

Oid
set_opener(Oid user)
{
	Oid previous = opener;

	opener = user;
	return previous;
}

/* An error puts the user back, as it does after a SECURITY DEFINER function. */
static User
become_opener(void)
{
	User current;

	Assert(OidIsValid(opener));
	GetUserIdAndSecContext(&current.id, &current.context);
	SetUserIdAndSecContext(opener, current.context | SECURITY_LOCAL_USERID_CHANGE);
	return current;
}

ExprState *
ready_expr(Expr *expr)
{
	User current = become_opener();
	ExprState *state = ExecInitExpr(expr, NULL);

	SetUserIdAndSecContext(current.id, current.context);
	return state;
}

List *
ready_exprs(const List *exprs)
{
	List *states = NIL;
	ListCell *lc;

	foreach(lc, exprs)
		states = lappend(states, ready_expr(lfirst(lc)));
	return states;
}

ExprState *
ready_qual(List *conjuncts)
{
	User current = become_opener();
	ExprState *state = ExecInitQual(conjuncts, NULL);

	SetUserIdAndSecContext(current.id, current.context);
	return state;
}

SetExprState *
ready_set_call(Expr *call, ExprContext *econtext)
{
	User current = become_opener();
	SetExprState *state = ExecInitFunctionResultSet(call, econtext, NULL);

	SetUserIdAndSecContext(current.id, current.context);
	return state;
}
