"""Compare an expression with the model, and keep only one that agrees."""

from dataclasses import dataclass

import numpy as np

from ..errors import DataError
from ..model.fit_result import FitResult
from ..model.rewriting import in_chebyshev, in_raw_powers, leja_knots, size_of_terms, top_degrees
from ..support.arrays import Floats
from . import tree
from .evaluating import Evaluator
from .inputs import transformed_deviation
from .nesting import nested, nested_raw
from .precision import DOUBLE, SINGLE, Precision
from .probes import probes

# Rows in range, and as many again that reach outside it.
_N_PROBES = 500
# In float32 the error matters, and its peaks are rare. So it gets as many rows, up to the first
# figure, as keep rows × (terms + inputs) within the second.
_MOST_PROBES, _MOST_VALUES = 200_000, 10**7
# An export may miss a prediction by this share of y's standard deviation.
_TOLERANCE = 1e-9
# Raw terms may cancel to eight digits, so this is what they can keep to.
_ROUGH_TOLERANCE = 1e-6
# Raw terms are kept if they use at most this share of the error allowed.
_RAW_SHARE = 0.25
# Any export may also miss by this share of Σ|coefficient·term|, which the model itself rounds.
# That matters under a huge offset in y, and far along a polynomial that is continued.
_ROUNDING = 256 * DOUBLE.epsilon
# In float32 it may miss by the fit's own RMSE, or by this share of y's deviation if that is more.
_SINGLE_TOLERANCE = 1e-2
# A float32 form that misses by less than this share of y's deviation is as good as any.
_SINGLE_ROUNDING = 1e-6


@dataclass(frozen=True)
class Checked:
    """A formula, its worst errors in and out of range, and its worst share of the error allowed."""

    formula: tree.Formula
    precision: Precision
    n_probes: int
    inside: float
    outside: float
    share: float


@np.errstate(all="ignore")
def checked(result: FitResult, precision: Precision = DOUBLE) -> Checked:
    """The model in the plainest form that is accurate enough.

    That is a short equation's raw terms, or centred powers, or Newton's form on Leja's knots.
    """
    truths = [_Truth(result, precision, outside, _TOLERANCE) for outside in (False, True)]
    best = None
    if result.max_terms:
        best = _compared(nested_raw(result, in_raw_powers(result), precision), truths, precision)
        if best.share <= _RAW_SHARE if precision != SINGLE else _is_plenty(result, best):
            return best
    tops = [top_degrees(in_chebyshev(piece)) for piece in result.predictor.pieces]
    degree = max((top for each in tops for top in each.values()), default=0)
    for knots in np.zeros(degree), leja_knots(degree):
        found = _compared(nested(result, knots, precision), truths, precision)
        better = best is None or found.share < best.share / 2 or found.share <= 1 < best.share
        best = found if better or best is None else best
        if degree <= 1 or _is_plenty(result, best):
            break
    assert best is not None
    if best.share > 1:
        raise _refusal(result, best)
    return best


@np.errstate(all="ignore")
def roughly_checked(result: FitResult, precision: Precision) -> Checked | None:
    """A short equation's raw terms, for where nothing longer will do, if they are near enough."""
    truths = [_Truth(result, precision, outside, _ROUGH_TOLERANCE) for outside in (False, True)]
    found = _compared(nested_raw(result, in_raw_powers(result), precision), truths, precision)
    return found if found.share <= _RAW_SHARE else None


def _is_plenty(result: FitResult, found: Checked) -> bool:
    """The probes are a sample, and languages round differently, so keep a wide margin."""
    if found.precision == SINGLE:
        return found.inside <= _SINGLE_ROUNDING * result.y_deviation
    return max(found.inside, found.outside) <= _TOLERANCE / 20 * result.y_deviation


def _refusal(result: FitResult, best: Checked) -> DataError:
    worst, advice = max(best.inside, best.outside), "use `polyridge predict`"
    if best.precision == SINGLE:
        worst, advice = best.inside, "export without --float32"
    return DataError(
        f"The export would miss the model's predictions by up to {worst:.1g}, and the standard "
        f"deviation of {result.target!r} is {result.y_deviation:.3g}. Fit again with a lower "
        f"degree, a larger η, or units that bring the values nearer to 1, or {advice}."
    )


class _Truth:
    """The model's predictions on some probes, and how far an export may be from each."""

    def __init__(
        self, result: FitResult, precision: Precision, outside: bool, tolerance: float
    ) -> None:
        predictor, n_rows = result.predictor, _N_PROBES
        if precision == SINGLE:
            size = sum(len(piece.cheb_coef) for piece in predictor.pieces) + len(result.inputs)
            n_rows = int(np.clip(_MOST_VALUES // size, _N_PROBES, _MOST_PROBES))
        self.features, self.columns = result.features, probes(predictor, n_rows, outside)
        encoder = predictor.encoder
        encoded = encoder.encode(self.columns)
        self.expected = predictor.evaluate(encoded.x)
        self.refused = encoded.blank | encoded.undefined
        if predictor.extrapolation == "error":
            self.refused |= predictor.domain.outside(encoded.x)
        self.allowed: Floats | float
        if precision == SINGLE:
            inside = max(result.train.rmse, _SINGLE_TOLERANCE * result.y_deviation)
            self.allowed = np.inf if outside else inside or SINGLE.epsilon * abs(result.y_mean)
            return
        self.allowed = tolerance * transformed_deviation(result)
        self.allowed += _ROUNDING * size_of_terms(predictor, encoded.x)
        if transform := encoder.target_transform:
            self.allowed /= np.abs(transform.slope(self.expected))
            self.allowed += _ROUNDING * (np.abs(self.expected) + abs(transform.shift))
            self.allowed = np.fmax(self.allowed, tolerance * result.y_deviation)

    def errors(self, formula: tree.Formula, precision: Precision) -> Floats:
        found = Evaluator(self.features, self.columns, precision).predict(formula)
        errors = np.nan_to_num(np.abs(found - self.expected), nan=np.inf, posinf=np.inf)
        errors[~np.isfinite(self.expected.astype(precision.type))] = 0
        errors[self.refused] = np.where(np.isnan(found[self.refused]), 0, np.inf)
        return errors


def _compared(formula: tree.Formula, truths: list[_Truth], precision: Precision) -> Checked:
    worst, share, n_probes = [], 0.0, 0
    for truth in truths:
        errors = truth.errors(formula, precision)
        shares = np.nan_to_num(errors / truth.allowed, nan=np.inf, posinf=np.inf)
        worst.append(float(errors.max()))
        share = max(share, float(shares[(errors > 0) & (truth.allowed < np.inf)].max(initial=0)))
        n_probes += len(errors)
    return Checked(formula, precision, n_probes, worst[0], worst[1], share)
