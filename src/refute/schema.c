/*
 * schema.c
 *	  Gathers tables, and what the caller may read of them.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_inherits.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "parser/parse_coerce.h"
#include "rewrite/rewriteHandler.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "compat.h"
#include "refute/schema.h"

Schema *
make_schema(void)
{
	Schema *schema = palloc0(sizeof(Schema));

	schema->context = CurrentMemoryContext;
	schema->evaluation = CreateStandaloneExprContext();
	return schema;
}

static bool
may_read(Relation relation, AttrNumber attnum)
{
	Oid relid = RelationGetRelid(relation);
	Oid user = GetUserId();

	return schema_aclcheck(RelationGetNamespace(relation), user, ACL_USAGE) ==
			   ACLCHECK_OK &&
		   (pg_class_aclcheck(relid, user, ACL_SELECT) == ACLCHECK_OK ||
			pg_attribute_aclcheck(relid, attnum, user, ACL_SELECT) == ACLCHECK_OK);
}

static void
add_attribute(Schema *schema, Table *table, Relation relation, int position)
{
	Form_pg_attribute form = TupleDescAttr(RelationGetDescr(relation), position);
	Attribute *attribute = palloc(sizeof(Attribute));

	*attribute = (Attribute){
		.table = table,
		.id = list_length(schema->attributes),
		.position = position,
		.column = make_column(pstrdup(NameStr(form->attname)), form->atttypid,
							  form->atttypmod, form->attcollation),
		.category = TypeCategory(getBaseType(form->atttypid)),
		.readable = may_read(relation, form->attnum),
		.peers = bms_make_singleton(list_length(schema->attributes))};
	attribute->nullable = !form->attnotnull && parse_value(attribute, NULL);
	if (form->attgenerated)
		attribute->generation = ExecInitExpr(
			expression_planner((Expr *) build_column_default(relation, form->attnum)),
			NULL);
	table->attributes = lappend(table->attributes, attribute);
	schema->attributes = lappend(schema->attributes, attribute);
}

static bool
descends_from(Oid child, Oid parent)
{
	return has_subclass(parent) &&
		   list_member_oid(find_all_inheritors(parent, NoLock, NULL), child);
}

/* A row of the one would have to show in the other. */
static void
refuse_relatives(const Schema *schema, Oid relid)
{
	ListCell *lc;

	foreach(lc, schema->tables)
	{
		Oid other = ((Table *) lfirst(lc))->relid;

		if (descends_from(relid, other) || descends_from(other, relid))
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("cannot make up rows for both \"%s\" and \"%s\"",
						   get_rel_name(other), get_rel_name(relid)),
					errdetail("One is a partition or a child of the other."));
	}
}

static Table *
add_table(Schema *schema, Oid relid)
{
	Relation relation = relation_open(relid, AccessShareLock);
	Table *table = palloc0(sizeof(Table));

	check_stack_depth();
	refuse_relatives(schema, relid);
	table->relid = relid;
	table->id = list_length(schema->tables);
	table->desc = CreateTupleDescCopy(RelationGetDescr(relation));
	table->slot = MakeSingleTupleTableSlot(table->desc, &TTSOpsVirtual);
	schema->tables = lappend(schema->tables, table);
	for (int i = 0; i < table->desc->natts; i++)
		if (!TupleDescAttr(table->desc, i)->attisdropped)
			add_attribute(schema, table, relation, i);
	read_constraints(schema, table, relation);
	schema->parents_first = lappend(schema->parents_first, table);
	relation_close(relation, NoLock);
	return table;
}

Table *
table_of(Schema *schema, Oid relid)
{
	ListCell *lc;

	foreach(lc, schema->tables)
		if (((Table *) lfirst(lc))->relid == relid)
			return lfirst(lc);
	return add_table(schema, relid);
}

/* NULL for a system column, or the whole row. */
Attribute *
attribute_at(const Table *table, int attnum)
{
	ListCell *lc;

	foreach(lc, table->attributes)
		if (((Attribute *) lfirst(lc))->position == attnum - 1)
			return lfirst(lc);
	return NULL;
}
