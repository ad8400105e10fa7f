"""The best polynomial on a frame's scales, beside any cycles."""

from contextlib import suppress

import numpy as np

from ...support.arrays import Floats
from ...terms.chebyshev import Chebyshev
from .frame import Frame
from .score import Curve, Part, best_of, centred, columns_of, of_replicates, ridge, triangle_of

TOP_DEGREE = 20
# Each Chebyshev coefficient is expected to be this many times the next. The first is the smooth
# penalty's. The second suits a curve that its scales have nearly straightened.
_DECAYS = (2.0, 5.0)
# The charge for each degree. The evidence counts the terms itself, so this only settles ties, and
# grows to discount the luck of a curve that passes through nearly every point.
_DEGREE_CHARGE = 0.7
# Sums of products serve if each term, and y, keeps this share of its square beside those before it.
_DISTINCT = 1e-6


def powers(frame: Frame, degree: int) -> tuple[Part, ...]:
    return ((Chebyshev(degree=degree, tangent=1.0, **frame.ends),),) if degree else ()


def best_polynomial(frame: Frame, cycles: tuple[Part, ...] = (), top: int = TOP_DEGREE) -> Curve:
    """Least squares shows in one factorization which few degrees are worth a score."""
    waves = columns_of(cycles, frame.u)
    top = max(min(top, len(frame.u) - len(waves) - 1), 0)
    columns = columns_of(powers(frame, top), frame.u)
    likely = int(_criteria(frame, waves, columns).argmin())
    if cycles:
        degrees = {likely, min(likely, 1)}
        found = (ridge(frame, powers(frame, own), cycles) for own in degrees)
        return best_of(*(own.charged(2 * _charge(frame, len(own.coef))) for own in found))
    tried = {(likely, _DECAYS[0]), (min(likely + 2 + likely // 4, top), _DECAYS[0])}
    if likely > 1:
        # Among few points, least squares takes more terms than the evidence bears out.
        tried |= {(likely, _DECAYS[1]), (1, _DECAYS[0])}
        tried |= {(own, _DECAYS[0]) for own in (2, 3) if own < likely > len(frame.u) / 3}
    return best_of(*(polynomial(frame, *own, columns) for own in sorted(tried)))


def polynomial(
    frame: Frame, degree: int, decay: float = _DECAYS[0], columns: Floats | None = None
) -> Curve:
    sizes, own = (
        np.asarray(decay ** -np.arange(degree)),
        None if columns is None else columns[:degree],
    )
    return ridge(frame, powers(frame, degree), (), sizes, own).charged(_charge(frame, degree))


def rough_score(frame: Frame, top: int) -> float:
    """What ranks frames about as their best polynomials do, in a tenth of the time."""
    columns = columns_of(powers(frame, min(top, len(frame.u) - 1)), frame.u)
    least = _criteria(frame, columns[:0], columns).min() + of_replicates(frame, None)
    return float(np.nan_to_num(least + frame.offset, nan=np.inf))


def _charge(frame: Frame, n_terms: int) -> float:
    n = len(frame.u)
    return _DEGREE_CHARGE * n_terms * n / max(n - n_terms - 1, 1)


def _criteria(frame: Frame, waves: Floats, columns: Floats) -> Floats:
    """Schwarz's criterion for each degree from 0, with a correction for few points."""
    triangle = _quick_triangle(centred(frame, np.vstack([waves, columns, frame.z])))
    misfits = np.square(triangle[::-1, -1]).cumsum()[::-1][len(waves) :] + frame.floor
    n, n_terms = len(frame.u), len(waves) + 1 + np.arange(len(misfits))
    usable = n_terms < max(n - 1, 3)
    spare = np.maximum(n - n_terms, 1)
    criteria = n * np.log(misfits / spare) + n_terms * (np.log(n) + n_terms / spare)
    return np.where(usable, criteria, np.inf)


def _quick_triangle(rows: Floats) -> Floats:
    """That of their transpose. Cholesky's factor takes a fifth of the time, but loses digits."""
    with suppress(np.linalg.LinAlgError):
        triangle = np.linalg.cholesky(gram := rows @ rows.T, upper=True)
        if (np.square(triangle.diagonal()) > _DISTINCT * gram.diagonal()).all():
            return np.asarray(triangle)
    return triangle_of(rows.T)
