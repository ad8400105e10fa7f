"""Compare an expression with the model, and keep only one that agrees."""

from dataclasses import dataclass

import numpy as np

from ..errors import DataError
from ..features.columns import Labels
from ..model.raw import plainest_forms
from ..support.arrays import Floats
from ..terms.evaluating import Evaluator
from .inputs import Formula
from .nesting import nested
from .precision import DOUBLE, SINGLE, Precision
from .probes import probes
from .subject import Subject

# Rows in range, and as many again that reach outside it.
_N_PROBES = 500
# An inverse may be an approximation, whose error is stated and so must be found.
_INVERSE_PROBES = 10_000
# In float32 the error matters, and its peaks are rare. So it gets as many rows, up to the first
# figure, as keep rows × (terms + features) within the second.
_MOST_PROBES, _MOST_VALUES = 200_000, 10**7
# Any export may also miss by this share of Σ|coefficient·term|, which the model itself rounds.
# That matters under a huge offset in y, and far along a polynomial that is continued.
_ROUNDING = 256 * DOUBLE.epsilon
# In float32 it may miss by the fit's own RMSE, or by this share of y's deviation if that is more.
_SINGLE_TOLERANCE = 1e-2
# A form that misses by less than this share of y's deviation is as good as any. The probes are a
# sample, and languages round differently, so in float64 this is far below the tolerance.
_PLENTY, _SINGLE_PLENTY = 1e-11, 1e-6


@dataclass(frozen=True)
class Checked:
    """A formula, its worst errors in and out of range, and its worst share of the error allowed."""

    formula: Formula
    precision: Precision
    n_probes: int
    inside: float
    outside: float
    share: float


@np.errstate(all="ignore")
def checked(subject: Subject, precision: Precision = DOUBLE) -> Checked:
    """The model in the plainest form that is as accurate as any."""
    truths = [_Truth(subject, precision, outside) for outside in (False, True)]
    best = None
    for form in (*plainest_forms(subject.result), "scaled", "newton"):
        found = _compared(nested(subject, form, precision), truths, precision)
        if best is None or found.share < best.share / 2 or found.share <= 1 < best.share:
            best = found
        if precision == SINGLE and best.inside <= _SINGLE_PLENTY * subject.deviation:
            break
        if precision != SINGLE and best.share * subject.tolerance <= _PLENTY:
            break
    assert best is not None
    if best.share > 1:
        raise _refusal(subject, best)
    return best


def _refusal(subject: Subject, best: Checked) -> DataError:
    worst, advice = max(best.inside, best.outside), "use `polyridge predict`"
    if best.precision == SINGLE:
        worst, advice = best.inside, "export without --float32"
    return DataError(
        f"The export would miss the model's predictions by up to {worst:.1g}, and the standard "
        f"deviation of {subject.predictor.encoder.target!r} is {subject.deviation:.3g}. Fit again "
        f"with a lower degree, a larger η, or units that bring the values nearer to 1, or {advice}."
    )


class _Truth:
    """The model's predictions on some probes, and how far an export may be from each."""

    def __init__(self, subject: Subject, precision: Precision, outside: bool) -> None:
        predictor, n_rows = subject.predictor, _INVERSE_PROBES if subject.inverse else _N_PROBES
        encoder, expansion = predictor.encoder, predictor.expansion
        if precision == SINGLE:
            size = len(expansion.coef) + len(predictor.features)
            n_rows = int(np.clip(_MOST_VALUES // size, _N_PROBES, _MOST_PROBES))
        columns = probes(predictor, n_rows, outside)
        x = (encoded := encoder.encode(columns)).x
        self.arguments = [
            x[at] if isinstance(column, Labels) else column
            for at, column in zip(encoder.firsts, columns, strict=True)
        ]
        self.expected = predictor.evaluate(x)
        lower, upper = subject.defined[:, :, None]
        self.refused = encoded.blank | encoded.undefined | ((x < lower) | (x > upper)).any(axis=0)
        self.allowed: Floats | float
        if precision == SINGLE:
            inside = max(subject.rmse, _SINGLE_TOLERANCE * subject.deviation)
            self.allowed = np.inf if outside else inside or SINGLE.epsilon * abs(subject.mean)
            return
        self.allowed = np.full(n_rows, subject.tolerance * subject.transformed_deviation)
        for rows, terms in expansion.design.blocks(x):
            self.allowed[rows] += _ROUNDING * (np.abs(expansion.coef) @ np.fmax(np.abs(terms), 1))
        if transform := encoder.target_transform:
            self.allowed /= np.abs(transform.slope(self.expected))
            self.allowed += _ROUNDING * (np.abs(self.expected) + abs(transform.shift))
            self.allowed = np.fmax(self.allowed, subject.tolerance * subject.deviation)

    def errors(self, formula: Formula, precision: Precision) -> Floats:
        value = Evaluator(self.arguments, precision.type, precision.rounded)
        refused = np.zeros(len(self.expected), dtype=bool)
        for test in formula.refusals:
            refused |= value(test) > 0
        found = np.where(refused, np.nan, value(formula.value)).astype(np.float64)
        errors = np.nan_to_num(np.abs(found - self.expected), nan=np.inf, posinf=np.inf)
        errors[~np.isfinite(self.expected.astype(precision.type))] = 0
        errors[self.refused] = np.where(np.isnan(found[self.refused]), 0, np.inf)
        return errors


def _compared(formula: Formula, truths: list[_Truth], precision: Precision) -> Checked:
    worst, share, n_probes = [], 0.0, 0
    for truth in truths:
        errors = truth.errors(formula, precision)
        shares = np.nan_to_num(errors / truth.allowed, nan=np.inf, posinf=np.inf)
        worst.append(float(errors.max()))
        share = max(share, float(shares[(errors > 0) & (truth.allowed < np.inf)].max(initial=0)))
        n_probes += len(errors)
    return Checked(formula, precision, n_probes, worst[0], worst[1], share)
