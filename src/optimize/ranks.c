/*
 * ranks.c
 *	  Spares rankers work, or leaves it to PostgreSQL where the model has none.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_opfamily.h"
#include "catalog/pg_type.h"
#include "common/int.h"
#include "miscadmin.h"
#include "parser/parse_coerce.h"
#include "utils/lsyscache.h"

#include "optimize/planner.h"
#include "rel/keys.h"
#include "rel/native.h"
#include "rel/scalars.h"

/* ------------------------------------------------------------------- bounds */

/* GREATEST(value::bigint, 0), which is no NULL and cannot fail. */
static Expr *
as_bound(Node *value)
{
	MinMaxExpr *greatest = makeNode(MinMaxExpr);

	greatest->minmaxtype = INT8OID;
	greatest->op = IS_GREATEST;
	greatest->args =
		list_make2(coerce_to_specific_type(NULL, copyObject(value), INT8OID, "LIMIT"),
				   make_bigint(0));
	greatest->location = -1;
	return fold_expr(greatest);
}

static int64
value_of(const Expr *bound)
{
	Assert(IsA(bound, Const));
	return DatumGetInt64(((const Const *) bound)->constvalue);
}

/* What the column exceeds in no row that passes the conjunct, or NULL. */
static Expr *
upper_bound(const Expr *conjunct, const Var *column)
{
	const OpExpr *op = (const OpExpr *) conjunct;
	int strategy =
		IsA(op, OpExpr) ? get_op_opfamily_strategy(op->opno, INTEGER_BTREE_FAM_OID) : 0;
	bool commuted = strategy != 0 && equal(lsecond(op->args), column);
	Node *other;
	Expr *bound;

	if (strategy == 0 || !(commuted || equal(linitial(op->args), column)))
		return NULL;
	other = fold_expr(list_nth(op->args, commuted ? 0 : 1));
	if (commuted)
		strategy = BTMaxStrategyNumber + 1 - strategy;
	if (strategy > BTEqualStrategyNumber || !(IsA(other, Const) || IsA(other, Param)))
		return NULL;
	bound = as_bound(other);
	if (strategy == BTLessStrategyNumber && IsA(bound, Const) && value_of(bound) > 0)
		return make_bigint(value_of(bound) - 1);
	return bound;
}

/* The bound may be NULL. */
static void
tighten(RelRank *rank, Expr *bound)
{
	if (bound &&
		(rank->count == NULL || (IsA(bound, Const) && IsA(rank->count, Const) &&
								 value_of(bound) < value_of(rank->count))))
		rank->count = bound;
}

/* The selection stays, since it may ask for more than the bound does. */
static void
bound_by_selection(const Dag *dag, const Rel *selection)
{
	const Rel *input = only_input(selection);
	ListCell *lc;

	if (input->kind != REL_RANK || dag_shares(dag, input) || rel_is_volatile(selection))
		return;
	foreach(lc, rel_conjuncts(selection))
		tighten(as_rank(dag_result(dag, input)),
				upper_bound(lfirst(lc), (Var *) last_var(input->columns)));
}

/* -1 unless it is a constant that is neither NULL nor an error. */
static int64
known_value(const Expr *bound)
{
	const Expr *folded = fold_expr(bound);

	return IsA(folded, Const) && !((const Const *) folded)->constisnull
			   ? Max(value_of(folded), -1)
			   : -1;
}

/* The last position that it emits, but for ties; or NULL if that is not known. */
static Expr *
end_of_limit(const RelLimit *limit)
{
	int64 offset = limit->offset ? known_value(limit->offset) : 0;
	int64 count = limit->count ? known_value(limit->count) : -1;
	int64 end;

	if (offset < 0 || count < 0 || pg_add_s64_overflow(offset, count, &end))
		return NULL;
	return make_bigint(end);
}

/*
 * Can the limit do with each partition's first rows?  origins has its columns'
 * positions in the ranking.  Its order may go by the numbers, or be the one that gave
 * them.
 */
static bool
takes_low_numbers(const RelLimit *limit, const List *origins, const Rel *ranking)
{
	const RelRank *rank = as_rank(ranking);
	int number = list_length(ranking->columns) - 1;
	List *order = NIL;
	ListCell *lc;

	foreach(lc, limit->keys)
		if (!list_member_int(rank->keys, list_nth_int(origins, lfirst_int(lc))))
			return false;
	foreach(lc, limit->order)
	{
		SortKey *key = moved_key(
			lfirst(lc), list_nth_int(origins, ((SortKey *) lfirst(lc))->column));

		if (key->column < 0 || sort_direction(key, ranking->columns) == SORTBY_USING)
			return false;
		if (order == NIL && key->column == number)
			return sort_direction(key, ranking->columns) == SORTBY_ASC;
		if (!list_member_int(rank->keys, key->column))
			order = lappend(order, key);
	}
	return !limit->with_ties && same_order(order, rank->order);
}

static bool
maps_rows_one_to_one(const Rel *rel)
{
	return maps_rows(rel) && !rel_is_volatile(rel);
}

/* Where those columns are in the input.  -1 stands for one that is computed. */
static List *
origins_in_input(const Rel *rel, const List *positions)
{
	List *outputs = rel_outputs(rel);
	List *origins = NIL;
	ListCell *lc;

	foreach(lc, positions)
	{
		const Var *output =
			lfirst_int(lc) < 0 ? NULL : list_nth(outputs, lfirst_int(lc));

		origins = lappend_int(origins,
							  output && IsA(output, Var) ? var_position(output) : -1);
	}
	return origins;
}

static void
bound_by_limit(const Dag *dag, const Rel *limit)
{
	const Rel *rel = only_input(limit);
	List *origins = position_range(0, list_length(limit->columns));

	for (; !dag_shares(dag, rel) && maps_rows_one_to_one(rel); rel = only_input(rel))
		origins = origins_in_input(rel, origins);
	if (rel->kind == REL_RANK && !dag_shares(dag, rel) &&
		takes_low_numbers(as_limit(limit), origins, rel))
		tighten(as_rank(dag_result(dag, rel)), end_of_limit(as_limit(limit)));
}

/* Has a selection such as rank <= 3, or a limit, bound the ranker below it. */
static Rel *
bound_ranks(Rel *root)
{
	Dag *dag = make_dag(root);
	ListCell *lc;

	foreach(lc, dag->visits)
	{
		Visit *visit = lfirst(lc);

		visit->result = copy_over_results(dag, visit->rel);
		if (visit->rel->kind == REL_SELECT)
			bound_by_selection(dag, visit->rel);
		else if (visit->rel->kind == REL_LIMIT)
			bound_by_limit(dag, visit->rel);
	}
	return dag_result(dag, root);
}

/* ------------------------------------------------------------------- unions */

/*
 * The same order over a projection's input, less its constants.  False if there is
 * none.
 */
static bool
move_order_down(const Rel *rel, List **order)
{
	List *outputs = rel_outputs(rel);
	List *moved = NIL;
	ListCell *lc;

	foreach(lc, *order)
	{
		const Node *output = list_nth(outputs, ((SortKey *) lfirst(lc))->column);

		if (IsA(output, Var))
			moved = lappend(moved,
							moved_key(lfirst(lc), var_position((const Var *) output)));
		else if (!IsA(output, Const))
			return false;
	}
	*order = moved;
	return true;
}

static Rel *
limit_operands(const Dag *dag, const Rel *rel, RelLimit limit, bool is_operand)
{
	bool is_own = !dag_shares(dag, rel);

	check_stack_depth();
	if (is_own && rel->kind == REL_UNION && as_set_op(rel)->all)
		return copy_rel(rel,
						list_make2(limit_operands(dag, left_input(rel), limit, true),
								   limit_operands(dag, right_input(rel), limit, true)));
	if (is_own && maps_rows_one_to_one(rel) && move_order_down(rel, &limit.order))
		return copy_rel(
			rel, list_make1(limit_operands(dag, only_input(rel), limit, is_operand)));
	return is_operand ? make_limit(dag_result(dag, rel), limit) : dag_result(dag, rel);
}

/*
 * The first rows of a UNION ALL are among the first of its operands, each of which may
 * then stop early or read an index.
 */
Rel *
limit_unions(Rel *root)
{
	Dag *dag = make_dag(root);
	ListCell *lc;

	foreach(lc, dag->visits)
	{
		Visit *visit = lfirst(lc);
		const RelLimit *limit =
			visit->rel->kind == REL_LIMIT ? as_limit(visit->rel) : NULL;
		Expr *end = limit && limit->keys == NIL && !limit->with_ties
						? end_of_limit(limit)
						: NULL;

		visit->result = copy_over_results(dag, visit->rel);
		if (end)
			set_input(visit->result, 0,
					  limit_operands(dag, only_input(visit->rel),
									 (RelLimit){.order = limit->order,
												.count = end,
												.is_checked = limit->is_checked},
									 false));
	}
	return dag_result(dag, root);
}

/* ------------------------------------------------------------------- orders */

/* Once no two rows can tie, further sort keys need not even be read. */
static Rel *
shorten_order(Rel *rel, void *context)
{
	Bitmapset *compared;
	ListCell *lc;

	if (rel->kind != REL_RANK)
		return rel;
	compared = position_set(as_rank(rel)->keys);
	foreach(lc, as_rank(rel)->order)
	{
		const SortKey *key = lfirst(lc);

		if (sort_direction(key, rel->columns) == SORTBY_USING)
			continue;
		compared = bms_add_member(compared, key->column);
		if (rel_is_unique_on(only_input(rel), compared))
		{
			as_rank(rel)->order = list_truncate(list_copy(as_rank(rel)->order),
												foreach_current_index(lc) + 1);
			break;
		}
	}
	return rel;
}

Rel *
tighten_ranks(Rel *root)
{
	return rewrite_upwards(bound_ranks(root), shorten_order, NULL);
}

/* ---------------------------------------------------------- without a ranker */

static Query *
window_query(const Rel *rel)
{
	const RelRank *rank = as_rank(rel);
	Query *query = select_from_tuplestore(NATIVE_INPUT, only_input(rel)->columns);
	WindowClause *window = add_numbering(query, rank->numbering, "number");
	List *keys = NIL;
	ListCell *lc;

	foreach(lc, rank->keys)
		keys = lappend(keys, ascending(rel->columns, lfirst_int(lc)));
	window->partitionClause = order_as_clauses(keys, query->targetList, rank->keys);
	window->orderClause =
		order_as_clauses(rank->order, query->targetList, order_columns(rank->order));
	return query;
}

/* The algebra's rownum() is spelled as such, and is refused instead. */
static Rel *
rank_natively(Rel *rel, void *context)
{
	Rel *native;

	if (rel->kind != REL_RANK || rel->spelling != NULL)
		return rel;
	native = make_rel(REL_NATIVE, rel->inputs, rel->columns);
	as_native(native)->query = window_query(rel);
	as_native(native)->why = "window functions";
	as_native(native)->needs = ranked_positions(as_rank(rel));
	as_native(native)->transparent = position_set(as_rank(rel)->keys);
	return native;
}

Rel *
leave_ranks_to_postgres(Rel *root)
{
	return rewrite_upwards(root, rank_natively, NULL);
}
