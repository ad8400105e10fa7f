"""A fit's aligned tables: its search, its coefficients and its effects."""

import math
from collections.abc import Sequence

import numpy as np

from ..features.columns import Feature
from ..model.analysis.effects import Effect
from ..model.fit_result import FitResult
from ..notes.sentences import r2_text, rounded
from ..support.text import printable

# A longer table of sizes is thinned to about this many rows.
_MOST_SIZES = 15
# An effect rises or falls if it goes back by less than this share of its whole span.
_WOBBLE = 0.1


def columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """The cells, aligned to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.rjust, row, widths)).rstrip() for row in rows]


def by_degree(result: FitResult) -> list[str]:
    if not result.by_degree:
        return []
    learned = result.penalty == "adaptive" or result.automatic
    tested = any(row.test for row in result.by_degree)
    kinds = {"train": "train", "cv": "held-out"} | ({"test": "test"} if tested else {})
    penalty = "smooth" if learned else result.penalty
    table = [
        ["", "η", *(word for label in kinds.values() for word in (label, "")), "largest", ""],
        ["degree", f"({penalty})", *["RMSE", "R²"] * len(kinds), "coefficient", ""],
    ]
    for row in result.by_degree:
        scores = [row[kind] for kind in kinds]
        cells = [cell for s in scores for cell in (rounded(s.rmse, 5) if s else "-", r2_text(s))]
        largest = "-" if row.largest_coefficient is None else f"{row.largest_coefficient:.3g}"
        chosen = row.degree == result.degree and len(result.by_degree) > 1 and not learned
        table.append([str(row.degree), f"{row.eta:g}", *cells, largest, "<- chosen" * chosen])
    if learned:
        scores = [getattr(result, kind) for kind in kinds]
        cells = [cell for s in scores for cell in (rounded(s.rmse, 5) if s else "-", r2_text(s))]
        table.append(["model", "-", *cells, "-", "<- chosen"])
    return columns(table)


def by_terms(result: FitResult) -> list[str]:
    sizes = result.by_terms or ()
    step = math.ceil(len(sizes) / _MOST_SIZES) or 1
    table = [["", "held-out", "", ""], ["terms", "RMSE", "R²", ""]]
    for place, row in enumerate(sizes):
        chosen = row.terms == result.n_terms
        if chosen or place % step == 0 or place == len(sizes) - 1:
            error = rounded(row.cv.rmse, 5) if row.cv else "-"
            table.append([str(row.terms), error, r2_text(row.cv), "<- chosen" * chosen])
    return columns(table) if sizes else []


def coefficients(result: FitResult, most: int) -> list[str]:
    powers, values, errors = result.raw.powers, result.raw.coefficients, result.raw.standard_errors
    if powers is None or values is None or errors is None or not 0 < len(values) <= most:
        return []
    table = []
    for term, value, error in zip(powers.tolist(), values.tolist(), errors.tolist(), strict=True):
        factors = [
            name + f"^{k}" * (k > 1) for name, k in zip(result.raw.inputs, term, strict=True) if k
        ]
        # Down to the error's third digit.
        ratio = abs(value) / error if 0 < error < math.inf and 0 < abs(value) < math.inf else 1e9
        digits = min(15, max(3, math.floor(math.log10(min(max(ratio, 1), 1e15))) + 4))
        name = printable("*".join(factors)) or "constant"
        table.append([name, f"{value:.{digits}g}", "±", f"{error:.3g}"])
    shrunk = ", given the penalty" * bool(result.eta)
    return [f"Coefficients ± standard errors{shrunk}:", *(f"  {line}" for line in columns(table))]


def effects(result: FitResult, most: int) -> list[str]:
    """The features with the largest effects, each with the course that its main effect takes."""
    ranked = (
        [effect for effect in result.effects if effect.size > 0] if len(result.features) > 1 else []
    )
    if not ranked:
        return []
    features, shown = {feature.name: feature for feature in result.features}, ranked[:most]
    width = max(len(printable(effect.feature)) for effect in shown)
    sizes = columns([[f"±{rounded(effect.size, 3)}"] for effect in shown])
    lines = [
        f"  {printable(own.feature):<{width}}  {size}  {_course(features[own.feature], own)}"
        for own, size in zip(shown, sizes, strict=True)
    ]
    for pair in result.interactions[:1]:
        lines.append(
            f"  The strongest pair is {' with '.join(pair.features)}, ±{rounded(pair.size, 3)}."
        )
    some = f", the largest {most} of {len(ranked)}" * (len(ranked) > most)
    return [f"Effects on {result.target} (root mean square){some}:", *lines]


def _course(feature: Feature, effect: Effect) -> str:
    values = np.nan_to_num(np.array(effect.values, dtype=float))

    def place(at: int) -> str:
        where = effect.at[at]
        return (where or "(blank)") if isinstance(where, str) else feature.written(where)

    low, high, span = int(values.argmin()), int(values.argmax()), np.ptp(values)
    if span < _WOBBLE * effect.size:
        return "acts through other features, or by being blank"
    if feature.kind == "text":
        return f"highest for {place(high)}, lowest for {place(low)}"
    for verb, signed in ("rises", values), ("falls", -values):
        if (np.maximum.accumulate(signed) - signed).max() < _WOBBLE * span:
            return f"{verb} from {place(0)} to {place(-1)}"
    return f"highest at {place(high)}, lowest at {place(low)}"
