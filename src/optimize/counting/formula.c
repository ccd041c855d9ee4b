/*
 * formula.c
 *	  Reads a tree as a formula.
 *
 * That undoes Codd's translation, but the tree has settled the domains and the fate of
 * each NULL, and a view has nothing else.  A column that no node looks at needs no
 * variable.  The others are quantified in their order, which is that of the query.
 */
#include "postgres.h"

#include "access/relation.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"

#include "optimize/counting/reading.h"
#include "rel/equality.h"

/* That a node has a row of these variables. */
typedef struct Known
{
	List *variables;
	Diagram formula;
} Known;

static Diagram formula_of(Counting *counting, Rel *rel, List *variables);

/* --------------------------------------------------------------- variables */

static List *
any_values(const List *columns)
{
	List *variables = NIL;

	while (list_length(variables) < list_length(columns))
		variables = lappend_int(variables, ANY);
	return variables;
}

/*
 * One that is not in scope.  It is an earlier one if that is alike, so that a formula
 * which the tree has twice, as for an equivalence, gives the same quantities.
 */
static int
choose_variable(const Reading *reading, const Column *column, bool is_never_null)
{
	Counting *counting = reading->counting;
	bool is_outermost = reading->scope == NIL;
	int number = 0;

	spend(counting->diagrams, list_length(counting->variables));
	for (; number < list_length(counting->variables); number++)
	{
		const Column *known = column_at(counting->variables, number);

		if (strcmp(known->name, column->name) == 0 && known->type == column->type &&
			known->collation == column->collation &&
			bms_is_member(number, counting->never_null) == is_never_null &&
			bms_is_member(number, counting->outermost) == is_outermost &&
			!list_member_int(reading->scope, number))
			return number;
	}
	counting->variables =
		lappend(counting->variables,
				make_column(column->name, column->type, -1, column->collation));
	if (is_never_null)
		counting->never_null = bms_add_member(counting->never_null, number);
	if (is_outermost)
		counting->outermost = bms_add_member(counting->outermost, number);
	return number;
}

static void
give_variables(Reading *reading, const Bitmapset *positions)
{
	Bitmapset *not_null = inputs_not_null(reading->counting, reading->rel);

	for (int i = -1; (i = bms_next_member(positions, i)) >= 0;)
	{
		const Column *column = column_at(reading->columns, i);

		if (*variable_for(reading, i) != ANY)
			continue;
		if (!OidIsValid(type_equality_operator(column->type)))
			refuse_counting(reading, psprintf("tests values of type %s",
											  format_type_be(column->type)));
		*variable_for(reading, i) =
			choose_variable(reading, column, bms_is_member(i, not_null));
		reading->scope = lappend_int(reading->scope, *variable_for(reading, i));
	}
}

/* The digits of the number of ways in which the scope from first on can satisfy it. */
static List *
count_ways(Reading *reading, int first, Diagram formula, Scale scale)
{
	List *digits = list_make1_int(formula);

	while (list_length(reading->scope) > first)
	{
		int variable = llast_int(reading->scope);
		Scale own = scale;

		/* An inner count, however small, adds to the whole. */
		reading->scope = list_delete_last(reading->scope);
		if (list_length(reading->scope) > first)
			own.low = 0;
		digits = sum_over(reading->counting, variable, add_digits(NIL, digits, 1), own);
	}
	return digits;
}

static Diagram
quantify(Reading *reading, int first, Diagram formula)
{
	return linitial_int(count_ways(reading, first, formula, AT_LEAST_ONE));
}

/* --------------------------------------------------------------- operators */

static Diagram
read_input(const Reading *reading, int input)
{
	Rel *rel = rel_input(reading->rel, input);
	int first = reading->rel->kind == REL_JOIN ? input_offset(reading->rel, input) : 0;

	return formula_of(
		reading->counting, rel,
		variables_for(reading, position_range(first, list_length(rel->columns))));
}

/* Where a conjunct equates a column of each side, lets that side's take the other's. */
static void
unify(const Reading *join, const List *conjuncts, int side)
{
	int width = input_offset(join->rel, 1);
	int at[2];
	ListCell *lc;

	foreach(lc, conjuncts)
		if (equates_columns(lfirst(lc), at) && at[0] < width && at[1] >= width &&
			have_one_type(join, at) && *variable_for(join, at[side]) == ANY)
			*variable_for(join, at[side]) = *variable_for(join, at[1 - side]);
}

static Diagram
read_join(Reading *join)
{
	Diagrams *diagrams = join->counting->diagrams;
	List *conjuncts = rel_conjuncts(join->rel);
	bool is_anti = as_join(join->rel)->type == JOIN_ANTI;
	Diagram left;
	Diagram partner;
	int first;

	unify(join, conjuncts, 0);
	give_variables(join, watched_inputs(join->counting, join->rel));
	unify(join, conjuncts, 1);
	first = list_length(join->scope);
	give_variables(join, expr_positions(conjuncts));
	left = read_input(join, 0);
	partner = read_input(join, 1);
	partner = quantify(join, first, both(diagrams, partner, all_hold(join, conjuncts)));
	return both(diagrams, left, negation_unless(diagrams, !is_anti, partner));
}

static Diagram
read_set_operator(Reading *reading)
{
	Diagrams *diagrams = reading->counting->diagrams;
	RelKind kind = reading->rel->kind;
	Diagram left;
	Diagram right;

	if (kind != REL_UNION)
		give_variables(reading, all_positions(reading->columns));
	left = read_input(reading, 0);
	right = read_input(reading, 1);
	if (kind == REL_UNION)
		return either(diagrams, left, right);
	return both(diagrams, left,
				negation_unless(diagrams, kind == REL_INTERSECT, right));
}

/* That the number of the input's rows, in the columns without a variable, passes. */
static Diagram
count_passes(Reading reading, CountTest test)
{
	Diagrams *diagrams = reading.counting->diagrams;
	Scale scale = test.modulus > 0 ? (Scale){0, test.modulus - 1, test.modulus}
								   : (Scale){Max(test.bound - 1, 0), test.bound};
	int first = list_length(reading.scope);
	List *digits;

	reading.variables = list_copy(reading.variables);
	reading.scope = list_copy(reading.scope);
	give_variables(&reading, all_positions(reading.columns));
	digits = count_ways(&reading, first, read_input(&reading, 0), scale);
	return negation_unless(diagrams, !test.negated,
						   digits_equal(diagrams, digits, test.bound - scale.low));
}

static Diagram
read_count(Reading *reading)
{
	const RelCount *count = as_count(reading->rel);
	Diagram passes;

	give_variables(reading, expr_positions(count->groups));
	passes = count_passes(*reading, count->test);

	/* A group has a row, even if the test would pass without. */
	if (count->groups != NIL && (count->test.bound == 0) != count->test.negated)
		return both(reading->counting->diagrams, passes, read_input(reading, 0));
	return passes;
}

static Diagram
read_operator(Reading *reading)
{
	List *conjuncts = rel_conjuncts(reading->rel);
	Diagram input;

	if (reading->rel->kind == REL_JOIN)
		return read_join(reading);
	if (reading->rel->kind == REL_COUNT)
		return read_count(reading);
	if (is_set_operator(reading->rel))
		return read_set_operator(reading);
	if (conjuncts != NIL)
		give_variables(reading, watched_inputs(reading->counting, reading->rel));
	input = read_input(reading, 0);
	return both(reading->counting->diagrams, input, all_hold(reading, conjuncts));
}

/* Hands the variables of its columns down.  Returns what must hold of the others. */
static Diagram
read_outputs(Reading *reading, const List *variables)
{
	Diagram formula = ALWAYS;
	ListCell *lc, *output;

	forboth(lc, variables, output, rel_outputs(reading->rel))
	{
		Expr *expr = lfirst(output);

		if (lfirst_int(lc) == ANY)
			continue;
		if (IsA(expr, Var) && *variable_for(reading, var_position((Var *) expr)) == ANY)
			*variable_for(reading, var_position((Var *) expr)) = lfirst_int(lc);
		else
		{
			give_variables(reading, expr_positions(expr));
			formula = both(reading->counting->diagrams, formula,
						   has_value(reading, lfirst_int(lc), expr));
		}
	}
	return formula;
}

/*
 * The more is taken apart, the more often two atoms are seen to be one, and the lower
 * are the links' degrees.  But what has one variable is best left whole.
 */
static bool
is_atom(const Notes *notes, const List *scope)
{
	const Rel *rel = notes->rel;

	if (!notes->is_logical)
		return true;
	if (rel->kind == REL_RENAME || rel->kind == REL_DISTINCT ||
		(rel->kind == REL_PROJECT && are_all_vars(as_project(rel)->targets)))
		return false;
	return notes->is_local && (notes->is_scan || list_length(scope) <= 1);
}

/* A closed formula may have to be guessed, so it had better be one digit. */
static Diagram
as_one_bit(Counting *counting, Diagram formula)
{
	Quantity total = {QUANTITY_TOTAL, add_to_sum(NIL, formula, 1), AT_LEAST_ONE};

	if (bms_num_members(branch_of(counting->diagrams, formula)->bits) <= 1)
		return formula;
	return linitial_int(quantity_digits(counting, total));
}

static Diagram
read_node(Counting *counting, Rel *rel, const List *variables)
{
	Reading reading = {counting, rel,
					   is_set_operator(rel) ? rel->columns : input_columns(rel)};
	Diagram formula;
	int given;

	reading.scope = list_delete_int(list_concat_unique_int(NIL, variables), ANY);
	if (is_atom(notes_on(counting, rel), reading.scope))
		return make_atom(counting, rel, variables);
	given = list_length(reading.scope);
	reading.variables = any_values(reading.columns);
	formula = read_outputs(&reading, variables);
	formula = both(counting->diagrams, formula, read_operator(&reading));
	formula = quantify(&reading, given, formula);
	return given == 0 ? as_one_bit(counting, formula) : formula;
}

static Diagram
formula_of(Counting *counting, Rel *rel, List *variables)
{
	Notes *notes = notes_on(counting, rel);
	Known *known;
	ListCell *lc;

	spend(counting->diagrams, list_length(notes->formulas) + list_length(variables));
	foreach(lc, notes->formulas)
		if (equal(((Known *) lfirst(lc))->variables, variables))
			return ((Known *) lfirst(lc))->formula;
	known = palloc(sizeof(Known));
	*known = (Known){variables, read_node(counting, rel, variables)};
	notes->formulas = lappend(notes->formulas, known);
	return known->formula;
}

/* Constants and negations start from an empty row, which sharing would leave be. */
static Rel *
share_empty_row(Rel *rel, void *empty_row)
{
	return rel->kind == REL_VALUES && rel->columns == NIL &&
				   list_length(as_values(rel)->rows) == 1
			   ? empty_row
			   : rel;
}

Counting *
make_counting(const Planner *planner)
{
	HASHCTL control = {.keysize = sizeof(Rel *),
					   .entrysize = sizeof(Notes),
					   .hcxt = CurrentMemoryContext};
	Counting *counting = palloc(sizeof(Counting));

	*counting = (Counting){planner, make_diagrams()};
	counting->root = share_subexpressions(
		rewrite_upwards(planner->query->root, share_empty_row, make_empty_row()));
	counting->notes = hash_create("dsquery notes", 64, &control,
								  HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	return counting;
}

/* Could it give other rows when it is run again, other than by a volatile function? */
static bool
chooses_rows(Node *node, void *context)
{
	Query *query = (Query *) node;

	if (node == NULL || !IsA(node, Query))
		return node && (IsA(node, TableSampleClause) ||
						expression_tree_walker(node, chooses_rows, context));
	return query->limitCount || query->limitOffset || query->hasDistinctOn ||
		   query->hasWindowFuncs || query_tree_walker(query, chooses_rows, context, 0);
}

/* The query by which PostgreSQL reads it, with its views and policies; or NULL. */
static Node *
query_of(const Rel *rel)
{
	Relation relation;
	Stream *stream;
	Query *query;

	if (rel->kind != REL_TABLE)
		return rel->kind == REL_NATIVE ? (Node *) as_native(rel)->query : NULL;
	relation = relation_open(as_table(rel)->relid, AccessShareLock);
	stream = make_leaf(as_table(rel)->relid, NIL, NIL);
	stream->leaf->reading = as_table(rel)->reading;
	query = leaf_query(stream, relation);
	relation_close(relation, NoLock);
	return (Node *) query;
}

/* A node may be part of several atoms, in all of which it must have the same rows. */
Diagram
sentence_of(Counting *counting)
{
	ListCell *lc;

	foreach(lc, make_dag(counting->root)->visits)
	{
		const Rel *rel = ((Visit *) lfirst(lc))->rel;
		Node *query = query_of(rel);

		if (rel_is_volatile(rel) || contain_volatile_functions(query))
			refuse_counting(&(Reading){counting, rel}, "calls a volatile function");
		if (chooses_rows(query, NULL))
			refuse_counting(&(Reading){counting, rel},
							"reads rows that a limit, a window or a sample chooses");
	}
	return formula_of(counting, counting->root, any_values(counting->root->columns));
}

/* Has it a node that the usual plan might not serve? */
bool
has_untied_columns(Counting *counting)
{
	return !notes_on(counting, counting->root)->is_local;
}
