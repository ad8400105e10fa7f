"""A model as a C99 function."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ..errors import DataError
from ..features.columns import BLANK
from ..terms import tree
from .c_names import NOT_FOR_ARGUMENTS, NOT_FOR_FUNCTIONS
from .checking import checked
from .header import block_comment, coded_levels, header
from .inputs import Formula
from .naming import ascii_word, distinct, variable_names
from .precision import DOUBLE, SINGLE
from .printing import BREAK, Printer, wrapped
from .subject import Subject

_DATES = "Pass a date as days since 1970-01-01 UTC, which is Unix time / 86400.0."
# All that C99 promises (5.2.4.1): parameters of a function, and names in a block. It tells names
# apart by 63 characters, of which an argument's own takes this many.
_MOST_PARAMETERS, _MOST_NAMES, _LONGEST_NAME = 127, 511, 48
# From this many levels, their numbers are looked up in an array.
_TABLE_LEVELS = 5


def write(subject: Subject, name: str = "predict", float32: bool = False) -> str:
    check_name(name)
    check = checked(subject, SINGLE if float32 else DOUBLE)
    columns = [feature.name for feature in subject.predictor.features]
    # Arguments are in lower case, as few macros are.
    wishes = (ascii_word(column).lower()[:_LONGEST_NAME].rstrip("_") for column in columns)
    names = distinct(wishes, NOT_FOR_ARGUMENTS | {f"{name}_array"}, columns)
    wide = len(names) > _MOST_PARAMETERS
    printer = _C(subject, [f"x[{at}]" for at in range(len(names))] if wide else names, float32)
    body, real = list(printer.body(check.formula, names)), printer.type

    notes = []
    if printer.needs_maths:
        notes.append("Link with the maths library: -lm.")
    parameters = f",{BREAK}".join(f"{real} {each}" for each in names)
    signature = wrapped(f"{real} {name}({parameters})", " " * 8, first="")
    if wide:
        notes.append(
            f"C99 promises only {_MOST_PARAMETERS} parameters, so {name}_array takes the values as "
            f"an array, in the order above. With GCC and Clang, {name} takes them one by one."
        )
        values = wrapped(f"const {real} X[] = {{{f',{BREAK}'.join(names)}}};", " " * 8, " " * 4)
        code = [f"{real} {name}_array(const {real} x[{len(names)}])", "{", *body, "}", ""]
        code += ["#ifdef __GNUC__", *signature, "{", *values, f"    return {name}_array(X);"]
        code += ["}", "#endif"]
    else:
        code = [*signature, "{", *body, "}"]
    comment = block_comment(header(subject, check, "NaN", _DATES, names, coded=True, notes=notes))
    return "\n".join([*comment, "#include <math.h>", "", *code, ""])


def check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name) or "__" in name:
        raise DataError(
            f"{name!r} cannot name a C function. Use letters, digits and single underscores, and "
            f"start with a letter, as in --name {ascii_word(name)}_model."
        )
    if name in NOT_FOR_FUNCTIONS:
        raise DataError(
            f"C or C++ already has a meaning for {name!r}. Choose another, as in "
            f"--name {name}_model."
        )


class _C(Printer):
    def __init__(self, subject: Subject, arguments: list[str], float32: bool) -> None:
        super().__init__(subject)
        self.arguments = arguments
        self.type, self.suffix = ("float", "f") if float32 else ("double", "")
        self.codes = [
            {level: code for code, level in enumerate(coded_levels(feature))}
            for feature in self.features
        ]
        self.used: set[int] = set()
        self.tables: list[str] = []
        self.needs_maths = False

    def body(self, formula: Formula, names: Sequence[str]) -> Iterator[str]:
        self.names = variable_names(formula.variables, names, ["x"])
        declared, lines = f"const {self.type} ", []
        if len(self.names) + min(len(names), _MOST_PARAMETERS) >= _MOST_NAMES:
            self.names = {variable: f"V[{at}]" for at, variable in enumerate(self.names)}
            declared, lines = "", [f"{self.type} V[{len(self.names)}];"]
        lines += self._refusals([*formula.blank, *formula.undefined])
        lines += (f"{declared}{name} = {self.write(v.value)};" for v, name in self.names.items())
        lines += [*self._refusals(formula.out_of_range), f"return {self.write(formula.value)};"]
        unused = (name for place, name in enumerate(self.arguments) if place not in self.used)
        for line in [*(f"(void){name};" for name in unused), *self.tables, *lines]:
            yield from wrapped(line, " " * 8, first=" " * 4)

    def _refusals(self, tests: Iterable[tree.Test]) -> list[str]:
        return [f"if ({self.test(test)}) return NAN;" for test in tests]

    def number(self, value: float) -> str:
        return str(np.float32(value)) + self.suffix if self.suffix else repr(value)

    def argument(self, place: int) -> str:
        self.used.add(place)
        return self.arguments[place]

    def blank(self, place: int) -> str:
        x, numeric = self.argument(place), self.features[place].kind != "text"
        own = [f"{x} == {self.number(value)}" for value in self.na_numbers if numeric]
        return " || ".join([f"isnan({x})", *own])

    def holds(self, place: int, level: str | None) -> str:
        x, codes = self.argument(place), self.codes[place]
        if level is not None:
            return self.blank(place) if level == BLANK else f"{x} == {codes[level]}"
        unseen = f"!({x} >= 0 && {x} < {len(codes)} && {x} == ({self.type})(long){x})"
        return f"{unseen} && !isnan({x})" if BLANK in self.features[place].levels else unseen

    def by_level(self, place: int, values: dict[str | None, tree.Node]) -> str:
        numbers = all(isinstance(own, tree.Number) for own in values.values())
        if len(values) < _TABLE_LEVELS or not numbers:
            return super().by_level(place, values)
        table, zero = f"LEVELS_{len(self.tables) + 1}", tree.Number(0.0)
        listed = f",{BREAK}".join(self.write(values.get(own, zero)) for own in self.codes[place])
        self.tables.append(f"static const {self.type} {table}[] = {{{listed}}};")
        odd = [BLANK, None] if BLANK in self.features[place].levels else [None]
        branches = [(self.holds(place, own), self.write(values.get(own, zero))) for own in odd]
        return self.cases(branches, f"{table}[(long){self.argument(place)}]")

    def call(self, function: str, of: str) -> str:
        self.needs_maths = True
        return f"{function}{self.suffix}({of})"

    def raised(self, base: tree.Node, exponent: tree.Node) -> str:
        return self.call("pow", f"{self.write(base)}, {self.write(exponent)}")

    def cases(self, branches: Sequence[tuple[str, str]], otherwise: str) -> str:
        chosen = "".join(f"{test} ? {value}{BREAK}: " for test, value in branches)
        return f"({chosen}{otherwise})"
