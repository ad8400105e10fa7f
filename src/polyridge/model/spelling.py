"""Spell a plain input as a person would, and as Python can evaluate with numpy's functions."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

from ..features.encoder import Encoder
from ..terms import tree


@dataclass
class Speller:
    """Spells expressions in an encoder's variables.

    name, level: how a column's name is written, and the mark of one of its levels.
    letters: expressions that are called by a letter.
    """

    encoder: Encoder
    name: Callable[[str], str] = str
    level: Callable[[str, str], str] = lambda name, level: f"{name}={level or '(blank)'}"
    letters: dict[tree.Node, str] = field(default_factory=dict)

    def __call__(self, node: tree.Node) -> str:
        match node:
            case _ if node in self.letters:
                return self.letters[node]
            case tree.Number(value):
                return "pi" if value == math.pi else number(value)
            case tree.Argument(at):
                feature = self.encoder.features[self.encoder.owners[at]]
                name = self.name(feature.name)
                return feature.transform.label(name) if feature.transform else name
            case tree.Variable():
                return self(node.value)
            case tree.Sum((first, tree.Number(shift))):
                return f"{self(first)}{'+' * (shift > 0)}{number(shift)}"
            case tree.Product(parts):
                return "*".join(map(self.factor, parts))
            case tree.Operation(left, "T", right):
                return f"T{self(left)}({self(right)})"
            case tree.Operation(left, sign, right):
                above = self(left) if isinstance(left, tree.Product) else self.factor(left)
                return above + sign + self(right)
            case tree.Call(function, of):
                return f"{function}({self(of)})"
            case tree.Nearest(x, tree.Number() as lower, None):
                return f"max({self(lower)}, {self(x)})"
            case tree.Mark(selector, code):
                return self._mark(selector, code)
        raise AssertionError(f"no factor writes {node}")

    def factor(self, node: tree.Node) -> str:
        """The node, in brackets unless it can be multiplied or raised to a power as it is."""
        text = self(node)
        while isinstance(node, tree.Variable) and node not in self.letters:
            node = node.value
        divides = isinstance(node, tree.Operation) and node.sign != "T"
        loose = divides or isinstance(node, tree.Sum) or text.startswith("1/")
        return f"({text})" if loose and node not in self.letters else text

    def _mark(self, selector: tree.Node, code: int) -> str:
        match selector:
            case tree.Argument(at):
                feature = self.encoder.features[self.encoder.owners[at]]
                name = self.name(feature.name)
                return (
                    self.level(name, feature.levels[code]) if feature.levels else f"blank({name})"
                )
            case tree.Compared(x, sign, bound):
                return f"({self(x)}{sign}{self(bound)})"
            case tree.Stretch(x, breaks):
                tests = [f"({self(x)}>{number(own)})" for own in breaks[max(code - 1, 0) : code]]
                tests += [f"({self(x)}<={number(own)})" for own in breaks[code : code + 1]]
                return "*".join(tests) or "1"
        return f"({self(selector)}=={code})"


def evaluable(name: str) -> str:
    """An input's name, with Python's sign for the power in a logistic curve."""
    return name.replace(")^", ")**") if name.startswith("1/(1+(") else name


def number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")
