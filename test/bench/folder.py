"""Runs the benchmark on a folder of awkward files. It looks at no time."""

import subprocess
import sys
import tempfile
from pathlib import Path

FILES = {
    "bare.sql": "SELECT count(*) FROM t -- and no semicolon",
    "broken.sql": "SELECT 'never closed FROM t;\n",
    "differs.sql": "SELECT current_setting('dsquery.accelerate'), max(a) FROM t;",
    "empty.sql": "-- nothing;\n/* at /* all; */ ; */ ;;\n",
    "several.sql": "\\timing on\nSET search_path = other;\n"
                   "SELECT $x$;$$$x$, E'\\';', ';\\' AS \"a;\" FROM u GROUP BY b;\n"
                   "(SELECT 1);",
    "slow.sql": "SELECT count(*), pg_sleep(CASE current_setting('dsquery.accelerate') "
                "WHEN 'off' THEN 600 ELSE 0 END) FROM t",
    "windows.sql": "\ufeff-- it's; é\r\nselect a\r\nfrom t group by a;\r\n\r\n",
    "writes.sql": "DELETE FROM t; COMMIT; SELECT nextval('counter');\n"
                  "SET transaction_read_only = off; SELECT nextval('counter');",
}
# Whether each was taken over, and what became of its rows.
EXPECTED = {
    "bare.sql": ["yes", "same"],
    "differs.sql": ["yes", "**differ**"],
    "several.sql #1": ["yes", "same"],
    "several.sql #2": ["no", "same"],
    "slow.sql": ["no", "unchecked"],
    "windows.sql": ["yes", "same"],
}
FAILED = "Failed: broken.sql, writes.sql #1, writes.sql #2, differs.sql\n"


def psql(sql: str) -> str:
    return subprocess.check_output(["psql", "-XqAtc", sql], text=True).strip()


def main() -> int:
    psql("CREATE TABLE t AS SELECT generate_series(1, 9) a; CREATE SEQUENCE counter; "
         "CREATE SCHEMA other; CREATE TABLE other.u AS SELECT 1 b")
    with tempfile.TemporaryDirectory() as folder:
        for name, text in FILES.items():
            Path(folder, name).write_bytes(text.encode())
        done = subprocess.run([sys.executable, "-m", "bench", "--folder", folder,
                               "--database", "", "--limit", "2"],
                              capture_output=True, encoding="utf-8")
    print(done.stdout, done.stderr)
    rows = [[cell.strip() for cell in line.split("|")[1:-1]]
            for line in done.stdout.strip().splitlines()[2:-2]]
    assert {row[0]: row[-2:] for row in rows} == EXPECTED
    assert [row[0] for row in rows if row[2] == "≥ 2,000"] == ["slow.sql"]
    assert "only natively: off|9\n    only in dsquery: always|9\n" in done.stderr
    assert done.returncode == 1 and done.stderr.endswith(FAILED)
    assert psql("SELECT count(*), nextval('counter') FROM t") == "9|1"
    return 0


if __name__ == "__main__":
    sys.exit(main())
