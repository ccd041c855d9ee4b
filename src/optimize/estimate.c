/*
 * estimate.c
 *	  How many rows and distinct values a node has, from those of its inputs.
 *
 * Most columns are never asked about, so a column's Domain is derived on demand.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "machine/cost.h"
#include "optimize/estimate.h"

#define SET_RETURNING_FACTOR 10

/*
 * A join by the key of a source leaves no more of its rows than the other side has
 * values.
 */
typedef struct Narrowing
{
	uint32 source;
	double source_rows;	 /* 0 if there is no such key */
	Selectivity stretch; /* the share of its table in which those lie */
} Narrowing;

typedef struct Estimate
{
	double rows;
	double population;
	List *outputs; /* rel_outputs() */

	/* For each of the input_columns() of a join, 1 + one that it must equal, or 0. */
	int *partners;
	Narrowing narrowings[2]; /* of each side */

	Domain domains[FLEXIBLE_ARRAY_MEMBER]; /* of each column; zeros until needed */
} Estimate;

static Estimate *estimate_of(Rel *rel);

/* ----------------------------------------------------------------- domains */

static Domain
computed_domain(double values)
{
	return (Domain){.rows = values,
					.keys = values,
					.values = values,
					.source = COMPUTED_SOURCE,
					.source_rows = values};
}

/* A node may be on both sides, as two sources. */
Domain
input_domain(const Rel *rel, int position)
{
	int input = 0;
	Domain domain;

	while (position >= list_length(rel_input(rel, input)->columns))
		position -= list_length(rel_input(rel, input++)->columns);
	domain = *domain_of(rel_input(rel, input), position);
	if (rel->kind == REL_JOIN)
		domain.source = hash_combine(murmurhash32(domain.source), input);
	return domain;
}

Domain
expr_domain(const Rel *rel, const void *expr)
{
	Domain domain = computed_domain(1);
	Bitmapset *positions;
	double span = 0;
	double most;

	if (expr && IsA(expr, Var))
		return input_domain(rel, var_position(expr));
	positions = expr_positions(expr);
	for (int i = -1; (i = bms_next_member(positions, i)) >= 0;)
	{
		Domain own = input_domain(rel, i);

		span = own.span;
		domain.rows = Max(domain.rows, own.rows);
		domain.values = Min(domain.values * values_left(&own), domain.rows);
		domain.keys = Min(domain.keys * own.keys, domain.rows);
	}
	most = most_results(expr, span);
	domain.values = Min(domain.values, most);
	domain.keys = Min(domain.keys, most);
	domain.source_rows = domain.rows;
	bms_free(positions);
	return domain;
}

/* Of a column that equals another.  A key brings the columns that depend on it. */
static Domain
intersect_domains(Domain own, Domain other)
{
	own.values = Min(values_left(&own), values_left(&other));
	if (other.keys >= other.rows && own.keys < own.rows)
	{
		own.source = other.source;
		own.source_rows = other.source_rows;
	}
	own.keys = Min(own.keys, other.keys);
	own.is_guess &= other.is_guess;
	own.nulls = 0;
	if (other.span > 0 && other.span < own.span)
		own.span = other.span;
	return own;
}

/* The operands mostly have the same values, unless one is a constant that marks it. */
static Domain
unite_domains(Domain a, Domain b)
{
	Domain domain = computed_domain(a.rows + b.rows);
	bool apart = Min(a.keys, b.keys) <= 1;
	double values[2] = {values_left(&a), values_left(&b)};

	domain.keys = apart ? a.keys + b.keys : Max(a.keys, b.keys);
	domain.values = apart ? values[0] + values[1] : Max(values[0], values[1]);
	domain.span = a.span > 0 && b.span > 0 ? Max(a.span, b.span) : 0;
	return domain;
}

/* Do its values occur about as often as in the input, and NULL no more often? */
static bool
keeps_frequencies(const Rel *rel, const Expr *output)
{
	if (output == NULL || !IsA(output, Var))
		return false;
	if (rel->kind == REL_JOIN)
		return !is_padded(rel, side_of(rel, output));
	return is_row_by_row(rel);
}

/* Five years of a calendar have five years' weeks, but still all the days of a week. */
static Domain
narrow_domain(Domain domain, const Narrowing *narrowing)
{
	if (narrowing->source_rows == 0 || domain.source != narrowing->source)
		return domain;
	domain.source_rows = Min(domain.source_rows, narrowing->source_rows);
	if (domain.is_ordered && narrowing->stretch < 1)
	{
		domain.keys = ceil(domain.keys * narrowing->stretch);
		domain.values = Min(domain.values, domain.keys);
		domain.span *= narrowing->stretch;
		domain.relid = InvalidOid;
	}
	return domain;
}

static Domain
joined_domain(const Rel *join, const Estimate *estimate, const Var *output)
{
	Domain domain = input_domain(join, var_position(output));
	int partner = estimate->partners[var_position(output)];

	if (partner > 0)
		return intersect_domains(domain, input_domain(join, partner - 1));
	return narrow_domain(domain, &estimate->narrowings[side_of(join, output)]);
}

static Domain
output_domain(const Rel *rel, const Estimate *estimate, const Expr *output)
{
	if (output == NULL || IsA(output, Aggref) || IsA(output, WindowFunc))
		return computed_domain(estimate->rows);
	if (rel->kind == REL_JOIN && IsA(output, Var))
		return joined_domain(rel, estimate, (const Var *) output);
	return expr_domain(rel, output);
}

/* A loop that starts from a few rows moves on to other values. */
static Domain
working_domain(const Rel *rel, const Estimate *estimate, int position)
{
	double nvalues = as_working(rel)->start_values[position];
	Domain domain = computed_domain(estimate->rows);

	if (nvalues < as_working(rel)->start_rows)
		domain.keys = domain.values = nvalues;
	return domain;
}

static Domain
derive_domain(Rel *rel, const Estimate *estimate, int position)
{
	const Expr *output =
		estimate->outputs ? list_nth(estimate->outputs, position) : NULL;
	Domain domain;

	if (rel->kind == REL_TABLE && as_table(rel)->sample &&
		position == list_length(rel->columns) - 1)
		return computed_domain(NSUBSAMPLES);
	if (rel->kind == REL_TABLE)
		return table_domain(rel, position, estimate->population);
	if (rel->kind == REL_UNION || rel->kind == REL_LOOP)
		return unite_domains(*domain_of(left_input(rel), position),
							 *domain_of(right_input(rel), position));
	if (rel->kind == REL_WORKING && as_working(rel)->start_values)
		return working_domain(rel, estimate, position);
	if (rel->kind == REL_NATIVE && position < list_length(input_columns(rel)))
		domain = input_domain(rel, position);
	else
		domain = output_domain(rel, estimate, output);
	if (!keeps_frequencies(rel, output))
		domain.relid = InvalidOid;
	return domain;
}

/* A selection leaves the keys as they are: fewer of them then occur. */
const Domain *
domain_of(Rel *rel, int position)
{
	Estimate *estimate = estimate_of(rel);
	Domain *domain = &estimate->domains[position];

	if (domain->rows > 0)
		return domain;
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	*domain = derive_domain(rel, estimate, position);
	domain->source_rows = Min(domain->source_rows, estimate->rows);
	if (column_at(rel->columns, position)->type == BOOLOID)
		domain->values = Min(domain->values, 2);
	return domain;
}

/* Takes the columns of the first one's source from *positions. */
static double
take_combinations(Rel *rel, Bitmapset **positions)
{
	uint32 source = domain_of(rel, bms_next_member(*positions, -1))->source;
	double combinations = 1;
	double most = 1;

	for (int i = -1; (i = bms_next_member(*positions, i)) >= 0;)
	{
		const Domain *domain = domain_of(rel, i);

		if (domain->source != source)
			continue;
		most = Max(most, domain->source_rows);
		combinations = Min(combinations * values_left(domain), estimate_rows(rel));
		*positions = bms_del_member(*positions, i);
	}
	return Min(combinations, most);
}

double
estimate_groups(Rel *rel, const Bitmapset *positions)
{
	Bitmapset *left = bms_copy(positions);
	double groups = 1;

	while (!bms_is_empty(left) && groups < estimate_rows(rel))
		groups *= take_combinations(rel, &left);
	return clamp_row_est(Min(groups, estimate_rows(rel)));
}

/* ------------------------------------------------------------------- joins */

/* Each row of the join has a partner, whose column has the same value. */
static void
note_partner(const Rel *join, Estimate *estimate, int position, int partner)
{
	Narrowing *narrowing = &estimate->narrowings[position >= input_offset(join, 1)];
	Domain own = input_domain(join, position);
	Domain other = input_domain(join, partner);
	bool is_narrower = own.is_ordered && other.span > 0 && other.span < own.span;

	estimate->partners[position] = partner + 1;
	if (own.keys >= own.rows && narrowing->source_rows == 0)
		*narrowing = (Narrowing){own.source, values_left(&other),
								 is_narrower ? other.span / own.span : 1};
}

static double
estimate_join(const Rel *join, Estimate *estimate)
{
	Equijoin equijoin = split_unguarded(join);
	ListCell *a, *b;

	estimate->partners = palloc0(sizeof(int) * input_offset(join, 2));
	forboth(a, equijoin.sides[0], b, equijoin.sides[1])
	{
		int positions[2];

		if (!IsA(lfirst(a), Var) || !IsA(lfirst(b), Var))
			continue;
		positions[0] = var_position(lfirst(a));
		positions[1] = var_position(lfirst(b)) + input_offset(join, 1);
		for (int side = 0; side < 2; side++)
			if (!keeps_unmatched(join, side))
				note_partner(join, estimate, positions[side], positions[1 - side]);
	}
	return estimate_rows(left_input(join)) * pairing_by(join, &equijoin).growth;
}

/* -------------------------------------------------------------------- rows */

/*
 * PostgreSQL's guesses soon multiply to a single row, after which any order of joins
 * would seem free.  Too many rows cost far less, so we meet the table half way.
 */
static double
estimate_table(Rel *rel, Estimate *estimate)
{
	const RelTable *table = as_table(rel);
	Selectivity share = share_of_assumed_size(table->relid);
	double rows = share * table_leaf(rel, NIL)->rows;

	estimate->population =
		table->quals ? Max(rows, share * table_rows(table->relid)) : rows;
	if (selection_is_guessed(rel))
		rows = sqrt(rows * estimate->population);
	return table->sample ? rows / table->sample->nparts : rows;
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
estimate_working(const RelWorking *working)
{
	double rows = Max(working->start_rows, 1);

	return working->age == AGE_NEW ? rows : rows * ASSUMED_ITERATIONS;
}

/* A set has no more rows than its columns' values can make up. */
static double
estimate_loop(const Rel *rel)
{
	double start = estimate_rows(left_input(rel));
	double step = estimate_rows(right_input(rel));
	double most = 1;

	if (as_loop(rel)->kind == LOOP_REPEAT)
		return step;
	if (as_loop(rel)->kind == LOOP_BAG)
		return start + ASSUMED_ITERATIONS * step;
	for (int i = 0; i < list_length(rel->columns); i++)
		most *= Max(domain_of(left_input(rel), i)->keys,
					Max(domain_of(right_input(rel), i)->keys,
						step <= start ? ASSUMED_ITERATIONS : 1));
	return Max(Min(start + ASSUMED_ITERATIONS * step, most), start);
}

static double
estimate_operator(Rel *rel, Estimate *estimate)
{
	double rows = rel->inputs ? estimate_rows(linitial(rel->inputs)) : 0;

	switch (rel->kind)
	{
		case REL_TABLE:
			return estimate_table(rel, estimate);
		case REL_VALUES:
			return list_length(as_values(rel)->rows);
		case REL_KEPT:
			return as_kept(rel)->rows;
		case REL_WORKING:
			return estimate_working(as_working(rel));
		case REL_LOOP:
			return estimate_loop(rel);
		case REL_NATIVE:
			return plan_native(rel, as_native(rel)->plan ? as_native(rel)->plan->columns
														 : NULL)
				->plan->planTree->plan_rows;
		case REL_LIMIT:
			return estimate_limit(rel, as_limit(rel)->keys, as_limit(rel)->count);
		case REL_RANK:
			return estimate_limit(rel, as_rank(rel)->keys, as_rank(rel)->count);
		case REL_SELECT:
			return rows * estimate_selectivity(rel, rel_conjuncts(rel));
		case REL_PROJECT:
			return expression_returns_set((Node *) as_project(rel)->targets)
					   ? rows * SET_RETURNING_FACTOR
					   : rows;
		case REL_JOIN:
			return estimate_join(rel, estimate);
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
		case REL_RENAME:
		case REL_DIVIDE:
		case REL_DIFFERENCE:
			break;
	}
	return rows;
}

/* 0 if its rows are not some of its inputs'. */
static double
inherited_population(const Rel *rel)
{
	if (emits_pairs(rel))
		return Max(estimate_of(left_input(rel))->population,
				   estimate_of(right_input(rel))->population);
	if (rel->kind == REL_JOIN || is_row_by_row(rel))
		return estimate_of(rel_input(rel, 0))->population;
	return 0;
}

static Estimate *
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
	estimate = palloc0(offsetof(Estimate, domains) +
					   sizeof(Domain) * list_length(rel->columns));
	estimate->outputs = rel_outputs(rel);
	estimate->population = inherited_population(rel);
	estimate->rows = clamp_row_est(estimate_operator(rel, estimate));
	estimate->population = Max(estimate->population, estimate->rows);
	return rel->estimate = estimate;
}

double
estimate_population(Rel *rel)
{
	return estimate_of(rel)->population;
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
		rows = Max(rows, domain_of(rel, i)->rows);
	return rows;
}
