"""A query tree in the algebra, mixing the spellings of radb, RelaX and LaTeX."""

from collections.abc import Sequence
from random import Random

from datatypes import Kind, quote
from tree import (
    AND,
    NOT,
    OR,
    Assigned,
    Column,
    Divide,
    Formula,
    Group,
    Inline,
    Join,
    Project,
    Qualify,
    Ref,
    Rel,
    Rename,
    Scalar,
    Scan,
    Select,
    SetOperation,
    Sort,
)

_OPERATORS = {
    "select": ("σ", "sigma", "\\sigma", "\\select"),
    "project": ("π", "Π", "pi", "\\pi", "\\project"),
    "rename": ("ρ", "rho", "\\rho"),
    "group": ("γ", "gamma", "\\gamma"),
    "sort": ("τ", "tau", "\\tau"),
    "union": ("∪", "union", "\\cup", "\\union"),
    "intersect": ("∩", "intersect", "\\cap", "\\intersect"),
    "except": ("-", "−", "∖", "\\", "except", "\\setminus", "\\diff"),
    "cross": ("×", "⨯", "x", "cross join", "\\times", "\\cross"),
    "inner": ("⋈", "⨝", "join", "\\bowtie", "\\join"),
    "left": ("⟕", "left join", "left outer join"),
    "right": ("⟖", "right join", "RIGHT OUTER JOIN"),
    "full": ("⟗", "full outer join"),
    "semi": ("⋉", "left semi join", "\\ltimes"),
    "rightsemi": ("⋊", "right semi join", "\\rtimes"),
    "anti": ("▷", "anti join", "anti semi join"),
    "divide": ("÷", "/", "\\div"),
}
_SCALARS = {
    AND: ("({0} ∧ {1})", "({0} \\wedge {1})", "({0} AND {1})"),
    OR: ("({0} ∨ {1})", "({0} \\lor {1})"),
    NOT: ("(¬ {0})", "(\\neg {0})", "!({0})"),
    "{0} <> {1}": ("{0} != {1}", "{0} ≠ {1}", "{0} \\neq {1}"),
    "{0} <= {1}": ("{0} ≤ {1}", "{0} \\leq {1}"),
    "{0} >= {1}": ("{0} ≥ {1}",),
    "{0} is null": ("{0} = null",),
    "{0} is not null": ("{0} != null",),
}
_INLINE_TYPES = {
    Kind.INT: "number",
    Kind.TEXT: "string",
    Kind.DATE: "date",
    Kind.BOOL: "boolean",
}


def query_text(rel: Rel, rng: Random | None = None) -> str:
    """Return the query in random spellings or, with no generator, in the first ones."""
    if isinstance(rel, Formula):
        return rel.text
    speller = _Speller(rng)
    query = speller.relation(rel)
    return "".join(speller.definitions.values()) + query


class _Speller:
    def __init__(self, rng: Random | None) -> None:
        self.rng = rng
        self.definitions: dict[str, str] = {}

    def pick(self, *choices: str) -> str:
        return self.rng.choice(choices) if self.rng else choices[0]

    def relation(self, rel: Rel) -> str:
        if isinstance(rel, Scan):
            return self.pick(
                rel.table, rel.table, rel.table.upper(), f"differential.{rel.table}"
            )
        if isinstance(rel, Inline):
            return self.inline(rel)
        if isinstance(rel, Assigned):
            body = self.relation(rel.inputs[0])
            self.definitions[
                rel.name
            ] = f"{rel.name} {self.pick('=', ':=', '←', ':-')} {body};\n"
            return rel.name
        if isinstance(rel, SetOperation | Join | Divide):
            left, right = map(self.operand, rel.inputs)
            return f"{left} {self.infix(rel)} {right}"
        return f"{self.prefix(rel)} {self.operand(rel.inputs[0])}"

    def operand(self, rel: Rel) -> str:
        text = self.relation(rel)
        return (
            self.pick(text, f"({text})")
            if isinstance(rel, Scan | Assigned)
            else f"({text})"
        )

    def subscripted(self, operator: str, subscript: str) -> str:
        name = self.pick(*_OPERATORS[operator])
        if name.startswith("\\"):
            return f"{name}_{{{subscript}}}"
        if name[0].isascii():
            return f"{name} {subscript}"
        return self.pick(f"{name} {subscript}", f"{name}_{{{subscript}}}")

    def infix(self, rel: SetOperation | Join | Divide) -> str:
        operator = "divide" if isinstance(rel, Divide) else rel.operator
        if isinstance(rel, Join) and rel.condition:
            columns = rel.inputs[0].columns + rel.inputs[1].columns
            return self.subscripted(operator, self.scalar(rel.condition, columns))
        return self.pick(*_OPERATORS[operator])

    def prefix(self, rel: Rel) -> str:
        columns = rel.inputs[0].columns
        if isinstance(rel, Select):
            return self.subscripted("select", self.scalar(rel.condition, columns))
        if isinstance(rel, Project):
            return self.subscripted("project", ", ".join(self.items(rel, rel.items)))
        if isinstance(rel, Group):
            items = self.items(rel, rel.groups + rel.aggregates)
            count = len(rel.groups)
            return self.subscripted(
                "group", f"{', '.join(items[:count])}; {', '.join(items[count:])}"
            )
        if isinstance(rel, Sort):
            keys = (
                self.column(columns, i) + (" desc" if desc else " asc")
                for i, desc in rel.keys
            )
            return self.subscripted("sort", ", ".join(keys))
        if isinstance(rel, Qualify):
            name = str(rel.columns[0].qualifier)
            return self.pick(
                self.subscripted("rename", name), f"\\rename_{{{name}: *}}"
            )
        assert isinstance(rel, Rename)
        return self.pick(f"\\rename_{{{', '.join(rel.names())}}}", self.renaming(rel))

    def renaming(self, rel: Rename) -> str:
        old = rel.inputs[0].columns
        pairs = (
            self.named(self.column(old, i), name) for i, name in enumerate(rel.names())
        )
        return self.subscripted("rename", ", ".join(pairs))

    def named(self, value: str, name: str) -> str:
        return self.pick(f"{value} → {name}", f"{value} -> {name}", f"{name} ← {value}")

    def items(self, rel: Rel, scalars: Sequence[Scalar]) -> list[str]:
        columns = rel.inputs[0].columns
        return [
            self.scalar(scalar, columns)
            if isinstance(scalar, Ref) and columns[scalar.position].name == name
            else self.named(self.scalar(scalar, columns), name)
            for scalar, name in zip(scalars, rel.names(), strict=True)
        ]

    def scalar(self, scalar: Scalar, columns: Sequence[Column]) -> str:
        if isinstance(scalar, Ref):
            return self.column(columns, scalar.position)
        template = self.pick(scalar.template, *_SCALARS.get(scalar.template, ()))
        return template.format(*(self.scalar(arg, columns) for arg in scalar.args))

    def column(self, columns: Sequence[Column], position: int) -> str:
        """Return one of the references that are sure to mean this column alone."""
        column = columns[position]
        namesakes = [other.qualifier for other in columns if other.name == column.name]
        ways = [column.name] * 4 if len(namesakes) == 1 else []
        if (
            column.qualifier
            and None not in namesakes
            and namesakes.count(column.qualifier) == 1
        ):
            ways += [f"{column.qualifier}.{column.name}"] * 2
        return self.pick(*ways, f"[{position + 1}]")

    def inline(self, rel: Inline) -> str:
        lines = [
            [f"{column.name}:{_INLINE_TYPES[column.kind]}" for column in rel.columns]
        ]
        lines += [
            [
                quote(value) if value is None or column.kind == Kind.TEXT else value
                for value, column in zip(row, rel.columns, strict=True)
            ]
            for row in rel.values
        ]
        return (
            "{\n"
            + "".join(self.pick(", ", " ").join(line) + "\n" for line in lines)
            + "}"
        )
