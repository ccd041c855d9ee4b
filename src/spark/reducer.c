/*
 * reducer.c
 *	  Mappers as projections, joiners as joins, and folds as groupings.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"

#include "spark/spark.h"

static char *
mapper_source(const Mapper *mapper, const View *input)
{
	List *tests = NIL;
	ListCell *lc;

	if (!mapper->skip_null_keys || mapper->key == NIL)
		return pstrdup(input->name);
	foreach(lc, columns_at(input->row, mapper->key))
		tests =
			lappend(tests, psprintf("%s IS NOT NULL", ((Scalar *) lfirst(lc))->sql));
	return psprintf("%s WHERE %s", input->name, spark_all(tests));
}

static void
add_placeholders(Select *select, const List *columns)
{
	int first = list_length(select->exprs);

	select->unused =
		bms_add_range(select->unused, first, first + list_length(columns) - 1);
	select->exprs = list_concat(select->exprs, null_values(columns));
}

/* Among all labels, a value has NULLs for the others' columns. */
static Select *
mapper_select(Script *script, const Reducer *reducer, const Mapper *mapper,
			  bool among_all)
{
	const View *input = spark_stream(script, mapper->input);
	Select *select = spark_select(script, vars_at(input->columns, mapper->key),
								  input->row, mapper_source(mapper, input));

	for (int label = 0; label < list_length(reducer->labels); label++)
	{
		if (label == mapper->label)
			select->exprs =
				list_concat(select->exprs, vars_at(input->columns, mapper->value));
		else if (among_all)
			add_placeholders(select, label_at(reducer, label)->columns);
	}
	select->also = among_all ? psprintf("%d AS label", mapper->label) : NULL;
	return select;
}

static List *
mapper_selects(Script *script, const Reducer *reducer, const Bitmapset *labels,
			   bool among_all)
{
	List *selects = NIL;
	ListCell *lc;

	foreach(lc, reducer->mappers)
	{
		if (bms_is_member(((Mapper *) lfirst(lc))->label, labels))
			selects =
				lappend(selects, mapper_select(script, reducer, lfirst(lc), among_all));
	}
	return selects;
}

char *
spark_part_name(const Reducer *reducer, const char *part)
{
	return psprintf("%s_%s", spark_name(reducer->name, reducer->id), part);
}

/* Those that have one of the labels. */
Pairs *
spark_pairs(Script *script, const Reducer *reducer, const char *part,
			const Bitmapset *labels)
{
	Pairs *pairs = palloc0(sizeof(Pairs));
	List *columns = list_copy(reducer->key);
	List *selects = mapper_selects(script, reducer, labels, true);
	int position = list_length(columns);

	for (int i = 0; i < list_length(reducer->labels); i++)
		columns = list_concat(columns, label_at(reducer, i)->columns);
	pairs->reducer = reducer;
	pairs->view = spark_view(script, spark_part_name(reducer, part), columns, selects);
	if (selects == NIL)
		((Select *) linitial(pairs->view->selects))->also = "0 AS label";
	pairs->key = columns_at(pairs->view->row, position_range(0, position));
	for (int i = 0; i < list_length(reducer->labels); i++)
	{
		int width = list_length(label_at(reducer, i)->columns);

		pairs->values =
			lappend(pairs->values,
					columns_at(pairs->view->row, position_range(position, width)));
		position += width;
	}
	return pairs;
}

/* A query that has the key of each bag.  With no key, it needs some aggregate. */
Select *
spark_grouped(Script *script, const Pairs *pairs)
{
	const char *from = pairs->view->name;

	if (pairs->key != NIL)
		from =
			psprintf("%s GROUP BY %s", from, join_words(spark_texts(pairs->key), ", "));
	else if (!pairs->reducer->total)
		from = psprintf("%s HAVING count(*) > 0", from);
	return spark_select(script, all_vars(pairs->reducer->key),
						spark_used(pairs->key, "", USE_GROUPED), from);
}

/* ------------------------------------------------------------------- folds */

/* The call over the select's row, which gains what the call reads. */
static Aggref *
add_aggregate(Select *select, const Pairs *pairs, const Aggregate *aggregate)
{
	Row *row = &select->row;
	Aggref *call = shift_columns(aggregate->call, 0, list_length(row->scalars));
	Var *has_label;

	row->scalars = list_concat(list_concat(row->scalars, pairs->key),
							   list_nth(pairs->values, aggregate->label));
	if (list_length(pairs->values) == 1)
		return call;
	call = copyObject(call);
	has_label =
		var_at(make_column("", BOOLOID, -1, InvalidOid), list_length(row->scalars));
	row->scalars = lappend(
		row->scalars, spark_typed(psprintf("(label = %d)", aggregate->label), BOOLOID));
	call->aggfilter =
		(Expr *) make_and_qual((Node *) has_label, (Node *) call->aggfilter);
	return call;
}

static void
write_fold(Script *script, const Pairs *pairs)
{
	const Stream *output = linitial(pairs->reducer->outputs);
	Select *select = spark_grouped(script, pairs);
	ListCell *lc;

	select->row.is_reread = bms_is_member(output->id, script->reread);
	foreach(lc, pairs->values)
		select->row.values = list_concat(select->row.values, lfirst(lc));
	foreach(lc, pairs->reducer->fold.aggregates)
		select->exprs =
			lappend(select->exprs, add_aggregate(select, pairs, lfirst(lc)));
	if (select->exprs == NIL)
		select->also = "count(*) AS size";
	spark_define(script, output, list_make1(select));
}

/* ----------------------------------------------------------------- joiners */

/* One label of a joiner. */
static View *
write_side(Script *script, const Reducer *reducer, int label)
{
	return spark_view(
		script, spark_part_name(reducer, label == 0 ? "left" : "right"),
		pair_columns(reducer, label),
		mapper_selects(script, reducer, bms_make_singleton(label), false));
}

/* The row of two partners.  A side that is kept on its own pads the other. */
static List *
both_sides(View *const *sides, const bool *kept)
{
	List *scalars = NIL;

	for (int label = 0; label < 2; label++)
		scalars = list_concat(
			scalars, spark_used(columns_at(sides[label]->row,
										   position_range(
											   0, list_length(sides[label]->columns))),
								label == 0 ? "l." : "r.",
								kept && kept[1 - label] ? USE_PADDED : USE_PLAIN));
	return scalars;
}

static char *
join_condition(Script *script, const Reducer *reducer, View *const *sides)
{
	Row row = {.script = script, .scalars = both_sides(sides, NULL)};
	List *tests = NIL;

	for (int i = 0; i < list_length(reducer->key); i++)
		tests = lappend(
			tests,
			spark_compared(scalar_at(row.scalars, i),
						   reducer->joiner.nulls_match ? "<=>" : "=",
						   scalar_at(row.scalars, list_length(sides[0]->columns) + i)));
	return spark_all(list_concat(
		tests, spark_texts(spark_scalars(reducer->joiner.conditions, &row))));
}

/* The values of one label that are kept on their own. */
static Select *
kept_select(Script *script, const Reducer *reducer, View *const *sides, int label)
{
	List *exprs = all_vars(joiner_columns(reducer));
	int width = list_length(sides[0]->columns);
	List *nulls = null_values(sides[1 - label]->columns);

	exprs = label == 0 ? list_concat(list_truncate(exprs, width), nulls)
					   : list_concat(nulls, list_copy_tail(exprs, width));
	return spark_select(
		script, columns_at(exprs, reducer->joiner.output), both_sides(sides, NULL),
		psprintf("%s %s %s JOIN %s %s ON %s", sides[label]->name,
				 label == 0 ? "l" : "r",
				 reducer->joiner.keep[label] == KEEP_MATCHED ? "SEMI" : "ANTI",
				 sides[1 - label]->name, label == 0 ? "r" : "l",
				 join_condition(script, reducer, sides)));
}

static void
write_joiner(Script *script, const Reducer *reducer)
{
	static const char *const kinds[2][2] = {{"INNER", "RIGHT"}, {"LEFT", "FULL"}};
	const Joiner *joiner = &reducer->joiner;
	View *sides[2];
	bool outer[2];
	List *selects = NIL;

	for (int label = 0; label < 2; label++)
	{
		sides[label] = write_side(script, reducer, label);
		outer[label] = joiner->emit_pairs && joiner->keep[label] == KEEP_UNMATCHED;
	}
	if (joiner->emit_pairs)
		selects = list_make1(
			spark_select(script, vars_at(joiner_columns(reducer), joiner->output),
						 both_sides(sides, outer),
						 psprintf("%s l %s JOIN %s r ON %s", sides[0]->name,
								  kinds[outer[0]][outer[1]], sides[1]->name,
								  join_condition(script, reducer, sides))));
	for (int label = 0; label < 2; label++)
	{
		if (joiner->keep[label] != KEEP_NONE && !outer[label])
			selects = lappend(selects, kept_select(script, reducer, sides, label));
	}
	spark_define(script, linitial(reducer->outputs), selects);
}

/* Writes the views of a reducer's outputs, unless they are there already. */
void
spark_reducer(Script *script, const Reducer *reducer)
{
	const Bitmapset *labels = all_positions(reducer->labels);
	ListCell *lc;

	CHECK_FOR_INTERRUPTS();
	if (reducer->outputs == NIL ||
		script->streams[((Stream *) linitial(reducer->outputs))->id] != NULL)
		return;
	foreach(lc, reducer->key)
		spark_check_equality(lfirst(lc));
	switch (reducer->kind)
	{
		case REDUCER_AUTOMATON:
		case REDUCER_TRANSDUCER:
			spark_machine(script, reducer);
			break;
		case REDUCER_JOINER:
			write_joiner(script, reducer);
			break;
		case REDUCER_FOLD:
			write_fold(script, spark_pairs(script, reducer, "pairs", labels));
			break;
		case REDUCER_RANKER:
			spark_ranker(script, spark_pairs(script, reducer, "pairs", labels));
			break;
		case REDUCER_CURSORS:
			spark_refuse("a cursor machine", "It reads its inputs in one process.",
						 "Export the query under a dsquery.model other than fcm.");
	}
}
