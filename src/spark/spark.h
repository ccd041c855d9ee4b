/*
 * spark.h
 *	  What the files that write a Spark SQL script share.
 *
 * Each stream becomes a view in one WITH clause.  The rule throughout is the same
 * answer, an error at run time, or a refusal by name.  The script turns on Spark's ANSI
 * mode, so an overflow is an error.
 *
 * Spark holds a value as something that is equal just when the values are: a char(n)
 * without its padding, a numeric without its scale, an interval as a canonical text.
 * All else about it is asked of PostgreSQL, as are the functions that Spark lacks.  A
 * column knows which view it comes from, so such a question travels down to the leaves,
 * and its answer comes back as one more column of each view on the way.  No text of a
 * view or a leaf is written until nothing more can be asked.
 */
#ifndef DSQUERY_SPARK_SPARK_H
#define DSQUERY_SPARK_SPARK_H

#include "show/phrase.h"

#define MAX_DECIMAL_DIGITS 38

/* Of a numeric that declares no scale.  PostgreSQL's 1 / 3.0 has so many places. */
#define LOOSE_SCALE 20

#define INFINITE "double('Infinity')"

typedef struct View View;

/* How a query has the columns of a view. */
typedef enum Use
{
	USE_PLAIN,
	USE_GROUPED, /* it groups by them */
	USE_PADDED	 /* an outer join may put NULLs in their place */
} Use;

typedef struct Origin
{
	View *view;
	const char *qualifier; /* such as "l.", or empty */
	Use use;
} Origin;

/* An expression of Spark SQL, which can stand as an operand without parentheses. */
typedef struct Scalar
{
	const char *sql;
	Oid type;	  /* no domain, and text for varchar */
	bool is_null; /* the constant */

	/* Spark's decimals have a fixed size.  What exceeds the digits is an error. */
	int digits; /* before the point, of an integer or numeric */
	int scale;
	bool scale_varies; /* may a numeric have another scale in PostgreSQL? */

	/* Of a view's column. */
	Origin origin;
	int position;
} Scalar;

typedef struct Script
{
	const Program *program;
	List *views;		 /* each after those that it reads */
	List *sources;		 /* of Source */
	List *dictionaries;	 /* see ranks.c */
	const char *heading; /* of the next view, or NULL */
	View **streams;		 /* by Stream.id; NULL until written */
	Bitmapset *reread;	 /* the streams that Spark may compute more than once */

	/* The caller's settings, which Spark's connections take over. */
	const char *settings; /* as statements, escaped for a string of Spark's */
	bool iso_dates;
	bool rounds_floats; /* when it prints them */
} Script;

/* What the Vars of an expression stand for. */
typedef struct Row
{
	Script *script;
	List *scalars;
	List *guards; /* conditions that hold wherever the expression is evaluated */

	/* For a fold's aggregates. */
	bool is_reread; /* must they give the same bits each time? */
	List *values;	/* of Scalar: the order of a group's rows, if nothing else says */

	/* For scalar.c. */
	bool is_trial;	/* only the top node is tried, on operands that mean nothing */
	bool is_native; /* Spark has every node of the expression */
} Row;

/* SELECT exprs, also FROM from */
typedef struct Select
{
	List *exprs; /* over row, one for each of the view's first columns */
	Row row;
	Bitmapset
		*unused; /* the columns that only hold a place, of which nothing is asked */
	const char *also; /* items that are no columns of a stream, or NULL */
	const char *from; /* with any further clauses; NULL for none */
	List *items;	  /* a Scalar for each of the view's columns */
} Select;

/* A query that Spark sends to PostgreSQL. */
typedef struct Source
{
	const Stream *stream; /* a leaf, or filters and projections over one; or NULL */
	List *calls;		  /* the sets that it makes for each row; see sets.c */
	View *view;			  /* whose columns it supplies */
	Select *reader;
} Source;

struct View
{
	const char *name;
	const char *heading; /* or NULL */
	List *columns;		 /* of Column */
	List *row;			 /* a Scalar for each of exprs */
	List *exprs;		 /* over columns: their Vars, then what has been asked */

	/* It is one of these. */
	List *selects; /* their UNION ALL */
	const char *text;
	Source *source;
};

static inline Scalar *
scalar_at(const List *row, int position)
{
	return (Scalar *) list_nth(row, position);
}

/* spark.c */
extern void spark_define(Script *script, const Stream *stream, List *selects);
extern View *spark_stream(Script *script, const Stream *stream);

/* refuse.c */
extern void spark_refuse(const char *what, const char *why, const char *hint)
	__attribute__((noreturn));
extern void spark_check_no_parameters(const List *exprs);
extern void spark_check_equality(const Column *column);
extern void spark_refuse_expr(const Expr *expr, const Row *row)
	__attribute__((noreturn));

/* copies.c */
extern Bitmapset *spark_reread_streams(const Program *program);

/* view.c */
extern Select *spark_select(Script *script, List *exprs, List *scalars,
							const char *from);
extern View *spark_view(Script *script, const char *name, List *columns, List *selects);
extern void spark_text_view(Script *script, const char *name, const char *text);
extern List *spark_used(const List *scalars, const char *qualifier, Use use);
extern Scalar *spark_qualified(const char *qualifier, Scalar *column);
extern Expr *spark_as_column(Expr *expr, const Column *column);
extern Scalar *spark_column(View *view, Expr *expr);
extern char *spark_views_text(const Script *script);

/* ask.c */
extern Expr *spark_call(Oid function, Oid type, void *argument, Oid collation);
extern Row spark_guarded(const Row *row, const List *conditions);
extern Scalar *spark_ask(Expr *expr, const Row *row);
extern Scalar *spark_output(Expr *expr, const Row *row);
extern Expr *spark_printed(Expr *expr);
extern List *spark_forms(const List *exprs, const Row *row);

/* choices.c */
extern CaseExpr *spark_as_case(const Expr *choice);
extern Scalar *spark_distribute(Expr *expr, const Row *row);

/* ranks.c */
extern bool spark_orders_alike(Oid type, Oid collation);
extern Scalar *spark_sortable(Expr *expr, Oid collation, const Row *row);
extern bool spark_is_descending(const Expr *expr, Oid sortop);
extern List *spark_sort_keys(const List *order, const List *vars, const Row *row);
extern bool spark_is_rank(const Expr *expr);
extern Scalar *spark_rank_of(Expr *expr, Oid collation, Source *source, Script *script);
extern void spark_write_dictionaries(StringInfo out, const Script *script);

/* types.c */
extern bool spark_is_opaque(Oid type);
extern bool spark_is_integer(const Scalar *scalar);
extern bool spark_is_float(const Scalar *scalar);
extern Scalar *spark_typed(const char *sql, Oid type);
extern Scalar *spark_decimal(const char *sql, int digits, int scale);
extern Scalar *spark_declared(const char *sql, Oid type, int32 typmod);
extern Scalar *spark_like(const char *sql, const Scalar *model);
extern Scalar *spark_wider(const Scalar *left, const Scalar *right);
extern List *spark_aligned(const List *scalars);
extern const char *spark_type(const Scalar *scalar);
extern Scalar *spark_cast(const Scalar *scalar, const Scalar *model);
extern Scalar *spark_if(const char *condition, Scalar *value, Scalar *otherwise);
extern Scalar *spark_null(Oid type);
extern Scalar *spark_constant(const Const *constant, const Row *row);

/* text.c */
extern char *spark_escaped(const char *text);
extern char *spark_string(const char *text);
extern char *spark_name(const char *name, int number);
extern List *spark_texts(const List *scalars);
extern char *spark_all(const List *conditions);
extern char *spark_fill(const char *pattern, const List *operands);
extern bool spark_among(const char *name, const char *words);

/* scalar.c */
extern Scalar *spark_case(const CaseExpr *expr, const Row *row);
extern bool spark_lacks(const Expr *expr, const Row *row);
extern Scalar *spark_scalar(Expr *expr, const Row *row);
extern List *spark_scalars(const List *exprs, const Row *row);

/* function.c.  Each gives NULL if Spark has no such call. */
extern const char *spark_builtin_name(Oid function);
extern const char *spark_builtin_sign(Oid opno);
extern int spark_constant_argument(const FuncExpr *call, int position);
extern char *spark_compared(const Scalar *left, const char *sign, const Scalar *right);
extern Scalar *spark_operator(const OpExpr *call, const Row *row);
extern Scalar *spark_function(const FuncExpr *call, const Row *row);

/* decimal.c */
extern Scalar *spark_decimal_operator(const OpExpr *call, const Row *row);
extern Scalar *spark_decimal_function(const FuncExpr *call, const Row *row);
extern Scalar *spark_decimal_text(Expr *expr, const Row *row);
extern Scalar *spark_scale(Expr *expr, const Row *row);

/* aggregate.c */
extern Expr *spark_argument(const Aggref *call, int position);
extern Expr *spark_as_division(const Aggref *call);
extern char *spark_sorted_array(const Aggref *call, Scalar *value, bool skips_nulls,
								const Row *row);
extern bool spark_picks_a_row(const Aggref *call);
extern Scalar *spark_at_pick(const Aggref *call, Expr *expr, const Row *outer);
extern Scalar *spark_largest(const Aggref *call, Expr *expr, const Row *row);
extern Scalar *spark_aggregate(const Aggref *call, const Row *outer);

/* transition.c */
extern Scalar *spark_transitions(const Aggref *call, const Row *row);

/* sets.c */
extern Select *spark_sets(Script *script, const Stream *stream);

/* leaf.c */
extern bool spark_is_local(const Stream *stream);
extern Select *spark_read(Script *script, int id, const Stream *stream, List *calls);
extern Scalar *spark_fetch(Source *source, Expr *expr);
extern char *spark_source_query(const Source *source, Expr *expr);
extern void spark_write_sources(StringInfo out, const Script *script);

/* transfer.c */
extern char *spark_postgres_text(const Expr *expr, const List *columns);
extern char *spark_sent(const Script *script, const char *sql, const Column *column);
extern Scalar *spark_received(const Script *script, const char *name,
							  const Column *column);
extern char *spark_canonical(const Const *constant);
extern bool spark_has_equality(Oid type, Oid collation);
extern bool spark_travels_printed(Oid type);

/* guard.c */
extern char *spark_table_is_unchanged(Oid relid, const Bitmapset *used);
extern char *spark_inherited_at_snapshot(Oid relid);
extern void spark_write_lock(StringInfo out, Oid relid, const Bitmapset *used);

/* repeatable.c */
extern void spark_check_repeatable(const Script *script, const void *expr);
extern void spark_check_relation(const Script *script, Oid relid);

/* connection.c */
extern void spark_adopt_settings(Script *script);
extern void spark_write_source(StringInfo out, const Script *script, const char *name,
							   const char *query, int nranges);

/* reducer.c */

/* A reducer's pairs as one view: the key, each label's columns, and "label". */
typedef struct Pairs
{
	const Reducer *reducer;
	View *view;
	List *key;	  /* of Scalar */
	List *values; /* such a list for each label */
} Pairs;

extern char *spark_part_name(const Reducer *reducer, const char *part);
extern Pairs *spark_pairs(Script *script, const Reducer *reducer, const char *part,
						  const Bitmapset *labels);
extern Select *spark_grouped(Script *script, const Pairs *pairs);
extern void spark_reducer(Script *script, const Reducer *reducer);

/* machine/machine.c */
extern int spark_passes_over(const Reducer *reducer, int label);
extern void spark_machine(Script *script, const Reducer *reducer);

/* ranker.c */
extern void spark_ranker(Script *script, const Pairs *pairs);

#endif /* DSQUERY_SPARK_SPARK_H */
