/*
 * operators.c
 *	  Every spelling of the algebra's operators.
 *
 * Precedence goes by spelling, so that radb's queries and RelaX's each keep
 * their meaning.  The lexer has turned signs into their LaTeX names.
 */
#include "postgres.h"

#include "syntax/parser.h"
#include "syntax/suggest.h"

static const Spelling prefixes[] = {
	{"\\select", ALGEBRA_SELECT, LEVEL_PREFIX},
	{"\\sigma", ALGEBRA_SELECT, LEVEL_PREFIX},
	{"sigma", ALGEBRA_SELECT, LEVEL_PREFIX},
	{"\\project", ALGEBRA_PROJECT, LEVEL_PREFIX},
	{"\\pi", ALGEBRA_PROJECT, LEVEL_PREFIX},
	{"pi", ALGEBRA_PROJECT, LEVEL_PREFIX},
	{"\\rename", ALGEBRA_RENAME, LEVEL_PREFIX},
	{"\\rho", ALGEBRA_RENAME, LEVEL_PREFIX},
	{"rho", ALGEBRA_RENAME, LEVEL_PREFIX},
	{"\\aggr", ALGEBRA_GROUP, LEVEL_ANY},
	{"\\gamma", ALGEBRA_GROUP, LEVEL_PREFIX},
	{"gamma", ALGEBRA_GROUP, LEVEL_PREFIX},
	{SCRIPT_G, ALGEBRA_GROUP, LEVEL_PREFIX},
	{"\\tau", ALGEBRA_SORT, LEVEL_PREFIX},
	{"tau", ALGEBRA_SORT, LEVEL_PREFIX},
	{"\\delta", ALGEBRA_DISTINCT, LEVEL_PREFIX},
	{"delta", ALGEBRA_DISTINCT, LEVEL_PREFIX},
};

/* clang-format off */
#define JOIN(phrase, jointype) {phrase, ALGEBRA_JOIN, LEVEL_JOIN, CONDITION_OPTIONAL, jointype}
#define RIGHT_SEMIJOIN(phrase) {phrase, ALGEBRA_JOIN, LEVEL_JOIN, CONDITION_OPTIONAL, JOIN_SEMI, true}
/* clang-format on */

static const Spelling infixes[] = {
	JOIN("\\join", JOIN_INNER),
	JOIN("\\bowtie", JOIN_INNER),
	JOIN("join", JOIN_INNER),
	{"natural join", ALGEBRA_JOIN, LEVEL_JOIN, CONDITION_NEVER, JOIN_INNER},
	{"inner join", ALGEBRA_JOIN, LEVEL_JOIN, CONDITION_REQUIRED, JOIN_INNER},
	JOIN("\\leftouterjoin", JOIN_LEFT),
	JOIN("left join", JOIN_LEFT),
	JOIN("left outer join", JOIN_LEFT),
	JOIN("\\rightouterjoin", JOIN_RIGHT),
	JOIN("right join", JOIN_RIGHT),
	JOIN("right outer join", JOIN_RIGHT),
	JOIN("\\fullouterjoin", JOIN_FULL),
	JOIN("full join", JOIN_FULL),
	JOIN("full outer join", JOIN_FULL),
	JOIN("\\ltimes", JOIN_SEMI),
	JOIN("left semi join", JOIN_SEMI),
	RIGHT_SEMIJOIN("\\rtimes"),
	RIGHT_SEMIJOIN("right semi join"),
	JOIN("\\triangleright", JOIN_ANTI),
	JOIN("anti join", JOIN_ANTI),
	JOIN("anti semi join", JOIN_ANTI),
	{"\\cross", ALGEBRA_PRODUCT, LEVEL_RADB_CROSS},
	{"\\times", ALGEBRA_PRODUCT, LEVEL_JOIN},
	{"x", ALGEBRA_PRODUCT, LEVEL_JOIN},
	{"cross join", ALGEBRA_PRODUCT, LEVEL_JOIN},
	{"\\div", ALGEBRA_DIVIDE, LEVEL_JOIN},
	{"/", ALGEBRA_DIVIDE, LEVEL_JOIN},
	{"\\intersect", ALGEBRA_INTERSECT, LEVEL_RADB_INTERSECT},
	{"\\cap", ALGEBRA_INTERSECT, LEVEL_INTERSECT},
	{"intersect", ALGEBRA_INTERSECT, LEVEL_INTERSECT},
	{"\\union", ALGEBRA_UNION, LEVEL_UNION},
	{"\\cup", ALGEBRA_UNION, LEVEL_UNION},
	{"union", ALGEBRA_UNION, LEVEL_UNION},
	{"\\diff", ALGEBRA_DIFFERENCE, LEVEL_RADB_DIFFERENCE},
	{"\\setminus", ALGEBRA_DIFFERENCE, LEVEL_UNION},
	{"\\", ALGEBRA_DIFFERENCE, LEVEL_UNION},
	{"-", ALGEBRA_DIFFERENCE, LEVEL_UNION},
	{"except", ALGEBRA_DIFFERENCE, LEVEL_UNION},
};

static const Spelling *
spelling_at(const Lexer *lexer, int ahead, const Spelling *spellings, int count)
{
	for (int i = 0; i < count; i++)
		if (lex_match(lexer, ahead, spellings[i].phrase))
			return &spellings[i];
	return NULL;
}

const Spelling *
prefix_at(const Lexer *lexer, int ahead)
{
	return spelling_at(lexer, ahead, prefixes, lengthof(prefixes));
}

const Spelling *
infix_at(const Lexer *lexer, int ahead)
{
	/* A capital X is a likely name of a view, and never the product. */
	if (strcmp(lex_peek(lexer, ahead)->text, "X") == 0)
		return NULL;
	return spelling_at(lexer, ahead, infixes, lengthof(infixes));
}

bool
is_backslash_word(const Lexer *lexer, const Token *token)
{
	return lexer->source[token->location] == '\\' && token->end > token->location + 1 &&
		   !token_in(token, "( ) [ ] { }");
}

static List *
add_phrases(List *phrases, const Spelling *spellings, int count)
{
	for (int i = 0; i < count; i++)
		phrases = lappend(phrases, pstrdup(spellings[i].phrase));
	return phrases;
}

static int
errhint_operator(const char *word)
{
	List *known = add_phrases(NIL, prefixes, lengthof(prefixes));
	const char *subscript = strchr(word, '_');
	const char *nearest =
		nearest_name(subscript ? pnstrdup(word, subscript - word) : word,
					 add_phrases(known, infixes, lengthof(infixes)));

	if (nearest && subscript)
		return errhint("Perhaps you meant %s_{%s}.", nearest, subscript + 1);
	return nearest ? errhint("Perhaps you meant %s.", nearest) : 0;
}

/* The next token is a \word that is no operator. */
void
refuse_backslash_word(const Lexer *lexer)
{
	const Token *token = lex_peek(lexer, 0);
	const char *word = token_spelling(lexer, token);

	if (token_in(token, "\\list \\help \\quit \\source \\save \\clear \\sqlexec"))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("%s is a command of the radb shell and is not supported", word),
				errhint("Only relational algebra can be evaluated."),
				query_errposition(lexer->source, token->location));
	ereport(ERROR, errcode(ERRCODE_SYNTAX_ERROR), errmsg("unknown operator %s", word),
			errhint_operator(word), query_errposition(lexer->source, token->location));
}
