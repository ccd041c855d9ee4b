/*
 * cycles.c
 *	  Which assignments use which, by their syntax.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "bind/views.h"
#include "rel/lists.h"

/* Of the assignments that use one another. */
#define MAX_CYCLE 100

typedef struct Mentions
{
	Binder *binder;
	List *views;
} Mentions;

/* A view in Tarjan's search for strongly connected components. */
typedef struct Vertex
{
	int number; /* from 1, in the order of the visits */
	int lowest; /* the least number on the stack that it reaches */
	bool is_placed;
} Vertex;

typedef struct Search
{
	Binder *binder;
	Vertex *vertices; /* by the place in Binder.views */
	int nvisited;
	List *stack; /* of such places */
} Search;

/* ---------------------------------------------------------------- mentions */

static void note_term(Mentions *mentions, const Algebra *term);

static bool
note_subqueries(Node *raw, Mentions *mentions)
{
	if (raw == NULL)
		return false;
	if (!IsA(raw, SubLink))
		return raw_expression_tree_walker(raw, note_subqueries, mentions);
	note_term(mentions, ((Nested *) raw)->term);
	return note_subqueries(((SubLink *) raw)->testexpr, mentions);
}

static void
note_atoms(Mentions *mentions, const Formula *formula)
{
	ListCell *lc;

	note_term(mentions, formula->relation);
	foreach(lc, formula->parts)
		note_atoms(mentions, lfirst(lc));
}

/* Those of its operands aside. */
static void
note_operator(Mentions *mentions, const Algebra *term)
{
	View *view = view_named(mentions->binder, term);
	ListCell *lc;

	if (view)
		mentions->views = list_append_unique_ptr(mentions->views, view);
	if (term->body)
		note_atoms(mentions, term->body);
	note_subqueries(term->condition, mentions);
	foreach(lc, list_concat_copy(term->groups, term->items))
		note_subqueries(((Element *) lfirst(lc))->value, mentions);
}

static void
note_term(Mentions *mentions, const Algebra *term)
{
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	for (; term != NULL; term = term->left)
	{
		note_operator(mentions, term);
		note_term(mentions, term->right);
	}
}

static List *
views_used_by(Binder *binder, const View *view)
{
	Mentions mentions = {binder};

	note_term(&mentions, view->definition->term);
	note_term(&mentions, view->definition->step);
	return mentions.views;
}

/* ------------------------------------------------------------------ cycles */

static void
check_cycle(Binder *binder, const Cycle *cycle)
{
	const Identifier *first = ((View *) linitial(cycle->members))->definition->name;
	const Identifier *last = ((View *) llast(cycle->members))->definition->name;
	ListCell *lc;

	if (list_length(cycle->members) + list_length(cycle->helpers) > MAX_CYCLE &&
		!binder->lexer->stored)
		ereport(ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
				errmsg("more than %d relations are defined by one another", MAX_CYCLE),
				binder_errposition(binder, first->location));
	foreach(lc, first == last ? NIL : cycle->members)
	{
		const Statement *own = ((View *) lfirst(lc))->definition;

		if (own->kind == STATEMENT_ITERATE)
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("loops cannot be nested"),
					errdetail("\"%s\" iterates, and it and \"%s\" use each other.",
							  own->name->text,
							  (own->name == first ? last : first)->text),
					binder_errposition(binder, own->name->location));
	}
}

/* places are those of a component's views.  A circle of plain ones is refused later. */
static void
add_cycle(Binder *binder, List *places)
{
	Cycle *cycle = palloc0(sizeof(Cycle));
	ListCell *lc;

	list_sort(places, list_int_cmp);
	foreach(lc, places)
	{
		View *view = list_nth(binder->views, lfirst_int(lc));
		List **list = view->definition->kind == STATEMENT_PLAIN ? &cycle->helpers
																: &cycle->members;

		*list = lappend(*list, view);
	}
	if (cycle->members == NIL)
		return;
	check_cycle(binder, cycle);
	foreach(lc, places)
		((View *) list_nth(binder->views, lfirst_int(lc)))->cycle = cycle;
}

static void
visit_view(Search *search, int place)
{
	View *view = list_nth(search->binder->views, place);
	List *used = views_used_by(search->binder, view);
	Vertex *vertex = &search->vertices[place];
	int depth = list_length(search->stack);
	ListCell *lc;

	check_stack_depth();
	vertex->number = vertex->lowest = ++search->nvisited;
	search->stack = lappend_int(search->stack, place);
	foreach(lc, used)
	{
		int other = list_position_ptr(search->binder->views, lfirst(lc));

		if (search->vertices[other].number == 0)
			visit_view(search, other);
		if (!search->vertices[other].is_placed)
			vertex->lowest = Min(vertex->lowest, search->vertices[other].lowest);
	}
	if (vertex->lowest < vertex->number)
		return;
	for_each_from(lc, search->stack, depth)
		search->vertices[lfirst_int(lc)].is_placed = true;
	if (list_length(search->stack) > depth + 1 || list_member_ptr(used, view) ||
		view->definition->kind == STATEMENT_ITERATE)
		add_cycle(search->binder, list_copy_tail(search->stack, depth));
	search->stack = list_truncate(search->stack, depth);
}

void
find_cycles(Binder *binder)
{
	Search search = {binder, palloc0(sizeof(Vertex) * list_length(binder->views))};
	ListCell *lc;

	foreach(lc, binder->views)
		if (((View *) lfirst(lc))->definition->kind != STATEMENT_PLAIN &&
			search.vertices[foreach_current_index(lc)].number == 0)
			visit_view(&search, foreach_current_index(lc));
}

/* ---------------------------------------------------------- bindable parts */

static bool
needs_unbound(Binder *binder, const Cycle *cycle, const Algebra *term)
{
	Mentions mentions = {binder};
	ListCell *lc;

	note_operator(&mentions, term);
	foreach(lc, mentions.views)
	{
		const View *view = lfirst(lc);

		if (view->cycle == cycle && view->bound.rel == NULL)
			return true;
	}
	return false;
}

/* The operand whose columns the operator has, if any. */
static const Algebra *
shaping_operand(const Algebra *term)
{
	if (term->kind == ALGEBRA_JOIN &&
		(term->jointype == JOIN_SEMI || term->jointype == JOIN_ANTI))
		return term->mirrored ? term->right : term->left;
	return term->kind == ALGEBRA_SELECT || term->kind == ALGEBRA_INTERSECT ||
				   term->kind == ALGEBRA_DIFFERENCE
			   ? term->left
			   : NULL;
}

/* It is only good for its columns, which are near enough those of the whole. */
const Algebra *
bindable_part(Binder *binder, const Cycle *cycle, const Algebra *term)
{
	Algebra *part;

	check_stack_depth();
	if (term == NULL)
		return NULL;
	part = memcpy(palloc(sizeof(Algebra)), term, sizeof(Algebra));
	part->left = (Algebra *) bindable_part(binder, cycle, term->left);
	if (term->kind == ALGEBRA_UNION && part->left)
		return part->left;
	part->right = (Algebra *) bindable_part(binder, cycle, term->right);
	if (!part->left == !term->left && !part->right == !term->right &&
		!needs_unbound(binder, cycle, term))
		return part;
	return term->kind == ALGEBRA_UNION ? part->right : shaping_operand(part);
}
