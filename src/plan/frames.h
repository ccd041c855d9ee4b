/*
 * frames.h
 *	  The automata of which counting is made: sets, joins and tallies.
 *
 * A column is known by its address, so a join is on those that both sides have.  A
 * binary digit is true or NULL: an automaton can emit no constant, but it can choose
 * between # and a part of its key.
 */
#ifndef DSQUERY_PLAN_FRAMES_H
#define DSQUERY_PLAN_FRAMES_H

#include "optimize/counting/counting.h"

typedef struct Frame
{
	Stream *stream;
	double degree; /* in how many rows can one value be?  Without variables: all rows */
	List *guesses; /* of Quantity: closed ones, with rows for each of their values */
} Frame;

/* Each of these rows adds so much. */
typedef struct Weighted
{
	Stream *rows;
	int weight;
} Weighted;

typedef struct Tally
{
	const char *purpose;
	List *key;	   /* of Column */
	Stream *keys;  /* rows whose keys get a row even for 0, or NULL */
	List *addends; /* of Weighted */
	Scale scale;
	List *digits; /* of Column */
} Tally;

extern Stream *one_row(void);
extern Var *find_var(const Stream *stream, const Column *column);
extern Stream *pick_columns(Stream *stream, List *columns);
extern Stream *append_digits(Stream *stream, const List *digits, int value);
extern Stream *unite_streams(const List *streams, List *columns, char *purpose);
extern Frame join_frames(Frame left, JoinType type, Frame right, char *purpose);

/* The key and the value of the rows whose key has at most so many. */
extern Stream *keep_if_few(Stream *rows, List *key, Column *value, int most);

/* Rows of a key and the digits of its sum. */
extern Stream *take_tally(Diagrams *diagrams, const Tally *tally);

#endif /* DSQUERY_PLAN_FRAMES_H */
