/*
 * print.h
 *	  What the two printers of the typed tree, stored.c and twin.c, have in common.
 */
#ifndef DSQUERY_PRINT_H
#define DSQUERY_PRINT_H

#include "machine/machine.h"
#include "rel/rel.h"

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

/* The same, and names are qualified and quoted so that they always mean the same. */
extern int fix_stored_settings(void);

#endif /* DSQUERY_PRINT_H */
