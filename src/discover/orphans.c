/*
 * orphans.c
 *	  The rounds that count the rows to which VALIDATE CONSTRAINT would object.
 *
 * One program serves all the links that compare the same types.  Each link and each of
 * their keys is a side, whose tuples are counted and then joined with those of its
 * target, the key.  A key is its own target, which shows whether it has repeats.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"

#include "bind/bind.h"
#include "discover/keys.h"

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
	List *links;
	List *keys;
} Check;

static Expr *
integer_constant(int value)
{
	return (Expr *) makeConst(INT4OID, -1, InvalidOid, sizeof(int32),
							  Int32GetDatum(value), false, true);
}

/* For a leaf.  Under MATCH SIMPLE, a row with any NULL refers to nothing. */
static Expr *
is_not_null(const Attribute *attribute)
{
	NullTest *test = makeNode(NullTest);

	test->arg = (Expr *) var_at(attribute->column, attribute->attnum - 1);
	test->nulltesttype = IS_NOT_NULL;
	test->location = -1;
	return (Expr *) test;
}

static Stream *
tuples_of(const Check *check, Attribute *const *parts, int side, int target)
{
	static const char *const names[] = {"side", "target", "a", "b", "c"};
	List *exprs = list_make2(integer_constant(side), integer_constant(target));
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

static int
side_of_key(const Check *check, const Key *key)
{
	return list_length(check->links) + key->position;
}

static Program *
plan_check(const Check *check)
{
	static const char *const parts[] = {"a", "a, b", "a, b, c"};
	bool has_range = type_has_range(column_at(check->forms, 0)->type);
	List *streams = NIL;
	ListCell *lc;

	foreach(lc, check->links)
	{
		const Link *link = lfirst(lc);

		streams = lappend(streams, tuples_of(check, link->columns, list_length(streams),
											 side_of_key(check, link->key)));
	}
	foreach(lc, check->keys)
		streams =
			lappend(streams, tuples_of(check, ((Key *) lfirst(lc))->columns,
									   list_length(streams), list_length(streams)));
	return plan_machine(
		psprintf(MACHINE, parts[list_length(check->forms) - 1], has_range ? "a" : "n"),
		streams);
}

static void
take_row(const Check *check, const Datum *values, const bool *nulls)
{
	int side = DatumGetInt32(values[RESULT_SIDE]);
	Profile found = {DatumGetInt64(values[RESULT_FOUND]),
					 DatumGetInt64(values[RESULT_ROWS])};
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
	Datum values[RESULT_COLUMNS];
	bool nulls[RESULT_COLUMNS];
	Run *run;
	ListCell *lc;

	foreach(lc, check->links)
	{
		Link *link = lfirst(lc);
		Key *key = link->key;

		link->is_counted = true;
		link->found = EMPTY_PROFILE;
		if (key->position < list_length(check->keys) &&
			list_nth(check->keys, key->position) == key)
			continue;
		key->position = list_length(check->keys);
		check->keys = lappend(check->keys, key);
	}
	run = start(plan_check(check));
	while (run_next_row(run, values, nulls))
		take_row(check, values, nulls);
	run_end(run);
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

static Check *
find_check(List **checks, List *forms)
{
	Check *check;
	ListCell *lc, *a, *b;

	foreach(lc, *checks)
	{
		bool same;

		check = lfirst(lc);
		same = list_length(check->forms) == list_length(forms);
		forboth(a, check->forms, b, forms)
			same &= same_form(lfirst(a), lfirst(b));
		if (same)
			return check;
	}
	check = palloc(sizeof(Check));
	*check = (Check){forms};
	*checks = lappend(*checks, check);
	return check;
}

/* Of those links that are not counted yet. */
void
count_orphans(const List *links, Starter start)
{
	List *checks = NIL;
	ListCell *lc;

	foreach(lc, links)
	{
		Check *check;

		CHECK_FOR_INTERRUPTS();
		if (((Link *) lfirst(lc))->is_counted)
			continue;
		check = find_check(&checks, forms_of(lfirst(lc)));
		check->links = lappend(check->links, lfirst(lc));
	}
	foreach(lc, checks)
		run_check(lfirst(lc), start);
}
