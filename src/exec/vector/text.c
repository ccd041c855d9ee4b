/*
 * text.c
 *	  Loops for strings, where their bytes decide: comparisons, IN lists and substrings.
 *
 * The cast of char(n) to text drops trailing blanks.  We do not make that copy, but
 * note that the operand is padded.  A toasted string is declined.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"
#include "utils/fmgroids.h"

#include "exec/vector/bytes.h"
#include "exec/vector/scalar.h"

/* In characters.  A batch of longer substrings could take too much memory. */
#define MAX_SUBSTRING 64

/* Most of its strings are ruled out by their sizes, sooner than by a search. */
#define MAX_SHORT_LIST 8

/* Whether each operand's trailing blanks are to be ignored. */
typedef struct Padding
{
	bool left;
	bool right;
} Padding;

typedef struct StringList
{
	InList list;
	Bytes *strings; /* in order */
	bool is_padded; /* the operand */
	bool initials[UCHAR_MAX + 1];
} StringList;

typedef struct Substring
{
	int skipped; /* characters */
	int length;
	bool is_padded;
} Substring;

static bool
is_call_of(const Expr *expr, Oid function)
{
	return IsA(expr, FuncExpr) && ((const FuncExpr *) expr)->funcid == function;
}

static Expr *
before_trimming(const Expr *expr)
{
	if (is_call_of(expr, F_TEXT_BPCHAR))
		return linitial(((const FuncExpr *) expr)->args);
	return unconstify(Expr *, expr);
}

/* Can compile_string() do it? */
bool
is_string(const Expr *expr)
{
	check_stack_depth();
	return has_datums(before_trimming(expr));
}

/* Sets *is_padded if trailing blanks are no part of its values. */
Scalar *
compile_string(Evaluator *evaluator, Expr *expr, bool *is_padded)
{
	*is_padded |= before_trimming(expr) != expr;
	return compile_scalar(evaluator, before_trimming(expr));
}

static inline int
order_strings(Bytes a, Bytes b)
{
	int order = memcmp(a.data, b.data, Min(a.size, b.size));

	return order != 0 ? order : a.size - b.size;
}

/* ---------------------------------------------------------------- IN lists */

static int
order_elements(const void *a, const void *b)
{
	return order_strings(*(const Bytes *) a, *(const Bytes *) b);
}

/* It is the same with and without trailing blanks. */
static inline uint8
initial(Bytes string)
{
	return string.size > 0 ? string.data[0] : ' ';
}

static inline bool
is_listed(const StringList *list, Bytes string)
{
	int low = 0;
	int high = list->list.count;

	if (high <= MAX_SHORT_LIST)
	{
		while (low < high && !same_bytes(string, list->strings[low]))
			low++;
		return low < high;
	}
	while (low < high)
	{
		int middle = (low + high) / 2;
		int order = order_strings(string, list->strings[middle]);

		if (order == 0)
			return true;
		if (order < 0)
			high = middle;
		else
			low = middle + 1;
	}
	return false;
}

/* Most rows are ruled out by their first byte, with no branch to mispredict. */
static int
find_strings(const Operation *operation, Values *a, Values *b, int *rows, int count)
{
	const StringList *list = operation->data;
	const Values operand = *a;
	Datum *found = write_words(a);
	int *candidates = copy_rows(operation->scalar.evaluator, rows, 0);
	int ncandidates = 0;
	bool is_toasted = false;

	note_kernel(KERNEL_STRING_LIST);
	for (int i = 0; i < count; i++)
	{
		Datum value = word_at(&operand, rows[i]);
		bool may_match = list->initials[initial(string_bytes(value, false))];

		is_toasted |= value_is_toasted(value, -1);
		found[rows[i]] = value & -(Datum) may_match;
		candidates[ncandidates] = rows[i];
		ncandidates += may_match;
	}
	for (int i = 0; !is_toasted && i < ncandidates; i++)
		found[candidates[i]] = BoolGetDatum(
			is_listed(list, string_bytes(found[candidates[i]], list->is_padded)));
	pfree(candidates);
	return is_toasted ? DECLINED : conclude_list_test(&list->list, found, rows, count);
}

/* is_padded is for an operator of char(n). */
Scalar *
compile_text_list(Evaluator *evaluator, Expr *expr, const InList *given, bool is_padded)
{
	StringList *list;

	if (!is_string(expr))
		return NULL;
	list = palloc(sizeof(StringList));
	*list = (StringList){*given, palloc(sizeof(Bytes) * given->count), is_padded};
	for (int i = 0; i < given->count; i++)
	{
		list->strings[i] = string_bytes(
			PointerGetDatum(PG_DETOAST_DATUM_PACKED(given->elements[i])), is_padded);
		list->initials[initial(list->strings[i])] = true;
	}
	qsort(list->strings, given->count, sizeof(Bytes), order_elements);
	return make_operation(
		find_strings, compile_string(evaluator, expr, &list->is_padded), NULL, 0, list);
}

/* ------------------------------------------------------------- comparisons */

static int
compare_strings(const Operation *operation, Values *a, Values *b, int *rows, int count)
{
	const Padding *padding = operation->data;
	const Values left = *a;
	Datum *words = write_words(a);

	note_kernel(KERNEL_COMPARE_STRINGS);
	for (int i = 0; i < count; i++)
	{
		Datum x = word_at(&left, rows[i]);
		Datum y = word_at(b, rows[i]);
		int order;

		if (value_is_toasted(x, -1) || value_is_toasted(y, -1))
			return DECLINED;
		order = order_strings(string_bytes(x, padding->left),
							  string_bytes(y, padding->right));
		words[rows[i]] = BoolGetDatum(accepts_order(operation->detail, order, 0));
	}
	return count;
}

/* Equality with a constant is a list of one. */
Scalar *
compile_text_comparison(Evaluator *evaluator, const Call *call, int accepts,
						bool is_padded)
{
	Expr *left = linitial(call->args);
	Expr *right = lsecond(call->args);
	const Const *constant = known_constant(right);
	Padding *padding;

	if (constant && (accepts == EQUAL || accepts == (LESS | GREATER)))
		return compile_text_list(evaluator, left,
								 &(InList){unconstify(Datum *, &constant->constvalue),
										   1, .is_negated = accepts != EQUAL},
								 is_padded);
	if (!is_string(left) || !is_string(right))
		return NULL;
	padding = palloc(sizeof(Padding));
	*padding = (Padding){is_padded, is_padded};
	return make_operation(
		compare_strings, compile_string(evaluator, left, &padding->left),
		compile_string(evaluator, right, &padding->right), accepts, padding);
}

/* -------------------------------------------------------------- substrings */

/* The bytes of the first so many characters.  No server encoding disguises ASCII. */
static inline int
prefix_size(Bytes string, int characters)
{
	int size = Min(string.size, characters);
	uint64 bits = 0;
	int i = 0;

	for (; i + 8 <= size; i += 8)
		bits |= load_word(string.data + i);
	for (; i < size; i++)
		bits |= (uint8) string.data[i];
	if (bits & EACH_BYTE(HIGHBIT))
		return pg_mbcharcliplen(string.data, string.size, characters);
	return size;
}

static int
cut_substrings(const Operation *operation, Values *a, Values *b, int *rows, int count)
{
	const Substring *substring = operation->data;
	const Values operand = *a;
	Datum *words = write_words(a);

	note_kernel(KERNEL_SUBSTRING);
	for (int i = 0; i < count; i++)
	{
		Datum value = word_at(&operand, rows[i]);
		Bytes string;
		int first;
		int size;
		text *result;

		if (value_is_toasted(value, -1))
			return DECLINED;
		string = string_bytes(value, substring->is_padded);
		first = prefix_size(string, substring->skipped);
		size = prefix_size(string, substring->skipped + substring->length) - first;
		result =
			MemoryContextAlloc(operation->scalar.evaluator->results, VARHDRSZ + size);
		SET_VARSIZE(result, VARHDRSZ + size);
		memcpy(VARDATA(result), string.data + first, size);
		words[rows[i]] = PointerGetDatum(result);
	}
	return count;
}

/* 0 unless it is a constant from 1 to MAX_SUBSTRING. */
static int
small_argument(const FuncExpr *call, int position)
{
	const Const *constant = known_constant(list_nth(call->args, position));
	int value = constant ? DatumGetInt32(constant->constvalue) : 0;

	return value > 0 && value <= MAX_SUBSTRING ? value : 0;
}

/* Is it a short substring of a column, between constant bounds? */
bool
is_short_substring(const Expr *expr)
{
	const FuncExpr *call = (const FuncExpr *) expr;

	return (is_call_of(expr, F_SUBSTRING_TEXT_INT4_INT4) ||
			is_call_of(expr, F_SUBSTR_TEXT_INT4_INT4)) &&
		   small_argument(call, 1) > 0 && small_argument(call, 2) > 0 &&
		   expr_as_column(before_trimming(linitial(call->args)));
}

Scalar *
compile_substring(Evaluator *evaluator, const Call *call)
{
	Substring *substring;

	if (!is_short_substring(call->expr))
		return NULL;
	substring = palloc(sizeof(Substring));
	*substring = (Substring){small_argument((FuncExpr *) call->expr, 1) - 1,
							 small_argument((FuncExpr *) call->expr, 2)};
	return make_operation(
		cut_substrings,
		compile_string(evaluator, linitial(call->args), &substring->is_padded), NULL, 0,
		substring);
}
