/*
 * binary.c
 *	  Binds joins, set operators and division.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/hsearch.h"

#include "bind/natural.h"
#include "rel/equality.h"
#include "rel/equated.h"
#include "rel/scalars.h"

typedef struct Pair
{
	Binder *binder;
	const Algebra *algebra;
	Operand left;
	Operand right;
	HTAB *names; /* of Namesakes */
} Pair;

/* The positions of each side's columns that have exactly this name. */
typedef struct Namesakes
{
	char name[NAMEDATALEN];
	List *positions[2];
} Namesakes;

/* A column that holds those of both sides. */
static Column *
unite_columns(const Pair *pair, int left, int right)
{
	Column *a = column_at(pair->left.rel->columns, left);
	Column *b = column_at(pair->right.rel->columns, right);
	int location = pair->algebra->location;
	Column *common = common_column(pair->binder, list_make2(a, b), location);

	if (common == NULL)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("%s cannot match types %s and %s in column %d",
					   pair->algebra->spelling, format_type_be(a->type),
					   format_type_be(b->type), left + 1),
				errdetail("That is \"%s\" on the left, and \"%s\" on the right.",
						  a->name, b->name),
				errhint("Cast or rename one of them in a projection."),
				binder_errposition(pair->binder, location));
	return common;
}

/* The same, for values that will be compared. */
static Column *
match_columns(const Pair *pair, int left, int right)
{
	Column *common = unite_columns(pair, left, right);

	require_equality(pair->binder, common, pair->algebra->location);
	return common;
}

/* The relation with its columns in the types and collations of wanted. */
Rel *
convert_columns(Rel *rel, const List *wanted)
{
	List *vars = all_vars(rel->columns);
	Rel *converted = make_project(rel, NIL, NIL);

	for (int i = 0; i < list_length(wanted); i++)
	{
		Expr *value = convert_to(list_nth(vars, i), column_at(wanted, i));

		add_target(converted, value,
				   column_of_expr(column_at(rel->columns, i)->name, value));
	}
	return equal(as_project(converted)->targets, vars) ? rel : converted;
}

/* What is left of a set is a set, however the other operand is counted. */
static bool
counts_duplicates(const Pair *pair, RelKind kind)
{
	return pair->binder->counts &&
		   (kind == REL_UNION || make_distinct(pair->left.rel) != pair->left.rel);
}

static Operand
bind_set_operator(const Pair *pair, RelKind kind)
{
	int width = list_length(pair->left.fields);
	bool all = counts_duplicates(pair, kind);
	List *columns = NIL;

	if (width != list_length(pair->right.fields))
		ereport(
			ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("operands of %s have different numbers of columns: %d and %d",
				   pair->algebra->spelling, width, list_length(pair->right.fields)),
			errdetail("The left has %s, and the right has %s.",
					  column_listing(&pair->left), column_listing(&pair->right)),
			errhint("Project both sides to the same columns. A prefix operator takes "
					"only the next operand, unless parentheses say otherwise."),
			binder_errposition(pair->binder, pair->algebra->location));
	for (int i = 0; i < width; i++)
		columns =
			lappend(columns, all && kind == REL_UNION ? unite_columns(pair, i, i)
													  : match_columns(pair, i, i));
	return (Operand){make_set_op(kind, all, convert_columns(pair->left.rel, columns),
								 convert_columns(pair->right.rel, columns), columns),
					 pair->left.fields};
}

static bool
is_matched_by_name(const Operand *operand, int position)
{
	return !field_at(operand, position)->anonymous &&
		   !field_at(operand, position)->hidden;
}

static HTAB *
index_names(const Pair *pair)
{
	HASHCTL control = {.keysize = NAMEDATALEN,
					   .entrysize = sizeof(Namesakes),
					   .hcxt = CurrentMemoryContext};
	HTAB *names = hash_create("dsquery namesakes", 16, &control,
							  HASH_ELEM | HASH_STRINGS | HASH_CONTEXT);

	for (int side = 0; side < 2; side++)
	{
		const Operand *operand = side == 0 ? &pair->left : &pair->right;

		for (int i = 0; i < list_length(operand->fields); i++)
		{
			bool found;
			Namesakes *entry = hash_search(
				names, column_at(operand->rel->columns, i)->name, HASH_ENTER, &found);

			if (!found)
				entry->positions[0] = entry->positions[1] = NIL;
			if (is_matched_by_name(operand, i))
				entry->positions[side] = lappend_int(entry->positions[side], i);
		}
	}
	return names;
}

/* Regardless of letter case. */
static List *
columns_called(const Operand *operand, const char *text)
{
	Identifier name = {(char *) text};
	List *found = NIL;

	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < list_length(operand->fields); i++)
		if (is_matched_by_name(operand, i) &&
			name_matches(&name, column_at(operand->rel->columns, i)->name, false))
			found = lappend_int(found, i);
	return found;
}

/* A join can match the first of namesakes that have been equated, for them all. */
static bool
count_as_one(const Pair *pair, const Operand *operand, const List *positions)
{
	return list_length(positions) == 1 ||
		   (pair->algebra->kind == ALGEBRA_JOIN &&
			columns_are_equated(&pair->binder->equated, operand->rel, positions));
}

/*
 * The column of left that has the name of that column of right, or -1.  As with
 * any name, letter case is ignored only where there is no exact match.
 */
static int
namesake(const Pair *pair, int position)
{
	const char *name = column_at(pair->right.rel->columns, position)->name;
	const Namesakes *exact = hash_search(pair->names, name, HASH_FIND, NULL);
	List *found = exact->positions[0];
	bool twice;

	if (!is_matched_by_name(&pair->right, position))
		return -1;
	if (found == NIL && !pair->binder->lexer->stored &&
		list_length(columns_called(&pair->right, name)) == 1)
		found = columns_called(&pair->left, name);
	if (found == NIL)
		return -1;
	twice = !count_as_one(pair, &pair->right, exact->positions[1]);
	if (twice || !count_as_one(pair, &pair->left, found))
		ereport(
			ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
			errmsg("%s matches columns by name, but its %s operand has \"%s\" twice",
				   pair->algebra->spelling, twice ? "right" : "left", name),
			errdetail("It has the columns %s.",
					  column_listing(twice ? &pair->right : &pair->left)),
			errhint("Rename one of them with rho or \\rename, or project it away."),
			binder_errposition(pair->binder, pair->algebra->location));
	return position == linitial_int(exact->positions[1]) ? linitial_int(found) : -1;
}

static Operand
bind_division(Pair *pair)
{
	List *left = list_copy(pair->left.rel->columns);
	Operand result = {make_rel(REL_DIVIDE, NIL, NIL)};
	Rel *rel = result.rel;
	ListCell *lc;

	pair->names = index_names(pair);
	for (int i = 0; i < list_length(pair->right.fields); i++)
	{
		int position = namesake(pair, i);

		if (position < 0)
			ereport(
				ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("the divisor's column \"%s\" is not a column of the dividend",
					   column_at(pair->right.rel->columns, i)->name),
				errdetail("The dividend has the columns %s.",
						  column_listing(&pair->left)),
				errhint("Project the divisor to the columns that the two share."),
				binder_errposition(pair->binder, pair->algebra->location));
		as_divide(rel)->divisor = lappend_int(as_divide(rel)->divisor, position);
		lfirst(list_nth_cell(left, position)) = match_columns(pair, position, i);
	}
	hash_destroy(pair->names);
	rel->inputs = list_make2(
		convert_columns(pair->left.rel, left),
		convert_columns(pair->right.rel, columns_at(left, as_divide(rel)->divisor)));
	foreach(lc, quotient_positions(rel))
	{
		rel->columns = lappend(rel->columns, column_at(left, lfirst_int(lc)));
		result.fields = lappend(result.fields, field_at(&pair->left, lfirst_int(lc)));
		require_equality(pair->binder, llast(rel->columns), pair->algebra->location);
	}
	return result;
}

/* ------------------------------------------------------------------- joins */

/* Sets the condition, and makes one column of each two namesakes. */
static void
join_naturally(Pair *pair, Operand *join)
{
	List *both = input_columns(join->rel);
	List *equalities = NIL;
	List *matches = NIL;

	pair->names = index_names(pair);
	for (int i = 0; i < list_length(pair->right.fields); i++)
	{
		int left = namesake(pair, i);
		int right = list_length(pair->left.fields) + i;
		Match *match;

		if (left < 0)
			continue;
		match = palloc(sizeof(Match));
		*match = (Match){{left, right}, match_columns(pair, left, i)};
		matches = lappend(matches, match);
		equalities =
			lappend(equalities, make_equality((Expr *) column_var(both, left),
											  (Expr *) column_var(both, right)));
	}
	hash_destroy(pair->names);
	as_join(join->rel)->condition = conjunction_of(equalities);
	if (emits_pairs(join->rel))
		share_columns(pair->binder, join, matches);
}

/* In the paper's i = j, the second position counts within the right operand. */
static Node *
across_sides(const Pair *written)
{
	A_Expr *test = copyObject((A_Expr *) written->algebra->condition);
	Reference second = column_reference((ColumnRef *) test->rexpr);

	resolve_column(written->binder, &written->left,
				   column_reference((ColumnRef *) test->lexpr));
	resolve_column(written->binder, &written->right, second);
	test->rexpr = position_reference(list_length(visible_positions(&written->left)) +
										 second.position,
									 second.location);
	return (Node *) test;
}

/* The condition sees the operands in the order in which they were written. */
static Expr *
bind_join_condition(const Pair *written)
{
	Operand both = {make_join(written->left.rel, JOIN_INNER, written->right.rel, NULL),
					list_concat_copy(written->left.fields, written->right.fields)};
	int nleft = list_length(written->left.fields);
	Node *raw =
		written->algebra->across ? across_sides(written) : written->algebra->condition;
	Expr *condition = bind_scalar(written->binder, &both, raw, PLACE_CONDITION);

	if (!written->algebra->mirrored)
		return condition;
	return renumber_columns(
		condition,
		list_concat(position_range(nleft, list_length(written->right.fields)),
					position_range(0, nleft)));
}

static Operand
bind_join(const Pair *written)
{
	const Algebra *algebra = written->algebra;
	Pair pair = *written;
	Operand join = {NULL};

	if (algebra->mirrored)
	{
		pair.left = written->right;
		pair.right = written->left;
	}
	join.rel = make_join(pair.left.rel, algebra->jointype, pair.right.rel, NULL);
	join.fields = list_concat_copy(pair.left.fields,
								   emits_pairs(join.rel) ? pair.right.fields : NIL);
	if (algebra->condition)
	{
		as_join(join.rel)->condition = bind_join_condition(written);
		join.rel->spelling = algebra->spelling;
		join.rel->location = algebra->location;
		join.rel = unnest_join(written->binder, join.rel);
	}
	else if (algebra->kind == ALGEBRA_JOIN)
		join_naturally(&pair, &join);
	return join;
}

Operand
bind_binary(Binder *binder, const Algebra *algebra, Operand left, Operand right)
{
	Pair pair = {binder, algebra, {left.rel, left.fields}, {right.rel, right.fields}};

	if (algebra->kind != ALGEBRA_JOIN && algebra->kind != ALGEBRA_PRODUCT)
	{
		pair.left = drop_hidden(binder, pair.left, false);
		pair.right = drop_hidden(binder, pair.right, false);
	}
	switch (algebra->kind)
	{
		case ALGEBRA_UNION:
			return bind_set_operator(&pair, REL_UNION);
		case ALGEBRA_INTERSECT:
			return bind_set_operator(&pair, REL_INTERSECT);
		case ALGEBRA_DIFFERENCE:
			return bind_set_operator(&pair, REL_DIFFERENCE);
		case ALGEBRA_DIVIDE:
			return bind_division(&pair);
		default:
			return bind_join(&pair);
	}
}
