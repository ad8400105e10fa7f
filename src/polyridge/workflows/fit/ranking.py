"""Rank the features by what the held-out error loses without each. It is worked out on demand."""

from dataclasses import replace
from functools import partial

import numpy as np

from ...features.encoder import Encoder
from ...model.scores import Importance
from ...search.choice import Choice
from ...solvers.penalty import leading
from ...sums.grams import EXACT_TERMS
from ...sums.training_data import TrainingData
from ...support.arrays import Floats, Ints
from ...support.deferred import Deferred
from ...support.threads import single_blas
from ...terms.design import Design

# Without a feature the fit has more to miss, and may need a larger η: it climbs by this factor.
_ETA_STEP = 100
# It climbs while some feature's error falls by this share, and from a vanishing η starts here.
_WORTH_A_STEP, _LEAST_ETA = 0.02, 1e-10
# The cost grows with the cube of the terms, so of learned ones only the likeliest take part.
_MOST_LEARNED = 500


def deferred_ranking(choice: Choice) -> Deferred[tuple[Importance, ...]]:
    data, encoder, settings = choice.task.data, choice.task.encoder, choice.task.settings
    if len(encoder.features) < 2 or choice.n_folds < 2 or data.n_units < 2:
        return Deferred(tuple)
    design, prior, sums = choice.fit.expansion.design, choice.prior, None
    units = (data if choice.problem is None else choice.task.polynomial).units
    if choice.problem is not None and choice.search is not None:
        searched = choice.search.grid.problem
        prior = leading(searched.float_prior, len(design) - 1)
        sums = searched.grams.float_subsets() if len(searched.grams.subsets) > 1 else None
    if prior is None:
        return Deferred(tuple)
    # The result outlives the table, and must not hold on to it.
    data = replace(data, scanner=None)
    eta_is_free = settings.etas is None
    candidate = design, units, prior, sums, choice.eta, eta_is_free, choice.problem is None
    return Deferred(partial(_ranking, data, encoder, *candidate))


def _ranking(
    data: TrainingData,
    encoder: Encoder,
    design: Design,
    units: Ints,
    prior: Floats,
    sums: Floats | None,
    eta: float,
    eta_is_free: bool,
    learned: bool,
) -> tuple[Importance, ...]:
    from ...validation.importance import FoldSystems

    kept = np.arange(len(design))
    if learned:
        likeliest = np.sort(np.argsort(-prior, kind="stable")[:_MOST_LEARNED])
        likeliest = likeliest[prior[likeliest] > 0]
        kept, prior = np.append(0, likeliest + 1), prior[likeliest]
    design = replace(design, terms=design.terms[kept])
    owners = np.append(encoder.owners, -1)[design.variables[design.terms]]
    drops = [(owners == at).any(axis=1) for at in range(len(encoder.features))]
    with single_blas(len(design) > EXACT_TERMS):
        systems = FoldSystems.of(data, design, units, prior, sums)
        errors, falling = systems.errors(eta, drops), False
        # Last is the mean's error, which no feature's loss can pass unless the refit ran wild.
        while eta_is_free and eta < 1 and (falling or not (errors <= errors[-1]).all()):
            eta = max(eta * _ETA_STEP, _LEAST_ETA)
            stiffer = systems.errors(eta, drops)
            falling = bool((stiffer < (1 - _WORTH_A_STEP) * errors).any())
            errors = np.fmin(errors, stiffer)
    full, *without, _ = np.fmin(errors, errors[-1]).tolist()
    ranked = [
        Importance(feature.name, rmse, rmse - full)
        for feature, rmse in zip(encoder.features, without, strict=True)
        if np.isfinite(rmse - full)
    ]
    return tuple(sorted(ranked, key=lambda entry: -entry.rise))
