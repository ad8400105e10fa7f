"""A model as one spreadsheet formula on the cells A2, B2, …."""

from itertools import groupby

from ..errors import DataError
from ..model.fit_result import FitResult
from . import tree
from .checking import checked
from .printing import Printer

# Excel's limits: characters in a formula, characters in one of its texts, and digits in a number.
_MAX_LENGTH = 8192
_MAX_TEXT = 255
_DIGITS = 15
# The serial number of 1970-01-01.
_EPOCH = 25569
# A time of day or a duration is a "date" near 1970 to the model, but near 1900 to a spreadsheet.
# So where the whole range is this few days from 1970, a small serial number is not shifted.
_LONGEST_DURATION = 1000
_EARLIEST_DATE = 10000


def write(result: FitResult) -> str:
    check = checked(result, _DIGITS)
    printer = _Excel(result)
    conditions = [printer.present(place) for place in range(len(result.features))]
    conditions += [printer.within(span) for span in check.formula.required]
    # A product, since AND takes no more than 255 conditions.
    text = f"=IF({'*'.join(conditions)},{printer.write(check.formula.value)},NA())"
    if _length(text) > _MAX_LENGTH:
        clips = result.predictor.curve.series.basis.extrapolation in ("linear", "constant")
        shorter = ", or with --extrapolation continue" if clips and result.degree > 1 else ""
        raise DataError(
            f"The formula for these {result.n_terms:,} terms takes {_length(text):,} "
            f"characters, and Excel's limit is {_MAX_LENGTH:,}. Fit again with a lower "
            f"--max-degree or fewer features{shorter}. Or let `polyridge predict` write the "
            "predictions as CSV, or export to python, c or sql."
        )
    return text


def _length(text: str) -> int:
    """Excel counts UTF-16 units."""
    return len(text.encode("utf-16-le")) // 2


def _cell(place: int) -> str:
    letters = ""
    while place >= 0:
        letters = chr(ord("A") + place % 26) + letters
        place = place // 26 - 1
    return f"{letters}2"


def _text(level: str) -> str:
    """An expression for the text, on one line and in pieces that are short enough."""
    pieces = []
    for printable, run in groupby(level, str.isprintable):
        chars = "".join(run)
        if printable:
            size = _MAX_TEXT // 2  # A character may take two units, and a quote is doubled.
            cuts = (chars[start : start + size] for start in range(0, len(chars), size))
            pieces += ['"' + cut.replace('"', '""') + '"' for cut in cuts]
        else:
            pieces += [f"{'CHAR' if char.isascii() else 'UNICHAR'}({ord(char)})" for char in chars]
    return "&".join(pieces) or '""'


class _Excel(Printer):
    space = gap = ""
    times = "*"

    def __init__(self, result: FitResult) -> None:
        super().__init__()
        self.features = result.features
        domain = result.predictor.curve.series.basis.domain
        self.brief: set[str] = set()
        self.switches: set[str] = set()
        for feature, low, high in zip(
            [self.features[at] for at in result.predictor.encoder.owners],
            domain.lower,
            domain.upper,
            strict=True,
        ):
            if feature.kind == "date" and max(-low, high) < _LONGEST_DURATION:
                self.brief.add(feature.name)
            # TRUE and FALSE were read as 1 and 0, but MIN, MAX and < would not take them so.
            if feature.kind == "number" and (low, high) == (0, 1):
                self.switches.add(feature.name)

    def number(self, value: float) -> str:
        return f"{value:.{_DIGITS}G}"

    def argument(self, place: int) -> str:
        return f"({_cell(place)}-{epoch})" if (epoch := self._epoch(place)) else self._value(place)

    def _value(self, place: int) -> str:
        return f"N({_cell(place)})" if self.features[place].name in self.switches else _cell(place)

    def _epoch(self, place: int) -> str:
        feature = self.features[place]
        if feature.kind != "date":
            return ""
        brief = feature.name in self.brief
        return f"IF({_cell(place)}<{_EARLIEST_DATE},0,{_EPOCH})" if brief else str(_EPOCH)

    def nearest(self, x: str, lower: str, upper: str) -> str:
        return f"MIN(MAX({x},{lower}),{upper})"

    def holds(self, test: tree.Holds) -> str:
        cell = _cell(test.place)
        if test.level in ("true", "false"):
            # A spreadsheet may have read the word as a truth value.
            truth = cell if test.level == "true" else f"NOT({cell})"
            return f'IF(ISLOGICAL({cell}),{truth},LOWER(TRIM({cell}))="{test.level}")'
        # TRIM also joins inner spaces. EXACT, unlike =, tells upper case from lower.
        spaced = any("  " in level for level in self.features[test.place].levels)
        return f"EXACT({cell if spaced else f'TRIM({cell})'},{_text(test.level)})"

    def when(self, test: str, value: tree.Node) -> str:
        return f"IF({test},{self.write(value)},0)"

    def present(self, place: int) -> str:
        cell, feature = _cell(place), self.features[place]
        if feature.kind == "text":
            return f'(TRIM({cell})<>"")'
        if feature.name in self.switches:
            return f"OR(ISNUMBER({cell}),ISLOGICAL({cell}))"
        return f"ISNUMBER({cell})"

    def within(self, span: tree.Range) -> str:
        # A serial date is rounded more coarsely than a count of days, so move the bounds instead.
        shift = f"+{epoch}" if (epoch := self._epoch(span.place)) else ""
        cell, lower, upper = self._value(span.place), self.write(span.lower), self.write(span.upper)
        return f"({cell}>={lower}{shift})*({cell}<={upper}{shift})"
