/*
 * subquery.c
 *	  Binds the subqueries of conditions and values, and turns them into joins.
 *
 * The analyser is shown a SELECT of one row with the subquery's types, so comparisons
 * with it follow SQL's rules.  That leaves a SubLink whose subLinkId is a place in
 * Binder.subqueries.  The operator that evaluates it then has its input joined with
 * the subquery, and no SubLink stays in the tree.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"

#include "bind/natural.h"
#include "rel/subquery.h"

typedef struct Enclosure
{
	Binder *binder;
	const Operand *input;
} Enclosure;

/* A relation that gets further columns for each subquery. */
typedef struct Unnesting
{
	Binder *binder;
	Rel *rel;
} Unnesting;

/* The same for one input of a join. */
typedef struct Side
{
	Unnesting unnesting;
	Bitmapset *positions; /* its own columns, among those of both inputs */
	int offset;			  /* of the first of those */
	int first_added;	  /* where the further columns go */
} Side;

/* ---------------------------------------------------------- before analysis */

/* A CaseTestExpr is the one typed value that the analyser takes as it is. */
static Node *
select_row_of(const List *columns)
{
	SelectStmt *select = makeNode(SelectStmt);
	ListCell *lc;

	foreach(lc, columns)
	{
		const Column *column = lfirst(lc);
		CaseTestExpr *value = makeNode(CaseTestExpr);
		ResTarget *target = makeNode(ResTarget);

		value->typeId = column->type;
		value->typeMod = column->typmod;
		value->collation = column->collation;
		target->name = column->name;
		target->val = (Node *) value;
		target->location = -1;
		select->targetList = lappend(select->targetList, target);
	}
	return (Node *) select;
}

static void
bind_subquery(const Enclosure *enclosure, Nested *nested)
{
	Binder *binder = enclosure->binder;
	SubLink *link = &nested->as.link;
	Operand bound;
	Rel *rel;

	binder->enclosing = lappend(binder->enclosing, (Operand *) enclosure->input);
	bound = bind_algebra(binder, nested->term);
	binder->enclosing = list_delete_last(binder->enclosing);
	rel = drop_hidden(binder, (Operand){bound.rel, bound.fields}, false).rel;
	if (link->subLinkType == EXPR_SUBLINK && !binder->counts)
		rel = copy_location(make_distinct(rel), rel);
	link->subLinkId = list_length(binder->subqueries);
	link->subselect = select_row_of(rel->columns);
	binder->subqueries = lappend(binder->subqueries, rel);
}

/* Of a column and a relation with the same name, the column is meant. */
static bool
means_scalar(const Nested *nested, const Operand *input)
{
	const Algebra *first = nested->term;

	while (first->left)
		first = first->left;
	return nested->scalar &&
		   find_columns(input, (Reference){first->schema, first->name}) != NIL;
}

static bool
visit_subqueries(Node *raw, Enclosure *enclosure)
{
	if (raw == NULL)
		return false;
	if (IsA(raw, SubLink) && means_scalar((Nested *) raw, enclosure->input))
		take_scalar_reading((Nested *) raw);
	if (!IsA(raw, SubLink))
		return raw_expression_tree_walker(raw, visit_subqueries, enclosure);
	bind_subquery(enclosure, (Nested *) raw);
	return visit_subqueries(((SubLink *) raw)->testexpr, enclosure);
}

void
bind_subqueries(Binder *binder, const Operand *input, Node *raw)
{
	visit_subqueries(raw, &(Enclosure){binder, input});
}

/* ----------------------------------------------------------- after analysis */

static Node *unnest(Node *node, Unnesting *unnesting);

static bool
has_subquery(const void *expr)
{
	return checkExprHasSubLink((Node *) expr);
}

/* It does not look at keys: a bound tree must outlast the dropping of one. */
static bool
has_one_row_at_most(const Rel *rel)
{
	while (keeps_rows_whole(rel) || maps_rows(rel))
		rel = only_input(rel);
	return (rel->kind == REL_GROUP && as_group(rel)->groups == NIL) ||
		   (rel->kind == REL_VALUES && list_length(as_values(rel)->rows) <= 1) ||
		   (rel->kind == REL_LIMIT && keeps_one_row(as_limit(rel)));
}

static Subquery
subquery_of(const Binder *binder, const SubLink *link)
{
	Rel *rel = list_nth(binder->subqueries, link->subLinkId);

	return (Subquery){.rel = rel, .single = has_one_row_at_most(rel)};
}

static Node *
with_inner_vars(Node *node, Subquery *subquery)
{
	const Param *param = (Param *) node;

	if (node && IsA(node, Param) && param->paramkind == PARAM_SUBLINK)
		return (Node *) inner_var(subquery, param->paramid - 1);
	return expression_tree_mutator(node, with_inner_vars, subquery);
}

/* What some row of the subquery must pass for ANY to hold, or for ALL to fail. */
static Expr *
test_of(Unnesting *unnesting, const SubLink *link, Subquery *subquery)
{
	Node *test = with_inner_vars(unnest(link->testexpr, unnesting), subquery);

	return link->subLinkType == ALL_SUBLINK ? (Expr *) negate_clause(test)
											: (Expr *) test;
}

/* Errors about the operators between rel and its input point at the subquery. */
static Rel *
locate_at(Rel *rel, const Rel *input, const SubLink *link)
{
	check_stack_depth();
	if (rel == input || rel->location >= 0)
		return rel;
	rel->location = link->location;
	for (int i = 0; i < list_length(rel->inputs); i++)
		locate_at(rel_input(rel, i), input, link);
	return rel;
}

static Expr *
value_of(Unnesting *unnesting, const SubLink *link)
{
	Subquery subquery = subquery_of(unnesting->binder, link);
	Expr *test = test_of(unnesting, link, &subquery);
	Rel *input = unnesting->rel;
	Expr *value = link->subLinkType == EXPR_SUBLINK
					  ? scalar_value(&unnesting->rel, &subquery)
				  : link->subLinkType == EXISTS_SUBLINK
					  ? exists_value(&unnesting->rel, &subquery, NULL)
					  : any_value(&unnesting->rel, &subquery, test);

	locate_at(unnesting->rel, input, link);
	check_width(unnesting->binder, list_length(unnesting->rel->columns),
				link->location);
	return link->subLinkType == ALL_SUBLINK ? make_notclause(value) : value;
}

static Node *
unnest(Node *node, Unnesting *unnesting)
{
	if (node && IsA(node, SubLink))
		return (Node *) value_of(unnesting, (SubLink *) node);
	return expression_tree_mutator(node, unnest, unnesting);
}

/* The conjunct as a semijoin or an antijoin, if it is a subquery or the negation. */
static bool
filter_by_subquery(Unnesting *unnesting, Expr *conjunct)
{
	bool negated = is_notclause(conjunct);
	const SubLink *link = (SubLink *) (negated ? get_notclausearg(conjunct) : conjunct);
	Subquery subquery;
	Expr *test;
	Rel *input;

	if (!IsA(link, SubLink) || link->subLinkType == EXPR_SUBLINK)
		return false;
	subquery = subquery_of(unnesting->binder, link);
	test = test_of(unnesting, link, &subquery);
	input = unnesting->rel;
	negated ^= link->subLinkType == ALL_SUBLINK;
	unnesting->rel =
		locate_at(negated && test ? where_all_fail(input, &subquery, test)
								  : where_any(input, &subquery, test, negated),
				  input, link);
	return true;
}

/*
 * The conjuncts keep their order, so that one can guard the next.  The result may have
 * further columns.
 */
Rel *
unnest_selection(Binder *binder, Rel *input, Expr *condition)
{
	Unnesting unnesting = {binder, input};
	ListCell *lc;

	if (!has_subquery(condition))
		return make_select(input, condition);
	foreach(lc, make_ands_implicit(condition))
	{
		Expr *conjunct = lfirst(lc);

		if (filter_by_subquery(&unnesting, conjunct))
			continue;
		conjunct = (Expr *) unnest((Node *) conjunct, &unnesting);
		unnesting.rel = make_select(unnesting.rel, conjunct);
	}
	return unnesting.rel;
}

Rel *
unnest_projection(Binder *binder, Rel *project)
{
	Unnesting unnesting = {binder, only_input(project)};
	List *targets = as_project(project)->targets;

	if (!has_subquery(targets))
		return project;
	targets = (List *) unnest((Node *) targets, &unnesting);
	return make_project(unnesting.rel, targets, project->columns);
}

static void
refuse_subquery(Binder *binder, const void *expr, const char *where, const char *hint)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("a subquery cannot stand in %s", where), errhint("%s", hint),
			binder_errposition(binder, exprLocation(expr)));
}

void
unnest_grouping(Binder *binder, Rel *group)
{
	Unnesting unnesting = {binder, only_input(group)};
	RelGroup *payload = as_group(group);
	ListCell *lc;

	if (!has_subquery(payload->groups) && !has_subquery(payload->aggregates))
		return;
	foreach(lc, payload->aggregates)
		if (has_subquery(lfirst_node(Aggref, lc)->aggdirectargs))
			refuse_subquery(binder, lfirst(lc), "an aggregate's direct arguments",
							"Make it one of the groups, in a projection below.");
	payload->groups = (List *) unnest((Node *) payload->groups, &unnesting);
	payload->aggregates = (List *) unnest((Node *) payload->aggregates, &unnesting);
	set_input(group, 0, unnesting.rel);
}

/* Only the subqueries that are compared with nothing but this side's columns. */
static Node *
unnest_on_side(Node *node, Side *side)
{
	int width = bms_num_members(side->positions);
	Node *value;

	if (node == NULL || !IsA(node, SubLink))
		return expression_tree_mutator(node, unnest_on_side, side);
	if (!refers_within(node, side->positions))
		return node;
	value = unnest(shift_columns(node, 0, -side->offset), &side->unnesting);
	value = shift_columns(value, 0, side->offset);
	return shift_columns(value, side->offset + width,
						 side->first_added - (side->offset + width));
}

/*
 * The condition comes back in terms of the join's own input_columns(), followed by what
 * either side has gained.  origins has the same positions for the side's new columns.
 */
static Rel *
unnest_input(Binder *binder, const Rel *join, int input, Node **condition,
			 List **origins, int *width)
{
	Side side = {.unnesting = {binder, rel_input(join, input)},
				 .positions = input_positions(join, input),
				 .offset = input_offset(join, input),
				 .first_added = *width};
	int added;

	*condition = unnest_on_side(*condition, &side);
	added = list_length(side.unnesting.rel->columns) - bms_num_members(side.positions);
	*origins = list_concat(list_concat(*origins, position_list(side.positions)),
						   position_range(*width, added));
	*width += added;
	return side.unnesting.rel;
}

/* Which rows have a partner must be known in the join itself. */
static Rel *
unnest_on_both_sides(Binder *binder, Rel *join)
{
	Node *condition = (Node *) as_join(join)->condition;
	int width = list_length(input_columns(join));
	List *origins = NIL;
	Rel *left = unnest_input(binder, join, 0, &condition, &origins, &width);
	Rel *right = unnest_input(binder, join, 1, &condition, &origins, &width);
	Rel *unnested = copy_rel(join, list_make2(left, right));

	if (has_subquery(condition))
		refuse_subquery(binder, condition,
						"this join's condition, if columns of both sides are compared "
						"with it",
						"Only an inner join allows that.");
	as_join(unnested)->condition = renumber_columns(condition, origins);
	as_join(unnested)->targets = renumber_columns(as_join(join)->targets, origins);
	return unnested;
}

/* The join must have all columns of its sides. */
Rel *
unnest_join(Binder *binder, Rel *join)
{
	Expr *condition = as_join(join)->condition;

	if (!has_subquery(condition))
		return join;
	if (as_join(join)->type != JOIN_INNER)
		return unnest_on_both_sides(binder, join);
	as_join(join)->condition = NULL;
	return keep_columns(unnest_selection(binder, join, condition),
						position_range(0, list_length(join->columns)));
}
