"""Checks the SQL examples of a Markdown page.

A page's ```sql blocks run in order, in one psql session. If a ```text block follows
one directly, it must be what "psql --quiet" prints, errors and notices included.
A ```sql error block must fail, and a ```sql no-run block is left out.
"""

import difflib
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tools.sandbox import Sandbox

BLOCK = re.compile(r"^```sql(?P<mode>[^\n]*)\n(?P<sql>.*?)^```$"
                   r"(?:\s*^```text\n(?P<shown>.*?)^```$)?", re.MULTILINE | re.DOTALL)
END = "-- end of example:"
SUCCESS = "00000"


@dataclass
class Outcome:
    """What running one block gave."""

    block: re.Match[str]
    printed: str
    sqlstate: str

    @property
    def line(self) -> int:
        return self.block.string.count("\n", 0, self.block.start()) + 1

    @property
    def failed_as_meant(self) -> bool:
        return self.block["mode"].strip() == "error" and self.sqlstate != SUCCESS

    def problem(self) -> str:
        """What is wrong with the example, or nothing."""
        mode, shown = self.block["mode"].strip(), self.block["shown"]
        if mode not in ("", "error"):
            return f'unknown kind of block "sql {mode}"\n'
        if (mode == "error") != (self.sqlstate != SUCCESS):
            return f"should {'' if mode else 'not '}have failed:\n{self.printed}"
        if shown is None:
            return ""
        return "".join(difflib.unified_diff(lines(shown), lines(self.printed),
                                            "shown", "printed"))


def lines(text: str) -> list[str]:
    """The lines of an output, without the trailing blanks that editors remove."""
    return [line.rstrip() + "\n" for line in text.rstrip().splitlines()]


def run_page(box: Sandbox, database: str, page: str) -> list[Outcome]:
    blocks = [block for block in BLOCK.finditer(page)
              if block["mode"].strip() != "no-run"]
    script = "".join(f"\\set LAST_ERROR_SQLSTATE {SUCCESS}\n{block['sql']};\n"
                     f"\\echo '{END}' :LAST_ERROR_SQLSTATE\n" for block in blocks)
    rest = box.run("psql", "-Xq", "-d", database, input=script, cwd=box.tree,
                   stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout
    outcomes = []
    for block in blocks:
        printed, ended, rest = rest.partition(END)
        if not ended:
            raise RuntimeError(f"psql stopped before the end of the page:\n{printed}")
        sqlstate, _, rest = rest.partition("\n")
        outcomes.append(Outcome(block, printed, sqlstate.strip()))
    return outcomes


def update_page(page: Path, outcomes: list[Outcome]) -> None:
    """Replaces each ```text block by what was printed."""
    text = page.read_text(encoding="utf-8")
    for outcome in reversed(outcomes):
        if outcome.block["shown"] is not None:
            start, end = outcome.block.span("shown")
            text = text[:start] + "".join(lines(outcome.printed)) + text[end:]
    page.write_text(text, encoding="utf-8")
