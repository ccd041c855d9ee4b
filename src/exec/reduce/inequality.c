/*
 * inequality.c
 *	  The conditions of a joiner that bound a value of one label by one of the other.
 *
 * To sort by such a value is to compute it for rows that an earlier condition might
 * have turned away, and no error may come of that.  The first condition has no such
 * guard.  A later one's operands, such as the sums that make a band, are only tried.
 * If that fails, the rows are left to the conditions as they were written.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/stratnum.h"
#include "access/transam.h"
#include "catalog/pg_am.h"
#include "catalog/pg_amop.h"
#include "catalog/pg_type.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/catcache.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
#include "utils/typcache.h"

#include "exec/reduce/inequality.h"
#include "exec/vector/tentative.h"

/* However little memory there is, a batch of values may take this much. */
#define MIN_ROOM ((Size) BATCH_ROWS * 2048)

/* ---------------------------------------------------------------- operands */

static bool
can_compute_early(Expr *operand, bool guarded)
{
	return !guarded || expr_as_column(operand) != NULL || can_be_tried(operand);
}

/* Does it use columns, and only those that the store has, or only the others? */
static bool
comes_from(const Expr *operand, const int *sources, bool store)
{
	Bitmapset *positions = expr_positions(operand);

	for (int i = -1; (i = bms_next_member(positions, i)) >= 0;)
	{
		if ((sources[i] >= 0) != store)
			return false;
	}
	return !bms_is_empty(positions);
}

/* A key's column may be the source of two, one for each label. */
static Operand
make_operand(const Expr *expr, const int *sources, const List *columns, bool guarded)
{
	Bitmapset *positions = expr_positions(expr);
	Operand operand = {.tentative = guarded};
	List *vars = NIL;

	for (int i = 0; i <= bms_prev_member(positions, -1); i++)
	{
		int source = sources[i] >= 0 ? sources[i] : ~sources[i];

		vars = lappend(vars, bms_is_member(i, positions) ? column_var(columns, source)
														 : NULL);
	}
	operand.expr = substitute_columns(expr, vars);
	get_typlenbyval(exprType((const Node *) expr), &operand.storage.length,
					&operand.storage.by_value);
	if (expr_as_column(operand.expr) == NULL)
	{
		operand.state = ready_expr(operand.expr);
		operand.context = make_row_context(columns, (Node *) operand.expr);
	}
	return operand;
}

typedef struct Computation
{
	const Operand *operand;
	const Batch *batch;
	const int *rows;
	int count;
	NullableDatum *values;
} Computation;

static bool
compute_values(void *argument)
{
	const Computation *job = argument;
	const Operand *operand = job->operand;
	Storage storage = operand->storage;

	for (int i = 0; i < job->count; i++)
	{
		NullableDatum *to = &job->values[job->rows[i]];

		row_context_load(operand->context, job->batch, job->rows[i]);
		to->value = ExecEvalExprSwitchContext(operand->state,
											  operand->context->econtext, &to->isnull);
		if (!to->isnull)
			to->value = storage.by_value ? canonical_word(to->value, storage.length)
										 : datumCopy(to->value, false, storage.length);
		if (CurrentMemoryContext->mem_allocated > operand->room)
			return false;
	}
	return true;
}

bool
evaluate_operand(const Operand *operand, const Batch *batch, const int *rows, int count,
				 NullableDatum *values)
{
	const Var *column = expr_as_column(operand->expr);
	Computation job = {operand, batch, rows, count, values};

	if (column == NULL)
		return operand->tentative ? try_step(compute_values, &job)
								  : compute_values(&job);
	for (int i = 0; i < count; i++)
		values[rows[i]] = vector_get(&batch->columns[var_position(column)], rows[i]);
	return true;
}

/* --------------------------------------------------------------- operators */

/* Its first place in a B-tree family as < <= >= or >, if it has one. */
static bool
find_membership(Oid opno, FormData_pg_amop *member)
{
	CatCList *uses = SearchSysCacheList1(AMOPOPID, ObjectIdGetDatum(opno));
	bool found = false;

	for (int i = 0; i < uses->n_members && !found; i++)
	{
		*member = *(Form_pg_amop) GETSTRUCT(&uses->members[i]->tuple);
		found = member->amopmethod == BTREE_AM_OID &&
				member->amopstrategy != BTEqualStrategyNumber;
	}
	ReleaseSysCacheList(uses);
	return found;
}

static bool
compares_words(const FormData_pg_amop *member)
{
	Oid type = member->amoplefttype;

	if (!FLOAT8PASSBYVAL || member->amopfamily >= FirstGenbkiObjectId)
		return false;
	if (type != member->amoprighttype)
		return type_is_integer(type) && type_is_integer(member->amoprighttype);
	return type_is_integer(type) || type == DATEOID || type == TIMEOID ||
		   type == TIMESTAMPOID || type == TIMESTAMPTZOID;
}

/* The parser lets some comparisons pass that fail only when they are made. */
static bool
compares_all_values(const OpExpr *op)
{
	Oid type = getBaseType(exprType(linitial(op->args)));

	if (type_is_collatable(type) && !OidIsValid(op->inputcollid))
		return false;
	if (!type_is_array(type) && !type_is_rowtype(type))
		return true;
	return type == getBaseType(exprType(lsecond(op->args))) &&
		   get_typtype(type) != TYPTYPE_PSEUDO &&
		   OidIsValid(lookup_type_cache(type, TYPECACHE_CMP_PROC)->cmp_proc);
}

/* Fills in all but the operands.  False if no order of the held values serves. */
static bool
interpret_operator(Inequality *inequality, const OpExpr *op)
{
	FormData_pg_amop member;
	Oid held;

	if (!find_membership(op->opno, &member) || !op_strict(op->opno) ||
		!compares_all_values(op))
		return false;
	held = inequality->held_first ? member.amoplefttype : member.amoprighttype;
	inequality->less =
		get_opfamily_member(member.amopfamily, held, held, BTLessStrategyNumber);

	/* Where clocks go forward, a later timestamp may be an earlier timestamptz. */
	if (!OidIsValid(inequality->less) ||
		(held == TIMESTAMPOID && op_volatile(op->opno) != PROVOLATILE_IMMUTABLE))
		return false;
	inequality->is_upper =
		(member.amopstrategy < BTEqualStrategyNumber) == inequality->held_first;
	inequality->or_equal = member.amopstrategy == BTLessEqualStrategyNumber ||
						   member.amopstrategy == BTGreaterEqualStrategyNumber;
	inequality->by_words = compares_words(&member);
	fmgr_info(get_opcode(op->opno), &inequality->test);
	fmgr_info_set_expr((Node *) op, &inequality->test);
	inequality->order.ssup_cxt = CurrentMemoryContext;
	inequality->order.ssup_collation = op->inputcollid;
	PrepareSortSupportFromOrderingOp(inequality->less, &inequality->order);
	return true;
}

static Inequality *
as_inequality(const OpExpr *op, const int *sources, List *const *columns, bool guarded)
{
	Inequality *inequality = palloc0(sizeof(Inequality));
	bool held_first = comes_from(linitial(op->args), sources, true);
	Expr *held = list_nth(op->args, !held_first);
	Expr *streamed = list_nth(op->args, held_first);

	inequality->op = op;
	inequality->held_first = held_first;
	if (!comes_from(held, sources, true) || !comes_from(streamed, sources, false) ||
		!can_compute_early(held, guarded) || !can_compute_early(streamed, guarded) ||
		!interpret_operator(inequality, op))
		return NULL;
	inequality->held = make_operand(held, sources, columns[0], guarded);
	inequality->streamed = make_operand(streamed, sources, columns[1], guarded);
	return inequality;
}

/* A volatile condition must see all the pairs that those before it let through. */
List *
find_inequalities(const List *conditions, const int *sources, List *const *columns,
				  Size room)
{
	List *found = NIL;
	ListCell *lc;

	foreach(lc, conditions)
	{
		const OpExpr *op = lfirst(lc);
		Inequality *inequality;

		if (contain_volatile_functions(lfirst(lc)))
			break;
		if (!IsA(op, OpExpr) || list_length(op->args) != 2)
			continue;
		inequality = as_inequality(op, sources, columns, foreach_current_index(lc) > 0);
		if (inequality == NULL)
			continue;
		inequality->held.room = inequality->streamed.room = Max(room, MIN_ROOM);
		found = lappend(found, inequality);
	}
	return found;
}
