"""An opened table: its columns by name, and its rows as batches of typed values."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, cast

from ..errors import DataError
from ..features.columns import Batch, Feature, Kind
from .cells.convert import Converter
from .cells.survey import Survey
from .cells.values import Missing
from .formats.attach import attach
from .formats.memory import Memory
from .names import alike, listed, resolve
from .source import Block, Part, Reading, Source


class Piece(Protocol):
    """A run of rows that can be pickled, and read any number of times in flat memory."""

    @property
    def size(self) -> int:
        """The amount of work, in the units in which the piece reports progress."""
        ...

    def batches(self, report: Reading) -> Iterator[Batch]: ...


@dataclass(frozen=True)
class TypedPart:
    """A part with a converter for each column that is wanted of it."""

    part: Part
    converters: Mapping[str, Converter]

    @property
    def size(self) -> int:
        return self.part.size

    def batches(self, report: Reading) -> Iterator[Batch]:
        return (batch for _, batch in self.blocks(report))

    def blocks(self, report: Reading, echo: Sequence[str] = ()) -> Iterator[tuple[Block, Batch]]:
        converters = self.converters.items()
        for block in self.part.blocks({name: c.style for name, c in converters}, report, echo):
            if block.n_rows:
                cells, place = block.columns, block.place
                yield block, {name: c(cells[name], place, report.note) for name, c in converters}


class Table:
    """A file, frame or array, opened by `open_table`.

    `notes` says what was skipped or assumed. It grows as columns are chosen and typed.
    """

    def __init__(
        self, source: Source, missing: Missing, attached: Mapping[str, str] | None = None
    ) -> None:
        self.source = source
        self.survey = Survey(source, missing)
        self.attached = attached or {}  # What each column from `with_column` is called in messages.
        self.name = source.name
        self.columns = source.columns
        self.named = source.named
        self.notes = source.notes
        self.distributed = source.distributed
        self.in_memory = isinstance(source, Memory)

    def with_column(self, name: str, values: object, what: str) -> "Table":
        """This table and one more column, which messages call `what`."""
        source = attach(self.source, name, values, what)
        return Table(source, self.survey.missing, {**self.attached, name: what})

    def refusal(self, message: str) -> DataError:
        """An error about the columns, which in a file may come of where the table was found."""
        return DataError(f"{message} {self.source.advice}".rstrip())

    def resolve(self, name: str, among: Sequence[str] | None = None) -> str:
        """The table's own spelling of a column's name."""
        try:
            return resolve(name, self.columns if among is None else among, self.name)
        except DataError as error:
            raise self.refusal(str(error)) from None

    def converters(
        self, wanted: Mapping[str, Kind], nonnegative: str | None = None
    ) -> dict[str, Converter]:
        return {
            name: Converter(
                self.attached.get(name) or f"column {name!r}",
                self.survey.style(name, kind),
                self.survey.missing,
                name == nonnegative,
            )
            for name, kind in wanted.items()
        }

    def pieces(
        self, wanted: Mapping[str, Kind], *, split: bool = False, nonnegative: str | None = None
    ) -> list[Piece]:
        """The wanted columns, each as the kind given, in pieces that follow the order of the rows.

        `split` asks for many pieces, for workers to read. A negative number in the column
        `nonnegative` is an error. A Dask collection gives delayed objects that evaluate to pieces.
        """
        converters = self.converters(wanted, nonnegative)
        if self.distributed:
            from .formats.partitions import Partitions

            typed = cast(Partitions, self.source).map_parts(
                lambda part: TypedPart(part, converters), list(wanted)
            )
            return cast(list[Piece], typed)
        return [TypedPart(part, converters) for part in self.source.parts(split)]

    def match(
        self, features: Sequence[Feature], named: bool, target: str | None = None
    ) -> dict[str, str]:
        """For each column that a model reads, and for its target, the column of this table.

        Columns match by position where this table has no names, or the model's was not `named`.
        """
        names = [feature.name for feature in features]
        own = [column for column in self.columns if column not in self.attached]
        attached = {target: target} if target in self.attached and target is not None else {}
        needed = names if target is None or attached else [*names, target]
        absent = [name for name in needed if not alike(name, own)]
        if not self.named:
            by_position = len(own) == len(needed) and bool(absent or self.source.bare)
            if not by_position and (absent or self.source.bare):
                raise self._wrong_width(len(own), needed)
        else:
            unrelated = all(name in absent for name in names)
            by_position = (
                unrelated and len(own) == len(needed) and not named and "y" not in own[: len(names)]
            )
        if by_position:
            return dict(zip(needed, own, strict=True)) | attached
        if len(absent) > 1:
            raise self.refusal(
                f"{self.name} lacks the columns {listed(absent)}, which the model needs. "
                f"Its columns are {listed(own)}."
            )
        matched = {name: self.resolve(name, own) for name in needed}
        if len(set(matched.values())) < len(matched):
            raise DataError(
                f"The model needs the columns {listed(needed)}, and {self.name} has only "
                f"{listed(own)}. Give each a column of exactly its name."
            )
        self.survey.expected |= {
            matched[own.name]: own.notation for own in features if own.notation
        }
        return matched | attached

    def _wrong_width(self, width: int, needed: Sequence[str]) -> DataError:
        if not self.source.bare:
            remedy = "Add a header row that names the columns."
        elif width == 1:
            remedy = "For a single row, reshape it: pass [[a, b, ...]] or X.reshape(1, -1)."
        else:
            remedy = "Give one column for each, in that order."
        return self.refusal(
            f"{self.name} has {width} unnamed column{'s' * (width != 1)}, but the model needs "
            f"{len(needed)}: {listed(needed)}. {remedy}"
        )
