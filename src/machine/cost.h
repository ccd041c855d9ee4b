/*
 * cost.h
 *	  What the steps of a round cost, in the units of PostgreSQL's planner.
 *
 * The optimizer asks with estimates, and the executor with real sizes.  A cost is the
 * work of all processes together.
 */
#ifndef DSQUERY_MACHINE_COST_H
#define DSQUERY_MACHINE_COST_H

#include "machine/machine.h"

/* An operator, or a test by a sieve, for one row of a batch. */
#define BATCHED_OPERATOR (0.3 * cpu_operator_cost)

/* A row that goes from us to PostgreSQL's executor, or the other way. */
#define HANDED_ROW (0.7 * cpu_tuple_cost)

/* Of two rows, by their types' comparators. */
#define COMPARISON (2 * cpu_operator_cost)

/* Of a loop that does not count them.  PostgreSQL's planner assumes the same. */
#define ASSUMED_ITERATIONS 10

typedef struct TableSize
{
	double pages;
	double tuples;
} TableSize;

/* So many rows of so many bytes each. */
typedef struct Traffic
{
	double rows;
	int width;
} Traffic;

/* Zeros unless it is a table with pages of its own. */
extern TableSize estimate_table_size(Oid relid);
extern Selectivity share_of_assumed_size(Oid relid);
extern int column_width(const Column *column);

/* Is it the first column of a B-tree that has all the table's rows? */
extern bool attribute_leads_index(Oid relid, int attnum);

/* Reading all of a table, of which the column cache serves that share. */
extern Cost scan_cost(double pages, double tuples, double cached);

/* Putting values that a scan has come to into the column cache. */
extern Cost fill_cost(double nvalues, bool by_value, double bytes);

/* ... and getting to those in their tuples, which the scan might have left alone. */
extern Cost stepping_cost(double nattributes);

/* Reading only the matches of some keys, by an index.  pages are the whole table's. */
extern Cost probe_cost(double nkeys, double nmatches, double pages);

/* The parts of that: the searches, and reading what they find. */
extern Cost descent_cost(double nkeys);
extern Cost fetch_cost(double nvisits, double nmatches, double pages);

/* Finding the distinct keys among so many pairs. */
extern Cost listing_cost(double npairs);

/* Starting workers, by the settings that say when PostgreSQL would. */
extern Cost workers_cost(void);

/* How many times sooner work is done that the leader and so many workers share. */
extern double parallel_speedup(int nworkers);

/* Has it no volatile function, and none that is declared to be dear? */
extern bool is_repeatable_expr(Node *expr);

/* Reading a leaf as it was planned. */
extern Cost leaf_cost(const Leaf *leaf);

extern Cost sieve_cost(double rows);
extern Cost shuffle_cost(Traffic pairs);
extern Cost emit_cost(Traffic rows);

/* Is the label that is mapped first so small that each process should hold it all? */
extern bool is_worth_replicating(double nfirst, double nsecond, int nprocesses);

/* ... or that its keys should sieve the other? */
extern bool is_worth_sieving(double nfirst, double nsecond);

/* Bringing two labels' pairs together, and looking at so many with equal keys. */
extern Cost match_cost(Traffic first, Traffic second, bool replicated, double nmatches);

extern Cost fold_cost(Traffic pairs, double nkeys, int naggregates);
extern Cost sort_cost(Traffic rows, bool by_radix);

/* expr_cost.c.  For one row.  Also takes a List, and leaves subplans out. */
typedef struct ExprCost
{
	Cost batched;
	Cost native;			/* in PostgreSQL's executor, without aggregates */
	Cost native_aggregates; /* for each of their rows */
} ExprCost;

extern ExprCost expr_cost(const void *expr);

#endif /* DSQUERY_MACHINE_COST_H */
