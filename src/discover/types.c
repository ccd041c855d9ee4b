/*
 * types.c
 *	  Which types a foreign key can join, and how it compares them.
 *
 * It uses the B-tree operator family of the referenced column, under that column's
 * collation.  Either the family has an equality for the two types, or the dependent's
 * must have an implicit cast.  See ATAddForeignKeyConstraint().
 *
 * Rounds group values of one type.  So each column has a form, a type and a collation,
 * that it shares with as many others as can be compared without a conversion.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "access/transam.h"
#include "catalog/pg_cast.h"
#include "catalog/pg_collation.h"
#include "parser/parse_coerce.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "discover/keys.h"
#include "machine/identity.h"

static const TypeCacheEntry *
btree_of(Oid type)
{
	return lookup_type_cache(getBaseType(type),
							 TYPECACHE_BTREE_OPFAMILY | TYPECACHE_CMP_PROC);
}

/* NULL if it cannot have a unique index. */
Column *
comparable_form(const Column *column)
{
	const TypeCacheEntry *entry = btree_of(column->type);
	Oid type = entry->btree_opintype;
	Oid collation = column->collation;

	if (!OidIsValid(entry->cmp_proc))
		return NULL;
	if (get_typtype(type) == TYPTYPE_PSEUDO)
		type = entry->type_id;
	else if (type == INT2OID || type == INT4OID)
		type = INT8OID;
	if (OidIsValid(collation) && collation_is_deterministic(collation))
		collation = C_COLLATION_OID;
	return make_column("value", type, -1, collation);
}

bool
same_form(const Column *a, const Column *b)
{
	return a->type == b->type && a->collation == b->collation;
}

static bool
family_has_equality(const TypeCacheEntry *referenced, Oid dependent)
{
	return OidIsValid(
		get_opfamily_member(referenced->btree_opf, referenced->btree_opintype,
							getBaseType(dependent), BTEqualStrategyNumber));
}

/* PostgreSQL 18 wants the two columns to agree on which of their values are equal. */
static bool
collations_conflict(Oid a, Oid b)
{
	return PG_VERSION_NUM >= 180000 && a != b &&
		   !(OidIsValid(a) && collation_is_deterministic(a) && OidIsValid(b) &&
			 collation_is_deterministic(b));
}

bool
column_may_refer(const Column *dependent, const Column *referenced)
{
	const TypeCacheEntry *entry = btree_of(referenced->type);
	Oid types[] = {referenced->type, dependent->type};
	Oid targets[] = {entry->btree_opintype, entry->btree_opintype};

	if (collations_conflict(dependent->collation, referenced->collation))
		return false;
	return family_has_equality(entry, dependent->type) ||
		   can_coerce_type(2, types, targets, COERCION_IMPLICIT);
}

/*
 * A user's cast may fail on the values of any column that it is tried on, and is not
 * one of all the types that share a form.  An extension's type that is stored as one of
 * PostgreSQL's, as citext is, has neither fault.
 */
static bool
widens_to(Oid from, Oid to)
{
	Oid cast = GetSysCacheOid2(CASTSOURCETARGET, Anum_pg_cast_oid,
							   ObjectIdGetDatum(from), ObjectIdGetDatum(to));

	if (from >= FirstGenbkiObjectId || from == to)
		return IsBinaryCoercible(from, to);
	return OidIsValid(cast) && cast < FirstUnpinnedObjectId &&
		   can_coerce_type(1, &from, &to, COERCION_IMPLICIT);
}

/*
 * Of two forms, the one in which a foreign key compares them, or NULL.  An equality of
 * two types is that of the wider: a timestamp equals a date only at midnight.
 */
Column *
common_form(const Column *dependent, const Column *referenced)
{
	Oid type = referenced->type;

	if (!column_may_refer(dependent, referenced))
		return NULL;
	if (family_has_equality(btree_of(type), dependent->type) &&
		widens_to(type, dependent->type) && dependent->type != NAMEOID)
		type = dependent->type;
	if (!widens_to(dependent->type, type))
		return NULL;
	return make_column("value", type, -1, referenced->collation);
}
