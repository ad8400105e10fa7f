"""The best polynomial on a frame's scales, beside any cycles."""

import numpy as np

from ...support.arrays import Floats
from ...terms.chebyshev import Chebyshev
from .frame import Frame
from .score import Curve, Part, best_of, centred, columns_of, ridge

TOP_DEGREE = 20
# Each Chebyshev coefficient is expected to be this many times the next. The first is the smooth
# penalty's. The second suits a curve that its scales have nearly straightened.
_DECAYS = (2.0, 5.0)
# The charge for each degree. It only settles ties, since the evidence counts the terms itself.
_DEGREE_CHARGE = 0.5


def powers(frame: Frame, degree: int) -> tuple[Part, ...]:
    return ((Chebyshev(degree=degree, tangent=1.0, **frame.ends),),) if degree else ()


def best_polynomial(frame: Frame, cycles: tuple[Part, ...] = (), top: int = TOP_DEGREE) -> Curve:
    """Least squares shows in one factorization which few degrees are worth a score."""
    waves = columns_of(cycles, frame.u)
    top = max(min(top, len(frame.u) - len(waves) - 1), 0)
    columns = columns_of(powers(frame, top), frame.u)
    likely = _likely_degree(frame, waves, columns)
    if cycles:
        degrees = {likely, min(likely, 1)}
        found = (ridge(frame, powers(frame, own), cycles) for own in degrees)
        return best_of(*(own.charged(2 * _DEGREE_CHARGE * len(own.coef)) for own in found))
    tried = {(likely, _DECAYS[0]), (min(likely + 2 + likely // 4, top), _DECAYS[0])}
    tried |= {(likely, _DECAYS[1]), (min(likely, 1), _DECAYS[0])} if likely > 1 else set()
    return best_of(*(polynomial(frame, *own, columns) for own in sorted(tried)))


def polynomial(
    frame: Frame, degree: int, decay: float = _DECAYS[0], columns: Floats | None = None
) -> Curve:
    sizes, own = decay ** -np.arange(degree), None if columns is None else columns[:degree]
    return ridge(frame, powers(frame, degree), (), sizes, own).charged(_DEGREE_CHARGE * degree)


def _likely_degree(frame: Frame, waves: Floats, columns: Floats) -> int:
    """By Schwarz's criterion, with a correction for few rows."""
    triangle = np.linalg.qr(centred(frame, np.vstack([waves, columns, frame.z])).T, mode="r")
    misfits = np.square(triangle[::-1, -1]).cumsum()[::-1][len(waves) :] + frame.floor
    n, n_terms = len(frame.u), len(waves) + 1 + np.arange(len(misfits))
    usable = n_terms < max(n - 1, 3)
    spare = np.maximum(n - n_terms, 1)
    criteria = n * np.log(misfits / spare) + n_terms * (np.log(n) + n_terms / spare)
    return int(np.where(usable, criteria, np.inf).argmin())
