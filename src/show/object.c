/*
 * object.c
 *	  Rows as jsonb objects.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "nodes/makefuncs.h"
#include "utils/fmgroids.h"

#include "machine/column.h"
#include "show/object.h"

struct RowEncoder
{
	TupleDesc desc;
	FmgrInfo to_jsonb;
};

RowEncoder *
make_row_encoder(const List *columns)
{
	RowEncoder *encoder = palloc(sizeof(RowEncoder));
	List *args = list_make1(makeNullConst(RECORDOID, -1, InvalidOid));

	encoder->desc = BlessTupleDesc(columns_tupdesc(columns_named_apart(columns)));
	fmgr_info(F_TO_JSONB, &encoder->to_jsonb);
	fmgr_info_set_expr((Node *) makeFuncExpr(F_TO_JSONB, JSONBOID, args, InvalidOid,
											 InvalidOid, COERCE_EXPLICIT_CALL),
					   &encoder->to_jsonb);
	return encoder;
}

Datum
encode_row(RowEncoder *encoder, Datum *values, bool *nulls)
{
	HeapTuple tuple = heap_form_tuple(encoder->desc, values, nulls);

	return FunctionCall1(&encoder->to_jsonb, HeapTupleGetDatum(tuple));
}
