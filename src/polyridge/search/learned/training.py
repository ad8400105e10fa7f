"""Training rows in the units that the learner works in, and a set of terms evaluated on them."""

from dataclasses import dataclass, replace

import numpy as np

from ...sums.folds import rank_keys
from ...sums.rows import Rows
from ...support.arrays import Floats, Ints, Keys, Numbers
from ...support.cached import cached_property
from ...support.threads import in_blocks
from ...terms.design import products
from ..task import Task
from . import term_sets
from .dictionary import Dictionary

# From this many terms for each row, the dual form takes fewer operations than the primal.
_DUAL_RATIO = 1.6
# Columns are moved this many at a time, so that no copy of them all is made.
_MOVED_TERMS = 64


@dataclass(frozen=True, eq=False)
class Training:
    """Distinct rows, in an order that depends only on their values.

    values: the dictionary's functions at the rows.
    roots: the square roots of the weights, whose mean is 1.
    unit_weight: the user's weight that counts as 1 here.
    y: the target less `y_offset`, over `y_scale` and times `roots`, with a mean square of 1.
    places: where each of the rows that were given stands among these.
    groups: the rows of each group that has several.
    """

    dictionary: Dictionary
    values: Floats
    roots: Floats
    y: Floats
    y_offset: float
    y_scale: float
    unit_weight: float
    intercept: bool
    places: Ints
    n_variables: int
    groups: tuple[Ints, ...]

    @classmethod
    def of(cls, task: Task, rows: Rows) -> "Training":
        intercept = task.settings.intercept
        # Copies become weight. As separate rows, they would pass for a fit without noise.
        by_group = np.arange(len(rows)) if rows.groups is None else np.argsort(rows.groups)
        keys = Rows(rows.x, rows.y).keys(0)
        distinct, firsts = np.unique(keys[by_group], return_index=True)
        order = np.argsort(rank_keys(rows[by_group[firsts]], 0), kind="stable")
        firsts, places = by_group[firsts[order]], np.argsort(order)[distinct.searchsorted(keys)]
        weights = np.bincount(places, rows.weights_or_ones()).astype(np.float64)
        unit_weight = float(weights.mean())
        weights = weights / unit_weight
        groups = () if rows.groups is None else _several_rows(rows.groups[firsts])
        rows = Rows(rows.x[:, firsts], rows.y[firsts], weights)
        offset = float(rows.y[0] + (rows.y - rows.y[0]) @ (weights / len(rows))) * intercept
        y = (rows.y - offset) * np.sqrt(weights)
        scale = float(np.hypot.reduce(y)) / len(y) ** 0.5 or 1.0
        dictionary = Dictionary.of(task, rows)
        values = dictionary.design.functions(rows.x)
        about = offset, scale, unit_weight, intercept, places, len(rows.x), groups
        return cls(dictionary, values, np.sqrt(weights), y / scale, *about)

    @cached_property
    def rough_values(self) -> Numbers:
        """`values` in float32, which is enough to rank candidates."""
        return self.values.astype(np.float32)

    @cached_property
    def origin(self) -> Floats:
        """The functions where every variable is 0, (n_codes, 1)."""
        return self.dictionary.design.functions(np.zeros((self.n_variables, 1)))

    @cached_property
    def log_sizes(self) -> Floats:
        """The logarithm of each function's mean square, over a full swing's and at most 0."""
        squares = np.vecdot(self.values, self.values) / len(self.y)
        # Levels of equal counts must tie, whatever the rounding.
        return np.asarray(np.log((4 * squares).clip(1e-12, 1)).round(9))


def _several_rows(groups: Keys) -> tuple[Ints, ...]:
    order = np.argsort(groups, kind="stable")
    runs = np.split(order, 1 + np.flatnonzero(np.diff(groups[order])))
    return tuple(run for run in runs if len(run) > 1)


@dataclass(frozen=True, eq=False)
class Columns:
    """B, (n_terms, n_rows): the terms less their `offsets`, times the roots of the weights.

    The offsets are the terms' means, which leaves the intercept free, or without an intercept
    their values at the origin. `cross` is B·y. `gram` is B·B', or None in the dual form.
    """

    terms: Ints
    offsets: Floats
    columns: Floats
    cross: Floats
    gram: Floats | None

    @classmethod
    def of(cls, training: Training, terms: Ints, earlier: "Columns | None" = None) -> "Columns":
        """The terms that `earlier` holds come first. Its columns may be overwritten."""
        known = term_sets.places(terms, terms[:0] if earlier is None else earlier.terms)
        kept, new = np.sort(known[known >= 0]), terms[known < 0]
        new = new[np.argsort(np.count_nonzero(new, axis=1), kind="stable")]
        shape, n_kept, corner = (len(terms), len(training.y)), len(kept), None
        old = np.empty(0) if earlier is None else earlier.columns
        columns = old if old.shape == shape else np.empty(shape)
        for start in range(0, n_kept, _MOVED_TERMS):
            places = kept[start : start + _MOVED_TERMS]
            columns[start : start + len(places)] = old[places]

        def add(block: slice) -> Floats:
            added = products(training.values, new[block])
            if training.intercept:
                offsets = added @ training.roots**2 / len(training.y)
            else:
                offsets = products(training.origin, new[block])[:, 0]
            added -= offsets[:, None]
            np.multiply(added, training.roots, out=columns[n_kept:][block])
            return np.asarray(offsets)

        offsets = np.concatenate(in_blocks(add, len(new), len(training.y)))
        if earlier is not None:
            new = np.vstack([earlier.terms[kept], new])
            offsets = np.append(earlier.offsets[kept], offsets)
            corner = None if earlier.gram is None else earlier.gram.take(kept, 0).take(kept, 1)
        primal = len(terms) <= _DUAL_RATIO * len(training.y)
        gram = gram_of(columns, corner) if primal else None
        return cls(new, offsets, columns, columns @ training.y, gram)

    def in_form(self, primal: bool) -> "Columns":
        if primal == (self.gram is not None):
            return self
        return replace(self, gram=gram_of(self.columns) if primal else None)


def gram_of(columns: Floats, corner: Floats | None = None) -> Floats:
    """columns·columns', of which the first `corner` is known."""
    gram, n_known = np.empty((len(columns),) * 2), 0 if corner is None else len(corner)
    gram[:n_known, :n_known] = corner

    def fill(block: slice) -> None:
        # From the last rows, which take longest.
        own = slice(len(gram) - block.stop, len(gram) - block.start)
        gram[own, own] = columns[own] @ columns[own].T
        gram[own, : own.start] = columns[own] @ columns[: own.start].T
        gram[: own.start, own] = gram[own, : own.start].T

    in_blocks(fill, len(gram) - n_known, columns.shape[1])
    return gram
