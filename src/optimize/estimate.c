/*
 * estimate.c
 *	  How many rows and distinct values a node has, by PostgreSQL's statistics.
 *
 * Also the degree that it has at most, which is no estimate but a bound.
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
	double values =
		recorded_distinct(table->relid, list_nth_int(table->attnums, position));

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

static double
estimate_table(Rel *rel)
{
	double rows = table_leaf(rel, NIL)->rows;
	double all = rel->quals ? Max(rows, table_rows(rel->relid)) : rows;

	for (int i = 0; i < list_length(rel->attnums); i++)
		rel->domains[i] = table_domain(rel, i, Max(all, 1));
	if (rel->sample == NULL)
		return rows;
	rel->domains[list_length(rel->attnums) - 1] =
		(Domain){NSUBSAMPLES, all, NSUBSAMPLES};
	return rows / rel->sample->nparts;
}

/* Over the input_columns() of rel. */
static Domain
expr_domain(const Rel *rel, const void *expr)
{
	Bitmapset *positions = expr_positions(expr);
	int nleft = list_length(rel->left->columns);
	Domain domain = {1, 1, 1};

	for (int i = -1; (i = bms_next_member(positions, i)) >= 0;)
	{
		Domain own = i < nleft ? rel->left->domains[i] : rel->right->domains[i - nleft];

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
		shift_columns(equijoin->sides[1], 0, list_length(rel->left->columns))};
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
		Rel *input = side == 0 ? rel->left : rel->right;

		if (input->estimate > keys &&
			rel_is_unique_on(input, key_positions(equijoin, side)))
			keys = input->estimate;
	}
	return keys;
}

static double
estimate_join(const Rel *rel)
{
	Equijoin equijoin = split_unguarded(rel);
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
		return (Domain){rel->estimate, rel->estimate, rel->estimate};
	return rel->left->domains[position];
}

/* A selection leaves the domains as they are: fewer of their values then occur. */
double
estimate_rows(Rel *rel)
{
	if (rel->domains)
		return rel->estimate;
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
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

/* For a choice that would be dear if selections kept more rows than they seem to. */
double
estimate_unselected(Rel *rel)
{
	double rows = estimate_rows(rel);

	for (int i = 0; i < list_length(rel->columns); i++)
		rows = Max(rows, rel->domains[i].rows);
	return rows;
}

double
estimate_join_keys(Rel *join)
{
	Equijoin equijoin = split_unguarded(join);

	estimate_rows(join->left);
	estimate_rows(join->right);
	return possible_keys(join, &equijoin);
}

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

/* True only if it has, or if it is made of a table that was emptied since ANALYZE. */
bool
is_taken_to_have_rows(const Rel *rel)
{
	while (rel->kind == REL_RENAME || rel->kind == REL_DISTINCT ||
		   rel->kind == REL_UNION || rel->kind == REL_PROJECT ||
		   (rel->kind == REL_GROUP && rel->groups != NIL))
	{
		if (expression_returns_set((Node *) list_make2(rel->targets, rel->groups)))
			return false;
		rel = rel->left;
	}
	if (rel->kind == REL_TABLE)
		return rel->quals == NIL && table_had_rows(rel->relid);
	return rel->kind == REL_GROUP || rel->rows != NIL;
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
