/*
 * print.c
 *	  What the two printers of the typed tree have in common.
 */
#include "postgres.h"

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/typcache.h"

#include "deparse/print.h"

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

bool
same_order(const List *a, const List *b)
{
	ListCell *first, *second;

	forboth(first, a, second, b)
	{
		const SortKey *x = lfirst(first);
		const SortKey *y = lfirst(second);

		if (x->column != y->column || x->sortop != y->sortop ||
			x->nulls_first != y->nulls_first)
			return false;
	}
	return list_length(a) == list_length(b);
}
