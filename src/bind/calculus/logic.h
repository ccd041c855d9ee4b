/*
 * logic.h
 *	  A formula of the calculus with its names resolved.
 *
 * logic.c makes one, and calculus.c turns it into algebra.
 */
#ifndef DSQUERY_BIND_LOGIC_H
#define DSQUERY_BIND_LOGIC_H

#include "bind/binder.h"

#define NO_VARIABLE (-1)

/* A column of a table that a formula names. */
typedef struct Occurrence
{
	Rel *table;
	int position;
	Column *column;
} Occurrence;

typedef struct Variable
{
	const Identifier *name;
	Column *column;	   /* its name and type */
	List *occurrences; /* the columns that it stands in */
	List *constants;   /* raw: those that it is said to equal */
	Bitmapset *equals; /* the variables that it is said to equal */
} Variable;

typedef struct Logic
{
	const Formula *formula;
	List *parts;		   /* of Logic */
	Rel *table;			   /* or a relation that rules define */
	List *arguments;	   /* a variable's number, or NO_VARIABLE, for each */
	Bitmapset *quantified; /* by this node */
	Bitmapset *free;

	/* The free variables whose values the formula itself confines to its relations. */
	Bitmapset *restricted;
} Logic;

typedef struct Calculus
{
	Binder *binder;
	List *variables;   /* of Variable; those of the head come first */
	List *tables;	   /* of Rel: the relations named */
	List *occurrences; /* all their columns, in that order */
	List *comparisons; /* of Logic */
	int nsources;	   /* the columns and constants that domains have been made of */
} Calculus;

static inline Variable *
variable_at(const Calculus *calculus, int number)
{
	return list_nth(calculus->variables, number);
}

extern Logic *resolve_formula(Calculus *calculus, const Formula *formula, List *head);
extern Logic *resolve_rule(Calculus *calculus, const Algebra *rule, List **head);
extern bool is_equation(const Logic *logic);
extern bool holds_for_none(const Formula *count);

#endif /* DSQUERY_BIND_LOGIC_H */
