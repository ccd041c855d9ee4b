/*
 * phrase.h
 *	  The parts of a Program in words, which all formats share.
 *
 * The words are those of the machine { } notation, so that a reader learns one
 * language.  Names come quoted as SQL identifiers, and are made unique wherever
 * the notation needs them to be.
 */
#ifndef DSQUERY_SHOW_PHRASE_H
#define DSQUERY_SHOW_PHRASE_H

#include "show/show.h"

/* ---------------------------------------------------------------- names.c */

typedef enum ChapterKind
{
	CHAPTER_START, /* of a loop */
	CHAPTER_ROUND,
	CHAPTER_STEP /* what ends an iteration */
} ChapterKind;

/* A part of a program, in the order in which every format lists them. */
typedef struct Chapter
{
	ChapterKind kind;
	const Round *round;
	const Stream *loop; /* or NULL for a round outside any */
	List *definitions;	/* the "let" streams that a start or a step reads first */
} Chapter;

/* What the streams and reducers of one program are called. */
typedef struct Names
{
	const Program *program;
	bool runnable;			/* spell out what only the notation needs? */
	const Speller *speller; /* or NULL for SQL's own words */
	const char **streams;	/* by Stream.id; NULL if its reader spells it out */
	const char **reducers;	/* by Reducer.id */
	List **definitions;		/* by Reducer.id: the "let" streams that it reads first */
	List *last_definitions; /* ... and those that only the result reads */
	List *outline;			/* of Chapter */
} Names;

/* What the parts of one reducer are called.  Columns' names are not quoted. */
typedef struct Scope
{
	const Names *names;
	const Reducer *reducer;
	const TransitionSystem *system; /* NULL if it has none */
	List *labels;					/* of C strings */
	List *states;
	List *families;
	List *key;		  /* of Column */
	List *registers;  /* of Column */
	List *values;	  /* for each label, a list of Column */
	List *second_key; /* of Column: a joiner's key as label 1 has it */
} Scope;

extern Names *make_names(const Program *program, bool runnable);
extern Scope *make_scope(const Names *names, const Reducer *reducer);
extern List *round_reducers(const Round *round);
extern List *columns_beside(const List *in_use, const List *columns);
extern List *distinct_columns(const List *columns);

/* ---------------------------------------------------------------- words.c */

extern char *join_words(const List *words, const char *separator);
extern List *column_names(const List *columns);
extern char *call_text(const char *name, const List *arguments);
extern char *tuple_text(const List *parts);
extern char *pair_text(const List *key, const char *value);
extern char *one_line(const char *text);
extern char *abridged(const char *text, int room);
extern char *count_text(int64 count, const char *noun);
extern char *where_text(const List *conditions);
extern void append_line(StringInfo out, int depth, const char *line);
extern void append_lines(StringInfo out, int depth, const List *lines);
extern void append_wrapped(StringInfo out, int depth, const List *words,
						   const char *separator);

/* --------------------------------------------------------------- scalar.c */

extern void make_cast_explicit(Node *node);
extern char *scalar_text(const Expr *expr, const List *columns, const List *qualifiers);

/* ------------------------------------------------------------- runnable.c */

extern void *runnable_form(const void *expr);
extern bool shows_field_names(const Program *program);

/* ----------------------------------------------------------------- grid.c */

extern int display_width(const char *text);
extern List *grid_lines(const List *rows);

/* --------------------------------------------------------------- source.c */

/* A stream as its reader sees it: a named stream or table, and what is done to it. */
typedef struct StreamWords
{
	const Stream *base;
	char *text;		  /* base's name, and names for its columns */
	List *conditions; /* of C strings */
	List *columns;	  /* of Column: the stream's, under those names */
	bool is_renamed;  /* are they other names than base's own? */
} StreamWords;

extern List *spell_qualified(const Names *names, const List *exprs, const List *columns,
							 const List *qualifiers);
extern List *spell_scalars(const Names *names, const List *exprs, const List *columns);
extern List *table_columns(Oid relid);
extern char *table_text(Oid relid);
extern StreamWords read_stream(const Names *names, const Stream *stream);
extern StreamWords read_mapped(const Scope *scope, const Mapper *mapper);
extern char *items_text(const List *texts, const List *columns);
extern char *deduplication_text(const Names *names, const Reducer *reducer);
extern char *definition_text(const Names *names, const Stream *stream);
extern char *stream_remark(const Stream *stream);
extern List *definition_texts(const Names *names, const List *streams);
extern char *pattern_text(const Scope *scope, const Mapper *mapper,
						  const StreamWords *source);
extern List *mapper_texts(const Scope *scope);
extern char *order_text(const List *order, const List *columns, bool by_name);
extern char *result_text(const Names *names);

/* ---------------------------------------------------------------- rules.c */

extern char *summary_text(const Program *program);
extern char *round_title(const Program *program, const Round *round);
extern char *heading_text(const Scope *scope);
extern const char *reducer_remark(const Reducer *reducer);
extern const char *output_name(const Scope *scope, int output);
extern char *guard_text(const Scope *scope, const Rule *rule);
extern List *action_texts(const Scope *scope, const Rule *rule);
extern char *outcome_text(const Scope *scope, const Final *final);
extern List *rule_texts(const Scope *scope, const List *rules);
extern List *storage_texts(const Scope *scope);
extern List *behaviour_texts(const Scope *scope);

/* -------------------------------------------------------------- cursors.c */

extern const char *cursor_state_text(const Scope *scope, int state);
extern List *cursor_states(const Scope *scope);
extern char *cursors_text(const Scope *scope, int label);
extern char *list_order_text(const Scope *scope, int label);
extern List *cursor_declarations(const Scope *scope);
extern List *move_texts(const Scope *scope);

/* ---------------------------------------------------------------- loops.c */

/* The streams that a start or a step consists of. */
extern List *chapter_streams(const Chapter *chapter);
extern List *make_outline(const Program *program);
extern char *feeding_text(const Names *names, const Chapter *chapter,
						  const Stream *stream);
extern List *feeding_texts(const Names *names, const Chapter *chapter);
extern char *ending_text(const Stream *loop);

/* ----------------------------------------------------------------- text.c */

/* Adds lines below a reducer. */
typedef void (*Annotator)(StringInfo out, const Scope *scope, const void *argument);

extern StringInfo annotated_text(const Program *program, Annotator annotate,
								 const void *argument);

#endif /* DSQUERY_SHOW_PHRASE_H */
