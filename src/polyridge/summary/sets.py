"""A set of models in words and aligned text, for the terminal and `str(models)`."""

from collections.abc import Mapping, Sequence

from ..export.equation import equation
from ..model.fit_result import FitResult
from ..model.model_set import Key, ResultSet
from ..model.scores import Score
from ..support.text import counted, printable
from .fit import columns

# Up to this many models are shown with their equations.
_MOST_EQUATIONS = 4
# Of a longer set, the table shows this many: those with the largest errors.
_MOST_ROWS = 40


def set_summary_text(models: ResultSet) -> str:
    """The columns used, a line for each model, and what its figures mean."""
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
    tested = any(result.test_rows for result in results.values())
    header = ["rows", "degree", "η", "terms", "expected error", "largest residual"]
    shown = _worst(models)
    cells = {key: _cells(results[key])[: len(header) + tested] for key in shown}
    table = _table(models, header + ["test RMSE"] * tested, cells)
    if len(shown) < len(results):
        table.append(f"These {len(shown)} of {len(results):,} have the largest expected errors.")
    parts = [head, table]
    for (level, _), result in results.items() if len(results) <= _MOST_EQUATIONS else ():
        parts.append([f"{by} {level}:"] * bool(by) + [f"  {line}" for line in equation(result)])
    note = ["The expected error is the RMSE of the whole search on rows that it never saw."]
    if any(result.nested is None and result.cv for result in results.values()):
        note.append("One with a * is from cross-validation, which flatters its own winner.")
    if len(results) > _MOST_EQUATIONS:
        note.append("--coefficients FILE writes every model's equation as a row of a table.")
    return "\n\n".join("\n".join(map(printable, lines)) for lines in [*parts, note])


def scores_text(models: ResultSet, scores: Mapping[Key, tuple[Score | None, int]]) -> str:
    """A line for each model that was scored."""
    cells = {
        key: [f"{n_rows:,}", _rmse(score), _figure(score.r2 if score else None, 8)]
        for key, (score, n_rows) in scores.items()
    }
    return "\n".join(_table(models, ["rows", "RMSE", "R²"], cells))


def _table(models: ResultSet, header: list[str], cells: Mapping[Key, Sequence[str]]) -> list[str]:
    def names(level: str | None, target: str) -> list[str]:
        named = [level] if level is not None else []
        return [printable(n) for n in named + [target] * (len(models.targets) > 1 or not named)]

    rows = [[*names(*key), *own] for key, own in cells.items()]
    return columns([[*names(models.by, "target"), *header], *rows])


def _cells(result: FitResult) -> list[str]:
    expected, worst = result.nested or result.cv, result.diagnostics.max_error
    return [
        f"{result.rows:,}",
        str(result.degree),
        f"{result.eta:g}",
        f"{result.n_terms:,}",
        _rmse(expected) + "*" * bool(expected and not result.nested),
        _figure(worst.value if worst else None),
        _rmse(result.test),
    ]


def _worst(models: ResultSet) -> list[Key]:
    """Errors of different targets are not compared, as their units differ."""

    def error(key: Key) -> float:
        expected = models.models[key].nested or models.models[key].cv
        return expected.rmse if expected else float("inf")

    if len(models.models) <= _MOST_ROWS:
        return list(models.models)
    ranked = sorted(models.models, key=error, reverse=True)
    each = max(1, _MOST_ROWS // len(models.targets))
    return [key for own in models.targets for key in [k for k in ranked if k[1] == own][:each]]


def _rmse(score: Score | None) -> str:
    return _figure(score.rmse if score else None)


def _figure(value: float | None, digits: int = 4) -> str:
    return "-" if value is None else f"{value:.{digits}g}"
