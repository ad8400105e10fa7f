"""Learn the midpoint and the rate of a logistic scale, on which a saturating curve is a line."""

from dataclasses import replace
from functools import partial

import numpy as np

from ...features.transforms import Logistic
from ...support.arrays import Floats
from .frame import Frame
from .polynomials import best_polynomial, powers
from .rounding import AFFORDABLE, roundest, roundings
from .score import Curve, best_of, centred, columns_of, ridge

# The search starts from the best of these midpoints and rates, for x mapped to [−1, 1].
_MIDPOINTS, _RATES = np.linspace(-1.5, 1.5, 13), np.geomspace(0.7, 45, 7)
# Some row must be within this many units of the logit's 0, or float64 loses the curve's shape.
_FARTHEST = 9.0
_MOST_STEPS, _STEP_SHARES = 40, np.append(0.5 ** np.arange(-1, 6), 0)
# A higher degree on this scale allows for a curve that is not symmetric.
_TOP_DEGREE = 4
# A tail of the scale is an exponential or a power law, for which plainer scales come first. The
# flatter it is, the more it is only a parabola in disguise.
_TAIL_CHARGE = 3.0


def best_logistic(frame: Frame, kind: str, rounded: bool = False) -> Curve:
    """`frame` has x as it was given. Its two fitted numbers count as terms of the line."""
    x, logarithmic = frame.u, kind == "loglogistic"
    # A zero standard is at the asymptote.
    axis = np.log(x) if logarithmic else x
    low, high = axis[np.isfinite(axis)][[0, -1]]
    centre, half = (low + high) / 2, (high - low) / 2
    t = np.maximum((axis - centre) / half, -1e3)
    middle, steepness = _fitted(frame, t)
    midpoint, rate = centre + half * middle, float(steepness / half)
    midpoint = float(np.exp(midpoint) if logarithmic else midpoint)
    scale = Logistic(kind, 0.0, midpoint, rate)
    if rounded:
        scale = _rounded(frame, scale, midpoint if logarithmic else half)

    scaled = frame.on(scale)
    z, line = scaled.u, powers(scaled, 1)
    slopes = z * (1 - z) * np.array([np.ones(len(t)), t.clip(-1)])
    free = ridge(scaled, (), (), columns=np.vstack([columns_of(line, z), slopes]), sizes=_sizes(z))
    straight = ridge(scaled, line, (), np.ones(1))
    # What the two numbers cost the line, they cost any other degree too.
    cost = max(free.score - straight.score, 0)
    # Where the rows see only a tail of it, a polynomial on this scale is merely harder to read.
    if np.ptp(z) < 0.5:
        return straight.charged(cost + _TAIL_CHARGE / min(steepness, 1), 2)
    return best_of(straight, best_polynomial(scaled, top=_TOP_DEGREE)).charged(cost, 2)


def _sizes(z: Floats) -> Floats:
    """The midpoint and the rate might each have moved the logit by about 1."""
    return np.array([1, 2 / np.ptp(z), 2 / np.ptp(z)])


def _misfits(frame: Frame, z: Floats) -> Floats:
    """Those of a line in each row of z."""
    columns, target = centred(frame, z), centred(frame, frame.z)
    slopes = columns @ target / np.vecdot(columns, columns)
    rest = target - slopes[..., None] * columns
    return np.asarray(np.fmin(np.vecdot(rest, rest), np.inf) + frame.floor)


def _fitted(frame: Frame, t: Floats) -> tuple[float, float]:
    """The midpoint and the rate in t, by Gauss and Newton's method with a line search."""
    tried = np.array(np.meshgrid(_MIDPOINTS, _RATES)).reshape(2, -1)
    misfit, target = np.inf, centred(frame, frame.z)
    for _ in range(_MOST_STEPS):
        tried[1] = tried[1].clip(0.1, 10 * len(t))
        tried[0] = tried[0].clip(-1 - _FARTHEST / tried[1], 1 + _FARTHEST / tried[1])
        logits = tried[1, :, None] * (t - tried[0, :, None])
        curves = 1 / (1 + np.exp(-logits))
        misfits = _misfits(frame, curves)
        best = int(misfits.argmin())
        (middle, rate), z = tried[:, best], curves[best]
        if not len(t) * np.log(misfit / misfits[best]) > 0.01:
            break
        misfit, slope = misfits[best], z * (1 - z)
        columns = centred(frame, np.array([z, slope, slope * t]))
        height, shift, stretch = np.linalg.lstsq(columns.T, target)[0]
        steps = _STEP_SHARES / (height or 1)
        rates = rate + steps * stretch
        tried = np.array([(rate * middle - steps * shift) / rates, rates])
        tried[np.isnan(tried)] = 0
    return float(middle), float(rate)


def _rounded(frame: Frame, scale: Logistic, width: float) -> Logistic:
    """Each number is rounded with the other held, so it may cost only a little."""

    def cost(midpoint: float, rate: float) -> float:
        own = replace(scale, midpoint=midpoint, rate=rate)
        return len(frame.u) * float(np.log(_misfits(frame, own.forward(frame.u))))

    most = cost(scale.midpoint, scale.rate) + AFFORDABLE / 10
    rate = roundest(roundings(scale.rate, scale.rate), partial(cost, scale.midpoint), most)
    most += AFFORDABLE / 10
    midpoint = roundest(roundings(scale.midpoint, width), lambda own: cost(own, rate), most)
    return replace(scale, midpoint=midpoint, rate=rate)
