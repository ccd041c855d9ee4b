/*
 * tree.h
 *	  From a query's text to a tree with positions.
 *
 * The parser knows nothing of the catalog, but for one callback.  Scalar
 * expressions are PostgreSQL's own raw parse nodes, so that its analyser can
 * type them.  Their ColumnRefs are ours: see column_reference().  So are their
 * SubLinks, each of which is a Nested, and the ParamRefs for which is_rownum() holds.
 */
#ifndef DSQUERY_SYNTAX_TREE_H
#define DSQUERY_SYNTAX_TREE_H

#include "nodes/parsenodes.h"

#include "syntax/lexer.h"

/* name, [position] or *, after an optional qualifier */
typedef struct Reference
{
	Identifier *qualifier; /* may be "schema.table" */
	Identifier *name;
	int position; /* from 1, or 0 */
	int location;
} Reference;

/* One element of a subscript's list. */
typedef struct Element
{
	Node *value; /* NULL in a list of names */
	Identifier *name;
	SortByDir direction;
	SortByNulls nulls;
} Element;

typedef enum CellKind
{
	CELL_NULL,
	CELL_NUMBER,
	CELL_STRING,
	CELL_DATE,
	CELL_BOOLEAN
} CellKind;

typedef struct Cell
{
	CellKind kind;
	char *text;
	int location;
} Cell;

/* A column of an inline relation.  Its cells are all of its kind, or NULL. */
typedef struct Heading
{
	Identifier *qualifier;
	Identifier *name;
	CellKind kind;
	List *cells;
} Heading;

typedef enum AlgebraKind
{
	ALGEBRA_NAME,	   /* schema, name */
	ALGEBRA_PARAMETER, /* number */
	ALGEBRA_INLINE,	   /* headings, and number rows */
	ALGEBRA_RULE,	   /* head, body */
	ALGEBRA_SELECT,	   /* condition */
	ALGEBRA_PROJECT,   /* items */
	ALGEBRA_RENAME,	   /* name, the new qualifier; items, with values or without */
	ALGEBRA_GROUP,	   /* groups; items, the aggregates */
	ALGEBRA_SORT,	   /* items */
	ALGEBRA_LIMIT,	   /* count, offset, with_ties */
	ALGEBRA_DISTINCT,
	ALGEBRA_PRODUCT,
	ALGEBRA_JOIN, /* jointype, mirrored; condition, or none for a natural join */
	ALGEBRA_DIVIDE,
	ALGEBRA_UNION,
	ALGEBRA_INTERSECT,
	ALGEBRA_DIFFERENCE
} AlgebraKind;

/* An expression of the algebra. */
typedef struct Algebra
{
	AlgebraKind kind;
	const char *spelling;
	int location;
	bool parenthesised;

	/* The lexer's tokens from the operator to the end of its subscript. */
	int first_token;
	int end_token;

	struct Algebra *left;
	struct Algebra *right;

	Identifier *schema;
	Identifier *name;
	int number;
	List *headings;
	Node *condition;
	List *items;
	List *groups;
	bool mingled; /* no semicolon parts the groups from the aggregates: all are items */
	JoinType jointype;
	bool mirrored; /* a semijoin that keeps rows of right */
	bool across;   /* condition is [i] = [j], with j counted within right */
	Node *count;   /* NULL for all rows */
	Node *offset;  /* or NULL */
	bool with_ties;
	List *head;			  /* of Argument */
	struct Formula *body; /* a FORMULA_AND, with all the rule's variables */
} Algebra;

/* A subquery, as a raw SubLink whose subselect the binder fills in. */
typedef struct Nested
{
	/* The others leave room for take_scalar_reading(). */
	union
	{
		SubLink link;
		ColumnRef column;
		A_Expr operation;
		FuncCall call;
	} as;

	Algebra *term;
	Node *scalar; /* what it means if term's first name is a column's, or NULL */
} Nested;

typedef enum StatementKind
{
	STATEMENT_PLAIN,
	STATEMENT_RECURSIVE,
	STATEMENT_ITERATE /* term is the start */
} StatementKind;

typedef struct Statement
{
	StatementKind kind;
	Identifier *name; /* NULL for a query */
	bool replaces;	  /* an earlier definition of the name, also where that was used */
	int end;		  /* the byte offset after it */
	Algebra *term;
	Algebra *step;
	Node *count;

	struct Excerpt *excerpt; /* see parse_again() */
} Statement;

typedef bool (*RelationTest)(void *catalog, const Identifier *schema,
							 const Identifier *name);

typedef struct Parser
{
	Lexer *lexer;
	RelationTest is_table;
	void *catalog;
	List *views;		 /* of char *: the names that assignments define */
	bool bags;			 /* are the statements within bag { }? */
	bool has_subqueries; /* may a scalar hold one? */

	bool enclosed;		   /* brackets will end the scalar, so no relation can follow */
	bool in_item;		   /* "->" before a name is an arrow, not JSON's operator */
	bool in_formula;	   /* an item also ends at an implication or the head's bar */
	bool reach_matters;	   /* has this conjunct had a "not", a "forall" or a count? */
	bool positional;	   /* a number is a column's position */
	bool in_definition;	   /* the query may follow with nothing in between */
	bool in_bare_subquery; /* the subscript around it, or its operand, follows */
	int64 repeated;		   /* tokens that the analyser will copy */
} Parser;

/* statement.c.  A list of Statement, of which at least one is a query. */
extern List *parse_statements(Parser *parser);

/* statement.c.  Binding changes the algebra's scalars, so each takes a new tree. */
extern const Statement *parse_again(const Statement *statement);

/* algebra.c.  table, schema.table or $n */
extern Algebra *parse_relation_name(Parser *parser);

/* scalar.c.  It ends at the first token that cannot continue it. */
extern Node *parse_scalar(Parser *parser);

/* primary.c */
extern Node *string_constant(const char *text, int location);

/* call.c */
extern bool is_rownum(const Node *value);

/* subquery.c */
extern void take_scalar_reading(Nested *nested);

/* reference.c */
extern Node *position_reference(int position, int location);
extern Reference column_reference(const ColumnRef *ref);
extern void respell_reference(ColumnRef *ref, const char *name);
extern bool is_star(const Node *value);

#endif /* DSQUERY_SYNTAX_TREE_H */
