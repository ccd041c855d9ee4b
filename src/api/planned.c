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
#include "utils/rls.h"

#include "api/api.h"
#include "api/planned.h"
#include "fromsql/fromsql.h"
#include "machine/codec.h"
#include "rel/keys.h"

/* The members of what is planned. */
enum
{
	PLANNED_SOURCE,	   /* the call, or the Query */
	PLANNED_COLUMNS,   /* a Var for each of the source's */
	PLANNED_NARROWING, /* or NIL */
	PLANNED_PROGRAM,
	PLANNED_PREMISES,
	PLANNED_UNDERSTUDY /* if there is one: its plan, and the most rows that it serves */
};

/* A source on its way to a Program. */
typedef struct Job
{
	Node *source;
	const BoundQuery *query;
	const Narrowing *narrowing;
	PlanSettings settings;
	Rel *tree; /* of plain SQL, once it has been optimized */
	Program *program;
} Job;

/* The steps that are under way, each for a view that the one before it reads. */
static int depth = 0;

static void
bind_source(Job *job)
{
	const FuncExpr *call = (const FuncExpr *) job->source;

	if (IsA(job->source, Query))
		job->query = from_sql((Query *) job->source, NULL, true);
	else
		job->query = bind_query(
			text_of_call(call, linitial_node(Const, call->args)->constvalue));
}

static void
compile_call(Job *job)
{
	const BoundQuery *query =
		job->narrowing ? narrow_query(job->query, job->narrowing) : job->query;

	job->program = is_boolean_query(query) && !query->written
					   ? plan_verdict(query, &job->settings)
					   : plan_query(query, &job->settings);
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

/* Gives none if it is better left to PostgreSQL, or if the model does not admit it. */
static void
compile_plain_sql(Job *job)
{
	bind_source(job);
	if (has_work_for_rounds(job->query->root))
		job->program = try_plan_query(job->query, &job->settings, &job->tree);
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

static List *
relations_read(const Program *program)
{
	List *relids = NIL;
	ListCell *lc;

	foreach(lc, program->streams)
	{
		const Leaf *leaf = ((Stream *) lfirst(lc))->leaf;

		if (leaf && OidIsValid(leaf->relid))
			relids = list_append_unique_oid(relids, leaf->relid);
	}

	/* A join may have been dropped for a key of such a table. */
	foreach(lc, program->permit ? program->permit->rtable : NIL)
	{
		const RangeTblEntry *entry = lfirst(lc);

		if (entry->rtekind == RTE_RELATION && entry->relkind != RELKIND_VIEW)
			relids = list_append_unique_oid(relids, entry->relid);
	}
	return relids;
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

	foreach(lc, relations_read(program))
		premises = lappend(premises, key_premises(lfirst_oid(lc)));
	foreach(lc, program_plans(program))
		if (lfirst_node(PlannedStmt, lc)->dependsOnRole)
			premises = lappend(premises, list_make2_oid(GetUserId(), row_security));
	return premises;
}

/* What the step folds or inlines becomes a dependency of the statement. */
static void
do_for_statement(PlannerInfo *root, void (*step)(Job *), Job *job)
{
	PlannerGlobal *previous = record_dependencies_in(root->glob);

	depth++;
	PG_TRY();
	{
		step(job);
	}
	PG_FINALLY();
	{
		depth--;
		record_dependencies_in(previous);
	}
	PG_END_TRY();
}

int
planning_depth(void)
{
	return depth;
}

static List *
job_to_nodes(const Job *job)
{
	return list_make5(job->source, all_vars(job->query->columns),
					  job->narrowing ? narrowing_to_nodes(job->narrowing) : NIL,
					  program_to_nodes(job->program), premises_of(job->program));
}

const BoundQuery *
bind_call(PlannerInfo *root, FuncExpr *call)
{
	Job job = {(Node *) call};

	do_for_statement(root, bind_source, &job);
	return job.query;
}

Program *
plan_call(PlannerInfo *root, FuncExpr *call, const BoundQuery *query,
		  const Narrowing *narrowing, List **planned)
{
	Job job = {(Node *) call, query, narrowing, current_plan_settings()};

	do_for_statement(root, compile_call, &job);
	*planned = job_to_nodes(&job);
	return job.program;
}

const char *
plan_plain_sql(PlannerInfo *root, Query *statement, PlainPlan *plan)
{
	Job job = {(Node *) statement, .settings = current_plan_settings()};

	do_for_statement(root, compile_plain_sql, &job);
	if (job.program == NULL)
		return job.tree ? "dsquery.model does not admit it"
						: "the rounds would have nothing to do";
	*plan = (PlainPlan){job.tree, job.program, job_to_nodes(&job)};
	return NULL;
}

void
add_understudy(PlainPlan *plan, PlannedStmt *native, double nrows)
{
	plan->planned = lappend(
		plan->planned, list_make2(native, makeInteger((int) Min(nrows, PG_INT32_MAX))));
}

PlannedStmt *
understudy_for(const List *planned, uint64 nrows)
{
	const List *understudy = list_length(planned) > PLANNED_UNDERSTUDY
								 ? list_nth(planned, PLANNED_UNDERSTUDY)
								 : NIL;

	return understudy && nrows <= intVal(lsecond(understudy)) ? linitial(understudy)
															  : NULL;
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
	if (understudy_for(planned, 1))
		add_leaf(root, understudy_for(planned, 1));
}

/* The statement was analysed for the old columns, and a cast could round the new. */
static void
require_same_columns(const List *planned, const BoundQuery *query)
{
	if (!equal(list_nth(planned, PLANNED_COLUMNS), all_vars(query->columns)))
		ereport(
			ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("the query's columns have changed since the statement was planned"));
}

/* It is too late to leave it to PostgreSQL, and no model is a reason to fail. */
static void
recompile_plain_sql(Job *job)
{
	if ((job->program = try_plan_query(job->query, &job->settings, NULL)) != NULL)
		return;
	job->settings.model = MODEL_DSTJ;
	job->program = plan_query(job->query, &job->settings);
}

/*
 * It is too late to hand anything back to the statement.  So a weaker model may refuse
 * the query as it was written, but has no say about the narrowed one.
 */
static void
recompile_call(Job *job, const List *narrowing)
{
	if (narrowing == NIL || job->settings.model != MODEL_DSTJ)
		compile_call(job);
	if (narrowing == NIL)
		return;
	job->narrowing = narrowing_from_nodes(narrowing);
	job->settings.model = MODEL_DSTJ;
	compile_call(job);
}

Program *
start_planned(const List *planned)
{
	Job job = {list_nth(planned, PLANNED_SOURCE), .settings = current_plan_settings()};
	Program *program = program_from_nodes(list_nth(planned, PLANNED_PROGRAM));

	if (IsA(job.source, FuncExpr))
		check_execute_privilege(((FuncExpr *) job.source)->funcid);
	if (equal(premises_of(program), list_nth(planned, PLANNED_PREMISES)))
		return program;
	bind_source(&job);
	require_same_columns(planned, job.query);
	if (IsA(job.source, Query))
		recompile_plain_sql(&job);
	else
		recompile_call(&job, list_nth(planned, PLANNED_NARROWING));
	return job.program;
}
