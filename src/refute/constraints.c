/*
 * constraints.c
 *	  Reads a table's checks, keys and foreign keys from the catalog.
 *
 * Those that are NOT VALID count, since a new row would have to obey them.  A
 * partitioned table is taken as one, with each partition's own constraints.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/nbtree.h"
#include "access/table.h"
#include "catalog/index.h"
#include "catalog/partition.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_inherits.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "optimizer/optimizer.h"
#include "utils/partcache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "compat.h"
#include "refute/schema.h"
#include "rel/scalars.h"

/* The table that is being read, and the relation that has the constraint. */
typedef struct Owner
{
	Schema *schema;
	Table *table;
	Relation root;
	Relation relation; /* that, or one of its partitions */
} Owner;

static List *
over_root(const Owner *owner, List *exprs)
{
	if (owner->relation == owner->root)
		return exprs;
	return map_partition_varattnos(exprs, 1, owner->root, owner->relation);
}

static ExprState *
prepare_conjuncts(List *conjuncts)
{
	return conjuncts
			   ? ExecInitExpr(expression_planner(make_ands_explicit(conjuncts)), NULL)
			   : NULL;
}

/* The rows of the table that the owner's constraints bind. */
static List *
bounds_of(const Owner *owner)
{
	return owner->relation == owner->root ? NIL
										  : RelationGetPartitionQual(owner->relation);
}

static Var *
attribute_var(Relation relation, int position)
{
	Form_pg_attribute form = TupleDescAttr(RelationGetDescr(relation), position);

	return makeVar(1, form->attnum, form->atttypid, form->atttypmod, form->attcollation,
				   0);
}

/* ------------------------------------------------------------------ checks */

static List *
own_checks(const Owner *owner)
{
	TupleDesc desc = RelationGetDescr(owner->relation);
	List *checks = RelationGetPartitionQual(owner->relation);

	for (int i = 0; desc->constr && i < desc->constr->num_check; i++)
		if (check_is_enforced(&desc->constr->check[i]))
			checks = lappend(
				checks, make_boolean_test(stringToNode(desc->constr->check[i].ccbin),
										  IS_NOT_FALSE));
	for (int i = 0; owner->relation != owner->root && i < desc->natts; i++)
		if (TupleDescAttr(desc, i)->attnotnull)
			checks = lappend(
				checks, make_null_test(attribute_var(owner->relation, i), IS_NOT_NULL));
	return over_root(owner, checks);
}

/* -------------------------------------------------------------------- keys */

static List *
index_parts(const Owner *owner, const IndexInfo *info)
{
	List *parts = NIL;
	int nexprs = 0;

	for (int i = 0; i < info->ii_NumIndexKeyAttrs; i++)
		parts = lappend(parts, info->ii_IndexAttrNumbers[i] > 0
								   ? attribute_var(owner->relation,
												   info->ii_IndexAttrNumbers[i] - 1)
								   : list_nth(info->ii_Expressions, nexprs++));
	return over_root(owner, parts);
}

static void
add_key_part(const Table *table, Key *key, Expr *part)
{
	ListCell *lc;

	key->attnums =
		lappend_int(key->attnums, IsA(part, Var) ? ((Var *) part)->varattno : 0);
	key->parts = lappend(key->parts, ExecInitExpr(expression_planner(part), NULL));
	foreach(lc, pull_var_clause((Node *) part, 0))
	{
		Attribute *attribute = attribute_at(table, lfirst_node(Var, lc)->varattno);

		if (attribute)
			attribute->in_key = true;
	}
}

static Key *
make_key(const Owner *owner, Relation index)
{
	IndexInfo *info = BuildIndexInfo(index);
	int nparts = info->ii_NumIndexKeyAttrs;
	Key *key = palloc(sizeof(Key));
	ListCell *lc;

	*key = (Key){.index = RelationGetRelid(index),
				 .id = owner->schema->nkeys++,
				 .predicate = prepare_conjuncts(over_root(
					 owner, list_concat(bounds_of(owner), info->ii_Predicate))),
				 .functions = palloc(sizeof(FmgrInfo) * nparts),
				 .collations = palloc(sizeof(Oid) * nparts),
				 .is_exclusion = info->ii_ExclusionProcs != NULL,
				 .nulls_collide = info->ii_NullsNotDistinct};
	foreach(lc, index_parts(owner, info))
	{
		int i = foreach_current_index(lc);

		add_key_part(owner->table, key, lfirst(lc));
		key->collations[i] = index->rd_indcollation[i];
		fmgr_info(info->ii_ExclusionProcs
					  ? info->ii_ExclusionProcs[i]
					  : index_getprocid(index, (AttrNumber) (i + 1), BTORDER_PROC),
				  &key->functions[i]);
	}
	return key;
}

/* A partition's index that is attached to its parent's says nothing new. */
static void
read_keys(const Owner *owner)
{
	ListCell *lc;

	foreach(lc, RelationGetIndexList(owner->relation))
	{
		Relation index = index_open(lfirst_oid(lc), AccessShareLock);

		if (index->rd_index->indisready &&
			(index->rd_index->indisunique || index->rd_index->indisexclusion) &&
			(owner->relation == owner->root || !index->rd_rel->relispartition))
			owner->table->keys = lappend(owner->table->keys, make_key(owner, index));
		index_close(index, NoLock);
	}
}

/* ------------------------------------------------------------ foreign keys */

static const Key *
referenced_key(const Table *parent, Form_pg_constraint constraint)
{
	ListCell *lc;

	foreach(lc, parent->keys)
	{
		const Key *key = lfirst(lc);

		if (key->index == constraint->conindid && !key->is_exclusion)
			return key;
	}
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("cannot make up rows that obey foreign key \"%s\"",
				   NameStr(constraint->conname)),
			errdetail("It has a period."));
}

static Attribute *
own_attribute(const Owner *owner, AttrNumber attnum)
{
	List *vars =
		over_root(owner, list_make1(attribute_var(owner->relation, attnum - 1)));

	return attribute_at(owner->table, linitial_node(Var, vars)->varattno);
}

static ForeignKey *
make_foreign_key(const Owner *owner, HeapTuple row)
{
	Form_pg_constraint constraint = (Form_pg_constraint) GETSTRUCT(row);
	ForeignKey *link = palloc0(sizeof(ForeignKey));
	AttrNumber own[INDEX_MAX_KEYS];
	AttrNumber theirs[INDEX_MAX_KEYS];
	int count;
	ListCell *lc;

	DeconstructFkConstraintRow(row, &count, own, theirs, NULL, NULL, NULL, NULL, NULL);
	link->parent = table_of(owner->schema, constraint->confrelid);
	link->key = referenced_key(link->parent, constraint);
	link->predicate = prepare_conjuncts(over_root(owner, bounds_of(owner)));
	link->match_full = constraint->confmatchtype == FKCONSTR_MATCH_FULL;
	foreach(lc, link->key->attnums)
		for (int i = 0; i < count; i++)
			if (theirs[i] == lfirst_int(lc))
			{
				link->columns = lappend(link->columns, own_attribute(owner, own[i]));
				link->referenced =
					lappend(link->referenced, attribute_at(link->parent, theirs[i]));
			}
	return link;
}

/* Between partitioned tables, a foreign key has a copy for each partition. */
static bool
is_copy(const Owner *owner, Form_pg_constraint constraint)
{
	return OidIsValid(constraint->conparentid) &&
		   (owner->relation != owner->root ||
			GetSysCacheOid1(CONSTROID, Anum_pg_constraint_confrelid,
							ObjectIdGetDatum(constraint->conparentid)) !=
				constraint->confrelid);
}

static void
read_foreign_keys(const Owner *owner)
{
	ListCell *lc;

	foreach(lc, copyObject(RelationGetFKeyList(owner->relation)))
	{
		HeapTuple row = SearchSysCacheCopy1(
			CONSTROID, ObjectIdGetDatum(lfirst_node(ForeignKeyCacheInfo, lc)->conoid));
		Form_pg_constraint constraint = (Form_pg_constraint) GETSTRUCT(row);

		if (constraint_is_enforced(constraint) && !is_copy(owner, constraint))
			owner->table->foreign_keys =
				lappend(owner->table->foreign_keys, make_foreign_key(owner, row));
	}
}

/* -------------------------------------------------------------- partitions */

/* Returns the condition that a row fits one of them. */
static Expr *
read_partitions(Owner owner)
{
	List *alternatives = list_make1(makeBoolConst(false, false));
	ListCell *lc;

	for_each_from(lc, find_all_inheritors(owner.table->relid, AccessShareLock, NULL), 1)
	{
		owner.relation = table_open(lfirst_oid(lc), NoLock);
		read_keys(&owner);
		read_foreign_keys(&owner);
		if (owner.relation->rd_rel->relkind != RELKIND_PARTITIONED_TABLE)
			alternatives =
				lappend(alternatives, make_ands_explicit(own_checks(&owner)));
		table_close(owner.relation, NoLock);
	}
	return list_length(alternatives) > 1 ? make_orclause(alternatives)
										 : linitial(alternatives);
}

/* The keys come first, since the table may refer to itself. */
void
read_constraints(Schema *schema, Table *table, Relation relation)
{
	Owner owner = {schema, table, relation, relation};

	table->checks = own_checks(&owner);
	read_keys(&owner);
	if (relation->rd_rel->relkind == RELKIND_PARTITIONED_TABLE)
		table->checks = lappend(table->checks, read_partitions(owner));
	table->check = prepare_conjuncts(table->checks);
	read_foreign_keys(&owner);
}
