"""Which numbers a language can hold."""

from dataclasses import dataclass

import numpy as np

# Excel reads no more digits than this.
SPREADSHEET_DIGITS = 15


@dataclass(frozen=True)
class Precision:
    """The type that the arithmetic is in, and the most digits of a literal."""

    type: type[np.float32] | type[np.float64]
    digits: int = 17

    @property
    def epsilon(self) -> float:
        return float(np.finfo(self.type).eps)

    def rounded(self, value: float) -> float:
        """The nearest literal. Neither a spreadsheet nor every chip has subnormal numbers."""
        if self is DOUBLE:
            return value
        with np.errstate(over="ignore"):
            held = float(self.type(significant(value, self.digits)))
        return 0.0 if abs(held) < float(np.finfo(self.type).tiny) else held


DOUBLE = Precision(np.float64)
SINGLE = Precision(np.float32)
SPREADSHEET = Precision(np.float64, SPREADSHEET_DIGITS)


def significant(value: float, digits: int) -> float:
    """The value rounded to this many significant digits."""
    return float(f"{value:.{digits}g}")
