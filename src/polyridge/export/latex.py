"""A model as a LaTeX display, for amsmath."""

from ..model.fit_result import FitResult
from . import tree
from .checking import checked
from .header import header, line_comment
from .printing import PRODUCT, Printer, unbroken, wrapped
from .quoting import visible

_DATES = "A date stands for the days since 1970-01-01 UTC."
# Characters of source that fit the text width of the article class.
_WIDTH = 72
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
    check = checked(result, digits=17)
    formula, printer = check.formula, _Latex(result)
    for variable in formula.variables:
        letter = "u" if variable.role == "u" else r"\tilde{x}"
        index = f"_{{{variable.place + 1}}}" if len(result.features) > 1 else ""
        printer.names[variable] = letter + index

    first, *others = wrapped(printer.write(formula.value), "", _WIDTH)
    rows = [f"{_text(result.target)} &= {first}", *(rf"&\quad {line}" for line in others)]
    for variable, name in printer.names.items():
        rows.append(f"{name} &= {unbroken(printer.write(variable.value))}")
    for span in formula.required:
        ordered = printer.write(span.lower), printer.argument(span.place), printer.write(span.upper)
        rows.append(r"&\text{for } " + r" \le ".join(ordered))
    for place, feature in enumerate(result.features):
        if feature.kind == "date":
            rows.append(rf"&{printer.argument(place)} \text{{ is in days since 1970-01-01}}")
    if printer.bracketed:
        rows.append(r"&[\cdots] \text{ is 1 if it holds, and 0 if not}")
    comment = line_comment(header(result, check, "undefined", _DATES), "%")
    return "\n".join([*comment, r"\begin{align*}", " \\\\\n".join(rows), r"\end{align*}", ""])


def _text(name: str) -> str:
    # A backslash needs no doubling here, so each character is made visible on its own.
    shown = "".join(char if char == "\\" else visible(char) for char in name)
    return r"\text{" + "".join(_ESCAPES.get(char, char) for char in shown) + "}"


class _Latex(Printer):
    times = r" \, "

    def __init__(self, result: FitResult) -> None:
        super().__init__()
        self.features = result.features
        self.bracketed = False

    def number(self, value: float) -> str:
        digits, _, exponent = repr(value).partition("e")
        return digits.removesuffix(".0") + (rf" \cdot 10^{{{int(exponent)}}}" if exponent else "")

    def argument(self, place: int) -> str:
        return _text(self.features[place].name)

    def quotient(self, node: tree.Quotient) -> str:
        return rf"\frac{{{self.write(node.above)}}}{{{self.write(node.below)}}}"

    def nearest(self, x: str, lower: str, upper: str) -> str:
        return rf"\min(\max({x}, {lower}), {upper})"

    def holds(self, test: tree.Holds) -> str:
        return f"{self.argument(test.place)} = {_text(test.level)}"

    def when(self, test: str, value: tree.Node) -> str:
        self.bracketed = True
        text = self.write(value, PRODUCT)
        return f"[{test}]{self.times}" + (f"({text})" if text.startswith("-") else text)
