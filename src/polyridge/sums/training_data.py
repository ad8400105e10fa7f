"""The rows of one fit: all of them while they are few, and otherwise their sums and a sample."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any, TypeVar

import numpy as np

from ..features.transforms import Transform, restored
from ..support.arrays import Floats, Ints, Keys, sorted_distinct
from ..support.cached import cached_property
from ..terms.polynomial.domain import Domain
from ..terms.polynomial.terms import Shape, Terms
from .folds import group_keys, hashed, shuffled_units, subset_count
from .grams import Grams, grams_of
from .row_sample import SAMPLE_ROWS, RowSample
from .rows import Rows
from .summary import Gathered, Summary, SumPlan

T = TypeVar("T")
# A pass over a table: it hands each run of chunks to the first function, and merges what that
# returns with the second. Both may be sent to Dask's workers, and a run may be empty.
Scanner = Callable[[Callable[[Iterator[Rows]], Any], Callable[[Any, Any], Any]], Any]

# Identical rows of one group count as one, as a weight would, unless there are more than this.
_MOST_COPIES = 5


@dataclass(frozen=True)
class SubsetRule:
    """Which subset of a long table's sums any of its rows is in. It can be sent to a worker.

    labels: those of the subsets that hold rows. n_hashed: 0 if each subset is one group.
    """

    seed: int
    n_hashed: int
    labels: Keys

    def __call__(self, rows: Rows) -> Ints:
        keys = rows.keys(self.seed) if rows.groups is None else group_keys(rows.groups, self.seed)
        return self.labels.searchsorted(hashed(keys, self.n_hashed) if self.n_hashed else keys)


@dataclass(frozen=True, eq=False)
class TrainingData:
    """`scanner` is None where the rows cannot be read again, as after `partial_fit`.

    The rows hold the target after `target_transform`. Scores undo that.
    chosen_weights: whether the rows' weights are a law of the noise that the fit chose. Scores
    then ignore them.
    """

    gathered: Gathered
    plan: SumPlan
    scanner: Scanner | None = None
    target_transform: Transform | None = None
    chosen_weights: bool = False

    @property
    def n_rows(self) -> int:
        return len(self.gathered)

    @property
    def shape(self) -> Shape:
        return self.plan.shape

    @property
    def held(self) -> Rows | None:
        """All the rows, unless the table is long."""
        return self.gathered if isinstance(self.gathered, Rows) else None

    @cached_property
    def sample(self) -> Rows:
        """All the rows if they are held, and otherwise about SAMPLE_ROWS of them."""
        return self.gathered if isinstance(self.gathered, Rows) else self.gathered.sample.typical()

    @cached_property
    def edges(self) -> Rows:
        """The rows at the ends of each range, and the heaviest."""
        return self.gathered.edges() if isinstance(self.gathered, Rows) else self.gathered.edges

    @cached_property
    def domain(self) -> Domain:
        """The ranges of the inputs and, last, of the target."""
        return self.edges.domain(with_origin=not self.plan.settings.intercept)

    @cached_property
    def distinct_values(self) -> tuple[Floats, ...]:
        """Some values of each input; all of them, if they are too few for the top degree."""
        if isinstance(self.gathered, Summary):
            return self.gathered.distinct
        return tuple(map(sorted_distinct, self.gathered.x))

    @cached_property
    def n_distinct(self) -> int:
        """The number of distinct rows. Where a long table has many, it is taken to be all."""
        if isinstance(self.gathered, Rows):
            return 1 + int(np.count_nonzero(np.diff(np.sort(self.gathered.keys(0)))))
        return len(self.gathered.sample.rows) if self._fully_sampled else self.n_rows

    @property
    def n_independent(self) -> int:
        """How many rows count as evidence."""
        grouped = self.sample.groups is not None
        return max(self.n_distinct, self.n_rows // _MOST_COPIES) if grouped else self.n_rows

    @property
    def weighted(self) -> bool:
        return self.edges.weights is not None

    @property
    def scoring_weights(self) -> Floats:
        """Those of the sample's rows in a score."""
        return np.ones(len(self.sample)) if self.chosen_weights else self.sample.weights_or_ones()

    @property
    def sums_give_scores(self) -> bool:
        """Whether the fit's own squared errors are those that a score counts."""
        return self.target_transform is None and not self.chosen_weights

    @cached_property
    def total_weight(self) -> float:
        if isinstance(self.gathered, Summary):
            return float(self.gathered.moments.sums[:, 0, 0, 0].sum())
        return float(self.gathered.weights_or_ones().sum())

    @cached_property
    def units(self) -> Ints:
        """For each row of the sample, the number of the smallest set that is held out with it.

        That is the row itself or its group, or in a long table its subset. The numbers are in a
        seeded order, so modulo K they are K shuffled folds.
        """
        if isinstance(self.gathered, Rows):
            return shuffled_units(self.gathered, self.plan.settings)
        if self._dealt:
            return np.arange(len(self.sample)) % subset_count(self.plan.settings)
        return self.subset_rule(self.sample)

    @cached_property
    def n_units(self) -> int:
        if self.held is not None and self.held.groups is None:
            return self.n_rows
        if isinstance(self.gathered, Summary) and not self._dealt:
            return len(self.subset_rule.labels)
        return int(self.units.max()) + 1

    @cached_property
    def target_spread(self) -> tuple[float, float]:
        """The weighted mean and standard deviation of the target, in its own units."""
        if isinstance(self.gathered, Summary) and self.sums_give_scores:
            sums = self.gathered.moments.sums[:, 0, [0, 0, -1], [0, -1, -1]].sum(axis=0)
            mean, square = sums[1:] / sums[0]
            centre, unit = self.domain.centre[-1], self.domain.half[-1]
            return float(centre + unit * mean), float(unit * max(square - mean**2, 0) ** 0.5)
        y, weights = restored(self.target_transform, self.sample.y), self.scoring_weights
        mean = np.average(y, weights=weights) if np.ptp(y) else y[0]
        unit = np.abs(y - mean).max() or 1.0
        return float(mean), float(
            unit * np.average(((y - mean) / unit) ** 2, weights=weights) ** 0.5
        )

    @cached_property
    def subset_rule(self) -> SubsetRule:
        """For a long table only."""
        assert isinstance(self.gathered, Summary)
        moments, settings = self.gathered.moments, self.plan.settings
        n_hashed = 0 if self.gathered.by_group else subset_count(settings)
        return SubsetRule(settings.seed, n_hashed, moments.labels[moments.sums[:, 0, 0, 0] > 0])

    def grams(self, terms: Terms, n_subsets: int = 1, bits: int | None = None) -> Grams:
        """The sums of some of the plan's terms, by subset: `units` modulo `n_subsets`.

        A long table has the subsets and the arithmetic of its pass. For `bits`, see `grams_of`.
        """
        if isinstance(self.gathered, Rows):
            subsets = self.units % n_subsets if n_subsets > 1 else np.zeros(self.n_rows, np.int64)
            return grams_of(self.gathered, subsets, terms, self.domain, bits)
        if self._dealt:
            rows, subsets = self.gathered.sample.spread_over(subset_count(self.plan.settings))
            return grams_of(rows, subsets, terms, self.domain)
        return self.gathered.moments.grams().only(terms)

    def scan(self, work: Callable[[Rows], T], merge: Callable[[T, T], T]) -> T:
        """One more pass over all rows: `work` on each chunk, merged in the table's order."""
        if isinstance(self.gathered, Rows):
            return work(self.gathered)
        assert self.scanner is not None
        joined = partial(_merge_optional, merge)
        found: T = self.scanner(partial(_work_on_each, work, joined), joined)
        return found

    def of_rows(self, rows: Rows) -> "TrainingData":
        """Data of the same plan that hold just these rows."""
        return replace(self, gathered=rows, scanner=None)

    def viewed(self, change: Callable[[Rows], Rows]) -> "TrainingData":
        """The data with `change` applied to every chunk, though not to a long table's sums."""
        if isinstance(summary := self.gathered, Rows):
            return replace(self, gathered=change(summary))
        summary = replace(
            summary, sample=summary.sample.changed(change), edges=change(summary.edges)
        )
        scanner = self.scanner and partial(_scan_changed, self.scanner, change)
        return replace(self, gathered=summary, scanner=scanner)

    def adjusted(self, change: Callable[[Rows], Rows]) -> "TrainingData":
        """`viewed`, with a long table read again for its sums. Its sample keeps the same rows."""
        viewed = self.viewed(change)
        if isinstance(viewed.gathered, Rows):
            return viewed
        assert viewed.scanner is not None
        gathered = viewed.scanner(self.plan.gather, self.plan.merge)
        if isinstance(gathered, Rows):
            gathered = self.plan.summarize(gathered)
        return replace(viewed, gathered=replace(gathered, sample=viewed.gathered.sample))

    def without(self, positions: Ints) -> "TrainingData":
        return self.adjusted(partial(_unlisted, positions)) if len(positions) else self

    def thinned_sample(self) -> Rows:
        """The sample, cut to SAMPLE_ROWS even where more rows are held."""
        if self.held is None or self.n_rows <= SAMPLE_ROWS:
            return self.sample
        return RowSample.of(self.held, self.held.keys(0)).typical()

    @property
    def _fully_sampled(self) -> bool:
        summary = self.gathered
        return isinstance(summary, Summary) and summary.sample.counts.sum() == summary.n_rows

    @property
    def _dealt(self) -> bool:
        """Hashing keeps equal rows together, which with few distinct rows makes poor folds.

        But then the sample is the whole table, and the copies of its rows can be dealt out.
        """
        return self._fully_sampled and self.sample.groups is None


def _unlisted(positions: Ints, rows: Rows) -> Rows:
    return rows[~np.isin(rows.positions_or_places(), positions)]


def _merge_optional(merge: Callable[[T, T], T], first: T | None, second: T | None) -> T | None:
    if first is None or second is None:
        return second if first is None else first
    return merge(first, second)


def _work_on_each(
    work: Callable[[Rows], T], merge: Callable[[Any, Any], Any], chunks: Iterator[Rows]
) -> Any:
    return reduce(merge, (work(chunk) for chunk in chunks if len(chunk)), None)


def _scan_changed(
    scanner: Scanner,
    change: Callable[[Rows], Rows],
    work: Callable[[Iterator[Rows]], T],
    merge: Callable[[T, T], T],
) -> Any:
    return scanner(partial(_work_on_changed, change, work), merge)


def _work_on_changed(
    change: Callable[[Rows], Rows], work: Callable[[Iterator[Rows]], T], chunks: Iterator[Rows]
) -> T:
    return work(map(change, chunks))
