/*
 * guards.c
 *	  The terms and tests of a machine's rules in Spark SQL.
 */
#include "postgres.h"

#include "spark/machine/run.h"

/* NULL for #, which has no type of its own. */
Scalar *
spark_term(const Machine *m, const Term *term, int label)
{
	switch (term->kind)
	{
		case TERM_KEY:
			return scalar_at(m->key, term->index);
		case TERM_VALUE:
			return spark_qualified(
				m->value, scalar_at(list_nth(m->pairs->values, label), term->index));
		case TERM_REGISTER:
			return spark_qualified(m->configuration,
								   scalar_at(m->registers, term->index));
		case TERM_FAMILY:
			return spark_qualified(
				psprintf("held%d.", term->family),
				scalar_at(list_nth(m->pairs->values, family_at(m, term->family)->label),
						  term->index));
		default:
			return NULL;
	}
}

static char *
held_text(const Machine *m, int family)
{
	int label = family_at(m, family)->label;
	List *same = NIL;
	ListCell *lc;

	foreach(lc, pair_columns(m->pairs->reducer, label))
		spark_check_equality(lfirst(lc));
	foreach(lc, spark_texts(list_nth(m->pairs->values, label)))
		same = lappend(same, psprintf("h.%s <=> %s%s", (char *) lfirst(lc), m->value,
									  (char *) lfirst(lc)));
	return psprintf("exists(%sfamily%d, h -> %s)", m->configuration, family,
					spark_all(same));
}

static char *
equal_text(const Machine *m, const Test *test, int label)
{
	const Scalar *left = spark_term(m, &test->left, label);
	const Scalar *right = spark_term(m, &test->right, label);

	if (left == NULL || right == NULL)
		return psprintf("(%s IS NULL)", left ? left->sql : right ? right->sql : "NULL");
	if (test->left.kind == TERM_VALUE)
		spark_check_equality(column_at(pair_columns(m->pairs->reducer, label),
									   list_length(m->key) + test->left.index));
	return spark_compared(left, "<=>", right);
}

List *
spark_tests(const Machine *m, const List *tests, int label)
{
	List *texts = NIL;
	ListCell *lc;

	foreach(lc, tests)
	{
		const Test *test = lfirst(lc);
		bool negated = test->kind == TEST_DIFFER || test->kind == TEST_NOT_HELD;
		char *text = test->kind == TEST_HELD || test->kind == TEST_NOT_HELD
						 ? held_text(m, test->family)
						 : equal_text(m, test, label);

		texts = lappend(texts, psprintf("%s%s", negated ? "NOT " : "", text));
	}
	return texts;
}

char *
spark_rule_guard(const Machine *m, const Rule *rule)
{
	return spark_all(lcons(psprintf("%sstate = %d AND %slabel = %d", m->configuration,
									rule->from, m->value, rule->label),
						   spark_tests(m, rule->tests, rule->label)));
}

/* The first of the arms, each "WHEN ... THEN ...", that fits. */
const char *
spark_first_of(const List *arms, const char *otherwise)
{
	if (arms == NIL)
		return otherwise;
	return psprintf("CASE\n      %s\n      ELSE %s END", join_words(arms, "\n      "),
					otherwise);
}

/* The number of the rule that fires, if it emits, and otherwise -1. */
const char *
spark_emitting_rule(const Machine *m)
{
	List *arms = NIL;
	ListCell *lc;

	foreach(lc, m->system->rules)
		arms = lappend(
			arms,
			psprintf("WHEN %s THEN %d", spark_rule_guard(m, lfirst(lc)),
					 ((Rule *) lfirst(lc))->emits ? foreach_current_index(lc) : -1));
	return spark_first_of(arms, "-1");
}
