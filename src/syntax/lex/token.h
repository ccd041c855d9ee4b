/*
 * token.h
 *	  The tokens of all our notations.
 *
 * This folder is the one place that knows how text is pasted.  It drops comments,
 * every kind of white space and LaTeX's layout, and gives each symbol one ASCII
 * spelling: an arrow is "->" or "<-", the logical signs are "and", "or" and "not",
 * and the algebra's signs go by their LaTeX names.  No word is reserved.
 */
#ifndef DSQUERY_SYNTAX_LEX_TOKEN_H
#define DSQUERY_SYNTAX_LEX_TOKEN_H

#include "nodes/pg_list.h"

#include "machine/location.h"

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
	bool after_gap;		 /* LaTeX's layout sets it well apart from the one before */
	bool lowered;		 /* it starts a subscript after a bare "_", as in \rho_A */
	int span;			 /* for an opening bracket: how many tokens on it is closed */
	struct Token *whole; /* what it was before lex_split(), or NULL */

	/* What could be a comment or a scalar's operators, before it or at it; or NULL. */
	const char *doubtful_comment;
	char *dashed_word; /* that of a comment "(r)--word" before it, or NULL */
} Token;

/* The text of a period that ends a rule of Datalog, and so qualifies no name. */
#define FULL_STOP ".."

/* The text of the textbooks' calligraphic G. */
#define SCRIPT_G "\\mathcal{G}"

typedef struct ScannedText
{
	List *tokens; /* the last is TOKEN_END */
	bool in_datalog;
	bool typeset; /* it has layout that only LaTeX has */
} ScannedText;

typedef enum TextKind
{
	TEXT_KIND_QUERY,
	TEXT_KIND_SCALAR, /* as it would stand in a query's subscript */
	TEXT_KIND_STORED  /* we wrote it, so nothing in it was pasted */
} TextKind;

/* scan.c */
extern ScannedText scan_text(const char *source, TextKind kind);

/* token.c.  Is it this symbol or operator, or in any letter case this word? */
extern bool token_is(const Token *token, const char *text);

/* The same for any of several, which blanks separate. */
extern bool token_in(const Token *token, const char *texts);

/* The same for the first of them; and the others, or NULL. */
extern bool token_is_first(const Token *token, const char *texts);
extern const char *next_part(const char *texts);

extern bool token_is_name(const Token *token);

#endif /* DSQUERY_SYNTAX_LEX_TOKEN_H */
