"""A model as a LaTeX display, for amsmath."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import ClassVar

from ..features.columns import BLANK
from ..terms import tree
from .checking import checked
from .header import header, line_comment
from .printing import ATOM, BREAK, PRODUCT, Printer, unbroken, wrapped
from .quoting import visible
from .subject import Subject

_DATES = "A date stands for the days since 1970-01-01 UTC."
# Characters of source that fit the text width of the article class.
_WIDTH = 72
_LETTERS = {"input": "x", "near": r"\tilde{x}", "u": "u", "f": "g", "fitted": "f"}
_OPPOSITES = {"<": r"\ge", "<=": ">", "==": r"\ne", ">": r"\le", ">=": "<"}
_FUNCTIONS = {
    "log": r"\ln(#)",
    "sqrt": r"\sqrt{#}",
    "log10": r"\log_{10}(#)",
    "floor": r"\lfloor # \rfloor",
    "asinh": r"\operatorname{arsinh}(#)",
}
_ESCAPES = {
    **{char: "\\" + char for char in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # These would join their neighbours, as -- does.
    **{char: "{" + char + "}" for char in "-`'"},
}


def write(subject: Subject) -> str:
    check = checked(subject)
    formula, printer = check.formula, _Latex(subject)
    variables = formula.variables
    for role, letter in _LETTERS.items():
        alike = [own for own in variables if own.role == role]
        for index, variable in enumerate(alike, 1):
            printer.names[variable] = letter + f"_{{{index}}}" * (len(alike) > 1)

    rows = _rows(_text(subject.predictor.encoder.target), printer.write(formula.value))
    # The transformed target comes last among the variables, but is what a reader wants first.
    for variable in sorted(variables, key=lambda each: each.role != "fitted"):
        text = printer.write(variable.value)
        may_break = variable.role in ("fitted", "input", "f")
        rows += _rows(printer.names[variable], text if may_break else unbroken(text))
    for test in (*formula.undefined, *formula.out_of_range):
        allowed = printer.write(test.x), _OPPOSITES[test.sign], printer.write(test.bound)
        rows.append(r"&\text{for } " + unbroken(" ".join(allowed)))
    for place, feature in enumerate(printer.features):
        if feature.kind == "date":
            rows.append(rf"&{printer.argument(place)} \text{{ is in days since 1970-01-01}}")
    if printer.bracketed:
        rows.append(r"&[\cdots] \text{ is 1 if it holds, and 0 if not}")
    comment = line_comment(header(subject, check, "undefined", _DATES), "%")
    return "\n".join([*comment, r"\begin{align*}", " \\\\\n".join(rows), r"\end{align*}", ""])


def _rows(left: str, right: str) -> list[str]:
    first, *others = wrapped(right, "", width=_WIDTH)
    return [f"{left} &= {first}", *(rf"&\quad {line}" for line in others)]


def _text(name: str) -> str:
    # A backslash needs no doubling here, so each character is made visible on its own.
    shown = "".join(char if char == "\\" else visible(char) for char in name)
    return r"\text{" + "".join(_ESCAPES.get(char, char) for char in shown) + "}"


class _Latex(Printer):
    times = r" \, "
    signs: ClassVar[dict[str, str]] = {"==": "=", "<=": r"\le", ">=": r"\ge"}
    power = "{}^{{{}}}"
    bracketed = False

    def number(self, value: float) -> str:
        if value == math.pi:
            return r"\pi"
        digits, _, exponent = repr(value).partition("e")
        return digits.removesuffix(".0") + (rf" \cdot 10^{{{int(exponent)}}}" if exponent else "")

    def argument(self, place: int) -> str:
        return _text(self.features[place].name)

    def blank(self, place: int) -> str:
        return rf"{self.argument(place)} \text{{ is blank}}"

    def holds(self, place: int, level: str | None) -> str:
        if level is None:
            return rf"{self.argument(place)} \text{{ was never seen}}"
        return self.blank(place) if level == BLANK else f"{self.argument(place)} = {_text(level)}"

    def call(self, function: tree.Function, of: str) -> str:
        return _FUNCTIONS.get(function, rf"\{function}(#)").replace("#", unbroken(of))

    def raised(self, base: tree.Node, exponent: tree.Node) -> str:
        return unbroken(f"({self.write(base)})^{{{self.write(exponent)}}}")

    def quotient(self, above: tree.Node, below: tree.Node) -> str:
        return unbroken(rf"\frac{{{self.write(above)}}}{{{self.write(below)}}}")

    def remainder(self, x: tree.Node, period: tree.Node) -> str:
        return rf"({self.write(x, ATOM)} \bmod {self.write(period)})"

    def nearest(self, x: str, lower: str | None, upper: str | None) -> str:
        x = rf"\max({x}, {lower})" if lower else x
        return rf"\min({x}, {upper})" if upper else x

    def cases(self, branches: Sequence[tuple[str, str]], otherwise: str) -> str:
        chosen = "".join(
            rf"{value}{BREAK}\text{{ if }} {test} \text{{, else }} " for test, value in branches
        )
        return f"({chosen}{otherwise})"

    def switch(self, selector: tree.Node, values: dict[int, tree.Node]) -> str:
        if not isinstance(selector, tree.Compared):
            return super().switch(selector, values)
        x, bound = self.write(selector.x), self.write(selector.bound)
        signs = _OPPOSITES[selector.sign], self.signs.get(selector.sign, selector.sign)
        return self.chosen([(f"{x} {signs[code]} {bound}", own) for code, own in values.items()])

    def chosen(self, branches: Sequence[tuple[str, tree.Node]]) -> str:
        self.bracketed = True
        texts = ((test, self.write(value, PRODUCT)) for test, value in branches)
        terms = [f"[{t}]{self.times}" + (f"({v})" if v.startswith("-") else v) for t, v in texts]
        return f"({f'{BREAK}+ '.join(terms)})"

    def pieces(self, x: tree.Node, breaks: Sequence[float], values: Sequence[tree.Node]) -> str:
        # A `cases` environment could not break its lines.
        own, bounds = self.write(x), list(map(self.number, breaks))
        tests = [rf"{own} \le {bounds[0]}", *(rf"{a} < {own} \le {b}" for a, b in pairwise(bounds))]
        return self.chosen(list(zip([*tests, f"{own} > {bounds[-1]}"], values, strict=True)))
