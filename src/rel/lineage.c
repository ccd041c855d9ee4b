/*
 * lineage.c
 *	  Which columns of a result come from aggregates.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "utils/syscache.h"

#include "rel/dag.h"
#include "rel/query.h"

/* An aggregate with a sort operator picks one of its inputs, as min does. */
static bool
sums_floats(const Expr *expr)
{
	const Aggref *call = (const Aggref *) expr;

	return IsA(expr, Aggref) &&
		   (call->aggtype == FLOAT4OID || call->aggtype == FLOAT8OID) &&
		   !OidIsValid(GetSysCacheOid1(AGGFNOID, Anum_pg_aggregate_aggsortop,
									   ObjectIdGetDatum(call->aggfnoid)));
}

/* Its columns, as expressions over those of its inputs. */
static List *
output_exprs(const Rel *rel)
{
	if (rel->kind == REL_GROUP || rel->kind == REL_COUNT)
		return group_outputs(rel);
	if (rel->kind == REL_DIVIDE)
		return vars_at(rel->left->columns, quotient_positions(rel));
	return rel->targets != NIL ? rel->targets : all_vars(rel->columns);
}

static Bitmapset *
derived_inputs(const Dag *dag, const Rel *rel)
{
	Bitmapset *inputs = bms_copy(dag_visit(dag, rel->left)->note);
	Bitmapset *right = rel->right ? dag_visit(dag, rel->right)->note : NULL;
	bool beside = rel->kind == REL_JOIN || rel->kind == REL_DIVIDE;

	for (int i = -1; (i = bms_next_member(right, i)) >= 0;)
		inputs =
			bms_add_member(inputs, i + (beside ? list_length(rel->left->columns) : 0));
	return inputs;
}

static Bitmapset *
derived_outputs(const Dag *dag, const Rel *rel, bool (*is_origin)(const Expr *))
{
	Bitmapset *inputs = derived_inputs(dag, rel);
	Bitmapset *outputs = NULL;
	ListCell *lc;

	foreach(lc, output_exprs(rel))
		if (is_origin(lfirst(lc)) || bms_overlap(expr_positions(lfirst(lc)), inputs))
			outputs = bms_add_member(outputs, foreach_current_index(lc));
	return outputs;
}

static Bitmapset *
derived_columns(const BoundQuery *query, bool (*is_origin)(const Expr *))
{
	Dag *dag;
	ListCell *lc;

	/* A written machine is not looked into: any of its columns may be. */
	if (query->root == NULL)
		return bms_add_range(NULL, 0, list_length(query->columns) - 1);
	dag = make_dag(query->root);
	foreach(lc, dag->visits)
	{
		Visit *visit = lfirst(lc);

		if (visit->rel->left)
			visit->note = derived_outputs(dag, visit->rel, is_origin);
	}
	return dag_visit(dag, query->root)->note;
}

Bitmapset *
rounded_columns(const BoundQuery *query)
{
	return derived_columns(query, sums_floats);
}

static bool
is_aggregate(const Expr *expr)
{
	return IsA(expr, Aggref);
}

Bitmapset *
aggregated_columns(const BoundQuery *query)
{
	return derived_columns(query, is_aggregate);
}
