"""What one pass keeps of a table: the rows while they are few, and from then on a summary.

Chunks of a file, later batches and Dask's workers all meet in `SumPlan.merge`.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial, reduce

import numpy as np

from ..errors import DataError
from ..settings import Settings
from ..support.arrays import Floats
from ..support.threads import together
from ..terms.polynomial.domain import Domain
from ..terms.polynomial.terms import Shape
from .folds import group_keys, hashed, subset_count
from .grams import Moments
from .limits import check_size
from .row_sample import SAMPLE_ROWS, RowSample
from .rows import Rows, join

# Leave-one-out needs every row, and is refused past this many.
MAX_HELD_ROWS = 200_000
# Up to this many groups have sums of their own. More are hashed to folds, which then rarely
# come out empty or lopsided.
GROUP_SUBSETS = 32
# Sums of weights, and their products with the ridge, must stay finite.
_HEAVIEST = 1e150


@dataclass(frozen=True, eq=False)
class Summary:
    """A table of any length, in constant space.

    edges: the rows at the ends of each range.
    distinct: some values of each input; all of them, if they are too few for the top degree.
    by_group: whether each subset is one group, labelled by its key.
    """

    n_rows: int
    moments: Moments
    sample: RowSample
    edges: Rows
    distinct: tuple[Floats, ...]
    by_group: bool

    def __len__(self) -> int:
        return self.n_rows


Gathered = Rows | Summary


@dataclass(frozen=True)
class SumPlan:
    """What to sum, should the table prove long: the terms of `shape` up to `degree`."""

    shape: Shape
    degree: int
    settings: Settings

    def gather(self, chunks: Iterable[Rows]) -> Gathered | None:
        return reduce(self.merge, chunks, None)

    def merge(self, first: Gathered | None, second: Gathered | None) -> Gathered | None:
        """What is kept of both sets of rows together."""
        parts = [part for part in (first, second) if part]
        chunks = [part for part in parts if isinstance(part, Rows)]
        summaries = [part for part in parts if isinstance(part, Summary)]
        if any(chunk.weights is not None and chunk.weights.max() > _HEAVIEST for chunk in chunks):
            raise DataError(
                f"A weight exceeds {_HEAVIEST:g}. Weights are relative: scale them down."
            )
        if not parts:
            return None
        held = MAX_HELD_ROWS if self.settings.cv == "loo" else SAMPLE_ROWS
        if not summaries and sum(map(len, chunks)) <= held:
            return join(chunks)
        if chunks:
            # Summing over the range met so far spares nearly every merge a change of range.
            known = summaries[0].moments.domain if summaries else None
            summaries.append(self.summarize(join(chunks), known))
        return summaries[0] if len(summaries) == 1 else self._merge_summaries(*summaries)

    def summarize(self, rows: Rows, known: Domain | None = None) -> Summary:
        n_subsets, seed = subset_count(self.settings), self.settings.seed
        check_size(self.shape, self.degree, n_subsets)
        from .kernels.summing import keys_of_subsets, row_keys

        keys = row_keys(rows, seed)
        sample, edges = together(partial(RowSample.of, rows, keys), rows.edges)
        domain = edges.domain(with_origin=not self.settings.intercept)
        labels, by_group = np.arange(n_subsets, dtype=np.uint64), False
        if rows.groups is not None:
            keys = group_keys(rows.groups, seed)
            groups, places = np.unique(keys, return_inverse=True)
            if by_group := len(groups) <= max(GROUP_SUBSETS, n_subsets):
                labels, keys = groups, keys_of_subsets(places, len(groups))
        terms = self.shape.terms(self.degree)
        domain = domain.covering(known or domain)
        moments = Moments.of(rows, keys, labels, terms, domain)
        distinct = tuple(map(self._some_values, rows.x, sample.rows.x))
        return Summary(len(rows), moments, sample, edges, distinct, by_group)

    def _some_values(self, column: Floats, sampled: Floats) -> Floats:
        values = np.unique(sampled[: 8 * (self.degree + 1)])
        return (values if len(values) > self.degree else np.unique(column))[: self.degree + 1]

    def _merge_summaries(self, first: Summary, second: Summary) -> Summary:
        n_labels = len(np.union1d(first.moments.labels, second.moments.labels))
        most = max(GROUP_SUBSETS, subset_count(self.settings))
        if not (first.by_group and second.by_group) or n_labels > most:
            first, second = self._in_folds(first), self._in_folds(second)
        both = zip(first.distinct, second.distinct, strict=True)
        return Summary(
            first.n_rows + second.n_rows,
            first.moments.merge(second.moments),
            first.sample.merge(second.sample),
            join([first.edges, second.edges]).edges(),
            tuple(np.union1d(*values)[: self.degree + 1] for values in both),
            first.by_group,
        )

    def _in_folds(self, summary: Summary) -> Summary:
        """The summary with its groups hashed to subsets."""
        if not summary.by_group:
            return summary
        subsets = hashed(summary.moments.labels, subset_count(self.settings))
        return replace(summary, moments=summary.moments.relabelled(subsets), by_group=False)
