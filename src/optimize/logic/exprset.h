/*
 * exprset.h
 *	  Sets of expressions, under equal().
 */
#ifndef DSQUERY_OPTIMIZE_LOGIC_EXPRSET_H
#define DSQUERY_OPTIMIZE_LOGIC_EXPRSET_H

#include "nodes/pg_list.h"

typedef struct exprs_hash ExprSet;

extern ExprSet *make_exprset(const List *members);

/* Those of the expressions that are members, or those that are not. */
extern List *exprset_filter(ExprSet *set, const List *exprs, bool members);

/* Was it new? */
extern bool exprset_add(ExprSet *set, const void *expr);

/* The same for equal expressions.  Also takes a List. */
extern uint32 expr_hash(const void *expr);

#endif /* DSQUERY_OPTIMIZE_LOGIC_EXPRSET_H */
