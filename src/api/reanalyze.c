/*
 * reanalyze.c
 *	  The second analysis (see literal.h): edits the calls in the raw statement.
 *
 * ds_eval('q') becomes ds_rows('q') AS (columns).  In a view, either function
 * becomes ds_rows('q, bound', tables) AS (columns), which is what dumps hold.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/analyze.h"
#include "parser/parser.h"
#include "plpgsql.h"
#include "tcop/utility.h"
#include "utils/lsyscache.h"

#include "api/api.h"
#include "api/literal.h"
#include "bind/print.h"
#include "show/show.h"

typedef struct Edit
{
	ParseState *pstate; /* of the first analysis */
	List *calls;		/* of FuncExpr: what that found */
	bool stored;		/* is the statement a view's definition? */
} Edit;

static post_parse_analyze_hook_type next_analyze_hook;

/* ------------------------------------------------------ the raw statement */

/* PL/pgSQL's expressions and assignments have grammars of their own. */
static RawParseMode
parse_mode(ParseState *pstate)
{
	PreParseColumnRefHook hook = callers_columnref_hook(pstate);
	ParseState sample = {0};
	void (*setup)(ParseState *, PLpgSQL_expr *);

	if (hook == NULL)
		return RAW_PARSE_DEFAULT;
	setup =
		load_external_function("$libdir/plpgsql", "plpgsql_parser_setup", true, NULL);
	setup(&sample, NULL);
	return hook == sample.p_pre_columnref_hook
			   ? ((PLpgSQL_expr *) pstate->p_ref_hook_state)->parseMode
			   : RAW_PARSE_DEFAULT;
}

static Node *
statement_around(ParseState *pstate, int location)
{
	Node *statement = NULL;
	ListCell *lc;

	foreach(lc, raw_parser(pstate->p_sourcetext, parse_mode(pstate)))
		if (lfirst_node(RawStmt, lc)->stmt_location <= location)
			statement = lfirst_node(RawStmt, lc)->stmt;
	return statement;
}

static bool
has_call_at(Node *node, int *location)
{
	if (node == NULL)
		return false;
	if (IsA(node, FuncCall) && ((FuncCall *) node)->location == *location)
		return true;
	return raw_expression_tree_walker(node, has_call_at, location);
}

static Node *
view_around(const List *elements, int location)
{
	ListCell *lc;

	foreach(lc, elements)
		if (IsA(lfirst(lc), ViewStmt) &&
			has_call_at(lfirst_node(ViewStmt, lc)->query, &location))
			return lfirst(lc);
	return NULL;
}

/* These commands have their query analysed on its own, when they run. */
static Node *
analysed_part(Node *statement, int location, bool *stored)
{
	if (statement && IsA(statement, CreateSchemaStmt))
		statement = view_around(((CreateSchemaStmt *) statement)->schemaElts, location);
	switch (statement ? nodeTag(statement) : T_Invalid)
	{
		case T_ViewStmt:
			*stored = true;
			return ((ViewStmt *) statement)->query;
		case T_CopyStmt:
			return ((CopyStmt *) statement)->query;
		case T_PrepareStmt:
			return ((PrepareStmt *) statement)->query;
		default:
			return statement;
	}
}

/* These are analysed with their query.  NULL for a statement that we do not know. */
static Node *
query_part(Node *statement, bool *stored)
{
	switch (statement ? nodeTag(statement) : T_Invalid)
	{
		case T_ExplainStmt:
			return query_part(((ExplainStmt *) statement)->query, stored);
		case T_DeclareCursorStmt:
			return ((DeclareCursorStmt *) statement)->query;
		case T_CreateTableAsStmt:
			*stored = ((CreateTableAsStmt *) statement)->objtype == OBJECT_MATVIEW;
			return query_part(((CreateTableAsStmt *) statement)->query, stored);
		case T_SelectStmt:
		case T_InsertStmt:
		case T_UpdateStmt:
		case T_DeleteStmt:
		case T_MergeStmt:
		case T_PLAssignStmt:
			return statement;
		default:
			return NULL;
	}
}

/* ------------------------------------------------------------ one call */

static Node *
raw_cast(Node *value, Oid type)
{
	TypeCast *cast = makeNode(TypeCast);

	cast->arg = value;
	cast->typeName = makeTypeNameFromOid(type, -1);
	cast->location = -1;
	return (Node *) cast;
}

/* A NULL if there is no text. */
static Node *
raw_constant(const char *input, Oid type)
{
	A_Const *constant = makeNode(A_Const);

	if (input)
		constant->val.sval = *makeString(pstrdup(input));
	constant->isnull = input == NULL;
	constant->location = -1;
	return raw_cast((Node *) constant, type);
}

static Node *
raw_object(Oid object, Oid type)
{
	return raw_constant(psprintf("%u", object), type);
}

/*
 * COALESCE(query, table, ...) is the query, once the planner has folded it.  But
 * it makes a prepared statement depend on the tables, and so follow their columns.
 */
static List *
transient_arguments(const BoundQuery *query, Oid query_type)
{
	CoalesceExpr *first = makeNode(CoalesceExpr);
	ListCell *lc;

	first->args = list_make1(raw_constant(query->text, TEXTOID));
	first->location = -1;
	foreach(lc, query->relids)
		first->args = lappend(
			first->args, raw_cast(raw_object(lfirst_oid(lc), REGCLASSOID), TEXTOID));
	return list_make1(raw_cast((Node *) first, query_type));
}

static char *
stored_form(const BoundQuery *query)
{
	int level = fix_stored_settings();
	char *stored = query->written ? show_numbered_machine(query->written, query->relids)
								  : stored_text(query);

	AtEOXact_GUC(true, level);
	return stored;
}

static List *
stored_arguments(const BoundQuery *query, Oid query_type)
{
	char *stored = stored_form(query);
	List *args = list_make1(raw_constant(stored, query_type));
	ListCell *lc;

	/* If it does not read back, say so now. */
	bind_stored_query(stored, query->relids);
	foreach(lc, query->relids)
		args = lappend(args, raw_object(lfirst_oid(lc), REGCLASSOID));
	foreach(lc, stored_objects(query))
		args = lappend(args,
					   raw_object(DatumGetObjectId(lfirst_node(Const, lc)->constvalue),
								  lfirst_node(Const, lc)->consttype));
	if (list_length(args) == 1)
		args = lappend(args, raw_constant(NULL, REGCLASSOID));
	if (list_length(args) > FUNC_MAX_ARGS)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a query in a view can name at most %d tables and other objects",
					   FUNC_MAX_ARGS - 1),
				errhint("Make views of its parts."));
	return args;
}

static void
call_ds_rows(FuncCall *raw, const FuncExpr *call, const BoundQuery *query, bool stored)
{
	char *schema = get_namespace_name(get_func_namespace(call->funcid));
	Oid type = call_literal(call)->consttype;

	raw->funcname = list_make2(makeString(schema), makeString("ds_rows"));
	raw->args =
		stored ? stored_arguments(query, type) : transient_arguments(query, type);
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
	subquery->subquery = (Node *) select;
	subquery->alias = range->alias;
	return (Node *) subquery;
}

static const FuncExpr *
analysed_call(const Edit *edit, const Node *raw)
{
	ListCell *lc;

	foreach(lc, edit->calls)
		if (IsA(raw, FuncCall) &&
			lfirst_node(FuncExpr, lc)->location == ((const FuncCall *) raw)->location)
			return lfirst(lc);
	return NULL;
}

/* function is the call and its column definitions.  Returns the FROM item. */
static Node *
edit_call(const Edit *edit, RangeFunction *range, List *function)
{
	const FuncExpr *call = analysed_call(edit, linitial(function));
	bool is_eval = call && is_literal_eval((const Node *) call);
	BoundQuery *query;

	if (call == NULL || !(is_eval || edit->stored))
		return (Node *) range;
	check_execute_privilege(call->funcid);
	query = bind_literal(edit->pstate, call);
	call_ds_rows(linitial(function), call, query, edit->stored);
	if (!is_eval)
		return (Node *) range;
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

/* Children first, so that no call is met again inside its own replacement. */
static bool
edit_tree(Node *node, Edit *edit)
{
	ListCell *lc;

	if (node == NULL)
		return false;
	raw_expression_tree_walker(node, edit_tree, edit);
	if (IsA(node, List))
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

/* ---------------------------------------------------------------- the hook */

static Node *
innermost_query(Query *query)
{
	return (Node *) (query->utilityStmt && query->commandType == CMD_UTILITY
						 ? UtilityContainsQuery(query->utilityStmt)
						 : query);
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
	pstate->p_post_columnref_hook = first->p_post_columnref_hook;
	pstate->p_paramref_hook = first->p_paramref_hook;
	pstate->p_coerce_param_hook = first->p_coerce_param_hook;
	pstate->p_ref_hook_state = first->p_ref_hook_state;
	second = transformTopLevelStmt(pstate, &raw);
	free_parsestate(pstate);
	second->queryId = query->queryId;
	*query = *second;
}

static bool
any_is_eval(const List *calls)
{
	ListCell *lc;

	foreach(lc, calls)
		if (is_literal_eval(lfirst(lc)))
			return true;
	return false;
}

static void
rewrite_calls(ParseState *pstate, Query *query, List *calls)
{
	Edit edit = {pstate, calls, false};
	int location = linitial_node(FuncExpr, calls)->location;
	Node *statement =
		analysed_part(statement_around(pstate, location), location, &edit.stored);
	Node *part = query_part(statement, &edit.stored);

	if (part && (edit.stored || any_is_eval(calls)))
	{
		edit_tree(part, &edit);
		analyse_again(pstate, statement, query);
	}
	refuse_literal_evals(innermost_query(query));
}

static void
after_analysis(ParseState *pstate, Query *query, JumbleState *jumble)
{
	List *calls = find_literal_calls(innermost_query(query));

	if (calls != NIL)
		rewrite_calls(pstate, query, calls);
	if (next_analyze_hook)
		next_analyze_hook(pstate, query, jumble);
}

void
install_second_analysis(void)
{
	next_analyze_hook = post_parse_analyze_hook;
	post_parse_analyze_hook = after_analysis;
}
