/*
 * planned.c
 *	  A call of ds_rows, compiled as a part of its statement.
 *
 * Each leaf has a PlannedStmt of its own, which is started and ended with the
 * statement.  The statement takes over its relations and its dependencies, and so the
 * plan cache locks those before the snapshot is taken, and knows when to plan again.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "utils/guc.h"
#include "utils/rls.h"

#include "api/api.h"
#include "api/planned.h"
#include "machine/codec.h"
#include "rel/keys.h"

/* The members of what plan_call() makes. */
enum
{
	PLANNED_CALL,
	PLANNED_PROGRAM,
	PLANNED_PREMISES
};

/* A query without columns only says whether it has a row. */
static Program *
compile_call(const FuncExpr *call)
{
	BoundQuery *query =
		bind_query(text_of_call(call, linitial_node(Const, call->args)->constvalue));

	return query->columns == NIL && !query->written ? compile_verdict(query)
													: compile_query(query);
}

static List *
key_premises(Oid relid)
{
	TableKeys found = table_keys(relid);
	List *premises = list_make1(position_list(found.not_null));
	ListCell *lc;

	foreach(lc, found.keys)
		premises = lappend(premises, position_list(lfirst(lc)));
	return premises;
}

/*
 * What the program rests on, and the plan cache does not watch: the settings, and keys,
 * which hold only for a snapshot that is new enough.  Before 18, moreover, a function
 * in SQL keeps its plan whatever happens.
 */
static List *
premises_of(const Program *program)
{
	PlanSettings settings = current_plan_settings();
	List *premises =
		list_make1(list_make3_int(settings.model, settings.max_degree, settings.goal));
	ListCell *lc;

	foreach(lc, program->streams)
	{
		const Leaf *leaf = ((Stream *) lfirst(lc))->leaf;

		if (leaf)
			premises = lappend(premises, key_premises(leaf->relid));
		if (leaf && leaf->plan->dependsOnRole)
			premises = lappend(premises, list_make2_oid(GetUserId(), row_security));
	}
	return premises;
}

Program *
plan_call(PlannerInfo *root, const FuncExpr *call, List **planned)
{
	PlannerGlobal *previous = record_dependencies_in(root->glob);
	Program *program;

	PG_TRY();
	{
		program = compile_call(call);
	}
	PG_FINALLY();
	{
		record_dependencies_in(previous);
	}
	PG_END_TRY();
	*planned =
		list_make3((void *) call, program_to_nodes(program), premises_of(program));
	return program;
}

static void
add_leaf(PlannerInfo *root, const PlannedStmt *plan)
{
	PlannerGlobal *statement = root->glob;
	ListCell *lc;

	statement->relationOids = list_concat(statement->relationOids, plan->relationOids);
	statement->invalItems = list_concat(statement->invalItems, plan->invalItems);
	statement->dependsOnRole |= plan->dependsOnRole;
	statement->transientPlan |= plan->transientPlan;
	foreach(lc, plan->rtable)
	{
		RangeTblEntry *entry = lfirst(lc);

		if (entry->rtekind == RTE_NAMEDTUPLESTORE || !OidIsValid(entry->relid))
			continue;

		/* Only to be locked, as a view's is too: the leaf checks the privileges. */
		entry = copyObject(entry);
		entry->rtekind = RTE_RELATION;
		waive_permissions(entry);
		root->parse->rtable = lappend(root->parse->rtable, entry);
	}
}

void
add_to_statement(PlannerInfo *root, const List *planned)
{
	ListCell *lc;

	foreach(lc, program_plans(program_from_nodes(list_nth(planned, PLANNED_PROGRAM))))
		add_leaf(root, lfirst(lc));
}

/* The statement was analysed for the old columns, and a cast could round the new. */
static void
require_same_types(const List *old, const List *new)
{
	bool same = list_length(old) == list_length(new);

	for (int i = 0; same && i < list_length(old); i++)
		same = column_at(old, i)->type == column_at(new, i)->type &&
			   column_at(old, i)->typmod == column_at(new, i)->typmod;
	if (!same)
		ereport(
			ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("the query's columns have changed since the statement was planned"));
}

Program *
start_call(const List *planned)
{
	const FuncExpr *call = list_nth(planned, PLANNED_CALL);
	Program *program = program_from_nodes(list_nth(planned, PLANNED_PROGRAM));
	Program *fresh;

	check_execute_privilege(call->funcid);
	if (equal(premises_of(program), list_nth(planned, PLANNED_PREMISES)))
		return program;
	fresh = compile_call(call);
	require_same_types(program->result->columns, fresh->result->columns);
	return fresh;
}
