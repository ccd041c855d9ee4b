/*
 * lexer.h
 *	  A cursor over the tokens of a query, in any of our notations.
 */
#ifndef DSQUERY_SYNTAX_LEXER_H
#define DSQUERY_SYNTAX_LEXER_H

#include "syntax/lex/token.h"

#define MAX_QUERY_BYTES (1024 * 1024)
#define MAX_NESTING 1000
#define MAX_OPERATORS 2000

typedef struct Lexer
{
	const char *source;
	List *tokens;
	int next;

	int depth;
	int operators;
	bool in_datalog;
	bool has_underscored_name; /* such as _id, other than after an operator */
	bool typeset;			   /* see ScannedText */
	int numbered_tables;	   /* how often $n has stood in a relation's place */
	bool
		stored; /* we wrote the text: no limits, and scalars mean what they do in SQL */
} Lexer;

/* A name matches regardless of letter case, as a last resort, unless it is quoted. */
typedef struct Identifier
{
	char *text;
	bool quoted;
	int location;
} Identifier;

extern Lexer *make_lexer(const char *source, bool stored);
extern Lexer *make_scalar_lexer(const char *source);
extern char *token_spelling(const Lexer *lexer, const Token *token);

/* Past the end, the token is TOKEN_END.  Ahead may be -1 after a token is taken. */
extern Token *lex_peek(const Lexer *lexer, int ahead);
extern Token *lex_next(Lexer *lexer);
extern bool lex_at(const Lexer *lexer, int ahead, const char *text);
extern bool lex_touches(const Lexer *lexer, int ahead);

/* A phrase is one or more tokens, which blanks separate: "order by". */
extern int lex_match(const Lexer *lexer, int ahead, const char *phrase);
extern bool lex_accept(Lexer *lexer, const char *phrase);
extern void lex_expect(Lexer *lexer, const char *phrase);

/* what completes "Expected ...": "a column name" */
extern Identifier *lex_name(Lexer *lexer, const char *what);
extern Identifier *with_underscore(const Identifier *name);
extern char *sql_spelling(const Identifier *name);
extern int lex_integer(Lexer *lexer, const char *what);
extern int errmsg_expected(const Lexer *lexer, const char *what);
extern void lex_unexpected(const Lexer *lexer, const char *what)
	__attribute__((noreturn));

/* Takes the first byte of a token that turns out to be two. */
extern Token *lex_split(Lexer *lexer);

/* A cursor for reading the tokens from first to end - 1 once more. */
extern Lexer *lex_again(const Lexer *lexer, int first, int end);

/* A recursive rule calls the first two, and each operator the third. */
extern void lex_descend(Lexer *lexer);
extern void lex_ascend(Lexer *lexer);
extern void lex_count_operator(Lexer *lexer);

#endif /* DSQUERY_SYNTAX_LEXER_H */
