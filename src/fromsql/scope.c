/*
 * scope.c
 *	  The rows of a SELECT so far, and which expression each column holds.
 */
#include "postgres.h"

#include "fromsql/scope.h"

/* Of outer it takes only the keys, for the values that are still in its rows. */
Scope
begin_scope(const Level *level, const Scope *outer)
{
	Scope scope = {level};

	if (outer != NULL && outer->nkeys > 0)
	{
		scope.nkeys = outer->nkeys;
		scope.rel = scope.outer =
			keep_columns(outer->rel, position_range(0, scope.nkeys));
		scope.sources = list_truncate(list_copy(outer->sources), scope.nkeys);
	}
	return scope;
}

/* One that begins with the values that the Vars have in some of the scope's rows. */
Scope
nested_scope(const Scope *scope, Rel *rows, const List *vars, OuterValues *values)
{
	List *positions = NIL;
	ListCell *lc;

	*values = (OuterValues){NULL};
	if (vars == NIL)
		return begin_scope(scope->level, NULL);
	foreach(lc, vars)
		positions = lappend_int(positions, find_source(scope, lfirst(lc)));
	*values = outer_values(rows, positions);
	return (Scope){.level = scope->level,
				   .outer = values->rel,
				   .nkeys = list_length(values->keys),
				   .rel = values->rel,
				   .sources = list_copy(vars)};
}

Rel *
scope_rows(Scope *scope)
{
	if (scope->rel == NULL)
		scope->rel = make_empty_row();
	return scope->rel;
}

int
scope_width(const Scope *scope)
{
	return scope->rel ? list_length(scope->rel->columns) : 0;
}

/* Says what the columns from that position on hold. */
void
add_sources(Scope *scope, int first, const List *sources)
{
	Assert(list_length(scope->sources) <= first);
	while (list_length(scope->sources) < first)
		scope->sources = lappend(scope->sources, NULL);
	scope->sources = list_concat(scope->sources, sources);
}

static bool
is_same_source(const Node *a, const Node *b)
{
	if (a == NULL || a->type != b->type)
		return false;
	if (!IsA(a, Var))
		return equal(a, b);
	return ((const Var *) a)->varno == ((const Var *) b)->varno &&
		   ((const Var *) a)->varattno == ((const Var *) b)->varattno;
}

/* The first column that holds the absolute expression, or -1. */
int
find_source(const Scope *scope, const void *expr)
{
	ListCell *lc;

	foreach(lc, scope->sources)
		if (is_same_source(lfirst(lc), expr))
			return foreach_current_index(lc);
	return -1;
}

/* The position of a column with that value, which is added if need be. */
int
as_column(Scope *scope, Expr *value, const char *name)
{
	if (IsA(value, Var))
		return var_position((Var *) value);
	scope->rel = append_columns(scope_rows(scope), list_make1(value), name);
	return scope_width(scope) - 1;
}

List *
shifted_order(const List *order, int offset)
{
	List *shifted = NIL;
	ListCell *lc;

	foreach(lc, order)
	{
		const SortKey *key = lfirst(lc);

		shifted = lappend(shifted, moved_key(key, key->column + offset));
	}
	return shifted;
}
