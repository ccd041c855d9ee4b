/*
 * identity.c
 *	  The types whose equal values have the same bytes.
 *
 * The list is fixed.  The catalog's "equal image" flag does not serve, since it is also
 * set for char(n), whose equality ignores trailing blanks.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "utils/lsyscache.h"

#include "machine/identity.h"

typedef struct Identity
{
	Equality equality; /* how two values can be compared */
	bool is_exact;
} Identity;

bool
collation_is_deterministic(Oid collation)
{
	return !OidIsValid(collation) || get_collation_isdeterministic(collation);
}

/* With no collation, it is for the type's own function to complain. */
static Identity
string_identity(Equality equality, bool has_one_form, Oid collation)
{
	if (!collation_is_deterministic(collation))
		return (Identity){EQUALITY_FUNCTION, false};
	return (Identity){OidIsValid(collation) ? equality : EQUALITY_FUNCTION,
					  has_one_form};
}

/* A declared length or scale leaves one way to write a value. */
static Identity
type_identity(Oid type, int32 typmod, Oid collation)
{
	type = getBaseTypeAndTypmod(type, &typmod);
	switch (type)
	{
		case BOOLOID:
		case CHAROID:
		case INT2OID:
		case INT4OID:
		case INT8OID:
		case OIDOID:
		case REGCLASSOID:
		case REGCOLLATIONOID:
		case REGCONFIGOID:
		case REGDICTIONARYOID:
		case REGNAMESPACEOID:
		case REGOPEROID:
		case REGOPERATOROID:
		case REGPROCOID:
		case REGPROCEDUREOID:
		case REGROLEOID:
		case REGTYPEOID:
		case DATEOID:
		case TIMEOID:
		case TIMESTAMPOID:
		case TIMESTAMPTZOID:
		case MONEYOID:
			return (Identity){EQUALITY_WORD, true};
		case UUIDOID:
		case BYTEAOID:
		case BITOID:
		case VARBITOID:
			return (Identity){EQUALITY_BYTES, true};
		case TEXTOID:
		case VARCHAROID:
			return string_identity(EQUALITY_BYTES, true, collation);
		case BPCHAROID:
			return string_identity(EQUALITY_PADDED, typmod >= 0, collation);
		case NAMEOID: /* most of its bytes lie beyond its end */
			return string_identity(EQUALITY_FUNCTION, true, collation);
		case NUMERICOID: /* it has a short and a long form */
			return (Identity){EQUALITY_FUNCTION, typmod >= 0};
		default:
			if (type_is_enum(type))
				return (Identity){EQUALITY_WORD, true};
			return (Identity){
				EQUALITY_FUNCTION,
				type_is_array(type) &&
					type_is_exact(get_element_type(type), typmod, collation)};
	}
}

Equality
type_equality(Oid type, Oid collation)
{
	return type_identity(type, -1, collation).equality;
}

bool
type_is_exact(Oid type, int32 typmod, Oid collation)
{
	return type_identity(type, typmod, collation).is_exact;
}

bool
column_is_exact(const Column *column)
{
	return type_is_exact(column->type, column->typmod, column->collation);
}
