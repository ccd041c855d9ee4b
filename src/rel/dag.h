/*
 * dag.h
 *	  Walks over a typed tree that visit a shared node once.
 */
#ifndef DSQUERY_REL_DAG_H
#define DSQUERY_REL_DAG_H

#include "utils/hsearch.h"

#include "rel/rel.h"

typedef struct Visit
{
	Rel *rel;
	int index; /* in Dag.visits */
	int nparents;
	Rel *result; /* for the walker to set: what it made of the node */
} Visit;

typedef struct Dag
{
	HTAB *index;
	List *visits; /* each after its inputs, and so the root last */
} Dag;

/* Zeroed room for what a walk notes of each node, under its dag_index(). */
#define dag_notes(dag, type) \
	((type *) palloc0(sizeof(type) * list_length((dag)->visits)))

extern Dag *make_dag(Rel *root);
extern Dag *make_varying_dag(Rel *root);
extern Visit *dag_visit(const Dag *dag, const Rel *rel);
extern int dag_index(const Dag *dag, const Rel *rel);
extern Rel *dag_node(const Dag *dag, int index);
extern bool dag_shares(const Dag *dag, const Rel *rel);
extern Rel *dag_result(const Dag *dag, const Rel *rel);
extern Rel *copy_over_results(const Dag *dag, const Rel *rel);

/* Is given a fresh copy of a node, over rewritten inputs, and may change it. */
typedef Rel *(*Rewriter)(Rel *rel, void *context);

extern Rel *rewrite_upwards(Rel *root, Rewriter rewriter, void *context);

#endif /* DSQUERY_REL_DAG_H */
