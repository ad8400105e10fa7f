"""A model as a Python function that needs only the standard library."""

import keyword
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from ..errors import DataError
from ..features.columns import BLANK
from ..model.fit_result import FitResult
from . import tree
from .checking import checked
from .header import header, line_comment
from .naming import ascii_word, distinct, variable_names
from .printing import ATOM, BREAK, Printer, unbroken, wrapped
from .python_helpers import HELPERS
from .quoting import quoted
from .spellings import missing_texts

_DATES = (
    "Pass a date as a date, a datetime (UTC unless it has a zone), ISO 8601 text, "
    "or a number of days since 1970-01-01."
)
_RESERVED = {*keyword.kwlist, "__debug__", "float", "min", "max", *HELPERS}
# The helpers need these too, so the function's name may not hide them.
_GLOBALS = "math str bytes type isinstance hasattr ValueError OverflowError ZeroDivisionError"


def write(result: FitResult, name: str = "predict") -> str:
    if name != _identifier(name) or name in {*_RESERVED, *_GLOBALS.split()}:
        raise DataError(
            f"{name!r} cannot name this Python function. Use letters, digits and underscores, in "
            f"a word that Python has no use for, as in --name {ascii_word(name)}_model."
        )
    check, encoder = checked(result), result.predictor.encoder
    columns = [feature.name for feature in result.features]
    imported = ["math"] if encoder.transforms else []
    names = distinct(map(_identifier, columns), {*_RESERVED, *imported}, columns)
    printer = _Python(result, names)

    lines = line_comment(header(result, check, "NaN", _DATES, names), "#")
    lines += [f"import {module}\n\n" for module in imported]
    lines += wrapped(f"def {name}({f',{BREAK}'.join(names)}):", " " * 8, first="")
    lines += printer.body(check.formula)
    called = {"_blank", "_stripped", *(f"_{feature.kind}" for feature in result.features)}
    called |= {"_unbounded"} if encoder.target_transform else set()
    helpers = [source for helper, source in HELPERS.items() if helper in called]
    return "\n\n\n".join(["\n".join(lines), *helpers]) + "\n"


def _identifier(name: str) -> str:
    # Python compares identifiers in this normal form.
    normal = unicodedata.normalize("NFKC", name)
    return normal if normal.isidentifier() and normal.isprintable() else ascii_word(name)


class _Python(Printer):
    def __init__(self, result: FitResult, arguments: list[str]) -> None:
        super().__init__(result)
        self.arguments = arguments
        # The text features that are tested for a level never seen, which is then made None.
        self.unseen: set[int] = set()

    def body(self, formula: tree.Formula) -> Iterator[str]:
        self.names = variable_names(formula, self.arguments)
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

    def call(self, function: tree.Function, of: tree.Node) -> str:
        x, of_target = self.write(of), isinstance(of, tree.Variable) and of.role == "fitted"
        if function == "square":
            return f"(0.0 if {x} < 0.0 else {x} * {x})"
        if function == "reciprocal":
            inverse = f"(1.0 / {self.write(of, ATOM)})"
            return f"_unbounded(lambda z: 1.0 / z, {x})" if of_target else inverse
        return f"_unbounded(math.{function}, {x})" if of_target else f"math.{function}({x})"

    def nearest(self, x: str, lower: str, upper: str) -> str:
        return f"min(max({x}, {lower}), {upper})"

    def cases(self, branches: Sequence[tuple[str, str]], otherwise: str) -> str:
        chosen = "".join(f"{value}{BREAK}if {test} else " for test, value in branches)
        return f"({chosen}{otherwise})"


def _statement(start: str, value: str) -> list[str]:
    lines = wrapped(value, " " * 8)
    if len(lines) == 1:
        return [f"    {start} {unbroken(value)}"]
    return [f"    {start} (", *lines, "    )"]
