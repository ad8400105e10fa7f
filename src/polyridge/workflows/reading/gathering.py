"""Read a table's training rows into `TrainingData`, which can come back for more passes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from operator import add
from typing import Any

from ...errors import DataError
from ...features.encoder import Encoder
from ...search.procedure import starts_from_sums
from ...search.task import Task, polynomial_plan, sampling_plan
from ...settings import Settings
from ...sums.rows import Rows
from ...sums.training_data import TrainingData
from ...support.threads import ahead
from ...tables import Piece, Reading, Table
from ...terms.polynomial.terms import Shape
from .columns import RowCounts, RowError
from .passes import Passes, T
from .remarks import filling_advice, omissions
from .split import Side

# A file is read this many chunks ahead of the sums, at up to 20 MB each. More gain speed only in
# the first pass, where they keep a core busy while the kernels load.
_CHUNKS_AHEAD, _FIRST_CHUNKS_AHEAD = 1, 5


def gather_task(
    table: Table,
    side: Side,
    pieces: Sequence[Piece],
    shape: Shape,
    settings: Settings,
    passes: Passes,
) -> tuple[Task, RowCounts]:
    """`shape` holds the rules for a plain polynomial's terms."""
    encoder, weighting = side.columns.encoder, side.columns.weighting
    summed = starts_from_sums(encoder, settings)
    plan = polynomial_plan(shape, settings) if summed else sampling_plan(encoder, settings)
    side = replace(side, columns=replace(side.columns, spread=summed))
    scanner = _TableScanner(side, pieces, passes, not (table.in_memory or passes.split))
    with naming_rows(table, pieces, passes):
        gathered, counts = scanner.counting("Reading", plan.gather, plan.merge, _FIRST_CHUNKS_AHEAD)
    if gathered is None:
        remedy = "Give rows that have a value in each column used, and a weight above zero."
        said = [*omissions(counts), *(filling_advice(counts) or [remedy])]
        raise DataError(" ".join([f"{table.name} has no row to fit.", *said]))
    if isinstance(gathered, Rows):
        # The result keeps these rows, so they must not be a view of the user's arrays.
        gathered = gathered.copy()
    data = TrainingData(gathered, plan, scanner, encoder.target_transform)
    task = Task(data, encoder, settings, shape, weighting)
    if summed:
        task = Task.of_polynomial(data, encoder, settings, weighting)
    _refuse_poles(task.data, encoder)
    return task, counts


@contextmanager
def naming_rows(table: Table, pieces: Sequence[Piece], passes: Passes) -> Iterator[None]:
    """Inside the block, a fault in one of the table's rows is reported with that row's number."""
    try:
        yield
    except RowError as error:
        earlier = pieces[: RowCounts.place_of(error.position)]
        lengths = passes.run("Counting rows", earlier, _length, add) if earlier else []
        row = RowCounts(lengths).row_number(error.position)
        raise DataError(f"In data row {row:,} of {table.name}, {error.fault}") from None


@dataclass(frozen=True)
class _TableScanner:
    side: Side
    pieces: Sequence[Piece]
    passes: Passes
    read_ahead: bool

    def __call__(self, work: Callable[[Iterator[Rows]], T], merge: Callable[[T, T], T]) -> T:
        # Smaller chunks, since a search now holds memory too.
        smaller = replace(self, side=replace(self.side, chunk_share=0.5))
        return smaller.counting("Reading again", work, merge, _CHUNKS_AHEAD)[0]

    def counting(
        self,
        label: str,
        work: Callable[[Iterator[Rows]], T],
        merge: Callable[[T, T], T],
        n_ahead: int,
    ) -> tuple[T, RowCounts]:
        on_piece = partial(_work_on_piece, self.side, n_ahead * self.read_ahead, work)
        found, counts = self.passes.run(label, self.pieces, on_piece, partial(_merge_both, merge))
        return found, counts


def _work_on_piece(
    side: Side,
    n_ahead: int,
    work: Callable[[Iterator[Rows]], Any],
    piece: Piece,
    place: int,
    reading: Reading,
) -> tuple[Any, RowCounts]:
    counts = RowCounts()
    chunks = side.chunks(piece, place, reading, counts)
    return work(ahead(chunks, n_ahead) if n_ahead else chunks), counts


def _merge_both(
    merge: Callable[[Any, Any], Any], first: tuple[Any, RowCounts], second: tuple[Any, RowCounts]
) -> tuple[Any, RowCounts]:
    return merge(first[0], second[0]), first[1].merge(second[1])


def _length(piece: Piece, place: int, reading: Reading) -> list[int]:
    return [sum(len(next(iter(batch.values()))) for batch in piece.batches(reading))]


def _refuse_poles(data: TrainingData, encoder: Encoder) -> None:
    """The range of a reciprocal that changes sign holds infinity, so it is no range at all."""
    edges = data.edges
    named = [
        (own.name, own.transform, at)
        for own, at in zip(encoder.features, encoder.firsts, strict=True)
    ]
    for name, transform, at in [*named, (encoder.target, encoder.target_transform, None)]:
        if transform and not transform.increasing:
            z = edges.y if at is None else edges.x[at]
            if z.min() < 0 < z.max():
                raise DataError(
                    f"{name!r} has values on both sides of {0.0 - transform.shift:.12g}, where "
                    f"{transform.label(name)} is infinite. Add a shift that moves them all to one "
                    "side, as reciprocal+273.15 does for degrees Celsius."
                )
