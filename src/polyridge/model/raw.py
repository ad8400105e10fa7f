"""A model's equation in raw powers of its inputs."""

from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from ..features.indicators import Indicators
from ..support.arrays import Floats, Ints
from .scores import Keyed, finite

if TYPE_CHECKING:
    from .fit_result import FitResult


@dataclass(frozen=True)
class PieceEquation(Keyed):
    """One stretch of the feature, in its own units, and its raw coefficients from power 0 up."""

    lower: float
    upper: float
    degree: int
    coefficients: list[float | None]


@dataclass(frozen=True, eq=False)
class RawForm:
    """The terms that a user sees. All but `inputs` are None where they do not apply."""

    inputs: list[str]
    powers: Ints | None = None
    coefficients: Floats | None = None
    standard_errors: Floats | None = None
    pieces: tuple[PieceEquation, ...] | None = None


def raw_form(result: "FitResult") -> RawForm:
    inputs, plain = Indicators(result.predictor.encoder).names, result.plain
    if plain is None:
        return RawForm(inputs)
    if result.in_pieces:
        predictor, ends = result.predictor, result.predictor.domain
        lower, upper = ends.lower[0], ends.upper[0]
        cuts = [cut for own in predictor.expansion.design.factors for cut in own.cuts(lower, upper)]
        edges = predictor.encoder.decode(0, np.array([[lower, *cuts, upper]])).tolist()
        pieces = np.split(plain.coef, np.flatnonzero(plain.powers[:, 0] == 0)[1:])
        found = [
            PieceEquation(min(ends), max(ends), len(own) - 1, list(map(finite, own)))
            for ends, own in zip(pairwise(edges), pieces, strict=True)
        ]
        return RawForm(inputs, pieces=tuple(sorted(found, key=lambda piece: piece.lower)))
    # No constant without an intercept, and in a short equation no term that is 0.
    shown = plain.coef != 0 if result.max_terms else np.ones(len(plain.coef), bool)
    shown[0] = result.intercept and (shown[0] or not shown.any())
    errors = None if plain.errors is None else plain.errors[shown]
    return RawForm(inputs, plain.powers[shown], plain.coef[shown], errors)


def covariance_of(result: "FitResult") -> Floats | None:
    """The covariance of the raw coefficients."""
    raise NotImplementedError
