/*
 * constraints.c
 *	  The keys that the catalog has, those that it would take, and their commands.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/relation.h"
#include "catalog/catalog.h"
#include "catalog/partition.h"
#include "catalog/pg_constraint.h"
#include "catalog/pg_index.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "discover/keys.h"

static Attribute *
find_attribute(const Table *table, AttrNumber attnum)
{
	ListCell *lc;

	foreach(lc, table->attributes)
		if (((Attribute *) lfirst(lc))->attnum == attnum)
			return lfirst(lc);
	return NULL;
}

/* As transformFkeyCheckAttrs() would have it. */
static bool
can_be_referenced(HeapTuple tuple)
{
	Form_pg_index index = (Form_pg_index) GETSTRUCT(tuple);

	return index->indisunique && index->indisvalid && index->indimmediate &&
		   !index->indisexclusion &&
		   heap_attisnull(tuple, Anum_pg_index_indpred, NULL) &&
		   heap_attisnull(tuple, Anum_pg_index_indexprs, NULL);
}

static void
add_index(Table *table, Form_pg_index index)
{
	List *attributes = NIL;

	table->has_unique_index = true;
	for (int i = 0; i < index->indnkeyatts; i++)
	{
		Attribute *attribute = find_attribute(table, index->indkey.values[i]);

		if (attribute == NULL || attribute->form == NULL ||
			list_member_ptr(attributes, attribute))
			return;
		attributes = lappend(attributes, attribute);
	}
	if (list_length(attributes) <= MAX_KEY_COLUMNS)
		add_key(table, attributes,
				index->indisprimary ? STANDING_PRIMARY : STANDING_UNIQUE);
}

static void
read_indexes(Table *table, Relation relation)
{
	ListCell *lc;

	foreach(lc, RelationGetIndexList(relation))
	{
		HeapTuple tuple = SearchSysCache1(INDEXRELID, ObjectIdGetDatum(lfirst_oid(lc)));

		/* It may have been dropped concurrently. */
		if (!HeapTupleIsValid(tuple))
			continue;
		if (can_be_referenced(tuple))
			add_index(table, (Form_pg_index) GETSTRUCT(tuple));
		ReleaseSysCache(tuple);
	}
}

static void
add_partition_key(Table *table, Oid relid)
{
	Relation relation = relation_open(relid, NoLock);
	PartitionKey key = RelationGetPartitionKey(relation);

	for (int i = 0; i < key->partnatts; i++)
	{
		AttrNumber own = key->partattrs[i];

		table->partition_key = list_append_unique_int(
			table->partition_key,
			own ? get_attnum(table->relid, get_attname(relid, own, false)) : 0);
	}
	relation_close(relation, NoLock);
}

static void
read_partitions(Table *table)
{
	ListCell *lc;

	foreach(lc, find_all_inheritors(table->relid, AccessShareLock, NULL))
	{
		char kind = get_rel_relkind(lfirst_oid(lc));

		table->takes_no_keys |= kind == RELKIND_FOREIGN_TABLE;
		if (kind == RELKIND_PARTITIONED_TABLE)
			add_partition_key(table, lfirst_oid(lc));
	}
}

/* A foreign key sees a table's partitions, and not the tables that inherit from it. */
void
read_catalog(Table *table)
{
	Relation relation = relation_open(table->relid, NoLock);
	char kind = relation->rd_rel->relkind;

	if (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("relation \"%s\" cannot have foreign keys",
					   RelationGetRelationName(relation)),
				errdetail_relkind_not_supported(kind));
	table->takes_no_keys = IsSystemRelation(relation);
	if (kind == RELKIND_PARTITIONED_TABLE)
		read_partitions(table);
	else if (relation->rd_rel->relhassubclass && table->attributes != NIL)
		read_only_own_rows(table);
	table->persistence = relation->rd_rel->relpersistence;
	table->foreign_keys = copyObject(RelationGetFKeyList(relation));
	read_indexes(table, relation);
	relation_close(relation, NoLock);
}

/* A key to a partitioned table has a constraint for each partition, which is no key. */
static bool
is_for_partition(const ForeignKeyCacheInfo *constraint)
{
	Oid parent = GetSysCacheOid1(CONSTROID, Anum_pg_constraint_conparentid,
								 ObjectIdGetDatum(constraint->conoid));

	return OidIsValid(parent) &&
		   GetSysCacheOid1(CONSTROID, Anum_pg_constraint_confrelid,
						   ObjectIdGetDatum(parent)) != constraint->confrelid;
}

/* NULL if it has too many columns, or compares them in a way that we do not. */
static Link *
link_of_constraint(const ForeignKeyCacheInfo *constraint, const Table *dependent,
				   const Table *referenced)
{
	Link *link = palloc0(sizeof(Link));
	List *targets = NIL;

	for (int i = 0; i < constraint->nkeys; i++)
		targets = lappend(targets, find_attribute(referenced, constraint->confkey[i]));
	if ((link->key = find_key(referenced, targets)) == NULL)
		return NULL;
	for (int i = 0; i < constraint->nkeys; i++)
	{
		Attribute *column = find_attribute(dependent, constraint->conkey[i]);
		Attribute *target = list_nth(targets, i);

		if (column->form == NULL || common_form(column->form, target->form) == NULL)
			return NULL;
		for (int j = 0; j < constraint->nkeys; j++)
			if (link->key->columns[j] == target)
				link->columns[j] = column;
	}
	link->is_declared = true;
	return link;
}

static bool
is_among(const Attribute *attribute, const ForeignKeyCacheInfo *constraint)
{
	for (int i = 0; i < constraint->nkeys; i++)
		if (attribute->attnum == constraint->conkey[i])
			return true;
	return false;
}

static List *
links_from_other_columns(List *links, const ForeignKeyCacheInfo *constraint)
{
	ListCell *lc;

	foreach(lc, links)
	{
		const Link *link = lfirst(lc);
		bool is_taken = true;

		for (int i = 0; i < link->key->ncolumns; i++)
			is_taken &= is_among(link->columns[i], constraint);
		if (is_taken)
			links = foreach_delete_current(links, lc);
	}
	return links;
}

/* Those columns have their key, though it cannot be listed to outdo the others. */
static void
withdraw_links(Table *table, const ForeignKeyCacheInfo *constraint)
{
	ListCell *lc;

	table->links = links_from_other_columns(table->links, constraint);
	foreach(lc, table->attributes)
	{
		Attribute *attribute = lfirst(lc);

		attribute->links = links_from_other_columns(attribute->links, constraint);
	}
}

/* The table's foreign keys to any of those tables, whose catalog has been read. */
List *
declared_links(Table *table, const List *tables)
{
	List *links = NIL;
	ListCell *lc, *other;

	foreach(lc, table->foreign_keys)
	{
		const ForeignKeyCacheInfo *constraint = lfirst(lc);
		Link *link = NULL;

		CHECK_FOR_INTERRUPTS();
		if (is_for_partition(constraint))
			continue;
		foreach(other, tables)
			if (((Table *) lfirst(other))->relid == constraint->confrelid)
				link = link_of_constraint(constraint, table, lfirst(other));
		if (link != NULL)
			links = lappend(links, link);
		else
			withdraw_links(table, constraint);
	}
	return links;
}

/* A unique index must have all of a partition key, and that no expression. */
static bool
key_can_have_index(const Key *key)
{
	ListCell *lc;

	foreach(lc, key->table->partition_key)
		if (!is_in_key(find_attribute(key->table, (AttrNumber) lfirst_int(lc)), key))
			return false;
	return true;
}

static bool
is_partition_of(const Table *table, const Table *ancestor)
{
	return ancestor->partition_key != NIL && get_rel_relispartition(table->relid) &&
		   list_member_oid(get_partition_ancestors(table->relid), ancestor->relid);
}

/* The referenced rows must last as long as those that refer to them, and be others. */
static bool
table_may_refer(const Table *dependent, const Table *referenced)
{
	if (dependent->takes_no_keys || referenced->takes_no_keys ||
		is_partition_of(dependent, referenced) ||
		is_partition_of(referenced, dependent))
		return false;
	return dependent->persistence == referenced->persistence ||
		   (dependent->persistence == RELPERSISTENCE_UNLOGGED &&
			referenced->persistence == RELPERSISTENCE_PERMANENT);
}

/* From PostgreSQL 18 on, a generated column need not be stored. */
static bool
is_virtual(const Attribute *attribute)
{
	char generated = get_attgenerated(attribute->table->relid, attribute->attnum);

	return generated != '\0' && generated != ATTRIBUTE_GENERATED_STORED;
}

bool
link_can_be_declared(const Link *link)
{
	const Key *key = link->key;

	for (int i = 0; i < key->ncolumns; i++)
		if (!column_may_refer(link->columns[i]->column, key->columns[i]->column) ||
			is_virtual(link->columns[i]) || is_virtual(key->columns[i]))
			return false;
	return table_may_refer(dependent_table(link), key->table) &&
		   key_can_have_index(key);
}

static char *
qualified_name(const Table *table)
{
	return quote_qualified_identifier(
		get_namespace_name_or_temp(get_rel_namespace(table->relid)),
		get_rel_name(table->relid));
}

static char *
column_list(Attribute *const *columns, int count)
{
	StringInfoData list;

	initStringInfo(&list);
	for (int i = 0; i < count; i++)
		appendStringInfo(&list, "%s%s", i > 0 ? ", " : "",
						 quote_identifier(columns[i]->column->name));
	return list.data;
}

/* Before PostgreSQL 18, a partitioned table's foreign key cannot be NOT VALID. */
char *
link_ddl(const Link *link)
{
	const Key *key = link->key;
	const Table *table = dependent_table(link);
	char *referenced = column_list(key->columns, key->ncolumns);
	StringInfoData ddl;

	initStringInfo(&ddl);
	if (!key_has_index(key))
		appendStringInfo(&ddl, "ALTER TABLE %s ADD UNIQUE (%s); ",
						 qualified_name(key->table), referenced);
	appendStringInfo(&ddl, "ALTER TABLE %s ADD FOREIGN KEY (%s) REFERENCES %s (%s)",
					 qualified_name(table), column_list(link->columns, key->ncolumns),
					 qualified_name(key->table), referenced);
	if (PG_VERSION_NUM >= 180000 || table->partition_key == NIL)
		appendStringInfoString(&ddl, " NOT VALID");
	return ddl.data;
}
