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
    *("columns", "deferred", "fitted", "model.result", "search.descent"),
    *("moments", "moments.chunk", "moments.sample", "moments.sums", "moments.tally"),
    *("polynomial", "polynomial.domain", "polynomial.series", "polynomial.terms"),
}


def _class_named(name: str) -> type:
    if not name[0].isupper():
        raise AttributeError(name)
    return import_module("polyridge.api.model").Model if name == "Model" else type(name, (), {})


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package, _, rest = name.partition(".")
        gone = package == "polyridge" and rest in _GONE
        return ModuleSpec(name, self, is_package=True) if gone else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = _class_named


def install() -> None:
    sys.meta_path.append(_Finder())
