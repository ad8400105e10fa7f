"""Find the winners of several small searches together, as the nested score needs ten.

These are the candidates, scores and rule of `search_degrees` under leave-one-out, and so its
winners. But no other candidate's score is wanted, so most that cannot win are never held out.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...settings import Settings
from ...solvers.problem import rounding_of_target
from ...solvers.row_paths import SOUND_SIZE, RowFrames, RowPaths
from ...sums.training_data import TrainingData
from ...support.arrays import Flags, Floats
from ...terms.polynomial.series import Basis, Series
from ...terms.polynomial.terms import Shape
from . import defaults
from .degree_search import too_few_to_validate
from .folds import LOO_ROWS
from .grid import candidates, suits_rows
from .spectra import Spectra

_EPSILON = float(np.finfo(np.float64).eps)
# An eigendecomposition errs by 1e-16, so down to this eigenvalue plus ridge it leaves six digits.
_LEAST_QUICK = 1e-10
# Where the terms are ill conditioned, η = 0 is scored poorly, and might beat a winner below this.
_LEAST_RIDGE = 1e-12
# Holding rows out adds about 2 to a merit for each degree of freedom, and seldom more than this.
# It is only a guess at which candidates to score first, and changes no winner.
_MERIT_PER_FREEDOM = 3


def small_winners(tables: Sequence[TrainingData], settings: Settings) -> dict[TrainingData, Series]:
    """The winner for each table that this way suits. The others need `search_degrees`."""
    if settings.forward or settings.penalty != "smooth":
        return {}
    alike: dict[tuple[Shape, range, int], list[TrainingData]] = {}
    for data in tables:
        singly = settings.cv == "loo" or (settings.cv is None and data.n_rows <= LOO_ROWS)
        if singly and data.n_rows > 1 and not too_few_to_validate(data, settings):
            shape, degrees = candidates(data, settings)
            # A cap above the top degree changes no term.
            shape = replace(shape, caps=tuple(min(cap, degrees[-1] + 1) for cap in shape.caps))
            alike.setdefault((shape, degrees, data.n_rows), []).append(data)
    found: dict[TrainingData, Series] = {}
    for (shape, degrees, _), group in alike.items():
        if suits_rows(group[0], shape.count(degrees[-1]), settings):
            # A level that a fold lacks has no term, so the terms are counted as they are listed.
            terms = shape.terms(degrees[-1])
            counts = sorted({terms.count(degree) for degree in degrees})
            frames = RowFrames.of(group, terms, settings.intercept)
            found |= _winners(group, frames, counts, settings)
    return found


@np.errstate(all="ignore")
def _winners(
    tables: Sequence[TrainingData],
    frames: RowFrames,
    counts: Sequence[int],
    settings: Settings,
    careful: bool = False,
) -> dict[TrainingData, Series]:
    paths = RowPaths.of(frames, counts, careful)
    etas, found = np.array(settings.etas or defaults.SMOOTH_ETAS), {}
    merits = _merits(tables, paths, etas, settings.intercept)
    for at, (data, merit) in enumerate(zip(tables, merits, strict=True)):
        degree, eta = defaults.winner(merit)
        ridge, rank = 2 * etas[eta], paths.ranks[degree]
        if (
            not careful
            and ridge + paths.eigenvalues[at, degree, :rank].min(initial=1) < _LEAST_QUICK
        ):
            return _winners(tables, frames, counts, settings, careful=True)
        sound = ridge >= _LEAST_RIDGE or frames.sizes[at, -1] <= SOUND_SIZE
        if sound and np.isfinite(merit[degree, eta]):
            slopes = paths.slopes(at, slice(degree, degree + 1), etas[eta : eta + 1])[0, 0, :rank]
            domain, offsets = data.domain, frames.offsets[at]
            coef = domain.half[-1] * np.append(-slopes @ offsets[:rank], slopes)
            coef[0] += settings.intercept * (domain.centre[-1] + domain.half[-1] * offsets[-1])
            terms = frames.terms.up_to(int(frames.terms.degrees[rank]))
            found[data] = Series(Basis(terms, domain[:-1], settings.extrapolation), coef)
    return found


def _merits(
    tables: Sequence[TrainingData], paths: RowPaths, etas: Floats, intercept: bool
) -> Floats:
    """(n_tables, n_degrees, n_etas), and infinite for most candidates that cannot win."""
    n_rows = tables[0].n_rows
    floor = np.array([[[rounding_of_target(data.domain)]] for data in tables])
    spectra = Spectra.of(
        *(paths.eigenvalues, paths.target, paths.unpenalized, etas),
        n_rows=n_rows,
        intercept=intercept,
        floor=floor,
        with_evidence=True,
    )
    # Rounding costs a candidate at most this, which on noisy rows is no digit of its error.
    most_rounding = np.square(_EPSILON * paths.frames.sizes[:, -1]) * paths.ranks[-1]
    precise = most_rounding > _EPSILON * paths.unpenalized[:, -1, 0]
    errors, rounding = np.full(spectra.bias.shape, np.nan), np.zeros(spectra.bias.shape)

    def merits_after(wanted: Flags) -> Floats:
        for at in np.flatnonzero(wanted.max(axis=(1, 2))).tolist():
            degrees, own = _span(wanted[at].max(axis=1)), _span(wanted[at].max(axis=0))
            misses = paths.held_out_residuals(at, degrees, etas[own])
            errors[at, degrees, own] = np.vecdot(misses, misses)
            if precise[at]:
                reach = np.abs(paths.slopes(at, degrees, etas[own])).sum(axis=-1)
                rounding[at, degrees, own] = np.square(_EPSILON * reach)
        return spectra.merits(spectra.defined(errors), rounding, n_rows)

    # No row is missed by less when it is held out, even at that fit's slightly smaller ridge.
    least = np.maximum(paths.unpenalized + spectra.bias * (1 - 1 / n_rows) ** 2, floor)
    bounds = spectra.merits(least, 0.0, n_rows)
    guess = (bounds + _MERIT_PER_FREEDOM * spectra.freedom).min(axis=(1, 2), keepdims=True)
    likely = bounds <= guess + defaults.TIE
    merits = merits_after(likely)
    still_open = (bounds <= merits.min(axis=(1, 2), keepdims=True) + defaults.TIE) & ~likely
    return merits_after(still_open) if still_open.any() else merits


def _span(marks: Flags) -> slice:
    """The stretch from the first mark to the last."""
    return slice(int(marks.argmax()), len(marks) - int(marks[::-1].argmax()))
