/*
 * difference.c
 *	  How two answers differ, as bags, by PostgreSQL's own operators.
 *
 * One SQL query cancels equal rows against each other.  If the answer holds no
 * aggregate of floats, what is left is the difference.  Otherwise it is sorted,
 * and a sweep also cancels rows that are equal but for the rounding of those.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/jsonb.h"
#include "utils/guc.h"

#include "judge/criterion.h"
#include "judge/difference.h"
#include "machine/settings.h"
#include "show/object.h"
#include "show/phrase.h"

#define MAX_SAMPLES 10
#define FETCH_SIZE 1000

/* A row that is more often in one answer than in the other. */
typedef struct Surplus
{
	HeapTuple tuple; /* the columns, then count and rank */
	int64 count;	 /* ours less native's */
	int64 rank;		 /* the same for rows whose exact columns are equal */
} Surplus;

typedef struct Sweep
{
	Difference difference;
	MemoryContext context; /* of the caller */
	List *criteria;
	List *inexact; /* the positions of those with a tolerance */
	TupleDesc desc;
	const Answer *ours;
	const Answer *native;
	bool by_place; /* are the answers those of assign_places()? */
	List *pending; /* of Surplus: those that a later row may still cancel */
} Sweep;

/* ----------------------------------------------------------------- samples */

/* Counts a row that is count times more often in ours; or less often, if negative. */
static void
record_rows(Sweep *sweep, const List *columns, Datum *values, bool *nulls, int64 count)
{
	Difference *difference = &sweep->difference;
	int64 room = MAX_SAMPLES - list_length(difference->samples);
	const char *fault = sweep->by_place ? "misplaced" : count > 0 ? "extra" : "missing";
	MemoryContext caller;
	Jsonb *row;

	if (!sweep->by_place)
		*(count > 0 ? &difference->extra : &difference->missing) += llabs(count);
	if (room == 0 || count == 0 || (sweep->by_place && count < 0))
		return;
	caller = MemoryContextSwitchTo(sweep->context);
	row = DatumGetJsonbP(encode_row(make_row_encoder(columns), values, nulls));
	for (int64 i = Min(llabs(count), room); i > 0; i--)
		difference->samples =
			lappend(difference->samples,
					psprintf("{\"%s\": %s}", fault,
							 JsonbToCString(NULL, &row->root, (int) VARSIZE(row))));
	MemoryContextSwitchTo(caller);
}

static List *
shown_columns(const Answer *answer)
{
	return list_truncate(list_copy(answer->columns), answer->width);
}

static void
record_answer(Sweep *sweep, const Answer *answer, int sign)
{
	TupleTableSlot *slot =
		MakeSingleTupleTableSlot(columns_tupdesc(answer->columns), &TTSOpsMinimalTuple);
	List *columns = shown_columns(answer);

	while (tuplestore_gettupleslot(answer->rows, true, false, slot))
	{
		CHECK_FOR_INTERRUPTS();
		slot_getallattrs(slot);
		record_rows(sweep, columns, slot->tts_values, slot->tts_isnull, sign);
	}
}

/* The row has the types that it was compared in, and its own answer's names. */
static void
record_surplus(Sweep *sweep, const Surplus *surplus)
{
	List *names = (surplus->count > 0 ? sweep->ours : sweep->native)->columns;
	List *columns = NIL;
	Datum values[MaxTupleAttributeNumber];
	bool nulls[MaxTupleAttributeNumber];

	if (list_length(sweep->difference.samples) < MAX_SAMPLES)
	{
		heap_deform_tuple(surplus->tuple, sweep->desc, values, nulls);
		for (int i = 0; i < sweep->ours->width - sweep->by_place; i++)
			columns =
				lappend(columns, make_column(column_at(names, i)->name,
											 TupleDescAttr(sweep->desc, i)->atttypid,
											 -1, InvalidOid));
	}
	record_rows(sweep, columns, values, nulls, surplus->count);
}

/* --------------------------------------------------------------- the sweep */

static bool
is_near(const Sweep *sweep, const Surplus *a, const Surplus *b, int position)
{
	double tolerance = ((Criterion *) list_nth(sweep->criteria, position))->tolerance;
	bool a_null;
	bool b_null;
	Datum a_value = heap_getattr(a->tuple, position + 1, sweep->desc, &a_null);
	Datum b_value = heap_getattr(b->tuple, position + 1, sweep->desc, &b_null);
	double x = DatumGetFloat8(a_value);
	double y = DatumGetFloat8(b_value);

	if (a_null || b_null)
		return a_null == b_null;
	if (!isfinite(x) || !isfinite(y))
		return float8_eq(x, y);
	return fabs(x - y) <= tolerance * fmax(1, fmax(fabs(x), fabs(y)));
}

static bool
may_cancel(const Sweep *sweep, const Surplus *a, const Surplus *b)
{
	ListCell *lc;

	if ((a->count > 0) == (b->count > 0))
		return false;
	foreach(lc, sweep->inexact)
		if (!is_near(sweep, a, b, lfirst_int(lc)))
			return false;
	return true;
}

/* Rows come in order, so one that is too far from next is too far from the rest. */
static void
settle_pending(Sweep *sweep, const Surplus *next)
{
	while (sweep->pending != NIL)
	{
		Surplus *oldest = linitial(sweep->pending);

		if (next && oldest->count != 0 && oldest->rank == next->rank &&
			sweep->inexact != NIL &&
			is_near(sweep, oldest, next, linitial_int(sweep->inexact)))
			return;
		record_surplus(sweep, oldest);
		sweep->pending = list_delete_first(sweep->pending);
		heap_freetuple(oldest->tuple);
		pfree(oldest);
	}
}

static int64
counter_at(const Sweep *sweep, HeapTuple tuple, int offset)
{
	bool isnull;

	return DatumGetInt64(heap_getattr(tuple, list_length(sweep->criteria) + offset,
									  sweep->desc, &isnull));
}

static void
sweep_row(Sweep *sweep, HeapTuple tuple)
{
	Surplus *next = palloc(sizeof(Surplus));
	ListCell *lc;

	CHECK_FOR_INTERRUPTS();
	*next = (Surplus){heap_copytuple(tuple), counter_at(sweep, tuple, 1),
					  counter_at(sweep, tuple, 2)};
	settle_pending(sweep, next);
	foreach(lc, sweep->pending)
	{
		Surplus *other = lfirst(lc);

		if (next->count != 0 && other->count != 0 && may_cancel(sweep, other, next))
		{
			int64 both = Min(llabs(other->count), llabs(next->count));

			other->count += other->count > 0 ? -both : both;
			next->count += next->count > 0 ? -both : both;
		}
	}
	sweep->pending = lappend(sweep->pending, next);
}

/* --------------------------------------------------------------- the query */

static void
append_side(StringInfo sql, const Sweep *sweep, const char *name, int sign)
{
	ListCell *lc;

	appendStringInfoString(sql, "SELECT ");
	foreach(lc, sweep->criteria)
	{
		const Criterion *criterion = lfirst(lc);

		appendStringInfo(sql, "c%d%s AS c%d, ", foreach_current_index(lc),
						 sign > 0 ? criterion->our_cast : criterion->native_cast,
						 foreach_current_index(lc));
	}
	appendStringInfo(sql, "%d AS side FROM %s", sign, name);
}

/* Each name is followed by a comma. */
static char *
sweep_names(const List *positions)
{
	StringInfoData names;
	ListCell *lc;

	initStringInfo(&names);
	foreach(lc, positions)
		appendStringInfo(&names, "c%d, ", lfirst_int(lc));
	return names.data;
}

static char *
surplus_query(const Sweep *sweep)
{
	List *all = position_range(0, list_length(sweep->criteria));
	char *exact = sweep_names(list_difference_int(all, sweep->inexact));
	StringInfo sql = makeStringInfo();

	appendStringInfo(sql,
					 "SELECT %s pg_catalog.sum(side) AS surplus, "
					 "pg_catalog.dense_rank() OVER (ORDER BY %s 0::integer) FROM (",
					 sweep_names(all), exact);
	append_side(sql, sweep, "ours", 1);
	appendStringInfoString(sql, " UNION ALL ");
	append_side(sql, sweep, "native", -1);
	appendStringInfo(sql,
					 ") AS both_sides GROUP BY %s () "
					 "HAVING pg_catalog.sum(side) OPERATOR(pg_catalog.<>) 0 "
					 "ORDER BY %s %s surplus",
					 sweep_names(all), exact, sweep_names(sweep->inexact));
	return sql->data;
}

static void
register_answer(const Answer *answer, char *name)
{
	EphemeralNamedRelation relation = palloc0(sizeof(EphemeralNamedRelationData));
	TupleDesc desc = columns_tupdesc(answer->columns);

	for (int i = 0; i < desc->natts; i++)
		namestrcpy(&TupleDescAttr(desc, i)->attname, psprintf("c%d", i));
	relation->md.name = name;
	relation->md.tupdesc = desc;
	relation->md.enrtype = ENR_NAMED_TUPLESTORE;
	relation->md.enrtuples = (double) tuplestore_tuple_count(answer->rows);
	relation->reldata = answer->rows;
	SPI_register_relation(relation);
}

static void
sweep_surpluses(Sweep *sweep)
{
	int level = NewGUCNestLevel();
	Portal cursor;

	fix_setting("extra_float_digits", "1");
	SPI_connect();
	register_answer(sweep->ours, "ours");
	register_answer(sweep->native, "native");
	cursor = SPI_cursor_open_with_args(NULL, surplus_query(sweep), 0, NULL, NULL, NULL,
									   true, CURSOR_OPT_NO_SCROLL);
	sweep->desc = CreateTupleDescCopy(cursor->tupDesc);
	do
	{
		SPI_cursor_fetch(cursor, true, FETCH_SIZE);
		for (uint64 i = 0; i < SPI_processed; i++)
			sweep_row(sweep, SPI_tuptable->vals[i]);
		SPI_freetuptable(SPI_tuptable);
	} while (!cursor->atEnd);
	settle_pending(sweep, NULL);
	SPI_cursor_close(cursor);
	SPI_finish();
	AtEOXact_GUC(true, level);
}

/* ---------------------------------------------------------------- criteria */

static bool
add_criterion(Sweep *sweep, int position, bool rounded)
{
	Column *ours = column_at(sweep->ours->columns, position);
	Column *native = column_at(sweep->native->columns, position);
	Criterion *criterion = make_criterion(ours, native, rounded);

	if (criterion == NULL)
	{
		sweep->difference =
			(Difference){.mismatch = psprintf("the type of column %d", position + 1),
						 .ours = format_type_be(ours->type),
						 .native = format_type_be(native->type)};
		return false;
	}
	if (criterion->tolerance > 0)
		sweep->inexact = lappend_int(sweep->inexact, position);
	sweep->criteria = lappend(sweep->criteria, criterion);
	return true;
}

static bool
choose_criteria(Sweep *sweep, const Bitmapset *rounded)
{
	if (sweep->ours->width != sweep->native->width)
	{
		sweep->difference =
			(Difference){.mismatch = "their number of columns",
						 .ours = psprintf("%d", sweep->ours->width),
						 .native = psprintf("%d", sweep->native->width)};
		return false;
	}
	for (int i = 0; i < sweep->ours->width; i++)
		if (!add_criterion(sweep, i, bms_is_member(i, rounded)))
			return false;
	return true;
}

/* ------------------------------------------------------------- the verdict */

static void
set_locally(const char *name, const char *value)
{
	set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL, true,
					  0, false);
}

void
prepare_to_judge(const char *search_path)
{
	/* The rounds must be neither a native side nor the judge. */
	set_locally("dsquery.accelerate", "off");
	if (search_path)
		set_locally("search_path", search_path);
}

void
store_rows_of(Run *run, const Program *program, Tuplestorestate *rows)
{
	TupleDesc desc = columns_tupdesc(program_columns(program));
	TupleTableSlot *row = MakeSingleTupleTableSlot(desc, &TTSOpsVirtual);

	while (run_next_row(run, row->tts_values, row->tts_isnull))
	{
		CHECK_FOR_INTERRUPTS();
		if (rows)
			tuplestore_putvalues(rows, desc, row->tts_values, row->tts_isnull);
	}
	run_end(run);
}

Difference
compare_answers(const Bitmapset *rounded, const Answer *ours, const Answer *native)
{
	Sweep sweep = {.context = CurrentMemoryContext, .ours = ours, .native = native};

	if (choose_criteria(&sweep, rounded))
		sweep_surpluses(&sweep);
	else
	{
		record_answer(&sweep, native, -1);
		record_answer(&sweep, ours, 1);
	}
	return sweep.difference;
}

Difference
compare_orders(const Bitmapset *rounded, const Answer *ours, const Answer *native)
{
	Answer placed[2];
	Sweep sweep = {.context = CurrentMemoryContext,
				   .ours = &placed[0],
				   .native = &placed[1],
				   .by_place = true};

	assign_places(ours, native, &placed[0], &placed[1]);
	choose_criteria(&sweep, rounded);
	sweep_surpluses(&sweep);
	tuplestore_end(placed[0].rows);
	tuplestore_end(placed[1].rows);
	return sweep.difference;
}

Datum
difference_as_jsonb(const Difference *difference)
{
	return DirectFunctionCall1(
		jsonb_in,
		CStringGetDatum(psprintf("[%s]", join_words(difference->samples, ", "))));
}
