/*
 * twin_loop.c
 *	  Turns loops into those that WITH RECURSIVE can run, or says why it cannot.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "deparse/deparse.h"
#include "deparse/twin.h"
#include "rel/equality.h"
#include "rel/recursion.h"
#include "rel/scalars.h"

/* Without columns there is only one row to find, and SQL's UNION would not stop. */
static bool
is_found_at_start(const Rel *loop)
{
	return loop->columns == NIL && as_loop(loop)->kind == LOOP_SET;
}

static bool
can_be_hashed(const List *columns)
{
	ListCell *lc;

	foreach(lc, columns)
	{
		Oid type = ((Column *) lfirst(lc))->type;

		if (!op_hashjoinable(type_equality_operator(type), type))
			return false;
	}
	return true;
}

/* Why WITH RECURSIVE cannot say it, or NULL. */
static const char *
obstacle_to_twin(const Rel *loop)
{
	ListCell *lc;

	if (as_loop(loop)->extremes != NIL)
		return "WITH RECURSIVE keeps every row, and not just the best.";
	if (as_loop(loop)->kind == LOOP_SET && !can_be_hashed(loop->columns))
		return "WITH RECURSIVE needs a hash function for the type of each column.";
	foreach(lc, is_found_at_start(loop) ? NIL : workings_of(right_input(loop)))
		if (as_working((Rel *) lfirst(lc))->age != AGE_NEW)
			return "It combines its own rows with one another, and WITH RECURSIVE sees "
				   "only those of the last iteration.";
	return NULL;
}

bool
has_twin(const BoundQuery *query)
{
	ListCell *lc;

	foreach(lc, query->root ? make_dag(unfold_loops(query->root))->visits : NIL)
	{
		const Rel *rel = ((Visit *) lfirst(lc))->rel;

		if (rel->kind == REL_LOOP && obstacle_to_twin(rel))
			return false;
	}
	return query->written == NULL;
}

/* -------------------------------------------------------------- iterations */

static Expr *
apply_builtin(const char *name, void *left, void *right)
{
	return apply_operator(
		list_make2(makeString("pg_catalog"), makeString(pstrdup(name))), left, right);
}

/* The values, as a row of the iteration with that number. */
static Rel *
numbered(Rel *input, void *number, List *values, List *columns)
{
	return make_project(
		input, list_concat(list_make2(number, makeBoolConst(true, false)), values),
		columns);
}

static Rel *
marker(Rel *input, void *number, List *columns)
{
	List *nulls = padding_values(list_copy_tail(columns, 2));

	return make_project(
		input, list_concat(list_make2(number, makeBoolConst(false, false)), nulls),
		columns);
}

/* The rows, or else the marker, of the iterations whose number passes the test. */
static Rel *
choose(Rel *all, bool rows, const char *comparison, const Rel *loop)
{
	Expr *is_row = (Expr *) column_var(all->columns, 1);
	Expr *test =
		apply_builtin(comparison, column_var(all->columns, 0), as_loop(loop)->count);
	Rel *chosen = make_select(
		all, make_andclause(list_make2(rows ? is_row : make_notclause(is_row), test)));

	return keep_columns(chosen, rows ? position_range(2, list_length(loop->columns))
									 : list_make1_int(0));
}

/* PostgreSQL may begin a join with either side, but first tests what needs no row. */
static Rel *
step_if_taken(const Rel *loop)
{
	Const *count = (Const *) as_loop(loop)->count;

	if (IsA(count, Const) && !count->constisnull &&
		DatumGetInt64(count->constvalue) > 0)
		return right_input(loop);
	return make_select(right_input(loop), apply_builtin(">", count, make_bigint(0)));
}

/*
 * A recursion on bags whose rows bear their iteration's number.  An iteration may have
 * no rows, so a marker carries the number too.
 */
static Rel *
count_iterations(Rel *loop)
{
	List *columns = columns_named_apart(
		list_concat(list_make2(make_column("iteration", INT8OID, -1, InvalidOid),
							   make_column("is_row", BOOLOID, -1, InvalidOid)),
					loop->columns));
	Rel *working = make_working(columns, (RelWorking){AGE_NEW}, loop->name);
	Rel *last = choose(working, false, "<", loop);
	Expr *next = apply_builtin("+", column_var(last->columns, 0), make_bigint(1));
	Rel *start = left_input(loop);
	Rel *step = make_join(last, JOIN_INNER, step_if_taken(loop), NULL);
	ListCell *lc;

	foreach(lc, workings_of(right_input(loop)))
	{
		Rel *rows = choose(working, true, "<", loop);

		rows->columns = loop->columns;
		*(Rel *) lfirst(lc) = *rows;
	}
	start =
		make_set_op(REL_UNION, true,
					numbered(start, make_bigint(0), all_vars(start->columns), columns),
					marker(make_empty_row(), make_bigint(0), columns), columns);
	step = make_set_op(
		REL_UNION, true,
		numbered(step, next, list_copy_tail(all_vars(step->columns), 1), columns),
		marker(last, next, columns), columns);
	return make_loop(list_make2(start, step), columns, (RelLoop){LOOP_BAG}, loop->name);
}

/* -------------------------------------------------------------- recursions */

static bool
takes_modifier(Oid type)
{
	return OidIsValid(
		GetSysCacheOid1(TYPEOID, Anum_pg_type_typmodin, ObjectIdGetDatum(type)));
}

/* SQL will not widen the start's varchar(10) to the varchar that the step makes. */
static Rel *
without_modifiers(Rel *loop)
{
	Rel *start = left_input(loop);
	List *targets = all_vars(start->columns);
	ListCell *lc, *each;

	forboth(lc, targets, each, loop->columns)
	{
		const Column *column = lfirst(each);

		if (column->typmod < 0 && takes_modifier(column->type))
			lfirst(lc) = makeRelabelType(lfirst(lc), column->type, -1,
										 column->collation, COERCE_EXPLICIT_CAST);
	}
	if (!are_all_vars(targets))
		set_input(loop, 0, make_project(start, targets, loop->columns));
	return loop;
}

static Rel *
lower_loop(Rel *rel, void *context)
{
	Rel *rows;

	if (rel->kind != REL_LOOP)
		return rel;
	if (obstacle_to_twin(rel))
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("recursion of \"%s\" has no twin in SQL", rel->name),
			errdetail_internal("%s", obstacle_to_twin(rel)),
			errhint("To check it, give ds_compare a query as its second argument."));
	if (is_found_at_start(rel))
		return make_distinct(left_input(rel));
	if (as_loop(rel)->kind != LOOP_REPEAT)
		return without_modifiers(rel);
	rows = choose(without_modifiers(count_iterations(rel)), true, "=", rel);
	rows->columns = rel->columns;
	return rows;
}

Rel *
with_sql_loops(Rel *root)
{
	return rewrite_upwards(unfold_loops(root), lower_loop, NULL);
}

/* It may stand once, in a FROM clause, and not where it could be padded or counted. */
bool
may_recur_directly(Rel *step)
{
	ListCell *lc;

	foreach(lc, make_varying_dag(step)->visits)
	{
		const Visit *visit = lfirst(lc);
		const Rel *rel = visit->rel;

		if (rel_varies(rel) && visit->nparents > 1)
			return false;
		for (int i = 0; rel_varies(rel) && i < list_length(rel->inputs); i++)
			if (rel_varies(rel_input(rel, i)) && rel->kind != REL_DISTINCT &&
				rel_response(rel, i) != RESPONSE_ADDITIVE)
				return false;
	}
	return list_length(workings_of(step)) <= 1;
}
