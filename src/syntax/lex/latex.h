/*
 * latex.h
 *	  LaTeX's commands, as latex.c and settle.c both know them.
 */
#ifndef DSQUERY_SYNTAX_LEX_LATEX_H
#define DSQUERY_SYNTAX_LEX_LATEX_H

#include "syntax/lex/scanner.h"

/* Their argument is part of the query. */
#define FONTS \
	"text textit textbf texttt textsf textsc textrm textsl textup textmd textnormal " \
	"mathit mathrm mathbf mathsf mathtt mathcal mathscr mathfrak mathbb mathnormal " \
	"boldsymbol bm emph underline mbox hbox fbox boxed ensuremath operatorname " \
	"mathop mathbin mathrel mathord smash substack lefteqn"

/* They have no argument, and change what follows. */
#define SWITCHES \
	"it tt bf rm sf sc sl em cal itshape ttfamily bfseries rmfamily sffamily scshape " \
	"normalfont displaystyle textstyle scriptstyle scriptscriptstyle tiny scriptsize " \
	"footnotesize small normalsize large Large LARGE huge Huge limits nolimits"

typedef enum GroupKind
{
	GROUP_SYNTAX, /* its braces are tokens */
	GROUP_LAYOUT,
	GROUP_UNDERSET /* a subscript that is written before its operator */
} GroupKind;

extern bool command_in(const char *p, const char *words);
extern const char *argument_of(const char *p);

#endif /* DSQUERY_SYNTAX_LEX_LATEX_H */
