"""Run the kernels on a chunk's rows, on threads."""

from itertools import product

import numpy as np

from ...support.arrays import Floats, Ints, Keys
from ...support.threads import each, thread_count
from ...terms.polynomial.digits import narrow, precision, widen
from ...terms.polynomial.domain import Domain
from ...terms.polynomial.terms import Terms
from ..rows import Rows
from . import sorting as kernels
from .adding import add_to
from .floats import sum_floats
from .layout import KernelLayout, layout_of
from .paired import sum_paired

# Below this many rows to sum, or terms to expand, starting threads costs more than it saves.
_THREADED_ROWS, _THREADED_TERMS = 20_000, 50
# With up to this many sums, reading the rows is much of the work. Threads then take bands of the
# rows, and not subsets, for which each thread would read them all.
_BANDED_SUMS, _BANDS = 2**15, 8


def row_keys(rows: Rows, seed: int) -> Keys:
    """`Rows.keys`, compiled."""
    keys = np.empty(len(rows), dtype=np.uint64)

    def run(slab: slice) -> None:
        keys[slab] = seed if rows.groups is None else rows.groups[slab] ^ np.uint64(seed)
        for column in (*rows.x, rows.y):
            kernels.hash_column(keys[slab], _frozen(column[slab]))

    each(run, _runs(len(rows), _threads_for(rows)))
    return keys


def keys_of_subsets(subsets: Ints, n_subsets: int) -> Keys:
    """Keys that send each row to the given subset."""
    return ((2 * subsets + 1) * 2**31 // n_subsets).astype(np.uint64)


def sum_subsets(
    rows: Rows, keys: Keys, n_subsets: int, terms: Terms, domain: Domain, paired: bool
) -> Floats:
    """Each subset's Gram matrix, (n_subsets, 2 if paired else 1, n_terms + 1, n_terms + 1)."""
    layout = layout_of(terms)
    # The kernels need weights of at most 1. A power of two scales them exactly.
    exponent = 0 if rows.weights is None else int(np.frexp(rows.weights.max())[1])
    weights = np.empty(0) if rows.weights is None else np.ldexp(rows.weights, -exponent)
    columns = _frozen(rows.x), _frozen(rows.y), _frozen(weights)
    program = layout.steps, layout.n_left, layout.rectangles
    maps, kernel = _maps(domain), sum_paired if paired else sum_floats

    # The bands depend on the rows alone, and a band's subset belongs to one thread. So the number
    # of threads changes no bit of the result.
    n_slices = -(-len(rows) // kernels.SLICE)
    banded = paired and n_slices >= _BANDS and n_subsets * layout.n_sums <= _BANDED_SUMS
    bands = _runs(n_slices, _BANDS if banded else 1)
    shares = _runs(n_subsets, -(-_threads_for(rows) // len(bands)))
    sums = np.zeros((len(bands), n_subsets, 1 + paired, layout.n_sums))

    def add_up(task: tuple[int, slice]) -> None:
        (band, share), order = task, np.empty(len(rows), dtype=np.uint16)
        # The other bands' slices are left empty.
        starts = np.zeros((n_slices, n_subsets + 1), dtype=np.int64)
        kernels.sort_into_subsets(keys, bands[band].start, bands[band].stop, order, starts)
        kernel(columns, (order, starts), np.arange(n_subsets)[share], maps, program, sums[band])

    each(add_up, list(product(range(len(bands)), shares)))
    for band in sums[1:]:
        add_to(sums[0].swapaxes(0, 1), band.swapaxes(0, 1))
    grams = np.empty((n_subsets, 1 + paired, len(terms) + 1, len(terms) + 1))

    def expand(subset: int) -> None:
        _expand(np.ldexp(sums[0, subset], exponent), layout, grams[subset])

    each(expand, range(n_subsets), threaded=len(terms) >= _THREADED_TERMS)
    return grams


def _threads_for(rows: Rows) -> int:
    return thread_count() if len(rows) >= _THREADED_ROWS else 1


def _runs(n_items: int, most: int) -> list[slice]:
    """The items, cut into at most this many runs of nearly equal length."""
    n_runs = min(n_items, most)
    return [slice(n_items * k // n_runs, n_items * (k + 1) // n_runs) for k in range(n_runs)]


def _expand(sums: Floats, layout: KernelLayout, gram: Floats) -> None:
    if layout.halves is not None:
        left, right = ((half.kinds, half.starts, half.columns) for half in layout.halves)
        kernels.expand_shared(sums, layout.unfolding, layout.places, left, right, gram)
        return
    for first, end, width, place in layout.rectangles:
        stripe = sums[:, place : place + (end - first) * width].reshape(len(sums), -1, width)
        gram[:, first:end, :width] = stripe
        gram[:, :width, first:end] = stripe.transpose(0, 2, 1)


def _maps(domain: Domain) -> Floats:
    with precision(128):
        inverse = 1 / widen(domain.half)
        high = narrow(inverse)
        return np.column_stack([domain.centre, high, narrow(inverse - widen(high))])


def _frozen(values: Floats) -> Floats:
    """A contiguous, read-only view: numba would compile again for each other kind of array."""
    view = np.ascontiguousarray(values).view()
    view.flags.writeable = False
    return view
