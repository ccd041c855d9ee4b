/*
 * suggest.h
 *	  What a mistyped name may have meant.
 */
#ifndef DSQUERY_SYNTAX_SUGGEST_H
#define DSQUERY_SYNTAX_SUGGEST_H

#include "nodes/pg_list.h"

/* The candidate (a C string) that is nearest to name, or NULL if none is near. */
extern const char *nearest_name(const char *name, const List *candidates);

#endif /* DSQUERY_SYNTAX_SUGGEST_H */
