"""Run the kernels on a chunk's rows, on threads."""

import numpy as np

from ..polynomial.digits import narrow, precision, widen
from ..polynomial.domain import Domain
from ..polynomial.terms import Terms
from ..support.arrays import Floats, Ints, Keys
from ..support.threads import each, thread_count
from . import kernels
from .float_kernel import sum_floats
from .layout import KernelLayout, layout_of
from .paired_kernel import sum_paired
from .rows import Rows

# Below this many rows, starting threads costs more than it saves.
_THREADED_ROWS = 20_000


def row_keys(rows: Rows, seed: int) -> Keys:
    """`Rows.keys`, compiled."""
    keys = np.empty(len(rows), dtype=np.uint64)

    def run(slab: slice) -> None:
        keys[slab] = seed if rows.groups is None else rows.groups[slab] ^ np.uint64(seed)
        for column in (*rows.x, rows.y):
            kernels.hash_column(keys[slab], _frozen(column[slab]))

    each(run, _shares(len(rows), len(rows)))
    return keys


def keys_of_subsets(subsets: Ints, n_subsets: int) -> Keys:
    """Keys that send each row to the given subset."""
    return ((2 * subsets + 1) * 2**31 // n_subsets).astype(np.uint64)


def sum_subsets(
    rows: Rows, keys: Keys, n_subsets: int, terms: Terms, domain: Domain, paired: bool
) -> Floats:
    """Each subset's Gram matrix, (n_subsets, 2 if paired else 1, n_terms + 1, n_terms + 1)."""
    layout = layout_of(terms)
    order = np.empty(len(rows), dtype=np.uint16)
    starts = np.empty((-(-len(rows) // kernels.SLICE), n_subsets + 1), dtype=np.int64)
    slices = _shares(len(starts), len(rows))
    each(lambda slab: kernels.sort_into_subsets(keys, slab.start, slab.stop, order, starts), slices)

    # The kernels need weights of at most 1. A power of two scales them exactly.
    exponent = 0 if rows.weights is None else int(np.frexp(rows.weights.max())[1])
    weights = np.empty(0) if rows.weights is None else np.ldexp(rows.weights, -exponent)
    columns = _frozen(rows.x), _frozen(rows.y), _frozen(weights)
    program = layout.steps, layout.n_left, layout.rectangles
    maps = _maps(domain)
    sums = np.zeros((n_subsets, 1 + paired, layout.n_sums))
    grams = np.empty((n_subsets, 1 + paired, len(terms) + 1, len(terms) + 1))
    kernel = sum_paired if paired else sum_floats

    def run(share: slice) -> None:
        subsets = np.arange(n_subsets)[share]
        kernel(columns, (order, starts), subsets, maps, program, sums)
        for subset in subsets:
            _expand(np.ldexp(sums[subset], exponent), layout, grams[subset])

    # A subset belongs to one thread, so the number of threads changes no bit of the result.
    each(run, _shares(n_subsets, len(rows)))
    return grams


def _shares(n_items: int, n_rows: int) -> list[slice]:
    """The items, cut into a run for each thread."""
    n_threads = min(n_items, thread_count()) if n_rows >= _THREADED_ROWS else 1
    return [
        slice(n_items * k // n_threads, n_items * (k + 1) // n_threads) for k in range(n_threads)
    ]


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
