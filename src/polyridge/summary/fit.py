"""A fit as aligned text, for the terminal and `str(model)`."""

import math
from collections.abc import Sequence

from ..export.equation import equation
from ..model.fit_result import FitResult
from ..notes.sentences import (
    headline,
    held_out_scheme,
    honest_error,
    r2_text,
    residual_figures,
    rounded,
)
from ..support.text import printable

# A longer ranking of features is cut here, and a longer table of sizes is thinned to about this.
_MOST_LISTED = 15
# Up to this many coefficients are listed with their standard errors.
_FEW_COEFFICIENTS = 12


def summary_text(result: FitResult) -> str:
    """The columns used, the search, the equation, the residuals' figures and the honest error."""
    figures = residual_figures(result)
    parts = [
        _columns_used(result),
        _by_terms(result) or _by_degree(result),
        [headline(result), *(f"  {line}" for line in equation(result))],
        _coefficients(result),
        _ranking(result),
        [f"{label + ':':<15}{value}" for label, value in figures],
        [honest_error(result)],
    ]
    return "\n\n".join("\n".join(map(printable, lines)) for lines in parts if lines)


def columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """The cells, aligned to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.rjust, row, widths)).rstrip() for row in rows]


def _columns_used(result: FitResult) -> list[str]:
    kinds = {"number": "", "date": " (date)", "text": " ({} levels)"}
    features = (f.name + kinds[f.kind].format(len(f.levels)) for f in result.features)
    set_aside, encoder = result.diagnostics.set_aside, result.predictor.encoder
    rows = f"{result.rows - set_aside:,} fitted"
    rows += f", {set_aside:,} set aside as outliers" * bool(set_aside)
    rows += f", {result.test_rows:,} for testing" * bool(result.test_rows)
    rows += f", {result.dropped_rows:,} left out for a missing value" * bool(result.dropped_rows)
    lines = {
        "Target": result.target,
        "Features": ", ".join(features),
        "Transform": ", ".join(f"{name}={kind}" for name, kind in encoder.transforms.items()),
        "Blanks": _filling(result) * encoder.fills_blanks,
        "Weights": result.weighted_by and f"{result.weighted_by} (every score is weighted)",
        "Groups": result.groups,
        "Rows": rows,
        "Held out": held_out_scheme(result),
        "Noise": "varying: intervals follow the local size of the errors"
        * (result.noise != "even"),
    }
    return [f"{label + ':':<11}{value}" for label, value in lines.items() if value]


def _filling(result: FitResult) -> str:
    holed = [feature for feature in result.features if feature.marks_blanks]
    n_regressed = sum(bool(feature.fill_slopes) for feature in holed)
    if not n_regressed:
        return "filled with each column's mean, and marked"
    if n_regressed == len(holed):
        return "filled by regression on other features, and marked"
    some = f"{n_regressed} of {len(holed)} columns"
    return f"filled by regression in {some}, else with the mean, and marked"


def _by_degree(result: FitResult) -> list[str]:
    if not result.by_degree:
        return []
    learned = result.penalty == "adaptive"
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
        table.append(["learned", "adaptive", *cells, "-", "<- chosen"])
    return columns(table)


def _by_terms(result: FitResult) -> list[str]:
    sizes = result.by_terms or ()
    step = math.ceil(len(sizes) / _MOST_LISTED) or 1
    table = [["", "held-out", "", ""], ["terms", "RMSE", "R²", ""]]
    for place, row in enumerate(sizes):
        chosen = row.terms == result.n_terms
        if chosen or place % step == 0 or place == len(sizes) - 1:
            error = rounded(row.cv.rmse, 5) if row.cv else "-"
            table.append([str(row.terms), error, r2_text(row.cv), "<- chosen" * chosen])
    return columns(table) if sizes else []


def _coefficients(result: FitResult) -> list[str]:
    powers, values, errors = result.raw.powers, result.raw.coefficients, result.raw.standard_errors
    if (
        powers is None
        or values is None
        or errors is None
        or not 0 < len(values) <= _FEW_COEFFICIENTS
    ):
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


def _ranking(result: FitResult) -> list[str]:
    if len(result.features) < 2:
        return []
    shares = {entry.feature: entry for entry in result.sensitivity or ()}
    rises = {entry.feature: entry.rise for entry in result.importance}
    names = list(rises) or sorted(shares, key=lambda name: -shares[name].total)
    if len(names) < 2:
        return []
    table = [["", *["rise"] * bool(rises), *["alone", "total"] * bool(shares)]]
    for name in names[:_MOST_LISTED]:
        rise = ["+" * (rises[name] > 0) + rounded(rises[name], 3)] if rises else []
        sobol = [f"{shares[name].first:.1%}", f"{shares[name].total:.1%}"] if shares else []
        table.append([printable(name), *rise, *sobol])
    more = len(names) - _MOST_LISTED
    legend = [
        "What matters: the rise in held-out RMSE when a feature's terms are dropped. It can be\n"
        "near 0, or below, for a feature that correlated ones stand in for." * bool(rises),
        "Sensitivity: its share of the function's variance over the ranges (Sobol indices),\n"
        "alone and in total with its interactions." * bool(shares),
    ]
    return [
        *"\n".join(filter(None, legend)).splitlines(),
        *(f"  {line}" for line in columns(table)),
        *[f"  and {more:,} more, in --json"] * (more > 0),
    ]
