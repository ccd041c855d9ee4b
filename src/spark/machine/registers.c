/*
 * registers.c
 *	  The run of a machine with registers: its rules, over an array of a key's values.
 */
#include "postgres.h"

#include "spark/machine/run.h"

/* A register must hold whatever may reach it, through other registers too. */
void
spark_size_registers(Machine *m)
{
	ListCell *rules;
	ListCell *lc;

	foreach(lc, m->system->registers)
	{
		const Column *column = lfirst(lc);
		Scalar *empty = spark_null(column->type);

		spark_check_equality(column);
		empty->sql = psprintf("register%d", foreach_current_index(lc));
		m->registers = lappend(m->registers, empty);
	}
	for (int turn = 0; turn < list_length(m->registers); turn++)
		foreach(rules, m->system->rules)
		{
			const Rule *rule = lfirst(rules);

			foreach(lc, rule->assignments)
			{
				const Assignment *assignment = lfirst(lc);
				Scalar *target = scalar_at(m->registers, assignment->target);
				const Scalar *source = spark_term(m, &assignment->source, rule->label);
				const char *name = target->sql;

				*target = *spark_wider(source, target);
				target->sql = name;
			}
		}
}

static char *
empty_register(const Scalar *target)
{
	return psprintf("CAST(NULL AS %s)", spark_type(target));
}

static const char *
next_register(const Machine *m, const Rule *rule, int position)
{
	const Scalar *target = scalar_at(m->registers, position);
	ListCell *lc;

	foreach(lc, rule->assignments)
	{
		const Assignment *assignment = lfirst(lc);
		const Scalar *source = spark_term(m, &assignment->source, rule->label);

		if (assignment->target == position)
			return source ? spark_cast(source, target)->sql : empty_register(target);
	}
	return psprintf("m.%s", target->sql);
}

static char *
next_family(const Machine *m, const Rule *rule, int family)
{
	if (rule->hold != family)
		return psprintf("m.family%d", family);
	return psprintf("IF(size(m.family%d) < %d, concat(m.family%d, array(v)), "
					"raise_error('a key has more values than its registers hold'))",
					family, family_at(m, family)->capacity, family);
}

/* The configuration after a rule or, with no rule, an empty one in that state. */
static char *
configuration_text(const Machine *m, const Rule *rule, const char *state)
{
	List *fields = list_make1(psprintf("'state', %s", state));

	for (int i = 0; i < list_length(m->registers); i++)
		fields = lappend(fields,
						 psprintf("'register%d', %s", i,
								  rule ? next_register(m, rule, i)
									   : empty_register(scalar_at(m->registers, i))));
	for (int i = 0; i < list_length(m->system->families); i++)
		fields = lappend(fields,
						 psprintf("'family%d', %s", i,
								  rule ? next_family(m, rule, i) : "slice(bag, 1, 0)"));
	return call_text("named_struct", fields);
}

/* The configuration that follows m on the value v. */
static const char *
step_text(const Machine *m)
{
	List *arms = NIL;
	ListCell *lc;

	foreach(lc, m->system->rules)
	{
		const Rule *rule = lfirst(lc);

		arms = lappend(arms,
					   psprintf("WHEN %s THEN %s", spark_rule_guard(m, rule),
								configuration_text(m, rule, psprintf("%d", rule->to))));
	}
	return spark_first_of(arms, "m");
}

/* Each key's values, and the state in which a first pass leaves it. */
static View *
write_bags(const Machine *m)
{
	const List *rules = reducer_first_pass(m->pairs->reducer);

	return spark_write_groups(m, "bags",
							  psprintf("%s AS start, collect_list(struct(*)) AS bag",
									   rules ? spark_state_after(m, rules) : "0"));
}

static char *
automaton_run(const Machine *m, const View *bags)
{
	return psprintf("SELECT *, last.* FROM (\n"
					"  SELECT *, aggregate(bag, %s, (m, v) -> %s) AS last\n  FROM %s)",
					configuration_text(m, NULL, "start"), step_text(m), bags->name);
}

/*
 * The accumulator holds the configuration and the steps that emit.  A transform() over
 * one element is Spark's only way to give the configuration its name.
 */
static char *
transducer_run(const Machine *m, const View *bags)
{
	char *first = configuration_text(m, NULL, "start");

	return psprintf(
		"SELECT step.v.*, step.m.*, step.rule FROM (\n"
		"  SELECT explode(aggregate(bag,\n"
		"    named_struct('m', %s, 'steps',\n"
		"      transform(slice(bag, 1, 0), v -> named_struct('rule', 0, 'm', %s, 'v', "
		"v))),\n"
		"    (run, v) -> transform(array(run.m), m -> named_struct('m', %s, 'steps',\n"
		"      concat(run.steps, filter(array(named_struct('rule', %s, 'm', m, 'v', v)), "
		"s -> s.rule >= 0))))[0],\n"
		"    run -> run.steps)) AS step\n  FROM %s)",
		first, first, step_text(m), spark_emitting_rule(m), bags->name);
}

const View *
spark_run_by_registers(const Machine *m)
{
	bool two_passes = has_two_passes(m->pairs->reducer);
	const View *bags = write_bags(m);
	Machine step = *m;

	step.value = "v.";
	step.configuration = "m.";
	spark_text_view(m->script, m->run,
					two_passes ? transducer_run(&step, bags)
							   : automaton_run(&step, bags));
	return two_passes ? m->pairs->view : bags;
}
