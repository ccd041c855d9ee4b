/*
 * rel.h
 *	  The typed tree: algebra with every name resolved.
 *
 * Every node means a bag, as in SQL.  The set operators, division and groupings
 * yield no duplicates; elsewhere only a REL_DISTINCT removes them.
 *
 * Expressions are PostgreSQL's, analysed and with collations assigned.  They
 * refer by position (see column_var) to the columns of left, followed by those
 * of right.  A named subexpression that is used twice is one node with two
 * parents, so the tree is really a DAG, and a walk must not be exponential.
 */
#ifndef DSQUERY_REL_REL_H
#define DSQUERY_REL_REL_H

#include "machine/column.h"

typedef enum RelKind
{
	/* relid; attnums gives the attribute number of each column */
	REL_TABLE,

	/* rows, each a list of Consts; the same row may occur twice */
	REL_VALUES,

	/* the rows of left that satisfy condition */
	REL_SELECT,

	/* targets over left; they may call set-returning functions, at any depth */
	REL_PROJECT,

	/* left under other column names and, if alias is set, another qualifier */
	REL_RENAME,

	/*
	 * left and right under jointype: JOIN_INNER, _LEFT, _RIGHT, _FULL, _SEMI or
	 * _ANTI.  condition is NULL for a product; a natural join has its
	 * equalities there.  targets give the columns: Vars, except that the shared
	 * column of a natural outer join may be a cast or a COALESCE.  A semijoin or
	 * antijoin yields the columns of left.
	 */
	REL_JOIN,

	/*
	 * left and right have the same types and collations, by a REL_PROJECT with
	 * casts where need be.  Their typmods may differ.  The result is a set, but for
	 * a union with all, which only lower_to_sql() makes.
	 */
	REL_UNION,
	REL_INTERSECT,
	REL_DIFFERENCE,

	/*
	 * divisor gives, for each column of right, the position of its namesake in
	 * left, of the same type and collation.  The result is left's other columns.
	 */
	REL_DIVIDE,

	/*
	 * groups, then aggregates (Aggrefs), over left.  Expressions around
	 * aggregates are a REL_PROJECT above.  Groups may call set-returning
	 * functions, and then every occurrence counts.  In an aggregate's direct
	 * arguments, Vars refer to the groups.
	 */
	REL_GROUP,

	/*
	 * A counting quantifier: those values of groups (Vars) whose number of rows in
	 * left passes count.  As in REL_GROUP, a group has at least one row,
	 * except the single group that there is if groups is empty.
	 */
	REL_COUNT,

	/* left without duplicates; of equal rows, any may be the one that stays */
	REL_DISTINCT,

	/* The results of the runs in *kept, for online aggregation. */
	REL_KEPT
} RelKind;

/* n >= bound if modulus is 0, else n % modulus = bound; or, if negated, not so. */
typedef struct CountTest
{
	int bound;
	int modulus;
	bool negated;
} CountTest;

/* The largest bound or modulus: an automaton has a state for each number. */
#define MAX_COUNT 10000

typedef struct Rel
{
	RelKind kind;
	List *columns;		  /* of Column; names may repeat */
	const char *spelling; /* the operator as the user wrote it */
	int location;		  /* its byte offset in the query, or -1 */
	const char *name;	  /* what an assignment called it, or NULL */

	struct Rel *left;
	struct Rel *right;

	Oid relid;
	List *attnums;
	List *rows;
	const char *alias;
	JoinType jointype;
	Expr *condition;
	List *targets;
	List *divisor;
	List *groups;
	List *aggregates;
	CountTest count;
	bool written; /* a selection or projection that is not part of another operator */

	/* The binder leaves the rest empty. */
	bool all;			 /* of a union: does it keep duplicates? */
	bool pinned;		 /* of a REL_DISTINCT: it is the round of the operator below */
	bool guards;		 /* in the twin, what may fail must not be moved into it */
	List *quals;		 /* of a table: selections; Vars are attribute numbers */
	struct Stream *leaf; /* of a table, once it has been planned */
	struct Sample *sample; /* of a table that is read in parts */
	List **kept;
	bool kept_is_set;		/* no duplicates are to be removed from those */
	double estimate;		/* of rows, or 0 if none has been made */
	struct Domain *domains; /* see plan/estimate.c */
	int degree;				/* likewise */
	struct Facts *facts[2]; /* see keys.c */
} Rel;

extern Rel *make_rel(RelKind kind, Rel *left, Rel *right, List *columns);
extern Rel *make_project(Rel *input, List *targets, List *columns);
extern Rel *keep_columns(Rel *input, const List *positions);
extern Rel *make_select(Rel *input, Expr *condition);
extern Rel *make_distinct(Rel *input);
extern Rel *make_join(Rel *left, JoinType type, Rel *right, Expr *condition);
extern Rel *copy_location(Rel *rel, const Rel *origin);
extern bool emits_pairs(const Rel *rel);
extern List *input_columns(const Rel *rel);
extern List *quotient_positions(const Rel *rel);
extern List *group_outputs(const Rel *rel);
extern List *table_quals(const Rel *table, const List *conditions);
extern List *table_attnums(const Rel *table, const List *positions);

#endif /* DSQUERY_REL_REL_H */
