"""The expression that every language prints.

Each language writes the operations in the order given here, so they all round alike.
A `place` is a feature's position among the model's features.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

# Each addition deepens a parser's tree, and SQLite stops at 1,000, so long sums go in groups.
_LONGEST_SUM = 40


@dataclass(frozen=True)
class Number:
    value: float


@dataclass(frozen=True)
class Argument:
    """A numeric feature, or a date in days since 1970-01-01. `fill` stands for a blank."""

    place: int
    fill: "Node | None" = None


@dataclass(frozen=True)
class Sum:
    parts: tuple["Node", ...]


@dataclass(frozen=True)
class Product:
    parts: tuple["Node", ...]


@dataclass(frozen=True)
class Difference:
    left: "Node"
    right: "Node"


@dataclass(frozen=True)
class Quotient:
    above: "Node"
    below: Number


# `square` is 0 below 0, as it undoes a square root.
Function = Literal["log", "exp", "sqrt", "square", "reciprocal", "asinh", "sinh"]


@dataclass(frozen=True)
class Call:
    function: Function
    of: "Node"


@dataclass(frozen=True)
class Nearest:
    """The point from `lower` to `upper` that is nearest to x."""

    x: "Node"
    lower: "Node"
    upper: "Node"


@dataclass(frozen=True, eq=False)
class Variable:
    """A value that is used often. A language without variables writes it out each time.

    In order, the roles are a feature once filled and transformed, the nearest value in range, and
    that centred and scaled. `fitted` is the transformed target, and has no place.
    """

    role: Literal["input", "near", "u", "fitted"]
    place: int | None
    value: "Node"


@dataclass(frozen=True)
class Compared:
    x: "Node"
    sign: Literal["<", "<=", "==", ">"]
    bound: "Node"


@dataclass(frozen=True)
class Blank:
    """Whether a feature has no value."""

    place: int


@dataclass(frozen=True)
class Holds:
    """Whether a text feature has this level, where None is any that was never seen."""

    place: int
    level: str | None


Test = Compared | Blank | Holds


@dataclass(frozen=True)
class When:
    """The value if the test is true, and otherwise 0."""

    test: Test
    value: "Node"


@dataclass(frozen=True)
class ByLevel:
    """The value for a text feature's level, as in `Holds`, or 0 if it has none."""

    place: int
    values: dict[str | None, "Node"]

    def as_sum(self) -> "Node":
        return total([When(Holds(self.place, level), v) for level, v in self.values.items()])


@dataclass(frozen=True)
class Pieces:
    """The first of the values whose break x does not exceed, or else the last."""

    x: "Node"
    breaks: tuple["Node", ...]
    values: tuple["Node", ...]


Node = (
    Number
    | Argument
    | Sum
    | Product
    | Difference
    | Quotient
    | Call
    | Nearest
    | Variable
    | When
    | ByLevel
    | Pieces
)


@dataclass(frozen=True)
class Formula:
    """A model's prediction, which is missing if any test of these three kinds is true.

    They are to be tried in this order, since the later ones may not be computable otherwise.
    `undefined` is for a value outside its transform's domain.
    """

    value: Node
    blank: tuple[Blank, ...]
    undefined: tuple[Compared, ...]
    out_of_range: tuple[Compared, ...]

    @property
    def refusals(self) -> tuple[Test, ...]:
        return (*self.blank, *self.undefined, *self.out_of_range)


def total(parts: Sequence[Node]) -> Node:
    if len(parts) > _LONGEST_SUM:
        starts = range(0, len(parts), _LONGEST_SUM)
        return total([total(parts[start : start + _LONGEST_SUM]) for start in starts])
    return Sum(tuple(parts)) if len(parts) > 1 else parts[0] if parts else Number(0.0)


def times(first: Node, *others: Node) -> Node:
    parts = first.parts if isinstance(first, Product) else (first,)
    return Product((*parts, *others))


def minus(left: Node, right: Node) -> Node:
    if isinstance(right, Number):
        return Sum((left, Number(-right.value))) if right.value else left
    return Difference(left, right)


def variables_in(nodes: Iterable[Node | Test]) -> list[Variable]:
    """The variables that the nodes need, each after any that it depends on."""
    found: dict[Variable, None] = {}

    def visit(part: object) -> None:
        if isinstance(part, Variable):
            if part not in found:
                visit(part.value)
                found[part] = None
        elif isinstance(part, tuple | dict):
            for each in part.values() if isinstance(part, dict) else part:
                visit(each)
        elif not isinstance(part, Number) and hasattr(part, "__dataclass_fields__"):
            visit(vars(part))

    visit(tuple(nodes))
    # Only the transformed target depends on more than one feature.
    return sorted(found, key=lambda variable: (variable.place is None, variable.place or 0))
