/*
 * like.c
 *	  A loop for LIKE with a constant pattern whose only wildcard is %.
 *
 * The pieces between the wildcards are sought as bytes.  That is right in UTF-8 and in
 * encodings of single bytes, where no character's bytes occur within others.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "mb/pg_wchar.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"

#include "exec/vector/bytes.h"
#include "exec/vector/scalar.h"
#include "machine/identity.h"

/* The first and the last piece may be empty. */
typedef struct Pattern
{
	Bytes *pieces;
	int npieces;
	bool is_padded; /* the operand */
} Pattern;

/* Might the piece begin in any of these 8 places, to judge by its two ends? */
static inline bool
may_begin_within(const char *data, Bytes piece)
{
	uint64 differences =
		(load_word(data) ^ EACH_BYTE(piece.data[0])) |
		(load_word(data + piece.size - 1) ^ EACH_BYTE(piece.data[piece.size - 1]));

	return ((differences - EACH_BYTE(1)) & ~differences & EACH_BYTE(0x80)) != 0;
}

static inline bool
begins_with(const char *data, Bytes piece)
{
	return piece.size == 0 ||
		   (data[0] == piece.data[0] && memcmp(data, piece.data, piece.size) == 0);
}

/* Where the piece first ends, or NULL if it is not there. */
static const char *
skip_past(const char *data, const char *end, Bytes piece)
{
	int places = (int) (end - data) - piece.size + 1;

	for (int next = 0; next < places; next += 8)
	{
		int first = Max(Min(next, places - 8), 0);

		if (places >= 8 && !may_begin_within(data + first, piece))
			continue;
		for (int place = next; place < Min(next + 8, places); place++)
		{
			if (begins_with(data + place, piece))
				return data + place + piece.size;
		}
	}
	return NULL;
}

static inline bool
matches(const Pattern *pattern, Bytes string)
{
	Bytes prefix = pattern->pieces[0];
	Bytes suffix = pattern->pieces[pattern->npieces - 1];
	const char *data;
	const char *end;

	if (pattern->npieces == 1)
		return string.size == prefix.size && begins_with(string.data, prefix);
	if (string.size < prefix.size + suffix.size)
		return false;
	data = string.data + prefix.size;
	end = string.data + string.size - suffix.size;
	if (!begins_with(string.data, prefix) || !begins_with(end, suffix))
		return false;
	for (int i = 1; data != NULL && i < pattern->npieces - 1; i++)
		data = skip_past(data, end, pattern->pieces[i]);
	return data != NULL;
}

static int
match_strings(const Operation *operation, Values *a, Values *b, int *rows, int count)
{
	const Pattern *pattern = operation->data;
	const Values operand = *a;
	Datum *words = write_words(a);
	bool wanted = operation->detail;

	note_kernel(KERNEL_LIKE);
	for (int i = 0; i < count; i++)
	{
		Datum value = word_at(&operand, rows[i]);

		CHECK_FOR_INTERRUPTS();
		if (value_is_toasted(value, -1))
			return DECLINED;
		words[rows[i]] = BoolGetDatum(
			matches(pattern, string_bytes(value, pattern->is_padded)) == wanted);
	}
	return count;
}

/* Takes the escapes out of the text.  NULL if it has a _, or ends in an escape. */
static Pattern *
parse_pattern(char *text)
{
	Pattern *pattern = palloc(sizeof(Pattern));
	int npieces = 1;
	Bytes *piece;

	for (const char *c = text; *c != '\0'; c++)
		npieces += *c == '%';
	piece = pattern->pieces = palloc(sizeof(Bytes) * npieces);
	*piece = (Bytes){text, 0};
	for (const char *c = text; *c != '\0'; c++)
	{
		if (*c == '%')
		{
			if (piece->size > 0 || piece == pattern->pieces)
				*++piece = (Bytes){text, 0};
			continue;
		}
		if (*c == '_' || (*c == '\\' && *++c == '\0'))
			return NULL;
		*text++ = *c;
		piece->size++;
	}
	pattern->npieces = (int) (piece - pattern->pieces) + 1;
	pattern->is_padded = false;
	return pattern;
}

/* To LIKE, the trailing blanks of char(n) count. */
Scalar *
compile_like(Evaluator *evaluator, const Call *call)
{
	bool wanted = call->function == F_TEXTLIKE || call->function == F_BPCHARLIKE;
	const Const *constant;
	Pattern *pattern;

	if (!wanted && call->function != F_TEXTNLIKE && call->function != F_BPCHARNLIKE)
		return NULL;
	constant = known_constant(lsecond(call->args));
	if (constant == NULL || !is_string(linitial(call->args)) ||
		type_equality(TEXTOID, call->collation) != EQUALITY_BYTES ||
		(GetDatabaseEncoding() != PG_UTF8 && pg_database_encoding_max_length() > 1) ||
		(pattern = parse_pattern(TextDatumGetCString(constant->constvalue))) == NULL)
		return NULL;
	return make_operation(
		match_strings,
		compile_string(evaluator, linitial(call->args), &pattern->is_padded), NULL,
		wanted, pattern);
}
