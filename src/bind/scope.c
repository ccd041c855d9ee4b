/*
 * scope.c
 *	  Which column a reference means, or why it means none.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "common/string.h"
#include "utils/formatting.h"

#include "bind/binder.h"
#include "syntax/suggest.h"

/* An error lists no more columns than this. */
#define MAX_LISTED 40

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
	Operand operand = {make_rel(REL_VALUES, NULL, NULL, columns)};

	for (int i = 0; i < list_length(columns); i++)
		operand.fields = lappend(operand.fields, make_field(NIL, false));
	return operand;
}

Field *
field_at(const Operand *operand, int position)
{
	return list_nth(operand->fields, position);
}

/* The qualifier may be NULL. */
List *
requalified(const List *fields, const char *qualifier, bool keep_old)
{
	List *changed = NIL;
	ListCell *lc;

	foreach(lc, fields)
	{
		const Field *field = lfirst(lc);
		List *qualifiers = keep_old ? list_copy(field->qualifiers) : NIL;

		if (qualifier)
			qualifiers = lcons(pstrdup(qualifier), qualifiers);
		changed = lappend(changed, make_field(qualifiers, field->anonymous));
	}
	return changed;
}

static char *
folded(const char *name)
{
	return str_tolower(name, strlen(name), DEFAULT_COLLATION_OID);
}

bool
name_matches(const Identifier *name, const char *stored, bool exactly)
{
	if (exactly || name->quoted)
		return strcmp(name->text, stored) == 0;
	if (pg_strcasecmp(name->text, stored) == 0)
		return true;
	return !pg_is_ascii(name->text) && strcmp(folded(name->text), folded(stored)) == 0;
}

static bool
has_qualifier(const Field *field, const Identifier *qualifier, bool exactly)
{
	ListCell *lc;

	foreach(lc, field->qualifiers)
		if (name_matches(qualifier, lfirst(lc), exactly))
			return true;
	return false;
}

/* The positions that bear the qualifier; all, if that is NULL. */
static List *
qualified_by(const Operand *input, const Identifier *qualifier)
{
	List *found = NIL;

	for (int exactly = 1; exactly >= 0 && found == NIL; exactly--)
		for (int i = 0; i < list_length(input->fields); i++)
			if (!qualifier || has_qualifier(field_at(input, i), qualifier, exactly))
				found = lappend_int(found, i);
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
	int count = list_length(operand->fields);
	StringInfoData text;

	initStringInfo(&text);
	for (int i = 0; i < Min(count, MAX_LISTED); i++)
		appendStringInfo(&text, "%s%s", i > 0 ? ", " : "", column_label(operand, i));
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
				 const List *found, bool exactly)
{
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

int
resolve_column(Binder *binder, const Operand *input, Reference reference)
{
	List *positions = qualified_by(input, reference.qualifier);
	List *found = NIL;
	bool exactly = true;

	if (reference.name)
	{
		found = named(input, positions, reference.name, true);
		exactly = found != NIL;
		if (!exactly)
			found = named(input, positions, reference.name, false);
	}
	else if (list_member_int(positions, reference.position - 1))
		found = list_make1_int(reference.position - 1);
	if (found == NIL)
		refuse_unknown(binder, input, reference);
	if (list_length(found) > 1)
		refuse_ambiguous(binder, input, reference, found, exactly);
	list_free(positions);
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
