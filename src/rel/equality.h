/*
 * equality.h
 *	  What it means for two values to be the same element of a set.
 *
 * That is the default equality of their type, under their collation.  An
 * operator in a condition may mean something else, and equal values need not be
 * alike: 1.0 and 1.00, 0 and -0, 'a' and 'A' under some collations.
 */
#ifndef DSQUERY_REL_EQUALITY_H
#define DSQUERY_REL_EQUALITY_H

#include "machine/identity.h"

/* InvalidOid if there is none. */
extern Oid type_equality_operator(Oid type);
extern bool columns_have_equality(const List *columns);

/* Where their values are equal, may either stand for the other? */
extern bool columns_are_alike(const Column *a, const Column *b);

/*
 * left = right, as their types mean it.  No name is looked up, so neither search_path
 * nor the privileges on a schema have a say.  The types must have a common one.
 */
extern Expr *make_equality(Expr *left, Expr *right);

/* The same for left IS NOT DISTINCT FROM right. */
extern Expr *make_sameness(void *left, void *right);

/* That, made of an equality in place. */
extern Expr *as_sameness(Expr *equality);

/* A Boolean operator, with the casts that its operands need. */
extern Expr *apply_comparison(Oid opno, Expr *left, Expr *right);

extern Expr *apply_operator(List *name, void *left, void *right);

/* Is it = <> < <= > or >=, or that with ANY or ALL, as its operands' types mean it? */
extern bool is_own_comparison(const Expr *expr);

/* Is it an = that holds just if its operands, returned bare, are the same element? */
extern bool is_own_equality(const Expr *expr, Expr **left, Expr **right);

/* The same, or that with IS NOT DISTINCT FROM? */
extern bool says_same(const Expr *conjunct, Expr **a, Expr **b);

/* Is it certain that equal rows give equal results?  Also takes a List. */
extern bool respects_equality(Node *expr);

#endif /* DSQUERY_REL_EQUALITY_H */
