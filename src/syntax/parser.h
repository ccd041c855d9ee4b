/*
 * parser.h
 *	  The grammar's rules, as the parser's files see one another.
 *
 * Nothing is parsed on trial.  Where a spelling has two meanings, a test from
 * lookahead.c decides before either is taken.
 */
#ifndef DSQUERY_SYNTAX_PARSER_H
#define DSQUERY_SYNTAX_PARSER_H

#include "syntax/formula.h"

/* The levels of the algebra's precedence, loosest first. */
typedef enum Level
{
	LEVEL_ANY,
	LEVEL_RADB_INTERSECT,
	LEVEL_RADB_DIFFERENCE,
	LEVEL_UNION,
	LEVEL_INTERSECT,
	LEVEL_RADB_CROSS,
	LEVEL_JOIN,
	LEVEL_PREFIX
} Level;

typedef enum ConditionRule
{
	CONDITION_NEVER,
	CONDITION_OPTIONAL,
	CONDITION_REQUIRED
} ConditionRule;

typedef struct Spelling
{
	const char *phrase;
	AlgebraKind kind;
	Level level; /* of a prefix operator: that of its operand */
	ConditionRule condition;
	JoinType jointype;
	bool mirrored;
} Spelling;

/* What a pair of parentheses holds. */
typedef enum Content
{
	CONTENT_SCALAR,
	CONTENT_RELATION,
	CONTENT_EITHER /* names of relations, which columns may bear too */
} Content;

/* Reads parentheses that hold no subquery.  The link has what came before them. */
typedef Node *(*ScalarRule)(Parser *parser, const SubLink *link);

typedef Element *(*ItemRule)(Parser *parser);

/* operators.c.  The operator that starts so many tokens ahead, or NULL. */
extern const Spelling *prefix_at(const Lexer *lexer, int ahead);
extern const Spelling *infix_at(const Lexer *lexer, int ahead);
extern bool is_backslash_word(const Lexer *lexer, const Token *token);
extern void refuse_backslash_word(const Lexer *lexer) __attribute__((noreturn));

/* lookahead.c */
extern bool names_relation(const Parser *parser, const Token *token);
extern bool at_relation_name(const Parser *parser, int ahead);
extern bool starts_count(const Lexer *lexer, int ahead);
extern bool starts_limit(const Lexer *lexer, int ahead);
extern bool starts_subscript(const Parser *parser, int ahead);
extern bool starts_loop(const Parser *parser, int ahead);
extern bool starts_assignment(const Parser *parser, int ahead);
extern bool starts_operand(const Parser *parser, int ahead);
extern bool starts_groups(const Parser *parser, int ahead);
extern bool starts_alias(const Parser *parser, int ahead);
extern bool starts_prefix(const Parser *parser, int ahead);
extern bool opens_relation(const Parser *parser, int ahead);
extern bool opens_condition(const Parser *parser);
extern bool opens_arguments(const Parser *parser, int ahead);
extern bool opens_index(const Parser *parser, int ahead);
extern List *find_view_names(const Parser *parser);

/* algebra.c */
extern Algebra *parse_expression(Parser *parser, Level level);
extern Algebra *parse_between_tokens(Parser *parser, const char *opening,
									 const char *closing);
extern Node *parse_count(Parser *parser, const char *what);

/* atom.c and formula.c */
extern List *parse_atom_arguments(Parser *parser);
extern Formula *parse_literals(Parser *parser);

/* datalog.c */
extern List *parse_datalog(Parser *parser);

/* subquery.c */
extern Content parentheses_hold(const Parser *parser, int ahead, bool rows_wanted);
extern bool starts_bare_subquery(const Parser *parser, int ahead);
extern Node *parse_nested(Parser *parser, SubLink link, ScalarRule rule);

/* subscript.c */
extern List *parse_elements(Parser *parser, ItemRule rule);
extern List *parse_leading_groups(Parser *parser);
extern void parse_subscript(Parser *parser, Algebra *term);

/* rename.c */
extern List *parse_columns(Parser *parser);
extern void parse_renaming(Parser *parser, Algebra *term);
extern bool starts_naming(const Parser *parser);
extern void refuse_doubtful_naming(const Parser *parser);
extern void parse_naming(Parser *parser, Algebra *term);

/* inline.c */
extern void parse_inline(Parser *parser, Algebra *term);

/* scalar.c */
extern bool starts_value(const Lexer *lexer, int ahead);
extern bool continues_scalar(const Parser *parser, int ahead);
extern int64 size_so_far(const Parser *parser);
extern Node *parse_enclosed(Parser *parser);
extern Node *parse_enclosed_operand(Parser *parser);
extern Node *parse_predicate(Parser *parser);
extern Node *parse_signed(Parser *parser);
extern List *parse_scalar_list(Parser *parser);
extern List *parse_operator_name(Parser *parser);

/* primary.c */
extern Node *parse_postfix(Parser *parser);
extern Node *make_row(List *values, CoercionForm form, int location);
extern ParamRef *parse_parameter(Lexer *lexer);
extern Node *parse_parentheses(Parser *parser);
extern Node *number_constant(const char *text, int location);

/* call.c */
extern Node *parse_call(Parser *parser);
extern bool starts_distinct_call(const Lexer *lexer);
extern Node *parse_distinct_call(Parser *parser);
extern bool starts_exists(const Parser *parser);
extern Node *parse_exists(Parser *parser);
extern Node *builtin_call(const char *name, List *arguments, CoercionForm form,
						  int location);
extern void parse_direction(Parser *parser, SortByDir *direction, SortByNulls *nulls);

/* sqlname.c */
extern int dotted_length(const Lexer *lexer, int ahead);
extern char *parse_sql_name(Parser *parser, const char *what);
extern List *parse_dotted_name(Parser *parser, const char *what);
extern int type_length(const Parser *parser);
extern TypeName *parse_type(Parser *parser);
extern Node *parse_typed_literal(Parser *parser);
extern Node *parse_escaped_string(Parser *parser);
extern Node *make_cast(Node *value, TypeName *type, int location);

/* reference.c */
extern bool starts_star(const Lexer *lexer);
extern Node *parse_reference(Parser *parser);
extern Node *parse_star(Parser *parser);

#endif /* DSQUERY_SYNTAX_PARSER_H */
