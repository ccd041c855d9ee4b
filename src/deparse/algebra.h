/*
 * algebra.h
 *	  Algebra for people to read, as the files that write it see one another.
 *
 * Each node of the typed tree becomes a Phrase: a text, and how the node's columns
 * follow from the columns that the text has.  So a projection is written only when
 * something depends on it, and most never are.
 */
#ifndef DSQUERY_DEPARSE_ALGEBRA_H
#define DSQUERY_DEPARSE_ALGEBRA_H

#include "machine/machine.h"
#include "rel/heed.h"

typedef enum Sign
{
	SIGN_SELECT,
	SIGN_PROJECT,
	SIGN_RENAME,
	SIGN_GROUP,
	SIGN_SORT,
	SIGN_DISTINCT,
	SIGN_PRODUCT,
	SIGN_JOIN,
	SIGN_LEFT_JOIN,
	SIGN_RIGHT_JOIN,
	SIGN_FULL_JOIN,
	SIGN_SEMIJOIN,
	SIGN_ANTIJOIN,
	SIGN_DIVIDE,
	SIGN_INTERSECT,
	SIGN_UNION,
	SIGN_DIFFERENCE,
	SIGN_ARROW
} Sign;

/* The outermost operator of a text, loosest first. */
typedef enum Tightness
{
	TIGHT_LIMIT,
	TIGHT_UNION,
	TIGHT_INTERSECT,
	TIGHT_JOIN,
	TIGHT_PREFIX,
	TIGHT_ATOM
} Tightness;

/* A column of a text, as the binder will see it. */
typedef struct Caption
{
	const char *name;
	List *qualifiers; /* of String */
	bool anonymous;	  /* headed as in SQL, which division does not match */
} Caption;

typedef struct Phrase
{
	const char *text;
	Tightness tightness;
	List *captions;
	List *order; /* of SortKey, by caption, if the text ends with a sorting */

	/* For each of the text's rows the node has one, with these values over it. */
	Rel *rel;
	List *values;
} Phrase;

/*
 * Among the values, a Param of the first kind is a scalar subquery, and its paramid a
 * place in Author.subqueries.  One of the second is a column of the joins that it
 * stands for, and cannot be written by itself.
 */
#define PARAM_SUBQUERY PARAM_EXEC
#define PARAM_SUBQUERY_PART PARAM_SUBLINK

typedef struct Author
{
	bool bags;		 /* is the text for bag { }? */
	bool braces;	 /* are all subscripts in braces, which leaves nothing to guess? */
	bool joins_only; /* must scalar subqueries stay joins? */

	/* Either spoils the text. */
	bool lost_duplicates; /* would it mean something else outside bag { }? */
	bool split_subquery;  /* did it need a PARAM_SUBQUERY_PART? */

	Dag *dag;
	Heeds *heeds;
	List **names;	   /* for each node, what its columns end up being called */
	Phrase **shared;   /* for each node that has been assigned */
	const Rel *result; /* the root, if it has just the result's columns */

	StringInfo assignments;
	List *subqueries;	  /* of C strings */
	List *relation_names; /* of String: those that are taken */
	List *column_names;	  /* the same, of computed columns */
} Author;

/* algebra.c.  what completes "the algebra cannot express ...". */
extern void refuse_in_algebra(const char *what) __attribute__((noreturn));

/* algebra_operator.c */
extern Phrase phrase_of(Author *author, Rel *rel);
extern Phrase operator_phrase(Author *author, Rel *rel);
extern void *over_values(const void *expr, const List *values);
extern Phrase without_duplicates(Author *author, Phrase phrase);
extern char *assignment_name(Author *author, const Rel *rel);

/* algebra_loop.c */
extern Phrase loop_phrase(Author *author, Rel *rel);

/* algebra_join.c */
extern Rel *with_filters_lifted(Rel *root);
extern Phrase join_phrase(Author *author, Rel *rel);

/* algebra_subquery.c.  The first two set *phrase if the join is part of such a one. */
extern bool as_scalar_subquery(Author *author, const Rel *join, Phrase *phrase);
extern bool as_not_in(Author *author, const Rel *join, Phrase *phrase);
extern Node *with_subqueries(Node *expr);

/* algebra_leaf.c */
extern Phrase table_phrase(Rel *rel);
extern Phrase values_phrase(Author *author, Rel *rel);

/* algebra_limit.c */
extern Phrase sorted(Author *author, Phrase input, const List *order);
extern bool is_sorted(const Phrase *phrase, const List *order);
extern Rel *with_limit_last(Rel *root, List *order);
extern Phrase limit_phrase(Author *author, Rel *rel);
extern Phrase rank_phrase(Author *author, Rel *rel);

/* algebra_scalar.c.  With qualify, even unambiguous columns are qualified. */
extern char *readable_text(Author *author, const Expr *expr, const List *captions,
						   bool qualify);

/* algebra_scalar.c.  In the text, $n is the nth column that the expression uses. */
extern bool can_be_written_as(const Expr *expr, const char *text);

/* algebra_phrase.c: words */
extern const char *sign_text(const Author *author, Sign sign);
extern const char *quote_name(const char *name);
extern Caption *make_caption(const char *name, List *qualifiers);
extern char *reference_by_name(const List *captions, int position, bool qualify);
extern char *reference_to(const List *captions, int position, bool qualify);
extern char *comma_list(const List *texts);

/* algebra_phrase.c: operators */
extern Phrase prefixed(const Author *author, Sign sign, const char *subscript,
					   Phrase input);
extern Phrase infixed(const Author *author, Phrase left, Sign sign,
					  const char *subscript, Phrase right);
extern Phrase aliased(const Author *author, Phrase input, const char *alias);
extern Phrase renamed(const Author *author, Phrase input);
extern Phrase grouped(const Author *author, Phrase input, const List *items,
					  int ngroups);
extern bool has_distinct_names(const Phrase *phrase);

/* algebra_project.c */
extern List *wished_names(const Author *author, const Rel *rel);
extern bool may_lose_duplicates(const Author *author, Rel *rel);
extern void note_removal(Author *author, Rel *rel);
extern char *item_text(Author *author, const Expr *value, const char *name,
					   const List *input, List **output);
extern char *computed_item(Author *author, const Expr *value, const char *wish,
						   const List *input, List **output);
extern Phrase narrowed(Author *author, Phrase phrase, bool all);
extern Phrase repeatable(Author *author, Phrase phrase);
extern Phrase settled(Author *author, Phrase phrase);
extern Phrase settled_for(Author *author, const Rel *reader, Phrase phrase);
extern Phrase materialized(Author *author, Phrase phrase);
extern Phrase projected(Author *author, Phrase phrase, const List *names);
extern bool is_exact(const Phrase *phrase, const List *names);
extern Phrase exactly(Author *author, Phrase phrase, const List *names);

#endif /* DSQUERY_DEPARSE_ALGEBRA_H */
