/*
 * twin_print.c
 *	  Writes a Twin out, a clause to a line.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "utils/builtins.h"
#include "utils/formatting.h"

#include "deparse/print.h"
#include "deparse/twin.h"

/* Deeper nesting is not indented, lest the text grow with its square. */
#define MAX_INDENT 40

/* A place in the statement.  It is passed by value, and changed on the way in. */
typedef struct Place
{
	const Twin *twin;
	StringInfo text;
	int indent;
	bool qualify; /* are several FROM items in sight? */
} Place;

static void print_select(Place place, const Select *select, const List *columns);

static void
put(Place place, const char *text)
{
	appendStringInfoString(place.text, text);
}

static void
new_line(Place place, const char *start)
{
	put(place, "\n");
	appendStringInfoSpaces(place.text, Min(place.indent, MAX_INDENT));
	put(place, start);
}

static Place
indented(Place place)
{
	place.indent += 2;
	return place;
}

/* ------------------------------------------------------------- expressions */

static char *
enclosed_text(Place place, const Expr *expr)
{
	return value_text(expr, place.twin->columns,
					  place.qualify ? place.twin->qualifiers : NIL);
}

/* ruleutils.c puts every operator in parentheses, even the outermost. */
static char *
bare_text(Place place, const Expr *expr)
{
	char *text = enclosed_text(place, expr);

	if (IsA(expr, OpExpr) || IsA(expr, ScalarArrayOpExpr) || IsA(expr, DistinctExpr) ||
		IsA(expr, NullTest) || IsA(expr, BooleanTest) || IsA(expr, BoolExpr))
		return pnstrdup(text + 1, strlen(text) - 2);
	return text;
}

static void
print_list(Place place, const List *exprs)
{
	ListCell *lc;

	foreach(lc, exprs)
	{
		put(place, foreach_current_index(lc) > 0 ? ", " : "");
		put(place, bare_text(place, lfirst(lc)));
	}
}

static void
print_conjuncts(Place place, const List *conjuncts, bool more_follow)
{
	bool alone = list_length(conjuncts) == 1 && !more_follow;
	ListCell *lc;

	foreach(lc, conjuncts)
	{
		put(place, foreach_current_index(lc) > 0 ? " AND " : "");
		put(place, is_orclause(lfirst(lc)) && !alone ? enclosed_text(place, lfirst(lc))
													 : bare_text(place, lfirst(lc)));
	}
}

/* -------------------------------------------------------------------- FROM */

static void
print_subquery(Place place, const Select *select, const List *columns, bool fenced)
{
	put(place, "(");
	new_line(indented(place), "");
	print_select(indented(place), select, columns);
	if (fenced)
		new_line(indented(place), "OFFSET 0");
	new_line(place, ")");
}

static void
print_values(Place place, const FromItem *item)
{
	ListCell *lc;

	foreach(lc, item->rows)
	{
		put(place, foreach_current_index(lc) > 0 ? "), (" : "(VALUES (");
		print_list(place, lfirst(lc));
	}
	appendStringInfo(place.text, ")) AS %s (%s)", quote_identifier(item->alias),
					 name_list(item->columns));
}

static const char *
join_words(const FromItem *join)
{
	static const char *const words[] = {[JOIN_INNER] = "JOIN ",
										[JOIN_LEFT] = "LEFT JOIN ",
										[JOIN_RIGHT] = "RIGHT JOIN ",
										[JOIN_FULL] = "FULL JOIN "};

	return join->jointype == JOIN_INNER && join->on == NIL ? "CROSS JOIN "
														   : words[join->jointype];
}

static void print_from_item(Place place, const FromItem *item);

static void
print_join(Place place, const FromItem *join)
{
	bool nested = join->right->kind == FROM_JOIN;

	print_from_item(place, join->left);
	new_line(place, join_words(join));
	put(place, nested ? "(" : "");
	print_from_item(nested ? indented(place) : place, join->right);
	put(place, nested ? ")" : "");
	if (join->on != NIL || join->jointype != JOIN_INNER)
		put(place, join->on != NIL ? " ON " : " ON true");
	print_conjuncts(place, join->on, false);
}

static void
print_from_item(Place place, const FromItem *item)
{
	check_stack_depth();
	switch (item->kind)
	{
		case FROM_NAME:
			put(place, item->name);
			if (place.qualify && strcmp(item->name, quote_identifier(item->alias)) != 0)
				appendStringInfo(place.text, " AS %s", quote_identifier(item->alias));
			break;
		case FROM_VALUES:
			print_values(place, item);
			break;
		case FROM_SUBQUERY:
			place.qualify = false;
			print_subquery(place, item->subquery, item->columns, item->fenced);
			appendStringInfo(place.text, " AS %s", quote_identifier(item->alias));
			break;
		case FROM_JOIN:
			print_join(place, item);
			break;
	}
}

/* ------------------------------------------------------------------ SELECT */

/* columns gives the names, or is NIL where they do not matter. */
static void
print_targets(Place place, const List *targets, const List *columns)
{
	ListCell *lc;

	foreach(lc, targets)
	{
		int i = foreach_current_index(lc);
		Expr *target = lfirst(lc);
		const char *own_name = IsA(target, Var) ? name_at(place.twin->columns,
														  var_position((Var *) target))
												: "";

		put(place, i > 0 ? ", " : " ");
		put(place, bare_text(place, target));
		if (columns != NIL && strcmp(own_name, name_at(columns, i)) != 0)
			appendStringInfo(place.text, " AS %s", name_at(columns, i));
	}
}

static void
put_direction(Place place, const SortKey *key, const List *columns)
{
	char *direction = direction_text(key, columns);

	put(place, asc_toupper(direction, strlen(direction)));
}

/* The last of the columns is the number. */
static void
print_rank(Place place, const Select *select, const List *columns)
{
	ListCell *lc;

	appendStringInfo(place.text, "%s %s() OVER (", select->targets ? "," : "",
					 numbering_name(select->rank->numbering));
	foreach(lc, select->rank->order)
	{
		const SortKey *key = lfirst(lc);

		put(place, foreach_current_index(lc) > 0 ? ", " : "ORDER BY ");
		put(place, bare_text(place, list_nth(select->targets, key->column)));
		put_direction(place, key, columns);
	}
	appendStringInfo(place.text, ") AS %s", name_at(columns, list_length(columns) - 1));
}

/* What it selects matters only if that can change the number of its rows. */
static void
print_exists(Place place, const Select *select)
{
	Select test = *select;

	test.distinct = false;
	if (!expression_returns_set((Node *) test.targets))
		test.targets = NIL;
	put(place, test.negated ? "NOT EXISTS " : "EXISTS ");
	print_subquery(place, &test, NIL, false);
}

static void
print_where(Place place, const Select *select)
{
	ListCell *lc;

	if (select->where != NIL || select->exists != NIL)
		new_line(place, "WHERE ");
	print_conjuncts(place, select->where, select->exists != NIL);
	foreach(lc, select->exists)
	{
		put(place,
			select->where != NIL || foreach_current_index(lc) > 0 ? " AND " : "");
		print_exists(place, lfirst(lc));
	}
}

static void
print_grouping(Place place, const Select *select)
{
	if (select->groups != NIL)
		new_line(place, "GROUP BY ");
	else if (select->having == NIL && !contain_agg_clause((Node *) select->targets))
		new_line(place, "GROUP BY ()");
	print_list(place, select->groups);
	if (select->having != NIL)
		new_line(place, "HAVING ");
	print_conjuncts(place, select->having, false);
}

/* DISTINCT needs a column, so without any it is written as a limit. */
static bool
is_limited_to_one(const Select *select)
{
	return select->distinct && select->targets == NIL;
}

static void
print_operand(Place place, const Select *operand, const List *columns, bool chained)
{
	if (is_limited_to_one(operand) || operand->with || (operand->operation && !chained))
		print_subquery(place, operand, columns, false);
	else
		print_select(place, operand, columns);
}

static void
print_set_operation(Place place, const Select *select, const List *columns)
{
	const char *before = select->left->operation;

	print_operand(place, select->left, columns,
				  before && strcmp(before, select->operation) == 0);
	new_line(place, select->operation);
	put(place, select->all ? " ALL" : "");
	new_line(place, "");
	print_operand(place, select->right, NIL, false);
}

static void
print_clauses(Place place, const Select *select, const List *columns)
{
	place.qualify |=
		select->exists != NIL || (select->from && select->from->kind == FROM_JOIN);
	put(place,
		select->distinct && !is_limited_to_one(select) ? "SELECT DISTINCT" : "SELECT");
	print_targets(place, select->targets, columns);
	if (select->rank)
		print_rank(place, select, columns);
	if (select->from)
	{
		if (select->targets == NIL)
			put(place, " FROM ");
		else
			new_line(place, "FROM ");
		print_from_item(place, select->from);
	}
	print_where(place, select);
	if (select->grouped)
		print_grouping(place, select);
	if (is_limited_to_one(select))
		new_line(place, "LIMIT 1");
}

/* By name, unless names repeat. */
static void
print_order(Place place, const List *order, const List *columns)
{
	bool by_name =
		strcmp(name_list(columns), name_list(columns_named_apart(columns))) == 0;
	ListCell *lc;

	if (order != NIL)
		new_line(place, "ORDER BY ");
	foreach(lc, order)
	{
		SortKey *key = lfirst(lc);

		put(place, foreach_current_index(lc) > 0 ? ", " : "");
		put(place,
			by_name ? name_at(columns, key->column) : psprintf("%d", key->column + 1));
		put_direction(place, key, columns);
	}
}

/* A constant needs no cast there. */
static char *
count_text(Place place, const Expr *count)
{
	const Const *value = (const Const *) count;

	if (IsA(count, Const) && !value->constisnull)
		return psprintf(INT64_FORMAT, DatumGetInt64(value->constvalue));
	return psprintf("(%s)", enclosed_text(place, count));
}

static void
print_limit(Place place, const RelLimit *limit, const List *columns)
{
	print_order(place, limit->order, columns);
	if (limit->count && !limit->with_ties)
		new_line(place, psprintf("LIMIT %s", count_text(place, limit->count)));
	if (limit->offset)
		new_line(place, psprintf("OFFSET %s", count_text(place, limit->offset)));
	if (limit->count && limit->with_ties)
		new_line(place, psprintf("FETCH FIRST %s ROWS WITH TIES",
								 count_text(place, limit->count)));
}

static void
print_with(Place place, const List *with)
{
	const char *word = "WITH";
	ListCell *lc;

	place.qualify = false;
	foreach(lc, with)
		if (((FromItem *) lfirst(lc))->recurs)
			word = "WITH RECURSIVE";
	foreach(lc, with)
	{
		FromItem *query = lfirst(lc);

		appendStringInfo(place.text, "%s %s AS ",
						 foreach_current_index(lc) ? "," : word,
						 quote_identifier(query->alias));
		print_subquery(place, query->subquery, query->columns, false);
	}
	if (with != NIL)
		new_line(place, "");
}

static void
print_select(Place place, const Select *select, const List *columns)
{
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	print_with(place, select->with);
	if (select->operation)
		print_set_operation(place, select, columns);
	else
		print_clauses(place, select, columns);
	if (select->limit)
		print_limit(place, select->limit, columns);
}

char *
print_twin(const Twin *twin, const List *columns, const List *order)
{
	Place place = {twin, makeStringInfo(), 0, false};

	print_with(place, twin->with);
	print_select(place, twin->body, columns);
	if (twin->body->limit == NULL)
		print_order(place, order, columns);
	return place.text->data;
}
