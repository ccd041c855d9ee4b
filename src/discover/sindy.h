/*
 * sindy.h
 *	  Which columns include which, after Kruse, Papenbrock and Naumann's SINDY
 *	  (BTW 2015).
 *
 * The rounds find, for each value, the set of the columns that have it.  A column is
 * included in those that are in all its sets.
 */
#ifndef DSQUERY_DISCOVER_SINDY_H
#define DSQUERY_DISCOVER_SINDY_H

#include "catalog/pg_type.h"

#include "discover/tables.h"
#include "exec/exec.h"

/* Runs a program under the caller's settings. */
typedef Run *(*Starter)(Program *program);

/* A column's part in one comparison. */
typedef struct Member
{
	Attribute *attribute;
	Profile profile;
	uint64 signature; /* has a bit for each set that it is in */

	/* For the caller to set, once it has seen the profile. */
	bool is_dependent;
	bool is_referenced;
	int tolerance; /* so many of a dependent's values may be missing */
} Member;

typedef struct Comparison
{
	Member *members;
	int nmembers;
	Run *sets;
	MemoryContext row_memory;
	int largest_set;
} Comparison;

/* So many values occur in just these members, whose positions ascend. */
typedef struct ColumnSet
{
	const int32 *members;
	int size;
	int64 nvalues;
} ColumnSet;

/* sindy.c.  The attributes of a table must be together. */
extern Comparison *compare_columns(const List *attributes, const Column *as,
								   Starter start);
extern bool next_set(Comparison *comparison, ColumnSet *set);
extern void end_comparison(Comparison *comparison);

/* sindy.c: for other machines over such columns */
extern double numeric_bound(Datum numeric, MemoryContext memory);

extern Program *plan_machine(const char *text, const List *inputs);

/* casts.c */
extern Expr *cast_column(const List *columns, int position, const Column *as);

/* intersect.c.  It reports in the order of the members. */
typedef void (*InclusionCallback)(const Member *dependent, const Member *referenced,
								  int nmissing, void *argument);

extern void report_inclusions(Comparison *comparison, InclusionCallback report,
							  void *argument);

/* inclusions.c: those that hold exactly among the columns' texts, sorted by names */
extern void find_inclusions(const List *tables, Starter start, InclusionCallback report,
							void *argument);

static inline bool
type_has_range(Oid type)
{
	return type == INT8OID || type == NUMERICOID;
}

static inline bool
profile_is_unique(const Profile *profile)
{
	return profile->nvalues == profile->ncells;
}

#endif /* DSQUERY_DISCOVER_SINDY_H */
