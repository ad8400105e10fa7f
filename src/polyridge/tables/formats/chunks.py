"""Read a chunk of delimited text row by row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...errors import DataError
from ..layout.body import Body
from ..layout.dialect import BrokenQuote, Dialect
from ..layout.shapes import Line, Role
from ..source import Block, Reading, Style
from .decoding import File, line_at

# Totals and footnotes are looked for in the last bytes.
TAIL_BYTES = 16 << 10


@dataclass(frozen=True)
class Chunk:
    data: bytearray
    offset: int  # In the text as UTF-8.
    at_end: bool = False


@dataclass(frozen=True)
class ChunkReader:
    """All that is needed to read any chunk of one file."""

    file: File
    encoding: str
    dialect: Dialect
    body: Body

    def careful(
        self, chunk: Chunk, styles: Mapping[str, Style], report: Reading, echo: Sequence[str] = ()
    ) -> Block:
        """The chunk read row by row, which copes with anything and knows each row's line."""

        def place(line: int) -> str:
            first = line_at(self.file, self.encoding, chunk.offset)
            return f"{self.file.name}, line {first + line}"

        text = chunk.data.decode("utf-8", "surrogateescape")
        try:
            rows = list(self.dialect.rows(text))
        except BrokenQuote as error:
            raise open_quote(place(error.line)) from None
        if '"' in text and (line := self._swallowing(rows)) is not None:
            report.note(f"a quote at {place(line)} makes one cell of lines that look like rows")
        return self.body.block(rows, styles, place, report, at_end=chunk.at_end, echo=echo)

    def _swallowing(self, rows: Sequence[tuple[int, list[str]]]) -> int | None:
        """The line of the first row that has what looks like another row inside a cell."""
        shape = self.body.layout.shape
        for number, row in rows:
            for line in (line for cell in row if "\n" in cell for line in cell.split("\n")[1:]):
                inner = Line(0, line.split(self.dialect.separator), self.body.missing)
                if len(inner.cells) == shape.width and shape.role(inner) is Role.ROW:
                    return number
        return None


def open_quote(place: str) -> DataError:
    return DataError(f'{place}: a quote (") is opened and never closed. Close it or remove it.')
