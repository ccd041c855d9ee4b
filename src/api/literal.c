/*
 * literal.c
 *	  The input function of ds_expr, and the first analysis (see literal.h).
 *
 * The input function only copies its text.  But if the parser called it, it
 * leaves a hook behind, which answers names with placeholders (placeholder.c).
 */
#include "postgres.h"

#include "lib/ilist.h"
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
	List *bindings; /* so that a text is bound once */
	MemoryContextCallback forget;
} Analysis;

/* The latest first, since the address of a freed ParseState may come again. */
static dlist_head analyses = DLIST_STATIC_INIT(analyses);

static Node *answer_name(ParseState *pstate, ColumnRef *ref);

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

static bool
serves_for(const Binding *known, const Binding *wanted)
{
	return strcmp(known->text.text, wanted->text.text) == 0 &&
		   list_difference(wanted->text.with_names, known->text.with_names) == NIL &&
		   equal(known->given, wanted->given);
}

const Binding *
bind_literal(ParseState *pstate, const FuncExpr *call, List *with_names)
{
	Analysis *analysis = find_analysis(pstate);
	Binding *binding = palloc0(sizeof(Binding));
	ListCell *lc;

	binding->text.text = TextDatumGetCString(call_literal(call)->constvalue);
	binding->text.with_names = with_names;
	binding->given = parameters_for(value_arguments(call));
	foreach(lc, analysis ? analysis->bindings : NIL)
		if (serves_for(lfirst(lc), binding))
			return lfirst(lc);
	binding->text.arguments = copyObject(binding->given);
	settle_arguments(&binding->text);
	binding->query = describe_query(&binding->text);
	if (analysis != NULL)
		analysis->bindings = lappend(analysis->bindings, binding);
	return binding;
}

/* Under the WITH queries that the parser could see when it read the literal. */
BoundQuery *
bind_seen_literal(ParseState *pstate, const FuncExpr *call)
{
	ListCell *lc;

	foreach(lc, find_analysis(pstate)->literals)
		if (((Literal *) lfirst(lc))->location == call_literal(call)->location)
			return bind_literal(pstate, call, ((Literal *) lfirst(lc))->with_names)
				->query;
	return bind_literal(pstate, call, NIL)->query;
}

/* It must come before the parser, which would read t.count as count(t). */
static Node *
answer_name(ParseState *pstate, ColumnRef *ref)
{
	PreParseColumnRefHook callers_hook = callers_columnref_hook(pstate);
	Node *answer = callers_hook ? callers_hook(pstate, ref) : NULL;

	return answer ? answer : placeholder_for(pstate, ref);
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
	for (; pstate; pstate = pstate->parentParseState)
		foreach(lc, pstate->p_ctenamespace)
			literal->with_names =
				lappend(literal->with_names,
						makeString(lfirst_node(CommonTableExpr, lc)->ctename));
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
