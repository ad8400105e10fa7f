"""Bring the document of an older format version up to the current one."""

from typing import Any

import numpy as np

from ...errors import DataError
from ...features.columns import Feature
from ...features.encoder import Encoder
from ...features.indicators import Indicators
from ...terms.polynomial.curve import Curve
from ...terms.polynomial.domain import Domain
from ...terms.polynomial.series import Basis, Series
from ...terms.polynomial.terms import Terms

# What version 2 added, with the values that say what version 1 meant.
_ADDED: dict[str, Any] = {
    **dict.fromkeys(("target_transform", "time", "max_terms", "by_terms", "tolerance")),
    **dict.fromkeys(("monotone", "typical", "undetermined", "weighting")),
    **dict.fromkeys(("forward", "robust", "in_pieces"), False),
    "missing": "drop",
    "through": [],
    "breaks": [],
    "diagnostics": {},
}
_ADDED_TO_FEATURES: dict[str, Any] = {
    **dict.fromkeys(("transform", "fill", "fill_range")),
    "marks_blanks": False,
    "fill_slopes": [],
}
_ADDED_TO_UNCERTAINTY = {"profile": None, "forecast": None, "step": None}


def from_version_1(document: dict[str, Any]) -> dict[str, Any]:
    """Raises ValueError for a key that version 1 lacks. Other faults are left for the schema."""
    if "weights" not in document:
        raise ValueError("weights: field required")
    new = _extended(document, _ADDED)
    if (name := new.pop("weights")) is not None:
        new["weighting"] = {"kind": "column", "name": name, "mean": None}
    if isinstance(new.get("features"), list):
        new["features"] = [_extended(each, _ADDED_TO_FEATURES) for each in new["features"]]
    if "uncertainty" in new:
        new["uncertainty"] = _extended(new["uncertainty"], _ADDED_TO_UNCERTAINTY)
    return dict(new)


def from_version_2(document: dict[str, Any]) -> dict[str, Any]:
    """Version 2 held a plain polynomial, in inputs where version 3 has variables."""
    try:
        return _with_factors(dict(document))
    except KeyError as error:
        raise ValueError(f"{error.args[0]}: field required") from None
    except DataError:
        raise
    except (TypeError, IndexError, AttributeError, ValueError, ArithmeticError):
        raise ValueError("its features, ranges and terms do not match") from None


@np.errstate(all="raise", under="ignore")
def _with_factors(new: dict[str, Any]) -> dict[str, Any]:
    if len(new["chebyshev_coefficients"]) != len(new["powers"]):
        raise DataError(f"chebyshev_coefficients must hold {len(new['powers'])} values")
    features = (Feature(**own | {"transform": None}) for own in new["features"])
    inputs, curve = Indicators(Encoder("", tuple(features))), _curve(new)
    if len(inputs.names) != len(new["lower"]):
        raise DataError(f"lower and upper must hold {len(inputs.names)} values")
    expansion, domain = inputs.expansion(curve), inputs.ranges(curve.domain)
    raw = {name: new.pop(f"raw_{name}") for name in ("coefficients", "standard_errors")}
    if new["typical"] is not None:
        new["typical"] = inputs.collapsed(np.array(new["typical"]).T).T.tolist()
    if noise := new["uncertainty"]:
        variables = dict(enumerate(inputs.variables.tolist())) | {None: None}
        moved = {
            name: noise[name] and noise[name] | {"along": variables.get(noise[name]["along"], -1)}
            for name in ("profile", "forecast")
        }
        if profile := moved["profile"]:
            blanks = profile.get("blank_variances", ())
            profile["blank_variances"] = [[variables.get(at, -1), size] for at, size in blanks]
        new["uncertainty"] = noise | moved
    new |= {
        "lower": domain.lower.tolist(),
        "upper": domain.upper.tolist(),
        "bounds": [None, None],
        "factors": [factor.state() for factor in expansion.design.factors],
        "terms": expansion.design.terms.tolist(),
        "term_coefficients": new.pop("chebyshev_coefficients"),
        "raw": raw | {"powers": new.pop("powers")},
        "automatic": False,
        "choices": [],
        "stated_noise": [],
        "explanation": None,
        "worst_recovery": None,
        "set_aside": sorted(own["row"] for own in new["diagnostics"].get("outliers") or ())
        * new["robust"],
        "nested_all": None if new["diagnostics"].get("set_aside") else new["nested"],
    }
    del new["breaks"]
    return new


def _curve(old: dict[str, Any]) -> Curve:
    lower, upper = (np.array(old[end], dtype=np.float64) for end in ("lower", "upper"))
    powers = np.array(old["powers"], dtype=np.int64).reshape(len(old["powers"]), len(lower))
    domains = [Domain(lower, upper)]
    if old["breaks"]:
        ends = np.concatenate([lower, old["breaks"], upper])[:, None]
        domains = list(map(Domain, ends[:-1], ends[1:]))
    # Each piece starts with its constant.
    starts = np.flatnonzero(~powers.any(axis=1))
    terms = [Terms(own) for own in np.split(powers, starts[1:])]
    if len(starts) != len(domains) or starts[0] or not all(own.well_formed for own in terms):
        raise DataError("a term is missing or astray")
    coefficients = np.split(np.array(old["chebyshev_coefficients"], dtype=np.float64), starts[1:])
    bases = (Basis(*pair, old["extrapolation"]) for pair in zip(terms, domains, strict=True))
    return Curve(tuple(map(Series, bases, coefficients)))


def _extended(record: Any, added: dict[str, Any]) -> Any:
    if not isinstance(record, dict):
        return record
    if unknown := sorted(record.keys() & added.keys()):
        raise ValueError(f"{unknown[0]}: no such key is known in version 1")
    return record | added
