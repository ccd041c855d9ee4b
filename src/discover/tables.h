/*
 * tables.h
 *	  The tables whose columns are compared, and what has been learnt of them.
 */
#ifndef DSQUERY_DISCOVER_TABLES_H
#define DSQUERY_DISCOVER_TABLES_H

#include "machine/machine.h"

typedef struct Table
{
	Oid relid;
	char *name;		  /* as a regclass is printed */
	List *attributes; /* in the table's order */
	List *quals;	  /* for every reading of it */
} Table;

typedef struct Attribute
{
	Table *table;
	AttrNumber attnum;
	Column *column;
} Attribute;

/* Locks the tables and checks the right to read them.  They come sorted by name. */
extern List *open_tables(const List *relids);

/* A PlannedStmt that reads each, and has locked its partitions and whatever else. */
extern List *plan_tables(const List *tables);

/* A leaf, not yet planned, for some attributes of one table. */
extern Stream *read_attributes(const List *attributes);

#endif /* DSQUERY_DISCOVER_TABLES_H */
