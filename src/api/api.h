/*
 * api.h
 *	  The SQL functions, the hooks and the scan node: thin calls of the rest.
 *
 * A call of ds_rows in FROM with a constant query is planned with its statement
 * (planned.h).  Any other call binds and plans its query when it is made.  What goes
 * into the catalog is bound as it is stored (store.c).
 */
#ifndef DSQUERY_API_API_H
#define DSQUERY_API_API_H

#include "executor/tuptable.h"
#include "fmgr.h"

#include "bind/bind.h"
#include "compat.h"
#include "exec/exec.h"
#include "plan/plan.h"
#include "show/object.h"

/* settings.c: the settings of the moment */
typedef enum Acceleration
{
	ACCELERATE_OFF,
	ACCELERATE_AUTO,
	ACCELERATE_ALWAYS
} Acceleration;

extern Acceleration current_acceleration(void);
extern void note_plan_unfit_for(Acceleration other);
extern PlanSettings current_plan_settings(void);
extern bool aims_at_speed(void);
extern RunOptions current_run_options(void);

/* argument.c */
extern QueryText *text_of_call(const FuncExpr *call, Datum value);
extern QueryText *text_of_arguments(FunctionCallInfo fcinfo);
extern FuncExpr *pack_call(PlannerInfo *root, const FuncExpr *call, bool located);
extern bool is_variadic_call(const FuncExpr *call);
extern bool has_parts_as_arguments(const FuncExpr *call);
extern bool has_numbered_tables(const FuncExpr *call);
extern void read_bound_arguments(const List *args, QueryText *query);
extern bool number_tables(const List *objects, QueryText *query);
extern void check_schema_usage(const List *relids);

/* argument.c: the call's expressions for $1, $2, ... */
extern List *value_arguments(const FuncExpr *call);

/* values.c: those as QueryText.arguments, with the values of Consts or without */
extern List *known_arguments(const List *values);
extern List *parameters_for(const List *values);

/* values.c: between Params and what stands for them in a stored part */
extern Node *spell_parameters(Node *part, Oid sibling);
extern Node *read_parameters(Node *part);

/* query.c */
extern BoundQuery *bind_first_argument(FunctionCallInfo fcinfo);
extern BoundQuery *bind_keeping_views(FunctionCallInfo fcinfo);
extern bool is_boolean_query(const BoundQuery *query);
extern char *twin_of(const BoundQuery *query);
extern Program *compile_query(const BoundQuery *query);
extern Program *compile_verdict(const BoundQuery *query);
extern Run *start_run(Program *program);
extern List *program_plans(const Program *program);
extern bool is_c_function(Oid function);
extern bool function_is(Oid function, const char *name, PGFunction address);
extern void check_execute_privilege(Oid function);
extern void require_update(void) __attribute__((noreturn));

/* snapshot.c.  plans are PlannedStmts, whose tables have just been locked. */
extern void push_snapshot_for(const List *plans);

/* result.c: a run's rows in slots, under a column list that the caller chose */
typedef struct RowReader RowReader;

extern List *declarable_columns(const List *columns);
extern RowReader *make_row_reader(const List *columns, TupleDesc wanted);
extern bool read_row(RowReader *reader, Run *run, TupleTableSlot *slot);

/* The SQL functions that function_is() is asked about. */
extern PGDLLEXPORT Datum ds_argument(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum ds_bound(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum ds_compare(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum ds_counterexample(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum ds_estimate_steps(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum ds_eval(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum ds_rows(PG_FUNCTION_ARGS);
extern PGDLLEXPORT Datum ds_rows_support(PG_FUNCTION_ARGS);

/* What _PG_init() calls. */
extern void define_settings(void);
extern void install_second_analysis(void);
extern void install_catalog_guard(void);
extern void install_scan(void);
extern void install_path_hook(void);

#endif /* DSQUERY_API_API_H */
