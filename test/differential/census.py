"""Names what a case has put to the test, so that a run can prove what it covered."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from case import FUNCTION_ROUTES, STORING_ROUTES, Case
from datatypes import RECORDS, UNHASHABLE
from tree import (
    OUTER_JOINS,
    Call,
    Distinct,
    Divide,
    Group,
    Join,
    Project,
    Ref,
    Rel,
    Scalar,
    Scan,
    Select,
    SetOperation,
    View,
    parts,
)

# Each shortcut as ds_explain names it, and the setting that turns it off.
SWITCHES = {
    "bloom_filter": "dsquery.enable_bloom_filter",
    "combiner": "dsquery.enable_combiner",
    "empty_side": "dsquery.enable_early_stop",
    "hot_keys": "dsquery.enable_hot_key_split",
    "predicate_transfer": "dsquery.enable_predicate_transfer",
    "replication": "dsquery.enable_replication",
}

# Groups of traits, under their headings.
Demands = Mapping[str, tuple[str, ...]]

# The first so many queries have all of the traits below.
FULL_RUN = 1500
DEMANDED = {
    "answers": ("with rows", "empty", "allowed error", "failing row excluded"),
    "routes": (
        *("eval", "twin", "types", "holds", "machine", "prepared"),
        *sorted(STORING_ROUTES | FUNCTION_ROUTES),
    ),
    "changes": ("key dropped", "key added", "rows inserted", "function replaced"),
    "inputs": (
        *("plain view", "view with duplicates", "view with a join"),
        *("view over ds_eval", "keyless table under an aggregate", "toasted value"),
    ),
    "scalars": (
        *("hash function", "equal values told apart", "stored size"),
        *("user's function", "user's aggregate"),
        *("side of an outer join", "bare position"),
    ),
    "keys": ("hash as a key", "key with no hash function", "record key"),
    "runs": ("workers launched", "spilled", "combiner_quit", "index_probe", *SWITCHES),
    "turned off": tuple(SWITCHES.values()),
}


def report(census: Counter[str], demanded: Demands) -> str:
    """Return a line of counts for each group of traits."""
    others = set(census).difference(*demanded.values())
    return "\n".join(
        f"{group}: " + ", ".join(f"{census[trait]} {trait}" for trait in traits)
        for group, traits in {**demanded, "other": tuple(sorted(others))}.items()
        if traits
    )


def lacking(census: Counter[str], demanded: Demands) -> list[str]:
    """Return the demanded traits that no case had."""
    return [t for traits in demanded.values() for t in traits if not census[t]]


def run_traits(run: dict[str, Any]) -> set[str]:
    """Return the traits of a run that ds_explain has reported."""
    reducers = [*run["auxiliary"]]
    for round_ in run["rounds"]:
        reducers += round_["auxiliary"] + round_["reducers"]
    traits = {shortcut for reducer in reducers for shortcut in reducer["shortcuts"]}
    if run["workers_launched"]:
        traits.add("workers launched")
    if run["blocks_written"]:
        traits.add("spilled")
    return traits


def case_traits(case: Case) -> set[str]:
    """Return the traits that a case has before it is run."""
    traits = {case.route, *(change.trait for change in case.changes)}
    traits.update(switch for switch in SWITCHES.values() if switch in case.settings)
    traits.update(call.trait for call in case.query.calls if call.trait)
    if re.search(r"_\{\d[\d,=]*\}", case.text()):
        traits.add("bare position")
    for rel in case.query.walk():
        traits.update(_input_traits(case, rel), _key_traits(rel))
        if reads_hidden(rel) and any(
            isinstance(child, Join) and child.operator in OUTER_JOINS
            for child in rel.inputs
        ):
            traits.add("side of an outer join")
    return traits


def reads_hidden(rel: Rel) -> bool:
    """Tell whether an operator reads one side's own value of a shared column."""
    width = sum(len(child.columns) for child in rel.inputs)
    return any(position >= width for position in _positions(rel.scalars()))


def _positions(scalars: Sequence[Scalar]) -> list[int]:
    return [p.position for s in scalars for p in parts(s) if isinstance(p, Ref)]


def _input_traits(case: Case, rel: Rel) -> Iterator[str]:
    tables = {table.name: table for table in case.schema.tables}
    if isinstance(rel, View):
        yield from _view_traits(rel)
    if isinstance(rel, Scan) and any(
        a.type.storage for a in tables[rel.table].attributes
    ):
        yield "toasted value"
    if isinstance(rel, Group) and any(
        not tables[scan.table].key for scan in _counted_scans(rel.inputs[0])
    ):
        yield "keyless table under an aggregate"


def _view_traits(view: View) -> Iterator[str]:
    body = view.inputs[0]
    if view.over_eval:
        yield "view over ds_eval"
    elif isinstance(body, Scan | Select):
        yield "plain view"
    elif isinstance(body, Join):
        yield "view with a join"
    if len(view.columns) < len(body.columns):
        yield "view with duplicates"


def _counted_scans(rel: Rel) -> Iterator[Scan]:
    if isinstance(rel, Scan):
        yield rel
    elif isinstance(rel, Select | Join):
        for child in rel.inputs:
            yield from _counted_scans(child)


def _key_traits(rel: Rel) -> Iterator[str]:
    keys: Sequence[Scalar] = ()
    if isinstance(rel, Group | Project):
        keys = rel.groups if isinstance(rel, Group) else rel.items
    kinds = {key.kind for key in keys}
    if isinstance(rel, Join):
        kinds = {rel.inputs[0].columns[i].kind for i in rel.shared()}
    elif isinstance(rel, Distinct | SetOperation | Divide):
        kinds = {column.kind for column in rel.inputs[0].columns}
    if any(isinstance(key, Call) and key.trait == "hash function" for key in keys):
        yield "hash as a key"
    if kinds & UNHASHABLE:
        yield "key with no hash function"
    if kinds & RECORDS:
        yield "record key"
