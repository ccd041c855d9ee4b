/*
 * signs.h
 *	  What the characters beyond ASCII, and LaTeX's names for them, stand for.
 */
#ifndef DSQUERY_SYNTAX_LEX_SIGNS_H
#define DSQUERY_SYNTAX_LEX_SIGNS_H

#include "mb/pg_wchar.h"

/* The code point at text, whatever the database's encoding, and its bytes. */
extern pg_wchar read_character(const char *text, int *length);
extern pg_wchar character_at(const char *p);
extern const char *after_character(const char *p);

extern bool is_blank(pg_wchar c);
extern bool is_line_break(pg_wchar c);
extern bool is_letter(pg_wchar c);
extern bool is_greek(pg_wchar c);
extern bool is_private(pg_wchar c);
extern bool resembles_quote(pg_wchar c);

/* ' or " for a quotation mark of that sort, and otherwise 0 */
extern char quote_kind(pg_wchar c);

/* The ASCII spelling of a sign, or NULL. */
extern const char *sign_spelling(pg_wchar c);

/* The usual spelling of a \word. */
extern const char *command_spelling(const char *command);

#endif /* DSQUERY_SYNTAX_LEX_SIGNS_H */
