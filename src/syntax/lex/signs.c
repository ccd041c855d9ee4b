/*
 * signs.c
 *	  What the characters beyond ASCII, and LaTeX's names for them, stand for.
 *
 * The sets of characters below are in UTF-8.  Each starts with the proper sign,
 * and goes on with what word processors, PDF files and keyboards make of it.
 */
#include "postgres.h"

#include "syntax/lex/scanner.h"

typedef struct Sign
{
	const char *spelling;
	const char *written;
} Sign;

static const Sign signs[] = {
	{"\\sigma", "σ𝜎𝛔𝝈"},
	{"\\pi", "πΠ∏𝜋𝛑𝝅𝛱"},
	{"\\rho", "ρϱ⍴𝜌𝛒𝝆"},
	{"\\gamma", "γ𝛾𝛄𝜸"},
	{SCRIPT_G, "𝒢𝓖ℑℱ𝔉"},
	{"\\tau", "τ𝜏𝛕𝝉"},
	{"\\delta", "δ∂𝛿𝛅𝜹"},
	{"\\times", "×⨯⨉✕✖"},
	{"\\bowtie", "⋈⨝"},
	{"\\leftouterjoin", "⟕"},
	{"\\rightouterjoin", "⟖"},
	{"\\fullouterjoin", "⟗"},
	{"\\ltimes", "⋉"},
	{"\\rtimes", "⋊"},
	{"\\triangleright", "▷⊳▹"},
	{"\\div", "÷"},
	{"\\cup", "∪⋃"},
	{"\\cap", "∩⋂"},
	{"\\setminus", "∖⧵"},
	{"and", "∧⋀"},
	{"or", "∨⋁"},
	{"xor", "⊻⊕"},
	{"not", "¬￢"},
	{"in", "∈∊"},
	{"\\notin", "∉"},
	{"exists", "∃"},
	{"\\nexists", "∄"},
	{"forall", "∀"},
	{"\\iff", "↔⟷⇔⟺"},
	{"<-", "←⟵"},
	{"->", "→⟶⇒⟹↦"},
	{":=", "≔"},
	{"<>", "≠"},
	{"<=", "≤⩽≦"},
	{">=", "≥⩾≧"},
	{"-", "−–—‐‑‒－"},
	{"*", "∗⋅·＊"},
	{"/", "∕／"},
	{"|", "∣｜"},
	{"+", "＋"},
	{"=", "＝"},
	{"<", "＜⟨〈"},
	{">", "＞⟩〉"},
	{"(", "（"},
	{")", "）"},
	{",", "，"},
	{";", "；\u037e"},
	{":", "：∶"},
};

/* Here, blanks separate the commands that are written for a sign. */
static const Sign commands[] = {
	{"and", "wedge land bigwedge"},
	{"or", "vee lor bigvee"},
	{"xor", "oplus veebar"},
	{"not", "neg lnot not"},
	{"in", "in"},
	{"exists", "exists"},
	{"forall", "forall"},
	{"<", "lt textless langle"},
	{">", "gt textgreater rangle"},
	{"<=", "leq le leqslant leqq"},
	{">=", "geq ge geqslant geqq"},
	{"<>", "neq ne"},
	{"<-", "leftarrow gets longleftarrow Leftarrow"},
	{"->", "rightarrow to longrightarrow mapsto Rightarrow Longrightarrow implies"},
	{"\\iff", "leftrightarrow longleftrightarrow Leftrightarrow Longleftrightarrow"},
	{":=", "coloneqq coloneq"},
	{":", "colon"},
	{"*", "cdot ast"},
	{"%", "bmod"},
	{"~", "sim"},
	{"|", "mid vert lvert rvert"},
	{"(", "lparen"},
	{")", "rparen"},
	{"[", "lbrack"},
	{"]", "rbrack"},
	{"{", "lbrace"},
	{"}", "rbrace"},
	{"\\pi", "Pi prod varPi"},
	{"\\rho", "varrho"},
	{"\\gamma", "Gamma"},
	{SCRIPT_G, "Im"},
	{"\\bowtie", "Join"},
	{"\\ltimes", "semijoin leftsemijoin"},
	{"\\rtimes", "rightsemijoin"},
	{"\\triangleright", "rhd vartriangleright antijoin"},
	{"\\cup", "bigcup"},
	{"\\cap", "bigcap"},
	{"\\setminus", "backslash smallsetminus textbackslash"},
};

pg_wchar
read_character(const char *text, int *length)
{
	const unsigned char *bytes = (const unsigned char *) text;

	*length = 1;
	if (!IS_HIGHBIT_SET(*text))
		return *bytes;

	/* SQL_ASCII converts nothing, so the bytes must be UTF-8 as they are. */
	*length = strnlen(text, GetDatabaseEncoding() == PG_SQL_ASCII
								? pg_utf_mblen(bytes)
								: pg_encoding_mblen(GetDatabaseEncoding(), text));
	return utf8_to_unicode((unsigned char *) pg_server_to_any(text, *length, PG_UTF8));
}

pg_wchar
character_at(const char *p)
{
	int length;

	return read_character(p, &length);
}

const char *
after_character(const char *p)
{
	int length;

	read_character(p, &length);
	return p + length;
}

static bool
is_among(pg_wchar c, const char *set)
{
	for (const unsigned char *p = (const unsigned char *) set; *p; p += pg_utf_mblen(p))
		if (utf8_to_unicode(p) == c)
			return true;
	return false;
}

bool
is_line_break(pg_wchar c)
{
	return c == '\n' || c == '\r' || c == 0x85 || c == 0x2028 || c == 0x2029;
}

/* Spaces of every width, none included, and the byte-order mark. */
bool
is_blank(pg_wchar c)
{
	return is_line_break(c) || (c >= 0x2000 && c <= 0x200F) ||
		   (c >= 0x2060 && c <= 0x2064) ||
		   is_among(c, " \t\f\v\u00a0\u00ad\u1680\u202f\u205f\u3000\ufeff");
}

/* As in SQL, most of what is not ASCII is a letter, but not the blocks of signs. */
bool
is_letter(pg_wchar c)
{
	if (c < 0xC0)
		return c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == 0xB5;
	return !(c >= 0x2000 && c <= 0x2BFF) && !is_private(c) && c != 0xFFFD &&
		   !is_blank(c) && !sign_spelling(c);
}

bool
is_greek(pg_wchar c)
{
	return c >= 0x386 && c <= 0x3FF;
}

/* What such a character looks like depends on the font. */
bool
is_private(pg_wchar c)
{
	return c >= 0xE000 && c <= 0xF8FF;
}

/* Accents, primes and the quotation marks that we do not take as such. */
bool
resembles_quote(pg_wchar c)
{
	return is_among(c, "`´¨«»‹›‛‟′″‴‵‶❛❜❝❞");
}

char
quote_kind(pg_wchar c)
{
	if (is_among(c, "'‘’‚"))
		return '\'';
	return is_among(c, "\"“”„") ? '"' : 0;
}

const char *
sign_spelling(pg_wchar c)
{
	for (int i = 0; c >= 0x80 && i < lengthof(signs); i++)
		if (is_among(c, signs[i].written))
			return signs[i].spelling;
	return NULL;
}

const char *
command_spelling(const char *command)
{
	if (command[1 + strspn(command + 1, LETTERS)] != '\0')
		return command;
	for (int i = 0; i < lengthof(commands); i++)
		if (word_in(command + 1, commands[i].written))
			return commands[i].spelling;
	return command;
}
