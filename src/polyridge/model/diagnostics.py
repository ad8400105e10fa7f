"""What the training rows say of a fit: the figures that an engineer signs.

Rows are numbered from 1 among the table's data rows, and a residual is the target less its
prediction, in the target's own units.
"""

from dataclasses import dataclass

from .scores import Keyed


@dataclass(frozen=True)
class Outlier(Keyed):
    row: int
    residual: float


@dataclass(frozen=True)
class MaxError(Keyed):
    """The largest absolute residual."""

    value: float
    row: int


@dataclass(frozen=True)
class LackOfFit(Keyed):
    """The F test of the curve against the means of the rows that repeat their features."""

    f: float
    freedom: list[int | float]
    p: float

    def is_telling(self, n_rows: int) -> bool:
        """A few repeats among many rows are chance, and not a design that measures the noise."""
        return self.freedom[1] >= min(n_rows / 10, 100)


@dataclass(frozen=True)
class ChiSquared(Keyed):
    """The residuals against their known uncertainties. p is None without degrees of freedom."""

    value: float
    freedom: int | float
    p: float | None


@dataclass(frozen=True)
class EndError:
    """The error for a new row at one end of the only feature, or else of the predictions."""

    at: float
    error: float


@dataclass(frozen=True)
class Diagnostics:
    """None is for what does not apply, or was not kept by the release that saved the model.

    sampled: whether these are of a long table's sample and edges, and not of all its rows.
    set_aside: how many rows a robust fit left out.
    """

    outliers: tuple[Outlier, ...] | None = None
    max_error: MaxError | None = None
    residual_sd: float | None = None
    lack_of_fit: LackOfFit | None = None
    chi_squared: ChiSquared | None = None
    end_errors: tuple[EndError, ...] = ()
    sampled: bool = False
    set_aside: int = 0
