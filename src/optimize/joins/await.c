/*
 * await.c
 *	  Finds what the risky conditions of a block must wait for.
 *
 * Such a condition is only for rows that have partners in all inputs of the join at
 * which it stands.  It awaits the join of those that earlier conditions link to its
 * own.  Of the others it matters only that they have a row, which a semijoin without
 * a key finds out at far less cost than their product.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "optimize/joins/block.h"
#include "rel/fallible.h"

/* Inputs that the conditions so far link.  Each further condition makes a new one. */
typedef struct Component
{
	Bitmapset *inputs;
	List *conditions;
	List *implied; /* of Component: those that have a row if this one has */
	Rel *witness;  /* made on demand by witness_of() */
} Component;

static bool
is_about(const Condition *condition, const Factor *factor)
{
	const List *own = factor->variables;
	int next = own ? bms_next_member(condition->variables, linitial_int(own) - 1) : -1;

	return next >= 0 && next <= llast_int(own);
}

/* Merges the components that the condition is about.  There is one for each input. */
static Component *
link_inputs(const Block *block, Component **components, Condition *condition)
{
	Component *merged = NULL;
	ListCell *lc;

	foreach(lc, block->factors)
	{
		Component *part = components[foreach_current_index(lc)];

		if (!is_about(condition, lfirst(lc)) || part == merged)
			continue;
		if (merged == NULL)
		{
			/* Nothing will look at the part's lists again, so they are taken over. */
			merged = palloc(sizeof(Component));
			*merged = (Component){part->inputs, part->conditions, part->implied};
		}
		else
		{
			merged->inputs = bms_union(merged->inputs, part->inputs);
			merged->conditions = list_concat(merged->conditions, part->conditions);
			merged->implied = list_concat_unique_ptr(merged->implied, part->implied);
		}
		for (int i = -1; (i = bms_next_member(part->inputs, i)) >= 0;)
			components[i] = merged;
	}
	if (merged)
		merged->conditions = lappend(merged->conditions, condition);
	return merged;
}

/* A relation without columns that has a row if the component has. */
static Rel *
witness_of(const Block *block, Component *component)
{
	Block part = {block->planner, block->origin, block->columns};
	ListCell *lc;

	if (component->witness)
		return component->witness;
	for (int i = -1; (i = bms_next_member(component->inputs, i)) >= 0;)
	{
		Factor *factor = palloc(sizeof(Factor));

		*factor = *(Factor *) list_nth(block->factors, i);
		part.factors = lappend(part.factors, factor);
	}
	foreach(lc, component->conditions)
	{
		Condition *condition = palloc(sizeof(Condition));

		*condition = *(Condition *) lfirst(lc);
		condition->awaits_join &= list_length(part.factors) > 1;
		part.conditions = lappend(part.conditions, condition);
	}
	component->witness = join_factors(&part)->rel;
	return component->witness;
}

static Factor *
smallest_factor(const Block *block, const Component *component)
{
	Factor *smallest = NULL;

	for (int i = -1; (i = bms_next_member(component->inputs, i)) >= 0;)
	{
		Factor *factor = list_nth(block->factors, i);

		if (!smallest || estimate_rows(factor->rel) < estimate_rows(smallest->rel))
			smallest = factor;
	}
	return smallest;
}

/* Sees to it that own has no row unless other has. */
static void
make_depend(const Block *block, Component *own, Component *other)
{
	Rel *witness;
	Factor *factor;

	if (other == own || list_member_ptr(own->implied, other))
		return;
	witness = witness_of(block, other);
	if (is_taken_to_have_rows(witness))
		return;
	factor = smallest_factor(block, own);
	factor->rel =
		copy_location(make_join(factor->rel, JOIN_SEMI, witness, NULL), block->origin);
	own->implied = list_concat_unique_ptr(lappend(own->implied, other), other->implied);
}

void
find_awaited(Block *block)
{
	int nfactors = list_length(block->factors);
	Component **components = palloc(sizeof(Component *) * nfactors);
	ListCell *lc;

	for (int i = 0; i < nfactors; i++)
	{
		components[i] = palloc0(sizeof(Component));
		components[i]->inputs = bms_make_singleton(i);
	}
	foreach(lc, block->conditions)
	{
		Condition *condition = lfirst(lc);
		Component *own = link_inputs(block, components, condition);

		CHECK_FOR_INTERRUPTS();
		if (!can_fail(condition->test))
			continue;
		condition->awaited = own ? own->inputs : NULL;
		condition->awaits_join = may_add_rounds(block->planner);

		/* Where there is but one join, guard_joins() sees to an empty side. */
		if (own == NULL || !condition->awaits_join || nfactors == 2)
			continue;
		for (int i = -1; (i = bms_next_member(condition->scope, i)) >= 0;)
			make_depend(block, own, components[i]);
	}
}
