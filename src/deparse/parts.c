/*
 * parts.c
 *	  Writes the subqueries that parts.h describes.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parse_oper.h"
#include "parser/parse_relation.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "compat.h"
#include "deparse/parts.h"
#include "rel/native.h"

/* Over what has been added to pstate. */
static Query *
make_select_query(ParseState *pstate, List *targets)
{
	Query *query = select_from_nothing(targets);

	query->rtable = pstate->p_rtable;
	query->jointree->fromlist = pstate->p_joinlist;
	query_take_permissions(query, pstate);
	return query;
}

static void
add_subquery(ParseState *pstate, Query *subquery, const char *alias)
{
	addNSItemToQuery(pstate,
					 addRangeTableEntryForSubquery(pstate, subquery,
												   makeAlias(alias, NIL), false, true),
					 true, false, false);
}

static Query *
table_query(Oid relid, const Bitmapset *attnums)
{
	ParseState *pstate = make_parsestate(NULL);
	Relation relation = relation_open(relid, AccessShareLock);
	ParseNamespaceItem *item = addRangeTableEntryForRelation(
		pstate, relation, AccessShareLock, NULL, true, true);
	List *targets = NIL;

	addNSItemToQuery(pstate, item, true, false, false);
	for (int attnum = -1; (attnum = bms_next_member(attnums, attnum)) >= 0;)
	{
		char *name = get_attname(relid, (AttrNumber) attnum, false);

		targets = append_target(targets, scanNSItemForColumn(pstate, item, 0, name, -1),
								name);
	}
	relation_close(relation, NoLock);
	return make_select_query(pstate, targets);
}

/* SQL wants the columns in an aggregate's direct arguments to be grouped. */
static void
group_by_direct_arguments(Query *query, const Aggref *call, const List *columns)
{
	ListCell *lc;

	foreach(lc, position_list(expr_positions(call->aggdirectargs)))
	{
		SortGroupClause *group = makeNode(SortGroupClause);
		TargetEntry *target;

		query->targetList =
			append_target(query->targetList, column_var(columns, lfirst_int(lc)), NULL);
		target = llast(query->targetList);
		target->resjunk = true;
		group->tleSortGroupRef = target->ressortgroupref = target->resno;
		get_sort_group_operators(column_at(columns, lfirst_int(lc))->type, false, true,
								 false, &group->sortop, &group->eqop, NULL,
								 &group->hashable);
		query->groupClause = lappend(query->groupClause, group);
	}
}

static Query *
expression_query(Expr *expr, const List *columns)
{
	ParseState *pstate = make_parsestate(NULL);
	List *row = NIL;
	Query *query;
	ListCell *value, *column;

	/* A definition is printed by these. */
	foreach(value, pull_var_clause((Node *) expr, PVC_RECURSE_AGGREGATES))
		lfirst_node(Var, value)->varattnosyn = lfirst_node(Var, value)->varattno;
	forboth(value, null_values(columns), column, columns)
		row = append_target(row, lfirst(value), ((Column *) lfirst(column))->name);
	if (row != NIL)
		add_subquery(pstate, make_select_query(make_parsestate(NULL), row), "t");
	query = make_select_query(pstate, append_target(NIL, expr, "value"));
	query->hasTargetSRFs = expression_returns_set((Node *) expr);
	query->hasAggs = IsA(expr, Aggref);
	if (query->hasAggs)
		group_by_direct_arguments(query, (Aggref *) expr, columns);
	return query;
}

/*
 * All uses of a table share one part, so that a view that is used twice is read once.
 */
char *
add_table_part(Parts *parts, Oid relid, const List *attnums)
{
	int number = 0;
	ListCell *used;

	if (!list_member_oid(parts->relids, relid))
	{
		parts->relids = lappend_oid(parts->relids, relid);
		parts->attnums = lappend(parts->attnums, NULL);
	}
	while (list_nth_oid(parts->relids, number) != relid)
		number++;
	used = list_nth_cell(parts->attnums, number);
	lfirst(used) = bms_join(lfirst(used), position_set(attnums));
	return psprintf("$%d", number + 1);
}

/* SQL could not say which fields the NULL in the subquery's row has. */
static bool
takes_field_of_record(Node *node, void *context)
{
	const Expr *from =
		node && IsA(node, FieldSelect) ? ((FieldSelect *) node)->arg : NULL;

	if (from && IsA(from, Var) && ((const Var *) from)->vartype == RECORDOID)
		return true;
	return expression_tree_walker(node, takes_field_of_record, context);
}

static char *
qualified_list(const List *columns, const List *qualifiers, const List *positions)
{
	StringInfoData list;
	ListCell *lc;

	initStringInfo(&list);
	foreach(lc, positions)
		appendStringInfo(&list, "%s%s", foreach_current_index(lc) > 0 ? ", " : "",
						 quote_qualified_identifier(
							 qualifiers ? list_nth(qualifiers, lfirst_int(lc)) : NULL,
							 column_at(columns, lfirst_int(lc))->name));
	return list.data;
}

/* A plain column needs no part. */
char *
add_qualified_part(Parts *parts, const Expr *expr, const List *columns,
				   const List *qualifiers)
{
	List *used = position_list(expr_positions(expr));
	char *arguments = qualified_list(columns, qualifiers, used);

	CHECK_FOR_INTERRUPTS();
	if (IsA(expr, Var))
		return arguments;
	if (takes_field_of_record((Node *) expr, NULL))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot store a machine that takes a field of a set of records"),
				errhint("Put that step in a view, and have the machine read it."));
	parts->expressions =
		lappend(parts->expressions,
				expression_query(renumber_columns(expr, used),
								 columns_named_apart(columns_at(columns, used))));
	return psprintf("\"e%d\"(%s)", list_length(parts->expressions), arguments);
}

/* The columns' names must differ. */
char *
add_expression_part(Parts *parts, const Expr *expr, const List *columns)
{
	return add_qualified_part(parts, expr, columns, NIL);
}

static Node *
make_exists(Query *query)
{
	SubLink *exists = makeNode(SubLink);

	exists->subLinkType = EXISTS_SUBLINK;
	exists->subselect = (Node *) query;
	exists->location = -1;
	return (Node *) exists;
}

static ArrayExpr *
array_of(const List *queries)
{
	ArrayExpr *array = makeNode(ArrayExpr);
	ListCell *lc;

	array->array_typeid = BOOLARRAYOID;
	array->element_typeid = BOOLOID;
	array->location = -1;
	foreach(lc, queries)
		array->elements = lappend(array->elements, make_exists(lfirst(lc)));
	return array;
}

List *
parts_as_arrays(const Parts *parts)
{
	List *tables = NIL;
	ListCell *relid, *attnums;

	forboth(relid, parts->relids, attnums, parts->attnums)
		tables = lappend(tables, table_query(lfirst_oid(relid), lfirst(attnums)));
	return list_make2(array_of(tables), array_of(parts->expressions));
}

/* Only in FROM are all the names of a subquery's columns printed. */
Node *
sql_as_part(Query *sql)
{
	ParseState *pstate = make_parsestate(NULL);

	add_subquery(pstate, sql, "query");
	return make_exists(make_select_query(pstate, NIL));
}
