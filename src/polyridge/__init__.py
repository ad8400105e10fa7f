"""Polynomial regression that does not overfit: one call chooses the model and states its error."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import DataError, FitWarning
from .legacy import modules as _old_modules

if TYPE_CHECKING:
    from .api.fit import fit, fit_each, load
    from .api.model import Model
    from .api.model_set import ModelSet
    from .estimator import PolynomialRidge as PolynomialRidge

__version__ = "0.2.0"
# PolynomialRidge is public too, but a star import must work without scikit-learn.
__all__ = ["DataError", "FitWarning", "Model", "ModelSet", "fit", "fit_each", "load"]

# Loaded on first use, so that `polyridge --help` imports neither NumPy nor scikit-learn.
_HOMES = {
    **dict.fromkeys(("fit", "fit_each", "load"), "api.fit"),
    "Model": "api.model",
    "ModelSet": "api.model_set",
    "PolynomialRidge": "estimator",
}

_old_modules.install()


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
