"""The source of the functions that a Python export may call.

None depends on the model, so several exports can share a file.
"""

from ..features.labels import INVISIBLE, MISSING_LABELS, NOT_MISSING
from .printing import BREAK, wrapped

_MISSING = "\n".join(wrapped(f",{BREAK}".join(map(ascii, sorted(MISSING_LABELS))), " " * 8))

HELPERS = {
    "_number": '''\
def _number(value, na=()):
    """The value as a float, or None if it is missing."""
    if _blank(value, na):
        return None
    if isinstance(value, str) and value.strip().lower() in ("true", "false"):
        return float(value.strip().lower() == "true")
    return float(value)''',
    "_date": '''\
def _date(value, na=()):
    """The days since 1970-01-01 UTC, or None if the value is missing."""
    from datetime import date, datetime, time, timedelta, timezone

    if _blank(value, na):
        return None
    if hasattr(value, "dtype") and value.dtype.kind in "Mm":
        value = value.astype(value.dtype.kind + "8[us]").item()
    if isinstance(value, timedelta):
        return value / timedelta(days=1)
    if not isinstance(value, (str, date, time)) and abs(value) > 1e5:
        value = str(int(value))  # Such as 20240229, which is no count of days.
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
    return (value - datetime(1970, 1, 1, tzinfo=zone)) / timedelta(days=1)''',
    "_text": '''\
def _text(value, na=()):
    """The level that the value spells, which is empty if it is missing."""
    import re
    import unicodedata

    if _blank(value, na):
        return ""
    text = unicodedata.normalize("NFC", _stripped(value))
    if text.lower() in ("true", "false"):
        return text.lower()
    return re.sub(r"^(-?\\d+)\\.0*$", r"\\1", text)''',
    "_blank": f'''\
def _blank(value, na):
    """Whether the value is None, NaN or the like, or one of the texts and numbers in `na`."""
    if value is None or type(value).__name__ == "MaskedConstant":
        return True
    text = _stripped(value)
    if text not in {NOT_MISSING!r} and text.lower() in {{
{_MISSING}
    }}:
        return True
    try:
        return text in na or float(text) in na
    except ValueError:
        return False''',
    "_stripped": f"""\
def _stripped(value):
    text = value.decode("utf-8", "surrogateescape") if isinstance(value, bytes) else str(value)
    return text.strip().strip({INVISIBLE!a}).strip()""",
    "_unbounded": '''\
def _unbounded(function, z, *others):
    """function(z), or infinity where that is too large for a float."""
    try:
        return function(z, *others)
    except (OverflowError, ZeroDivisionError):
        return math.copysign(math.inf, z)''',
}
