/*
 * estimate.c
 *	  How many rows and distinct values a node has, by PostgreSQL's statistics.
 *
 * Also the degree that it has at most, which is no estimate but a bound.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "catalog/pg_class.h"
#include "catalog/pg_statistic.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/selfuncs.h"
#include "utils/syscache.h"

#include "bind/equality.h"
#include "bind/keys.h"
#include "plan/planner.h"

#define SET_RETURNING_FACTOR 10

static double
table_rows(Oid relid)
{
	HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(relid));
	double rows = ((Form_pg_class) GETSTRUCT(tuple))->reltuples;

	ReleaseSysCache(tuple);
	return rows;
}

/* Without statistics, all values are taken to differ. */
static double
distinct_values(Oid relid, int attnum, double rows)
{
	double values = 0;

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
	return values > 0 ? values : values < 0 ? -values * rows : rows;
}

static double
estimate_table(Rel *rel)
{
	double rows = table_leaf(rel, NIL)->rows;
	double all = rel->quals ? Max(rows, table_rows(rel->relid)) : rows;

	for (int i = 0; i < list_length(rel->attnums); i++)
		rel->domains[i] = (Domain){
			distinct_values(rel->relid, list_nth_int(rel->attnums, i), all), all};
	if (rel->sample == NULL)
		return rows;
	rel->domains[list_length(rel->attnums) - 1].values = NREPLICATES;
	return rows / rel->sample->nparts;
}

/* Over the input_columns() of rel. */
static Domain
expr_domain(const Rel *rel, const void *expr)
{
	Bitmapset *positions = expr_positions(expr);
	int nleft = list_length(rel->left->columns);
	Domain domain = {1, 1};

	for (int i = -1; (i = bms_next_member(positions, i)) >= 0;)
	{
		Domain own = i < nleft ? rel->left->domains[i] : rel->right->domains[i - nleft];

		domain.rows = Max(domain.rows, own.rows);
		domain.values = Min(domain.values * own.values, domain.rows);
	}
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
			share /= Max(expr_domain(rel, a).values, expr_domain(rel, b).values);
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
	List *right = position_range(-list_length(rel->left->columns),
								 list_length(input_columns(rel)));
	List *sides[2] = {equijoin->sides[0], renumber_columns(equijoin->sides[1], right)};
	double most = Min(expr_domain(rel, sides[0]).rows, expr_domain(rel, sides[1]).rows);
	double keys = 1;
	ListCell *a, *b;

	forboth(a, sides[0], b, sides[1])
	{
		double values =
			Max(expr_domain(rel, lfirst(a)).values, expr_domain(rel, lfirst(b)).values);

		most = Max(most, values);
		keys = Min(keys * values, most);
	}
	return keys;
}

static double
estimate_join(const Rel *rel)
{
	Equijoin equijoin = split_condition(rel);
	double left = rel->left->estimate;
	double right = rel->right->estimate;
	double partners = right / possible_keys(rel, &equijoin) *
					  guess_selectivity(rel, equijoin.residue);

	switch (rel->jointype)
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
		groups = Min(groups * rel->domains[i].values, rows);
	return groups;
}

static double
estimate_operator(Rel *rel)
{
	double rows = rel->left->estimate;

	switch (rel->kind)
	{
		case REL_SELECT:
			return rows * guess_selectivity(rel, make_ands_implicit(rel->condition));
		case REL_PROJECT:
			return expression_returns_set((Node *) rel->targets)
					   ? rows * SET_RETURNING_FACTOR
					   : rows;
		case REL_JOIN:
			return estimate_join(rel);
		case REL_UNION:
			return rows + rel->right->estimate;
		case REL_INTERSECT:
			return Min(rows, rel->right->estimate);
		case REL_GROUP:
		case REL_COUNT:
			return estimate_groups(rel->left, expr_positions(rel->groups));
		case REL_DISTINCT:
			return estimate_groups(rel->left, expr_positions(all_vars(rel->columns)));
		default:
			return rows;
	}
}

static Domain
column_domain(const Rel *rel, int position)
{
	if (rel->targets != NIL)
		return expr_domain(rel, list_nth(rel->targets, position));
	if (position < list_length(rel->groups))
		return expr_domain(rel, list_nth(rel->groups, position));
	if (rel->kind == REL_GROUP || rel->left == NULL)
		return (Domain){rel->estimate, rel->estimate};
	return rel->left->domains[position];
}

/* A selection leaves the domains as they are: fewer of their values then occur. */
double
estimate_rows(Rel *rel)
{
	if (rel->domains)
		return rel->estimate;
	check_stack_depth();
	rel->domains = palloc(sizeof(Domain) * list_length(rel->columns));
	if (rel->kind == REL_TABLE)
		return rel->estimate = clamp_row_est(estimate_table(rel));
	if (rel->right)
		estimate_rows(rel->right);
	if (rel->left)
		estimate_rows(rel->left);
	rel->estimate =
		clamp_row_est(rel->left ? estimate_operator(rel)
								: Max(rel->estimate, list_length(rel->rows)));
	for (int i = 0; i < list_length(rel->columns); i++)
		rel->domains[i] = column_domain(rel, i);
	return rel->estimate;
}

/*
 * In how many distinct rows can one value be?  In a join, it is in so many rows
 * of one side, and each of those has so many partners on the other.
 */
int
degree_bound(Rel *rel, int max_degree)
{
	double left;
	double right;

	check_stack_depth();
	if (rel->degree > 0 || rel->left == NULL || max_degree == 0)
		return Max(rel->degree, max_degree);
	left = degree_bound(rel->left, max_degree);
	right = rel->right ? degree_bound(rel->right, max_degree) : 0;
	if (rel->kind == REL_UNION)
		left += right;
	else if (emits_pairs(rel))
		left *= 2 * right;
	return rel->degree = (int) Min(left, PG_INT32_MAX);
}
