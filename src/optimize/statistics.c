/*
 * statistics.c
 *	  Asks PostgreSQL's selectivity functions about columns of the tree.
 *
 * Those know columns only as attributes in a PlannerInfo, so each question gets one
 * in which every column is a relation of its own.  That takes columns to be
 * independent.
 */
#include "postgres.h"

#include <math.h>

#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_statistic.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/plancat.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteHandler.h"
#include "utils/builtins.h"
#include "utils/float.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/rls.h"
#include "utils/selfuncs.h"

#include "machine/cost.h"
#include "optimize/statistics.h"
#include "rel/fallible.h"
#include "rel/keys.h"

#define ORDERED_CORRELATION 0.9

/* ------------------------------------------------------------ the question */

/* An estimator checks the privileges, but must be told of row security. */
static RangeTblEntry *
make_entry(const Domain *domain)
{
	RangeTblEntry *entry = makeNode(RangeTblEntry);

	entry->rtekind = RTE_RELATION;
	entry->relid = domain->relid;
	entry->relkind = get_rel_relkind(domain->relid);
	entry->inh = has_subclass(domain->relid);
	if (check_enable_rls(domain->relid, InvalidOid, true) == RLS_ENABLED)
		entry->securityQuals = list_make1(makeBoolConst(false, false));
	return entry;
}

static void
add_relation(PlannerInfo *root, int index, const Domain *domain)
{
	RelOptInfo *rel = makeNode(RelOptInfo);

	rel->reloptkind = RELOPT_BASEREL;
	rel->relid = index;
	rel->relids = bms_make_singleton(index);
	rel->rtekind = RTE_RELATION;
	rel->rows = rel->tuples = domain->rows;
	root->simple_rel_array[index] = rel;
}

/* Relation n + 1 stands for domain n.  Until end_question(), memory is its own. */
static PlannerInfo *
begin_question(const List *domains)
{
	PlannerInfo *root;
	ListCell *lc;

	MemoryContextSwitchTo(AllocSetContextCreate(
		CurrentMemoryContext, "dsquery estimate", ALLOCSET_DEFAULT_SIZES));
	root = makeNode(PlannerInfo);
	root->parse = makeNode(Query);
	root->glob = makeNode(PlannerGlobal);
	root->query_level = 1;
	root->planner_cxt = CurrentMemoryContext;
	foreach(lc, domains)
		root->parse->rtable = lappend(root->parse->rtable, make_entry(lfirst(lc)));
	setup_simple_rel_arrays(root);
	foreach(lc, domains)
		add_relation(root, foreach_current_index(lc) + 1, lfirst(lc));
	return root;
}

static double
end_question(PlannerInfo *root, double answer)
{
	MemoryContextSwitchTo(MemoryContextGetParent(root->planner_cxt));
	MemoryContextDelete(root->planner_cxt);
	return answer;
}

static Node *
refer_to_relations(Node *node, const List *domains)
{
	const Var *var = (Var *) node;
	const Domain *domain;

	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, refer_to_relations, (void *) domains);
	domain = list_nth(domains, var_position(var));

	/* An estimator passes the attribute's values to the column's operators. */
	Assert(get_atttype(domain->relid, domain->attnum) == var->vartype);
	return (Node *) makeVar(var_position(var) + 1, domain->attnum, var->vartype,
							var->vartypmod, var->varcollid, 0);
}

/* A list of constants may be one array, which counts by its size. */
static bool
exceeds_budget(Node *node, int *budget)
{
	const Const *value = (Const *) node;

	if (node == NULL)
		return false;
	if (IsA(node, Const) && value->constlen == -1 && !value->constisnull)
		*budget -=
			(int) (VARSIZE_ANY(DatumGetPointer(value->constvalue)) / sizeof(Datum));
	return --*budget < 0 || expression_tree_walker(node, exceeds_budget, budget);
}

/* An estimator calls operators on sampled rows, and evaluates all that is stable. */
bool
may_ask(const Expr *conjunct, int *budget)
{
	int left = *budget;

	if (exceeds_budget((Node *) conjunct, &left) || can_fail(conjunct) ||
		contain_mutable_functions((Node *) conjunct))
		return false;
	*budget = left;
	return true;
}

/* As restrictions, since a join's estimators compare all common values in pairs. */
Selectivity
conjuncts_selectivity(const List *conjuncts, const List *domains)
{
	PlannerInfo *root = begin_question(domains);
	List *clauses = (List *) refer_to_relations((Node *) conjuncts, domains);

	return end_question(root,
						clauselist_selectivity(root, clauses, 0, JOIN_INNER, NULL));
}

/* ------------------------------------------------------------------ tables */

/* One that was never analysed is judged by its pages, as PostgreSQL does. */
double
table_rows(Oid relid)
{
	Relation relation = relation_open(relid, AccessShareLock);
	double rows = relation->rd_rel->reltuples;
	BlockNumber pages;
	double visible;

	if (rows <= 0)
		estimate_rel_size(relation, NULL, &pages, &rows, &visible);
	relation_close(relation, NoLock);
	return rows;
}

/* Are a table's own selections on columns that have no statistics, and are no key? */
bool
selection_is_guessed(Rel *table)
{
	Oid relid = as_table(table)->relid;
	Bitmapset *used = expr_positions(as_table(table)->quals);
	Bitmapset *positions = NULL;
	ListCell *lc;

	if (bms_is_empty(used) || get_rel_relkind(relid) != RELKIND_RELATION)
		return false;
	foreach(lc, as_table(table)->attnums)
	{
		if (lfirst_int(lc) <= 0 || !bms_is_member(lfirst_int(lc) - 1, used))
			continue;
		if (get_attavgwidth(relid, (AttrNumber) lfirst_int(lc)) > 0)
			return false;
		positions = bms_add_member(positions, foreach_current_index(lc));
	}
	return !has_subclass(relid) && !rel_is_unique_on(table, positions);
}

/* Is it the first column of a B-tree that has all rows? */
bool
leads_an_index(const Rel *table, int position)
{
	return attribute_leads_index(as_table(table)->relid,
								 list_nth_int(as_table(table)->attnums, position));
}

/*
 * Moves on to the attribute that a view merely passes on, unless the view is there to
 * hide rows.  A whole row or a system column has no statistics to move on to.
 */
static bool
look_through_view(Domain *domain)
{
	Relation view;
	const TargetEntry *target;
	bool passes_on;

	if (get_rel_relkind(domain->relid) != RELKIND_VIEW)
		return false;
	view = relation_open(domain->relid, AccessShareLock);
	target = get_tle_by_resno(get_view_query(view)->targetList, domain->attnum);
	passes_on = !RelationIsSecurityView(view) && target->resorigcol > 0;
	if (passes_on)
	{
		domain->relid = target->resorigtbl;
		domain->attnum = target->resorigcol;
	}
	relation_close(view, NoLock);
	return passes_on;
}

/* Or a date's. */
static double
integer_value(Datum value, Oid type)
{
	if (type == INT8OID)
		return (double) DatumGetInt64(value);
	return type == INT2OID ? DatumGetInt16(value) : DatumGetInt32(value);
}

static void
widen_range(const VariableStatData *variable, int kind, double *least, double *greatest)
{
	AttStatsSlot slot;

	if (!get_attstatsslot(&slot, variable->statsTuple, kind, InvalidOid,
						  ATTSTATSSLOT_VALUES))
		return;
	for (int i = 0; i < slot.nvalues; i++)
	{
		double value = integer_value(slot.values[i], variable->atttype);

		*least = Min(*least, value);
		*greatest = Max(*greatest, value);
	}
	free_attstatsslot(&slot);
}

static double
find_span(const VariableStatData *variable)
{
	Oid type = variable->atttype;
	double least = get_float8_infinity();
	double greatest = -least;

	if (!variable->acl_ok ||
		(type != INT2OID && type != INT4OID && type != INT8OID && type != DATEOID))
		return 0;
	widen_range(variable, STATISTIC_KIND_HISTOGRAM, &least, &greatest);
	widen_range(variable, STATISTIC_KIND_MCV, &least, &greatest);
	return Max(greatest - least + 1, 0);
}

static bool
find_order(const VariableStatData *variable)
{
	AttStatsSlot slot;
	bool is_ordered;

	if (!get_attstatsslot(&slot, variable->statsTuple, STATISTIC_KIND_CORRELATION,
						  InvalidOid, ATTSTATSSLOT_NUMBERS))
		return false;
	is_ordered = slot.nnumbers > 0 && fabs(slot.numbers[0]) >= ORDERED_CORRELATION;
	free_attstatsslot(&slot);
	return is_ordered;
}

static Selectivity
find_skew(const VariableStatData *variable, double values)
{
	AttStatsSlot slot;
	Selectivity skew = 0;

	if (!get_attstatsslot(&slot, variable->statsTuple, STATISTIC_KIND_MCV, InvalidOid,
						  ATTSTATSSLOT_NUMBERS))
		return 0;
	for (int i = 0; i < slot.nnumbers; i++)
		skew += pow(Max(slot.numbers[i] - 1 / values, 0), 2);
	free_attstatsslot(&slot);
	return skew;
}

static void
read_statistics(Domain *domain, const VariableStatData *variable, double values)
{
	domain->span = find_span(variable);
	domain->is_ordered = find_order(variable);
	domain->nulls = ((Form_pg_statistic) GETSTRUCT(variable->statsTuple))->stanullfrac;
	domain->skew = find_skew(variable, values);
}

/* Its distinct values.  An attribute without statistics is forgotten. */
static double
count_values(Domain *domain, const Column *column, bool *is_default)
{
	List *domains = list_make1(domain);
	PlannerInfo *root = begin_question(domains);
	Node *var = (Node *) column_var(list_make1((Column *) column), 0);
	VariableStatData variable;
	double values;

	examine_variable(root, refer_to_relations(var, domains), 0, &variable);
	values = get_variable_numdistinct(&variable, is_default);
	if (HeapTupleIsValid(variable.statsTuple))
		read_statistics(domain, &variable, values);
	if (*is_default || !HeapTupleIsValid(variable.statsTuple))
		domain->relid = InvalidOid;
	ReleaseVariableStats(variable);
	return end_question(root, values);
}

/*
 * Takes in the table's own selections.  Where they leave few of its values, or repeat a
 * part of an OR that is still to come, the statistics would count them a second time.
 */
static void
narrow_by_quals(Domain *domain, const List *quals, int attnum)
{
	int budget = QUESTION_BUDGET;
	bool in_alternative = false;
	List *own = NIL;
	Selectivity share = 1;
	ListCell *lc;

	foreach(lc, quals)
	{
		Bitmapset *used = expr_positions(lfirst(lc));

		if (bms_is_member(attnum - 1, used))
		{
			in_alternative |= is_orclause(lfirst(lc));
			if (bms_num_members(used) == 1 && may_ask(lfirst(lc), &budget))
				own = lappend(own, lfirst(lc));
		}
		bms_free(used);
	}
	if (own != NIL)
		share = conjuncts_selectivity(renumber_columns(own, list_make1_int(attnum - 1)),
									  list_make1(domain));
	domain->values = clamp_row_est(domain->values * share);
	if (share < 0.5)
		domain->admitted = domain->values;
	if (in_alternative || share < 0.5)
		domain->relid = InvalidOid;
}

/*
 * Without statistics we fear the worst: that a grouping finds as many values as rows,
 * and that a join finds as few as PostgreSQL assumes, unless the column is a key.
 */
Domain
table_domain(Rel *table, int position, double rows)
{
	AttrNumber attnum = (AttrNumber) list_nth_int(as_table(table)->attnums, position);
	Domain domain = {.rows = rows,
					 .source = TABLE_SOURCE,
					 .source_rows = rows,
					 .relid = as_table(table)->relid,
					 .attnum = attnum};
	bool is_default;

	while (look_through_view(&domain))
		CHECK_FOR_INTERRUPTS();
	domain.keys =
		count_values(&domain, column_at(table->columns, position), &is_default);
	domain.values = is_default ? rows : domain.keys;
	domain.is_guess =
		is_default && !rel_is_unique_on(table, bms_make_singleton(position));
	if (is_default && !domain.is_guess)
		domain.keys = rows;
	if (OidIsValid(domain.relid))
		narrow_by_quals(&domain, as_table(table)->quals, attnum);
	return domain;
}

/* ------------------------------------------------------------- expressions */

static double
most_fields(const Const *name, double span)
{
	static const struct
	{
		const char *name;
		int count;
	} cycles[] = {{"quarter", 4}, {"month", 12}, {"week", 53},
				  {"day", 31},	  {"doy", 366},	 {"dow", 7},
				  {"isodow", 7},  {"hour", 24},	 {"minute", 60}};
	const char *field = IsA(name, Const) && !name->constisnull
							? TextDatumGetCString(name->constvalue)
							: "";

	for (int i = 0; i < lengthof(cycles); i++)
		if (pg_strcasecmp(field, cycles[i].name) == 0)
			return cycles[i].count;
	if (pg_strcasecmp(field, "year") != 0)
		return get_float8_infinity();
	return span > 0 ? ceil(span / DAYS_PER_YEAR) : DEFAULT_NUM_DISTINCT;
}

static double
most_remainders(const Const *modulus)
{
	if (!IsA(modulus, Const) || modulus->constisnull)
		return get_float8_infinity();
	return Max(fabs(integer_value(modulus->constvalue, modulus->consttype)), 1);
}

static double
most_returned(Oid function, const List *arguments, double span)
{
	if (function == F_INT2MOD || function == F_INT4MOD || function == F_INT8MOD)
		return most_remainders(lsecond(arguments));
	if (function == F_EXTRACT_TEXT_DATE && IsA(lsecond(arguments), Var))
		return most_fields(linitial(arguments), span);
	if (function == F_EXTRACT_TEXT_TIMESTAMP ||
		function == F_EXTRACT_TEXT_TIMESTAMPTZ ||
		function == F_DATE_PART_TEXT_TIMESTAMP ||
		function == F_DATE_PART_TEXT_TIMESTAMPTZ)
		return most_fields(linitial(arguments), 0);
	return get_float8_infinity();
}

static double
most_outcomes(const CaseExpr *choice)
{
	double count = most_results(choice->defresult, 0);
	ListCell *lc;

	foreach(lc, choice->args)
		count += most_results(lfirst_node(CaseWhen, lc)->result, 0);
	return count;
}

double
most_results(const Expr *expr, double span)
{
	check_stack_depth();
	if (expr == NULL || IsA(expr, Const))
		return 1;
	if (IsA(expr, CaseExpr))
		return most_outcomes((const CaseExpr *) expr);
	if (IsA(expr, OpExpr))
		return most_returned(((const OpExpr *) expr)->opfuncid,
							 ((const OpExpr *) expr)->args, span);
	if (IsA(expr, FuncExpr))
		return most_returned(((const FuncExpr *) expr)->funcid,
							 ((const FuncExpr *) expr)->args, span);
	return get_float8_infinity();
}
