"""A model as one SQL expression on the column names."""

from ..errors import DataError
from ..model.fit_result import FitResult
from . import sql_dates, tree
from .checking import checked
from .header import block_comment, header
from .naming import distinct
from .printing import BREAK, Printer, wrapped

_DATES = (
    "A date is a DATE, a TIMESTAMP or ISO 8601 text (UTC unless it has an offset),\n"
    "or a number of days since 1970-01-01."
)


def write(result: FitResult) -> str:
    check = checked(result, digits=17)
    printer = _Sql(result)
    refusals = {
        place: f"COALESCE({printer.argument(place)}, '') = ''"
        if feature.kind == "text"
        else f"{printer.argument(place)} IS NULL"
        for place, feature in enumerate(result.features)
    }
    for span in check.formula.required:
        for test in tree.Past(span.place, "<", span.lower), tree.Past(span.place, ">", span.upper):
            refusals[span.place] += f"{BREAK}OR {printer.past(test)}"
    lines = ["CASE"]
    for refusal in refusals.values():
        lines += wrapped(f"WHEN {refusal} THEN NULL", "  ")
    lines += ["  ELSE", *wrapped(printer.write(check.formula.value), "    "), "END"]
    if printer.days:
        # Reading a date takes too much text to repeat in each term.
        dates = ",\n".join(
            f"  {sql_dates.days(printer.columns[place], '  ')} AS {name}"
            for place, name in printer.days.items()
        )
        lines = ["(SELECT CASE", *lines[1:], "FROM (SELECT", dates, ") AS dates)"]
    return "\n".join([*block_comment(header(result, check, "NULL", _DATES)), *lines, ""])


def _quoted(text: str, mark: str) -> str:
    if "\0" in text or any("\ud800" <= char <= "\udfff" for char in text):
        raise DataError(
            f"SQL has no way to write {text!r}, which holds a NUL or a byte that is not text. "
            "Rename it and fit again, or export to python."
        )
    return mark + text.replace(mark, mark * 2) + mark


class _Sql(Printer):
    times = f"{BREAK}* "

    def __init__(self, result: FitResult) -> None:
        super().__init__()
        self.features = result.features
        self.columns = [_quoted(feature.name, '"') for feature in result.features]
        dates = [place for place, feature in enumerate(self.features) if feature.kind == "date"]
        taken = [feature.name.lower() for feature in self.features]
        self.days = dict(zip(dates, distinct(["days_1970"] * len(dates), taken), strict=True))

    def number(self, value: float) -> str:
        # An exponent makes a literal floating point, so nothing is divided as an integer.
        digits, _, exponent = repr(value).partition("e")
        return f"{digits.removesuffix('.0')}E{int(exponent or 0)}"

    def argument(self, place: int) -> str:
        if self.features[place].kind == "text":
            return f"TRIM(CAST({self.columns[place]} AS VARCHAR(4000)))"
        return self.days.get(place, self.columns[place])

    def past(self, test: tree.Past) -> str:
        return _compared(self.argument(test.place), test.sign, self.write(test.bound))

    def nearest(self, x: str, lower: str, upper: str) -> str:
        # LEAST and GREATEST are missing from SQLite, and its MIN and MAX from the others.
        return (
            f"CASE WHEN {_compared(x, '<', lower)} THEN {lower}{BREAK}"
            f"WHEN {_compared(x, '>', upper)} THEN {upper} ELSE {x} END"
        )

    def holds(self, test: tree.Holds) -> str:
        text, level = self.argument(test.place), _quoted(test.level, "'")
        if test.level not in ("true", "false"):
            return f"{text} = {level}"
        # SQLite stores a truth value as a digit.
        digit = "1" if test.level == "true" else "0"
        free = digit not in self.features[test.place].levels
        return f"LOWER({text}) IN ({level}, '{digit}')" if free else f"LOWER({text}) = {level}"

    def when(self, test: str, value: tree.Node) -> str:
        return f"CASE WHEN {test}{BREAK}THEN {self.write(value)} ELSE 0E0 END"


def _compared(x: str, sign: str, bound: str) -> str:
    """A comparison by subtraction: SQLite compares a column imported from CSV as text."""
    return f"{x} {'+' if bound.startswith('-') else '-'} {bound.removeprefix('-')} {sign} 0"
