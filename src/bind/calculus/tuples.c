/*
 * tuples.c
 *	  Turns the tuple calculus into the domain calculus.
 *
 * A variable is a tuple variable if it is used as one.  It is replaced by a variable
 * for each attribute that matters, and "t in r" by an atom that has those and "_" for
 * the rest.  Where t is said to be in several relations, their columns correspond by
 * position and bear the first one's names, as in a union.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/lsyscache.h"

#include "bind/calculus/logic.h"

/* No more than a query can have of variables that are written. */
#define MAX_ATTRIBUTES MAX_OPERATORS

typedef struct Tuple
{
	Variable *variable;
	VariableKind kind; /* of its attributes */
	List *ranges;	   /* of Logic: the atoms that it is said to be in */
	List *attributes;  /* for each column a variable's number, or NO_VARIABLE */
} Tuple;

static Tuple *
tuple_at(const Calculus *calculus, int number)
{
	return variable_at(calculus, number)->tuple;
}

static int
atom_width(const Logic *atom)
{
	return list_length(atom->table.fields);
}

char *
variable_text(const Variable *variable)
{
	return is_attribute(variable)
			   ? psprintf("%s.%s", variable->name->text, variable->label)
			   : variable->label;
}

/* Of an attribute that nothing has given a value where one is needed. */
void
refuse_unsafe_tuple(const Calculus *calculus, const Variable *variable)
{
	const char *name = variable->name->text;

	ereport(ERROR, errcode(ERRCODE_INVALID_COLUMN_REFERENCE),
			errmsg("query is unsafe in its tuple variable \"%s\"", name),
			is_attribute(variable)
				? errdetail("Not in every case does it give %s a value before it is "
							"tested.",
							variable_text(variable))
				: errdetail("Nothing tells its attributes."),
			variable->quantifier
				? errhint("Give it a range, as in: exists %s in r (...), or forall %s "
						  "in r (...).",
						  name, name)
				: errhint("Add \"%s in r and\", or equate each attribute with a value, "
						  "outside any negation and on both sides of any \"or\".",
						  name),
			binder_errposition(calculus->binder, variable->name->location));
}

/* --------------------------------------------------- which variables are tuples */

/* What a variable's mentions say about it. */
typedef struct Evidence
{
	bool is_tuple;		   /* t in r, t.a or t.* */
	bool is_argument;	   /* r(x, y) */
	bool is_operand;	   /* x + 1 */
	bool is_in_wide;	   /* r(t), where r has not just one column */
	const Column *column;  /* r(t), where it has this one */
	bool names_attribute;  /* t[a], where a is no variable */
	const Mention *either; /* t[i] or t[1] */
} Evidence;

static void
weigh(Evidence *evidence, const Mention *use)
{
	switch (use->kind)
	{
		case MENTION_VALUE:
			evidence->is_operand = true;
			break;
		case MENTION_ARGUMENT:
			evidence->is_argument = true;
			break;
		case MENTION_RANGE:
			evidence->is_tuple |= use->atom->formula->kind == FORMULA_MEMBER;
			if (atom_width(use->atom) == 1)
				evidence->column = linitial(use->atom->table.rel->columns);
			else
				evidence->is_in_wide = true;
			break;
		case MENTION_HEAD:
			break;
		case MENTION_STAR:
		case MENTION_ATTRIBUTE:
			evidence->is_tuple = true;
			break;
		case MENTION_SUBSCRIPT:
			if (use->attribute.name && use->index == NO_VARIABLE)
				evidence->names_attribute = true;
			else
				evidence->either = use;
			break;
	}
}

/* t[i] after r(t), where r has one column, which takes subscripts. */
static bool
subscript_is_attribute(const Calculus *calculus, const Mention *use,
					   const Column *column)
{
	const Identifier *name = use->attribute.name;
	const char *tuple = variable_at(calculus, use->variable)->label;

	if (name == NULL || !name_matches(name, column->name, false))
		return false;
	if (variable_at(calculus, use->index)->mentions != NIL)
		ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
				errmsg("\"%s[%s]\" is ambiguous", tuple, name->text),
				errdetail("It could be an attribute of a tuple, or an element of a "
						  "value."),
				errhint("Write %s.%s for the attribute. For the element, rename the "
						"variable \"%s\".",
						tuple, name->text, name->text),
				binder_errposition(calculus->binder, use->location));
	return true;
}

static bool
is_tuple(const Calculus *calculus, const Variable *variable)
{
	Evidence evidence = {0};
	ListCell *lc;

	foreach(lc, variable->mentions)
		weigh(&evidence, lfirst(lc));
	if (evidence.is_tuple || evidence.is_argument)
		return evidence.is_tuple;
	if (evidence.names_attribute || (evidence.is_in_wide && !evidence.column))
		return true;
	if (evidence.either == NULL || evidence.is_operand)
		return false;
	return evidence.column == NULL ||
		   !OidIsValid(get_typsubscript(getBaseType(evidence.column->type), NULL)) ||
		   subscript_is_attribute(calculus, evidence.either, evidence.column);
}

/* -------------------------------------------------------------- attributes */

static int
add_attribute(Calculus *calculus, const Tuple *tuple, char *label)
{
	const Identifier *name = tuple->variable->name;
	int number = add_variable(calculus, tuple->kind, name, label);

	if (++calculus->nattributes > MAX_ATTRIBUTES)
		ereport(ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
				errmsg("query uses more than %d attributes of tuple variables",
					   MAX_ATTRIBUTES),
				binder_errposition(calculus->binder, name->location));
	variable_at(calculus, number)->quantifier = tuple->variable->quantifier;
	return number;
}

static int
attribute_at(Calculus *calculus, Tuple *tuple, int position)
{
	int *number = &lfirst_int(list_nth_cell(tuple->attributes, position));

	if (*number == NO_VARIABLE)
	{
		const Logic *first = linitial(tuple->ranges);

		*number = add_attribute(calculus, tuple,
								column_at(first->table.rel->columns, position)->name);
	}
	return *number;
}

static List *
all_attributes(Calculus *calculus, Tuple *tuple)
{
	for (int i = 0; i < list_length(tuple->attributes); i++)
		attribute_at(calculus, tuple, i);
	return tuple->attributes;
}

/*
 * A tuple that is in no relation has the attributes that are mentioned, in that order.
 */
static int
free_attribute(Calculus *calculus, Tuple *tuple, Reference reference)
{
	ListCell *lc;

	while (list_length(tuple->attributes) < reference.position)
		tuple->attributes = lappend_int(
			tuple->attributes,
			add_attribute(calculus, tuple,
						  psprintf("column%d", list_length(tuple->attributes) + 1)));
	if (reference.name == NULL)
		return list_nth_int(tuple->attributes, reference.position - 1);
	for (int exactly = 1; exactly >= 0; exactly--)
		foreach(lc, tuple->attributes)
			if (name_matches(reference.name,
							 variable_at(calculus, lfirst_int(lc))->label, exactly))
				return lfirst_int(lc);
	tuple->attributes = lappend_int(
		tuple->attributes, add_attribute(calculus, tuple, reference.name->text));
	return llast_int(tuple->attributes);
}

static int
find_attribute(Calculus *calculus, Tuple *tuple, Reference reference)
{
	if (tuple->ranges == NIL)
		return free_attribute(calculus, tuple, reference);
	return attribute_at(calculus, tuple,
						column_position(calculus, linitial(tuple->ranges), reference));
}

/* ------------------------------------------------------------------ ranges */

/* Does the formula hold only if the tuple is in one of its ranges? */
static bool
confines(const Logic *logic, const Tuple *tuple)
{
	bool needs_all = logic->kind == FORMULA_OR;
	ListCell *lc;

	check_stack_depth();
	if (logic->kind == FORMULA_ATOM)
		return list_member_ptr(tuple->ranges, logic);
	if (logic->kind == FORMULA_NOT || holds_for_none(logic))
		return false;
	foreach(lc, logic->parts)
		if (confines(lfirst(lc), tuple) != needs_all)
			return !needs_all;
	return needs_all;
}

/*
 * How many of the tuple's ranges the formula asks about at once, where 2 stands for
 * more.  Unless that is 1, it matters that each means the same row.
 */
static int
count_ranges(const Logic *logic, const Tuple *tuple)
{
	int count = 0;
	ListCell *lc;

	check_stack_depth();
	if (logic->kind == FORMULA_ATOM)
		return list_member_ptr(tuple->ranges, logic);
	foreach(lc, logic->parts)
	{
		int part = count_ranges(lfirst(lc), tuple);

		count = logic->kind == FORMULA_OR ? Max(count, part) : count + part;
	}
	return Min(logic->kind == FORMULA_COUNT ? 2 * count : count, 2);
}

static void
add_range(const Calculus *calculus, Tuple *tuple, Logic *atom)
{
	const Logic *first = tuple->ranges ? linitial(tuple->ranges) : atom;

	if (atom_width(atom) != atom_width(first))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("tuple variable \"%s\" is in relations with different numbers "
					   "of columns: %d and %d",
					   tuple->variable->label, atom_width(first), atom_width(atom)),
				errdetail("The first has %s, and this one has %s.",
						  column_listing(&first->table), column_listing(&atom->table)),
				binder_errposition(calculus->binder, atom->formula->location));
	atom->is_range = true;
	tuple->ranges = lappend(tuple->ranges, atom);
	while (list_length(tuple->attributes) < atom_width(atom))
		tuple->attributes = lappend_int(tuple->attributes, NO_VARIABLE);
}

/* A count is of whole rows. */
static void
make_tuple(Calculus *calculus, Variable *variable, const Logic *root)
{
	const Logic *quantifier = variable->quantifier;
	const Logic *scope = quantifier ? linitial(quantifier->parts) : root;
	Tuple *tuple = variable->tuple = palloc0(sizeof(Tuple));
	ListCell *lc;

	variable->kind = VARIABLE_TUPLE;
	tuple->variable = variable;
	foreach(lc, variable->mentions)
		if (((Mention *) lfirst(lc))->kind == MENTION_RANGE)
			add_range(calculus, tuple, ((Mention *) lfirst(lc))->atom);
	tuple->kind =
		tuple->ranges && confines(scope, tuple) ? VARIABLE_RANGED : VARIABLE_RESULT;
	if (tuple->kind == VARIABLE_RESULT || count_ranges(scope, tuple) > 1 ||
		(quantifier && quantifier->kind == FORMULA_COUNT))
		all_attributes(calculus, tuple);
}

/* Gives its arguments to each atom in which the variable stands alone. */
static void
fill_ranges(const Calculus *calculus, int number)
{
	const Variable *variable = variable_at(calculus, number);
	const List *numbers =
		variable->tuple ? variable->tuple->attributes : list_make1_int(number);
	ListCell *lc, *attribute;

	foreach(lc, variable->mentions)
	{
		const Mention *use = lfirst(lc);

		if (use->kind != MENTION_RANGE)
			continue;
		if (atom_width(use->atom) != list_length(numbers))
			refuse_arity(calculus, use->atom);
		foreach(attribute, numbers)
			use->atom->scalars =
				lappend(use->atom->scalars,
						lfirst_int(attribute) == NO_VARIABLE
							? NULL
							: scalar_of_variable(lfirst_int(attribute), use->location));
	}
}

/* ----------------------------------------------------------------- scalars */

static void
refuse_as_value(const Calculus *calculus, const Tuple *tuple, int location)
{
	const Logic *first = tuple->ranges ? linitial(tuple->ranges) : NULL;
	const char *name = tuple->variable->label;

	ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg("variable \"%s\" is used both as a tuple and as a value", name),
			first
				? errdetail("It stands for a row of \"%s\", which has the columns %s.",
							first->formula->relation->name->text,
							column_listing(&first->table))
				: errdetail("Elsewhere it has an attribute."),
			errhint("For a tuple, write an attribute here, as in %s.a. For a value, "
					"give each atom an argument for each column, and write a field as "
					"(%s).a.",
					name, name),
			binder_errposition(calculus->binder, location));
}

/* The variable that has the value.  A row of one column can stand for that. */
static int
mentioned_value(Calculus *calculus, const Mention *use)
{
	Tuple *tuple = tuple_at(calculus, use->variable);

	if (tuple == NULL)
		return use->variable;
	if (use->kind == MENTION_ATTRIBUTE || use->kind == MENTION_SUBSCRIPT)
		return find_attribute(calculus, tuple, use->attribute);
	if (tuple->ranges == NIL || list_length(tuple->attributes) != 1)
		refuse_as_value(calculus, tuple, use->location);
	return attribute_at(calculus, tuple, 0);
}

/* Makes the reference one to the variable's position among the scalar's. */
static void
point_at(Scalar *scalar, int number, Node *node)
{
	ColumnRef *ref = (ColumnRef *) node;

	scalar->variables = list_append_unique_int(scalar->variables, number);
	if (ref != NULL)
		*ref = *(ColumnRef *) position_reference(
			position_in(scalar->variables, number) + 1, ref->location);
}

/* The subscript of a tuple goes, and that of an array is a variable or a number. */
static void
settle_subscript(Calculus *calculus, Scalar *scalar, Mention *use)
{
	A_Indirection *whole = (A_Indirection *) use->node;
	Variable *index;

	if (tuple_at(calculus, use->variable))
		whole->indirection = list_delete_first(whole->indirection);
	else if (use->attribute.name != NULL)
	{
		if (use->index == NO_VARIABLE)
			refuse_undeclared(calculus, use->attribute.name);
		index = variable_at(calculus, use->index);
		index->mentions = lappend(index->mentions, use);
		point_at(scalar,
				 mentioned_value(calculus, &(Mention){MENTION_VALUE, use->index,
													  use->attribute.location}),
				 ((A_Indices *) linitial(whole->indirection))->uidx);
	}
}

static void
settle_scalar(Calculus *calculus, Scalar *scalar)
{
	ListCell *lc;

	foreach(lc, scalar->mentions)
	{
		Mention *use = lfirst(lc);
		A_Indirection *whole =
			use->kind == MENTION_SUBSCRIPT ? (A_Indirection *) use->node : NULL;
		int number = mentioned_value(calculus, use);

		CHECK_FOR_INTERRUPTS();
		point_at(scalar, number, whole ? whole->arg : use->node);
		if (whole)
			settle_subscript(calculus, scalar, use);

		/* Even a lone variable must be analysed as a condition, to be Boolean. */
		if (use->node == scalar->raw && (whole == NULL || whole->indirection == NIL) &&
			scalar->place != PLACE_CONDITION)
			scalar->variable = number;
	}
}

/* ------------------------------------------------------------ whole tuples */

/* The tuple that the scalar consists of, or NULL. */
static Tuple *
whole_tuple(const Calculus *calculus, const Scalar *scalar)
{
	const Mention *use = scalar->mentions ? linitial(scalar->mentions) : NULL;

	if (use == NULL || use->node != scalar->raw || use->kind == MENTION_ATTRIBUTE ||
		use->kind == MENTION_SUBSCRIPT)
		return NULL;
	return tuple_at(calculus, use->variable);
}

static bool
compares_tuples(const Calculus *calculus, const Logic *logic)
{
	return (is_equation(logic) || strcmp(logic->operator, "<>") == 0) &&
		   whole_tuple(calculus, scalar_at(logic, 0)) &&
		   whole_tuple(calculus, scalar_at(logic, 1));
}

/* s = t says that they are the same row, NULLs included. */
static void
expand_comparison(Calculus *calculus, Logic *logic)
{
	const Formula *formula = logic->formula;
	List *left = all_attributes(calculus, whole_tuple(calculus, scalar_at(logic, 0)));
	List *right = all_attributes(calculus, whole_tuple(calculus, scalar_at(logic, 1)));
	Logic *all = make_logic(FORMULA_AND, formula, NIL);
	ListCell *a, *b;

	if (list_length(left) != list_length(right))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("cannot compare tuples of %d and %d attributes",
					   list_length(left), list_length(right)),
				binder_errposition(calculus->binder, formula->location));
	forboth(a, left, b, right)
	{
		Logic *same = make_equation(
			calculus, formula, scalar_of_variable(lfirst_int(a), formula->location),
			scalar_of_variable(lfirst_int(b), formula->location));

		same->nulls_match = same->compares_rows = true;
		all->parts = lappend(all->parts, same);
	}
	*logic =
		is_equation(logic) ? *all : *make_logic(FORMULA_NOT, formula, list_make1(all));
}

/* A name suits a tuple of one column only. */
static List *
expand_item(Calculus *calculus, Scalar *item)
{
	Tuple *tuple = whole_tuple(calculus, item);
	List *items = NIL;
	ListCell *lc;

	if (tuple == NULL)
		return list_make1(item);
	if (tuple->ranges == NIL && tuple->attributes == NIL)
		refuse_unsafe_tuple(calculus, tuple->variable);
	if (item->name && list_length(tuple->attributes) != 1)
		refuse_as_value(calculus, tuple, item->location);
	foreach(lc, all_attributes(calculus, tuple))
	{
		items = lappend(items, scalar_of_variable(lfirst_int(lc), item->location));
		((Scalar *) llast(items))->name = item->name;
	}
	return items;
}

/* These come last, when even a tuple that is in no relation has all its attributes. */
static void
expand_whole_tuples(Calculus *calculus, const List *comparisons)
{
	List *head = NIL;
	ListCell *lc;

	foreach(lc, comparisons)
		expand_comparison(calculus, lfirst(lc));
	foreach(lc, calculus->head)
		head = list_concat(head, expand_item(calculus, lfirst(lc)));
	calculus->head = head;
}

/* Takes the comparisons of whole tuples from the others, and returns them. */
static List *
settle_scalars(Calculus *calculus)
{
	List *comparisons = NIL;
	List *wholes = NIL;
	ListCell *lc;

	foreach(lc, calculus->head)
		if (whole_tuple(calculus, lfirst(lc)))
			wholes = lappend(wholes, lfirst(lc));
	foreach(lc, calculus->comparisons)
	{
		if (!compares_tuples(calculus, lfirst(lc)))
			continue;
		comparisons = lappend(comparisons, lfirst(lc));
		wholes = list_concat(wholes, ((Logic *) lfirst(lc))->scalars);
		calculus->comparisons = foreach_delete_current(calculus->comparisons, lc);
	}
	foreach(lc, calculus->scalars)
		if (!list_member_ptr(wholes, lfirst(lc)))
			settle_scalar(calculus, lfirst(lc));
	return comparisons;
}

void
expand_tuples(Calculus *calculus, Logic *root)
{
	int nwritten = list_length(calculus->variables);

	for (int i = 0; i < nwritten && !calculus->binder->lexer->in_datalog; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (is_tuple(calculus, variable_at(calculus, i)))
			make_tuple(calculus, variable_at(calculus, i), root);
	}
	expand_whole_tuples(calculus, settle_scalars(calculus));
	for (int i = 0; i < nwritten; i++)
	{
		Variable *variable = variable_at(calculus, i);

		fill_ranges(calculus, i);
		if (variable->mentions == NIL && variable->quantifier == NULL)
			variable->kind = VARIABLE_UNUSED;
	}
}
