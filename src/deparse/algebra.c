/*
 * algebra.c
 *	  A bound query as algebra for people to read.
 *
 * The text is for sets if that gives the same rows, and otherwise for bag { }.  Its
 * subscripts have no braces if the parser reads it just as it reads the text that has
 * them.
 */
#include "postgres.h"

#include "utils/guc.h"

#include "bind/reread.h"
#include "deparse/algebra.h"
#include "deparse/deparse.h"
#include "deparse/print.h"
#include "machine/settings.h"
#include "rel/distinct.h"
#include "rel/equality.h"
#include "rel/keys.h"
#include "rel/lower.h"
#include "rel/recursion.h"

void
refuse_in_algebra(const char *what)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("the algebra cannot express %s", what));
}

/* --------------------------------------------------------------------- names */

/* A column that only passes through a node is best given its last name at once. */
static void
pass_names_down(const Dag *dag, const Rel *rel, List **names)
{
	ListCell *output, *name;

	forboth(output, rel_outputs(rel), name, names[dag_index(dag, rel)])
	{
		int position = IsA(lfirst(output), Var) ? var_position(lfirst(output)) : -1;

		for (int i = 0; i < list_length(rel->inputs); i++)
		{
			List *below = names[dag_index(dag, rel_input(rel, i))];
			int own = position - input_offset(rel, i);

			if (own >= 0 && own < list_length(below) &&
				!dag_shares(dag, rel_input(rel, i)) && !alias_of(rel_input(rel, i)))
				lfirst(list_nth_cell(below, own)) = lfirst(name);
		}
	}
}

static List **
find_names(const Dag *dag, const List *result)
{
	List **names = dag_notes(dag, List *);
	int root = list_length(dag->visits) - 1;

	for (int n = 0; n <= root; n++)
		names[n] = bare_names(dag_node(dag, n)->columns);
	names[root] = list_concat(bare_names(result),
							  list_copy_tail(names[root], list_length(result)));
	for (int n = root; n >= 0; n--)
		pass_names_down(dag, dag_node(dag, n), names);
	return names;
}

/* --------------------------------------------------------------- whole texts */

static bool
sorts_by_result(const BoundQuery *query)
{
	ListCell *lc;

	foreach(lc, query->order)
		if (((SortKey *) lfirst(lc))->column >= list_length(query->columns))
			return false;
	return true;
}

/* A sorting by what is no column of the result can only stand below the projection. */
static Phrase
result_phrase(Author *author, const BoundQuery *query, Rel *root)
{
	Phrase phrase = phrase_of(author, root);
	bool sorts_last = sorts_by_result(query);

	if (!sorts_last && !is_sorted(&phrase, query->order))
		phrase = sorted(author, phrase, query->order);
	phrase.values =
		list_truncate(list_copy(phrase.values), list_length(query->columns));
	phrase = exactly(author, phrase, bare_names(query->columns));
	if (sorts_last && !is_sorted(&phrase, query->order))
		phrase = sorted(author, phrase, query->order);
	return phrase;
}

static Author
make_author(const BoundQuery *query, Rel *root, bool bags, bool braces)
{
	Dag *dag = make_dag(root);
	bool is_result = list_length(root->columns) == list_length(query->columns);

	return (Author){.bags = bags,
					.braces = braces,
					.dag = dag,
					.heeds = find_heeds(dag, bags),
					.names = find_names(dag, query->columns),
					.shared = dag_notes(dag, Phrase *),
					.result = is_result ? root : NULL,
					.assignments = makeStringInfo()};
}

/* NULL if it takes bags and may not have them. */
static char *
write_text(const BoundQuery *query, Rel *root, bool bags, bool braces)
{
	Author author = make_author(query, root, bags, braces);
	const char *result = result_phrase(&author, query, root).text;

	if (author.split_subquery)
	{
		author = make_author(query, root, bags, braces);
		author.joins_only = true;
		result = result_phrase(&author, query, root).text;
	}
	if (!bags)
		return author.lost_duplicates
				   ? NULL
				   : psprintf("%s%s", author.assignments->data, result);
	if (author.assignments->len == 0)
		return psprintf("bag { %s }", result);
	return psprintf("bag {\n%s%s\n}", author.assignments->data, result);
}

static bool
is_set_of_rows(const BoundQuery *query, Rel *root)
{
	return columns_have_equality(query->columns) &&
		   rel_is_unique_on(root, all_positions(query->columns));
}

static bool
have_same_columns(const BoundQuery *a, const BoundQuery *b)
{
	ListCell *first, *second;

	forboth(first, a->columns, second, b->columns)
	{
		const Column *x = lfirst(first);
		const Column *y = lfirst(second);

		if (x->type != y->type || strcmp(x->name, y->name) != 0)
			return false;
	}
	return list_length(a->columns) == list_length(b->columns);
}

static BoundQuery *
checked_reading(const BoundQuery *query, const char *text)
{
	const char *complaint;
	BoundQuery *reading = read_back(text, &complaint);

	if (reading == NULL || !have_same_columns(query, reading))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("the algebra cannot express this query"),
				reading ? errdetail("The nearest text has other columns.")
						: errdetail("The nearest text is refused: %s.", complaint));
	return reading;
}

/* A loop may have no twin, but it can always be stored. */
static bool
mean_the_same(const BoundQuery *a, const BoundQuery *b)
{
	Parts parts[2] = {{NIL}, {NIL}};

	if (find_loop(a->root) == NULL && find_loop(b->root) == NULL)
		return strcmp(twin_sql(a), twin_sql(b)) == 0;
	return strcmp(stored_text(a, &parts[0]), stored_text(b, &parts[1])) == 0 &&
		   equal(parts[0].relids, parts[1].relids) &&
		   equal(parts[0].expressions, parts[1].expressions);
}

static char *
choose_text(const BoundQuery *query, Rel *root)
{
	char *braced =
		is_set_of_rows(query, root) ? write_text(query, root, false, true) : NULL;
	bool bags = braced == NULL;
	char *plain = write_text(query, root, bags, false);
	const char *complaint;
	BoundQuery *reading = read_back(plain, &complaint);
	BoundQuery *meaning;

	if (bags)
		braced = write_text(query, root, true, true);
	meaning = checked_reading(query, braced);
	return reading && mean_the_same(reading, meaning) ? plain : braced;
}

char *
algebra_text(const BoundQuery *query)
{
	Rel *root = query->root;
	int level;
	char *text;

	if (query->written)
		refuse_in_algebra("a written machine");
	if (sorts_by_result(query))
		root = with_limit_last(root, query->order);
	level = fix_output_settings();
	text =
		choose_text(query, drop_distinct(with_filters_lifted(lower_to_algebra(root))));
	AtEOXact_GUC(true, level);
	return text;
}
