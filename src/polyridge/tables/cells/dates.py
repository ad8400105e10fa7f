"""Read one cell as a date or a time, in days since 1970-01-01 UTC."""

import re
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...support.arrays import Floats

_EPOCH = datetime(1970, 1, 1)
_MICROSECOND = timedelta(microseconds=1)
# Every route to days divides whole microseconds by this, so all of them round alike.
_PER_DAY = 86_400e6
# As in POSIX: 69 is 1969, and 68 is 2068.
_FIRST_SHORT_YEAR = 69

DAY, HOUR = 1.0, 1 / 24
# A spreadsheet shows a time from 24:00 on as a date, counted from the eve of 1900 or from 1904.
_SHEET_EPOCHS = [(datetime(*day) - _EPOCH).days for day in ((1899, 12, 31), (1904, 1, 1))]
# Beyond this, Excel's 29 February 1900, a day that never was, would put the count out.
_SHEET_DAYS = 60
# In days. Among times of day, anything further from 1970 is a date and no duration.
_LONGEST_DURATION = 1000

_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: number
    for number, name in enumerate(_NAMES.split(), 1)
    for spelling in (name, name[:3], name[:4])
}
_CLOCK = re.compile(
    r"""(?:^|,?\s+|(?<=\d)t) (\d{1,4}):([0-5]\d) (?::([0-5]\d)(?:[.,](\d+))?)?
    \s*(?:([ap])\.?m\.?)? \s*(?:z|utc|gmt)? (?:([+-])(\d\d):?(\d\d)?)?$""",
    re.VERBOSE,
)
# A fraction belongs to seconds, so these are minutes and seconds.
_STOPWATCH = re.compile(r"(\d{1,4}):([0-5]\d)[.,](\d+)")
# A duration in the ISO form that OpenDocument and pandas write.
_DURATION = re.compile(r"(-?)p(?:(\d{1,6})d)?t(\d{1,7})h(\d\d?)m(\d\d?)(?:\.(\d+))?s")
# ISO 8601's basic form, and its kin. Digits alone are a number, unless their column says otherwise.
_COMPACT = re.compile(
    r"(\d{4})(\d\d)(\d\d)[t :_-](\d\d)(?::?(\d\d))?(?::?(\d\d(?:\.\d+)?))?(z|[+-]\d\d:?\d\d)?"
)
_DIGITS = re.compile(r"(?:19|20)\d\d(?:\d\d){1,5}|1[78]\d{6}")
_NO_DATE = re.compile(r"0|-1|-?9{4,}")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")
_YEAR_FIRST = re.compile(r"(\d{4})(?:([-/.年])\s?(\d\d?)(?:\2|月)\s?(\d\d?)[.日]?|[-/](\d\d))")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])\s?(\d\d?)\2\s?(\d{4}|\d\d)")
_MONTH_YEAR = re.compile(r"(\d\d?)/((?:19|20)\d\d)")
_WITH_NAME = [
    re.compile(pattern.replace("_", r"[-/.,\s]").replace("DAY", r"(?P<d>\d\d?)(?:st|nd|rd|th)?"))
    for pattern in (
        r"DAY_*(?P<m>[a-z]+)_*(?P<y>\d{4}|\d\d)",
        r"(?P<m>[a-z]+)_+(?:DAY_+)?(?P<y>\d{4})",
        r"(?P<y>\d{4})_(?P<m>[a-z]+)(?:_DAY)?",
    )
]


class Instant(NamedTuple):
    """A cell's value if the day comes first, and if the month does; None if impossible."""

    day_first: float | None
    month_first: float | None
    separator: str = ""  # Given only where the order matters to the form, as in 01/02/2024.
    dial: float = 0.0  # For a time without a date, the days after which its clock may start over.


def days_of(value: date | time | timedelta) -> float:
    """A date as days since 1970, or a time of day or a duration as days."""
    if isinstance(value, time):
        value = datetime.combine(_EPOCH, value)
    if isinstance(value, date):
        moment = value if isinstance(value, datetime) else datetime.combine(value, time())
        value = moment - (_EPOCH if moment.utcoffset() is None else _EPOCH.replace(tzinfo=UTC))
    return (value // _MICROSECOND) / _PER_DAY


def days_of_array(values: NDArray[Any]) -> Floats:
    """The same for datetime64 or timedelta64, with NaN for NaT."""
    micros = values.astype(f"{values.dtype.kind}8[us]").view(np.int64)
    days: Floats = np.where(np.isnat(values), np.nan, micros / _PER_DAY)
    return days


def read_instant(text: str) -> Instant | None:
    """The readings of a cell without padding, or None if it is neither a date nor a time."""
    text = text.lower()
    if found := _COMPACT.fullmatch(text):
        year, month, day, hour, minute, second, zone = found.groups("")
        text = f"{year}-{month}-{day} {hour}:{minute or '00'}:{second or '00'}{zone}"
    if found := _STOPWATCH.fullmatch(text):
        elapsed = _micros(0, *found.groups()) / _PER_DAY
        return Instant(elapsed, elapsed, dial=HOUR)
    if found := _DURATION.fullmatch(text):
        sign, n_days, hours, *rest = found.groups("")
        elapsed = _micros(24 * int(n_days or 0) + int(hours), *rest) / _PER_DAY
        return Instant(-elapsed, -elapsed) if sign else Instant(elapsed, elapsed)
    clock = _CLOCK.search(text)
    micros = _clock_micros(clock) if clock else 0
    calendar = _WEEKDAY.sub("", text[: clock.start()] if clock else text)
    if micros is None or not (calendar or clock):
        return None
    if not calendar:
        return Instant(micros / _PER_DAY, micros / _PER_DAY, dial=DAY)

    def days(year: str, month: int | str, day: int | str) -> float | None:
        century = 0 if len(year) > 2 else 1900 if int(year) >= _FIRST_SHORT_YEAR else 2000
        try:
            midnight = datetime(century + int(year), int(month), int(day))
        except ValueError:
            return None
        return ((midnight - _EPOCH) // _MICROSECOND + micros) / _PER_DAY

    if found := _YEAR_LAST.fullmatch(calendar):
        first, separator, second, year = found.groups()
        moment = Instant(days(year, second, first), days(year, first, second), separator)
        return None if moment[:2] == (None, None) else moment
    value = None
    if found := _YEAR_FIRST.fullmatch(calendar):
        value = days(found[1], found[3] or found[5], found[4] or 1)
    elif found := _MONTH_YEAR.fullmatch(calendar):
        value = days(found[2], found[1], 1)
    for pattern in () if found else _WITH_NAME:
        if (found := pattern.fullmatch(calendar)) and found["m"] in _MONTHS:
            value = days(found["y"], _MONTHS[found["m"]], found["d"] or 1)
    return None if value is None else Instant(value, value)


def days_of_digits(number: float) -> float | None:
    """A number read as YYYYMM, YYYYMMDD or so on to the second; None if it cannot be one.

    What stands for no date in such columns, as 0 and 99999999 do, gives NaN.
    """
    digits = f"{number:.0f}" if number % 1 == 0 else ""
    if not _DIGITS.fullmatch(digits):
        return np.nan if _NO_DATE.fullmatch(digits) else None
    found = read_instant(f"{digits[:6]}{digits[6:8] or '01'}t{digits[8:] or '00'}")
    return None if found is None else found.day_first


def _clock_micros(clock: re.Match[str]) -> int | None:
    hours, minutes, seconds, fraction, half, sign, zone_hours, zone_minutes = clock.groups("")
    hour = int(hours)
    # On its own, 36:00 is a duration. After a date it is a mistake.
    if (half and hour > 12) or (clock.start() and hour > 24):
        return None
    if half:
        hour = hour % 12 + (12 if half == "p" else 0)
    zone = (60 * int(zone_hours or 0) + int(zone_minutes or 0)) * (-1 if sign == "-" else 1)
    return _micros(hour, minutes, seconds, fraction) - 60_000_000 * zone


def _micros(hours: int, minutes: str, seconds: str, fraction: str) -> int:
    whole_seconds = 60 * (60 * hours + int(minutes)) + int(seconds or 0)
    return 1_000_000 * whole_seconds + int(fraction[:6].ljust(6, "0"))


def as_elapsed(days: float) -> float | None:
    """A duration, or a spreadsheet's time from 24:00 on, in days; None for a date in earnest."""
    for epoch in _SHEET_EPOCHS:
        if 0 <= days - epoch < _SHEET_DAYS:
            return round((days - epoch) * _PER_DAY) / _PER_DAY
    return days if abs(days) <= _LONGEST_DURATION else None
