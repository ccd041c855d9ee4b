/*
 * casual.h
 *	  An expression as a person would type it.
 */
#ifndef DSQUERY_DEPARSE_CASUAL_H
#define DSQUERY_DEPARSE_CASUAL_H

#include "nodes/primnodes.h"

/* Of an expression without Vars.  The text may mean another one. */
extern char *casual_text(const Expr *expr);

/* The name of a column that is computed so and given none, or NULL if in doubt. */
extern const char *heading_of(const Expr *expr);

/* Of a constant that is not NULL: its text, and whether that alone has its type. */
extern char *constant_text(const Const *value);
extern bool is_plain_literal(const Const *value);

/* In the algebra's quotes, within which a backslash means nothing. */
extern char *string_literal(const char *value);

#endif /* DSQUERY_DEPARSE_CASUAL_H */
