"""Bring the document of an older format version up to the current one."""

from typing import Any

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


def _extended(record: Any, added: dict[str, Any]) -> Any:
    if not isinstance(record, dict):
        return record
    if unknown := sorted(record.keys() & added.keys()):
        raise ValueError(f"{unknown[0]}: no such key is known in version 1")
    return record | added
