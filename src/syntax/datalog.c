/*
 * datalog.c
 *	  Parses datalog { } into statements of the algebra.
 *
 * Each predicate becomes a recursive assignment: the union of its rules.
 */
#include "postgres.h"

#include "syntax/parser.h"

static bool
same_name(const Identifier *a, const Identifier *b)
{
	return (a->quoted && b->quoted ? strcmp : pg_strcasecmp)(a->text, b->text) == 0;
}

/* Adds those of the arguments that are not in the list yet. */
static List *
add_variables(List *variables, const List *arguments)
{
	ListCell *lc, *known;

	foreach(lc, arguments)
	{
		Identifier *name = ((Argument *) lfirst(lc))->variable;

		foreach(known, name ? variables : NIL)
			if (name && same_name(name, lfirst(known)))
				name = NULL;
		if (name)
			variables = lappend(variables, name);
	}
	return variables;
}

/* A rule declares its variables by using them. */
static Algebra *
make_rule(List *head, Formula *body, int location)
{
	Algebra *rule = palloc(sizeof(Algebra));
	ListCell *lc;

	*rule = (Algebra){ALGEBRA_RULE, ":-", location, .head = head, .body = body};
	body->variables = add_variables(NIL, head);
	foreach(lc, body->parts)
	{
		const Formula *literal = lfirst(lc);

		if (literal->kind == FORMULA_NOT)
			literal = linitial(literal->parts);
		body->variables = add_variables(body->variables, literal->arguments);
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
parse_query(Parser *parser)
{
	Statement *query = palloc0(sizeof(Statement));
	int location = lex_next(parser->lexer)->location;
	ListCell *lc;

	query->term = make_rule(NIL, parse_literals(parser), location);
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

		if (argument->variable == NULL && argument->constant == NULL)
			ereport(ERROR, errcode(ERRCODE_INVALID_COLUMN_REFERENCE),
					errmsg("rule is unsafe in its variable \"_\""),
					errdetail("Nothing gives a value to a \"_\" in the head."),
					query_errposition(parser->lexer->source, argument->location));
	}
	return arguments;
}

/* rule = name arguments [(":-" | "<-") literals] "."; the name has been read */
static Algebra *
parse_rule(Parser *parser, const Identifier *name)
{
	Lexer *lexer = parser->lexer;
	List *head = parse_head_arguments(parser);
	Formula *body = palloc(sizeof(Formula));

	*body = (Formula){FORMULA_AND, name->text, name->location};
	lex_count_operator(lexer);
	if (lex_accept(lexer, ":-") || lex_accept(lexer, "<-"))
		body = parse_literals(parser);
	parse_full_stop(lexer, body->parts ? "\",\" or \".\"" : "\":-\" or \".\"");
	return make_rule(head, body, name->location);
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

static List *
parse_clause(Parser *parser, List *predicates)
{
	Identifier *name = lex_name(parser->lexer, "a rule, \"?-\" or \"}\"");
	Algebra *rule = parse_rule(parser, name);
	Statement *predicate;
	ListCell *lc;

	foreach(lc, predicates)
	{
		if (same_name(name, ((Statement *) lfirst(lc))->name))
		{
			add_rule(parser->lexer, lfirst(lc), rule);
			return predicates;
		}
	}
	predicate = palloc(sizeof(Statement));
	*predicate = (Statement){STATEMENT_RECURSIVE, name, .term = rule};
	return lappend(predicates, predicate);
}

static void
refuse_queries(const Lexer *lexer, const char *problem)
{
	ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg("the program has %s", problem),
			errhint("Write one query, such as: ?- path(x, y)."),
			query_errposition(lexer->source, lex_peek(lexer, 0)->location));
}

/* datalog = "datalog" "{" rule* query rule* "}" [";"] */
List *
parse_datalog(Parser *parser)
{
	Lexer *lexer = parser->lexer;
	List *predicates = NIL;
	Statement *query = NULL;

	parser->enclosed = true;
	lex_expect(lexer, "datalog {");
	while (!lex_at(lexer, 0, "}"))
	{
		if (!lex_at(lexer, 0, "?-"))
			predicates = parse_clause(parser, predicates);
		else if (query == NULL)
			query = parse_query(parser);
		else
			refuse_queries(lexer, "more than one query");
	}
	if (query == NULL)
		refuse_queries(lexer, "no query");
	lex_next(lexer);
	lex_accept(lexer, ";");
	if (lex_peek(lexer, 0)->kind != TOKEN_END)
		lex_unexpected(lexer, "the end of the query");
	return lappend(predicates, query);
}
