/*
 * statistics.c
 *	  Asks PostgreSQL's selectivity functions about columns of the tree.
 *
 * Those know columns only as attributes in a PlannerInfo, so each question gets one
 * in which every column is a relation of its own.  That takes columns to be
 * independent.  It also spares them the rule that several of one table have at most a
 * tenth of its rows as values, which would call for a round to remove duplicates from
 * almost any table without a key.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_class.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/plancat.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteHandler.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/rls.h"
#include "utils/selfuncs.h"

#include "compat.h"
#include "optimize/statistics.h"
#include "rel/fallible.h"
#include "rel/keys.h"

/* ------------------------------------------------------------ the question */

/*
 * Without statistics it is a VALUES list, whose rows are taken to be distinct.  With
 * them, an estimator checks the privileges, but must be told of row security.
 */
static RangeTblEntry *
make_entry(const Domain *domain)
{
	RangeTblEntry *entry = makeNode(RangeTblEntry);

	entry->rtekind = OidIsValid(domain->relid) ? RTE_RELATION : RTE_VALUES;
	if (entry->rtekind == RTE_VALUES)
		return entry;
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
	rel->rtekind = root->simple_rte_array[index]->rtekind;
	rel->rows = rel->tuples = OidIsValid(domain->relid) ? domain->rows : domain->values;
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
	Assert(!OidIsValid(domain->relid) ||
		   get_atttype(domain->relid, domain->attnum) == var->vartype);
	return (Node *) makeVar(var_position(var) + 1,
							OidIsValid(domain->relid) ? domain->attnum : 1,
							var->vartype, var->vartypmod, var->varcollid, 0);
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

double
groups_among(const List *vars, const List *domains, double rows)
{
	PlannerInfo *root;
	List *groups;

	if (list_length(vars) > QUESTION_BUDGET)
		return rows;
	root = begin_question(domains);
	groups = (List *) refer_to_relations((Node *) vars, domains);
	return end_question(root, estimate_num_groups(root, groups, rows, NULL, NULL));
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
	if (*is_default || !HeapTupleIsValid(variable.statsTuple))
		domain->relid = InvalidOid;
	ReleaseVariableStats(variable);
	return end_question(root, values);
}

/*
 * Without statistics we fear the worst: that a grouping finds as many values as rows,
 * and that a join finds as few as PostgreSQL assumes, unless the column is a key.
 */
Domain
table_domain(Rel *table, int position, double rows)
{
	Domain domain = {.rows = rows,
					 .relid = as_table(table)->relid,
					 .attnum =
						 (AttrNumber) list_nth_int(as_table(table)->attnums, position)};
	bool is_default;

	while (look_through_view(&domain))
		CHECK_FOR_INTERRUPTS();
	domain.keys =
		count_values(&domain, column_at(table->columns, position), &is_default);
	domain.values = is_default ? rows : domain.keys;
	if (is_default && rel_is_unique_on(table, bms_make_singleton(position)))
		domain.keys = rows;
	return domain;
}
