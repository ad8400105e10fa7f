"""A model as a C99 function."""

from ..model.fit_result import FitResult
from . import tree
from .checking import checked
from .header import block_comment, header
from .naming import ascii_word, distinct, variable_names
from .printing import BREAK, Printer, unbroken, wrapped

_DATES = "Pass a date as days since 1970-01-01 UTC, which is Unix time / 86400.0."
# Arguments are in lower case, as few macros are. These are the keywords of C and C++, and the
# lower-case macros of compilers and of the standard headers.
_RESERVED = """
    auto break case char const continue default do double else enum extern float for goto if
    inline int long register restrict return short signed sizeof static struct switch typedef
    union unsigned void volatile while alignas alignof asm bool constexpr false nullptr
    static_assert thread_local true typeof typeof_unqual
    and and_eq bitand bitor catch class compl concept const_cast consteval constinit decltype
    delete dynamic_cast explicit export friend mutable namespace new noexcept not not_eq operator
    or or_eq private protected public reinterpret_cast requires static_cast template this throw
    try typeid typename using virtual xor xor_eq
    complex errno i386 imaginary isnan linux math_errhandling noreturn stderr stdin stdout sun unix
"""


def write(result: FitResult) -> str:
    check = checked(result, digits=17)
    formula = check.formula
    columns = [feature.name for feature in result.features]
    names = distinct((ascii_word(name).lower() for name in columns), _RESERVED.split(), columns)
    printer = _C(result, names)
    printer.names = variable_names(formula, names)

    lines = block_comment(header(result, check, "NaN", _DATES, names, coded=True))
    parameters = f",{BREAK}".join(f"double {name}" for name in names)
    signature = wrapped(f"double predict({parameters})", " " * 15)
    lines += ["#include <math.h>", "", signature[0].lstrip(), *signature[1:], "{"]
    # Every argument is tested, so none is unused even where no term holds it.
    refusals = {place: f"isnan({name})" for place, name in enumerate(names)}
    for span in formula.required:
        name, lower, upper = names[span.place], printer.write(span.lower), printer.write(span.upper)
        refusals[span.place] += f" || {name} < {lower} || {name} > {upper}"
    lines += [f"    if ({refusal}) return NAN;" for refusal in refusals.values()]
    for variable, name in printer.names.items():
        lines.append(f"    const double {name} = {unbroken(printer.write(variable.value))};")
    returned = wrapped(f"return {printer.write(formula.value)};", " " * 8)
    return "\n".join([*lines, "    " + returned[0].lstrip(), *returned[1:], "}", ""])


class _C(Printer):
    def __init__(self, result: FitResult, arguments: list[str]) -> None:
        super().__init__()
        self.arguments = arguments
        self.levels = [sorted(feature.levels) for feature in result.features]

    def argument(self, place: int) -> str:
        return self.arguments[place]

    def nearest(self, x: str, lower: str, upper: str) -> str:
        # Not fmin and fmax, which would need the maths library at link time.
        return f"({x} < {lower} ? {lower} : {x} > {upper} ? {upper} : {x})"

    def holds(self, test: tree.Holds) -> str:
        return f"{self.argument(test.place)} == {self.levels[test.place].index(test.level)}"

    def when(self, test: str, value: tree.Node) -> str:
        return f"({test} ? {self.write(value)} : 0.0)"
