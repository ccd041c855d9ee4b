/*
 * stand_in.h
 *	  Programs that read a database in memory in place of their tables.
 */
#ifndef DSQUERY_REFUTE_STAND_IN_H
#define DSQUERY_REFUTE_STAND_IN_H

#include "refute/schema.h"
#include "rel/query.h"

/*
 * stand_in.c.  The caller must have checked the privileges on the real tables.  A
 * written machine is changed in place.
 */
extern Program *plan_over_stand_ins(Schema *schema, const BoundQuery *query);

/* stand_in.c.  Is it a relation that holds rows, as opposed to a view? */
extern bool is_table_entry(const RangeTblEntry *entry);

/* stand_in.c.  A new one, rewritten, so that a view shows its tables. */
extern Query *query_of_leaf(const Stream *leaf);

/*
 * ties.c.  A copy in which all that the query leaves to chance goes by the order of the
 * values: which of tied rows a limit keeps, and how an aggregate lists them.  The
 * descending one may raise an error where a window meets a tie.
 */
extern BoundQuery *with_ties_broken(const BoundQuery *query, bool descending);

/*
 * ties.c.  Pairs of BoundQuery, one after the other.  If the two of each agree, all
 * rows among which a limit or a ranking had to pick are alike to the rest of the query.
 */
extern List *tie_probes(const BoundQuery *query);

/* ties.c.  What its outermost limit allows, whichever rows that keeps. */
extern int64 most_rows(const BoundQuery *query);

#endif /* DSQUERY_REFUTE_STAND_IN_H */
