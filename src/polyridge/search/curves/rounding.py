"""Round a number that was fitted, as far as the rows allow."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

# A round number may cost this much of −2·log likelihood: it is within one standard error.
AFFORDABLE = 1.0
_MOST_DIGITS = 13


def roundings(value: float, scale: float) -> Iterator[float]:
    """The value to ever more digits, from those of `scale`, and at last as it is."""
    first = -int(np.floor(np.log10(abs(scale))))
    yield from dict.fromkeys(round(float(value), first + more) for more in range(_MOST_DIGITS))
    yield float(value)


def roundest(values: Iterable[float], cost: Callable[[float], float], most: float) -> float:
    """The first value that costs no more than this, or else the last."""
    for value in values:
        if cost(value) <= most:
            break
    return value
