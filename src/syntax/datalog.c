/*
 * datalog.c
 *	  Parses datalog { } into statements of the algebra.
 *
 * Each predicate becomes a recursive assignment: the union of its rules.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"

#include "syntax/parser.h"

/* In one rule.  Each is looked for among all the others. */
#define MAX_VARIABLES 5000

typedef struct Rulebook
{
	Parser *parser;
	List *predicates; /* of Statement */
	List *variables;  /* of Identifier, for each occurrence */
	Formula *body;	  /* of the rule that is being made */
} Rulebook;

static bool
same_name(const Identifier *a, const Identifier *b)
{
	if (a->quoted && b->quoted)
		return strcmp(a->text, b->text) == 0;
	return pg_strcasecmp(a->text, b->text) == 0;
}

/* --------------------------------------------------------------- variables */

static bool
has_name(const List *names, const Identifier *name)
{
	ListCell *lc;

	foreach(lc, names)
		if (same_name(name, lfirst(lc)))
			return true;
	return false;
}

static List *
add_name(List *names, Identifier *name)
{
	return has_name(names, name) ? names : lappend(names, name);
}

static bool
refuse_computing(Node *raw, Lexer *lexer)
{
	if (raw != NULL && IsA(raw, ColumnRef))
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("a rule's head cannot compute with its variables"),
			errhint("For functions, min and max, use \"recursive\" in the algebra."),
			query_errposition(lexer->source, ((ColumnRef *) raw)->location));
	return raw_expression_tree_walker(raw, refuse_computing, lexer);
}

static bool
is_capitalized(const Identifier *name)
{
	return name->text[0] >= 'A' && name->text[0] <= 'Z';
}

/* Other dialects would take "tom" for a constant, and tom too beside a variable X. */
static void
check_variables(const Lexer *lexer, const List *variables)
{
	List *capitalized = NIL;
	ListCell *lc;

	foreach(lc, variables)
		if (is_capitalized(lfirst(lc)))
			capitalized = add_name(capitalized, lfirst(lc));
	foreach(lc, variables)
	{
		const Identifier *name = lfirst(lc);

		if (name->quoted || (capitalized != NIL && name->text[0] != '_' &&
							 !has_name(capitalized, name)))
			ereport(
				ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("\"%s\" could be a variable or a constant", name->text),
				errhint("Write a string in single quotes, and all variables without "
						"quotes and in the same letter case."),
				query_errposition(lexer->source, name->location));
	}
}

/* To the rule's, which has each once, and to the book's. */
static void
add_variable(Rulebook *book, Identifier *name)
{
	CHECK_FOR_INTERRUPTS();
	book->body->variables = add_name(book->body->variables, name);
	book->variables = lappend(book->variables, name);
	if (list_length(book->body->variables) > MAX_VARIABLES)
		ereport(ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
				errmsg("rule has more than %d variables", MAX_VARIABLES),
				query_errposition(book->parser->lexer->source, name->location));
}

static void
refuse_tuples(const Lexer *lexer, int location)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("a rule cannot have tuple variables"),
			errhint("Name the columns in an atom, as in: r(a: x)."),
			query_errposition(lexer->source, location));
}

static bool
add_scalar_variables(Node *raw, Rulebook *book)
{
	const Argument *argument;

	if (raw == NULL || IsA(raw, TypeName))
		return false;
	if (!IsA(raw, ColumnRef))
		return raw_expression_tree_walker(raw, add_scalar_variables, book);
	argument = make_argument(raw, exprLocation(raw));
	if (argument->value)
		refuse_tuples(book->parser->lexer, argument->location);
	if (argument->variable)
		add_variable(book, argument->variable);
	return false;
}

static void
add_variables(Rulebook *book, const List *arguments)
{
	ListCell *lc;

	foreach(lc, arguments)
	{
		const Argument *argument = lfirst(lc);

		if (argument->variable)
			add_variable(book, argument->variable);
		add_scalar_variables(argument->value, book);
	}
}

/* ------------------------------------------------------------------- rules */

/* A rule declares its variables by using them. */
static Algebra *
make_rule(Rulebook *book, List *head, Formula *body, int location)
{
	Algebra *rule = palloc(sizeof(Algebra));
	ListCell *lc;

	*rule = (Algebra){ALGEBRA_RULE, ":-", location, .head = head, .body = body};
	book->body = body;
	add_variables(book, head);
	foreach(lc, body->parts)
	{
		const Formula *literal = lfirst(lc);

		if (literal->kind == FORMULA_NOT)
			literal = linitial(literal->parts);
		if (literal->kind == FORMULA_MEMBER)
			refuse_tuples(book->parser->lexer, literal->location);
		add_variables(book, literal->arguments);
		add_scalar_variables(literal->condition, book);
	}
	return rule;
}

static void
parse_full_stop(Lexer *lexer, const char *expected)
{
	if (!lex_accept(lexer, FULL_STOP) && !lex_accept(lexer, ".") &&
		!lex_at(lexer, 0, "}"))
		lex_unexpected(lexer, expected);
}

/* query = "?-" literals "."; its columns are its variables */
static Statement *
parse_query(Rulebook *book)
{
	Parser *parser = book->parser;
	Statement *query = palloc0(sizeof(Statement));
	int location = lex_next(parser->lexer)->location;
	ListCell *lc;

	query->term = make_rule(book, NIL, parse_literals(parser), location);
	parse_full_stop(parser->lexer, "\",\" or \".\"");
	foreach(lc, query->term->body->variables)
	{
		Argument *argument = palloc(sizeof(Argument));

		*argument = (Argument){lfirst(lc), NULL, location};
		query->term->head = lappend(query->term->head, argument);
	}
	return query;
}

static List *
parse_head_arguments(Parser *parser)
{
	List *arguments = parse_atom_arguments(parser);
	ListCell *lc;

	foreach(lc, arguments)
	{
		const Argument *argument = lfirst(lc);

		refuse_computing(argument->value, parser->lexer);
		if (argument->column)
			ereport(
				ERROR, errcode(ERRCODE_SYNTAX_ERROR),
				errmsg("a rule's head cannot name its columns"),
				errdetail("They bear the names of the first rule's variables."),
				query_errposition(parser->lexer->source, argument->column->location));
		if (argument->variable == NULL && argument->value == NULL)
			ereport(ERROR, errcode(ERRCODE_INVALID_COLUMN_REFERENCE),
					errmsg("rule is unsafe in its variable \"_\""),
					errdetail("Nothing gives a value to a \"_\" in the head."),
					query_errposition(parser->lexer->source, argument->location));
	}
	return arguments;
}

/* rule = name arguments [(":-" | "<-") literals] "."; the name has been read */
static Algebra *
parse_rule(Rulebook *book, const Identifier *name)
{
	Parser *parser = book->parser;
	Lexer *lexer = parser->lexer;
	List *head = parse_head_arguments(parser);
	Formula *body = palloc(sizeof(Formula));

	*body = (Formula){FORMULA_AND, name->text, name->location};
	lex_count_operator(lexer);
	if (lex_accept(lexer, ":-") || lex_accept(lexer, ": -") || lex_accept(lexer, "<-"))
		body = parse_literals(parser);
	parse_full_stop(lexer, body->parts ? "\",\" or \".\"" : "\":-\" or \".\"");
	return make_rule(book, head, body, name->location);
}

static void
add_rule(const Lexer *lexer, Statement *predicate, Algebra *rule)
{
	const Algebra *last =
		predicate->term->right ? predicate->term->right : predicate->term;
	Algebra *both = palloc(sizeof(Algebra));

	if (list_length(rule->head) != list_length(last->head))
		ereport(ERROR, errcode(ERRCODE_DATATYPE_MISMATCH),
				errmsg("rules for \"%s\" have different numbers of columns: %d and %d",
					   predicate->name->text, list_length(last->head),
					   list_length(rule->head)),
				query_errposition(lexer->source, rule->location));
	*both = (Algebra){ALGEBRA_UNION, psprintf("rule for \"%s\"", predicate->name->text),
					  rule->location, .left = predicate->term, .right = rule};
	predicate->term = both;
}

static void
parse_clause(Rulebook *book)
{
	Parser *parser = book->parser;
	Identifier *name = lex_name(parser->lexer, "a rule, \"?-\" or \"}\"");
	Algebra *rule = parse_rule(book, name);
	Statement *predicate;
	ListCell *lc;

	foreach(lc, book->predicates)
	{
		if (same_name(name, ((Statement *) lfirst(lc))->name))
		{
			add_rule(parser->lexer, lfirst(lc), rule);
			return;
		}
	}
	if (parser->is_table(parser->catalog, NULL, name))
		ereport(ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
				errmsg("\"%s\" is already the name of a table", name->text),
				errhint("Choose another name."),
				query_errposition(parser->lexer->source, name->location));
	predicate = palloc(sizeof(Statement));
	*predicate = (Statement){STATEMENT_RECURSIVE, name, .term = rule};
	book->predicates = lappend(book->predicates, predicate);
}

static void
refuse_queries(const Lexer *lexer, bool has_one)
{
	ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR),
			has_one ? errmsg("the program has more than one query")
					: errmsg("the program has no query"),
			errhint("Write one query, such as: ?- path(x, y)."),
			query_errposition(lexer->source, lex_peek(lexer, 0)->location));
}

/* A predicate may be used before its rules, and must not be taken for a function. */
static List *
find_predicate_names(const Lexer *lexer)
{
	List *names = NIL;

	for (int i = 0; lex_peek(lexer, i)->kind != TOKEN_END; i++)
		if (token_in(lex_peek(lexer, i - 1), "{ . " FULL_STOP) &&
			token_is_name(lex_peek(lexer, i)) && list_length(names) < 2 * MAX_OPERATORS)
			names = lappend(names, lex_peek(lexer, i)->text);
	return names;
}

/* datalog = "datalog" "{" rule* query rule* "}" [";"] */
List *
parse_datalog(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	Rulebook book = {parser};
	Statement *query = NULL;

	parser->enclosed = parser->in_formula = true;
	lex_expect(lexer, "datalog {");
	parser->views = find_predicate_names(lexer);
	while (!lex_at(lexer, 0, "}"))
	{
		if (!lex_at(lexer, 0, "?-"))
			parse_clause(&book);
		else if (query == NULL)
			query = parse_query(&book);
		else
			refuse_queries(lexer, true);
	}
	if (query == NULL)
		refuse_queries(lexer, false);
	check_variables(lexer, book.variables);
	lex_next(lexer);
	lex_accept(lexer, ";");
	if (lex_peek(lexer, 0)->kind != TOKEN_END)
		lex_unexpected(lexer, "the end of the query");
	return lappend(book.predicates, query);
}
