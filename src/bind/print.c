/*
 * print.c
 *	  What the two printers of the typed tree have in common.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/typcache.h"

#include "bind/print.h"

static List *
add_bottom_up(List *rels, Rel *rel)
{
	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	if (rel == NULL || list_member_ptr(rels, rel))
		return rels;
	return lappend(add_bottom_up(add_bottom_up(rels, rel->left), rel->right), rel);
}

List *
rels_bottom_up(Rel *root)
{
	return add_bottom_up(NIL, root);
}

int
rel_position(const List *rels, const Rel *rel)
{
	ListCell *lc;

	foreach(lc, rels)
		if (lfirst(lc) == rel)
			return foreach_current_index(lc);
	return -1;
}

static int
count_readers(const List *rels, const Rel *input)
{
	int count = 0;
	ListCell *lc;

	CHECK_FOR_INTERRUPTS();
	foreach(lc, rels)
		count += (((Rel *) lfirst(lc))->left == input) +
				 (((Rel *) lfirst(lc))->right == input);
	return count;
}

List *
shared_rels(const List *rels)
{
	List *shared = NIL;
	ListCell *lc;

	foreach(lc, rels)
		if (count_readers(rels, lfirst(lc)) > 1)
			shared = lappend(shared, lfirst(lc));
	return shared;
}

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
