/*
 * order.c
 *	  Joins a block's factors, in the order that the planner's goal calls for.
 *
 * For the least time, search.c finds the order.  For the fewest rounds, and in the
 * weaker models, the choice is greedy: of all pairs of factors, the best is joined,
 * until one factor is left.  Where only semijoins are allowed, that is the ear removal
 * of Graham, Yu and Ozsoyoglu, and so finds a plan for every acyclic Boolean query.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "optimize/joins/search.h"
#include "rel/keys.h"

/* Compared in this order; less is better. */
typedef struct Merit
{
	bool forbidden; /* by the model */
	bool is_product;
	int depth;
	int neighbours; /* the ends of a chain have fewest, and must be paired first */
	double rows;
} Merit;

/* ------------------------------------------------------- the paper's modes */

static bool
is_forbidden(const Block *block, Rel *join, const Equijoin *equijoin,
			 const Factor *result)
{
	const Planner *planner = block->planner;
	Demand demand = {.multiplicities = block->multiplicities};

	if (planner->settings.model == MODEL_DSTJ)
		return false;
	demand.carried =
		expr_positions(result->rel == join ? all_vars(join->columns)
										   : as_project(result->rel)->targets);
	return !model_admits(
		planner->settings.model,
		method_model(choose_join_method(planner, join, equijoin, &demand)));
}

static int
count_neighbours(const Block *block, const Factor *factor)
{
	int count = 0;
	ListCell *lc;

	foreach(lc, block->factors)
	{
		const Factor *other = lfirst(lc);

		count += other != factor && other->depth <= factor->depth &&
				 are_linked(block, factor, other);
	}
	return count;
}

static Merit
judge(const Block *block, Factor *a, Factor *b)
{
	Rel *join;
	Factor *result = join_pair(block, (Pair){a, b}, &join);
	Equijoin equijoin = split_unguarded(join);
	Merit merit = {.forbidden = is_forbidden(block, join, &equijoin, result),
				   .is_product = equijoin.key == NIL && a->variables != NIL &&
								 b->variables != NIL};

	if (block->planner->settings.goal == PLAN_ROUNDS)
	{
		merit.depth = result->depth;
		merit.neighbours = Min(count_neighbours(block, a), count_neighbours(block, b));
	}
	merit.rows = estimate_rows(result->rel);
	return merit;
}

static bool
is_better(Merit a, Merit b)
{
	if (a.forbidden != b.forbidden)
		return b.forbidden;
	if (a.is_product != b.is_product)
		return b.is_product;
	if (a.depth != b.depth)
		return a.depth < b.depth;
	return a.neighbours != b.neighbours ? a.neighbours < b.neighbours : a.rows < b.rows;
}

static bool
any_linked(const Block *block)
{
	for (int i = 0; i < list_length(block->factors); i++)
		for (int j = 0; j < i; j++)
			if (are_linked(block, list_nth(block->factors, i),
						   list_nth(block->factors, j)))
				return true;
	return false;
}

/* The next step only. */
static List *
choose_greedily(const Block *block)
{
	MemoryContext trial = AllocSetContextCreate(
		CurrentMemoryContext, "dsquery trial join", ALLOCSET_DEFAULT_SIZES);
	JoinStep *step = palloc0(sizeof(JoinStep));
	MemoryContext caller = MemoryContextSwitchTo(trial);
	bool linked_only = any_linked(block);
	Merit best = {0};

	for (int j = 1; j < list_length(block->factors); j++)
		for (int i = 0; i < j; i++)
		{
			Factor *a = list_nth(block->factors, i);
			Factor *b = list_nth(block->factors, j);
			Merit merit;

			CHECK_FOR_INTERRUPTS();
			MemoryContextReset(trial);
			if (linked_only && !are_linked(block, a, b))
				continue;
			merit = judge(block, a, b);
			if (step->right > 0 && !is_better(merit, best))
				continue;
			best = merit;
			*step = (JoinStep){i, j};
		}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(trial);
	return list_make1(step);
}

static bool
takes_a_round(Rel *rel)
{
	switch (rel->kind)
	{
		case REL_DISTINCT:
			return !rel_is_set_in_theory(only_input(rel));
		case REL_GROUP:
		case REL_COUNT:
		case REL_LIMIT:
		case REL_RANK:
		case REL_JOIN:
		case REL_DIVIDE:
		case REL_UNION:
		case REL_INTERSECT:
		case REL_DIFFERENCE:
		case REL_LOOP:
			return true;
		case REL_TABLE:
		case REL_VALUES:
		case REL_KEPT:
		case REL_WORKING:
		case REL_NATIVE:
		case REL_SELECT:
		case REL_PROJECT:
		case REL_RENAME:
			break;
	}
	return false;
}

static int
rounds_below(Rel *root)
{
	Dag *dag = make_dag(root);
	int *depths = dag_notes(dag, int);
	ListCell *lc;

	for (int n = 0; n < list_length(dag->visits); n++)
	{
		foreach(lc, dag_node(dag, n)->inputs)
			depths[n] = Max(depths[n], depths[dag_index(dag, lfirst(lc))]);
		depths[n] += takes_a_round(dag_node(dag, n));
	}
	return depths[dag_index(dag, root)];
}

/* --------------------------------------------------------------- all modes */

/* What the trials leave in the factors' nodes must outlast their memory. */
static void
derive_facts(const Block *block)
{
	ListCell *lc;

	foreach(lc, block->factors)
	{
		estimate_rows(((Factor *) lfirst(lc))->rel);
		rel_is_set(((Factor *) lfirst(lc))->rel);
	}
}

/* Of JoinStep. */
static List *
choose_steps(const Block *block)
{
	JoinStep *step;

	if (list_length(block->factors) > 2)
	{
		derive_facts(block);
		return may_add_rounds(block->planner) ? search_order(block)
											  : choose_greedily(block);
	}
	step = palloc(sizeof(JoinStep));
	step->right = ((Factor *) linitial(block->factors))->dependence == NULL;
	step->left = 1 - step->right;
	step->selectivity = 0;
	return list_make1(step);
}

/* The factor that another has become a part of. */
static Factor *
successor_of(const Block *block, const Factor *part)
{
	ListCell *lc;

	foreach(lc, block->factors)
		if (bms_overlap(((Factor *) lfirst(lc))->inputs, part->inputs))
			return lfirst(lc);
	elog(ERROR, "a factor of a block was lost");
}

/* Stops early if the factors are reduced, as another order may be best then. */
static void
take_steps(Block *block, const List *steps)
{
	List *factors = list_copy(block->factors);
	ListCell *lc;

	foreach(lc, steps)
	{
		const JoinStep *step = lfirst(lc);
		Pair pair = {successor_of(block, list_nth(factors, step->left)),
					 successor_of(block, list_nth(factors, step->right)),
					 step->selectivity};

		if (!merge_pair(block, pair))
			return;
	}
}

Factor *
join_factors(Block *block)
{
	ListCell *lc;

	foreach(lc, block->factors)
	{
		Factor *factor = prepare_factor(block, lfirst(lc));

		if (block->planner->settings.goal == PLAN_ROUNDS)
			factor->depth = rounds_below(factor->rel);
		lfirst(lc) = factor;
	}
	while (list_length(block->factors) > 1)
		take_steps(block, choose_steps(block));
	return linitial(block->factors);
}
