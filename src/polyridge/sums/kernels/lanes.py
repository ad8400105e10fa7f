"""Eight float64 values that numba treats as one number.

The kernels are written on `Lanes`, so they are vectorised by construction and not at the
compiler's discretion. LLVM splits a value over as many registers as the processor needs: one with
AVX-512, two with AVX2, four with NEON. No operation here may be reordered or fused, which would
erase the rounding errors that the kernels recover.
"""

import operator
from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 8
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)


def _processor_features() -> str:
    if config.CPU_FEATURES is not None:
        return str(config.CPU_FEATURES)
    try:
        return str(binding.get_host_cpu_features().flatten())
    except RuntimeError:  # LLVM cannot tell them on every platform.
        return ""


# Whether all lanes fit one register. numba keeps compiled code apart for each set of features.
ONE_REGISTER = "+avx512f" in _processor_features()


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    return builder.bitcast(builder.gep(array.data, [arguments[1]]), _VECTOR.as_pointer())


@intrinsic
def load(typing: Any, array: Any, place: Any) -> Any:
    """The lanes that start at `place` in a contiguous array, counted as if it were flat."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _lanes(array, types.intp), build


@intrinsic
def store(typing: Any, array: Any, place: Any, value: Any) -> Any:
    """The reverse of `load`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)
        return context.get_dummy_value()

    return types.none(array, types.intp, _lanes), build


@intrinsic
def spread(typing: Any, value: Any) -> Any:
    """One number in every lane."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = ir.Constant(_VECTOR, ir.Undefined)
        for lane in range(WIDTH):
            vector = builder.insert_element(vector, arguments[0], ir.IntType(32)(lane))
        return vector

    return _lanes(types.float64), build


@intrinsic
def fma(typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a·b + c, rounded once."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        function = builder.module.declare_intrinsic(f"llvm.fma.v{WIDTH}f64", fnty=kind)
        return builder.call(function, arguments)

    return _lanes(_lanes, _lanes, _lanes), build


@intrinsic
def halve(typing: Any, a: Any, b: Any) -> Any:
    """Add neighbouring lanes: a's sums fill the first half of the result, and b's the second."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        places = ir.VectorType(ir.IntType(32), WIDTH)
        even, odd = (ir.Constant(places, list(range(first, 2 * WIDTH, 2))) for first in (0, 1))
        return builder.fadd(*(builder.shuffle_vector(*arguments, part) for part in (even, odd)))

    return _lanes(_lanes, _lanes), build


def _define(operation: Any, instruction: str, n_operands: int = 2) -> None:
    """Make an operator one instruction. An overload would have to be compiled, as a function."""

    def of_one(a: Any) -> Any:
        return _lanes if a == _lanes else None

    def of_two(a: Any, b: Any) -> Any:
        return _lanes if a == b == _lanes else None

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments)

    type_callable(operation)(lambda context: of_one if n_operands == 1 else of_two)
    lower_builtin(operation, *[_LanesType] * n_operands)(build)


# Unlike 0 − a, this costs nothing: it becomes part of the instruction that uses it.
_define(operator.neg, "fneg", 1)
_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
