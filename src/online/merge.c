/*
 * merge.c
 *	  Plans the states in which the rows of a table's parts come together.
 */
#include "postgres.h"

#include "catalog/pg_type.h"

#include "online/cutter.h"
#include "online/formula.h"
#include "online/partials.h"
#include "optimize/planner.h"
#include "rel/equality.h"
#include "rel/keys.h"
#include "rel/verify.h"

/* A group on two neighbouring pages reaches no edge of this. */
#define FIRST_FRINGE 2

Program *
plan_rel(const Cutter *cutter, Rel *rel, List *order)
{
	BoundQuery query = {.text = cutter->query->text,
						.root = verified(rel, rel->columns, "cutting for estimates"),
						.columns = rel->columns,
						.permit = cutter->query->permit,
						.order = order};

	return plan_query(&query, cutter->settings);
}

Stage
sample_table(const Cutter *cutter, const Rel *table)
{
	Rel *copy = copy_rel(table, NIL);

	as_table(copy)->sample = cutter->sample;
	as_table(copy)->attnums =
		lappend_int(list_copy(as_table(table)->attnums), MARK_ATTNUM);
	copy->columns = lappend(list_copy(table->columns),
							make_column("mark", INT4OID, -1, InvalidOid));
	return (Stage){NODE_APPEND, {copy, .is_marked = true}};
}

static Rel *
use_sample(Rel *rel, void *sample)
{
	if (rel->kind == REL_TABLE && as_table(rel)->sample != NULL)
		as_table(rel)->sample = sample;
	return rel;
}

/* One that reads the table, unless it is derived from another. */
static Merge *
add_merge(const Cutter *cutter, const Merge *source)
{
	Merge *merge = palloc0(sizeof(Merge));

	merge->is_derived = source != NULL;
	merge->sample = source ? source->sample : palloc(sizeof(Sample));
	if (source == NULL)
		*merge->sample = *cutter->sample;
	cutter->plan->merges = lappend(cutter->plan->merges, merge);
	return merge;
}

static void
plan_part(const Cutter *cutter, Merge *merge, Rel *rel)
{
	merge->part =
		plan_rel(cutter, rewrite_upwards(rel, use_sample, merge->sample), NIL);
}

/*
 * The state is what all parts bring of a node's rows, without duplicates unless they
 * count.  Those may go unweighted, so none is CERTAIN.
 */
static Stage
keep_rows(const Cutter *cutter, Rel *rel, Rel *part)
{
	Merge *merge = add_merge(cutter, NULL);
	Rel *kept =
		make_kept(&merge->state, part->columns, rel_is_set(rel), estimate_rows(rel));

	if (!heeds_duplicates(heed_of(cutter->heeds, rel)) &&
		columns_have_equality(rel->columns))
		part = make_distinct(part);
	merge->sample->uniform = true;
	plan_part(cutter, merge, part);
	merge->merge = plan_rel(cutter, kept, NIL);
	return (Stage){NODE_SAMPLE, {kept}, .merge = merge};
}

static Rel *
pile_up(const Cutter *cutter, Rel *rel, const Stage *stage)
{
	List *own = position_range(0, list_length(rel->columns));

	if (stage->kind == NODE_APPEND)
		return keep_rows(cutter, rel, keep_columns(stage->wide.rel, own)).wide.rel;
	cutter->plan->shows_groups = true;
	return keep_columns(without_pieces(stage->wide.rel), own);
}

/* As it is for a reader that neither passes marks on nor weighs by them. */
Stage
unmarked_stage(const Cutter *cutter, Rel *rel, const Rel *reader)
{
	Stage *stage = stage_of(cutter, rel);

	if (!stage->wide.is_marked)
		return *stage;
	if (stage->piled == NULL)
		stage->piled = pile_up(cutter, rel, stage);
	return (Stage){NODE_PARTIAL, {stage->piled}, .culprit = reader};
}

Stage
merge_grouping(const Cutter *cutter, const Rel *rel, Stage input)
{
	bool has_partials = all_aggregates(rel, aggregate_has_partials);
	Merge *merge;
	Scaled scaled;

	if (input.kind == NODE_APPEND && !has_partials)
		input = keep_rows(cutter, only_input(rel), input.wide.rel);
	merge = add_merge(cutter, input.merge);
	if (merge->sample->fringe > 0 && !has_partials)
		cutter->plan->shows_groups = true;
	merge->weights = make_weights(merge->sample->fringe > 0);
	scaled = scale_grouping(rel, input.wide.rel, &merge->state, merge->weights);
	plan_part(cutter, merge, scaled.partial);
	if (!merge->is_derived)
		merge->merge = plan_rel(cutter, scaled.merged, NIL);
	if (as_group(rel)->groups != NIL)
		merge->census = plan_rel(cutter, scaled.census, NIL);
	return (Stage){NODE_SCALED, scaled.estimate, .merge = merge};
}

/* A removal of duplicates groups by all columns.  NULL if it is no such thing. */
Rel *
as_grouping_by_keys(Rel *rel)
{
	Rel *grouping;

	if (rel->kind == REL_GROUP && as_group(rel)->groups != NIL)
		return all_aggregates(rel, aggregate_has_partials) ? rel : NULL;
	if (rel->kind != REL_DISTINCT || rel->columns == NIL)
		return NULL;
	grouping = make_group(only_input(rel), all_vars(rel->columns), NIL, rel->columns);
	return copy_location(grouping, rel);
}

Stage
merge_whole_groups(const Cutter *cutter, Rel *grouping, const Stage *input)
{
	Merge *pieces = add_merge(cutter, NULL);
	Merge *groups = add_merge(cutter, pieces);
	Whole whole =
		find_whole_groups(grouping, input->wide.rel, &pieces->state, &groups->state);

	pieces->sample->uniform = true;
	pieces->sample->fringe = FIRST_FRINGE;
	plan_part(cutter, pieces, whole.pieces);
	pieces->merge = plan_rel(cutter, whole.kept, NIL);
	plan_part(cutter, groups, whole.groups);
	cutter->plan->has_whole_groups = true;
	groups->pieces = pieces;
	groups->growth = plan_rel(cutter, whole.growth, NIL);
	return (Stage){NODE_SAMPLE, {whole.rows, .is_marked = true}, .merge = groups};
}
