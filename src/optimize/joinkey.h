/*
 * joinkey.h
 *	  Turns the operands of an equality into keys of one type.
 */
#ifndef DSQUERY_OPTIMIZE_JOINKEY_H
#define DSQUERY_OPTIMIZE_JOINKEY_H

#include "machine/column.h"

/* The type whose own equality can say what the operator says, or InvalidOid. */
extern Oid key_type(const OpExpr *op);

/* An operand as a key, which is NULL where no value of the key's type equals it. */
extern Expr *key_expr(Expr *operand, const Column *key);

/* Can that happen to an operand that is not NULL? */
extern bool key_may_be_missing(const OpExpr *op);

/* Is it certain that the operator holds for operands with equal keys? */
extern bool key_is_faithful(const OpExpr *op);

#endif /* DSQUERY_OPTIMIZE_JOINKEY_H */
