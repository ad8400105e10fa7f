"""The functions that a feature or the target may pass through on its way to the polynomial.

A new transform is one more entry of `_FUNCTIONS`.
"""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..errors import DataError
from ..support.arrays import Floats

Elementwise = Callable[[Floats], Floats]


@dataclass(frozen=True)
class _Function:
    """A monotonic function, how it is written, and what it needs of its argument."""

    forward: Elementwise
    inverse: Elementwise
    slope: Elementwise
    written: str
    needs: str


_FUNCTIONS = {
    "log": _Function(np.log, np.exp, np.reciprocal, "log({})", "above"),
    "log10": _Function(
        np.log10, lambda z: 10.0**z, lambda v: 1 / (v * np.log(10)), "log10({})", "above"
    ),
    # No value has a negative root, so a curve that dips below 0 stays at the end of the domain.
    "sqrt": _Function(
        np.sqrt, lambda z: np.maximum(z, 0) ** 2, lambda v: 0.5 / np.sqrt(v), "sqrt({})", "at least"
    ),
    "reciprocal": _Function(
        np.reciprocal, np.reciprocal, lambda v: -1 / (v * v), "1/({})", "other than"
    ),
    "asinh": _Function(np.arcsinh, np.sinh, lambda v: 1 / np.hypot(1, v), "asinh({})", ""),
}


_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?"


@dataclass(frozen=True)
class Transform:
    """z = kind(value + shift)."""

    kind: str
    shift: float = 0.0

    @classmethod
    def parse(cls, spelling: str) -> "Transform":
        """The reverse of `str`: such as "log", or "reciprocal+273.15"."""
        text = spelling.replace(" ", "").replace("−", "-").lower()
        found = re.fullmatch(rf"((?:log)?logistic)\(({_NUMBER}),({_NUMBER})\)", text)
        if found and (own := Logistic(found[1], 0.0, float(found[2]), float(found[3]))).is_sound:
            return own
        found = re.fullmatch(rf"([a-z]+(?:10)?)((?=[+-]){_NUMBER})?", text)
        if not found or found[1] not in _FUNCTIONS or not math.isfinite(float(found[2] or 0)):
            raise DataError(
                f"{spelling!r} is not a transform. Use one of {', '.join(_FUNCTIONS)}, with a "
                "shift after it if needed, as in log+1 or reciprocal+273.15. "
                "A feature may also be logistic."
            )
        return cls(found[1], float(found[2] or 0))

    def __str__(self) -> str:
        return self.kind + self._shift_text

    def label(self, name: str) -> str:
        """The transformed column's name, such as log(R) or 1/(T+273.15)."""
        return _FUNCTIONS[self.kind].written.format(name + self._shift_text)

    @property
    def increasing(self) -> bool:
        return self.kind != "reciprocal"

    @property
    def needs(self) -> str:
        """The domain in words, such as "above 0"."""
        return f"{_FUNCTIONS[self.kind].needs} {0.0 - self.shift:.12g}"

    @np.errstate(all="ignore")
    def forward(self, values: Floats) -> Floats:
        """z, which is NaN for a value outside the domain."""
        z = _FUNCTIONS[self.kind].forward(values + self.shift)
        return np.where(np.isfinite(z), z, np.nan)

    @np.errstate(all="ignore")
    def inverse(self, z: Floats) -> Floats:
        return _FUNCTIONS[self.kind].inverse(z) - self.shift

    @np.errstate(all="ignore")
    def slope(self, values: Floats) -> Floats:
        """dz/dvalue."""
        return _FUNCTIONS[self.kind].slope(values + self.shift)

    def inverse_limits(self, middle: Floats, half: Floats) -> tuple[Floats, Floats]:
        """The lower and upper values of the stretch `middle` ± `half` of z."""
        below, above = self.inverse(middle - half), self.inverse(middle + half)
        if self.increasing:
            return below, above
        # A stretch that holds z = 0 reaches the reciprocal's pole.
        unbounded = np.abs(middle) <= half
        lower = np.where(unbounded & (middle < 0), -np.inf, above)
        return lower, np.where(unbounded & (middle >= 0), np.inf, below)

    @property
    def _shift_text(self) -> str:
        digits = repr(abs(self.shift)).removesuffix(".0")
        return f"{'+' if self.shift > 0 else '-'}{digits}" if self.shift else ""


@dataclass(frozen=True)
class Logistic(Transform):
    """z rises from 0 to 1, and is a half at the midpoint.

    The kind `logistic` is 1 / (1 + exp(−rate·(value − midpoint))). The kind `loglogistic` is
    1 / (1 + (midpoint / value)^rate), in which the four-parameter logistic curve is a line.
    """

    midpoint: float = 1.0
    rate: float = 1.0

    @property
    def is_sound(self) -> bool:
        least = 0 if self.of_logarithm else -math.inf
        return least < self.midpoint < math.inf and 0 < self.rate < math.inf

    @property
    def of_logarithm(self) -> bool:
        return self.kind == "loglogistic"

    def __str__(self) -> str:
        return f"{self.kind}({self.midpoint!r},{self.rate!r})"

    def label(self, name: str) -> str:
        if self.of_logarithm:
            return f"1/(1+({self.midpoint!r}/{name})^{self.rate!r})"
        return f"1/(1+exp({self.rate!r}*({self.midpoint!r}-{name})))"

    @property
    def needs(self) -> str:
        return "at least 0" if self.of_logarithm else "a number"

    @np.errstate(all="ignore")
    def forward(self, values: Floats) -> Floats:
        past = np.log(values / self.midpoint) if self.of_logarithm else values - self.midpoint
        return np.asarray(1 / (1 + np.exp(-self.rate * past)))

    @np.errstate(all="ignore")
    def inverse(self, z: Floats) -> Floats:
        """A z beyond 0 or 1 gives the end of the domain, which may be infinite."""
        past = np.log(z.clip(0, 1) / (1 - z.clip(0, 1))) / self.rate
        return np.asarray(
            self.midpoint * np.exp(past) if self.of_logarithm else self.midpoint + past
        )

    @np.errstate(all="ignore")
    def slope(self, values: Floats) -> Floats:
        z = self.forward(values)
        return np.asarray(self.rate * z * (1 - z) / (values if self.of_logarithm else 1))


def transformed(transform: Transform | None, values: Floats) -> Floats:
    return values if transform is None else transform.forward(values)


def restored(transform: Transform | None, z: Floats) -> Floats:
    """The reverse of `transformed`: values in the user's own units."""
    return z if transform is None else transform.inverse(z)
