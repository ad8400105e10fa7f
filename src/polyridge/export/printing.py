"""What the languages share in writing an expression: brackets, signs and line breaks."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import ClassVar

from ..terms import tree
from .spellings import missing_numbers
from .subject import Subject

# Marks a space where a line may break. No language lets this character of a name through.
BREAK = "\0"
# How tightly an expression holds together, loosest first.
SUM, PRODUCT, ATOM = range(3)
_WIDTH = 96
# More pieces than this are halved before they are tried in turn, as each test nests the next.
_LONGEST_CHAIN = 12


class Printer(ABC):
    """Writes the arithmetic. Each language says how it writes the rest, always as one atom."""

    space = " "
    gap = BREAK
    times = " * "
    # The signs of comparison that the language writes otherwise.
    signs: ClassVar[dict[str, str]] = {}
    # How a power is written, in a language that has an operator for it.
    power: str | None = None

    def __init__(self, subject: Subject) -> None:
        self.features = subject.predictor.features
        self.fills_blanks = subject.predictor.encoder.fills_blanks
        self.na, self.na_numbers = subject.result.na, missing_numbers(subject.result.na)
        # A variable that is not named here is written out in full.
        self.names: dict[tree.Variable, str] = {}

    @abstractmethod
    def argument(self, place: int) -> str: ...

    @abstractmethod
    def blank(self, place: int) -> str: ...

    @abstractmethod
    def holds(self, place: int, level: str | None) -> str:
        """Whether a text feature has this level, where None is any that was never seen."""

    @abstractmethod
    def call(self, function: tree.Function, of: str) -> str: ...

    @abstractmethod
    def raised(self, base: tree.Node, exponent: tree.Node) -> str: ...

    @abstractmethod
    def cases(self, branches: Sequence[tuple[str, str]], otherwise: str) -> str:
        """The value of the first pair of a test and a value whose test is true."""

    def number(self, value: float) -> str:
        return repr(value)

    def quotient(self, above: tree.Node, below: tree.Node) -> str:
        return self.space.join([self.write(above, PRODUCT), "/", self.write(below, ATOM)])

    def remainder(self, x: tree.Node, period: tree.Node) -> str:
        """It has the sign of the period."""
        whole = tree.Call("floor", tree.over(x, period))
        return self.write(tree.minus(x, tree.times(period, whole)), ATOM)

    def nearest(self, x: str, lower: str | None, upper: str | None) -> str:
        # C's fmin would need the maths library, and no two databases share such a function.
        ends = (("<", lower), (">", upper))
        return self.cases([(f"{x} {sign} {end}", end) for sign, end in ends if end], x)

    def filled(self, place: int, fill: str) -> str:
        return self.cases([(self.blank(place), fill)], self.argument(place))

    def by_level(self, place: int, values: dict[str | None, tree.Node]) -> str:
        """The value for the cell's level, as in `holds`, or else 0."""
        return self.chosen([(self.holds(place, level), own) for level, own in values.items()])

    def chosen(self, branches: Sequence[tuple[str, tree.Node]]) -> str:
        """The value of the one test that is true, if any is, and else 0."""
        runs = [
            branches[at : at + _LONGEST_CHAIN] for at in range(0, len(branches), _LONGEST_CHAIN)
        ]
        texts = [self.cases([(t, self.write(v)) for t, v in run], self.number(0.0)) for run in runs]
        return texts[0] if len(texts) == 1 else f"({f'{self.gap}+{self.space}'.join(texts)})"

    def pieces(self, x: tree.Node, breaks: Sequence[float], values: Sequence[tree.Node]) -> str:
        """The first of the values whose break x does not exceed, or else the last."""
        if len(values) > _LONGEST_CHAIN:
            cut = len(values) // 2
            texts = [self.pieces(x, breaks[: cut - 1], values[:cut])]
            texts.append(self.pieces(x, breaks[cut:], values[cut:]))
            breaks = [breaks[cut - 1]]
        else:
            texts = list(map(self.write, values))
        tests = (self.test(tree.Compared(x, "<=", tree.Number(own))) for own in breaks)
        return self.cases(list(zip(tests, texts, strict=False)), texts[-1])

    def switch(self, selector: tree.Node, values: dict[int, tree.Node]) -> str:
        zero = tree.Number(0.0)
        match selector:
            case tree.Argument(place) if self.features[place].kind == "text":
                levels = (*self.features[place].levels, None)
                return self.by_level(place, {levels[code]: own for code, own in values.items()})
            case tree.Stretch(x, breaks):
                return self.pieces(x, breaks, [values.get(k, zero) for k in range(len(breaks) + 1)])
            case tree.Blank() | tree.Compared():
                otherwise, then = (self.write(values.get(code, zero)) for code in (0, 1))
                return self.cases([(self.test(selector), then)], otherwise)
        tests = (self.test(tree.Compared(selector, "==", tree.Number(float(k)))) for k in values)
        return self.chosen(list(zip(tests, values.values(), strict=True)))

    def test(self, test: tree.Test) -> str:
        if isinstance(test, tree.Blank):
            return self.blank(test.place)
        sign = self.signs.get(test.sign, test.sign)
        return self.space.join([self.write(test.x), sign, self.write(test.bound)])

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
            case tree.Operation(left, "-", right):
                return self.space.join([self.write(left), "-", self.write(right, ATOM)]), SUM
            case tree.Operation(left, "/", right):
                return self.quotient(left, right), PRODUCT
            case tree.Operation(left, sign, right):
                return (self.raised if sign == "^" else self.remainder)(left, right), ATOM
            case tree.Call(function, of):
                return self.call(function, self.write(of)), ATOM
            case tree.Nearest(x, lower, upper):
                ends = (None if end is None else self.write(end) for end in (lower, upper))
                return self.nearest(self.write(x), *ends), ATOM
            case tree.Switch(selector, cases):
                return self.switch(selector, dict(cases)), ATOM
        raise AssertionError(f"{node} is no value")

    def _factors(self, parts: Sequence[tree.Node]) -> Iterator[str]:
        for text, run in groupby(self.write(part, ATOM) for part in parts):
            count = len(list(run))
            yield from (
                [self.power.format(text, count)] if self.power and count > 1 else [text] * count
            )

    def _added(self, part: tree.Node) -> str:
        text = self.write(part, PRODUCT)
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
