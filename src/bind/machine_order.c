/*
 * machine_order.c
 *	  Binds what a written machine says of order: "order by", "offset" and "limit".
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "parser/parse_oper.h"
#include "utils/lsyscache.h"

#include "bind/machine.h"

static bool
puts_nulls_first(const SortText *key, bool descending)
{
	return key->nulls == SORTBY_NULLS_DEFAULT ? descending
											  : key->nulls == SORTBY_NULLS_FIRST;
}

static ParseState *
make_reporter(const Binder *binder)
{
	ParseState *pstate = make_parsestate(NULL);

	pstate->p_sourcetext = binder->lexer->source;
	return pstate;
}

/* A stored machine has no way to depend on the operator, so it is refused there. */
static SortKey *
bind_using(Binder *binder, const SortText *key, int position, Oid type)
{
	ParseCallbackState callback;
	Oid operator;
	bool descending;

	setup_parser_errposition_callback(&callback, make_reporter(binder), key->location);
	if (binder->storing)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot store a machine that orders with \"using\""));
	operator= compatible_oper_opid(key->operator, type, type, false);
	if (!OidIsValid(get_equality_op_for_ordering_op(operator, & descending)))
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("operator %s is not a valid ordering operator",
					   strVal(llast(key->operator))),
				errhint("Ordering operators must be \"<\" or \">\" members of btree "
						"operator families."));
	cancel_parser_errposition_callback(&callback);
	return make_ordering(position, operator, puts_nulls_first(key, descending));
}

/* Of SortKey, from a list of SortText. */
List *
bind_written_order(Binder *binder, const List *keys, List *columns)
{
	Operand names = named_columns(columns);
	List *order = NIL;
	ListCell *lc;

	foreach(lc, keys)
	{
		const SortText *key = lfirst(lc);
		int position = resolve_column(
			binder, &names, (Reference){NULL, key->name, key->position, key->location});

		order = lappend(
			order,
			key->operator
				? bind_using(binder, key, position, column_at(columns, position)->type)
				: make_sort_key(binder, columns, position, key->descending,
								puts_nulls_first(key, key->descending), key->location));
	}
	return order;
}

/* Each process evaluates it for itself, and all must get the same. */
static Expr *
bind_bound(Binder *binder, const ScalarText *text, const char *clause)
{
	Node *bound;

	if (text == NULL)
		return NULL;
	bound = coerce_to_specific_type(make_reporter(binder),
									(Node *) bind_constant(binder, text->raw, INT8OID),
									INT8OID, clause);
	if (contain_volatile_functions(bound))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("argument of %s must not call a volatile function", clause),
				binder_errposition(binder, text->start));
	return prepare_expr(bound);
}

/* pair has the columns of the key and the value. */
Ranker
bind_rank(Binder *binder, const RankText *text, List *pair)
{
	Ranker ranker = {.with_ties = text->with_ties, .numbering = text->numbering};

	ranker.order = bind_written_order(binder, text->order, pair);
	ranker.offset = bind_bound(binder, text->offset, "OFFSET");
	ranker.count = bind_bound(binder, text->count, "LIMIT");
	return ranker;
}
