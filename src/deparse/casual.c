/*
 * casual.c
 *	  An expression as a person would type it: no needless casts or parentheses.
 *
 * What is left out is mostly put back by the analyser, but not always.  The caller must
 * check.
 */
#include "postgres.h"

#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "deparse/casual.h"
#include "deparse/print.h"
#include "syntax/lexer.h"

/* As in syntax/scalar.h, loosest first. */
typedef enum Power
{
	POWER_OR,
	POWER_AND,
	POWER_NOT,
	POWER_COMPARE,
	POWER_OTHER,
	POWER_ADD,
	POWER_MULTIPLY,
	POWER_SIGN,
	POWER_ATOM
} Power;

typedef struct Wording
{
	char *text;
	Power power; /* of its outermost operator */
} Wording;

static Wording wording_of(const Node *node);

/* Within another expression, which is to bring an implicit cast about. */
static char *
part_text(const void *part, Power least)
{
	Wording wording = wording_of(strip_implicit_coercions((Node *) part));

	return wording.power < least ? psprintf("(%s)", wording.text) : wording.text;
}

static char *
parts_text(const List *parts, const char *separator, Power least)
{
	StringInfoData text;
	ListCell *lc;

	initStringInfo(&text);
	foreach(lc, parts)
		appendStringInfo(&text, "%s%s", foreach_current_index(lc) ? separator : "",
						 part_text(lfirst(lc), least));
	return text.data;
}

static Wording
formal_wording(const Node *node)
{
	return (Wording){value_text((const Expr *) node, NIL, NIL), POWER_ATOM};
}

/* --------------------------------------------------------------- constants */

char *
constant_text(const Const *value)
{
	if (value->consttype == BOOLOID)
		return DatumGetBool(value->constvalue) ? "true" : "false";
	return datum_text(value->consttype, value->constvalue);
}

bool
is_plain_literal(const Const *value)
{
	return value->consttype == INT4OID || value->consttype == BOOLOID ||
		   (value->consttype == NUMERICOID && strchr(constant_text(value), '.'));
}

char *
string_literal(const char *value)
{
	StringInfoData text;

	initStringInfo(&text);
	for (const char *p = value; *p; p++)
		appendStringInfo(&text, *p == '\'' ? "%c'" : "%c", *p);
	return psprintf("'%s'", text.data);
}

static Wording
constant_wording(const Const *value)
{
	Oid type = value->consttype;
	char *text;

	if (value->constisnull)
		return (Wording){
			psprintf("null::%s", format_type_with_typemod(type, value->consttypmod)),
			POWER_ATOM};
	text = constant_text(value);
	if (is_plain_literal(value))
		return (Wording){text, *text == '-' ? POWER_SIGN : POWER_ATOM};
	if ((type == INT8OID || type == INT2OID) && *text != '-')
		return (Wording){type == INT8OID &&
								 DatumGetInt64(value->constvalue) > PG_INT32_MAX
							 ? text
							 : psprintf("%s::%s", text, format_type_be(type)),
						 POWER_ATOM};
	if (type == TEXTOID || type == BPCHAROID || type == VARCHAROID || type == NAMEOID ||
		type_is_enum(type))
		return (Wording){string_literal(text), POWER_ATOM};
	if (type == DATEOID || type == INTERVALOID || type == TIMESTAMPOID)
		return (Wording){
			psprintf("%s %s", type == TIMESTAMPOID ? "timestamp" : format_type_be(type),
					 string_literal(text)),
			POWER_ATOM};
	return formal_wording((const Node *) value);
}

/* --------------------------------------------------------------- operators */

static Wording
infix_wording(const List *args, const char *name, Power power)
{
	Power left = power == POWER_COMPARE ? power + 1 : power;

	return (Wording){psprintf("%s %s %s", part_text(linitial(args), left), name,
							  part_text(lsecond(args), power + 1)),
					 power};
}

static Wording
operator_wording(const OpExpr *op)
{
	char *name = get_opname(op->opno);
	Token sign = {.kind = TOKEN_OPERATOR, .text = name};

	if (list_length(op->args) == 1 && token_is(&sign, "-"))
		return (Wording){psprintf("-%s", part_text(linitial(op->args), POWER_ATOM)),
						 POWER_SIGN};
	if (list_length(op->args) == 1 || token_is(&sign, "^"))
		return formal_wording((const Node *) op);
	if (token_in(&sign, "~~ ~~* !~~ !~~*"))
		return infix_wording(op->args,
							 psprintf("%s%slike", *name == '!' ? "not " : "",
									  strchr(name, '*') ? "i" : ""),
							 POWER_COMPARE);
	return infix_wording(op->args, name,
						 token_in(&sign, "= <> < <= > >=") ? POWER_COMPARE
						 : token_in(&sign, "+ -")		   ? POWER_ADD
						 : token_in(&sign, "* / %")		   ? POWER_MULTIPLY
														   : POWER_OTHER);
}

static Wording
logic_wording(const BoolExpr *expr)
{
	const Node *first = linitial(expr->args);

	if (expr->boolop == AND_EXPR)
		return (Wording){parts_text(expr->args, " and ", POWER_AND), POWER_AND};
	if (expr->boolop == OR_EXPR)
		return (Wording){parts_text(expr->args, " or ", POWER_OR), POWER_OR};
	if (IsA(first, DistinctExpr))
		return infix_wording(((const DistinctExpr *) first)->args,
							 "is not distinct from", POWER_COMPARE);
	return (Wording){psprintf("not %s", part_text(first, POWER_OTHER)), POWER_NOT};
}

static Wording
test_wording(const Expr *value, const char *what)
{
	return (Wording){psprintf("%s is %s", part_text(value, POWER_OTHER), what),
					 POWER_COMPARE};
}

static Wording
truth_wording(const BooleanTest *test)
{
	static const char *const words[] = {
		[IS_TRUE] = "true",		  [IS_NOT_TRUE] = "not true",
		[IS_FALSE] = "false",	  [IS_NOT_FALSE] = "not false",
		[IS_UNKNOWN] = "unknown", [IS_NOT_UNKNOWN] = "not unknown"};

	return test_wording(test->arg, words[test->booltesttype]);
}

/* A list of one is read as a plain comparison. */
static Wording
list_wording(const ScalarArrayOpExpr *op)
{
	const ArrayExpr *array = (ArrayExpr *) strip_implicit_coercions(lsecond(op->args));

	if (!IsA(array, ArrayExpr) || list_length(array->elements) < 2 ||
		strcmp(get_opname(op->opno), op->useOr ? "=" : "<>") != 0)
		return formal_wording((const Node *) op);
	return (Wording){
		psprintf("%s %sin (%s)", part_text(linitial(op->args), POWER_OTHER),
				 op->useOr ? "" : "not ", parts_text(array->elements, ", ", POWER_OR)),
		POWER_COMPARE};
}

/* ------------------------------------------------------------------- calls */

static Wording
cast_wording(const Node *cast, const Expr *value)
{
	return (Wording){
		psprintf("%s::%s", part_text(value, POWER_ATOM),
				 format_type_with_typemod(exprType(cast), exprTypmod(cast))),
		POWER_ATOM};
}

static Wording
call_wording(const char *name, const char *prefix, const List *args)
{
	return (Wording){
		psprintf("%s(%s%s)", name, prefix, parts_text(args, ", ", POWER_OR)),
		POWER_ATOM};
}

static bool
is_extract(const FuncExpr *call)
{
	return call->funcformat == COERCE_SQL_SYNTAX &&
		   strcmp(get_func_name(call->funcid), "extract") == 0 &&
		   IsA(linitial(call->args), Const) &&
		   !linitial_node(Const, call->args)->constisnull;
}

static Wording
function_wording(const FuncExpr *call)
{
	if (call->funcformat == COERCE_EXPLICIT_CAST ||
		call->funcformat == COERCE_IMPLICIT_CAST)
		return cast_wording((const Node *) call, linitial(call->args));
	if (is_extract(call))
		return (Wording){psprintf("extract(%s from %s)",
								  constant_text(linitial(call->args)),
								  part_text(lsecond(call->args), POWER_OR)),
						 POWER_ATOM};
	if (call->funcformat != COERCE_EXPLICIT_CALL)
		return formal_wording((const Node *) call);
	return call_wording(get_func_name(call->funcid), "", call->args);
}

static Wording
aggregate_wording(const Aggref *call)
{
	List *args = NIL;
	Wording wording;
	ListCell *lc;

	if (call->aggorder || call->aggkind != AGGKIND_NORMAL)
		return formal_wording((const Node *) call);
	foreach(lc, call->args)
		args = lappend(args, lfirst_node(TargetEntry, lc)->expr);
	wording = call_wording(get_func_name(call->aggfnoid),
						   call->aggstar	   ? "*"
						   : call->aggdistinct ? "distinct "
											   : "",
						   args);
	if (call->aggfilter)
		wording.text = psprintf("%s filter (where %s)", wording.text,
								part_text(call->aggfilter, POWER_OR));
	return wording;
}

static Wording
row_wording(const RowExpr *row)
{
	Wording wording = call_wording("row", "", row->args);

	if (row->row_typeid != RECORDOID)
		wording.text =
			psprintf("%s::%s", wording.text, format_type_be(row->row_typeid));
	return wording;
}

/* After CASE x, that is what x is compared with. */
static const Node *
when_part(const CaseExpr *expr, const CaseWhen *when)
{
	const OpExpr *test = (const OpExpr *) when->expr;

	return expr->arg ? llast(test->args) : (const Node *) test;
}

static Wording
case_wording(const CaseExpr *expr)
{
	const Node *otherwise = strip_implicit_coercions((Node *) expr->defresult);
	StringInfo text = makeStringInfo();
	ListCell *lc;

	foreach(lc, expr->arg ? expr->args : NIL)
		if (!IsA(lfirst_node(CaseWhen, lc)->expr, OpExpr))
			return formal_wording((const Node *) expr);
	if (expr->arg)
		appendStringInfo(text, " %s", part_text(expr->arg, POWER_ATOM));
	foreach(lc, expr->args)
		appendStringInfo(text, " when %s then %s",
						 part_text(when_part(expr, lfirst(lc)), POWER_OR),
						 part_text(lfirst_node(CaseWhen, lc)->result, POWER_OR));
	if (otherwise &&
		!(IsA(otherwise, Const) && ((const Const *) otherwise)->constisnull))
		appendStringInfo(text, " else %s", part_text(otherwise, POWER_OR));
	return (Wording){psprintf("case%s end", text->data), POWER_ATOM};
}

static Wording
wording_of(const Node *node)
{
	check_stack_depth();
	switch (nodeTag(node))
	{
		case T_Const:
			return constant_wording((const Const *) node);
		case T_OpExpr:
			return operator_wording((const OpExpr *) node);
		case T_DistinctExpr:
			return infix_wording(((const OpExpr *) node)->args, "is distinct from",
								 POWER_COMPARE);
		case T_BoolExpr:
			return logic_wording((const BoolExpr *) node);
		case T_NullTest:
			return test_wording(((const NullTest *) node)->arg,
								((const NullTest *) node)->nulltesttype == IS_NULL
									? "null"
									: "not null");
		case T_BooleanTest:
			return truth_wording((const BooleanTest *) node);
		case T_ScalarArrayOpExpr:
			return list_wording((const ScalarArrayOpExpr *) node);
		case T_RelabelType:
			return cast_wording(node, ((const RelabelType *) node)->arg);
		case T_CoerceViaIO:
			return cast_wording(node, ((const CoerceViaIO *) node)->arg);
		case T_FuncExpr:
			return function_wording((const FuncExpr *) node);
		case T_Aggref:
			return aggregate_wording((const Aggref *) node);
		case T_CoalesceExpr:
			return call_wording("coalesce", "", ((const CoalesceExpr *) node)->args);
		case T_RowExpr:
			return row_wording((const RowExpr *) node);
		case T_CaseExpr:
			return case_wording((const CaseExpr *) node);
		default:
			return formal_wording(node);
	}
}

char *
casual_text(const Expr *expr)
{
	return wording_of((const Node *) expr).text;
}

const char *
heading_of(const Expr *expr)
{
	const Const *constant = (const Const *) expr;

	if (IsA(expr, Aggref))
		return get_func_name(((const Aggref *) expr)->aggfnoid);
	if (IsA(expr, FuncExpr) &&
		((const FuncExpr *) expr)->funcformat == COERCE_EXPLICIT_CALL)
		return get_func_name(((const FuncExpr *) expr)->funcid);
	if (IsA(expr, FuncExpr) && is_extract((const FuncExpr *) expr))
		return "extract";
	if (IsA(expr, CoalesceExpr))
		return "coalesce";
	if (IsA(expr, OpExpr) || IsA(expr, BoolExpr) || IsA(expr, NullTest) ||
		(IsA(expr, Const) && !constant->constisnull && is_plain_literal(constant)))
		return "?column?";
	return NULL;
}
