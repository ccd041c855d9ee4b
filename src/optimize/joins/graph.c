/*
 * graph.c
 *	  Sums up a block for the search: what links its factors, and how selectively.
 *
 * The statistics are asked once for each link, and not for each order that is tried.
 * So the estimate for a set of factors is the same in every order.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/float.h"
#include "utils/lsyscache.h"

#include "optimize/joins/search.h"
#include "optimize/statistics.h"
#include "rel/equality.h"
#include "rel/recursion.h"

/*
 * A product is tried for tables that make no more pairs, whatever is selected of them.
 */
#define TINY_PRODUCT 1000

static FactorSet
homes_of(const JoinGraph *graph, const Bitmapset *variables)
{
	FactorSet homes = 0;

	for (int v = -1; (v = bms_next_member(variables, v)) >= 0;)
		homes |= graph->homes[v];
	return homes;
}

static void
make_neighbours(JoinGraph *graph, FactorSet factors)
{
	for (int f = -1; (f = next_factor(factors, f)) >= 0;)
		graph->vertices[f].neighbours |= factors & ~only_factor(f);
}

/* ---------------------------------------------------------------- vertices */

static void
add_vertex(JoinGraph *graph, const Factor *factor)
{
	Vertex *vertex = &graph->vertices[graph->nvertices];
	FactorSet self = only_factor(graph->nvertices++);
	Rel *rel = factor->rel;
	ListCell *lc;

	vertex->factor = factor;
	vertex->variables = variables_of(factor);
	if (factor->dependence)
		graph->dependents |= self;
	foreach(lc, rel_varies(rel) ? workings_of(rel) : NIL)
		if (as_working((Rel *) lfirst(lc))->age == AGE_NEW)
			graph->fresh |= self;
		else
			graph->aged |= self;
	foreach(lc, factor->variables)
	{
		graph->homes[lfirst_int(lc)] |= self;
		graph->widths[lfirst_int(lc)] =
			column_width(column_at(graph->block->columns, lfirst_int(lc)));
	}
	while (is_row_by_row(rel))
		rel = only_input(rel);
	if (rel->kind != REL_TABLE)
		return;
	vertex->table = rel;
	vertex->size = estimate_table_size(as_table(rel)->relid);
	vertex->cost = leaf_cost(table_leaf(rel, NIL)->leaf);
}

/* Where its table has the variable, or -1. */
static int
table_position(const Vertex *vertex, int variable)
{
	const Rel *rel = vertex->factor->rel;
	int position = position_in(vertex->factor->variables, variable);

	if (vertex->size.pages == 0)
		return -1;
	for (; rel != vertex->table; rel = only_input(rel))
	{
		const Expr *output = strip_relabels(list_nth(rel_outputs(rel), position));

		if (!IsA(output, Var))
			return -1;
		position = var_position((const Var *) output);
	}
	return position;
}

/* ------------------------------------------------------------------- links */

static void
trace_variable(const JoinGraph *graph, Link *link, int variable)
{
	link->targets.traced |= graph->homes[variable];
	for (int f = -1; (f = next_factor(graph->homes[variable], f)) >= 0;)
	{
		Rel *table = graph->vertices[f].table;
		int position = table_position(&graph->vertices[f], variable);

		if (position < 0 || !leads_an_index(table, position))
			continue;
		link->targets.indexed |= only_factor(f);
		if (domain_of(table, position)->is_ordered)
			link->targets.ordered |= only_factor(f);
	}
}

/* Variables of the same factors make one link. */
static void
link_by_variable(JoinGraph *graph, int variable)
{
	Bitmapset *operand = bms_make_singleton(variable);
	Link *link = NULL;
	ListCell *lc;

	foreach(lc, graph->links)
		if (((Link *) lfirst(lc))->factors == graph->homes[variable])
			link = lfirst(lc);
	if (link == NULL)
	{
		link = palloc(sizeof(Link));
		*link = (Link){{operand, operand}, graph->homes[variable]};
		graph->links = lappend(graph->links, link);
		make_neighbours(graph, link->factors);
	}
	trace_variable(graph, link, variable);
}

static void
link_by_test(JoinGraph *graph, const Expr *test, FactorSet awaited)
{
	Expr *operands[2];
	Link *link;

	if (!says_same(test, &operands[0], &operands[1]))
		return;
	link = palloc(sizeof(Link));
	*link = (Link){{expr_positions(operands[0]), expr_positions(operands[1])},
				   homes_of(graph, expr_positions(test)),
				   awaited};
	if (bms_is_empty(link->operands[0]) || bms_is_empty(link->operands[1]))
		return;
	for (int i = 0; i < 2; i++)
		if (IsA(operands[i], Var))
			trace_variable(graph, link, var_position((Var *) operands[i]));
	graph->links = lappend(graph->links, link);
}

/*
 * Those with most variables first, for composite keys; then those that allow most
 * pairs.
 */
static int
compare_overlaps(const ListCell *x, const ListCell *y)
{
	const Overlap *a = lfirst(x);
	const Overlap *b = lfirst(y);

	if (list_length(a->variables) != list_length(b->variables))
		return list_length(b->variables) - list_length(a->variables);
	if (a->log_share != b->log_share)
		return a->log_share > b->log_share ? -1 : 1;
	return a->earlier - b->earlier;
}

static void
note_thinning(JoinGraph *graph, int a, int b, Selectivity matching)
{
	Vertex *vertices = graph->vertices;

	vertices[a].log_left[b] +=
		fmin(log_of(estimate_rows(vertices[b].factor->rel) * matching), 0);
	vertices[b].log_left[a] +=
		fmin(log_of(estimate_rows(vertices[a].factor->rel) * matching), 0);
}

static const Domain *
variable_domain(const Vertex *vertex, int variable)
{
	return domain_of(vertex->factor->rel,
					 position_in(vertex->factor->variables, variable));
}

static void
find_room(const JoinGraph *graph, Overlap *overlap, int later)
{
	int variable = linitial_int(overlap->variables);
	const Domain *a = variable_domain(&graph->vertices[overlap->earlier], variable);
	const Domain *b = variable_domain(&graph->vertices[later], variable);

	overlap->wider = a->span > b->span ? overlap->earlier : later;
	overlap->log_room = log(a->span > b->span ? room_beside(a, b) : room_beside(b, a));
}

static Overlap *
make_overlap(JoinGraph *graph, int earlier, int later)
{
	const Vertex *a = &graph->vertices[earlier];
	const Vertex *b = &graph->vertices[later];
	Pairing pairing = estimate_pairing(
		make_join(a->factor->rel, JOIN_INNER, b->factor->rel,
				  conjunction_of(shared_equalities(a->factor, b->factor))));
	Overlap *overlap = palloc(sizeof(Overlap));

	*overlap =
		(Overlap){earlier, position_list(bms_intersect(a->variables, b->variables)),
				  log_of(pairing.matching)};
	if (list_length(overlap->variables) == 1)
		find_room(graph, overlap, later);
	note_thinning(graph, earlier, later, pairing.matching);
	return overlap;
}

static void
find_overlaps(JoinGraph *graph, int position)
{
	Vertex *vertex = &graph->vertices[position];
	FactorSet earlier = vertex->neighbours & (only_factor(position) - 1);

	for (int f = -1; (f = next_factor(earlier, f)) >= 0;)
		vertex->overlaps = lappend(vertex->overlaps, make_overlap(graph, f, position));
	list_sort(vertex->overlaps, compare_overlaps);
}

/* -------------------------------------------------------------- conditions */

/* Some factors that have the variables. */
static FactorSet
cover(const JoinGraph *graph, const Bitmapset *variables)
{
	FactorSet chosen = 0;

	for (int v = -1; (v = bms_next_member(variables, v)) >= 0;)
		if ((graph->homes[v] & chosen) == 0)
			chosen |= only_factor(first_factor(graph->homes[v]));
	return chosen;
}

/* A stand-in for their join, with columns like its own. */
static Factor
product_of(const JoinGraph *graph, FactorSet factors)
{
	Factor product = {make_empty_row()};

	for (int f = -1; (f = next_factor(factors, f)) >= 0;)
	{
		const Factor *factor = graph->vertices[f].factor;

		product.rel =
			make_join(product.rel, factor->dependence ? JOIN_LEFT : JOIN_INNER,
					  factor->rel, NULL);
		product.variables = list_concat(product.variables, factor->variables);
	}
	return product;
}

static Pairing
pairing_of(Factor left, JoinType type, Factor right, const List *tests)
{
	List *variables = list_concat_copy(left.variables, right.variables);

	return estimate_pairing(make_join(
		left.rel, type, right.rel, conjunction_of(renumber_columns(tests, variables))));
}

static FactorSet
awaited_factors(const JoinGraph *graph, const Condition *condition)
{
	FactorSet awaited = 0;

	for (int i = 0; i < graph->nvertices; i++)
		if (bms_overlap(graph->vertices[i].factor->inputs, condition->awaited))
			awaited |= only_factor(i);
	return awaited;
}

static Filter *
filter_for(JoinGraph *graph, FactorSet factors, FactorSet awaited)
{
	Filter *filter;
	ListCell *lc;

	foreach(lc, graph->filters)
	{
		filter = lfirst(lc);
		if (filter->factors == factors && filter->awaited == awaited)
			return filter;
	}
	filter = palloc(sizeof(Filter));
	*filter = (Filter){factors, awaited};
	graph->filters = lappend(graph->filters, filter);
	make_neighbours(graph, factors);
	return filter;
}

static void
add_filters(JoinGraph *graph)
{
	ListCell *lc;

	foreach(lc, graph->block->conditions)
	{
		const Condition *condition = lfirst(lc);
		FactorSet awaited = awaited_factors(graph, condition);
		Filter *filter;

		CHECK_FOR_INTERRUPTS();
		if (bms_is_empty(condition->variables))
			continue;
		filter = filter_for(graph, homes_of(graph, condition->variables), awaited);
		filter->tests = lappend(filter->tests, condition->test);
		filter->variables = bms_add_members(filter->variables, condition->variables);
		link_by_test(graph, condition->test, awaited);
	}
	foreach(lc, graph->filters)
	{
		Filter *filter = lfirst(lc);
		FactorSet factors = cover(graph, filter->variables);
		FactorSet rest = factors & (factors - 1);

		filter->pairing = pairing_of(product_of(graph, factors & ~rest), JOIN_INNER,
									 product_of(graph, rest), filter->tests);
		if (pg_popcount64(factors) == 2)
			note_thinning(graph, first_factor(factors), first_factor(rest),
						  filter->pairing.matching);
	}
}

static bool
fails_for_nulls(const Expr *test, const Bitmapset *variables)
{
	Expr *operands[2];

	if (!is_own_equality(test, &operands[0], &operands[1]) ||
		!op_strict(((const OpExpr *) test)->opno))
		return false;
	for (int i = 0; i < 2; i++)
		if (IsA(operands[i], Var) && refers_within(operands[i], variables))
			return true;
	return false;
}

static void
add_dependence(JoinGraph *graph, int position)
{
	Vertex *vertex = &graph->vertices[position];
	const Dependence *dependence = vertex->factor->dependence;
	Bitmapset *others = bms_difference(dependence->variables, vertex->variables);
	ListCell *lc;

	vertex->pairing = pairing_of(product_of(graph, cover(graph, others)),
								 dependence->type, *vertex->factor, dependence->tests);
	make_neighbours(graph, homes_of(graph, others) | only_factor(position));
	for (int f = -1; (f = next_factor(homes_of(graph, others), f)) >= 0;)
		graph->vertices[f].log_left[position] = fmin(log_of(vertex->pairing.growth), 0);
	foreach(lc, dependence->tests)
	{
		link_by_test(graph, lfirst(lc), only_factor(position));
		vertex->rejects_nulls |= fails_for_nulls(lfirst(lc), others);
	}
}

/* ---------------------------------------------------------------- products */

/* Tiny tables around a large one may be joined with it at once, as their product. */
static void
allow_tiny_products(JoinGraph *graph)
{
	FactorSet linked[MAX_FACTORS];

	for (int i = 0; i < graph->nvertices; i++)
	{
		linked[i] = graph->vertices[i].neighbours;
		for (int j = 0; j < i; j++)
		{
			double pairs =
				graph->vertices[i].size.tuples * graph->vertices[j].size.tuples;

			if (pairs > 0 && pairs <= TINY_PRODUCT && (linked[i] & linked[j]) != 0)
				make_neighbours(graph,
								(only_factor(i) | only_factor(j)) & ~graph->dependents);
		}
	}
}

static FactorSet
component_of(const JoinGraph *graph, int position)
{
	FactorSet component = only_factor(position);
	FactorSet seen = 0;

	while (seen != component)
	{
		int next = first_factor(component & ~seen);

		seen |= only_factor(next);
		component |= graph->vertices[next].neighbours;
	}
	return component;
}

/* The smallest that is no dependent, if there is one. */
static int
smallest_of(const JoinGraph *graph, FactorSet factors)
{
	FactorSet candidates = factors & ~graph->dependents;
	int smallest = first_factor(candidates ? candidates : factors);

	for (int f = -1; (f = next_factor(candidates, f)) >= 0;)
		if (estimate_rows(graph->vertices[f].factor->rel) <
			estimate_rows(graph->vertices[smallest].factor->rel))
			smallest = f;
	return smallest;
}

/* What no condition links must be multiplied, at the latest when all else is done. */
static void
connect_components(JoinGraph *graph)
{
	FactorSet left = only_factor(graph->nvertices) - 1;
	FactorSet delegates = 0;

	while (left != 0)
	{
		FactorSet component = component_of(graph, first_factor(left));

		delegates |= only_factor(smallest_of(graph, component));
		left &= ~component;
	}
	make_neighbours(graph, delegates);
}

JoinGraph *
make_join_graph(const Block *block)
{
	JoinGraph *graph = palloc0(sizeof(JoinGraph));
	int nvariables = list_length(block->columns);
	ListCell *lc;

	Assert(list_length(block->factors) < MAX_FACTORS);
	graph->block = block;
	graph->vertices = palloc0(sizeof(Vertex) * list_length(block->factors));
	graph->homes = palloc0(sizeof(FactorSet) * nvariables);
	graph->widths = palloc0(sizeof(int) * nvariables);
	foreach(lc, block->factors)
		add_vertex(graph, lfirst(lc));
	for (int v = 0; v < nvariables; v++)
		if (pg_popcount64(graph->homes[v]) > 1)
			link_by_variable(graph, v);
	for (int i = 0; i < graph->nvertices; i++)
		find_overlaps(graph, i);
	add_filters(graph);
	for (int f = -1; (f = next_factor(graph->dependents, f)) >= 0;)
		add_dependence(graph, f);
	allow_tiny_products(graph);
	connect_components(graph);
	return graph;
}
