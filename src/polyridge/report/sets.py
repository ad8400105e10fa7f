"""Lay a set of models out as a page or a picture: one for each level, each target, or both."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from ..export.equation import equation
from ..model.fit_result import FitResult
from ..model.model_set import some_of
from ..notes.sentences import beats_the_mean, error_at_the_ends, honest_score, rounded
from ..support.text import counted
from . import words
from .document import render_page
from .figure import Spec
from .picture import arranged
from .set_charts import Family, badness

Models = Mapping[tuple[str | None, str], FitResult]

# The targets that get charts.
_MOST_TARGETS = 8
# The warnings of this many models stand at the top of the page.
_MOST_WARNED = 3
# A model takes about 1.5 kB of a page, and more than this many make a browser slow.
_MOST_MODELS = 2000


@dataclass(frozen=True)
class _Entry:
    """A model's lines in the table. `place` is its level's."""

    place: int
    name: str
    cells: list[str]
    equation: str
    notes: list[str]
    warnings: list[str]


@np.errstate(all="ignore")
def set_page(models: Models, by: str | None, warnings: Sequence[str]) -> str:
    whole, models = _families(models), _trimmed(models)
    families, first = _families(models), next(iter(models.values()))
    drawn = families[:_MOST_TARGETS]
    charts = [(family.target, [figure for figure, _ in family.charts]) for family in drawn]
    headings = [by or "Target", *["Target"] * (by is not None and len(families) > 1)]
    headings += ["Rows", "Terms", f"Held-out {words.rmse_name(first)}", "Largest error"]
    entries = [
        _entry(family, place, by is not None, len(families) > 1)
        for family in families
        for place in sorted(family.models, key=lambda at: badness(family.models[at]), reverse=True)
    ]
    return render_page(
        "set.html",
        [figure for _, figures in charts for figure in figures],
        title=_title(whole, by),
        answers=[_answer(family) for family in whole[:_MOST_TARGETS]],
        remark=_remark(whole, families),
        messages=[*warnings, *_own_warnings(entries)],
        by=by,
        levels=families[0].levels,
        picked=families[0].picked,
        charts=charts,
        highlights={own.name: levels for family in drawn for own, levels in family.charts},
        legend=_legend(max(models.values(), key=lambda result: result.degree)),
        headings=headings,
        entries=entries,
        privacy=words.privacy(max(sum(map(len, own.points.values())) for own in drawn)),
    )


@np.errstate(all="ignore")
def set_picture_spec(models: Models, by: str | None) -> Spec:
    whole, families = _families(models), _families(_trimmed(models))
    drawn, levels, rows = families[:_MOST_TARGETS], families[0].levels, []
    said = [*map(_answer, whole[:_MOST_TARGETS]), _remark(whole, families)]
    if len(levels) > 1:
        said.append(f"The model for {levels[families[0].picked]} is highlighted.")
    for family in drawn:
        figures = [figure for figure, _ in family.charts]
        rows += [figures[:-2], figures[-2:]]
    return arranged(_title(whole, by), " ".join(said), rows)


def _trimmed(models: Models) -> Models:
    """Of too many models, those of the levels where the first target's model is worst."""
    targets = list(dict.fromkeys(target for _, target in models))
    firsts = {
        level: badness(own) for (level, target), own in models.items() if target == targets[0]
    }
    ranked = sorted(_places(models), key=lambda at: firsts.get(at, (True, np.inf)), reverse=True)
    kept = set(ranked[: max(1, _MOST_MODELS // len(targets))])
    return {key: result for key, result in models.items() if key[0] in kept}


def _places(models: Models) -> dict[str | None, int]:
    return {level: place for place, level in enumerate(dict.fromkeys(key[0] for key in models))}


def _families(models: Models) -> list[Family]:
    """The first target's worst model is highlighted."""
    places, grouped = _places(models), dict[str, dict[int, FitResult]]()
    for (level, target), result in models.items():
        grouped.setdefault(target, {})[places[level]] = result
    worst, levels = _worst(next(iter(grouped.values()))), [own or "(blank)" for own in places]
    return [
        Family(f"target{at}", target, own, levels, len(models), worst)
        for at, (target, own) in enumerate(grouped.items())
    ]


def _worst(models: Mapping[int, FitResult]) -> int:
    return max(models, key=lambda place: badness(models[place]))


def _errors(models: Mapping[int, FitResult]) -> dict[int, float]:
    return {level: own.rmse for level, result in models.items() if (own := honest_score(result))}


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
    dead = [at for at, own in family.models.items() if not beats_the_mean(own)]
    working = [at for at in errors if at not in dead] or errors
    worst, unknown = max(working, key=errors.__getitem__), len(family.models) - len(errors)
    said += f" for the median model, and {rounded(errors[worst], 4)} for the worst"
    said += " that works" * (worst not in dead and bool(dead)) + f", {family.levels[worst]}."
    if dead:
        named = some_of([family.levels[at] for at in dead])
        said = f"For {named}, {family.target} is constant or no model explains it. {said}"
    return said + f" For {counted(unknown, 'model')} it cannot be estimated." * bool(unknown)


def _remark(whole: Sequence[Family], shown: Sequence[Family]) -> str:
    said, n_levels, n_shown = [], len(whole[0].levels), len(shown[0].levels)
    if len(whole) > _MOST_TARGETS:
        said.append(f"The first {_MOST_TARGETS} of the {len(whole):,} targets are drawn.")
    if n_shown < n_levels:
        said.append(f"Of the {n_levels:,} levels, the worst {n_shown:,} are shown.")
    return " ".join(said)


def _own_warnings(entries: Sequence[_Entry]) -> list[str]:
    """Those of the worst models, and where to find the rest."""
    warned = [entry for entry in entries if entry.warnings]
    said = [f"For {own.name}: {text}" for own in warned[:_MOST_WARNED] for text in own.warnings]
    others = some_of([entry.name for entry in warned[_MOST_WARNED:]])
    return said + [f"The table below has warnings for {others} too."] * bool(others)


def _legend(highest: FitResult) -> str:
    """`highest` is the model of the highest degree."""
    said = "The worst come first. The largest error is that of the training rows."
    return f"{said} {words.validity(highest, ' that follows it')}"


def _entry(family: Family, place: int, by_level: bool, several_targets: bool) -> _Entry:
    result, points = family.models[place], family.points[place]
    score, largest = honest_score(result), "unknown"
    if worst := result.diagnostics.max_error:
        where = words.row_values(result, points, worst.row)
        largest = f"{rounded(worst.value, 4)} in row {worst.row:,}" + f", at {where}" * bool(where)
    cells = [
        *[result.target] * (by_level and several_targets),
        f"{result.rows:,}",
        f"{result.n_terms:,}",
        rounded(score.rmse, 4) if score else "unknown",
        largest,
    ]
    ranges = [
        f"{feature.name} from {words.range_of(result, at)}"
        for at, feature in enumerate(result.features)
        if feature.kind != "text"
    ]
    notes = [f"For {', '.join(ranges)}." * bool(ranges), error_at_the_ends(result)]
    if worst_standard := result.worst_recovery:
        notes.append(
            f"Worst recovery: {worst_standard.recovery:.1f}%, in row {worst_standard.row:,}."
        )
    name, lines = family.levels[place] if by_level else result.target, "\n".join(equation(result))
    return _Entry(place, name, cells, lines, [*filter(None, notes)], [*map(str, result.warnings)])
