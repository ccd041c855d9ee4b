/*
 * scanner.h
 *	  The scanner's files, as they see one another.
 *
 * A function that takes p looks at the text that starts there.  If it finds its kind
 * of thing it returns the place after that, and otherwise p itself.
 */
#ifndef DSQUERY_SYNTAX_LEX_SCANNER_H
#define DSQUERY_SYNTAX_LEX_SCANNER_H

#include "syntax/lex/signs.h"
#include "syntax/lex/token.h"

#define DIGITS "0123456789"
#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
#define OPERATOR_CHARACTERS "+-*/<>=~!@#%^&|?"

/* What may stand directly within the innermost brackets. */
typedef enum Zone
{
	ZONE_ALGEBRA,	 /* relations, and no scalar */
	ZONE_AFTER_JOIN, /* a join's operand, or perhaps its condition */
	ZONE_MIXED,		 /* either: nothing marks the end of a subscript without braces */
	ZONE_SUBSCRIPT,	 /* scalars, within _{ } */
	ZONE_PROGRAM,	 /* a machine, Datalog or the calculus */
	ZONE_SET		 /* within other braces, such as an inline relation's */
} Zone;

/* What the tokens so far say about the next one.  All zeros is the start. */
typedef struct Context
{
	Zone zone;
	Zone before_operator; /* holds again if braces follow the operator */
	List *outer;		  /* the Zone around each open bracket */
	const Token *last;	  /* or NULL */
	const Token *before_last;
	bool after_subscript; /* last closes a _{ */
} Context;

typedef struct Latex
{
	bool has_commands;	 /* is there a \word anywhere? */
	bool has_operators;	 /* such as \sigma; known only in finish_latex() */
	bool closes_math;	 /* a \) anywhere? */
	bool closes_braces;	 /* a \} anywhere? */
	bool in_parentheses; /* within \( \) */
	const char *dollars; /* the $ or $$ that is open, or NULL */
	int environments;	 /* how many are open */
	List *groups;		 /* the GroupKind of each open brace: see latex.h */
	int underset;		 /* the place among the tokens of an \underset's subscript */
	const Token *underset_end;
} Latex;

typedef struct Scanner
{
	const char *source;
	bool stored;
	Zone first_zone;
	ScannedText text;
	Context context;
	Latex latex;
	bool has_header; /* of one of RelaX's datasets */
} Scanner;

#define scanner_errposition(scanner, p) \
	query_errposition((scanner)->source, (p) - (scanner)->source)

static inline bool
starts_with(const char *p, const char *prefix)
{
	return strncmp(p, prefix, strlen(prefix)) == 0;
}

/* token.c */
extern bool word_in(const char *p, const char *words);

/* scan.c */
extern const char *scan_word(const char *p);
extern void unterminated(const Scanner *scanner, const char *start, const char *what)
	__attribute__((noreturn));

/* context.c */
extern void advance_context(Context *context, const Token *token);
extern bool is_subscripted(const Token *token);
extern bool is_connective(const Token *token);
extern bool ends_value(const Token *token);
extern bool after_operand(const Context *context);
extern bool begins_operand(const Token *token);

/* comments.c */
extern bool starts_plain_comment(const char *p);
extern const char *skip_comment(Scanner *scanner, const char *p, Token *next);

/* quotes.c */
extern const char *scan_quotes(Scanner *scanner, const char *p, Token *token);

/* latex.c and settle.c.  None of these is called for a stored text. */
extern void begin_latex(Scanner *scanner);
extern bool starts_font(const char *p);
extern const char *skip_layout(Scanner *scanner, const char *p, Token *next);
extern const char *scan_latex(Scanner *scanner, const char *p, Token *token);
extern void follow_groups(Scanner *scanner, const Token *token);
extern void finish_latex(Scanner *scanner);

#endif /* DSQUERY_SYNTAX_LEX_SCANNER_H */
