"""A query tree in the algebra, mixing the spellings of radb, RelaX and LaTeX."""

from random import Random

from datatypes import Kind, quote
from tree import (
    AND,
    DIFFERS,
    EQUALS,
    NOT,
    OR,
    Assigned,
    Call,
    Distinct,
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
    View,
)

_OPERATORS = {
    "select": ("σ", "sigma", "\\sigma", "\\select"),
    "project": ("π", "Π", "pi", "\\pi", "\\project"),
    "rename": ("ρ", "rho", "\\rho"),
    "group": ("γ", "gamma", "\\gamma"),
    "sort": ("τ", "tau", "\\tau"),
    "distinct": ("δ", "∂", "delta", "\\delta"),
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
# In braces after these, bare integers are positions.
_PAPER_OPERATORS = {
    "select": ("σ", "\\sigma"),
    "project": ("π", "Π", "\\pi"),
    "inner": ("⋈", "\\bowtie"),
    "left": ("⟕",),
    "right": ("⟖",),
    "full": ("⟗",),
    "semi": ("⋉", "\\ltimes"),
    "rightsemi": ("⋊", "\\rtimes"),
    "anti": ("▷",),
}
_SCALARS = {
    AND: ("({0} ∧ {1})", "({0} \\wedge {1})", "({0} AND {1})"),
    OR: ("({0} ∨ {1})", "({0} \\lor {1})"),
    NOT: ("(¬ {0})", "(\\neg {0})", "!({0})"),
    DIFFERS: ("{0} != {1}", "{0} ≠ {1}", "{0} \\neq {1}"),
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


def _positions(rel: Rel) -> str | None:
    """Return the operator's subscript in bare positions, if it has such a form."""
    scalars = rel.scalars()
    if not isinstance(rel, Project):
        if not isinstance(scalars[0], Call) or scalars[0].template != EQUALS:
            return None
        scalars = scalars[0].args
    widths = [len(child.columns) for child in rel.inputs]
    numbers = [s.position + 1 for s in scalars if isinstance(s, Ref)]
    if len(numbers) < len(scalars) or max(numbers) > sum(widths):
        return None
    if isinstance(rel, Project):
        return ",".join(map(str, numbers))
    if isinstance(rel, Join):  # each number counts within its own side
        left, right = sorted(numbers)
        return f"{left}={right - widths[0]}" if left <= widths[0] < right else None
    return "=".join(map(str, numbers))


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
        if isinstance(rel, View):
            return rel.name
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
            if isinstance(rel, Scan | View | Assigned)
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
            return self.by_position(operator, rel) or self.subscripted(
                operator, self.scalar(rel.condition, rel)
            )
        return self.pick(*_OPERATORS[operator])

    def by_position(self, operator: str, rel: Rel) -> str | None:
        """Now and then, return the operator as the paper writes it, if it can."""
        subscript = _positions(rel)
        if subscript is None or self.pick("name", "name", "position") == "name":
            return None
        return f"{self.pick(*_PAPER_OPERATORS[operator])}_{{{subscript}}}"

    def prefix(self, rel: Rel) -> str:
        if isinstance(rel, Select):
            return self.by_position("select", rel) or self.subscripted(
                "select", self.scalar(rel.condition, rel)
            )
        if isinstance(rel, Project):
            return self.by_position("project", rel) or self.subscripted(
                "project", ", ".join(self.items(rel))
            )
        if isinstance(rel, Distinct):
            return self.pick(*_OPERATORS["distinct"])
        if isinstance(rel, Group):
            items = self.items(rel)
            count = len(rel.groups)
            return self.subscripted(
                "group", f"{', '.join(items[:count])}; {', '.join(items[count:])}"
            )
        if isinstance(rel, Sort):
            keys = (
                self.column(rel, i) + (" desc" if desc else " asc")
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
        pairs = (
            self.named(self.column(rel, i), name) for i, name in enumerate(rel.names())
        )
        return self.subscripted("rename", ", ".join(pairs))

    def named(self, value: str, name: str) -> str:
        return self.pick(f"{value} → {name}", f"{value} -> {name}", f"{name} ← {value}")

    def items(self, rel: Rel) -> list[str]:
        scope = rel.scope
        return [
            self.scalar(scalar, rel)
            if isinstance(scalar, Ref) and scope[scalar.position].name == name
            else self.named(self.scalar(scalar, rel), name)
            for scalar, name in zip(rel.scalars(), rel.names(), strict=True)
        ]

    def scalar(self, scalar: Scalar, rel: Rel) -> str:
        if isinstance(scalar, Ref):
            return self.column(rel, scalar.position)
        template = self.pick(scalar.template, *_SCALARS.get(scalar.template, ()))
        return template.format(*(self.scalar(arg, rel) for arg in scalar.args))

    def column(self, rel: Rel, position: int) -> str:
        """Return one of the references that are sure to mean this column alone."""
        column = rel.scope[position]
        columns = [other for child in rel.inputs for other in child.columns]
        if position >= len(columns):
            return f"{column.qualifier}.{column.name}"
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
