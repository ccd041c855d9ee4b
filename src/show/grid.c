/*
 * grid.c
 *	  Cells of text in aligned columns.
 */
#include "postgres.h"

#include "mb/pg_wchar.h"

#include "show/phrase.h"

int
display_width(const char *text)
{
	int width = 0;

	for (; *text; text += pg_mblen(text))
		width += Max(pg_dsplen(text), 0);
	return width;
}

static char *
grid_line(const List *cells, const int *widths)
{
	StringInfoData line;
	ListCell *lc;

	initStringInfo(&line);
	foreach(lc, cells)
	{
		appendStringInfoString(&line, lfirst(lc));
		appendStringInfoSpaces(&line, widths[foreach_current_index(lc)] + 2 -
										  display_width(lfirst(lc)));
	}
	while (line.len > 0 && line.data[line.len - 1] == ' ')
		line.data[--line.len] = '\0';
	return line.data;
}

/* rows is a list of lists of C strings, none longer than the first. */
List *
grid_lines(const List *rows)
{
	int *widths = palloc0(sizeof(int) * list_length(linitial(rows)));
	List *lines = NIL;
	ListCell *row;
	ListCell *cell;

	foreach(row, rows)
	{
		foreach(cell, lfirst(row))
		{
			int *width = &widths[foreach_current_index(cell)];

			*width = Max(*width, display_width(lfirst(cell)));
		}
	}
	foreach(row, rows)
		lines = lappend(lines, grid_line(lfirst(row), widths));
	return lines;
}
