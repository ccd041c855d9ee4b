/*
 * views.h
 *	  Assignments, and the cycles among them that become loops.
 *
 * views.c binds an assignment when it is first used.  If it is in a cycle, loops.c
 * first binds all of that.
 */
#ifndef DSQUERY_BIND_VIEWS_H
#define DSQUERY_BIND_VIEWS_H

#include "bind/binder.h"

/* Assignments that all use one another, of which not all are plain; or an iteration. */
typedef struct Cycle
{
	List *members; /* of View: those that are recursive, or the one that iterates */
	List *helpers; /* the plain ones */
	bool is_begun;
} Cycle;

typedef struct View
{
	const Statement *definition;
	Cycle *cycle; /* or NULL */
	bool binding;

	/* If the name is assigned again, that holds from the end of its statement on. */
	struct View *earlier;
	bool has_later;
	int since;

	/* While its cycle is being bound, a member's is a REL_WORKING: its stand-in. */
	Operand bound;
} View;

/* views.c.  The first is NULL for what is no view's name. */
extern View *view_named(Binder *binder, const Algebra *algebra);
extern void set_view(View *view, Operand bound);

/* cycles.c */
extern void find_cycles(Binder *binder);

/* cycles.c.  The term without what needs a view of the cycle that is not bound yet. */
extern const Algebra *bindable_part(Binder *binder, const Cycle *cycle,
									const Algebra *term);

/* loops.c */
extern void bind_cycle(Binder *binder, Cycle *cycle);

/* equation.c.  The grouping that may end a definition, if it has one; or NULL. */
extern const Rel *outermost_grouping(const Rel *definition);

/* equation.c.  Each member has its stand-in, and a definition with the same columns. */
extern void solve_equations(Binder *binder, const List *members, List *definitions);

#endif /* DSQUERY_BIND_VIEWS_H */
