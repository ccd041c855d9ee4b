/*
 * suggest.c
 *	  What a mistyped name may have meant.
 */
#include "postgres.h"

#include "utils/formatting.h"
#include "utils/varlena.h"

#include "syntax/suggest.h"

/* As in PostgreSQL's own hints: at most three edits, and at most half the name. */
#define MAX_EDITS 3

static int
edit_distance(const char *a, const char *b)
{
	int a_length = strlen(a);
	int b_length = strlen(b);

	return varstr_levenshtein_less_equal(asc_tolower(a, a_length), a_length,
										 asc_tolower(b, b_length), b_length, 1, 1, 1,
										 MAX_EDITS, true);
}

const char *
nearest_name(const char *name, const List *candidates)
{
	int least = Min(MAX_EDITS, (int) strlen(name) / 2) + 1;
	const char *nearest = NULL;
	ListCell *lc;

	foreach(lc, candidates)
	{
		int distance = edit_distance(name, lfirst(lc));

		if (distance < least ||
			(nearest && distance == least && strcmp(lfirst(lc), nearest) < 0))
		{
			least = distance;
			nearest = lfirst(lc);
		}
	}
	return nearest;
}
