/*
 * fallible.c
 *	  Which expressions may be evaluated for rows that the query does not ask about.
 *
 * The catalog says so only of leakproof functions, which leaves out LIKE and even
 * the comparison of numerics.  Hence the lists.  They disregard values at the
 * limits of storage: a gigabyte of text, a numeric of 131,072 digits.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/transam.h"
#include "catalog/pg_amop.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/catcache.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "machine/parameters.h"
#include "rel/fallible.h"

/* What a function asks of its arguments. */
typedef enum Proviso
{
	UNKNOWN_FUNCTION,
	ANY_ARGUMENTS,
	FIXED_FIRST, /* a unit of time, which is valid for all rows or for none */
	FIXED_LAST,	 /* likewise a regular expression */
	WHOLE_PATTERN,
	POSITIVE_LAST /* a divisor, a length, or the number of a field */
} Proviso;

/* clang-format off */
static const Oid total_functions[] = {
	F_LOWER_TEXT, F_UPPER_TEXT, F_INITCAP, F_LENGTH_TEXT, F_LENGTH_BPCHAR,
	F_CHAR_LENGTH_TEXT, F_CHAR_LENGTH_BPCHAR, F_OCTET_LENGTH_TEXT, F_BTRIM_TEXT,
	F_LTRIM_TEXT, F_RTRIM_TEXT, F_BTRIM_TEXT_TEXT, F_LTRIM_TEXT_TEXT, F_RTRIM_TEXT_TEXT,
	F_LEFT, F_RIGHT, F_STRPOS, F_POSITION_TEXT_TEXT, F_SUBSTR_TEXT_INT4,
	F_SUBSTRING_TEXT_INT4, F_REPLACE, F_TEXTCAT, F_TEXT_BPCHAR, F_TEXT_NAME, F_MD5_TEXT,
	F_HASHTEXT,

	F_INT4_INT2, F_INT8_INT2, F_INT8_INT4, F_NUMERIC_INT2, F_NUMERIC_INT4,
	F_NUMERIC_INT8, F_FLOAT8_INT2, F_FLOAT8_INT4, F_FLOAT8_INT8, F_FLOAT8_FLOAT4,
	F_NUMERIC_ADD, F_NUMERIC_SUB, F_NUMERIC_MUL, F_NUMERIC_UMINUS, F_ABS_NUMERIC,
	F_ABS_FLOAT8, F_ROUND_NUMERIC_INT4, F_FLOOR_NUMERIC, F_CEIL_NUMERIC,
	F_INT4AND, F_INT4OR, F_INT8AND, F_INT8OR,

	F_DATE_TIMESTAMP, F_ISFINITE_DATE, F_ISFINITE_TIMESTAMP, F_ISFINITE_TIMESTAMPTZ,

	F_JSONB_OBJECT_FIELD, F_JSONB_OBJECT_FIELD_TEXT, F_JSONB_ARRAY_ELEMENT,
	F_JSONB_ARRAY_ELEMENT_TEXT, F_JSONB_EXTRACT_PATH, F_JSONB_EXTRACT_PATH_TEXT,
	F_JSONB_TYPEOF, F_CARDINALITY, F_ARRAY_LENGTH
};

static const Oid field_functions[] = {
	F_EXTRACT_TEXT_DATE, F_EXTRACT_TEXT_TIMESTAMP, F_EXTRACT_TEXT_TIMESTAMPTZ,
	F_DATE_PART_TEXT_TIMESTAMP, F_DATE_PART_TEXT_TIMESTAMPTZ
};

static const Oid regex_functions[] = {
	F_TEXTREGEXEQ, F_TEXTREGEXNE, F_TEXTICREGEXEQ, F_TEXTICREGEXNE,
	F_BPCHARREGEXEQ, F_BPCHARREGEXNE, F_BPCHARICREGEXEQ, F_BPCHARICREGEXNE,
	F_NAMEREGEXEQ, F_NAMEREGEXNE, F_NAMEICREGEXEQ, F_NAMEICREGEXNE
};

static const Oid like_functions[] = {
	F_TEXTLIKE, F_TEXTNLIKE, F_TEXTICLIKE, F_TEXTICNLIKE,
	F_BPCHARLIKE, F_BPCHARNLIKE, F_BPCHARICLIKE, F_BPCHARICNLIKE,
	F_NAMELIKE, F_NAMENLIKE, F_NAMEICLIKE, F_NAMEICNLIKE
};

static const Oid cutting_functions[] = {
	F_INT2DIV, F_INT24DIV, F_INT4DIV, F_INT48DIV, F_INT84DIV, F_INT8DIV, F_NUMERIC_DIV,
	F_INT2MOD, F_INT4MOD, F_INT8MOD, F_NUMERIC_MOD, F_MOD_INT4_INT4, F_MOD_INT8_INT8,
	F_SUBSTR_TEXT_INT4_INT4, F_SUBSTRING_TEXT_INT4_INT4, F_SPLIT_PART
};
/* clang-format on */

static Proviso
proviso_of(Oid function)
{
	static const struct
	{
		const Oid *functions;
		int count;
		Proviso proviso;
	} lists[] = {{total_functions, lengthof(total_functions), ANY_ARGUMENTS},
				 {field_functions, lengthof(field_functions), FIXED_FIRST},
				 {regex_functions, lengthof(regex_functions), FIXED_LAST},
				 {like_functions, lengthof(like_functions), WHOLE_PATTERN},
				 {cutting_functions, lengthof(cutting_functions), POSITIVE_LAST}};

	for (int i = 0; i < (int) lengthof(lists); i++)
		for (int j = 0; j < lists[i].count; j++)
			if (lists[i].functions[j] == function)
				return lists[i].proviso;
	return UNKNOWN_FUNCTION;
}

static bool
reads_row(Node *node, void *context)
{
	return node != NULL &&
		   (IsA(node, Var) || IsA(node, CaseTestExpr) || IsA(node, Aggref) ||
			IsA(node, SubLink) || is_too_many_rows(node) ||
			expression_tree_walker(node, reads_row, context));
}

static bool
is_fixed(Node *expr)
{
	return !reads_row(expr, NULL) && !contain_volatile_functions(expr);
}

/* LIKE objects to a last backslash only when a row has matched all before it. */
static bool
is_whole_pattern(Node *pattern)
{
	const Const *value = (Const *) pattern;
	const char *last;

	if (!IsA(pattern, Const) || value->consttype != TEXTOID || value->constisnull)
		return is_fixed(pattern);
	last = strrchr(TextDatumGetCString(value->constvalue), '\\');
	return last == NULL || last[1] != '\0';
}

static bool
is_positive(const Node *expr)
{
	const Const *value = (const Const *) expr;

	if (!IsA(expr, Const) || value->constisnull)
		return false;
	switch (value->consttype)
	{
		case INT2OID:
			return DatumGetInt16(value->constvalue) > 0;
		case INT4OID:
			return DatumGetInt32(value->constvalue) > 0;
		case INT8OID:
			return DatumGetInt64(value->constvalue) > 0;
		case NUMERICOID:
			return DatumGetFloat8(DirectFunctionCall1(numeric_float8_no_overflow,
													  value->constvalue)) > 0;
		default:
			return false;
	}
}

/* An index applies its operators to whichever rows it likes. */
static bool
is_search_operator(Oid opno)
{
	CatCList *uses = SearchSysCacheList1(AMOPOPID, ObjectIdGetDatum(opno));
	bool found = false;

	for (int i = 0; i < uses->n_members; i++)
		found |= ((Form_pg_amop) GETSTRUCT(&uses->members[i]->tuple))->amoppurpose ==
				 AMOP_SEARCH;
	ReleaseSysCacheList(uses);
	return found;
}

static bool
call_is_safe(Oid function, Oid opno, const List *args)
{
	switch (proviso_of(function))
	{
		case ANY_ARGUMENTS:
			return true;
		case FIXED_FIRST:
			return is_fixed(linitial(args));
		case FIXED_LAST:
			return is_fixed(llast(args));
		case WHOLE_PATTERN:
			return is_whole_pattern(llast(args));
		case POSITIVE_LAST:
			return is_positive(llast(args));
		case UNKNOWN_FUNCTION:
			break;
	}
	return func_volatile(function) != PROVOLATILE_VOLATILE &&
		   (get_func_leakproof(function) ||
			(OidIsValid(opno) &&
			 (is_search_operator(opno) || is_search_operator(get_negator(opno)))));
}

static bool
operator_is_safe(Oid opno, const List *args)
{
	return call_is_safe(get_opcode(opno), opno, args);
}

/* Its arguments aside. */
static bool
node_is_safe(Node *node)
{
	switch (nodeTag(node))
	{
		case T_List:
		case T_TargetEntry:
		case T_SortGroupClause:
		case T_Aggref:
		case T_SubLink:
		case T_Var:
		case T_Const:
		case T_RelabelType:
		case T_CollateExpr:
		case T_BoolExpr:
		case T_NullTest:
		case T_BooleanTest:
		case T_CaseExpr:
		case T_CaseTestExpr:
		case T_CoalesceExpr:
		case T_MinMaxExpr:
		case T_RowExpr:
		case T_RowCompareExpr:
		case T_FieldSelect:
			return true;
		case T_ArrayExpr:
			return !((ArrayExpr *) node)->multidims;
		case T_SubscriptingRef:
			return ((SubscriptingRef *) node)->refcontainertype == JSONBOID ||
				   type_is_array(((SubscriptingRef *) node)->refcontainertype);
		case T_CoerceViaIO:
			return exprType(node) == TEXTOID &&
				   exprType((Node *) ((CoerceViaIO *) node)->arg) < FirstGenbkiObjectId;
		case T_FuncExpr:
			return call_is_safe(((FuncExpr *) node)->funcid, InvalidOid,
								((FuncExpr *) node)->args);
		case T_OpExpr:
		case T_DistinctExpr:
		case T_NullIfExpr:
			return operator_is_safe(((OpExpr *) node)->opno, ((OpExpr *) node)->args);
		case T_ScalarArrayOpExpr:
			return operator_is_safe(((ScalarArrayOpExpr *) node)->opno,
									((ScalarArrayOpExpr *) node)->args);
		default:
			return false;
	}
}

/* In a generic plan, $1 <> 0 may be the guard of 1 / $1. */
static bool
has_fallible_node(Node *node, void *context)
{
	if (node == NULL)
		return false;
	CHECK_FOR_INTERRUPTS();
	return node_is_safe(node)
			   ? expression_tree_walker(node, has_fallible_node, context)
			   : !is_fixed(node) || (!IsA(node, Param) && contains_param(node));
}

bool
can_fail(const void *expr)
{
	return has_fallible_node((Node *) expr, NULL);
}
