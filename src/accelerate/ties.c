/*
 * ties.c
 *	  Finds where the order in which tables are read could show in a query's rows.
 *
 * SQL leaves that open, and yet applications rely on what a plan has always done.  It
 * shows wherever rows are picked, numbered or listed by an order that leaves ties.  A
 * tie is harmless between rows that differ in no column that is used.
 */
#include "postgres.h"

#include "catalog/pg_aggregate.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "parser/parse_coerce.h"
#include "utils/fmgroids.h"
#include "utils/selfuncs.h"

#include "accelerate/accelerate.h"
#include "optimize/estimate.h"
#include "rel/heed.h"
#include "rel/keys.h"
#include "rel/native.h"

/* With so many rows for each value, a LIMIT is likely to part equal ones. */
#define TIED_ROWS 2

/* A LIMIT of so many times the estimate is only there for safety. */
#define GENEROUS 4

#define WHOLE_PARTITION \
	(FRAMEOPTION_START_UNBOUNDED_PRECEDING | FRAMEOPTION_END_UNBOUNDED_FOLLOWING)

static bool
has_no_ties(Rel *rel, const Bitmapset *sorted, const Bitmapset *used)
{
	return bms_is_subset(used, sorted) || rel_is_unique_on(rel, sorted);
}

/* ------------------------------------------------------------------ limits */

/* Moves down to where a column is made.  Returns its expression there, if any. */
static const Expr *
trace_column(const Rel **rel, int *position)
{
	for (;;)
	{
		List *outputs = rel_outputs(*rel);
		const Expr *output = outputs ? list_nth(outputs, *position) : NULL;
		int input;

		if (output == NULL || !IsA(output, Var))
			return output;
		*position = var_position((const Var *) output);
		input = list_length((*rel)->inputs) > 1 && *position >= input_offset(*rel, 1);
		*position -= input_offset(*rel, input);
		*rel = rel_input(*rel, input);
	}
}

/* As a day does of the times in it.  The statistics know only of those. */
static bool
may_lump_values(const Expr *expr)
{
	Oid function = IsA(expr, OpExpr) ? ((const OpExpr *) expr)->opfuncid : InvalidOid;

	return function == F_INT2DIV || function == F_INT4DIV || function == F_INT8DIV ||
		   function == F_INT24DIV || function == F_INT84DIV ||
		   (IsA(expr, FuncExpr) &&
			TypeCategory(exprType((const Node *) expr)) != TYPCATEGORY_NUMERIC);
}

/*
 * That two of the first rows are equal in a sort key.  The last column of a native part
 * only numbers its rows as they happened to come, and so settles nothing.
 */
static Selectivity
chance_of_tie(Rel *rel, const SortKey *key)
{
	const Domain *domain = domain_of(rel, key->column);
	double nvalues = values_left(domain);
	const Rel *origin = rel;
	int position = key->column;
	const Expr *expr = trace_column(&origin, &position);

	if (origin->kind == REL_NATIVE && position == list_length(origin->columns) - 1)
		return 1;
	if (expr && may_lump_values(expr))
		nvalues = Min(nvalues, DEFAULT_NUM_DISTINCT);
	return Max(1 / Max(nvalues, 1), key->nulls_first ? domain->nulls : 0);
}

/*
 * Nearly every report ends in some ORDER BY ... LIMIT that could part a tie.  That is
 * one place, so here it is enough if the statistics make it unlikely.
 */
static bool
may_cut_tie(Rel *rel, const List *order, const Bitmapset *used)
{
	Selectivity chance = 1;
	ListCell *lc;

	if (has_no_ties(rel, position_set(order_columns(order)), used))
		return false;
	foreach(lc, order)
		chance *= chance_of_tie(rel, lfirst(lc));
	return chance == 1 || chance * estimate_rows(rel) >= TIED_ROWS;
}

/* Is the limit of a sorted result far above the rows that there should be? */
static bool
is_generous(const Rel *rel)
{
	const RelLimit *limit = as_limit(rel);
	const Const *count = (const Const *) limit->count;

	return limit->order != NIL && limit->offset == NULL && IsA(count, Const) &&
		   !count->constisnull &&
		   (double) DatumGetInt64(count->constvalue) >=
			   GENEROUS * estimate_rows(only_input(rel));
}

static const char *
judge_limit(const Rel *rel, const Bitmapset *used)
{
	const RelLimit *limit = as_limit(rel);
	Bitmapset *sorted =
		position_set(list_concat_copy(limit->keys, order_columns(limit->order)));

	if (limit->is_checked || (limit->with_ties && limit->offset == NULL))
		return NULL;
	if (limit->keys != NIL)
		return has_no_ties(only_input(rel), sorted, used)
				   ? NULL
				   : "DISTINCT ON or a subquery's LIMIT may pick from tied rows";
	if (!may_cut_tie(only_input(rel), limit->order, used) || is_generous(rel))
		return NULL;
	return "no ORDER BY settles which rows a LIMIT or OFFSET keeps";
}

/* -------------------------------------------------------------- aggregates */

static bool
may_list_ties(const Rel *rel, const Aggref *call)
{
	List *sorted = get_sortgrouplist_exprs(call->aggorder, call->args);
	List *others = list_difference(get_tlist_exprs(call->args, false), sorted);

	if (call->aggkind != AGGKIND_NORMAL || call->aggdistinct != NIL ||
		!lists_in_order(call->aggfnoid, call->aggtype))
		return false;
	return !has_no_ties(only_input(rel),
						plain_positions(list_concat(sorted, as_group(rel)->groups)),
						expr_positions(others));
}

static const char *
judge_grouping(const Rel *rel, const Bitmapset *used)
{
	const RelGroup *group = as_group(rel);
	ListCell *lc;

	foreach(lc, group->aggregates)
		if (bms_is_member(list_length(group->groups) + foreach_current_index(lc),
						  used) &&
			may_list_ties(rel, lfirst(lc)))
			return "an aggregate or ARRAY() takes its rows in an order with ties";
	return NULL;
}

/* ----------------------------------------------------------------- windows */

#define TIED_WINDOW "a window function tells tied rows apart"

static const char *
judge_rank(const Rel *rel, const Bitmapset *used)
{
	if (as_rank(rel)->numbering != NUMBERING_ROW_NUMBER ||
		!bms_is_member(list_length(rel->columns) - 1, used))
		return NULL;
	return has_no_ties(only_input(rel), ranked_positions(as_rank(rel)),
					   positions_in_input(rel, used, 0))
			   ? NULL
			   : TIED_WINDOW;
}

static bool
treats_peers_alike(const WindowFunc *call, const WindowClause *window)
{
	Oid function = call->winfnoid;

	if (!call->winagg)
		return function == F_RANK_ || function == F_DENSE_RANK_ ||
			   function == F_PERCENT_RANK_ || function == F_CUME_DIST_;
	return !lists_in_order(function, call->wintype) &&
		   (!(window->frameOptions & FRAMEOPTION_ROWS) ||
			(window->frameOptions & WHOLE_PARTITION) == WHOLE_PARTITION);
}

static bool
may_tell_peers_apart(const Rel *rel, const Query *query, const WindowFunc *call,
					 const Bitmapset *used)
{
	const WindowClause *window = window_of(query, call);
	List *clauses = list_concat_copy(window->partitionClause, window->orderClause);

	return !treats_peers_alike(call, window) &&
		   !has_no_ties(
			   only_input(rel),
			   plain_positions(get_sortgrouplist_exprs(clauses, query->targetList)),
			   native_inputs(rel, used));
}

/* A part without an input reads its tables as PostgreSQL always does. */
static const char *
judge_native(const Rel *rel, const Bitmapset *used)
{
	const Query *numbered = as_native(rel)->query;
	const Query *query = linitial_node(RangeTblEntry, numbered->rtable)->subquery;
	ListCell *lc;

	if (rel->inputs == NIL)
		return NULL;
	if (query->limitCount || query->limitOffset)
		return "its LIMIT or OFFSET picks from the rows of a set-returning function";
	foreach(lc, query->targetList)
	{
		const WindowFunc *call = (WindowFunc *) lfirst_node(TargetEntry, lc)->expr;

		if (IsA(call, WindowFunc) && may_tell_peers_apart(rel, query, call, used))
			return TIED_WINDOW;
	}
	return NULL;
}

/* ---------------------------------------------------------------- the tree */

/* used are the columns that the nodes above need. */
static const char *
judge(const Rel *rel, const Bitmapset *used)
{
	switch (rel->kind)
	{
		case REL_LIMIT:
			return judge_limit(rel, used);
		case REL_GROUP:
			return judge_grouping(rel, used);
		case REL_RANK:
			return judge_rank(rel, used);
		case REL_NATIVE:
			return judge_native(rel, used);
		case REL_TABLE:
		case REL_VALUES:
		case REL_KEPT:
		case REL_WORKING:
		case REL_LOOP:
		case REL_SELECT:
		case REL_PROJECT:
		case REL_RENAME:
		case REL_DISTINCT:
		case REL_COUNT:
		case REL_JOIN:
		case REL_DIVIDE:
		case REL_UNION:
		case REL_INTERSECT:
		case REL_DIFFERENCE:
			break;
	}
	return NULL;
}

const char *
why_order_shows(const PlainPlan *plan)
{
	Demands *demands =
		find_demands(&(Planner){.settings.model = MODEL_DSTJ}, plan->tree);
	const char *why = NULL;
	ListCell *lc;

	foreach(lc, demands->dag->visits)
	{
		const Rel *rel = ((Visit *) lfirst(lc))->rel;

		if ((why = judge(rel, demand_on(demands, rel)->columns)) != NULL)
			break;
	}
	return why;
}

bool
first_rows_may_differ(const PlainPlan *plan)
{
	return may_cut_tie(plan->tree, plan->program->order,
					   all_positions(program_columns(plan->program)));
}
