"""A model as a Python function that needs only the standard library."""

import keyword
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from ..errors import DataError
from ..features.columns import BLANK
from ..terms import tree
from .checking import checked
from .header import header, line_comment
from .inputs import Formula
from .naming import ascii_word, distinct, variable_names
from .printing import ATOM, BREAK, Printer, unbroken, wrapped
from .python_helpers import HELPERS
from .quoting import quoted
from .spellings import missing_texts
from .subject import Subject

_DATES = (
    "Pass a date as a date, a datetime (UTC unless it has a zone), ISO 8601 text, "
    "or a number of days since 1970-01-01."
)
_RESERVED = {*keyword.kwlist, "__debug__", "float", "min", "max", "math", *HELPERS}
# The helpers need these too, so the function's name may not hide them.
_GLOBALS = "abs int str bytes type isinstance hasattr ValueError OverflowError ZeroDivisionError"


def write(subject: Subject, name: str = "predict") -> str:
    if name != _identifier(name) or name in {*_RESERVED, *_GLOBALS.split()}:
        raise DataError(
            f"{name!r} cannot name this Python function. Use letters, digits and underscores, in "
            f"a word that Python has no use for, as in --name {ascii_word(name)}_model."
        )
    check, features = checked(subject), subject.predictor.features
    columns = [feature.name for feature in features]
    names = distinct(map(_identifier, columns), _RESERVED, columns)
    printer = _Python(subject, names)
    body = list(printer.body(check.formula))

    lines = line_comment(header(subject, check, "NaN", _DATES, names), "#")
    lines += ["import math\n\n"] if "math" in printer.called else []
    lines += [*wrapped(f"def {name}({f',{BREAK}'.join(names)}):", " " * 8, first=""), *body]
    called = {"_blank", "_stripped", *(f"_{feature.kind}" for feature in features), *printer.called}
    helpers = [source for helper, source in HELPERS.items() if helper in called]
    return "\n\n\n".join(["\n".join(lines), *helpers]) + "\n"


def _identifier(name: str) -> str:
    # Python compares identifiers in this normal form.
    normal = unicodedata.normalize("NFKC", name)
    return normal if normal.isidentifier() and normal.isprintable() else ascii_word(name)


class _Python(Printer):
    def __init__(self, subject: Subject, arguments: list[str]) -> None:
        super().__init__(subject)
        self.arguments = arguments
        # The text features that are tested for a level never seen, which is then made None.
        self.unseen: set[int] = set()
        self.called: set[str] = set()

    def body(self, formula: Formula) -> Iterator[str]:
        self.names = variable_names(formula.variables, self.arguments)
        steps = [(f"{name} =", self.write(v.value)) for v, name in self.names.items()]
        returned = self.write(formula.value)
        na = (*missing_texts(self.na), *self.na_numbers)
        for name, feature in zip(self.arguments, self.features, strict=True):
            yield f"    {name} = _{feature.kind}({name}{f', {na!r}' if na else ''})"
        yield from self._refusals([*formula.blank, *formula.undefined])
        for place in sorted(self.unseen):
            name, levels = self.arguments[place], map(quoted, self.features[place].levels)
            yield from wrapped(
                f"if {name} not in {{{f',{BREAK}'.join(levels)}}}:", " " * 12, " " * 4
            )
            yield f"        {name} = None"
        for start, value in steps:
            yield from _statement(start, value)
        yield from self._refusals(formula.out_of_range)
        yield from _statement("return", returned)

    def _refusals(self, tests: Iterable[tree.Test]) -> Iterator[str]:
        for test in tests:
            yield from [f"    if {unbroken(self.test(test))}:", '        return float("nan")']

    def argument(self, place: int) -> str:
        return self.arguments[place]

    def blank(self, place: int) -> str:
        if self.features[place].kind == "text":
            return self.holds(place, BLANK)
        return f"{self.argument(place)} is None"

    def holds(self, place: int, level: str | None) -> str:
        if level is None:
            self.unseen.add(place)
            return f"{self.argument(place)} is None"
        return f"{self.argument(place)} == {quoted(level)}"

    def by_level(self, place: int, values: dict[str | None, tree.Node]) -> str:
        if len(values) < 2 or not all(isinstance(own, tree.Number) for own in values.values()):
            return super().by_level(place, values)
        self.unseen |= {place} if None in values else set()
        pairs = (f"{None if k is None else quoted(k)}: {self.write(v)}" for k, v in values.items())
        return f"{{{f',{BREAK}'.join(pairs)}}}.get({self.argument(place)}, 0.0)"

    def call(self, function: tree.Function, of: str) -> str:
        self.called.add("math")
        if function in ("exp", "sinh"):
            return self._unbounded(f"math.{function}", of)
        return f"math.{function}({of})"

    def raised(self, base: tree.Node, exponent: tree.Node) -> str:
        return self._unbounded("math.pow", f"{self.write(base)}, {self.write(exponent)}")

    def quotient(self, above: tree.Node, below: tree.Node) -> str:
        if isinstance(below, tree.Variable) and below.role == "fitted":
            return self._unbounded(f"lambda z: {self.write(above, ATOM)} / z", self.write(below))
        return super().quotient(above, below)

    def remainder(self, x: tree.Node, period: tree.Node) -> str:
        return f"({self.write(x, ATOM)} % {self.write(period)})"

    def nearest(self, x: str, lower: str | None, upper: str | None) -> str:
        x = f"max({x}, {lower})" if lower else x
        return f"min({x}, {upper})" if upper else x

    def _unbounded(self, function: str, of: str) -> str:
        self.called |= {"math", "_unbounded"}
        return f"_unbounded({function}, {of})"

    def cases(self, branches: Sequence[tuple[str, str]], otherwise: str) -> str:
        chosen = "".join(f"{value}{BREAK}if {test} else " for test, value in branches)
        return f"({chosen}{otherwise})"


def _statement(start: str, value: str) -> list[str]:
    lines = wrapped(value, " " * 8)
    if len(lines) == 1:
        return [f"    {start} {unbroken(value)}"]
    return [f"    {start} (", *lines, "    )"]
