"""One pass over a table's pieces: work on each, and merge what comes out, in order."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import reduce
from typing import TypeVar

from ...tables import Piece, Reading

T = TypeVar("T")
# What to do with a piece, given its place among the pieces.
Work = Callable[[Piece, int, Reading], T]
# Given what a step is called and its size, if known: a block that yields a function to advance it.
Progress = Callable[[str, int | None], AbstractContextManager[Callable[[int], None]]]


@contextmanager
def silent(label: str, size: int | None) -> Iterator[Callable[[int], None]]:
    yield lambda amount: None


class Passes:
    """Passes in this process. `notes` gathers what the readers skipped or assumed."""

    split = False

    def __init__(self, progress: Progress = silent) -> None:
        self.progress = progress
        self.notes: list[str] = []

    def run(
        self, label: str, pieces: Sequence[Piece], work: Work[T], merge: Callable[[T, T], T]
    ) -> T:
        with self.progress(label, sum(piece.size for piece in pieces)) as advance:
            reading = Reading(advance)
            found = reduce(merge, (work(piece, at, reading) for at, piece in enumerate(pieces)))
        self.notes += reading.notes
        return found
