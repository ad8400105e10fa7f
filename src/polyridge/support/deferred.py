"""A value that is worked out when it is first wanted."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Deferred(Generic[T]):
    """It lets go of `compute`, and all that holds, once it has run. It pickles as its value."""

    def __init__(self, compute: Callable[[], T]) -> None:
        self._compute: Callable[[], T] | None = compute

    def __call__(self) -> T:
        if (compute := self._compute) is not None:
            self._value, self._compute = compute(), None
        return self._value

    def __getstate__(self) -> dict[str, Any]:
        return {"_value": self(), "_compute": None}
