"""The model along one feature, with any others held at a typical value."""

from dataclasses import dataclass, replace

import numpy as np

from ..features.columns import Feature
from ..model.fit_result import FitResult
from ..polynomial import bases
from ..polynomial.series import Basis
from ..support.arrays import Floats, Ints
from .points import Points
from .style import Span, span_of

MOST_FEATURES = 24
MOST_LEVELS = 30
_MILLISECONDS_A_DAY = 86_400_000.0
# From this many rows on, an effect is drawn without the outer 1% at each end.
TRIMMED_FROM = 200


@dataclass(frozen=True, eq=False)
class Profile:
    """A path through the inputs on which only `feature` changes.

    places: which inputs are the feature's.
    x: the inputs along the path, (n_inputs, n_steps).
    at: where each step is drawn: the number, a date in milliseconds, or a level's place.
    """

    feature: Feature
    places: Ints
    x: Floats
    at: Floats

    @property
    def unit(self) -> float:
        """What an input is multiplied by to be drawn."""
        return _unit(self.feature)

    @property
    def span(self) -> Span:
        if self.feature.kind == "text":
            return -0.5, len(self.at) - 0.5
        return span_of(self.at, margin=0.02)

    def position(self, x: Floats) -> Floats:
        """Where rows are drawn. Those of one level are spread sideways, by less than ½."""
        if self.feature.kind != "text":
            return np.asarray(x[self.places[0]] * self.unit)
        own = x[self.places]
        level = np.arange(1, len(own) + 1) @ own
        # A level that was never seen has fractions for indicators, and no place on the axis.
        level[((own != 0) & (own != 1)).any(axis=0)] = -1
        # Multiples of the golden ratio fill an interval evenly.
        sideways = (np.arange(len(level)) * 0.618034 % 1 - 0.5) / 2
        return np.asarray(level + sideways.round(3))

    def reduction(self, basis: Basis) -> Floats:
        """R, (n_terms, k), such that a model with coefficients c is c·R along this path.

        For a text feature c·R holds the value at each level. Otherwise it is a Chebyshev series
        in the feature alone: each term is T_k(u) times its own value at u = 1, where T_k is 1.
        """
        if self.feature.kind == "text":
            return basis.at(self.x)
        u = basis.domain.mapped(self.x[:, :1])
        u[self.places[0]] = 1
        powers = basis.terms.powers[:, self.places[0]]
        return np.asarray(bases.chebyshev(basis.terms, u) * np.eye(powers.max() + 1)[powers])


def drawable(basis: Basis) -> Basis:
    """A model that refuses to extrapolate is drawn as its test rows are scored: on the tangent."""
    return replace(basis, extrapolation="linear") if basis.extrapolation == "error" else basis


def profiles_of(result: FitResult, points: Points) -> list[Profile]:
    """One for each feature, the most important first, up to MOST_FEATURES."""
    rank = {entry.feature: place for place, entry in enumerate(result.importance)}
    features = sorted(result.features, key=lambda feature: rank.get(feature.name, len(rank)))
    owner, typical = (
        [result.features[at] for at in result.predictor.encoder.owners],
        _typical(result),
    )
    profiles = []
    for feature in features[:MOST_FEATURES]:
        places = np.flatnonzero([own is feature for own in owner])
        if feature.kind == "text":
            own = np.eye(len(feature.levels))[1:, :MOST_LEVELS]
            at = np.arange(own.shape[1], dtype=float)
        else:
            own = _steps(result, points, int(places[0]))[None]
            at = own[0] * _unit(feature)
        x = np.repeat(typical[:, None], len(at), axis=1)
        x[places] = own
        profiles.append(Profile(feature, places, x, at))
    return profiles


def _unit(feature: Feature) -> float:
    return _MILLISECONDS_A_DAY if feature.kind == "date" else 1.0


def _typical(result: FitResult) -> Floats:
    """Each number's median, or without rows the middle of its range, and the commonest level."""
    typical = result.predictor.curve.series.basis.domain.centre.copy()
    if result.train_sample is not None and len(typical):
        typical = np.median(result.train_sample.x, axis=1)
    typical[
        np.flatnonzero(
            [
                own.kind == "text"
                for own in [result.features[at] for at in result.predictor.encoder.owners]
            ]
        )
    ] = 0
    return typical


def _steps(result: FitResult, points: Points, place: int) -> Floats:
    domain = result.predictor.curve.series.basis.domain
    low, high = float(domain.lower[place]), float(domain.upper[place])
    seen, alone = points.x[place], len(result.features) == 1
    if alone and len(seen):
        # A far test row must not squeeze the training range into a corner.
        reach = (high - low) or np.inf
        low, high = np.clip([seen.min(), seen.max()], [low - reach, high], [low, high + reach])
    elif result.train_sample is not None and result.rows >= TRIMMED_FROM:
        inner = np.quantile(result.train_sample.x[place], [0.01, 0.99])
        low, high = inner if inner[0] < inner[1] else (low, high)
    if low == high:
        low, high = span_of(np.array([low]))
    # Closer together at the ends, where a polynomial turns fastest.
    shares = (1 - np.cos(np.linspace(0, np.pi, 300 if alone else 50))) / 2
    steps = low * (1 - shares) + high * shares
    # A wild curve through a few rows must be seen to pass through them.
    few = seen[: points.n_train] if alone and points.n_train <= 100 else []
    return np.unique(np.concatenate([steps, few]))
