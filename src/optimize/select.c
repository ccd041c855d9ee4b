/*
 * select.c
 *	  Moves selections toward the leaves.
 *
 * A conjunct that cannot fail moves as far as it can.  A risky one stays behind all
 * that may be its guard: the conjuncts before it, and the operators that drop rows.
 *
 * Nothing volatile moves or is passed, so that each call is made as often as it was
 * written.  A node with several parents waits until all have said what they want of it,
 * and then wishes.c decides how it serves them.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/lsyscache.h"

#include "optimize/logic/exprset.h"
#include "optimize/planner.h"
#include "rel/equality.h"
#include "rel/recursion.h"

/* PostgreSQL's planner takes quadratic time over more, and no interrupts. */
#define MAX_LEAF_QUALS 500

/* Each operand of a set operator gets its own copies. */
#define MAX_COPIED 50

/* A chain of projections could double a conjunct's size at each step. */
#define MAX_COMPUTED_SIZE 200

/* A proof compares each part of one condition with each of the others. */
#define MAX_PROVED_SIZE 200

/* Once so many nodes have been copied for their parents, the rest stay shared. */
#define MAX_COPIED_NODES 1000

#define NO_CONJUNCTS ((Conjuncts){NIL, NIL})

/* What a parent wants of a node that waits. */
typedef struct Request
{
	Conjuncts wish;
	Rel *selection; /* the parent's input, whose own input and condition are yet to be
					   set */
} Request;

typedef struct Pushing
{
	const Planner *planner;
	Dag *dag;
	Knowledge *knowledge;
	List **requests; /* for each node */
	Copies copying;	 /* for the request that is being served */
	int ncopied;
} Pushing;

/* Which conjuncts can go below a node. */
typedef struct Passage
{
	Bitmapset *positions; /* that they may refer to */
	bool merges_equals;	  /* must they give equal results for equal rows? */
	bool drops_rows;	  /* would they meet more rows there? */
	int limit;			  /* on the number of each kind, unless 0 */
	const List *computed; /* what their columns will become, if not all mere columns */
} Passage;

static Rel *push_into(Pushing *pushing, Rel *rel, Conjuncts conjuncts);

static Conjuncts
concat_conjuncts(Conjuncts first, Conjuncts second)
{
	return (Conjuncts){list_concat_copy(first.safe, second.safe),
					   list_concat_copy(first.risky, second.risky)};
}

static Conjuncts
substitute_in(Conjuncts conjuncts, const List *exprs)
{
	return (Conjuncts){substitute_columns(conjuncts.safe, exprs),
					   substitute_columns(conjuncts.risky, exprs)};
}

static bool
exceeds_size(Node *node, int *room)
{
	return node != NULL &&
		   (--*room < 0 || expression_tree_walker(node, exceeds_size, room));
}

static bool
grows_too_large(Node *conjunct, const List *targets)
{
	return !are_all_vars(
			   columns_at(targets, position_list(expr_positions(conjunct)))) &&
		   exceeds_size(substitute_columns(conjunct, targets),
						&(int){MAX_COMPUTED_SIZE});
}

static bool
can_pass(const Passage *passage, Node *conjunct, int npassed)
{
	return (passage->limit == 0 || npassed < passage->limit) &&
		   refers_within(conjunct, passage->positions) &&
		   (!passage->merges_equals || respects_equality(conjunct)) &&
		   (passage->computed == NIL || !grows_too_large(conjunct, passage->computed));
}

/* Moves those conjuncts that can pass from *staying to the result. */
static List *
take_any(List **staying, const Passage *passage)
{
	List *parts[2] = {NIL, NIL};
	ListCell *lc;

	foreach(lc, *staying)
	{
		bool passes = can_pass(passage, lfirst(lc), list_length(parts[true]));

		parts[passes] = lappend(parts[passes], lfirst(lc));
	}
	*staying = parts[false];
	return parts[true];
}

/* The same, but that no risky conjunct overtakes any other. */
static List *
take_risky(Conjuncts *staying, const Passage *passage)
{
	int count = 0;

	while (!passage->drops_rows && staying->safe == NIL &&
		   count < list_length(staying->risky) &&
		   can_pass(passage, list_nth(staying->risky, count), count))
		count++;
	return take_first(&staying->risky, count);
}

static Conjuncts
take(Conjuncts *staying, Passage passage)
{
	List *safe = take_any(&staying->safe, &passage);

	return (Conjuncts){safe, take_risky(staying, &passage)};
}

/*
 * Takes conjuncts that use only targets which are columns of the input.  A call that
 * returns a set may return no row.
 */
static Conjuncts
take_by_columns(Conjuncts *staying, const List *targets, Passage passage)
{
	bool in_place = true;
	Conjuncts taken;
	ListCell *lc;

	foreach(lc, targets)
	{
		int position = foreach_current_index(lc);

		if (!IsA(strip_relabels(lfirst(lc)), Var))
			continue;
		passage.positions = bms_add_member(passage.positions, position);
		in_place &= IsA(lfirst(lc), Var) && var_position(lfirst(lc)) == position;
	}
	passage.drops_rows |= expression_returns_set((Node *) targets);
	taken = take(staying, passage);
	return in_place ? taken : substitute_in(taken, targets);
}

/* The targets with their constants folded, as far as the conjuncts use them. */
static List *
folded_for(const List *targets, Conjuncts conjuncts)
{
	Bitmapset *used = expr_positions(conjuncts_in_order(conjuncts));
	List *folded = list_copy(targets);
	ListCell *lc;

	foreach(lc, folded)
		if (bms_is_member(foreach_current_index(lc), used))
			lfirst(lc) = fold_expr(lfirst(lc));
	return folded;
}

/*
 * A safe conjunct on a computed target may become a risky one, which needs no guard
 * that the target had not.  A risky one gets no constant, as it would then fail in
 * planning.
 */
static Conjuncts
take_by_values(Conjuncts *staying, const List *targets, Passage passage)
{
	Conjuncts taken = NO_CONJUNCTS;
	ListCell *lc;

	passage.computed = folded_for(targets, *staying);
	passage.positions = all_positions(targets);
	foreach(lc, take_any(&staying->safe, &passage))
	{
		Conjuncts parts =
			sort_conjuncts(substitute_columns(lfirst(lc), passage.computed));

		taken.safe = list_concat(taken.safe, parts.safe);
		taken.risky = list_concat(taken.risky, parts.risky);
	}
	foreach(lc, passage.computed)
		if (!contain_var_clause(lfirst(lc)))
			passage.positions =
				bms_del_member(passage.positions, foreach_current_index(lc));
	taken.risky =
		list_concat(taken.risky, substitute_columns(take_risky(staying, &passage),
													passage.computed));
	return taken;
}

static Conjuncts
take_through(const Pushing *pushing, Conjuncts *staying, const List *targets,
			 Passage passage)
{
	Conjuncts taken = take_by_columns(staying, targets, passage);

	if ((staying->safe == NIL && staying->risky == NIL) || are_all_vars(targets) ||
		!may_add_rounds(pushing->planner) || expression_returns_set((Node *) targets))
		return taken;
	return concat_conjuncts(taken, take_by_values(staying, targets, passage));
}

/* ------------------------------------------------------------------- joins */

/* What is on its way into a join, all over its input_columns(). */
typedef struct Descent
{
	const Rel *join;
	const Planner *planner;
	Conjuncts condition;
	Conjuncts above; /* to be tested on its result */
	List *inferred;
	Conjuncts below[2];
} Descent;

/* Has the result the side's columns, and never NULLs in their place? */
static bool
yields_own_rows(const Rel *join, int side)
{
	return (side == 0 || emits_pairs(join)) && !is_padded(join, side);
}

/*
 * A selection above a join may move to a side that is never padded with NULLs.
 * A part of the condition may move to a side whose unmatched rows are dropped.
 */
static void
take_safe_for_side(Descent *descent, int side, ExprSet *known)
{
	Passage passage = {input_positions(descent->join, side)};
	List **below = &descent->below[side].safe;
	List *sources = NIL;
	List *further = NIL;
	ListCell *lc;

	if (yields_own_rows(descent->join, side))
	{
		*below = take_any(&descent->above.safe, &passage);
		sources = conjuncts_in_order(descent->above);
	}
	if (!keeps_unmatched(descent->join, side))
	{
		*below = list_concat(*below, take_any(&descent->condition.safe, &passage));
		sources = list_concat(sources, conjuncts_in_order(descent->condition));
		further = take_any(&descent->inferred, &passage);
	}
	further = list_concat(implied_within(sources, passage.positions), further);
	if (further == NIL)
		return;
	foreach(lc, *below)
		exprset_add(known, lfirst(lc));
	foreach(lc, further)
		if (exprset_add(known, lfirst(lc)))
			*below = lappend(*below, lfirst(lc));
}

/* Takes the risky conjuncts of one side, up to the first that may have a guard left. */
static List *
take_unguarded(Conjuncts *staying, const Bitmapset *side, const Bitmapset *guarded)
{
	bool open = !bms_overlap(expr_positions(staying->safe), guarded);
	List *parts[2] = {NIL, NIL};
	ListCell *lc;

	foreach(lc, staying->risky)
	{
		bool moves = open && refers_within(lfirst(lc), side);

		parts[moves] = lappend(parts[moves], lfirst(lc));
		open = moves || (open && !bms_overlap(expr_positions(lfirst(lc)), guarded));
	}
	staying->risky = parts[false];
	return parts[true];
}

static bool
is_join(const Rel *rel)
{
	while (is_row_by_row(rel))
		rel = only_input(rel);
	return rel->kind == REL_JOIN;
}

/*
 * Even with no guard, the other side may be empty, which is for later passes to see
 * to.  If it is not, a join below gets what may be its key.
 */
static bool
may_go_ahead(const Descent *descent, int side)
{
	return is_join(rel_input(descent->join, side)) &&
		   is_taken_to_have_rows(rel_input(descent->join, 1 - side)) &&
		   descent->below[1 - side].safe == NIL;
}

/* Above an outer join, a conjunct on either side may be a guard. */
static void
take_risky_for_side(Descent *descent, int side)
{
	const Rel *join = descent->join;
	bool heeds = heeds_guards(descent->planner);
	Bitmapset *own = input_positions(join, side);
	Bitmapset *all = all_positions(input_columns(join));
	List **below = &descent->below[side].risky;

	if (!keeps_unmatched(join, side))
	{
		if (!may_add_rounds(descent->planner))
			*below = take_unguarded(&descent->condition, own, heeds ? own : NULL);
		else if (may_go_ahead(descent, side))
			*below = take_unguarded(&descent->condition, own, all);
	}
	if (yields_own_rows(join, side))
		*below = list_concat(*below,
							 take_unguarded(&descent->above, own, heeds ? all : NULL));
}

static Descent
begin_descent(const Planner *planner, const Rel *join, Conjuncts *staying)
{
	Descent descent = {join, planner, sort_conjuncts(as_join(join)->condition)};

	descent.above = take_by_columns(
		staying, as_join(join)->targets,
		(Passage){.drops_rows = heeds_guards(planner) && !emits_pairs(join)});
	if (as_join(join)->type == JOIN_INNER || as_join(join)->type == JOIN_SEMI)
	{
		descent.condition = concat_conjuncts(descent.condition, descent.above);
		descent.above = NO_CONJUNCTS;
	}
	return descent;
}

/*
 * The safe conjuncts above that only those rows of a side pass which they pass alone.
 */
static List *
wanted_of_own_rows(const Descent *descent)
{
	List *above = descent->above.safe;

	for (int side = 0; side < 2; side++)
		if (yields_own_rows(descent->join, side))
			return take_any(&above, &(Passage){input_positions(descent->join, side)});
	return NIL;
}

/* Nothing else can enter a full join, whose sides are both padded. */
static void
take_merged_facts(Descent *descent, const List *staying)
{
	const Rel *join = descent->join;
	List *above = list_concat(substitute_columns(staying, as_join(join)->targets),
							  descent->above.safe);
	List *facts =
		infer_from_merged(descent->condition.safe, above, input_columns(join));

	for (int side = 0; side < 2; side++)
		descent->below[side].safe =
			take_any(&facts, &(Passage){input_positions(join, side)});
}

static Rel *
push_into_join(Pushing *pushing, Rel *rel, Conjuncts *staying)
{
	Descent descent = begin_descent(pushing->planner, rel, staying);
	List *known = known_of_inputs(pushing->knowledge, rel);
	Conjuncts *right = &descent.below[1];
	List *above;
	Rel *join;

	descent.inferred = infer_across(descent.condition.safe,
									list_concat(wanted_of_own_rows(&descent), known),
									input_columns(rel));
	for (int side = 0; side < 2; side++)
		take_safe_for_side(&descent, side, make_exprset(known));
	if (as_join(rel)->type == JOIN_FULL)
		take_merged_facts(&descent, staying->safe);
	for (int side = 0; side < 2; side++)
		take_risky_for_side(&descent, side);
	right->safe = over_input(rel, right->safe, 1);
	right->risky = over_input(rel, right->risky, 1);
	join =
		copy_rel(rel, list_make2(push_into(pushing, left_input(rel), descent.below[0]),
								 push_into(pushing, right_input(rel), *right)));
	as_join(join)->condition = conjunction_of(conjuncts_in_order(descent.condition));
	above = conjuncts_in_order(descent.above);
	if (above == NIL)
		return join;
	rel = copy_location(make_join(left_input(join), as_join(rel)->type,
								  right_input(join), as_join(join)->condition),
						rel);
	return make_project(select_all_of(rel, above), as_join(join)->targets,
						join->columns);
}

/* The selection may leave an outer join no padded rows, or only those. */
static Rel *
push_into_any_join(Pushing *pushing, Rel *rel, Conjuncts *staying)
{
	Rel *padding;
	Rel *unmatched;
	Conjuncts moving;
	int side;

	if (!may_add_rounds(pushing->planner))
		return push_into_join(pushing, rel, staying);
	rel = reduce_outer_join(rel, staying->safe);
	if ((side = always_padded_side(rel, staying->safe)) < 0)
		return push_into_join(pushing, rel, staying);
	padding = pad_side(rel, side, unmatched_rows(rel, 1 - side));
	moving = take_through(pushing, staying, as_project(padding)->targets, (Passage){0});
	unmatched = push_into_join(pushing, only_input(padding), &moving);
	set_input(padding, 0, select_all_of(unmatched, conjuncts_in_order(moving)));
	return padding;
}

/* ------------------------------------------------------------------ tables */

/* PostgreSQL compares the conjuncts of an OR's alternatives with each other. */
static bool
is_too_long(Node *node, void *context)
{
	if (is_andclause(node) && list_length(((BoolExpr *) node)->args) > MAX_LEAF_QUALS)
		return true;
	return expression_tree_walker(node, is_too_long, context);
}

static List *
take_safe_quals(List **staying)
{
	List *parts[2] = {NIL, NIL};
	ListCell *lc;

	foreach(lc, *staying)
	{
		bool fits =
			list_length(parts[true]) < MAX_LEAF_QUALS && !is_too_long(lfirst(lc), NULL);

		parts[fits] = lappend(parts[fits], lfirst(lc));
	}
	*staying = parts[false];
	return parts[true];
}

/* PostgreSQL factors an OR without regard to order, and makes x = x a cheaper test. */
static bool
is_left_as_written(Expr *conjunct)
{
	return !is_too_long((Node *) conjunct, NULL) &&
		   !(is_opclause(conjunct) &&
			 equal(get_leftop(conjunct), get_rightop(conjunct))) &&
		   equal(canonicalize_qual(copyObjectImpl(conjunct), false), conjunct);
}

/*
 * How many risky conjuncts a scan, which sorts by cost, would test after their guards.
 */
static int
count_kept_in_order(Conjuncts conjuncts)
{
	Cost dearest = 0;
	int count = 0;
	ListCell *lc;

	foreach(lc, conjuncts.safe)
		dearest = Max(dearest, cost_per_row(lfirst(lc)));
	foreach(lc, conjuncts.risky)
	{
		Cost cost = cost_per_row(lfirst(lc));

		if (cost <= dearest || !is_left_as_written(lfirst(lc)))
			break;
		dearest = cost;
		count++;
	}
	return count;
}

/* An OR that was inferred may say nothing new, and would be estimated twice. */
static List *
without_implied_ors(List *quals)
{
	ListCell *lc;

	if (exceeds_size((Node *) quals, &(int){MAX_PROVED_SIZE}))
		return quals;
	foreach(lc, quals)
		if (is_orclause(lfirst(lc)) &&
			predicate_implied_by(
				list_make1(lfirst(lc)),
				list_delete_nth_cell(list_copy(quals), foreach_current_index(lc)),
				false))
			quals = foreach_delete_current(quals, lc);
	return quals;
}

/* In a view, PostgreSQL would move a risky conjunct below the view's own guards. */
static Rel *
push_into_table(const Rel *rel, Conjuncts *staying)
{
	Rel *table = copy_rel(rel, NIL);
	List *quals = without_implied_ors(take_safe_quals(&staying->safe));

	if (staying->safe == NIL && staying->risky != NIL &&
		get_rel_relkind(as_table(rel)->relid) != RELKIND_VIEW)
	{
		int count = count_kept_in_order((Conjuncts){quals, staying->risky});

		quals = list_concat(quals, take_first(&staying->risky, count));
	}
	as_table(table)->quals = table_quals(rel, quals);
	as_table(table)->leaf = NULL;
	return table;
}

/* -------------------------------------------------------------- other nodes */

/* The sides of a set operator may differ in their typmods. */
static Rel *
push_into_operands(Pushing *pushing, Rel *rel, Conjuncts *staying)
{
	Conjuncts moving = take(staying, (Passage){.positions = all_positions(rel->columns),
											   .merges_equals = !is_bag_union(rel),
											   .drops_rows = rel->kind != REL_UNION,
											   .limit = MAX_COPIED});
	List *inputs = NIL;
	ListCell *lc;

	foreach(lc, rel->inputs)
	{
		Rel *input = lfirst(lc);

		inputs =
			lappend(inputs, push_into(pushing, input,
									  substitute_in(moving, all_vars(input->columns))));
	}
	return copy_rel(rel, inputs);
}

static Conjuncts
take_all(Conjuncts *staying)
{
	Conjuncts all = *staying;

	*staying = NO_CONJUNCTS;
	return all;
}

/* A copy of rel over inputs that have each been given the conjuncts. */
static Rel *
push_into_inputs(Pushing *pushing, const Rel *rel, Conjuncts conjuncts)
{
	List *inputs = NIL;
	ListCell *lc;

	foreach(lc, rel->inputs)
		inputs = lappend(inputs, push_into(pushing, lfirst(lc), conjuncts));
	return copy_rel(rel, inputs);
}

/* The one group that there is without groups is there even if no row is left. */
static Conjuncts
take_through_groups(const Pushing *pushing, const Rel *rel, Conjuncts *staying)
{
	List *groups = rel_expressions(rel, ROLE_GROUP);
	Passage passage = {.merges_equals = true, .drops_rows = rel->kind == REL_COUNT};

	return groups != NIL ? take_through(pushing, staying, groups, passage)
						 : NO_CONJUNCTS;
}

/* A row that the start has lost would only have led to rows with the same pivots. */
static Rel *
push_into_loop(Pushing *pushing, const Rel *rel, Conjuncts *staying)
{
	Rel *start = left_input(rel);
	Conjuncts moving = {
		take_any(&staying->safe, &(Passage){.positions = loop_pivots(rel),
											.merges_equals = true,
											.limit = MAX_COPIED})};

	return copy_rel(
		rel, list_make2(push_into(pushing, start,
								  substitute_in(moving, all_vars(start->columns))),
						push_into(pushing, right_input(rel), NO_CONJUNCTS)));
}

/* Takes from *staying what can go below the node, and returns a copy of that. */
static Rel *
push_below(Pushing *pushing, Rel *rel, Conjuncts *staying)
{
	Conjuncts moving = NO_CONJUNCTS;

	switch (rel->kind)
	{
		case REL_TABLE:
			return push_into_table(rel, staying);
		case REL_JOIN:
			return push_into_any_join(pushing, rel, staying);
		case REL_UNION:
		case REL_INTERSECT:
		case REL_DIFFERENCE:
			return push_into_operands(pushing, rel, staying);
		case REL_LOOP:
			if (loop_pivots(rel) == NULL)
				break;
			return push_into_loop(pushing, rel, staying);
		case REL_SELECT:
			return push_into(pushing, only_input(rel),
							 concat_conjuncts(sort_conjuncts(as_select(rel)->condition),
											  take_all(staying)));
		case REL_RENAME:
		case REL_DISTINCT: /* which of equal rows it keeps is open */
			moving = take_all(staying);
			break;
		case REL_PROJECT:
			moving =
				take_through(pushing, staying, as_project(rel)->targets, (Passage){0});
			break;
		case REL_GROUP:
		case REL_COUNT:
			moving = take_through_groups(pushing, rel, staying);
			break;
		case REL_NATIVE:
			if (as_native(rel)->transparent != NULL)
				moving =
					take(staying, (Passage){.positions = as_native(rel)->transparent,
											.merges_equals = true,
											.drops_rows = true});
			break;
		case REL_RANK:
			if (as_rank(rel)->keys != NIL)
				moving = take(staying,
							  (Passage){.positions = position_set(as_rank(rel)->keys),
										.merges_equals = true,
										.drops_rows = as_rank(rel)->count != NULL});
			break;
		case REL_VALUES:
		case REL_KEPT:
		case REL_WORKING:
		case REL_LIMIT:
		case REL_DIVIDE:
			break;
	}
	return push_into_inputs(pushing, rel, moving);
}

static Rel *
push_or_select(Pushing *pushing, Rel *rel, Conjuncts conjuncts)
{
	Rel *result = push_below(pushing, rel, &conjuncts);

	return select_all_of(result, conjuncts_in_order(conjuncts));
}

/* ----------------------------------------------------------- nodes that wait */

/* Below a node that is being copied, its inputs have a parent for each copy. */
static bool
must_wait(const Pushing *pushing, const Rel *rel)
{
	if (dag_shares(pushing->dag, rel) || rel_is_volatile(rel))
		return true;
	if (pushing->copying == COPY_JOINS)
		return !is_join(rel) || !may_be_copied(rel);
	return pushing->copying == COPY_NODE;
}

/* A copy of rel that has only the rows which satisfy the conjuncts, or will have. */
static Rel *
push_into(Pushing *pushing, Rel *rel, Conjuncts conjuncts)
{
	List **requests = &pushing->requests[dag_index(pushing->dag, rel)];
	Request *request;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	pushing->ncopied += pushing->copying != COPY_NOTHING;
	if (!must_wait(pushing, rel))
		return push_or_select(pushing, rel, conjuncts);
	request = palloc(sizeof(Request));
	*request = (Request){conjuncts, make_select(rel, NULL)};
	*requests = lappend(*requests, request);
	return request->selection;
}

/* Only what comes before the first volatile conjunct moves. */
static Rel *
push_into_volatile(Pushing *pushing, const Rel *rel)
{
	List *conditions = rel_expressions(rel, ROLE_CONDITION);
	Conjuncts before;
	List *rest;
	Rel *copy;

	if (conditions == NIL || !may_add_rounds(pushing->planner))
		return push_into_inputs(pushing, rel, NO_CONJUNCTS);
	before = sort_conjuncts(linitial(conditions));
	rest = take_from_volatile(&before);
	if (rel->kind == REL_SELECT)
		return select_all_of(push_into(pushing, only_input(rel), before), rest);
	copy = copy_rel(rel, rel->inputs);
	as_join(copy)->condition = conjunction_of(conjuncts_in_order(before));
	copy = push_into_join(pushing, copy, &NO_CONJUNCTS);
	as_join(copy)->condition = conjunction_of(list_concat(rel_conjuncts(copy), rest));
	return copy;
}

/* Gives each request the same rows, of which those conjuncts hold already. */
static void
serve_with(const List *requests, Rel *rows, const List *applied)
{
	ExprSet *set = make_exprset(applied);
	ListCell *lc;

	foreach(lc, requests)
	{
		Request *request = lfirst(lc);

		request->wish.safe = exprset_filter(set, request->wish.safe, false);
		set_input(request->selection, 0, rows);
		as_select(request->selection)->condition =
			conjunction_of(conjuncts_in_order(request->wish));
	}
}

static void
serve_with_copies(Pushing *pushing, Rel *rel, const List *requests, Copies copies)
{
	ListCell *lc;

	pushing->copying = copies;
	foreach(lc, requests)
	{
		Request *request = lfirst(lc);

		set_input(request->selection, 0, push_or_select(pushing, rel, request->wish));
	}
	pushing->copying = COPY_NOTHING;
}

static void
serve_requests(Pushing *pushing, Rel *rel, const List *requests)
{
	Sharing sharing = {COPY_NOTHING};
	List *wishes = NIL;
	Conjuncts wanted;
	ListCell *lc;

	if (rel_is_volatile(rel))
	{
		serve_with(requests, push_into_volatile(pushing, rel), NIL);
		return;
	}
	foreach(lc, requests)
		wishes = lappend(wishes, &((Request *) lfirst(lc))->wish);
	if (may_add_rounds(pushing->planner))
		sharing = choose_sharing(pushing->dag, rel, wishes);
	if (sharing.copies != COPY_NOTHING && pushing->ncopied < MAX_COPIED_NODES &&
		may_be_copied(rel))
	{
		serve_with_copies(pushing, rel, requests, sharing.copies);
		return;
	}
	wanted =
		concat_conjuncts((Conjuncts){sharing.common}, sort_conjuncts(sharing.either));
	serve_with(requests, push_or_select(pushing, rel, wanted), sharing.common);
}

static Rel *
drop_empty_selection(Rel *rel, void *context)
{
	return rel->kind == REL_SELECT && as_select(rel)->condition == NULL
			   ? only_input(rel)
			   : rel;
}

Rel *
push_selections(const Planner *planner, Rel *root)
{
	Dag *dag = make_dag(root);
	Pushing pushing = {planner, dag, make_knowledge(dag), dag_notes(dag, List *)};
	Rel *result = push_into(&pushing, root, NO_CONJUNCTS);

	for (int n = list_length(dag->visits) - 1; n >= 0; n--)
		if (pushing.requests[n] != NIL)
			serve_requests(&pushing, dag_node(dag, n), pushing.requests[n]);
	return rewrite_upwards(result, drop_empty_selection, NULL);
}
