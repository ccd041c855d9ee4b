/*
 * search.c
 *	  Tries databases until two queries differ on one, and shrinks that.
 *
 * The present data comes first.  If the queries agree on it, it is shrunk all the same,
 * to a few rows that give them an answer.  That is the first seed, and every made-up
 * database that gives them one becomes another.  Half of the tries vary a seed.
 *
 * The clock only ends the search, and does not steer it.  So it repeats with its seed.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/json.h"
#include "utils/memutils.h"

#include "judge/attempt.h"
#include "refute/clues.h"
#include "refute/contest.h"
#include "refute/invent.h"
#include "refute/present.h"
#include "refute/refute.h"
#include "show/object.h"
#include "show/phrase.h"

#define NSEEDS 16

/* A seed with more rows gives way only to one that has no more. */
#define SEED_ROWS 12

/* Made-up databases between two portions of large tables. */
#define TRIES_PER_PORTION 200

/* Shrinking may overrun the search's time by as much again, or by this. */
#define MIN_GRACE_MS 2000

typedef struct Seed
{
	MemoryContext context;
	List *rows;
} Seed;

typedef struct Search
{
	Contest *contest;
	Inventor *inventor;
	Present *present; /* NULL when there is no more to try of it */
	double ms;
	double deadline;
	Seed seeds[NSEEDS];
	int nseeds;

	/* The database that is being tried, and what it is made from. */
	List *rows;
	List *(*make)(Inventor *inventor, const List *rows);
} Search;

/* ------------------------------------------------------------------- seeds */

static Row *
lasting_copy(const Row *row)
{
	Row *copy = copy_row(row);

	for (int i = 0; i < row->table->desc->natts; i++)
	{
		Form_pg_attribute form = TupleDescAttr(row->table->desc, i);

		if (!row->nulls[i])
			copy->values[i] = datumCopy(row->values[i], form->attbyval, form->attlen);
	}
	return copy;
}

/* The first stays for good, since it may be the only one with real values. */
static void
keep_seed(Search *search)
{
	Seed *seed = &search->seeds[search->nseeds < NSEEDS
									? search->nseeds++
									: 1 + draw_below(search->inventor, NSEEDS - 1)];
	Seed fresh = {NULL};
	MemoryContext caller;
	ListCell *lc;

	if (seed->context &&
		list_length(search->rows) > Max(SEED_ROWS, list_length(seed->rows)))
		return;
	fresh.context = AllocSetContextCreate(search->contest->schema->context, "seed",
										  ALLOCSET_SMALL_SIZES);
	caller = MemoryContextSwitchTo(fresh.context);
	foreach(lc, search->rows)
		fresh.rows = lappend(fresh.rows, lasting_copy(lfirst(lc)));
	MemoryContextSwitchTo(caller);
	if (seed->context)
		MemoryContextDelete(seed->context);
	*seed = fresh;
}

/* ------------------------------------------------------------------- tries */

static void
make_database(void *argument)
{
	Search *search = argument;

	search->rows = search->make ? search->make(search->inventor, search->rows)
								: invent_database(search->inventor);
}

/* A check, too, may raise an error on a made-up row. */
static Outcome
make_and_try(Search *search, List *(*make)(Inventor *, const List *), List *from,
			 double deadline)
{
	search->make = make;
	search->rows = from;
	search->contest->error = NULL;
	if (attempt_within(deadline - clock_ms(), make_database, search))
		return OUTCOME_FAILED;
	return try_database(search->contest, search->rows, deadline);
}

static Outcome
shrink(Search *search, Outcome outcome, double deadline)
{
	search->rows = shrink_database(search->contest, search->rows, &outcome, deadline);
	return outcome;
}

static Outcome
try_invention(Search *search)
{
	Inventor *inventor = search->inventor;
	const Seed *seed = search->nseeds > 0 && happens(inventor, 0.5)
						   ? &search->seeds[draw_below(inventor, search->nseeds)]
						   : NULL;
	Outcome outcome = make_and_try(search, seed ? vary_database : NULL,
								   seed ? seed->rows : NIL, search->deadline);

	if (outcome == OUTCOME_LIVELY)
		keep_seed(search);
	return outcome;
}

static Outcome
take_seed_from_present(Search *search, double deadline)
{
	Outcome outcome = shrink(search, OUTCOME_LIVELY, deadline);

	if (outcome == OUTCOME_LIVELY)
		outcome = make_and_try(search, thin_database, search->rows, deadline);
	if (outcome == OUTCOME_LIVELY)
		outcome = shrink(search, outcome, deadline);
	if (outcome == OUTCOME_LIVELY)
		keep_seed(search);
	return outcome;
}

/* A query that is slow on so many rows must leave time for the small databases. */
static Outcome
try_portion(Search *search)
{
	List *rows = next_portion(search->present);
	double deadline = Min(search->deadline, clock_ms() + search->ms / 2);
	Outcome outcome =
		rows ? make_and_try(search, complete_database, rows, deadline) : OUTCOME_FAILED;
	ErrorData *error = rows ? search->contest->error : NULL;

	if (error && error->sqlerrcode != ERRCODE_QUERY_CANCELED && was_whole(search->present))
		ReThrowError(error);
	if (rows == NIL || clock_ms() >= deadline)
		search->present = NULL;
	if (outcome == OUTCOME_LIVELY && search->nseeds == 0)
		return take_seed_from_present(search, deadline);
	return outcome;
}

/* The rows that it finds are in a child of the current memory context. */
static bool
find_difference(Search *search)
{
	MemoryContext scratch =
		AllocSetContextCreate(CurrentMemoryContext, "try", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(scratch);
	Outcome outcome = OUTCOME_BLANK;

	try_database(search->contest, NIL, search->deadline);
	for (int64 n = 0; outcome != OUTCOME_DIFFERENT && clock_ms() < search->deadline; n++)
	{
		MemoryContextReset(scratch);
		outcome = search->present && n % TRIES_PER_PORTION == 0 ? try_portion(search)
																: try_invention(search);
	}
	MemoryContextSwitchTo(caller);
	return outcome == OUTCOME_DIFFERENT;
}

/* -------------------------------------------------------------- the result */

/* Of what the caller may not read, it has only what had to be made up. */
static char *
row_as_json(const Row *row)
{
	Datum *values = palloc(sizeof(Datum) * row->table->desc->natts);
	bool *nulls = palloc(row->table->desc->natts);
	List *columns = NIL;
	ListCell *lc;

	foreach(lc, row->table->attributes)
	{
		const Attribute *attribute = lfirst(lc);

		if (!attribute->readable && row->nulls[attribute->position])
			continue;
		values[list_length(columns)] = row->values[attribute->position];
		nulls[list_length(columns)] = row->nulls[attribute->position];
		columns = lappend(columns, attribute->column);
	}
	return datum_text(JSONBOID, encode_row(make_row_encoder(columns), values, nulls));
}

static Datum
database_as_jsonb(const Schema *schema, const List *rows)
{
	List *members = NIL;
	ListCell *each, *lc;

	foreach(each, schema->tables)
	{
		const Table *table = lfirst(each);
		StringInfo member = makeStringInfo();
		List *objects = NIL;

		foreach(lc, rows)
			if (((Row *) lfirst(lc))->table == table)
				objects = lappend(objects, row_as_json(lfirst(lc)));
		escape_json(member, datum_text(REGCLASSOID, ObjectIdGetDatum(table->relid)));
		appendStringInfo(member, ": [%s]", join_words(objects, ", "));
		if (objects != NIL || table->stand_in)
			members = lappend(members, member->data);
	}
	return DirectFunctionCall1(
		jsonb_in, CStringGetDatum(psprintf("{%s}", join_words(members, ", "))));
}

static Counterexample *
make_counterexample(const Schema *schema, const List *rows, Difference difference)
{
	Counterexample *found = palloc(sizeof(Counterexample));

	*found = (Counterexample){database_as_jsonb(schema, rows), difference};
	return found;
}

static Counterexample *
shrink_difference(Search *search)
{
	double grace = Max(search->ms, MIN_GRACE_MS);
	Contest *contest = search->contest;

	if (shrink(search, OUTCOME_DIFFERENT, search->deadline + grace) == OUTCOME_DIFFERENT &&
		try_database(contest, search->rows, clock_ms() + grace) == OUTCOME_DIFFERENT)
		return make_counterexample(contest->schema, search->rows, contest->difference);
	ereport(NOTICE,
			errmsg("the queries differ on a database of %d rows, but there was no time to "
				   "make it small",
				   list_length(search->rows)),
			errhint("Give it more seconds."));
	return NULL;
}

Counterexample *
find_counterexample(const BoundQuery *query, const BoundQuery *model, double seconds,
					uint64 seed)
{
	Schema *schema = make_schema();
	Search search = {.ms = seconds * 1000, .deadline = clock_ms() + seconds * 1000};
	const Difference *on_empty;

	search.contest = make_contest(schema, query, model);
	on_empty = &search.contest->on_empty;
	if (on_empty->mismatch)
		ereport(NOTICE, errmsg("the answers differ in %s", on_empty->mismatch),
				errdetail("The query has %s, and the model has %s.", on_empty->ours,
						  on_empty->native));
	follow_clues(schema, list_make2((void *) query, (void *) model));
	search.inventor = make_inventor(schema, seed);
	search.present = open_present(schema);
	if (find_difference(&search))
		return shrink_difference(&search);
	return on_empty->mismatch ? make_counterexample(schema, NIL, *on_empty) : NULL;
}
