/*
 * reread.c
 *	  Finds out what a text that we wrote for a user would mean, if it were typed in.
 */
#include "postgres.h"

#include "access/xact.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/resowner.h"

#include "bind/binder.h"
#include "bind/reread.h"

typedef struct Reading
{
	QueryText text;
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

/* Only the planner gives these a meaning. */
static bool
reset_aggregates(Node *node, void *context)
{
	if (node && IsA(node, Aggref))
		((Aggref *) node)->aggno = ((Aggref *) node)->aggtransno = -1;
	return expression_tree_walker(node, reset_aggregates, context);
}

static void
read_scalar(Reading *reading)
{
	Binder binder = {.lexer = make_lexer(reading->text.text, false),
					 .source = reading->text.text,
					 .origin = &reading->text};
	Operand nothing = named_columns(NIL);
	Node *raw = parse_scalar(&(Parser){.lexer = binder.lexer, .enclosed = true});
	Node *found = (Node *) bind_scalar(&binder, &nothing, raw, PLACE_AGGREGATE);
	Node *wanted = copyObjectImpl(reading->wanted);

	reset_aggregates(wanted, NULL);
	reading->alike =
		lex_peek(binder.lexer, 0)->kind == TOKEN_END &&
		(equal(found, wanted) || equal(eval_const_expressions(NULL, found),
									   eval_const_expressions(NULL, wanted)));
}

bool
reads_back_as(const char *text, List *arguments, const Expr *expr)
{
	Reading reading = {.text = {.text = text, .arguments = arguments}, .wanted = expr};

	return attempt(read_scalar, &reading) == NULL && reading.alike;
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
