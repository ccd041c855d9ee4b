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
#include "parser/parse_relation.h"
#include "parser/parsetree.h"
#include "utils/builtins.h"

#include "api/api.h"
#include "api/literal.h"

SQL_FUNCTION(ds_expr_in);

/*
 * What our hook keeps for one statement.  A ParseState has room for the state
 * of one set of hooks, and that belongs to its creator.
 */
typedef struct Analysis
{
	dlist_node link;
	ParseState *root;
	PreParseColumnRefHook callers_hook;
	List *queries; /* of BoundQuery, so that a text is bound once */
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
bind_literal(ParseState *pstate, const FuncExpr *call)
{
	Analysis *analysis = find_analysis(pstate);
	char *source = TextDatumGetCString(call_literal(call)->constvalue);
	ListCell *lc;

	if (analysis == NULL)
		return bind_query(source, NIL);
	foreach(lc, analysis->queries)
		if (strcmp(((BoundQuery *) lfirst(lc))->text, source) == 0)
			return lfirst(lc);
	analysis->queries = lappend(analysis->queries, bind_query(source, NIL));
	return llast(analysis->queries);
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

/* The executor has no way to evaluate a Param of this kind, should one get there. */
static Node *
make_placeholder(const List *columns, int position)
{
	Column *column = column_at(columns, position);
	Param *param = makeNode(Param);

	param->paramkind = PARAM_SUBLINK;
	param->paramid = position + 1;
	param->paramtype = column->type;
	param->paramtypmod = column->typmod;
	param->paramcollid = column->collation;
	param->location = -1;
	return (Node *) param;
}

static Node *
placeholder_among(const List *columns, const char *first_alias, const char *name)
{
	for (int i = 0; i < list_length(columns); i++)
		if (strcmp(name, i == 0 && first_alias ? first_alias
											   : column_at(columns, i)->name) == 0)
			return make_placeholder(columns, i);
	return NULL;
}

static Node *
placeholder_in_item(ParseState *level, const RangeTblEntry *rte, const char *name)
{
	List *aliases = rte->alias ? rte->alias->colnames : NIL;
	Scope scope = scope_of(level);
	Node *found = NULL;

	for (int i = 0; i < list_length(rte->eref->colnames) && found == NULL; i++)
	{
		FuncExpr *call = call_behind(scope, rte, i + 1);
		char *alias = i < list_length(aliases) ? strVal(list_nth(aliases, i)) : NULL;

		if (call)
			found = placeholder_among(bind_literal(level, call)->columns, alias, name);
	}
	return found;
}

static Node *
answer_qualified(ParseState *pstate, const char *qualifier, const char *name,
				 int location)
{
	int levels_up;
	ParseNamespaceItem *item =
		refnameNamespaceItem(pstate, NULL, qualifier, location, &levels_up);

	if (item == NULL)
		return NULL;
	while (levels_up-- > 0)
		pstate = pstate->parentParseState;
	return placeholder_in_item(pstate, item->p_rte, name);
}

static Node *
placeholder_in_level(ParseState *level, const char *name)
{
	Node *found = NULL;
	ListCell *lc;

	foreach(lc, level->p_namespace)
	{
		ParseNamespaceItem *item = lfirst(lc);

		if (found == NULL && item->p_cols_visible &&
			(!item->p_lateral_only || level->p_lateral_active))
			found = placeholder_in_item(level, item->p_rte, name);
	}
	return found;
}

static Node *
answer_unqualified(ParseState *pstate, const char *name, int location)
{
	for (ParseState *level = pstate; level; level = level->parentParseState)
	{
		Node *found = placeholder_in_level(level, name);

		if (found || colNameToVar(level, name, true, location))
			return found;
	}
	return NULL;
}

/* It must come before the parser, which would read t.count as count(t). */
static Node *
answer_name(ParseState *pstate, ColumnRef *ref)
{
	PreParseColumnRefHook callers_hook = callers_columnref_hook(pstate);
	Node *answer = callers_hook ? callers_hook(pstate, ref) : NULL;
	Node *name = llast(ref->fields);

	if (answer || !IsA(name, String) || list_length(ref->fields) > 2)
		return answer;
	if (list_length(ref->fields) == 1)
		return answer_unqualified(pstate, strVal(name), ref->location);
	return answer_qualified(pstate, strVal(linitial(ref->fields)), strVal(name),
							ref->location);
}

/* ------------------------------------------------------ the input function */

/* The parser sets up an error callback around the input of a literal. */
static ParseState *
calling_parser(void)
{
	ErrorContextCallback *top = error_context_stack;
	ParseCallbackState sample;

	setup_parser_errposition_callback(&sample, NULL, -1);
	cancel_parser_errposition_callback(&sample);
	if (top == NULL || top->callback != sample.errcallback.callback)
		return NULL;
	return ((ParseCallbackState *) top->arg)->pstate;
}

static void
forget_analysis(void *analysis)
{
	dlist_delete(&((Analysis *) analysis)->link);
}

static void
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
}

Datum
ds_expr_in(PG_FUNCTION_ARGS)
{
	ParseState *pstate = calling_parser();

	if (pstate && pstate->p_expr_kind == EXPR_KIND_FROM_FUNCTION &&
		find_analysis(pstate) == NULL)
		join_analysis(pstate);
	PG_RETURN_TEXT_P(cstring_to_text(PG_GETARG_CSTRING(0)));
}
