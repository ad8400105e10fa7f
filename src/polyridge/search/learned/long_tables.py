"""Refit learned terms on every row of a long table, in one pass and flat memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.linalg import lapack

from ...sums.rows import Rows
from ...sums.training_data import SubsetRule, TrainingData
from ...support.arrays import Floats, Ints
from ...validation.nested import OuterFold
from . import term_sets
from .factors import Factors, products
from .learner import Member
from .posterior import factorized, log_ceiling

# Rows are summed in blocks of about this many values, 8 MB.
_BLOCK_VALUES = 2**20


@dataclass(frozen=True, eq=False)
class _Columns:
    """How any rows become the constant, the terms and the target. It can be sent to a worker.

    held_out: the subsets, by `rule`, whose rows are summed apart.
    """

    factors: Factors
    terms: Ints
    offsets: Floats
    y_offset: float
    y_scale: float
    unit_weight: float
    rule: SubsetRule | None
    held_out: Ints

    def sums(self, rows: Rows) -> tuple[Floats, Ints]:
        """The Gram matrix and the number of the training rows, and of those held out."""
        apart = (
            np.zeros(len(rows), bool)
            if self.rule is None
            else np.isin(self.rule(rows), self.held_out)
        )
        sides = [np.flatnonzero(~apart), np.flatnonzero(apart)]
        width = len(self.terms) + 2
        grams, size = (
            np.zeros((2, width, width)),
            _BLOCK_VALUES // max(width, len(self.factors.inputs)),
        )
        for gram, side in zip(grams, sides, strict=True):
            for start in range(0, len(side), size):
                block = rows[side[start : start + size]]
                columns = np.ones((width, len(block)))
                found = products(self.factors.values(block.x), self.terms)
                np.subtract(found, self.offsets[:, None], out=columns[1:-1])
                columns[-1] = (block.y - self.y_offset) / self.y_scale
                columns *= np.sqrt(block.weights_or_ones() / self.unit_weight)
                gram += columns @ columns.T
        return grams, np.array([len(side) for side in sides])


def held_out_subsets(data: TrainingData, fold: OuterFold) -> Ints | None:
    """The subsets of a long table that a fold holds out, if they are what defines it."""
    if data.held is not None or not fold.as_encoded:
        return None
    subsets = np.unique(data.subset_rule(fold.test))
    return None if np.isin(data.subset_rule(fold.train.sample), subsets).any() else subsets


def refitted(
    members: Sequence[Member], data: TrainingData, held_out: Ints | None
) -> tuple[list[Member], list[Member]]:
    """Members that share their factors, refitted without the `held_out` subsets and on all rows."""
    first, terms = members[0], term_sets.distinct(*(member.terms for member in members))
    places = [term_sets.places(member.terms, terms) for member in members]
    offsets = np.empty(len(terms))
    for member, own in zip(members, places, strict=True):
        offsets[own] = member.offsets
    rule, subsets = (None, np.arange(0)) if held_out is None else (data.subset_rule, held_out)
    y_scale = float(data.domain.half[-1])
    columns = _Columns(
        first.factors, terms, offsets, first.constant, y_scale, first.unit_weight, rule, subsets
    )
    grams, counts = data.scan(columns.sums, _added)

    def solved(gram: Floats, n_rows: int) -> list[Member]:
        return list(map(partial(_solved, gram, n_rows, y_scale), members, places))

    whole = solved(grams.sum(axis=0), counts.sum())
    return (whole if held_out is None else solved(grams[0], counts[0])), whole


def _added(first: tuple[Floats, Ints], second: tuple[Floats, Ints]) -> tuple[Floats, Ints]:
    return first[0] + second[0], first[1] + second[1]


def _solved(gram: Floats, n_rows: int, y_scale: float, member: Member, places: Ints) -> Member:
    own, intercept = np.append(places + 1, -1), member.mean_variance > 0
    means = gram[0, own] / gram[0, 0] * intercept
    centred = gram[np.ix_(own, own)] - gram[0, 0] * np.outer(means, means)
    log_variances, lower = member.log_variances, None
    # The same noise floor as the learner's, for this many rows.
    over = max(0, log_variances.max() - log_ceiling(gram[0, 0]))
    while lower is None:
        deviations = np.exp((log_variances - over) / 2)
        lower, over = factorized(centred[:-1, :-1], deviations), over + 2
    inverse = lapack.dtrtri(lower, lower=True)[0]
    projected = inverse @ (deviations * centred[:-1, -1])
    misfit = max(centred[-1, -1] - projected @ projected, np.finfo(float).eps * gram[-1, -1])
    return replace(
        member,
        offsets=member.offsets + means[:-1],
        constant=member.constant + y_scale * means[-1],
        coef=y_scale * deviations * (projected @ inverse),
        log_variances=2 * np.log(deviations),
        factor=np.asfortranarray((inverse * deviations).T),
        mean_variance=intercept / gram[0, 0],
        sigma=y_scale * float(misfit / n_rows) ** 0.5,
        freedom=len(places) - float(np.square(inverse).sum()) + intercept,
    )
