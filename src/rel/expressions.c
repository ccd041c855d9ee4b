/*
 * expressions.c
 *	  The expressions of a node, whatever its kind.
 *
 * They come as lists, which PostgreSQL's walkers take as they do any expression.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"

#include "rel/rel.h"

static List *
expr_if(int wanted, Expr *expr)
{
	return wanted && expr ? list_make1(expr) : NIL;
}

static List *
concat_if(List *exprs, int wanted, const List *more)
{
	return wanted ? list_concat(exprs, more) : exprs;
}

/* A new list of what it evaluates over its input_columns(), in any of the roles. */
List *
rel_expressions(const Rel *rel, int roles)
{
	switch (rel->kind)
	{
		case REL_SELECT:
			return expr_if(roles & ROLE_CONDITION, as_select(rel)->condition);
		case REL_PROJECT:
			return concat_if(NIL, roles & ROLE_TARGET, as_project(rel)->targets);
		case REL_GROUP:
			return concat_if(concat_if(NIL, roles & ROLE_GROUP, as_group(rel)->groups),
							 roles & ROLE_AGGREGATE, as_group(rel)->aggregates);
		case REL_COUNT:
			return concat_if(NIL, roles & ROLE_GROUP, as_count(rel)->groups);
		case REL_LIMIT:
			return list_concat(expr_if(roles & ROLE_BOUND, as_limit(rel)->offset),
							   expr_if(roles & ROLE_BOUND, as_limit(rel)->count));
		case REL_RANK:
			return expr_if(roles & ROLE_BOUND, as_rank(rel)->count);
		case REL_LOOP:
			return concat_if(expr_if(roles & ROLE_BOUND, as_loop(rel)->count),
							 roles & ROLE_AGGREGATE, as_loop(rel)->extremes);
		case REL_JOIN:
			return concat_if(expr_if(roles & ROLE_CONDITION, as_join(rel)->condition),
							 roles & ROLE_TARGET, as_join(rel)->targets);
		case REL_TABLE:
		case REL_VALUES:
		case REL_KEPT:
		case REL_WORKING:
		case REL_NATIVE:
		case REL_RENAME:
		case REL_DISTINCT:
		case REL_DIVIDE:
		case REL_UNION:
		case REL_INTERSECT:
		case REL_DIFFERENCE:
			break;
	}
	return NIL;
}

/* What AND connects at the top of its conditions. */
List *
rel_conjuncts(const Rel *rel)
{
	List *conjuncts = NIL;
	ListCell *lc;

	foreach(lc, rel_expressions(rel, ROLE_CONDITION))
		conjuncts = list_concat(conjuncts, make_ands_implicit(lfirst(lc)));
	return conjuncts;
}

/* A call over window 1, which is left to the caller. */
WindowFunc *
numbering_call(Numbering numbering)
{
	WindowFunc *call = makeNode(WindowFunc);

	call->winfnoid = numbering_function(numbering);
	call->wintype = INT8OID;
	call->winref = 1;
	call->location = -1;
	return call;
}

/* The columns that its numbers depend on. */
Bitmapset *
ranked_positions(const RelRank *rank)
{
	return position_set(list_concat(order_columns(rank->order), rank->keys));
}

/* For each value of its keys. */
bool
keeps_one_row(const RelLimit *limit)
{
	const Const *count = (const Const *) limit->count;

	return count && IsA(count, Const) && !count->constisnull &&
		   DatumGetInt64(count->constvalue) == 1 && !limit->with_ties;
}

bool
rel_is_volatile(const Rel *rel)
{
	return contain_volatile_functions(rel->kind == REL_NATIVE
										  ? (Node *) as_native(rel)->query
										  : (Node *) rel_expressions(rel, ROLE_ANY));
}

/* The columns of its left that a REL_DIVIDE keeps. */
List *
quotient_positions(const Rel *rel)
{
	return list_difference_int(position_range(0, list_length(left_input(rel)->columns)),
							   as_divide(rel)->divisor);
}

static List *
group_outputs(const RelGroup *group)
{
	List *outputs = list_copy(group->groups);
	ListCell *lc;

	foreach(lc, group->aggregates)
	{
		Aggref *call = copyObject(lfirst_node(Aggref, lc));

		call->aggdirectargs = substitute_columns(call->aggdirectargs, group->groups);
		outputs = lappend(outputs, call);
	}
	return outputs;
}

/*
 * Its columns as expressions over its input_columns(), or NIL if it has no input, is
 * native or loops.  A set operator's are given as those of left, and a ranking's number
 * as a WindowFunc.
 */
List *
rel_outputs(const Rel *rel)
{
	switch (rel->kind)
	{
		case REL_PROJECT:
		case REL_COUNT:
		case REL_JOIN:
			return rel_expressions(rel, ROLE_TARGET | ROLE_GROUP);
		case REL_GROUP:
			return group_outputs(as_group(rel));
		case REL_RANK:
			return lappend(all_vars(only_input(rel)->columns),
						   numbering_call(as_rank(rel)->numbering));
		case REL_DIVIDE:
			return vars_at(left_input(rel)->columns, quotient_positions(rel));
		case REL_SELECT:
		case REL_RENAME:
		case REL_DISTINCT:
		case REL_LIMIT:
		case REL_UNION:
		case REL_INTERSECT:
		case REL_DIFFERENCE:
			return all_vars(rel_input(rel, 0)->columns);
		case REL_TABLE:
		case REL_VALUES:
		case REL_KEPT:
		case REL_WORKING:
		case REL_LOOP:
		case REL_NATIVE:
			break;
	}
	return NIL;
}
