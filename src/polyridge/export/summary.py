"""A fit in words and aligned text, for the terminal, `str(model)` and the report."""

from collections.abc import Sequence

from ..model.fit_result import FitResult
from ..selection.scores import Score
from ..support.text import printable
from .equation import equation

# A longer ranking of features is cut here.
_MOST_RANKED = 15


def summary_text(result: FitResult) -> str:
    """The columns used, the table by degree, the equation, and the honest error."""
    parts = [
        _columns_used(result),
        _by_degree(result),
        [headline(result), *(f"  {line}" for line in equation(result))],
        _ranking(result),
        [honest_error(result)],
    ]
    return "\n\n".join("\n".join(map(printable, lines)) for lines in parts if lines)


def headline(result: FitResult) -> str:
    n_terms = result.n_terms
    return (
        f"Degree {result.degree} with η = {result.eta:g} ({result.penalty} penalty), "
        f"{n_terms:,} term{'s' * (n_terms != 1)}, fitted to {result.rows:,} "
        f"row{'s' * (result.rows != 1)}."
    )


def honest_error(result: FitResult) -> str:
    """The error to expect on new rows, from the best evidence that the fit has."""
    unseen = "groups" if result.groups is not None else "rows"
    if result.nested is not None:
        score, source = result.nested, f"the whole search, scored on {unseen} it never saw"
    elif result.cv is not None:
        chosen = len(result.by_degree) > 1
        score, source = result.cv, "cross-validation" + ", which flatters its own winner" * chosen
    elif result.test is not None:
        return f"On the {result.test_rows:,} test rows: {in_words(result.test)}."
    else:
        return (
            f"Nothing could be held out, so the error on new {unseen} is unknown; "
            f"on the training rows, {in_words(result.train)}."
        )
    fit = "" if score.r2 is None else f", R² {_r2(score)}"
    said = (
        f"Expect an error of about {_rounded(score.rmse, 4)} in {result.target} on new {unseen} "
        f"(RMSE{fit}; from {source})."
    )
    if result.test is not None:
        said += f" On the {result.test_rows:,} test rows: {in_words(result.test)}."
    return said


def in_words(score: Score) -> str:
    return f"RMSE {_rounded(score.rmse, 5)}" + ("" if score.r2 is None else f", R² {_r2(score)}")


def columns(rows: Sequence[Sequence[str]]) -> list[str]:
    """The cells, aligned to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.rjust, row, widths)).rstrip() for row in rows]


def _rounded(value: float, digits: int) -> str:
    """To this many significant digits, with no exponent for numbers of everyday size."""
    text = f"{value:.{digits}g}"
    return f"{float(text):.0f}" if "e+" in text and abs(value) < 1e9 else text


def _r2(score: Score | None) -> str:
    if score is None or score.r2 is None:
        return "-"
    if score.r2 < -99:
        return f"{score.r2:.2g}"
    # Near 1, show as many places as tell it from 1.
    places = next((n for n in range(4, 10) if 1 - score.r2 >= 10 ** (1 - n)), 4)
    return f"{round(score.r2, places) + 0.0:.{places}f}"


def _columns_used(result: FitResult) -> list[str]:
    kinds = {"number": "", "date": " (date)", "text": " ({} levels)"}
    features = (f.name + kinds[f.kind].format(len(f.levels)) for f in result.features)
    rows = f"{result.rows:,} fitted"
    rows += f", {result.test_rows:,} for testing" * bool(result.test_rows)
    rows += f", {result.dropped_rows:,} left out for a missing value" * bool(result.dropped_rows)
    lines = [f"Target:    {result.target}", f"Features:  {', '.join(features)}"]
    for role, name in ("Weights:", result.weighted_by), ("Groups:", result.groups):
        lines += [f"{role:<11}{name}"] if name else []
    lines.append(f"Rows:      {rows}")
    if result.folds > 1:
        scheme = "one row at a time" if result.folds == result.rows else f"{result.folds:,} folds"
        lines.append(f"Held out:  {scheme}" + ", groups kept whole" * (result.groups is not None))
    return lines


def _by_degree(result: FitResult) -> list[str]:
    kinds = {"train": "train", "cv": "held-out"} | ({"test": "test"} if result.test_rows else {})
    table = [
        ["", "η", *(word for label in kinds.values() for word in (label, "")), "largest", ""],
        ["degree", f"({result.penalty})", *["RMSE", "R²"] * len(kinds), "coefficient", ""],
    ]
    for row in result.by_degree:
        scores = [row[kind] for kind in kinds]
        cells = [cell for s in scores for cell in (_rounded(s.rmse, 5) if s else "-", _r2(s))]
        largest = "-" if row.largest_coefficient is None else f"{row.largest_coefficient:.3g}"
        mark = "<- chosen" * (row.degree == result.degree and len(result.by_degree) > 1)
        table.append([str(row.degree), f"{row.eta:g}", *cells, largest, mark])
    return columns(table)


def _ranking(result: FitResult) -> list[str]:
    if not result.importance:
        return []
    shown = result.importance[:_MOST_RANKED]
    table = columns(
        [
            [printable(entry.feature), "+" * (entry.rise > 0) + _rounded(entry.rise, 3)]
            for entry in shown
        ]
    )
    more = len(result.importance) - len(shown)
    return [
        "What matters: the rise in held-out RMSE when a feature's terms are dropped.",
        *(f"  {line}" for line in table),
        *[f"  and {more:,} more, in --json"] * bool(more),
    ]
