/*
 * likeness.c
 *	  Compares names by their words.  That needs no language, beyond the stems.
 */
#include "postgres.h"

#include "discover/names.h"

static bool
is_prefix(const char *start, const char *word)
{
	return strlen(start) >= MIN_STEM && begins_with(word, start);
}

static bool
is_suffix(const char *end, const char *word)
{
	return strlen(end) >= MIN_STEM && ends_with(word, end);
}

/* As "dept" does "department". */
static bool
abbreviates(const char *letters, const char *word)
{
	if (*letters != *word || strlen(letters) < MIN_STEM)
		return false;
	for (; *letters && *word; word++)
		letters += *letters == *word;
	return *letters == '\0';
}

static bool
any_is_prefix(const List *stems, const char *word)
{
	ListCell *lc;

	foreach(lc, stems)
		if (is_prefix(lfirst(lc), word))
			return true;
	return false;
}

bool
names_begin_alike(const Words *a, const Words *b)
{
	return a->stems != NIL && b->stems != NIL &&
		   strcmp(linitial(a->stems), linitial(b->stems)) == 0;
}

/* Is it the other with further words? */
bool
name_extends(const Words *longer, const Words *shorter)
{
	return list_length(longer->stems) > list_length(shorter->stems) &&
		   is_prefix(shorter->joined, longer->joined);
}

/* The last word of a name is what it is, and those before only qualify that. */
double
compare_words(const Words *reference, const Words *target)
{
	const char *head = llast(reference->stems);
	const char *target_head = llast(target->stems);

	if (strcmp(reference->joined, target->joined) == 0)
		return 1;
	if (is_suffix(target->joined, reference->joined)) /* billing_address, address */
		return 0.85;
	if (is_suffix(reference->joined, target->joined)) /* customer, shop_customer */
		return LIKE_ITS_END;
	if (strcmp(head, target_head) == 0 && !is_digit(*head)) /* home_team, club_team */
		return 0.65;
	if (is_prefix(head, target_head) ||
		is_prefix(target_head, head)) /* cust, customer */
		return 0.65;
	if (strlen(target->joined) > MIN_STEM && strstr(reference->joined, target->joined))
		return 0.55; /* account_from, account */
	if (abbreviates(head, target->joined) || abbreviates(head, target_head) ||
		abbreviates(target_head, head))
		return 0.5;
	return any_is_prefix(reference->stems, target_head) ? 0.45
														: 0; /* ship_to, shipment */
}
