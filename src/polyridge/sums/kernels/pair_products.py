"""Change the basis of Gram matrices in double-double."""

import numpy as np

from ...support.arrays import Floats, Numbers
from ...support.compiling import kernel
from ...terms.polynomial.digits import narrow
from .lanes import WIDTH, fma, load, spread, store
from .sorting import add_exactly


def changed_pairs(change: Numbers, subsets: Floats) -> Floats:
    """change·subset·change' for each subset, (n_subsets, 2, r, r).

    change is (r, n) and many-digit, at the current precision. subsets is (n_subsets, 2, n, n).
    """
    n_rows, size = change.shape
    result = np.zeros((len(subsets), 2, size, -(-size // WIDTH) * WIDTH))
    result[..., :size] = subsets
    high = narrow(change)
    pair = np.ascontiguousarray([high, narrow(change - high)])
    for _ in range(2):
        product = np.empty((len(subsets), 2, n_rows, result.shape[3]))
        _multiply_pairs(pair, result, product)
        result = np.zeros_like(result)
        result[..., :n_rows] = product[..., :size].swapaxes(2, 3)
    return result[:, :, :n_rows, :n_rows]


@kernel
def _multiply_pairs(left: Floats, rights: Floats, products: Floats) -> None:
    n_rows, size, width = left.shape[1], left.shape[2], rights.shape[3]
    zero = spread(0.0)
    for subset in range(len(rights)):
        for i in range(n_rows):
            for first in range(0, width, WIDTH):
                high = low = zero
                for k in range(size):
                    at = (2 * subset * size + k) * width + first
                    a, b = spread(left[0, i, k]), load(rights, at)
                    error = fma(a, load(rights, at + size * width), fma(a, b, -(a * b)))
                    high, lost = add_exactly(high, a * b)
                    low = low + (lost + fma(spread(left[1, i, k]), b, error))
                high, low = add_exactly(high, low)
                to = (2 * subset * n_rows + i) * width + first
                store(products, to, high)
                store(products, to + n_rows * width, low)
