/*
 * native.c
 *	  Pieces of the queries that we have PostgreSQL plan.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "parser/parse_relation.h"

#include "rel/native.h"

List *
append_target(List *targets, void *expr, const char *name)
{
	return lappend(targets,
				   makeTargetEntry(expr, (AttrNumber) (list_length(targets) + 1),
								   name ? pstrdup(name) : NULL, false));
}

Query *
select_from_entry(RangeTblEntry *entry, List *targets)
{
	Query *query = makeNode(Query);
	RangeTblRef *item = makeNode(RangeTblRef);

	item->rtindex = 1;
	query->commandType = CMD_SELECT;
	query->canSetTag = true;
	query->rtable = list_make1(entry);
	query->jointree = makeFromExpr(list_make1(item), NULL);
	query->targetList = targets;
	return query;
}

Query *
select_from_tuplestore(const char *name, const List *columns)
{
	RangeTblEntry *entry = makeNode(RangeTblEntry);
	List *targets = NIL;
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
		targets = append_target(targets, column_var(columns, foreach_current_index(lc)),
								column->name);
	}
	return select_from_entry(entry, targets);
}

RangeTblEntry *
subquery_entry(Query *query)
{
	return addRangeTableEntryForSubquery(make_parsestate(NULL), query,
										 makeAlias("native", NIL), false, true)
		->p_rte;
}
