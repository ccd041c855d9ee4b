/*
 * print.h
 *	  What the printers of the typed tree have in common.
 */
#ifndef DSQUERY_DEPARSE_PRINT_H
#define DSQUERY_DEPARSE_PRINT_H

#include "machine/machine.h"
#include "rel/rel.h"

/* The wish, or it with a number if that is taken.  The list is of String, and grows. */
extern char *claim_name(List **taken, const char *wish);

/* Of C strings, not quoted. */
extern List *bare_names(const List *columns);

/* Quoted as need be; a list has commas. */
extern const char *name_at(const List *columns, int position);
extern char *name_list(const List *columns);

/* Like expr_text(), but a cast at the top is written even if it was implicit. */
extern char *value_text(const Expr *expr, const List *columns, const List *qualifiers);

/* Such a node is named again, not shared, which leaves the planner its indexes. */
extern bool is_just_a_table(const Rel *rel);

#endif /* DSQUERY_DEPARSE_PRINT_H */
