/*
 * logic.c
 *	  Finds the variable, relation or column that each name in a formula means.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "bind/calculus/logic.h"
#include "syntax/suggest.h"

/*
 * With one for each attribute of tuples that are compared, and each computed argument.
 */
#define MAX_COMPARISONS 10000

typedef struct Scope
{
	Calculus *calculus;
	List *variables; /* their numbers, the innermost first */
	bool declares;	 /* in the head: is an unknown name a new free variable? */
	Scalar *scalar;	 /* the one being searched */
} Scope;

static Logic *resolve(Scope *scope, const Formula *formula);

/* --------------------------------------------------------------- variables */

int
add_variable(Calculus *calculus, VariableKind kind, const Identifier *name, char *label)
{
	Variable *variable = palloc(sizeof(Variable));

	*variable = (Variable){kind, name, label};
	calculus->variables = lappend(calculus->variables, variable);
	return list_length(calculus->variables) - 1;
}

static int
find_variable(const Scope *scope, const Identifier *name, bool exactly)
{
	ListCell *lc;

	CHECK_FOR_INTERRUPTS();
	foreach(lc, scope->variables)
		if (name_matches(name, variable_at(scope->calculus, lfirst_int(lc))->label,
						 exactly))
			return lfirst_int(lc);
	return NO_VARIABLE;
}

static int
declare(Scope *scope, const Identifier *name)
{
	int number = add_variable(scope->calculus, VARIABLE_DOMAIN, name, name->text);

	if (scope->declares && number >= MAX_OPERATORS)
		ereport(ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
				errmsg("query has more than %d free variables", MAX_OPERATORS),
				binder_errposition(scope->calculus->binder, name->location));
	scope->variables = lappend_int(scope->variables, number);
	return number;
}

static List *
declare_all(Calculus *calculus, const List *names)
{
	Scope scope = {calculus};
	ListCell *lc;

	foreach(lc, names)
	{
		const Identifier *name = lfirst(lc);

		if (find_variable(&scope, name, true) != NO_VARIABLE)
			ereport(ERROR, errcode(ERRCODE_DUPLICATE_ALIAS),
					errmsg("variable \"%s\" is listed twice", name->text),
					binder_errposition(calculus->binder, name->location));
		declare(&scope, name);
	}
	return scope.variables;
}

/* Or NO_VARIABLE. */
static int
look_up(Scope *scope, const Identifier *name)
{
	int number = find_variable(scope, name, true);

	if (number == NO_VARIABLE)
		number = find_variable(scope, name, false);
	return number == NO_VARIABLE && scope->declares ? declare(scope, name) : number;
}

/* The last variable that is in a relation with a column of this name, or NULL. */
static const Variable *
find_owner(const Calculus *calculus, const Identifier *name)
{
	Reference reference = {.name = (Identifier *) name};
	const Variable *owner = NULL;
	ListCell *variable, *lc;

	foreach(variable, calculus->variables)
		foreach(lc, ((Variable *) lfirst(variable))->mentions)
		{
			const Logic *atom = ((Mention *) lfirst(lc))->atom;

			if (atom && list_length(atom->table.fields) > 1 &&
				find_columns(&atom->table, reference) != NIL)
				owner = lfirst(variable);
		}
	return owner;
}

void
refuse_undeclared(const Calculus *calculus, const Identifier *name)
{
	const Variable *owner = find_owner(calculus, name);

	ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("variable \"%s\" is neither quantified nor in the head", name->text),
			owner ? errhint("Perhaps you meant %s.%s.", owner->label, name->text)
				  : errhint("List it before the bar, or write exists %s (...). A "
							"quantifier reaches only as far as the parentheses after "
							"it. Strings take single quotes.",
							name->text),
			binder_errposition(calculus->binder, name->location));
}

static void
refuse_anonymous(const Calculus *calculus, int location)
{
	ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
			errmsg("\"_\" can stand only in a relation's column"),
			binder_errposition(calculus->binder, location));
}

static Mention *
mention(Scope *scope, MentionKind kind, const Identifier *name, Node *node)
{
	Mention *use = palloc(sizeof(Mention));
	Variable *variable;

	if (!name->quoted && strcmp(name->text, "_") == 0)
		refuse_anonymous(scope->calculus, name->location);
	*use = (Mention){kind, look_up(scope, name), name->location, node};
	if (use->variable == NO_VARIABLE)
		refuse_undeclared(scope->calculus, name);
	variable = variable_at(scope->calculus, use->variable);
	variable->mentions = lappend(variable->mentions, use);
	if (kind != MENTION_RANGE)
		scope->scalar->mentions = lappend(scope->scalar->mentions, use);
	return use;
}

/* ----------------------------------------------------------------- scalars */

static void
mention_reference(Scope *scope, Node *node)
{
	Reference reference = column_reference((ColumnRef *) node);
	const Identifier *tuple = reference.qualifier;

	reference.qualifier = NULL;
	if (tuple)
		mention(scope, MENTION_ATTRIBUTE, tuple, node)->attribute = reference;
	else if (reference.name)
		mention(scope, MENTION_VALUE, reference.name, node);
	else
		ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("a position needs a tuple variable, as in t[%d]",
					   reference.position),
				binder_errposition(scope->calculus->binder, reference.location));
}

/* Does it begin as t[a] or t[1]?  If so, sets the attribute that it could be. */
static bool
is_subscripted(const Node *node, Reference *attribute)
{
	const A_Indirection *whole = (const A_Indirection *) node;
	const A_Indices *first;
	const A_Const *number;

	if (!IsA(node, A_Indirection) || !bare_name(whole->arg))
		return false;
	first = linitial(whole->indirection);
	if (!IsA(first, A_Indices) || first->is_slice)
		return false;
	number = (const A_Const *) first->uidx;
	*attribute = (Reference){.name = bare_name(first->uidx),
							 .location = exprLocation(first->uidx)};
	if (IsA(number, A_Const) && !number->isnull && IsA(&number->val, Integer))
		attribute->position = number->val.ival.ival;
	return attribute->name != NULL || attribute->position > 0;
}

static bool
find_mentions(Node *node, Scope *scope)
{
	const A_Indirection *whole = (const A_Indirection *) node;
	Reference attribute;
	Mention *use;

	if (node == NULL || IsA(node, TypeName))
		return false;
	if (IsA(node, ColumnRef))
		return mention_reference(scope, node), false;
	if (!is_subscripted(node, &attribute))
		return raw_expression_tree_walker(node, find_mentions, scope);
	use = mention(scope, MENTION_SUBSCRIPT, bare_name(whole->arg), node);
	use->attribute = attribute;
	use->index = attribute.name ? look_up(scope, attribute.name) : NO_VARIABLE;
	return find_mentions((Node *) list_copy_tail(whole->indirection, 1), scope);
}

/* A rule is bound more than once, so its own tree must stay as it is. */
static Scalar *
resolve_scalar(Scope *scope, const Node *raw, Place place, int location)
{
	Scalar *scalar = scope->scalar = palloc(sizeof(Scalar));

	*scalar =
		(Scalar){copyObject((Node *) raw), location, place, .variable = NO_VARIABLE};
	find_mentions(scalar->raw, scope);
	scope->calculus->scalars = lappend(scope->calculus->scalars, scalar);
	return scalar;
}

/* NULL for "_".  A variable by itself is a mention of that kind. */
static Scalar *
resolve_argument(Scope *scope, const Argument *argument, MentionKind kind)
{
	Scalar *scalar;

	if (argument->variable == NULL && argument->value == NULL)
		return NULL;
	scalar = resolve_scalar(scope, argument->value, PLACE_VALUE, argument->location);
	if (argument->variable)
		mention(scope, kind, argument->variable, NULL);
	return scalar;
}

Scalar *
scalar_of_variable(int number, int location)
{
	Scalar *scalar = palloc(sizeof(Scalar));

	*scalar = (Scalar){NULL, location, .variables = list_make1_int(number),
					   .variable = number};
	return scalar;
}

/* ------------------------------------------------------------------- atoms */

static const char *
relation_name(const Logic *atom)
{
	return atom->formula->relation->name->text;
}

void
refuse_arity(const Calculus *calculus, const Logic *atom)
{
	int width = list_length(atom->table.fields);

	ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
			errmsg_plural("relation \"%s\" has %d column, but is given %d",
						  "relation \"%s\" has %d columns, but is given %d", width,
						  relation_name(atom), width,
						  list_length(atom->formula->arguments)),
			errdetail("It has the columns %s.", column_listing(&atom->table)),
			errhint("Write _ for a column that does not matter."),
			binder_errposition(calculus->binder, atom->formula->location));
}

static void
refuse_unknown_column(const Calculus *calculus, const Logic *atom, Reference reference)
{
	List *names = NIL;
	const char *nearest;
	ListCell *lc;

	foreach(lc, atom->table.rel->columns)
		names = lappend(names, ((Column *) lfirst(lc))->name);
	nearest = reference.name ? nearest_name(reference.name->text, names) : NULL;
	ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
			errmsg("column \"%s\" of relation \"%s\" does not exist",
				   reference.name ? reference.name->text
								  : psprintf("[%d]", reference.position),
				   relation_name(atom)),
			errdetail("It has the columns %s.", column_listing(&atom->table)),
			nearest ? errhint("Perhaps you meant \"%s\".", nearest) : 0,
			binder_errposition(calculus->binder, reference.location));
}

/* In the atom's relation. */
int
column_position(const Calculus *calculus, const Logic *atom, Reference reference)
{
	if (find_columns(&atom->table, reference) == NIL)
		refuse_unknown_column(calculus, atom, reference);
	return resolve_column(calculus->binder, &atom->table, reference);
}

static Reference
reference_to(Identifier *name)
{
	return (Reference){.name = name, .location = name->location};
}

/* The comparison that a raw scalar is, or NULL.  Rows compare by rules of their own. */
static const A_Expr *
as_comparison(const Node *raw)
{
	static const char *const operators[] = {"=", "<>", "<", "<=", ">", ">="};
	const A_Expr *expr = (const A_Expr *) raw;

	if (raw == NULL || !IsA(raw, A_Expr) || expr->kind != AEXPR_OP || !expr->lexpr ||
		(IsA(expr->lexpr, RowExpr) && IsA(expr->rexpr, RowExpr)))
		return NULL;
	for (int i = 0; i < lengthof(operators); i++)
		if (strcmp(strVal(linitial(expr->name)), operators[i]) == 0)
			return expr;
	return NULL;
}

static bool
takes_boolean(const Logic *atom, int position)
{
	const List *columns = atom->table.rel->columns;

	return list_length(columns) == list_length(atom->formula->arguments) &&
		   getBaseType(column_at(columns, position)->type) == BOOLOID;
}

/* r(a = x) names a column, unless it may be a Boolean argument about a variable a. */
static const Argument *
read_equation(Scope *scope, const Logic *atom, int position)
{
	const Argument *argument = list_nth(atom->formula->arguments, position);
	const A_Expr *equation = argument->column ? NULL : as_comparison(argument->value);
	Identifier *name = equation ? bare_name(equation->lexpr) : NULL;
	bool is_variable = name && look_up(scope, name) != NO_VARIABLE;
	Argument *named;

	if (name == NULL || strcmp(strVal(linitial(equation->name)), "=") != 0 ||
		(is_variable && find_columns(&atom->table, reference_to(name)) == NIL))
		return argument;
	if (is_variable && takes_boolean(atom, position))
		ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
				errmsg("argument \"%s = ...\" is ambiguous", name->text),
				errdetail("It could name a column of \"%s\", or compare the variable "
						  "of that name.",
						  relation_name(atom)),
				errhint("Write \"%s: ...\" for the column, or \"(%s = ...)::boolean\" "
						"for the comparison.",
						name->text, name->text),
				binder_errposition(scope->calculus->binder, name->location));
	named = make_argument(equation->rexpr, exprLocation(equation->rexpr));
	named->column = name;
	return named;
}

static void
refuse_placement(const Calculus *calculus, const Argument *argument)
{
	if (argument->column)
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_COLUMN),
				errmsg("column \"%s\" is given more than once", argument->column->text),
				binder_errposition(calculus->binder, argument->column->location));
	ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
			errmsg("an argument without a column's name cannot follow one with a name"),
			binder_errposition(calculus->binder, argument->location));
}

/* The argument for each column, or NULL.  As in a call, those with names come last. */
static const Argument **
arrange_arguments(Scope *scope, const Logic *atom)
{
	int width = list_length(atom->table.fields);
	const Argument **arranged = palloc0(sizeof(Argument *) * width);
	bool has_names = false;

	for (int i = 0; i < list_length(atom->formula->arguments); i++)
	{
		const Argument *argument = read_equation(scope, atom, i);
		int position =
			argument->column
				? column_position(scope->calculus, atom, reference_to(argument->column))
				: i;

		if (position >= width)
			refuse_arity(scope->calculus, atom);
		if (arranged[position] || (has_names && !argument->column))
			refuse_placement(scope->calculus, argument);
		arranged[position] = argument;
		has_names |= argument->column != NULL;
	}
	if (!has_names && list_length(atom->formula->arguments) != width)
		refuse_arity(scope->calculus, atom);
	return arranged;
}

/* The variable of "t in r" or r(t), or NULL. */
static const Identifier *
lone_variable(const Calculus *calculus, const Formula *atom)
{
	const Argument *only =
		list_length(atom->arguments) == 1 ? linitial(atom->arguments) : NULL;

	return only && !only->column && !calculus->binder->lexer->in_datalog
			   ? only->variable
			   : NULL;
}

static void
resolve_atom(Scope *scope, Logic *atom)
{
	const Identifier *lone = lone_variable(scope->calculus, atom->formula);
	const Argument **arguments;

	atom->kind = FORMULA_ATOM;
	atom->table = bind_name(scope->calculus->binder, atom->formula->relation);
	if (lone)
	{
		mention(scope, MENTION_RANGE, lone, NULL)->atom = atom;
		return;
	}
	arguments = arrange_arguments(scope, atom);
	for (int i = 0; i < list_length(atom->table.fields); i++)
		atom->scalars =
			lappend(atom->scalars, arguments[i] ? resolve_argument(scope, arguments[i],
																   MENTION_ARGUMENT)
												: NULL);
}

/* -------------------------------------------------------------- conditions */

static bool
names_no_function(const Node *raw)
{
	return IsA(raw, FuncCall) &&
		   !FuncnameGetCandidates(((const FuncCall *) raw)->funcname, -1, NIL, false,
								  false, false, true);
}

static bool
has_reference(Node *raw, void *context)
{
	return raw != NULL && (IsA(raw, ColumnRef) ||
						   raw_expression_tree_walker(raw, has_reference, NULL));
}

static Scalar *
resolve_side(Scope *scope, const Node *raw)
{
	return resolve_scalar(scope, raw, PLACE_VALUE, exprLocation(raw));
}

/* A comparison is taken apart, since it may give a variable its type or its value. */
static void
resolve_condition(Scope *scope, Logic *logic)
{
	const Formula *formula = logic->formula;
	const A_Expr *comparison = as_comparison(formula->condition);
	Formula *at_operator;

	if (formula->relation && names_no_function(formula->condition))
		bind_name(scope->calculus->binder, formula->relation);
	if (comparison == NULL || !has_reference(formula->condition, NULL))
	{
		logic->scalars = list_make1(resolve_scalar(scope, formula->condition,
												   PLACE_CONDITION, formula->location));
		return;
	}
	logic->kind = FORMULA_COMPARE;
	logic->operator= strVal(linitial(comparison->name));
	logic->formula = at_operator = palloc(sizeof(Formula));
	*at_operator = (Formula){FORMULA_COMPARE, logic->operator, comparison->location };
	logic->scalars = list_make1(resolve_side(scope, comparison->lexpr));
	logic->scalars = lappend(logic->scalars, resolve_side(scope, comparison->rexpr));
	scope->calculus->comparisons = lappend(scope->calculus->comparisons, logic);
}

/* ---------------------------------------------------------------- formulas */

Logic *
make_logic(FormulaKind kind, const Formula *formula, List *parts)
{
	Logic *logic = palloc(sizeof(Logic));

	*logic = (Logic){kind, formula, parts};
	return logic;
}

/* One that the query only implies. */
Logic *
make_equation(Calculus *calculus, const Formula *formula, Scalar *left, Scalar *right)
{
	Logic *equation = make_logic(FORMULA_COMPARE, formula, NIL);

	if (list_length(calculus->comparisons) >= MAX_COMPARISONS)
		ereport(ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
				errmsg("query makes more than %d comparisons", MAX_COMPARISONS),
				binder_errposition(calculus->binder, formula->location));
	equation->operator= "=";
	equation->scalars = list_make2(left, right);
	calculus->comparisons = lappend(calculus->comparisons, equation);
	return equation;
}

/* Is a variable of "exists <x, y> in r" one from outside, and so a join? */
static bool
is_in_scope(const Scope *scope, const Identifier *name)
{
	int number;

	if (find_variable(scope, name, true) != NO_VARIABLE)
		return true;
	if ((number = find_variable(scope, name, false)) != NO_VARIABLE)
		ereport(ERROR, errcode(ERRCODE_AMBIGUOUS_COLUMN),
				errmsg("variable \"%s\" is ambiguous", name->text),
				errdetail("It could be a new variable, or the \"%s\" from outside.",
						  variable_at(scope->calculus, number)->label),
				errhint("Give it another name, or the same letter case."),
				binder_errposition(scope->calculus->binder, name->location));
	return false;
}

/* The variables that a quantifier introduces. */
static List *
declare_quantified(const Scope *outer, const Formula *formula)
{
	Scope own = {outer->calculus, declare_all(outer->calculus, formula->variables)};
	ListCell *lc;

	foreach(lc, formula->pattern)
		if (find_variable(&own, lfirst(lc), true) == NO_VARIABLE &&
			!is_in_scope(outer, lfirst(lc)))
			declare(&own, lfirst(lc));
	return own.variables;
}

static void
resolve_parts(const Scope *outer, Logic *logic)
{
	Calculus *calculus = outer->calculus;
	const Formula *formula = logic->formula;
	List *declared = declare_quantified(outer, formula);
	Scope scope = {calculus, outer->variables};
	ListCell *lc;

	if (Max(formula->bound, formula->modulus) > MAX_COUNT)
		ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
				errmsg("a quantifier cannot count beyond %d", MAX_COUNT),
				errhint("Use a grouping of the algebra."),
				binder_errposition(calculus->binder, formula->location));
	foreach(lc, declared)
		variable_at(calculus, lfirst_int(lc))->quantifier = logic;
	if (declared != NIL)
		scope.variables = list_concat(declared, outer->variables);
	foreach(lc, formula->parts)
		logic->parts = lappend(logic->parts, resolve(&scope, lfirst(lc)));
}

static Logic *
resolve(Scope *scope, const Formula *formula)
{
	Logic *logic = make_logic(formula->kind, formula, NIL);

	check_stack_depth();
	if (formula->kind == FORMULA_ATOM || formula->kind == FORMULA_MEMBER)
		resolve_atom(scope, logic);
	else if (formula->kind == FORMULA_CONDITION)
		resolve_condition(scope, logic);
	else
		resolve_parts(scope, logic);
	return logic;
}

static void
resolve_head(Scope *scope, const List *head)
{
	ListCell *lc;

	foreach(lc, head)
	{
		const Argument *item = lfirst(lc);
		Scalar *scalar =
			resolve_argument(scope, item, item->has_star ? MENTION_STAR : MENTION_HEAD);

		if (scalar == NULL)
			refuse_anonymous(scope->calculus, item->location);
		scalar->name = item->column ? item->column->text : NULL;
		scope->calculus->head = lappend(scope->calculus->head, scalar);
	}
}

/* The free variables are those that the head uses.  Its own x and X are two. */
Logic *
resolve_query(Calculus *calculus, const Formula *formula, List *head)
{
	Scope scope = {calculus, .declares = true};
	ListCell *lc;

	foreach(lc, head)
	{
		const Identifier *name = ((Argument *) lfirst(lc))->variable;

		if (name && find_variable(&scope, name, true) == NO_VARIABLE)
			declare(&scope, name);
	}
	resolve_head(&scope, head);
	scope.declares = false;
	return resolve(&scope, formula);
}

/* All variables of a rule are free in its body. */
Logic *
resolve_rule(Calculus *calculus, const Algebra *rule)
{
	Scope scope = {calculus, declare_all(calculus, rule->body->variables)};
	Logic *body = make_logic(FORMULA_AND, rule->body, NIL);
	ListCell *lc;

	resolve_head(&scope, rule->head);
	foreach(lc, rule->body->parts)
		body->parts = lappend(body->parts, resolve(&scope, lfirst(lc)));
	return body;
}
