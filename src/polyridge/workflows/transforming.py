"""Choose a model under `--transform auto`."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..features.encoder import Encoder
from ..features.transforms import restored
from ..model.scores import held_out_score
from ..search.by_degree.folds.validation import HeldOut
from ..search.transform_search import Transforms, TransformSearch
from ..settings import Settings
from ..sums.rows import Rows, join
from ..sums.training_data import TrainingData
from ..support.arrays import Floats
from ..validation.nested import OuterFold, on_scale_of, outer_folds
from .attempt import Attempt, Attempter, untransformed

# The transformed fit must cut the whole search's squared error to this share, since a few hundred
# held-out rows measure that only to about a tenth. What the quick fit gained raises the bar, up to
# a share that shows clear harm.
_WORTH_TRANSFORMING, _HARMFUL = 0.88, 1.08
# The two are compared on this many folds, each by the others, for the stated error.
_N_FOLDS = 5


def with_chosen_transforms(
    attempt: Attempter, data: TrainingData, encoder: Encoder, settings: Settings
) -> Attempt:
    search = search_for(data, encoder, settings)
    chosen, without, with_them = search.trial(data.sample, thorough=True)

    def attempt_with(own: Transforms, by: TransformSearch, share: float) -> Attempt:
        folds = partial(_folds_with_own_transforms, by, own, encoder)
        rows = _applied(own, data) if own else data
        return attempt(rows, with_transforms(encoder, own), folds, share)

    # A quick fit speaks for the whole search only where that is a curve through independent rows.
    if len(encoder.inputs) == 1 and data.sample.groups is None and not settings.forward:
        return attempt_with(chosen, search, 1)
    several = len(encoder.inputs) > 1
    spread = search.with_spread_middles(chosen, data.sample) if several else chosen
    share = 1 / (1 + bool(chosen) + (spread != chosen))
    best = attempt(data, encoder, outer_folds, share)
    gain = float(np.clip(without / (with_them or 1e-300), 1, 2)) ** 2 if chosen else 1
    bar = min(_WORTH_TRANSFORMING * gain, _HARMFUL)
    if chosen:
        best = _better(best, attempt_with(chosen, search, share), bar)
    if spread != chosen:
        # Once there are transforms, a few more make the equation little harder to read.
        bar = bar if best.encoder is encoder else 1
        spreading = replace(search, spreads_middles=True)
        best = _better(best, attempt_with(spread, spreading, share), bar)
    return best


def search_for(data: TrainingData, encoder: Encoder, settings: Settings) -> TransformSearch:
    edges = Rows(data.edges.x, data.edges.y)
    if settings.through and len(edges.x) == 1 and not settings.transforms:
        x, y = np.array(settings.through).T
        edges = join([edges, Rows(x[None], y)])
    free, free_target = untransformed(data, encoder)
    given = encoder.target_transform
    return TransformSearch(
        data.shape, edges, tuple(free), free_target, given, not settings.intercept
    )


def _applied(chosen: Transforms, data: TrainingData) -> TrainingData:
    return replace(data.adjusted(chosen), target_transform=chosen.target or data.target_transform)


def with_transforms(encoder: Encoder, chosen: Transforms) -> Encoder:
    features = list(encoder.features)
    for at, transform in chosen.inputs.items():
        place = encoder.owners[at]
        features[place] = replace(features[place], transform=transform)
    target = chosen.target or encoder.target_transform
    return replace(encoder, features=tuple(features), target_transform=target)


def _folds_with_own_transforms(
    search: TransformSearch,
    chosen: Transforms,
    encoder: Encoder,
    data: TrainingData,
    settings: Settings,
    n_folds: int,
) -> list[OuterFold]:
    """Each fold chooses again. A long table's choice saw too few of its rows to flatter it."""
    folds = outer_folds(data, settings, n_folds)
    if data.held is None:
        return folds
    for place, fold in enumerate(folds):
        train, test = (chosen.undone(rows, search.edges) for rows in (fold.train.sample, fold.test))
        if (own := search.choose(train)) != chosen:
            plain = replace(fold.train, gathered=train, target_transform=search.given_target)
            changes = {"train": _applied(own, plain), "encoder": with_transforms(encoder, own)}
            folds[place] = replace(fold, test=own(test), **changes)  # type: ignore[arg-type]
    return folds


def _better(plain: Attempt, changed: Attempt, bar: float) -> Attempt:
    """The attempt of less error, whose nested score allows for this last choice too."""
    both = plain, changed
    held = [each.choice.nested or each.choice.cv for each in both]
    before, after = (held_out_score(each.data, own) for each, own in zip(both, held, strict=True))
    if before is None or after is None:
        return changed if before is None and after is not None else plain
    best = changed if after.rmse**2 < bar * before.rmse**2 else plain
    nested = [each.choice.nested for each in both]
    same_rows = plain.data.held is not None and plain.data.n_rows == changed.data.n_rows
    if not (same_rows and nested[0] and nested[1] and plain.data.n_rows == plain.every_row.n_rows):
        return best
    first, second = (
        restored(each.data.target_transform, own.predictions)
        for each, own in ((plain, nested[0]), (changed, nested[1]))
    )
    predictions = _cross_fitted(plain.data, first, second, bar)
    if predictions is None or np.array_equal(
        predictions, second if best is changed else first, equal_nan=True
    ):
        return best
    return replace(
        best, choice=replace(best.choice, nested=HeldOut(on_scale_of(best.data, predictions)))
    )


@np.errstate(over="ignore", invalid="ignore")
def _cross_fitted(data: TrainingData, first: Floats, second: Floats, bar: float) -> Floats | None:
    """Each fold's predictions from whichever set does better on the other folds."""
    rows, folds = data.sample, data.units % _N_FOLDS
    y, unit = restored(data.target_transform, rows.y), data.target_spread[1]
    gains = bar * np.square((first - y) / unit) - np.square((second - y) / unit)
    if np.isnan(gains).any():
        return None
    by_fold = np.bincount(folds, gains * rows.weights_or_ones())
    return np.where((by_fold.sum() - by_fold > 0)[folds], second, first)
