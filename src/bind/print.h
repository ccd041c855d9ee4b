/*
 * print.h
 *	  What the two printers of the typed tree, stored.c and twin.c, have in common.
 */
#ifndef DSQUERY_PRINT_H
#define DSQUERY_PRINT_H

#include "bind/rel.h"
#include "machine/machine.h"

/* lower.c: copies of a tree, with only such operators as the language has. */
extern Rel *lower_to_algebra(Rel *root);
extern Rel *lower_to_sql(Rel *root);

extern List *vars_at(const List *columns, const List *positions);
extern List *all_vars(const List *columns);
extern List *null_values(const List *columns);

/* The columns of its left that a REL_DIVIDE keeps. */
extern List *quotient_positions(const Rel *rel);

/* The expression with each Var replaced by the expression at its position. */
extern Expr *substitute_columns(const Expr *expr, const List *exprs);

/* A REL_GROUP's groups and aggregates, with all Vars referring to its input. */
extern List *group_outputs(const Rel *rel);

/* Quoted as need be; a list has commas. */
extern const char *name_at(const List *columns, int position);
extern char *name_list(const List *columns);

/* Like expr_text(), but a cast at the top is written even if it was implicit. */
extern char *value_text(const Expr *expr, const List *columns, const List *qualifiers);

/* " DESC NULLS LAST" and the like; empty for the default order. */
extern char *direction_text(const SortKey *key, const List *columns);

/*
 * Constants are printed so that they read back the same in any session, until
 * the caller hands the result to AtEOXact_GUC().
 */
extern int fix_output_settings(void);
extern void fix_setting(const char *name, const char *value);

#endif /* DSQUERY_PRINT_H */
