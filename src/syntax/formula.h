/*
 * formula.h
 *	  The formulas of the calculus, which are also the bodies of Datalog's rules.
 *
 * Only the binder knows which variables stand for tuples.  Here t.a and t[a] are
 * scalars like any other, and r(t) is an atom with one argument.
 */
#ifndef DSQUERY_SYNTAX_FORMULA_H
#define DSQUERY_SYNTAX_FORMULA_H

#include "syntax/tree.h"

#define QUANTIFIERS "exists forall \\nexists"

typedef enum FormulaKind
{
	FORMULA_ATOM,	   /* relation, arguments */
	FORMULA_MEMBER,	   /* t in r: relation, one argument that is a variable */
	FORMULA_CONDITION, /* condition; relation, if it looks like an atom */
	FORMULA_COMPARE,   /* only the binder tells these from other conditions */
	FORMULA_NOT,	   /* one part */
	FORMULA_AND,	   /* parts; true if there are none */
	FORMULA_OR,		   /* parts; false if there are none */
	FORMULA_EXISTS,	   /* variables, one part */
	FORMULA_COUNT	   /* the same, with bound and modulus (0 for "at least") */
} FormulaKind;

/* In an atom or a head: a variable, another scalar, or with neither "_". */
typedef struct Argument
{
	Identifier *variable;
	Node *value;
	int location;
	Identifier *column; /* of the relation or the result, if it is named */
	bool has_star;		/* t.* */
} Argument;

/* A formula of the calculus.  "forall" and "->" are written with the others. */
typedef struct Formula
{
	FormulaKind kind;
	const char *spelling;
	int location;

	List *parts;
	Algebra *relation;
	List *arguments;
	Node *condition;
	List *variables; /* of Identifier */
	List *pattern;	 /* those of "exists <x, y> in r": new unless they are in scope */
	int bound;
	int modulus;
} Formula;

/* head.c.  The whole of calculus { head | formula }; a sentence has no head. */
extern bool at_calculus(const Lexer *lexer);
extern Formula *parse_calculus(Parser *parser, List **head);

/* atom.c */
extern Argument *make_argument(Node *value, int location);
extern Identifier *bare_name(const Node *value);

/* The rest is for the parser's own files.  formula.c */
extern Formula *make_formula(const Lexer *lexer, FormulaKind kind, const Token *token,
							 List *parts);
extern Formula *combine_formulas(const Lexer *lexer, FormulaKind kind,
								 const Token *token, const List *parts);
extern Formula *parse_formula(Parser *parser);

/* atom.c */
extern bool accept_first_sign(Lexer *lexer, char sign);
extern bool continues_condition(const Parser *parser, int ahead);
extern int membership_length(const Lexer *lexer, int ahead);
extern List *parse_components(Parser *parser);
extern Formula *parse_range(Parser *parser, FormulaKind kind, List *arguments);
extern Formula *parse_atom(Parser *parser);
extern Formula *parse_atomic(Parser *parser, const Token **negation);

#endif /* DSQUERY_SYNTAX_FORMULA_H */
