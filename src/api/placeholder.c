/*
 * placeholder.c
 *	  Answers the names of the columns that ds_eval will have, in the first analysis.
 *
 * A placeholder has the column's type.  The second analysis throws it away, and is the
 * judge of what the name really means.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"

#include "api/api.h"
#include "api/calls.h"
#include "api/literal.h"

/* Where a Var can point. */
typedef struct Scope
{
	List *rtable;
	List *ctes; /* the innermost first */
} Scope;

static FuncExpr *call_behind(Scope scope, const RangeTblEntry *rte, int attnum);

/* ---------------------- from a column to the call whose columns it stands for */

static FuncExpr *
call_behind_expr(Scope scope, const Node *expr)
{
	const Var *var = (const Var *) expr;

	if (expr == NULL || !IsA(expr, Var) || var->vartype != JSONBOID ||
		var->varlevelsup > 0 || var->varattno < 1)
		return NULL;
	return call_behind(scope, rt_fetch(var->varno, scope.rtable), var->varattno);
}

static FuncExpr *
call_behind_query(const Query *query, List *ctes, int attnum)
{
	Scope scope = {query->rtable, list_concat_copy(query->cteList, ctes)};
	List *targets =
		query->commandType == CMD_SELECT ? query->targetList : query->returningList;
	TargetEntry *target = get_tle_by_resno(targets, (AttrNumber) attnum);

	return target ? call_behind_expr(scope, (Node *) target->expr) : NULL;
}

static FuncExpr *
call_behind_cte(List *ctes, const char *name, int attnum)
{
	ListCell *lc;

	foreach(lc, ctes)
	{
		CommonTableExpr *cte = lfirst(lc);

		if (strcmp(cte->ctename, name) == 0 && IsA(cte->ctequery, Query))
			return call_behind_query((Query *) cte->ctequery,
									 list_delete_ptr(list_copy(ctes), cte), attnum);
	}
	return NULL;
}

static FuncExpr *
call_among(const List *functions, int attnum)
{
	ListCell *lc;

	foreach(lc, functions)
	{
		RangeTblFunction *function = lfirst(lc);

		attnum -= function->funccolcount;
		if (attnum == 0 && is_literal_eval(function->funcexpr))
			return (FuncExpr *) function->funcexpr;
	}
	return NULL;
}

/* Each SELECT * on the way up has passed on the call's one jsonb column. */
static FuncExpr *
call_behind(Scope scope, const RangeTblEntry *rte, int attnum)
{
	check_stack_depth();
	switch (rte->rtekind)
	{
		case RTE_FUNCTION:
			return call_among(rte->functions, attnum);
		case RTE_SUBQUERY:
			return call_behind_query(rte->subquery, scope.ctes, attnum);
		case RTE_CTE:
			return call_behind_cte(scope.ctes, rte->ctename, attnum);
		case RTE_JOIN:
			return call_behind_expr(scope, list_nth(rte->joinaliasvars, attnum - 1));
		default:
			return NULL;
	}
}

/* ------------------------------------------------------------------- names */

static Scope
scope_of(const ParseState *pstate)
{
	Scope scope = {pstate->p_rtable, NIL};

	for (; pstate; pstate = pstate->parentParseState)
		scope.ctes = list_concat(scope.ctes, pstate->p_ctenamespace);
	return scope;
}

/* A FROM item, as a name at some depth of subqueries below it sees it. */
typedef struct Sight
{
	ParseState *pstate; /* of the name */
	ParseState *level;	/* of the item */
	int levels_up;
	ParseNamespaceItem *item;
} Sight;

static Sight
make_sight(ParseState *pstate, ParseNamespaceItem *item, int levels_up)
{
	Sight sight = {pstate, pstate, levels_up, item};

	while (levels_up-- > 0)
		sight.level = sight.level->parentParseState;
	return sight;
}

static FuncExpr *
call_at(Sight sight, int position)
{
	return call_behind(scope_of(sight.level), sight.item->p_rte, position + 1);
}

/* An entry that no FROM clause lists, with the columns that the call will have. */
static int
placeholder_entry(Sight sight, const FuncExpr *call, const List *columns)
{
	List *mark = list_make1(list_make1((void *) call_literal(call)));
	RangeTblEntry *entry;
	ListCell *lc;

	foreach(lc, sight.level->p_rtable)
		if (lfirst_node(RangeTblEntry, lc)->rtekind == RTE_VALUES &&
			linitial(linitial(lfirst_node(RangeTblEntry, lc)->values_lists)) ==
				call_literal(call))
			return foreach_current_index(lc) + 1;
	entry = makeNode(RangeTblEntry);
	entry->rtekind = RTE_VALUES;
	entry->values_lists = mark;
	entry->eref = makeAlias(sight.item->p_names->aliasname, NIL);
	foreach(lc, columns)
		entry->eref->colnames =
			lappend(entry->eref->colnames, makeString(((Column *) lfirst(lc))->name));
	sight.level->p_rtable = lappend(sight.level->p_rtable, entry);
	return list_length(sight.level->p_rtable);
}

/*
 * Adds the placeholders for one column of the item, and their names, if it stands for a
 * call's.  They are Vars, since an aggregate belongs to the level of its Vars.
 */
static bool
add_placeholders(Sight sight, int position, RowExpr *row)
{
	const FuncExpr *call = call_at(sight, position);
	const Alias *alias = sight.item->p_rte->alias;
	List *columns;
	ListCell *lc;

	if (call == NULL)
		return false;
	columns = bind_seen_literal(sight.level, call)->columns;
	foreach(lc, all_vars(columns))
	{
		Var *var = lfirst(lc);
		bool renamed =
			var_position(var) == 0 && alias && position < list_length(alias->colnames);

		row->colnames =
			lappend(row->colnames,
					renamed ? list_nth(alias->colnames, position)
							: makeString(column_at(columns, var_position(var))->name));
		var->varno = placeholder_entry(sight, call, columns);
		var->varnosyn = var->varno;
		var->varlevelsup = sight.levels_up;
		row->args = lappend(row->args, var);
	}
	return true;
}

static bool
selects_star(const SelectStmt *select)
{
	ListCell *lc;

	foreach(lc, select->targetList)
	{
		const ColumnRef *ref = (const ColumnRef *) lfirst_node(ResTarget, lc)->val;

		if (IsA(ref, ColumnRef) && IsA(linitial(ref->fields), A_Star))
			return true;
	}
	return false;
}

/*
 * Is the name a whole item of the ORDER BY of a SELECT DISTINCT *, or of a set
 * operation?
 */
static bool
sorts_the_star(Node *node, const ColumnRef *ref)
{
	const SelectStmt *select = (const SelectStmt *) node;
	ListCell *lc;

	if (node == NULL)
		return false;
	foreach(lc, IsA(node, SelectStmt) ? select->sortClause : NIL)
	{
		const Node *item = lfirst_node(SortBy, lc)->node;

		if (IsA(item, ColumnRef) &&
			((const ColumnRef *) item)->location == ref->location)
			return select->op != SETOP_NONE ||
				   (select->distinctClause &&
					linitial(select->distinctClause) == NULL && selects_star(select));
	}
	return raw_expression_tree_walker(node, sorts_the_star, (void *) ref);
}

/* Such an item must be in the select list, which has the one jsonb column instead. */
static bool
must_be_selected(Sight sight, int position, const ColumnRef *ref)
{
	return sight.pstate->p_expr_kind == EXPR_KIND_ORDER_BY && sight.levels_up == 0 &&
		   sorts_the_star(parse_statement_again(sight.pstate, NULL,
												call_at(sight, position)->location)
							  .query,
						  ref);
}

/* The placeholder for a column of the item, or NULL. */
static Node *
answer_column(Sight sight, const ColumnRef *ref)
{
	for (int i = 0; i < list_length(sight.item->p_names->colnames); i++)
	{
		RowExpr row = {.args = NIL};
		ListCell *name, *placeholder;

		add_placeholders(sight, i, &row);
		forboth(name, row.colnames, placeholder, row.args)
			if (equal(lfirst(name), llast(ref->fields)))
				return must_be_selected(sight, i, ref)
						   ? list_nth(item_vars(sight.pstate, sight.item, 0), i)
						   : lfirst(placeholder);
	}
	return NULL;
}

/* The item's whole row, if it has a call's columns.  Otherwise NULL. */
static Node *
answer_row(Sight sight)
{
	RowExpr *row = makeNode(RowExpr);
	bool any = false;

	for (int i = 0; i < list_length(sight.item->p_names->colnames); i++)
		any |= call_at(sight, i) != NULL;
	if (!any)
		return NULL;
	for (int i = 0; i < list_length(sight.item->p_names->colnames); i++)
		if (!add_placeholders(sight, i, row))
		{
			row->args = lappend(
				row->args,
				list_nth(item_vars(sight.pstate, sight.item, sight.levels_up), i));
			row->colnames =
				lappend(row->colnames, list_nth(sight.item->p_names->colnames, i));
		}
	row->row_typeid = RECORDOID;
	row->row_format = COERCE_IMPLICIT_CAST;
	row->location = -1;
	return (Node *) row;
}

/* The parser expands a whole-row Var into plain Vars, if its entry has an item. */
static void
add_hidden_item(ParseState *pstate, int index, const List *vars)
{
	ParseNamespaceItem *item = palloc0(sizeof(ParseNamespaceItem));
	ListCell *lc;

	item->p_rte = rt_fetch(index, pstate->p_rtable);
	item->p_names = item->p_rte->eref;
	item->p_rtindex = index;
	item->p_nscolumns = palloc0(sizeof(ParseNamespaceColumn) * list_length(vars));
	foreach(lc, vars)
	{
		const Var *var = lfirst(lc);

		item->p_nscolumns[foreach_current_index(lc)] =
			(ParseNamespaceColumn){.p_varno = index,
								   .p_varattno = var->varattno,
								   .p_vartype = var->vartype,
								   .p_vartypmod = var->vartypmod,
								   .p_varcollid = var->varcollid,
								   .p_varnosyn = index,
								   .p_varattnosyn = var->varattno};
	}
	pstate->p_namespace = lappend(pstate->p_namespace, item);
}

/* t.* in a select list must give the very placeholders that t.name does. */
static Node *
answer_star(Sight sight)
{
	RowExpr *row = (RowExpr *) answer_row(sight);
	int index;

	if (row == NULL || row->args == NIL || sight.levels_up > 0 ||
		sight.pstate->p_expr_kind != EXPR_KIND_NONE ||
		list_length(sight.item->p_names->colnames) > 1)
		return (Node *) row;
	index = linitial_node(Var, row->args)->varno;
	add_hidden_item(sight.pstate, index, row->args);
	rt_fetch(index, sight.pstate->p_rtable)->eref->colnames = row->colnames;
	return (Node *) makeVar(index, InvalidAttrNumber, RECORDOID, -1, InvalidOid, 0);
}

/* t.name, t.* or just t */
static Node *
answer_qualified(ParseState *pstate, const ColumnRef *ref)
{
	int levels_up;
	ParseNamespaceItem *item = refnameNamespaceItem(
		pstate, NULL, strVal(linitial(ref->fields)), ref->location, &levels_up);

	if (item == NULL)
		return NULL;
	if (list_length(ref->fields) == 1)
		return answer_row(make_sight(pstate, item, levels_up));
	if (IsA(lsecond(ref->fields), A_Star))
		return answer_star(make_sight(pstate, item, levels_up));
	return answer_column(make_sight(pstate, item, levels_up), ref);
}

static Node *
answer_in_level(ParseState *pstate, int levels_up, const ColumnRef *ref)
{
	ParseState *level = make_sight(pstate, NULL, levels_up).level;
	Node *found = NULL;
	ListCell *lc;

	foreach(lc, level->p_namespace)
	{
		ParseNamespaceItem *item = lfirst(lc);

		if (found == NULL && item->p_cols_visible &&
			(!item->p_lateral_only || level->p_lateral_active))
			found = answer_column(make_sight(pstate, item, levels_up), ref);
	}
	return found;
}

/* The one jsonb column has its item's name, but that is to mean the whole row. */
static Node *
answer_unqualified(ParseState *pstate, const ColumnRef *ref)
{
	int levels_up = 0;

	for (ParseState *level = pstate; level; level = level->parentParseState)
	{
		Node *found = answer_in_level(pstate, levels_up++, ref);
		Node *own = found ? NULL
						  : colNameToVar(level, strVal(linitial(ref->fields)), true,
										 ref->location);

		if (found || (own && !call_behind_expr(scope_of(level), own)))
			return found;
	}
	return answer_qualified(pstate, ref);
}

/* NULL if the name is none of those. */
Node *
placeholder_for(ParseState *pstate, const ColumnRef *ref)
{
	if (!IsA(linitial(ref->fields), String) || list_length(ref->fields) > 2)
		return NULL;
	return list_length(ref->fields) == 1 ? answer_unqualified(pstate, ref)
										 : answer_qualified(pstate, ref);
}
