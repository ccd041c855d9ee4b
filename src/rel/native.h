/*
 * native.h
 *	  Pieces of the queries that we have PostgreSQL plan.
 */
#ifndef DSQUERY_REL_NATIVE_H
#define DSQUERY_REL_NATIVE_H

#include "nodes/parsenodes.h"

#include "machine/machine.h"

/* The name of a last column that numbers the rows in the order in which they come. */
#define NATIVE_ORDINAL "ordinal"

extern List *append_target(List *targets, void *expr, const char *name);

/* One for each of the columns of the first range table entry. */
extern List *column_targets(const List *columns);

/* The columns of its result, which leaves out the junk targets. */
extern List *visible_columns(const Query *query);

/* Adds an item to its FROM clause. */
extern Query *add_from_entry(Query *query, RangeTblEntry *entry);

/* A query with an empty range table. */
extern Query *select_from_nothing(List *targets);

/* A query with that one range table entry, and no privileges to check as yet. */
extern Query *select_from_entry(RangeTblEntry *entry, List *targets);

/* SELECT * FROM the named tuplestore. */
extern Query *select_from_tuplestore(const char *name, const List *columns);

extern RangeTblEntry *subquery_entry(Query *query);

/* Of VALUES, or of a WITH query. */
extern List *entry_columns(const RangeTblEntry *entry);

extern List *order_as_clauses(const List *order, List *targets, const List *positions);
extern WindowClause *add_numbering(Query *query, Numbering numbering, const char *name);
extern bool only_numbers_rows(const Query *query);
extern const WindowClause *window_of(const Query *query, const WindowFunc *call);

#endif /* DSQUERY_REL_NATIVE_H */
