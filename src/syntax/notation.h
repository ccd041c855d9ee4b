/*
 * notation.h
 *	  What kind of text a query is, where its first tokens do not say.
 */
#ifndef DSQUERY_SYNTAX_NOTATION_H
#define DSQUERY_SYNTAX_NOTATION_H

#include "syntax/tree.h"

/* notation.c.  Is it for PostgreSQL to parse?  What is valid algebra is not. */
extern bool is_sql(const char *source, RelationTest is_table, void *catalog);

/* notation.c.  Is it in one of our notations, with each $n in a relation's place? */
extern bool numbers_only_tables(const char *source, RelationTest is_table,
								void *catalog);

/* sqltext.c.  The first word after any comments and parentheses.  It may be empty. */
extern char *first_word(const char *source);

/* sqltext.c.  With a space for each blank that PostgreSQL would take for a letter. */
extern char *with_plain_blanks(const char *sql);

/* sqltext.c.  The first word that starts with a typographic quotation mark, or NULL. */
extern const char *find_typographic_quote(const char *sql);

#endif /* DSQUERY_SYNTAX_NOTATION_H */
