"""Checks the rules of the source tree that no compiler does.

Includes go one way, folders stay small, and no switch over the kinds of a node has a
default, which would hide a new kind from the compiler's warnings.
"""

import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

# What each folder may include, besides itself and all that those may.
FOLDERS: dict[str, list[str]] = {
    ".": [],
    "machine": ["."],
    "sketch": ["."],
    "syntax/lex": ["machine"],
    "syntax": ["syntax/lex"],
    "rel": ["machine"],
    "deparse": ["bind"],
    "fromsql": ["rel"],
    "bind": ["syntax", "fromsql"],
    "optimize/logic": ["rel"],
    "optimize": ["optimize/logic"],
    "optimize/counting": ["optimize"],
    "plan": ["optimize/counting"],
    "exec/vector": ["machine"],
    "exec/shuffle": ["exec/vector"],
    "exec/heap": ["exec/vector"],
    "exec/cache": ["exec/heap", "exec/shuffle"],
    "exec/scan": ["exec/cache"],
    "exec/sort": ["exec/shuffle"],
    "exec/reduce": ["exec/sort"],
    "exec/keep": ["exec/reduce"],
    "exec": ["exec/scan", "exec/keep"],
    "show": ["machine"],
    "spark": ["judge", "rel"],
    "judge": ["exec", "show"],
    "refute": ["plan", "fromsql", "judge"],
    "steps": ["plan", "judge"],
    "online": ["plan", "bind", "judge"],
    "discover": ["plan", "bind", "exec"],
    "api": ["deparse", "spark", "refute", "steps", "online", "discover"],
    "accelerate": ["api"],
    "load": ["accelerate"],
}
# Folders that only hold some of another's files: the two call each other.
PARTS = {"bind/calculus": "bind", "optimize/joins": "optimize",
         "spark/machine": "spark"}
MAX_C_FILES = 25

INCLUDE = re.compile(r'^#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
DECLARATION = re.compile(r"^extern\b[^(;]*?(\w+)\(", re.MULTILINE)
DEFINITION = re.compile(r"^(\w+)\(", re.MULTILINE)
SWITCH = re.compile(r"^(\t+)switch (?=(.*?)^\1\})", re.MULTILINE | re.DOTALL)
KIND = "(REL|REDUCER|STREAM)_"


@cache
def may_include(folder: str) -> frozenset[str]:
    if folder in PARTS:
        return may_include(PARTS[folder]) | {folder}
    return frozenset([folder]).union(*map(may_include, FOLDERS[folder]))


def place(path: Path, match: re.Match[str]) -> str:
    line = match.string.count("\n", 0, match.start()) + 1
    return f"{path}:{line}"


def wrong_includes(src: Path, folder: str, path: Path) -> Iterator[str]:
    """Ours are named by their path under src, so that their folder shows."""
    for match in INCLUDE.finditer(path.read_text()):
        name = Path(match[1])
        if (path.parent != src and (path.parent / name).exists()) or ".." in name.parts:
            yield f"{place(path, match)}: name {name} by its path under src"
        elif (src / name).exists() and str(name.parent) not in may_include(folder):
            yield f"{place(path, match)}: {folder} may not include {name}"


def foreign_declarations(path: Path, defined: set[str]) -> Iterator[str]:
    """Such a declaration would let a folder call one that it may not include."""
    for match in DECLARATION.finditer(path.read_text()):
        if match[1] not in defined:
            yield f"{place(path, match)}: {match[1]} is not defined in this folder"


def defaults(path: Path) -> Iterator[str]:
    for match in SWITCH.finditer(path.read_text()):
        labels = rf"^{match[1]}\t"
        if (re.search(f"{labels}case {KIND}", match[2], re.MULTILINE)
                and re.search(f"{labels}default:", match[2], re.MULTILINE)):
            yield f"{place(path, match)}: list every kind in place of a default"


def check_folder(src: Path, folder: str) -> Iterator[str]:
    if folder not in FOLDERS and folder not in PARTS:
        yield f"{src / folder}: give this folder its place in tools/layout.py"
        return
    c_files = list((src / folder).glob("*.c"))
    if len(c_files) > MAX_C_FILES:
        yield f"{src / folder}: {len(c_files)} C files are more than {MAX_C_FILES}"
    parts = [path for part, whole in PARTS.items() if whole == folder
             for path in (src / part).glob("*.c")]
    defined = {name for path in c_files + parts
               for name in DEFINITION.findall(path.read_text())}
    for path in sorted((src / folder).glob("*.[ch]")):
        yield from wrong_includes(src, folder, path)
        yield from foreign_declarations(path, defined)
        yield from defaults(path)


def check(src: Path) -> list[str]:
    """The findings in a source tree, each as "place: what is wrong"."""
    folders = {str(path.parent.relative_to(src)) for path in src.glob("**/*.[ch]")}
    return [finding for folder in sorted(folders)
            for finding in check_folder(src, folder)]


if __name__ == "__main__":
    sys.exit("\n".join(check(Path("src"))) or None)
