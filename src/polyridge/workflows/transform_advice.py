"""Say when `--transform auto` would help."""

from collections.abc import Iterator

import numpy as np

from ..model.fit_result import FitResult
from ..settings import Settings
from ..sums.training_data import TrainingData
from ..support.text import joined_with_and
from ..validation.residuals import ROUNDING
from .attempt import untransformed

# A default fit speaks up if a quick fit with transforms has this share of its error.
_WORTH_SAYING = 0.8
# It looks only if a median lies within this share of its range from an end, or if one input
# took at least this degree to reach this R², as a root or a logarithm does.
_SKEWED, _HIGH_DEGREE, _PRECISE = 0.2, 7, 0.9995
_MOST_NAMED = 3


def transform_advice(result: FitResult, data: TrainingData, settings: Settings) -> Iterator[str]:
    encoder, score = result.predictor.encoder, result.cv
    asked = settings.auto_transform or settings.transforms or settings.fixed or settings.shaped
    # A quick fit leaves out single rows, so its error is not to be compared with these.
    unlike = settings.forward or result.groups is not None or not settings.intercept
    if asked or unlike or score is None or score.rmse <= ROUNDING * result.y_deviation:
        return
    if not _looks_bent(result, data):
        return
    from .transforming import search_for, with_transforms

    chosen, plain, error = search_for(data, encoder, settings).trial(data.sample, thorough=False)
    if chosen and error < _WORTH_SAYING * min(plain, score.rmse):
        extended = with_transforms(encoder, chosen)
        names = [extended.inputs[at] for at in chosen.inputs]
        names = names if len(names) <= _MOST_NAMED else [f"transforms of {len(names)} features"]
        names += [chosen.target.label(encoder.target)] if chosen.target else []
        yield (
            f"Using {joined_with_and(names)} would cut the held-out error from {score.rmse:.3g} to "
            f"about {error:.2g}, by a quick trial: add --transform auto."
        )


def _looks_bent(result: FitResult, data: TrainingData) -> bool:
    assert result.typical is not None and result.cv is not None
    y, (inputs, target) = np.sort(data.sample.y), untransformed(data, result.predictor.encoder)
    # `np.median` imports `numpy.ma`, which a small fit is spared.
    medians = np.append(result.typical[1], y[(len(y) - 1) // 2] / 2 + y[len(y) // 2] / 2)
    free = [*inputs, *[-1] * target]
    off_centre = np.abs(data.domain.mapped(medians[:, None])[free]) > 1 - 2 * _SKEWED
    precise = result.degree >= _HIGH_DEGREE and (result.cv.r2 or 0) > _PRECISE
    return bool(off_centre.any() or (precise and len(result.inputs) == 1))
