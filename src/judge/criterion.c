/*
 * criterion.c
 *	  How a column of one answer is compared with that of the other.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/ruleutils.h"
#include "utils/typcache.h"

#include "judge/criterion.h"

/* Times the larger magnitude, or times 1 if that is less: a sum can cancel out. */
#define FLOAT8_TOLERANCE 1e-9
#define FLOAT4_TOLERANCE 1e-3

/* The type that UNION would choose, or InvalidOid. */
static Oid
common_type(const Column *a, const Column *b)
{
	List *values = list_make2(makeNullConst(a->type, -1, InvalidOid),
							  makeNullConst(b->type, -1, InvalidOid));
	Oid type = select_common_type(NULL, values, NULL, NULL);

	return OidIsValid(type) && verify_common_type(type, values) ? type : InvalidOid;
}

static double
tolerance_of(Oid type)
{
	type = getBaseType(type);
	return type == FLOAT4OID   ? FLOAT4_TOLERANCE
		   : type == FLOAT8OID ? FLOAT8_TOLERANCE
							   : 0;
}

static Oid
element_type(Oid type)
{
	Oid element = get_base_element_type(type);

	return getBaseType(OidIsValid(element) ? element : type);
}

static bool
is_float(Oid type)
{
	return element_type(type) == FLOAT4OID || element_type(type) == FLOAT8OID;
}

/*
 * A float and an exact number have the float's type in common, which would round.  So
 * they meet as decimals: the shortest that reads back as the float.  Against an integer
 * that is taken as a double, which has more of a large number's digits.
 */
static char *
decimal_cast(Oid own, Oid other)
{
	const char *array = OidIsValid(get_base_element_type(own)) ? "[]" : "";

	if (!is_float(own))
		return psprintf("::numeric%s", array);
	return psprintf("%s::pg_catalog.text%s::numeric%s",
					element_type(other) == NUMERICOID
						? ""
						: psprintf("::double precision%s", array),
					array, array);
}

/* A collation may call different strings equal only if both sides have it. */
static char *
exact_cast(const Column *own, const Column *other, Oid common)
{
	Oid collation = own->collation == other->collation && OidIsValid(own->collation)
						? own->collation
						: C_COLLATION_OID;

	if (is_float(own->type) != is_float(other->type))
		return decimal_cast(own->type, other->type);

	/* A type that cannot be sorted, such as json, is compared by its text. */
	if (!OidIsValid(lookup_type_cache(common, TYPECACHE_LT_OPR)->lt_opr))
		return "::pg_catalog.text COLLATE pg_catalog.\"C\"";
	if (own->type == other->type && own->collation == other->collation)
		return "";

	/* A name would cut a longer string short. */
	if (common == NAMEOID)
		common = TEXTOID;
	if (type_is_collatable(common))
		return psprintf("::%s COLLATE %s", format_type_with_typemod(common, -1),
						generate_collation_name(collation));
	return psprintf("::%s", format_type_with_typemod(common, -1));
}

Criterion *
make_criterion(const Column *ours, const Column *native, bool rounded)
{
	Oid type = common_type(ours, native);
	double tolerance = rounded ? tolerance_of(ours->type) : 0;
	Criterion *criterion;

	if (!OidIsValid(type))
		return NULL;
	criterion = palloc(sizeof(Criterion));
	if (tolerance > 0 && tolerance_of(type) > 0)
		*criterion = (Criterion){"::double precision", "::double precision", tolerance};
	else
		*criterion = (Criterion){exact_cast(ours, native, type),
								 exact_cast(native, ours, type), 0};
	return criterion;
}
