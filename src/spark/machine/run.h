/*
 * run.h
 *	  A machine's run in Spark SQL, as the files of this folder see one another.
 *
 * The run is a view.  For an automaton it has a row for each key, with the last
 * configuration.  For a transducer it has a row for each value, with the rule that
 * fired and the configuration before it.
 */
#ifndef DSQUERY_SPARK_MACHINE_RUN_H
#define DSQUERY_SPARK_MACHINE_RUN_H

#include "spark/spark.h"

typedef struct Machine
{
	Script *script;
	const Pairs *pairs;
	const TransitionSystem *system;
	const char *run; /* the name of the run's view */
	List *key;		 /* of Scalar, as the run has it */
	List *registers; /* of Scalar */

	/* what qualifies the value's columns, and the configuration's */
	const char *value;
	const char *configuration;
} Machine;

static inline const Family *
family_at(const Machine *m, int family)
{
	return list_nth(m->system->families, family);
}

/* guards.c */
extern Scalar *spark_term(const Machine *m, const Term *term, int label);
extern List *spark_tests(const Machine *m, const List *tests, int label);
extern char *spark_rule_guard(const Machine *m, const Rule *rule);
extern const char *spark_first_of(const List *arms, const char *otherwise);
extern const char *spark_emitting_rule(const Machine *m);

/* counts.c */
extern const char *spark_state_after(const Machine *m, const List *rules);
extern View *spark_write_groups(const Machine *m, const char *part,
								const char *aggregates);
extern Bitmapset *spark_rule_labels(const List *rules);

/* registers.c */
extern void spark_size_registers(Machine *m);

/* Each writes the run, and returns the view that it has its key from. */
extern const View *spark_run_by_counts(const Machine *m);
extern const View *spark_run_by_registers(const Machine *m);

#endif /* DSQUERY_SPARK_MACHINE_RUN_H */
