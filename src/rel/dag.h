/*
 * dag.h
 *	  Walks over a typed tree that visit a shared node once.
 */
#ifndef DSQUERY_REL_DAG_H
#define DSQUERY_REL_DAG_H

#include "utils/hsearch.h"

#include "rel/rel.h"

/* What one walk knows about a node. */
typedef struct Visit
{
	Rel *rel;
	int nparents;
	Rel *result; /* these three are the walker's own, and start as zero */
	void *note;
	int depth;
} Visit;

typedef struct Dag
{
	HTAB *index;
	List *visits; /* each after its inputs */
} Dag;

extern Dag *make_dag(Rel *root);
extern Visit *dag_visit(const Dag *dag, const Rel *rel);
extern bool dag_shares(const Dag *dag, const Rel *rel);
extern Rel *dag_result(const Dag *dag, const Rel *rel);

extern Rel *copy_rel(const Rel *rel, Rel *left, Rel *right);

/* Is given a fresh copy of a node, over rewritten inputs, and may change it. */
typedef Rel *(*Rewriter)(Rel *rel, void *context);

extern Rel *rewrite_upwards(Rel *root, Rewriter rewriter, void *context);

#endif /* DSQUERY_REL_DAG_H */
