"""Choose the terms for a table: a blend of learned ones, or a plain polynomial if that will do."""

from dataclasses import replace

import numpy as np

from ...model.fit_result import Chosen
from ...sums.rows import Rows
from ...support.arrays import Ints
from ...support.text import counted, joined_with_and
from ...validation.scores import HeldOut
from ..by_degree.choose import choose_degree
from ..choice import Choice
from ..heavy_rows import with_capped_weights
from ..task import Task
from .blend import Blend, blended
from .ends import bounds_for, with_chosen_ends
from .families import YEAR
from .member import Member
from .rare_levels import with_rare_levels
from .refit import refitted
from .rival import Rival
from .stages import members_of, weights_of
from .training import Training

# With fewer distinct rows, nothing can tell whether learned terms help.
FEWEST_TO_LEARN = 24
# A plain polynomial that withstands the first two stages would withstand the others.
_STAGES_TO_WITHSTAND = 2
_CYCLES = {1.0: "hour", 7.0: "weekday", YEAR: "time of year"}


def choose_learned(task: Task) -> Choice:
    settings, rows = task.settings, task.data.thinned_sample()
    insisted = not settings.automatic or bool(settings.periods)
    # A row that is pinned by an enormous weight needs the exact solver.
    capped = with_capped_weights(task.data)
    plain_will_do = task.data.n_distinct < FEWEST_TO_LEARN or capped is not None
    if not np.ptp(rows.y) or (plain_will_do and not insisted):
        return _plain(task, None)
    if capped is not None:
        task, rows = task.on(capped), capped.thinned_sample()
    rival = None if insisted else Rival.of(task, rows)
    if rival is not None and rival.is_exact:
        return _plain(task, rival)
    learned = _learned(task, rows, rival)
    return _finished(task, rows, *learned) if learned else _plain(task, rival)


def _learned(
    task: Task, rows: Rows, rival: Rival | None
) -> tuple[Blend, int, tuple[Chosen, ...]] | None:
    """The blend, its degree and its description, unless a plain polynomial will do."""
    training, members = Training.of(task, rows), list[Member]()
    if not training.dictionary.families or task.settings.top_degree == 0:
        return None
    for member in members_of(training):
        members.append(member)
        if rival and len(members) == _STAGES_TO_WITHSTAND and all(map(rival.withstands, members)):
            return None
    weights, sampled = weights_of(members), len(rows) < task.data.n_rows
    if sampled:
        # More rows do what blending does, and every term costs each of them time.
        weights = np.eye(len(members))[weights.argmax()]
    # A fold is asked only for predictions, and a sample's fit is solved again.
    blend = blended(task, training, members, weights, rows.y, not (sampled or task.settings.inner))
    terms = np.vstack([members[at].terms for at in np.flatnonzero(weights)])
    unexplained = float(np.std(blend.held_out - rows.y) / np.std(rows.y))
    chosen = _described(task, training, terms, unexplained) if task.settings.automatic else ()
    return blend, int(training.dictionary.degrees[terms].sum(axis=1).max(initial=0)), chosen


def _plain(task: Task, rival: Rival | None) -> Choice:
    settings = replace(task.settings, penalty="smooth")
    if rival is not None:
        settings = replace(settings, max_degree=rival.degree)
    choice = choose_degree(replace(task, settings=settings))
    fit = choice.fit
    if task.settings.chooses("extrapolation") and task.data.target_spread[1]:
        least = bounds_for(task, fit.rmse / (np.std(task.data.sample.y) or 1))[0]
        if task.encoder.target_transform is None and least == 0:
            fit = replace(fit, bounds=(0.0, np.inf))
    return replace(choice, fit=fit)


def _finished(
    task: Task, rows: Rows, blend: Blend, degree: int, chosen: tuple[Chosen, ...]
) -> Choice:
    data, settings = task.data, task.settings
    if len(rows) < data.n_rows:
        blend, rows = _on_all_rows(task, blend), data.sample
    fit = blend.fit
    if settings.chooses("extrapolation"):
        fit = with_chosen_ends(task, rows, fit, blend.variances)
        error = float(np.std(blend.held_out - rows.y) / np.std(rows.y))
        fit = replace(fit, bounds=bounds_for(task, error))
    elif not settings.periods or settings.extrapolation != "linear":
        fit = replace(fit, expansion=fit.expansion.extrapolating(settings.extrapolation))
    blend = with_rare_levels(task, rows, replace(blend, fit=fit))
    return Choice(
        task,
        blend.fit,
        degree=degree,
        eta=float(1 / (2 * data.n_rows * blend.variances.max())),
        penalty="adaptive",
        n_folds=data.n_units,
        cv=HeldOut(blend.held_out.clip(*fit.bounds)),
        chosen=chosen,
        prior=np.sqrt(blend.variances / blend.variances.max()),
    )


def _on_all_rows(task: Task, blend: Blend) -> Blend:
    """Among so many rows, each one's leverage is taken to be the mean."""
    data = task.data
    fit = refitted(data, blend.fit.expansion.design, blend.variances, blend.fit)
    misses = (data.sample.y - fit.expansion(data.sample.x)) / (1 - fit.freedom / data.n_rows)
    return Blend(fit, blend.variances, data.sample.y - misses)


def _described(task: Task, training: Training, terms: Ints, share: float) -> tuple[Chosen, ...]:
    dictionary, features = training.dictionary, task.encoder.features
    found = [
        Chosen(
            None,
            f"{counted(len(np.unique(terms, axis=0)), 'learned term')} leave {min(share, 1):.1%} "
            "of the target's spread unexplained, and no plain polynomial does as well.",
        )
    ]
    cycles: dict[int, list[str]] = {}
    for at in np.unique(dictionary.owners[terms[terms > 0]]).tolist():
        place = int(task.encoder.owners[dictionary.design.factors[at].variable])
        period = dictionary.families[at].aspect
        if period in _CYCLES and period not in task.periods_of(place):
            cycles.setdefault(place, []).append(_CYCLES[period])
    for place, names in cycles.items():
        found.append(Chosen(None, f"{features[place].name!r} brings its {joined_with_and(names)}."))
    return tuple(found)
