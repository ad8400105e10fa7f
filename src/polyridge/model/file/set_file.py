"""Save and read the file of a set: its own few keys, and each model's whole document."""

import json
from dataclasses import asdict
from typing import Any

from ...support.files import FilePath
from ..fit_result import FitResult
from ..model_set import Failure, Key, ResultSet
from . import storage

_KEYS = {"format", "version", "by", "warnings", "failures", "models"}


def document_of(models: ResultSet, lossless: bool = False) -> dict[str, Any]:
    # Under a model's format and a version above 1, a reader that knows no sets asks for an upgrade.
    return {
        "format": storage.FORMAT,
        "version": storage.VERSION,
        "by": models.by,
        "warnings": list(models.warnings),
        "failures": [asdict(failure) for failure in models.failures],
        "models": [
            {"level": level, "model": storage.document_of(result, lossless)}
            for (level, _), result in models.models.items()
        ],
    }


def as_bytes(saved: FitResult | ResultSet) -> bytes:
    """The file of a model or of a set, which has one model to a line."""
    if isinstance(saved, FitResult):
        return storage.as_bytes(storage.document_of(saved))
    document = document_of(saved)
    lines = (
        json.dumps(each, allow_nan=False, separators=(",", ":")) for each in document.pop("models")
    )
    head = storage.as_bytes(document).removesuffix(b"\n}\n")
    return head + (',\n  "models": [\n    ' + ",\n    ".join(lines) + "\n  ]\n}\n").encode()


def load(path: FilePath) -> FitResult | ResultSet:
    """Whichever the file holds."""
    from . import schema

    document = schema.read_document(path)
    is_set = isinstance(document, dict) and "models" in document
    return set_of(document, path) if is_set else schema.result_of(document, path)


def set_of(document: dict[str, Any], path: FilePath) -> ResultSet:
    """The set that a document holds. `path` is for messages."""
    from . import schema

    def require(holds: object, fault: str) -> None:
        if not holds:
            raise schema.damaged(path, fault)

    def records(key: str, *names: str) -> list[dict[str, Any]]:
        found: list[dict[str, Any]] = document[key]
        require(
            isinstance(found, list)
            and all(isinstance(each, dict) and each.keys() == {"level", *names} for each in found),
            f"each of its {key} must have the keys level, {', '.join(names)}",
        )
        require(
            all(type(each["level"]) is type(document["by"]) for each in found),
            f"the levels of its {key} do not match the key by",
        )
        return found

    schema.version_of(document, storage.FORMAT, path)
    require(document.keys() == _KEYS, f"a set has the keys {', '.join(sorted(_KEYS))}")
    by, warnings = document["by"], document["warnings"]
    failures = tuple(Failure(**each) for each in records("failures", "target", "reason"))
    texts = [by or "", *(text for each in failures for text in (each.target, each.reason))]
    require(
        isinstance(warnings, list) and all(isinstance(text, str) for text in texts + warnings),
        "by, warnings and failures must hold text",
    )
    models: dict[Key, FitResult] = {}
    for place, entry in enumerate(records("models", "model"), 1):
        result = schema.result_of(entry["model"], f"{path}, in its model {place},")
        require((entry["level"], result.target) not in models, f"model {place} is there twice")
        models[entry["level"], result.target] = result
    require(models, "it holds no model")
    kinds = {(own.name, own.kind) for result in models.values() for own in result.features}
    require(
        len(kinds) == len(dict(kinds)) and by not in dict(kinds),
        "its models disagree on what a column holds",
    )
    return ResultSet(models, by, failures, tuple(warnings))
