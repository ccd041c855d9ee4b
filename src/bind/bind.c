/*
 * bind.c
 *	  Tells the notations apart, and has a text parsed and bound.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/guc.h"

#include "bind/binder.h"
#include "machine/settings.h"
#include "rel/verify.h"
#include "syntax/notation.h"
#include "syntax/written.h"

/* PostgreSQL's analyser points into our text as if it were the statement's. */
static void
adjust_error(void *arg)
{
	const Binder *binder = arg;
	const char *source = binder->source;
	int position = geterrposition();

	if (position > 0)
	{
		int offset = pg_mbcharcliplen(source, strlen(source), position - 1);

		errposition(0);
		internalerrposition(position);
		internalerrquery(source);
		if (geterrcode() == ERRCODE_UNDEFINED_FUNCTION &&
			strncmp(source + offset, "==", 2) == 0)
			errhint("Equality is written \"=\".");
	}
	if (binder->in_grouping && geterrcode() == ERRCODE_GROUPING_ERROR)
		errhint("Compute the inner aggregate in a grouping of its own, and group its "
				"result again.");
}

static void
bind_notation(Binder *binder, BoundQuery *query)
{
	Parser parser = {binder->lexer, table_exists, binder};
	List *head = NIL;

	if (at_machine(binder->lexer))
	{
		bind_machine(binder, parse_machine(binder->lexer), query);
		return;
	}
	if (at_calculus(binder->lexer))
	{
		Formula *formula = parse_calculus(&parser, &head);

		bind_calculus(binder, formula, head, query);
	}
	else
	{
		List *statements = parse_statements(&parser);

		binder->counts = query->in_bag = parser.bags;
		bind_statements(binder, statements, query);
	}
	query->columns = query->root->columns;
	query->relids = tables_of(verified(query->root, query->columns, "binding"));
}

/* A bound text has no names left, and binding folds a machine's functions. */
static int
enter_settings(const QueryText *text)
{
	int level = text->form == TEXT_NUMBERED ? fix_stored_settings() : NewGUCNestLevel();

	if (text->form == TEXT_TYPED && text->search_path)
		fix_setting("search_path", text->search_path);
	return level;
}

char *
text_as_sql(const QueryText *text)
{
	if (text->sql)
		return pstrdup(text->text);
	if (text->form != TEXT_TYPED ||
		!is_sql(text->text, table_exists, &(Binder){.origin = text}))
		return NULL;
	return with_plain_blanks(text->text);
}

bool
has_no_parameters(const char *text)
{
	return numbers_only_tables(text, table_exists,
							   &(Binder){.origin = &(QueryText){text}});
}

static BoundQuery *
bind_own_text(Binder *binder)
{
	const QueryText *text = binder->origin;
	BoundQuery *query = palloc0(sizeof(BoundQuery));

	binder->lexer = make_lexer(text->text, text->form != TEXT_TYPED);
	binder->bags = text->form == TEXT_BOUND;
	query->text = text->text;
	bind_notation(binder, query);
	query->steps = finish_steps(binder, query);
	return query;
}

static BoundQuery *
bind_text(Binder *binder)
{
	const QueryText *text = binder->origin;
	int level = enter_settings(text);
	char *sql = text_as_sql(text);
	ErrorContextCallback callback = {error_context_stack, adjust_error, binder};
	BoundQuery *query;

	binder->source = sql ? sql : text->text;
	error_context_stack = &callback;
	if (sql == NULL)
		query = bind_own_text(binder);
	else
		query = binder->describing ? describe_sql(text, sql) : bind_sql(text, sql);
	error_context_stack = callback.previous;
	AtEOXact_GUC(true, level);
	return query;
}

BoundQuery *
bind_query(const QueryText *text)
{
	return bind_text(&(Binder){.origin = text});
}

BoundQuery *
describe_query(const QueryText *text)
{
	return bind_text(&(Binder){.origin = text, .describing = true});
}

BoundQuery *
bind_for_storing(const QueryText *text)
{
	bool was_folding = set_folding(false);
	BoundQuery *query;

	PG_TRY();
	{
		query =
			bind_text(&(Binder){.origin = text, .describing = true, .storing = true});
	}
	PG_FINALLY();
	{
		set_folding(was_folding);
	}
	PG_END_TRY();
	return query;
}

BoundQuery *
bind_template(const char *text, List *given)
{
	return bind_text(
		&(Binder){.origin = &(QueryText){text, TEXT_NUMBERED}, .given = given});
}
