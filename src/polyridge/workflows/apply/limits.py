"""The limits of decision, detection and quantification, for a model or for each of a set."""

from typing import Any

from ...errors import DataError
from ...model.analysis.detection import Risks, detection_limits
from ...model.analysis.inverse import turning_remark
from ...model.fit_result import FitResult
from ...model.model_set import Key, ResultSet
from ...support.checks import number, whole_number
from ..sets.common_warnings import said_once, titled

Limits = dict[str, float | None]


def risks_of(alpha: Any, beta: Any, k: Any, replicates: Any) -> Risks:
    """The user's values, checked."""
    alpha, beta, k = number("--alpha", alpha), number("--beta", beta), number("--k", k)
    if not (0 < alpha < 0.5 and 0 < beta <= 0.5):
        raise DataError(
            f"--alpha and --beta are risks between 0 and 0.5, such as 0.05, not {alpha:g} and "
            f"{beta:g}."
        )
    if k <= 0:
        raise DataError(f"--k must be above 0, such as 3, not {k:g}.")
    return Risks(alpha, beta, k, whole_number("--replicates", replicates, 1, 10**9))


def limits_of(result: FitResult, risks: Risks) -> tuple[Limits, list[str]]:
    """The limits, and what a user should be told."""
    found, said = detection_limits(result.predictor, result.stated_noise, risks)
    return found, [*said, *filter(None, [turning_remark(result)])]


def limits_of_each(models: ResultSet, risks: Risks) -> tuple[dict[Key, Limits], list[str]]:
    """A model whose standards support no limits has None for each, unless all are so."""
    found, said = {}, {}
    for key, result in models.models.items():
        try:
            found[key], said[key] = limits_of(result, risks)
        except DataError as error:
            found[key] = dict.fromkeys(("decision", "detection", "quantification"))
            said[key] = [str(error)]
    lines = said_once(said, titled(models.by, len(models.targets) > 1), len(found))
    if all(own["decision"] is None for own in found.values()):
        raise DataError(" ".join(lines))
    return found, lines
