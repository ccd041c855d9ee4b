/*
 * print.c
 *	  A tree of steps as indented text, and as a picture.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "rel/lists.h"
#include "show/phrase.h"
#include "steps/steps.h"

#define MAX_LABEL_BYTES 200

/* In a picture. */
#define MAX_COLUMNS_DRAWN 8
#define WRAP_BYTES 56
#define LEAF_COLOR "#fdf0d5"
#define OPERATOR_COLOR "#d6e4f5"

static char *
title_of(const Step *step)
{
	char *label = abridged(step->label, MAX_LABEL_BYTES);

	return one_line(step->name ? psprintf("%s = %s", step->name, label) : label);
}

static char *
outcome_of(const Step *step)
{
	char *count = step->count ? psprintf("%s row%s", step->count,
										 strcmp(step->count, "1") == 0 ? "" : "s")
							  : NULL;

	if (count && step->remark)
		return psprintf("%s; %s", count, one_line(step->remark));
	return step->remark ? one_line(step->remark) : count;
}

static bool
has_more_rows(const Step *step)
{
	return step->rows != NIL &&
		   (step->count == NULL || strtod(step->count, NULL) > list_length(step->rows));
}

/* -------------------------------------------------------------------- text */

typedef struct Sheet
{
	StringInfo text;
	StringInfo margin; /* the lines that lead to the steps further down */
	List *shown;
} Sheet;

static void
put_line(Sheet *sheet, const char *start, const char *rest)
{
	appendStringInfo(sheet->text, "%s%s%s\n", sheet->margin->data, start, rest);
}

static void
put_rows(Sheet *sheet, const Step *step)
{
	const char *start = step->inputs ? "|   " : "    ";
	List *headings = NIL;
	List *rules = NIL;
	ListCell *lc;

	foreach(lc, step->headings)
	{
		int width = display_width(one_line(lfirst(lc)));

		headings = lappend(headings, one_line(lfirst(lc)));
		rules = lappend(rules, memset(palloc0(width + 1), '-', width));
	}
	foreach(lc, grid_lines(list_concat(list_make2(headings, rules), step->rows)))
		put_line(sheet, start, lfirst(lc));
	if (has_more_rows(step))
		put_line(sheet, start, "...");
}

/* The caller has begun the line. */
static void
put_step(Sheet *sheet, Step *step)
{
	bool has_table = step->rows != NIL && step->headings != NIL;
	int width = sheet->margin->len;
	ListCell *lc;

	check_stack_depth();
	if (list_member_ptr(sheet->shown, step))
	{
		appendStringInfo(sheet->text, "%s, as above\n", one_line(step->name));
		return;
	}
	sheet->shown = lappend(sheet->shown, step);
	appendStringInfoString(sheet->text, title_of(step));
	if (!has_table)
		appendStringInfo(sheet->text, "  : (%s)",
						 one_line(join_words(step->headings, ", ")));
	if (outcome_of(step))
		appendStringInfo(sheet->text, "  -- %s", outcome_of(step));
	appendStringInfoChar(sheet->text, '\n');
	if (has_table)
		put_rows(sheet, step);
	foreach(lc, step->inputs)
	{
		bool is_last = lnext(step->inputs, lc) == NULL;

		appendStringInfo(
			sheet->text, "%s%s- %s", sheet->margin->data, is_last ? "`" : "+",
			foreach_current_index(lc) < step->noperands ? "" : "subquery: ");
		appendStringInfoString(sheet->margin, is_last ? "   " : "|  ");
		put_step(sheet, lfirst(lc));
		sheet->margin->data[sheet->margin->len = width] = '\0';
	}
}

char *
show_steps(Step *root)
{
	Sheet sheet = {makeStringInfo(), makeStringInfo()};

	put_step(&sheet, root);
	return sheet.text->data;
}

/* ----------------------------------------------------------------- picture */

/* Graphviz takes no empty element, and its labels are XML. */
static char *
as_html(const char *text, bool wraps)
{
	StringInfo html = makeStringInfo();
	int column = 0;

	for (const char *c = *text ? one_line(text) : " "; *c; c++, column++)
	{
		if (wraps && *c == ' ' && column >= WRAP_BYTES)
		{
			appendStringInfoString(html, "<br/>");
			column = 0;
		}
		else if (strchr("<>&\"[]", *c))
			appendStringInfo(html, "&#%d;", *c);
		else
			appendStringInfoString(html, *c == '\\' ? "\\\\" : (char[]){*c, '\0'});
	}
	return html->data;
}

static void
draw_cells(StringInfo out, const List *cells, const char *element)
{
	int count = Min(list_length(cells), MAX_COLUMNS_DRAWN);

	appendStringInfoString(out, "    <tr>");
	for (int i = 0; i < count; i++)
		appendStringInfo(out, "<td align=\"left\"><%s>%s</%s></td>", element,
						 as_html(list_nth(cells, i), false), element);
	appendStringInfoString(out, count < list_length(cells) ? "<td>...</td></tr>\n"
														   : "</tr>\n");
}

static void
draw_band(StringInfo out, const Step *step, const char *color, const char *html)
{
	int span = Min(Max(list_length(step->headings), 1), MAX_COLUMNS_DRAWN + 1);

	appendStringInfo(out, "    <tr><td colspan=\"%d\" bgcolor=\"%s\">%s</td></tr>\n",
					 span, color, html);
}

static void
draw_step(StringInfo out, const Step *step, int number)
{
	ListCell *lc;

	appendStringInfo(out,
					 "  step%d [label=<<table border=\"1\" cellborder=\"0\" "
					 "cellspacing=\"0\" cellpadding=\"3\">\n",
					 number);
	draw_band(
		out, step, step->inputs ? OPERATOR_COLOR : LEAF_COLOR,
		psprintf("<font point-size=\"13\">%s</font>", as_html(title_of(step), true)));
	if (step->headings != NIL)
		draw_cells(out, step->headings, "b");
	foreach(lc, step->headings ? step->rows : NIL)
		draw_cells(out, lfirst(lc), "font");
	if (outcome_of(step))
		draw_band(out, step, "#f5f6f8",
				  psprintf("%s%s",
						   has_more_rows(step) && step->count
							   ? psprintf("%d of ", list_length(step->rows))
							   : "",
						   as_html(outcome_of(step), true)));
	appendStringInfoString(out, "  </table>>];\n");
}

char *
show_steps_dot(Step *root)
{
	StringInfo out = makeStringInfo();
	List *steps = list_steps(root);
	ListCell *each, *lc;

	appendStringInfoString(
		out,
		"digraph tree {\n"
		"  graph [ordering=out, ranksep=0.3, pad=0.15];\n"
		"  node [shape=plain, fontname=Helvetica, fontsize=10, color=\"#5b6370\"];\n"
		"  edge [dir=back, color=\"#5b6370\", arrowsize=0.7];\n");
	foreach(each, steps)
	{
		const Step *step = lfirst(each);

		draw_step(out, step, foreach_current_index(each));
		foreach(lc, step->inputs)
			appendStringInfo(
				out, "  step%d -> step%d%s;\n", foreach_current_index(each),
				list_position_ptr(steps, lfirst(lc)),
				foreach_current_index(lc) < step->noperands ? "" : " [style=dashed]");
	}
	appendStringInfoString(out, "}\n");
	return out->data;
}
