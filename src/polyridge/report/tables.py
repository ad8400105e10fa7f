"""The page's tables, as rows of text. The first row holds the headings."""

import numpy as np

from ..model.analysis.recovery import has_recovery, recovered
from ..model.fit_result import FitResult
from ..notes.sentences import rounded
from .candidates import term_name
from .scene import Scene, ranked_places
from .words import range_of, row_values

Cells = list[list[str]]
# A table's id, its title, its cells, and a remark under it.
Titled = tuple[str, str, Cells, str]

# Longer lists of outliers are cut here, and more coefficients than this are not read one by one.
_MOST_OUTLIERS, _FEW_COEFFICIENTS = 20, 12
# A curve is taken for a calibration if it has at most this many rows, and at least this R².
_MOST_STANDARDS, _LEAST_R2 = 120, 0.95


def of_model(scene: Scene) -> list[Titled]:
    """Those that the model has."""
    result = scene.result
    found = (_recovery(scene), _coefficients(result), _outliers(scene), *_effects(result))
    return [table for table in found if table]


def _recovery(scene: Scene) -> Titled | None:
    result, points = scene.result, scene.points[~scene.points.is_test]
    if not has_recovery(result.predictor) or not 0 < len(points) <= _MOST_STANDARDS:
        return None
    feature, stated = result.features[0], result.predictor.encoder.decode(0, points.x)
    found, percent = recovered(result.predictor, stated, points.y)
    # A curve that turns gives most readings two solutions.
    if (result.train.r2 or 0) < _LEAST_R2 or np.isfinite(found).mean() < 0.5:
        return None
    table = [[feature.name, "Back-calculated", "Recovery, %"]]
    for value in np.unique(stated):
        own = np.flatnonzero(stated == value)
        stars = ["*" * (number in result.set_aside) for number in points.numbers[own]]
        columns = [rounded(one, 5) for one in found[own]], [f"{one:.1f}" for one in percent[own]]
        cells = (", ".join(map(str.__add__, texts, stars)) for texts in columns)
        table.append([feature.written(value), *(cell.replace("nan", "none") for cell in cells)])
    remark = f"The {feature.name} that each standard's own reading gives, replicates side by side."
    return "recovery", "Recovery", table, remark + " A * was set aside." * bool(result.set_aside)


def _coefficients(result: FitResult) -> Titled | None:
    if not 0 < result.n_terms <= _FEW_COEFFICIENTS:
        return None
    powers, values, errors = result.raw.powers, result.raw.coefficients, result.raw.standard_errors
    if powers is None or values is None or errors is None:
        return None
    table = [["Term", "Coefficient", "Standard error"]]
    for term, value, error in zip(powers, values.tolist(), errors.tolist(), strict=True):
        table.append([term_name(result.raw.inputs, term), f"{value:.7g}", f"{error:.3g}"])
    transform = result.predictor.encoder.target_transform
    remark = f"These give {transform.label(result.target)}. " if transform else ""
    remark += "The errors take the choice of terms" + " and the penalty" * bool(result.eta)
    return "errors", "Coefficients and their errors", table, f"{remark} as given."


def _effects(result: FitResult) -> list[Titled]:
    """Every feature, however many the charts leave out, and the strongest pairs."""
    if len(result.features) == 1:
        return []
    features, pairs = [["Feature", "Range", "Typical effect"]], [["Pair", "Typical effect"]]
    for place, effect in zip(ranked_places(result), result.effects, strict=True):
        features.append([effect.feature, range_of(result, place), rounded(effect.size, 3)])
    pairs += [[" and ".join(own.features), rounded(own.size, 3)] for own in result.interactions]
    together = "pairs", "The strongest pairs", pairs, "What two do together, beyond each alone."
    return [*[together] * bool(result.interactions), ("features", "Features", features, "")]


def _outliers(scene: Scene) -> Titled | None:
    result, found = scene.result, scene.result.diagnostics
    if not found.outliers:
        return None
    table = [["Row", *["Where"] * bool(len(scene.points)), "Actual − predicted"]]
    for own in found.outliers[:_MOST_OUTLIERS]:
        where = [row_values(result, scene.points, own.row)] * bool(len(scene.points))
        table.append([f"{own.row:,}", *where, rounded(own.residual, 4)])
    remark = "Rows far from what the others predict, counted from 1 among the data rows. "
    remark += "The fit set them aside." if found.set_aside else "The fit still uses them."
    if len(found.outliers) > _MOST_OUTLIERS:
        remark += f" These are the worst {_MOST_OUTLIERS} of {len(found.outliers):,}."
    remark += " Only a sample of the rows was checked." * found.sampled
    return "outliers", "Rows set aside" if found.set_aside else "Outliers", table, remark
