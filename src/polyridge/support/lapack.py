"""The LAPACK and BLAS routines that threads spend their time in. SciPy's wrappers hold the GIL."""

import ctypes
from functools import cache
from typing import Any

import numpy as np

from .arrays import Floats

# LAPACK inverts a triangle of up to this size. A larger one is twice as quick in halves.
_SMALL_BLOCK = 64
_ZERO, _ONE = np.zeros(1), np.ones(1)
_pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def cholesky(matrix: Floats) -> Floats | None:
    """The lower factor of a symmetric matrix, which may be overwritten. None if it has none."""
    lower, size, failed = np.asfortranarray(matrix.T), len(matrix), _status()
    _call("dpotrf", b"L", size, lower, max(size, 1), failed)
    if failed[0]:
        return None
    if size > 1:
        _call("dlaset", b"U", size - 1, size - 1, _ZERO, _ZERO, lower[:, 1:], size)
    return lower


def lower_inverse(lower: Floats) -> Floats:
    """A matrix in Fortran's order is overwritten."""
    _invert(inverse := np.asfortranarray(lower), max(len(lower), 1))
    return inverse


def _invert(block: Floats, step: int) -> None:
    """In its place, within a matrix whose columns are `step` long."""
    if len(block) <= _SMALL_BLOCK:
        return _call("dtrtri", b"L", b"N", len(block), block, step, _status())
    half = len(block) // 16 * 8
    first, corner, last = block[:half, :half], block[half:, :half], block[half:, half:]
    for side, sign, own in (b"R", _ONE, first), (b"L", -_ONE, last):
        _invert(own, step)
        _call("dtrmm", side, b"L", b"N", b"N", *corner.shape, sign, own, step, corner, step)


def lower_times(lower: Floats, matrix: Floats) -> Floats:
    """lower @ matrix, in half the operations. A matrix in Fortran's order is overwritten."""
    product, step = np.asfortranarray(matrix), max(len(lower), 1)
    flags = b"L", b"L", b"N", b"N"
    _call("dtrmm", *flags, *product.shape, _ONE, np.asfortranarray(lower), step, product, step)
    return product


def add_products(gram: Floats, rows: Floats) -> None:
    """Add rows @ rows.T to the first corner of a matrix in C's order, in its lower half alone."""
    (size, length), rows = rows.shape, np.ascontiguousarray(rows)
    _call("dsyrk", b"U", b"T", size, length, _ONE, rows, max(length, 1), _ONE, gram, len(gram))


def tridiagonalise(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """The two diagonals, and the factors of the reflectors that are left in the matrix."""
    size = len(matrix)
    diagonal, beside, factors, work = (np.empty(n) for n in (size, size - 1, size - 1, 16 * size))
    outputs = diagonal, beside, factors, work, len(work), _status()
    _call("dsytrd", b"L", size, matrix, size, *outputs)
    return diagonal, beside, factors


def reflected(matrix: Floats, factors: Floats, vectors: Floats, transposed: bool) -> Floats:
    """Q, or its transpose, times the columns of `vectors`. Q is as `tridiagonalise` left it."""
    product, (size, n_vectors) = np.array(vectors, order="F"), vectors.shape
    # With no room to spare, LAPACK skips the blocking that one vector would not repay.
    work = np.empty(64 * (n_vectors + 65) if n_vectors > 1 else 1)
    flags = b"L", b"L", b"T" if transposed else b"N"
    outputs = product, size, work, len(work), _status()
    _call("dormtr", *flags, size, n_vectors, matrix, size, factors, *outputs)
    return product


def _status() -> Any:
    return np.zeros(1, _integer())


@cache
def _integer() -> Any:
    """The C type of LAPACK's whole numbers. From 1.18 on, SciPy may be built with wide ones."""
    import scipy

    blas = scipy.show_config(mode="dicts")["Build Dependencies"]["blas"]
    return ctypes.c_int64 if blas.get("cython blas ilp64") else ctypes.c_int


def _call(name: str, *arguments: Any) -> None:
    """Fortran takes every argument by reference: letters, whole numbers and arrays by columns."""

    def reference(value: Any) -> Any:
        if isinstance(value, int):
            return ctypes.byref(_integer()(value))
        return value if isinstance(value, bytes) else value.ctypes.data

    _routine(name, len(arguments))(*map(reference, arguments))


@cache
def _routine(name: str, n_arguments: int) -> Any:
    from scipy import LowLevelCallable
    from scipy.linalg import cython_blas, cython_lapack

    library = cython_blas if name in ("dtrmm", "dsyrk") else cython_lapack
    found = LowLevelCallable.from_cython(library, name)
    address = _pointer_in(found.function, found.signature.encode())
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * n_arguments)(address)
