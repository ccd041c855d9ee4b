/*
 * outer.c
 *	  What a call of ds_rows in FROM can take over from the SQL around it.
 *
 * PostgreSQL has by now pulled views up, and handed the call those conditions that may
 * see all its rows: through a security barrier, only leakproof ones.  They become a
 * last selection, which the optimizer keeps behind the query's own if it can fail, as
 * any function of a user's can.
 *
 * A condition that moves is not tested again.  A limit or an aggregate stays where it
 * is as well, and only gets fewer rows.
 */
#include "postgres.h"

#include "access/sysattr.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/restrictinfo.h"
#include "parser/parse_coerce.h"
#include "utils/fmgroids.h"

#include "api/api.h"
#include "api/outer.h"
#include "machine/parameters.h"
#include "rel/fallible.h"
#include "rel/heed.h"
#include "rel/scalars.h"

/* Expressions on their way inside. */
typedef struct Mover
{
	const Site *site;
	Timing latest;	 /* that is allowed */
	List *arguments; /* as in a Takeover */
	Timing timing;

	/* Of the expression at hand. */
	bool is_late;
	bool refused;
} Mover;

/* ------------------------------------------------------------- expressions */

/* Does the outer SQL see the query's own values in this column, without a cast? */
static bool
is_as_declared(const Site *site, int position)
{
	const Column *column = column_at(site->query->columns, position);
	const Var *var = list_nth(site->vars, position);

	return var->vartype == column->type && var->varcollid == column->collation &&
		   (var->vartypmod < 0 || var->vartypmod == column->typmod);
}

/* Has this query level used a value of one above it, so far? */
static bool
is_correlated(const PlannerInfo *root)
{
	while ((root = root->parent_root) != NULL)
		if (root->plan_params != NIL)
			return true;
	return false;
}

static bool
is_set_by_init_plan(const PlannerInfo *root, const Param *param)
{
	ListCell *lc;

	foreach(lc, root->init_plans)
		if (list_member_int(lfirst_node(SubPlan, lc)->setParam, param->paramid))
			return true;
	return false;
}

static Timing
timing_of(const PlannerInfo *root, const Node *value)
{
	const Param *param = (const Param *) value;

	if (!IsA(value, Param))
		return KNOWN_AT_RESCAN;
	if (param->paramkind == PARAM_EXTERN)
		return KNOWN_AT_START;
	for (; root != NULL; root = root->parent_root)
		if (is_set_by_init_plan(root, param) && !is_correlated(root))
			return KNOWN_AT_FIRST_ROW;
	return KNOWN_AT_RESCAN;
}

static Node *
parameter_for(Mover *mover, Node *value)
{
	Param *param = makeNode(Param);
	Timing timing = timing_of(mover->site->root, value);

	mover->timing = Max(mover->timing, timing);
	mover->is_late |= timing != KNOWN_AT_START;
	mover->arguments = lappend(mover->arguments, value);
	mover->refused |=
		mover->timing > mover->latest || list_length(mover->arguments) > PG_UINT16_MAX;
	param->paramkind = PARAM_EXTERN;
	param->paramid = list_length(mover->arguments);
	param->paramtype = exprType(value);
	param->paramtypmod = exprTypmod(value);
	param->paramcollid = exprCollation(value);
	param->location = -1;
	return (Node *) param;
}

static Node *
move_node(Node *node, Mover *mover)
{
	const Site *site = mover->site;
	const Var *var = (const Var *) node;

	if (node == NULL)
		return NULL;
	if (IsA(node, Var) && var->varno == site->rel->relid)
	{
		if (var->varattno > 0 && is_as_declared(site, var_position(var)))
			return (Node *) column_var(site->query->columns, var_position(var));
	}
	else if (IsA(node, Var) || (IsA(node, Param) && !is_too_many_rows(node)))
		return parameter_for(mover, node);
	else if (!IsA(node, Param) && !IsA(node, PlaceHolderVar) && !IsA(node, SubPlan) &&
			 !IsA(node, AlternativeSubPlan))
		return expression_tree_mutator(node, move_node, mover);
	mover->refused = true;
	return node;
}

/*
 * A late value may be a subquery that fails.  It is fetched before the first row, as an
 * index's key is, so nothing may have stood guard over it.  What can fail for a row
 * moves only if it was going to see all rows anyway, and leaves the workers their work.
 */
static bool
may_move(const Mover *mover, Node *moved, bool sees_all_rows)
{
	if (mover->refused || contain_volatile_functions(moved))
		return false;
	if (mover->is_late)
		return !can_fail(moved) && !contain_nonstrict_functions(moved);
	return !can_fail(moved) ||
		   (sees_all_rows && is_parallel_safe(mover->site->root, moved));
}

/*
 * The same over the query's columns and parameters, or NULL if it must stay.  Also
 * takes a List.
 */
static void *
move_inside(Mover *mover, void *expr, bool sees_all_rows)
{
	Mover trial = {mover->site, mover->latest, mover->arguments, mover->timing};
	int narguments = list_length(mover->arguments);
	Node *moved = move_node(expr, &trial);

	if (!may_move(&trial, moved, sees_all_rows))
	{
		mover->arguments = list_truncate(trial.arguments, narguments);
		return NULL;
	}
	*mover = trial;
	return moved;
}

/* -------------------------------------------------------------- conditions */

static bool
may_stop_early(const PlannerInfo *root)
{
	return root->tuple_fraction > 0 && root->sort_pathkeys == NIL &&
		   !root->parse->hasAggs;
}

static Cost
cost_of(PlannerInfo *root, RestrictInfo *clause)
{
	QualCost cost;

	cost_qual_eval_node(&cost, (Node *) clause, root);
	return cost.per_tuple;
}

/* As a scan would test them: cheaper ones first, and else as they were written. */
static List *
in_order_of_testing(PlannerInfo *root, const List *clauses)
{
	List *sorted = NIL;
	ListCell *lc;

	foreach(lc, clauses)
	{
		RestrictInfo *clause = lfirst(lc);
		Cost cost = cost_of(root, clause);
		int place = list_length(sorted);

		if (clause->pseudoconstant)
			continue;
		while (place > 0 && cost_of(root, list_nth(sorted, place - 1)) > cost)
			place--;
		sorted = list_insert_nth(sorted, place, clause);
	}
	return sorted;
}

/* Returns the clauses that stay.  Any of those may be the guard of a later one. */
static List *
take_conditions(Mover *mover, Takeover *takeover, const List *clauses)
{
	bool stops = may_stop_early(mover->site->root);
	Narrowing *narrowing = takeover->narrowing;
	List *staying = NIL;
	ListCell *lc;

	foreach(lc, in_order_of_testing(mover->site->root, clauses))
	{
		Expr *condition = move_inside(mover, lfirst_node(RestrictInfo, lc)->clause,
									  !stops && staying == NIL);

		if (condition == NULL)
			staying = lappend(staying, lfirst(lc));
		else
		{
			narrowing->conditions = lappend(narrowing->conditions, condition);
			takeover->clauses = lappend(takeover->clauses, lfirst(lc));
		}
	}
	return staying;
}

/* ------------------------------------------------- extremes, order and limit */

/* Is the call all that this query level reads, and are its rows only read? */
static bool
is_whole_from_clause(const Site *site)
{
	const Query *query = site->root->parse;

	return query->commandType == CMD_SELECT && query->rowMarks == NIL &&
		   bms_equal(site->root->all_baserels, site->rel->relids);
}

static bool
is_extreme_of_column(const Node *node)
{
	const Aggref *call = (const Aggref *) node;
	const Expr *argument;

	if (!IsA(node, Aggref) || !is_extreme(call) || call->aggfilter || call->aggorder)
		return false;
	argument = linitial_node(TargetEntry, call->args)->expr;
	return IsA(argument, Var) && exprType((const Node *) argument) == call->aggtype;
}

static void
take_extremes(Mover *mover, Narrowing *narrowing)
{
	const PlannerInfo *root = mover->site->root;
	List *calls = pull_var_clause(
		(Node *) list_make2(root->processed_tlist, root->parse->havingQual),
		PVC_INCLUDE_AGGREGATES | PVC_RECURSE_WINDOWFUNCS | PVC_INCLUDE_PLACEHOLDERS);
	ListCell *lc;

	foreach(lc, calls)
		if (!is_extreme_of_column(lfirst(lc)))
			return;
	calls = move_inside(mover, list_concat_unique(NIL, calls), false);
	if (equal(position_list(expr_positions(calls)), narrowing->columns))
		narrowing->extremes = calls;
}

static bool
is_grouped(const Query *query)
{
	return query->groupClause != NIL || query->groupingSets != NIL;
}

/* Does each row of FROM become one row of the result, whatever the others are? */
static bool
passes_rows_on(const PlannerInfo *root)
{
	const Query *query = root->parse;

	return !query->hasAggs && !is_grouped(query) && !root->hasHavingQual &&
		   !query->hasWindowFuncs && !query->hasTargetSRFs &&
		   query->distinctClause == NIL;
}

/*
 * Of the subqueries in expressions, which are planned before their parent has
 * relations, only that of EXISTS is planned for one row.  For one in FROM that is a
 * mere hope.
 */
static bool
is_under_exists(const PlannerInfo *root)
{
	return root->parent_root != NULL && root->parent_root->simple_rel_array == NULL &&
		   root->tuple_fraction == 1 && root->parse->limitCount == NULL &&
		   root->parse->limitOffset == NULL;
}

static Expr *
bigint_call(Oid function, void *left, void *right)
{
	return (Expr *) makeFuncExpr(function, INT8OID, list_make2(left, right), InvalidOid,
								 InvalidOid, COERCE_EXPLICIT_CALL);
}

/* Two of these can be added.  The Limit above us objects to a negative one. */
static Expr *
clamped(void *bound)
{
	return bigint_call(F_INT8SMALLER, bigint_call(F_INT8LARGER, bound, make_bigint(0)),
					   make_bigint(PG_INT64_MAX / 2));
}

/* How many rows the query level asks for, or NULL. */
static Expr *
rows_wanted(const PlannerInfo *root)
{
	Node *count = root->parse->limitCount;
	Node *offset = root->parse->limitOffset;

	if (is_under_exists(root))
		return make_bigint(1);
	if (count == NULL || (IsA(count, Const) && ((Const *) count)->constisnull))
		return NULL;
	if (offset == NULL)
		return (Expr *) count;
	return bigint_call(F_INT8PL, clamped(count),
					   clamped(make_coalesce(offset, make_bigint(0))));
}

/* Both or neither, as PostgreSQL's sort under a limit keeps only a few rows. */
static void
take_order_and_limit(Mover *mover, Takeover *takeover)
{
	const PlannerInfo *root = mover->site->root;
	List *clauses = root->parse->sortClause;
	Narrowing *narrowing = takeover->narrowing;
	List *moved =
		move_inside(mover,
					list_make2(get_sortgrouplist_exprs(clauses, root->processed_tlist),
							   rows_wanted(root)),
					true);

	if (moved == NULL)
		return;
	narrowing->sort_exprs = linitial(moved);
	narrowing->sort_clauses = clauses;
	narrowing->count = lsecond(moved);
	narrowing->with_ties = root->parse->limitOption == LIMIT_OPTION_WITH_TIES;
	takeover->pathkeys = root->sort_pathkeys;
}

/* ----------------------------------------------------------------- columns */

static bool
has_attribute(const Bitmapset *attributes, int attnum)
{
	return bms_is_member(attnum - FirstLowInvalidHeapAttributeNumber, attributes);
}

static Bitmapset *
attributes_used(const Site *site, const List *exprs)
{
	Bitmapset *used = NULL;

	pull_varattnos((Node *) list_concat_copy(site->rel->reltarget->exprs, exprs),
				   site->rel->relid, &used);
	return used;
}

bool
needs_whole_row(const Site *site, const List *exprs)
{
	return has_attribute(attributes_used(site, exprs), InvalidAttrNumber);
}

static List *
columns_used(const Site *site, List *clauses)
{
	Bitmapset *used = attributes_used(site, extract_actual_clauses(clauses, false));
	List *positions = NIL;

	for (int i = 0; i < list_length(site->query->columns); i++)
		if (has_attribute(used, i + 1) || has_attribute(used, InvalidAttrNumber))
			positions = lappend_int(positions, i);
	return positions;
}

/* ------------------------------------------------------------------ all of it */

/* If not, the scan will complain, with all the query's columns at hand. */
static bool
suits_column_list(const Site *site, int width)
{
	if (width != list_length(site->query->columns))
		return false;
	for (int i = 0; i < width; i++)
		if (!can_coerce_type(1, &column_at(site->query->columns, i)->type,
							 &list_nth_node(Var, site->vars, i)->vartype,
							 COERCION_ASSIGNMENT))
			return false;
	return true;
}

static bool
changes_nothing(const Narrowing *narrowing, int width)
{
	return narrowing->conditions == NIL && narrowing->extremes == NIL &&
		   narrowing->sort_exprs == NIL && narrowing->count == NULL &&
		   list_length(narrowing->columns) == width;
}

Takeover
take_from_outer(const Site *site, const List *clauses, Timing latest)
{
	const PlannerInfo *root = site->root;
	bool numbered = root->simple_rte_array[site->rel->relid]->funcordinality;
	int width = list_length(site->vars) - numbered;
	Mover mover = {site, latest, value_arguments(site->call)};
	Takeover takeover = {.arguments = mover.arguments,
						 .columns = position_range(0, width)};
	List *staying = list_copy(clauses);

	if (!aims_at_speed() || !can_narrow(site->query) || !suits_column_list(site, width))
		return takeover;
	takeover.narrowing = palloc0(sizeof(Narrowing));
	if (!numbered)
		staying = take_conditions(&mover, &takeover, clauses);
	takeover.columns = takeover.narrowing->columns = columns_used(site, staying);
	if (!numbered && staying == NIL && is_whole_from_clause(site))
	{
		if (passes_rows_on(root))
			take_order_and_limit(&mover, &takeover);
		else if (root->parse->hasAggs && !is_grouped(root->parse))
			take_extremes(&mover, takeover.narrowing);
	}
	if (changes_nothing(takeover.narrowing, width))
		takeover.narrowing = NULL;
	takeover.arguments = mover.arguments;
	takeover.timing = mover.timing;
	return takeover;
}
