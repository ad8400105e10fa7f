"""Size a fit's intervals by its held-out errors, and shape them by its residuals."""

from dataclasses import replace
from statistics import NormalDist

import numpy as np

from ..features.encoder import Encoder
from ..model.uncertainty import TAIL_LEVELS, NoiseProfile, Uncertainty
from ..settings import Settings
from ..support.arrays import Floats, Ints
from .noise_scale import DEVIATION_PER_MEAN, LocalScale
from .residuals import Residuals

# An empirical quantile counts as much as the normal one once this many errors lie beyond it.
_TAIL_ROWS = 5
# With no more values than this, the two ends are too much of the evidence to leave out.
_FEWEST_VALUES = 4


def held_out_errors(residuals: Residuals, predictions: Floats) -> Floats:
    """Each as large as the noise of a row of average weight, if rows are independent."""
    scales = np.sqrt(residuals.relative_weights * residuals.one_minus_leverage)
    return np.asarray((residuals.rows.y + residuals.bias - predictions) * scales)


def calibrated(
    even: Uncertainty,
    residuals: Residuals,
    held_out: Floats | None,
    encoder: Encoder,
    settings: Settings,
    flattered: bool,
    independent: Ints | slice,
) -> Uncertainty:
    """The noise's shape comes from all the residuals, and its size from the held-out errors.

    Even noise keeps Student's intervals, unless the residuals are `flattered`: by terms that were
    picked to fit them, or by errors that a group's rows share. Only the `independent` rows
    count as evidence that the noise varies.
    """
    rows, axis = residuals.rows, residuals.axis
    blanks = _blank_variances(residuals, encoder)
    own = residuals.studentized / np.sqrt(1 + sum(rows.x[at] * added for at, added in blanks))
    # Residuals say little of the noise where the curve passes near every row.
    free = 2 * np.count_nonzero(residuals.one_minus_leverage > 0.5) > len(rows)
    if settings.noise == "varying":
        scale = LocalScale.along(axis, own)
        scale = scale if scale.varies else LocalScale(np.zeros(2), scale.scales.repeat(2))
    elif (
        settings.noise == "auto"
        and free
        and not (settings.fixed or settings.forward or settings.tolerance)
    ):
        scale = LocalScale.by_evidence(axis[independent], own[independent])
    else:
        scale = LocalScale.even(own)
    flattered = flattered and held_out is not None
    if not ((scale.varies or blanks or flattered) and scale.scales.all()):
        return even

    knots, scales = tuple(scale.knots.tolist()), tuple(scale.scales.tolist())
    profile = NoiseProfile(residuals.along, knots, scales, (), blanks)
    errors = residuals.studentized if held_out is None else held_out_errors(residuals, held_out)
    sizes = np.abs(errors) / profile.scale(rows.x, residuals.fitted)
    if flattered and residuals.along is not None and len(np.unique(axis)) > _FEWEST_VALUES:
        # The ends were missed by extrapolation, for which intervals have their drift.
        sizes = sizes[(axis.min() < axis) & (axis < axis.max())]
    if not (sizes := sizes[np.isfinite(sizes)]).any():
        return even
    tails = np.array(_tails(sizes))
    # The curve's own band and the coefficients' errors were understated alike.
    size = float(tails[TAIL_LEVELS.index(0.8)]) if flattered else 1.0
    scales, tails = tuple((size * scale.scales).tolist()), tails / size
    profile = replace(profile, scales=scales, tails=tuple(tails.tolist()))
    sigma = max(even.sigma, size * float(LocalScale.even(own).scales[0]) * flattered)
    return replace(even, sigma=sigma, profile=profile)


def _tails(sizes: Floats) -> tuple[float, ...]:
    levels = np.array(TAIL_LEVELS)
    normal = np.array([NormalDist().inv_cdf((1 + level) / 2) for level in TAIL_LEVELS])
    empirical = np.quantile(sizes, levels, method="weibull") / normal
    trust = len(sizes) * (1 - levels) / (len(sizes) * (1 - levels) + _TAIL_ROWS)
    overall = np.minimum(sizes, 10 * empirical[0] or np.inf).mean() * DEVIATION_PER_MEAN
    quantiles = np.maximum.accumulate((trust * empirical + (1 - trust) * overall) * normal)
    return tuple((quantiles / normal).tolist())


def _blank_variances(residuals: Residuals, encoder: Encoder) -> tuple[tuple[int, float], ...]:
    """What each blank adds to the variance, as a multiple of a complete row's."""
    places = [
        int(at) + 1
        for at, own in zip(encoder.firsts, encoder.features, strict=True)
        if own.marks_blanks
    ]
    if not places:
        return ()
    from scipy.optimize import nnls

    squares = np.square(residuals.studentized / np.abs(residuals.studentized).max())
    design = np.vstack([np.ones(len(squares)), residuals.rows.x[places]]).T
    # A square's spread is in proportion to its mean, so the second fit is weighted by the first.
    expected = np.full(len(squares), squares.mean())
    for _ in range(2):
        variances = nnls(design / expected[:, None], squares / expected)[0]
        variances[0] = max(variances[0], 1e-4 * squares.mean())
        expected = np.maximum(design @ variances, 0.1 * squares.mean())
    return tuple(zip(places, (variances[1:] / variances[0]).tolist(), strict=True))
