"""Read a chunk of delimited text row by row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ...errors import DataError
from ..layout.body import Body
from ..layout.dialect import BrokenQuote, Dialect
from ..source import Block, Reading, Style
from .decoding import File, line_at

# Totals and footnotes are looked for in the last bytes.
TAIL_BYTES = 16 << 10


@dataclass(frozen=True)
class Chunk:
    data: bytes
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

        try:
            rows = list(self.dialect.rows(chunk.data.decode("utf-8", "surrogateescape")))
        except BrokenQuote as error:
            raise open_quote(place(error.line)) from None
        return self.body.block(rows, styles, place, report, at_end=chunk.at_end, echo=echo)


def open_quote(place: str) -> DataError:
    return DataError(f'{place}: a quote (") is opened and never closed. Close it or remove it.')
