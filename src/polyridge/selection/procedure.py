"""Hand the rows to the way of choosing that the settings call for."""

from collections.abc import Callable

from ..features.encoder import Encoder
from ..moments.training_data import TrainingData
from ..settings import Settings
from .by_degree import choose_degree
from .choice import Advance, Choice
from .heavy_rows import with_capped_weights
from .nested import OuterFold

# Given the data and a number of folds, the outer folds.
FoldMaker = Callable[[TrainingData, Settings, int], list[OuterFold]]

_OUTER_FOLDS = 10
# A procedure that costs more than a search over degrees is repeated this many times.
_FEWER_FOLDS = 5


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

        return choose_shape(data, make_folds(data, settings, _FEWER_FOLDS), settings, encoder)
    folds = make_folds(data, settings, _OUTER_FOLDS) if settings.nested else []
    return choose_degree(data, folds, settings, uncapped)
