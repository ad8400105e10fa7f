"""What the rows say of any fit: all of them, or a long table's sample and edges."""

from collections.abc import Iterator

import numpy as np

from ...model.fit_result import FitResult
from ...notes.sentences import beats_the_mean, honest_score
from ...search.by_degree.degree_search import too_few_to_validate
from ...search.choice import Choice
from ...sums.rows import Rows
from ...support.arrays import Floats
from ...support.note import Note
from .plain_notes import SIGNIFICANT, over_budget

# With fewer rows, a held-out R² near 0 says little about the features.
_FEW_ROWS = 20
# Accidents spoil a few rows, or up to this share of many.
_FEW_ACCIDENTS, _ACCIDENT_SHARE = 3, 0.1
# A formula is exact within this share of the target's spread, which allows for float32.
_EXACT = 1e-6
# It needs this many more rows than columns, and is first tried on a few hundred, to save time.
_SPARE_ROWS, _TRIAL_ROWS = 4, 200
# Among more columns than this, looking for one would take a noticeable time.
_MOST_COLUMNS = 100


def about_any_fit(result: FitResult, choice: Choice, n_far: int) -> Iterator[Note]:
    data, settings, found = choice.task.data, choice.task.settings, result.diagnostics
    if result.rows == 1:
        yield Note("one_row")
        return
    yield from _idle_columns(result, data.sample)
    if n_far:
        yield Note("far_rows", n_rows=n_far)
    if result.folds == 1 and too_few_to_validate(data, settings):
        yield Note("too_few_rows", n_rows=data.n_rows, degree=result.degree)
    elif isinstance(settings.cv, int) and result.folds < settings.cv:
        unit = "rows" if result.groups is None else "groups"
        yield Note("fewer_folds", unit=unit, asked=settings.cv, used=result.folds)
    if result.y_deviation == 0:
        yield Note("constant_target", target=result.target)
    else:
        yield from _derived_target(result, data.sample)
        yield from _no_better_than_mean(result, choice)
    if found.set_aside > max(_FEW_ACCIDENTS, _ACCIDENT_SHARE * result.rows):
        yield Note("many_set_aside", count=found.set_aside, n_rows=result.rows)
    elif found.outliers and not found.set_aside:
        rows = [f"row {outlier.row:,}" for outlier in found.outliers]
        yield Note("outliers", count=len(rows), rows=rows)
    chi = found.chi_squared
    if chi and chi.p is not None and not SIGNIFICANT < chi.p < 1 - SIGNIFICANT:
        yield Note("understated" if chi.p < 0.5 else "overstated", **vars(chi))
    yield from _turning(result, data.sample)


def _idle_columns(result: FitResult, sample: Rows) -> Iterator[Note]:
    domain, encoder = result.predictor.domain, result.predictor.encoder
    constant = [f.name for f in result.features if f.kind == "text" and not f.inputs]
    first_with: dict[bytes, str] = {}
    for feature, at in zip(result.features, encoder.firsts, strict=True):
        name, column = feature.name, sample.x[at]
        if feature.kind == "text":
            continue
        if domain.upper[at] == domain.lower[at] and not feature.marks_blanks:
            constant.append(name)
        elif np.ptp(column) and (twin := first_with.setdefault(column.tobytes(), name)) != name:
            yield Note("duplicate", name=name, twin=twin)
    if constant:
        yield Note("constant", names=constant)


@np.errstate(all="ignore")
def _derived_target(result: FitResult, sample: Rows) -> list[Note]:
    """A target that is a weighted sum of some features, or a product of their powers.

    A plain call is often tried on noiseless formulas, so there only the weights ±1 are remarked on.
    """
    encoder = result.predictor.encoder
    places = [at for at, feature in enumerate(result.features) if feature.kind != "text"]
    if len(result.features) < 2 or not 0 < len(places) <= min(
        len(sample) - _SPARE_ROWS, _MOST_COLUMNS
    ):
        return []
    names = np.array([result.features[at].name for at in places], dtype=object)
    x, y = (
        np.array([encoder.decode(at, sample.x) for at in places]),
        encoder.decode_target(sample.y),
    )
    if (equal := np.isclose(x, y, rtol=_EXACT**2, atol=0).all(axis=1)).any():
        return [Note("copied_target", name=names[equal][0])]
    slack, positive = np.full(len(y), _rounding_step(y)), (x > 0).all(axis=1)
    for columns, target, allowed, own in (
        (x, y, slack, names),
        (np.log(x[positive]), np.log(y), slack / y, names[positive]),
    ):
        weights = _fewest_exact(columns, target, allowed)
        used = np.abs(weights[weights != 0])
        if len(used) and (result.automatic or np.allclose(used, 1, atol=0.01)):
            return [Note("derived_target", target=result.target, names=list(own[weights != 0]))]
    return []


def _rounding_step(y: Floats) -> float:
    """The last decimal place that the values use, if that is fine beside their spread."""
    spread = float(np.ptp(y))
    for step in 10.0 ** (np.floor(np.log10(spread)) - np.arange(3, 7)):
        if np.allclose(y / step, np.rint(y / step), rtol=0, atol=1e-3):
            return float(step)
    return _EXACT * spread


def _fewest_exact(x: Floats, y: Floats, slack: Floats) -> Floats:
    """The weights of the fewest columns that give y to within `slack`, or else zeros."""
    x, y = x - x.mean(axis=1, keepdims=True), y - y.mean()
    sizes = np.abs(x).max(axis=1)

    def exact(kept: list[int], rows: slice = slice(None)) -> Floats | None:
        design = np.vstack([x[kept, rows] / sizes[kept, None], np.ones(len(y))[rows]]).T
        coef = np.linalg.lstsq(design / slack[rows, None], y[rows] / slack[rows], rcond=None)[0]
        fits = (np.abs(design @ coef - y[rows]) <= slack[rows]).all()
        return np.asarray(coef[:-1] / sizes[kept]) if fits else None

    kept, weights = np.flatnonzero((sizes > 0) & np.isfinite(sizes)).tolist(), np.zeros(len(x))
    if not np.isfinite(y / slack).all() or not np.isfinite(1 / slack).all():
        return weights
    if exact(kept, slice(_TRIAL_ROWS)) is not None and exact(kept) is not None:
        for at in kept[::-1]:
            fewer = [other for other in kept if other != at]
            kept = kept if exact(fewer) is None else fewer
        weights[kept] = exact(kept)
    return weights


def _no_better_than_mean(result: FitResult, choice: Choice) -> Iterator[Note]:
    score, settings = honest_score(result), choice.task.settings
    if score is None or score.r2 is None or beats_the_mean(result):
        return
    budget = list(over_budget(result, choice))
    causes = {
        "unforeseeable": result.forward,
        "unsearched": budget,
        "overfits": len(settings.etas or ()) == 1 and (result.train.r2 or 0) > 0.5,
        "unconfirmed": result.rows < _FEW_ROWS,
        "unsteady": result.cv and (result.cv.r2 or 0) > 0.5,
    }
    code = next((code for code, holds in causes.items() if holds), "unrelated")
    yield Note(code, target=result.target, r2=score.r2, n_rows=result.rows)
    yield from budget


def _turning(result: FitResult, sample: Rows) -> Iterator[Note]:
    """Data that only rise or only fall are a calibration, whose curve should not turn."""
    n_terms = len(result.predictor.expansion.coef)
    if len(sample.x) != 1 or result.features[0].kind == "text" or n_terms < 3:
        return
    encoder = result.predictor.encoder
    _, places = np.unique(encoder.decode(0, sample.x), return_inverse=True)
    steps = np.diff(np.bincount(places, encoder.decode_target(sample.y)) / np.bincount(places))
    if len(steps) and ((steps > 0).all() or (steps < 0).all()):
        from ...model.analysis.inverse import turning_remark

        if where := turning_remark(result):
            yield Note(
                "turns", where=where, direction="increasing" if steps[0] > 0 else "decreasing"
            )
