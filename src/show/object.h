/*
 * object.h
 *	  Rows as jsonb objects.  A repeated name gets a suffix.
 */
#ifndef DSQUERY_SHOW_OBJECT_H
#define DSQUERY_SHOW_OBJECT_H

#include "nodes/pg_list.h"

typedef struct RowEncoder RowEncoder;

extern RowEncoder *make_row_encoder(const List *columns);
extern Datum encode_row(RowEncoder *encoder, Datum *values, bool *nulls);

#endif /* DSQUERY_SHOW_OBJECT_H */
