/*
 * parameters.c
 *	  The Params in a Program's expressions and plans.
 *
 * Params become Consts before a run, so that they reach the workers with the Program,
 * and the kernels know them as they know any constant.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"

#include "machine/parameters.h"

/* The protocol cannot send a parameter with so high a number. */
#define TOO_MANY_ROWS (PG_UINT16_MAX + 1)

static bool
is_external(const Node *node)
{
	return IsA(node, Param) && ((const Param *) node)->paramkind == PARAM_EXTERN;
}

static bool
find_param(Node *node, void *context)
{
	return node != NULL &&
		   (IsA(node, Param) || expression_tree_walker(node, find_param, context));
}

bool
contains_param(const void *expr)
{
	return find_param((Node *) expr, NULL);
}

Expr *
make_too_many_rows(void)
{
	Param *param = makeNode(Param);

	param->paramkind = PARAM_EXTERN;
	param->paramid = TOO_MANY_ROWS;
	param->paramtype = BOOLOID;
	param->paramtypmod = -1;
	param->location = -1;
	return (Expr *) param;
}

bool
is_too_many_rows(const Node *node)
{
	return node != NULL && is_external(node) &&
		   ((const Param *) node)->paramid == TOO_MANY_ROWS;
}

static bool
finds_too_many_rows(Node *node, void *context)
{
	return is_too_many_rows(node) ||
		   expression_tree_walker(node, finds_too_many_rows, context);
}

bool
counts_on_one_row(const void *expr)
{
	return finds_too_many_rows((Node *) expr, NULL);
}

static ParamExternData *
fetch_reserved(ParamListInfo values, int id, bool speculative, ParamExternData *space)
{
	if (id == TOO_MANY_ROWS)
		ereport(
			ERROR, errcode(ERRCODE_CARDINALITY_VIOLATION),
			errmsg("more than one row returned by a subquery used as an expression"));
	*space = (ParamExternData){.ptype = InvalidOid};
	return space;
}

ParamListInfo
reserved_parameters(void)
{
	static ParamListInfoData reserved = {.paramFetch = fetch_reserved,
										 .numParams = TOO_MANY_ROWS};

	return &reserved;
}

static bool
finds_parameter(Node *node, void *context)
{
	if (node == NULL)
		return false;
	if (is_external(node))
		return !is_too_many_rows(node);
	return expression_tree_walker(node, finds_parameter, context);
}

bool
has_parameters(const void *expr)
{
	return finds_parameter((Node *) expr, NULL);
}

static Const *
make_value(const Param *param, const ParamExternData *given)
{
	int16 length;
	bool by_value;

	if (given->ptype != param->paramtype)
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("type of parameter %d (%s) does not match that when preparing "
					   "the plan (%s)",
					   param->paramid, format_type_be(given->ptype),
					   format_type_be(param->paramtype)));
	get_typlenbyval(param->paramtype, &length, &by_value);
	return makeConst(param->paramtype, param->paramtypmod, param->paramcollid, length,
					 given->isnull ? 0 : datumCopy(given->value, by_value, length),
					 given->isnull, by_value);
}

static Node *
replace_parameters(Node *node, ParamListInfo values)
{
	const Param *param = (const Param *) node;
	const ParamExternData *given;
	ParamExternData space;

	if (node == NULL || !is_external(node) || param->paramid > values->numParams)
		return expression_tree_mutator(node, replace_parameters, values);
	given = values->paramFetch
				? values->paramFetch(values, param->paramid, false, &space)
				: &values->params[param->paramid - 1];
	return OidIsValid(given->ptype) ? (Node *) make_value(param, given) : node;
}

/* Nothing is folded, as that could raise an error in a branch that no row takes. */
void *
with_parameters(void *expr, ParamListInfo values)
{
	if (values == NULL || !has_parameters(expr))
		return expr;
	expr = replace_parameters(expr, values);
	convert_saop_to_hashed_saop(expr);
	return expr;
}

static void *
set_in_exprs(void *exprs, void *values)
{
	return with_parameters(exprs, values);
}

static void
set_in_reducer(Reducer *reducer, ParamListInfo values)
{
	ListCell *lc;

	switch (reducer->kind)
	{
		case REDUCER_JOINER:
			reducer->joiner.conditions =
				with_parameters(reducer->joiner.conditions, values);
			break;
		case REDUCER_FOLD:
			foreach(lc, reducer->fold.aggregates)
			{
				Aggregate *aggregate = lfirst(lc);

				aggregate->call = with_parameters(aggregate->call, values);
			}
			break;
		case REDUCER_RANKER:
			reducer->ranker.offset = with_parameters(reducer->ranker.offset, values);
			reducer->ranker.count = with_parameters(reducer->ranker.count, values);
			break;
		case REDUCER_CURSORS:
			change_cursor_expressions(&reducer->fcm, set_in_exprs, values);
			break;
		case REDUCER_AUTOMATON:
		case REDUCER_TRANSDUCER:
			break;
	}
}

void
set_parameters(Program *program, ParamListInfo values)
{
	ListCell *lc;

	program->parameters = values;
	foreach(lc, program->streams)
	{
		Stream *stream = lfirst(lc);

		stream->exprs = with_parameters(stream->exprs, values);
		if (stream->leaf)
			stream->leaf->quals = with_parameters(stream->leaf->quals, values);
	}
	foreach(lc, program->reducers)
		set_in_reducer(lfirst(lc), values);
}
