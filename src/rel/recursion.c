/*
 * recursion.c
 *	  Loops in the typed tree: what may recur, and how it is evaluated.
 *
 * An equation t = E(t) is solved semi-naively (Bancilhon 1986).  The start is E of no
 * rows.  The step is E's derivative: it has the rows that E gains by the rows that are
 * new, as in (a ⋈ b)' = a' ⋈ all(b) ∪ old(a) ⋈ b'.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "rel/keys.h"
#include "rel/recursion.h"

#define NO_ORIGIN (-1)

/* Of a definition.  Its derivative may then have the square of them. */
#define MAX_COPIED_NODES 200

typedef struct Derivation
{
	Dag *dag;
	const bool *is_reused; /* see find_reused() */
	bool is_set;
	int nkeys;					 /* of the rows that an iteration adds */
	Rel **versions[AGE_ALL + 1]; /* of each node; AGE_NEW is for its derivative */
} Derivation;

Rel *
make_working(List *columns, RelWorking working, const char *name)
{
	Rel *rel = make_rel(REL_WORKING, NIL, columns);

	*as_working(rel) = working;
	rel->name = name;
	return rel;
}

Rel *
make_loop(List *inputs, List *columns, RelLoop loop, const char *name)
{
	Rel *rel = make_rel(REL_LOOP, inputs, columns);

	*as_loop(rel) = loop;
	rel->name = name;
	return rel;
}

const Rel *
find_loop(Rel *root)
{
	ListCell *lc;

	foreach(lc, make_dag(root)->visits)
		if (((Visit *) lfirst(lc))->rel->kind == REL_LOOP)
			return ((Visit *) lfirst(lc))->rel;
	return NULL;
}

List *
workings_of(Rel *step)
{
	List *workings = NIL;
	ListCell *lc;

	foreach(lc, make_varying_dag(step)->visits)
		if (((Visit *) lfirst(lc))->rel->kind == REL_WORKING)
			workings = lappend(workings, ((Visit *) lfirst(lc))->rel);
	return workings;
}

/* --------------------------------------------------------------- responses */

static Response
join_response(const Rel *join, int input)
{
	if (keeps_unmatched(join, 1 - input))
		return RESPONSE_ANY;
	return input == 0 || emits_pairs(join) ? RESPONSE_ADDITIVE : RESPONSE_MONOTONE;
}

Response
rel_response(const Rel *rel, int input)
{
	switch (rel->kind)
	{
		case REL_SELECT:
		case REL_PROJECT:
		case REL_RENAME:
			return RESPONSE_ADDITIVE;
		case REL_JOIN:
			return join_response(rel, input);
		case REL_UNION:
			return as_set_op(rel)->all ? RESPONSE_ADDITIVE : RESPONSE_MONOTONE;
		case REL_DISTINCT:
		case REL_INTERSECT:
			return RESPONSE_MONOTONE;
		case REL_DIFFERENCE:
		case REL_DIVIDE:
			return input == 0 ? RESPONSE_MONOTONE : RESPONSE_ANY;
		case REL_GROUP:
			return as_group(rel)->aggregates == NIL && as_group(rel)->groups != NIL
					   ? RESPONSE_MONOTONE
					   : RESPONSE_ANY;
		case REL_TABLE:
		case REL_VALUES:
		case REL_KEPT:
		case REL_WORKING:
		case REL_NATIVE:
		case REL_COUNT:
		case REL_LIMIT:
		case REL_RANK:
		case REL_LOOP:
			break;
	}
	return RESPONSE_ANY;
}

const Rel *
find_obstacle(Rel *step, Response needed)
{
	ListCell *lc;

	foreach(lc, make_varying_dag(step)->visits)
	{
		Rel *rel = ((Visit *) lfirst(lc))->rel;

		for (int i = 0; rel_varies(rel) && i < list_length(rel->inputs); i++)
			if (rel_varies(rel_input(rel, i)) && rel_response(rel, i) < needed)
				return rel;
	}
	return NULL;
}

/* Is it monotone, but may a row of it be due to several of its left input together? */
static bool
needs_all_rows(const Rel *rel)
{
	return rel->kind == REL_DIVIDE ||
		   (rel->kind == REL_DIFFERENCE && as_set_op(rel)->all &&
			!rel_is_set(left_input(rel)));
}

/* --------------------------------------------------------------- the start */

static Rel *
without_working_rows(const Dag *dag, Rel *rel)
{
	List *inputs = NIL;
	ListCell *lc;

	if (!rel_varies(rel))
		return rel;
	foreach(lc, rel->inputs)
		if (dag_result(dag, lfirst(lc)) != NULL)
			inputs = lappend(inputs, dag_result(dag, lfirst(lc)));
	if (inputs != NIL && list_length(inputs) == list_length(rel->inputs))
		return copy_rel(rel, inputs);
	return rel->kind == REL_UNION && inputs != NIL ? linitial(inputs) : NULL;
}

Rel *
rows_regardless(Rel *step)
{
	Dag *dag = make_varying_dag(step);
	ListCell *lc;

	foreach(lc, dag->visits)
		((Visit *) lfirst(lc))->result =
			without_working_rows(dag, ((Visit *) lfirst(lc))->rel);
	return dag_result(dag, step);
}

/* ---------------------------------------------------------------- the step */

static Rel *version_of(const Derivation *derivation, Rel *rel, Age age);

/* With each input in that version, or the one at turn in its derivative. */
static Rel *
copy_at_age(const Derivation *derivation, const Rel *rel, Age age, int turn)
{
	List *inputs = NIL;

	for (int i = 0; i < list_length(rel->inputs); i++)
		inputs = lappend(inputs, version_of(derivation, rel_input(rel, i),
											i == turn  ? AGE_NEW
											: i < turn ? AGE_OLD
													   : age));
	return copy_rel(rel, inputs);
}

/* A union is best at the top, where a set takes both its sides without a round. */
static Rel *
with_union_lifted(Rel *gain)
{
	const Rel *sum = list_length(gain->inputs) == 1 ? only_input(gain) : NULL;

	if (sum == NULL || !is_bag_union(sum) || rel_response(gain, 0) != RESPONSE_ADDITIVE)
		return gain;
	return make_set_op(REL_UNION, true, copy_rel(gain, list_make1(left_input(sum))),
					   copy_rel(gain, list_make1(right_input(sum))), gain->columns);
}

/* What the node gains by what that input gains.  The loop will remove any repeats. */
static Rel *
gain_by_input(const Derivation *derivation, const Rel *rel, int input)
{
	Rel *gain;

	if (needs_all_rows(rel))
		return copy_at_age(derivation, rel, AGE_ALL, -1);
	if (rel->kind == REL_UNION || rel->kind == REL_DISTINCT)
		return version_of(derivation, rel_input(rel, input), AGE_NEW);
	gain = copy_at_age(derivation, rel, AGE_ALL, input);
	if (is_set_operator(rel))
		as_set_op(gain)->all = false;
	return with_union_lifted(gain);
}

/* For each node, whether it is shared or lies below one that is. */
static bool *
find_reused(const Dag *dag)
{
	bool *is_reused = dag_notes(dag, bool);
	ListCell *lc;

	for (int n = list_length(dag->visits) - 1; n >= 0; n--)
	{
		const Rel *rel = dag_node(dag, n);

		is_reused[n] |= dag_shares(dag, rel);
		foreach(lc, is_reused[n] && rel_varies(rel) ? rel->inputs : NIL)
			is_reused[dag_index(dag, lfirst(lc))] = true;
	}
	return is_reused;
}

/* Repeats that are used several times may multiply before the loop sees them. */
static bool
keeps_removal(const Derivation *derivation, const Rel *rel)
{
	return derivation->is_reused[dag_index(derivation->dag, rel)] &&
		   (rel->kind == REL_DISTINCT ||
			(rel->kind == REL_UNION && !is_bag_union(rel)));
}

static Rel *
derivative(const Derivation *derivation, const Rel *rel)
{
	Rel *sum = NULL;

	for (int i = 0; i < list_length(rel->inputs); i++)
	{
		Rel *gain;

		if (!rel_varies(rel_input(rel, i)))
			continue;
		gain = gain_by_input(derivation, rel, i);
		sum = sum ? make_set_op(REL_UNION, true, sum, gain, rel->columns) : gain;
	}
	return keeps_removal(derivation, rel) ? make_distinct(sum) : sum;
}

static Rel *
working_at_age(const Derivation *derivation, const Rel *working, Age age)
{
	return make_working(
		working->columns,
		(RelWorking){.age = age,
					 .is_set = derivation->is_set,
					 .nvalues = age == AGE_NEW
									? list_length(working->columns) - derivation->nkeys
									: 0},
		working->name);
}

/*
 * Should each use of its old rows have a copy?  A reducer keeps them between iterations
 * only if they are its alone, and a shared join could not be reordered to begin with
 * the new ones.
 */
static bool
is_worth_copying(const Dag *dag, const Rel *rel)
{
	if (!dag_shares(dag, rel) && list_length(dag->visits) <= MAX_COPIED_NODES)
		return true;
	while (keeps_rows_whole(rel) || rel->kind == REL_PROJECT)
		rel = only_input(rel);
	return rel->kind == REL_WORKING;
}

static Rel *
version_of(const Derivation *derivation, Rel *rel, Age age)
{
	Rel **version = &derivation->versions[age][dag_index(derivation->dag, rel)];

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (!rel_varies(rel))
		return rel;
	if (rel->kind == REL_WORKING)
		return working_at_age(derivation, rel, age);
	if (*version == NULL || (age != AGE_NEW && is_worth_copying(derivation->dag, rel)))
		*version = age == AGE_NEW ? derivative(derivation, rel)
								  : copy_at_age(derivation, rel, age, -1);
	return *version;
}

/* The grouping by the loop's extremes, of rows that have its columns. */
static Rel *
best_of(const Rel *loop, Rel *rows)
{
	int nkeys = list_length(loop->columns) - list_length(as_loop(loop)->extremes);
	Rel *group = make_group(rows, first_vars(loop->columns, nkeys),
							as_loop(loop)->extremes, loop->columns);

	return copy_location(group, loop);
}

static Rel *
unfold_loop(Rel *rel, void *context)
{
	Derivation derivation;
	Rel *definition;
	Rel *start;
	Rel *none;

	if (!is_equation_loop(rel))
		return rel;
	definition = only_input(rel);
	derivation = (Derivation){.dag = make_varying_dag(definition),
							  .is_set = as_loop(rel)->is_set,
							  .nkeys = list_length(rel->columns) -
									   list_length(as_loop(rel)->extremes)};
	derivation.is_reused = find_reused(derivation.dag);
	for (Age age = AGE_NEW; age <= AGE_ALL; age++)
		derivation.versions[age] = dag_notes(derivation.dag, Rel *);
	start = rows_regardless(definition);
	none = make_values(rel->columns, NIL);
	rel->inputs = list_make2(
		start ? start : none,
		rel_varies(definition) ? version_of(&derivation, definition, AGE_NEW) : none);
	return as_loop(rel)->extremes ? best_of(rel, rel) : rel;
}

Rel *
unfold_loops(Rel *root)
{
	return rewrite_upwards(root, unfold_loop, NULL);
}

/* ------------------------------------------------------------- definitions */

/* Is it all the same whether it is given the loop's rows at once or a few at a time? */
static bool
is_distributive(Rel *step, bool is_set)
{
	ListCell *lc;

	if (find_obstacle(step, is_set ? RESPONSE_MONOTONE : RESPONSE_ADDITIVE) ||
		(!is_set && rows_regardless(step)))
		return false;
	foreach(lc, make_varying_dag(step)->visits)
	{
		const Rel *rel = ((Visit *) lfirst(lc))->rel;

		if (!rel_varies(rel) || list_length(rel->inputs) < 2 || rel->kind == REL_UNION)
			continue;
		if (needs_all_rows(rel) ||
			(rel_varies(left_input(rel)) && rel_varies(right_input(rel))))
			return false;
	}
	return true;
}

Rel *
as_definition(Rel *rel)
{
	RelLoop *loop = as_loop(rel);

	rel->columns = columns_named_apart(rel->columns);
	if (loop->extremes != NIL)
		rel->inputs = list_make1(best_of(rel, only_input(rel)));
	else if (!is_equation_loop(rel) && loop->kind != LOOP_REPEAT &&
			 is_distributive(right_input(rel), loop->is_set))
		rel->inputs = list_make1(make_set_op(REL_UNION, !loop->is_set, left_input(rel),
											 right_input(rel), rel->columns));
	loop->extremes = NIL;
	return rel;
}

/* ------------------------------------------------------------------ pivots */

static List *
no_origins(const Rel *rel)
{
	List *origins = NIL;

	while (list_length(origins) < list_length(rel->columns))
		origins = lappend_int(origins, NO_ORIGIN);
	return origins;
}

/* Does each of its rows come from one row that varies, whatever the others are? */
static bool
takes_rows_singly(const Rel *rel)
{
	int input = !rel_varies(rel_input(rel, 0));

	if (rel->kind == REL_JOIN && rel_varies(left_input(rel)) &&
		rel_varies(right_input(rel)))
		return false;
	return rel->kind == REL_DISTINCT || rel_response(rel, input) == RESPONSE_ADDITIVE;
}

/* For each column, the working rows' column that it copies.  notes has its inputs'. */
static List *
trace_origins(const Dag *dag, List *const *notes, const Rel *rel)
{
	List *origins = no_origins(rel);
	List *inputs = NIL;
	ListCell *lc, *output;

	if (rel->kind == REL_WORKING && as_working(rel)->age == AGE_NEW)
		return position_range(0, list_length(rel->columns));
	if (!rel_varies(rel) || rel->inputs == NIL ||
		(rel->kind != REL_UNION && !takes_rows_singly(rel)))
		return origins;
	foreach(lc, rel->inputs)
		inputs = list_concat(inputs, notes[dag_index(dag, lfirst(lc))]);
	forboth(lc, origins, output, rel_outputs(rel))
	{
		int position = IsA(lfirst(output), Var) ? var_position(lfirst(output)) : -1;

		if (position >= 0 &&
			(rel->kind != REL_UNION ||
			 list_nth_int(inputs, position) ==
				 list_nth_int(inputs, list_length(rel->columns) + position)))
			lfirst_int(lc) = list_nth_int(inputs, position);
	}
	return origins;
}

Bitmapset *
loop_pivots(const Rel *loop)
{
	Dag *dag = make_varying_dag(right_input(loop));
	List **notes = dag_notes(dag, List *);
	int nkeys = list_length(loop->columns) - list_length(as_loop(loop)->extremes);
	int last = list_length(dag->visits) - 1;
	Bitmapset *pivots = NULL;

	for (int n = 0; n <= last; n++)
		notes[n] = trace_origins(dag, notes, dag_node(dag, n));
	for (int i = 0; i < nkeys; i++)
		if (list_nth_int(notes[last], i) == i)
			pivots = bms_add_member(pivots, i);
	return pivots;
}
