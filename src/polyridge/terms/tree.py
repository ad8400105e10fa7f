"""The expression in which a factor writes itself, and which every language prints.

Each language writes the operations in the order given here, so they all round alike.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

# Each addition deepens a parser's tree, and SQLite stops at 1,000, so long sums go in groups.
_LONGEST_SUM = 40


@dataclass(frozen=True)
class Number:
    value: float


@dataclass(frozen=True)
class Argument:
    """The number, date in days, or level's code at this place. `fill` stands for a blank."""

    place: int
    fill: "Node | None" = None


@dataclass(frozen=True)
class Sum:
    parts: tuple["Node", ...]


@dataclass(frozen=True)
class Product:
    parts: tuple["Node", ...]


@dataclass(frozen=True)
class Operation:
    """T, the Chebyshev polynomial whose degree is on the left, is for printed equations alone."""

    left: "Node"
    sign: Literal["-", "/", "^", "%", "T"]
    right: "Node"


Function = Literal["log", "log10", "exp", "sqrt", "asinh", "sinh", "sin", "cos", "floor"]


@dataclass(frozen=True)
class Call:
    function: Function
    of: "Node"


@dataclass(frozen=True)
class Nearest:
    """The point from `lower` to `upper` that is nearest to x. None is no limit."""

    x: "Node"
    lower: "Node | None"
    upper: "Node | None" = None


@dataclass(frozen=True, eq=False)
class Variable:
    """A value that may be used often. A language without variables writes it out each time.

    In order, the roles are a feature once filled and transformed, the nearest value in range, that
    centred and scaled, any other function of one feature, and the transformed target.
    """

    role: Literal["input", "near", "u", "f", "fitted"]
    value: "Node"


@dataclass(frozen=True)
class Compared:
    x: "Node"
    sign: Literal["<", "<=", "==", ">=", ">"]
    bound: "Node"


@dataclass(frozen=True)
class Blank:
    """Whether an argument has no value."""

    place: int


@dataclass(frozen=True)
class Stretch:
    """The number of rising breaks that x exceeds."""

    x: "Node"
    breaks: tuple[float, ...]


@dataclass(frozen=True)
class Switch:
    """The value that is paired with the selector's code, or else 0. A true test has the code 1."""

    selector: "Node"
    cases: tuple[tuple[int, "Node"], ...]


@dataclass(frozen=True)
class Mark:
    """1 where the selector has this code, and 0 elsewhere."""

    selector: "Node"
    code: int = 1


Test = Compared | Blank
Arithmetic = Number | Argument | Sum | Product | Operation | Call | Nearest | Variable
Node = Arithmetic | Test | Stretch | Switch | Mark


def total(parts: Sequence[Node]) -> Node:
    if len(parts) > _LONGEST_SUM:
        starts = range(0, len(parts), _LONGEST_SUM)
        return total([total(parts[start : start + _LONGEST_SUM]) for start in starts])
    return Sum(tuple(parts)) if len(parts) > 1 else parts[0] if parts else Number(0.0)


def times(first: Node, second: Node) -> Node:
    if first == Number(1.0):
        return second
    return Product((*first.parts, second) if isinstance(first, Product) else (first, second))


def minus(left: Node, right: Node) -> Node:
    if isinstance(right, Number):
        return Sum((left, Number(-right.value))) if right.value else left
    return Operation(left, "-", right)


def over(above: Node, below: Node) -> Node:
    return above if below == Number(1.0) else Operation(above, "/", below)


def hinge(x: Node, knot: float) -> Node:
    return Variable("f", Nearest(minus(x, Number(knot)), Number(0.0)))


def children(part: object) -> Iterator[Node]:
    for own in part if isinstance(part, tuple) else vars(part).values():
        if isinstance(own, tuple):
            yield from children(own)
        elif hasattr(own, "__dataclass_fields__"):
            yield own


def place_of(node: Node) -> int:
    """The place of the argument that a function of one argument reads."""
    if isinstance(node, Argument | Blank):
        return node.place
    return next((at for at in map(place_of, children(node)) if at >= 0), -1)


def variables_in(nodes: Iterable[Node]) -> dict[Variable, int]:
    """The variables that deserve a name, each after any that it needs, and how often it is used."""
    uses: Counter[Variable] = Counter()

    def visit(node: Node) -> None:
        if not isinstance(node, Variable) or node not in uses:
            for child in children(node):
                visit(child)
        if isinstance(node, Variable):
            uses[node] += 1

    for node in nodes:
        visit(node)
    return {own: count for own, count in uses.items() if count > 1 or own.role != "f"}
