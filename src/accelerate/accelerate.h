/*
 * accelerate.h
 *	  Plain SQL on the rounds: which statements are taken over, and how.
 *
 * Each why_...() gives a reason to leave a statement to PostgreSQL, as a phrase for
 * the user, or NULL if it knows none.  Nothing here needs the catalog, so it all works
 * in a database that lacks the extension.
 */
#ifndef DSQUERY_ACCELERATE_ACCELERATE_H
#define DSQUERY_ACCELERATE_ACCELERATE_H

#include "api/planned.h"
#include "machine/plan_cost.h"

/* What the planner was called with.  Planning spoils the query. */
typedef struct Request
{
	Query *query;
	const char *text;
	int options;
	ParamListInfo params;
} Request;

/* The rounds' offer for a request. */
typedef struct Offer
{
	PlannerInfo *root; /* gathers what it depends on */
	List *arguments;   /* for $1, $2, ... */
	PlainPlan plan;
} Offer;

/* eligible.c.  The first is quick, and must be asked first. */
extern const char *why_other_kind(const Request *request);
extern const char *why_ineligible(Query *query);
extern const char *why_foreign(const PlannedStmt *native, bool with_foreign_tables);
extern const char *why_forbidden(const PlannedStmt *native, Offer *offer);

/* eligible.c.  NULL unless the query is INSERT ... SELECT. */
extern RangeTblEntry *inserted_entry(const Query *query);

/* eligible.c.  The SELECT that the rounds would run, which shares the query's parts. */
extern Query *reading_part(Query *query);

/* choice.c */
typedef struct Choice
{
	PlanCost native;
	Cost ours;
} Choice;

extern bool reads_one_row_by_key(const Query *query);
extern bool is_plainly_cheap(const PlannedStmt *native);
extern const char *why_cheap(const PlannedStmt *native, Choice *choice);
extern const char *why_no_sooner(const PlannedStmt *native, const Program *program,
								 Choice *choice);

/* choice.c.  How many first rows PostgreSQL's plan should give about as soon. */
extern double rows_as_soon(const PlannedStmt *native, const Choice *choice);

/* loops.c */
extern const char *why_loop_is_risky(const PlannedStmt *native, const Program *program);

/* ties.c.  Could the order in which the tables are read show in the rows? */
extern const char *why_order_shows(const PlainPlan *plan);

/* ties.c.  Could it show in which of them come first? */
extern bool first_rows_may_differ(const PlainPlan *plan);

/* offer.c.  The statement is made of the request's query. */
extern const char *make_offer(const Request *request, Offer *offer);
extern PlannedStmt *accept_offer(const Request *request, const Offer *offer, Cost cost);

/* What _PG_init() calls. */
extern void install_planner_hook(void);
extern void install_executor_hook(void);

#endif /* DSQUERY_ACCELERATE_ACCELERATE_H */
