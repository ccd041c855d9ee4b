/*
 * literal.c
 *	  The input function of ds_expr, and the first analysis (see literal.h).
 *
 * The input function only copies its text.  But if the parser called it, it
 * leaves a hook behind, which answers the name of a column that ds_eval will
 * have with a placeholder of that column's type.  The second analysis throws
 * the placeholders away, and is the judge of what the names really mean.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "lib/ilist.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"

#include "api/api.h"
#include "api/calls.h"
#include "api/literal.h"

SQL_FUNCTION(ds_expr_in);

/* One that the input function has been given. */
typedef struct Literal
{
	int location;
	List *with_names; /* of String */
} Literal;

/*
 * What our hook keeps for one statement.  A ParseState has room for the state
 * of one set of hooks, and that belongs to its creator.
 */
typedef struct Analysis
{
	dlist_node link;
	ParseState *root;
	PreParseColumnRefHook callers_hook;
	List *literals;
	List *queries;	  /* of BoundQuery, so that a text is bound once */
	List *with_names; /* for each, those that it was bound under */
	MemoryContextCallback forget;
} Analysis;

/* Where a Var can point. */
typedef struct Scope
{
	List *rtable;
	List *ctes; /* the innermost first */
} Scope;

/* The latest first, since the address of a freed ParseState may come again. */
static dlist_head analyses = DLIST_STATIC_INIT(analyses);

static Node *answer_name(ParseState *pstate, ColumnRef *ref);
static FuncExpr *call_behind(Scope scope, const RangeTblEntry *rte, int attnum);

static ParseState *
root_of(ParseState *pstate)
{
	while (pstate->parentParseState)
		pstate = pstate->parentParseState;
	return pstate;
}

static Analysis *
find_analysis(ParseState *pstate)
{
	dlist_iter iter;

	if (pstate->p_pre_columnref_hook != answer_name)
		return NULL;
	dlist_foreach(iter, &analyses)
	{
		Analysis *analysis = dlist_container(Analysis, link, iter.cur);

		if (analysis->root == root_of(pstate))
			return analysis;
	}
	elog(ERROR, "lost track of a statement's first analysis");
}

PreParseColumnRefHook
callers_columnref_hook(ParseState *pstate)
{
	Analysis *analysis = find_analysis(pstate);

	return analysis ? analysis->callers_hook : pstate->p_pre_columnref_hook;
}

BoundQuery *
bind_literal(ParseState *pstate, const FuncExpr *call, List *with_names)
{
	Analysis *analysis = find_analysis(pstate);
	QueryText source = {TextDatumGetCString(call_literal(call)->constvalue),
					  .with_names = with_names};
	ListCell *query, *names;

	if (analysis == NULL)
		return bind_query(&source);
	forboth(query, analysis->queries, names, analysis->with_names)
		if (strcmp(((BoundQuery *) lfirst(query))->text, source.text) == 0 &&
			list_difference(with_names, lfirst(names)) == NIL)
			return lfirst(query);
	analysis->queries = lappend(analysis->queries, bind_query(&source));
	analysis->with_names = lappend(analysis->with_names, with_names);
	return llast(analysis->queries);
}

/* What the parser could see when it read the call's literal. */
static List *
with_names_at(ParseState *pstate, const FuncExpr *call)
{
	ListCell *lc;

	foreach(lc, find_analysis(pstate)->literals)
		if (((Literal *) lfirst(lc))->location == call_literal(call)->location)
			return ((Literal *) lfirst(lc))->with_names;
	return NIL;
}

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
	columns =
		bind_literal(sight.level, call, with_names_at(sight.level, call))->columns;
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

/* Is the name a whole item of the ORDER BY of a SELECT DISTINCT *, or of a set
 * operation? */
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

/* t.name, t.* or just t */
static Node *
answer_qualified(ParseState *pstate, const ColumnRef *ref)
{
	int levels_up;
	ParseNamespaceItem *item = refnameNamespaceItem(
		pstate, NULL, strVal(linitial(ref->fields)), ref->location, &levels_up);

	if (item == NULL)
		return NULL;
	if (list_length(ref->fields) == 2 && IsA(lsecond(ref->fields), String))
		return answer_column(make_sight(pstate, item, levels_up), ref);
	return answer_row(make_sight(pstate, item, levels_up));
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

/* It must come before the parser, which would read t.count as count(t). */
static Node *
answer_name(ParseState *pstate, ColumnRef *ref)
{
	PreParseColumnRefHook callers_hook = callers_columnref_hook(pstate);
	Node *answer = callers_hook ? callers_hook(pstate, ref) : NULL;

	if (answer || !IsA(linitial(ref->fields), String) || list_length(ref->fields) > 2)
		return answer;
	return list_length(ref->fields) == 1 ? answer_unqualified(pstate, ref)
										 : answer_qualified(pstate, ref);
}

/* ------------------------------------------------------ the input function */

/* The parser sets up an error callback around the input of a literal. */
static const ParseCallbackState *
calling_parser(void)
{
	ErrorContextCallback *top = error_context_stack;
	ParseCallbackState sample;

	setup_parser_errposition_callback(&sample, NULL, -1);
	cancel_parser_errposition_callback(&sample);
	if (top == NULL || top->callback != sample.errcallback.callback)
		return NULL;
	return top->arg;
}

static void
forget_analysis(void *analysis)
{
	dlist_delete(&((Analysis *) analysis)->link);
}

static Analysis *
join_analysis(ParseState *pstate)
{
	Analysis *analysis = palloc0(sizeof(Analysis));

	analysis->root = root_of(pstate);
	analysis->callers_hook = pstate->p_pre_columnref_hook;
	analysis->forget.func = forget_analysis;
	analysis->forget.arg = analysis;
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &analysis->forget);
	dlist_push_head(&analyses, &analysis->link);
	for (; pstate; pstate = pstate->parentParseState)
		pstate->p_pre_columnref_hook = answer_name;
	return analysis;
}

static void
note_literal(ParseState *pstate, int location)
{
	Analysis *analysis =
		find_analysis(pstate) ? find_analysis(pstate) : join_analysis(pstate);
	Literal *literal = palloc0(sizeof(Literal));
	ListCell *lc;

	literal->location = location;
	foreach(lc, scope_of(pstate).ctes)
		literal->with_names = lappend(
			literal->with_names, makeString(lfirst_node(CommonTableExpr, lc)->ctename));
	analysis->literals = lappend(analysis->literals, literal);
}

Datum
ds_expr_in(PG_FUNCTION_ARGS)
{
	const ParseCallbackState *parser = calling_parser();

	if (parser && parser->pstate &&
		parser->pstate->p_expr_kind == EXPR_KIND_FROM_FUNCTION)
		note_literal(parser->pstate, parser->location);
	PG_RETURN_TEXT_P(cstring_to_text(PG_GETARG_CSTRING(0)));
}
