/*
 * scope.c
 *	  Which column a reference means, or why it means none.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "catalog/pg_collation.h"
#include "common/string.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/formatting.h"
#include "utils/hsearch.h"

#include "bind/natural.h"
#include "rel/equated.h"
#include "syntax/suggest.h"

/* An error lists no more columns than this. */
#define MAX_LISTED 40

/* Each has a position, which must fit an AttrNumber. */
#define MAX_AGGREGATES 10000

Field *
make_field(List *qualifiers, bool anonymous)
{
	Field *field = palloc(sizeof(Field));

	*field = (Field){qualifiers, anonymous};
	return field;
}

Operand
named_columns(List *columns)
{
	Operand operand = {make_values(columns, NIL)};

	for (int i = 0; i < list_length(columns); i++)
		operand.fields = lappend(operand.fields, make_field(NIL, false));
	return operand;
}

Field *
field_at(const Operand *operand, int position)
{
	return list_nth(operand->fields, position);
}

static void
limit_width(Binder *binder, int ncolumns, int limit, int location)
{
	if (ncolumns > limit)
		ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
				errmsg("a relation can have at most %d columns", limit),
				binder_errposition(binder, location));
}

/* A stored text spells a natural join with all columns of both sides, hidden or not. */
void
check_width(Binder *binder, int ncolumns, int location)
{
	limit_width(binder, ncolumns,
				binder->lexer->stored ? 2 * (MaxHeapAttributeNumber + MAX_HIDDEN)
									  : MaxHeapAttributeNumber,
				location);
}

void
check_result_width(Binder *binder, int ncolumns, int location)
{
	limit_width(binder, ncolumns, MaxHeapAttributeNumber, location);
}

void
check_aggregates(Binder *binder, int naggregates, int location)
{
	if (naggregates > MAX_AGGREGATES)
		ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
				errmsg("a grouping can have at most %d aggregates", MAX_AGGREGATES),
				binder_errposition(binder, location));
}

/* The qualifier may be NULL.  It never reaches a hidden column. */
List *
requalified(const List *fields, const char *qualifier, bool keep_old)
{
	List *changed = NIL;
	const Field *before = NULL;
	List *qualifiers = NIL;
	ListCell *lc;

	foreach(lc, fields)
	{
		const Field *field = lfirst(lc);
		Field *copy = memcpy(palloc(sizeof(Field)), field, sizeof(Field));

		/* Neighbours mostly have the same list, which grows with each assignment. */
		if (before == NULL || before->qualifiers != field->qualifiers ||
			before->hidden != field->hidden)
		{
			qualifiers = keep_old ? field->qualifiers : NIL;
			if (qualifier && !field->hidden)
				qualifiers = lcons(pstrdup(qualifier), list_copy(qualifiers));
		}
		copy->qualifiers = qualifiers;
		changed = lappend(changed, copy);
		before = field;
	}
	return changed;
}

static bool
is_among(const char *qualifier, const List *qualifiers)
{
	ListCell *lc;

	foreach(lc, qualifiers)
		if (strcmp(qualifier, lfirst(lc)) == 0)
			return true;
	return false;
}

List *
qualifiers_except(const List *qualifiers, const List *others)
{
	List *rest = NIL;
	ListCell *lc;

	foreach(lc, qualifiers)
	{
		CHECK_FOR_INTERRUPTS();
		if (!is_among(lfirst(lc), others))
			rest = lappend(rest, lfirst(lc));
	}
	return rest;
}

static char *
folded(const char *name)
{
	return str_tolower(name, strlen(name), DEFAULT_COLLATION_OID);
}

static bool
fold_alike(const char *a, const char *b)
{
	char *first = folded(a);
	char *second = folded(b);
	bool alike = strcmp(first, second) == 0;

	pfree(first);
	pfree(second);
	return alike;
}

bool
name_matches(const Identifier *name, const char *stored, bool exactly)
{
	if (exactly || name->quoted)
		return strcmp(name->text, stored) == 0;
	if (pg_strcasecmp(name->text, stored) == 0)
		return true;
	return !pg_is_ascii(name->text) && fold_alike(name->text, stored);
}

/* ----------------------------------------- the names that follow a qualifier */

#define ANY_NAME "*"

static bool
search_name(HTAB *names, const char *name, HASHACTION action)
{
	char *key = pnstrdup(name, pg_mbcliplen(name, (int) strlen(name), NAMEDATALEN - 1));

	return hash_search(names, folded(asc_tolower(key, strlen(key))), action, NULL) !=
		   NULL;
}

/* The token after the dot of a qualified reference, if this is that dot. */
static const char *
name_after_dot(const List *tokens, int i)
{
	const Token *next = list_nth(tokens, i + 1);

	if (!token_is(list_nth(tokens, i), "."))
		return NULL;
	return token_is_name(next) ? next->text : token_in(next, "* [") ? ANY_NAME : NULL;
}

/* The name that an arrow gives, if this token and the next are the two. */
static const char *
name_at_arrow(const List *tokens, int i)
{
	const Token *token = list_nth(tokens, i);
	const Token *next = list_nth(tokens, i + 1);

	return token_in(token, "-> as") ? next->text
		   : token_in(next, "<- /") ? token->text
									: NULL;
}

/* If one of them is given by an arrow, it may once have been any other name. */
static HTAB *
find_qualified_names(const List *tokens)
{
	HASHCTL control = {
		.keysize = NAMEDATALEN, .entrysize = NAMEDATALEN, .hcxt = CurrentMemoryContext};
	HTAB *names = hash_create("dsquery qualified names", 16, &control,
							  HASH_ELEM | HASH_STRINGS | HASH_CONTEXT);
	const char *name;

	for (int i = 0; i < list_length(tokens) - 1; i++)
		if ((name = name_after_dot(tokens, i)) != NULL)
			search_name(names, name, HASH_ENTER);
	for (int i = 0; i < list_length(tokens) - 1; i++)
		if ((name = name_at_arrow(tokens, i)) != NULL &&
			search_name(names, name, HASH_FIND))
			search_name(names, ANY_NAME, HASH_ENTER);
	return names;
}

bool
may_be_qualified(Binder *binder, const char *name)
{
	if (binder->qualified == NULL)
		binder->qualified = find_qualified_names(binder->lexer->tokens);
	return search_name(binder->qualified, ANY_NAME, HASH_FIND) ||
		   search_name(binder->qualified, name, HASH_FIND);
}

/* -------------------------------------------------------------- references */

static bool
has_qualifier(const Field *field, const Identifier *qualifier, bool exactly)
{
	ListCell *lc;

	foreach(lc, field->qualifiers)
		if (name_matches(qualifier, lfirst(lc), exactly))
			return true;
	return false;
}

/*
 * The positions that bear the qualifier; all visible ones, if that is NULL.  A hidden
 * column that bears it takes its host's place.
 */
static List *
qualified_by(const Operand *input, const Identifier *qualifier)
{
	List *found = NIL;

	CHECK_FOR_INTERRUPTS();
	if (qualifier == NULL)
		return visible_positions(input);
	for (int exactly = 1; exactly >= 0 && found == NIL; exactly--)
		for (int i = 0; i < list_length(input->fields); i++)
		{
			if (!has_qualifier(field_at(input, i), qualifier, exactly))
				continue;
			if (found != NIL && llast_int(found) == host_of(input, i))
				found = list_delete_last(found);
			found = lappend_int(found, i);
		}
	return found;
}

/* Those of the positions that are in the place of the nth visible column. */
static List *
numbered(const Operand *input, const List *positions, int n)
{
	List *visible = visible_positions(input);
	int host = n <= list_length(visible) ? list_nth_int(visible, n - 1) : -1;
	List *found = NIL;
	ListCell *lc;

	foreach(lc, positions)
		if (host_of(input, lfirst_int(lc)) == host)
			found = lappend_int(found, lfirst_int(lc));
	list_free(visible);
	return found;
}

static List *
named(const Operand *input, const List *positions, const Identifier *name, bool exactly)
{
	List *found = NIL;
	ListCell *lc;

	foreach(lc, positions)
		if (name_matches(name, column_at(input->rel->columns, lfirst_int(lc))->name,
						 exactly))
			found = lappend_int(found, lfirst_int(lc));
	return found;
}

char *
column_label(const Operand *operand, int position)
{
	const List *qualifiers = field_at(operand, position)->qualifiers;
	char *name = column_at(operand->rel->columns, position)->name;

	return qualifiers ? psprintf("%s.%s", (char *) linitial(qualifiers), name) : name;
}

char *
column_listing(const Operand *operand)
{
	List *visible = visible_positions(operand);
	int count = list_length(visible);
	StringInfoData text;

	initStringInfo(&text);
	for (int i = 0; i < Min(count, MAX_LISTED); i++)
		appendStringInfo(&text, "%s%s", i > 0 ? ", " : "",
						 column_label(operand, list_nth_int(visible, i)));
	return psprintf("(%s%s)", text.data, count > MAX_LISTED ? ", ..." : "");
}

static char *
reference_text(Reference reference)
{
	char *last = reference.name			  ? reference.name->text
				 : reference.position > 0 ? psprintf("[%d]", reference.position)
										  : "*";

	return reference.qualifier ? psprintf("%s.%s", reference.qualifier->text, last)
							   : last;
}

/* Does a prefix operator below hide the relation that the user had in mind? */
static bool
lacks_parentheses(const Lexer *lexer, int location)
{
	ListCell *lc;

	foreach(lc, lexer->tokens)
	{
		const Token *token = lfirst(lc);

		if (token->location > location &&
			token_in(token, "\\bowtie \\join join \\times \\cross x \\leftouterjoin "
							"\\rightouterjoin \\fullouterjoin \\rtimes"))
			return true;
	}
	return false;
}

static int
errhint_column(Binder *binder, const Operand *input, Reference reference)
{
	List *names = NIL;
	const char *nearest = NULL;
	const char *advice = NULL;
	ListCell *lc;

	foreach(lc, input->rel->columns)
		names = lappend(names, ((Column *) lfirst(lc))->name);
	if (reference.name)
		nearest = nearest_name(reference.name->text, names);
	if (reference.name && reference.name->quoted && !reference.qualifier && !nearest)
		return errhint("Double quotes make a name. Strings take single quotes: '%s'.",
					   reference.name->text);
	if (input->rel->kind != REL_JOIN &&
		lacks_parentheses(binder->lexer, reference.location))
		advice = "A prefix operator takes only the next operand. Put parentheses "
				 "around a join that it should apply to.";
	if (nearest && strcmp(nearest, reference.name->text) != 0)
		return errhint("Perhaps you meant \"%s\".%s%s", nearest,
					   reference.name->quoted ? " Strings take single quotes." : "",
					   advice ? psprintf(" %s", advice) : "");
	return advice ? errhint("%s", advice) : 0;
}

static void
refuse_unknown(Binder *binder, const Operand *input, Reference reference)
{
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("column \"%s\" does not exist", reference_text(reference)),
			errdetail("The input has the columns %s.", column_listing(input)),
			errhint_column(binder, input, reference),
			binder_errposition(binder, reference.location));
}

static void
refuse_ambiguous(Binder *binder, const Operand *input, Reference reference,
				 const List *found)
{
	bool exactly = !reference.name || named(input, found, reference.name, true) != NIL;
	char *first = column_label(input, linitial_int(found));
	char *second = column_label(input, lsecond_int(found));
	bool alike = strcmp(first, second) == 0;

	ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
			errmsg("column reference \"%s\" is ambiguous", reference_text(reference)),
			alike ? errdetail("%s occurs twice in the input.", first)
			: exactly
				? errdetail("It could be %s or %s.", first, second)
				: errdetail("It matches no column exactly, and both %s and %s when "
							"letter case is ignored.",
							first, second),
			alike ? errhint("Rename one side with rho or \\rename to tell them apart.")
				  : errhint("Write one of those names."),
			binder_errposition(binder, reference.location));
}

/* The usual case, which a wide projection meets for each of its columns. */
static List *
visible_and_named(const Operand *input, const char *name)
{
	List *found = NIL;

	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < list_length(input->fields); i++)
		if (strcmp(name, column_at(input->rel->columns, i)->name) == 0 &&
			!field_at(input, i)->hidden)
			found = lappend_int(found, i);
	return found;
}

/* The positions that a reference could mean. */
List *
find_columns(const Operand *input, Reference reference)
{
	List *positions;
	List *found;

	if (reference.name && !reference.qualifier &&
		(found = visible_and_named(input, reference.name->text)) != NIL)
		return found;
	positions = qualified_by(input, reference.qualifier);
	found = reference.name ? named(input, positions, reference.name, true)
						   : numbered(input, positions, reference.position);
	if (found == NIL && reference.name)
		found = named(input, positions, reference.name, false);
	list_free(positions);
	return found;
}

static void
refuse_correlated(Binder *binder, Reference reference)
{
	ListCell *lc;

	foreach(lc, reference.name ? binder->enclosing : NIL)
		if (find_columns(lfirst(lc), reference) != NIL)
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("a subquery cannot refer to the outer column \"%s\"",
						   reference_text(reference)),
					errhint("Use a semijoin or an antijoin, whose condition sees both "
							"relations, as in: r left semi join r.a = s.a s."),
					binder_errposition(binder, reference.location));
}

/* The "_" of \pi_id is part of the name if the input has a column _id. */
static List *
find_lowered(Binder *binder, const Operand *input, Reference reference)
{
	Identifier **first = reference.qualifier ? &reference.qualifier : &reference.name;

	if (*first == NULL || reference.location <= 0 || binder->lexer->stored ||
		binder->lexer->source[reference.location - 1] != '_')
		return NIL;
	*first = with_underscore(*first);
	return find_columns(input, reference);
}

/* At least one. */
static List *
candidates(Binder *binder, const Operand *input, Reference reference)
{
	List *found = find_lowered(binder, input, reference);

	if (found == NIL)
		found = find_columns(input, reference);
	if (found == NIL)
	{
		refuse_correlated(binder, reference);
		refuse_unknown(binder, input, reference);
	}
	return found;
}

/* For a column's value, so any will do of several that have been equated. */
int
resolve_column(Binder *binder, const Operand *input, Reference reference)
{
	List *found = candidates(binder, input, reference);

	if (list_length(found) > 1 &&
		!columns_are_equated(&binder->equated, input->rel, found))
		refuse_ambiguous(binder, input, reference, found);
	return linitial_int(found);
}

/* For the column itself. */
int
resolve_only_column(Binder *binder, const Operand *input, Reference reference)
{
	List *found = candidates(binder, input, reference);

	if (list_length(found) > 1)
		refuse_ambiguous(binder, input, reference, found);
	return linitial_int(found);
}

List *
resolve_star(Binder *binder, const Operand *input, Reference reference)
{
	List *positions = qualified_by(input, reference.qualifier);

	if (positions == NIL && reference.qualifier)
		refuse_unknown(binder, input, reference);
	return positions;
}
