/*
 * query.c
 *	  From the arguments of a call to a run, under the settings of the moment.
 */
#include "postgres.h"

#include "catalog/pg_language.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "api/api.h"

/*
 * Binds the arguments of either ds_rows.  After a stored query come its tables.
 * Any other argument is there only for the view to depend on.
 */
BoundQuery *
bind_arguments(int nargs, const NullableDatum *args, const Oid *types)
{
	char *source = TextDatumGetCString(args[0].value);
	List *tables = NIL;

	if (nargs == 1)
		return bind_query(source, NIL);
	for (int i = 1; i < nargs; i++)
		if (types[i] == REGCLASSOID && !args[i].isnull)
			tables = lappend_oid(tables, DatumGetObjectId(args[i].value));
	return bind_stored_query(source, tables);
}

BoundQuery *
bind_first_argument(FunctionCallInfo fcinfo)
{
	return bind_arguments(1, fcinfo->args, NULL);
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

/* Is this our function of that name, in whichever schema the extension lives? */
bool
function_is(Oid function, const char *name, PGFunction address)
{
	HeapTuple tuple = SearchSysCache1(PROCOID, ObjectIdGetDatum(function));
	Form_pg_proc form;
	FmgrInfo info;
	bool candidate;

	if (!HeapTupleIsValid(tuple))
		return false;
	form = (Form_pg_proc) GETSTRUCT(tuple);
	candidate = form->prolang == ClanguageId && namestrcmp(&form->proname, name) == 0;
	ReleaseSysCache(tuple);
	if (!candidate)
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
