"""Write a covariance factor as text. It can hold millions of numbers, so a large one is rounded."""

import base64
import zlib

import numpy as np

from ...support.arrays import Floats

# Up to this many terms a factor keeps every bit, in at most 1.3 MB.
_EXACT_TERMS = 500
# The step is at most this share of the curve's least standard deviation, σ/√rows, over √terms.
# That moves the width of a band by less than one part in a thousand.
_STEP_SHARE = 2.0**-9


def rounded(factor: Floats, n_rows: int) -> Floats:
    """The factor as a file will hold it."""
    step = _step(factor, n_rows)
    return factor if step is None else np.rint(factor / step) * step


def packed(factor: Floats, n_rows: int, lossless: bool) -> tuple[str, float | None]:
    """The lower triangle in Base64, and the step that it was rounded to, if any."""
    triangle = factor[np.tri(*factor.shape, dtype=np.bool_)]
    step = _step(factor, n_rows)
    if step is None or (lossless and not np.array_equal(rounded(factor, n_rows), factor)):
        return base64.b64encode(triangle.astype("<f8").tobytes()).decode(), None
    # With the sign in the lowest bit, the high bytes of small numbers are 0 and deflate away.
    multiples = np.rint(triangle / step).astype(np.int64)
    folded = ((multiples << 1) ^ (multiples >> 63)).astype("<i8")
    planes = folded.view(np.uint8).reshape(-1, 8).T.tobytes()
    return base64.b64encode(zlib.compress(planes, 1)).decode(), step


def unpacked(text: str, step: float | None, shape: tuple[int, int]) -> Floats:
    """The reverse of `packed`. Raises ValueError if the text does not fit the shape."""
    factor, lower = np.zeros(shape), np.tri(*shape, dtype=np.bool_)
    content, count = base64.b64decode(text, validate=True), int(lower.sum())
    if step is None:
        factor[lower] = np.frombuffer(content, "<f8").reshape(count)
        return factor
    try:
        planes = zlib.decompressobj().decompress(content, 8 * count + 1)
    except zlib.error as error:
        raise ValueError(error) from None
    folded = np.frombuffer(planes, np.uint8).reshape(8, count).T.copy().view("<i8")[:, 0]
    factor[lower] = ((folded >> 1) ^ -(folded & 1)) * step
    return factor


def _step(factor: Floats, n_rows: int) -> float | None:
    """A power of two, so that rounding again changes nothing. None keeps every bit."""
    step = 2.0 ** np.floor(np.log2(_STEP_SHARE / (max(n_rows, 1) * len(factor)) ** 0.5))
    fits = np.abs(factor).max(initial=0) < step * 2.0**60
    return float(step) if len(factor) > _EXACT_TERMS and fits else None
