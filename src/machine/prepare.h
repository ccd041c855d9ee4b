/*
 * prepare.h
 *	  The one gate between an analysed expression and the Program.
 *
 * Folding a constant or inlining a function hides it from the plan cache, so all of
 * that happens here, where it can be recorded.  An expression may be a List.
 */
#ifndef DSQUERY_MACHINE_PREPARE_H
#define DSQUERY_MACHINE_PREPARE_H

#include "nodes/pathnodes.h"

/* A copy with its constants folded and its simple SQL functions inlined. */
extern void *fold_expr(const void *expr);

/* A copy that is folded, and ready for ExecInitExpr. */
extern void *prepare_expr(const void *expr);

/* The rewritten query of a user's function in FROM, if that can be inlined. */
extern Query *table_function_body(const RangeTblEntry *entry);

/*
 * From now on, what the gate sees becomes a dependency of that statement's plan, or of
 * none if it is NULL.  The caller must put the result back, also after an error.
 */
extern PlannerGlobal *record_dependencies_in(PlannerGlobal *statement);

/* While this is off, the gate only copies.  The same holds for its result. */
extern bool set_folding(bool on);

#endif /* DSQUERY_MACHINE_PREPARE_H */
