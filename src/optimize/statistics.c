/*
 * statistics.c
 *	  Asks PostgreSQL's selectivity functions about columns of the tree.
 *
 * Those know columns only as attributes in a PlannerInfo, so each question gets one
 * in which every column is a relation of its own.  That takes columns to be
 * independent.  It also spares them the rule that several of one table have at most a
 * tenth of its rows as values, which would call for a round to remove duplicates from
 * almost any table without a key.
 *
 * A column without statistics is given as a VALUES list, whose rows are taken to be
 * distinct.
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
#include "utils/rel.h"
#include "utils/rls.h"
#include "utils/selfuncs.h"

#include "optimize/statistics.h"
#include "rel/keys.h"

/* PostgreSQL takes quadratic time over more, which would hardly change its answer. */
#define MAX_ASKED 100

/* ------------------------------------------------------------ the question */

static PlannerInfo *
make_planner_info(void)
{
	PlannerInfo *root = makeNode(PlannerInfo);

	root->parse = makeNode(Query);
	root->glob = makeNode(PlannerGlobal);
	root->query_level = 1;
	root->planner_cxt = CurrentMemoryContext;
	return root;
}

static RangeTblEntry *
make_values_entry(void)
{
	RangeTblEntry *entry = makeNode(RangeTblEntry);

	entry->rtekind = RTE_VALUES;
	return entry;
}

static RelOptInfo *
make_relation(int relid, const RangeTblEntry *entry, double rows)
{
	RelOptInfo *rel = makeNode(RelOptInfo);

	rel->reloptkind = RELOPT_BASEREL;
	rel->relid = relid;
	rel->relids = bms_make_singleton(relid);
	rel->rtekind = entry->rtekind;
	rel->rows = rel->tuples = rows;
	return rel;
}

/* Relation n + 1 stands for domain n.  fears_few: count an unknown one by its keys? */
static PlannerInfo *
plan_over(const List *domains, bool fears_few)
{
	PlannerInfo *root = make_planner_info();
	ListCell *lc;

	foreach(lc, domains)
	{
		const Domain *domain = lfirst(lc);

		root->parse->rtable = lappend(
			root->parse->rtable, domain->table ? domain->table : make_values_entry());
	}
	setup_simple_rel_arrays(root);
	foreach(lc, domains)
	{
		const Domain *domain = lfirst(lc);
		int relid = foreach_current_index(lc) + 1;
		double unknown = fears_few ? domain->keys : domain->values;

		root->simple_rel_array[relid] =
			make_relation(relid, root->simple_rte_array[relid],
						  domain->table ? domain->rows : unknown);
	}
	return root;
}

static Node *
refer_to_relations(Node *node, const List *domains)
{
	const Var *var = (Var *) node;
	const Domain *domain;

	if (node == NULL || !IsA(node, Var))
		return expression_tree_mutator(node, refer_to_relations, (void *) domains);
	domain = list_nth(domains, var_position(var));
	return (Node *) makeVar(var_position(var) + 1, Max(domain->attnum, 1), var->vartype,
							var->vartypmod, var->varcollid, 0);
}

static List *
as_asked(const List *exprs, const List *domains)
{
	return (List *) refer_to_relations(
		(Node *) list_truncate(list_copy(exprs), MAX_ASKED), domains);
}

/* With a join to refer to, a comparison of two columns is judged by both. */
Selectivity
conjuncts_selectivity(const List *conjuncts, const List *domains)
{
	SpecialJoinInfo *join = makeNode(SpecialJoinInfo);

	join->jointype = JOIN_INNER;
	return clauselist_selectivity(plan_over(domains, true),
								  as_asked(conjuncts, domains), 0, JOIN_INNER, join);
}

double
groups_among(const List *vars, const List *domains, double rows)
{
	if (list_length(vars) > MAX_ASKED)
		return rows;
	return estimate_num_groups(plan_over(domains, false), as_asked(vars, domains), rows,
							   NULL, NULL);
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

/* The column that a view merely passes on, unless it is there to hide rows. */
static const TargetEntry *
view_origin(Oid relid, int attnum)
{
	Relation view;
	const TargetEntry *target = NULL;

	if (get_rel_relkind(relid) != RELKIND_VIEW)
		return NULL;
	view = relation_open(relid, AccessShareLock);
	if (!RelationIsSecurityView(view))
		target = copyObjectImpl(
			get_tle_by_resno(get_view_query(view)->targetList, (AttrNumber) attnum));
	relation_close(view, NoLock);
	return target && OidIsValid(target->resorigtbl) ? target : NULL;
}

/*
 * An estimator hands the statistics' values to the user's operator, unless the entry
 * says that row security hides some.  It checks the privileges itself.
 */
static RangeTblEntry *
make_table_entry(Oid relid)
{
	RangeTblEntry *entry = makeNode(RangeTblEntry);

	entry->rtekind = RTE_RELATION;
	entry->relid = relid;
	entry->relkind = get_rel_relkind(relid);
	entry->inh = has_subclass(relid);
	if (check_enable_rls(relid, InvalidOid, true) == RLS_ENABLED)
		entry->securityQuals = list_make1(makeBoolConst(false, false));
	return entry;
}

static Domain
attribute_domain(Oid relid, int attnum, double rows)
{
	const TargetEntry *origin = view_origin(relid, attnum);

	check_stack_depth();
	if (origin)
		return attribute_domain(origin->resorigtbl, origin->resorigcol, rows);
	return (Domain){
		.rows = rows, .table = make_table_entry(relid), .attnum = (AttrNumber) attnum};
}

/*
 * Without statistics we fear the worst: that a grouping finds as many values as rows,
 * and that a join finds as few as PostgreSQL assumes, unless the column is a key.
 */
Domain
table_domain(Rel *table, int position, double rows)
{
	const RelTable *payload = as_table(table);
	Domain domain = attribute_domain(payload->relid,
									 list_nth_int(payload->attnums, position), rows);
	List *domains = list_make1(&domain);
	List *column = list_make1(column_at(table->columns, position));
	VariableStatData variable;
	bool is_default;

	examine_variable(plan_over(domains, false),
					 linitial(as_asked(all_vars(column), domains)), 0, &variable);
	domain.values = domain.keys = get_variable_numdistinct(&variable, &is_default);
	if (is_default || !HeapTupleIsValid(variable.statsTuple))
		domain.table = NULL;
	ReleaseVariableStats(variable);
	if (is_default)
		domain.values = rows;
	if (is_default && rel_is_unique_on(table, bms_make_singleton(position)))
		domain.keys = rows;
	return domain;
}
