/*
 * binder.h
 *	  The binder's files, as they see one another.
 */
#ifndef DSQUERY_BIND_BINDER_H
#define DSQUERY_BIND_BINDER_H

#include "parser/parse_node.h"

#include "bind/bind.h"
#include "syntax/formula.h"

typedef struct Binder
{
	Lexer *lexer;		/* NULL for SQL */
	const char *source; /* what errors point into */
	const QueryText *origin;
	List *given;   /* in a template, Rels or Streams that stand in for $1, $2, ... */
	List *visible; /* see catalog.c */
	List *views;   /* see views.c */
	bool bags;	   /* does a projection keep duplicates? */
	bool counts;   /* within bag { }: do set operators and the result keep them too? */
	bool describing; /* see describe_query() */
	bool storing;	 /* see bind_for_storing() */

	/* For an error that PostgreSQL's analyser raises in a scalar. */
	bool in_grouping;

	/* See subquery.c. */
	List *subqueries; /* of Rel */
	List *enclosing;  /* of Operand: the inputs of the operators around a subquery */

	struct HTAB *qualified; /* see scope.c */
	struct HTAB *equated;	/* see rel/equated.h */

	/* See steps.c. */
	List *steps;
	List *all_steps;
} Binder;

/* How a query may refer to a column, besides by its name and position. */
typedef struct Field
{
	List *qualifiers; /* of C strings; the first is the one to show */
	bool anonymous;	  /* computed, and not given a name */
	bool hidden;	  /* one side's own value of a shared column: see natural.h */
	bool loose;		  /* hidden, and it may differ between rows that look alike */
} Field;

/* A relation, as the operator above it sees it. */
typedef struct Operand
{
	Rel *rel;
	List *fields; /* one for each column */
	List *order;  /* of SortKey, if the last operator was a sort */
} Operand;

#define binder_errposition(binder, location) \
	query_errposition((binder)->lexer->source, location)

/* catalog.c */
extern bool table_exists(void *catalog, const Identifier *schema,
						 const Identifier *name);
extern Oid find_table_exactly(const Identifier *schema, const Identifier *name);
extern void refuse_with_query(const char *name, const char *source, int location);
extern Operand bind_named_table(Binder *binder, const Algebra *table,
								List *other_names);
extern void check_function_name(Binder *binder, const FuncCall *call);

/* scope.c */
extern Field *make_field(List *qualifiers, bool anonymous);
extern Operand named_columns(List *columns);
extern Field *field_at(const Operand *operand, int position);
extern List *requalified(const List *fields, const char *qualifier, bool keep_old);
extern bool name_matches(const Identifier *name, const char *stored, bool exactly);
extern List *find_columns(const Operand *input, Reference reference);
extern int resolve_column(Binder *binder, const Operand *input, Reference reference);
extern int resolve_only_column(Binder *binder, const Operand *input,
							   Reference reference);
extern List *resolve_star(Binder *binder, const Operand *input, Reference reference);
extern char *column_label(const Operand *operand, int position);
extern char *column_listing(const Operand *operand);

/* scalar.c */
typedef enum Place
{
	PLACE_CONDITION,
	PLACE_ONE_VALUE,
	PLACE_VALUE,	/* may return a set */
	PLACE_AGGREGATE /* may also call aggregates */
} Place;

extern Expr *bind_scalar(Binder *binder, const Operand *input, Node *raw, Place place);
extern Expr *bind_typed(Binder *binder, const Operand *input, Node *raw, Oid type);
extern Expr *bind_constant(Binder *binder, Node *raw, Oid type);
extern Expr *bind_count(Binder *binder, Node *raw, const char *word);
extern Column *common_column(Binder *binder, const List *columns, int location);
extern Expr *convert_to(Expr *expr, const Column *column);
extern void require_equality(Binder *binder, const Column *column, int location);

/* subquery.c */
extern void bind_subqueries(Binder *binder, const Operand *input, Node *raw);
extern Rel *unnest_selection(Binder *binder, Rel *input, Expr *condition);
extern Rel *unnest_projection(Binder *binder, Rel *project);
extern void unnest_grouping(Binder *binder, Rel *group);
extern Rel *unnest_join(Binder *binder, Rel *join);

/* views.c */
extern Operand bind_algebra(Binder *binder, const Algebra *algebra);
extern Operand bind_name(Binder *binder, const Algebra *algebra);

/* calculus.c */
extern Operand bind_datalog_rule(Binder *binder, const Algebra *rule);

/* unary.c */
extern Operand bind_unary(Binder *binder, const Algebra *algebra, Operand input);
extern Operand bind_inline(Binder *binder, const Algebra *algebra);
extern void add_item(Binder *binder, const Operand *input, const Element *item,
					 Expr *value, Operand *output);
extern SortKey *make_sort_key(Binder *binder, const List *columns, int position,
							  bool descending, bool nulls_first, int location);

/* grouping.c */
extern Operand bind_grouping(Binder *binder, const Algebra *algebra, Operand input);

/* numbering.c */
extern bool calls_rownum(Node *raw);
extern Operand number_rows(Binder *binder, Operand input, int location);

/* binary.c */
extern Operand bind_binary(Binder *binder, const Algebra *algebra, Operand left,
						   Operand right);
extern Rel *convert_columns(Rel *rel, const List *wanted);

/* steps.c */
extern void note_step(Binder *binder, const Algebra *algebra, Operand result,
					  int height);
extern Step *finish_steps(Binder *binder, const BoundQuery *query);

/* argument.c */
extern Node *with_arguments(const QueryText *query, Node *part);

/* parts.c */
extern void require_well_formed(bool well_formed);

/* stored_sql.c */
extern Query *take_stored_sql(const QueryText *text);

/* Each notation. */
extern BoundQuery *describe_sql(const QueryText *text, const char *sql);
extern BoundQuery *bind_sql(const QueryText *text, const char *sql);
extern void bind_statements(Binder *binder, List *statements, BoundQuery *query);
extern void bind_calculus(Binder *binder, const Formula *formula, List *head,
						  BoundQuery *query);
extern void bind_machine(Binder *binder, List *statements, BoundQuery *query);

#endif /* DSQUERY_BIND_BINDER_H */
