/*
 * dag.c
 *	  Walks over a typed tree that visit a shared node once.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "rel/dag.h"

static void
add_parent(Dag *dag, Rel *rel)
{
	bool found;
	Visit *visit;

	if (rel == NULL)
		return;
	check_stack_depth();
	visit = hash_search(dag->index, &rel, HASH_ENTER, &found);
	if (!found)
	{
		*visit = (Visit){.rel = rel};
		add_parent(dag, rel->left);
		add_parent(dag, rel->right);
		dag->visits = lappend(dag->visits, visit);
	}
	visit->nparents++;
}

Dag *
make_dag(Rel *root)
{
	Dag *dag = palloc0(sizeof(Dag));
	HASHCTL control = {.keysize = sizeof(Rel *),
					   .entrysize = sizeof(Visit),
					   .hcxt = CurrentMemoryContext};

	dag->index = hash_create("dsquery nodes", 16, &control,
							 HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	add_parent(dag, root);
	return dag;
}

/* NULL for a node that was made since. */
Visit *
dag_visit(const Dag *dag, const Rel *rel)
{
	return hash_search(dag->index, &rel, HASH_FIND, NULL);
}

bool
dag_shares(const Dag *dag, const Rel *rel)
{
	return dag_visit(dag, rel)->nparents > 1;
}

/* What the walk made of a node; NULL for an input that is absent. */
Rel *
dag_result(const Dag *dag, const Rel *rel)
{
	return rel ? dag_visit(dag, rel)->result : NULL;
}

/* The copy keeps nothing that was derived. */
Rel *
copy_rel(const Rel *rel, Rel *left, Rel *right)
{
	Rel *copy = palloc(sizeof(Rel));

	*copy = *rel;
	copy->left = left;
	copy->right = right;
	copy->domains = NULL;
	copy->degree = 0;
	memset(copy->facts, 0, sizeof(copy->facts));
	return copy;
}

Rel *
rewrite_upwards(Rel *root, Rewriter rewriter, void *context)
{
	Dag *dag = make_dag(root);
	ListCell *lc;

	foreach(lc, dag->visits)
	{
		Visit *visit = lfirst(lc);
		Rel *left = dag_result(dag, visit->rel->left);
		Rel *right = dag_result(dag, visit->rel->right);

		CHECK_FOR_INTERRUPTS();
		visit->result = rewriter(copy_rel(visit->rel, left, right), context);
	}
	return dag_result(dag, root);
}
