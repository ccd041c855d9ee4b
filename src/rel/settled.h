/*
 * settled.h
 *	  Remembers the tables whose constraints hold for all snapshots from some time on.
 */
#ifndef DSQUERY_REL_SETTLED_H
#define DSQUERY_REL_SETTLED_H

/* Is the active snapshot sure to be new enough for all of them? */
extern bool table_is_settled(Oid relid);

/* After that said no, and the catalog then showed that the snapshot is new enough. */
extern void note_settled_table(Oid relid);

#endif /* DSQUERY_REL_SETTLED_H */
