/*
 * subquery.c
 *	  What a subquery says about each row of a relation, as joins with that relation.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "parser/parse_coerce.h"
#include "parser/parser.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "machine/identity.h"
#include "machine/parameters.h"
#include "rel/distinct.h"
#include "rel/equality.h"
#include "rel/fallible.h"
#include "rel/scalars.h"
#include "rel/subquery.h"

#define INNER_VARNO (COLUMN_VARNO + 1)

/* ---------------------------------------------------------- the two sides */

Var *
inner_var(const Subquery *subquery, int position)
{
	Var *var = column_var(subquery->rel->columns, position);

	var->varno = INNER_VARNO;
	return var;
}

static Node *
place_inner(Node *node, int *offset)
{
	Var *var;

	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, place_inner, offset);
	var = copyObject((Var *) node);
	if (var->varno == INNER_VARNO)
		var->varattno = (AttrNumber) (var->varattno + *offset);
	var->varno = COLUMN_VARNO;
	return (Node *) var;
}

/* For a row that has so many outer columns before the subquery's. */
static void *
over_both(const void *expr, int width)
{
	return place_inner((Node *) expr, &width);
}

static bool
has_var_of(Node *node, int *varno)
{
	return node != NULL &&
		   (IsA(node, Var) ? ((Var *) node)->varno == *varno
						   : expression_tree_walker(node, has_var_of, varno));
}

static bool
is_inner(const void *expr)
{
	return has_var_of((Node *) expr, &(int){INNER_VARNO}) &&
		   !has_var_of((Node *) expr, &(int){COLUMN_VARNO});
}

static bool
is_outer(const void *expr)
{
	return !has_var_of((Node *) expr, &(int){INNER_VARNO});
}

/* The operator of an equality, or of a sameness. */
static OpExpr *
comparison_in(Expr *conjunct)
{
	return (OpExpr *) (is_notclause(conjunct) ? get_notclausearg(conjunct) : conjunct);
}

/* Its inner operand, if it equates that with an outer one by their own equality. */
static Expr **
inner_key(Expr *conjunct)
{
	Expr *sides[2];

	if (!says_same(conjunct, &sides[0], &sides[1]))
		return NULL;
	for (int i = 0; i < 2; i++)
		if (is_inner(sides[i]) && is_outer(sides[1 - i]))
			return (Expr **) &lfirst(list_nth_cell(comparison_in(conjunct)->args, i));
	return NULL;
}

static bool
are_all_keys(const List *conjuncts)
{
	ListCell *lc;

	foreach(lc, conjuncts)
		if (inner_key(lfirst(lc)) == NULL)
			return false;
	return true;
}

/* NULLs match in all of a join's key or in none, so a = b must follow a sameness. */
static List *
with_uniform_key(const List *conjuncts)
{
	bool has_sameness = false;
	List *uniform = copyObjectImpl(conjuncts);
	List *guards = NIL;
	ListCell *lc;

	foreach(lc, uniform)
		has_sameness |= is_notclause(lfirst(lc)) && inner_key(lfirst(lc));
	foreach(lc, has_sameness ? uniform : NIL)
	{
		Expr **key = is_notclause(lfirst(lc)) ? NULL : inner_key(lfirst(lc));

		if (key == NULL || can_fail(*key))
			continue;
		guards = lappend(guards, make_null_test(*key, IS_NOT_NULL));
		NodeSetTag(lfirst(lc), T_DistinctExpr);
		lfirst(lc) = make_notclause(lfirst(lc));
	}
	return list_concat(guards, uniform);
}

Rel *
join_subquery(Rel *outer, JoinType type, const Subquery *subquery)
{
	List *conjuncts =
		over_both(with_uniform_key(subquery->link), list_length(outer->columns));

	return make_join(outer, type, subquery->rel, conjunction_of(conjuncts));
}

/* The subquery's rows that pass the test, if there is one. */
static Subquery
passing(const Subquery *subquery, Expr *test)
{
	return (Subquery){subquery->rel,
					  list_concat_copy(subquery->link, make_ands_implicit(test))};
}

/* ------------------------------------------------------------ outer values */

/* Once printed, a cast would be the type's own, as that of char(n) trims blanks. */
static Expr *
output_text(Var *value, Oid collation)
{
	CoerceViaIO *cast = makeNode(CoerceViaIO);
	Oid function;
	bool is_varlena;

	if (find_coercion_pathway(TEXTOID, value->vartype, COERCION_EXPLICIT, &function) ==
		COERCION_PATH_FUNC)
	{
		FuncExpr *output;

		getTypeOutputInfo(value->vartype, &function, &is_varlena);
		output = makeFuncExpr(function, CSTRINGOID, list_make1(value), InvalidOid,
							  value->varcollid, COERCE_EXPLICIT_CALL);
		return (Expr *) makeFuncExpr(F_TEXTIN, TEXTOID, list_make1(output),
									 DEFAULT_COLLATION_OID, InvalidOid,
									 COERCE_EXPLICIT_CALL);
	}
	cast->arg = (Expr *) value;
	cast->resulttype = TEXTOID;
	cast->resultcollid = collation;
	cast->coerceformat = COERCE_EXPLICIT_CAST;
	cast->location = -1;
	return (Expr *) cast;
}

/* What tells 1.0 from 1.00.  Only a COLLATE outlasts the assigning of collations. */
static Expr *
image_of(Var *value)
{
	CollateExpr *by_bytes = makeNode(CollateExpr);

	if (!OidIsValid(value->varcollid))
		return output_text(value, DEFAULT_COLLATION_OID);
	by_bytes->arg = output_text(value, value->varcollid);
	by_bytes->collOid = C_COLLATION_OID;
	by_bytes->location = -1;
	return (Expr *) by_bytes;
}

OuterValues
outer_values(Rel *outer, const List *positions)
{
	Rel *values = make_project(outer, vars_at(outer->columns, positions),
							   columns_at(outer->columns, positions));
	ListCell *lc;

	foreach(lc, positions)
		if (!column_is_exact(column_at(outer->columns, lfirst_int(lc))))
		{
			Expr *image = image_of(column_var(outer->columns, lfirst_int(lc)));

			add_target(values, image, column_of_expr("image", image));
		}
	return (OuterValues){each_once(values), as_project(values)->targets};
}

Subquery
for_outer_values(Rel *rel, const OuterValues *values)
{
	Subquery subquery = {rel, .nkeys = list_length(values->keys)};
	ListCell *lc;

	foreach(lc, values->keys)
		subquery.link = lappend(
			subquery.link,
			make_sameness(lfirst(lc), inner_var(&subquery, foreach_current_index(lc))));
	return subquery;
}

/* ------------------------------------------------------------------- marks */

/* The same, but with one row for an outer row that has any.  The link is all keys. */
static Subquery
distinct_keys(const Subquery *subquery)
{
	Subquery keys = {make_project(subquery->rel, NIL, NIL), copyObject(subquery->link)};
	ListCell *lc;

	foreach(lc, keys.link)
	{
		Expr **key = inner_key(lfirst(lc));
		Expr *value = over_both(*key, 0);

		add_target(keys.rel, value, column_of_expr("key", value));
		*key = (Expr *) inner_var(&keys, foreach_current_index(lc));
	}
	keys.rel = each_once(keys.rel);
	return keys;
}

/* The outer values that have a row. */
static Subquery
matched_values(Rel *outer, const Subquery *subquery)
{
	int width = list_length(outer->columns);
	List *conjuncts = over_both(with_uniform_key(subquery->link), width);
	List *used = position_list(
		bms_int_members(expr_positions(conjuncts), all_positions(outer->columns)));
	OuterValues values = outer_values(outer, used);
	List *origins = list_copy(used);

	while (list_length(origins) < list_length(values.keys))
		origins = lappend_int(origins, -1);
	origins = list_concat(origins,
						  position_range(width, list_length(subquery->rel->columns)));
	return for_outer_values(
		make_join(values.rel, JOIN_SEMI, subquery->rel,
				  make_ands_explicit(renumber_columns(conjuncts, origins))),
		&values);
}

static void
add_true_column(Subquery *subquery)
{
	subquery->rel =
		append_columns(subquery->rel, list_make1(makeBoolConst(true, false)), "found");
}

Expr *
exists_value(Rel **outer, const Subquery *subquery, Expr *test)
{
	Subquery rows = passing(subquery, test);
	Subquery marks =
		are_all_keys(rows.link) && (list_length(rows.link) < 2 || !can_fail(rows.link))
			? distinct_keys(&rows)
			: matched_values(*outer, &rows);

	add_true_column(&marks);
	*outer = join_subquery(*outer, JOIN_LEFT, &marks);
	return make_null_test(last_var((*outer)->columns), IS_NOT_NULL);
}

/* ------------------------------------------------------------------- NULLs */

/* Is any of the operands on that side NULL? */
static Expr *
any_null(const List *equalities, bool inner)
{
	List *tests = NIL;
	ListCell *lc, *operand;

	foreach(lc, equalities)
		foreach(operand, lfirst_node(OpExpr, lc)->args)
			if (is_inner(lfirst(operand)) == inner)
				tests = lappend(tests, make_null_test(lfirst(operand), IS_NULL));
	return list_length(tests) == 1 ? linitial(tests) : make_orclause(tests);
}

static bool
is_in_test(Expr *test)
{
	ListCell *lc;

	foreach(lc, make_ands_implicit(test))
		if (!IsA(lfirst(lc), OpExpr) || inner_key(lfirst(lc)) == NULL)
			return false;
	return true;
}

/*
 * The rows for which IN's test is NULL, and perhaps some for which it is true.  Those
 * of cases[0] have a NULL themselves, and those of cases[1] meet an outer row that has.
 * No other pairs are looked at, and with one column none at all.
 */
static void
find_unknown(const Subquery *subquery, Expr *test, Subquery *cases)
{
	List *equalities = make_ands_implicit(test);
	Expr *recheck =
		list_length(equalities) > 1 ? make_boolean_test(test, IS_NOT_FALSE) : NULL;
	Subquery all = *subquery;

	cases[0] = passing(subquery, recheck);
	cases[0].rel = make_select(subquery->rel, over_both(any_null(equalities, true), 0));
	add_true_column(&all);
	all = passing(
		&all,
		make_opclause(BooleanEqualOperator, BOOLOID, false, any_null(equalities, false),
					  (Expr *) inner_var(&all, list_length(subquery->rel->columns)),
					  InvalidOid, InvalidOid));
	cases[1] = passing(&all, recheck);
}

Rel *
where_any(Rel *outer, const Subquery *subquery, Expr *test, bool negated)
{
	Subquery rows = passing(subquery, test);

	return join_subquery(outer, negated ? JOIN_ANTI : JOIN_SEMI, &rows);
}

Rel *
where_all_fail(Rel *outer, const Subquery *subquery, Expr *test)
{
	Subquery cases[2];

	if (!is_in_test(test))
		return where_any(outer, subquery, make_boolean_test(test, IS_NOT_FALSE), true);
	find_unknown(subquery, test, cases);
	outer = where_any(outer, subquery, test, true);
	for (int i = 0; i < 2; i++)
		outer = where_any(outer, &cases[i], NULL, true);
	return outer;
}

Expr *
any_value(Rel **outer, const Subquery *subquery, Expr *test)
{
	Expr *holds = exists_value(outer, subquery, test);
	Expr *unknown;

	if (is_in_test(test))
	{
		Subquery cases[2];

		find_unknown(subquery, test, cases);
		unknown = exists_value(outer, &cases[0], NULL);
		unknown =
			make_orclause(list_make2(unknown, exists_value(outer, &cases[1], NULL)));
	}
	else
		unknown = exists_value(outer, subquery, make_boolean_test(test, IS_UNKNOWN));
	return make_orclause(list_make2(
		holds, make_andclause(list_make2(unknown, makeBoolConst(false, true)))));
}

/* ----------------------------------------------------------------- scalars */

Expr *
scalar_value(Rel **outer, const Subquery *subquery)
{
	List *keys = position_range(0, subquery->nkeys);
	Subquery first = *subquery;
	Subquery counts = *subquery;
	int position = list_length((*outer)->columns) + subquery->nkeys;
	Expr *several;

	if (!subquery->single)
		first.rel = make_limit(
			subquery->rel,
			(RelLimit){.keys = keys, .count = make_bigint(1), .is_checked = true});
	*outer = join_subquery(*outer, JOIN_LEFT, &first);
	if (subquery->single)
		return (Expr *) column_var((*outer)->columns, position);
	counts.rel = count_groups(subquery->rel, vars_at(subquery->rel->columns, keys),
							  columns_at(subquery->rel->columns, keys), NULL);
	*outer = join_subquery(*outer, JOIN_LEFT, &counts);
	several = apply_operator(SystemFuncName(">"), last_var((*outer)->columns),
							 make_bigint(1));
	return make_case(
		make_case(several, make_too_many_rows(), (Expr *) makeBoolConst(true, false)),
		(Expr *) column_var((*outer)->columns, position), NULL);
}

static const CaseWhen *
first_arm(const void *expr)
{
	return IsA(expr, CaseExpr) ? linitial(((const CaseExpr *) expr)->args) : NULL;
}

static Node *
drop_row_checks(Node *node, List **doubts)
{
	const CaseWhen *value = node ? first_arm(node) : NULL;
	const CaseWhen *check = value ? first_arm(value->expr) : NULL;

	if (check == NULL || !is_too_many_rows((Node *) check->result))
		return expression_tree_mutator(node, drop_row_checks, doubts);
	*doubts = lappend(*doubts, check->expr);
	return (Node *) value->result;
}

Expr *
presume_one_row(const Expr *expr, List **doubts)
{
	return (Expr *) drop_row_checks((Node *) expr, doubts);
}
