/*
 * native.c
 *	  Pieces of the queries that we have PostgreSQL plan.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "parser/parse_clause.h"
#include "parser/parse_relation.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "rel/native.h"
#include "rel/rel.h"

List *
append_target(List *targets, void *expr, const char *name)
{
	return lappend(targets,
				   makeTargetEntry(expr, (AttrNumber) (list_length(targets) + 1),
								   name ? pstrdup(name) : NULL, false));
}

List *
column_targets(const List *columns)
{
	List *targets = NIL;

	for (int i = 0; i < list_length(columns); i++)
		targets =
			append_target(targets, column_var(columns, i), column_at(columns, i)->name);
	return targets;
}

List *
visible_columns(const Query *query)
{
	List *columns = NIL;
	ListCell *lc;

	foreach(lc, query->targetList)
	{
		const TargetEntry *target = lfirst(lc);

		if (!target->resjunk)
			columns = lappend(
				columns, column_of_expr(target->resname ? target->resname : "value",
										target->expr));
	}
	return columns;
}

Query *
add_from_entry(Query *query, RangeTblEntry *entry)
{
	RangeTblRef *item = makeNode(RangeTblRef);

	query->rtable = lappend(query->rtable, entry);
	item->rtindex = list_length(query->rtable);
	query->jointree->fromlist = lappend(query->jointree->fromlist, item);
	return query;
}

Query *
select_from_nothing(List *targets)
{
	Query *query = makeNode(Query);

	query->commandType = CMD_SELECT;
	query->canSetTag = true;
	query->jointree = makeFromExpr(NIL, NULL);
	query->targetList = targets;
	return query;
}

Query *
select_from_entry(RangeTblEntry *entry, List *targets)
{
	return add_from_entry(select_from_nothing(targets), entry);
}

Query *
select_from_tuplestore(const char *name, const List *columns)
{
	RangeTblEntry *entry = makeNode(RangeTblEntry);
	ListCell *lc;

	entry->rtekind = RTE_NAMEDTUPLESTORE;
	entry->enrname = pstrdup(name);
	entry->eref = makeAlias(name, NIL);
	entry->inFromCl = true;
	foreach(lc, columns)
	{
		const Column *column = lfirst(lc);

		entry->eref->colnames =
			lappend(entry->eref->colnames, makeString(column->name));
		entry->coltypes = lappend_oid(entry->coltypes, column->type);
		entry->coltypmods = lappend_int(entry->coltypmods, column->typmod);
		entry->colcollations = lappend_oid(entry->colcollations, column->collation);
	}
	return select_from_entry(entry, column_targets(columns));
}

RangeTblEntry *
subquery_entry(Query *query)
{
	return addRangeTableEntryForSubquery(make_parsestate(NULL), query,
										 makeAlias("native", NIL), false, true)
		->p_rte;
}

List *
entry_columns(const RangeTblEntry *entry)
{
	List *columns = NIL;

	for (int i = 0; i < list_length(entry->coltypes); i++)
		columns =
			lappend(columns, make_column(strVal(list_nth(entry->eref->colnames, i)),
										 list_nth_oid(entry->coltypes, i),
										 list_nth_int(entry->coltypmods, i),
										 list_nth_oid(entry->colcollations, i)));
	return columns;
}

/* As SQL's ORDER BY.  positions says which of the targets each key is. */
List *
order_as_clauses(const List *order, List *targets, const List *positions)
{
	List *clauses = NIL;
	ListCell *lc, *position;

	forboth(lc, order, position, positions)
	{
		const SortKey *key = lfirst(lc);
		SortGroupClause *clause = makeNode(SortGroupClause);
		bool descending;

		clause->tleSortGroupRef =
			assignSortGroupRef(list_nth(targets, lfirst_int(position)), targets);
		clause->eqop = get_equality_op_for_ordering_op(key->sortop, &descending);
		clause->sortop = key->sortop;
		clause->nulls_first = key->nulls_first;
		set_reverse_sort(clause, descending);
		clauses = lappend(clauses, clause);
	}
	return clauses;
}

/* Appends a target.  The query has had no window, and this one has no clauses yet. */
WindowClause *
add_numbering(Query *query, Numbering numbering, const char *name)
{
	WindowClause *window = makeNode(WindowClause);
	WindowFunc *call = numbering_call(numbering);

	window->frameOptions = FRAMEOPTION_DEFAULTS;
	window->winref = call->winref;
	query->targetList = append_target(query->targetList, call, name);
	query->windowClause = list_make1(window);
	query->hasWindowFuncs = true;
	return window;
}

const WindowClause *
window_of(const Query *query, const WindowFunc *call)
{
	ListCell *lc;

	foreach(lc, query->windowClause)
		if (lfirst_node(WindowClause, lc)->winref == call->winref)
			return lfirst(lc);
	elog(ERROR, "window %u not found", call->winref);
}

/* The number that run_natively() adds only hands an order on. */
bool
only_numbers_rows(const Query *query)
{
	const TargetEntry *last = query->targetList ? llast(query->targetList) : NULL;

	return last && last->resname && strcmp(last->resname, NATIVE_ORDINAL) == 0 &&
		   list_length(query->windowClause) == 1 &&
		   linitial_node(WindowClause, query->windowClause)->orderClause == NIL;
}
