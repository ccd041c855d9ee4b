/*
 * outlet.c
 *	  What becomes of a heap's attributes, whether they come from pages or from the
 *	  cache.
 */
#include "postgres.h"

#include "utils/rel.h"

#include "exec/scan/access.h"

static List *
attribute_columns(Relation relation, const List *attnums)
{
	List *columns = NIL;
	ListCell *lc;

	foreach(lc, attnums)
		columns = lappend(columns, column_of_attribute(RelationGetDescr(relation),
													   lfirst_int(lc) - 1));
	return columns;
}

/* A sieve of words calls no function, so it may come before the quals. */
static Sink *
add_sieve(Outlet *outlet, Sieve *sieve, Sink *sink)
{
	List *positions = NIL;
	ListCell *lc;

	foreach(lc, columns_at(outlet->scan->targets, sieve->positions))
	{
		const Var *var = expr_as_column(lfirst(lc));
		const Column *key = column_at(sieve->keys->key, foreach_current_index(lc));

		if (var == NULL || type_equality(key->type, key->collation) != EQUALITY_WORD)
			return apply_sieves(list_make1(sieve), sink);
		positions = lappend_int(positions, var_position(var));
	}
	note_kernel(KERNEL_SCAN_SIEVE);
	outlet->sieves = lappend(outlet->sieves, make_sieve(sieve->keys, positions));
	return sink;
}

static void
add_mark(Sink *sink, const Batch *batch)
{
	Outlet *outlet = sink_owner(Outlet, marker, sink);
	Batch *marked = outlet->marked;

	memcpy(marked->columns, batch->columns, sizeof(Vector) * batch->ncolumns);
	for (int i = 0; i < batch->nrows; i++)
		marked->columns[batch->ncolumns].values[i] = Int32GetDatum(outlet->mark);
	marked->nrows = batch->nrows;
	sink_put(outlet->after_marker, marked);
}

static Sink *
make_marker(Outlet *outlet, int ncolumns, Sink *next)
{
	outlet->marker.put = add_mark;
	outlet->marked = make_view(ncolumns + 1);
	outlet->marked->columns[ncolumns] = make_vector();
	outlet->after_marker = next;
	return &outlet->marker;
}

Outlet *
make_outlet(const HeapScan *scan, Relation heap, const List *sieves, bool is_sample,
			Sink *sink)
{
	Outlet *outlet = palloc0(sizeof(Outlet));
	ListCell *lc;

	outlet->scan = scan;
	outlet->heap = heap;
	outlet->columns = attribute_columns(heap, scan->attnums);
	if (is_sample)
		sink = make_marker(outlet, list_length(scan->targets), sink);
	foreach(lc, sieves)
	{
		Sieve *sieve = lfirst(lc);

		if (sieve->keys->words &&
			!list_member_int(sieve->positions, list_length(scan->targets)))
			sink = add_sieve(outlet, sieve, sink);
	}
	outlet->next = make_projector(outlet->columns, scan->targets, sink);
	return outlet;
}
