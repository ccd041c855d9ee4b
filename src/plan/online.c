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
#include "rel/recursion.h"
#include "rel/verify.h"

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
	Heeds *heeds;
	Stage *stages; /* by dag_index() */
	const Rel *table;
	Sample *sample; /* what each merge gets a copy of */
} Cutter;

static Stage *
stage_of(const Cutter *cutter, const Rel *rel)
{
	return &cutter->stages[dag_index(cutter->dag, rel)];
}

static void
refuse(const BoundQuery *query, const Rel *rel, const char *detail, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot estimate the query, because of %s",
				   rel->spelling ? psprintf("\"%s\"", rel->spelling)
								 : psprintf("the %s", rel_noun(rel))),
			errdetail_internal("%s", detail), hint ? errhint("%s", hint) : 0,
			query_errposition(query->text, rel->location));
}

static Program *
plan_rel(const Cutter *cutter, Rel *rel, List *order)
{
	BoundQuery query = {.text = cutter->query->text,
						.root = verified(rel, rel->columns, "cutting for estimates"),
						.columns = rel->columns,
						.permit = cutter->query->permit,
						.order = order};

	return plan_query(&query, cutter->settings);
}

/* --------------------------------------------------------- further columns */

static Rel *
own_columns(const Cutter *cutter, const Rel *original)
{
	return keep_columns(stage_of(cutter, original)->rel,
						position_range(0, list_length(original->columns)));
}

/* A copy of rel over what became of its inputs, less their further columns. */
static Rel *
over_own_columns(const Cutter *cutter, const Rel *rel)
{
	List *inputs = NIL;
	ListCell *lc;

	foreach(lc, rel->inputs)
		inputs = lappend(inputs, own_columns(cutter, lfirst(lc)));
	return copy_rel(rel, inputs);
}

static bool
can_widen(const Rel *rel, int side)
{
	return rel->kind == REL_SELECT || rel->kind == REL_PROJECT ||
		   rel->kind == REL_RENAME || rel->kind == REL_LIMIT ||
		   (rel->kind == REL_JOIN && (side == 0 || emits_pairs(rel)));
}

/*
 * Has a copy that can_widen() refer to its input_columns() anew: the old ones as given,
 * and the further ones as its last columns.
 */
static void
add_further_columns(Rel *copy, const List *old, const List *further)
{
	List *both = input_columns(copy);
	List *targets =
		list_concat(substitute_columns(rel_expressions(copy, ROLE_TARGET), old),
					vars_at(both, further));

	copy->columns = list_concat_copy(copy->columns, columns_at(both, further));
	if (copy->kind == REL_SELECT)
		as_select(copy)->condition =
			substitute_columns(as_select(copy)->condition, old);
	else if (copy->kind == REL_PROJECT)
		as_project(copy)->targets = targets;
	else if (copy->kind == REL_JOIN)
	{
		as_join(copy)->condition = substitute_columns(as_join(copy)->condition, old);
		as_join(copy)->targets = targets;
	}
}

/* A copy of rel that hands the further columns of one input on, after its own. */
static Stage
widen(const Cutter *cutter, const Rel *rel, int side)
{
	const Stage *wide = stage_of(cutter, rel_input(rel, side));
	int width = list_length(rel_input(rel, side)->columns);
	int first = input_offset(rel, side);
	List *further =
		position_range(first + width, list_length(wide->rel->columns) - width);
	Stage stage = {.kind = wide->kind,
				   .rel = over_own_columns(cutter, rel),
				   .culprit = wide->culprit};
	List *both;
	ListCell *lc;

	set_input(stage.rel, side, wide->rel);
	both = input_columns(stage.rel);
	add_further_columns(
		stage.rel,
		vars_at(both,
				list_difference_int(position_range(0, list_length(both)), further)),
		further);
	foreach(lc, wide->margins ? rel_outputs(rel) : NIL)
	{
		int from = IsA(lfirst(lc), Var) ? var_position(lfirst(lc)) - first : -1;
		int margin =
			from >= 0 && from < width ? list_nth_int(wide->margins, from) : NO_MARGIN;

		stage.margins = lappend_int(
			stage.margins,
			margin == NO_MARGIN ? margin : margin - width + list_length(rel->columns));
	}
	return stage;
}

/* ------------------------------------------------------------------ merging */

static Stage
sample_table(const Cutter *cutter, const Rel *table)
{
	Rel *copy = copy_rel(table, NIL);

	as_table(copy)->sample = cutter->sample;
	as_table(copy)->attnums =
		lappend_int(list_copy(as_table(table)->attnums), SUBSAMPLE_ATTNUM);
	copy->columns = lappend(list_copy(table->columns),
							make_column("subsample", INT4OID, -1, InvalidOid));
	return (Stage){NODE_APPEND, copy};
}

static Rel *
use_sample(Rel *rel, void *sample)
{
	if (rel->kind == REL_TABLE && as_table(rel)->sample != NULL)
		as_table(rel)->sample = sample;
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

/*
 * The state is the node's rows so far.  A part brings no duplicates unless they count.
 */
static void
pile_up(const Cutter *cutter, Rel *rel, const Rel *culprit)
{
	Stage *stage = stage_of(cutter, rel);
	Merge *merge;
	Rel *part;

	if (stage->kind != NODE_APPEND)
		return;
	merge = add_merge(cutter);
	merge->sample->uniform = true;
	part = own_columns(cutter, rel);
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
	scaled = scale_grouping(rel, stage_of(cutter, only_input(rel))->rel, &merge->state,
							merge->weights);
	merge->part = plan_part(cutter, merge, scaled.partial);
	merge->merge = plan_rel(cutter, scaled.merged, NIL);
	if (as_group(rel)->groups != NIL)
		merge->census = plan_rel(cutter, scaled.census, NIL);
	return (Stage){NODE_SCALED, scaled.estimate, scaled.margins};
}

/* ---------------------------------------------------------------- soundness */

static const Aggref *
find_aggregate(const Rel *rel, bool (*test)(const Aggref *), bool outcome)
{
	ListCell *lc;

	foreach(lc, rel_expressions(rel, ROLE_AGGREGATE))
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

	foreach(lc, as_group(rel)->aggregates)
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
	if (!uses_rows_together(rel) ||
		(rel_expressions(rel, ROLE_AGGREGATE) != NIL &&
		 !find_aggregate(rel, aggregate_only_collects, false)))
		return;
	refuse(
		cutter->query,
		culprit->kind == REL_DISTINCT && !culprit->spelling ? only_input(culprit)
															: culprit,
		psprintf("What it makes of a part of \"%s\" is no fair sample, so counts, sums "
				 "and averages would be biased.",
				 get_rel_name(as_table(cutter->table)->relid)),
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
			cutter->query, rel,
			psprintf(
				"It needs all of \"%s\", the largest input, before any row is certain.",
				get_rel_name(as_table(cutter->table)->relid)),
			NULL);
	if (input->doubt.lacks_groups)
		cutter->plan->needs_all_groups = rel;
}

static Doubt
check_bias(const Cutter *cutter, const Rel *rel)
{
	Doubt inputs = {0};
	const char *bias;
	ListCell *lc;

	foreach(lc, rel->inputs)
		add_input_doubt(&inputs, lfirst(lc), &stage_of(cutter, lfirst(lc))->doubt);
	bias = find_bias(rel, &inputs);
	if (bias != NULL)
		refuse(cutter->query, rel, bias,
			   "Estimate the inner grouping alone, or use ds_eval.");
	if (needs_all_groups(rel, &inputs))
		cutter->plan->needs_all_groups = rel;
	return derive_doubt(rel, &inputs);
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

	for (int side = list_length(rel->inputs) - 1; side >= 0; side--)
	{
		Rel *input = rel_input(rel, side);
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
	stage.rel = over_own_columns(cutter, rel);
	return stage;
}

static Stage
make_stage(const Cutter *cutter, Rel *rel)
{
	int nchanging = 0;
	int appending = -1;

	if (rel == cutter->table)
		return sample_table(cutter, rel);
	for (int i = 0; i < list_length(rel->inputs); i++)
	{
		NodeKind kind = stage_of(cutter, rel_input(rel, i))->kind;

		nchanging += kind != NODE_COMPLETE;
		if (kind == NODE_APPEND)
			appending = i;
	}
	if (nchanging == 0)
		return (Stage){NODE_COMPLETE, rel};
	if (nchanging > 1 || appending < 0)
		return evaluate_again(cutter, rel);
	if (can_widen(rel, appending) && !is_negated(rel, appending) &&
		!uses_rows_together(rel))
		return widen(cutter, rel, appending);
	if (rel->kind == REL_GROUP && as_group(rel)->aggregates != NIL &&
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

		visit->result = rel_is_volatile(rel) ? rel : NULL;
		for (int i = 0; i < list_length(rel->inputs) && visit->result == NULL; i++)
			visit->result = dag_result(cutter->dag, rel_input(rel, i));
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
			most = estimate_rows(rel);
		}
	}
	return largest;
}

/* Returns the root. */
static Rel *
refuse_loops(const BoundQuery *query)
{
	const Rel *loop = find_loop(query->root);

	if (loop)
		refuse(query, loop,
			   "A path that leaves a sample is lost with all that follows.",
			   "Use ds_eval.");
	return query->root;
}

OnlinePlan *
plan_online(const BoundQuery *query, const PlanSettings *settings, Sample *sample)
{
	OnlinePlan *plan = palloc0(sizeof(OnlinePlan));
	Rel *root = place_distinct(refuse_loops(query));
	Dag *dag = make_dag(root);
	Cutter cutter = {.query = query,
					 .settings = settings,
					 .plan = plan,
					 .dag = dag,
					 .heeds = find_heeds(dag, true),
					 .stages = dag_notes(dag, Stage),
					 .sample = sample};
	ListCell *lc;

	check_repeatable(&cutter);
	cutter.table = largest_table(cutter.dag);
	foreach(lc, cutter.dag->visits)
	{
		Visit *visit = lfirst(lc);
		Stage *stage = &cutter.stages[visit->index];

		CHECK_FOR_INTERRUPTS();
		*stage = make_stage(&cutter, visit->rel);
		if (stage->kind == NODE_PARTIAL || stage->kind == NODE_SCALED)
			stage->doubt = check_bias(&cutter, visit->rel);
	}
	pile_up(&cutter, root, root);
	plan->answer = plan_rel(&cutter, stage_of(&cutter, root)->rel, query->order);
	plan->margins = stage_of(&cutter, root)->margins;
	return plan;
}
