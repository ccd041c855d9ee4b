/*
 * logic.h
 *	  A formula of the calculus with its names resolved.
 *
 * calculus.c takes it through these steps:
 *
 *	logic.c		finds the variable or relation that each name means;
 *	tuples.c	replaces each tuple variable by a variable for each attribute;
 *	types.c		gives the variables types, and has the scalars analysed;
 *	safety.c	finds which variables a formula gives values to;
 *	satisfy.c	turns the formula into algebra, with domain.c.
 */
#ifndef DSQUERY_BIND_CALCULUS_LOGIC_H
#define DSQUERY_BIND_CALCULUS_LOGIC_H

#include "bind/binder.h"

#define NO_VARIABLE (-1)

typedef struct Logic Logic;

/* A column of a table that a formula names. */
typedef struct Occurrence
{
	Rel *table;
	int position;
	Column *column;
} Occurrence;

/*
 * An attribute has no domain.  It is part of a row's identity, so where two formulas
 * both give it values, NULL agrees with NULL.
 */
typedef enum VariableKind
{
	VARIABLE_DOMAIN,
	VARIABLE_RANGED, /* an attribute that has its values from "t in r" alone */
	VARIABLE_RESULT, /* one that may have them from equations */
	VARIABLE_TUPLE,	 /* has no value, but attributes */
	VARIABLE_UNUSED	 /* a name in the head that turned out to be a column's */
} VariableKind;

typedef struct Variable
{
	VariableKind kind;
	const Identifier *name; /* of an attribute: its tuple's */
	char *label;			/* what to call its column */
	Logic *quantifier;		/* NULL if it is free */
	List *mentions;
	struct Tuple *tuple; /* see tuples.c */

	Column *column;	   /* its label and type */
	List *occurrences; /* the columns that it stands in */
	List *sources;	   /* of Scalar: what it is said to equal */
	Bitmapset *equals; /* the variables among those */

	/* Is it, even through others, equated with what no domain need hold? */
	bool is_computed;
} Variable;

typedef enum MentionKind
{
	MENTION_VALUE,	   /* x in a scalar */
	MENTION_ARGUMENT,  /* r(x, y) */
	MENTION_RANGE,	   /* t in r, or r(t) */
	MENTION_HEAD,	   /* t as a whole item */
	MENTION_STAR,	   /* t.* */
	MENTION_ATTRIBUTE, /* t.a */
	MENTION_SUBSCRIPT  /* t[a] or t[1], or an array's element */
} MentionKind;

/* A place where a variable is used. */
typedef struct Mention
{
	MentionKind kind;
	int variable;
	int location;
	Node *node; /* in a raw scalar, or NULL */
	Reference attribute;
	int index;	 /* the variable that a subscript could be, or NO_VARIABLE */
	Logic *atom; /* of a range */
} Mention;

/* An argument, a side of a comparison, a condition or an item of the head. */
typedef struct Scalar
{
	Node *raw; /* our own copy; NULL for a variable in an atom or the head */
	int location;
	Place place;
	const char *name; /* in the head, unless the variable tells it */
	List *mentions;

	/* From tuples.c on.  raw and expr then refer to these variables by position. */
	List *variables;
	int variable; /* if it is nothing else; or NO_VARIABLE */
	Expr *expr;	  /* see scalar_expr() */
} Scalar;

struct Logic
{
	FormulaKind kind; /* a membership is an atom */
	const Formula *formula;
	List *parts;		   /* of Logic */
	Operand table;		   /* or a relation that rules define */
	List *scalars;		   /* for each column, NULL for "_"; two sides; a condition */
	bool is_range;		   /* is it an atom that says where a tuple is from? */
	const char *operator;  /* of a comparison */
	bool nulls_match;	   /* is that "is not distinct from"? */
	bool compares_rows;	   /* is it part of s = t? */
	Bitmapset *quantified; /* by this node */
	Bitmapset *free;

	/* Set by safety.c. */
	Bitmapset *restricted; /* the free variables that it gives values by itself */
	bool gives[2];		   /* may an equation give that side the other's value? */
	bool is_test;		   /* has it only conditions and connectives? */
	bool can_fail;
	Bitmapset *given; /* see confined_variables() */
	Bitmapset *confined;
};

typedef struct Calculus
{
	Binder *binder;
	List *variables;   /* of Variable; those of the head come first */
	List *head;		   /* of Scalar */
	List *scalars;	   /* those of the head, and all in the formula */
	List *tables;	   /* of Rel: the relations named */
	List *occurrences; /* all their columns, in that order */
	List *comparisons; /* of Logic */
	int nattributes;
	int nsources; /* the columns and constants that domains have been made of */
} Calculus;

/* A relation with a column for each variable. */
typedef struct Table
{
	Rel *rel; /* NULL for the one empty assignment */
	List *variables;
} Table;

static inline Variable *
variable_at(const Calculus *calculus, int number)
{
	return list_nth(calculus->variables, number);
}

static inline bool
is_attribute(const Variable *variable)
{
	return variable->kind == VARIABLE_RANGED || variable->kind == VARIABLE_RESULT;
}

static inline bool
has_domain(const Variable *variable)
{
	return variable->kind == VARIABLE_DOMAIN && !variable->is_computed;
}

static inline Scalar *
scalar_at(const Logic *logic, int position)
{
	return list_nth(logic->scalars, position);
}

static inline bool
is_constant(const Scalar *scalar)
{
	return scalar->variables == NIL;
}

static inline bool
is_computed(const Scalar *scalar)
{
	return scalar->variables != NIL && scalar->variable == NO_VARIABLE;
}

static inline bool
is_equation(const Logic *logic)
{
	return logic->kind == FORMULA_COMPARE && strcmp(logic->operator, "=") == 0;
}

/* Is it a counting quantifier that is true where nothing satisfies its formula? */
static inline bool
holds_for_none(const Logic *logic)
{
	return logic->kind == FORMULA_COUNT && logic->formula->bound == 0;
}

/* Each use of a table is a leaf of its own. */
static inline Rel *
use_of(Rel *relation)
{
	return relation->kind == REL_TABLE ? copy_rel(relation, NIL) : relation;
}

/* left may be NULL. */
static inline Rel *
unite(Rel *left, Rel *right)
{
	return left ? make_rel(REL_UNION, list_make2(left, right), left->columns) : right;
}

/* logic.c */
extern Logic *resolve_query(Calculus *calculus, const Formula *formula, List *head);
extern Logic *resolve_rule(Calculus *calculus, const Algebra *rule);
extern Logic *make_logic(FormulaKind kind, const Formula *formula, List *parts);
extern Logic *make_equation(Calculus *calculus, const Formula *formula, Scalar *left,
							Scalar *right);
extern int add_variable(Calculus *calculus, VariableKind kind, const Identifier *name,
						char *label);
extern Scalar *scalar_of_variable(int number, int location);
extern int column_position(const Calculus *calculus, const Logic *atom,
						   Reference reference);
extern void refuse_arity(const Calculus *calculus, const Logic *atom);
extern void refuse_undeclared(const Calculus *calculus, const Identifier *name);

/* tuples.c */
extern void expand_tuples(Calculus *calculus, Logic *root);
extern char *variable_text(const Variable *variable);
extern void refuse_unsafe_tuple(const Calculus *calculus, const Variable *variable);

/* types.c */
extern void type_variables(Calculus *calculus);
extern Expr *scalar_expr(const Calculus *calculus, Scalar *scalar);
extern Expr *scalar_over(const Calculus *calculus, Scalar *scalar,
						 const List *variables);
extern bool fits(const Calculus *calculus, Column *column, const Variable *variable);

/* safety.c */
extern void link_variables(Calculus *calculus, Logic *root);
extern Bitmapset *linked_variables(const Calculus *calculus, int number);
extern void assess_formula(const Calculus *calculus, Logic *logic);
extern bool is_ready(const Calculus *calculus, Logic *logic, const Bitmapset *bound);
extern void keep_nulls_apart(const Calculus *calculus, Logic *root);
extern Logic *detach_equations(const Logic *exists, List **equations);

/* domain.c */
extern Rel *active_domain(Calculus *calculus, int number, bool restricted);

/* satisfy.c */
extern Table satisfy_formula(Calculus *calculus, const Logic *logic,
							 const Bitmapset *wanted);
extern Table restrict_to(Table table, List *variables);

#endif /* DSQUERY_BIND_CALCULUS_LOGIC_H */
