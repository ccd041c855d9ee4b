/*
 * understudy.c
 *	  Has PostgreSQL's plan step in where a caller asks for only the first rows.
 *
 * SELECT INTO in PL/pgSQL, a function in SQL and a driver with a limit on rows all put
 * a LIMIT on a statement that its planner knew nothing of.  Only the executor is told,
 * and for the same reason runs no parallel plan with workers then.
 */
#include "postgres.h"

#include "executor/executor.h"

#include "accelerate/accelerate.h"
#include "api/api.h"

static ExecutorRun_hook_type next_run_hook;

static void
run_statement(QueryDesc *query, ScanDirection direction,
			  uint64 count RUN_ONCE_PARAMETER)
{
	if (count > 0 && IsA(query->planstate, CustomScanState))
		expect_rows((CustomScanState *) query->planstate, count);
	(next_run_hook ? next_run_hook : standard_ExecutorRun)(query, direction,
														   count RUN_ONCE_ARGUMENT);
}

void
install_executor_hook(void)
{
	next_run_hook = ExecutorRun_hook;
	ExecutorRun_hook = run_statement;
}
