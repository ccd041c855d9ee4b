/*
 * attempt.c
 *	  Work that may fail, or may be a stranger's, and must leave nothing behind.
 */
#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "storage/latch.h"
#include "tcop/tcopprot.h"
#include "utils/resowner.h"
#include "utils/timeout.h"

#include "judge/attempt.h"
#include "compat.h"

typedef struct Job
{
	Work work;
	void *argument;
	double ms;
} Job;

/* Was the pending cancel ours? */
static volatile sig_atomic_t has_rung = false;

static ErrorData *
work_and_roll_back(Work work, void *argument)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(context);
	PG_TRY();
	{
		work(argument);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
	}
	PG_END_TRY();
	RollbackAndReleaseCurrentSubTransaction();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
	return error;
}

/* The subtransaction's end lifts both restrictions. */
static void
work_restricted(void *argument)
{
	const Job *job = argument;
	Oid user;
	int context;

	XactReadOnly = true;
	GetUserIdAndSecContext(&user, &context);
	SetUserIdAndSecContext(user, context | SECURITY_RESTRICTED_OPERATION);
	job->work(job->argument);
}

void
run_confined(const char *text, Work work, void *argument)
{
	const char *statement = debug_query_string;
	bool read_only = swap_read_only_reset(true);
	ErrorData *volatile error = NULL;

	debug_query_string = text;
	PG_TRY();
	{
		error = work_and_roll_back(work_restricted, &(Job){work, argument});
	}
	PG_FINALLY();
	{
		swap_read_only_reset(read_only);
		debug_query_string = statement;
	}
	PG_END_TRY();
	if (error)
		ReThrowError(error);
}

static ErrorData *
own_fault(ErrorData *error)
{
	switch (error ? ERRCODE_TO_CATEGORY(error->sqlerrcode) : 0)
	{
		case ERRCODE_TRANSACTION_ROLLBACK:
		case ERRCODE_INSUFFICIENT_RESOURCES:
		case ERRCODE_OPERATOR_INTERVENTION:
		case ERRCODE_SYSTEM_ERROR:
			ReThrowError(error);
		default:
			return error;
	}
}

ErrorData *
attempt(Work work, void *argument)
{
	return own_fault(work_and_roll_back(work, argument));
}

/* ------------------------------------------------------------- a time limit */

/* In a signal handler.  Only a cancel stops both our executor and PostgreSQL's. */
static void
ring(void)
{
	has_rung = !QueryCancelPending;
	QueryCancelPending = true;
	InterruptPending = true;
	SetLatch(MyLatch);
}

static TimeoutId
our_timeout(void)
{
	static TimeoutId timeout = MAX_TIMEOUTS;

	if (timeout == MAX_TIMEOUTS)
		timeout = RegisterTimeout(USER_TIMEOUT, ring);
	return timeout;
}

static void
work_against_time(void *argument)
{
	const Job *job = argument;

	enable_timeout_after(our_timeout(), (int) Max(1, Min(job->ms, INT_MAX)));
	PG_TRY();
	{
		job->work(job->argument);
	}
	PG_FINALLY();
	{
		disable_timeout(our_timeout(), false);
	}
	PG_END_TRY();
}

/* statement_timeout may have struck at the same moment, and has its own message. */
static bool
is_our_cancel(const ErrorData *error)
{
	return error && error->sqlerrcode == ERRCODE_QUERY_CANCELED &&
		   strstr(error->message_id, "user request");
}

ErrorData *
attempt_within(double ms, Work work, void *argument)
{
	ErrorData *error;

	has_rung = false;
	error = work_and_roll_back(work_against_time, &(Job){work, argument, ms});
	if (has_rung && is_our_cancel(error))
		return error;

	/* It rang too late to be heard. */
	if (has_rung && !get_timeout_indicator(STATEMENT_TIMEOUT, false))
		QueryCancelPending = false;
	return own_fault(error);
}
