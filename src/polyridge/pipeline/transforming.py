"""Choose a model under `--transform auto`, or say when that flag would help."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..features.encoder import Encoder
from ..features.transforms import restored
from ..model.fit_result import FitResult
from ..moments.rows import Rows, join
from ..moments.training_data import TrainingData
from ..selection.choice import Choice
from ..selection.folds.validation import HeldOut
from ..selection.nested import OuterFold, on_scale_of, outer_folds
from ..selection.procedure import FoldMaker
from ..selection.scores import held_out_score
from ..selection.transform_search import Transforms, TransformSearch
from ..settings import Settings
from ..support.arrays import Floats
from ..support.text import joined_with_and
from .residuals import ROUNDING

# The transformed fit must cut the whole search's squared error to this share, since a few hundred
# held-out rows measure that only to about a tenth. What the quick fit gained raises the bar, up to
# a share that shows clear harm.
_WORTH_TRANSFORMING, _HARMFUL = 0.88, 1.08
# The two are compared on this many folds, each by the others, for the stated error.
_N_FOLDS = 5
# A default fit speaks up if a quick fit with transforms has this share of its error.
_WORTH_SAYING = 0.8
# It looks only if a median lies within this share of its range from an end, or if one input
# took at least this degree to reach this R², as a root or a logarithm does.
_SKEWED, _HIGH_DEGREE, _PRECISE = 0.2, 7, 0.9995
_MOST_NAMED = 3


@dataclass(frozen=True, eq=False)
class Attempt:
    """A choice, with its encoder and its rows: all of them, and those that a robust fit kept."""

    encoder: Encoder
    every_row: TrainingData
    data: TrainingData
    choice: Choice


# Given the rows, their encoder, what makes outer folds and the share of the work that this is.
Attempter = Callable[[TrainingData, Encoder, FoldMaker, float], Attempt]


def with_chosen_transforms(
    attempt: Attempter, data: TrainingData, encoder: Encoder, settings: Settings
) -> Attempt:
    search = _search(data, encoder, settings)
    chosen, without, with_them = search.trial(data.sample, thorough=True)

    def attempt_with(own: Transforms, by: TransformSearch, share: float) -> Attempt:
        folds = partial(_folds_with_own_transforms, by, own, encoder)
        return attempt(_applied(own, data) if own else data, _extended(encoder, own), folds, share)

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


def transform_advice(result: FitResult, data: TrainingData, settings: Settings) -> Iterator[str]:
    encoder, score = result.predictor.encoder, result.cv
    asked = settings.auto_transform or settings.transforms or settings.fixed or settings.shaped
    # A quick fit leaves out single rows, so its error is not to be compared with these.
    unlike = settings.forward or result.groups is not None or not settings.intercept
    if asked or unlike or score is None or score.rmse <= ROUNDING * result.y_deviation:
        return
    search = _search(data, encoder, settings)
    if not _looks_bent(result, data, search):
        return
    chosen, plain, error = search.trial(data.sample, thorough=False)
    if chosen and error < _WORTH_SAYING * min(plain, score.rmse):
        extended = _extended(encoder, chosen)
        names = [extended.inputs[at] for at in chosen.inputs]
        names = names if len(names) <= _MOST_NAMED else [f"transforms of {len(names)} features"]
        names += [chosen.target.label(encoder.target)] if chosen.target else []
        yield (
            f"Using {joined_with_and(names)} would cut the held-out error from {score.rmse:.3g} to "
            f"about {error:.2g}, by a quick trial: add --transform auto."
        )


def _looks_bent(result: FitResult, data: TrainingData, search: TransformSearch) -> bool:
    assert result.typical is not None and result.cv is not None
    medians = np.append(result.typical[1], np.median(data.sample.y))
    free = [*search.free_inputs, *[-1] * search.free_target]
    off_centre = np.abs(data.domain.mapped(medians[:, None])[free]) > 1 - 2 * _SKEWED
    precise = result.degree >= _HIGH_DEGREE and (result.cv.r2 or 0) > _PRECISE
    return bool(off_centre.any() or (precise and len(result.inputs) == 1))


def _search(data: TrainingData, encoder: Encoder, settings: Settings) -> TransformSearch:
    free = [
        at
        for feature, at in zip(encoder.features, encoder.firsts.tolist(), strict=True)
        if feature.kind == "number" and feature.transform is None
    ]
    edges = Rows(data.edges.x, data.edges.y)
    if settings.through and len(edges.x) == 1 and not settings.transforms:
        x, y = np.array(settings.through).T
        edges = join([edges, Rows(x[None], y)])
    # Weights say how the noise varies in the target's own units, so they rule out another scale.
    free_target = encoder.target_transform is None and not data.weighted
    given = encoder.target_transform
    return TransformSearch(
        data.shape, edges, tuple(free), free_target, given, not settings.intercept
    )


def _applied(chosen: Transforms, data: TrainingData) -> TrainingData:
    return replace(data.adjusted(chosen), target_transform=chosen.target or data.target_transform)


def _extended(encoder: Encoder, chosen: Transforms) -> Encoder:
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
            changes = {"train": _applied(own, plain), "encoder": _extended(encoder, own)}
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
