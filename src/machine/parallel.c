/*
 * parallel.c
 *	  May workers call a Program's functions?
 *
 * Some are in its expressions.  Others are implied: reducers hash, compare and sort
 * values by their types' operator classes, and aggregates have support functions.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_am.h"
#include "catalog/pg_amop.h"
#include "catalog/pg_amproc.h"
#include "catalog/pg_proc.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "utils/catcache.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "machine/machine.h"
#include "machine/aggregate.h"

static bool type_is_unsafe(Oid type, int32 typmod);

static bool
function_is_unsafe(Oid function)
{
	return OidIsValid(function) && func_parallel(function) != PROPARALLEL_SAFE;
}

static bool
support_is_unsafe(Form_pg_amop use)
{
	CatCList *procs = SearchSysCacheList2(AMPROCNUM, ObjectIdGetDatum(use->amopfamily),
										  ObjectIdGetDatum(use->amoplefttype));
	bool unsafe = false;

	for (int i = 0; i < procs->n_members; i++)
	{
		Form_pg_amproc proc = (Form_pg_amproc) GETSTRUCT(&procs->members[i]->tuple);

		unsafe |= proc->amprocrighttype == use->amoprighttype &&
				  function_is_unsafe(proc->amproc);
	}
	ReleaseSysCacheList(procs);
	return unsafe;
}

/* Its own function, or one that hashes or sorts for it. */
static bool
operator_is_unsafe(Oid opno)
{
	CatCList *uses;
	bool unsafe;

	if (opno < FirstGenbkiObjectId)
		return false;
	uses = SearchSysCacheList1(AMOPOPID, ObjectIdGetDatum(opno));
	unsafe = function_is_unsafe(get_opcode(opno));
	for (int i = 0; i < uses->n_members; i++)
	{
		Form_pg_amop use = (Form_pg_amop) GETSTRUCT(&uses->members[i]->tuple);

		if (use->amopmethod == BTREE_AM_OID || use->amopmethod == HASH_AM_OID)
			unsafe |= support_is_unsafe(use);
	}
	ReleaseSysCacheList(uses);
	return unsafe;
}

static bool
fields_are_unsafe(Oid type, int32 typmod)
{
	TupleDesc desc = lookup_rowtype_tupdesc_noerror(type, typmod, true);
	bool unsafe = false;

	if (desc == NULL)
		return false;
	for (int i = 0; i < desc->natts; i++)
	{
		Form_pg_attribute field = TupleDescAttr(desc, i);

		unsafe |=
			!field->attisdropped && type_is_unsafe(field->atttypid, field->atttypmod);
	}
	ReleaseTupleDesc(desc);
	return unsafe;
}

/* To compare its values.  The operators of containers call those of their contents. */
static bool
type_is_unsafe(Oid type, int32 typmod)
{
	Oid content;

	check_stack_depth();
	type = getBaseTypeAndTypmod(type, &typmod);
	if (operator_is_unsafe(lookup_type_cache(type, TYPECACHE_EQ_OPR)->eq_opr))
		return true;
	if (type_is_rowtype(type))
		return fields_are_unsafe(type, typmod);
	content = type_is_multirange(type) ? get_multirange_range(type)
			  : type_is_range(type)	   ? get_range_subtype(type)
									   : get_element_type(type);
	return OidIsValid(content) && type_is_unsafe(content, -1);
}

static bool
columns_are_unsafe(const List *columns)
{
	ListCell *lc;

	foreach(lc, columns)
		if (type_is_unsafe(((Column *) lfirst(lc))->type,
						   ((Column *) lfirst(lc))->typmod))
			return true;
	return false;
}

static bool
values_are_unsafe(const List *exprs)
{
	ListCell *lc;

	foreach(lc, exprs)
		if (type_is_unsafe(exprType(lfirst(lc)), exprTypmod(lfirst(lc))))
			return true;
	return false;
}

static bool
order_is_unsafe(const List *order, const List *columns)
{
	ListCell *lc;

	foreach(lc, order)
	{
		const SortKey *key = lfirst(lc);

		if (operator_is_unsafe(key->sortop) ||
			columns_are_unsafe(list_make1(column_at(columns, key->column))))
			return true;
	}
	return false;
}

/* A machine with registers may compare any value that it reads. */
static bool
reducer_is_unsafe(const Reducer *reducer)
{
	const TransitionSystem *system = reducer_system(reducer);
	bool unsafe = columns_are_unsafe(reducer->key);
	ListCell *lc;

	foreach(lc, reducer->key_operators)
		unsafe |= operator_is_unsafe(lfirst_oid(lc));
	if (reducer->kind == REDUCER_RANKER)
		unsafe |= order_is_unsafe(reducer->ranker.order, pair_columns(reducer, 0));
	if (system == NULL || system_is_finite(system))
		return unsafe;
	foreach(lc, reducer->labels)
		unsafe |= columns_are_unsafe(((Label *) lfirst(lc))->columns);
	return unsafe;
}

static bool
aggregate_is_unsafe(const Aggref *call)
{
	FormData_pg_aggregate form = aggregate_form(call);
	bool unsafe =
		function_is_unsafe(form.aggtransfn) || function_is_unsafe(form.aggfinalfn) ||
		function_is_unsafe(form.aggcombinefn) || function_is_unsafe(form.aggserialfn) ||
		function_is_unsafe(form.aggdeserialfn);
	ListCell *lc;

	foreach(lc, call->aggorder)
	{
		SortGroupClause *clause = lfirst(lc);

		unsafe |=
			operator_is_unsafe(clause->sortop) ||
			values_are_unsafe(list_make1(get_sortgroupclause_expr(clause, call->args)));
	}
	return unsafe;
}

/* An anonymous record has no type to tell what a key of it will hold. */
static bool
implies_unsafe_call(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (IsA(node, Aggref) && aggregate_is_unsafe((Aggref *) node))
		return true;
	if (IsA(node, RowExpr) && values_are_unsafe(((RowExpr *) node)->args))
		return true;
	if (IsA(node, ScalarArrayOpExpr) &&
		(function_is_unsafe(((ScalarArrayOpExpr *) node)->hashfuncid) ||
		 function_is_unsafe(((ScalarArrayOpExpr *) node)->negfuncid)))
		return true;
	return expression_tree_walker(node, implies_unsafe_call, context);
}

bool
is_parallel_safe_expr(Node *expr)
{
	Query *query = makeNode(Query);

	query->havingQual = expr;
	return max_parallel_hazard(query) == PROPARALLEL_SAFE &&
		   !implies_unsafe_call(expr, NULL);
}

bool
program_is_parallel_safe(const Program *program)
{
	ListCell *lc;

	foreach(lc, program->reducers)
	{
		CHECK_FOR_INTERRUPTS();
		if (reducer_is_unsafe(lfirst(lc)))
			return false;
	}
	foreach(lc, program->streams)
	{
		const Stream *stream = lfirst(lc);

		if (stream_is_fed(stream) && !stream->leaf->parallel_safe)
			return false;
		if (stream->loop && (columns_are_unsafe(loop_key(stream)) ||
							 order_is_unsafe(stream->loop->extremes, stream->columns)))
			return false;
	}
	return !order_is_unsafe(program->order, program->result->columns) &&
		   is_parallel_safe_expr((Node *) program_expressions(program, false));
}
