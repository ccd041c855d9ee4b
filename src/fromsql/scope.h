/*
 * scope.h
 *	  A SELECT while it is translated, and the files that do that, clause by clause.
 *
 * Subqueries are unnested from the top down, as in Neumann, "Improving Unnesting of
 * Complex Queries" (BTW 2025).  A correlated one begins with the distinct values of the
 * outer columns that it uses, as if those were its first FROM item.  They stay its
 * first columns, the keys, by which it also groups, limits and partitions.  In the end
 * it is joined back by them.
 */
#ifndef DSQUERY_FROMSQL_SCOPE_H
#define DSQUERY_FROMSQL_SCOPE_H

#include "fromsql/level.h"
#include "rel/subquery.h"

/* Until it is grouped or projected, its rows only ever get further columns. */
typedef struct Scope
{
	const Level *level;
	Rel *outer; /* the outer values, or NULL */
	int nkeys;	/* their columns */

	Rel *rel;	   /* the rows so far; NULL for one without columns */
	List *sources; /* for its first columns, the absolute expression or NULL */
	List *order;   /* of SortKey: the order that the rows have in PostgreSQL */
	bool has_items;

	List *pending; /* absolute conjuncts that have not been tested yet */
	List *targets; /* the select list; absolute, but for what is a column already */
} Scope;

/* A finished SELECT.  It has the keys, the visible targets, and what order needs. */
typedef struct Translation
{
	Rel *rel;
	List *order;
} Translation;

/* scope.c */
extern Scope begin_scope(const Level *level, const Scope *outer);
extern Scope nested_scope(const Scope *scope, Rel *rows, const List *vars,
						  OuterValues *values);
extern Rel *scope_rows(Scope *scope);
extern int scope_width(const Scope *scope);
extern void add_sources(Scope *scope, int first, const List *sources);
extern int find_source(const Scope *scope, const void *expr);
extern int as_column(Scope *scope, Expr *value, const char *name);
extern List *shifted_order(const List *order, int offset);

/* select.c.  outer has only outer values, or is NULL. */
extern Translation translate_select(Level *level, const Scope *outer);
extern List *clause_order(Scope *scope, const List *clauses);
extern bool is_plain(const Query *query);
extern RelLimit written_limit(const Query *query);
extern bool has_one_row_at_most(const Query *query);

/* from.c */
extern void add_from_clause(Scope *scope, List *conjuncts);
extern void add_having(Scope *scope, Node *having);
extern bool never_hold(const List *conjuncts);
extern List *conjuncts_of_where(const Level *level);
extern List *conjuncts_of_qual(const Level *level, Node *qual);

/* items.c.  The scope has no item yet, or only outer values if the entry needs them. */
extern void add_entry(Scope *scope, int index);
extern bool runs_for_each_row(const Level *level, const Node *item);

/* expr.c: from an absolute expression to one over the scope's rows */
extern Expr *scope_value(Scope *scope, const void *expr);
extern Expr *guarded_value(Scope *scope, const void *expr, List *guards);
extern Expr *scope_condition(Scope *scope, Expr *expr);
extern Expr *conform(Expr *value, const Column *column);

/* sublink.c */
extern Expr *sublink_value(Scope *scope, const SubLink *link, List *guards,
						   bool truth_only);
extern bool filter_by_sublink(Scope *scope, Expr *conjunct);

/* grouping.c */
extern bool is_grouped(const Query *query);
extern void group_rows(Scope *scope, Node *having);
extern Aggref *in_scope_order(Aggref *call, const Rel *rows, const List *order);

/* setop.c */
extern void add_set_operation(Scope *scope);
extern Rel *unite_bags(const List *inputs);

/* ranking.c.  calls are absolute WindowFuncs. */
extern bool are_rankings(const Scope *scope, const List *calls);
extern void add_rankings(Scope *scope, const List *calls);

/* native.c */
extern Translation native_select(const Level *level);
extern void add_native_entry(Scope *scope, int index, const char *why);
extern void add_window_values(Scope *scope);
extern void compute_targets_natively(Scope *scope, bool sorts, bool limits);

/* simplify.c.  It changes the query in place. */
extern void simplify_query(Query *query, bool rewritten);

/* calls.c.  So does this. */
extern void inline_functions(Query *query);

/* unused.c.  And this. */
extern void drop_unused_columns(Query *query);

/* lift.c.  So do the first two. */
extern void lift_columns(Query *query, bool rewritten);
extern void lift_totals(Query *query);
extern bool needs_its_level(Node *node, void *context);

/* privileges.c */
extern Query *entry_alone(const Level *level, int index);
extern Query *make_permit(Query *query);

#endif /* DSQUERY_FROMSQL_SCOPE_H */
