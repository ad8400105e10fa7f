"""A model as a LaTeX display, for amsmath."""

from collections.abc import Sequence
from itertools import pairwise

from ..features.columns import BLANK
from ..model.fit_result import FitResult
from . import tree
from .checking import checked
from .header import header, line_comment
from .printing import BREAK, PRODUCT, SUM, Printer, unbroken, wrapped
from .quoting import visible

_DATES = "A date stands for the days since 1970-01-01 UTC."
# Characters of source that fit the text width of the article class.
_WIDTH = 72
_LETTERS = {"input": "x", "near": r"\tilde{x}", "u": "u", "fitted": "f"}
_OPPOSITES = {"<": r"\ge", "<=": ">", "==": r"\ne", ">": r"\le"}
_FUNCTIONS = {
    "log": r"\ln(#)",
    "exp": r"\exp(#)",
    "sqrt": r"\sqrt{#}",
    "square": r"\max(#, 0)^{2}",
    "reciprocal": r"\frac{1}{#}",
    "asinh": r"\operatorname{arsinh}(#)",
    "sinh": r"\sinh(#)",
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


def write(result: FitResult) -> str:
    check = checked(result)
    formula, printer = check.formula, _Latex(result)
    variables = tree.variables_in([formula.value, *formula.out_of_range])
    for variable in variables:
        # Each piece has a u of its own.
        alike = [other for other in variables if other.role == variable.role]
        several = len(result.features) > 1 and variable.place is not None
        index = (variable.place or 0) + 1 if several else alike.index(variable) + 1
        ending = f"_{{{index}}}" if several or len(alike) > 1 else ""
        printer.names[variable] = _LETTERS[variable.role] + ending

    rows = _rows(_text(result.target), printer.write(formula.value))
    # The transformed target comes last among the variables, but is what a reader wants first.
    for variable in sorted(variables, key=lambda each: each.role != "fitted"):
        text = printer.write(variable.value)
        may_break = variable.role in ("fitted", "input")
        rows += _rows(printer.names[variable], text if may_break else unbroken(text))
    for test in (*formula.undefined, *formula.out_of_range):
        allowed = printer.write(test.x), _OPPOSITES[test.sign], printer.write(test.bound)
        rows.append(r"&\text{for } " + unbroken(" ".join(allowed)))
    for place, feature in enumerate(result.features):
        if feature.kind == "date":
            rows.append(rf"&{printer.argument(place)} \text{{ is in days since 1970-01-01}}")
    if printer.bracketed:
        rows.append(r"&[\cdots] \text{ is 1 if it holds, and 0 if not}")
    comment = line_comment(header(result, check, "undefined", _DATES), "%")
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
    equals, at_most = "=", r"\le"
    power = "{}^{{{}}}"
    bracketed = False

    def number(self, value: float) -> str:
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

    def call(self, function: tree.Function, of: tree.Node) -> str:
        return _FUNCTIONS[function].replace("#", unbroken(self.write(of)))

    def quotient(self, node: tree.Quotient) -> str:
        return rf"\frac{{{self.write(node.above)}}}{{{self.write(node.below)}}}"

    def nearest(self, x: str, lower: str, upper: str) -> str:
        return rf"\min(\max({x}, {lower}), {upper})"

    def cases(self, branches: Sequence[tuple[str, str]], otherwise: str) -> str:
        chosen = "".join(
            rf"{value} \text{{ if }} {test} \text{{, else }} " for test, value in branches
        )
        return f"({chosen}{otherwise})"

    def when(self, test: str, value: tree.Node) -> str:
        self.bracketed = True
        text = self.write(value, PRODUCT)
        return f"[{test}]{self.times}" + (f"({text})" if text.startswith("-") else text)

    def pieces(self, node: tree.Pieces) -> tuple[str, int]:
        # A `cases` environment could not break its lines.
        x, bounds = self.write(node.x), [self.write(bound) for bound in node.breaks]
        tests = [rf"{x} \le {bounds[0]}", *(rf"{a} < {x} \le {b}" for a, b in pairwise(bounds))]
        tests.append(f"{x} > {bounds[-1]}")
        return f"{BREAK}+ ".join(map(self.when, tests, node.values)), SUM
