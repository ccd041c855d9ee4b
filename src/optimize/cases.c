/*
 * cases.c
 *	  Makes a join on an OR into one join for each alternative.
 *
 * An OR gives a join no key, but each alternative may, or an inequality to sort by, or
 * it may be about one side alone.  That is so in a = b or c = d, and in the way that
 * NOT IN compares: a = b or a is null or b is null.
 *
 * An antijoin becomes a chain of antijoins.  The other joins become unions of bags, in
 * which a row or a pair counts for the first alternative that it passes.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "optimize/planner.h"
#include "rel/equality.h"
#include "rel/fallible.h"

/* Several ORs multiply the cases.  Further ones are tested on the pairs. */
#define MAX_CASES 9

/*
 * So few joins are worth it even where only a selection's estimate speaks against them.
 */
#define FEW_CASES 3

/* So few pairs take less time than to plan and start the joins. */
#define FEW_PAIRS 10000

/* One alternative of each OR.  All are conjuncts that cannot fail. */
typedef struct Case
{
	List *tests;
	List *exclusions; /* that it is no earlier case */
} Case;

typedef struct Cases
{
	List *cases;
	List *rest; /* the conjuncts that all have */
} Cases;

/* ------------------------------------------------------------ alternatives */

/* Is it = < <= > or >= between the sides?  Only a NULL operand makes those NULL. */
static bool
narrows_partners(const Rel *join, Expr *test)
{
	const OpExpr *op = (const OpExpr *) test;

	if (!IsA(test, OpExpr))
		return false;
	return key_comparison(join, test) != NULL ||
		   (is_own_comparison(test) && spans_sides(join, op) &&
			!op_mergejoinable(get_negator(op->opno), exprType(linitial(op->args))));
}

/* It is true just if any of those is. */
static List *
alternatives_of(const Rel *join, Expr *test)
{
	List *alternatives = NIL;
	Expr *inner;
	ListCell *lc;

	check_stack_depth();
	if ((inner = never_false(test)) != NULL && narrows_partners(join, inner))
		return lcons(inner, null_operands(inner));
	if ((inner = never_known(test)) != NULL && narrows_partners(join, inner))
		return null_operands(inner);
	if (!is_orclause(test))
		return list_make1(test);
	foreach(lc, ((BoolExpr *) test)->args)
		alternatives = list_concat(alternatives, alternatives_of(join, lfirst(lc)));
	return alternatives;
}

/* A comparison of rows is not false if none of its parts is. */
static List *
clauses_of(const Rel *join)
{
	List *clauses = NIL;
	ListCell *lc, *part;

	foreach(lc, rel_conjuncts(join))
	{
		Expr *inner = never_false(lfirst(lc));

		if (!is_andclause(inner) || can_fail(inner))
			clauses = lappend(clauses, lfirst(lc));
		else
			foreach(part, ((BoolExpr *) inner)->args)
				clauses =
					lappend(clauses, make_boolean_test(lfirst(part), IS_NOT_FALSE));
	}
	return clauses;
}

/* Could a join on it do without testing all pairs? */
static bool
is_cheap_case(const Rel *join, Expr *alternative)
{
	bool one_sided = true;
	ListCell *lc;

	foreach(lc, make_ands_implicit(alternative))
	{
		if (key_comparison(join, lfirst(lc)) || narrows_partners(join, lfirst(lc)))
			return true;
		one_sided &= side_of(join, lfirst(lc)) >= 0;
	}
	return one_sided;
}

/* Those that can hold, or NIL if the clause is best left whole. */
static List *
cheap_alternatives(const Rel *join, Expr *clause)
{
	List *all = alternatives_of(join, clause);
	List *possible = NIL;
	ListCell *lc;

	if (list_length(all) < 2 || list_length(all) > MAX_CASES ||
		side_of(join, clause) >= 0 || can_fail(clause))
		return NIL;
	foreach(lc, all)
	{
		if (!is_cheap_case(join, lfirst(lc)))
			return NIL;
		if (!is_impossible(join, lfirst(lc)))
			possible = list_append_unique(possible, lfirst(lc));
	}
	return possible;
}

static List *
multiply_cases(const List *cases, const List *alternatives)
{
	List *product = NIL;
	List *exclusions = NIL;
	ListCell *lc, *alternative;

	foreach(alternative, alternatives)
	{
		foreach(lc, cases)
		{
			const Case *old = lfirst(lc);
			Case *new = palloc(sizeof(Case));

			new->tests =
				list_concat_copy(old->tests, make_ands_implicit(lfirst(alternative)));
			new->exclusions = list_concat_copy(old->exclusions, exclusions);
			product = lappend(product, new);
		}
		exclusions =
			lappend(exclusions, make_boolean_test(lfirst(alternative), IS_NOT_TRUE));
	}
	return product;
}

static Cases
find_cases(const Rel *join, int limit)
{
	Cases found = {list_make1(palloc0(sizeof(Case)))};
	ListCell *lc;

	foreach(lc, clauses_of(join))
	{
		List *alternatives = cheap_alternatives(join, lfirst(lc));

		CHECK_FOR_INTERRUPTS();
		if (alternatives == NIL ||
			list_length(found.cases) * list_length(alternatives) > limit)
			found.rest = lappend(found.rest, lfirst(lc));
		else
			found.cases = multiply_cases(found.cases, alternatives);
	}
	return found;
}

/* ------------------------------------------------------------------- joins */

/*
 * A key that holds only for left rows which pass the test, of a right with a last true.
 */
static Expr *
test_as_key(const Rel *join, Expr *test)
{
	Equijoin others = split_condition(join);
	Expr *passes = make_boolean_test(test, IS_TRUE);
	Expr *always = last_var(input_columns(join));

	return others.key != NIL && others.nulls_match ? make_sameness(passes, always)
												   : make_equality(passes, always);
}

/* The join for one case, with left in place of its first input. */
static Rel *
join_case(const Rel *join, Rel *left, JoinType type, const List *tests,
		  const List *rest)
{
	List *parts[3] = {NIL, NIL, NIL};
	List **own = parts + 1;
	Rel *right;
	Rel *result;
	ListCell *lc;

	foreach(lc, tests)
	{
		int side = side_of(join, lfirst(lc));

		own[side] = lappend(own[side], lfirst(lc));
	}
	right = select_all_of(right_input(join), over_input(join, own[1], 1));
	parts[0] = list_concat(parts[0], rest);
	if (type != JOIN_ANTI || own[0] == NIL)
	{
		result = make_join(select_all_of(left, own[0]), type, right,
						   conjunction_of(parts[0]));

		/* A test of a lone right row alone is there for an exception. */
		if (type == JOIN_INNER && side_of(join, tests) == 1 &&
			estimate_rows(right_input(join)) <= 1)
			as_join(result)->selectivity = 1 / estimate_rows(left);
		return result;
	}
	right = append_columns(right, list_make1(makeBoolConst(true, false)), "found");
	result = make_join(left, type, right, conjunction_of(parts[0]));
	as_join(result)->condition =
		conjunction_of(lcons(test_as_key(result, conjunction_of(own[0])), parts[0]));
	return result;
}

static Rel *
unite(Rel *so_far, Rel *more)
{
	return so_far ? make_set_op(REL_UNION, true, so_far, more, so_far->columns) : more;
}

/* The inner join, semijoin or antijoin of its inputs, with all columns. */
static Rel *
join_by_cases(const Rel *join, JoinType type, Cases found)
{
	Rel *left = left_input(join);
	Rel *matches = NULL;
	ListCell *lc;

	foreach(lc, found.cases)
	{
		const Case *one = lfirst(lc);
		List *tests =
			list_concat_copy(one->tests, type == JOIN_INNER ? one->exclusions : NIL);

		if (type != JOIN_ANTI)
			matches = unite(
				matches,
				copy_location(join_case(join, left, type, tests, found.rest), join));
		if (type != JOIN_INNER)
			left = copy_location(join_case(join, left, JOIN_ANTI, tests, found.rest),
								 join);
	}
	return type == JOIN_ANTI ? left : matches;
}

static Rel *
split_join(const Rel *join, Cases found)
{
	JoinType type = emits_pairs(join) ? JOIN_INNER : as_join(join)->type;
	Rel *result = make_project(join_by_cases(join, type, found), as_join(join)->targets,
							   join->columns);

	for (int side = 0; side < 2; side++)
		if (is_padded(join, 1 - side))
		{
			Rel *anti = unmatched_rows(join, side);

			result = unite(
				result,
				pad_side(join, 1 - side,
						 join_by_cases(anti, JOIN_ANTI, find_cases(anti, MAX_CASES))));
		}
	return result;
}

/* ------------------------------------------------------------------ choice */

/* The same join by its keys.  One that is a test of the left rows selects those. */
static Rel *
keyed_join(const Rel *join)
{
	Rel *left = left_input(join);
	List *keys = NIL;
	ListCell *lc;

	foreach(lc, split_unguarded(join).tests)
	{
		Expr *operand = linitial(key_comparison(join, lfirst(lc))->args);

		if ((is_orclause(operand) || IsA(operand, NullTest)) &&
			side_of(join, operand) == 0)
			left = make_select(left, operand);
		else
			keys = lappend(keys, lfirst(lc));
	}
	return make_join(left, JOIN_INNER, right_input(join), conjunction_of(keys));
}

/* Those that are about the right side alone. */
static int
count_exceptions(const Rel *join, const List *cases)
{
	int count = 0;
	ListCell *lc;

	foreach(lc, cases)
		count += side_of(join, ((Case *) lfirst(lc))->tests) == 1;
	return count;
}

/*
 * An exception of a lone right row costs nothing unless it holds.  If one case is left,
 * its keys or ranges may spare the reading of the left side.
 */
static bool
splitting_pays(const Rel *join, const List *cases)
{
	int ncases = list_length(cases);
	double (*estimate)(Rel *) =
		ncases <= FEW_CASES ? estimate_unselected : estimate_rows;
	Rel *keyed = keyed_join(join);
	double pairs = estimate(left_input(keyed)) * estimate(right_input(keyed)) /
				   estimate_join_keys(keyed);
	double rows = estimate(left_input(join)) + estimate(right_input(join));

	if (estimate_rows(right_input(join)) <= 1 &&
		count_exceptions(join, cases) == ncases - 1)
		return pairs > FEW_PAIRS;
	return pairs > Max(FEW_PAIRS, PAIRS_PER_ROW * ncases * rows);
}

static Rel *
split_if_it_pays(Rel *rel, void *context)
{
	Cases found;
	const Case *first;

	if (rel->kind != REL_JOIN || rel_is_volatile(rel))
		return rel;
	found = find_cases(rel, MAX_CASES);
	if (list_length(found.cases) > 1 && splitting_pays(rel, found.cases))
		return split_join(rel, found);

	/* Where columns are never NULL, an OR may have but one alternative left. */
	if (list_length(found.cases) > 1)
		found = find_cases(rel, 1);
	first = linitial(found.cases);
	if (first->tests != NIL)
		as_join(rel)->condition = conjunction_of(list_concat(first->tests, found.rest));
	return rel;
}

Rel *
split_into_cases(Rel *root)
{
	return rewrite_upwards(root, split_if_it_pays, NULL);
}
