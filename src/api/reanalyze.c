/*
 * reanalyze.c
 *	  The second analysis (see literal.h): edits the calls in the raw statement.
 *
 * ds_eval('q', values) becomes ds_rows('q', values) AS (columns), and an untyped value
 * of any call gets a cast.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "commands/defrem.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/analyze.h"
#include "parser/parse_param.h"
#include "utils/lsyscache.h"

#include "api/api.h"
#include "api/calls.h"
#include "api/literal.h"

typedef struct Edit
{
	ParseState *pstate; /* of the first analysis */
	List *calls;		/* of Call: those in it that are to be edited */
} Edit;

static post_parse_analyze_hook_type next_analyze_hook;

/* ------------------------------------------------------------ one call */

static Node *
raw_cast(void *value, Oid type)
{
	TypeCast *cast = makeNode(TypeCast);

	cast->arg = value;
	cast->typeName = makeTypeNameFromOid(type, -1);
	cast->location = -1;
	return (Node *) cast;
}

/* With an argument of just that type, no function of another signature is chosen. */
static void
call_ds_rows(FuncCall *raw, const FuncExpr *call, const Binding *binding)
{
	char *schema = get_namespace_name(get_func_namespace(call->funcid));
	A_Const *text = makeNode(A_Const);

	text->val.sval = *makeString(pstrdup(binding->text.text));
	text->location = call_literal(call)->location;
	raw->funcname = list_make2(makeString(schema), makeString("ds_rows"));
	linitial(raw->args) = raw_cast(text, call_literal(call)->consttype);
}

static void
cast_untyped_values(FuncCall *raw, const Binding *binding)
{
	for (int i = 0; i < list_length(binding->given); i++)
	{
		ListCell *value = list_nth_cell(raw->args, i + 1);

		if (is_untyped(list_nth(binding->given, i)))
			lfirst(value) =
				raw_cast(lfirst(value), exprType(list_nth(binding->text.arguments, i)));
	}
}

static List *
column_definitions(const List *columns)
{
	List *definitions = NIL;
	ListCell *lc;

	foreach(lc, declarable_columns(columns))
	{
		Column *column = lfirst(lc);

		definitions =
			lappend(definitions, makeColumnDef(column->name, column->type,
											   column->typmod, column->collation));
	}
	return definitions;
}

/* Names may repeat in an alias, though not among the definitions. */
static void
name_columns(RangeFunction *range, const List *columns)
{
	ListCell *lc;

	if (range->alias == NULL)
		range->alias = makeAlias("ds_eval", NIL);
	if (list_length(range->functions) > 1)
		return;
	foreach(lc, columns)
		if (foreach_current_index(lc) == list_length(range->alias->colnames))
			range->alias->colnames = lappend(range->alias->colnames,
											 makeString(((Column *) lfirst(lc))->name));
}

/* (SELECT FROM range), which hides the one column that had to be declared. */
static Node *
without_columns(RangeFunction *range)
{
	RangeSubselect *subquery = makeNode(RangeSubselect);
	SelectStmt *select = makeNode(SelectStmt);

	if (range->ordinality || list_length(range->functions) > 1)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a query without columns cannot be used with ROWS FROM or WITH "
					   "ORDINALITY"),
				errhint("Call ds_holds."));
	select->fromClause = list_make1(range);
	subquery->lateral = true;
	subquery->subquery = (Node *) select;
	subquery->alias = range->alias;
	return (Node *) subquery;
}

static const Call *
first_call_at(const Edit *edit, int location)
{
	ListCell *lc;

	foreach(lc, edit->calls)
		if (((Call *) lfirst(lc))->expr->location == location)
			return lfirst(lc);
	return NULL;
}

static const Binding *
binding_of(const Edit *edit, const Call *call)
{
	return bind_literal(edit->pstate, call->expr, call->with_names);
}

/* function is the call and its column definitions.  Returns the FROM item. */
static Node *
edit_call(const Edit *edit, RangeFunction *range, List *function)
{
	FuncCall *raw = linitial(function);
	const Call *call = IsA(raw, FuncCall) ? first_call_at(edit, raw->location) : NULL;
	BoundQuery *query;

	if (call == NULL || !has_own_columns(call))
		return (Node *) range;
	check_execute_privilege(call->expr->funcid);
	query = binding_of(edit, call)->query;
	call_ds_rows(raw, call->expr, binding_of(edit, call));
	lsecond(function) = column_definitions(query->columns);
	name_columns(range, query->columns);
	return query->columns == NIL ? without_columns(range) : (Node *) range;
}

static Node *
edit_item(const Edit *edit, Node *item)
{
	RangeFunction *range = (RangeFunction *) item;
	ListCell *lc;

	if (item && IsA(item, RangeFunction))
		foreach(lc, range->functions)
			item = edit_call(edit, range, lfirst(lc));
	return item;
}

static void
edit_values(const Edit *edit, FuncCall *raw)
{
	const Call *call = first_call_at(edit, raw->location);

	if (call != NULL && has_untyped_values(call))
		cast_untyped_values(raw, binding_of(edit, call));
}

/* Children first, so that no call is met again inside its own replacement. */
static bool
edit_tree(Node *node, Edit *edit)
{
	ListCell *lc;

	if (node == NULL)
		return false;
	raw_expression_tree_walker(node, edit_tree, edit);
	if (IsA(node, FuncCall))
		edit_values(edit, (FuncCall *) node);
	else if (IsA(node, List))
		foreach(lc, (List *) node)
			lfirst(lc) = edit_item(edit, lfirst(lc));
	else if (IsA(node, JoinExpr))
	{
		((JoinExpr *) node)->larg = edit_item(edit, ((JoinExpr *) node)->larg);
		((JoinExpr *) node)->rarg = edit_item(edit, ((JoinExpr *) node)->rarg);
	}
	else if (IsA(node, MergeStmt))
		((MergeStmt *) node)->sourceRelation =
			edit_item(edit, ((MergeStmt *) node)->sourceRelation);
	return false;
}

/* ------------------------------------------------- what the columns rest on */

static Node *
cast_by_text(void *value, Oid type)
{
	CoerceViaIO *cast = makeNode(CoerceViaIO);

	cast->arg = value;
	cast->resulttype = type;
	cast->coerceformat = COERCE_EXPLICIT_CAST;
	cast->location = -1;
	return (Node *) cast;
}

/*
 * COALESCE(query, table, ..., function(), ...) is the query, once the planner has
 * folded it.  But it has a prepared statement analysed again when one of those changes,
 * and so follow the columns.
 */
static Node *
with_dependencies(Node *literal, const BoundQuery *query)
{
	CoalesceExpr *first = makeNode(CoalesceExpr);
	Oid type = exprType(literal);
	ListCell *lc;

	first->coalescetype = type;
	first->args = list_make1(literal);
	first->location = -1;
	foreach(lc, query->relids)
		first->args = lappend(
			first->args,
			cast_by_text(makeConst(REGCLASSOID, -1, InvalidOid, sizeof(Oid),
								   ObjectIdGetDatum(lfirst_oid(lc)), false, true),
						 type));
	foreach(lc, user_functions(query))
		first->args =
			lappend(first->args, makeFuncExpr(lfirst_oid(lc), type, NIL, InvalidOid,
											  InvalidOid, COERCE_EXPLICIT_CALL));
	return (Node *) first;
}

static void
add_dependencies(const Edit *edit, Node *second)
{
	ListCell *lc;

	foreach(lc, find_calls(second))
	{
		FuncExpr *call = ((Call *) lfirst(lc))->expr;
		const Call *first = first_call_at(edit, call->location);

		if (first != NULL)
			linitial(call->args) =
				with_dependencies(linitial(call->args), binding_of(edit, first)->query);
	}
}

/* ---------------------------------------------------------------- the hook */

/* EXPLAIN (GENERIC_PLAN) has left hooks behind whose state was on its stack. */
static bool
makes_own_parameters(const ParseState *first, const Node *statement)
{
	ParseState sample = {0};
	Oid *types = NULL;
	int ntypes = 0;
	ListCell *lc;

	setup_parse_variable_parameters(&sample, &types, &ntypes);
	if (!IsA(statement, ExplainStmt) ||
		first->p_paramref_hook != sample.p_paramref_hook)
		return false;
	foreach(lc, ((const ExplainStmt *) statement)->options)
		if (strcmp(lfirst_node(DefElem, lc)->defname, "generic_plan") == 0 &&
			defGetBoolean(lfirst(lc)))
			return true;
	return false;
}

/* Overwrites query, since the hook's caller holds that very node. */
static void
analyse_again(ParseState *first, Node *statement, Query *query)
{
	ParseState *pstate = make_parsestate(NULL);
	RawStmt raw = {T_RawStmt, statement, query->stmt_location, query->stmt_len};
	Query *second;

	pstate->p_sourcetext = first->p_sourcetext;
	pstate->p_queryEnv = first->p_queryEnv;
	pstate->p_pre_columnref_hook = callers_columnref_hook(first);
	if (!makes_own_parameters(first, statement))
	{
		pstate->p_post_columnref_hook = first->p_post_columnref_hook;
		pstate->p_paramref_hook = first->p_paramref_hook;
		pstate->p_coerce_param_hook = first->p_coerce_param_hook;
		pstate->p_ref_hook_state = first->p_ref_hook_state;
	}
	second = transformTopLevelStmt(pstate, &raw);
	free_parsestate(pstate);
	second->queryId = query->queryId;
	*query = *second;
}

/* CREATE MATERIALIZED VIEW has a second copy of its query, for the rule. */
static Node *
copy_for_rule(const Query *query)
{
	const Node *command = query->utilityStmt;

	if (command && IsA(command, ExplainStmt))
		return copy_for_rule(castNode(Query, ((const ExplainStmt *) command)->query));
	if (command && IsA(command, CreateTableAsStmt))
		return (Node *) ((const CreateTableAsStmt *) command)->into->viewQuery;
	return NULL;
}

/* A function with just the values' types would be chosen before a variadic one. */
static void
refuse_overloads(const Edit *edit, Node *second)
{
	Edit ours = {edit->pstate, find_calls(second)};
	ListCell *lc;

	foreach(lc, edit->calls)
	{
		const FuncExpr *call = ((Call *) lfirst(lc))->expr;

		if (is_variadic_call(call) && first_call_at(&ours, call->location) == NULL)
			ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_FUNCTION),
					errmsg("another function in dsquery's schema hides one of its own"),
					errhint("Look for an overload of ds_rows, ds_eval or ds_holds."),
					parser_errposition(edit->pstate, call->location));
	}
}

static void
rewrite_calls(ParseState *pstate, Query *query, const List *calls)
{
	Edit edit = {pstate};
	RawStatement raw = parse_statement_again(
		pstate, query, ((Call *) linitial(calls))->expr->location);
	ListCell *lc;

	foreach(lc, calls)
		if (has_own_columns(lfirst(lc)) || has_untyped_values(lfirst(lc)))
			edit.calls = lappend(edit.calls, lfirst(lc));
	if (edit.calls != NIL && raw.query != NULL)
	{
		edit_tree(raw.query, &edit);
		analyse_again(pstate, raw.analysed, query);
		refuse_overloads(&edit, innermost_query(query));
		add_dependencies(&edit, innermost_query(query));
		add_dependencies(&edit, copy_for_rule(query));
	}

	/* Now, so that PostgreSQL sees a temporary table before it makes the view. */
	if (raw.is_view)
	{
		bind_stored_calls(innermost_query(query), true);
		bind_stored_calls(copy_for_rule(query), true);
	}
	calls = find_calls(innermost_query(query));
	refuse_literal_evals(calls);
	if (!raw.is_view)
		give_scopes(calls, pstate->p_queryEnv);
}

static void
after_analysis(ParseState *pstate, Query *query, JumbleState *jumble)
{
	List *calls = find_calls(innermost_query(query));

	if (calls != NIL)
		rewrite_calls(pstate, query, calls);
	settle_with_queries(innermost_query(query), NULL);
	if (next_analyze_hook)
		next_analyze_hook(pstate, query, jumble);
}

void
install_second_analysis(void)
{
	next_analyze_hook = post_parse_analyze_hook;
	post_parse_analyze_hook = after_analysis;
}
