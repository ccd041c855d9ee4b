/*
 * open.c
 *	  Opens a Program: starts its leaves' plans, and checks the user's privileges.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
#include "utils/typcache.h"

#include "compat.h"
#include "exec/driver.h"
#include "exec/scan/leaf.h"

static bool
check_execute(Oid function, void *call)
{
	AclResult result = function_aclcheck(function, GetUserId(), ACL_EXECUTE);

	if (result != ACLCHECK_OK)
		aclcheck_error(result,
					   call && IsA(call, Aggref) ? OBJECT_AGGREGATE : OBJECT_FUNCTION,
					   get_func_name(function));
	return false;
}

/* Our own loops stand in for some functions, so we cannot wait for the call. */
static bool
check_calls(Node *node, void *context)
{
	if (node == NULL)
		return false;
	CHECK_FOR_INTERRUPTS();
	check_functions_in_node(node, check_execute, node);
	return expression_tree_walker(node, check_calls, context);
}

static void
check_operator(Oid opno)
{
	if (OidIsValid(opno))
		check_execute(get_opcode(opno), NULL);
}

static void
check_equality(const Column *column)
{
	check_operator(
		lookup_type_cache(getBaseType(column->type), TYPECACHE_EQ_OPR)->eq_opr);
}

/* As in SQL, joining and grouping need the equality, and no hash or sort function. */
static void
check_reducer(const Reducer *reducer)
{
	const TransitionSystem *system = reducer_system(reducer);
	ListCell *lc;

	CHECK_FOR_INTERRUPTS();
	foreach(lc, reducer->key_operators)
		check_operator(lfirst_oid(lc));
	foreach(lc, reducer->key_operators ? NIL : reducer->key)
		check_equality(lfirst(lc));
	foreach(lc, system ? system->registers : NIL)
		check_equality(lfirst(lc));
	if (reducer->kind == REDUCER_RANKER && ranker_numbers_rows(&reducer->ranker))
		check_execute(numbering_function(reducer->ranker.numbering), NULL);
}

static void
program_check_functions(const Program *program)
{
	ListCell *lc, *column;

	foreach(lc, program->reducers)
		check_reducer(lfirst(lc));
	foreach(lc, program->loops)
		foreach(column, loop_key(lfirst(lc)))
			check_equality(lfirst(column));
	check_calls((Node *) program_expressions(program, false), NULL);
}

/*
 * Like a subplan, a leaf is a part of its statement.  The executor's hooks would take
 * it for one of its own, and auto_explain would log it.
 */
static QueryDesc *
start_plan(const Program *program, PlannedStmt *plan, QueryEnvironment *environment,
		   int flags)
{
	QueryDesc *query =
		CreateQueryDesc(plan, "", GetActiveSnapshot(), InvalidSnapshot, None_Receiver,
						program->parameters, environment, 0);

	standard_ExecutorStart(query, flags);
	return query;
}

QueryDesc *
start_leaf(const Program *program, const Stream *stream, int flags)
{
	return start_plan(program, stream->leaf->plan,
					  make_native_environment(program, stream), flags);
}

static void
end_plan(QueryDesc *query)
{
	standard_ExecutorEnd(query);
	end_native_environment(query->queryEnv);
	FreeQueryDesc(query);
}

static void
start_ends(const Program *program, Leaf *leaf)
{
	ListCell *lc;

	foreach(lc, leaf->ends)
		leaf->started_ends =
			lappend(leaf->started_ends, start_plan(program, lfirst(lc), NULL, 0));
}

static void
check_permit(const Program *program)
{
	if (program->permit)
		end_plan(start_plan(program, program->permit, NULL, EXEC_FLAG_EXPLAIN_ONLY));
}

void
check_program(const Program *program, int flags)
{
	ListCell *lc;

	check_permit(program);
	foreach(lc, program->streams)
	{
		if (((Stream *) lfirst(lc))->leaf)
			end_plan(start_leaf(program, lfirst(lc), EXEC_FLAG_EXPLAIN_ONLY | flags));
	}
	program_check_functions(program);
}

List *
open_program(Program *program)
{
	bool is_checked = OidIsValid(program->opener);
	List *opened = NIL;
	ListCell *lc;

	if (!is_checked)
		check_permit(program);
	foreach(lc, program->streams)
	{
		Leaf *leaf = ((Stream *) lfirst(lc))->leaf;

		if (leaf == NULL || leaf->started != NULL)
			continue;
		leaf->started = start_leaf(program, lfirst(lc), 0);
		start_ends(program, leaf);
		opened = lappend(opened, leaf);
	}
	if (!is_checked)
	{
		program_check_functions(program);
		program->opener = GetUserId();
	}
	return opened;
}

void
close_leaves(const List *leaves)
{
	ListCell *lc;

	foreach(lc, leaves)
	{
		Leaf *leaf = lfirst(lc);
		ListCell *plan;

		foreach(plan, lappend(leaf->started_ends, leaf->started))
		{
			standard_ExecutorFinish(lfirst(plan));
			end_plan(lfirst(plan));
		}
		leaf->started = NULL;
		leaf->started_ends = NIL;
	}
}
