"""Random graphs to recur over: the edges e and f, and the starts s.

Each has the columns a and b, which are nodes, and w, a weight that is not negative.
"""

from dataclasses import dataclass
from random import Random

from datatypes import Kind
from schema import Schema

# The narrow type is that of the starts, so that a recursion has to widen it.
_NODE_TYPES = (
    *[("int4", "int4")] * 3,
    ("int4", "int8"),
    ("int4", "numeric"),
    ("numeric", "numeric"),
    ("text", "text"),
    ("varchar(12)", "text"),
)
_WEIGHT_TYPES = (
    *[("int4", "int4")] * 2,
    ("int2", "int8"),
    ("int4", "numeric"),
    ("numeric(4,1)", "numeric"),
    ("int4", "float8"),
)
_LAYERS = 3


@dataclass(frozen=True)
class Graphs(Schema):
    """Tables that queries over integers fill."""

    fillings: tuple[str, ...] = ()  # for e, f and s
    node_types: tuple[str, str] = _NODE_TYPES[0]
    weight_types: tuple[str, str] = _WEIGHT_TYPES[0]
    extras: tuple[str, ...] = ()  # indexes and statistics
    width: int = 0  # of a layer, if there are layers

    def type_of(self, column: str) -> str:
        """Return the type that holds the column's values from any table."""
        return (self.weight_types if column == "w" else self.node_types)[1]

    def kind_of(self, column: str) -> Kind:
        """Return how the column's values are compared."""
        return Kind.TEXT if self.type_of(column) == "text" else Kind.NUMERIC

    def node(self, number: int) -> str:
        """Return a constant for a node."""
        return f"'{number}'" if self.type_of("a") == "text" else str(number)

    def _table(self, name: str, filling: str) -> str:
        node, weight = (t[name != "s"] for t in (self.node_types, self.weight_types))
        b = "b * 1.0" if node == "numeric" else "b"  # equal to an a, but not alike
        w = "w * 0.5" if weight.startswith(("numeric", "float")) else "w"
        return (
            f"CREATE TABLE {name} (a {node}, b {node}, w {weight});\n"
            f"INSERT INTO {name} SELECT a::int, {b}, {w} FROM ({filling}) v (a, b, w);"
        )

    def script(self) -> str:
        tables = map(self._table, "efs", self.fillings)
        return "\n".join((super().script(), *tables, *self.extras))


def random_graphs(rng: Random, width: int) -> Graphs:
    """Make small graphs with cycles or, given a width, layers and a thin tail."""
    if width:
        fillings = _layered(rng, width)
    else:
        nodes = rng.choice((4, 7, 12))
        sizes = (nodes * rng.randint(2, 4) // 2, nodes, rng.choice((1, 3, 5)))
        fillings = tuple(_listed(rng, nodes, size) for size in sizes)
    extras = [f"CREATE INDEX ON {key};" for key in ("e (a)", "e (b)", "f (a, b)")]
    extras += [f"ANALYZE {name};" for name in "efs"]
    if not width and rng.random() < 0.3:  # so that they are planned as large ones are
        extras.append(
            "UPDATE pg_class SET reltuples = reltuples * 10000"
            " WHERE oid IN ('e'::regclass, 'f'::regclass) AND reltuples > 0;"
        )
    chosen = tuple(extra for extra in extras if rng.random() < 0.7)
    types = rng.choice(_NODE_TYPES), rng.choice(_WEIGHT_TYPES)
    return Graphs((), (), fillings, *types, chosen, width)


def _listed(rng: Random, nodes: int, size: int) -> str:
    nulls = rng.choice((0, 0.05, 0.15))

    def value(bound: int) -> str:
        return "null::int" if rng.random() < nulls else str(rng.randrange(bound))

    rows = [f"({value(nodes)}, {value(nodes)}, {value(4)})" for _ in range(size)]
    return "VALUES " + ", ".join(rows + rng.choices(rows, k=rng.choice((0, 0, 2))))


def _layered(rng: Random, width: int) -> tuple[str, ...]:
    """Node 0 leads to all the first layer, and the tail leads back into that."""
    last = width * _LAYERS
    end = last + rng.choice((8, 20))
    inner = f"generate_series(1, {last - width}) i"
    edges = (
        f"SELECT 0, i, i % 3 FROM generate_series(1, {width}) i",
        f"SELECT i, i + {width}, i % 4 FROM {inner}",
        f"SELECT i, nullif(i, 7) + {width - 1}, 1 FROM {inner} WHERE i % 7 = 0",
        f"SELECT i, i + 1, 1 FROM generate_series({last}, {end}) i",
        f"VALUES ({end}, 2, 0), ({end}, {end - 3}, 1), (null, 3, 1)",
    )
    others = f"SELECT i, i + 1, i % 2 FROM generate_series(1, {end}, 3) i"
    starts = f"SELECT i, i, i % 2 FROM generate_series(1, {width}) i"
    return " UNION ALL ".join(edges), others, starts
