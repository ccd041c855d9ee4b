/*
 * pairing.c
 *	  Holds rows of one label of a joiner.
 *
 * They are sorted by key, so that a key's partners lie together.  A row whose key
 * can have no partner is never held.
 */
#include "postgres.h"

#include "utils/lsyscache.h"

#include "exec/reduce/inequality.h"
#include "exec/reduce/pairing.h"

/* Its place in the arrays of a Pairing, and in the one that sorting needs. */
#define BYTES_PER_ROW (2 * sizeof(int) + sizeof(Datum))

/* Narrows rows to those whose key may have partners. */
int
select_joinable(const Pairing *join, const Batch *batch, int *rows, int count)
{
	int width = join->joiner->nulls_match ? 0 : list_length(join->base.reducer->key);

	for (int i = 0; i < width; i++)
		count = select_not_null(&batch->columns[i], rows, count);
	return count;
}

void
begin_holding(Pairing *join, int label, int64 npairs)
{
	join->held = label;
	reduction_begin(&join->base, npairs);
	store_reset(held_store(join));
	join->unique = table_size(join->base.table) == 0;
}

/* While row k has key k, that need not be written down. */
static void
note_row_keys(Pairing *join, const int *ids, int first, int count)
{
	int *row_keys;
	int moved = 0;

	for (int i = 0; i < count; i++)
		moved |= ids[i] ^ (first + i);
	if (join->unique && moved == 0)
		return;
	row_keys = array_reserve(&join->row_keys, sizeof(int) * (first + count));
	if (join->unique)
		select_all(row_keys, first);
	join->unique = false;
	memcpy(row_keys + first, ids, sizeof(int) * count);
}

static void
hold_batch(Pairing *join, const Batch *batch)
{
	const Arrangement *now = &join->arrangements[join->held];
	ListCell *lc;

	note_row_keys(join, table_insert(join->base.table, batch), now->store->nrows,
				  batch->nrows);
	foreach(lc, now->stored)
		now->view->columns[foreach_current_index(lc)] = batch->columns[lfirst_int(lc)];
	select_all(join->selection, batch->nrows);
	store_append(now->store, now->view->columns, join->selection, batch->nrows);
}

/* Returns false if some of the rows were left out, since they have no partners. */
bool
hold_rows(Pairing *join, const Batch *batch, int *rows, int count)
{
	int njoinable = select_joinable(join, batch, rows, count);

	if (njoinable > 0)
		hold_batch(join, batch_gather(join->arrangements[join->held].chosen, batch,
									  rows, njoinable));
	return njoinable == count;
}

bool
holds_too_much(const Pairing *join)
{
	const Store *store = held_store(join);
	Size per_row = BYTES_PER_ROW + join->arrangements[join->held].search_bytes;

	return table_bytes(join->base.table) + store_bytes(store) + per_row * store->nrows >
			   join->base.process->allowance.table_limit ||
		   store->nrows > PG_INT32_MAX / 2;
}

/* A counting sort. */
static void
sort_by_key(Pairing *join)
{
	Store *store = held_store(join);
	int nkeys = table_size(join->base.table);
	int *row_keys = join->row_keys.data;
	int *starts = array_reserve(&join->starts, sizeof(int) * (nkeys + 2));

	memset(starts, 0, sizeof(int) * (nkeys + 2));
	for (int row = 0; row < store->nrows; row++)
		starts[row_keys[row] + 2]++;
	for (int key = 0; key < nkeys; key++)
	{
		join->longest_chain = Max(join->longest_chain, starts[key + 2]);
		starts[key + 2] += starts[key + 1];
	}
	for (int row = 0; row < store->nrows; row++)
		row_keys[row] = starts[row_keys[row] + 1]++;
	store_scatter(store, row_keys);
}

static void
forget_searches(Pairing *join)
{
	if (held_search(join))
		reset_search(held_search(join), join->starts.data,
					 table_size(join->base.table));
}

void
end_holding(Pairing *join)
{
	join->longest_chain = 1;
	if (join->unique)
		return;
	sort_by_key(join);
	forget_searches(join);
}

/* Of a holding that has ended. */
void
image_holding(Pairing *join, Image *image, int label)
{
	join->held = label;
	image_table(image, join->base.table);
	image_store(image, held_store(join));
	image_field(image, join->longest_chain);
	image_field(image, join->unique);
	if (join->unique)
		return;
	image_array(image, &join->starts, sizeof(int) * (table_size(join->base.table) + 1));
	forget_searches(join);
}

/*
 * A held key need not be stored if each partner brings its very image.  Equal
 * varlenas may be stored differently.
 */
static bool
comes_with_partner(const Pairing *join, int held, int column)
{
	const List *key = join->base.reducer->key;

	return column < list_length(key) && join->joiner->keep[held] == KEEP_NONE &&
		   column_is_exact(column_at(key, column)) &&
		   get_typlen(column_at(key, column)->type) != -1;
}

static void
prepare_search(const Pairing *join, int held, Arrangement *arrangement)
{
	List *columns[2] = {
		columns_at(list_nth(join->base.lanes, held), arrangement->stored),
		list_nth(join->base.lanes, 1 - held)};

	arrangement->search = make_range_search(
		find_inequalities(join->joiner->conditions, arrangement->sources, columns,
						  join->base.process->allowance.budget),
		arrangement->store);
	if (arrangement->search)
		arrangement->search_bytes = search_bytes_per_row(arrangement->search);
}

static Arrangement
arrange(const Pairing *join, int held)
{
	Arrangement arrangement = {0};
	int width = join->partners->ncolumns;

	arrangement.sources = palloc(sizeof(int) * width);
	for (int position = 0; position < width; position++)
	{
		int label = position >= join->first_width;
		int column = position - label * join->first_width;

		arrangement.sources[position] = ~column;
		if (label == held && !comes_with_partner(join, held, column) &&
			(list_member_int(join->joiner->output, position) ||
			 list_member_int(join->tested, position)))
		{
			arrangement.sources[position] = list_length(arrangement.stored);
			arrangement.stored = lappend_int(arrangement.stored, column);
		}
	}
	arrangement.store =
		make_store(columns_at(list_nth(join->base.lanes, held), arrangement.stored));
	arrangement.view = make_view(list_length(arrangement.stored));
	arrangement.chosen = make_batch(list_length(list_nth(join->base.lanes, held)));
	prepare_search(join, held, &arrangement);
	return arrangement;
}

static void
prepare_conditions(Pairing *join, const List *columns)
{
	Bitmapset *tested = expr_positions((Node *) join->joiner->conditions);

	join->partners = make_view(list_length(columns));
	for (int i = -1; (i = bms_next_member(tested, i)) >= 0;)
	{
		join->tested = lappend_int(join->tested, i);
		join->partners->columns[i] = make_vector();
	}
	if (join->joiner->conditions != NIL)
		join->conditions = compile_conditions(columns, join->joiner->conditions);
}

Pairing *
make_pairing(const Reduction *base)
{
	Pairing *join = palloc0(sizeof(Pairing));

	join->base = *base;
	join->joiner = &base->reducer->joiner;
	join->first_width = list_length(linitial(base->lanes));
	prepare_conditions(join, joiner_columns(base->reducer));
	join->arrangements[0] = arrange(join, 0);
	join->arrangements[1] = arrange(join, 1);
	pg_prng_seed(&join->random, 0);
	join->row_keys = make_array();
	join->starts = make_array();
	join->held_matched = make_array();
	join->search_order = make_array();
	join->undecided = make_array();
	join->undecided_ends = make_array();
	join->gathered = make_batch(list_length(join->joiner->output));
	join->output = make_view(list_length(join->joiner->output));
	join->nulls = make_null_vector();
	return join;
}
