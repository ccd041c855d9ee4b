/*
 * api.h
 *	  The SQL functions, the hooks and the scan node: thin calls of the rest.
 *
 * A query is bound and planned anew for each execution.  So whatever PostgreSQL
 * keeps (a view, a prepared statement, a cached plan) holds text and OIDs only,
 * and follows the tables, the settings and the role of the moment.
 */
#ifndef DSQUERY_API_H
#define DSQUERY_API_H

#include "executor/tuptable.h"
#include "fmgr.h"

#include "compat.h"
#include "exec/exec.h"
#include "plan/plan.h"

/* init.c: the settings of the moment */
extern PlanSettings current_plan_settings(void);
extern RunOptions current_run_options(void);

/* query.c */
extern BoundQuery *bind_arguments(int nargs, const NullableDatum *args,
								  const Oid *types);
extern BoundQuery *bind_first_argument(FunctionCallInfo fcinfo);
extern Program *compile_query(const BoundQuery *query);
extern Program *compile_verdict(const BoundQuery *query);
extern Run *start_run(Program *program);
extern bool function_is(Oid function, const char *name, PGFunction address);
extern void check_execute_privilege(Oid function);

/* result.c: a run's rows in slots, under a column list that the caller chose */
typedef struct RowReader RowReader;

extern List *declarable_columns(const List *columns);
extern RowReader *make_row_reader(const List *columns, TupleDesc wanted);
extern bool read_row(RowReader *reader, Run *run, TupleTableSlot *slot);

/* result.c: rows as jsonb objects */
typedef struct RowEncoder RowEncoder;

extern RowEncoder *make_row_encoder(const List *columns);
extern Datum encode_row(RowEncoder *encoder, Datum *values, bool *nulls);

/* functions.c */
extern PGDLLEXPORT Datum ds_eval(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum ds_rows(PG_FUNCTION_ARGS);

/* What _PG_init() calls. */
extern void install_second_analysis(void);
extern void install_catalog_guard(void);
extern void install_scan(void);

#endif /* DSQUERY_API_H */
