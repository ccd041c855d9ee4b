/*
 * steps.c
 *	  Notes each operator of the algebra as it is bound, for those who want to see them.
 *
 * Binder.steps is a stack, so that an operator's inputs are what was bound since it
 * began.  That does not hold for a name, whose assignment may have been bound before,
 * or in a recursion several times.  Names are resolved at the end, to the last binding.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "bind/natural.h"
#include "bind/views.h"

/* No format shows more of a label. */
#define ENOUGH_BYTES 500

typedef struct Note
{
	Step step;
	int location;
	const View *view; /* if it is the name of one */
	bool is_resolved;
} Note;

static char *
label_of(const Binder *binder, const Algebra *algebra)
{
	const Lexer *lexer = binder->lexer;
	StringInfo label = makeStringInfo();
	int depth = 0;

	if (algebra->kind == ALGEBRA_NAME)
		return quote_qualified_identifier(
			algebra->schema ? algebra->schema->text : NULL, algebra->name->text);
	if (algebra->first_token == algebra->end_token)
		return pstrdup(algebra->left ? algebra->spelling : "inline relation");
	for (int i = algebra->first_token;
		 i < algebra->end_token && label->len < ENOUGH_BYTES; i++)
	{
		const Token *token = list_nth(lexer->tokens, i);

		if (label->len > 0 &&
			((Token *) list_nth(lexer->tokens, i - 1))->end < token->location)
			appendStringInfoChar(label, ' ');
		appendStringInfoString(label, token_spelling(lexer, token));
		depth += token_is(token, "(") - token_is(token, ")");
	}

	/* Where the operand is the last argument: rho(S, R). */
	if (depth > 0)
		appendStringInfoString(label, ", ...)");
	return label->data;
}

/* With a qualifier only where the name would not do. */
static List *
headings_of(const Operand *operand)
{
	const List *columns = operand->rel->columns;
	List *headings = NIL;

	for (int i = 0; i < list_length(columns); i++)
	{
		char *name = column_at(columns, i)->name;
		int namesakes = 0;

		for (int j = 0; j < list_length(columns); j++)
			namesakes += strcmp(column_at(columns, j)->name, name) == 0;
		headings = lappend(headings, namesakes > 1 ? column_label(operand, i) : name);
	}
	return headings;
}

static void
describe_operand(Binder *binder, Operand operand, Step *step)
{
	ListCell *lc;

	/* An order by a hidden column is not promised. */
	foreach(lc, operand.order)
		if (field_at(&operand, ((SortKey *) lfirst(lc))->column)->hidden)
			operand.order = NIL;
	operand = drop_hidden(binder, operand, false);
	step->rel = operand.rel;
	step->order = operand.order;
	step->headings = headings_of(&operand);
}

/* height is that of the stack when the binding of this operator began. */
void
note_step(Binder *binder, const Algebra *algebra, Operand result, int height)
{
	Note *note = palloc0(sizeof(Note));

	note->location = algebra->location;
	note->view = view_named(binder, algebra);
	note->step.label = label_of(binder, algebra);
	note->step.inputs = algebra->left ? list_copy_tail(binder->steps, height) : NIL;
	note->step.noperands = (algebra->left != NULL) + (algebra->right != NULL);
	describe_operand(binder, result, &note->step);
	binder->steps = lappend(list_truncate(binder->steps, height), note);
	binder->all_steps = lappend(binder->all_steps, note);
}

/* ------------------------------------------------------------------- names */

static Step *resolve(Binder *binder, Note *note);

static Note *
last_note_of(const Binder *binder, const Algebra *term)
{
	for (int i = list_length(binder->all_steps) - 1;; i--)
	{
		Note *note = list_nth(binder->all_steps, i);

		if (note->location == term->location)
			return note;
	}
}

/* The first use of a loop's name stands for the loop, and the others lead to that. */
static Step *
resolve_loop(Binder *binder, Note *use)
{
	const Statement *definition = use->view->definition;
	Step *step = &use->step;
	ListCell *lc;

	foreach(lc, binder->all_steps)
	{
		Note *other = lfirst(lc);

		if (other->view == use->view && other->is_resolved)
			return rel_varies(step->rel) ? step : &other->step;
	}
	use->is_resolved = true;
	describe_operand(binder, use->view->bound, step);
	step->name = definition->name->text;
	step->label = definition->step ? "iterate" : "recursive";
	step->inputs = list_make1(resolve(binder, last_note_of(binder, definition->term)));
	if (definition->step)
		step->inputs = lappend(step->inputs,
							   resolve(binder, last_note_of(binder, definition->step)));
	step->noperands = list_length(step->inputs);
	return step;
}

static Step *
resolve(Binder *binder, Note *note)
{
	const Statement *definition = note->view ? note->view->definition : NULL;
	Step *step = &note->step;
	ListCell *lc;

	check_stack_depth();
	if (note->is_resolved)
		return step;
	if (definition && definition->kind != STATEMENT_PLAIN)
		return resolve_loop(binder, note);
	if (definition)
	{
		step = resolve(binder, last_note_of(binder, definition->term));
		step->name = step->name ? step->name : definition->name->text;
		return step;
	}
	note->is_resolved = true;
	foreach(lc, step->inputs)
		lfirst(lc) = resolve(binder, lfirst(lc));
	return step;
}

/* NULL unless the query is in the algebra. */
Step *
finish_steps(Binder *binder, const BoundQuery *query)
{
	Step *root;

	if (binder->steps == NIL || binder->lexer->in_datalog)
		return NULL;
	root = resolve(binder, llast(binder->steps));
	root->rel = query->root;
	return root;
}
