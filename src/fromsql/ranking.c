/*
 * ranking.c
 *	  The window functions that a ranker computes: row_number, rank and dense_rank.
 *
 * Each call is a REL_RANK.  A SELECT that has any other window function leaves them all
 * to PostgreSQL, which then sorts once for each window.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "fromsql/scope.h"
#include "rel/equality.h"
#include "rel/native.h"

typedef struct Ranking
{
	WindowFunc *call;
	const WindowClause *window;
} Ranking;

/* A frame changes no rank, but its offsets may raise errors. */
static bool
suits_a_ranker(const Scope *scope, const WindowClause *window)
{
	ListCell *lc;

	foreach(lc, window->partitionClause)
	{
		SortGroupClause *clause = lfirst(lc);
		Oid type = exprType(get_sortgroupclause_expr(clause, scope->targets));

		if (!OidIsValid(clause->sortop) || clause->eqop != type_equality_operator(type))
			return false;
	}
	return window->startOffset == NULL && window->endOffset == NULL;
}

bool
are_rankings(const Scope *scope, const List *calls)
{
	ListCell *lc;

	foreach(lc, calls)
	{
		const WindowFunc *call = lfirst(lc);

		if (numbering_of_function(call->winfnoid) == NUMBERING_NONE ||
			!suits_a_ranker(scope, window_of(scope->level->query, call)))
			return false;
	}
	return true;
}

/*
 * As select_active_windows() orders them.  That shows in the order of the rows, and in
 * how row_number() breaks ties.
 */
static int
compare_rankings(const ListCell *a, const ListCell *b)
{
	const WindowClause *first = ((Ranking *) lfirst(a))->window;
	const WindowClause *second = ((Ranking *) lfirst(b))->window;
	List *xs = list_concat_copy(first->partitionClause, first->orderClause);
	List *ys = list_concat_copy(second->partitionClause, second->orderClause);
	ListCell *xc, *yc;

	forboth(xc, xs, yc, ys)
	{
		const SortGroupClause *x = lfirst(xc);
		const SortGroupClause *y = lfirst(yc);

		if (x->tleSortGroupRef != y->tleSortGroupRef)
			return x->tleSortGroupRef > y->tleSortGroupRef ? -1 : 1;
		if (x->sortop != y->sortop)
			return x->sortop > y->sortop ? -1 : 1;
		if (x->nulls_first != y->nulls_first)
			return x->nulls_first ? -1 : 1;
	}
	return list_length(ys) - list_length(xs);
}

/* Rows that are in order already stay so in PostgreSQL's sort, ties and all. */
static void
add_ranking(Scope *scope, const Ranking *ranking)
{
	List *partition = clause_order(scope, ranking->window->partitionClause);
	RelRank rank = {.keys = list_concat_unique_int(position_range(0, scope->nkeys),
												   order_columns(partition)),
					.order = clause_order(scope, ranking->window->orderClause),
					.numbering = numbering_of_function(ranking->call->winfnoid)};
	List *ties = scope->order;
	int number = list_length(scope_rows(scope)->columns);

	if (rank.numbering == NUMBERING_ROW_NUMBER)
	{
		rank.order = list_concat(rank.order, ties);
		ties = NIL;
	}
	scope->rel = make_rank(scope->rel, rank, numbering_name(rank.numbering));
	add_sources(scope, number, list_make1(ranking->call));
	scope->order =
		list_concat(lappend(partition, ascending(scope->rel->columns, number)), ties);
}

void
add_rankings(Scope *scope, const List *calls)
{
	List *rankings = NIL;
	ListCell *lc;

	foreach(lc, calls)
	{
		Ranking *ranking = palloc(sizeof(Ranking));

		*ranking = (Ranking){lfirst(lc), window_of(scope->level->query, lfirst(lc))};
		rankings = lappend(rankings, ranking);
	}
	list_sort(rankings, compare_rankings);
	foreach(lc, rankings)
		add_ranking(scope, lfirst(lc));
}
