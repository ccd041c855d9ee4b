/*
 * location.h
 *	  Points an error at a place in a query's text.
 */
#ifndef DSQUERY_MACHINE_LOCATION_H
#define DSQUERY_MACHINE_LOCATION_H

/* Within ereport(), puts a caret under that byte of the query. */
extern int query_errposition(const char *source, int location);

#endif /* DSQUERY_MACHINE_LOCATION_H */
