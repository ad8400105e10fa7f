"""All that it takes to use a model: what predict, invert, the exports and the report may touch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from ..errors import DataError
from ..features.columns import Feature, Values
from ..features.encoder import Encoded, Encoder
from ..features.transforms import restored
from ..features.weighting import Weighting
from ..settings import Extrapolation
from ..support.arrays import Flags, Floats
from ..terms.expansion import Expansion
from ..terms.polynomial.domain import Domain
from .support import Reason, Support
from .uncertainty import Band, Uncertainty

# A blank that training never met is taken to be anywhere in its range, as at these shares of it.
_RANGE_SHARES = (0.1, 0.3, 0.5, 0.7, 0.9)
_MOST_SUPPOSED = 300


@dataclass(frozen=True, eq=False)
class Prediction:
    """Values in the target's own units, which are NaN for a blank or an undefined row.

    extrapolated: rows that are unsupported, undefined or inestimable.
    unsupported: for a reason and a feature's name, the rows that no training row is like.
    undefined: rows outside a transform's domain.
    inestimable: rows in range at which the training rows do not determine the curve.
    """

    values: Floats
    extrapolated: Flags
    unsupported: dict[tuple[Reason, str], Flags]
    undefined: Flags
    inestimable: Flags
    lower: Floats
    upper: Floats


@dataclass(frozen=True, eq=False)
class Predictor:
    """An expansion between its encoder's variables and its transformed target.

    domain: the training range of each variable.
    extrapolation: what the user named, or a plain call's default. None if the fit chose, which
    leaves it to each factor.
    undetermined: (n_terms, k). Each column holds the coefficients of a polynomial that is below 1
    in size at every training row, as rounding is, and that the fit was free to add at no cost.
    bounds: the least and the greatest value that the transformed target is given.
    """

    encoder: Encoder
    expansion: Expansion
    domain: Domain
    extrapolation: Extrapolation | None = "linear"
    uncertainty: Uncertainty | None = None
    weighting: Weighting | None = None
    undetermined: Floats | None = None
    bounds: tuple[float, float] = (-np.inf, np.inf)
    support: Support = field(default_factory=Support)

    @property
    def features(self) -> tuple[Feature, ...]:
        return self.encoder.features

    def range_of(self, place: int) -> tuple[float, float]:
        """The training range of a numeric or date feature, in its own units."""
        ends = self.encoder.decode(place, np.column_stack([self.domain.lower, self.domain.upper]))
        return float(ends.min()), float(ends.max())

    def unguarded(self) -> "Predictor":
        """The predictor, following the tangent where it would refuse to extrapolate."""
        return replace(self, extrapolation="linear") if self.extrapolation == "error" else self

    def fitted(self, x: Floats) -> Floats:
        """Predictions of the transformed target, for variables of shape (n_variables, n_rows)."""
        return self.expansion(x).clip(*self.bounds)

    def evaluate(self, x: Floats) -> Floats:
        """`fitted`, in the target's own units."""
        return self.encoder.decode_target(self.fitted(x))

    def predict(
        self,
        columns: Sequence[Values],
        level: float | None = None,
        band: Band = "prediction",
        weights: Floats | float | None = None,
    ) -> Prediction:
        """Predictions for a column of each feature. The limits are empty without a level."""
        encoded = self.encoder.encode(columns)
        x, usable = encoded.x, ~(encoded.blank | encoded.undefined)
        outside = self.domain.outside(x) & usable
        if self.extrapolation == "error" and outside.any():
            raise self.out_of_range(x[:, outside.argmax()])
        values = np.where(usable, self.evaluate(x), np.nan)
        inestimable = self._inestimable(x) & usable & ~outside
        unsupported = self._unsupported(encoded, usable, bool(outside.any()))
        flags = reduce(np.logical_or, unsupported.values(), inestimable)
        lower = upper = np.empty(0)
        if level is not None:
            limits = self.limits(x, level, band, weights, further=self.unseen_spread(encoded))
            lower, upper = np.where(usable, limits, np.nan)
        undefined = encoded.undefined
        return Prediction(
            values, flags | undefined, unsupported, undefined, inestimable, lower, upper
        )

    def band(
        self,
        x: Floats,
        level: float,
        band: Band = "prediction",
        weights: Floats | float | None = None,
        replicates: int = 1,
        further: Floats | float = 0.0,
    ) -> tuple[Floats, Floats]:
        """The band's middle and half width at the variables x, on the transformed target's scale.

        A prediction band is for the mean of `replicates` new rows. See `noise_of` for `weights`.
        The half width is NaN without degrees of freedom.
        """
        middle = self.fitted(x)
        if self.uncertainty is None:
            return middle, np.full(x.shape[1], np.nan)
        noise = self.noise_of(x, middle, weights) / replicates if band == "prediction" else 0.0
        with np.errstate(over="ignore", invalid="ignore"):
            drift = self.support.deviation(self.domain, x)
            if forecast := self.uncertainty.forecast:
                # Both measure the same drift. Forecasts see all its causes, but few instances.
                drift = np.maximum(drift, forecast.deviation(self.domain, x))
        half = self.uncertainty.half_widths(
            self.expansion, x, level, noise, np.hypot(further, drift)
        )
        return middle - self.uncertainty.bias * (band == "prediction"), half

    def limits(
        self,
        x: Floats,
        level: float,
        band: Band = "prediction",
        weights: Floats | float | None = None,
        replicates: int = 1,
        further: Floats | float = 0.0,
    ) -> tuple[Floats, Floats]:
        """The ends of the `band`, in the target's own units."""
        middle, half = self.band(x, level, band, weights, replicates, further)
        with np.errstate(invalid="ignore"):
            lower, upper = middle - half, middle + half
        if transform := self.encoder.target_transform:
            lower, upper = transform.inverse_limits(middle, half)
        # A count or a price, which is never predicted below 0, has no limit below 0 either.
        least = self.encoder.decode_target(np.array(self.bounds[:1]))[0]
        return np.maximum(lower, 0) if np.isfinite(self.bounds[0]) and least >= 0 else lower, upper

    def noise_of(self, x: Floats, z: Floats, weights: Floats | float | None) -> Floats | float:
        """The variance of new rows over that of a row of average weight.

        Their weights are those given, else the formula's, else the average, as is a NaN's. An
        unweighted fit's rows weigh 1. z is the transformed target, for a formula in y.
        """
        weighting = self.weighting or Weighting("column", "", 1.0)
        if weights is None and weighting.kind == "formula":
            weights = weighting.of_rows(self.encoder, x, z, None)
        if weights is None or weighting.mean is None:
            return 1.0
        with np.errstate(divide="ignore"):
            return np.where(np.isnan(weights), 1.0, np.divide(weighting.mean, weights))

    def out_of_range(self, row: Floats) -> DataError:
        """The refusal of a row, given by its variables, under the extrapolation `error`."""
        at = int(((row < self.domain.lower) | (row > self.domain.upper)).argmax())
        place = int(self.encoder.owners[at])
        feature = self.features[place]
        value = feature.written(float(restored(feature.transform, row[at : at + 1])[0]))
        lower, upper = map(feature.written, self.range_of(place))
        return DataError(
            f"{feature.name!r} is {value} in a row, outside the training range of {lower} to "
            f"{upper}, and this model's extrapolation is 'error'. Leave such rows out, or fit "
            "again with another, such as --extrapolation linear."
        )

    @np.errstate(over="ignore", invalid="ignore")
    def _unsupported(
        self, encoded: Encoded, usable: Flags, any_outside: bool
    ) -> dict[tuple[Reason, str], Flags]:
        x, owners, found = encoded.x, self.encoder.owners, dict[tuple[Reason, str], Flags]()

        def add(reason: Reason, place: int, rows: Flags) -> None:
            if (rows := rows & usable).any():
                key = reason, self.features[place].name
                found[key] = rows | found.get(key, False)

        for at in range(len(x) if any_outside else 0):
            add(
                "range",
                owners[at],
                (x[at] < self.domain.lower[at]) | (x[at] > self.domain.upper[at]),
            )
        for place, rows in encoded.unseen.items():
            add("unseen", place, rows)
        for reason, variables, distance in self.support.departures(self.domain, x):
            for at in variables:
                add(reason, owners[at], distance > 0)
        return found

    def _inestimable(self, x: Floats) -> Flags:
        flags = np.zeros(x.shape[1], dtype=bool)
        if self.undetermined is not None:
            with np.errstate(over="ignore", invalid="ignore"):
                for rows, values in self.expansion.design.blocks(x):
                    flags[rows] = (np.abs(self.undetermined.T @ values) > 1).any(axis=0)
        return flags

    def unseen_spread(self, encoded: Encoded) -> Floats:
        """The standard deviation of each row's prediction over what its unseen values might be."""
        spread = np.zeros(encoded.x.shape[1])
        for place, rows in encoded.unseen.items():
            supposed = encoded.x[:, rows]
            average = self.fitted(supposed)
            for value, share in self._possibilities(place):
                supposed[self.encoder.firsts[place]] = value
                spread[rows] = np.hypot(
                    spread[rows], share**0.5 * (self.fitted(supposed) - average)
                )
        return spread

    def _possibilities(self, place: int) -> Iterator[tuple[float, float]]:
        """The values that a feature's variable may have, each with its probability."""
        feature, at = self.features[place], self.encoder.firsts[place]
        if feature.kind == "text":
            # Of very many levels, some at even steps stand for those about them.
            step = -(-len(feature.shares) // _MOST_SUPPOSED)
            codes = np.arange(0, len(feature.shares), step)
            yield from zip(codes, np.add.reduceat(feature.shares, codes), strict=True)
            return
        for share in _RANGE_SHARES:
            value = (1 - share) * self.domain.lower[at] + share * self.domain.upper[at]
            yield value, 1 / len(_RANGE_SHARES)
