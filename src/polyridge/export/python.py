"""A model as a Python function that needs only the standard library."""

import keyword
import unicodedata

from ..model.fit_result import FitResult
from . import tree
from .checking import checked
from .header import header, line_comment
from .naming import ascii_word, distinct, variable_names
from .printing import BREAK, Printer, unbroken, wrapped
from .quoting import quoted

_DATES = (
    "Pass a date as a date, a datetime (UTC unless it has a zone), ISO 8601 text,\n"
    "or a number of days since 1970-01-01."
)
# For each kind of feature, a function that gives the argument's value, or None if it is missing.
_READERS = {
    "number": """\
def _number(value):
    return None if value is None or value != value else float(value)""",
    "date": """\
def _date(value):
    from datetime import date, datetime, time, timedelta, timezone

    if value is None or value != value:
        return None
    if hasattr(value, "dtype") and value.dtype.kind in "Mm":
        value = value.astype(value.dtype.kind + "8[us]").item()
    if isinstance(value, timedelta):
        return value / timedelta(days=1)
    if isinstance(value, str):
        text = value.strip().replace("Z", "+00:00")
        value = (time if text[2:3] == ":" else datetime).fromisoformat(text)
    if isinstance(value, time):
        value = datetime.combine(date(1970, 1, 1), value)
    if not isinstance(value, date):
        return float(value)
    if not isinstance(value, datetime):
        value = datetime(value.year, value.month, value.day)
    zone = None if value.utcoffset() is None else timezone.utc
    return (value - datetime(1970, 1, 1, tzinfo=zone)) / timedelta(days=1)""",
    "text": """\
def _text(value):
    import re
    import unicodedata

    if value is None or value != value:
        return None
    text = unicodedata.normalize("NFC", str(value).strip())
    if text.lower() in ("true", "false"):
        return text.lower()
    return re.sub(r"^(-?\\d+)\\.0*$", r"\\1", text) or None""",
}
_RESERVED = {*keyword.kwlist, "__debug__", "float", "min", "max", *(f"_{k}" for k in _READERS)}


def write(result: FitResult) -> str:
    check = checked(result, digits=17)
    formula, kinds = check.formula, [feature.kind for feature in result.features]
    columns = [feature.name for feature in result.features]
    names = distinct(map(_identifier, columns), _RESERVED, columns)
    printer = _Python(names)
    printer.names = variable_names(formula, names)

    lines = line_comment(header(result, check, "NaN", _DATES, names), "#")
    signature = wrapped(f"def predict({f',{BREAK}'.join(names)}):", " " * 12)
    lines += [signature[0].lstrip(), *signature[1:]]
    refusals = {place: f"{name} is None" for place, name in enumerate(names)}
    for span in formula.required:
        ordered = printer.write(span.lower), names[span.place], printer.write(span.upper)
        refusals[span.place] += f" or not {' <= '.join(ordered)}"
    for name, kind in zip(names, kinds, strict=True):
        lines.append(f"    {name} = _{kind}({name})")
    for refusal in refusals.values():
        lines += [f"    if {refusal}:", '        return float("nan")']
    for variable, name in printer.names.items():
        lines.append(f"    {name} = {unbroken(printer.write(variable.value))}")
    lines += ["    return (", *wrapped(printer.write(formula.value), " " * 8), "    )"]
    readers = [source for kind, source in _READERS.items() if kind in kinds]
    return "\n\n\n".join(["\n".join(lines), *readers]) + "\n"


def _identifier(name: str) -> str:
    # Python compares identifiers in this normal form.
    normal = unicodedata.normalize("NFKC", name)
    return normal if normal.isidentifier() and normal.isprintable() else ascii_word(name)


class _Python(Printer):
    def __init__(self, arguments: list[str]) -> None:
        super().__init__()
        self.arguments = arguments

    def argument(self, place: int) -> str:
        return self.arguments[place]

    def nearest(self, x: str, lower: str, upper: str) -> str:
        return f"min(max({x}, {lower}), {upper})"

    def holds(self, test: tree.Holds) -> str:
        return f"{self.argument(test.place)} == {quoted(test.level)}"

    def when(self, test: str, value: tree.Node) -> str:
        return f"({self.write(value)}{BREAK}if {test} else 0.0)"
