"""What every kind of factor offers: a few functions of one variable, and how they extrapolate."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np

from ..settings import Extrapolation
from ..support.arrays import Floats
from .tree import Node

# How a polynomial is written: in powers of x, of x less a round number, or of x mapped to about
# [−1, 1]; in Newton's form; or as it is. The earlier read better, and the later lose fewer digits.
Form = Literal["raw", "centred", "scaled", "newton", "chebyshev"]
# A sum this much smaller than its parts is what a few dozen roundings have left of 0.
ROUNDING = 16 * float(np.finfo(float).eps)

_TANGENTS: dict[Extrapolation, float | None] = {
    "linear": 1.0,
    "error": 1.0,
    "constant": 0.0,
    "continue": None,
}


class Written(NamedTuple):
    """Function j is table[j, 0] + Σ table[j, 1 + i] · (the product of monomials[i])."""

    monomials: Sequence[tuple[Node, ...]]
    table: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class Factor(ABC):
    """Functions of the encoded variable at the place `variable`.

    lower, upper: the variable's training range.
    tangent: beyond that range, each function goes on from its end with this share of its slope
    there. With None, its own formula holds everywhere.
    """

    kind: ClassVar[str]

    variable: int
    lower: float
    upper: float
    tangent: float | None = None

    @property
    @abstractmethod
    def size(self) -> int:
        """The number of functions."""

    @property
    @abstractmethod
    def order(self) -> int:
        """A degree at which polynomials match the functions, to rounding, between two `cuts`."""

    @abstractmethod
    def values(self, x: Floats) -> Floats:
        """Each function by its own formula, (size, n_rows)."""

    @abstractmethod
    def slopes(self, x: Floats) -> Floats:
        """The derivatives of `values`. At a kink they are those of the lower side."""

    @abstractmethod
    def written(self, x: Node, form: Form) -> Written:
        """`values` as expressions in x. Exports, equations and coefficients all come from this."""

    @abstractmethod
    def is_well_formed(self) -> bool:
        """Whether fields that came from a file agree with each other."""

    def cuts(self, start: float, end: float) -> Floats:
        """The places between `start` and `end` at which one polynomial gives way to another."""
        return np.empty(0)

    def nearest(self, x: Floats) -> Floats:
        """Where the formula is evaluated for these values."""
        return x if self.tangent is None else x.clip(self.lower, self.upper)

    def extrapolating(self, extrapolation: Extrapolation) -> Self:
        return replace(self, tangent=_TANGENTS[extrapolation])

    def state(self) -> dict[str, Any]:
        """The factor as plain values, which `from_state` takes without the kind."""
        found = {field.name: getattr(self, field.name) for field in fields(self)}
        return {"kind": self.kind} | {name: np.asarray(own).tolist() for name, own in found.items()}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        given: dict[str, Any] = {
            name: np.array(own) if isinstance(own, list) else own for name, own in state.items()
        }
        return cls(**given)


def between(places: Floats, start: float, end: float) -> Floats:
    return places[(start < places) & (places < end)]
