"""Choose a short equation's scales, terms and size, and fit it to all rows."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from ...errors import DataError
from ...features.transforms import Transform
from ...model.fit_result import Chosen
from ...model.scores import SizeScore
from ...solvers.linear import LinearFit
from ...sums.rows import Rows
from ...sums.training_data import TrainingData
from ...support.arrays import Floats
from ...support.note import Note
from ...support.threads import each, single_blas
from ...support.wording import option
from ...validation.far_rows import sharing_far_rows
from ...validation.nested import Predict, nested_predictions
from ...validation.scores import HeldOut, score_on_sample
from ...validation.splits import FEWER_FOLDS, splits_of
from ..by_degree.folds.forward import effective_count
from ..choice import Choice
from ..heavy_rows import with_capped_weights
from ..shapes.demands import Demands
from ..task import Task
from .fitting import fit_terms
from .inputs import inputs_of, number_of
from .monomials import Monomials
from .subsets import Subset, best_subsets

# The search's time grows as the fourth power of the size, and nobody reads a longer equation.
_LONGEST = 150
# Scales are compared on equations of up to this many terms, by when a logarithm has shown its use.
_TRIAL_TERMS = 12
# Over a narrower ratio than this, a logarithm is all but a line.
_LEAST_RATIO = 3


@dataclass(frozen=True, eq=False)
class _Path:
    """The best equation found of each size from 1."""

    task: Task
    monomials: Monomials
    subsets: list[Subset]

    @property
    def best(self) -> Subset:
        return min(self.subsets, key=lambda subset: subset.cost)

    def fitted(self, subset: Subset) -> tuple[LinearFit, float, Floats]:
        return fit_terms(self.task, self.monomials.design(subset.terms), () in subset.terms)

    def of_size(self, size: int) -> Subset:
        return self.subsets[min(size, len(self.subsets)) - 1]


def choose_short(task: Task) -> Choice:
    """The equation of at most `max_terms` terms that has the least extended BIC.

    That criterion takes rows to be independent. In groups or forecasts, held-out errors decide.
    """
    settings = task.settings
    if isinstance(settings.pieces, tuple):
        Demands.of(task)  # It refuses breaks that no curve could have.
    dependent = settings.forward or task.data.sample.groups is not None
    with single_blas():
        path, chosen = _with_logarithms(_search(task, _TRIAL_TERMS))
        if (settings.max_terms or 0) > _TRIAL_TERMS:
            path = _search(path.task, _LONGEST)
        task, best = path.task, path.best
        held_out, n_folds = _by_size(path) if dependent or not settings.inner else ([], 1)
        whole = HeldOut(held_out.pop()) if held_out else None
        scores = [score_on_sample(task.data, own) for own in held_out]
        if dependent and any(scores):
            best = path.subsets[_best_held_out(task, held_out[: len(best.terms)])]
        fit, eta, prior = path.fitted(best)
    capped = (settings.max_terms or 0) > _LONGEST == len(path.subsets)
    return Choice(
        *(task, fit, max(map(len, best.terms)), eta, settings.penalty, n_folds),
        cv=HeldOut(held_out[len(best.terms) - 1]) if held_out else None,
        # The folds repeated all that was chosen, unless that was a scale or depended on them.
        nested=None if chosen or dependent else whole,
        chosen=(*chosen, *_derived(path, best)),
        notes=(Note("longest_equation", terms=_LONGEST),) if capped else (),
        by_terms=tuple(
            SizeScore(at + 1, score)
            for at, score in enumerate(scores or [None] * len(path.subsets))
        ),
        prior=prior,
    )


def _search(task: Task, largest: int, logged: Sequence[int] = ()) -> _Path:
    """The variables that are `logged` are offered on both scales, the logarithms last."""
    rows = _rows_of(task)
    inputs = inputs_of(task, rows)
    values = [own.at(rows) for own in inputs] + [np.log(rows.x[at]) for at in logged]
    inputs += [replace(number_of(task, rows, at), family="log") for at in logged]
    monomials = Monomials(inputs, np.array(values).reshape(-1, len(rows)), task.settings)
    subsets = best_subsets(monomials, rows, min(task.settings.max_terms or 1, largest))
    if not subsets:
        raise DataError(
            "With no intercept, no term is left for --max-terms to choose: every feature is 0, "
            "or the degree is. Allow an intercept, or a higher degree."
        )
    return _Path(task, monomials, subsets)


def _rows_of(task: Task) -> Rows:
    """In an order that does not depend on the table's."""
    data = task.data.of_rows(task.data.thinned_sample())
    rows = (with_capped_weights(data) or data).sample
    return rows[np.argsort(rows.keys(0), kind="stable")]


def _with_logarithms(raw: _Path) -> tuple[_Path, list[Chosen]]:
    """A model reads a feature on one scale. A search that may mix the two says which to try."""
    task, encoder, domain = raw.task, raw.task.encoder, raw.task.domain
    places = {
        at: place
        for place, (at, own) in enumerate(zip(encoder.firsts, encoder.features, strict=True))
        if own.kind == "number" and not own.transform and not task.periods_of(place)
        if 0 < _LEAST_RATIO * domain.lower[at] <= domain.upper[at]
    }
    if not (places and task.settings.chooses("transform") and task.settings.intercept):
        return raw, []
    mixed = _search(task, _TRIAL_TERMS, list(places))
    held = [mixed.monomials.inputs[at] for term in mixed.best.terms for at in set(term)]
    uses = Counter((own.factor.variable, own.family == "log") for own in held)
    logged = [place for at, place in places.items() if uses[at, True] >= max(1, uses[at, False])]
    if not logged:
        return raw, []
    features = tuple(
        replace(own, transform=Transform("log")) if place in logged else own
        for place, own in enumerate(encoder.features)
    )
    path = _search(task.encoded(replace(encoder, features=features)), _TRIAL_TERMS)
    if path.best.cost + math.log(task.data.n_rows) > raw.best.cost:
        return raw, []
    gain = f"{len(path.best.terms)} terms miss by {path.best.rmse:.3g}"
    gain += f", against {raw.of_size(len(path.best.terms)).rmse:.3g} with no logarithm"
    names = [features[place].name for place in logged]
    return path, [
        Chosen(option("--transform", f"{name}=log"), f"With log({name}), {gain}.") for name in names
    ]


def _by_size(path: _Path) -> tuple[list[Floats], int]:
    """Each size's held-out predictions, and last those of each fold's best; and the folds."""
    task, data = path.task, path.task.data
    splits = splits_of(data, task.settings, FEWER_FOLDS)
    if not splits:
        return [], 1
    if not task.settings.forward and data.sample.groups is None:
        splits = [sharing_far_rows(data.sample.x[~task.encoder.coded], own) for own in splits]

    def refit(fold: TrainingData) -> Predict:
        own = _search(task.in_fold(fold), _LONGEST)
        subsets = [own.of_size(size + 1) for size in range(len(path.subsets))] + [own.best]
        fits = [own.fitted(subset)[0] for subset in subsets]
        return lambda rows: np.array([fit.expansion(rows.x) for fit in fits])

    return list(nested_predictions(data, splits, lambda folds: each(refit, folds))), len(splits)


@np.errstate(all="ignore")
def _best_held_out(task: Task, held_out: list[Floats]) -> int:
    """The place of the least BIC, for as many rows as the misses in groups or in time are worth."""
    rows = task.data.sample
    order = rows.times if task.settings.forward else rows.groups
    rows_in_order = np.argsort(np.zeros(len(rows)) if order is None else order, kind="stable")
    misses = (held_out - rows.y) / task.data.domain.half[-1] * np.sqrt(rows.weights_or_ones())
    misses = misses[:, rows_in_order[~np.isnan(misses[0, rows_in_order])]]
    errors = np.nan_to_num(np.square(misses).mean(axis=1), nan=np.inf)
    n_rows = effective_count(misses[errors.argmin()])
    return int(np.argmin(n_rows * np.log(errors) + np.arange(len(errors)) * math.log(n_rows)))


def _derived(path: _Path, best: Subset) -> Iterator[Chosen]:
    """For each feature, the breaks and cycles in use that the user did not name."""
    encoder = path.task.encoder
    used = [path.monomials.inputs[at] for at in sorted(set().union(*best.terms))]
    for variable, own in groupby(used, lambda own: own.factor.variable):
        if said := ", ".join(dict.fromkeys(one.described for one in own if one.described)):
            name = encoder.features[encoder.owners[variable]].name
            yield Chosen(None, f"The equation's terms in {name} have {said}.")
