"""Hand the rows to the way of choosing that the settings call for."""

from collections.abc import Callable
from dataclasses import replace

from ..features.encoder import Encoder
from ..model.scores import held_out_score
from ..settings import Settings
from ..sums.training_data import TrainingData
from ..support.threads import single_blas
from ..validation.far_rows import noting_far_rows, sharing_far_rows
from ..validation.nested import OuterFold
from .by_degree.choose import choose_degree, nested_search
from .by_degree.degree_search import too_few_to_validate
from .choice import Advance, Choice
from .heavy_rows import with_capped_weights

# Given the data and a number of folds, the outer folds.
FoldMaker = Callable[[TrainingData, Settings, int], list[OuterFold]]

_OUTER_FOLDS = 10
# A procedure that costs more than a search over degrees is repeated this many times.
_FEWER_FOLDS = 5
# With fewer distinct rows, five folds cannot tell whether learned terms help.
_FEWEST_TO_LEARN = 24
# A held-out error below this share of the target's range is under the learner's noise floor.
_EXACT = 1e-6
# Up to this many rows, and above this held-out R², as in a simulation, ten folds are worth having.
_FEW_RUNS, _PRECISE_R2 = 250, 0.95
_CAPPED = (
    "The adaptive penalty cuts an enormous weight down to 100 times the other rows' total. To give "
    "it in full, use --penalty smooth."
)


def choose(
    data: TrainingData,
    settings: Settings,
    encoder: Encoder,
    make_folds: FoldMaker,
    advance: Advance,
) -> Choice:
    capped = with_capped_weights(data)
    data, uncapped = (data, None) if capped is None else (capped, data)
    if settings.shaped:
        from .shapes import choose_shape

        folds = make_folds(data, settings, _FEWER_FOLDS)
        return choose_shape(data, folds, settings, encoder, uncapped, advance)

    before: list[OuterFold] = []
    after: list[OuterFold] = []

    def outer(n_folds: int) -> list[OuterFold]:
        before[:] = make_folds(data, settings, n_folds)
        after[:] = map(sharing_far_rows, before)
        return list(after)

    if settings.max_terms is not None or _may_learn(data, settings, uncapped is not None):
        choice = _choose_terms(data, uncapped, settings, outer, advance)
    else:
        # A fifth of its rows hardly moves a long table's error, and fewer folds halve the work.
        ample = data.held is None and data.sample.groups is None
        folds = outer(_FEWER_FOLDS if ample else _OUTER_FOLDS) if settings.nested else []
        choice = choose_degree(data, folds, settings, uncapped)
    return noting_far_rows(choice, before, after)


def _choose_terms(
    data: TrainingData,
    uncapped: TrainingData | None,
    settings: Settings,
    outer: Callable[[int], list[OuterFold]],
    advance: Advance,
) -> Choice:
    """Search the degrees under `smooth`, which gives `by_degree`, and then choose single terms."""
    folds = [] if too_few_to_validate(data, settings) else outer(_FEWER_FOLDS)
    scored = folds if settings.nested and settings.max_terms is None else []
    plain = replace(settings, penalty="smooth")
    smooth = choose_degree(data, scored, plain, uncapped, only_from_sums=True)
    if settings.max_terms is not None:
        from .short.search import choose_few_terms

        with single_blas():
            return choose_few_terms(uncapped or data, folds, smooth, settings, advance)
    if not folds or _is_exact(smooth, settings):
        assert smooth.search is not None
        return replace(smooth, nested=smooth.nested or nested_search(smooth.search, scored, plain))
    from .learned.search import choose_adaptive

    if _learns_steeply(smooth, data):
        folds = outer(_OUTER_FOLDS)
    with single_blas():
        choice = choose_adaptive(data, folds, smooth, settings, advance)
    return choice if uncapped is None else replace(choice, notes=(*choice.notes, _CAPPED))


def _may_learn(data: TrainingData, settings: Settings, pinned: bool) -> bool:
    """A row that is `pinned` by an enormous weight needs the exact solver."""
    if settings.penalty == "adaptive":
        return True
    rereadable = data.held is not None or data.scanner is not None
    enough = len(data.shape.caps) > 1 and data.n_distinct >= _FEWEST_TO_LEARN
    return settings.may_learn_terms and rereadable and not pinned and enough


def _is_exact(smooth: Choice, settings: Settings) -> bool:
    error = None if smooth.cv is None else smooth.cv.error
    return settings.penalty != "adaptive" and error is not None and error < _EXACT**2


def _learns_steeply(smooth: Choice, data: TrainingData) -> bool:
    """Whether there are few rows with little noise, so that a fit without a fifth is far worse."""
    score = held_out_score(data, smooth.cv)
    return data.n_distinct <= _FEW_RUNS and score is not None and (score.r2 or 0) > _PRECISE_R2
