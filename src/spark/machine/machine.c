/*
 * machine.c
 *	  Automata and transducers in Spark SQL: each output is a selection from the run.
 */
#include "postgres.h"

#include "spark/machine/run.h"

static Select *
emit_select(const Machine *m, const Emit *emit, int label, const char *condition)
{
	const Stream *output = list_nth(m->pairs->reducer->outputs, emit->output);
	const char *from = m->run;
	Bitmapset *families = NULL;
	List *exprs = all_vars(output->columns);
	List *scalars = NIL;
	ListCell *lc;

	foreach(lc, emit->terms)
	{
		const Term *term = lfirst(lc);
		Column *column = column_at(output->columns, foreach_current_index(lc));
		Scalar *scalar = spark_term(m, term, label);

		scalars = lappend(scalars, scalar ? scalar : spark_null(column->type));
		if (scalar == NULL)
			lfirst(list_nth_cell(exprs, foreach_current_index(lc))) =
				linitial(null_values(list_make1(column)));
		if (term->kind == TERM_FAMILY)
			families = bms_add_member(families, term->family);
	}
	foreach(lc, position_list(families))
		from = psprintf("%s LATERAL VIEW explode(family%d) AS held%d", from,
						lfirst_int(lc), lfirst_int(lc));
	return spark_select(m->script, exprs, scalars,
						psprintf("%s WHERE %s", from, condition));
}

static List *
final_selects(const Machine *m, int output)
{
	List *selects = NIL;
	ListCell *lc;

	foreach(lc, reducer_finals(m->pairs->reducer))
	{
		const Final *final = lfirst(lc);
		List *tests = lcons(psprintf("state = %d", final->state),
							spark_tests(m, final->tests, 0));

		if (final->emit.output == output)
			selects =
				lappend(selects, emit_select(m, &final->emit, 0, spark_all(tests)));
	}
	return selects;
}

static List *
rule_selects(const Machine *m, int output)
{
	List *selects = NIL;
	ListCell *lc;

	for (int i = 0; i < list_length(m->system->rules); i++)
	{
		const Rule *rule = list_nth(m->system->rules, i);

		foreach(lc, rule->emits)
		{
			if (((Emit *) lfirst(lc))->output == output)
				selects = lappend(selects, emit_select(m, lfirst(lc), rule->label,
													   psprintf("rule = %d", i)));
		}
	}
	return selects;
}

static bool
has_no_registers(const TransitionSystem *system)
{
	return system->registers == NIL && system->families == NIL;
}

/*
 * Two counted passes each read only the labels that they have rules for.  A semijoin
 * then names each input once, and a chain of them does not double Spark's plan at each
 * step.
 */
static Bitmapset *
labels_of_run(const Reducer *reducer)
{
	const TransitionSystem *system = reducer_system(reducer);

	return has_two_passes(reducer) && has_no_registers(system)
			   ? spark_rule_labels(system->rules)
			   : all_positions(reducer->labels);
}

/* How often the run names the values of a label. */
int
spark_passes_over(const Reducer *reducer, int label)
{
	return bms_is_member(label, labels_of_run(reducer)) +
		   (has_no_registers(reducer_system(reducer)) &&
			bms_is_member(label, spark_rule_labels(reducer_first_pass(reducer))));
}

void
spark_machine(Script *script, const Reducer *reducer)
{
	const Pairs *pairs = spark_pairs(script, reducer, "pairs", labels_of_run(reducer));
	Machine m = {.script = script,
				 .pairs = pairs,
				 .system = reducer_system(reducer),
				 .run = spark_part_name(reducer, "run"),
				 .key = pairs->key,
				 .value = "",
				 .configuration = ""};
	const View *keyed;
	ListCell *lc;

	spark_size_registers(&m);
	keyed = has_no_registers(m.system) ? spark_run_by_counts(&m)
									   : spark_run_by_registers(&m);
	m.key = columns_at(keyed->row, position_range(0, list_length(m.key)));
	foreach(lc, reducer->outputs)
		spark_define(script, lfirst(lc),
					 has_two_passes(reducer)
						 ? rule_selects(&m, foreach_current_index(lc))
						 : final_selects(&m, foreach_current_index(lc)));
}
