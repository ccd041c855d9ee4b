/*
 * formula.h
 *	  The formulas of the calculus, which are also the bodies of Datalog's rules.
 */
#ifndef DSQUERY_SYNTAX_FORMULA_H
#define DSQUERY_SYNTAX_FORMULA_H

#include "syntax/tree.h"

typedef enum FormulaKind
{
	FORMULA_ATOM,	 /* relation, arguments */
	FORMULA_COMPARE, /* two arguments, comparison */
	FORMULA_NOT,	 /* one part */
	FORMULA_AND,	 /* parts; true if there are none */
	FORMULA_OR,		 /* parts; false if there are none */
	FORMULA_EXISTS,	 /* variables, one part */
	FORMULA_COUNT	 /* the same, with bound and modulus (0 for "at least") */
} FormulaKind;

/* A variable, a constant, or with neither the anonymous variable "_". */
typedef struct Argument
{
	Identifier *variable;
	Node *constant;
	int location;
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
	char *comparison;
	List *variables; /* of Identifier */
	int bound;
	int modulus;
} Formula;

/* formula.c.  The whole of calculus { head | formula }; a sentence has no head. */
extern bool at_calculus(const Lexer *lexer);
extern Formula *parse_calculus(Parser *parser, List **head);

#endif /* DSQUERY_SYNTAX_FORMULA_H */
