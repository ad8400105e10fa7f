"""Per-subset sums over rows: take them, merge them, and hand them to the search.

A subset is a set of rows that stays together: a fold, a part of one, or a group. Its sums are the
Gram matrix Σ w·b·b', where b holds a row's Chebyshev terms and, last, its target mapped to [−1, 1].
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from ..support.arrays import Floats, Ints, Keys, Numbers
from ..terms.polynomial import bases
from ..terms.polynomial.digits import from_flint, like, narrow, precision, to_flint, widen
from ..terms.polynomial.domain import Domain
from ..terms.polynomial.series import Basis
from ..terms.polynomial.terms import Terms
from .kernels.adding import add_to
from .kernels.layout import with_target
from .rows import Rows

# Up to here sums are double-double and solves are many-digit. The cost of those grows with the
# cube of the terms, and reaches about a second. Above, all is float64 and BLAS.
EXACT_TERMS = 128
# Up to this many rows × terms, many-digit sums take less time than loading the kernels.
FEW_VALUES = 10_000
# Bits to trust in a sum, relative to the total weight. The Chebyshev recurrence loses a few.
_PAIRED_BITS, FLOAT_BITS = 96, 50
_GUARD_BITS = 16
# Many-digit numbers are twice as quick while they fit two machine words.
QUICK_BITS = 128 - _GUARD_BITS


@dataclass(frozen=True, eq=False)
class Grams:
    """Sums as the search reads them, right to `bits` bits of the total weight.

    subsets is (n_subsets, n, n) with n = n_terms + 1, float or many-digit; or, in double-double,
    (n_subsets, 2, n, n).
    """

    terms: Terms
    domain: Domain
    subsets: Numbers
    bits: int

    @property
    def exact(self) -> bool:
        return self.bits > FLOAT_BITS

    @property
    def paired(self) -> bool:
        return self.subsets.ndim == 4

    def total(self) -> Numbers:
        """The sums of all subsets: float, or many-digit at the current precision."""
        if not self.paired:
            return np.asarray(self.subsets.sum(axis=0))
        total = np.zeros(self.subsets.shape[1:])
        for subset in self.subsets:
            add_to(total, subset)
        return _joined(*total)

    def float_subsets(self) -> Floats:
        return self.subsets[:, 0] if self.paired else narrow(self.subsets)

    def only(self, terms: Terms) -> "Grams":
        """The sums of some of the terms."""
        if len(terms) == len(self.terms):
            return self
        places = {row.tobytes(): place for place, row in enumerate(self.terms.powers)}
        kept = np.array([*(places[row.tobytes()] for row in terms.powers), len(self.terms)])
        return replace(self, terms=terms, subsets=self.subsets[..., kept[:, None], kept])


@dataclass(frozen=True, eq=False)
class Moments:
    """Sums as they merge and travel.

    sums is (n_subsets, 2, n, n) for double-doubles, high parts first, or (n_subsets, 1, n, n).
    `labels` names the subsets, ascending.
    """

    terms: Terms
    domain: Domain
    labels: Keys
    sums: Floats

    @classmethod
    def of(cls, rows: Rows, keys: Keys, labels: Keys, terms: Terms, domain: Domain) -> "Moments":
        """The sums of rows within `domain`, whose keys choose among the subsets."""
        from .kernels.summing import sum_subsets

        paired = len(terms) <= EXACT_TERMS
        return cls(
            terms, domain, labels, sum_subsets(rows, keys, len(labels), terms, domain, paired)
        )

    def merge(self, other: "Moments") -> "Moments":
        """The moments of both sets of rows together."""
        domain = self.domain.covering(other.domain)
        labels = np.union1d(self.labels, other.labels)
        sums = np.zeros((len(labels), *self.sums.shape[1:]))
        for part in (self, other):
            places = labels.searchsorted(part.labels)
            for place, subset in zip(places, part._sums_over(domain), strict=True):
                add_to(sums[place], subset)
        return Moments(self.terms, domain, labels, sums)

    def relabelled(self, labels: Keys) -> "Moments":
        """The moments with new labels. Subsets that get the same one are joined."""
        distinct, places = np.unique(labels, return_inverse=True)
        sums = np.zeros((len(distinct), *self.sums.shape[1:]))
        for place, subset in zip(places, self.sums, strict=True):
            add_to(sums[place], subset)
        return Moments(self.terms, self.domain, distinct, sums)

    def grams(self) -> Grams:
        """The subsets that hold rows."""
        filled = self.sums[:, 0, 0, 0] > 0
        sums = self.sums if filled.all() else self.sums[filled]
        if sums.shape[1] == 1:
            return Grams(self.terms, self.domain, sums[:, 0], FLOAT_BITS)
        return Grams(self.terms, self.domain, sums, _PAIRED_BITS)

    def _sums_over(self, wider: Domain) -> Iterable[Floats]:
        """Each subset's sums for a wider domain's terms, whose shares of ours are small."""
        if self.domain.equals(wider):
            return self.sums
        columns, paired = with_target(self.terms), self.sums.shape[1] == 2
        with precision(2 * _PAIRED_BITS):
            # A constant has u = 0 whatever its scale, so its nominal half-width must not count.
            half = np.where(self.domain.lower < self.domain.upper, self.domain.half, 0.0)
            scale = widen(half) / widen(wider.half)
            shift = (widen(self.domain.centre) - widen(wider.centre)) / widen(wider.half)
            if not paired:
                scale, shift = narrow(scale), narrow(shift)
            degree = int(columns.powers.max())
            change = columns.expand(bases.chebyshev_in_chebyshev(scale, shift, degree))
            if paired:
                from .kernels.pair_products import changed_pairs

                return changed_pairs(change, self.sums)
        from scipy.sparse import csr_array

        # A term has shares only of its divisors, which are few.
        sparse = csr_array(change)
        return ((sparse @ (sparse @ subset[0]).T)[None] for subset in self.sums)


def grams_of(
    rows: Rows, subsets: Ints, terms: Terms, domain: Domain, bits: int | None = None
) -> Grams:
    """The sums of rows that are all at hand, given the subset of each.

    They are right to `bits` bits, or by default as exact as their size allows at little cost.
    """
    if len(terms) > EXACT_TERMS or (bits is not None and bits <= FLOAT_BITS):
        return float_grams(rows, subsets, terms, domain)
    if bits is not None:
        return many_digit_grams(rows, subsets, terms, domain, bits)
    if len(rows) * len(terms) <= FEW_VALUES:
        return many_digit_grams(rows, subsets, terms, domain, QUICK_BITS)
    from .kernels.summing import keys_of_subsets

    labels = np.arange(subsets.max() + 1, dtype=np.uint64)
    return Moments.of(rows, keys_of_subsets(subsets, len(labels)), labels, terms, domain).grams()


def float_grams(rows: Rows, subsets: Ints, terms: Terms, domain: Domain) -> Grams:
    """`grams_of`, in float64."""
    basis = Basis(with_target(terms), domain)
    grams = np.zeros((subsets.max() + 1, len(terms) + 1, len(terms) + 1))
    for subset, gram in enumerate(grams):
        own = rows[subsets == subset]
        roots = np.sqrt(own.weights_or_ones())
        for block, values in basis.blocks(np.vstack([own.x, own.y])):
            values *= roots[block]
            gram += values @ values.T
    return Grams(terms, domain, grams, FLOAT_BITS)


def many_digit_grams(rows: Rows, subsets: Ints, terms: Terms, domain: Domain, bits: int) -> Grams:
    """`grams_of`, right to `bits` bits."""
    grams = np.empty((subsets.max() + 1, len(terms) + 1, len(terms) + 1), dtype=object)
    with precision(bits + _GUARD_BITS):
        for subset in range(len(grams)):
            own = rows[subsets == subset]
            values = many_digit_columns(own, terms, domain)
            if own.weights is not None:
                values *= np.sqrt(widen(own.weights))
            matrix = to_flint(values)
            grams[subset] = from_flint((matrix * matrix.transpose()).mid())
    return Grams(terms, domain, grams, bits)


def many_digit_columns(rows: Rows, terms: Terms, domain: Domain) -> Numbers:
    """The rows' terms and mapped target, (n_terms + 1, n_rows), at the current precision."""
    values = widen(np.vstack([rows.x, rows.y]))
    u = (values - like(values, domain.centre)[:, None]) / like(values, domain.half)[:, None]
    return np.vstack([bases.chebyshev(terms, u[:-1]), u[-1]])


def _joined(high: Floats, low: Floats) -> Numbers:
    with precision(2 * _PAIRED_BITS):
        return np.asarray(widen(high) + low)
