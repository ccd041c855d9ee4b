/*
 * planner.h
 *	  The optimizer's passes, in the order in which optimize.c calls them.
 */
#ifndef DSQUERY_OPTIMIZE_PLANNER_H
#define DSQUERY_OPTIMIZE_PLANNER_H

#include "utils/relcache.h"

#include "optimize/logic/logic.h"
#include "optimize/optimize.h"
#include "rel/heed.h"
#include "rel/scalars.h"

/* share.c */
extern Rel *share_subexpressions(Rel *root);
extern Rel *unshare_scans(Rel *root);
extern bool is_cheap_scan(const Rel *rel);
extern bool may_be_copied(const Rel *rel);

/*
 * Does a risky conjunct wait until a row has a partner?  Only a joiner can test it
 * then, so in the weaker models it goes ahead, as it does in SQL.
 */
static inline bool
heeds_guards(const Planner *planner)
{
	return planner->settings.model == MODEL_DSTJ;
}

/*
 * It waits for no more pairs than so many.  Beyond, it is guarded only by what
 * semijoins can find, which excludes the guards that are no equalities.
 */
#define MAX_WAITING_PAIRS 1e7

/* So many pairs for each row of a join's inputs cost no more than another round. */
#define PAIRS_PER_ROW 4

/*
 * May it even take a round to find the rows that have one?  Only then, too, may a
 * rewrite change which rounds a query has.
 */
static inline bool
may_add_rounds(const Planner *planner)
{
	return heeds_guards(planner) && planner->settings.goal == PLAN_FAST;
}

/* totals.c */
extern Rel *merge_totals(Rel *root);

/* wishes.c: how a node is to serve the selections of its several parents */
typedef enum Copies
{
	COPY_NOTHING,
	COPY_NODE, /* each parent gets its own, over the same inputs */
	COPY_JOINS /* and its own of the joins right below */
} Copies;

typedef struct Sharing
{
	Copies copies;

	/* If it is not copied. */
	List *common; /* the safe conjuncts that all have */
	Expr *either; /* an OR that the rest implies for each, or NULL */
} Sharing;

extern Sharing choose_sharing(const Dag *dag, const Rel *rel, const List *wishes);

/* select.c */
extern Rel *push_selections(const Planner *planner, Rel *root);

/* demand.c: what a node's parents want of it */
typedef struct Demand
{
	Bitmapset *columns;
	bool multiplicities; /* does it matter how often a row occurs? */
	Bitmapset *carried;	 /* the input_columns() that its needed targets use */
} Demand;

typedef struct Demands
{
	Dag *dag;
	Heeds *heeds;
	Demand *notes;
} Demands;

extern Demands *find_demands(const Planner *planner, Rel *root);
extern Demand *demand_on(const Demands *demands, const Rel *rel);

/* idle.c */
extern Rel *drop_idle_joins(const Planner *planner, Rel *root, Query **permit);
extern bool is_impossible(const Rel *rel, const Expr *condition);
extern Query *permit_for(const Demands *demands);

/* block.c */
extern Rel *order_joins(const Planner *planner, Rel *root);

/* eager.c */
extern Rel *group_before_joins(Rel *root);

/* cases.c */
extern Rel *split_into_cases(Rel *root);

/* guard.c */
extern Rel *guard_joins(const Planner *planner, Rel *root);

/* estimate.c */
extern double estimate_rows(Rel *rel);
extern double estimate_groups(Rel *rel, const Bitmapset *positions);
extern double estimate_unselected(Rel *rel);

/* selectivity.c */
extern double estimate_join_keys(Rel *join);

/* bounds.c */
extern bool is_taken_to_have_rows(const Rel *rel);
extern int degree_bound(Rel *rel, int max_degree);

/* equijoin.c: a join's condition, taken apart */
typedef struct Equijoin
{
	List *key;		/* of Column */
	List *sides[2]; /* the key's expressions, each over its own side */
	bool nulls_match;
	List *tests;   /* the conjuncts that the key stands for */
	List *residue; /* the others; both are over both sides */
} Equijoin;

extern OpExpr *key_comparison(const Rel *join, Expr *conjunct);
extern Equijoin split_condition(const Rel *join);
extern Equijoin split_unguarded(const Rel *join);
extern Bitmapset *key_positions(const Equijoin *equijoin, int side);

/* What a join needs, weakest first. */
typedef enum JoinMethod
{
	JOIN_BY_LABELS, /* an automaton without registers */
	JOIN_BY_REGISTERS,
	JOIN_BY_TRANSDUCER,
	JOIN_BY_JOINER,
	JOIN_BY_CURSORS /* only under fcm */
} JoinMethod;

extern JoinMethod choose_join_method(const Planner *planner, Rel *join,
									 const Equijoin *equijoin, const Demand *demand);
extern Model method_model(JoinMethod method);

/* leaf.c */
extern void plan_leaves(const Planner *planner, Rel *root);
extern List *wanted_attributes(const Rel *table, const Demand *demand);
extern Stream *table_leaf(Rel *rel, const List *positions);
extern List *attribute_targets(const List *attnums, const List *columns);
extern Query *leaf_query(const Stream *stream, Relation relation);
extern PlannedStmt *plan_with_dependencies(Query *query);
extern void plan_leaf_stream(Stream *stream, const Query *reading);

/* native.c */
typedef struct NativePlan
{
	const Query *query; /* what was planned */
	PlannedStmt *plan;
	bool parallel_safe;
	Bitmapset *columns; /* of the node, that it gives */
} NativePlan;

extern Bitmapset *native_inputs(const Rel *rel, const Bitmapset *columns);
extern const NativePlan *plan_native(Rel *rel, Bitmapset *columns);

/* ranks.c */
extern Rel *limit_unions(Rel *root);
extern Rel *tighten_ranks(Rel *root);
extern Rel *leave_ranks_to_postgres(Rel *root);

#endif /* DSQUERY_OPTIMIZE_PLANNER_H */
