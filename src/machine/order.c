/*
 * order.c
 *	  Sort keys, and the numbers that a ranker gives by them.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "machine/machine.h"

static const struct
{
	const char *name;
	Oid function;
} numberings[] = {[NUMBERING_ROW_NUMBER] = {"row_number", F_ROW_NUMBER},
				  [NUMBERING_RANK] = {"rank", F_RANK_},
				  [NUMBERING_DENSE_RANK] = {"dense_rank", F_DENSE_RANK_}};

SortKey *
make_ordering(int column, Oid sortop, bool nulls_first)
{
	SortKey *key = palloc(sizeof(SortKey));

	*key = (SortKey){column, sortop, nulls_first};
	return key;
}

static const TypeCacheEntry *
own_order(const List *columns, int position)
{
	return lookup_type_cache(getBaseType(column_at(columns, position)->type),
							 TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);
}

/* NULL if the column's type has no order. */
SortKey *
ascending(const List *columns, int position)
{
	Oid less = own_order(columns, position)->lt_opr;

	return OidIsValid(less) ? make_ordering(position, less, false) : NULL;
}

/* The order, and then all other columns that have one. */
List *
completed_order(const List *order, const List *columns, bool descending)
{
	List *total = list_copy(order);
	Bitmapset *sorted = position_set(order_columns(order));

	for (int i = 0; i < list_length(columns); i++)
	{
		SortKey *key = bms_is_member(i, sorted) ? NULL : ascending(columns, i);

		if (key && descending)
			key = make_ordering(i, get_commutator(key->sortop), true);
		if (key)
			total = lappend(total, key);
	}
	return total;
}

/* The same order, of another column. */
SortKey *
moved_key(const SortKey *key, int column)
{
	return make_ordering(column, key->sortop, key->nulls_first);
}

List *
order_columns(const List *order)
{
	List *positions = NIL;
	ListCell *lc;

	foreach(lc, order)
		positions = lappend_int(positions, ((SortKey *) lfirst(lc))->column);
	return positions;
}

/* Of two lists of SortKey. */
bool
same_order(const List *a, const List *b)
{
	ListCell *first, *second;

	forboth(first, a, second, b)
	{
		const SortKey *x = lfirst(first);
		const SortKey *y = lfirst(second);

		if (x->column != y->column || x->sortop != y->sortop ||
			x->nulls_first != y->nulls_first)
			return false;
	}
	return list_length(a) == list_length(b);
}

/* SORTBY_USING unless it is the type's own order, or the reverse. */
SortByDir
sort_direction(const SortKey *key, const List *columns)
{
	const TypeCacheEntry *own = own_order(columns, key->column);

	return key->sortop == own->lt_opr	? SORTBY_ASC
		   : key->sortop == own->gt_opr ? SORTBY_DESC
										: SORTBY_USING;
}

/* What follows the column, with a blank before it.  It cannot say SORTBY_USING. */
char *
direction_text(const SortKey *key, const List *columns)
{
	bool descending = sort_direction(key, columns) == SORTBY_DESC;
	const char *nulls = key->nulls_first ? " nulls first" : " nulls last";

	return psprintf("%s%s", descending ? " desc" : "",
					key->nulls_first == descending ? "" : nulls);
}

const char *
numbering_name(Numbering numbering)
{
	return numberings[numbering].name;
}

Oid
numbering_function(Numbering numbering)
{
	return numberings[numbering].function;
}

Numbering
numbering_of_function(Oid function)
{
	for (Numbering numbering = NUMBERING_ROW_NUMBER; numbering <= LAST_NUMBERING;
		 numbering++)
		if (numberings[numbering].function == function)
			return numbering;
	return NUMBERING_NONE;
}

Column *
number_column(const char *name)
{
	return make_column(name, INT8OID, -1, InvalidOid);
}
