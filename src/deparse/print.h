/*
 * print.h
 *	  What the two printers of the typed tree, stored.c and twin.c, have in common.
 */
#ifndef DSQUERY_DEPARSE_PRINT_H
#define DSQUERY_DEPARSE_PRINT_H

#include "machine/machine.h"
#include "rel/rel.h"

/* Quoted as need be; a list has commas. */
extern const char *name_at(const List *columns, int position);
extern char *name_list(const List *columns);

/* Like expr_text(), but a cast at the top is written even if it was implicit. */
extern char *value_text(const Expr *expr, const List *columns, const List *qualifiers);

/* " DESC NULLS LAST" and the like; empty for the default order. */
extern char *direction_text(const SortKey *key, const List *columns);

/* Of two lists of SortKey. */
extern bool same_order(const List *a, const List *b);

#endif /* DSQUERY_DEPARSE_PRINT_H */
