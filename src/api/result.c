/*
 * result.c
 *	  Hands a run's rows over under a column list.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "parser/parse_collate.h"
#include "utils/builtins.h"

#include "api/api.h"

struct RowReader
{
	/* Both are NULL if the rows are already as wanted. */
	ExprContext *context; /* its scan tuple takes the run's row */
	List *casts;		  /* of ExprState, one for each column wanted */
};

/*
 * The columns as SQL can declare them.  It has no empty column list, so the
 * row of a result without columns is read as a single true.
 */
List *
declarable_columns(const List *columns)
{
	if (columns == NIL)
		return list_make1(make_column("holds", BOOLOID, -1, InvalidOid));
	return columns_named_apart(columns);
}

static char *
column_list_text(const List *columns)
{
	StringInfoData text;
	ListCell *lc;

	initStringInfo(&text);
	foreach(lc, declarable_columns(columns))
	{
		Column *column = lfirst(lc);

		appendStringInfo(&text, "%s%s %s", text.len > 0 ? ", " : "",
						 quote_identifier(column->name),
						 format_type_with_typemod(column->type, column->typmod));
	}
	return text.data;
}

static void
report_mismatch(const List *columns, const char *detail)
{
	ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("column list does not match the query's result"),
			errdetail_internal("%s", detail),
			errhint("Write AS t(%s).", column_list_text(columns)));
}

static Expr *
cast_column(const List *columns, int position, Form_pg_attribute wanted)
{
	Node *value = columns == NIL ? makeBoolConst(true, false)
								 : (Node *) column_var(columns, position);
	Oid type = exprType(value);
	Node *cast =
		coerce_to_target_type(NULL, value, type, wanted->atttypid, wanted->atttypmod,
							  COERCION_ASSIGNMENT, COERCE_IMPLICIT_CAST, -1);

	if (cast == NULL)
		report_mismatch(
			columns, psprintf("Column %d has type %s, which cannot be assigned to %s.",
							  position + 1, format_type_be(type),
							  format_type_be(wanted->atttypid)));
	assign_expr_collations(NULL, cast);
	return (Expr *) cast;
}

static bool
columns_fit(const List *columns, TupleDesc wanted)
{
	ListCell *lc;

	foreach(lc, columns)
	{
		Column *column = lfirst(lc);
		Form_pg_attribute attribute = TupleDescAttr(wanted, foreach_current_index(lc));

		if (attribute->atttypid != column->type ||
			(attribute->atttypmod >= 0 && attribute->atttypmod != column->typmod))
			return false;
	}
	return columns != NIL;
}

/* Columns match by position, with assignment casts; anything else is an error. */
RowReader *
make_row_reader(const List *columns, TupleDesc wanted)
{
	RowReader *reader = palloc0(sizeof(RowReader));

	if (wanted->natts == 0 && columns == NIL)
		return reader;
	if (wanted->natts != Max(list_length(columns), 1))
		report_mismatch(columns,
						psprintf("The number of columns is %d in the result and %d in "
								 "the list.",
								 list_length(columns), wanted->natts));
	if (columns_fit(columns, wanted))
		return reader;
	reader->context = CreateStandaloneExprContext();
	reader->context->ecxt_scantuple =
		MakeSingleTupleTableSlot(columns_tupdesc(columns), &TTSOpsVirtual);
	for (int i = 0; i < wanted->natts; i++)
	{
		Expr *cast = prepare_expr(cast_column(columns, i, TupleDescAttr(wanted, i)));

		reader->casts = lappend(reader->casts, ExecInitExpr(cast, NULL));
	}
	return reader;
}

static pg_noinline bool
fill_slot_with_casts(RowReader *reader, Run *run, TupleTableSlot *slot)
{
	ListCell *lc;

	ExecClearTuple(slot);
	ResetExprContext(reader->context);
	if (!run_fill_slot(run, reader->context->ecxt_scantuple))
		return false;
	foreach(lc, reader->casts)
	{
		int i = foreach_current_index(lc);

		slot->tts_values[i] = ExecEvalExprSwitchContext(lfirst(lc), reader->context,
														&slot->tts_isnull[i]);
	}
	ExecStoreVirtualTuple(slot);
	return true;
}

/* Puts the next row in a virtual slot.  It is valid until the next call. */
bool
read_row(RowReader *reader, Run *run, TupleTableSlot *slot)
{
	return reader->casts == NIL ? run_fill_slot(run, slot)
								: fill_slot_with_casts(reader, run, slot);
}
