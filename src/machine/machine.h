/*
 * machine.h
 *	  The models of Neven, Schweikardt, Servais and Tan (ICDT 2015), as data.
 *
 * A Program is a graph.  Its edges are Streams, bags of typed rows.  A Mapper
 * turns each row of a stream into a pair <key : label(value)>, and a Reducer
 * turns the bag of each key's values into rows of new streams.  The executor
 * runs these structures and ds_explain prints them; neither knows which
 * operator of the algebra, if any, they were built for.
 *
 * Columns are numbered from 0.  Expressions are PostgreSQL's, with the Vars
 * that column_var() makes, and are ready for ExecInitExpr (that is, they have
 * been through prepare_expr).  NULL plays the part of the paper's #: as
 * a key and in a register test, it equals itself.
 */
#ifndef DSQUERY_MACHINE_MACHINE_H
#define DSQUERY_MACHINE_MACHINE_H

#include "lib/stringinfo.h"
#include "nodes/params.h"
#include "nodes/parsenodes.h"
#include "nodes/plannodes.h"

#include "machine/column.h"
#include "machine/prepare.h"
#include "machine/sample.h"

typedef struct Reducer Reducer;
typedef struct Loop Loop;

/* ---------------------------------------------------------------- streams */

/*
 * A relation of the database, as PostgreSQL's planner would read it.  The plan
 * carries the privileges to check and the row security to apply.
 */
typedef struct Leaf
{
	Oid relid;
	List *attnums; /* the relation's columns that the stream has */
	List *quals;   /* selections; their Vars are attribute numbers */
	PlannedStmt *plan;
	List *outputs;	/* where the plan's rows have those columns */
	Sample *sample; /* or NULL for all rows */
	char *why;		/* if the plan does more than read: what the rounds cannot do */

	/* Of a native stream with an input: may the leader run it in parallel mode? */
	bool parallel_safe;

	/*
	 * Plans like that one, for the first rows in the order of an index, if only those
	 * may matter.  Unless they suffice, there is one, whose Limit has ties and any
	 * count.
	 */
	List *ends;
	bool ends_suffice;

	/* As in a RelTable, or what a native plan was made of.  A copy does not have it. */
	const Query *reading;

	/* From open_program() to close_leaves(). */
	struct QueryDesc *started;
	List *started_ends;
} Leaf;

typedef enum StreamKind
{
	STREAM_LEAF,	/* the rows of leaf */
	STREAM_NATIVE,	/* see NATIVE_INPUT */
	STREAM_VALUES,	/* exprs is a list of rows, each a list of expressions */
	STREAM_FILTER,	/* the rows of input that pass all exprs, tried in order */
	STREAM_PROJECT, /* exprs over input; see below */
	STREAM_OUTPUT,	/* what reducer emits */
	STREAM_CELLS,	/* see CellColumn */
	STREAM_KEPT,	/* the results of the earlier runs in *kept */
	STREAM_LOOP,	/* what loop yields */
	STREAM_WORKING	/* the rows of that age, of the loop whose steps read it */
} StreamKind;

/* Which of a loop's rows an iteration reads. */
typedef enum Age
{
	AGE_NEW, /* those that the last one added */
	AGE_OLD, /* those that were there before */
	AGE_ALL
} Age;

/*
 * STREAM_NATIVE has the rows of a plan that PostgreSQL's executor runs.  Its leaf has
 * no relid, attnums or quals.  If it has an input, the plan reads all of that as a
 * named tuplestore.
 */
#define NATIVE_INPUT "input"

/*
 * STREAM_CELLS has a row for each value of its input that is not NULL, where exprs
 * convert each column to one type.  Repeats may be left out.  So there are also rows
 * that count a column's cells.  Columns are numbered from first_cell on.
 */
typedef enum CellColumn
{
	CELL_VALUE,	  /* NULL in a count */
	CELL_COUNTED, /* in a count the column's number, else -1 */
	CELL_SOURCE,  /* the column's number */
	CELL_COUNT,	  /* 0 with a value */
	CELL_COLUMNS
} CellColumn;

/*
 * Filters and projections are the part of a mapper that precedes its pattern.
 * An expression of a projection may be, at its top only, a call that returns a
 * set; several of them advance in lockstep, as in SQL.
 *
 * A stream with several readers is computed once.
 */
typedef struct Stream
{
	StreamKind kind;
	char *name;	   /* for display; may be NULL for a filter or projection */
	List *columns; /* of Column */
	double rows;   /* an estimate */

	Leaf *leaf;
	struct Stream *input;
	List *exprs;
	Reducer *reducer;
	int first_cell;
	List **kept; /* of Run */
	Loop *loop;
	Age age;

	bool varies; /* does it come from a working stream, anew in each iteration? */

	/* set by program_finish() */
	int id; /* position in Program.streams */
	int nreaders;
} Stream;

/* Is it a plan of PostgreSQL's that reads another stream? */
static inline bool
stream_is_fed(const Stream *stream)
{
	return stream->kind == STREAM_NATIVE && stream->input != NULL;
}

/* ---------------------------------------------------------------- mappers */

/* One pattern of a generic mapper (section 3). */
typedef struct Mapper
{
	Stream *input;
	int label;			 /* position in Reducer.labels */
	List *key;			 /* columns of input, of the reducer's key types */
	List *value;		 /* columns of input, of the label's types */
	bool skip_null_keys; /* emit nothing if any part of the key is NULL */
} Mapper;

/* A symbol of the alphabet, and what the values that bear it look like. */
typedef struct Label
{
	char *name;
	List *columns; /* of Column */
} Label;

/* ----------------------------------------------------- transition systems */

typedef enum TermKind
{
	TERM_KEY,	   /* column index of the key */
	TERM_VALUE,	   /* column index of the value being read */
	TERM_REGISTER, /* register number index */
	TERM_FAMILY,   /* column index of a value held in family; only in an Emit */
	TERM_EMPTY	   /* # */
} TermKind;

typedef struct Term
{
	TermKind kind;
	int index;
	int family;
} Term;

/*
 * Registers enough for `capacity` whole values of one label.  Theorem 20 uses
 * them to hold a key's facts.  One value too many is an error.
 */
typedef struct Family
{
	char *name;
	int label;
	int capacity;
} Family;

typedef enum TestKind
{
	TEST_EQUAL, /* left = right; both of one type, unless one is # */
	TEST_DIFFER,
	TEST_HELD, /* the value being read is already in family */
	TEST_NOT_HELD
} TestKind;

typedef struct Test
{
	TestKind kind;
	Term left;
	Term right;
	int family;
} Test;

/* register := source */
typedef struct Assignment
{
	int target;
	Term source;
} Assignment;

/*
 * A row for one of the reducer's outputs.  If terms name families, there is a
 * row for each combination of the values that those hold.
 */
typedef struct Emit
{
	int output;	 /* position in Reducer.outputs */
	List *terms; /* of Term */
} Emit;

#define NO_FAMILY (-1)

/*
 * The paper's delta is exponential as a table, so it is held as guarded rules.
 * The first rule that fits applies.  If none does, nothing changes.  Tests,
 * emits and the sources of assignments all see the registers as they were
 * before the rule.
 */
typedef struct Rule
{
	int from;
	int label;
	List *tests; /* of Test; all must hold */
	int to;
	List *assignments; /* of Assignment */
	int hold;		   /* the family that takes the value, or NO_FAMILY */
	List *emits;	   /* of Emit: mu; only in a transducer's second pass */
} Rule;

/* Definition 1.  A run starts in state 0, with every register empty. */
typedef struct TransitionSystem
{
	List *states;	 /* their names, as C strings */
	List *registers; /* of Column */
	List *families;	 /* of Family */
	List *rules;	 /* of Rule */
} TransitionSystem;

#define MAX_STATES PG_UINT16_MAX

/* --------------------------------------------------------------- reducers */

/* One line of rho_out.  Every line that fits the last configuration emits. */
typedef struct Final
{
	int state;
	List *tests; /* of Test, on the key and registers */
	Emit emit;
} Final;

/* Definition 2: one pass, and then output from the last configuration. */
typedef struct Automaton
{
	TransitionSystem system;
	List *finals; /* of Final */
} Automaton;

/*
 * Definition 10.  The first pass sees labels only, so its rules have nothing
 * but from, label and to.  The second starts in the state where the first
 * ended.  In an Emit, the key is the one that came with the value, which
 * matters where equal values can be told apart (1.0 and 1.00).
 */
typedef struct Transducer
{
	List *first_pass; /* of Rule, over system.states */
	TransitionSystem system;
} Transducer;

typedef enum Keep
{
	KEEP_NONE,
	KEEP_MATCHED,  /* once, each value that has a partner */
	KEEP_UNMATCHED /* each value that has none */
} Keep;

/*
 * Section 6.  The reducer has two labels.  Partners are seen as one row: the
 * key and value of label 0, then the key and value of label 1.  A value that
 * is kept on its own has NULLs for the other half.
 */
typedef struct Joiner
{
	List *conditions; /* what partners must satisfy besides the key */
	bool nulls_match; /* may keys that contain a NULL have partners? */
	bool emit_pairs;  /* emit a row for each two partners? */
	Keep keep[2];

	/* May a mapper drop the label's repeated pairs, which the join would multiply? */
	bool drops_repeats[2];
	List *output; /* columns of that row */
} Joiner;

/*
 * The call's arguments and filter are over the key and value of one label, and
 * its direct arguments over the key.  It may have ORDER BY but not DISTINCT:
 * removing duplicates is an earlier automaton's work.  But see aggregate_makes_set().
 */
typedef struct Aggregate
{
	Aggref *call;
	int label;
} Aggregate;

/* The mud model's reducer.  Its output is the key, then the aggregates. */
typedef struct Fold
{
	List *aggregates; /* of Aggregate */
} Fold;

typedef struct SortKey
{
	int column;
	Oid sortop;
	bool nulls_first;
} SortKey;

/* SQL's window functions of these names. */
typedef enum Numbering
{
	NUMBERING_NONE,
	NUMBERING_ROW_NUMBER,
	NUMBERING_RANK,
	NUMBERING_DENSE_RANK
} Numbering;

#define LAST_NUMBERING NUMBERING_DENSE_RANK

/*
 * Sorts a key's values, and emits those that SQL's OFFSET and LIMIT would leave.  It
 * has one label.  Its output is the key, as it came with the value, and then the value.
 *
 * If it numbers the values, the number comes last, as a bigint.  It then emits those
 * whose numbers are above offset, by at most count.
 */
typedef struct Ranker
{
	List *order;	/* of SortKey, over the key and value; ties come in any order */
	Expr *offset;	/* a bigint that refers to no column, or NULL */
	Expr *count;	/* the same */
	bool with_ties; /* only if it does not number */
	Numbering numbering;
} Ranker;

static inline bool
ranker_numbers_rows(const Ranker *ranker)
{
	return ranker->numbering != NUMBERING_NONE;
}

/* A head on the list of a label's values.  It starts at one end, and never turns. */
typedef struct Cursor
{
	char *name;
	int label;
	bool backward;
} Cursor;

#define HALT (-1)

/* In the notation, register.n is never taken for a column. */
#define REGISTER_QUALIFIER "register"

/*
 * A line of a cursor machine's table.  Its expressions are over cursor_columns(), as
 * they were before the move.  They use, and it advances, only cursors that it is on.
 */
typedef struct Move
{
	int from;
	List *on;		  /* the numbers of the cursors that must be on a row */
	List *past;		  /* ... and of those that must have left their lists */
	List *conditions; /* tried in order, after those */
	int to;			  /* a state, or HALT */
	List *targets;	  /* the numbers of the registers that it sets */
	List *values;	  /* ... and to what */
	bool emits;
	List *row;
	List *advances;
} Move;

/*
 * The finite cursor machine of Grohe, Gurevich, Leinders, Schweikardt, Tyszkiewicz and
 * Van den Bussche.  It is total, and has one mapper for each label, whose values are a
 * list.  One that has no order is as its stream has it.
 *
 * A run starts in state 0, and makes the first move that fits, again and again.  It
 * ends at HALT, or when no move fits and all cursors have left their lists.
 */
typedef struct CursorMachine
{
	List *orders;	 /* for each label, a list of SortKey */
	List *cursors;	 /* of Cursor, label by label */
	List *states;	 /* their names, as C strings */
	List *registers; /* of Column */
	List *initial;	 /* their first values, which refer to no column */
	List *moves;	 /* of Move */
	List *emits_in;	 /* of SortKey: what the planner knows of its output's order */
} CursorMachine;

/* Of the first three, each admits those before it.  DSTJ admits every extension. */
typedef enum Model
{
	MODEL_DSA,
	MODEL_DST,
	MODEL_DSTJ,
	MODEL_FCM
} Model;

typedef enum ReducerKind
{
	REDUCER_AUTOMATON,
	REDUCER_TRANSDUCER,
	REDUCER_JOINER,
	REDUCER_FOLD,
	REDUCER_RANKER,
	REDUCER_CURSORS
} ReducerKind;

#define LAST_REDUCER_KIND REDUCER_CURSORS

/* What holds of all reducers of a kind, whatever their tables. */
typedef struct ReducerTraits
{
	const char *name;	/* in the machine { } notation */
	const char *noun;	/* for a message */
	Model model;		/* the weakest that admits it */
	bool is_extension;	/* none of the paper's models has it */
	int npasses;		/* that its transition system makes over a bag; 0 without one */
	bool pairs_labels;	/* it has two labels, and sees a pair of each as one row */
	bool summarizes;	/* it holds a state for a key, and emits one row for that */
	bool minds_order;	/* its output may tell in what order the values came */
	bool smaller_first; /* of two labels, either may be mapped first */
} ReducerTraits;

/* One key label of a round: its mappers and what reduces its bags. */
struct Reducer
{
	ReducerKind kind;
	char *name;	   /* the key label */
	char *purpose; /* a remark for the reader, or NULL */
	List *key;	   /* of Column, each of a type with equality */
	List *labels;  /* of Label */
	List *mappers; /* of Mapper; any number for a label */
	List *outputs; /* of Stream; only a transition system has several */

	/*
	 * OIDs of the operators that comparing keys stands in for, where InvalidOid needs
	 * no privilege.  NIL if those are the equalities of the key's types.
	 */
	List *key_operators;

	/* An estimate of the distinct keys that its mappers could emit, or 0. */
	double nkeys;

	/* With an empty key: reduce its bag even if that is empty. */
	bool total;

	/* It only makes a set of a table with no key, and counts as no round. */
	bool auxiliary;

	union
	{
		Automaton automaton;
		Transducer transducer;
		Joiner joiner;
		Fold fold;
		Ranker ranker;
		CursorMachine fcm;
	};

	/* set by program_finish() */
	int id; /* position in Program.reducers */
	int round;
};

static inline Label *
label_at(const Reducer *reducer, int label)
{
	return (Label *) list_nth(reducer->labels, label);
}

/*
 * Definition 3's aggregator, which has nothing to do with SQL's aggregates: a total
 * automaton or a cursor machine, which emits one row of no columns if it accepts.
 */
typedef Reducer Acceptor;

/* ------------------------------------------------------------------ loops */

typedef enum LoopKind
{
	LOOP_SET,	/* yields each row that it has not had, until there is none */
	LOOP_BAG,	/* yields all rows, until an iteration makes none */
	LOOP_REPEAT /* yields the last iteration's rows; its stream's one expr counts */
} LoopKind;

/*
 * Rounds that run again and again, which the paper's models do not have.  Iteration 0
 * adds the rows of the starts, and each later one those of the steps.  There is always
 * an iteration 1, unless the count is 0.  A stream varies with one loop at most.
 *
 * If a set has extremes, its other columns are a key.  A row is then added when it has
 * a new key or a better value, and it has the best values that its key has had.
 */
struct Loop
{
	LoopKind kind;
	List *starts;	/* of Stream, with the loop's columns; none varies */
	List *steps;	/* the same; all vary */
	List *extremes; /* of SortKey, for the last columns: the first value is the best */

	/* Columns in which each row agrees with all the working rows that it comes from. */
	List *pivots;

	bool in_order; /* in the result, must a row follow those that it comes from? */

	/* set by program_finish() */
	int id;		/* position in Program.loops */
	List *body; /* the streams that vary with it, each after those that it reads */
	int rounds_before;
	int nrounds;
};

/* --------------------------------------------------------------- programs */

/*
 * Reducers that do not depend on each other.  An auxiliary reducer is listed
 * in the round after its input's, and before that round's own reducers.
 */
typedef struct Round
{
	int number;		/* from 1 */
	List *reducers; /* of Reducer */
	bool in_loop;
} Round;

typedef struct Program
{
	Stream *result;
	List *order;		/* of SortKey: how the result is handed over */
	int nhidden;		/* so many last columns of the result are only for that */
	Acceptor *acceptor; /* if not NULL, result is its output */

	/* One reducer to a round, and no shortcut in running it. */
	bool literal;

	/* Is started, but never run, for the privileges that no leaf checks; or NULL. */
	PlannedStmt *permit;

	ParamListInfo parameters; /* for its plans; see set_parameters() */

	/* Of EphemeralNamedRelation: what its plans read in place of tables. */
	List *stand_ins;

	Oid opener; /* the user whose privileges open_program() checked, if it has */

	/* set by program_finish(); whatever is read comes before its readers */
	List *streams;
	List *reducers;
	List *rounds;
	List *loops; /* of Stream */
} Program;

/* build.c */
extern Stream *make_stream(StreamKind kind, const char *name, List *columns,
						   double rows);
extern Stream *make_leaf(Oid relid, List *attnums, List *quals);
extern Stream *make_native(Stream *input, PlannedStmt *plan, bool parallel_safe,
						   const char *why, List *columns, double rows);
extern Stream *make_cells(Stream *input, List *exprs, const Column *value,
						  int first_cell);
extern Stream *make_filter(Stream *input, List *conditions, double rows);
extern Stream *make_projection(Stream *input, List *exprs, List *columns);
extern Stream *make_computation(Stream *input, List *exprs, List *columns);
extern Stream *make_set(const List *inputs, const List *keys, const char *name,
						List *columns);
extern Reducer *make_reducer(ReducerKind kind, const char *name, List *key);
extern int reducer_add_label(Reducer *reducer, const char *name, List *columns);
extern Mapper *reducer_add_mapper(Reducer *reducer, int label, Stream *input, List *key,
								  List *value);
extern Stream *reducer_add_output(Reducer *reducer, const char *name, List *columns,
								  double rows);
extern Term *make_term(TermKind kind, int index);
extern List *make_terms(TermKind kind, int count);
extern Rule *make_rule(int from, int label, int to);
extern Emit *make_emit(int output, List *terms);
extern Final *make_final(int state, int output, List *terms);

/* order.c.  An order is a list of SortKey. */
extern SortKey *make_ordering(int column, Oid sortop, bool nulls_first);
extern SortKey *ascending(const List *columns, int position);
extern List *completed_order(const List *order, const List *columns, bool descending);
extern SortKey *moved_key(const SortKey *key, int column);
extern List *order_columns(const List *order);
extern bool same_order(const List *a, const List *b);
extern SortByDir sort_direction(const SortKey *key, const List *columns);
extern char *direction_text(const SortKey *key, const List *columns);
extern const char *numbering_name(Numbering numbering);
extern Oid numbering_function(Numbering numbering);
extern Numbering numbering_of_function(Oid function);
extern Column *number_column(const char *name);

/* cursors.c */
extern Reducer *make_cursor_machine(const char *name);
extern int add_cursor(Reducer *reducer, const char *name, int label, bool backward);
extern Move *add_move(Reducer *reducer, int from, List *on, List *conditions, int to);
extern const List *cursor_label_columns(const Reducer *reducer, int cursor);
extern int cursor_offset(const Reducer *reducer, int cursor);
extern List *cursor_columns(const Reducer *reducer);
extern List *cursor_expressions(const CursorMachine *fcm);
extern void change_cursor_expressions(CursorMachine *fcm,
									  void *(*change)(void *exprs, void *argument),
									  void *argument);
extern bool is_cursor_output(const Stream *stream);
extern int count_cursor_machines(const Program *program);

typedef struct Sorts
{
	int count;
	int intermediate; /* those of them that take a cursor machine's output to another */
} Sorts;

extern Sorts count_sorts(const Program *program);

/* program.c */
extern void program_finish(Program *program);
extern int program_round_count(const Program *program);
extern const Stream *stream_origin(const Stream *stream);
extern List *program_columns(const Program *program);
extern List *program_expressions(const Program *program, bool with_leaves);
extern List *pair_key(const Reducer *reducer);
extern List *pair_columns(const Reducer *reducer, int label);
extern List *joiner_columns(const Reducer *reducer);
extern bool reducer_varies(const Reducer *reducer);
extern List *loop_key(const Stream *stream);

/* traits.c.  A reducer that lacks such a part gives NULL. */
extern ReducerTraits reducer_traits(ReducerKind kind);
extern const TransitionSystem *reducer_system(const Reducer *reducer);
extern List *reducer_first_pass(const Reducer *reducer);
extern List *reducer_finals(const Reducer *reducer);
extern List *reducer_expressions(const Reducer *reducer);

static inline bool
has_two_passes(const Reducer *reducer)
{
	return reducer_traits(reducer->kind).npasses == 2;
}

/* shape.c: what follows from a machine's tables */
extern bool system_is_finite(const TransitionSystem *system);
extern uint16 *transition_table(List *rules, int nstates, int nlabels);
extern bool label_is_idempotent(const Reducer *reducer, int label);
extern int transducer_streamed_label(const Reducer *reducer);
extern bool reducer_only_forwards(const Reducer *reducer);
extern bool label_needs_company(const Reducer *reducer, int label);
extern bool reducer_only_deduplicates(const Reducer *reducer);

/* model.c: the weakest model that covers a machine, and what goes beyond all */
extern const char *model_name(Model model);
extern bool model_admits(Model model, Model needed);
extern Model program_model(const Program *program);
extern bool result_is_extended(const Program *program);
extern bool reducer_is_extended(const Reducer *reducer);
extern bool any_is_extended(const List *reducers);
extern bool program_is_extended(const Program *program);

/* parallel.c */
extern bool is_parallel_safe_expr(Node *expr);
extern bool program_is_parallel_safe(const Program *program);

#endif /* DSQUERY_MACHINE_MACHINE_H */
