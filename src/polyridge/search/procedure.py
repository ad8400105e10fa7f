"""Put together the procedure that a task calls for. Each automatic choice is a wrapper here."""

from functools import partial

from ..features.encoder import Encoder
from ..settings import Settings
from .by_degree.choose import choose_degree
from .by_degree.defaults import TERM_BUDGET
from .choice import Choice, Procedure
from .curves.choose import choose_curve
from .curves.options import has_choices
from .task import Task, is_curve


def choose(task: Task) -> Choice:
    """The whole procedure, from the rows to the winner."""
    procedure = _terms_for(task)
    if task.is_curve and has_choices(task):
        return choose_curve(task, procedure)
    if not task.is_curve:
        procedure = _around_a_table(procedure, task.settings)
    # A robust fit judges rows by a plain polynomial, which cannot take thousands of levels.
    if task.settings.robust and task.shape.count(1) <= TERM_BUDGET:
        from .robust import without_outliers

        procedure = partial(without_outliers, procedure)
    return procedure(task)


def _around_a_table(procedure: Procedure, settings: Settings) -> Procedure:
    if settings.chooses("transform"):
        from .learned.scales import with_scales

        procedure = partial(with_scales, procedure)
    if settings.chooses("groups") and not settings.forward:
        from .batches import in_batches

        procedure = partial(in_batches, procedure)
    if settings.chooses("robust") or (settings.robust and settings.automatic):
        from .learned.gross_rows import without_gross_rows

        procedure = partial(without_gross_rows, procedure)
    return procedure


def starts_from_sums(encoder: Encoder, settings: Settings) -> bool:
    """Whether a long table's first pass should sum a plain polynomial's terms."""
    return is_curve(encoder) or not (settings.automatic or settings.penalty == "adaptive")


def _terms_for(task: Task) -> Procedure:
    """The procedure that chooses the terms, once the scales and the rows are settled."""
    if task.settings.short:
        from .short.search import choose_short

        return choose_short
    if task.settings.shaped:
        from .shapes import choose_shape

        return choose_shape
    learns = task.settings.automatic or bool(task.settings.periods)
    if task.settings.penalty == "adaptive" or (learns and not task.is_curve):
        from .learned.search import choose_learned

        return choose_learned
    return choose_degree
