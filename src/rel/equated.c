/*
 * equated.c
 *	  Columns of a relation that have the same value in each of its rows.
 *
 * The columns fall into classes.  An array has for each column an earlier one of its
 * class, or the column itself if it is the first.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/hsearch.h"

#include "rel/equality.h"
#include "rel/equated.h"

typedef struct Memo
{
	const Rel *rel;
	int *classes;
} Memo;

static int *classes_of(HTAB *memo, const Rel *rel);

static int *
make_singletons(int width)
{
	int *classes = palloc(sizeof(int) * width);

	for (int i = 0; i < width; i++)
		classes[i] = i;
	return classes;
}

static int
first_of(int *classes, int position)
{
	while (classes[position] != position)
		position = classes[position] = classes[classes[position]];
	return position;
}

static void
apply_equality(int *classes, const List *columns, const Expr *conjunct)
{
	Expr *left, *right;
	int a, b;

	if (!is_own_equality(conjunct, &left, &right) || !IsA(left, Var) ||
		!IsA(right, Var))
		return;
	a = first_of(classes, var_position((Var *) left));
	b = first_of(classes, var_position((Var *) right));
	if (columns_are_alike(column_at(columns, a), column_at(columns, b)))
		classes[Max(a, b)] = Min(a, b);
}

/* Among input_columns().  Padding keeps a side's own columns alike. */
static int *
input_classes(HTAB *memo, const Rel *rel)
{
	List *columns = input_columns(rel);
	int *classes = make_singletons(list_length(columns));
	ListCell *lc;

	for (int input = 0; input < list_length(rel->inputs); input++)
	{
		const int *own = classes_of(memo, rel_input(rel, input));
		int offset = input_offset(rel, input);

		for (int i = 0; i < list_length(rel_input(rel, input)->columns); i++)
			classes[offset + i] = offset + own[i];
	}
	if (rel->kind == REL_SELECT ||
		(rel->kind == REL_JOIN && as_join(rel)->type == JOIN_INNER))
		foreach(lc, rel_conjuncts(rel))
			apply_equality(classes, columns, lfirst(lc));
	return classes;
}

/* The first columns of rel are these expressions over its inputs. */
static int *
output_classes(HTAB *memo, const Rel *rel, const List *outputs)
{
	int *below = input_classes(memo, rel);
	int *classes = make_singletons(list_length(rel->columns));
	int *seen = palloc0(sizeof(int) * list_length(input_columns(rel)));

	for (int i = 0; i < list_length(outputs); i++)
	{
		int *first;

		if (!IsA(list_nth(outputs, i), Var))
			continue;
		first = &seen[first_of(below, var_position(list_nth(outputs, i)))];
		if (*first == 0)
			*first = i + 1;
		classes[i] = *first - 1;
	}
	return classes;
}

static int *
derive_classes(HTAB *memo, const Rel *rel)
{
	if (rel->kind == REL_SELECT)
		return input_classes(memo, rel);
	if (rel->kind == REL_PROJECT)
		return output_classes(memo, rel, as_project(rel)->targets);
	if (rel->kind == REL_JOIN)
		return output_classes(memo, rel, as_join(rel)->targets);
	if (rel->kind == REL_GROUP)
		return output_classes(memo, rel, as_group(rel)->groups);
	if (rel->kind == REL_RANK)
		return output_classes(memo, rel, all_vars(only_input(rel)->columns));
	if (rel->kind == REL_RENAME || rel->kind == REL_DISTINCT ||
		rel->kind == REL_LIMIT || rel->kind == REL_INTERSECT ||
		rel->kind == REL_DIFFERENCE)
		return classes_of(memo, rel_input(rel, 0));
	return make_singletons(list_length(rel->columns));
}

/* A node may have many parents. */
static int *
classes_of(HTAB *memo, const Rel *rel)
{
	bool found;
	Memo *entry = hash_search(memo, &rel, HASH_ENTER, &found);

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (!found)
		entry->classes = derive_classes(memo, rel);
	return entry->classes;
}

bool
columns_are_equated(HTAB **memo, const Rel *rel, const List *positions)
{
	HASHCTL control = {.keysize = sizeof(Rel *),
					   .entrysize = sizeof(Memo),
					   .hcxt = CurrentMemoryContext};
	int *classes;
	ListCell *lc;

	if (*memo == NULL)
		*memo = hash_create("dsquery equated columns", 16, &control,
							HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	classes = classes_of(*memo, rel);
	foreach(lc, positions)
		if (first_of(classes, lfirst_int(lc)) !=
			first_of(classes, linitial_int(positions)))
			return false;
	return true;
}
