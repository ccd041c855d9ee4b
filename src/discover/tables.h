/*
 * tables.h
 *	  The tables whose columns are compared, and what has been learnt of them.
 */
#ifndef DSQUERY_DISCOVER_TABLES_H
#define DSQUERY_DISCOVER_TABLES_H

#include <math.h>

#include "discover/names.h"
#include "machine/machine.h"

typedef struct Key Key;

/* Of the values that are not NULL. */
typedef struct Profile
{
	int64 nvalues; /* distinct ones */
	int64 ncells;
	double low; /* see type_has_range() */
	double high;
} Profile;

#define EMPTY_PROFILE ((Profile){0, 0, INFINITY, -INFINITY})

typedef struct Table
{
	Oid relid;
	char *name;		  /* as a regclass is printed */
	List *attributes; /* in the table's order */
	Query *reading;	  /* as in a RelTable */

	/* The rest is only for the search for foreign keys. */
	Words *words;
	char persistence;
	bool takes_no_keys;
	List
		*partition_key; /* of all levels: attribute numbers, with 0 for an expression */
	List *foreign_keys; /* of ForeignKeyCacheInfo */
	bool has_unique_index;
	int64 nrows; /* in its fullest column */
	List *keys;
	Key *own_key; /* the primary key or what serves as one, or NULL */
	List *links;  /* from several of its columns */
} Table;

typedef struct Attribute
{
	Table *table;
	AttrNumber attnum;
	Column *column;

	/* The rest is only for the search for foreign keys. */
	int number; /* among those of all tables */
	Words *name;
	Column *form; /* see types.c; equal ones are the same object */
	Profile profile;
	Key *key;			 /* that has it alone, or NULL */
	bool is_part;		 /* of a key of several */
	Bitmapset *includes; /* if so, the numbers of those that it nearly includes */
	List *links;		 /* from it alone */
} Attribute;

/* Locks the tables and checks the right to read them.  They come sorted by name. */
extern List *open_tables(const List *relids);

/* A PlannedStmt that reads each, and has locked its partitions and whatever else. */
extern List *plan_tables(const List *tables);

/* A leaf, not yet planned, for some attributes of one table. */
extern Stream *read_attributes(const List *attributes);

/* From now on, it is read without the tables that inherit from it. */
extern void read_only_own_rows(Table *table);

#endif /* DSQUERY_DISCOVER_TABLES_H */
