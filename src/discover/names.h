/*
 * names.h
 *	  What the names of tables and columns suggest.
 */
#ifndef DSQUERY_DISCOVER_NAMES_H
#define DSQUERY_DISCOVER_NAMES_H

#include "nodes/pg_list.h"

/* The fewest letters that are taken for a word. */
#define MIN_STEM 3

static inline bool
begins_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

static inline bool
ends_with(const char *text, const char *end)
{
	size_t length = strlen(text);

	return length >= strlen(end) && strcmp(text + length - strlen(end), end) == 0;
}

static inline bool
is_digit(char c)
{
	return c >= '0' && c <= '9';
}

/* What a column's name says that it holds. */
typedef enum Sense
{
	SENSE_NONE,	   /* c7 */
	SENSE_PLAIN,   /* title */
	SENSE_PLURAL,  /* likes */
	SENSE_MEASURE, /* quantity */
	SENSE_NUMBER,  /* invoice_no */
	SENSE_KEY	   /* customer_id, created_by */
} Sense;

/* Without what only marks it as a key or a table: "tblOrderLines" is order and lin. */
typedef struct Words
{
	List *stems;	 /* of its words, as C strings */
	char *joined;	 /* the stem of them all as one word */
	char *bare;		 /* "cust" for cmcust beside cmname and cmcity; mostly NULL */
	uint64 pairs;	 /* a bit for each two letters in a row of joined */
	uint64 initials; /* a bit for the first letter of each stem */
	uint64 spelling; /* a hash of a column's whole name */
	uint64 tail;	 /* ... and of what follows its first underscore, or else 0 */
	Sense sense;
	bool has_meaning;
	bool is_reference;	 /* "ref" says so, whereas an "id" may come from elsewhere */
	bool is_foreign_key; /* "fk" leaves no doubt */
	bool is_kin; /* does it stand for another row of its kind, as "parent" does? */

	/* From 0 to 1: is it a table of people, or a part that they play? */
	double personal;
	bool is_staff; /* if so, of those who run the business */
} Words;

/* names.c */
extern Words *read_table_name(const char *text);

/* Words for each of a table's Columns. */
extern List *read_column_names(const List *columns);

/* likeness.c */
#define LIKE_ITS_END 0.75

extern double compare_words(const Words *reference, const Words *target);

/*
 * From 0 to 1: does a reference of that name mean the target?  It can only if one
 * contains the other, or words of theirs begin alike, which most pairs fail at a
 * glance.
 */
static inline double
name_likeness(const Words *reference, const Words *target)
{
	uint64 common = reference->pairs & target->pairs;
	bool may_contain =
		common != 0 && (common == reference->pairs || common == target->pairs);

	if (!may_contain && (reference->initials & target->initials) == 0)
		return 0;
	return compare_words(reference, target);
}

extern bool name_extends(const Words *longer, const Words *shorter);
extern bool names_begin_alike(const Words *a, const Words *b);

#endif /* DSQUERY_DISCOVER_NAMES_H */
