"""Which numbers a language can hold, and a centre and a scale that are short to write."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from ..terms.polynomial.domain import Domain

# Four digits of the half-width keep the range within 0.1% of [−1, 1].
_CENTRING_DIGITS = 4
# Excel reads no more digits than this, and a centre must mean the same in every language.
SPREADSHEET_DIGITS = 15


@dataclass(frozen=True)
class Precision:
    """The type that the arithmetic is in, and the most digits of a literal.

    short_bounds: whether to save text by writing the ends of a range to fewer digits.
    """

    type: type[np.float32] | type[np.float64]
    digits: int = 17
    short_bounds: bool = False

    @property
    def epsilon(self) -> float:
        return float(np.finfo(self.type).eps)

    def rounded(self, value: float) -> float:
        """The nearest literal. Neither a spreadsheet nor every chip has subnormal numbers."""
        with np.errstate(over="ignore"):
            held = float(self.type(significant(value, self.digits)))
        return 0.0 if self != DOUBLE and abs(held) < float(np.finfo(self.type).tiny) else held


DOUBLE = Precision(np.float64)
SINGLE = Precision(np.float32)
SPREADSHEET = Precision(np.float64, SPREADSHEET_DIGITS)


def round_centring(domain: "Domain", at: int) -> tuple[float, float]:
    """(centre, half), such that (x − centre) / half maps this input's range nearly to [−1, 1]."""
    centre, half = float(domain.centre[at]), float(domain.half[at])
    if domain.upper[at] > domain.lower[at]:
        centre = round(centre, _CENTRING_DIGITS - 1 - math.floor(math.log10(half)))
    return significant(centre, SPREADSHEET_DIGITS) + 0.0, significant(half, _CENTRING_DIGITS)


def significant(value: float, digits: int) -> float:
    """The value rounded to this many significant digits."""
    return float(f"{value:.{digits}g}")
