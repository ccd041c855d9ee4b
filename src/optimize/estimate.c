/*
 * estimate.c
 *	  How many rows and distinct values a node has, by PostgreSQL's statistics.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/pg_class.h"
#include "catalog/pg_statistic.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/plancat.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteHandler.h"
#include "storage/bufmgr.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"
#include "utils/selfuncs.h"
#include "utils/syscache.h"

#include "optimize/planner.h"
#include "rel/equality.h"
#include "rel/keys.h"

#define SET_RETURNING_FACTOR 10

typedef struct Domain
{
	double values; /* distinct ones in the column */
	double rows;   /* of the table that it comes from */
	double keys;   /* as values, but few where that is many for want of statistics */
} Domain;

typedef struct Estimate
{
	double rows;
	Domain domains[FLEXIBLE_ARRAY_MEMBER]; /* of each column */
} Estimate;

static const Estimate *estimate_of(Rel *rel);

/* One that was never analysed is judged by its pages, as PostgreSQL does. */
static double
table_rows(Oid relid)
{
	Relation relation = relation_open(relid, AccessShareLock);
	double rows = relation->rd_rel->reltuples;
	BlockNumber pages;
	double visible;

	if (rows <= 0)
		estimate_rel_size(relation, NULL, &pages, &rows, &visible);
	relation_close(relation, NoLock);
	return rows;
}

/* The column that a view merely passes on, unless it is there to hide rows. */
static const TargetEntry *
view_origin(Oid relid, int attnum)
{
	Relation view;
	const TargetEntry *target = NULL;

	if (get_rel_relkind(relid) != RELKIND_VIEW)
		return NULL;
	view = relation_open(relid, AccessShareLock);
	if (!RelationIsSecurityView(view))
		target = copyObjectImpl(
			get_tle_by_resno(get_view_query(view)->targetList, (AttrNumber) attnum));
	relation_close(view, NoLock);
	return target && OidIsValid(target->resorigtbl) ? target : NULL;
}

/* As in pg_statistic: a number, a negative share of the rows, or 0 if unknown. */
static double
recorded_distinct(Oid relid, int attnum)
{
	const TargetEntry *origin = view_origin(relid, attnum);
	double values = 0;

	check_stack_depth();
	if (origin)
		return recorded_distinct(origin->resorigtbl, origin->resorigcol);
	for (int inherited = 1; inherited >= 0 && values == 0; inherited--)
	{
		HeapTuple tuple =
			SearchSysCache3(STATRELATTINH, ObjectIdGetDatum(relid),
							Int16GetDatum((int16) attnum), BoolGetDatum(inherited));

		if (!HeapTupleIsValid(tuple))
			continue;
		values = ((Form_pg_statistic) GETSTRUCT(tuple))->stadistinct;
		ReleaseSysCache(tuple);
	}
	return values;
}

/*
 * Without statistics we fear the worst: that a grouping finds as many values as rows,
 * and that a join finds as few as PostgreSQL assumes, unless the column is a key.
 */
static Domain
table_domain(Rel *table, int position, double rows)
{
	double values = recorded_distinct(as_table(table)->relid,
									  list_nth_int(as_table(table)->attnums, position));

	if (values < 0)
		values *= -rows;
	if (values == 0 &&
		getBaseType(column_at(table->columns, position)->type) == BOOLOID)
		values = 2;
	if (values > 0)
		return (Domain){values, rows, values};
	if (rel_is_unique_on(table, bms_make_singleton(position)))
		return (Domain){rows, rows, rows};
	return (Domain){rows, rows, Min(rows, DEFAULT_NUM_DISTINCT)};
}

static void
estimate_table(Rel *rel, Estimate *estimate)
{
	const RelTable *table = as_table(rel);
	int width = list_length(rel->columns);
	double rows = table_leaf(rel, NIL)->rows;
	double all = table->quals ? Max(rows, table_rows(table->relid)) : rows;

	for (int i = 0; i < width; i++)
		estimate->domains[i] = table_domain(rel, i, Max(all, 1));
	if (table->sample)
		estimate->domains[width - 1] = (Domain){NSUBSAMPLES, all, NSUBSAMPLES};
	estimate->rows = clamp_row_est(table->sample ? rows / table->sample->nparts : rows);
}

/* Of one of its input_columns(). */
static const Domain *
input_domain(const Rel *rel, int position)
{
	int input = 0;

	while (position >= list_length(rel_input(rel, input)->columns))
		position -= list_length(rel_input(rel, input++)->columns);
	return &estimate_of(rel_input(rel, input))->domains[position];
}

/* Over the input_columns() of rel. */
static Domain
expr_domain(const Rel *rel, const void *expr)
{
	Bitmapset *positions = expr_positions(expr);
	Domain domain = {1, 1, 1};

	for (int i = -1; (i = bms_next_member(positions, i)) >= 0;)
	{
		Domain own = *input_domain(rel, i);

		domain.rows = Max(domain.rows, own.rows);
		domain.values = Min(domain.values * own.values, domain.rows);
		domain.keys = Min(domain.keys * own.keys, domain.rows);
	}
	bms_free(positions);
	return domain;
}

static double
guess_selectivity(const Rel *rel, const List *conjuncts)
{
	double share = 1;
	ListCell *lc;

	foreach(lc, conjuncts)
	{
		Expr *a;
		Expr *b;

		if (is_own_equality(lfirst(lc), &a, &b))
			share /= Max(expr_domain(rel, a).keys, expr_domain(rel, b).keys);
		else
			share *= DEFAULT_INEQ_SEL;
	}
	return share;
}

/*
 * How many keys there are to choose from.  Columns of one table make no more
 * combinations than it has rows, which matters for keys of several columns.
 */
static double
possible_keys(const Rel *rel, const Equijoin *equijoin)
{
	List *sides[2] = {
		equijoin->sides[0],
		shift_columns(equijoin->sides[1], 0, list_length(left_input(rel)->columns))};
	double most = Min(expr_domain(rel, sides[0]).rows, expr_domain(rel, sides[1]).rows);
	double keys = 1;
	ListCell *a, *b;

	forboth(a, sides[0], b, sides[1])
	{
		double values =
			Max(expr_domain(rel, lfirst(a)).keys, expr_domain(rel, lfirst(b)).keys);

		most = Max(most, values);
		keys = Min(keys * values, most);
	}
	for (int side = 0; side < 2 && equijoin->key != NIL; side++)
	{
		Rel *input = rel_input(rel, side);

		if (estimate_rows(input) > keys &&
			rel_is_unique_on(input, key_positions(equijoin, side)))
			keys = estimate_rows(input);
	}
	return keys;
}

static double
estimate_join(const Rel *rel)
{
	Equijoin equijoin = split_unguarded(rel);
	double left = estimate_rows(left_input(rel));
	double right = estimate_rows(right_input(rel));
	double partners = right / possible_keys(rel, &equijoin) *
					  guess_selectivity(rel, equijoin.residue);

	switch (as_join(rel)->type)
	{
		case JOIN_SEMI:
			return left * Min(partners, 1);
		case JOIN_ANTI:
			return left * Max(1 - partners, DEFAULT_INEQ_SEL);
		case JOIN_LEFT:
			return left * Max(partners, 1);
		case JOIN_RIGHT:
			return Max(left * partners, right);
		case JOIN_FULL:
			return Max(left * partners, left + right);
		default:
			return left * partners;
	}
}

double
estimate_groups(Rel *rel, const Bitmapset *positions)
{
	double rows = estimate_rows(rel);
	double groups = 1;

	for (int i = -1; (i = bms_next_member(positions, i)) >= 0;)
		groups = Min(groups * estimate_of(rel)->domains[i].values, rows);
	return groups;
}

static double
estimate_operator(Rel *rel)
{
	double rows = rel->inputs ? estimate_rows(linitial(rel->inputs)) : 0;

	switch (rel->kind)
	{
		case REL_VALUES:
			return list_length(as_values(rel)->rows);
		case REL_KEPT:
			return as_kept(rel)->rows;
		case REL_SELECT:
			return rows * guess_selectivity(rel, rel_conjuncts(rel));
		case REL_PROJECT:
			return expression_returns_set((Node *) as_project(rel)->targets)
					   ? rows * SET_RETURNING_FACTOR
					   : rows;
		case REL_JOIN:
			return estimate_join(rel);
		case REL_UNION:
			return rows + estimate_rows(right_input(rel));
		case REL_INTERSECT:
			return Min(rows, estimate_rows(right_input(rel)));
		case REL_GROUP:
		case REL_COUNT:
			return estimate_groups(only_input(rel),
								   expr_positions(rel_expressions(rel, ROLE_GROUP)));
		case REL_DISTINCT:
			return estimate_groups(only_input(rel), all_positions(rel->columns));
		case REL_TABLE:
		case REL_RENAME:
		case REL_DIVIDE:
		case REL_DIFFERENCE:
			break;
	}
	return rows;
}

/* A selection leaves the domains as they are: fewer of their values then occur. */
static void
derive_estimate(Rel *rel, Estimate *estimate)
{
	List *outputs = rel_outputs(rel);
	double rows = clamp_row_est(estimate_operator(rel));

	estimate->rows = rows;
	for (int i = 0; i < list_length(rel->columns); i++)
	{
		const Expr *output = outputs ? list_nth(outputs, i) : NULL;

		estimate->domains[i] = output && !IsA(output, Aggref)
								   ? expr_domain(rel, output)
								   : (Domain){rows, rows, rows};
	}
}

static const Estimate *
estimate_of(Rel *rel)
{
	Estimate *estimate;
	ListCell *lc;

	if (rel->estimate)
		return rel->estimate;
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	foreach(lc, rel->inputs)
		estimate_of(lfirst(lc));
	estimate = palloc(offsetof(Estimate, domains) +
					  sizeof(Domain) * list_length(rel->columns));
	if (rel->kind == REL_TABLE)
		estimate_table(rel, estimate);
	else
		derive_estimate(rel, estimate);
	return rel->estimate = estimate;
}

double
estimate_rows(Rel *rel)
{
	return estimate_of(rel)->rows;
}

/* For a choice that would be dear if selections kept more rows than they seem to. */
double
estimate_unselected(Rel *rel)
{
	double rows = estimate_rows(rel);

	for (int i = 0; i < list_length(rel->columns); i++)
		rows = Max(rows, estimate_of(rel)->domains[i].rows);
	return rows;
}

double
estimate_join_keys(Rel *join)
{
	Equijoin equijoin = split_unguarded(join);

	return possible_keys(join, &equijoin);
}
