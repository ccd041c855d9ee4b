/*
 * database.h
 *	  Databases in memory that obey a Schema.
 *
 * A database is a list of Rows, of all its tables.  A Draft is one in the making: it
 * obeys the checks and the keys, but some of its rows may still lack their parents.
 */
#ifndef DSQUERY_REFUTE_DATABASE_H
#define DSQUERY_REFUTE_DATABASE_H

#include "refute/schema.h"

typedef struct Row
{
	Table *table;
	Datum *values;
	bool *nulls;
	struct Row **parents; /* for each foreign key; NULL where that is null */
	struct Row *copy;	  /* see with_double() */
	bool is_present;	  /* is it, unchanged, a row of the real table? */
	bool is_gone;		  /* only set on the way to remaining_rows() */
} Row;

typedef struct Draft
{
	Schema *schema;
	List *rows;
	List **by_table;
	struct KeyIndex *indexes;
} Draft;

/* All its values are NULL. */
extern Row *blank_row(Table *table);

/* The copy has no parents yet, and is not a present row. */
extern Row *copy_row(const Row *row);
extern void set_value(Row *row, const Attribute *attribute, const NullableDatum *value);

extern Draft *make_draft(Schema *schema);

/* Computes the generated columns.  False if a constraint rejects the row. */
extern bool admit_row(Draft *draft, Row *row);

/*
 * Is given a parent that has its key and nothing else, and tries to have it admitted.
 */
typedef bool (*ParentMaker)(void *maker, Draft *draft, Row *parent,
							const ForeignKey *link);

/* Has the missing parents made, and leaves out the rows that cannot have theirs. */
extern List *finish_draft(Draft *draft, ParentMaker make_parent, void *maker);

/* Those that are not gone, and refer to none that is.  Afterwards none is gone. */
extern List *remaining_rows(const List *rows);

/* About so many rows of each table, and those that they refer to. */
extern List *few_rows(const Schema *schema, const List *rows, int count);

/* json.c.  A table without rows is there only if a query reads it. */
extern Datum database_as_jsonb(const Schema *schema, const List *rows);

#endif /* DSQUERY_REFUTE_DATABASE_H */
