"""The range of each variable, and its map to [−1, 1]."""

from dataclasses import dataclass

import numpy as np

from ...support.arrays import Flags, Floats
from ...support.cached import cached_property


@dataclass(frozen=True, eq=False)
class Domain:
    """Ranges [lower, upper]. A variable x maps to u = (x − centre) / half."""

    lower: Floats
    upper: Floats

    @cached_property
    def centre(self) -> Floats:
        return self.lower / 2 + self.upper / 2

    @cached_property
    def half(self) -> Floats:
        """Half the width, or 1 for a constant. The centre is rounded, so take its longer side."""
        half = np.maximum(self.upper - self.centre, self.centre - self.lower)
        return np.where(half > 0, half, 1.0)

    def __getitem__(self, variables: slice) -> "Domain":
        return Domain(self.lower[variables], self.upper[variables])

    def covering(self, other: "Domain") -> "Domain":
        return Domain(np.minimum(self.lower, other.lower), np.maximum(self.upper, other.upper))

    def equals(self, other: "Domain") -> bool:
        return np.array_equal(self.lower, other.lower) and np.array_equal(self.upper, other.upper)

    def mapped(self, x: Floats) -> Floats:
        """u for x of shape (n_variables, n_rows)."""
        return (x - self.centre[:, None]) / self.half[:, None]

    def nearest(self, x: Floats) -> Floats:
        """The nearest points in range."""
        return np.clip(x, self.lower[:, None], self.upper[:, None])

    def outside(self, x: Floats) -> Flags:
        """Which rows have a variable out of range."""
        return np.asarray(((x < self.lower[:, None]) | (x > self.upper[:, None])).any(axis=0))
