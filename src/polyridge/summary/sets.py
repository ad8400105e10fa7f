"""A set of models as text: a line for each, with those that need a look first."""

import math
from collections.abc import Mapping
from statistics import median

from ..export.equation import equation
from ..model.fit_result import FitResult
from ..model.model_set import Key, ResultSet, some_of
from ..model.scores import Score
from ..notes.local_error import relative_error
from ..notes.sentences import beats_the_mean, honest_score, percent
from ..support.text import counted, printable
from .fit import chosen_lines, paragraphs
from .tables import columns

# Up to this many models are shown with their equations.
_MOST_EQUATIONS = 4
# A set of up to this many is listed in full. Of a longer one, the table shows the worst few.
_MOST_ROWS, _WORST_ROWS = 30, 15
# Like sensors differ in gain by far less than the inverse of this.
_DEAD = 0.01


def set_summary_text(models: ResultSet, verbose: bool = False) -> str:
    results, by = models.models, models.by
    features = [name for name in models.columns if name != by]
    count = f"{len(results):,} fitted" + f", {len(models.failures):,} not" * bool(models.failures)
    head = [
        f"{'Targets:' if len(models.targets) > 1 else 'Target:':<11}{', '.join(models.targets)}",
        f"Features:  {', '.join(features)}",
        *[f"Weights:   {models.first.weighted_by}"] * bool(models.first.weighted_by),
        *[f"By:        {by} ({counted(len(models.levels), 'level')} with a model)"] * bool(by),
        f"Models:    {count}",
    ]
    faults = _faults(models)
    shown = _worst_first(models, faults, verbose or len(results) <= _MOST_ROWS)
    table = _table(models, {key: _cells(results[key]) | {"fault": faults[key]} for key in shown})
    if len(shown) < len(results):
        table.append(f"These are the worst {len(shown)} of {len(results):,}. --verbose lists all.")
    equations = [
        [f"{by} {level}:"] * bool(by) + [f"  {line}" for line in equation(result)]
        for (level, _), result in (results.items() if len(results) <= _MOST_EQUATIONS else ())
    ]
    others = [set(result.choices) for result in results.values()]
    shared = [own for own in models.first.choices if all(own in choices for choices in others)]
    note = ["The expected error is that of new rows: an RMSE, or a share of a typical prediction."]
    if any(result.nested is None and result.cv for result in results.values()):
        note.append("One with a * is from cross-validation, which flatters its own winner.")
    if len(results) > _MOST_EQUATIONS:
        note.append("--coefficients FILE writes every model's equation as a row of a table.")
    return paragraphs(head, table, *equations, chosen_lines(shared), note)


def scores_text(models: ResultSet, scores: Mapping[Key, tuple[Score | None, int]]) -> str:
    """A line for each model that was scored."""
    cells = {
        key: {
            "rows": f"{n_rows:,}",
            "RMSE": _rmse(score),
            "R²": _figure(score.r2 if score else None, 8),
        }
        for key, (score, n_rows) in scores.items()
    }
    return "\n".join(_table(models, cells))


def _table(models: ResultSet, cells: Mapping[Key, Mapping[str, str]]) -> list[str]:
    """A column that is empty throughout is left out."""

    def names(level: str | None, target: str) -> list[str]:
        named = [level] if level is not None else []
        return [printable(n) for n in named + [target] * (len(models.targets) > 1 or not named)]

    header = [
        name for name in next(iter(cells.values())) if any(own[name] for own in cells.values())
    ]
    rows = [[*names(*key), *(own[name] for name in header)] for key, own in cells.items()]
    return columns([[*names(models.by, "target"), *header], *rows])


def _cells(result: FitResult) -> dict[str, str]:
    score, worst, share = honest_score(result), result.diagnostics.max_error, relative_error(result)
    expected = percent(share) if score and share else _rmse(score)
    aside = [f"{row:,}" for row in result.set_aside]
    return {
        "rows": f"{result.rows:,}",
        "degree": str(result.degree) * (not result.automatic),
        "η": f"{result.eta:g}" * (not result.automatic),
        "terms": f"{result.n_terms:,}",
        "expected error": expected + "*" * bool(score and not result.nested)
        if result.y_deviation
        else "-",
        "largest residual": _figure(worst.value if worst and result.y_deviation else None),
        "rows set aside": some_of(aside),
        "RMSE with them": _rmse(result.nested_all) * bool(aside),
        "test RMSE": _rmse(result.test) * bool(result.test_rows),
    }


def _faults(models: ResultSet) -> dict[Key, str]:
    """What makes a model the worst, however small its error is. A dead sensor has none at all."""
    usual = {
        target: median(own.y_deviation for own in models.models.values() if own.target == target)
        for target in models.targets
    }
    return {
        key: "barely varies"
        if own.y_deviation <= _DEAD * usual[own.target]
        else "no better than the mean" * (not beats_the_mean(own))
        for key, own in models.models.items()
    }


def _worst_first(models: ResultSet, faults: Mapping[Key, str], in_full: bool) -> list[Key]:
    """Errors of different targets are not compared, as their units differ."""

    def badness(key: Key) -> tuple[bool, bool, float]:
        result = models.models[key]
        score = honest_score(result)
        error = (relative_error(result) or score.rmse) if score else math.inf
        return bool(faults[key]), bool(result.set_aside), error

    ranked = sorted(models.models, key=badness, reverse=True)
    each = len(ranked) if in_full else max(1, _WORST_ROWS // len(models.targets))
    return [key for own in models.targets for key in [k for k in ranked if k[1] == own][:each]]


def _rmse(score: Score | None) -> str:
    return _figure(score.rmse if score else None)


def _figure(value: float | None, digits: int = 4) -> str:
    return "-" if value is None else f"{value:.{digits}g}"
