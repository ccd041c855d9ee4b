"""Splits a file of SQL into its statements, as psql would."""

import re
from collections.abc import Iterator

# What is not closed runs to the end of the file, and the server then complains of it.
TOKEN = re.compile(r"""
    (?P<blank> \s+ | --[^\n]* | /\* )
  | (?P<end> ; | \\[^\n]* )
  | [eE]' (?: [^'\\] | \\. | '' )* '?
  | '[^']*'? | "[^"]*"?
  | (?P<tag> \$ (?: [^\W\d]\w* )? \$ ) .*? (?: (?P=tag) | \Z )
  | \w[\w$]* | .
""", re.VERBOSE | re.DOTALL)


def comment_end(text: str, start: int) -> int | None:
    """Where the comment that opens at start is closed. Such comments nest."""
    depth = 0
    for mark in re.compile(r"/\*|\*/").finditer(text, start):
        depth += 1 if mark[0] == "/*" else -1
        if depth == 0:
            return mark.end()
    return None


def statements(text: str) -> Iterator[str]:
    """Each without the comments around it. A command of psql only ends a statement."""
    start = stop = position = 0
    while token := TOKEN.match(text, position):
        closed = comment_end(text, position) if token[0] == "/*" else token.end()
        position = closed or len(text)
        if token["end"]:
            if start < stop:
                yield text[start:stop]
            start = stop
        elif not (token["blank"] and closed):
            start = start if start < stop else token.start()
            stop = position
    if start < stop:
        yield text[start:stop]


def first_word(statement: str) -> str:
    """In capitals, or the first character if that starts no word."""
    word = re.match(r"\w+", statement)
    return word[0].upper() if word else statement[0]
