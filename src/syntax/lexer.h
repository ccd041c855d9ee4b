/*
 * lexer.h
 *	  The tokens of all three notations, and a cursor over them.
 *
 * The lexer is the one place that knows how text is pasted.  It drops comments
 * and every kind of white space, and gives each symbol one ASCII spelling: an
 * arrow is "->" or "<-", the logical signs are "and", "or" and "not", and the
 * algebra's signs go by their LaTeX names.  No word is reserved.
 */
#ifndef DSQUERY_SYNTAX_LEXER_H
#define DSQUERY_SYNTAX_LEXER_H

#include "nodes/pg_list.h"

#include "machine/location.h"

#define MAX_QUERY_BYTES (1024 * 1024)
#define MAX_NESTING 1000
#define MAX_OPERATORS 2000

typedef enum TokenKind
{
	TOKEN_END,
	TOKEN_WORD,
	TOKEN_QUOTED,	 /* "text" */
	TOKEN_STRING,	 /* 'text' */
	TOKEN_ESCAPED,	 /* E'text', which is kept as it was written */
	TOKEN_NUMBER,	 /* without a sign */
	TOKEN_PARAMETER, /* $1; the text is the digits */
	TOKEN_OPERATOR,	 /* made of the characters that SQL's operators are */
	TOKEN_SYMBOL	 /* ( ) [ ] { } _{ , ; . : :: := :- \word and all other signs */
} TokenKind;

typedef struct Token
{
	TokenKind kind;
	char *text;
	int location; /* byte offset in the source */
	int end;
	bool starts_line;
	int span;			 /* for "(": how many tokens on its ")" is */
	struct Token *whole; /* what it was before lex_split(), or NULL */
} Token;

/* The text of a period that ends a rule of Datalog, and so qualifies no name. */
#define FULL_STOP ".."

typedef struct Lexer
{
	const char *source;
	List *tokens;
	int next;

	int depth;
	int operators;
	bool in_datalog;
	int numbered_tables; /* how often $n has stood in a relation's place */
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

/* scan.c */
extern Lexer *make_lexer(const char *source, bool stored);

/* Is it this symbol or operator, or in any letter case this word? */
extern bool token_is(const Token *token, const char *text);

/* The same for any of several, which blanks separate. */
extern bool token_in(const Token *token, const char *texts);
extern bool token_is_name(const Token *token);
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
extern int lex_integer(Lexer *lexer, const char *what);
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
