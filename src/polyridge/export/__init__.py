"""A model as text: the printed equation, and source code that predicts.

An export takes three steps. `nesting` builds one expression from the model, `checking` evaluates
it and compares it with the model, and a language's module prints it.
"""

from importlib import import_module

from ..errors import DataError
from ..model.fit_result import FitResult
from ..support.checks import one_of
from .subject import Subject

# Each has a module of its name, loaded on use: every fit imports this package for its equation.
LANGUAGES = ("python", "c", "excel", "sql", "latex")
# These give a function, and the others an expression.
_FUNCTIONS = ("python", "c")


def export(
    result: FitResult,
    to: str,
    name: str | None = None,
    float32: bool = False,
    inverse: bool = False,
    lookup: float | None = None,
    scale: float | None = None,
) -> str:
    """Source text that gives the model's predictions, or a DataError if it would not."""
    language = one_of("The language to export to", to, LANGUAGES)
    options: dict[str, object] = {}
    if name is not None:
        if language not in _FUNCTIONS:
            raise DataError(
                f"The {language} export is one expression, so it has no function to name. "
                "Export without --name, or to python or c."
            )
        if not isinstance(name, str):
            raise DataError(f"--name must be text, not {name!r}.")
        options["name"] = name
    if float32:
        if language != "c":
            raise DataError(
                f"The {language} export has only one precision. Export without --float32, or to c."
            )
        options["float32"] = True
    text: str = import_module(f".{language}", __name__).write(Subject.of(result), **options)
    return text
