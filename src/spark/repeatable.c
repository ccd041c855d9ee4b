/*
 * repeatable.c
 *	  Refuses a leaf whose rows could differ between Spark's connections.
 *
 * Spark sends a leaf's query once for each range and for each use, each time on a new
 * connection.  Those share a snapshot and the settings in connection.c.  They
 * share no clock, no random numbers and no temporary tables.
 */
#include "postgres.h"

#include "access/relation.h"
#include "catalog/pg_inherits.h"
#include "catalog/pg_proc.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "rewrite/rewriteHandler.h"
#include "rewrite/rowsecurity.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/regproc.h"
#include "utils/rel.h"

#include "spark/spark.h"

#define VARIES "Each of Spark's connections could get another value."

/* Stable functions that depend on the connections' settings, or on the catalog. */
#define CONFIGURED \
	" cash_in cash_out enum_in enum_out enum_first enum_last enum_range interval_in " \
	"interval_out money numeric to_char to_date to_number to_timestamp to_tsvector " \
	"to_tsquery plainto_tsquery phraseto_tsquery websearch_to_tsquery length " \
	"convert_from convert_to "

/* Those that also depend on the format of dates, which the driver wants to be ISO. */
#define PRINTING \
	" date_out timestamp_out timestamptz_out array_out record_out range_out " \
	"multirange_out anytextcat textanycat concat concat_ws format quote_literal " \
	"quote_nullable array_to_string to_json to_jsonb row_to_json array_to_json " \
	"json_build_array json_build_object jsonb_build_array jsonb_build_object "

#define CLOCKS " now transaction_timestamp statement_timestamp "

typedef struct Reading
{
	const Script *script;
	List *seen;		   /* the OIDs of the relations that have been checked */
	const char *place; /* such as " in view v", or empty */

	/* A policy is meant to depend on who connects, so most stable functions pass. */
	bool in_policy;
} Reading;

static void check_relation(Oid relid, bool with_inheritors, Reading *reading);

static void
refuse_varying(const char *what, const Reading *reading)
{
	spark_refuse(psprintf("%s%s", what, reading->place), VARIES,
				 "Write the value as a constant, or store the rows in a "
				 "table first.");
}

/* Does it compute with a timestamptz, rather than read or print one? */
static bool
needs_only_time_zone(Oid function)
{
	Oid *arguments;
	int count;
	Oid result = get_func_signature(function, &arguments, &count);
	bool zoned = result == TIMESTAMPTZOID && count > 0;

	for (int i = 0; i < count; i++)
	{
		if (arguments[i] == CSTRINGOID || arguments[i] == XIDOID)
			return false;
		zoned |= arguments[i] == TIMESTAMPTZOID;
	}
	return zoned && result != CSTRINGOID;
}

static bool
stable_function_varies(Oid function, const Reading *reading)
{
	const char *name = spark_builtin_name(function);

	if (spark_among(name, CLOCKS) || strcmp(name, "age") == 0)
		return true;
	if (reading->in_policy || spark_among(name, CONFIGURED))
		return false;
	if (spark_among(name, PRINTING))
		return !reading->script->iso_dates;
	return name[0] == '\0' || strncmp(name, "pg_", strlen("pg_")) == 0 ||
		   !needs_only_time_zone(function);
}

static bool
check_function(Oid function, void *reading)
{
	char volatility = func_volatile(function);

	if (volatility == PROVOLATILE_VOLATILE ||
		(volatility == PROVOLATILE_STABLE && stable_function_varies(function, reading)))
		refuse_varying(psprintf("function %s", format_procedure(function)), reading);
	return false;
}

static void
check_entry(const RangeTblEntry *entry, Reading *reading)
{
	if (entry->tablesample && !entry->tablesample->repeatable)
		refuse_varying("TABLESAMPLE without REPEATABLE", reading);
	if (entry->rtekind == RTE_RELATION)
		check_relation(entry->relid, entry->inh, reading);
}

static bool
check_node(Node *node, Reading *reading)
{
	if (node == NULL)
		return false;
	if (IsA(node, RangeTblEntry))
	{
		check_entry((RangeTblEntry *) node, reading);
		return false;
	}
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, check_node, reading,
								 QTW_EXAMINE_RTES_BEFORE);
	if (IsA(node, SQLValueFunction) &&
		!(reading->in_policy && exprType(node) == NAMEOID))
		refuse_varying(expr_text((Expr *) node, NIL, NIL), reading);
	check_functions_in_node(node, check_function, reading);
	return expression_tree_walker(node, check_node, reading);
}

static void
check_definition(Node *definition, Relation owner, bool is_policy, Reading *reading)
{
	Reading inner = *reading;

	inner.in_policy |= is_policy;
	inner.place = psprintf(is_policy ? " in a policy of \"%s\"" : " in view \"%s\"",
						   RelationGetRelationName(owner));
	check_node(definition, &inner);
	if (inner.in_policy == reading->in_policy)
		reading->seen = inner.seen;
}

/* Any of them may apply, since the role that Spark connects as is not known. */
static void
check_policies(Relation table, Reading *reading)
{
	ListCell *lc;

	foreach(lc, table->rd_rsdesc ? table->rd_rsdesc->policies : NIL)
	{
		const RowSecurityPolicy *policy = lfirst(lc);

		if (policy->polcmd == '*' || policy->polcmd == ACL_SELECT_CHR)
			check_definition(copyObject((Node *) policy->qual), table, true, reading);
	}
}

/* Another session's temporary table is skipped by this one too. */
static void
check_visible(Oid relid)
{
	Relation table = relation_open(relid, AccessShareLock);

	if (table->rd_islocaltemp)
		spark_refuse(
			psprintf("temporary relation \"%s\"", RelationGetRelationName(table)),
			"Spark's connections cannot see it.",
			"Store its rows in an ordinary table.");
	relation_close(table, NoLock);
}

static void
check_relation(Oid relid, bool with_inheritors, Reading *reading)
{
	Relation relation;
	ListCell *lc;

	check_stack_depth();
	CHECK_FOR_INTERRUPTS();
	foreach(lc, with_inheritors ? find_all_inheritors(relid, AccessShareLock, NULL)
								: list_make1_oid(relid))
		check_visible(lfirst_oid(lc));
	if (list_member_oid(reading->seen, relid))
		return;
	reading->seen = lappend_oid(list_copy(reading->seen), relid);
	relation = relation_open(relid, NoLock);
	if (relation->rd_rel->relkind == RELKIND_SEQUENCE)
		refuse_varying(psprintf("sequence \"%s\"", RelationGetRelationName(relation)),
					   reading);
	if (relation->rd_rel->relkind == RELKIND_VIEW)
		check_definition(copyObject((Node *) get_view_query(relation)), relation, false,
						 reading);
	check_policies(relation, reading);
	relation_close(relation, NoLock);
}

void
spark_check_repeatable(const Script *script, const void *expr)
{
	check_node((Node *) expr, &(Reading){.script = script, .place = ""});
}

void
spark_check_relation(const Script *script, Oid relid)
{
	check_relation(relid, true, &(Reading){.script = script, .place = ""});
}
