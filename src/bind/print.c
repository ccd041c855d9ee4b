/*
 * print.c
 *	  What the two printers of the typed tree have in common.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/typcache.h"

#include "bind/print.h"

List *
vars_at(const List *columns, const List *positions)
{
	List *vars = NIL;
	ListCell *lc;

	foreach(lc, positions)
		vars = lappend(vars, column_var(columns, lfirst_int(lc)));
	return vars;
}

List *
all_vars(const List *columns)
{
	return vars_at(columns, position_range(0, list_length(columns)));
}

List *
null_values(const List *columns)
{
	List *nulls = NIL;
	ListCell *lc;

	foreach(lc, columns)
	{
		Column *column = lfirst(lc);

		nulls = lappend(nulls,
						makeNullConst(column->type, column->typmod, column->collation));
	}
	return nulls;
}

List *
quotient_positions(const Rel *rel)
{
	return list_difference_int(position_range(0, list_length(rel->left->columns)),
							   rel->divisor);
}

static Node *
substitute(Node *node, List *exprs)
{
	if (node == NULL)
		return NULL;
	if (IsA(node, Var))
		return list_nth(exprs, var_position((Var *) node));
	return expression_tree_mutator(node, substitute, exprs);
}

Expr *
substitute_columns(const Expr *expr, const List *exprs)
{
	return (Expr *) substitute((Node *) expr, (List *) exprs);
}

List *
group_outputs(const Rel *rel)
{
	List *outputs = list_copy(rel->groups);
	ListCell *lc;

	foreach(lc, rel->aggregates)
	{
		Aggref *call = copyObject(lfirst_node(Aggref, lc));

		call->aggdirectargs =
			(List *) substitute((Node *) call->aggdirectargs, rel->groups);
		outputs = lappend(outputs, call);
	}
	return outputs;
}

const char *
name_at(const List *columns, int position)
{
	return quote_identifier(column_at(columns, position)->name);
}

char *
name_list(const List *columns)
{
	StringInfoData list;

	initStringInfo(&list);
	for (int i = 0; i < list_length(columns); i++)
		appendStringInfo(&list, "%s%s", i > 0 ? ", " : "", name_at(columns, i));
	return list.data;
}

char *
value_text(const Expr *expr, const List *columns, const List *qualifiers)
{
	Node *node = (Node *) expr;
	char *text = expr_text(expr, columns, qualifiers);

	if (strip_implicit_coercions(node) == node)
		return text;
	return psprintf("(%s)::%s", text,
					format_type_with_typemod(exprType(node), exprTypmod(node)));
}

char *
direction_text(const SortKey *key, const List *columns)
{
	Oid type = column_at(columns, key->column)->type;
	bool descending = key->sortop == lookup_type_cache(type, TYPECACHE_GT_OPR)->gt_opr;
	const char *nulls = key->nulls_first ? " NULLS FIRST" : " NULLS LAST";

	return psprintf("%s%s", descending ? " DESC" : "",
					key->nulls_first == descending ? "" : nulls);
}

void
fix_setting(const char *name, const char *value)
{
	set_config_option(name, value, PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0,
					  false);
}

int
fix_output_settings(void)
{
	int level = NewGUCNestLevel();

	fix_setting("DateStyle", "ISO");
	fix_setting("IntervalStyle", "postgres");
	fix_setting("extra_float_digits", "3");
	return level;
}
