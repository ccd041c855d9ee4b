/*
 * bounds.c
 *	  What is known of a node's rows for certain, as no estimate is.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_class.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"

#include "optimize/planner.h"

static bool
table_had_rows(Oid relid)
{
	Relation table = relation_open(relid, AccessShareLock);
	Form_pg_class form = table->rd_rel;
	bool had_rows = !form->relrowsecurity &&
					(form->reltuples > 0 ||
					 (form->reltuples < 0 && RELKIND_HAS_STORAGE(form->relkind) &&
					  RelationGetNumberOfBlocks(table) > 0));

	relation_close(table, NoLock);
	return had_rows;
}

/* Has it a row whenever its first input has? */
static bool
never_empties(const Rel *rel)
{
	if (rel->kind == REL_PROJECT || rel->kind == REL_GROUP)
		return !expression_returns_set(
			(Node *) rel_expressions(rel, ROLE_TARGET | ROLE_GROUP));
	return rel->kind == REL_RENAME || rel->kind == REL_DISTINCT ||
		   rel->kind == REL_UNION;
}

/* True only if it has, or if it is made of a table that was emptied since ANALYZE. */
bool
is_taken_to_have_rows(const Rel *rel)
{
	for (; never_empties(rel); rel = rel_input(rel, 0))
		if (rel->kind == REL_GROUP && as_group(rel)->groups == NIL)
			return true;
	if (rel->kind == REL_TABLE)
		return as_table(rel)->quals == NIL && table_had_rows(as_table(rel)->relid);
	return rel->kind == REL_VALUES && as_values(rel)->rows != NIL;
}

/* In a join, a value is in so many rows of one side, each with so many partners. */
static double
derive_degree(const Rel *rel, int max_degree)
{
	double first = rel->inputs ? degree_bound(linitial(rel->inputs), max_degree) : 0;

	switch (rel->kind)
	{
		case REL_TABLE:
		case REL_VALUES:
		case REL_KEPT:
		case REL_WORKING:
		case REL_LOOP:
		case REL_NATIVE:
			return max_degree;
		case REL_JOIN:
			return emits_pairs(rel)
					   ? 2 * first * degree_bound(right_input(rel), max_degree)
					   : first;
		case REL_UNION:
			return first + degree_bound(right_input(rel), max_degree);
		case REL_SELECT:
		case REL_PROJECT:
		case REL_RENAME:
		case REL_DISTINCT:
		case REL_GROUP:
		case REL_COUNT:
		case REL_LIMIT:
		case REL_RANK:
		case REL_DIVIDE:
		case REL_INTERSECT:
		case REL_DIFFERENCE:
			break;
	}
	return first;
}

/* In how many distinct rows can one value be?  0 if the tables have no bound. */
int
degree_bound(Rel *rel, int max_degree)
{
	check_stack_depth();
	if (rel->degree == 0 && max_degree > 0)
	{
		double degree = derive_degree(rel, max_degree);

		rel->degree = (int) Min(degree, PG_INT32_MAX);
	}
	return rel->degree;
}
