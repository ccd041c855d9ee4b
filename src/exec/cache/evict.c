/*
 * evict.c
 *	  Chooses what must go, and whether a newcomer is worth that.
 *
 * A scan reads whole columns, so uses are counted for columns, whether they are held or
 * not.  One column displaces another only if it had clearly more uses before the
 * present scan.  So a single scan displaces nothing, and a table that is too large
 * keeps the part that it has, where the rule of least recent use would chase its own
 * tail.
 *
 * Uses age only after room has been refused, and once for a scan however many
 * partitions it has.  That is how what is no longer read, or no longer there, comes to
 * give way.
 */
#include "postgres.h"

#include <math.h>

#include "exec/cache/table.h"

#define MAX_USES 8
#define AGEING (1 - 1.0 / MAX_USES)
#define MARGIN 1.25

/* With more tables than this, only the next so many are looked at. */
#define TABLES_PER_SWEEP 32

typedef struct Victim
{
	CachedTable *table;
	int attnum;
	double uses;
} Victim;

/* Moves the hand past the tables that it returns. */
static List *
sweep(void)
{
	Directory *directory = cache_directory();
	List *tables = NIL;

	for (int i = 0; i < NUMBER_OF_BUCKETS && list_length(tables) < TABLES_PER_SWEEP;
		 i++)
	{
		for (CachedTable *table = table_at(directory->buckets[directory->hand]); table;
			 table = table_at(table->next))
			tables = lappend(tables, table);
		directory->hand = (directory->hand + 1) % NUMBER_OF_BUCKETS;
	}
	return tables;
}

void
age_uses(void)
{
	Directory *directory = cache_directory();

	directory->age += directory->has_refused;
	directory->has_refused = false;
}

/* A table's uses catch up with the directory's age when they are looked at. */
static void
update_uses(CachedTable *table)
{
	double factor = pow(AGEING, (double) (cache_directory()->age - table->age));

	for (int attnum = 0; attnum <= table->key.natts; attnum++)
		table->columns[attnum].uses *= factor;
	table->age = cache_directory()->age;
}

static void
add_use(CachedColumn *column)
{
	column->uses = Min(column->uses + 1, MAX_USES);
}

void
note_use(CachedTable *table, const List *attnums)
{
	ListCell *lc;

	update_uses(table);
	add_use(&table->columns[WHOLE_STRIPES]);
	foreach(lc, attnums)
		add_use(&table->columns[lfirst_int(lc)]);
}

/* Of the least used among them. */
double
earlier_uses(CachedTable *table, const List *attnums)
{
	double uses;
	ListCell *lc;

	update_uses(table);
	uses = table->columns[WHOLE_STRIPES].uses;
	foreach(lc, attnums)
		uses = Min(uses, table->columns[lfirst_int(lc)].uses);
	return uses - 1;
}

/* No column has more uses than its stripes, which lose a tie and so go last. */
static Victim
find_victim(void)
{
	Victim victim = {.uses = INFINITY};
	List *tables = sweep();
	ListCell *lc;

	foreach(lc, tables)
	{
		CachedTable *table = lfirst(lc);

		update_uses(table);
		for (int attnum = table->key.natts; attnum >= 0; attnum--)
		{
			const CachedColumn *column = &table->columns[attnum];

			if ((column->bytes > 0 || attnum == WHOLE_STRIPES) &&
				column->uses < victim.uses)
				victim = (Victim){table, attnum, column->uses};
		}
	}
	list_free(tables);
	return victim;
}

bool
evict_below(double uses)
{
	Victim victim = find_victim();

	if (victim.uses * MARGIN < uses &&
		(remove_last(victim.table, victim.attnum) ||
		 (victim.attnum == WHOLE_STRIPES && remove_table(victim.table))))
		return true;
	cache_directory()->has_refused = true;
	return false;
}
