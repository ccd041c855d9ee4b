/*
 * query.c
 *	  From the arguments of a call to a run, under the settings of the moment.
 */
#include "postgres.h"

#include "catalog/pg_language.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"
#include "utils/syscache.h"

#include "api/api.h"
#include "deparse/deparse.h"

BoundQuery *
bind_first_argument(FunctionCallInfo fcinfo)
{
	return bind_query(text_of_arguments(fcinfo));
}

/* For what shows rows or names, and so must not look beneath a view. */
BoundQuery *
bind_keeping_views(FunctionCallInfo fcinfo)
{
	QueryText *text = text_of_arguments(fcinfo);

	text->keeps_views = true;
	return bind_query(text);
}

/* On sets, a query without columns only says whether it has a row. */
bool
is_boolean_query(const BoundQuery *query)
{
	return query->columns == NIL && query->sql == NULL && !query->in_bag;
}

char *
twin_of(const BoundQuery *query)
{
	if (query->sql == NULL)
		return twin_sql(query);
	if (strcmp(query->text, STORED_SQL) == 0)
		return pg_get_querydef(copyObject(query->sql), true);
	return pstrdup(query->text);
}

Program *
compile_query(const BoundQuery *query)
{
	PlanSettings settings = current_plan_settings();

	return plan_query(query, &settings);
}

Program *
compile_verdict(const BoundQuery *query)
{
	PlanSettings settings = current_plan_settings();

	return plan_verdict(query, &settings);
}

Run *
start_run(Program *program)
{
	RunOptions options = current_run_options();

	return run_program(program, &options);
}

/* All the PlannedStmts that it starts. */
List *
program_plans(const Program *program)
{
	List *plans = program->permit ? list_make1(program->permit) : NIL;
	ListCell *lc;

	foreach(lc, program->streams)
		if (((Stream *) lfirst(lc))->leaf)
			plans = lappend(plans, ((Stream *) lfirst(lc))->leaf->plan);
	return plans;
}

bool
is_c_function(Oid function)
{
	return GetSysCacheOid1(PROCOID, Anum_pg_proc_prolang, ObjectIdGetDatum(function)) ==
		   ClanguageId;
}

/* Is this our function of that name, in whichever schema the extension lives? */
bool
function_is(Oid function, const char *name, PGFunction address)
{
	FmgrInfo info;

	if (!is_c_function(function) || strcmp(get_func_name(function), name) != 0)
		return false;
	fmgr_info(function, &info);
	return info.fn_addr == address;
}

/* For a call that the executor does not get to see. */
void
check_execute_privilege(Oid function)
{
	AclResult result = function_aclcheck(function, GetUserId(), ACL_EXECUTE);

	if (result != ACLCHECK_OK)
		aclcheck_error(result, OBJECT_FUNCTION, get_func_name(function));
}

/* The library is new, but the functions that it has looked for are not there yet. */
void
require_update(void)
{
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("cannot store this query until the extension is updated"),
			errhint("Run ALTER EXTENSION dsquery UPDATE."));
}
