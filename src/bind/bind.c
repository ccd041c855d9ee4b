/*
 * bind.c
 *	  Tells the three notations apart, and has a text parsed and bound.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/guc.h"

#include "bind/binder.h"
#include "bind/dag.h"
#include "bind/print.h"
#include "syntax/written.h"

/* PostgreSQL's analyser points into our text as if it were the statement's. */
static void
adjust_error(void *arg)
{
	const Binder *binder = arg;
	const char *source = binder->lexer->source;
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

static List *
tables_of(Rel *root)
{
	List *relids = NIL;
	ListCell *lc;

	foreach(lc, make_dag(root)->visits)
	{
		const Rel *rel = ((Visit *) lfirst(lc))->rel;

		if (rel->kind == REL_TABLE)
			relids = list_append_unique_oid(relids, rel->relid);
	}
	return relids;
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
		bind_statements(binder, parse_statements(&parser), query);
	query->columns = query->root->columns;
	query->relids = tables_of(query->root);
}

static BoundQuery *
bind_text(const char *text, List *tables, List *given, bool stored)
{
	BoundQuery *query = palloc0(sizeof(BoundQuery));
	Binder binder = {make_lexer(text, stored), tables, given};
	ErrorContextCallback callback = {error_context_stack, adjust_error, &binder};

	query->text = text;
	error_context_stack = &callback;
	bind_notation(&binder, query);
	error_context_stack = callback.previous;
	return query;
}

BoundQuery *
bind_query(const char *text, List *tables)
{
	return bind_text(text, tables, NIL, false);
}

static BoundQuery *
bind_own_text(const char *text, List *tables, List *given)
{
	int level = fix_stored_settings();
	BoundQuery *query = bind_text(text, tables, given, true);

	AtEOXact_GUC(true, level);
	return query;
}

BoundQuery *
bind_stored_query(const char *text, List *tables)
{
	return bind_own_text(text, tables, NIL);
}

BoundQuery *
bind_template(const char *text, List *given)
{
	return bind_own_text(text, NIL, given);
}
