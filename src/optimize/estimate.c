/*
 * estimate.c
 *	  How many rows and distinct values a node has, from those of its inputs.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/selfuncs.h"

#include "optimize/planner.h"
#include "optimize/statistics.h"
#include "rel/equality.h"
#include "rel/keys.h"

#define SET_RETURNING_FACTOR 10

typedef struct Estimate
{
	double rows;
	Domain domains[FLEXIBLE_ARRAY_MEMBER]; /* of each column */
} Estimate;

static const Estimate *estimate_of(Rel *rel);

static void
estimate_table(Rel *rel, Estimate *estimate)
{
	const RelTable *table = as_table(rel);
	int width = list_length(rel->columns);
	double rows = table_leaf(rel, NIL)->rows;
	double all = table->quals ? Max(rows, table_rows(table->relid)) : rows;

	for (int i = 0; i < width - (table->sample != NULL); i++)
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
	Domain domain = {1, 1, 1};
	Bitmapset *positions;

	if (expr && IsA(expr, Var))
		return *input_domain(rel, var_position(expr));
	positions = expr_positions(expr);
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

static bool
is_lookup(const Expr *column, const Expr *value)
{
	return IsA(column, Var) && IsA(value, Const);
}

static bool
has_statistics(const Rel *rel, const Expr *conjunct)
{
	Bitmapset *positions = expr_positions(conjunct);

	for (int i = -1; (i = bms_next_member(positions, i)) >= 0;)
		if (!OidIsValid(input_domain(rel, i)->relid))
			return false;
	return true;
}

static Selectivity
asked_selectivity(const Rel *rel, const List *conjuncts)
{
	List *used = position_list(expr_positions(conjuncts));
	List *domains = NIL;
	ListCell *lc;

	foreach(lc, used)
		domains = lappend(domains, (Domain *) input_domain(rel, lfirst_int(lc)));
	return conjuncts_selectivity(renumber_columns(conjuncts, used), domains);
}

/*
 * Of conjuncts over the input_columns() of rel.  An equality that PostgreSQL cannot
 * look up among the common values is judged as a join's key is.
 */
static Selectivity
selectivity(const Rel *rel, const List *conjuncts)
{
	Selectivity share = 1;
	int budget = QUESTION_BUDGET;
	List *asked = NIL;
	ListCell *lc;

	foreach(lc, conjuncts)
	{
		Expr *a;
		Expr *b;
		bool equates = is_own_equality(lfirst(lc), &a, &b);

		if ((!equates || is_lookup(a, b) || is_lookup(b, a)) &&
			has_statistics(rel, lfirst(lc)) && may_ask(lfirst(lc), &budget))
			asked = lappend(asked, lfirst(lc));
		else if (equates)
			share /= Max(expr_domain(rel, a).keys, expr_domain(rel, b).keys);
		else
			share *= DEFAULT_INEQ_SEL;
	}
	return asked ? share * asked_selectivity(rel, asked) : share;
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
	double partners =
		right / possible_keys(rel, &equijoin) * selectivity(rel, equijoin.residue);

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
	List *chosen = position_list(positions);
	List *domains = NIL;
	ListCell *lc;

	foreach(lc, chosen)
		domains =
			lappend(domains, (Domain *) &estimate_of(rel)->domains[lfirst_int(lc)]);
	return groups_among(all_vars(columns_at(rel->columns, chosen)), domains,
						estimate_rows(rel));
}

static double
estimate_limit(const Rel *rel, const List *keys, const Expr *bound)
{
	const Const *count = fold_expr(bound);
	double rows = estimate_rows(only_input(rel));

	if (count == NULL || !IsA(count, Const) || count->constisnull)
		return rows;
	return Min(rows, (double) DatumGetInt64(count->constvalue) *
						 estimate_groups(only_input(rel), position_set(keys)));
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
		case REL_NATIVE:
			return plan_native(rel, as_native(rel)->plan ? as_native(rel)->plan->columns
														 : NULL)
				->plan->planTree->plan_rows;
		case REL_LIMIT:
			return estimate_limit(rel, as_limit(rel)->keys, as_limit(rel)->count);
		case REL_RANK:
			return estimate_limit(rel, as_rank(rel)->keys, as_rank(rel)->count);
		case REL_SELECT:
			return rows * selectivity(rel, rel_conjuncts(rel));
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

/* Do its values occur about as often as in the input, and NULL no more often? */
static bool
keeps_frequencies(const Rel *rel, const Expr *output)
{
	if (output == NULL || !IsA(output, Var))
		return false;
	if (rel->kind == REL_JOIN)
		return !is_padded(rel, side_of(rel, output));
	return rel->kind == REL_SELECT || rel->kind == REL_PROJECT ||
		   rel->kind == REL_RENAME;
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

		estimate->domains[i] =
			output && !IsA(output, Aggref) && !IsA(output, WindowFunc)
				? expr_domain(rel, output)
				: (Domain){rows, rows, rows};
		if (!keeps_frequencies(rel, output))
			estimate->domains[i].relid = InvalidOid;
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
