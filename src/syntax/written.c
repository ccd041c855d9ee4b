/*
 * written.c
 *	  Parses machine { }: its statements, its streams and its small phrases.
 */
#include "postgres.h"

#include "syntax/parser.h"
#include "syntax/written.h"

/* Like lex_unexpected(), whose hints are about algebra. */
void
machine_expected(const Lexer *lexer, const char *what, const char *hint)
{
	const Token *token = lex_peek(lexer, 0);

	ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg_expected(lexer, what),
			hint ? errhint("%s", hint) : 0,
			query_errposition(lexer->source, token->location));
}

static int
here(const Lexer *lexer)
{
	return lex_peek(lexer, 0)->location;
}

/* The last statement of a block needs no semicolon. */
void
end_statement(Lexer *lexer)
{
	if (!lex_accept(lexer, ";") && !lex_at(lexer, 0, "}"))
		machine_expected(lexer, "\";\"", "Each statement ends with a semicolon.");
}

/* items: item { "," item } */
List *
parse_items(Lexer *lexer, ItemParser parse)
{
	List *items = NIL;

	do
		items = lappend(items, parse(lexer));
	while (lex_accept(lexer, ","));
	return items;
}

/* list: open [ items ] close */
List *
parse_list(Lexer *lexer, const char *open, ItemParser parse, const char *close)
{
	int start = here(lexer);
	List *items;

	lex_expect(lexer, open);
	items = lex_at(lexer, 0, close) ? NIL : parse_items(lexer, parse);
	if (!lex_accept(lexer, close))
		machine_expected(lexer, psprintf("\",\" or \"%s\"", close), NULL);
	if (list_length(items) > MAX_WRITTEN_COLUMNS)
		ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
				errmsg("list has more than %d columns", MAX_WRITTEN_COLUMNS),
				query_errposition(lexer->source, start));
	return items;
}

Identifier *
parse_folded_name(Lexer *lexer, const char *what)
{
	Identifier *name = lex_name(lexer, what);

	name->text = sql_spelling(name);
	return name;
}

static void *
parse_column_name(Lexer *lexer)
{
	return parse_folded_name(lexer, "a column name");
}

/* The lexer reads <# and =# as one operator each. */
bool
accept_sign(Lexer *lexer, const char *sign)
{
	const Token *token = lex_peek(lexer, 0);

	if (token->kind != TOKEN_OPERATOR || strncmp(token->text, sign, strlen(sign)) != 0)
		return false;
	if (lex_accept(lexer, sign))
		return true;
	for (const char *c = sign; *c; c++)
		lex_split(lexer);
	return true;
}

/* operand: "#" | "null" | "_" | name [ "." name ] */
void *
parse_operand(Lexer *lexer)
{
	OperandText *operand = palloc0(sizeof(OperandText));

	operand->location = here(lexer);
	operand->empty = accept_sign(lexer, "#") || lex_accept(lexer, "null");
	if (operand->empty || lex_accept(lexer, "_"))
		return operand;
	if (!token_is_name(lex_peek(lexer, 0)))
		machine_expected(lexer, "a variable or \"#\"",
						 "Machines only copy and compare values. Constants and "
						 "expressions belong in \"where\" and \"let\".");
	operand->name = parse_folded_name(lexer, "a variable");
	if (lex_accept(lexer, "."))
		operand->member = parse_column_name(lexer);
	return operand;
}

/* fact: name [ "(" [ operands ] ")" ] */
FactText *
parse_fact(Lexer *lexer, const char *what)
{
	FactText *fact = palloc0(sizeof(FactText));

	fact->name = parse_folded_name(lexer, what);
	fact->bare = !lex_at(lexer, 0, "(");
	if (!fact->bare)
		fact->operands = parse_list(lexer, "(", parse_operand, ")");
	return fact;
}

/* pair: fact | "<" ( operand | "(" [ operands ] ")" ) ":" fact ">" */
FactText *
parse_pair(Lexer *lexer)
{
	const char *hint = "A pair is written <key : label(value)>, or <(a, b) : label>.";
	FactText *pair;
	List *key;

	if (!accept_sign(lexer, "<"))
		return parse_fact(lexer, "\"<\" or a label");
	key = lex_at(lexer, 0, "(") ? parse_list(lexer, "(", parse_operand, ")")
								: list_make1(parse_operand(lexer));
	if (!lex_accept(lexer, ":"))
		machine_expected(lexer, "\":\"", hint);
	pair = parse_fact(lexer, "a label");
	pair->key = key;
	pair->has_key = true;
	if (!accept_sign(lexer, ">"))
		machine_expected(lexer, "\">\"", hint);
	return pair;
}

void *
parse_scalar_text(Lexer *lexer)
{
	Parser parser = {.lexer = lexer, .enclosed = true};
	ScalarText *scalar = palloc0(sizeof(ScalarText));

	scalar->start = here(lexer);
	scalar->raw = parse_scalar(&parser);
	return scalar;
}

/* item: scalar [ "as" name ] */
void *
parse_item(Lexer *lexer)
{
	ScalarText *item = parse_scalar_text(lexer);

	if (lex_accept(lexer, "as"))
		item->alias = parse_column_name(lexer);
	return item;
}

/* where: [ "where" scalar ] */
ScalarText *
parse_where(Lexer *lexer)
{
	return lex_accept(lexer, "where") ? parse_scalar_text(lexer) : NULL;
}

/* source: [ "all" ] relation [ "(" operands ")" ] */
SourceText *
parse_source(Lexer *lexer)
{
	Parser parser = {.lexer = lexer};
	SourceText *source = palloc0(sizeof(SourceText));
	int first;

	source->all = lex_accept(lexer, "all");
	first = lexer->next;
	if (lex_peek(lexer, 0)->kind != TOKEN_PARAMETER && !lex_at(lexer, 1, "."))
		source->stream = parse_folded_name(lexer, "a table or a stream");
	lexer->next = first;
	source->table = parse_relation_name(&parser);
	source->has_pattern = lex_at(lexer, 0, "(");
	if (source->has_pattern)
		source->pattern = parse_list(lexer, "(", parse_operand, ")");
	return source;
}

/* hiding: "hiding" "(" items ")" */
static void
parse_hiding(Lexer *lexer, StreamText *stream)
{
	List *hidden = parse_list(lexer, "(", parse_item, ")");

	stream->items = list_concat(stream->items, hidden);
	stream->nhidden = list_length(hidden);
}

/* projection: "(" [ items ] ")" [ hiding ] "from" source where */
static void
parse_projection(Lexer *lexer, StreamText *stream)
{
	stream->has_items = lex_at(lexer, 0, "(");
	if (stream->has_items)
		stream->items = parse_list(lexer, "(", parse_item, ")");
	if (stream->has_items && stream->name == NULL && lex_accept(lexer, "hiding"))
		parse_hiding(lexer, stream);
	if (!lex_accept(lexer, "from") && (stream->has_items || stream->name))
		machine_expected(lexer, "\"from\"",
						 "A stream is written let t(a, b + 1 as c) from r(a, b).");
	stream->source = parse_source(lexer);
	stream->source->condition = parse_where(lexer);
}

static void *
parse_row(Lexer *lexer)
{
	return parse_list(lexer, "(", parse_scalar_text, ")");
}

static bool
at_values(const Lexer *lexer)
{
	int span = lex_peek(lexer, 1)->span;

	return lex_at(lexer, span > 0 ? span + 2 : 1, "values");
}

/* let: "let" [ "distinct" ] ( name projection | fact "values" rows where ) */
static StreamText *
parse_let(Lexer *lexer)
{
	StreamText *stream = palloc0(sizeof(StreamText));

	stream->distinct = lex_accept(lexer, "distinct");
	stream->location = here(lexer);
	if (!at_values(lexer))
	{
		stream->name = parse_folded_name(lexer, "a name for the stream");
		parse_projection(lexer, stream);
		return stream;
	}
	stream->heading = parse_fact(lexer, "a name for the stream");
	stream->name = stream->heading->name;
	lex_expect(lexer, "values");
	stream->rows = parse_items(lexer, parse_row);
	stream->source = palloc0(sizeof(SourceText));
	stream->source->condition = parse_where(lexer);
	return stream;
}

/*
 * sort key: ( name | position ) [ "asc" | "desc" | "using" operator ]
 *           [ "nulls" ( "first" | "last" ) ]
 */
static void *
parse_sort_key(Lexer *lexer)
{
	SortText *key = palloc0(sizeof(SortText));

	key->location = here(lexer);
	if (lex_peek(lexer, 0)->kind == TOKEN_NUMBER)
		key->position = lex_integer(lexer, "a column's position");
	else
		key->name = parse_column_name(lexer);
	if (lex_accept(lexer, "using"))
		key->operator= parse_operator_name(&(Parser){.lexer = lexer});
	else
		key->descending = !lex_accept(lexer, "asc") && lex_accept(lexer, "desc");
	if (lex_accept(lexer, "nulls first"))
		key->nulls = SORTBY_NULLS_FIRST;
	else if (lex_accept(lexer, "nulls last"))
		key->nulls = SORTBY_NULLS_LAST;
	return key;
}

/* order: [ "order by" sort keys ] */
List *
parse_order(Lexer *lexer)
{
	return lex_accept(lexer, "order by") ? parse_items(lexer, parse_sort_key) : NIL;
}

/* result: "result" [ "all" ] ( projection | source where ) order */
static StreamText *
parse_result(Lexer *lexer)
{
	StreamText *stream = palloc0(sizeof(StreamText));

	stream->location = lex_peek(lexer, -1)->location;
	stream->distinct = !lex_accept(lexer, "all");
	parse_projection(lexer, stream);
	stream->order = parse_order(lexer);
	return stream;
}

/* statement: let ";" | result ";" | reducer */
static StatementText *
parse_statement(Lexer *lexer)
{
	StatementText *statement = palloc0(sizeof(StatementText));

	if (lex_at(lexer, 0, "}"))
		machine_expected(lexer, "\"result\" or \"aggregator\"",
						 "A machine ends with its answer, as in: result t;");
	if (lex_accept(lexer, "let"))
		statement->stream = parse_let(lexer);
	else if (lex_accept(lexer, "result"))
		statement->stream = parse_result(lexer);
	else
		statement->reducer = parse_reducer(lexer);
	if (statement->stream)
		end_statement(lexer);
	else
		lex_accept(lexer, ";");
	return statement;
}

static bool
is_answer(const StatementText *statement)
{
	return statement->stream ? statement->stream->name == NULL
							 : statement->reducer->aggregator;
}

/* In "cursors x { … }", the algebra has a table, a product and an inline relation. */
bool
at_machine(const Lexer *lexer)
{
	if (lex_at(lexer, 0, "cursors") && token_is_name(lex_peek(lexer, 1)))
		return lex_at(lexer, 2, "{") && !infix_at(lexer, 1) &&
			   !lex_peek(lexer, 1)->starts_line;
	return lex_match(lexer, 0, "machine {") || lex_match(lexer, 0, "cursors {");
}

/* As "result all t;" */
static StatementText *
make_result(Identifier *name)
{
	StatementText *statement = palloc0(sizeof(StatementText));

	statement->stream = palloc0(sizeof(StreamText));
	statement->stream->location = name->location;
	statement->stream->source = palloc0(sizeof(SourceText));
	statement->stream->source->stream = name;
	return statement;
}

static List *
parse_lone_reducer(Lexer *lexer)
{
	StatementText *statement = parse_statement(lexer);

	if (is_answer(statement))
		return list_make1(statement);
	return list_make2(statement, make_result(statement->reducer->output->name));
}

/* statements: "machine" "{" { statement } "}" [ ";" ] */
static List *
parse_statements_of_machine(Lexer *lexer)
{
	List *statements = NIL;

	lex_expect(lexer, "machine {");
	do
	{
		if (list_length(statements) == MAX_STATEMENTS)
			ereport(ERROR, errcode(ERRCODE_STATEMENT_TOO_COMPLEX),
					errmsg("machine has more than %d statements", MAX_STATEMENTS),
					query_errposition(lexer->source, here(lexer)));
		statements = lappend(statements, parse_statement(lexer));
	} while (!is_answer(llast(statements)));
	if (!lex_accept(lexer, "}"))
		machine_expected(lexer, "\"}\"", "The result or the aggregator comes last.");
	lex_accept(lexer, ";");
	return statements;
}

List *
parse_machine(Lexer *lexer)
{
	List *statements = lex_at(lexer, 0, "cursors") ? parse_lone_reducer(lexer)
												   : parse_statements_of_machine(lexer);

	if (lex_peek(lexer, 0)->kind != TOKEN_END)
		machine_expected(lexer, "the end of the query", NULL);
	return statements;
}
