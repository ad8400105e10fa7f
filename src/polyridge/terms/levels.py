"""Functions of a category, whose levels come as codes."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from ..settings import Extrapolation
from ..support.arrays import Floats
from .factor import Factor, Form, Written
from .tree import Mark, Node


@dataclass(frozen=True, eq=False, kw_only=True)
class Levels(Factor):
    """Function j is table[j, code], for the codes from 0 to `upper`.

    A text feature's last code is for any level never seen. A blank's mark has the codes 0 and 1.
    """

    kind: ClassVar[str] = "levels"

    table: Floats

    @classmethod
    def of(cls, variable: int, table: Floats) -> Self:
        return cls(variable=variable, lower=0.0, upper=table.shape[1] - 1.0, table=table)

    @property
    def size(self) -> int:
        return len(self.table)

    @property
    def order(self) -> int:
        return 0

    def values(self, x: Floats) -> Floats:
        return self.table.take(np.nan_to_num(x).astype(np.int64), axis=1, mode="clip")

    def slopes(self, x: Floats) -> Floats:
        return np.zeros((self.size, len(x)))

    def written(self, x: Node, form: Form) -> Written:
        return in_marks(self.table, x)

    def extrapolating(self, extrapolation: Extrapolation) -> Self:
        return self

    def is_well_formed(self) -> bool:
        return self.table.shape[1:] == (self.upper + 1,) and self.tangent is None

    def state(self) -> dict[str, Any]:
        """Most functions single out one level, so each is a usual value and its exceptions."""
        functions = []
        for row in self.table:
            usual = np.sort(row)[len(row) // 2]
            codes = np.flatnonzero(row != usual)
            functions.append([float(usual), codes.tolist(), row[codes].tolist()])
        about = {"kind": self.kind, "variable": self.variable, "codes": self.table.shape[1]}
        return about | {"functions": functions}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        table = np.empty((len(state["functions"]), state["codes"]))
        for row, (usual, codes, values) in zip(table, state["functions"], strict=True):
            row[:], row[codes] = usual, values
        return cls.of(state["variable"], table)


def in_marks(table: Floats, selector: Node) -> Written:
    """Functions of a code, as their values at one code and a step for each of the others.

    That code is the first, unless the functions are indicators and would not stay so.
    """
    usual = int(np.argmin(table[:, :-1].any(axis=0))) if np.isin(table[:, :-1], (0, 1)).all() else 0
    steps = table - table[:, [usual]]
    codes = np.flatnonzero(steps.any(axis=0)).tolist()
    marks = [(Mark(selector, code),) for code in codes]
    return Written(marks, np.column_stack([table[:, usual], steps[:, codes]]))
