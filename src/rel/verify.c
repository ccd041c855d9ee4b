/*
 * verify.c
 *	  Checks that a tree is what rel.h says.
 */
#include "postgres.h"

#include "optimizer/clauses.h"
#include "utils/memutils.h"

#include "machine/verify.h"
#include "rel/dag.h"
#include "rel/verify.h"

static int
count_inputs(const Rel *rel)
{
	switch (rel->kind)
	{
		case REL_TABLE:
		case REL_VALUES:
		case REL_KEPT:
		case REL_WORKING:
			return 0;
		case REL_LOOP:
			return is_equation_loop(rel) && as_loop(rel)->kind != LOOP_REPEAT ? 1 : 2;
		case REL_NATIVE:
			return rel->inputs != NIL;
		case REL_SELECT:
		case REL_PROJECT:
		case REL_RENAME:
		case REL_DISTINCT:
		case REL_GROUP:
		case REL_COUNT:
		case REL_LIMIT:
		case REL_RANK:
			return 1;
		case REL_JOIN:
		case REL_DIVIDE:
		case REL_UNION:
		case REL_INTERSECT:
		case REL_DIFFERENCE:
			return 2;
	}
	pg_unreachable();
}

static void
verify_expressions(const Rel *rel)
{
	List *columns = input_columns(rel);

	verify_conditions(rel_expressions(rel, ROLE_CONDITION), columns);
	verify_expr(rel_expressions(rel, ~ROLE_CONDITION), columns);
	verify_that(!contain_agg_clause((Node *) rel_expressions(rel, ~ROLE_AGGREGATE)),
				"an aggregate stands on its own in a grouping");
	verify_values(rel_outputs(rel), rel->columns);
}

static void
verify_payload(const Rel *rel)
{
	ListCell *lc;

	switch (rel->kind)
	{
		case REL_TABLE:
			verify_that(list_length(as_table(rel)->attnums) ==
							list_length(rel->columns),
						"a table has an attribute for each column");
			break;
		case REL_VALUES:
			foreach(lc, as_values(rel)->rows)
				verify_values(lfirst(lc), rel->columns);
			break;
		case REL_GROUP:
			foreach(lc, as_group(rel)->aggregates)
				verify_expr(lfirst_node(Aggref, lc)->aggdirectargs,
							list_truncate(list_copy(rel->columns),
										  list_length(as_group(rel)->groups)));
			break;
		case REL_JOIN:
			verify_that(emits_pairs(rel) || refers_within(as_join(rel)->targets,
														  input_positions(rel, 0)),
						"a semijoin or antijoin yields columns of its left");
			break;
		case REL_DIVIDE:
			verify_positions(as_divide(rel)->divisor, left_input(rel)->columns,
							 right_input(rel)->columns);
			break;
		case REL_UNION:
		case REL_INTERSECT:
		case REL_DIFFERENCE:
			verify_values(all_vars(right_input(rel)->columns), rel->columns);
			break;
		case REL_NATIVE:
			verify_that(list_length(as_native(rel)->query->targetList) ==
							list_length(rel->columns),
						"a native query has a target for each column");
			break;
		case REL_LIMIT:
		case REL_RANK:
			verify_expr(rel_expressions(rel, ROLE_BOUND), NIL);
			break;
		case REL_LOOP:
			foreach(lc, rel->inputs)
				verify_values(all_vars(((Rel *) lfirst(lc))->columns), rel->columns);
			verify_expr(as_loop(rel)->extremes, rel->columns);
			break;
		case REL_KEPT:
		case REL_WORKING:
		case REL_SELECT:
		case REL_PROJECT:
		case REL_RENAME:
		case REL_DISTINCT:
		case REL_COUNT:
			break;
	}
}

static void
name_the_pass(void *pass)
{
	errcontext("checking the tree after %s", (const char *) pass);
}

void
verify_tree(Rel *root, const List *columns, const char *pass)
{
	MemoryContext memory = AllocSetContextCreate(CurrentMemoryContext, "dsquery checks",
												 ALLOCSET_DEFAULT_SIZES);
	MemoryContext old = MemoryContextSwitchTo(memory);
	ErrorContextCallback callback = {error_context_stack, name_the_pass, (void *) pass};
	ListCell *lc;

	error_context_stack = &callback;
	foreach(lc, make_dag(root)->visits)
	{
		const Rel *rel = ((Visit *) lfirst(lc))->rel;

		verify_that(list_length(rel->inputs) == count_inputs(rel),
					"a node has as many inputs as its kind takes");
		verify_payload(rel);
		if (rel->inputs != NIL && rel->kind != REL_NATIVE && rel->kind != REL_LOOP)
			verify_expressions(rel);
	}
	verify_values(all_vars(root->columns), columns);
	error_context_stack = callback.previous;
	MemoryContextSwitchTo(old);
	MemoryContextDelete(memory);
}
