/*
 * logic.h
 *	  What follows from a tree's conditions, whatever its tables hold.
 */
#ifndef DSQUERY_OPTIMIZE_LOGIC_LOGIC_H
#define DSQUERY_OPTIMIZE_LOGIC_LOGIC_H

#include "rel/dag.h"

/*
 * conjuncts.c: the parts of a condition, in the order in which they are tested.  Any
 * conjunct may be the guard that keeps a later one from failing.
 */
typedef struct Conjuncts
{
	List *safe;	 /* they cannot fail, and so come first */
	List *risky; /* as they were written */
} Conjuncts;

extern Conjuncts sort_conjuncts(const Expr *condition);
extern List *conjuncts_in_order(Conjuncts conjuncts);
extern List *conjuncts_of(const Expr *condition);
extern List *shared_by_all(const List *alternatives);
extern List *take_from_volatile(Conjuncts *conjuncts);
extern List *take_first(List **list, int count);

/* infer.c */
typedef struct Knowledge Knowledge;

extern List *implied_within(const List *conjuncts, const Bitmapset *positions);
extern Knowledge *make_knowledge(const Dag *dag);
extern List *known_of_inputs(Knowledge *knowledge, const Rel *rel);
extern List *infer_across(const List *condition, const List *known,
						  const List *columns);
extern List *infer_from_merged(const List *condition, const List *above,
							   const List *columns);

/* lone.c */
extern Rel *anticipate_lone_values(Rel *root);

/* outer.c */
extern Rel *copy_tree(Rel *root);
extern Rel *reduce_outer_joins(Rel *root);
extern Rel *reduce_outer_join(Rel *join, const List *conjuncts);
extern int always_padded_side(const Rel *join, const List *conjuncts);
extern Rel *unmatched_rows(const Rel *join, int side);
extern Rel *pad_side(const Rel *join, int side, Rel *other);

/* truth.c */
extern Expr *never_false(Expr *test);
extern Expr *never_known(const Expr *test);
extern List *null_operands(const Expr *comparison);

/* Simpler tests, of which any is true just if this one is.  NIL if it knows none. */
extern List *ways_to_be_true(Expr *test);

#endif /* DSQUERY_OPTIMIZE_LOGIC_LOGIC_H */
