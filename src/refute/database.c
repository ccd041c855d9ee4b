/*
 * database.c
 *	  Holds rows in memory to their tables' constraints.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "lib/rbtree.h"
#include "miscadmin.h"

#include "refute/database.h"

/* A chain of made-up parents must end, even where foreign keys form a cycle. */
#define PARENTS_PER_ROW 50

/* A row under one key. */
typedef struct Entry
{
	RBTNode node;
	NullableDatum *parts;
	Row *row;
} Entry;

typedef struct KeyIndex
{
	RBTree *tree; /* for a unique key */
	List *list;	  /* for an exclusion */
} KeyIndex;

/* -------------------------------------------------------------------- rows */

Row *
blank_row(Table *table)
{
	int natts = table->desc->natts;
	Row *row = palloc(sizeof(Row));

	*row =
		(Row){table, palloc0(sizeof(Datum) * natts), memset(palloc(natts), true, natts),
			  palloc0(sizeof(Row *) * list_length(table->foreign_keys))};
	return row;
}

Row *
copy_row(const Row *row)
{
	Row *copy = blank_row(row->table);

	memcpy(copy->values, row->values, sizeof(Datum) * row->table->desc->natts);
	memcpy(copy->nulls, row->nulls, row->table->desc->natts);
	return copy;
}

/* No value is NULL too. */
void
set_value(Row *row, const Attribute *attribute, const NullableDatum *value)
{
	row->values[attribute->position] = value ? value->value : 0;
	row->nulls[attribute->position] = value == NULL || value->isnull;
}

static NullableDatum
evaluate(const Draft *draft, ExprState *expr, const Row *row)
{
	ExprContext *context = draft->schema->evaluation;
	TupleTableSlot *slot = ExecClearTuple(row->table->slot);
	NullableDatum result;

	memcpy(slot->tts_values, row->values, sizeof(Datum) * row->table->desc->natts);
	memcpy(slot->tts_isnull, row->nulls, row->table->desc->natts);
	context->ecxt_scantuple = ExecStoreVirtualTuple(slot);
	result.value = ExecEvalExpr(expr, context, &result.isnull);
	return result;
}

static bool
satisfies(const Draft *draft, const Row *row, ExprState *condition)
{
	NullableDatum truth;

	if (condition == NULL)
		return true;
	truth = evaluate(draft, condition, row);
	return !truth.isnull && DatumGetBool(truth.value);
}

static bool
passes_checks(const Draft *draft, Row *row)
{
	ListCell *lc;

	foreach(lc, row->table->attributes)
	{
		const Attribute *attribute = lfirst(lc);

		if (attribute->generation)
		{
			NullableDatum value = evaluate(draft, attribute->generation, row);

			set_value(row, attribute, &value);
		}
		if (row->nulls[attribute->position] && !attribute->nullable)
			return false;
	}
	return satisfies(draft, row, row->table->check);
}

/* -------------------------------------------------------------------- keys */

static Datum
call_on_parts(const Key *key, int i, const Entry *a, const Entry *b)
{
	return FunctionCall2Coll(&key->functions[i], key->collations[i], a->parts[i].value,
							 b->parts[i].value);
}

static int
compare_entries(const RBTNode *left, const RBTNode *right, void *argument)
{
	const Entry *a = (const Entry *) left;
	const Entry *b = (const Entry *) right;
	const Key *key = argument;
	int order = 0;

	for (int i = 0; order == 0 && i < list_length(key->parts); i++)
		order = a->parts[i].isnull || b->parts[i].isnull
					? a->parts[i].isnull - b->parts[i].isnull
					: DatumGetInt32(call_on_parts(key, i, a, b));
	return order;
}

static RBTNode *
allocate_entry(void *key)
{
	return palloc(sizeof(Entry));
}

static RBTree *
tree_of(const Draft *draft, const Key *key)
{
	KeyIndex *index = &draft->indexes[key->id];

	if (index->tree == NULL)
		index->tree = rbt_create(sizeof(Entry), compare_entries, NULL, allocate_entry,
								 NULL, (void *) key);
	return index->tree;
}

/* NULL if the key does not bind the row. */
static Entry *
make_entry(const Draft *draft, const Key *key, Row *row)
{
	Entry *entry;
	ListCell *lc;

	if (!satisfies(draft, row, key->predicate))
		return NULL;
	entry = palloc(sizeof(Entry));
	entry->parts = palloc(sizeof(NullableDatum) * list_length(key->parts));
	entry->row = row;
	foreach(lc, key->parts)
	{
		NullableDatum part = evaluate(draft, lfirst(lc), row);

		if (part.isnull && !key->nulls_collide)
			return NULL;
		entry->parts[foreach_current_index(lc)] = part;
	}
	return entry;
}

static bool
excludes(const Key *key, const Entry *a, const Entry *b)
{
	for (int i = 0; i < list_length(key->parts); i++)
		if (!DatumGetBool(call_on_parts(key, i, a, b)))
			return false;
	return true;
}

/* The present rows come first, and are known to get along. */
static bool
collides(const Draft *draft, const Key *key, const Entry *entry)
{
	ListCell *lc;

	if (!key->is_exclusion)
		return rbt_find(tree_of(draft, key), &entry->node) != NULL;
	foreach(lc, entry->row->is_present ? NIL : draft->indexes[key->id].list)
		if (excludes(key, entry, lfirst(lc)))
			return true;
	return false;
}

static void
add_entry(Draft *draft, const Key *key, Entry *entry)
{
	KeyIndex *index = &draft->indexes[key->id];
	bool is_new;

	if (key->is_exclusion)
		index->list = lappend(index->list, entry);
	else
		rbt_insert(tree_of(draft, key), &entry->node, &is_new);
}

Draft *
make_draft(Schema *schema)
{
	Draft *draft = palloc(sizeof(Draft));

	*draft = (Draft){schema, NIL, palloc0(sizeof(List *) * list_length(schema->tables)),
					 palloc0(sizeof(KeyIndex) * schema->nkeys)};
	return draft;
}

bool
admit_row(Draft *draft, Row *row)
{
	List **siblings = &draft->by_table[row->table->id];
	List *entries = NIL;
	ListCell *key, *entry;

	CHECK_FOR_INTERRUPTS();
	if (!passes_checks(draft, row))
		return false;
	foreach(key, row->table->keys)
	{
		entries = lappend(entries, make_entry(draft, lfirst(key), row));
		if (llast(entries) && collides(draft, lfirst(key), llast(entries)))
			return false;
	}
	forboth(key, row->table->keys, entry, entries)
		if (lfirst(entry))
			add_entry(draft, lfirst(key), lfirst(entry));
	list_free(entries);
	row->table->was_filled = true;
	draft->rows = lappend(draft->rows, row);
	*siblings = lappend(*siblings, row);
	return true;
}

/* ------------------------------------------------------------ foreign keys */

static int
count_nulls(const Row *row, const List *attributes)
{
	int count = 0;
	ListCell *lc;

	foreach(lc, attributes)
		count += row->nulls[((Attribute *) lfirst(lc))->position];
	return count;
}

/* The key that the row refers to; false if no parent could have that. */
static bool
wanted_key(const Row *row, const ForeignKey *link, NullableDatum *parts)
{
	ListCell *own, *theirs;

	forboth(own, link->columns, theirs, link->referenced)
	{
		const Attribute *column = lfirst(own);
		const NullableDatum *part =
			convert_value(column, row->values[column->position], lfirst(theirs));

		if (part == NULL)
			return false;
		parts[foreach_current_index(own)] = *part;
	}
	return true;
}

static Row *
find_parent(Draft *draft, const Row *row, const ForeignKey *link,
			ParentMaker make_parent, void *maker)
{
	NullableDatum parts[INDEX_MAX_KEYS];
	Entry wanted = {.parts = parts};
	RBTree *tree = tree_of(draft, link->key);
	const Entry *found;
	Row *parent;
	ListCell *lc;

	if (!wanted_key(row, link, parts))
		return NULL;
	found = (Entry *) rbt_find(tree, &wanted.node);
	if (found || make_parent == NULL)
		return found ? found->row : NULL;
	parent = blank_row(link->parent);
	foreach(lc, link->referenced)
		set_value(parent, lfirst(lc), &parts[foreach_current_index(lc)]);

	/* A generated key may have come out otherwise. */
	return make_parent(maker, draft, parent, link) && rbt_find(tree, &wanted.node)
			   ? parent
			   : NULL;
}

static bool
link_row(Draft *draft, Row *row, ParentMaker make_parent, void *maker)
{
	ListCell *lc;

	CHECK_FOR_INTERRUPTS();
	foreach(lc, row->table->foreign_keys)
	{
		const ForeignKey *link = lfirst(lc);
		Row **parent = &row->parents[foreach_current_index(lc)];
		int nnulls = count_nulls(row, link->columns);

		if (!satisfies(draft, row, link->predicate))
			continue;
		*parent = nnulls ? NULL : find_parent(draft, row, link, make_parent, maker);
		if (nnulls == 0 ? *parent == NULL
						: link->match_full && nnulls < list_length(link->columns))
			return false;
	}
	return true;
}

List *
finish_draft(Draft *draft, ParentMaker make_parent, void *maker)
{
	int64 room = (int64) list_length(draft->rows) * PARENTS_PER_ROW;

	for (int i = 0; i < list_length(draft->rows); i++)
	{
		Row *row = list_nth(draft->rows, i);

		row->is_gone = !link_row(draft, row, i < room ? make_parent : NULL, maker);
	}
	return remaining_rows(draft->rows);
}

static bool
is_orphan(const Row *row)
{
	for (int i = 0; i < list_length(row->table->foreign_keys); i++)
		if (row->parents[i] && row->parents[i]->is_gone)
			return true;
	return false;
}

/* Both directions, so that a long chain takes few passes whichever way it points. */
static bool
drop_orphans(const List *rows)
{
	int count = list_length(rows);
	bool has_dropped = false;

	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < 2 * count; i++)
	{
		Row *row = list_nth(rows, i < count ? i : 2 * count - 1 - i);

		if (!row->is_gone && is_orphan(row))
			has_dropped = row->is_gone = true;
	}
	return has_dropped;
}

List *
remaining_rows(const List *rows)
{
	List *remaining = NIL;
	ListCell *lc;

	while (drop_orphans(rows))
		;
	foreach(lc, rows)
	{
		Row *row = lfirst(lc);

		if (!row->is_gone)
			remaining = lappend(remaining, row);
		row->is_gone = false;
	}
	return remaining;
}

/* A chain that is longer than it is worth following loses the row again. */
static void
bring_back(Row *row, int depth)
{
	if (row == NULL || !row->is_gone || depth > PARENTS_PER_ROW)
		return;
	row->is_gone = false;
	for (int i = 0; i < list_length(row->table->foreign_keys); i++)
		bring_back(row->parents[i], depth + 1);
}

List *
few_rows(const Schema *schema, const List *rows, int count)
{
	int *sizes = palloc0(sizeof(int) * list_length(schema->tables));
	ListCell *lc;

	foreach(lc, rows)
	{
		((Row *) lfirst(lc))->is_gone = true;
		sizes[((Row *) lfirst(lc))->table->id]++;
	}
	foreach(lc, rows)
		if (foreach_current_index(lc) %
				(sizes[((Row *) lfirst(lc))->table->id] / count + 1) ==
			0)
			bring_back(lfirst(lc), 0);
	return remaining_rows(rows);
}
