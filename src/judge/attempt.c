/*
 * attempt.c
 *	  Work that may fail, or may be a stranger's, and must leave nothing behind.
 */
#include "postgres.h"

#include <signal.h>

#include "access/xact.h"
#include "miscadmin.h"
#include "storage/latch.h"
#include "tcop/tcopprot.h"
#include "utils/resowner.h"
#include "utils/timeout.h"

#include "compat.h"
#include "judge/attempt.h"

typedef struct Job
{
	Work work;
	void *argument;
	double ms;
} Job;

/* Has our timer rung, and has anyone else asked for a cancel, since it was set? */
static volatile sig_atomic_t has_rung = false;
static volatile sig_atomic_t was_cancelled = false;
static struct sigaction usual_cancel;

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
	has_rung = true;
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

/* Two cancels at once make one error, and that must not be taken for ours alone. */
static void
note_cancel(int signal)
{
	was_cancelled = true;
	usual_cancel.sa_handler(signal);
}

/* It may have rung too late to be heard.  Another's cancel may come at any moment. */
static void
forget_ring(void)
{
	QueryCancelPending = false;
	if (was_cancelled)
		QueryCancelPending = InterruptPending = true;
}

static void
work_against_time(void *argument)
{
	const Job *job = argument;
	struct sigaction noting = {.sa_handler = note_cancel, .sa_flags = SA_RESTART};
	struct sigaction before;

	sigaction(SIGINT, NULL, &before);
	if (before.sa_handler != note_cancel)
		usual_cancel = before;
	sigaction(SIGINT, &noting, NULL);
	PG_TRY();
	{
		CHECK_FOR_INTERRUPTS();
		enable_timeout_after(our_timeout(), (int) Max(1, Min(job->ms, INT_MAX)));
		job->work(job->argument);
	}
	PG_FINALLY();
	{
		disable_timeout(our_timeout(), false);
		if (has_rung)
			forget_ring();
		sigaction(SIGINT, &before, NULL);
	}
	PG_END_TRY();
}

ErrorData *
attempt_within(double ms, Work work, void *argument)
{
	ErrorData *error;

	has_rung = was_cancelled = false;
	error = work_and_roll_back(work_against_time, &(Job){work, argument, ms});
	if (!has_rung || error == NULL || error->sqlerrcode != ERRCODE_QUERY_CANCELED)
		return own_fault(error);
	if (!was_cancelled)
		return error;
	QueryCancelPending = false;
	ReThrowError(error);
}
