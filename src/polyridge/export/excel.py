"""A model as one spreadsheet formula on the cells A2, B2, …."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import ClassVar

import numpy as np

from ..features.columns import BLANK
from ..model.fit_result import FitResult
from ..terms import tree
from . import excel_cells
from .checking import checked
from .excel_cells import address
from .inputs import Formula
from .precision import SPREADSHEET, SPREADSHEET_DIGITS
from .printing import ATOM, Printer
from .spellings import missing_texts
from .subject import Subject, TooLongError

# Excel's limit on the characters in a formula.
_MAX_LENGTH = 8192
# LibreOffice's CHOOSE takes 30 values, of which the first is for no level.
_MAX_CHOICES = 29
# The serial number of 1970-01-01.
_EPOCH = 25569
# A time of day or a duration is a "date" near 1970 to the model, but near 1900 to a spreadsheet.
# So where the whole range is this few days from 1970, a small serial number is not shifted.
_LONGEST_DURATION = 1000
_EARLIEST_DATE = 10000
# A larger number, such as 202402, is a date in digits and no serial number.
_LATEST_DATE = 150_000
_FUNCTIONS = {"log": "LN", "floor": "INT"}
# A short equation of this many terms fits, even with five features in each. The tangents take most
# of the text, so without them there is room for the second number.
_SHORT_TERMS, _CONTINUED_TERMS = 5, 40
_OPPOSITES = {"<": ">=", "<=": ">", "==": "<>", ">": "<="}


def write(subject: Subject) -> str:
    """The formula that reads every spelling of a level, or if that is too long the lean one."""
    formula = checked(subject, SPREADSHEET).formula
    if subject.inverse and subject.result.features[0].kind == "date":
        is_brief = np.abs(subject.result.predictor.range_of(0)).max() < _LONGEST_DURATION
        serial = tree.minus(formula.value, tree.Number(0.0 if is_brief else -float(_EPOCH)))
        formula = replace(formula, value=serial)
    text = _Excel(subject, lean=False).formula(formula)
    if _length(text) > _MAX_LENGTH:
        text = min(text, _Excel(subject, lean=True).formula(formula), key=_length)
    if _length(text) > _MAX_LENGTH:
        raise TooLongError(
            f"The formula for these {subject.result.n_terms:,} terms takes {_length(text):,} "
            f"characters, and Excel's limit is {_MAX_LENGTH:,}. "
            f"{_advice(subject.result, _MAX_LENGTH / _length(text))} Or let "
            "`polyridge predict` write the predictions as CSV, or export to python, c or sql."
        )
    return text


def _advice(result: FitResult, share: float) -> str:
    """What to do, where this share of the formula would fit."""
    if result.in_pieces or result.tolerance is not None:
        return "Fit again with fewer pieces, a lower degree or a wider tolerance."
    if result.through or result.monotone:
        return "Fit again with a lower degree."
    continued = result.predictor.extrapolation == "continue"
    n_terms = _CONTINUED_TERMS if continued else _SHORT_TERMS
    if result.max_terms or result.n_terms <= n_terms:
        n_terms = int(result.n_terms * share)
    if n_terms < 2:
        return "Fit again with fewer features, or fewer levels."
    advice = f"Fit again with --max-terms {n_terms}, which leaves room for long terms."
    room = f" With --extrapolation continue, there is room for about {_CONTINUED_TERMS}."
    return advice + room * (not continued)


def _length(text: str) -> int:
    """Excel counts UTF-16 units."""
    return len(text.encode("utf-16-le")) // 2


def _cells(places: Sequence[int]) -> str:
    return ":".join(dict.fromkeys([address(places[0]), address(places[-1])]))


class _Excel(Printer):
    """A `lean` formula reads levels briefly, and is #N/A for a cell that it would misread."""

    space = gap = ""
    times = "*"
    power = "{}^{}"
    signs: ClassVar[dict[str, str]] = {"==": "="}

    def __init__(self, subject: Subject, lean: bool) -> None:
        super().__init__(subject)
        self.lean = {
            place
            for place, feature in enumerate(self.features)
            if lean and feature.kind == "text" and excel_cells.may_be_lean(feature.levels, self.na)
        }
        self.brief: set[int] = set()
        self.switches: set[int] = set()
        for place, feature in enumerate(self.features):
            low, high = (0, 0) if feature.kind == "text" else subject.predictor.range_of(place)
            if feature.kind == "date" and max(-low, high) < _LONGEST_DURATION:
                self.brief.add(place)
            # TRUE and FALSE were read as 1 and 0, but MIN, MAX and < would not take them so.
            if feature.kind == "number" and {low, high} <= {0, 1}:
                self.switches.add(place)

    def formula(self, formula: Formula) -> str:
        text = self.write(formula.value)
        first = [*self._readable(), *map(self._fails, formula.undefined)]
        # IF works out only the value that it takes, so no logarithm sees a value that is refused.
        for conditions in map(self._fails, formula.out_of_range), first:
            # A product, since AND takes no more than 255 conditions.
            if product := "*".join(conditions):
                text = f"IF({product},{text},NA())"
        return f"={text}"

    def number(self, value: float) -> str:
        return "PI()" if value == math.pi else f"{value:.{SPREADSHEET_DIGITS}G}"

    def argument(self, place: int) -> str:
        cell = address(place)
        if epoch := self._epoch(place):
            return f"({cell}-{epoch})"
        return f"N({cell})" if place in self.switches else cell

    def _epoch(self, place: int) -> str:
        if self.features[place].kind != "date":
            return ""
        brief = place in self.brief
        return f"IF({address(place)}<{_EARLIEST_DATE},0,{_EPOCH})" if brief else str(_EPOCH)

    def blank(self, place: int) -> str:
        if place in self.lean:
            return f'TRIM({address(place)})=""'
        if self.features[place].kind == "text":
            return excel_cells.blank(address(place), self.na)
        return f"NOT({self._present(place)})"

    def _present(self, place: int) -> str:
        cell = address(place)
        test = f"ISNUMBER({cell})"
        test = f"OR({test},ISLOGICAL({cell}))" if place in self.switches else test
        others = "*".join(f"({cell}<>{self.number(value)})" for value in self.na_numbers)
        return f"IF({test},{others},0)" if others else test

    def filled(self, place: int, fill: str) -> str:
        return f"IF({self._present(place)},{self.argument(place)},{fill})"

    def holds(self, place: int, level: str | None) -> str:
        return f"{self._code(place, [level])}=1"

    def by_level(self, place: int, values: dict[str | None, tree.Node]) -> str:
        levels, parts = list(values), []
        for start in range(0, len(levels), _MAX_CHOICES):
            some = levels[start : start + _MAX_CHOICES]
            choices = ",".join(self.write(values[level]) for level in some)
            parts.append(f"CHOOSE(1+{self._code(place, some)},0,{choices})")
        return parts[0] if len(parts) == 1 else f"({'+'.join(parts)})"

    def _code(self, place: int, levels: Sequence[str | None]) -> str:
        """The position of the cell's level among these, counted from 1, or 0."""
        codes = {level: at for at, level in enumerate(levels, start=1)}
        known, unseen = self.features[place].levels, codes.get(None, 0)
        # Any other cell gets the code of a level never seen, from which the known ones differ.
        steps = {level: codes.get(level, 0) - unseen for level in known if level != BLANK}
        steps = {level: step for level, step in steps.items() if step}
        text = f"{unseen}+" * bool(unseen) + excel_cells.code(
            address(place), steps, place in self.lean
        )
        if not self.fills_blanks:
            return text
        return f"IF({self.blank(place)},{codes.get(BLANK, 0) if BLANK in known else unseen},{text})"

    def call(self, function: tree.Function, of: str) -> str:
        return f"{_FUNCTIONS.get(function, function.upper())}({of})"

    def raised(self, base: tree.Node, exponent: tree.Node) -> str:
        return f"({self.write(base, ATOM)}^{self.write(exponent, ATOM)})"

    def remainder(self, x: tree.Node, period: tree.Node) -> str:
        return f"MOD({self.write(x)},{self.write(period)})"

    def nearest(self, x: str, lower: str | None, upper: str | None) -> str:
        x = f"MAX({x},{lower})" if lower else x
        return f"MIN({x},{upper})" if upper else x

    def cases(self, branches: Sequence[tuple[str, str]], otherwise: str) -> str:
        opened = "".join(f"IF({test},{value}," for test, value in branches)
        return opened + otherwise + ")" * len(branches)

    def _readable(self) -> Iterator[str]:
        """Conditions that no cell would be misread, and that none is blank unless it is filled."""
        texts = {place for place, feature in enumerate(self.features) if feature.kind == "text"}
        every = range(len(self.features))
        for place in (place for place in every if self.features[place].kind == "date"):
            yield f"IFERROR(N({address(place)})<={_LATEST_DATE},1)"
        # One condition serves all the lean cells of a stretch, whatever numbers lie between them.
        for _, run in groupby(every, (texts - self.lean).__contains__):
            if places := [place for place in run if place in self.lean]:
                yield excel_cells.is_plain(_cells(places), self.na, self.fills_blanks)
        singles = set() if self.fills_blanks else set(every if self.na_numbers else self.switches)
        for single, run in groupby(every, (texts | singles).__contains__):
            places = list(run)
            if self.fills_blanks:
                # A number that is stored as text, or has a unit, must not pass for a blank.
                digits = f"FIND({{0;1;2;3;4;5;6;7;8;9}},{_cells(places)})"
                stored = f"ISTEXT({_cells(places)})*ISNUMBER({digits})"
                for text in filter(lambda own: re.search(r"\d", own), missing_texts(self.na)):
                    stored += f"*(TRIM({_cells(places)})<>{excel_cells.literal(text)})"
                yield from [] if single else [f"(SUMPRODUCT({stored})=0)"]
            elif not single and len(places) > 1:
                yield f"(COUNT({_cells(places)})={len(places)})"
            else:
                for place in (place for place in places if place not in self.lean):
                    yield f"NOT({self.blank(place)})" if place in texts else self._present(place)

    def _fails(self, test: tree.Compared) -> str:
        x, bound = self.write(test.x), self.write(test.bound)
        if isinstance(test.x, tree.Argument) and not test.x.fill and self._epoch(test.x.place):
            # A serial date is rounded more coarsely than a count of days, so move the bound.
            x, bound = address(test.x.place), f"{bound}+{self._epoch(test.x.place)}"
        return f"({x}{_OPPOSITES[test.sign]}{bound})"
