"""A model as text: the printed equation, and source code that predicts.

An export takes three steps. `nesting` builds one expression from the model, `checking` evaluates
it and compares it with the model, and a language's module prints it.
"""

from importlib import import_module

from ..model.fit_result import FitResult
from ..support.checks import one_of

# Each has a module of its name, loaded on use: every fit imports this package for its equation.
LANGUAGES = ("python", "c", "excel", "sql", "latex")


def export(result: FitResult, to: str) -> str:
    """Source text that gives the model's predictions, or a DataError if it would not."""
    language = one_of("The language to export to", to, LANGUAGES)
    text: str = import_module(f".{language}", __name__).write(result)
    return text
