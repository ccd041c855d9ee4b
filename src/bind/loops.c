/*
 * loops.c
 *	  Binds the assignments of a cycle, and finds the columns of its members.
 *
 * A member's columns are needed to bind its own definition.  So it first gets those of
 * the part that can be bound without it, its seed.  Their names are final.  Their types
 * are widened, and all is bound again, until they hold what the definitions make.
 */
#include "postgres.h"

#include "utils/builtins.h"

#include "bind/natural.h"
#include "bind/views.h"
#include "rel/dag.h"
#include "rel/recursion.h"

/* Types widen from smallint to double precision in five steps. */
#define PASSES_PER_MEMBER 8

static Operand
bind_visible(Binder *binder, const Algebra *term)
{
	return drop_hidden(binder, bind_algebra(binder, term), false);
}

static void
give_stand_in(View *member, List *columns, const List *fields)
{
	const Statement *definition = member->definition;
	Age age = definition->kind == STATEMENT_ITERATE ? AGE_NEW : AGE_ALL;
	Rel *working = make_working(columns, (RelWorking){age}, definition->name->text);

	working->location = definition->name->location;
	member->bound = (Operand){working, requalified(fields, working->name, false)};
}

/* They may rest on stand-ins that are gone. */
static void
forget_helpers(const Cycle *cycle)
{
	ListCell *lc;

	foreach(lc, cycle->helpers)
	{
		View *helper = lfirst(lc);

		helper->bound = (Operand){NULL};
		helper->binding = false;
	}
}

/* ------------------------------------------------------------------- seeds */

static bool
try_seed(Binder *binder, const Cycle *cycle, View *view)
{
	Operand seed;

	if (view->bound.rel || !bindable_part(binder, cycle, view->definition->term))
		return false;
	seed = bind_algebra(
		binder, bindable_part(binder, cycle, parse_again(view->definition)->term));
	if (view->definition->kind == STATEMENT_PLAIN)
		set_view(view, seed);
	else
	{
		seed = drop_hidden(binder, seed, false);
		give_stand_in(view, seed.rel->columns, seed.fields);
	}
	return true;
}

static const View *
find_unseeded(const Cycle *cycle)
{
	ListCell *lc;

	foreach(lc, cycle->members)
		if (((View *) lfirst(lc))->bound.rel == NULL)
			return lfirst(lc);
	return NULL;
}

static void
seed_members(Binder *binder, const Cycle *cycle)
{
	List *views = list_concat_copy(cycle->members, cycle->helpers);
	const View *unseeded;

	while ((unseeded = find_unseeded(cycle)) != NULL)
	{
		const Identifier *name = unseeded->definition->name;
		bool has_advanced = false;
		ListCell *lc;

		foreach(lc, views)
			has_advanced |= find_unseeded(cycle) && try_seed(binder, cycle, lfirst(lc));
		if (!has_advanced)
			ereport(ERROR, errcode(ERRCODE_INVALID_RECURSION),
					errmsg("recursion of \"%s\" has no start", name->text),
					errhint("Add a rule, or a side of a union, that does not use it."),
					binder_errposition(binder, name->location));
	}
}

/* A rule that cannot be bound has no seed, and so this must be found first. */
static void
check_strata(Binder *binder, const Cycle *cycle, const Algebra *term)
{
	ListCell *lc;

	for (; term->kind == ALGEBRA_UNION; term = term->left)
		check_strata(binder, cycle, term->right);
	foreach(lc, term->body ? term->body->parts : NIL)
	{
		const Formula *literal = lfirst(lc);
		const Formula *atom = literal->parts ? linitial(literal->parts) : NULL;
		const View *view =
			atom && atom->relation ? view_named(binder, atom->relation) : NULL;

		if (view && view->cycle == cycle)
			ereport(ERROR, errcode(ERRCODE_INVALID_RECURSION),
					errmsg("cannot recur through \"%s\"", literal->spelling),
					errdetail("\"%s\" is negated in a rule that it depends on.",
							  view->definition->name->text),
					binder_errposition(binder, literal->location));
	}
}

/* ------------------------------------------------------------------- types */

static void
check_arity(Binder *binder, const View *member, const Operand *made)
{
	const Identifier *name = member->definition->name;

	if (list_length(made->fields) != list_length(member->bound.fields))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("start and step of \"%s\" have different numbers of columns: %d "
					   "and %d",
					   name->text, list_length(member->bound.fields),
					   list_length(made->fields)),
				errdetail("The start has %s, and the step has %s.",
						  column_listing(&member->bound), column_listing(made)),
				binder_errposition(binder, name->location));
}

static Column *
wider_column(Binder *binder, const View *member, Column *old, Column *made)
{
	const Identifier *name = member->definition->name;
	Column *common = common_column(binder, list_make2(old, made), name->location);

	if (common == NULL)
		ereport(
			ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("column \"%s\" of \"%s\" starts with type %s, but a step gives it "
				   "type %s",
				   old->name, name->text, format_type_be(old->type),
				   format_type_be(made->type)),
			errhint("Cast one of them in a projection."),
			binder_errposition(binder, name->location));
	return common;
}

/* Has the member got a new stand-in?  An aggregate's type cannot be converted. */
static bool
widen(Binder *binder, View *member, const Operand *made)
{
	bool is_exact = member->definition->kind == STATEMENT_RECURSIVE &&
					outermost_grouping(made->rel);
	List *old = member->bound.rel->columns;
	List *columns = NIL;

	check_arity(binder, member, made);
	for (int i = 0; i < list_length(old); i++)
	{
		Column *own = column_at(made->rel->columns, i);

		columns = lappend(
			columns, is_exact ? make_column(column_at(old, i)->name, own->type,
											own->typmod, own->collation)
							  : wider_column(binder, member, column_at(old, i), own));
	}
	if (equal(all_vars(columns), all_vars(old)))
		return false;
	give_stand_in(member, columns, member->bound.fields);
	return true;
}

/* Returns each member in terms of the stand-ins, or NIL if those have changed. */
static List *
bind_pass(Binder *binder, const Cycle *cycle)
{
	List *definitions = NIL;
	bool has_changed = false;
	ListCell *lc;

	forget_helpers(cycle);
	foreach(lc, cycle->members)
	{
		View *member = lfirst(lc);
		const Statement *fresh = parse_again(member->definition);
		Operand made = bind_visible(binder, fresh->step ? fresh->step : fresh->term);

		has_changed |= widen(binder, member, &made);
		definitions =
			lappend(definitions, convert_columns(made.rel, member->bound.rel->columns));
	}
	return has_changed ? NIL : definitions;
}

static List *
bind_definitions(Binder *binder, const Cycle *cycle)
{
	const Identifier *name = ((View *) linitial(cycle->members))->definition->name;

	for (int i = 0; i < PASSES_PER_MEMBER * list_length(cycle->members); i++)
	{
		List *definitions = bind_pass(binder, cycle);

		if (definitions != NIL)
			return definitions;
	}
	ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("types of \"%s\" change with each step", name->text),
			errhint("Cast its columns in a projection."),
			binder_errposition(binder, name->location));
}

/* ------------------------------------------------------------------- loops */

static Rel *
as_relation(const Binder *binder, Rel *rel)
{
	return binder->counts ? rel : make_distinct(rel);
}

/* For each node, whether it is written in the step, and not in an assignment apart. */
static bool *
find_own_nodes(const Dag *dag)
{
	bool *is_own = dag_notes(dag, bool);
	ListCell *lc;

	is_own[list_length(dag->visits) - 1] = true;
	for (int n = list_length(dag->visits) - 1; n >= 0; n--)
	{
		const Rel *rel = dag_node(dag, n);

		is_own[n] &= rel->inputs != NIL && (rel->name == NULL || rel_varies(rel));
		foreach(lc, is_own[n] ? rel->inputs : NIL)
			is_own[dag_index(dag, lfirst(lc))] = true;
	}
	return is_own;
}

/*
 * What does not vary is computed once.  So a volatile operator of the step gets an
 * input that varies: its own, in a semijoin with the count of the working rows.
 */
static Rel *
with_volatile_repeated(Rel *step, Rel *working)
{
	Dag *dag = make_dag(step);
	const bool *is_own = find_own_nodes(dag);
	Rel *count = count_groups(working, NIL, NIL, NULL);
	ListCell *lc;

	foreach(lc, dag->visits)
	{
		Visit *visit = lfirst(lc);
		Rel *rel =
			is_own[visit->index] ? copy_over_results(dag, visit->rel) : visit->rel;

		if (is_own[visit->index] && !rel_varies(rel) && rel_is_volatile(rel))
			set_input(rel, 0, make_join(rel_input(rel, 0), JOIN_SEMI, count, NULL));
		visit->result = rel;
	}
	return dag_result(dag, step);
}

static void
bind_iteration(Binder *binder, const Cycle *cycle, View *member)
{
	const Statement *fresh = parse_again(member->definition);
	RelLoop loop = {LOOP_REPEAT, .count = bind_count(binder, fresh->count, "times")};
	Operand first;
	Rel *start, *step, *working;

	member->binding = true;
	first = bind_visible(binder, fresh->term);
	give_stand_in(member, first.rel->columns, first.fields);
	step = as_relation(binder, linitial(bind_definitions(binder, cycle)));
	working = member->bound.rel;
	start = as_relation(binder, convert_columns(first.rel, working->columns));
	loop.is_set = make_distinct(start) == start && make_distinct(step) == step;
	as_working(working)->is_set = loop.is_set;
	step = with_volatile_repeated(step, working);
	member->bound.rel = copy_location(
		make_loop(list_make2(start, step), working->columns, loop, working->name),
		working);
}

void
bind_cycle(Binder *binder, Cycle *cycle)
{
	View *first = linitial(cycle->members);
	ListCell *lc;

	cycle->is_begun = true;
	if (first->definition->kind == STATEMENT_ITERATE)
		bind_iteration(binder, cycle, first);
	else
	{
		foreach(lc, cycle->members)
			check_strata(binder, cycle, ((View *) lfirst(lc))->definition->term);
		seed_members(binder, cycle);
		solve_equations(binder, cycle->members, bind_definitions(binder, cycle));
	}
	forget_helpers(cycle);
}
