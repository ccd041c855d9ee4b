/*
 * views.c
 *	  Binds the statements of the algebra: assignments, and the query that uses them.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "bind/natural.h"
#include "bind/views.h"
#include "rel/distinct.h"

/* The name's last assignment. */
static View *
find_view(Binder *binder, const Identifier *name, bool exactly)
{
	View *found = NULL;
	ListCell *lc;

	foreach(lc, binder->views)
	{
		View *view = lfirst(lc);

		if (view->has_later ||
			!name_matches(name, view->definition->name->text, exactly))
			continue;
		if (found)
			ereport(
				ERROR, errcode(ERRCODE_AMBIGUOUS_ALIAS),
				errmsg("relation \"%s\" is ambiguous", name->text),
				errdetail(
					"It matches both \"%s\" and \"%s\" when letter case is ignored.",
					found->definition->name->text, view->definition->name->text),
				binder_errposition(binder, name->location));
		found = view;
	}
	return found;
}

/* A removal of duplicates may be dropped, so the name goes to its input. */
static void
name_rel(Rel *rel, const char *name)
{
	if (rel->kind == REL_DISTINCT)
		rel = only_input(rel);
	if (rel->name == NULL)
		rel->name = name;
}

/* The assignment that holds where the name is used. */
static View *
view_in_force(Binder *binder, View *view, const Identifier *use)
{
	const Statement *first;

	while (view->earlier && use->location < view->since)
		view = view->earlier;
	first = view->definition;
	if (view->has_later && use->location < view->since &&
		use->location < first->name->location)
		ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_ALIAS),
				errmsg("relation \"%s\" is ambiguous", use->text),
				errdetail("It is assigned more than once later on, so it could be the "
						  "first value or the last."),
				errhint("Assign it before this use, or choose different names."),
				binder_errposition(binder, use->location));
	return view;
}

/* An exact name comes first, be it a view's or a table's. */
View *
view_named(Binder *binder, const Algebra *algebra)
{
	View *view;

	if (algebra->kind != ALGEBRA_NAME || algebra->schema != NULL)
		return NULL;
	view = find_view(binder, algebra->name, true);
	if (view == NULL && !OidIsValid(find_table_exactly(NULL, algebra->name)))
		view = find_view(binder, algebra->name, false);
	return view ? view_in_force(binder, view, algebra->name) : NULL;
}

static void
refuse_circle(Binder *binder, const View *view, int location)
{
	const Statement *definition = view->definition;

	ereport(ERROR, errcode(ERRCODE_INVALID_RECURSION),
			errmsg("\"%s\" is defined in terms of itself", definition->name->text),
			definition->kind == STATEMENT_ITERATE
				? errhint("Only the step may use it, and not the start.")
				: errhint("Give the new relation a new name, or write \"recursive\" "
						  "before the assignment."),
			binder_errposition(binder, location));
}

void
set_view(View *view, Operand bound)
{
	const char *name = view->definition->name->text;

	view->bound = bound;
	view->bound.fields = requalified(bound.fields, name, true);
	name_rel(bound.rel, name);
}

static Operand
bind_view(Binder *binder, View *view, int location)
{
	if (view->cycle && !view->cycle->is_begun)
		bind_cycle(binder, view->cycle);
	if (view->bound.rel)
		return view->bound;
	if (view->binding)
		refuse_circle(binder, view, location);
	view->binding = true;
	set_view(view,
			 bind_algebra(binder, view->cycle ? parse_again(view->definition)->term
											  : view->definition->term));
	return view->bound;
}

Operand
bind_name(Binder *binder, const Algebra *algebra)
{
	View *view = view_named(binder, algebra);
	List *names = NIL;
	ListCell *lc;

	if (view)
		return bind_view(binder, view, algebra->location);
	foreach(lc, binder->views)
		names = lappend(names, ((View *) lfirst(lc))->definition->name->text);
	return bind_named_table(binder, algebra, names);
}

static Operand
bind_operator(Binder *binder, const Algebra *algebra)
{
	Operand left;

	if (algebra->kind == ALGEBRA_INLINE)
		return bind_inline(binder, algebra);
	if (algebra->kind == ALGEBRA_RULE)
		return bind_datalog_rule(binder, algebra);
	if (algebra->kind == ALGEBRA_PARAMETER && binder->given != NIL)
	{
		Rel *given = list_nth(binder->given, algebra->number - 1);

		return (Operand){given, named_columns(given->columns).fields};
	}
	if (algebra->left == NULL)
		return bind_name(binder, algebra);
	left = bind_algebra(binder, algebra->left);
	if (algebra->right)
		return bind_binary(binder, algebra, left, bind_algebra(binder, algebra->right));
	return bind_unary(binder, algebra, left);
}

static void
check_operand(Binder *binder, const Operand *operand, int location)
{
	List *visible = visible_positions(operand);

	check_width(binder, list_length(visible), location);
	if (list_length(operand->fields) - list_length(visible) > MAX_HIDDEN)
		ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
				errmsg("natural joins can keep at most %d columns of their sides apart",
					   MAX_HIDDEN),
				errhint("Put a projection between the joins."),
				binder_errposition(binder, location));
	list_free(visible);
}

/* Is it a selection or a projection that the user wrote?  See deparse/stored.c. */
static bool
is_users_own(const Binder *binder, const Algebra *algebra)
{
	if (algebra->kind != ALGEBRA_SELECT && algebra->kind != ALGEBRA_PROJECT)
		return false;
	return binder->origin->form != TEXT_BOUND ||
		   strcmp(algebra->spelling, "\\select") == 0 ||
		   strcmp(algebra->spelling, "\\project") == 0;
}

Operand
bind_algebra(Binder *binder, const Algebra *algebra)
{
	int height = list_length(binder->steps);
	Operand result;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	result = bind_operator(binder, algebra);
	check_operand(binder, &result, algebra->location);
	if (result.rel->location < 0)
	{
		result.rel->spelling = algebra->spelling;
		result.rel->location = algebra->location;
		result.rel->written = is_users_own(binder, algebra);
	}
	if (!binder->bags &&
		(algebra->kind == ALGEBRA_PROJECT || algebra->kind == ALGEBRA_INLINE ||
		 algebra->kind == ALGEBRA_RULE))
		result.rel = copy_location(make_distinct(result.rel), result.rel);
	if (binder->origin->notes_steps)
		note_step(binder, algebra, result, height);
	return result;
}

static void
add_view(Binder *binder, const Statement *statement, View *earlier)
{
	View *view = palloc(sizeof(View));

	*view = (View){statement, .earlier = earlier, .since = statement->end};
	if (earlier)
		earlier->has_later = true;
	binder->views = lappend(binder->views, view);
}

/* What is redefined after the query is too late to change it. */
static void
define_view(Binder *binder, const Statement *statement, bool after_query)
{
	const Identifier *name = statement->name;
	View *view = find_view(binder, name, true);

	if (view && !statement->replaces && statement->kind != STATEMENT_PLAIN)
		ereport(
			ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
			errmsg("\"%s\" is already defined", name->text),
			errdetail(
				"Within a loop, it could mean the earlier relation or the new one."),
			errhint("Choose another name, or write \":-\" to replace the definition."),
			binder_errposition(binder, name->location));
	if (!binder->lexer->stored && OidIsValid(find_table_exactly(NULL, name)))
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
				errmsg("\"%s\" is already the name of a table", name->text),
				errhint("Choose another name."),
				binder_errposition(binder, name->location));
	if (view && after_query)
		return;
	if (view && statement->replaces)
		view->definition = statement;
	else
		add_view(binder, statement, view);
}

/* Unless a stored text says that it is about bags, all its relations are sets. */
static bool
is_about_sets(const Binder *binder)
{
	return binder->lexer->stored && !binder->bags && !binder->counts &&
		   binder->given == NIL;
}

void
bind_statements(Binder *binder, List *statements, BoundQuery *query)
{
	int last = list_length(statements) - 1;
	bool sets = is_about_sets(binder);
	Operand result;
	ListCell *lc;

	/* For sets, read_as_sets() will place the removals. */
	binder->bags |= sets || binder->counts;
	while (((Statement *) list_nth(statements, last))->name != NULL)
		last--;
	foreach(lc, statements)
		if (((Statement *) lfirst(lc))->name)
			define_view(binder, lfirst(lc), foreach_current_index(lc) > last);
	find_cycles(binder);
	foreach(lc, binder->views)
		bind_view(binder, lfirst(lc), -1);
	result = bind_algebra(binder, ((Statement *) list_nth(statements, last))->term);
	result = drop_hidden(binder, result, false);
	check_result_width(binder, list_length(result.fields), result.rel->location);
	query->root = sets			   ? read_as_sets(result.rel)
				  : binder->counts ? result.rel
								   : make_distinct(result.rel);
	query->order = result.order;
}
