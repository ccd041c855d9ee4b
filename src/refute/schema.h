/*
 * schema.h
 *	  The tables that two queries read or refer to, and their constraints.
 */
#ifndef DSQUERY_REFUTE_SCHEMA_H
#define DSQUERY_REFUTE_SCHEMA_H

#include "nodes/execnodes.h"
#include "utils/queryenvironment.h"
#include "utils/relcache.h"

#include "machine/machine.h"

typedef struct Table Table;

/* The first four are of NullableDatum, which the attribute's type has accepted. */
typedef struct Palette
{
	List *wanted;	 /* those that should satisfy a condition */
	List *notable;	 /* the queries' constants and their neighbours, and odd values */
	List *samples;	 /* from the present data */
	List *series;	 /* see nth_value() */
	List *texts;	 /* of String: all that were offered as notable */
	List *distances; /* of C strings: how far it may have to be from a peer's value */
} Palette;

typedef struct Attribute
{
	Table *table;
	int id;		  /* in Schema.attributes */
	int position; /* in a Row */
	Column *column;
	char category;
	bool nullable;
	bool readable;
	bool in_key;
	ExprState *generation; /* or NULL */

	/* See clues.c. */
	bool matters;	  /* can its value change an answer, or break a check? */
	Bitmapset *peers; /* ids of those that it is compared with, and its own */
	Palette palette;
} Attribute;

/* A unique index, or an exclusion constraint. */
typedef struct Key
{
	Oid index;
	int id;				  /* below Schema.nkeys */
	List *attnums;		  /* of its parts; 0 for an expression */
	List *parts;		  /* of ExprState */
	ExprState *predicate; /* or NULL */
	FmgrInfo *functions;  /* compare the parts, or for an exclusion say they conflict */
	Oid *collations;
	bool is_exclusion;
	bool nulls_collide;
} Key;

typedef struct ForeignKey
{
	Table *parent;
	const Key *key;
	List *columns;		  /* of Attribute, in the order of the key's parts */
	List *referenced;	  /* the same in the parent */
	ExprState *predicate; /* the rows that it binds, or NULL for all */
	bool match_full;
} ForeignKey;

struct Table
{
	Oid relid;
	int id; /* in Schema.tables */
	TupleDesc desc;
	List *attributes; /* without the dropped ones */
	List *checks;	  /* conditions that a row must make true */
	ExprState *check; /* all of them */
	List *keys;
	List *foreign_keys;

	TupleTableSlot *slot;
	EphemeralNamedRelation stand_in; /* NULL unless a query reads it */
	bool was_filled;				 /* has any database had a row of it? */
};

typedef struct Schema
{
	MemoryContext context;
	List *tables;
	List *parents_first; /* the same, as far as there is no cycle */
	List *attributes;
	List *stand_ins;
	int nkeys;
	List *sizes; /* numbers of rows that the queries mention */
	ExprContext *evaluation;
} Schema;

/*
 * schema.c.  A table is added, with all that it refers to, when it is first asked for.
 */
extern Schema *make_schema(void);
extern Table *table_of(Schema *schema, Oid relid);
extern Attribute *attribute_at(const Table *table, int attnum);

/* constraints.c */
extern void read_constraints(Schema *schema, Table *table, Relation relation);

/* value.c.  Each returns NULL if the attribute can hold no such value. */
extern NullableDatum *parse_value(const Attribute *attribute, const char *text);
extern NullableDatum *convert_value(const Attribute *from, Datum value,
									const Attribute *to);

/* value.c.  A text that reads back as the value under any DateStyle. */
extern char *value_as_text(Oid type, Datum value);

/* value.c.  Plain values, all different, from n = 0 on. */
extern NullableDatum *nth_value(Attribute *attribute, int n);

#endif /* DSQUERY_REFUTE_SCHEMA_H */
