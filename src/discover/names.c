/*
 * names.c
 *	  Takes names apart into words, and finds what those suggest.
 *
 * A stem needs no language, beyond the plural in -s.  The lists of words are English,
 * and only help where a column is not named after what it refers to.
 */
#include "postgres.h"

#include "common/hashfn.h"

#include "discover/names.h"
#include "machine/column.h"

/* Each word of a list has a blank on either side. */
static const char *const table_marks = " t tb tbl tab table dim fact lkp lookup ref ";
static const char *const key_marks =
	" id key sk fk pk ptr ref via uuid guid oid code cd ";
static const char *const reference_marks = " fk ptr ref ";
static const char *const number_marks = " no nr num nbr number ";
static const char *const placeholders = " col column field fld attr var val value ";

static const char *const measures =
	" age amount amt balance capacity cent cnt cost count day depth discount duration height"
	" hour index length level limit max min minute month order percent point pos position"
	" price priority qty quantity quarter rank rate rating score second seq sequence size"
	" star stock sum total unit version view week weight width year ";

static const char *const staff =
	" admin agent emp employee personnel staff user usr worker ";

static const char *const other_people =
	" account doctor driver faculty instructor member nurse people person physician"
	" professor teacher technician ";

static const char *const staff_roles =
	" adviser advisor agent approver assigned assignee boss by cashier chair chief clerk"
	" creator editor head lead leader manager mentor mgr moderator rep reports"
	" representative responsible salesperson supervisor ";

static const char *const other_roles =
	" author buyer contact owner recipient reporter reviewer seller sender ";

static const char *const kin =
	" ancestor boss duplicate father manager mentor mgr mother next original parent"
	" predecessor prev previous referred referrer reply reports root successor super"
	" supervisor ";

/* Before "to", these make the end of a range rather than someone's counterpart. */
static const char *const ranges = " active date effective period range time valid ";

/* Words that only seem to have "id" in front. */
static const char *const false_ids[] = {"idea", "iden", "idio", "idle", "idx"};

/* What may be written onto a word without a break, as in "custkey". */
static const char *const endings[] = {"id",		  "key",   "code",	 "no",
									  "nr",		  "num",   "number", "qty",
									  "quantity", "price", "amount", "by"};

static bool
is_among(const char *word, const char *list)
{
	char padded[NAMEDATALEN + 2];

	snprintf(padded, sizeof(padded), " %s ", word);
	return strstr(list, padded) != NULL;
}

static bool
any_is_among(const List *words, const char *list)
{
	ListCell *lc;

	foreach(lc, words)
		if (is_among(lfirst(lc), list))
			return true;
	return false;
}

static bool
is_among_in_any_number(const char *word, const char *list)
{
	return is_among(word, list) ||
		   (ends_with(word, "s") && is_among(pnstrdup(word, strlen(word) - 1), list));
}

/* ------------------------------------------------------------------- words */

static bool
is_upper(char c)
{
	return c >= 'A' && c <= 'Z';
}

static bool
is_lower(char c)
{
	return (c >= 'a' && c <= 'z') || IS_HIGHBIT_SET(c);
}

/* Given that the character before is in a word.  "HTTPServer2" has three. */
static bool
continues_word(const char *at)
{
	if (is_digit(at[-1]))
		return is_digit(*at);
	return is_lower(*at) || (is_upper(*at) && is_upper(at[-1]) && !is_lower(at[1]));
}

static List *
split_words(const char *name)
{
	List *words = NIL;

	while (*name)
	{
		const char *start = name++;
		char *word;

		if (!is_upper(*start) && !is_lower(*start) && !is_digit(*start))
			continue;
		while (continues_word(name))
			name++;
		words = lappend(words, word = pnstrdup(start, name - start));
		for (; *word; word++)
			*word = (char) pg_ascii_tolower(*word);
	}
	return words;
}

static List *
split_ending(List *words)
{
	char *last = words ? llast(words) : "";

	for (size_t i = 0; i < lengthof(endings); i++)
	{
		int length = (int) strlen(last) - (int) strlen(endings[i]);

		if (length >= MIN_STEM && ends_with(last, endings[i]))
		{
			last[length] = '\0';
			return lappend(words, pstrdup(endings[i]));
		}
	}
	return words;
}

/* As in "idcustomer" and "fkcustomer". */
static List *
split_leading_mark(List *words)
{
	char *first = words ? linitial(words) : "";

	for (size_t i = 0; i < lengthof(false_ids); i++)
		if (begins_with(first, false_ids[i]))
			return words;
	if (strlen(first) < 2 + MIN_STEM ||
		!(begins_with(first, "id") || begins_with(first, "fk")))
		return words;
	linitial(words) = first + 2;
	return lcons(pnstrdup(first, 2), words);
}

/* Crude, but the same for a singular and its plural. */
static char *
stem_of(const char *word)
{
	char *stem = pstrdup(strcmp(word, "people") == 0 ? "person" : word);
	size_t length = strlen(stem);

	while (length > MIN_STEM && strchr("es", stem[length - 1]))
		stem[--length] = '\0';
	if (length > MIN_STEM && stem[length - 1] == 'y')
		stem[length - 1] = 'i';
	return stem;
}

static List *
words_not_among(const List *words, const char *list)
{
	List *others = NIL;
	ListCell *lc;

	foreach(lc, words)
		if (!is_among(lfirst(lc), list))
			others = lappend(others, lfirst(lc));
	return others;
}

static bool
has_meaning(const List *words)
{
	ListCell *lc;

	foreach(lc, words)
	{
		const char *word = lfirst(lc);

		if (strlen(word) >= MIN_STEM && !is_digit(*word) &&
			!is_among(word, placeholders))
			return true;
	}
	return false;
}

static uint64
letter_bit(char letter, char before)
{
	return UINT64CONST(1) << ((unsigned char) letter + 11 * (unsigned char) before) %
								 64;
}

static Words *
make_name(const List *words)
{
	Words *name = palloc0(sizeof(Words));
	char *joined = "";
	ListCell *lc;

	foreach(lc, words)
	{
		name->stems = lappend(name->stems, stem_of(lfirst(lc)));
		name->initials |= letter_bit(*(char *) lfirst(lc), '\0');
		joined = psprintf("%s%s", joined, (char *) lfirst(lc));
	}
	name->joined = stem_of(joined);
	for (const char *at = name->joined; at[0] && at[1]; at++)
		name->pairs |= letter_bit(at[1], at[0]);
	name->has_meaning = has_meaning(words);
	return name;
}

/* --------------------------------------------------------------- disguises */

/* Is the word a way to write the known one, which is so long and has no terminator? */
typedef bool (*Disguise)(const char *word, const char *known, int length);

/* "mngr" */
static bool
lacks_vowels(const char *word, const char *known, int length)
{
	const char *next = word;

	for (int i = 0; i < length; i++)
		if ((i == 0 || !strchr("aeiou", known[i])) && *next++ != known[i])
			return false;
	return *next == '\0' && next - word > MIN_STEM;
}

/* "salesrep", though neither "prep" nor "overhead" */
static bool
is_glued_behind(const char *word, const char *known, int length)
{
	int rest = (int) strlen(word) - length;

	return rest > MIN_STEM && strncmp(word + rest, known, length) == 0 &&
		   !ends_with(word, "ead");
}

/* "reportsto" and "parentgroup", though neither "parental" nor "supermarket" */
static bool
is_glued_in_front(const char *word, const char *known, int length)
{
	return length > 5 && strncmp(word, known, length) == 0 &&
		   (strlen(word + length) > MIN_STEM || strcmp(word + length, "to") == 0);
}

/* "dimemployee" and "appusers" */
static bool
is_glued_to_prefix(const char *word, const char *known, int length)
{
	int rest = (int) strlen(word) - length - ends_with(word, "s");

	return length > MIN_STEM && rest >= MIN_STEM &&
		   strncmp(word + rest, known, length) == 0;
}

/* The first of the list that the word may stand for, or else the word. */
static char *
unmask(char *word, const char *list, Disguise is_disguise)
{
	for (const char *known = list + 1, *end; (end = strchr(known, ' '));
		 known = end + 1)
		if (is_disguise(word, known, (int) (end - known)))
			return pnstrdup(known, end - known);
	return word;
}

/* The words as our lists have them.  That tells their sense, but names no table. */
static List *
plain_words(const List *words)
{
	const char *const lists[] = {measures, staff_roles, other_roles, kin};
	List *plain = NIL;
	ListCell *lc;

	foreach(lc, words)
	{
		char *word = unmask(lfirst(lc), kin, is_glued_in_front);

		word = unmask(word, staff_roles, is_glued_behind);
		word = unmask(word, other_roles, is_glued_behind);
		for (size_t i = 0; i < lengthof(lists); i++)
			word = unmask(word, lists[i], lacks_vowels);
		plain = lappend(plain, word);
	}
	return plain;
}

/* ------------------------------------------------------------------- names */

Words *
read_table_name(const char *text)
{
	List *words = split_words(text);
	List *unmarked = words_not_among(words, table_marks);
	Words *name;

	if (has_meaning(unmarked))
		words = unmarked;
	name = make_name(words);
	if (words != NIL)
	{
		name->is_staff = is_among_in_any_number(
			unmask(llast(words), staff, is_glued_to_prefix), staff);
		name->personal =
			name->is_staff || is_among_in_any_number(llast(words), other_people);
	}
	return name;
}

/* As in "number_of_seats" and "num_seats". */
static bool
is_count(const List *words)
{
	return list_length(words) > 1 && is_among(linitial(words), number_marks) &&
		   ends_with(llast(words), "s");
}

/* Unlike "address", "status" and "axis". */
static bool
is_plural(const char *word)
{
	size_t length = strlen(word);

	return length > MIN_STEM && word[length - 1] == 's' &&
		   !strchr("aiosu", word[length - 2]);
}

/* As in "ship_to". */
static bool
is_counterpart(const List *words)
{
	return list_length(words) > 1 && strcmp(llast(words), "to") == 0 &&
		   !any_is_among(words, ranges) && !any_is_among(words, measures);
}

static bool
has_role(const List *words)
{
	return any_is_among(words, staff_roles) || any_is_among(words, other_roles);
}

static Sense
sense_of(const List *words)
{
	if (words == NIL)
		return SENSE_NONE;
	if (any_is_among(words, key_marks))
		return SENSE_KEY;
	if (is_among_in_any_number(llast(words), measures) || is_count(words))
		return SENSE_MEASURE;
	if (has_role(words) || any_is_among(words, kin) || is_counterpart(words))
		return SENSE_KEY;
	if (any_is_among(words, number_marks))
		return SENSE_NUMBER;
	if (!has_meaning(words))
		return SENSE_NONE;
	return is_plural(llast(words)) ? SENSE_PLURAL : SENSE_PLAIN;
}

/* A follower or a payee is probably a person, though a folder is not. */
static double
personal_share(const List *words)
{
	const char *last = words ? llast(words) : "";

	if (has_role(words) || is_among(last, staff) || is_among(last, other_people))
		return 1;
	return ends_with(last, "er") || ends_with(last, "or") || ends_with(last, "ee") ? 0.7
																				   : 0;
}

static Words *
column_name(List *words)
{
	List *unmarked = words_not_among(words_not_among(words, key_marks), number_marks);
	Words *name = make_name(unmarked);
	List *plain = plain_words(unmarked);

	name->sense = sense_of(plain_words(words));
	name->is_reference = any_is_among(words, reference_marks);
	name->is_foreign_key = any_is_among(words, " fk ");
	if (name->sense == SENSE_KEY)
	{
		name->personal = personal_share(plain);
		name->is_staff = any_is_among(plain, staff_roles);
		name->is_kin = any_is_among(plain, kin);
	}
	return name;
}

/* Do all begin with the table's initials, as l_orderkey and l_partkey do? */
static bool
share_initials(const List *word_lists)
{
	const List *first = linitial(word_lists);
	ListCell *lc;

	foreach(lc, word_lists)
		if (list_length(lfirst(lc)) < 2 ||
			strcmp(linitial((List *) lfirst(lc)), linitial(first)) != 0)
			return false;
	return list_length(word_lists) > 1 && strlen(linitial(first)) <= MIN_STEM &&
		   !is_among(linitial(first), key_marks);
}

/*
 * How many letters all begin with, if those may be initials without a break.  They may
 * also be chance, as in "product" and "price", so the names keep them.
 */
static int
count_glued_initials(const List *word_lists)
{
	const List *first = linitial(word_lists);
	int count = MIN_STEM + 1;
	ListCell *lc;

	foreach(lc, word_lists)
	{
		const List *words = lfirst(lc);

		if (list_length(words) != 1)
			return 0;
		while (strncmp(linitial(words), linitial(first), count) != 0)
			count--;
	}
	return count >= 2 && count <= MIN_STEM && list_length(word_lists) > 1 ? count : 0;
}

static uint64
hash_text(const char *text)
{
	return hash_bytes_extended((const unsigned char *) text, (int) strlen(text), 0);
}

static void
note_spelling(Words *name, const char *text)
{
	const char *underscore = strchr(text, '_');

	name->spelling = hash_text(text);
	name->tail = underscore ? hash_text(underscore + 1) : 0;
}

List *
read_column_names(const List *columns)
{
	List *word_lists = NIL;
	List *names = NIL;
	int nskipped;
	int nglued;
	ListCell *lc;

	if (columns == NIL)
		return NIL;
	foreach(lc, columns)
		word_lists = lappend(word_lists, split_words(((Column *) lfirst(lc))->name));
	nskipped = share_initials(word_lists);
	nglued = count_glued_initials(word_lists);
	foreach(lc, word_lists)
	{
		List *words = list_copy_tail(lfirst(lc), nskipped);
		char *bare = nglued > 0 ? pstrdup((char *) linitial(words) + nglued) : "";
		Words *name = column_name(split_ending(split_leading_mark(words)));

		note_spelling(name, column_at(columns, foreach_current_index(lc))->name);
		name->bare = strlen(bare) >= MIN_STEM ? bare : NULL;
		names = lappend(names, name);
	}
	return names;
}
