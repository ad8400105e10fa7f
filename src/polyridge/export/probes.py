"""The rows on which an equation or an export is compared with the model."""

import numpy as np

from ..features.columns import Labels, Values
from ..model.fit_result import FitResult

# Rows outside the range go this many half-widths past an end, at most.
_REACH = 1.0


def probes(result: FitResult, n_rows: int, outside: bool = False) -> list[Values]:
    """A column for each feature, the same at every call.

    Numbers crowd towards the ends of their range, where errors peak, and some lie on the ends.
    With `outside`, many lie past an end, and some texts are a level never seen.
    """
    random, domain = np.random.default_rng(0), result.predictor.curve.series.basis.domain
    columns: list[Values] = []
    place = 0
    for feature in result.features:
        if feature.kind == "text":
            unseen = max(feature.levels, key=len) + "?"
            levels = (*feature.levels, unseen) if outside else feature.levels
            codes = random.permutation(n_rows) % len(levels)
            columns.append(Labels(codes.astype(np.int32), levels))
        else:
            u = 1.01 * np.cos(random.uniform(0, np.pi, n_rows))
            centre, half = domain.centre[place], domain.half[place]
            x = np.clip(centre + half * u, domain.lower[place], domain.upper[place])
            if outside:
                far = centre + half * np.sign(u) * (1 + random.uniform(0, _REACH, n_rows))
                x = np.where(random.random(n_rows) < 0.5, far, x)
            columns.append(x)
        place += len(feature.inputs)
    return columns
