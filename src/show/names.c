/*
 * names.c
 *	  Gives the parts of a Program names that tell them apart.
 *
 * A Program's own names are remarks: they may repeat or be missing.  Here a
 * repeated name gets a suffix (a, a_2), and a stream that has none is called t.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/hsearch.h"
#include "utils/lsyscache.h"

#include "show/phrase.h"

#define SUFFIX_ROOM 12 /* an underscore and any int */

/* A name that is in use. */
typedef struct Taken
{
	char name[NAMEDATALEN];
	int last_suffix;
} Taken;

typedef struct Naming
{
	HTAB *streams; /* of Taken */
	HTAB *reducers;
	bool *pending; /* by Stream.id: is it still to be defined? */
} Naming;

static HTAB *
make_namespace(void)
{
	HASHCTL control = {.keysize = NAMEDATALEN,
					   .entrysize = sizeof(Taken),
					   .hcxt = CurrentMemoryContext};

	return hash_create("dsquery names", 16, &control,
					   HASH_ELEM | HASH_STRINGS | HASH_CONTEXT);
}

static char *
clip(const char *name, int room)
{
	return pnstrdup(name, pg_mbcliplen(name, (int) strlen(name), room));
}

static bool
try_name(HTAB *namespace, const char *name)
{
	bool found;
	Taken *taken = hash_search(namespace, name, HASH_ENTER, &found);

	if (!found)
		taken->last_suffix = 1;
	return !found;
}

static char *
take_name(HTAB *namespace, const char *wish)
{
	char *name = clip(wish, NAMEDATALEN - 1);
	char *stem = clip(wish, NAMEDATALEN - SUFFIX_ROOM);
	Taken *first = hash_search(namespace, name, HASH_FIND, NULL);

	while (!try_name(namespace, name))
		name = psprintf("%s_%d", stem, ++first->last_suffix);
	return name;
}

static char *
take_quoted(HTAB *namespace, const char *wish)
{
	return pstrdup(quote_identifier(take_name(namespace, wish)));
}

static List *
take_columns(HTAB *namespace, const List *columns)
{
	List *named = NIL;
	ListCell *lc;

	foreach(lc, columns)
	{
		const Column *column = lfirst(lc);

		named =
			lappend(named, make_column(take_name(namespace, column->name), column->type,
									   column->typmod, column->collation));
	}
	return named;
}

/* The columns, renamed where they clash with each other or with those in use. */
List *
columns_beside(const List *in_use, const List *columns)
{
	HTAB *namespace = make_namespace();
	List *named;

	take_columns(namespace, in_use);
	named = take_columns(namespace, columns);
	hash_destroy(namespace);
	return named;
}

List *
distinct_columns(const List *columns)
{
	return columns_beside(NIL, columns);
}

/* The strings, made unique and quoted. */
static List *
distinct_words(const List *words)
{
	HTAB *namespace = make_namespace();
	List *named = NIL;
	ListCell *lc;

	foreach(lc, words)
		named = lappend(named, take_quoted(namespace, lfirst(lc)));
	hash_destroy(namespace);
	return named;
}

/* Does it only drop, repeat and reorder columns? */
static bool
stream_is_reordering(const Stream *stream)
{
	return stream->kind == STREAM_PROJECT && are_all_vars(stream->exprs);
}

/* apart: may its conditions not be written by its reader? */
static bool
needs_definition(const Stream *stream, bool apart)
{
	switch (stream->kind)
	{
		case STREAM_LEAF:
			return stream->leaf->why || (apart && stream->leaf->quals != NIL);
		case STREAM_FILTER:
			return apart;
		case STREAM_PROJECT:
			return !stream_is_reordering(stream);
		case STREAM_OUTPUT:
		case STREAM_LOOP:
		case STREAM_WORKING:
			return false;
		case STREAM_NATIVE:
		case STREAM_VALUES:
		case STREAM_CELLS:
		case STREAM_KEPT:
			break;
	}
	return true;
}

/*
 * Which streams need a "let" of their own?  A reader spells out reorderings,
 * and one layer of conditions if nobody else reads it.  Two layers stay apart,
 * because the first may guard the second.
 */
static bool *
find_definitions(const Program *program)
{
	int nstreams = list_length(program->streams);
	bool *apart = palloc0(sizeof(bool) * nstreams);
	bool *defined = palloc0(sizeof(bool) * nstreams);

	for (int id = nstreams - 1; id >= 0; id--)
	{
		const Stream *stream = list_nth(program->streams, id);

		apart[id] |= stream->nreaders > 1;
		if (stream_is_reordering(stream))
			apart[stream->input->id] |= apart[id];
		else if (stream->kind == STREAM_FILTER)
			apart[stream->input->id] = true;
		defined[id] = needs_definition(stream, apart[id]);
	}
	return defined;
}

/* A leaf has its table's name, and a native stream the word that defines it. */
static const char *
wished_name(const Stream *stream)
{
	return stream->name && !stream->leaf ? stream->name : "t";
}

/* Adds those at and below the stream that are still pending, lowest first. */
static List *
add_definitions(Names *names, Naming *naming, List *definitions, Stream *stream)
{
	int first = list_length(definitions);
	ListCell *lc;

	for (; stream != NULL; stream = stream->input)
	{
		if (naming->pending[stream->id])
			definitions = list_insert_nth(definitions, first, stream);
		naming->pending[stream->id] = false;
	}
	for_each_from(lc, definitions, first)
	{
		stream = lfirst(lc);
		names->streams[stream->id] = take_quoted(naming->streams, wished_name(stream));
	}
	return definitions;
}

static void
name_reducer_streams(Names *names, Naming *naming, const Reducer *reducer)
{
	List **definitions = &names->definitions[reducer->id];
	ListCell *lc;

	foreach(lc, reducer->mappers)
		*definitions = add_definitions(names, naming, *definitions,
									   ((Mapper *) lfirst(lc))->input);
	foreach(lc, reducer->outputs)
	{
		const Stream *output = lfirst(lc);

		names->streams[output->id] =
			take_quoted(naming->streams, output->name ? output->name : "t");
	}
}

/* A stream must not hide a table. */
static HTAB *
table_namespace(const Program *program)
{
	HTAB *namespace = make_namespace();
	ListCell *lc;

	foreach(lc, program->streams)
	{
		const Stream *stream = lfirst(lc);

		if (stream->kind == STREAM_LEAF)
			try_name(namespace, get_rel_name(stream->leaf->relid));
	}
	return namespace;
}

static int
compare_reducers(const ListCell *a, const ListCell *b)
{
	const Reducer *left = lfirst(a);
	const Reducer *right = lfirst(b);

	if (left->auxiliary != right->auxiliary)
		return left->auxiliary ? -1 : 1;
	return left->id - right->id;
}

/* The auxiliary ones first, and each after all that it reads. */
List *
round_reducers(const Round *round)
{
	List *reducers = list_copy(round->reducers);

	list_sort(reducers, compare_reducers);
	return reducers;
}

static void
name_reducers(Names *names, Naming *naming, const List *reducers)
{
	ListCell *lc;

	foreach(lc, reducers)
	{
		const Reducer *reducer = lfirst(lc);

		names->reducers[reducer->id] = take_quoted(naming->reducers, reducer->name);
		name_reducer_streams(names, naming, reducer);
	}
}

/* Its working streams are called after it. */
static void
name_loop(Names *names, Naming *naming, const Stream *loop)
{
	static const char *const ages[] = {
		[AGE_NEW] = "new", [AGE_OLD] = "old", [AGE_ALL] = "all"};
	char *name = take_quoted(naming->streams, wished_name(loop));
	ListCell *lc;

	names->streams[loop->id] = name;
	foreach(lc, loop->loop->body)
	{
		const Stream *stream = lfirst(lc);

		if (stream->kind == STREAM_WORKING)
			names->streams[stream->id] = psprintf("%s %s", ages[stream->age], name);
	}
}

static void
name_chapter(Names *names, Naming *naming, Chapter *chapter)
{
	ListCell *lc;

	if (chapter->kind == CHAPTER_START)
		name_loop(names, naming, chapter->loop);
	if (chapter->kind == CHAPTER_ROUND)
		name_reducers(names, naming, round_reducers(chapter->round));
	foreach(lc, chapter_streams(chapter))
		chapter->definitions =
			add_definitions(names, naming, chapter->definitions, lfirst(lc));
}

Names *
make_names(const Program *program, bool runnable)
{
	Names *names = palloc0(sizeof(Names));
	Naming naming = {table_namespace(program), make_namespace(),
					 find_definitions(program)};
	ListCell *lc;

	names->program = program;
	names->runnable = runnable;
	names->streams = palloc0(sizeof(char *) * list_length(program->streams));
	names->reducers = palloc0(sizeof(char *) * list_length(program->reducers));
	names->definitions = palloc0(sizeof(List *) * list_length(program->reducers));
	names->outline = make_outline(program);
	foreach(lc, names->outline)
		name_chapter(names, &naming, lfirst(lc));
	if (program->acceptor)
		name_reducers(names, &naming, list_make1(program->acceptor));
	names->last_definitions = add_definitions(names, &naming, NIL, program->result);
	return names;
}

static void
name_system(Scope *scope, const TransitionSystem *system)
{
	List *families = NIL;
	ListCell *lc;

	foreach(lc, system->families)
		families = lappend(families, ((Family *) lfirst(lc))->name);
	scope->system = system;
	scope->states = distinct_words(system->states);
	scope->families = distinct_words(families);
	scope->registers = columns_beside(scope->key, system->registers);
}

/* A joiner sees both labels at once.  Other reducers see one at a time. */
static void
name_labels(Scope *scope)
{
	bool at_once = reducer_traits(scope->reducer->kind).pairs_labels;
	List *in_use = list_concat_copy(scope->key, scope->registers);
	List *labels = NIL;
	ListCell *lc;

	foreach(lc, scope->reducer->labels)
	{
		const Label *label = lfirst(lc);
		List *columns = columns_beside(in_use, label->columns);

		labels = lappend(labels, label->name);
		scope->values = lappend(scope->values, columns);
		if (at_once)
			in_use = list_concat(in_use, columns);
	}
	scope->labels = distinct_words(labels);
	if (at_once)
		scope->second_key = columns_beside(in_use, scope->key);
}

Scope *
make_scope(const Names *names, const Reducer *reducer)
{
	Scope *scope = palloc0(sizeof(Scope));

	scope->names = names;
	scope->reducer = reducer;
	scope->key = distinct_columns(reducer->key);
	if (reducer_system(reducer))
		name_system(scope, reducer_system(reducer));
	name_labels(scope);
	return scope;
}
