/*
 * infer.c
 *	  Finds what else a join's conditions say about one of its sides.
 *
 * Only what cannot fail is inferred, since it is tested on rows that the conditions
 * themselves might never meet.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"

#include "optimize/logic/exprset.h"
#include "optimize/logic/logic.h"
#include "rel/equality.h"
#include "rel/fallible.h"

/* Each fact about a column is repeated for each column that equals it. */
#define MAX_FACTS 16

/* Of all the columns of a node. */
#define MAX_KNOWN 64

/* For each node, once it has been asked for: facts that all its rows satisfy. */
struct Knowledge
{
	const Dag *dag;
	bool *is_derived;
	List **facts;
};

/* (a and x) or (b and y) implies a or b.  Returns NULL if nothing follows. */
static Expr *
implied_by_or(const BoolExpr *clause, const Bitmapset *positions)
{
	List *alternatives = NIL;
	ListCell *lc, *part;

	foreach(lc, clause->args)
	{
		List *within = NIL;

		foreach(part, make_ands_implicit(lfirst(lc)))
			if (refers_within(lfirst(part), positions) && !can_fail(lfirst(part)))
				within = lappend(within, lfirst(part));
			else
				within = list_concat(
					within, implied_within(list_make1(lfirst(part)), positions));
		if (within == NIL)
			return NULL;
		alternatives = lappend(alternatives, make_ands_explicit(within));
	}
	return make_orclause(alternatives);
}

List *
implied_within(const List *conjuncts, const Bitmapset *positions)
{
	List *implied = NIL;
	ListCell *lc;

	check_stack_depth();
	foreach(lc, conjuncts)
	{
		Expr *clause =
			is_orclause(lfirst(lc)) ? implied_by_or(lfirst(lc), positions) : NULL;

		if (clause)
			implied = lappend(implied, clause);
	}
	return implied;
}

/* Does it compare one column with what is constant? */
static bool
is_fact(Expr *conjunct, int *position)
{
	Bitmapset *positions = expr_positions(conjunct);
	bool has_one = bms_get_singleton_member(positions, position);

	bms_free(positions);
	return has_one && is_own_comparison(conjunct) &&
		   respects_equality((Node *) conjunct);
}

/*
 * For each column, the facts that hold of all equal values of its type.  A typmod must
 * not help: the 1.0 of a numeric(5, 1) equals a 1.00, whose text is another.
 */
static List **
index_facts(const List *known, const List *columns)
{
	List **facts = palloc0(sizeof(List *) * list_length(columns));
	List *unbounded = all_vars(columns);
	ListCell *lc;

	foreach(lc, unbounded)
		lfirst_node(Var, lc)->vartypmod = -1;
	foreach(lc, known)
	{
		int position;

		if (is_fact(substitute_columns(lfirst(lc), unbounded), &position) &&
			list_length(facts[position]) < MAX_FACTS)
			facts[position] = lappend(facts[position], lfirst(lc));
	}
	return facts;
}

static bool
equates_like_columns(const Expr *conjunct, Expr **sides)
{
	return says_same(conjunct, &sides[0], &sides[1]) && IsA(sides[0], Var) &&
		   IsA(sides[1], Var) &&
		   exprType((Node *) sides[0]) == exprType((Node *) sides[1]) &&
		   exprCollation((Node *) sides[0]) == exprCollation((Node *) sides[1]);
}

/* From a = b and a < 5 it follows that b < 5, which an index may serve. */
List *
infer_across(const List *condition, const List *known, const List *columns)
{
	List **facts = index_facts(list_concat_copy(known, condition), columns);
	List *vars = all_vars(columns);
	List *inferred = NIL;
	ListCell *lc;

	foreach(lc, condition)
	{
		Expr *sides[2];

		CHECK_FOR_INTERRUPTS();
		if (!equates_like_columns(lfirst(lc), sides))
			continue;
		for (int from = 0; from < 2; from++)
		{
			int position = var_position((Var *) sides[from]);

			/* No other element of vars matters to these facts. */
			lfirst(list_nth_cell(vars, position)) = sides[1 - from];
			inferred = list_concat(inferred, substitute_columns(facts[position], vars));
		}
	}
	return inferred;
}

typedef struct Merger
{
	Expr *sides[2];
	bool meets_others; /* has any column occurred outside their coalesce()? */
} Merger;

/* Puts the first side in the place of both. */
static Node *
unmerge(Node *node, Merger *merger)
{
	const List *args =
		node && IsA(node, CoalesceExpr) ? ((CoalesceExpr *) node)->args : NIL;

	if (list_length(args) == 2 && list_member(args, merger->sides[0]) &&
		list_member(args, merger->sides[1]))
		return (Node *) merger->sides[0];
	merger->meets_others |= node && IsA(node, Var);
	return expression_tree_mutator(node, unmerge, merger);
}

/*
 * Above a full join on a = b, a fact about coalesce(a, b) holds of each: a row that
 * fails it has only partners that do.
 */
List *
infer_from_merged(const List *condition, const List *above, const List *columns)
{
	List *inferred = NIL;
	ListCell *lc, *conjunct;

	foreach(lc, condition)
	{
		Merger merger;
		List *facts = NIL;

		CHECK_FOR_INTERRUPTS();
		foreach(conjunct, equates_like_columns(lfirst(lc), merger.sides) ? above : NIL)
		{
			Node *fact;

			merger.meets_others = false;
			fact = unmerge(lfirst(conjunct), &merger);
			if (!merger.meets_others && !can_fail(fact))
				facts = lappend(facts, fact);
		}
		facts = infer_across(list_make1(lfirst(lc)), facts, columns);
		inferred = list_concat(list_concat(inferred, facts),
							   infer_across(list_make1(lfirst(lc)), facts, columns));
	}
	return inferred;
}

/* ------------------------------------------------------------ what is known */

static List *known_of(Knowledge *knowledge, const Rel *rel);

Knowledge *
make_knowledge(const Dag *dag)
{
	Knowledge *knowledge = palloc(sizeof(Knowledge));

	*knowledge = (Knowledge){dag, dag_notes(dag, bool), dag_notes(dag, List *)};
	return knowledge;
}

static List *
known_of_input(Knowledge *knowledge, const Rel *rel, int input)
{
	return shift_columns(known_of(knowledge, rel_input(rel, input)), 0,
						 input_offset(rel, input));
}

/* Over its input_columns().  The inputs must be in the dag, but the node need not. */
List *
known_of_inputs(Knowledge *knowledge, const Rel *rel)
{
	List *known = NIL;

	for (int i = 0; i < list_length(rel->inputs); i++)
		known = list_concat(known, known_of_input(knowledge, rel, i));
	return known;
}

/* Of the rows of its inputs that pass the condition. */
static List *
known_under(Knowledge *knowledge, const Rel *rel, const Expr *condition)
{
	List *known = known_of_inputs(knowledge, rel);
	List *safe = sort_conjuncts(condition).safe;
	List *inferred = infer_across(safe, known, input_columns(rel));

	return list_concat(list_concat(safe, inferred), known);
}

static List *
known_of_join(Knowledge *knowledge, const Rel *join)
{
	if (as_join(join)->type == JOIN_FULL)
		return NIL;
	for (int side = 0; side < 2; side++)
		if (keeps_unmatched(join, side))
			return known_of_input(knowledge, join, side);
	return known_under(knowledge, join, as_join(join)->condition);
}

/* Conjuncts over its input_columns() that hold wherever a row of it comes from. */
static List *
known_within(Knowledge *knowledge, const Rel *rel)
{
	switch (rel->kind)
	{
		case REL_SELECT:
			return known_under(knowledge, rel, as_select(rel)->condition);
		case REL_JOIN:
			return known_of_join(knowledge, rel);
		case REL_UNION:
			return shared_by_all(list_make2(known_of(knowledge, left_input(rel)),
											known_of(knowledge, right_input(rel))));
		case REL_PROJECT:
		case REL_RENAME:
		case REL_DISTINCT:
		case REL_GROUP:
		case REL_COUNT:
		case REL_LIMIT:
		case REL_RANK:
		case REL_INTERSECT:
		case REL_DIFFERENCE:
			return known_of_input(knowledge, rel, 0);
		case REL_TABLE:
		case REL_VALUES:
		case REL_KEPT:
		case REL_WORKING:
		case REL_LOOP:
		case REL_NATIVE:
		case REL_DIVIDE:
			break;
	}
	return NIL;
}

/* The facts among them about columns that the node hands on, over its own. */
static List *
facts_handed_on(const Rel *rel, const List *conjuncts)
{
	List *origins = NIL;
	List *facts = NIL;
	ExprSet *seen;
	ListCell *lc;

	if (conjuncts == NIL)
		return NIL;
	seen = make_exprset(NIL);
	foreach(lc, rel_outputs(rel))
		origins =
			lappend_int(origins, IsA(lfirst(lc), Var) ? var_position(lfirst(lc)) : -1);
	foreach(lc, conjuncts)
	{
		int position;

		if (list_length(facts) < MAX_KNOWN && is_fact(lfirst(lc), &position) &&
			list_member_int(origins, position) && exprset_add(seen, lfirst(lc)))
			facts = lappend(facts, lfirst(lc));
	}
	return substitute_columns(renumber_columns(facts, origins), all_vars(rel->columns));
}

static List *
known_of(Knowledge *knowledge, const Rel *rel)
{
	int index = dag_index(knowledge->dag, rel);

	check_stack_depth();
	if (!knowledge->is_derived[index])
		knowledge->facts[index] = facts_handed_on(rel, known_within(knowledge, rel));
	knowledge->is_derived[index] = true;
	return knowledge->facts[index];
}
