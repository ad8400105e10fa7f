"""What the languages share in writing an expression: brackets, signs and line breaks."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import groupby

from ..model.fit_result import FitResult
from . import tree
from .spellings import missing_numbers

# Marks a space where a line may break. No language lets this character of a name through.
BREAK = "\0"
# How tightly an expression holds together, loosest first.
SUM, PRODUCT, ATOM = range(3)
_WIDTH = 96


class Printer(ABC):
    """Writes the arithmetic. Each language says how it writes the rest, always as one atom."""

    space = " "
    gap = BREAK
    times = " * "
    equals = "=="
    at_most = "<="
    # How a power is written, in a language that has an operator for it.
    power: str | None = None

    def __init__(self, result: FitResult) -> None:
        self.features = result.features
        self.fills_blanks = result.predictor.encoder.fills_blanks
        self.na, self.na_numbers = result.na, missing_numbers(result.na)
        # A variable that is not named here is written out in full.
        self.names: dict[tree.Variable, str] = {}

    @abstractmethod
    def argument(self, place: int) -> str: ...

    @abstractmethod
    def blank(self, place: int) -> str: ...

    @abstractmethod
    def holds(self, place: int, level: str | None) -> str: ...

    @abstractmethod
    def call(self, function: tree.Function, of: tree.Node) -> str: ...

    @abstractmethod
    def nearest(self, x: str, lower: str, upper: str) -> str: ...

    @abstractmethod
    def cases(self, branches: Sequence[tuple[str, str]], otherwise: str) -> str:
        """The value of the first pair of a test and a value whose test is true."""

    def number(self, value: float) -> str:
        return repr(value)

    def quotient(self, node: tree.Quotient) -> str:
        return self.space.join([self.write(node.above, PRODUCT), "/", self.write(node.below)])

    def filled(self, place: int, fill: str) -> str:
        return self.cases([(self.blank(place), fill)], self.argument(place))

    def when(self, test: str, value: tree.Node) -> str:
        return self.cases([(test, self.write(value))], self.number(0.0))

    def by_level(self, node: tree.ByLevel) -> tuple[str, int]:
        return self._bare(node.as_sum())

    def pieces(self, node: tree.Pieces) -> tuple[str, int]:
        tests = (self.test(tree.Compared(node.x, "<=", bound)) for bound in node.breaks)
        *others, last = map(self.write, node.values)
        return self.cases(list(zip(tests, others, strict=True)), last), ATOM

    def test(self, test: tree.Test) -> str:
        match test:
            case tree.Blank(place):
                return self.blank(place)
            case tree.Holds(place, level):
                return self.holds(place, level)
            case tree.Compared(x, sign, bound):
                written = {"==": self.equals, "<=": self.at_most}.get(sign, sign)
                return self.space.join([self.write(x), written, self.write(bound)])

    def write(self, node: tree.Node, least: int = SUM) -> str:
        """The node, in brackets unless it holds together at least this tightly."""
        text, tightness = self._bare(node)
        return text if tightness >= least else f"({text})"

    def _bare(self, node: tree.Node) -> tuple[str, int]:
        match node:
            case tree.Number(value):
                return self.number(value), PRODUCT if value < 0 else ATOM
            case tree.Argument(place, fill):
                return self.filled(place, self.write(fill)) if fill else self.argument(place), ATOM
            case tree.Variable():
                return (self.names[node], ATOM) if node in self.names else self._bare(node.value)
            case tree.Sum((tree.Argument() | tree.Variable() as first, tree.Number() as shift)):
                return self.write(first) + unbroken(self._added(shift)), SUM
            case tree.Sum((first, *others)):
                return self.write(first) + "".join(map(self._added, others)), SUM
            case tree.Product((first, *others)):
                return self.times.join(
                    [self.write(first, PRODUCT), *self._factors(others)]
                ), PRODUCT
            case tree.Difference(left, right):
                return self.space.join([self.write(left), "-", self.write(right, ATOM)]), SUM
            case tree.Quotient():
                return self.quotient(node), PRODUCT
            case tree.Call(function, of):
                return self.call(function, of), ATOM
            case tree.Nearest(x, lower, upper):
                return self.nearest(self.write(x), self.write(lower), self.write(upper)), ATOM
            case tree.When(test, then):
                return self.when(self.test(test), then), ATOM
            case tree.ByLevel():
                return self.by_level(node)
            case tree.Pieces():
                return self.pieces(node)
        raise AssertionError(f"an empty sum or product: {node}")

    def _factors(self, parts: Sequence[tree.Node]) -> Iterator[str]:
        for text, run in groupby(self.write(part, ATOM) for part in parts):
            count = len(list(run))
            yield from (
                [self.power.format(text, count)] if self.power and count > 1 else [text] * count
            )

    def _added(self, part: tree.Node) -> str:
        # At most one level's value counts, so brackets around them would not change the rounding.
        text = self.write(part, SUM if isinstance(part, tree.ByLevel) else PRODUCT)
        sign = "-" if text.startswith("-") else "+"
        return self.gap + sign + self.space + text.removeprefix("-")


def wrapped(text: str, indent: str, first: str | None = None, width: int = _WIDTH) -> list[str]:
    """The text as lines, broken only at the marks. `first` is the first line's own indent."""
    head, *pieces = text.split(BREAK)
    lines = [(indent if first is None else first) + head]
    for piece in pieces:
        if len(lines[-1]) + len(piece) < width:
            lines[-1] += " " + piece
        else:
            lines.append(indent + piece)
    return lines


def unbroken(text: str) -> str:
    return text.replace(BREAK, " ")
