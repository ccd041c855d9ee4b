/*
 * keys.c
 *	  Carries keys from the tables up through the operators.
 *
 * A key of a join's input often survives only in another column that the
 * condition makes equal, or is completed by a constant.  So the facts about a
 * relation also say which columns agree, and which never vary.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"

#include "rel/equality.h"
#include "rel/keys.h"

/* A join can have as many keys as its inputs' multiplied.  The smallest are kept. */
#define MAX_KEYS 8

typedef struct Facts
{
	int width;
	int *class;			 /* for each column, the first that always agrees with it */
	Bitmapset *constant; /* of classes */
	Bitmapset *not_null; /* of columns */
	List *keys;			 /* of Bitmapsets of columns */
} Facts;

typedef enum World
{
	IN_FACT,
	IN_THEORY /* every table is a set */
} World;

static Bitmapset *
positions_of(const Facts *facts)
{
	return bms_add_range(NULL, 0, facts->width - 1);
}

static Bitmapset *
shifted(const Bitmapset *positions, int offset)
{
	Bitmapset *result = NULL;

	for (int i = -1; (i = bms_next_member(positions, i)) >= 0;)
		result = bms_add_member(result, i + offset);
	return result;
}

static Facts *
no_facts(int width)
{
	Facts *facts = palloc0(sizeof(Facts));

	facts->width = width;
	facts->class = palloc(sizeof(int) * width);
	for (int i = 0; i < width; i++)
		facts->class[i] = i;
	return facts;
}

/* The facts about rows of left with rows of right, if any, beside them; no keys. */
static Facts *
side_by_side(const Facts *left, const Facts *right)
{
	Facts *facts = no_facts(left->width + (right ? right->width : 0));

	for (int i = 0; i < left->width; i++)
		facts->class[i] = left->class[i];
	facts->constant = bms_copy(left->constant);
	facts->not_null = bms_copy(left->not_null);
	if (right == NULL)
		return facts;
	for (int i = 0; i < right->width; i++)
		facts->class[left->width + i] = left->width + right->class[i];
	facts->constant = bms_join(facts->constant, shifted(right->constant, left->width));
	facts->not_null = bms_join(facts->not_null, shifted(right->not_null, left->width));
	return facts;
}

static Facts *
copy_facts(const Facts *facts)
{
	Facts *copy = side_by_side(facts, NULL);

	copy->keys = list_copy(facts->keys);
	return copy;
}

/* The classes of these columns, but for the constant ones. */
static Bitmapset *
varying_classes(const Facts *facts, const Bitmapset *positions)
{
	Bitmapset *classes = NULL;

	for (int i = -1; (i = bms_next_member(positions, i)) >= 0;)
		classes = bms_add_member(classes, facts->class[i]);
	return bms_del_members(classes, facts->constant);
}

static bool
has_key_within(const Facts *facts, const Bitmapset *positions)
{
	Bitmapset *classes = varying_classes(facts, positions);
	ListCell *lc;

	foreach(lc, facts->keys)
	{
		if (bms_is_subset(varying_classes(facts, lfirst(lc)), classes))
			return true;
	}
	return false;
}

static void
add_key(Facts *facts, Bitmapset *key)
{
	int place = 0;
	ListCell *lc;

	foreach(lc, facts->keys)
	{
		if (bms_is_subset(lfirst(lc), key))
			return;
		if (bms_is_subset(key, lfirst(lc)))
			facts->keys = foreach_delete_current(facts->keys, lc);
		else if (bms_num_members(lfirst(lc)) <= bms_num_members(key))
			place++;
	}
	facts->keys = list_truncate(list_insert_nth(facts->keys, place, key), MAX_KEYS);
}

static Facts *
with_key(const Facts *facts, Bitmapset *key)
{
	Facts *copy = copy_facts(facts);

	add_key(copy, key);
	return copy;
}

static Facts *
with_no_duplicates(const Facts *facts)
{
	return with_key(facts, positions_of(facts));
}

/* ------------------------------------------------------------- conditions */

static void
merge_classes(Facts *facts, int a, int b)
{
	int kept = Min(facts->class[a], facts -> class[b]);
	int merged = Max(facts->class[a], facts -> class[b]);

	if (bms_is_member(merged, facts->constant))
		facts->constant = bms_add_member(facts->constant, kept);
	for (int i = merged; i < facts->width; i++)
	{
		if (facts->class[i] == merged)
			facts->class[i] = kept;
	}
}

static void
assume(Facts *facts, const List *conjuncts)
{
	ListCell *lc;

	foreach(lc, conjuncts)
	{
		Expr *a;
		Expr *b;

		CHECK_FOR_INTERRUPTS();
		if (is_andclause(lfirst(lc)))
			assume(facts, ((BoolExpr *) lfirst(lc))->args);
		if (!says_same(lfirst(lc), &a, &b))
			continue;
		if (IsA(a, Var) && IsA(b, Var))
			merge_classes(facts, var_position((Var *) a), var_position((Var *) b));
		else if ((IsA(a, Var) && IsA(b, Const)) || (IsA(a, Const) && IsA(b, Var)))
			facts->constant = bms_add_member(
				facts->constant,
				facts->class[var_position((Var *) (IsA(a, Var) ? a : b))]);
	}
}

static Facts *
selected(const Facts *input, const List *conjuncts)
{
	Facts *facts = copy_facts(input);

	assume(facts, conjuncts);
	return facts;
}

/* ------------------------------------------------------------ projections */

/* Each key whose classes all have a place in the output. */
static void
carry_keys(Facts *output, const Facts *input, const int *place)
{
	ListCell *lc;

	foreach(lc, input->keys)
	{
		Bitmapset *classes = varying_classes(input, lfirst(lc));
		Bitmapset *key = NULL;
		int class = -1;

		while ((class = bms_next_member(classes, class)) >= 0 && place[class] >= 0)
			key = bms_add_member(key, place[class]);
		if (class < 0)
			add_key(output, key);
	}
}

static void
carry_column(Facts *output, int to, const Facts *input, int from, int *place)
{
	int class = input->class[from];

	if (place[class] < 0)
		place[class] = to;
	output->class[to] = place[class];
	if (bms_is_member(class, input->constant))
		output->constant = bms_add_member(output->constant, place[class]);
	if (bms_is_member(from, input->not_null))
		output->not_null = bms_add_member(output->not_null, to);
}

static int *
no_places(const Facts *input)
{
	return memset(palloc(sizeof(int) * input->width), -1, sizeof(int) * input->width);
}

/* place says where in the output each class of the input is known to be, or -1. */
static Facts *
projected(const Facts *input, const List *targets, int *place)
{
	Facts *facts = no_facts(list_length(targets));
	ListCell *lc;

	foreach(lc, targets)
	{
		int to = foreach_current_index(lc);

		if (IsA(lfirst(lc), Var))
			carry_column(facts, to, input, var_position(lfirst(lc)), place);
		else if (IsA(lfirst(lc), Const))
			facts->constant = bms_add_member(facts->constant, to);
	}
	if (!expression_returns_set((Node *) targets))
		carry_keys(facts, input, place);
	return facts;
}

/* ------------------------------------------------------------------ joins */

/*
 * A row of one side is told from its other occurrences by a key of the other
 * side, less the columns that the row fixes.  matched is about matching pairs.
 */
static void
add_join_keys(Facts *facts, const Facts *matched, const Facts *side, int offset,
			  const Facts *other, int other_offset)
{
	Bitmapset *fixed = varying_classes(matched, shifted(positions_of(side), offset));
	ListCell *own;
	ListCell *partner;

	fixed = bms_add_members(fixed, matched->constant);
	foreach(own, side->keys)
	{
		foreach(partner, other->keys)
		{
			Bitmapset *key = shifted(lfirst(own), offset);

			for (int i = -1; (i = bms_next_member(lfirst(partner), i)) >= 0;)
			{
				if (!bms_is_member(matched->class[other_offset + i], fixed))
					key = bms_add_member(key, other_offset + i);
			}
			add_key(facts, key);
		}
	}
}

/* The same side, where rows of NULLs may stand in for it. */
static Facts *
padded(const Facts *side)
{
	Facts *facts = copy_facts(side);

	facts->constant = facts->not_null = NULL;
	return facts;
}

/* Only a column that is never NULL tells the two sides' unmatched rows apart. */
static Facts *
full_join_facts(const Facts *left, const Facts *right)
{
	Facts *facts = side_by_side(padded(left), padded(right));
	Bitmapset *not_null = side_by_side(left, right)->not_null;
	Facts *pairs = copy_facts(facts);
	ListCell *lc;

	if (bms_is_empty(not_null))
		return facts;
	add_join_keys(pairs, facts, left, 0, right, left->width);
	foreach(lc, pairs->keys)
	{
		Bitmapset *key = lfirst(lc);

		if (!bms_overlap(key, not_null))
			key = bms_add_member(key, bms_next_member(not_null, -1));
		add_key(facts, key);
	}
	return facts;
}

/* The position among targets of COALESCE(a, b), or -1. */
static int
find_coalesce(const List *targets, Expr *a, Expr *b)
{
	List *args = list_make2(a, b);
	ListCell *lc;

	foreach(lc, targets)
	{
		if (IsA(lfirst(lc), CoalesceExpr) &&
			equal(((CoalesceExpr *) lfirst(lc))->args, args))
			return foreach_current_index(lc);
	}
	return -1;
}

/*
 * In a natural full join, a merged column stands for both of its sources if
 * rows that agree on the merged columns always match, that is, if one side has
 * no NULLs there.
 */
static int *
merged_places(const RelJoin *join, const Facts *row, int nleft,
			  const Bitmapset *not_null)
{
	int *place = no_places(row);
	bool nullable[2] = {false, false};
	ListCell *lc;

	foreach(lc, make_ands_implicit(join->condition))
	{
		Expr *sides[2];
		int to;

		CHECK_FOR_INTERRUPTS();
		if (!is_own_equality(lfirst(lc), &sides[0], &sides[1]) || !IsA(sides[0], Var) ||
			!IsA(sides[1], Var) ||
			(to = find_coalesce(join->targets, sides[0], sides[1])) < 0)
			return no_places(row);
		for (int i = 0; i < 2; i++)
		{
			int from = var_position((Var *) sides[i]);

			if ((from >= nleft) != i || list_member(join->targets, sides[i]) ||
				row->class[from] != from)
				return no_places(row);
			place[from] = to;
			nullable[i] |= !bms_is_member(from, not_null);
		}
	}
	return nullable[0] && nullable[1] ? no_places(row) : place;
}

static Facts *
join_row_facts(const RelJoin *join, const Facts *left, const Facts *right)
{
	Facts *matched = side_by_side(left, right);
	Facts *facts = matched;

	assume(matched, make_ands_implicit(join->condition));
	if (join->type == JOIN_SEMI)
	{
		matched->keys = left->keys;
		return matched;
	}
	if (join->type == JOIN_LEFT)
		facts = side_by_side(left, padded(right));
	if (join->type == JOIN_RIGHT)
		facts = side_by_side(padded(left), right);
	if (join->type != JOIN_RIGHT)
		add_join_keys(facts, matched, left, 0, right, left->width);
	if (join->type != JOIN_LEFT)
		add_join_keys(facts, matched, right, left->width, left, 0);
	return facts;
}

static Facts *
join_facts(const RelJoin *join, const Facts *left, const Facts *right)
{
	const Facts *row;

	if (join->type == JOIN_FULL)
	{
		row = full_join_facts(left, right);
		return projected(
			row, join->targets,
			merged_places(join, row, left->width, side_by_side(left, right)->not_null));
	}
	row = join->type == JOIN_ANTI ? left : join_row_facts(join, left, right);
	return projected(row, join->targets, no_places(row));
}

/* -------------------------------------------------------------- operators */

/* A table's facts are by attribute number less one. */
static Facts *
picked_attributes(const Facts *input, const List *attnums)
{
	Facts *facts = no_facts(list_length(attnums));
	int *place = no_places(input);
	ListCell *lc;

	foreach(lc, attnums)
		carry_column(facts, foreach_current_index(lc), input, lfirst_int(lc) - 1,
					 place);
	carry_keys(facts, input, place);
	return facts;
}

static Facts *
table_facts(const RelTable *table, World world)
{
	TableKeys found = table_keys(table->relid);
	Facts *facts = no_facts(found.width + 1);
	List *attnums = list_copy(table->attnums);

	facts->not_null = found.not_null;
	facts->keys = world == IN_THEORY ? lappend(found.keys, found.columns) : found.keys;
	assume(facts, table->quals);
	if (table->sample)
		llast_int(attnums) = found.width + 1;
	return picked_attributes(facts, attnums);
}

static Facts *
limit_facts(const RelLimit *limit, const Facts *input)
{
	return keeps_one_row(limit) ? with_key(input, position_set(limit->keys))
								: copy_facts(input);
}

static Facts *
rank_facts(const RelRank *rank, const Facts *input)
{
	Facts *facts = side_by_side(input, no_facts(1));

	facts->keys = list_copy(input->keys);
	facts->not_null = bms_add_member(facts->not_null, input->width);
	if (rank->numbering == NUMBERING_ROW_NUMBER)
		add_key(facts, bms_add_member(position_set(rank->keys), input->width));
	return facts;
}

static Facts *
working_facts(const RelWorking *working, Facts *none)
{
	int nkeys = none->width - working->nvalues;

	return working->is_set ? with_key(none, bms_add_range(NULL, 0, nkeys - 1)) : none;
}

/* inputs has the Facts of each. */
static Facts *
derive(const Rel *rel, const List *inputs, World world)
{
	Facts *none = no_facts(list_length(rel->columns));

	switch (rel->kind)
	{
		case REL_TABLE:
			return table_facts(as_table(rel), world);
		case REL_VALUES:
			if (list_length(as_values(rel)->rows) <= 1)
				return with_key(none, NULL);
			return world == IN_THEORY ? with_no_duplicates(none) : none;
		case REL_KEPT:
			return as_kept(rel)->is_set ? with_no_duplicates(none) : none;
		case REL_WORKING:
			return working_facts(as_working(rel), none);
		case REL_LOOP:
			return as_loop(rel)->is_set ? with_no_duplicates(none) : none;
		case REL_SELECT:
			return selected(linitial(inputs), rel_conjuncts(rel));
		case REL_PROJECT:
			return projected(linitial(inputs), as_project(rel)->targets,
							 no_places(linitial(inputs)));
		case REL_RENAME:
			return copy_facts(linitial(inputs));
		case REL_JOIN:
			return join_facts(as_join(rel), linitial(inputs), lsecond(inputs));
		case REL_NATIVE:
			return none;
		case REL_LIMIT:
			return limit_facts(as_limit(rel), linitial(inputs));
		case REL_RANK:
			return rank_facts(as_rank(rel), linitial(inputs));
		case REL_INTERSECT:
		case REL_DIFFERENCE:
			return as_set_op(rel)->all ? copy_facts(linitial(inputs))
									   : with_no_duplicates(linitial(inputs));
		case REL_DISTINCT:
			return with_no_duplicates(linitial(inputs));
		case REL_UNION:
			return as_set_op(rel)->all ? none : with_no_duplicates(none);
		case REL_DIVIDE:
			return with_no_duplicates(none);
		case REL_GROUP:
		case REL_COUNT:
			return with_key(none, all_positions(rel_expressions(rel, ROLE_GROUP)));
	}
	pg_unreachable();
}

static Facts *
facts_of(Rel *rel, World world)
{
	List *inputs = NIL;
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (rel->facts[world] != NULL)
		return rel->facts[world];
	foreach(lc, rel->inputs)
		inputs = lappend(inputs, facts_of(lfirst(lc), world));
	return rel->facts[world] = derive(rel, inputs, world);
}

bool
rel_is_unique_on(Rel *rel, const Bitmapset *positions)
{
	return has_key_within(facts_of(rel, IN_FACT), positions);
}

bool
rel_is_set(Rel *rel)
{
	return facts_of(rel, IN_FACT)->keys != NIL;
}

const Bitmapset *
rel_not_null(Rel *rel)
{
	return facts_of(rel, IN_FACT)->not_null;
}

bool
rel_is_set_in_theory(Rel *rel)
{
	return facts_of(rel, IN_THEORY)->keys != NIL;
}

bool
rel_preserves_sets(Rel *rel)
{
	List *inputs = NIL;
	ListCell *lc;

	foreach(lc, rel->inputs)
		inputs = lappend(inputs, with_no_duplicates(facts_of(lfirst(lc), IN_FACT)));
	return derive(rel, inputs, IN_FACT)->keys != NIL;
}
