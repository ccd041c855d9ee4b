/*
 * attempt.h
 *	  Work that may fail, or may be a stranger's, and must leave nothing behind.
 *
 * It is done in a subtransaction that is always rolled back, and in the caller's memory
 * context, which is where its results stay.
 */
#ifndef DSQUERY_JUDGE_ATTEMPT_H
#define DSQUERY_JUDGE_ATTEMPT_H

typedef void (*Work)(void *argument);

/*
 * Read-only, and unable to change its role.  current_query() is the given text, so that
 * it shows no other argument of the statement.  An error is the caller's.
 */
extern void run_confined(const char *text, Work work, void *argument);

/*
 * Returns the error that the work raised, or NULL.  One that is not the work's own
 * fault, as a cancel or a lack of memory is, goes on to the caller.
 */
extern ErrorData *attempt(Work work, void *argument);

/* The same, but after so many milliseconds the error is ERRCODE_QUERY_CANCELED. */
extern ErrorData *attempt_within(double ms, Work work, void *argument);

#endif /* DSQUERY_JUDGE_ATTEMPT_H */
