"""A connection through psql to the server that the PG* environment names."""

import contextlib
import os
import subprocess
import time
from dataclasses import dataclass

from schema import Row

FIELD_SEPARATOR, NULL_MARK, _END = "\x1f", "\x1e", "\x1d"
_OPTIONS = (
    *("--no-psqlrc", "--quiet", "--no-align", "--pset=footer=off"),
    *(f"--field-separator={FIELD_SEPARATOR}", f"--pset=null={NULL_MARK}"),
    "--set=VERBOSITY=verbose",
)
_SETTINGS = """\
SET client_min_messages = warning;
SET DateStyle = ISO;
SET IntervalStyle = iso_8601;
SET lc_monetary = 'C';
SET jit = off;
SET statement_timeout = '60s';"""

CONNECTION_FAILURE = "08006"


class SqlError(Exception):
    """A statement failed, or raised a warning, or the connection was lost."""

    def __init__(self, sqlstate: str, message: str) -> None:
        """Keep the SQLSTATE apart, for callers that expect some."""
        super().__init__(f"{sqlstate}: {message}")
        self.sqlstate = sqlstate


@dataclass(frozen=True)
class Result:
    """A query's column names and rows, as text."""

    names: list[str]
    rows: list[Row]


class Connection:
    """One psql process.  Values must hold no control characters."""

    def __init__(self, database: str | None = None) -> None:
        """Connect, to another database if one is named."""
        self._target = [f"--dbname={database}"] if database else []
        self._connect()

    def _connect(self) -> None:
        self._process = subprocess.Popen(
            ["psql", *_OPTIONS, *self._target],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            env={**os.environ, "PGCLIENTENCODING": "UTF8", "LC_MESSAGES": "C"},
        )
        self.query(_SETTINGS)

    def query(self, script: str) -> Result:
        """Run complete statements, of which at most one returns rows."""
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        lines: list[str] = []
        try:
            self._process.stdin.write(f"{script}\n\\echo '{_END}'\n")
            self._process.stdin.flush()
        except BrokenPipeError:
            pass  # psql's last words follow
        while not (line := self._process.stdout.readline()).startswith(_END):
            if not line:
                raise SqlError(CONNECTION_FAILURE, " ".join(lines[-4:]))
            lines.append(line[:-1])
        for text in lines:
            if text.startswith("WARNING:  "):
                raise SqlError("01000", text)
            if text.startswith("ERROR:  "):
                raise SqlError(*text.removeprefix("ERROR:  ").split(": ", 1))
        rows = [
            tuple(None if v == NULL_MARK else v for v in text.split(FIELD_SEPARATOR))
            for text in lines[1:]
        ]
        return Result(lines[0].split(FIELD_SEPARATOR) if lines else [], rows)

    def reconnect(self) -> None:
        """Connect again, giving a crashed server a minute to recover."""
        deadline = time.monotonic() + 60
        while True:
            self.close()
            try:
                self._connect()
            except SqlError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.1)
            else:
                return

    def close(self) -> None:
        """End the process."""
        with contextlib.suppress(BrokenPipeError, ValueError):
            self._process.communicate()
