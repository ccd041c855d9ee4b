/*
 * leaf.c
 *	  Looks into a leaf's plan, to see whether we can read its heaps ourselves.
 */
#include "postgres.h"

#include "access/table.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/plancat.h"
#include "storage/bufmgr.h"
#include "storage/predicate.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/snapmgr.h"

#include "exec/cache/cache.h"
#include "exec/scan/access.h"
#include "machine/cost.h"
#include "machine/parameters.h"
#include "machine/plan_nodes.h"

/* A page that a scan puts into the column cache costs as much as so many others. */
#define FILLING_FACTOR 3

/* Returns true if the expression needs more than the tuple's own attributes. */
static bool
collect_attnums(Node *node, List **attnums)
{
	if (node == NULL || is_too_many_rows(node))
		return false;
	if (IsA(node, Param) || IsA(node, SubPlan))
		return true;
	if (!IsA(node, Var))
		return expression_tree_walker(node, collect_attnums, attnums);
	*attnums = list_append_unique_int(*attnums, ((Var *) node)->varattno);
	return ((Var *) node)->varattno <= 0;
}

static Node *
refer_by_position(Node *node, List *attnums)
{
	Var *var;

	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, refer_by_position, attnums);
	var = copyObject((Var *) node);
	var->varno = COLUMN_VARNO;
	var->varattno = (AttrNumber) (position_in(attnums, var->varattno) + 1);
	return (Node *) var;
}

/* The executor would check this, and a function in SQL keeps its plan across DDL. */
static void
check_types(Relation relation, Node *exprs)
{
	ListCell *lc;

	foreach(lc, pull_var_clause(exprs, 0))
	{
		const Var *var = lfirst(lc);
		Form_pg_attribute attribute =
			TupleDescAttr(RelationGetDescr(relation), var->varattno - 1);

		if (attribute->attisdropped || attribute->atttypid != var->vartype ||
			(attribute->atttypmod != var->vartypmod && var->vartypmod >= 0))
			ereport(
				ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg(
					"attribute %d of relation \"%s\" has changed since the statement "
					"was planned",
					var->varattno, RelationGetRelationName(relation)));
	}
}

static bool
measure_heap(Relation relation, HeapScan *scan, StreamSource *source)
{
	bool is_heap = relation->rd_tableam == GetHeapamTableAmRoutine() &&
				   relation->rd_rel->relkind != RELKIND_SEQUENCE;

	/* A row on a page that is added after this count must meet the predicate lock. */
	if (is_heap)
	{
		PredicateLockRelation(relation, GetActiveSnapshot());
		estimate_rel_size(relation, NULL, &scan->nblocks, &scan->tuples,
						  &scan->all_visible);
		scan->nblocks = RelationGetNumberOfBlocks(relation);
	}
	source->by_leader |= RelationUsesLocalBuffers(relation);
	return is_heap;
}

static List *
scan_targets(const Leaf *leaf, const Plan *scan)
{
	List *targets = NIL;
	ListCell *lc;

	foreach(lc, leaf->outputs)
		targets =
			lappend(targets,
					list_nth_node(TargetEntry, scan->targetlist, lfirst_int(lc))->expr);
	return targets;
}

static bool
add_scan(const Stream *stream, const ScanState *state, List *quals,
		 StreamSource *source)
{
	const Scan *plan = (const Scan *) state->ps.plan;
	Relation relation = state->ss_currentRelation;
	HeapScan *scan = palloc0(sizeof(HeapScan));
	List *exprs =
		with_parameters(list_make2(quals, scan_targets(stream->leaf, &plan->plan)),
						stream->leaf->started->params);

	scan->relid = RelationGetRelid(relation);
	if (collect_attnums((Node *) exprs, &scan->attnums) ||
		!measure_heap(relation, scan, source))
		return false;
	check_types(relation, (Node *) exprs);
	list_sort(scan->attnums, list_int_cmp);
	scan->quals = (List *) refer_by_position(linitial(exprs), scan->attnums);
	scan->targets = (List *) refer_by_position(lsecond(exprs), scan->attnums);
	scan->hides_nothing = !plan_hides_rows(stream->leaf->plan);
	scan->rows = plan->plan.plan_rows;
	if (outerPlanState(state) && bitmap_pays(scan, outerPlanState(state)->plan))
		scan->bitmap = outerPlanState(state);
	source->by_leader |= !is_parallel_safe_expr((Node *) exprs);
	source->scans = lappend(source->scans, scan);
	return true;
}

/* Such an expression may fail on a row that its index leaves out. */
static bool
reads_partial_expression(PlanState *state, void *context)
{
	Relation index;

	if (!IsA(state, BitmapIndexScanState))
		return planstate_tree_walker(state, reads_partial_expression, context);
	index = ((BitmapIndexScanState *) state)->biss_RelationDesc;
	return RelationGetIndexPredicate(index) != NIL &&
		   RelationGetIndexExpressions(index) != NIL;
}

/*
 * We test the indexes' conditions on every tuple, so they must be cheap.  And a lock on
 * the whole relation would make more serializable transactions fail than the plan's own
 * do.
 */
static bool
add_bitmap_scan(const Stream *stream, const ScanState *state, StreamSource *source)
{
	const BitmapHeapScan *plan = castNode(BitmapHeapScan, state->ps.plan);

	return !IsolationIsSerializable() && stream->leaf->sample == NULL &&
		   is_repeatable_expr((Node *) plan->bitmapqualorig) &&
		   !reads_partial_expression(outerPlanState(state), NULL) &&
		   add_scan(stream, state,
					list_concat_copy(plan->bitmapqualorig, plan->scan.plan.qual),
					source);
}

/*
 * When it was started, an Append dropped the partitions that stable conditions rule
 * out.
 */
static bool
add_scans(const Stream *stream, const PlanState *state, StreamSource *source)
{
	const AppendState *append = (const AppendState *) state;

	check_stack_depth();
	if (IsA(state, SeqScanState))
		return add_scan(stream, (const ScanState *) state, state->plan->qual, source);
	if (IsA(state, BitmapHeapScanState))
		return add_bitmap_scan(stream, (const ScanState *) state, source);
	if (!IsA(state, AppendState))
		return false;
	for (int i = 0; i < append->as_nplans; i++)
		if (!add_scans(stream, append->appendplans[i], source))
			return false;
	return true;
}

/* As for a selection that is never true, or a table without partitions. */
static bool
is_empty_plan(const PlanState *state)
{
	if (IsA(state, AppendState))
		return ((const AppendState *) state)->as_nplans == 0;
	return IsA(state, ResultState) && state->lefttree == NULL &&
		   state->plan->plan_rows == 0;
}

/*
 * A table may grow between two parts, but only by rows that the snapshot does not see.
 */
static void
choose_sample(const Leaf *leaf, StreamSource *source)
{
	Sample *sample = leaf->sample;
	MemoryContext old = MemoryContextSwitchTo(GetMemoryChunkContext(sample));
	ListCell *lc;

	if (source->scans == NIL && !is_empty_plan(leaf->started->planstate))
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot draw a sample of the pages of \"%s\"",
				   get_rel_name(leaf->relid)),
			errdetail(
				"The largest input must be read by sequential scans of ordinary tables."));
	foreach(lc, source->scans)
	{
		HeapScan *scan = lfirst(lc);

		if (foreach_current_index(lc) == list_length(sample->nblocks))
			sample->nblocks = lappend_oid(sample->nblocks, scan->nblocks);
		scan->nblocks = list_nth_oid(sample->nblocks, foreach_current_index(lc));
	}
	source->sample = *sample;
	MemoryContextSwitchTo(old);
}

static void
find_indexes(const List *scans)
{
	ListCell *lc;

	foreach(lc, scans)
	{
		HeapScan *scan = lfirst(lc);
		Relation heap = table_open(scan->relid, NoLock);

		scan->indexes = usable_indexes(heap, &scan->indexed);
		table_close(heap, NoLock);
	}
}

/* As for an index-only scan, the last vacuum says how much of a heap is all-visible. */
static void
consider_cache(HeapScan *scan)
{
	Relation heap = table_open(scan->relid, NoLock);
	double held = 0;

	scan->uses_cache = probe_cache(heap, scan->nblocks, scan->attnums, &held);
	scan->cached =
		Max(scan->all_visible - FILLING_FACTOR * Max(scan->all_visible - held, 0), 0);
	if (scan->bitmap && !bitmap_pays(scan, scan->bitmap->plan))
		scan->bitmap = NULL;
	table_close(heap, NoLock);
}

/* The same for a scan in a leaf's plan that has not been started. */
double
share_in_cache(const Leaf *leaf, const Plan *plan)
{
	HeapScan scan = {.relid = scanned_relation(leaf->plan, plan)};
	List *exprs;
	Relation heap;
	ListCell *lc;

	if (column_cache_size == 0)
		return 0;
	exprs = list_make3(
		scan_targets(leaf, plan), plan->qual,
		IsA(plan, BitmapHeapScan) ? ((BitmapHeapScan *) plan)->bitmapqualorig : NIL);
	foreach(lc, pull_var_clause((Node *) exprs, 0))
	{
		if (((Var *) lfirst(lc))->varattno <= 0)
			return 0;
		scan.attnums = lappend_int(scan.attnums, ((Var *) lfirst(lc))->varattno);
	}
	heap = table_open(scan.relid, AccessShareLock);
	estimate_rel_size(heap, NULL, &scan.nblocks, &scan.tuples, &scan.all_visible);
	consider_cache(&scan);
	table_close(heap, NoLock);
	return scan.cached;
}

static bool
has_two_labels(const Program *program)
{
	ListCell *lc;

	foreach(lc, program->reducers)
		if (list_length(((Reducer *) lfirst(lc))->labels) == 2)
			return true;
	return false;
}

static void
choose_heaps(const Process *leader, const Stream *stream, StreamSource *source)
{
	const Leaf *leaf = stream->leaf;
	ListCell *lc;

	/* With all partitions pruned there is no heap, and only the leader has the plan. */
	if (leaf->plan->subplans != NIL ||
		!add_scans(stream, leaf->started->planstate, source) || source->scans == NIL)
		*source = (StreamSource){.scans = NIL, .by_leader = true};
	foreach(lc, may_take(leader, SHORTCUT_CACHED) ? source->scans : NIL)
		consider_cache(lfirst(lc));
	if (leaf->sample)
		choose_sample(leaf, source);
	else if (may_take(leader, SHORTCUT_INDEX_PROBED) && has_two_labels(leader->program))
		find_indexes(source->scans);
}

/* Also for a native stream. */
void
leaf_choose_source(const Process *leader, const Stream *stream, StreamSource *source)
{
	const Leaf *leaf = stream->leaf;

	if (leaf->ends_suffice && may_take(leader, SHORTCUT_INDEX_ORDER))
		*source = (StreamSource){.by_leader = true, .reads_ends = true};
	else if (stream->kind == STREAM_LEAF)
		choose_heaps(leader, stream, source);
	else
		source->by_leader = stream->input == NULL;
	if (source->scans != NIL)
		source->cost = scans_cost(source->scans);
	else if (!source->reads_ends)
		source->cost = leaf_cost(leaf);
	source->is_repeatable = leaf->sample == NULL && plan_is_repeatable(leaf->plan);
	source->selects = leaf->quals != NIL;
}

double
scans_pages(const List *scans)
{
	double pages = 0;
	ListCell *lc;

	foreach(lc, scans)
		pages += ((HeapScan *) lfirst(lc))->nblocks;
	return pages;
}

static void *
code_scan(Codec *codec, void *object)
{
	HeapScan *scan;

	if (!codec->reading)
		collect_tids(object);
	scan = code_struct(codec, object, sizeof(HeapScan));
	scan->attnums = code_node(codec, scan->attnums);
	scan->quals = code_node(codec, scan->quals);
	scan->targets = code_node(codec, scan->targets);
	scan->indexes = code_node(codec, scan->indexes);
	scan->indexed = code_node(codec, scan->indexed);
	if (scan->found.tids)
		scan->found.tids = code_struct(
			codec, scan->found.tids, scan->found.count * (int) sizeof(ItemPointerData));
	return scan;
}

/* For a worker, which opens the shuffles for itself. */
void
code_source(Codec *codec, StreamSource *source)
{
	code_bytes(codec, source, sizeof(StreamSource));
	Assert(source->spool == NULL);
	source->scans = code_list(codec, source->scans, code_scan);
	source->pretests = code_node(codec, source->pretests);
	source->pretesters = code_node(codec, source->pretesters);
	source->sample.nblocks = code_node(codec, source->sample.nblocks);
}
