/*
 * hook.c
 *	  The planner hook, which gives a statement to the rounds or to PostgreSQL.
 */
#include "postgres.h"

#include <math.h>

#include "optimizer/planner.h"
#include "utils/guc.h"

#include "accelerate/accelerate.h"
#include "api/api.h"
#include "machine/settings.h"

static planner_hook_type next_planner_hook;

static PlannedStmt *
plan_natively(Request request)
{
	return (next_planner_hook ? next_planner_hook : standard_planner)(
		request.query, request.text, request.options, request.params);
}

static Request
copy_request(Request request)
{
	request.query = copyObject(request.query);
	return request;
}

static PlannedStmt *
note_native_plan(PlannedStmt *native)
{
	note_plan_unfit_for(ACCELERATE_ALWAYS);
	if (!is_plainly_cheap(native))
		note_plan_unfit_for(ACCELERATE_AUTO);
	return native;
}

static PlannedStmt *
take(const Request *request, const Offer *offer, Cost cost)
{
	note_plan_unfit_for(ACCELERATE_OFF);
	note_plan_unfit_for(ACCELERATE_AUTO);
	return accept_offer(request, offer, cost);
}

static PlannedStmt *
leave(PlannedStmt *native, const char *why)
{
	ereport(DEBUG1, errmsg("dsquery leaves the statement to PostgreSQL: %s", why));
	return note_native_plan(native);
}

/* Any plan shows what PostgreSQL refuses, so it need not search long. */
static PlannedStmt *
plan_in_haste(Request request)
{
	int level = NewGUCNestLevel();
	PlannedStmt *native;

	fix_setting("enable_hashjoin", "off");
	fix_setting("enable_mergejoin", "off");
	fix_setting("enable_material", "off");
	fix_setting("enable_memoize", "off");
	fix_setting("geqo", "on");
	fix_setting("geqo_effort", "1");
	request.options &= ~CURSOR_OPT_PARALLEL_OK;
	native = plan_natively(request);
	AtEOXact_GUC(true, level);
	return native;
}

static PlannedStmt *
take_over_if_possible(Request request)
{
	const char *why = why_ineligible(request.query);
	PlannedStmt *hasty;
	Offer offer;

	if (why || (why = make_offer(&request, &offer)))
		return leave(plan_natively(request), why);
	hasty = plan_in_haste(copy_request(request));
	if ((why = why_foreign(hasty, false)) || (why = why_forbidden(hasty, &offer)))
		return leave(plan_natively(request), why);

	/* A caller that asks for only the first rows may be all that ends a recursion. */
	if (offer.plan.program->loops != NIL && request.query->commandType == CMD_SELECT)
		add_understudy(&offer.plan, plan_natively(copy_request(request)), INFINITY);
	return take(&request, &offer, rounds_cost(offer.plan.program));
}

/* Only its caller knows whether it wants all rows, so the native plan comes along. */
static void
provide_for_first_rows(Offer *offer, PlannedStmt *native, const Choice *choice)
{
	double nrows =
		first_rows_may_differ(&offer->plan) ? INFINITY : rows_as_soon(native, choice);

	if (nrows >= 1)
		add_understudy(&offer->plan, native, nrows);
}

/*
 * The plan cache holds this against the planner's own figures.  A generic plan must not
 * seem the cheaper for being ours, as a custom one may read far less.
 */
static Cost
stated_cost(const Offer *offer, const PlannedStmt *native, const Choice *choice)
{
	Cost planned = native->planTree->total_cost;

	return offer->arguments != NIL ? planned : Min(choice->ours, planned);
}

/* Most statements are cheap, and must pay for no more than the copy. */
static PlannedStmt *
take_over_if_sooner(Request request)
{
	PlannedStmt *native = plan_natively(copy_request(request));
	const char *why;
	Choice choice;
	Offer offer;

	if ((why = why_cheap(native, &choice)) || (why = why_ineligible(request.query)) ||
		(why = why_foreign(native, true)) || (why = make_offer(&request, &offer)) ||
		(why = why_no_sooner(native, offer.plan.program, &choice)) ||
		(why = why_order_shows(&offer.plan)) || (why = why_forbidden(native, &offer)))
		return leave(native, why);
	ereport(DEBUG1,
			errmsg("dsquery takes the statement over: the rounds cost %.0f, and "
				   "PostgreSQL's plan %.0f",
				   choice.ours, total_cost(choice.native)));
	if (request.query->commandType == CMD_SELECT)
		provide_for_first_rows(&offer, native, &choice);
	return take(&request, &offer, stated_cost(&offer, native, &choice));
}

/* Our own leaves have no text. */
static PlannedStmt *
plan_statement(Query *query, const char *text, int options, ParamListInfo params)
{
	Request request = {query, text, options, params};
	const char *why;

	if (current_acceleration() == ACCELERATE_OFF || text == NULL)
		return note_native_plan(plan_natively(request));
	if ((why = why_other_kind(&request)) != NULL)
		return leave(plan_natively(request), why);
	if (current_acceleration() == ACCELERATE_ALWAYS)
		return take_over_if_possible(request);
	if (reads_one_row_by_key(query))
		return leave(plan_natively(request), "it reads one row by its key");
	return take_over_if_sooner(request);
}

void
install_planner_hook(void)
{
	next_planner_hook = planner_hook;
	planner_hook = plan_statement;
}
