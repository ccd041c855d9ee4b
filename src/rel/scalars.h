/*
 * scalars.h
 *	  Constructors of expressions, beyond those that PostgreSQL has, and their cost.
 */
#ifndef DSQUERY_REL_SCALARS_H
#define DSQUERY_REL_SCALARS_H

#include "machine/column.h"

extern Expr *last_var(const List *columns);
extern Expr *make_integer(int32 value);

/* Of the value itself, and not of a row's fields. */
extern Expr *make_null_test(void *value, NullTestType type);

extern Expr *make_boolean_test(void *value, BoolTestType type);

/* CASE WHEN test THEN value ELSE otherwise END, which may be left NULL. */
extern Expr *make_case(Expr *test, Expr *value, Expr *otherwise);

extern Expr *make_coalesce(void *value, void *otherwise);

/* NULL for none, where make_ands_explicit() would give TRUE. */
extern Expr *conjunction_of(List *conjuncts);

/* NULLs that may be printed, though a column's domain forbids them. */
extern List *padding_values(const List *columns);

/* The value, or NULL without evaluating it unless all conjuncts hold. */
extern Expr *only_if_all(const List *conjuncts, Expr *value);

/* Of one argument, or of * if that is NULL. */
extern Aggref *make_aggregate_call(Oid function, Oid type, Expr *argument);

/* As PostgreSQL reckons it. */
extern Cost cost_per_row(const void *conjunct);

#endif /* DSQUERY_REL_SCALARS_H */
