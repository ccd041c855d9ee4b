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
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "judge/attempt.h"
#include "refute/clues.h"
#include "refute/contest.h"
#include "refute/invent.h"
#include "refute/present.h"
#include "refute/refute.h"

#define NSEEDS 16

/* A seed with more rows gives way only to one that has no more. */
#define SEED_ROWS 12

/* Of each table, in a first look at the present data. */
#define FEW_ROWS 10

/*
 * How far a value is moved in search of an edge.  Near the end of their range, the
 * difference of two times wraps around, and that tells apart what nobody would.
 */
#define MAX_STEPS ((int64) 1 << 32)
#define MAX_DAYS 30000

/* Made-up databases between two portions of large tables. */
#define TRIES_PER_PORTION 200

/* On average, for a small database. */
#define SLOW_TRY_MS 100

/* Nobody reads the values of more rows. */
#define READABLE_ROWS 30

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

	int64 ntries; /* of small databases */
	double tries_ms;
	bool met_endless; /* a recursion was cut short, and that try is not counted */

	List *rows; /* the database that is being tried */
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

/* How to make a database: by sliding, by changing from, or else from nothing. */
typedef struct Recipe
{
	List *(*change)(Inventor *inventor, const List *rows);
	const List *from;
	const Slide *slide;
	int64 steps;
	Search *search;
} Recipe;

static void
follow_recipe(void *argument)
{
	const Recipe *recipe = argument;
	Search *search = recipe->search;

	if (recipe->slide)
		search->rows = slide_database(search->inventor, recipe->slide, recipe->steps);
	else if (recipe->change)
		search->rows = recipe->change(search->inventor, recipe->from);
	else
		search->rows = invent_database(search->inventor);
}

/* A check may raise an error on a made-up row. */
static bool
make_database(Search *search, Recipe recipe)
{
	recipe.search = search;
	return !attempt_within(search->deadline - clock_ms(), follow_recipe, &recipe);
}

static Outcome
make_and_try(Search *search, Recipe recipe)
{
	double start = clock_ms();
	Outcome outcome =
		make_database(search, recipe)
			? try_database(search->contest, search->rows, search->deadline)
			: OUTCOME_FAILED;

	if (outcome == OUTCOME_FAILED && seemed_endless(search->contest))
	{
		search->met_endless = true;
		return outcome;
	}
	search->ntries++;
	search->tries_ms += clock_ms() - start;
	return outcome;
}

static Outcome
shrink(Search *search, Outcome outcome, double deadline)
{
	search->rows = shrink_database(search->contest, search->rows, &outcome, deadline);
	return outcome;
}

/*
 * Moves a value until a row of the answers comes or goes, and closes in on that point.
 * That finds the edge of a condition on a sum or a ratio, which no constant gives away.
 */
static Outcome
seek_edge(Search *search, const Slide *slide)
{
	Outcome outcome = make_and_try(search, (Recipe){.slide = slide});
	int64 nrows = search->contest->nrows;
	int64 reach =
		slide->attribute->category == TYPCATEGORY_DATETIME ? MAX_DAYS : MAX_STEPS;
	int64 near = 0; /* so many steps change nothing */
	int64 far = 0;	/* so many do, unless it is 0 */

	while (outcome != OUTCOME_DIFFERENT && (far ? far - near > 1 : near < reach))
	{
		int64 steps = far ? (near + far) / 2 : 8 * near + 1;

		outcome = make_and_try(search, (Recipe){.slide = slide, .steps = steps});
		if (outcome == OUTCOME_FAILED || search->contest->nrows != nrows)
			far = steps;
		else
			near = steps;
	}
	return outcome;
}

static Outcome
try_invention(Search *search)
{
	Inventor *inventor = search->inventor;
	const Seed *seed = search->nseeds > 0 && happens(inventor, 0.5)
						   ? &search->seeds[draw_below(inventor, search->nseeds)]
						   : NULL;
	Slide slide;
	Outcome outcome;

	if (seed && happens(inventor, 0.05) && choose_slide(inventor, seed->rows, &slide))
		return seek_edge(search, &slide);
	outcome = make_and_try(search,
						   seed ? (Recipe){vary_database, seed->rows} : (Recipe){NULL});
	if (outcome == OUTCOME_LIVELY)
		keep_seed(search);
	return outcome;
}

static Outcome
take_seed_from_present(Search *search, double deadline)
{
	Outcome outcome = shrink(search, OUTCOME_LIVELY, deadline);

	if (outcome == OUTCOME_LIVELY)
		outcome = make_and_try(search, (Recipe){thin_database, search->rows});
	if (outcome == OUTCOME_LIVELY)
		outcome = shrink(search, outcome, deadline);
	if (outcome == OUTCOME_LIVELY)
		keep_seed(search);
	return outcome;
}

/*
 * A few rows show most differences, even where a forgotten condition makes all too
 * many.
 */
static Outcome
try_present_rows(Search *search, double deadline)
{
	Contest *contest = search->contest;
	List *few = few_rows(contest->schema, search->rows, FEW_ROWS);
	Outcome outcome;

	if (try_database(contest, few, deadline) == OUTCOME_DIFFERENT)
	{
		search->rows = few;
		return OUTCOME_DIFFERENT;
	}
	outcome = try_patiently(contest, search->rows, deadline);
	if (contest->error && contest->error->sqlerrcode != ERRCODE_QUERY_CANCELED &&
		was_whole(search->present))
		ReThrowError(contest->error);
	return outcome;
}

/* A query that is slow on so many rows must leave time for the small databases. */
static Outcome
try_portion(Search *search)
{
	List *rows = next_portion(search->present);
	double deadline = Min(search->deadline, clock_ms() + search->ms / 2);
	Outcome outcome = OUTCOME_FAILED;

	if (rows && make_database(search, (Recipe){complete_database, rows}))
		outcome = try_present_rows(search, deadline);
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
	Outcome outcome = try_patiently(search->contest, NIL, clock_ms() + search->ms / 4);

	for (int64 n = 0; outcome != OUTCOME_DIFFERENT && clock_ms() < search->deadline;
		 n++)
	{
		MemoryContextReset(scratch);
		outcome = search->present && n % TRIES_PER_PORTION == 0 ? try_portion(search)
																: try_invention(search);
	}
	MemoryContextSwitchTo(caller);
	return outcome == OUTCOME_DIFFERENT;
}

/* -------------------------------------------------------------- the result */

static Counterexample *
make_counterexample(const Schema *schema, const List *rows, Difference difference)
{
	Counterexample *found = palloc(sizeof(Counterexample));

	*found = (Counterexample){database_as_jsonb(schema, rows), difference};
	return found;
}

static bool
is_all_present(const List *rows)
{
	ListCell *lc;

	foreach(lc, rows)
		if (!((Row *) lfirst(lc))->is_present)
			return false;
	return true;
}

static void
try_plainer_value(Search *search, const Row *row, Attribute *attribute)
{
	List *before = search->rows;
	List *plainer = with_plainer_value(before, row, attribute);

	if (plainer == NIL || clock_ms() >= search->deadline ||
		make_and_try(search, (Recipe){thin_database, plainer}) != OUTCOME_DIFFERENT ||
		list_length(search->rows) != list_length(before))
		search->rows = before;
}

/* Other values may make a row needless, and so it is shrunk once more. */
static Outcome
make_plain(Search *search, double deadline)
{
	ListCell *lc;

	if (list_length(search->rows) > READABLE_ROWS || is_all_present(search->rows))
		return OUTCOME_DIFFERENT;
	search->deadline = (clock_ms() + deadline) / 2;
	for (int i = 0; i < list_length(search->rows); i++)
		foreach(lc, ((Row *) list_nth(search->rows, i))->table->attributes)
			try_plainer_value(search, list_nth(search->rows, i), lfirst(lc));
	return shrink(search, OUTCOME_DIFFERENT, deadline);
}

static Counterexample *
shrink_difference(Search *search)
{
	double grace = Max(search->ms, MIN_GRACE_MS);
	double deadline = search->deadline + grace;
	Contest *contest = search->contest;

	if (shrink(search, OUTCOME_DIFFERENT, deadline) == OUTCOME_DIFFERENT &&
		make_plain(search, deadline) == OUTCOME_DIFFERENT &&
		try_database(contest, search->rows, clock_ms() + grace) == OUTCOME_DIFFERENT)
		return make_counterexample(contest->schema, search->rows, contest->difference);
	ereport(
		NOTICE,
		errmsg("the queries differ on a database of %d rows, but there was no time to "
			   "make it small",
			   list_length(search->rows)),
		errhint("Give it more seconds."));
	return NULL;
}

/* Otherwise a query could pass for right just by being slow. */
static void
refuse_slow_queries(const Search *search)
{
	if (search->tries_ms > (double) (search->ntries + 2) * SLOW_TRY_MS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("the queries are too slow to search for a counterexample"),
				errdetail("They take over %d ms on a database of a few rows.",
						  SLOW_TRY_MS));
	if (search->met_endless && search->nseeds == 0)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("the queries are too slow to search for a counterexample"),
				errdetail("A recursion did not end on any database that gives rows."));
}

/* Finding nothing then says even less than it usually does. */
static void
report_unfilled_tables(const Schema *schema)
{
	ListCell *lc;

	foreach(lc, schema->tables)
	{
		const Table *table = lfirst(lc);

		if (table->stand_in && !table->was_filled)
			ereport(
				NOTICE,
				errmsg("could not make up a row for \"%s\"",
					   get_rel_name(table->relid)),
				errhint("Insert one that satisfies its constraints, as a pattern."));
	}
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
	refuse_slow_queries(&search);
	report_unfilled_tables(schema);
	return on_empty->mismatch ? make_counterexample(schema, NIL, *on_empty) : NULL;
}
