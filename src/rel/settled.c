/*
 * settled.c
 *	  Remembers the tables whose constraints hold for all snapshots from some time on.
 *
 * Finding that out takes a look at each column, index and constraint of each partition,
 * which can cost many times what a lookup in the table does.
 */
#include "postgres.h"

#include "access/xact.h"
#include "utils/inval.h"
#include "utils/snapmgr.h"

#include "rel/settled.h"

#define NUMBER_OF_NOTES 256

typedef struct Note
{
	Oid relid;

	/* The xmax of a snapshot that was new enough.  Invalid while that is being seen. */
	TransactionId horizon;
} Note;

/* A table takes the place of any other with the same remainder. */
static Note notes[NUMBER_OF_NOTES];

/* Any relation may be a partition of one that was noted. */
static void
forget_notes(Datum argument, Oid relid)
{
	memset(notes, 0, sizeof(notes));
}

static void
catch_up_with_catalog(void)
{
	static bool is_listening = false;

	if (!is_listening)
		CacheRegisterRelcacheCallback(forget_notes, 0);
	is_listening = true;
	AcceptInvalidationMessages();
}

bool
table_is_settled(Oid relid)
{
	Note *note = &notes[relid % NUMBER_OF_NOTES];

	catch_up_with_catalog();
	if (note->relid != relid)
		*note = (Note){relid, InvalidTransactionId};
	return TransactionIdIsValid(note->horizon) && ActiveSnapshotSet() &&
		   TransactionIdFollowsOrEquals(GetActiveSnapshot()->xmin, note->horizon);
}

/* What a snapshot sees of its own transaction's changes, no horizon can tell. */
void
note_settled_table(Oid relid)
{
	Note *note = &notes[relid % NUMBER_OF_NOTES];

	if (note->relid == relid && !TransactionIdIsValid(note->horizon) &&
		ActiveSnapshotSet() && !TransactionIdIsValid(GetTopTransactionIdIfAny()))
		note->horizon = GetActiveSnapshot()->xmax;
}
