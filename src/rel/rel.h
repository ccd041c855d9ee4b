/*
 * rel.h
 *	  The typed tree: algebra with every name resolved.
 *
 * Every node means a bag, as in SQL.  Division, groupings and the set operators without
 * ALL yield no duplicates; elsewhere only a REL_DISTINCT removes them.
 *
 * Expressions are PostgreSQL's, analysed and with collations assigned.  They
 * refer by position (see column_var) to the columns of all the node's inputs, side
 * by side.  A named subexpression that is used twice is one node with two
 * parents, so the tree is really a DAG, and a walk must not be exponential.
 *
 * Code may ask whether a node is of some kind only where "no" is a safe answer for
 * any kind yet to come.  All else is a switch without a default, so that the compiler
 * names each place that must decide about a new one.
 */
#ifndef DSQUERY_REL_REL_H
#define DSQUERY_REL_REL_H

#include "nodes/parsenodes.h"

#include "machine/machine.h"

typedef struct Rel Rel;

/* Each has the payload of its name, or none. */
typedef enum RelKind
{
	/* no input */
	REL_TABLE,
	REL_VALUES,
	REL_KEPT,
	REL_WORKING,

	/* no input, or one */
	REL_NATIVE,

	/* one input */
	REL_SELECT,
	REL_PROJECT,
	REL_RENAME,
	REL_DISTINCT,
	REL_GROUP,
	REL_COUNT,
	REL_LIMIT,
	REL_RANK,

	/* one input, or a start and a step; each of its own types and collations */
	REL_LOOP,

	/* left and right */
	REL_JOIN,
	REL_DIVIDE,

	/*
	 * left and right, of the same types and collations, by a REL_PROJECT with casts
	 * where need be.  Their typmods may differ.  The payload is a RelSetOp.
	 */
	REL_UNION,
	REL_INTERSECT,
	REL_DIFFERENCE
} RelKind;

typedef struct RelTable
{
	Oid relid;
	List *attnums; /* of each column */

	/*
	 * NULL to read it as its name would be read.  Otherwise a rewritten query with the
	 * relation as its first entry, and neither targets nor conditions.
	 */
	Query *reading;

	/* The binder leaves these empty. */
	List *quals;		   /* selections; their Vars are attribute numbers */
	struct Sample *sample; /* if it is read in parts */
	struct Stream *leaf;   /* once it has been planned */
} RelTable;

typedef struct RelValues
{
	List *rows; /* each a list of Consts; the same row may occur twice */
} RelValues;

/* The results of earlier runs, for online aggregation. */
typedef struct RelKept
{
	List **runs;
	bool is_set; /* no duplicates are to be removed from those */
	double rows; /* an estimate */
} RelKept;

/* Rows of the nearest loop above.  A node that comes from those is said to vary. */
typedef struct RelWorking
{
	Age age;
	bool is_set;
	int nvalues; /* of a set: so many last columns are not needed to tell rows apart */

	/* Estimates of the loop's start: its rows, and each column's values or NULL. */
	double start_rows;
	const double *start_values;
} RelWorking;

/*
 * With two inputs it means what a Loop does.  With one, E, it is the least solution of
 * t = E(t), where all working rows are t.  If that has extremes, the equation is
 * t = γ keys; extremes (E(t)).  No loop varies with another.
 */
typedef struct RelLoop
{
	LoopKind kind;
	bool is_set;
	List *extremes; /* of Aggref: the min or max of each of its own last columns */
	Expr *count;	/* of a LOOP_REPEAT: a bigint that refers to no column */
	bool in_order;
} RelLoop;

/*
 * The rows of a query that PostgreSQL runs.  If there is an input, the query reads that
 * as NATIVE_INPUT, and its first targets pass the input's columns on.
 */
typedef struct RelNative
{
	Query *query;	  /* rewritten; it has a target for each column, and no other */
	const char *why;  /* what in it the rounds cannot do, as in "window functions" */
	Bitmapset *needs; /* the input's columns that it uses, besides passing them on */
	Bitmapset *transparent; /* those by which rows may as well be selected before */

	struct NativePlan *plan; /* once it has been planned */
} RelNative;

typedef struct RelSelect
{
	Expr *condition;
} RelSelect;

typedef struct RelProject
{
	List *targets; /* they may call set-returning functions, at any depth */
} RelProject;

/* The input under other column names. */
typedef struct RelRename
{
	const char *alias; /* another qualifier, or NULL */
} RelRename;

/* The input without duplicates.  Of equal rows, any may be the one that stays. */
typedef struct RelDistinct
{
	bool pinned; /* must it stay where it is, even if no duplicate would show? */
} RelDistinct;

/*
 * The columns are the groups, then the aggregates.  Expressions around aggregates are
 * a REL_PROJECT above.
 */
typedef struct RelGroup
{
	List *groups;	  /* of a set that one returns, every occurrence counts */
	List *aggregates; /* of Aggref; in direct arguments, Vars refer to the groups */
} RelGroup;

/* n >= bound if modulus is 0, else n % modulus = bound; or, if negated, not so. */
typedef struct CountTest
{
	int bound;
	int modulus;
	bool negated;
} CountTest;

/* The largest bound or modulus: an automaton has a state for each number. */
#define MAX_COUNT 10000

/*
 * A counting quantifier: the groups whose number of rows passes the test.  As in a
 * grouping, each has a row, except the single one that there is if groups is empty.
 */
typedef struct RelCount
{
	List *groups; /* of Var */
	CountTest test;
} RelCount;

/* SQL's LIMIT, for each set of rows that agree on the keys. */
typedef struct RelLimit
{
	List *keys;	  /* positions */
	List *order;  /* of SortKey; rows that it leaves tied may come in any order */
	Expr *offset; /* a bigint that refers to no column, or NULL */
	Expr *count;  /* the same */
	bool with_ties;
	bool is_checked; /* is it an error to use a row that was one of several? */
} RelLimit;

/*
 * The input's columns, and then each row's number among those that agree on the keys.
 */
typedef struct RelRank
{
	List *keys;	 /* positions */
	List *order; /* of SortKey; row_number() may break the ties that it leaves anyhow */
	Numbering numbering;
	Expr *count; /* as a limit's; rows with greater numbers are left out */
} RelRank;

typedef struct RelJoin
{
	JoinType type;	 /* JOIN_INNER, _LEFT, _RIGHT, _FULL, _SEMI or _ANTI */
	Expr *condition; /* NULL for a product; has a natural join's equalities */

	/*
	 * Vars, except that the shared column of a natural outer join may be a cast or a
	 * COALESCE.  Those of a semijoin or an antijoin are of left.
	 */
	List *targets;

	/* The share of all pairs that match, if the join order has estimated it; else 0. */
	Selectivity selectivity;
} RelJoin;

/* The result has the columns of left that are not in the divisor. */
typedef struct RelDivide
{
	/* For each column of right, its namesake in left, of that type and collation. */
	List *divisor;
} RelDivide;

typedef struct RelSetOp
{
	bool all; /* does it count duplicates, as SQL's ALL does? */
} RelSetOp;

struct Rel
{
	RelKind kind;
	List *inputs;  /* of Rel */
	List *columns; /* of Column; names may repeat */

	/* Is reached through as_table() and so on, which check the kind. */
	union
	{
		RelTable table;
		RelValues values;
		RelKept kept;
		RelWorking working;
		RelLoop loop;
		RelNative native;
		RelSelect select;
		RelProject project;
		RelRename rename;
		RelDistinct distinct;
		RelGroup group;
		RelCount count;
		RelLimit limit;
		RelRank rank;
		RelJoin join;
		RelDivide divide;
		RelSetOp set_op;
	} payload;

	const char *spelling; /* the operator as the user wrote it */
	const char *noun;	  /* what kind of thing that is in a formula, or NULL */
	int location;		  /* its byte offset in the query, or -1 */
	const char *name;	  /* what an assignment called it, or NULL */
	bool written; /* a selection or projection that is not part of another operator */
	bool guards;  /* in the twin, what may fail must not be moved into it */

	/* Derived on demand, after which the node must not change. */
	struct Facts *facts[2];	   /* see keys.c */
	struct Estimate *estimate; /* see optimize/estimate.c */
	int degree;				   /* see optimize/bounds.c */
	int8 variation;			   /* see rel_varies() */
};

static inline Rel *
cast_rel(const Rel *rel, RelKind kind)
{
	Assert(rel->kind == kind);
	return (Rel *) rel;
}

#define as_table(rel) (&cast_rel(rel, REL_TABLE)->payload.table)
#define as_values(rel) (&cast_rel(rel, REL_VALUES)->payload.values)
#define as_kept(rel) (&cast_rel(rel, REL_KEPT)->payload.kept)
#define as_working(rel) (&cast_rel(rel, REL_WORKING)->payload.working)
#define as_loop(rel) (&cast_rel(rel, REL_LOOP)->payload.loop)
#define as_native(rel) (&cast_rel(rel, REL_NATIVE)->payload.native)
#define as_select(rel) (&cast_rel(rel, REL_SELECT)->payload.select)
#define as_project(rel) (&cast_rel(rel, REL_PROJECT)->payload.project)
#define as_rename(rel) (&cast_rel(rel, REL_RENAME)->payload.rename)
#define as_distinct(rel) (&cast_rel(rel, REL_DISTINCT)->payload.distinct)
#define as_group(rel) (&cast_rel(rel, REL_GROUP)->payload.group)
#define as_count(rel) (&cast_rel(rel, REL_COUNT)->payload.count)
#define as_limit(rel) (&cast_rel(rel, REL_LIMIT)->payload.limit)
#define as_rank(rel) (&cast_rel(rel, REL_RANK)->payload.rank)
#define as_join(rel) (&cast_rel(rel, REL_JOIN)->payload.join)
#define as_divide(rel) (&cast_rel(rel, REL_DIVIDE)->payload.divide)
#define as_set_op(rel) (AssertMacro(is_set_operator(rel)), &(rel)->payload.set_op)

static inline bool
is_changeable(const Rel *rel)
{
	return !rel->facts[0] && !rel->facts[1] && !rel->estimate && !rel->degree;
}

static inline Rel *
rel_input(const Rel *rel, int input)
{
	return list_nth(rel->inputs, input);
}

static inline void
set_input(Rel *rel, int input, Rel *value)
{
	Assert(is_changeable(rel));
	lfirst(list_nth_cell(rel->inputs, input)) = value;
	rel->variation = 0;
}

static inline bool
is_equation_loop(const Rel *rel)
{
	return rel->kind == REL_LOOP && list_length(rel->inputs) == 1;
}

static inline Rel *
only_input(const Rel *rel)
{
	Assert(list_length(rel->inputs) == 1);
	return linitial(rel->inputs);
}

static inline Rel *
left_input(const Rel *rel)
{
	Assert(list_length(rel->inputs) == 2);
	return linitial(rel->inputs);
}

static inline Rel *
right_input(const Rel *rel)
{
	Assert(list_length(rel->inputs) == 2);
	return lsecond(rel->inputs);
}

/* What an expression is to the node that evaluates it. */
typedef enum ExprRole
{
	ROLE_CONDITION = 1 << 0,
	ROLE_TARGET = 1 << 1,
	ROLE_GROUP = 1 << 2,
	ROLE_AGGREGATE = 1 << 3,
	ROLE_BOUND = 1 << 4, /* of a limit, a ranking or a loop */
	ROLE_ANY = ~0
} ExprRole;

/* rel.c */
extern Rel *make_rel(RelKind kind, List *inputs, List *columns);
extern Rel *make_values(List *columns, List *rows);
extern Rel *make_empty_row(void);
extern Rel *make_project(Rel *input, List *targets, List *columns);
extern void add_target(Rel *project, Expr *target, Column *column);
extern Rel *keep_columns(Rel *input, const List *positions);
extern Rel *make_select(Rel *input, Expr *condition);
extern Rel *select_all_of(Rel *input, List *conjuncts);
extern Rel *make_distinct(Rel *input);
extern Rel *make_join(Rel *left, JoinType type, Rel *right, Expr *condition);
extern Rel *make_group(Rel *input, List *groups, List *aggregates, List *columns);
extern Rel *count_groups(Rel *input, List *groups, const List *columns, Var *counted);
extern Rel *make_set_op(RelKind kind, bool all, Rel *left, Rel *right, List *columns);
extern Rel *make_limit(Rel *input, RelLimit limit);
extern Rel *make_rank(Rel *input, RelRank rank, const char *name);
extern Expr *make_bigint(int64 value);
extern Rel *make_first(Rel *input, List *keys, List *order);
extern Rel *append_columns(Rel *input, List *exprs, const char *name);
extern Rel *copy_rel(const Rel *rel, List *inputs);
extern Rel *copy_location(Rel *rel, const Rel *origin);
extern const char *rel_noun(const Rel *rel);
extern const char *alias_of(const Rel *rel);
extern List *table_quals(const Rel *table, const List *conditions);
extern List *table_attnums(const Rel *table, const List *positions);

/* inputs.c */
extern List *input_columns(const Rel *rel);
extern int input_offset(const Rel *rel, int input);
extern Bitmapset *input_positions(const Rel *rel, int input);
extern Bitmapset *positions_in_input(const Rel *rel, const Bitmapset *positions,
									 int input);
extern void *over_input(const Rel *rel, const void *expr, int input);
extern int side_of(const Rel *join, const void *expr);
extern bool spans_sides(const Rel *join, const OpExpr *op);
extern bool rel_varies(const Rel *rel);
extern bool keeps_rows_whole(const Rel *rel);
extern bool is_row_by_row(const Rel *rel);
extern bool maps_rows(const Rel *rel);
extern bool is_set_operator(const Rel *rel);
extern bool is_bag_union(const Rel *rel);
extern bool emits_pairs(const Rel *rel);
extern bool keeps_unmatched(const Rel *join, int side);
extern bool is_padded(const Rel *join, int side);

/* expressions.c */
extern List *rel_expressions(const Rel *rel, int roles);
extern List *rel_conjuncts(const Rel *rel);
extern List *rel_outputs(const Rel *rel);
extern List *quotient_positions(const Rel *rel);
extern WindowFunc *numbering_call(Numbering numbering);
extern Bitmapset *ranked_positions(const RelRank *rank);
extern bool keeps_one_row(const RelLimit *limit);
extern bool rel_is_volatile(const Rel *rel);

#endif /* DSQUERY_REL_REL_H */
