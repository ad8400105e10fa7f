"""The models of one table: one for each level of a column, for each target, or for both."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from ..support.cached import cached_property
from .fit_result import FitResult

# A level, which is None in a set that has only targets, and a target.
Key = tuple[str | None, str]
# A message names this many levels, and counts the rest.
_MOST_NAMED = 5


@dataclass(frozen=True)
class Failure:
    """Why one level's model of one target could not be fitted."""

    level: str | None
    target: str
    reason: str


@dataclass(frozen=True, eq=False)
class ResultSet:
    """At least one model, with the levels in the order in which the table first has them.

    by: the column of the levels, if there is one.
    warnings: the set's own, and its models' with like ones drawn together, in the command's flags.
    """

    models: Mapping[Key, FitResult]
    by: str | None
    failures: tuple[Failure, ...] = ()
    warnings: tuple[str, ...] = ()

    @classmethod
    def of(cls, found: "FitResult | ResultSet") -> "ResultSet":
        """A set as it is, or one model as a set."""
        return found if isinstance(found, ResultSet) else cls({(None, found.target): found}, None)

    @cached_property
    def levels(self) -> list[str]:
        return list(dict.fromkeys(level for level, _ in self.models if level is not None))

    @cached_property
    def targets(self) -> list[str]:
        return list(dict.fromkeys(target for _, target in self.models))

    @property
    def first(self) -> FitResult:
        """A model that stands for all in what they share: their columns and their settings."""
        return next(iter(self.models.values()))

    @property
    def columns(self) -> list[str]:
        """The names of the columns that predicting reads."""
        names = (feature.name for result in self.models.values() for feature in result.features)
        return list(dict.fromkeys([self.by, *names] if self.by else names))

    @property
    def notes(self) -> list[str]:
        """The warnings that are no model's own."""
        own = {warning for result in self.models.values() for warning in result.warnings}
        return [said for said in self.warnings if not any(warning in said for warning in own)]

    def summary(self) -> dict[str, Any]:
        """What `polyridge fit --json` prints."""
        return {
            "by": self.by,
            "models": [{"level": key[0], **own.summary()} for key, own in self.models.items()],
            "failures": [asdict(failure) for failure in self.failures],
            "warnings": list(self.warnings),
        }


def some_of(names: Sequence[str]) -> str:
    """The first few names, and a count of the others."""
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + f" and {more:,} more" * (more > 0)
