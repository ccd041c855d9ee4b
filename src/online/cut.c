/*
 * cut.c
 *	  Finds a query's append and merge nodes, and what cannot be estimated above them.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/lsyscache.h"

#include "machine/location.h"
#include "online/cutter.h"
#include "online/partials.h"
#include "optimize/planner.h"
#include "rel/distinct.h"
#include "rel/recursion.h"

/* The first reason stands.  Cutting ends with the node at hand. */
static void
refuse(const Cutter *cutter, const Rel *rel, const char *detail, const char *hint)
{
	if (cutter->plan->refusal.rel == NULL)
		cutter->plan->refusal = (Refusal){rel, detail, hint};
}

void
raise_refusal(const BoundQuery *query, Refusal refusal)
{
	const Rel *rel = refusal.rel;

	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot estimate the query, because of %s",
				   rel->spelling ? psprintf("\"%s\"", rel->spelling)
								 : psprintf("the %s", rel_noun(rel))),
			errdetail_internal("%s", refusal.detail),
			refusal.hint ? errhint("%s", refusal.hint) : 0,
			query_errposition(query->text, rel->location));
}

/* ---------------------------------------------------------------- soundness */

static const char *
table_name(const Cutter *cutter)
{
	return get_rel_name(as_table(cutter->table)->relid);
}

/* Of a grouping over a fair sample. */
static void
check_scalable(const Cutter *cutter, const Rel *rel)
{
	ListCell *lc;

	foreach(lc, as_group(rel)->aggregates)
	{
		const Aggref *call = lfirst(lc);

		if (call->aggdistinct != NIL && !aggregate_only_collects(call))
			refuse(cutter, rel,
				   "The distinct values in a part are no fair sample of all of them.",
				   "If equal values lie together, group by them first.");
		if (aggregate_is_scaled(call) && !aggregate_has_partials(call))
			refuse(cutter, rel,
				   psprintf("What may grow with the number of rows must be scaled, but "
							"%s(...) has no partial results that could be.",
							get_func_name(call->aggfnoid)),
				   NULL);
	}
}

/* Any statistic of rows that are no fair sample would mislead. */
static void
check_partial(const Cutter *cutter, const Rel *rel, const Rel *culprit)
{
	if (!uses_rows_together(rel) || (rel_expressions(rel, ROLE_AGGREGATE) != NIL &&
									 all_aggregates(rel, aggregate_only_collects)))
		return;
	refuse(
		cutter,
		culprit->kind == REL_DISTINCT && !culprit->spelling ? only_input(culprit)
															: culprit,
		psprintf("What it makes of a part of \"%s\" is no fair sample, so counts, sums "
				 "and averages would be biased.",
				 table_name(cutter)),
		culprit->kind == REL_DISTINCT
			? "Group the rows without removing their duplicates first, or keep a key."
			: NULL);
}

/* Must the input be whole before any row of the result is certain? */
static bool
is_negated(const Rel *rel, int input)
{
	switch (rel->kind)
	{
		case REL_JOIN:
			return keeps_unmatched(rel, 1 - input);
		case REL_DIVIDE:
			return true;
		case REL_DIFFERENCE:
			return input == 1;
		case REL_TABLE:
		case REL_VALUES:
		case REL_KEPT:
		case REL_WORKING:
		case REL_LOOP:
		case REL_SELECT:
		case REL_PROJECT:
		case REL_RENAME:
		case REL_DISTINCT:
		case REL_GROUP: /* check_partial() sees to these five */
		case REL_COUNT:
		case REL_LIMIT:
		case REL_RANK:
		case REL_NATIVE:
		case REL_UNION:
		case REL_INTERSECT:
			break;
	}
	return false;
}

/* An outer join pads a missing group with NULL, which can stand for "not known yet". */
static void
check_negated(const Cutter *cutter, const Rel *rel, const Stage *input)
{
	bool lacks_rows = input->doubt.lacks_groups || input->doubt.chosen;

	if (input->kind == NODE_PARTIAL || (lacks_rows && !emits_pairs(rel)))
		refuse(
			cutter, rel,
			psprintf(
				"It needs all of \"%s\", the largest input, before any row is certain.",
				table_name(cutter)),
			NULL);
	if (input->doubt.lacks_groups)
		cutter->plan->needs_all_groups = rel;
}

/* The merge whose groups are just the input's rows, and go to no other reader. */
static Merge *
sole_source(const Cutter *cutter, const Rel *input)
{
	return dag_shares(cutter->dag, input) ? NULL : stage_of(cutter, input)->merge;
}

static Doubt
check_bias(const Cutter *cutter, const Rel *rel)
{
	OnlinePlan *plan = cutter->plan;
	Merge *source = sole_source(cutter, rel_input(rel, 0));
	Doubt inputs = {0};
	const char *bias;
	ListCell *lc;

	foreach(lc, rel->inputs)
		add_input_doubt(&inputs, lfirst(lc), &stage_of(cutter, lfirst(lc))->doubt);
	bias = find_bias(rel, &inputs);
	if (bias != NULL)
		refuse(cutter, rel, bias, "Estimate the inner grouping alone, or use ds_eval.");
	if (needs_all_groups(rel, &inputs))
		plan->needs_all_groups = rel;
	if (source && source->census && only_adds_up(rel, &inputs))
		source->is_pooled = true;
	plan->may_fail |= may_fail_on_estimates(rel, &inputs);
	return derive_doubt(rel, &inputs);
}

/* ------------------------------------------------------------------ cutting */

static Wide
with_doubts(const Stage *stage)
{
	Wide wide = stage->wide;
	Bitmapset *uncertain = uncertain_columns(&stage->doubt);

	wide.unbounded = NULL;
	for (int i = -1; (i = bms_next_member(uncertain, i)) >= 0;)
		if (spread_of(&wide, i) == NULL)
			wide.unbounded = bms_add_member(wide.unbounded, i);
	return wide;
}

static Stage
evaluate_again(const Cutter *cutter, const Rel *rel)
{
	Stage stage = {NODE_SCALED};
	Wide inputs[2] = {0};

	for (int side = list_length(rel->inputs) - 1; side >= 0; side--)
	{
		Stage input = unmarked_stage(cutter, rel_input(rel, side), rel);

		if (input.kind == NODE_PARTIAL)
		{
			check_partial(cutter, rel, input.culprit);
			stage = (Stage){NODE_PARTIAL, .culprit = input.culprit};
		}
		if (is_negated(rel, side))
			check_negated(cutter, rel, &input);
		inputs[side] = with_doubts(&input);
	}
	stage.wide = widen(rel, inputs);
	if (stage.kind == NODE_SCALED && maps_rows(rel))
		stage.merge = sole_source(cutter, only_input(rel));
	return stage;
}

/* Is what it makes of a fair sample of that input a fair sample of its own rows? */
static bool
passes_sample(const Rel *rel, int side)
{
	return is_row_by_row(rel) ||
		   (rel->kind == REL_JOIN && (side == 0 || emits_pairs(rel)) &&
			!is_negated(rel, side));
}

/* That input has marked rows, and any other is complete. */
static Stage
read_sample(const Cutter *cutter, Rel *rel, int side)
{
	const Stage *input = stage_of(cutter, rel_input(rel, side));
	Rel *grouping = as_grouping_by_keys(rel);
	Wide inputs[2] = {0};

	for (int i = 0; i < list_length(rel->inputs); i++)
		inputs[i] = stage_of(cutter, rel_input(rel, i))->wide;
	if (input->kind == NODE_SAMPLE && !treats_rows_alike(rel))
		cutter->plan->sorts_groups = true;
	if (passes_sample(rel, side))
		return (Stage){input->kind, widen(rel, inputs), .merge = input->merge};
	if (grouping && input->kind == NODE_APPEND && cutter->layout == LAYOUT_TOGETHER)
		return merge_whole_groups(cutter, grouping, input);
	if (rel->kind != REL_GROUP || as_group(rel)->aggregates == NIL)
		return evaluate_again(cutter, rel);
	check_scalable(cutter, rel);
	return merge_grouping(cutter, rel, *input);
}

static Stage
make_stage(const Cutter *cutter, Rel *rel)
{
	int nchanging = 0;
	int marked = -1;

	if (rel == cutter->table)
		return sample_table(cutter, rel);
	for (int i = 0; i < list_length(rel->inputs); i++)
	{
		const Stage *input = stage_of(cutter, rel_input(rel, i));

		nchanging += input->kind != NODE_COMPLETE;
		if (input->wide.is_marked)
			marked = i;
	}
	if (nchanging == 0)
		return (Stage){NODE_COMPLETE, {rel}};
	if (nchanging == 1 && marked >= 0)
		return read_sample(cutter, rel, marked);
	return evaluate_again(cutter, rel);
}

/* The uses of a shared node may end up in different programs, and must agree. */
static void
check_repeatable(const Cutter *cutter)
{
	ListCell *lc;

	foreach(lc, cutter->dag->visits)
	{
		Visit *visit = lfirst(lc);
		Rel *rel = visit->rel;

		visit->result = rel_is_volatile(rel) ? rel : NULL;
		for (int i = 0; i < list_length(rel->inputs) && visit->result == NULL; i++)
			visit->result = dag_result(cutter->dag, rel_input(rel, i));
		cutter->plan->is_volatile |= visit->result != NULL;
		if (visit->result && visit->nparents > 1)
			refuse(cutter, visit->result,
				   "It is volatile, and its result is used more than once.", NULL);
	}
}

static const Rel *
largest_table(const Dag *dag)
{
	const Rel *largest = NULL;
	double most = -1;
	ListCell *lc;

	foreach(lc, dag->visits)
	{
		Rel *rel = ((Visit *) lfirst(lc))->rel;

		if (rel->kind == REL_TABLE && estimate_rows(rel) > most)
		{
			largest = rel;
			most = estimate_rows(rel);
		}
	}
	return largest;
}

static void
cut_nodes(const Cutter *cutter)
{
	ListCell *lc;

	foreach(lc, cutter->dag->visits)
	{
		Visit *visit = lfirst(lc);
		Stage *stage = &cutter->stages[visit->index];

		CHECK_FOR_INTERRUPTS();
		if (cutter->plan->refusal.rel != NULL)
			return;
		if (cutter->plan->has_whole_groups)
			cutter->plan->may_fail |= may_fail_on_any_row(visit->rel);
		*stage = make_stage(cutter, visit->rel);
		if (stage->kind == NODE_PARTIAL || stage->kind == NODE_SCALED)
			stage->doubt = check_bias(cutter, visit->rel);
	}
}

static void
plan_answer(const Cutter *cutter, Rel *root)
{
	Stage stage = unmarked_stage(cutter, root, root);
	OnlinePlan *plan = cutter->plan;

	plan->answer = plan_rel(cutter, stage.wide.rel, cutter->query->order);
	plan->spreads = stage.wide.spreads;
	if (stage.kind == NODE_SCALED)
		plan->exact = bms_difference(all_positions(root->columns),
									 uncertain_columns(&stage.doubt));
}

OnlinePlan *
plan_online(const BoundQuery *query, const PlanSettings *settings, Sample *sample,
			Layout layout)
{
	const Rel *loop = find_loop(query->root);
	Cutter cutter = {.query = query,
					 .settings = settings,
					 .layout = layout,
					 .plan = palloc0(sizeof(OnlinePlan)),
					 .sample = sample};
	Rel *root;

	if (loop)
	{
		refuse(&cutter, loop,
			   "A path that leaves a sample is lost with all that follows.",
			   "Use ds_eval.");
		return cutter.plan;
	}
	root = place_distinct(query->root);
	cutter.dag = make_dag(root);
	cutter.heeds = find_heeds(cutter.dag, true);
	cutter.stages = dag_notes(cutter.dag, Stage);
	cutter.table = largest_table(cutter.dag);
	check_repeatable(&cutter);
	cut_nodes(&cutter);
	if (cutter.plan->refusal.rel == NULL)
		plan_answer(&cutter, root);
	return cutter.plan;
}
