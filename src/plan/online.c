/*
 * online.c
 *	  Finds a query's append and merge nodes, and cuts it into programs there.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"

#include "machine/location.h"
#include "optimize/planner.h"
#include "plan/online.h"
#include "rel/distinct.h"
#include "rel/equality.h"
#include "rel/heed.h"
#include "rel/keys.h"

typedef enum NodeKind
{
	NODE_COMPLETE,
	NODE_APPEND,
	NODE_PARTIAL, /* evaluated again over the rows so far, which nothing has scaled */
	NODE_SCALED	  /* evaluated again over estimates */
} NodeKind;

/* What becomes of a node.  rel has its columns, and after those any others. */
typedef struct Stage
{
	NodeKind kind;
	Rel *rel;
	List *margins;
	const Rel *culprit; /* what made it NODE_PARTIAL */
	Doubt doubt;
} Stage;

typedef struct Cutter
{
	const BoundQuery *query;
	const PlanSettings *settings;
	OnlinePlan *plan;
	Dag *dag;
	Dag *heeds;
	const Rel *table;
	Sample *sample; /* what each merge gets a copy of */
} Cutter;

static Stage *
stage_of(const Cutter *cutter, const Rel *rel)
{
	return rel ? dag_visit(cutter->dag, rel)->note : NULL;
}

static void
refuse(const BoundQuery *query, const Rel *rel, const char *detail, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot estimate the query, because of %s",
				   rel->spelling ? psprintf("\"%s\"", rel->spelling)
								 : "the removal of duplicates"),
			errdetail_internal("%s", detail), hint ? errhint("%s", hint) : 0,
			query_errposition(query->text, rel->location));
}

static Program *
plan_rel(const Cutter *cutter, Rel *rel, List *order)
{
	BoundQuery query = {cutter->query->text, rel, NULL, rel->columns, order};

	return plan_query(&query, cutter->settings);
}

/* --------------------------------------------------------- further columns */

static Rel *
own_columns(const Stage *stage, const Rel *original)
{
	return stage ? keep_columns(stage->rel,
								position_range(0, list_length(original->columns)))
				 : NULL;
}

static bool
can_widen(const Rel *rel, int side)
{
	return rel->kind == REL_SELECT || rel->kind == REL_PROJECT ||
		   rel->kind == REL_RENAME ||
		   (rel->kind == REL_JOIN && (side == 0 || emits_pairs(rel)));
}

/* A copy of rel that hands the further columns of one input on, after its own. */
static Stage
widen(const Cutter *cutter, const Rel *rel, int side)
{
	const Rel *input = side == 0 ? rel->left : rel->right;
	const Stage *wide = stage_of(cutter, input);
	int width = list_length(input->columns);
	int nfurther = list_length(wide->rel->columns) - width;
	int first = side == 0 ? 0 : list_length(rel->left->columns);
	Rel *copy = copy_rel(
		rel,
		side == 0 ? wide->rel : own_columns(stage_of(cutter, rel->left), rel->left),
		side == 1 ? wide->rel : own_columns(stage_of(cutter, rel->right), rel->right));
	List *further = position_range(first + width, nfurther);
	List *both = input_columns(copy);
	List *old = vars_at(
		both, list_difference_int(position_range(0, list_length(both)), further));
	List *outputs = rel->kind == REL_PROJECT || rel->kind == REL_JOIN
						? rel->targets
						: all_vars(rel->columns);
	Stage stage = {wide->kind, copy, NIL, wide->culprit};
	ListCell *lc;

	copy->condition = substitute_columns(rel->condition, old);
	copy->columns = list_concat_copy(rel->columns, columns_at(both, further));
	if (outputs == rel->targets)
		copy->targets =
			list_concat(substitute_columns(rel->targets, old), vars_at(both, further));
	foreach(lc, wide->margins ? outputs : NIL)
	{
		int from = IsA(lfirst(lc), Var) ? var_position(lfirst(lc)) - first : -1;
		int margin =
			from >= 0 && from < width ? list_nth_int(wide->margins, from) : NO_MARGIN;

		stage.margins = lappend_int(
			stage.margins,
			margin == NO_MARGIN ? margin : margin - width + list_length(outputs));
	}
	return stage;
}

/* ------------------------------------------------------------------ merging */

static Stage
sample_table(const Cutter *cutter, const Rel *table)
{
	Rel *copy = copy_rel(table, NULL, NULL);

	copy->sample = cutter->sample;
	copy->attnums = lappend_int(list_copy(table->attnums), SUBSAMPLE_ATTNUM);
	copy->columns = lappend(list_copy(table->columns),
							make_column("subsample", INT4OID, -1, InvalidOid));
	return (Stage){NODE_APPEND, copy};
}

static Rel *
use_sample(Rel *rel, void *sample)
{
	if (rel->sample != NULL)
		rel->sample = sample;
	return rel;
}

static Merge *
add_merge(const Cutter *cutter)
{
	Merge *merge = palloc0(sizeof(Merge));

	merge->sample = palloc(sizeof(Sample));
	*merge->sample = *cutter->sample;
	cutter->plan->merges = lappend(cutter->plan->merges, merge);
	return merge;
}

static Program *
plan_part(const Cutter *cutter, const Merge *merge, Rel *rel)
{
	return plan_rel(cutter, rewrite_upwards(rel, use_sample, merge->sample), NIL);
}

/* The state is the node's rows so far.  A part brings no duplicates unless they count.
 */
static void
pile_up(const Cutter *cutter, Rel *rel, const Rel *culprit)
{
	Stage *stage = stage_of(cutter, rel);
	Merge *merge;
	Rel *part;

	if (stage == NULL || stage->kind != NODE_APPEND)
		return;
	merge = add_merge(cutter);
	merge->sample->uniform = true;
	part = own_columns(stage, rel);
	if (!heeds_duplicates(heed_of(cutter->heeds, rel)) &&
		columns_have_equality(rel->columns))
		part = make_distinct(part);
	merge->part = plan_part(cutter, merge, part);
	*stage = (Stage){
		NODE_PARTIAL,
		make_kept(&merge->state, rel->columns, rel_is_set(rel), estimate_rows(rel)),
		NIL, culprit};
}

static Stage
merge_grouping(const Cutter *cutter, const Rel *rel)
{
	Merge *merge = add_merge(cutter);
	Scaled scaled;

	merge->weights = make_weights();
	scaled = scale_grouping(rel, stage_of(cutter, rel->left)->rel, &merge->state,
							merge->weights);
	merge->part = plan_part(cutter, merge, scaled.partial);
	merge->merge = plan_rel(cutter, scaled.merged, NIL);
	if (rel->groups != NIL)
		merge->census = plan_rel(cutter, scaled.census, NIL);
	return (Stage){NODE_SCALED, scaled.estimate, scaled.margins};
}

/* ---------------------------------------------------------------- soundness */

static const Aggref *
find_aggregate(const Rel *rel, bool (*test)(const Aggref *), bool outcome)
{
	ListCell *lc;

	foreach(lc, rel->aggregates)
		if (test(lfirst(lc)) == outcome)
			return lfirst(lc);
	return NULL;
}

/* Rows that have only piled up are a fair sample, but nothing scales them. */
static void
check_unscaled(const Cutter *cutter, const Rel *rel)
{
	const Aggref *other = find_aggregate(rel, aggregate_has_partials, false);
	ListCell *lc;

	foreach(lc, rel->aggregates)
	{
		const Aggref *call = lfirst(lc);

		if (call->aggdistinct != NIL && !aggregate_only_collects(call))
			refuse(cutter->query, rel,
				   "The distinct values in a part are no fair sample of all of them.",
				   NULL);
	}
	if (other && find_aggregate(rel, aggregate_is_scaled, true))
		refuse(cutter->query, rel,
			   psprintf(
				   "What may grow with the number of rows must be scaled, but %s(...) "
				   "has no partial results that could be.",
				   get_func_name(other->aggfnoid)),
			   NULL);
}

/* Any statistic of rows that are no fair sample would mislead. */
static void
check_partial(const Cutter *cutter, const Rel *rel, const Stage *input)
{
	const Rel *culprit = input->culprit;

	if (input->rel->kind == REL_KEPT && rel->kind == REL_GROUP)
	{
		check_unscaled(cutter, rel);
		if (!find_aggregate(rel, aggregate_is_scaled, true))
			return;
	}
	if (rel->kind != REL_COUNT && !find_aggregate(rel, aggregate_only_collects, false))
		return;
	refuse(
		cutter->query,
		culprit->kind == REL_DISTINCT && !culprit->spelling ? culprit->left : culprit,
		psprintf("What it makes of a part of \"%s\" is no fair sample, so counts, sums "
				 "and averages would be biased.",
				 get_rel_name(cutter->table->relid)),
		culprit->kind == REL_DISTINCT
			? "Group the rows without removing their duplicates first, or keep a key."
			: NULL);
}

/* Must the side be whole before any row of the result is certain? */
static bool
is_negated(const Rel *rel, int side)
{
	if (rel->kind == REL_JOIN)
		return rel->jointype == JOIN_FULL ||
			   rel->jointype == (side ? JOIN_LEFT : JOIN_RIGHT) ||
			   (side == 1 && rel->jointype == JOIN_ANTI);
	return rel->kind == REL_DIVIDE || (side == 1 && rel->kind == REL_DIFFERENCE);
}

/* An outer join pads a missing group with NULL, which can stand for "not known yet". */
static void
check_negated(const Cutter *cutter, const Rel *rel, const Stage *input)
{
	bool lacks_rows = input->doubt.lacks_groups || input->doubt.chosen;

	if (input->kind == NODE_PARTIAL || (lacks_rows && !emits_pairs(rel)))
		refuse(
			cutter->query, rel,
			psprintf(
				"It needs all of \"%s\", the largest input, before any row is certain.",
				get_rel_name(cutter->table->relid)),
			NULL);
	if (input->doubt.lacks_groups)
		cutter->plan->needs_all_groups = rel;
}

static Doubt
check_bias(const Cutter *cutter, const Rel *rel)
{
	Doubt inputs[2] = {stage_of(cutter, rel->left)->doubt};
	const char *bias;

	if (rel->right != NULL)
		inputs[1] = stage_of(cutter, rel->right)->doubt;
	bias = find_bias(rel, inputs);
	if (bias != NULL)
		refuse(cutter->query, rel, bias,
			   "Estimate the inner grouping alone, or use ds_eval.");
	if (needs_all_groups(rel, inputs))
		cutter->plan->needs_all_groups = rel;
	return derive_doubt(rel, inputs);
}

void
refuse_thin_groups(const BoundQuery *query, const OnlinePlan *plan)
{
	refuse(
		query, plan->needs_all_groups,
		"It needs all the groups below it, but most of them lie on so few pages that "
		"a sample misses many.",
		"Aggregate the rows directly, or use ds_eval.");
}

/* ------------------------------------------------------------------ cutting */

static Stage
evaluate_again(const Cutter *cutter, const Rel *rel)
{
	Stage stage = {NODE_SCALED};
	int carrier = -1;

	for (int side = rel->right ? 1 : 0; side >= 0; side--)
	{
		Rel *input = side == 0 ? rel->left : rel->right;
		const Stage *below = stage_of(cutter, input);

		pile_up(cutter, input, rel);
		if (below->kind == NODE_PARTIAL)
			check_partial(cutter, rel, below);
		if (is_negated(rel, side))
			check_negated(cutter, rel, below);
		if (below->kind == NODE_PARTIAL)
			stage = (Stage){NODE_PARTIAL, .culprit = below->culprit};
		if (below->margins != NIL && can_widen(rel, side))
			carrier = side;
	}
	if (carrier >= 0 && stage.kind == NODE_SCALED)
		return widen(cutter, rel, carrier);
	stage.rel = copy_rel(rel, own_columns(stage_of(cutter, rel->left), rel->left),
						 own_columns(stage_of(cutter, rel->right), rel->right));
	return stage;
}

static NodeKind
kind_of(const Cutter *cutter, const Rel *rel)
{
	return rel ? stage_of(cutter, rel)->kind : NODE_COMPLETE;
}

static Stage
make_stage(const Cutter *cutter, Rel *rel)
{
	NodeKind kinds[2] = {kind_of(cutter, rel->left), kind_of(cutter, rel->right)};

	if (rel == cutter->table)
		return sample_table(cutter, rel);
	if (kinds[0] == NODE_COMPLETE && kinds[1] == NODE_COMPLETE)
		return (Stage){NODE_COMPLETE, rel};
	for (int side = 0; side < 2; side++)
		if (kinds[side] == NODE_APPEND && kinds[1 - side] == NODE_COMPLETE &&
			can_widen(rel, side) && !is_negated(rel, side))
			return widen(cutter, rel, side);
	if (kinds[0] == NODE_APPEND && rel->aggregates != NIL &&
		!find_aggregate(rel, aggregate_has_partials, false))
		return merge_grouping(cutter, rel);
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
		Rel *below = dag_result(cutter->dag, rel->left);

		visit->result = rel_is_volatile(rel) ? rel
						: below				 ? below
											 : dag_result(cutter->dag, rel->right);
		if (visit->result && visit->nparents > 1)
			refuse(cutter->query, visit->result,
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
			most = rel->estimate;
		}
	}
	return largest;
}

OnlinePlan *
plan_online(const BoundQuery *query, const PlanSettings *settings, Sample *sample)
{
	OnlinePlan *plan = palloc0(sizeof(OnlinePlan));
	Rel *root = place_distinct(query->root);
	Cutter cutter = {query, settings, plan, make_dag(root), find_heeds(root, true)};
	ListCell *lc;

	cutter.sample = sample;
	check_repeatable(&cutter);
	cutter.table = largest_table(cutter.dag);
	foreach(lc, cutter.dag->visits)
	{
		Visit *visit = lfirst(lc);
		Stage *stage = palloc(sizeof(Stage));

		CHECK_FOR_INTERRUPTS();
		*stage = make_stage(&cutter, visit->rel);
		if (stage->kind == NODE_PARTIAL || stage->kind == NODE_SCALED)
			stage->doubt = check_bias(&cutter, visit->rel);
		visit->note = stage;
	}
	pile_up(&cutter, root, root);
	plan->answer = plan_rel(&cutter, stage_of(&cutter, root)->rel, query->order);
	plan->margins = stage_of(&cutter, root)->margins;
	return plan;
}
