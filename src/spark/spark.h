/*
 * spark.h
 *	  What the files that write a Spark SQL script share.
 *
 * Each stream becomes a view in one WITH clause.  The rule throughout is the same
 * answer or none: only what is known to mean the same in Spark is written, and all
 * else is refused by name.  The script turns on Spark's ANSI mode, so an overflow is
 * an error.
 */
#ifndef DSQUERY_SPARK_SPARK_H
#define DSQUERY_SPARK_SPARK_H

#include "show/phrase.h"

/*
 * An expression of Spark SQL.  A row is a list of these.  Spark's decimals have a
 * fixed size, so a numeric carries bounds that prove that nothing is rounded.
 */
typedef struct Scalar
{
	const char *sql;
	Oid type;	/* no domain, and text for varchar */
	int digits; /* before the point, of an integer or numeric */
	int scale;
} Scalar;

/* SELECT row FROM source */
typedef struct Select
{
	List *row;
	const char *source; /* with any further clauses; NULL for none */
} Select;

typedef struct View
{
	const char *name;
	List *row; /* its columns */
} View;

typedef struct Script
{
	const Program *program;
	StringInfoData sources; /* a statement for each leaf */
	StringInfoData views;
	const char *heading; /* of the next view, or NULL */
	View **streams;		 /* by Stream.id; NULL until written */

	/* The caller's settings, which Spark's connections take over. */
	const char *settings; /* as statements, escaped for a string of Spark's */
	bool iso_dates;
	bool rounds_floats; /* when it prints them */
} Script;

static inline Scalar *
scalar_at(const List *row, int position)
{
	return (Scalar *) list_nth(row, position);
}

/* spark.c */
extern Select *spark_select(List *row, const char *source);
extern List *spark_texts(const List *row);
extern void spark_create(Script *script, const char *name, const char *query);
extern View *spark_view(Script *script, const char *name, const List *columns,
						const List *selects);
extern void spark_define(Script *script, const Stream *stream, const List *selects);
extern const View *spark_stream(Script *script, const Stream *stream);

/* types.c */
extern void spark_refuse(const char *what, const char *why) __attribute__((noreturn));
extern void spark_refuse_with_hint(const char *what, const char *why, const char *hint)
	__attribute__((noreturn));
extern char *spark_escaped(const char *text);
extern char *spark_string(const char *text);
extern char *spark_name(const char *name, int number);
extern Scalar *spark_typed(const char *sql, Oid type);
extern Scalar *spark_decimal(const char *sql, int digits, int scale);
extern Scalar *spark_declared(const char *sql, Oid type, int32 typmod);
extern Scalar *spark_like(const char *sql, const Scalar *model);
extern Scalar *spark_wider(const Scalar *left, const Scalar *right);
extern const char *spark_type(const Scalar *scalar);
extern Scalar *spark_cast(const Scalar *scalar, const Scalar *model);
extern Scalar *spark_null(Oid type);
extern Scalar *spark_constant(Oid type, Datum value, bool isnull);
extern void spark_check_equality(Oid collation);
extern void spark_check_order(Oid collation);
extern bool spark_ctype_is_c(Oid collation);

/* scalar.c */
extern Scalar *spark_scalar(const Expr *expr, const List *row);
extern List *spark_scalars(const List *exprs, const List *row);
extern char *spark_all(const List *conditions);

/* function.c */
extern bool spark_among(const char *name, const char *words);
extern const char *spark_builtin_name(Oid function);
extern Scalar *spark_operator(Oid opno, Oid collation, const List *arguments);
extern Scalar *spark_function(const FuncExpr *call, const List *arguments);
extern Scalar *spark_aggregate(const Aggref *call, const List *row, List *filters);

/* leaf.c */
extern void spark_leaf(Script *script, const Stream *stream);

/* repeatable.c */
extern void spark_check_repeatable(const Script *script, Oid relid, List *conditions);

/* connection.c */
extern void spark_note_settings(Script *script);
extern void spark_source(Script *script, const char *name, const char *query,
						 int nranges);

/* reducer.c */

/* A reducer's pairs as one view: the key, "label", then each label's columns. */
typedef struct Pairs
{
	const Reducer *reducer;
	const char *name;
	List *key;	  /* a row */
	List *values; /* a row for each label */
} Pairs;

extern void spark_reducer(Script *script, const Reducer *reducer);
extern char *spark_grouping(const Pairs *pairs);

/* machine.c */
extern void spark_machine(Script *script, const Pairs *pairs);

#endif /* DSQUERY_SPARK_SPARK_H */
