/*
 * scalar.h
 *	  What scalar.c and predicate.c, which call each other, share.
 */
#ifndef DSQUERY_SYNTAX_SCALAR_H
#define DSQUERY_SYNTAX_SCALAR_H

#include "syntax/parser.h"

/* How tightly an operator binds, loosest first. */
typedef enum Power
{
	POWER_NONE,
	POWER_OR,
	POWER_XOR,
	POWER_AND,
	POWER_NOT,
	POWER_COMPARE,
	POWER_OTHER,
	POWER_ADD,
	POWER_MULTIPLY,
	POWER_RAISE,
	POWER_ZONE,
	POWER_COLLATE,
	POWER_SIGN
} Power;

/* scalar.c */
extern Node *parse_binary(Parser *parser, Power least);
extern Node *parse_right_operand(Parser *parser, List *name, Node *left, Power power,
								 int location);
extern Node *make_raw_not(Node *value, int location);
extern Node *make_raw_null_test(Node *value, bool negated, int location);

/* predicate.c */
extern bool starts_word_test(const Parser *parser, int ahead);
extern Node *parse_word_test(Parser *parser, Node *left);

#endif /* DSQUERY_SYNTAX_SCALAR_H */
