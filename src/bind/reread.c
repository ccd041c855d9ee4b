/*
 * reread.c
 *	  Finds out what a text that we wrote for a user would mean, if it were typed in.
 */
#include "postgres.h"

#include "access/xact.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "utils/resowner.h"

#include "bind/binder.h"
#include "bind/reread.h"

typedef struct Reading
{
	QueryText text;
	const List *columns;
	const Expr *wanted;
	bool alike;
	BoundQuery *query;
} Reading;

/* Is it the text's fault, unlike a cancellation or a lack of memory? */
static bool
is_about_text(int code)
{
	int category = ERRCODE_TO_CATEGORY(code);

	return category == ERRCODE_SYNTAX_ERROR_OR_ACCESS_RULE_VIOLATION ||
		   category == ERRCODE_DATA_EXCEPTION ||
		   category == ERRCODE_INTEGRITY_CONSTRAINT_VIOLATION ||
		   category == ERRCODE_FEATURE_NOT_SUPPORTED ||
		   category == ERRCODE_PROGRAM_LIMIT_EXCEEDED;
}

/* The message of the error that the step raises, or NULL. */
static const char *
attempt(void (*step)(Reading *), Reading *reading)
{
	MemoryContext memory = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	MemoryContextSwitchTo(memory);
	PG_TRY();
	{
		step(reading);
		ReleaseCurrentSubTransaction();
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(memory);
		error = CopyErrorData();
		FlushErrorState();
		RollbackAndReleaseCurrentSubTransaction();
	}
	PG_END_TRY();
	MemoryContextSwitchTo(memory);
	CurrentResourceOwner = owner;
	if (error && !is_about_text(error->sqlerrcode))
		ReThrowError(error);
	return error ? error->message : NULL;
}

/* For each clause, its expression and how that is compared. */
static List *
spelled_out(const List *clauses, List *targets)
{
	List *keys = NIL;
	ListCell *lc;

	foreach(lc, clauses)
	{
		SortGroupClause *clause = lfirst(lc);

		keys = list_append_unique(keys,
								  list_make3(get_sortgroupclause_expr(clause, targets),
											 list_make1_oid(clause->sortop),
											 makeBoolean(clause->nulls_first)));
	}
	return keys;
}

/* For equal(): an aggregate's sort keys may or may not share its arguments' entries. */
static Node *
comparable(Node *expr)
{
	Aggref *call;

	if (!IsA(expr, Aggref))
		return expr;
	call = copyObject((Aggref *) expr);
	call->aggno = call->aggtransno = -1;
	call->aggorder = spelled_out(call->aggorder, call->args);
	call->aggdistinct = spelled_out(call->aggdistinct, call->args);
	call->args = get_tlist_exprs(call->args, false);
	return (Node *) call;
}

/* NULL if the text goes on after it. */
static Node *
bind_whole_scalar(const Reading *reading)
{
	const char *text = reading->text.text;
	Binder binder = {
		.lexer = make_scalar_lexer(text), .source = text, .origin = &reading->text};
	Operand input = named_columns((List *) reading->columns);
	Node *raw = parse_scalar(&(Parser){.lexer = binder.lexer, .enclosed = true});
	Node *found = (Node *) bind_scalar(&binder, &input, raw, PLACE_AGGREGATE);

	return lex_peek(binder.lexer, 0)->kind == TOKEN_END ? found : NULL;
}

static void
read_scalar(Reading *reading)
{
	Node *found = bind_whole_scalar(reading);
	Node *wanted = (Node *) reading->wanted;

	reading->alike =
		found != NULL && (equal(comparable(found), comparable(wanted)) ||
						  equal(comparable(eval_const_expressions(NULL, found)),
								comparable(eval_const_expressions(NULL, wanted))));
}

bool
reads_back_as(const char *text, List *arguments, const Expr *expr)
{
	Reading reading = {.text = {.text = text, .arguments = arguments}, .wanted = expr};

	return attempt(read_scalar, &reading) == NULL && reading.alike;
}

static void
read_type(Reading *reading)
{
	Node *found = bind_whole_scalar(reading);

	reading->alike =
		found != NULL && exprType(found) == exprType((Node *) reading->wanted);
}

const char *
scalar_complaint(const char *text, const List *columns, const Expr *expr)
{
	Reading reading = {.text = {.text = text}, .columns = columns, .wanted = expr};
	const char *complaint = attempt(read_type, &reading);

	return complaint || reading.alike ? complaint : "it is read as another value";
}

static void
read_query(Reading *reading)
{
	reading->query = bind_query(&reading->text);
}

BoundQuery *
read_back(const char *text, const char **complaint)
{
	Reading reading = {.text = {.text = text}};

	*complaint = attempt(read_query, &reading);
	return reading.query;
}
