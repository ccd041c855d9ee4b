/*
 * sindy.c
 *	  The rounds that find the sets of columns in which values occur.
 *
 * A set is an array of the columns' numbers, so it costs what its cells do, however
 * many other columns there are.  The first fold unites, for each value, the columns
 * that have it.  The second counts the values whose sets are equal.  A column's count
 * of cells travels with them, as a set of one that has no value.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "optimizer/paths.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/memutils.h"

#include "bind/bind.h"
#include "discover/sindy.h"
#include "machine/settings.h"
#include "plan/plan.h"

/* What is filled in gives each set the least and the greatest of its values. */
#define MACHINE \
	"machine {" \
	"  fold by_value(value, counted) {" \
	"    map cells -> <(value, counted) : cell(source, cells)>;" \
	"    on cell(source, cells)" \
	"      compute array_agg(distinct source) as columns, sum(cells) as cells;" \
	"    emit sets(value, counted, columns, cells); }" \
	"  fold by_set(columns) {" \
	"    map sets -> <columns : found(counted, cells%1$s)>;" \
	"    on found(counted, cells%1$s)" \
	"      compute count(*) filter (where counted < 0) as n, sum(cells) as cells%2$s;" \
	"    emit tallies(columns, n, cells%3$s); }" \
	"  result all (columns, n, cells::bigint%4$s) from tallies; }"

#define MIN_SHARED_ROWS 1000.0 /* in the average column */

typedef enum ResultColumn
{
	RESULT_SET,
	RESULT_VALUES,
	RESULT_CELLS,
	RESULT_LOW, /* these two only if the type has a range */
	RESULT_HIGH,
	RESULT_COLUMNS
} ResultColumn;

static Stream *
cells_of(const List *attributes, const Column *as, int first_cell)
{
	Stream *leaf = read_attributes(attributes);
	List *exprs = NIL;
	Stream *cells;

	for (int i = 0; i < list_length(attributes); i++)
		exprs = lappend(exprs, cast_column(leaf->columns, i, as));
	cells = make_cells(leaf, exprs, as, first_cell);
	cells->name = "cells";
	return cells;
}

/* A stream for each table. */
static List *
cell_streams(const List *attributes, const Column *as)
{
	List *streams = NIL;
	List *own = NIL;

	for (int end = 1; end <= list_length(attributes); end++)
	{
		Attribute *last = list_nth(attributes, end - 1);

		CHECK_FOR_INTERRUPTS();
		own = lappend(own, last);
		if (end < list_length(attributes) &&
			((Attribute *) list_nth(attributes, end))->table == last->table)
			continue;
		streams = lappend(streams, cells_of(own, as, end - list_length(own)));
		own = NIL;
	}
	return streams;
}

/*
 * The text's first reducer maps the first input, whose columns are those of its pairs.
 * It gets the same mapper for each other input afterwards, since a text with thousands
 * would be slow to bind.
 */
Program *
plan_machine(const char *text, const List *inputs)
{
	BoundQuery *machine = bind_template(text, list_make1(linitial(inputs)));
	Reducer *reducer = linitial(machine->written->reducers);
	const Mapper *first = linitial(reducer->mappers);
	ListCell *lc;

	for_each_from(lc, inputs, 1)
		reducer_add_mapper(reducer, first->label, lfirst(lc), first->key, first->value);
	program_finish(machine->written);
	return plan_query(machine, &(PlanSettings){.model = MODEL_DSTJ});
}

static Program *
plan_sets(const List *attributes, const Column *as)
{
	char *text =
		type_has_range(as->type)
			? psprintf(MACHINE, ", value", ", min(value) as low, max(value) as high",
					   ", low, high", ", low::numeric, high::numeric")
			: psprintf(MACHINE, "", "", "", "");

	return plan_machine(text, cell_streams(attributes, as));
}

/*
 * Each process sets up the reading of every column, however few cells it then gets.  So
 * short tables are not worth workers, unless the user wants them whatever the size.
 */
static Run *
run_sets(const List *attributes, const Column *as, Starter start)
{
	Program *program = plan_sets(attributes, as);
	const Reducer *by_value = linitial(program->reducers);
	double ncells = ((Stream *) linitial(by_value->outputs))->rows;
	int level = NewGUCNestLevel();
	Run *run;

	if (min_parallel_table_scan_size > 0 &&
		ncells < MIN_SHARED_ROWS * list_length(attributes))
		fix_setting("max_parallel_workers_per_gather", "0");
	run = start(program);
	AtEOXact_GUC(true, level);
	return run;
}

/* The row lasts until the next call, and so does the set. */
static bool
next_row(Comparison *comparison, Datum *values, bool *nulls, ColumnSet *set)
{
	MemoryContext old;
	ArrayType *array;

	CHECK_FOR_INTERRUPTS();
	if (!run_next_row(comparison->sets, values, nulls))
		return false;
	MemoryContextReset(comparison->row_memory);
	old = MemoryContextSwitchTo(comparison->row_memory);
	array = DatumGetArrayTypeP(values[RESULT_SET]);
	MemoryContextSwitchTo(old);
	*set = (ColumnSet){(int32 *) ARR_DATA_PTR(array), ARR_DIMS(array)[0],
					   DatumGetInt64(values[RESULT_VALUES])};
	return true;
}

bool
next_set(Comparison *comparison, ColumnSet *set)
{
	Datum values[RESULT_COLUMNS];
	bool nulls[RESULT_COLUMNS];

	while (next_row(comparison, values, nulls, set))
		if (set->nvalues > 0)
			return true;
	return false;
}

/* NaN is the greatest numeric. */
double
numeric_bound(Datum numeric, MemoryContext memory)
{
	MemoryContext old = MemoryContextSwitchTo(memory);
	double bound =
		DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow, numeric));

	MemoryContextSwitchTo(old);
	return isnan(bound) ? INFINITY : bound;
}

static void
add_to_member(Member *member, const Profile *part, uint64 bit)
{
	Profile *profile = &member->profile;

	member->signature |= bit;
	profile->nvalues += part->nvalues;
	profile->ncells += part->ncells;
	profile->low = Min(profile->low, part->low);
	profile->high = Max(profile->high, part->high);
}

static void
take_profiles(Comparison *comparison)
{
	Datum values[RESULT_COLUMNS];
	bool nulls[RESULT_COLUMNS] = {[RESULT_LOW] = true};
	ColumnSet set;

	for (uint64 row = 0; next_row(comparison, values, nulls, &set); row++)
	{
		uint64 bit = (uint64) (set.nvalues > 0) << (row % 64);
		Profile part = EMPTY_PROFILE;

		part.nvalues = set.nvalues;
		part.ncells = DatumGetInt64(values[RESULT_CELLS]);
		if (!nulls[RESULT_LOW])
		{
			part.low = numeric_bound(values[RESULT_LOW], comparison->row_memory);
			part.high = numeric_bound(values[RESULT_HIGH], comparison->row_memory);
		}
		comparison->largest_set = Max(comparison->largest_set, set.size);
		for (int i = 0; i < set.size; i++)
			add_to_member(&comparison->members[set.members[i]], &part, bit);
	}
}

Comparison *
compare_columns(const List *attributes, const Column *as, Starter start)
{
	Comparison *comparison = palloc(sizeof(Comparison));
	int count = list_length(attributes);

	*comparison = (Comparison){
		palloc(sizeof(Member) * count), count, run_sets(attributes, as, start),
		AllocSetContextCreate(CurrentMemoryContext, "dsquery set",
							  ALLOCSET_DEFAULT_SIZES)};
	for (int i = 0; i < count; i++)
		comparison->members[i] = (Member){list_nth(attributes, i), EMPTY_PROFILE};
	take_profiles(comparison);
	return comparison;
}

void
end_comparison(Comparison *comparison)
{
	run_end(comparison->sets);
	MemoryContextDelete(comparison->row_memory);
}
