/*
 * keys.h
 *	  Where a typed tree cannot yield duplicates.
 *
 * What is derived is kept in the nodes, which must not change afterwards.
 */
#ifndef DSQUERY_REL_KEYS_H
#define DSQUERY_REL_KEYS_H

#include "rel/rel.h"

/* Do no two rows agree on these columns?  NULL agrees with NULL. */
extern bool rel_is_unique_on(Rel *rel, const Bitmapset *positions);
extern bool rel_is_set(Rel *rel);

/* Columns that are never NULL. */
extern const Bitmapset *rel_not_null(Rel *rel);

/* Would it be a set if all tables were, as the paper's are? */
extern bool rel_is_set_in_theory(Rel *rel);

/* Would it be a set if its own inputs were? */
extern bool rel_preserves_sets(Rel *rel);

/* unique.c.  Sets of attribute numbers less one, as Bitmapsets. */
typedef struct TableKeys
{
	int width;
	Bitmapset *columns; /* all but the dropped ones */
	Bitmapset *not_null;
	List *keys;
} TableKeys;

extern TableKeys table_keys(Oid relid);

/* Can two rows agree on these attributes only if they have a NULL there? */
extern bool table_has_unique_index(Oid relid, const List *attnums);

#endif /* DSQUERY_REL_KEYS_H */
