/*
 * planned.c
 *	  A call of ds_rows, or plain SQL, compiled as a part of its statement.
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
#include "fromsql/fromsql.h"
#include "machine/codec.h"
#include "rel/keys.h"

/* The members of what plan_source() makes. */
enum
{
	PLANNED_SOURCE,
	PLANNED_PROGRAM,
	PLANNED_PREMISES
};

static Program *
compile_call(const FuncExpr *call)
{
	BoundQuery *query =
		bind_query(text_of_call(call, linitial_node(Const, call->args)->constvalue));

	return is_boolean_query(query) && !query->written ? compile_verdict(query)
													  : compile_query(query);
}

/* Is there more to it than to hand on the rows of a native part? */
static bool
has_work_for_rounds(Rel *root)
{
	while (root->inputs != NIL &&
		   (root->kind == REL_PROJECT || root->kind == REL_RENAME ||
			root->kind == REL_NATIVE))
		root = only_input(root);
	return root->kind != REL_NATIVE;
}

/* NULL if it is better left to PostgreSQL, or if the model does not admit it. */
static Program *
compile_plain_sql(Query *statement, PlanSettings settings)
{
	BoundQuery *query = from_sql(statement, NULL, true);

	return has_work_for_rounds(query->root) ? try_plan_query(query, &settings) : NULL;
}

static Program *
compile_source(Node *source, PlanSettings settings)
{
	return IsA(source, Query) ? compile_plain_sql((Query *) source, settings)
							  : compile_call(castNode(FuncExpr, source));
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

		if (leaf && OidIsValid(leaf->relid))
			premises = lappend(premises, key_premises(leaf->relid));
	}
	foreach(lc, program_plans(program))
		if (lfirst_node(PlannedStmt, lc)->dependsOnRole)
			premises = lappend(premises, list_make2_oid(GetUserId(), row_security));
	return premises;
}

Program *
plan_source(PlannerInfo *root, Node *source, List **planned)
{
	PlannerGlobal *previous = record_dependencies_in(root->glob);
	Program *program;

	PG_TRY();
	{
		program = compile_source(source, current_plan_settings());
	}
	PG_FINALLY();
	{
		record_dependencies_in(previous);
	}
	PG_END_TRY();
	if (program != NULL)
		*planned = list_make3(source, program_to_nodes(program), premises_of(program));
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
start_planned(const List *planned)
{
	Node *source = list_nth(planned, PLANNED_SOURCE);
	Program *program = program_from_nodes(list_nth(planned, PLANNED_PROGRAM));
	PlanSettings settings = current_plan_settings();
	Program *fresh;

	if (IsA(source, FuncExpr))
		check_execute_privilege(((FuncExpr *) source)->funcid);
	if (equal(premises_of(program), list_nth(planned, PLANNED_PREMISES)))
		return program;

	/*
	 * It is too late to leave plain SQL to PostgreSQL, and no model is a reason to
	 * fail.
	 */
	if ((fresh = compile_source(source, settings)) == NULL)
	{
		settings.model = MODEL_DSTJ;
		fresh = compile_source(source, settings);
	}
	require_same_types(program_columns(program), program_columns(fresh));
	return fresh;
}
