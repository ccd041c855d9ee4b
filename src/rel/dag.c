/*
 * dag.c
 *	  Walks over a typed tree that visit a shared node once.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "rel/dag.h"

static void
add_parent(Dag *dag, Rel *rel, bool only_varying)
{
	bool found;
	Visit *visit = hash_search(dag->index, &rel, HASH_ENTER, &found);
	ListCell *lc;

	check_stack_depth();
	if (!found)
	{
		foreach(lc, only_varying && !rel_varies(rel) ? NIL : rel->inputs)
			add_parent(dag, lfirst(lc), only_varying);
		*visit = (Visit){.rel = rel, .index = list_length(dag->visits)};
		dag->visits = lappend(dag->visits, visit);
	}
	visit->nparents++;
}

static Dag *
walk(Rel *root, bool only_varying)
{
	Dag *dag = palloc0(sizeof(Dag));
	HASHCTL control = {.keysize = sizeof(Rel *),
					   .entrysize = sizeof(Visit),
					   .hcxt = CurrentMemoryContext};

	dag->index = hash_create("dsquery nodes", 16, &control,
							 HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	add_parent(dag, root, only_varying);
	return dag;
}

Dag *
make_dag(Rel *root)
{
	return walk(root, false);
}

/* It does not look below a node that does not vary. */
Dag *
make_varying_dag(Rel *root)
{
	return walk(root, true);
}

/* NULL for a node that was made since. */
Visit *
dag_visit(const Dag *dag, const Rel *rel)
{
	return hash_search(dag->index, &rel, HASH_FIND, NULL);
}

int
dag_index(const Dag *dag, const Rel *rel)
{
	return dag_visit(dag, rel)->index;
}

Rel *
dag_node(const Dag *dag, int index)
{
	return ((Visit *) list_nth(dag->visits, index))->rel;
}

bool
dag_shares(const Dag *dag, const Rel *rel)
{
	return dag_visit(dag, rel)->nparents > 1;
}

Rel *
dag_result(const Dag *dag, const Rel *rel)
{
	return dag_visit(dag, rel)->result;
}

/* A copy of the node, over what the walk made of its inputs. */
Rel *
copy_over_results(const Dag *dag, const Rel *rel)
{
	List *inputs = NIL;
	ListCell *lc;

	foreach(lc, rel->inputs)
		inputs = lappend(inputs, dag_result(dag, lfirst(lc)));
	return copy_rel(rel, inputs);
}

Rel *
rewrite_upwards(Rel *root, Rewriter rewriter, void *context)
{
	Dag *dag = make_dag(root);
	ListCell *lc;

	foreach(lc, dag->visits)
	{
		Visit *visit = lfirst(lc);

		CHECK_FOR_INTERRUPTS();
		visit->result = rewriter(copy_over_results(dag, visit->rel), context);
	}
	return dag_result(dag, root);
}
