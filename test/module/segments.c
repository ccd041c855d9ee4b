/*
 * segments.c
 *	  Uses up the server's shared segments, as other sessions might.
 */
#include "postgres.h"

#include "fmgr.h"
#include "storage/dsm.h"
#include "utils/resowner.h"

#include "compat.h"

SQL_FUNCTION(take_segments);
SQL_FUNCTION(free_segments);

static List *
create_all(void)
{
	List *segments = NIL;
	dsm_segment *segment;

	while ((segment = dsm_create(1, DSM_CREATE_NULL_IF_MAXSEGMENTS)) != NULL)
		segments = lappend(segments, segment);
	return segments;
}

static void
detach_some(const List *segments, int count)
{
	for (int i = 0; i < Min(count, list_length(segments)); i++)
		dsm_detach(list_nth(segments, i));
}

/* take_segments(spared int): holds the others until the transaction is rolled back. */
Datum
take_segments(PG_FUNCTION_ARGS)
{
	ResourceOwner old = CurrentResourceOwner;

	CurrentResourceOwner = CurTransactionResourceOwner;
	detach_some(create_all(), PG_GETARG_INT32(0));
	CurrentResourceOwner = old;
	PG_RETURN_VOID();
}

/* free_segments(): how many more the server could make. */
Datum
free_segments(PG_FUNCTION_ARGS)
{
	List *segments = create_all();

	detach_some(segments, list_length(segments));
	PG_RETURN_INT32(list_length(segments));
}
