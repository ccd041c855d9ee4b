/*
 * column.h
 *	  Typed columns, and expressions that refer to them by position.
 */
#ifndef DSQUERY_MACHINE_COLUMN_H
#define DSQUERY_MACHINE_COLUMN_H

#include "access/tupdesc.h"
#include "catalog/pg_type_d.h"
#include "nodes/primnodes.h"

typedef struct Column
{
	char *name;
	Oid type;
	int32 typmod;
	Oid collation;
} Column;

/* A Var for column i, counted from 0, has this varno and varattno i + 1. */
#define COLUMN_VARNO 1

static inline Column *
column_at(const List *columns, int position)
{
	return (Column *) list_nth(columns, position);
}

static inline int
var_position(const Var *var)
{
	return var->varattno - 1;
}

static inline bool
type_is_integer(Oid type)
{
	return type == INT2OID || type == INT4OID || type == INT8OID;
}

extern Column *make_column(const char *name, Oid type, int32 typmod, Oid collation);
extern Column *column_of_expr(const char *name, const Expr *expr);
extern Column *column_of_attribute(TupleDesc desc, int position);
extern List *columns_of_exprs(const char *name, const List *exprs);
extern Var *var_at(const Column *column, int position);
extern Var *column_var(const List *columns, int position);
extern Bitmapset *plain_positions(const List *exprs); /* of those that are columns */
extern List *columns_at(const List *columns, const List *positions);
extern List *vars_at(const List *columns, const List *positions);
extern List *first_vars(const List *columns, int count);
extern List *all_vars(const List *columns);
extern List *null_values(const List *columns);
extern List *position_range(int first, int count);
extern Bitmapset *all_positions(const List *list);
extern bool are_all_vars(const List *exprs);
extern Expr *strip_relabels(const Expr *expr);
extern List *position_list(const Bitmapset *positions);
extern Bitmapset *position_set(const List *positions);
extern int position_in(const List *positions, int wanted);
extern int find_column(const List *columns, const char *name);
extern TupleDesc columns_tupdesc(const List *columns);
extern List *tupdesc_columns(TupleDesc desc); /* dropped ones too */

/* Copies of the columns, in which a repeated name gets a suffix: a, a_2. */
extern List *columns_named_apart(const List *columns);

/* The positions that an expression, or a list of them, refers to. */
extern Bitmapset *expr_positions(const void *expr);
extern bool refers_within(const void *expr, const Bitmapset *positions);

/* A copy of either in which each Var is replaced by the expression at its position. */
extern void *substitute_columns(const void *expr, const List *exprs);

/* A copy of either for a row that has the old column origins[i] at position i. */
extern void *renumber_columns(const void *expr, const List *origins);

/*
 * Either with offset added to the positions from first on.  A copy, unless that is 0.
 */
extern void *shift_columns(const void *expr, int first, int offset);

/*
 * An expression in SQL.  Column i is written with its name and, if there is a
 * list of qualifiers and its element i is not NULL, with that C string before.
 */
extern char *expr_text(const Expr *expr, const List *columns, const List *qualifiers);

/* By its type's output function.  It must not be NULL. */
extern char *datum_text(Oid type, Datum value);

#endif /* DSQUERY_MACHINE_COLUMN_H */
