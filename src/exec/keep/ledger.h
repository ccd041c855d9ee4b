/*
 * ledger.h
 *	  The rows that a loop has had, as far as they are in memory.
 *
 * It has each key once, with the best value that the key has had in each of the other
 * columns.  A row is news from when it is entered or improved until it is reported.
 */
#ifndef DSQUERY_EXEC_KEEP_LEDGER_H
#define DSQUERY_EXEC_KEEP_LEDGER_H

#include "utils/sortsupport.h"

#include "exec/vector/table.h"
#include "machine/machine.h"

typedef struct Ledger
{
	Sink sink; /* enters rows */
	KeyTable *table;
	int nreported; /* the keys before those that are new */
	Batch *view;

	/* Only with extremes. */
	Store *values;
	SortSupport comparators;
	Array is_improved; /* for each reported key */
	Array improved;	   /* those keys */
	int nimproved;
	Batch *gathered;
} Ledger;

/* For the rows of a LOOP_SET's stream. */
extern Ledger *make_ledger(const Stream *loop);
extern Size ledger_bytes(const Ledger *ledger);

/* Puts the news, unless sink is NULL. */
extern void ledger_report(Ledger *ledger, Sink *sink);

/* Puts the other rows. */
extern void ledger_recall(const Ledger *ledger, Sink *sink);

extern void ledger_reset(Ledger *ledger);

#endif /* DSQUERY_EXEC_KEEP_LEDGER_H */
