"""Lay a set of models out as a page or a picture: one for each level, each target, or both."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from ..export.equation import equation
from ..export.sentences import error_at_the_ends, rounded
from ..model.fit_result import FitResult
from ..support.text import counted
from . import words
from .document import render_page
from .figure import Spec
from .picture import arranged
from .set_charts import Family, held_out

Models = Mapping[tuple[str | None, str], FitResult]

# The targets that get charts. The table lists every model.
_MOST_TARGETS = 8


@dataclass(frozen=True)
class _Entry:
    """A model's lines in the table. `place` is its level's."""

    place: int
    name: str
    cells: list[str]
    equation: str
    notes: list[str]


@np.errstate(all="ignore")
def set_page(models: Models, by: str | None, warnings: Sequence[str]) -> str:
    families, first = _families(models), next(iter(models.values()))
    drawn, places = families[:_MOST_TARGETS], _places(models)
    charts = [(family.target, [figure for figure, _ in family.charts]) for family in drawn]
    headings = [by or "Target", *["Target"] * (by is not None and len(families) > 1)]
    headings += ["Rows", "Degree", f"Held-out {words.rmse_name(first)}", "Largest error"]
    return render_page(
        "set.html",
        [figure for _, figures in charts for figure in figures],
        title=_title(families, by),
        answers=[_answer(family) for family in drawn],
        remark=_remark(families),
        messages=warnings,
        by=by,
        levels=families[0].levels,
        picked=families[0].picked,
        charts=charts,
        highlights={own.name: levels for family in drawn for own, levels in family.charts},
        legend=_legend(first),
        headings=headings,
        entries=[
            _entry(places[level], level, result, len(families) > 1)
            for (level, _), result in models.items()
        ],
    )


@np.errstate(all="ignore")
def set_picture_spec(models: Models, by: str | None) -> Spec:
    families = _families(models)
    drawn, levels, rows = families[:_MOST_TARGETS], families[0].levels, []
    said = [*map(_answer, drawn), _remark(families)]
    if len(levels) > 1:
        said.append(f"The model for {levels[families[0].picked]} is highlighted.")
    for family in drawn:
        figures = [figure for figure, _ in family.charts]
        rows += [figures[:-2], figures[-2:]]
    return arranged(_title(families, by), " ".join(said), rows)


def _places(models: Models) -> dict[str | None, int]:
    return {level: place for place, level in enumerate(dict.fromkeys(key[0] for key in models))}


def _families(models: Models) -> list[Family]:
    """The first target's worst model is highlighted."""
    places, grouped = _places(models), dict[str, dict[int, FitResult]]()
    for (level, target), result in models.items():
        grouped.setdefault(target, {})[places[level]] = result
    errors = _errors(next(iter(grouped.values())))
    worst, levels = max(errors, key=errors.__getitem__, default=0), list(map(_shown, places))
    return [
        Family(f"target{at}", target, own, levels, len(models), worst)
        for at, (target, own) in enumerate(grouped.items())
    ]


def _shown(level: str | None) -> str:
    return level or "(blank)"


def _errors(models: Mapping[int, FitResult]) -> dict[int, float]:
    return {level: own.rmse for level, result in models.items() if (own := held_out(result))}


def _title(families: Sequence[Family], by: str | None) -> str:
    targets = [family.target for family in families]
    named = ", ".join(targets) if len(targets) <= 3 else f"{len(targets):,} targets"
    n_models = counted(families[0].n_models, "model")
    return f"{named}: {n_models}" + f", by {by}" * (by is not None)


def _answer(family: Family) -> str:
    errors, first = _errors(family.models), next(iter(family.models.values()))
    if not errors:
        return f"No error can be estimated for {family.target}."
    weighted = f", weighted by {first.weighted_by}" * bool(first.weighted_by)
    said = f"The held-out RMSE of {family.target}{weighted}{',' * bool(weighted)} is "
    said += rounded(median(errors.values()), 4)
    if len(family.levels) == 1:
        return f"{said}."
    worst, unknown = max(errors, key=errors.__getitem__), len(family.models) - len(errors)
    said += f" for the median model, and {rounded(errors[worst], 4)} for the worst, "
    said += f"{family.levels[worst]}."
    return said + f" For {counted(unknown, 'model')} it cannot be estimated." * bool(unknown)


def _remark(families: Sequence[Family]) -> str:
    cut = len(families) > _MOST_TARGETS
    return f"The first {_MOST_TARGETS} of the {len(families):,} targets are drawn." * cut


def _legend(first: FitResult) -> str:
    said = "The held-out RMSE is the error to expect on new rows"
    said += f", weighted by {first.weighted_by}" * bool(first.weighted_by)
    said += (
        ". The largest error is that of the training rows. Under each model stands its equation."
    )
    return f"{said} {words.validity(first, ' that follows it')}"


def _entry(place: int, level: str | None, result: FitResult, several_targets: bool) -> _Entry:
    score, worst = held_out(result), result.diagnostics.max_error
    degrees = [piece.degree for piece in result.piece_equations or ()] or [result.degree]
    cells = [
        *[result.target] * (level is not None and several_targets),
        f"{result.rows:,}",
        ", ".join(map(str, degrees)),
        rounded(score.rmse, 4) if score else "unknown",
        f"{rounded(worst.value, 4)} in row {worst.row:,}" if worst else "unknown",
    ]
    ranges = [
        f"{feature.name} from {words.range_of(result, at)}"
        for at, feature in enumerate(result.features)
        if feature.kind != "text"
    ]
    notes = [f"For {', '.join(ranges)}." * bool(ranges), error_at_the_ends(result)]
    name, lines = result.target if level is None else _shown(level), "\n".join(equation(result))
    return _Entry(place, name, cells, lines, list(filter(None, [*notes, *result.warnings])))
