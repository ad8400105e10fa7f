"""The limits of decision, detection and quantification, from the model's own prediction band.

For a line with even noise they are those of DIN 32645 and ISO 11843-2, with the detection limit
solved for and not approximated. The blank is x = 0.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...errors import DataError
from ...features.transforms import transformed
from ...features.weighting import FORMULAS
from ...sums.rows import Rows
from ...support.arrays import Floats, blurred
from ..predictor import Predictor
from .calculus import derivatives
from .recovery import has_recovery
from .sections import crossing

# A limit is looked for at these shares of the highest standard, and then solved for.
_SHARES = np.append(0, np.geomspace(1e-12, 1, 1200))
# The standards' weights are kept at this many places at most.
_MOST_KNOTS = 20

# Pairs of x and the standard deviation there that a column of weights states, as 1/√weight.
StatedNoise = tuple[tuple[float, float], ...]


@dataclass(frozen=True)
class Risks:
    """alpha: of taking a blank for a find. beta: of missing a sample at the detection limit.

    k: at the quantification limit, x is this many times the half width of its interval.
    replicates: a result is the mean of this many readings.
    """

    alpha: float = 0.05
    beta: float = 0.05
    k: float = 3.0
    replicates: int = 1


def stated_noise(predictor: Predictor, rows: Rows) -> StatedNoise:
    """How a column of weights or uncertainties changes with x, which the model does not say."""
    weighting = predictor.weighting
    if weighting is None or weighting.kind == "formula" or not has_recovery(predictor):
        return ()
    x = predictor.encoder.decode(0, rows.x)
    distinct, bins = np.unique(x, return_inverse=True)
    bins = bins * min(len(distinct), _MOST_KNOTS) // len(distinct)
    places, variances = (
        np.bincount(bins, own) / np.bincount(bins) for own in (x, 1 / rows.weights_or_ones())
    )
    knots = blurred(places, x)
    pairs = np.column_stack([knots, np.interp(knots, places, np.sqrt(variances))])
    return tuple(map(tuple, pairs[np.isfinite(pairs).all(axis=1)].tolist()))


@np.errstate(all="ignore")
def detection_limits(
    predictor: Predictor, stated: StatedNoise, risks: Risks
) -> tuple[dict[str, float | None], list[str]]:
    """The three limits, with None for one beyond the standards, and what a user should be told."""
    _check(predictor, stated)
    feature, (lowest, highest) = predictor.features[0], predictor.range_of(0)
    weighting, said = predictor.weighting, []
    # A law of the noise that the fit chose, and that leaves the blank none, holds only so far down.
    floor = lowest if _is_noiseless_at_blank(predictor) else 0.0

    def band(values: Floats, level: float) -> tuple[Floats, Floats]:
        weights = 1 / np.interp(values, *np.transpose(stated)) ** 2 if stated else None
        if floor and weighting:
            held = _variables(predictor, np.maximum(values, floor))
            weights = weighting.of_rows(predictor.encoder, held, predictor.fitted(held), None)
        x = _variables(predictor, values)
        return predictor.band(x, level, "prediction", weights, risks.replicates)

    middle, half = band(np.zeros(1), 1 - 2 * risks.alpha)
    # A curve may turn further up. What counts is the way that it first leaves the blank's band.
    rises = predictor.fitted(_variables(predictor, highest * _SHARES)) - middle
    sign = np.sign(rises[(np.abs(rises) >= half).argmax()]) or 1.0
    critical = sign * middle + half

    def decided(values: Floats) -> Floats:
        return np.asarray(sign * predictor.fitted(_variables(predictor, values)) - critical)

    def detected(values: Floats) -> Floats:
        middle, half = band(values, 1 - 2 * risks.beta)
        return np.asarray(sign * middle - half - critical)

    def quantified(values: Floats) -> Floats:
        """The half width in x is that of the band over the curve's slope."""
        slope = sign * derivatives(predictor.expansion, _variables(predictor, values))[0]
        slope *= feature.transform.slope(values) if feature.transform else 1
        rise = np.where(values > 0, values * slope, 0)
        return np.asarray(rise - risks.k * band(values, 1 - risks.alpha)[1])

    conditions = {"decision": decided, "detection": detected, "quantification": quantified}
    limits = {name: _first_met(condition, highest) for name, condition in conditions.items()}
    top, bottom = (
        f"{feature.name} = {feature.written(end, end * 1e-6)}" for end in (highest, max(lowest, 0))
    )
    if limits["decision"] is None:
        raise DataError(
            f"Up to the highest standard, at {top}, no reading can be told from a blank's: the "
            "noise is too large for the slope. Measure higher standards, or more of them."
        )
    said += [
        f"The standards give no {name} limit: up to the highest, at {top}, the prediction band is "
        "too wide for it. Measure more standards, or average readings with --replicates 3."
        for name, limit in limits.items()
        if limit is None
    ]
    if floor or lowest > max(filter(None, limits.values())):
        said.append(
            f"The lowest standard is at {bottom}, so the blank's reading and its noise are "
            "extrapolated from there. Add blanks and low standards to confirm the limits."
        )
    return limits, said


def _variables(predictor: Predictor, values: Floats) -> Floats:
    x = np.zeros((len(predictor.encoder.owners), len(values)))
    x[0] = transformed(predictor.features[0].transform, values)
    return x


def _first_met(condition: Callable[[Floats], Floats], highest: float) -> float | None:
    """The least x at which the condition, which is negative at the blank, reaches 0."""
    values = condition(highest * _SHARES)
    if not (at := int((values >= 0).argmax())):
        return None
    (start, end), (below, above) = _SHARES[at - 1 : at + 1, None], values[at - 1 : at + 1, None]
    found = crossing(lambda s, _: condition(highest * s), start, end, below, above, np.zeros(1))
    return float(highest * found[0])


def _is_noiseless_at_blank(predictor: Predictor) -> bool:
    """Whether a formula of weights has its pole between the blank and the lowest standard."""
    weighting, x = (
        predictor.weighting,
        _variables(predictor, np.array([0, predictor.range_of(0)[0]])),
    )
    if weighting is None or weighting.kind != "formula" or weighting.floor:
        return False
    return FORMULAS[weighting.name][0] == "x" or bool(predictor.evaluate(x).prod() <= 0)


def _check(predictor: Predictor, stated: StatedNoise) -> None:
    """Refuse a model that says nothing of a blank."""
    feature, weighting = predictor.features[0], predictor.weighting
    if not has_recovery(predictor) or predictor.range_of(0)[1] <= 0:
        names = ", ".join(repr(own.name) for own in predictor.features)
        raise DataError(
            "Limits take a model of one feature, an amount that is 0 in a blank and above 0 in "
            f"the standards, and this one has {names}. Fit again with --features naming that."
        )
    if predictor.uncertainty is None or not predictor.uncertainty.sigma:
        raise DataError(
            "The curve passes through every standard, so nothing is left to measure the noise by. "
            "Fit again with more standards, or with replicates."
        )
    x = _variables(predictor, np.array([0, predictor.range_of(0)[0]]))
    if feature.transform and np.isnan(x[0, 0]):
        raise DataError(
            f"The model uses {feature.transform.label(feature.name)}, which has no value for a "
            "blank. Fit again with blanks among the standards, or with --transform none."
        )
    if x[0, 0] != x[0, 1] and predictor.range_of(0)[0] > 0 and not np.ptp(predictor.expansion(x)):
        raise DataError(
            "The model is level from the blank to the lowest standard, so it does not give a "
            "blank's reading. Fit again with blanks among the standards, or with --degree 1."
        )
    if weighting and not weighting.chosen and _is_noiseless_at_blank(predictor):
        raise DataError(
            f"The weights {weighting.name} leave a blank no noise, and the limits rest on that "
            "noise. Fit again without --weights, or with each standard's own in a column."
        )
    if weighting and weighting.kind != "formula" and not stated:
        raise DataError(
            "The limits need a blank's weight, and this model was saved without its standards' "
            "weights. Fit it again."
        )
