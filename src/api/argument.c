/*
 * argument.c
 *	  From a call's query argument to a QueryText.
 *
 * A function sees only the text.  All else that is needed to bind it is known to the
 * planner: the parts of a stored query, its search_path, the WITH queries around it.
 * So the planner packs that into a last argument.  No user can write it, not even for a
 * variadic function: it has a typmod, and is of a type that takes none.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "nodes/supportnodes.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "api/api.h"
#include "api/calls.h"

#define PACK_TYPMOD 0

SQL_FUNCTION(ds_bound);
SQL_FUNCTION(ds_rows_support);

/* -------------------------------------------------------------- the packing */

static Const *
pack(const QueryText *query)
{
	List *parts =
		list_make4(query->relids, query->columns, query->expressions, query->sql);
	List *all = list_make4(makeInteger(query->form), parts, query->with_names,
						   query->search_path ? makeString(query->search_path) : NULL);

	return makeConst(PG_NODE_TREEOID, PACK_TYPMOD, InvalidOid, -1,
					 CStringGetTextDatum(nodeToString(all)), false, false);
}

static void
unpack(const Const *packed, QueryText *query)
{
	List *all = stringToNode(TextDatumGetCString(packed->constvalue));
	List *parts = lsecond(all);

	query->form = intVal(linitial(all));
	query->relids = linitial(parts);
	query->columns = lsecond(parts);
	query->expressions = lthird(parts);
	query->sql = lfourth(parts);
	query->with_names = lthird(all);
	query->search_path = lfourth(all) ? strVal(lfourth(all)) : NULL;
}

static bool
is_packed(const FuncExpr *call)
{
	const Const *last = llast(call->args);

	return IsA(last, Const) && last->consttype == PG_NODE_TREEOID &&
		   last->consttypmod == PACK_TYPMOD;
}

/* What ds_estimate's body calls is from the catalog, but its query is the caller's. */
static bool
is_inlined_call(const FuncExpr *call)
{
	return function_is(call->funcid, "ds_estimate_steps", ds_estimate_steps);
}

/* Returns the call's declared arguments. */
static List *
take_pack(const FuncExpr *call, QueryText *query)
{
	if (!is_packed(call))
		return list_copy(call->args);
	unpack(llast(call->args), query);
	return list_delete_last(list_copy(call->args));
}

/* From the arguments of ds_bound that go with a constant query. */
void
read_bound_arguments(const List *args, QueryText *query)
{
	if (list_length(args) == 2)
		read_sql_part(lsecond(args), query);
	else
		read_parts(lsecond(args), lthird(args), query);
	query->sql = (Query *) read_parameters((Node *) query->sql);
	query->expressions = (List *) read_parameters((Node *) query->expressions);
}

/* Returns what is left of a query argument: an expression that gives the text. */
static Node *
take_bound_calls(Node *argument, QueryText *query)
{
	while (is_bound_call(argument))
	{
		const FuncExpr *bound = (FuncExpr *) argument;

		if (is_packed(bound))
			take_pack(bound, query);
		else if (!is_scope(bound))
			read_bound_arguments(bound->args, query);
		else if (!read_scope(bound, query))
			break;
		argument = linitial(bound->args);
	}
	return argument;
}

/*
 * A function in SQL passes no further argument on.  If it had ds_bound, it is going to
 * be inlined, and ds_bound carries the pack.
 */
static void
give_pack(FuncExpr *call, const QueryText *query, bool had_bound_call)
{
	bool is_sql = !is_c_function(call->funcid);

	if (is_sql && had_bound_call)
	{
		give_scope(call, NULL, NIL);
		call = linitial(call->args);
	}
	else if (is_sql)
		call_steps_directly(call);
	call->args = lappend(call->args, pack(query));
}

/* ---------------------------------------------------- the further arguments */

/* Is it one of the functions that take values after the query? */
bool
is_variadic_call(const FuncExpr *call)
{
	return OidIsValid(get_func_variadictype(call->funcid));
}

/*
 * Where there is no ds_bound, ds_rows takes what goes with a stored text.  Values may
 * be of the same types, but then the text has a use for them.
 */
static bool
has_stored_text(const FuncExpr *call)
{
	return function_is(call->funcid, "ds_rows", ds_rows) && call_literal(call) &&
		   has_no_parameters(TextDatumGetCString(call_literal(call)->constvalue));
}

bool
has_parts_as_arguments(const FuncExpr *call)
{
	return list_length(call->args) == 3 &&
		   exprType(lsecond(call->args)) == BOOLARRAYOID &&
		   exprType(lthird(call->args)) == BOOLARRAYOID && has_stored_text(call);
}

static bool
names_object(Oid type)
{
	return type == REGCLASSOID || type == REGPROCEDUREOID || type == REGOPERATOROID ||
		   type == REGCOLLATIONOID || type == REGTYPEOID;
}

/* Is it in the form that version 0.1.0 stored? */
bool
has_numbered_tables(const FuncExpr *call)
{
	ListCell *lc;

	for_each_from(lc, call->args, 1)
		if (!names_object(exprType(lfirst(lc))))
			return false;
	return list_length(call->args) > 1 && has_stored_text(call);
}

List *
value_arguments(const FuncExpr *call)
{
	List *values;

	if (!is_variadic_call(call) || has_parts_as_arguments(call) ||
		has_numbered_tables(call))
		return NIL;
	if (call->funcvariadic)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a query's arguments cannot be given as a VARIADIC array"),
				errhint("List them one by one, or pass the array as $1."));
	values = list_copy_tail(call->args, 1);
	return is_packed(call) ? list_delete_last(values) : values;
}

/* ------------------------------------------------------------------ lookups */

/* To give a table by its OID must take the privilege that its name would. */
void
check_schema_usage(const List *relids)
{
	ListCell *lc;

	foreach(lc, relids)
	{
		Oid schema = get_rel_namespace(lfirst_oid(lc));

		if (!OidIsValid(schema))
			ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
					errmsg("relation with OID %u does not exist", lfirst_oid(lc)));
		LookupExplicitNamespace(get_namespace_name(schema), false);
	}
}

/* Objects other than tables are only there to be depended on.  All must be Consts. */
bool
number_tables(const List *objects, QueryText *query)
{
	ListCell *lc;

	query->form = TEXT_NUMBERED;
	foreach(lc, objects)
	{
		const Const *object = lfirst(lc);

		if (!IsA(object, Const))
			return false;
		if (object->consttype == REGCLASSOID && !object->constisnull)
			query->relids =
				lappend_oid(query->relids, DatumGetObjectId(object->constvalue));
	}
	return true;
}

/*
 * A call from the catalog has no location.  Its tables' schemas were checked when it
 * was stored.  If its text was never bound, it is at least safe from temporary tables.
 */
QueryText *
text_of_call(const FuncExpr *call, Datum value)
{
	QueryText *query = palloc0(sizeof(QueryText));

	query->text = TextDatumGetCString(value);
	query->arguments = known_arguments(value_arguments(call));
	if (is_packed(call))
		take_pack(call, query);
	else if (has_numbered_tables(call))
	{
		number_tables(list_copy_tail(call->args, 1), query);
		if (call->location >= 0)
			check_schema_usage(query->relids);
	}
	else if (call->location < 0 && !is_inlined_call(call))
		query->search_path = lasting_search_path();
	return query;
}

/* Only its type, its value and whether it is the pack are to be believed. */
static Const *
passed_argument(FunctionCallInfo fcinfo, const FuncExpr *planned, int i)
{
	const Const *written = planned ? list_nth(planned->args, i) : NULL;

	return makeConst(get_fn_expr_argtype(fcinfo->flinfo, i),
					 written && IsA(written, Const) ? written->consttypmod : -1,
					 InvalidOid, sizeof(Datum), PG_GETARG_DATUM(i), PG_ARGISNULL(i),
					 true);
}

/* Of a function whose first argument is the query, and is not NULL. */
QueryText *
text_of_arguments(FunctionCallInfo fcinfo)
{
	Node *expr = fcinfo->flinfo->fn_expr;
	const FuncExpr *planned = expr && IsA(expr, FuncExpr) ? (FuncExpr *) expr : NULL;
	FuncExpr *call = makeFuncExpr(fcinfo->flinfo->fn_oid, InvalidOid, NIL, InvalidOid,
								  InvalidOid, COERCE_EXPLICIT_CALL);

	call->location = planned ? planned->location : 0;
	call->funcvariadic = get_fn_expr_variadic(fcinfo->flinfo);
	for (int i = 0; i < PG_NARGS(); i++)
		call->args = lappend(call->args, passed_argument(fcinfo, planned, i));
	return text_of_call(call, PG_GETARG_DATUM(0));
}

/* ----------------------------------------------------------------- planning */

/*
 * A copy of the call that has all the planner knows, or NULL if it knows nothing.
 * located says whether the call still has its location.
 */
FuncExpr *
pack_call(PlannerInfo *root, const FuncExpr *call, bool located)
{
	FuncExpr *packed = palloc(sizeof(FuncExpr));
	QueryText query = {NULL};
	bool was_bound = is_bound_call(linitial(call->args));

	*packed = *call;
	packed->args = take_pack(call, &query);
	if (has_parts_as_arguments(call))
	{
		read_bound_arguments(call->args, &query);
		packed->args = list_truncate(packed->args, 1);
		packed->funcid = find_sibling(call->funcid, "ds_rows", 1,
									  &(Oid){exprType(linitial(call->args))});
	}
	if (has_numbered_tables(packed))
		return NULL;
	linitial(packed->args) = take_bound_calls(linitial(packed->args), &query);
	if (query.form == TEXT_TYPED && !was_bound && !is_inlined_call(call))
		find_scope(root, call, located, &query);
	if (query.form == TEXT_TYPED && !was_bound && query.with_names == NIL &&
		query.search_path == NULL)
		return NULL;
	give_pack(packed, &query, was_bound);
	return packed;
}

/* To ask this, the planner must load the library, in time for the scan's hook. */
Datum
ds_rows_support(PG_FUNCTION_ARGS)
{
	SupportRequestSimplify *request = (SupportRequestSimplify *) PG_GETARG_POINTER(0);

	if (!IsA(request, SupportRequestSimplify))
		PG_RETURN_POINTER(NULL);
	PG_RETURN_POINTER(pack_call(request->root, request->fcall, false));
}

/* pack_call() has taken every call that is in its right place. */
Datum
ds_bound(PG_FUNCTION_ARGS)
{
	ereport(
		ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		errmsg(
			"ds_bound can only be the query argument of one of dsquery's functions"));
}
