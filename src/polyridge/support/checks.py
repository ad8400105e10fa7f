"""Check one value that a user gave, and say what is wrong with it."""

import math
from numbers import Integral, Real
from typing import Any

from ..errors import DataError


def one_of(name: str, value: Any, choices: tuple[Any, ...]) -> Any:
    """The choice that `value` equals."""
    for choice in choices:
        if equals(value, choice):
            return choice
    raise DataError(f"{name} must be one of {', '.join(map(str, choices))}, not {value!r}.")


def fraction(name: str, value: Any, example: float) -> float:
    """`value`, if it lies strictly between 0 and 1."""
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise DataError(f"{name} must lie between 0 and 1, such as {example}, not {value!r}.")
    return float(value)


def number(name: str, value: Any) -> float:
    value = value.item() if getattr(value, "size", None) == 1 and hasattr(value, "item") else value
    if not isinstance(value, Real) or not math.isfinite(value):
        raise DataError(f"{name} must be one finite number, not {value!r}.")
    return float(value)


def whole_number(name: str, value: Any, lowest: int, highest: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise DataError(f"{name} must be a whole number, not {value!r}.")
    if int(value) < lowest:
        raise DataError(f"{name} must be {lowest} or more, not {value}.")
    if int(value) > highest:
        raise DataError(f"{name} must be at most {highest:,}, not {value}.")
    return int(value)


def equals(value: Any, choice: Any) -> bool:
    """Equality that is also safe to ask of an array."""
    return getattr(value, "ndim", 0) == 0 and bool(value == choice)
