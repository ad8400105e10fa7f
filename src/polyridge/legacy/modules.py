"""Answer for the modules that old pickles name and that no longer exist.

Their classes are stood in for by empty ones that keep the pickled fields. An old name that still
has a module of its own, such as `model.scores.Score`, must stay a class without slots.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

_GONE = {
    "polyridge.columns": ["Feature"],
    "polyridge.deferred": ["Deferred"],
    "polyridge.fitted": [],
    "polyridge.model.result": ["Result"],
    "polyridge.moments.chunk": ["Chunk"],
    "polyridge.moments.sample": ["Sample"],
    "polyridge.moments.tally": ["Plan", "Digest"],
    "polyridge.moments": [],
    "polyridge.moments.sums": ["Moments"],
    "polyridge.polynomial": [],
    "polyridge.polynomial.domain": ["Domain"],
    "polyridge.polynomial.series": ["Basis", "Series"],
    "polyridge.polynomial.terms": ["Shape", "Terms"],
    "polyridge.search.descent": ["Trace"],
}


class Released:
    """An object from an old pickle. Only its fields matter."""


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name in _GONE else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update({name: type(name, (Released,), {}) for name in _GONE[module.__name__]})
        if module.__name__ == "polyridge.fitted":
            vars(module).update(
                vars(import_module("polyridge.api.model")), __name__=module.__name__
            )


def install() -> None:
    sys.meta_path.append(_Finder())
