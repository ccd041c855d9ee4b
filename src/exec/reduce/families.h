/*
 * families.h
 *	  The values in one family of registers, for all the keys in a table.
 *
 * A key's values are a List of arrays of NullableDatum, which starts as NIL.
 */
#ifndef DSQUERY_EXEC_REDUCE_FAMILIES_H
#define DSQUERY_EXEC_REDUCE_FAMILIES_H

#include "exec/vector/table.h"

typedef struct FamilyValues FamilyValues;

extern FamilyValues *make_family_values(const List *columns, bool is_searched);
extern bool family_has(FamilyValues *family, const List *held, const Datum *values,
					   const bool *nulls);

/* Copies the value to the current memory context. */
extern List *family_add(FamilyValues *family, List *held, const Datum *values,
						const bool *nulls);

/* These are about what it takes besides the lists. */
extern Size family_bytes(const FamilyValues *family);
extern void family_reset(FamilyValues *family);

#endif /* DSQUERY_EXEC_REDUCE_FAMILIES_H */
