/*
 * places.c
 *	  Makes the order of two answers a part of their rows, but for ties.
 *
 * Rows that the native order leaves tied share a place.  Our nth row takes the place of
 * the native nth row.  But where our own order leaves rows tied, it is chance which
 * came first, and the verdict must not rest on that.  So a row that could have been the
 * first of its ties, and is not just like that one, takes the first one's place.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/tuptable.h"
#include "miscadmin.h"
#include "utils/datum.h"
#include "utils/sortsupport.h"
#include "utils/typcache.h"

#include "judge/difference.h"

/* Reads an answer, and writes it out with places. */
typedef struct Cursor
{
	const Answer *answer;
	SortSupport keys;
	TupleTableSlot *row;
	TupleTableSlot *first; /* of the rows that this one is tied with */
	int64 place;		   /* of that one */

	Answer *placed;
	TupleTableSlot *output;
} Cursor;

static SortSupport
prepare_keys(const Answer *answer)
{
	SortSupport keys = palloc0(sizeof(SortSupportData) * list_length(answer->order));
	ListCell *lc;

	foreach(lc, answer->order)
	{
		const SortKey *key = lfirst(lc);
		SortSupport support = &keys[foreach_current_index(lc)];

		support->ssup_cxt = CurrentMemoryContext;
		support->ssup_collation = column_at(answer->columns, key->column)->collation;
		support->ssup_attno = (AttrNumber) key->column;
		PrepareSortSupportFromOrderingOp(key->sortop, support);
	}
	return keys;
}

static Cursor
open_cursor(const Answer *answer, Answer *placed)
{
	TupleDesc desc = columns_tupdesc(answer->columns);
	List *columns = lappend(list_truncate(list_copy(answer->columns), answer->width),
							make_column("place", INT8OID, -1, InvalidOid));

	*placed = (Answer){columns, tuplestore_begin_heap(false, false, work_mem),
					   list_length(columns)};
	tuplestore_select_read_pointer(answer->rows, 0);
	tuplestore_rescan(answer->rows);
	return (Cursor){
		.answer = answer,
		.keys = prepare_keys(answer),
		.row = MakeSingleTupleTableSlot(desc, &TTSOpsMinimalTuple),
		.first = MakeSingleTupleTableSlot(desc, &TTSOpsMinimalTuple),
		.placed = placed,
		.output = MakeSingleTupleTableSlot(columns_tupdesc(columns), &TTSOpsVirtual)};
}

static bool
is_tied(const Cursor *cursor)
{
	for (int i = 0; i < list_length(cursor->answer->order); i++)
	{
		int column = cursor->keys[i].ssup_attno;

		if (ApplySortComparator(
				cursor->row->tts_values[column], cursor->row->tts_isnull[column],
				cursor->first->tts_values[column], cursor->first->tts_isnull[column],
				&cursor->keys[i]) != 0)
			return false;
	}
	return true;
}

static bool
is_same_value(Form_pg_attribute attribute, Datum a, Datum b)
{
	TypeCacheEntry *type =
		lookup_type_cache(attribute->atttypid, TYPECACHE_EQ_OPR_FINFO);

	if (!OidIsValid(type->eq_opr))
		return datum_image_eq(a, b, attribute->attbyval, attribute->attlen);
	return DatumGetBool(
		FunctionCall2Coll(&type->eq_opr_finfo, attribute->attcollation, a, b));
}

static bool
looks_like_first(const Cursor *cursor)
{
	const TupleTableSlot *row = cursor->row;
	const TupleTableSlot *first = cursor->first;

	for (int i = 0; i < cursor->answer->width; i++)
		if (row->tts_isnull[i] != first->tts_isnull[i] ||
			(!row->tts_isnull[i] &&
			 !is_same_value(TupleDescAttr(row->tts_tupleDescriptor, i),
							row->tts_values[i], first->tts_values[i])))
			return false;
	return true;
}

/* The next row has that place if it is not tied with the one before. */
static void
advance(Cursor *cursor, int64 place)
{
	tuplestore_gettupleslot(cursor->answer->rows, true, true, cursor->row);
	slot_getallattrs(cursor->row);
	if (!TupIsNull(cursor->first) && is_tied(cursor))
		return;
	ExecCopySlot(cursor->first, cursor->row);
	slot_getallattrs(cursor->first);
	cursor->place = place;
}

static void
put_row(const Cursor *cursor, int64 place)
{
	TupleTableSlot *output = cursor->output;
	int width = cursor->answer->width;

	memcpy(output->tts_values, cursor->row->tts_values, sizeof(Datum) * width);
	memcpy(output->tts_isnull, cursor->row->tts_isnull, sizeof(bool) * width);
	output->tts_values[width] = Int64GetDatum(place);
	output->tts_isnull[width] = false;
	tuplestore_putvalues(cursor->placed->rows, output->tts_tupleDescriptor,
						 output->tts_values, output->tts_isnull);
}

void
assign_places(const Answer *ours, const Answer *native, Answer *our_places,
			  Answer *native_places)
{
	Cursor our = open_cursor(ours, our_places);
	Cursor their = open_cursor(native, native_places);

	for (int64 n = 0; n < tuplestore_tuple_count(ours->rows); n++)
	{
		CHECK_FOR_INTERRUPTS();
		advance(&their, n);
		advance(&our, their.place);
		put_row(&their, their.place);
		put_row(&our, looks_like_first(&our) ? their.place : our.place);
	}
}
