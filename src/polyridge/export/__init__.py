"""A model as text: the printed equation, and source code that predicts.

An export takes three steps. `nesting` builds one expression from the model, `checking` evaluates
it and compares it with the model, and a language's module prints it.
"""

from importlib import import_module

from ..errors import DataError
from ..model.fit_result import FitResult
from ..support.checks import one_of

# Each has a module of its name, loaded on use: every fit imports this package for its equation.
LANGUAGES = ("python", "c", "excel", "sql", "latex")


def export(result: FitResult, to: str, name: str | None = None, float32: bool = False) -> str:
    """Source text that gives the model's predictions, or a DataError if it would not."""
    language = one_of("The language to export to", to, LANGUAGES)
    if name is not None or float32:
        raise DataError("An export cannot take --name or --float32 yet.")
    text: str = import_module(f".{language}", __name__).write(result)
    return text
