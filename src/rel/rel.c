/*
 * rel.c
 *	  Nodes of the typed tree.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/fmgroids.h"

#include "rel/rel.h"
#include "rel/scalars.h"

Rel *
make_rel(RelKind kind, List *inputs, List *columns)
{
	Rel *rel = palloc0(sizeof(Rel));

	rel->kind = kind;
	rel->inputs = inputs;
	rel->columns = columns;
	rel->location = -1;
	return rel;
}

Rel *
make_values(List *columns, List *rows)
{
	Rel *rel = make_rel(REL_VALUES, NIL, columns);

	as_values(rel)->rows = rows;
	return rel;
}

/* One row without columns, as a SELECT without FROM reads. */
Rel *
make_empty_row(void)
{
	return make_values(NIL, list_make1(NIL));
}

Rel *
make_project(Rel *input, List *targets, List *columns)
{
	Rel *rel = make_rel(REL_PROJECT, list_make1(input), columns);

	as_project(rel)->targets = targets;
	return rel;
}

void
add_target(Rel *project, Expr *target, Column *column)
{
	Assert(is_changeable(project));
	as_project(project)->targets = lappend(as_project(project)->targets, target);
	project->columns = lappend(project->columns, column);
}

Rel *
keep_columns(Rel *input, const List *positions)
{
	if (equal(positions, position_range(0, list_length(input->columns))))
		return input;
	return make_project(input, vars_at(input->columns, positions),
						columns_at(input->columns, positions));
}

Rel *
make_select(Rel *input, Expr *condition)
{
	Rel *rel = make_rel(REL_SELECT, list_make1(input), input->columns);

	as_select(rel)->condition = condition;
	return rel;
}

/* The input itself if there are none. */
Rel *
select_all_of(Rel *input, List *conjuncts)
{
	return conjuncts ? make_select(input, make_ands_explicit(conjuncts)) : input;
}

static bool
yields_set(const Rel *rel)
{
	return (is_set_operator(rel) && !as_set_op(rel)->all) || rel->kind == REL_DIVIDE ||
		   rel->kind == REL_GROUP || rel->kind == REL_COUNT ||
		   rel->kind == REL_DISTINCT || (rel->kind == REL_LOOP && as_loop(rel)->is_set);
}

/* It does not look at keys: a bound tree must outlast the dropping of one. */
Rel *
make_distinct(Rel *input)
{
	return yields_set(input)
			   ? input
			   : make_rel(REL_DISTINCT, list_make1(input), input->columns);
}

/* All columns of both sides, or those of left for a semijoin or an antijoin. */
Rel *
make_join(Rel *left, JoinType type, Rel *right, Expr *condition)
{
	Rel *rel = make_rel(REL_JOIN, list_make2(left, right), NIL);

	as_join(rel)->type = type;
	as_join(rel)->condition = condition;
	rel->columns =
		list_concat_copy(left->columns, emits_pairs(rel) ? right->columns : NIL);
	as_join(rel)->targets = all_vars(rel->columns);
	return rel;
}

Rel *
make_group(Rel *input, List *groups, List *aggregates, List *columns)
{
	Rel *rel = make_rel(REL_GROUP, list_make1(input), columns);

	as_group(rel)->groups = groups;
	as_group(rel)->aggregates = aggregates;
	return rel;
}

/* The groups, then count(counted); count(*) if that is NULL. */
Rel *
count_groups(Rel *input, List *groups, const List *columns, Var *counted)
{
	Column *n = make_column("n", INT8OID, -1, InvalidOid);
	Aggref *call = make_aggregate_call(counted ? F_COUNT_ANY : F_COUNT_, INT8OID,
									   (Expr *) counted);

	return make_group(input, groups, list_make1(call), lappend(list_copy(columns), n));
}

Rel *
make_set_op(RelKind kind, bool all, Rel *left, Rel *right, List *columns)
{
	Rel *rel = make_rel(kind, list_make2(left, right), columns);

	as_set_op(rel)->all = all;
	return rel;
}

Rel *
make_limit(Rel *input, RelLimit limit)
{
	Rel *rel = make_rel(REL_LIMIT, list_make1(input), input->columns);

	*as_limit(rel) = limit;
	return rel;
}

/* name is that of the number's column. */
Rel *
make_rank(Rel *input, RelRank rank, const char *name)
{
	Rel *rel = make_rel(REL_RANK, list_make1(input),
						lappend(list_copy(input->columns), number_column(name)));

	*as_rank(rel) = rank;
	return rel;
}

Expr *
make_bigint(int64 value)
{
	return (Expr *) makeConst(INT8OID, -1, InvalidOid, sizeof(int64),
							  Int64GetDatum(value), false, true);
}

/* The first row in that order, of each set of rows that agree on the keys. */
Rel *
make_first(Rel *input, List *keys, List *order)
{
	return make_limit(
		input, (RelLimit){.keys = keys, .order = order, .count = make_bigint(1)});
}

/* The input with a further column of that name for each expression. */
Rel *
append_columns(Rel *input, List *exprs, const char *name)
{
	Rel *rel = make_project(input, all_vars(input->columns), list_copy(input->columns));
	ListCell *lc;

	foreach(lc, exprs)
		add_target(rel, lfirst(lc), column_of_expr(name, lfirst(lc)));
	return exprs == NIL ? input : rel;
}

/* The copy takes over the list of inputs, and keeps nothing that was derived. */
Rel *
copy_rel(const Rel *rel, List *inputs)
{
	Rel *copy = palloc(sizeof(Rel));

	Assert(list_length(inputs) == list_length(rel->inputs));
	*copy = *rel;
	copy->inputs = inputs;
	memset(copy->facts, 0, sizeof(copy->facts));
	copy->estimate = NULL;
	copy->degree = 0;
	copy->variation = 0;
	return copy;
}

/* Errors about rel will point at what the user wrote for origin. */
Rel *
copy_location(Rel *rel, const Rel *origin)
{
	rel->spelling = origin->spelling;
	rel->noun = origin->noun;
	rel->location = origin->location;
	return rel;
}

static const char *
join_noun(const RelJoin *join)
{
	if (join->type == JOIN_SEMI || join->type == JOIN_ANTI)
		return join->type == JOIN_SEMI ? "semijoin" : "antijoin";
	return join->condition ? "join" : "product";
}

/* What a message calls it. */
const char *
rel_noun(const Rel *rel)
{
	if (rel->noun)
		return rel->noun;
	switch (rel->kind)
	{
		case REL_TABLE:
		case REL_VALUES:
		case REL_KEPT:
		case REL_WORKING:
			return "relation";
		case REL_LOOP:
			return as_loop(rel)->kind == LOOP_REPEAT ? "iteration" : "recursion";
		case REL_NATIVE:
			return "part that is left to PostgreSQL";
		case REL_SELECT:
			return "selection";
		case REL_PROJECT:
			return "projection";
		case REL_RENAME:
			return "renaming";
		case REL_DISTINCT:
			return "removal of duplicates";
		case REL_GROUP:
		case REL_COUNT:
			return "grouping";
		case REL_LIMIT:
			return "limit";
		case REL_RANK:
			return "numbering";
		case REL_JOIN:
			return join_noun(as_join(rel));
		case REL_DIVIDE:
			return "division";
		case REL_UNION:
			return as_set_op(rel)->all ? "union of bags" : "union";
		case REL_INTERSECT:
			return "intersection";
		case REL_DIFFERENCE:
			return "difference";
	}
	pg_unreachable();
}

/* The qualifier that a renaming gives, or NULL. */
const char *
alias_of(const Rel *rel)
{
	return rel->kind == REL_RENAME ? as_rename(rel)->alias : NULL;
}

/* Conditions on a REL_TABLE's columns, as its quals must have them. */
List *
table_quals(const Rel *table, const List *conditions)
{
	List *attributes = all_vars(table->columns);
	ListCell *var, *attnum;

	forboth(var, attributes, attnum, as_table(table)->attnums)
		lfirst_node(Var, var)->varattno = lfirst_node(Var, var)->varattnosyn =
			(AttrNumber) lfirst_int(attnum);
	return substitute_columns(conditions, attributes);
}

List *
table_attnums(const Rel *table, const List *positions)
{
	List *attnums = NIL;
	ListCell *lc;

	foreach(lc, positions)
		attnums = lappend_int(attnums,
							  list_nth_int(as_table(table)->attnums, lfirst_int(lc)));
	return attnums;
}
