/*
 * outer.c
 *	  Makes outer joins plainer where nothing above has a use for their padded rows.
 *
 * What is handed down the tree is a list of rejected sets of columns: a row that is
 * NULL in all columns of any such set might as well be missing.  A side that holds a
 * whole set need not be padded.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/array.h"
#include "utils/lsyscache.h"

#include "optimize/logic/logic.h"
#include "rel/keys.h"

/* Each alternative of an OR may multiply their number.  The first are kept. */
#define MAX_SETS 64

/* What an expression is asked to be. */
typedef enum Outcome
{
	IS_NULL_VALUE,
	IS_NO_TRUTH /* NULL or false */
} Outcome;

typedef struct Note
{
	bool has_outer_join; /* in it or below */
	bool reached;
	List *rejected; /* by all parents so far */
} Note;

static List *nulling_sets(const void *expr, Outcome outcome);

/* ------------------------------------------------------------- expressions */

static List *
either_of(List *a, const List *b)
{
	return list_truncate(list_concat(a, b), MAX_SETS);
}

static bool
includes_any(const Bitmapset *positions, const List *sets)
{
	ListCell *lc;

	foreach(lc, sets)
		if (bms_is_subset(lfirst(lc), positions))
			return true;
	return false;
}

/* Sets that include one of each list.  Those that the lists agree on come first. */
static List *
both_of(const List *a, const List *b)
{
	List *sets = NIL;
	ListCell *x, *y;

	foreach(x, a)
		if (includes_any(lfirst(x), b))
			sets = lappend(sets, lfirst(x));
	foreach(x, a)
		foreach(y, b)
		{
			Bitmapset *set;

			if (list_length(sets) >= MAX_SETS)
				return sets;
			set = bms_union(lfirst(x), lfirst(y));
			if (!includes_any(set, sets))
				sets = lappend(sets, set);
		}
	return sets;
}

static List *
nulling_any(const List *exprs, Outcome outcome)
{
	List *sets = NIL;
	ListCell *lc;

	foreach(lc, exprs)
		if (list_length(sets) < MAX_SETS)
			sets = either_of(sets, nulling_sets(lfirst(lc), outcome));
	return sets;
}

static List *
nulling_all(const List *exprs, Outcome outcome)
{
	List *sets = list_make1(NULL);
	ListCell *lc;

	foreach(lc, exprs)
		if (sets != NIL)
			sets = both_of(sets, nulling_sets(lfirst(lc), outcome));
	return sets;
}

static List *
nulling_connective(const BoolExpr *clause, Outcome outcome)
{
	if (clause->boolop == NOT_EXPR)
		return nulling_any(clause->args, IS_NULL_VALUE);
	if (clause->boolop == AND_EXPR && outcome == IS_NO_TRUTH)
		return nulling_any(clause->args, outcome);
	return nulling_all(clause->args, outcome);
}

/* Over an empty array, ANY is false and ALL is true whatever the operand. */
static List *
nulling_quantified(const ScalarArrayOpExpr *op, Outcome outcome)
{
	const Const *array = lsecond(op->args);
	bool has_elements = IsA(array, Const) && !array->constisnull &&
						ARR_NDIM(DatumGetArrayTypeP(array->constvalue)) > 0;

	if (!op_strict(op->opno) ||
		!(has_elements || (op->useOr && outcome == IS_NO_TRUTH)))
		return NIL;
	return nulling_any(op->args, IS_NULL_VALUE);
}

static List *
nulling_test(const Node *node)
{
	const BooleanTest *test = (const BooleanTest *) node;

	if (IsA(node, NullTest))
		return ((const NullTest *) node)->nulltesttype == IS_NOT_NULL
				   ? nulling_sets(((const NullTest *) node)->arg, IS_NULL_VALUE)
				   : NIL;
	if (test->booltesttype == IS_TRUE)
		return nulling_sets(test->arg, IS_NO_TRUTH);
	return test->booltesttype == IS_FALSE || test->booltesttype == IS_NOT_UNKNOWN
			   ? nulling_sets(test->arg, IS_NULL_VALUE)
			   : NIL;
}

/*
 * Sets of columns, each of which gives the expression that outcome by being all NULL.
 */
static List *
nulling_sets(const void *expr, Outcome outcome)
{
	const FuncExpr *call = expr;
	const OpExpr *op = expr;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	switch (nodeTag(expr))
	{
		case T_Var:
			return list_make1(bms_make_singleton(var_position(expr)));
		case T_RelabelType:
			return nulling_sets(((const RelabelType *) expr)->arg, outcome);
		case T_CollateExpr:
			return nulling_sets(((const CollateExpr *) expr)->arg, outcome);
		case T_CoerceViaIO:
			return nulling_sets(((const CoerceViaIO *) expr)->arg, IS_NULL_VALUE);
		case T_FuncExpr:
			return func_strict(call->funcid) ? nulling_any(call->args, IS_NULL_VALUE)
											 : NIL;
		case T_OpExpr:
			return op_strict(op->opno) ? nulling_any(op->args, IS_NULL_VALUE) : NIL;
		case T_ScalarArrayOpExpr:
			return nulling_quantified(expr, outcome);
		case T_BoolExpr:
			return nulling_connective(expr, outcome);
		case T_CoalesceExpr:
			return nulling_all(((const CoalesceExpr *) expr)->args, IS_NULL_VALUE);
		case T_NullTest:
		case T_BooleanTest:
			return outcome == IS_NO_TRUTH ? nulling_test(expr) : NIL;
		default:
			return NIL;
	}
}

/* From a node's own columns to those that its outputs are made of. */
static List *
rejected_through(const List *rejected, const List *outputs)
{
	Bitmapset *positions = all_positions(outputs);
	List *sets = NIL;
	ListCell *lc;

	foreach(lc, rejected)
		if (bms_is_subset(lfirst(lc), positions))
			sets = either_of(sets,
							 nulling_all(columns_at(outputs, position_list(lfirst(lc))),
										 IS_NULL_VALUE));
	return sets;
}

/* A volatile conjunct must go on seeing the rows that later ones reject. */
static List *
rejected_by(const Expr *condition)
{
	Conjuncts conjuncts = sort_conjuncts(condition);

	take_from_volatile(&conjuncts);
	return nulling_any(conjuncts_in_order(conjuncts), IS_NO_TRUTH);
}

/* ------------------------------------------------------------------- joins */

/* rejected is among its input_columns(). */
static JoinType
reduced_type(const Rel *join, const List *rejected)
{
	bool padded[2];

	if (!emits_pairs(join))
		return as_join(join)->type;
	for (int side = 0; side < 2; side++)
		padded[side] = is_padded(join, side) &&
					   !includes_any(input_positions(join, side), rejected);
	if (padded[0])
		return padded[1] ? JOIN_FULL : JOIN_RIGHT;
	return padded[1] ? JOIN_LEFT : JOIN_INNER;
}

static bool
is_outer_join(const Rel *rel)
{
	return emits_pairs(rel) && as_join(rel)->type != JOIN_INNER;
}

/* The same join, but perhaps without padded rows that would fail the conjuncts. */
Rel *
reduce_outer_join(Rel *join, const List *conjuncts)
{
	Rel *reduced;

	if (!is_outer_join(join) || conjuncts == NIL)
		return join;
	reduced = copy_rel(join, list_copy(join->inputs));
	as_join(reduced)->type =
		reduced_type(join, rejected_through(nulling_any(conjuncts, IS_NO_TRUTH),
											as_join(join)->targets));
	return reduced;
}

/* A join's rows with NULLs for one side, over a relation with the other's columns. */
Rel *
pad_side(const Rel *join, int side, Rel *other)
{
	List *values[2];

	values[side] = null_values(rel_input(join, side)->columns);
	values[1 - side] = all_vars(other->columns);
	return make_project(
		other,
		substitute_columns(as_join(join)->targets, list_concat(values[0], values[1])),
		join->columns);
}

/* The antijoin that has the side's rows without a partner. */
Rel *
unmatched_rows(const Rel *join, int side)
{
	Rel *own = rel_input(join, side);
	Rel *other = rel_input(join, 1 - side);
	List *origins = list_concat(
		position_range(input_offset(join, side), list_length(own->columns)),
		position_range(input_offset(join, 1 - side), list_length(other->columns)));

	return copy_location(make_join(own, JOIN_ANTI, other,
								   renumber_columns(as_join(join)->condition, origins)),
						 join);
}

static bool
is_null_only_if_padded(const Rel *join, int side, const Expr *target)
{
	int position;

	if (!IsA(target, Var) || side_of(join, target) != side)
		return false;
	position = var_position((const Var *) target);
	return bms_is_member(position - input_offset(join, side),
						 rel_not_null(rel_input(join, side))) ||
		   includes_any(bms_make_singleton(position),
						rejected_by(as_join(join)->condition));
}

/* The side that is padded in all rows of the join that pass the conjuncts, or -1. */
int
always_padded_side(const Rel *join, const List *conjuncts)
{
	int side = as_join(join)->type == JOIN_LEFT;
	ListCell *lc;

	if (!is_padded(join, side) || is_padded(join, 1 - side))
		return -1;
	foreach(lc, conjuncts)
	{
		const NullTest *test = lfirst(lc);

		if (IsA(test, NullTest) && test->nulltesttype == IS_NULL && !test->argisrow &&
			IsA(test->arg, Var) &&
			is_null_only_if_padded(
				join, side,
				list_nth(as_join(join)->targets, var_position((Var *) test->arg))))
			return side;
	}
	return -1;
}

/* -------------------------------------------------------------------- tree */

static List *
sets_within(const List *sets, const Bitmapset *positions)
{
	List *within = NIL;
	ListCell *lc;

	foreach(lc, sets)
		if (bms_is_subset(lfirst(lc), positions))
			within = lappend(within, lfirst(lc));
	return within;
}

/* To drop a row of a side that is still padded would make a padded one. */
static List *
rejected_in_side(const Rel *join, const List *rejected, int side)
{
	List *sets =
		keeps_unmatched(join, side) ? NIL : rejected_by(as_join(join)->condition);
	List *own = NIL;
	ListCell *lc;

	if ((side == 0 || emits_pairs(join)) && !is_padded(join, side))
		sets = list_concat(sets, rejected_through(rejected, as_join(join)->targets));
	foreach(lc, sets_within(sets, input_positions(join, side)))
		own = lappend(own, positions_in_input(join, lfirst(lc), side));
	return list_truncate(own, MAX_SETS);
}

/* What is rejected of an input, if that is of the node. */
static List *
rejected_in_input(const Rel *rel, List *rejected, int input)
{
	List *values = rel_expressions(rel, ROLE_TARGET | ROLE_GROUP);

	switch (rel->kind)
	{
		case REL_SELECT:
			return either_of(rejected_by(as_select(rel)->condition), rejected);
		case REL_JOIN:
			return rejected_in_side(rel, rejected, input);
		case REL_PROJECT:
		case REL_GROUP:
		case REL_COUNT:
			return expression_returns_set((Node *) values)
					   ? NIL
					   : rejected_through(rejected, values);
		case REL_LIMIT:
			return sets_within(rejected, position_set(as_limit(rel)->keys));
		case REL_RANK:
			return sets_within(rejected, position_set(as_rank(rel)->keys));
		case REL_NATIVE:
			return sets_within(rejected, as_native(rel)->transparent);
		case REL_RENAME:
		case REL_DISTINCT:
		case REL_UNION:
		case REL_INTERSECT:
		case REL_DIFFERENCE:
			return rejected;
		case REL_TABLE:
		case REL_VALUES:
		case REL_KEPT:
		case REL_WORKING:
		case REL_LOOP:
		case REL_DIVIDE:
			break;
	}
	return NIL;
}

/* Reduces a fresh copy of a node, all of whose parents have had their turn. */
static void
reduce_node(const Dag *dag, Note *notes, Rel *rel)
{
	List *rejected = rel_is_volatile(rel) ? NIL : notes[dag_index(dag, rel)].rejected;

	if (is_outer_join(rel))
		as_join(rel)->type =
			reduced_type(rel, rejected_through(rejected, as_join(rel)->targets));
	for (int i = 0; i < list_length(rel->inputs); i++)
	{
		Note *note = &notes[dag_index(dag, rel_input(rel, i))];
		List *sets;

		if (!note->has_outer_join)
			continue;
		sets = rejected_in_input(rel, rejected, i);
		note->rejected = note->reached ? both_of(note->rejected, sets) : sets;
		note->reached = true;
	}
}

static Rel *
keep_copy(Rel *rel, void *context)
{
	return rel;
}

/* One whose nodes may be changed in place. */
Rel *
copy_tree(Rel *root)
{
	return rewrite_upwards(root, keep_copy, NULL);
}

Rel *
reduce_outer_joins(Rel *root)
{
	Dag *dag = make_dag(root = copy_tree(root));
	Note *notes = dag_notes(dag, Note);
	ListCell *lc;

	for (int n = 0; n < list_length(dag->visits); n++)
	{
		notes[n].has_outer_join = is_outer_join(dag_node(dag, n));
		foreach(lc, dag_node(dag, n)->inputs)
			notes[n].has_outer_join |= notes[dag_index(dag, lfirst(lc))].has_outer_join;
	}
	for (int n = list_length(dag->visits) - 1; n >= 0; n--)
		if (notes[n].has_outer_join)
			reduce_node(dag, notes, dag_node(dag, n));
	return root;
}
