/*
 * level.h
 *	  What is known of each SELECT of a statement before any is translated.
 *
 * A Var means different things at different depths.  So the translation works on
 * absolute expressions, in which each range table entry of the statement has a number
 * of its own, and no Var refers to a join.  Their SubLinks keep the original queries.
 */
#ifndef DSQUERY_FROMSQL_LEVEL_H
#define DSQUERY_FROMSQL_LEVEL_H

#include "rel/rel.h"

/* What holds of a SELECT, or of anything within it. */
typedef struct Traits
{
	bool can_fail;
	bool can_raise; /* an error, be it for all rows alike */
	bool is_volatile;
	bool may_be_endless; /* unless its reader stops */
	bool is_endless;	 /* for sure, or all but */
	bool recollates;	 /* see may_be_recollated() */
	int outermost_cte;	/* the least depth at which a WITH query that it reads stands */
	int outermost_loop; /* the same for a recursive one from within; or INT_MAX */
	double size;		/* the SELECTs and FROM items to translate */
} Traits;

typedef struct Level
{
	Query *query;
	struct Level *parent;
	const CommonTableExpr *cte; /* that it defines, or NULL */
	bool rewritten;
	int depth;
	int base; /* entry n has the absolute number base + n */

	List *children; /* of Level, for all queries directly within */
	List *own;		/* the Vars of its entries that are used, at any depth */
	List *free;		/* those of outer levels that it uses */
	Traits traits;
	const char *why; /* unless NULL, what leaves all of it to PostgreSQL */

	struct Translation *shared; /* of an uncorrelated WITH query, once it is needed */
} Level;

static inline bool
level_recurs(const Level *level)
{
	return level->cte && level->cte->cterecursive;
}

/* level.c */
extern Level *survey_statement(Query *query, bool rewritten);
extern Level *child_level(const Level *level, const Node *query);
extern Level *cte_level(const Level *level, const RangeTblEntry *entry);
extern Level *entry_level(const Level *level, const RangeTblEntry *entry);
extern Traits entry_traits(const Level *level, const RangeTblEntry *entry);
extern RangeTblEntry *entry_of(const Level *level, const Var *var);
extern void *absolute(const Level *level, const void *expr);
extern Node *entry_arguments(const RangeTblEntry *entry);
extern List *used_columns(const Level *level, int index);

/* level.c.  The Vars, each once, that an absolute expression or a FROM item needs. */
extern List *vars_needed(const Level *level, const void *expr);
extern List *item_needs(const Level *level, const Node *item);
extern List *without_vars_of(const Level *level, List *vars, const Node *item);

/* support.c.  The level's children have been judged. */
extern const char *why_native(const Level *level);

/* support.c */
extern List *outer_operands(Node *test);

/* stored.c */
extern Query *without_stored_parts(Query *query);

#endif /* DSQUERY_FROMSQL_LEVEL_H */
