/*
 * catalog.c
 *	  Finds tables and functions by name, and says what a wrong name may have meant.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/table.h"
#include "catalog/namespace.h"
#include "catalog/pg_proc.h"
#include "nodes/makefuncs.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "bind/binder.h"
#include "syntax/suggest.h"

static bool
is_readable(char relkind)
{
	return relkind == RELKIND_RELATION || relkind == RELKIND_VIEW ||
		   relkind == RELKIND_MATVIEW || relkind == RELKIND_PARTITIONED_TABLE ||
		   relkind == RELKIND_FOREIGN_TABLE || relkind == RELKIND_SEQUENCE;
}

/* The names of the readable relations in those schemas. */
static List *
relation_names(const List *schemas)
{
	Relation catalog = table_open(RelationRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
	List *names = NIL;
	HeapTuple tuple;

	while ((tuple = systable_getnext(scan)) != NULL)
	{
		Form_pg_class form = (Form_pg_class) GETSTRUCT(tuple);

		if (is_readable(form->relkind) && list_member_oid(schemas, form->relnamespace))
			names = lappend(names, pstrdup(NameStr(form->relname)));
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return names;
}

static char *
schema_name(const Identifier *schema)
{
	if (schema == NULL)
		return NULL;
	return OidIsValid(get_namespace_oid(sql_spelling(schema), true))
			   ? sql_spelling(schema)
			   : schema->text;
}

/* Reading the whole catalog is put off until a name has no exact match. */
static List *
candidates(Binder *binder, const Identifier *schema)
{
	if (schema)
		return relation_names(
			list_make1_oid(LookupExplicitNamespace(schema_name(schema), true)));
	if (binder->visible == NIL)
		binder->visible = relation_names(fetch_search_path(true));
	return binder->visible;
}

static Oid
look_up(const Identifier *schema, char *name, LOCKMODE mode)
{
	return RangeVarGetRelid(makeRangeVar(schema_name(schema), name, -1), mode, true);
}

Oid
find_table_exactly(const Identifier *schema, const Identifier *name)
{
	Oid relid = look_up(schema, name->text, NoLock);

	return OidIsValid(relid) && is_readable(get_rel_relkind(relid)) ? relid
																	: InvalidOid;
}

/*
 * The stored spellings that the name stands for.  The table that SQL would read wins.
 */
static List *
spellings(Binder *binder, const Identifier *schema, const Identifier *name)
{
	Identifier as_in_sql = {sql_spelling(name)};
	List *found = NIL;
	ListCell *lc;

	if (OidIsValid(find_table_exactly(schema, &as_in_sql)))
		return list_make1(makeString(as_in_sql.text));
	if (OidIsValid(find_table_exactly(schema, name)))
		return list_make1(makeString(name->text));
	foreach(lc, candidates(binder, schema))
		if (name_matches(name, lfirst(lc), false))
			found = list_append_unique(found, makeString(lfirst(lc)));
	return found;
}

/* A query is planned by itself, so it has no way to the WITH queries around it. */
static const char *
with_query_called(Binder *binder, const Identifier *schema, const Identifier *name)
{
	ListCell *lc;

	foreach(lc, schema ? NIL : binder->origin->with_names)
	{
		const char *defined = strVal(lfirst(lc));

		if (strcmp(defined, sql_spelling(name)) == 0 ||
			(name_matches(name, defined, false) &&
			 !OidIsValid(find_table_exactly(NULL, &(Identifier){sql_spelling(name)}))))
			return defined;
	}
	return NULL;
}

/* The parser's RelationTest. */
bool
table_exists(void *catalog, const Identifier *schema, const Identifier *name)
{
	return with_query_called(catalog, schema, name) ||
		   spellings(catalog, schema, name) != NIL;
}

static void
refuse_unknown_table(Binder *binder, const Algebra *table, List *other_names)
{
	const char *name = table->name->text;
	const char *nearest =
		nearest_name(name, list_concat(other_names, candidates(binder, table->schema)));

	ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
			errmsg("relation \"%s%s\" does not exist",
				   table->schema ? psprintf("%s.", table->schema->text) : "", name),
			nearest ? errhint("Perhaps you meant \"%s\".", nearest) : 0,
			binder_errposition(binder, table->location));
}

static Oid
resolve_parameter(Binder *binder, const Algebra *table)
{
	if (table->number < 1 || table->number > list_length(binder->origin->relids))
		ereport(
			ERROR, errcode(ERRCODE_UNDEFINED_PARAMETER),
			errmsg("there is no table $%d", table->number),
			errhint("Only a query that a view has stored refers to tables by number."),
			binder_errposition(binder, table->location));
	return list_nth_oid(binder->origin->relids, table->number - 1);
}

void
refuse_with_query(const char *name, const char *source, int location)
{
	ereport(
		ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
		errmsg("cannot read \"%s\", which the statement defines", name),
		errdetail(
			"A query reads tables and views, and no WITH query or transition table."),
		errhint("Make it a view, or an assignment within the query. To mean a table "
				"of that name, write its schema."),
		query_errposition(source, location));
}

/* other_names are what else the user could have meant. */
static Oid
resolve_table(Binder *binder, const Algebra *table, List *other_names)
{
	List *found;
	Oid relid;

	if (table->kind == ALGEBRA_PARAMETER)
		return resolve_parameter(binder, table);
	if (with_query_called(binder, table->schema, table->name))
		refuse_with_query(with_query_called(binder, NULL, table->name), binder->source,
						  table->location);
	found = spellings(binder, table->schema, table->name);
	if (list_length(found) > 1)
		ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_ALIAS),
				errmsg("relation \"%s\" is ambiguous", table->name->text),
				errdetail("It matches no name exactly, and both \"%s\" and \"%s\" when "
						  "letter case is ignored.",
						  strVal(linitial(found)), strVal(lsecond(found))),
				binder_errposition(binder, table->location));
	relid = look_up(table->schema, found ? strVal(linitial(found)) : table->name->text,
					AccessShareLock);
	if (!OidIsValid(relid))
		refuse_unknown_table(binder, table, other_names);
	return relid;
}

static Operand
bind_table(Oid relid)
{
	Relation relation = relation_open(relid, AccessShareLock);
	char *name = pstrdup(RelationGetRelationName(relation));
	char *schema = get_namespace_name(RelationGetNamespace(relation));
	Field *field = make_field(list_make2(name, psprintf("%s.%s", schema, name)), false);
	Operand table = {make_rel(REL_TABLE, NIL, NIL)};

	if (!is_readable(relation->rd_rel->relkind))
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("cannot read relation \"%s\"", name),
				errdetail_relkind_not_supported(relation->rd_rel->relkind));
	as_table(table.rel)->relid = relid;
	for (int i = 0; i < RelationGetNumberOfAttributes(relation); i++)
	{
		Form_pg_attribute attribute = TupleDescAttr(RelationGetDescr(relation), i);

		if (attribute->attisdropped)
			continue;
		as_table(table.rel)->attnums =
			lappend_int(as_table(table.rel)->attnums, attribute->attnum);
		table.rel->columns = lappend(
			table.rel->columns, column_of_attribute(RelationGetDescr(relation), i));
		table.fields = lappend(table.fields, field);
	}
	relation_close(relation, NoLock);
	return table;
}

/* Only the columns that a stored query uses, under the names that they had then. */
static Operand
stored_columns(Operand table, const List *targets)
{
	Operand stored = {make_rel(REL_TABLE, NIL, NIL)};
	ListCell *lc;

	as_table(stored.rel)->relid = as_table(table.rel)->relid;
	foreach(lc, targets)
	{
		const TargetEntry *target = lfirst(lc);
		int attnum = ((const Var *) target->expr)->varattno;
		int position = position_in(as_table(table.rel)->attnums, attnum);
		const Column *column;

		if (position < 0)
			ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
					errmsg("column \"%s\" does not exist", target->resname));
		column = column_at(table.rel->columns, position);
		as_table(stored.rel)->attnums =
			lappend_int(as_table(stored.rel)->attnums, attnum);
		stored.rel->columns = lappend(stored.rel->columns,
									  make_column(target->resname, column->type,
												  column->typmod, column->collation));
		stored.fields = lappend(stored.fields, field_at(&table, position));
	}
	return stored;
}

Operand
bind_named_table(Binder *binder, const Algebra *table, List *other_names)
{
	Operand whole = bind_table(resolve_table(binder, table, other_names));

	if (binder->origin->form != TEXT_BOUND)
		return whole;
	if (table->kind != ALGEBRA_PARAMETER)
		refuse_unknown_table(binder, table, NIL);
	return stored_columns(whole, list_nth(binder->origin->columns, table->number - 1));
}

static List *
function_names(bool only_aggregates)
{
	Relation catalog = table_open(ProcedureRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
	List *schemas = fetch_search_path(true);
	List *names = NIL;
	HeapTuple tuple;

	while ((tuple = systable_getnext(scan)) != NULL)
	{
		Form_pg_proc form = (Form_pg_proc) GETSTRUCT(tuple);

		if ((form->prokind == PROKIND_AGGREGATE || !only_aggregates) &&
			list_member_oid(schemas, form->pronamespace))
			names = lappend(names, pstrdup(NameStr(form->proname)));
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return names;
}

/* PostgreSQL's own error would suggest casts, even where no such name exists. */
void
check_function_name(Binder *binder, const FuncCall *call)
{
	const char *name = strVal(llast(call->funcname));
	const char *nearest;

	if (list_length(call->funcname) > 1 ||
		FuncnameGetCandidates(call->funcname, -1, NIL, false, false, false, true) ||
		OidIsValid(TypenameGetTypid(name)))
		return;
	nearest = nearest_name(name, function_names(binder->in_grouping));
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_FUNCTION),
			binder->in_grouping
				? errmsg("aggregate or function %s does not exist", name)
				: errmsg("function %s does not exist", name),
			nearest ? errhint("Perhaps you meant %s.", nearest)
			: binder->in_grouping
				? errhint("Write count, sum, avg, min, max or any other of "
						  "PostgreSQL's aggregates.")
				: 0,
			binder_errposition(binder, call->location));
}
