/*
 * fallible.h
 *	  Which expressions may be evaluated for rows that the query does not ask about.
 */
#ifndef DSQUERY_REL_FALLIBLE_H
#define DSQUERY_REL_FALLIBLE_H

/*
 * Might it raise an error for one row and not for another?  What is not known to be
 * safe might, and so might all that is volatile.  Also takes a List.
 */
extern bool can_fail(const void *expr);

#endif /* DSQUERY_REL_FALLIBLE_H */
