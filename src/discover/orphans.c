/*
 * orphans.c
 *	  The rounds that count the rows to which VALIDATE CONSTRAINT would object.
 *
 * One program serves many links that compare the same types.  Each link and each of
 * their keys is a side, whose tuples are counted and then joined with those of its
 * target, the key.  A key is its own target, which shows whether it has repeats.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "discover/keys.h"
#include "rel/scalars.h"

#define MACHINE \
	"machine {" \
	"  fold by_tuple(side, target, %1$s) {" \
	"    map tuples -> <(side, target, %1$s) : fact>;" \
	"    on fact compute count(*) as n;" \
	"    emit tallies(side, target, %1$s, n); }" \
	"  strict joiner by_key(target, %1$s) {" \
	"    map tallies -> <(target, %1$s) : parent> where side = target;" \
	"    map tallies -> <(target, %1$s) : child(side, n)>;" \
	"    join parent with child(side, n);" \
	"    keep pairs, unmatched child;" \
	"    emit partners(side, n, target, %2$s); }" \
	"  fold by_side(side) {" \
	"    map partners(side, n, target, value) -> <side : tuple(n, target, value)>;" \
	"    on tuple(n, target, value)" \
	"      compute sum(n) as facts, sum(n) filter (where target is null) as orphans," \
	"              count(target) as found, min(value) as low, max(value) as high;" \
	"    emit totals(side, facts, orphans, found, low, high); }" \
	"  result all (side, facts::bigint, coalesce(orphans, 0)::bigint, found," \
	"              low::numeric, high::numeric) from totals; }"

/* Each has a plan and an executor of its own for as long as the program runs. */
#define MAX_LINKS 256

typedef enum ResultColumn
{
	RESULT_SIDE,
	RESULT_ROWS,
	RESULT_ORPHANS,
	RESULT_FOUND,
	RESULT_LOW,
	RESULT_HIGH,
	RESULT_COLUMNS
} ResultColumn;

/* The sides are numbered from 0: first the links, and then the keys. */
typedef struct Check
{
	List *forms; /* of Column, for each part */
	List *links; /* those of a key are together */
	List *keys;
} Check;

/* For a leaf.  Under MATCH SIMPLE, a NULL even in a field refers to nothing. */
static Expr *
is_not_null(const Attribute *attribute)
{
	Expr *test =
		make_null_test(var_at(attribute->column, attribute->attnum - 1), IS_NOT_NULL);

	castNode(NullTest, test)->argisrow = type_is_rowtype(attribute->column->type);
	return test;
}

static Stream *
tuples_of(const Check *check, Attribute *const *parts, int side, int target)
{
	static const char *const names[] = {"side", "target", "a", "b", "c"};
	List *exprs = list_make2(make_integer(side), make_integer(target));
	List *attributes = NIL;
	List *columns = NIL;
	Stream *stream;

	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < list_length(check->forms); i++)
		attributes = lappend(attributes, parts[i]);
	stream = read_attributes(attributes);
	for (int i = 0; i < list_length(check->forms); i++)
	{
		stream->leaf->quals = lappend(stream->leaf->quals, is_not_null(parts[i]));
		exprs =
			lappend(exprs, cast_column(stream->columns, i, column_at(check->forms, i)));
	}
	for (int i = 0; i < list_length(exprs); i++)
		columns = lappend(columns, column_of_expr(names[i], list_nth(exprs, i)));
	stream = make_projection(stream, exprs, columns);
	stream->name = "tuples";
	return stream;
}

static Program *
plan_check(Check *check)
{
	static const char *const parts[] = {"a", "a, b", "a, b, c"};
	bool has_range = type_has_range(column_at(check->forms, 0)->type);
	List *streams = NIL;
	int target = 0;
	ListCell *lc;

	foreach(lc, check->links)
	{
		const Link *link = lfirst(lc);
		int side = foreach_current_index(lc);

		if (check->keys == NIL || llast(check->keys) != link->key)
		{
			target = list_length(check->links) + list_length(check->keys);
			check->keys = lappend(check->keys, link->key);
			streams =
				lappend(streams, tuples_of(check, link->key->columns, target, target));
		}
		streams = lappend(streams, tuples_of(check, link->columns, side, target));
	}
	return plan_machine(
		psprintf(MACHINE, parts[list_length(check->forms) - 1], has_range ? "a" : "n"),
		streams);
}

static void
take_row(const Check *check, const Datum *values, const bool *nulls)
{
	int side = DatumGetInt32(values[RESULT_SIDE]);
	Profile found = {DatumGetInt64(values[RESULT_FOUND]),
					 DatumGetInt64(values[RESULT_ROWS]), INFINITY, -INFINITY};
	Link *link;

	if (side >= list_length(check->links))
	{
		Key *key = list_nth(check->keys, side - list_length(check->links));

		key->nvalues = found.nvalues;
		key->has_repeats |=
			!key_has_index(key) && key->ncolumns > 1 && !profile_is_unique(&found);
		return;
	}
	if (!nulls[RESULT_LOW])
	{
		found.low = numeric_bound(values[RESULT_LOW], CurrentMemoryContext);
		found.high = numeric_bound(values[RESULT_HIGH], CurrentMemoryContext);
	}
	link = list_nth(check->links, side);
	link->found = found;
	link->norphans = DatumGetInt64(values[RESULT_ORPHANS]);
}

static void
run_check(Check *check, Starter start)
{
	MemoryContext memory = AllocSetContextCreate(CurrentMemoryContext, "dsquery check",
												 ALLOCSET_DEFAULT_SIZES);
	MemoryContext old = MemoryContextSwitchTo(memory);
	Run *run = start(plan_check(check));
	Datum values[RESULT_COLUMNS];
	bool nulls[RESULT_COLUMNS];

	while (run_next_row(run, values, nulls))
		take_row(check, values, nulls);
	run_end(run);
	MemoryContextSwitchTo(old);
	MemoryContextDelete(memory);
}

static List *
forms_of(const Link *link)
{
	List *forms = NIL;

	for (int i = 0; i < link->key->ncolumns; i++)
		forms = lappend(
			forms, common_form(link->columns[i]->form, link->key->columns[i]->form));
	return forms;
}

static bool
has_room_for(const Check *check, const List *forms)
{
	bool same = list_length(check->forms) == list_length(forms);
	ListCell *a, *b;

	forboth(a, check->forms, b, forms)
		same &= same_form(lfirst(a), lfirst(b));
	return same && list_length(check->links) < MAX_LINKS;
}

static List *
add_to_check(List *checks, Link *link)
{
	List *forms = forms_of(link);
	int i = list_length(checks) - 1;
	Check *check;

	while (i >= 0 && !has_room_for(list_nth(checks, i), forms))
		i--;
	check = i >= 0 ? list_nth(checks, i) : palloc0(sizeof(Check));
	check->forms = forms;
	check->links = lappend(check->links, link);
	return i >= 0 ? checks : lappend(checks, check);
}

static int
compare_targets(const ListCell *a, const ListCell *b)
{
	return compare_keys(((Link *) lfirst(a))->key, ((Link *) lfirst(b))->key);
}

/* Of the links that are not counted yet.  One that has no rows finds nothing. */
void
count_orphans(List *links, Starter start)
{
	List *checks = NIL;
	ListCell *lc;

	list_sort(links, compare_targets);
	foreach(lc, links)
	{
		Link *link = lfirst(lc);

		CHECK_FOR_INTERRUPTS();
		if (link->is_counted)
			continue;
		link->is_counted = true;
		link->found = EMPTY_PROFILE;
		checks = add_to_check(checks, link);
	}
	foreach(lc, checks)
		run_check(lfirst(lc), start);
}
