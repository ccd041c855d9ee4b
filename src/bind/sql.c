/*
 * sql.c
 *	  SQL as a notation: PostgreSQL parses, analyses and rewrites it.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/analyze.h"
#include "parser/parser.h"
#include "rewrite/rewriteHandler.h"
#include "tcop/utility.h"

#include "bind/binder.h"
#include "fromsql/fromsql.h"
#include "rel/native.h"
#include "syntax/notation.h"

/* ------------------------------------------------------------------ refusals */

static void
refuse_statement(const char *detail)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("the query must be one statement that only reads"),
			errdetail_internal("%s", detail));
}

static RawStmt *
only_query_of(List *statements)
{
	RawStmt *raw;

	if (list_length(statements) != 1)
		refuse_statement(psprintf("It has %d statements.", list_length(statements)));
	raw = linitial(statements);
	if (!IsA(raw->stmt, SelectStmt))
		refuse_statement(psprintf("It is %s.", CreateCommandName(raw->stmt)));
	return raw;
}

static void
refuse_writes(const Query *query)
{
	if (query->commandType != CMD_SELECT)
		refuse_statement("SELECT INTO creates a table.");
	if (query->hasModifyingCTE)
		refuse_statement("A query in its WITH clause writes.");
}

static bool
refuse_row_locks(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (!IsA(node, Query))
		return expression_tree_walker(node, refuse_row_locks, context);
	if (((Query *) node)->rowMarks != NIL)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("the query must not lock rows"),
				errdetail("It, or a view that it reads, has %s.",
						  LCS_asString(
							  linitial_node(RowMarkClause, ((Query *) node)->rowMarks)
								  ->strength)));
	return query_tree_walker((Query *) node, refuse_row_locks, context, 0);
}

/* ------------------------------------------- the WITH queries around the text */

typedef struct OuterNames
{
	const char *sql;
	List *names; /* of String: those that the text's own WITH queries do not hide */
} OuterNames;

static bool refuse_in_tree(Node *raw, OuterNames *outer);

static List *
without_name(const List *names, const CommonTableExpr *cte)
{
	return list_difference(names, list_make1(makeString(cte->ctename)));
}

/* A WITH query sees those before it or, with RECURSIVE, all. */
static bool
refuse_in_select(SelectStmt *select, OuterNames outer)
{
	const WithClause *with = select->withClause;
	SelectStmt body = *select;
	ListCell *lc;

	foreach(lc, with->recursive ? with->ctes : NIL)
		outer.names = without_name(outer.names, lfirst(lc));
	foreach(lc, with->ctes)
	{
		refuse_in_tree(lfirst_node(CommonTableExpr, lc)->ctequery, &outer);
		outer.names = without_name(outer.names, lfirst(lc));
	}
	body.withClause = NULL;
	return refuse_in_tree((Node *) &body, &outer);
}

static bool
refuse_in_tree(Node *raw, OuterNames *outer)
{
	const RangeVar *table = (const RangeVar *) raw;

	if (raw == NULL || outer->names == NIL)
		return false;
	if (IsA(raw, RangeVar) && table->schemaname == NULL &&
		list_member(outer->names, makeString(table->relname)))
		refuse_with_query(table->relname, outer->sql, table->location);
	if (IsA(raw, SelectStmt) && ((SelectStmt *) raw)->withClause)
		return refuse_in_select((SelectStmt *) raw, *outer);
	return raw_expression_tree_walker(raw, refuse_in_tree, outer);
}

void
refuse_outer_names(const RawStmt *select, const char *sql, List *with_names)
{
	refuse_in_tree(select->stmt, &(OuterNames){sql, with_names});
}

/* ------------------------------------------------------------------ analysis */

static Node *
transform_argument(ParseState *pstate, ParamRef *ref)
{
	return bind_argument(pstate->p_ref_hook_state, pstate, ref);
}

static Node *
coerce_argument(ParseState *pstate, Param *use, Oid type, int32 typmod, int location)
{
	return settle_argument(pstate->p_ref_hook_state, pstate, use, type);
}

static void
set_up_arguments(ParseState *pstate, void *text)
{
	pstate->p_paramref_hook = transform_argument;
	pstate->p_coerce_param_hook = coerce_argument;
	pstate->p_ref_hook_state = text;
}

/* To PostgreSQL such a mark is a letter, so it is no mistake until something fails. */
static void
blame_quote(void *position)
{
	int code = geterrcode();

	if ((code == ERRCODE_SYNTAX_ERROR || code == ERRCODE_UNDEFINED_COLUMN ||
		 code == ERRCODE_UNDEFINED_TABLE) &&
		geterrposition() >= *(int *) position)
		errhint("SQL takes typographic quotes for letters. Strings take plain single "
				"quotes ('), and names plain double quotes (\").");
}

static Query *
parse_and_analyse(const QueryText *text, const char *sql)
{
	const char *quote = find_typographic_quote(sql);
	int position =
		quote ? pg_mbstrlen_with_len(sql, (int) (quote - sql)) + 1 : PG_INT32_MAX;
	ErrorContextCallback callback = {error_context_stack, blame_quote, &position};
	RawStmt *raw;
	Query *query;

	error_context_stack = &callback;
	raw = only_query_of(raw_parser(sql, RAW_PARSE_DEFAULT));
	refuse_outer_names(raw, sql, text->with_names);
	query = parse_analyze_withcb(raw, sql, set_up_arguments, (void *) text, NULL);
	error_context_stack = callback.previous;
	return query;
}

static Query *
analyse(const QueryText *text, const char *sql)
{
	Query *query;

	if (strlen(text->text) > MAX_QUERY_BYTES)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("query is longer than %d bytes", MAX_QUERY_BYTES),
				errhint("Put the rows of large VALUES lists into tables."));
	query = parse_and_analyse(text, sql);
	refuse_writes(query);
	return query;
}

BoundQuery *
describe_sql(const QueryText *text, const char *sql)
{
	BoundQuery *query = palloc0(sizeof(BoundQuery));
	List *other_dependencies;
	bool has_row_security;

	query->text = sql;
	query->sql = text->sql ? take_stored_sql(text) : analyse(text, sql);
	refuse_row_locks((Node *) query->sql, NULL);
	query->columns = visible_columns(query->sql);
	extract_query_dependencies((Node *) query->sql, &query->relids, &other_dependencies,
							   &has_row_security);
	query->relids = list_concat_unique_oid(NIL, query->relids);
	return query;
}

BoundQuery *
bind_sql(const QueryText *text, const char *sql)
{
	Query *analysed = describe_sql(text, sql)->sql;
	Query *rewritten = linitial(QueryRewrite(copyObject(analysed)));
	BoundQuery *query;

	refuse_row_locks((Node *) rewritten, NULL);
	query = from_sql(text->keeps_views ? analysed : rewritten, sql, !text->keeps_views);
	query->sql = analysed;
	return query;
}
