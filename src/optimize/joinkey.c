/*
 * joinkey.c
 *	  Turns the operands of an equality into keys of one type.
 *
 * Mostly an implicit cast does that.  But date, timestamp and timestamptz have
 * different ranges, and the casts fail where the operators merely say false.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "access/transam.h"
#include "catalog/pg_type.h"
#include "datatype/timestamp.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "optimize/joinkey.h"
#include "optimize/planner.h"
#include "rel/equality.h"

static Oid
base_type_of(const void *expr)
{
	return getBaseType(exprType(expr));
}

static bool
is_cross_type(const OpExpr *op)
{
	Oid left;
	Oid right;

	op_input_types(op->opno, &left, &right);
	return left != right;
}

Oid
key_type(const OpExpr *op)
{
	Oid type = select_common_type(NULL, op->args, NULL, NULL);
	TypeCacheEntry *entry;

	if (!OidIsValid(type) || !verify_common_type(type, op->args))
		return InvalidOid;

	/* Text may be cut short as a name, and a date too late for a timestamp. */
	if (type == NAMEOID && is_cross_type(op))
		type = TEXTOID;
	else if (type == TIMESTAMPOID && is_cross_type(op))
		type = DATEOID;
	entry = lookup_type_cache(getBaseType(type),
							  TYPECACHE_EQ_OPR | TYPECACHE_BTREE_OPFAMILY);
	if (op->opno == entry->eq_opr ||
		(OidIsValid(entry->btree_opf) &&
		 get_op_opfamily_strategy(op->opno, entry->btree_opf) == BTEqualStrategyNumber))
		return type;
	return InvalidOid;
}

static Expr *
cast_to(Expr *value, Oid type)
{
	return (Expr *) coerce_type(NULL, (Node *) value, exprType((Node *) value), type,
								-1, COERCION_ASSIGNMENT, COERCE_IMPLICIT_CAST, -1);
}

/* Of two values whose types are date, timestamp or timestamptz. */
static Expr *
compare_times(Expr *left, int16 strategy, Expr *right)
{
	Oid family = lookup_type_cache(DATEOID, TYPECACHE_BTREE_OPFAMILY)->btree_opf;
	Oid opno =
		get_opfamily_member(family, base_type_of(left), base_type_of(right), strategy);

	return make_opclause(opno, BOOLOID, false, left, right, InvalidOid, InvalidOid);
}

static Expr *
compare_with_instant(Expr *value, int16 strategy, TimestampTz instant)
{
	return compare_times(value, strategy,
						 (Expr *) makeConst(TIMESTAMPTZOID, -1, InvalidOid,
											sizeof(instant), Int64GetDatum(instant),
											false, true));
}

static Expr *
fits_timestamptz(Expr *value)
{
	Expr *within = make_andclause(list_make2(
		compare_with_instant(value, BTGreaterEqualStrategyNumber, MIN_TIMESTAMP),
		compare_with_instant(value, BTLessEqualStrategyNumber, END_TIMESTAMP - 1)));

	return make_orclause(list_make3(
		within, compare_with_instant(value, BTEqualStrategyNumber, DT_NOBEGIN),
		compare_with_instant(value, BTEqualStrategyNumber, DT_NOEND)));
}

static Expr *
convert_operand(Expr *operand, Oid type)
{
	Oid own = base_type_of(operand);
	Expr *converted = cast_to(operand, type);

	if (type == DATEOID && own == TIMESTAMPOID)
		return only_if_all(
			list_make1(compare_times(converted, BTEqualStrategyNumber, operand)),
			converted);
	if (type == TIMESTAMPTZOID && (own == DATEOID || own == TIMESTAMPOID))
		return only_if_all(list_make1(fits_timestamptz(operand)), converted);
	return converted;
}

/* A column that is merely relabelled can be the key as it is. */
Expr *
key_expr(Expr *operand, const Column *key)
{
	Expr *converted = convert_operand(operand, key->type);
	Expr *bare = strip_relabels(converted);

	if (IsA(bare, Var) && exprCollation((Node *) bare) == key->collation &&
		type_equality_operator(exprType((Node *) bare)) ==
			type_equality_operator(key->type))
		return bare;
	return (Expr *) applyRelabelType((Node *) converted, key->type, -1, key->collation,
									 COERCE_IMPLICIT_CAST, -1, false);
}

bool
key_may_be_missing(const OpExpr *op)
{
	return is_cross_type(op) && TypeCategory(key_type(op)) == TYPCATEGORY_DATETIME;
}

/* Nothing obliges a user's cast to keep apart all that the user's operator does. */
bool
key_is_faithful(const OpExpr *op)
{
	return op->opno < FirstGenbkiObjectId || !is_cross_type(op);
}
