"""Open a text file, compressed or not and in any encoding, as a stream of UTF-8."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from math import inf
from typing import Any

from ...errors import DataError

# Among digits, a few letters cannot tell one code page from another, so only one is a candidate.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_GUESS_BYTES = 4 << 20
_COMPRESSIONS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}


@dataclass(frozen=True)
class File:
    path: str  # Absolute, so that a worker finds it too.
    name: str  # As the user gave it.


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Put a failure to read a file into our own words."""
    try:
        yield
    except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile) as error:
        raise DataError(f"{name} is cut short or damaged. Copy or compress it again.") from error
    except OSError as error:
        raise DataError(f"Cannot read {name}: {error.strerror or error}.") from error
    except UnicodeError as error:
        raise DataError(
            f"{name} is not in the encoding it was read in. Name the right one with --encoding."
        ) from error


class Utf8Stream(ExitStack):
    """A file's text as UTF-8 bytes. With that encoding given, the bytes pass unchecked."""

    def __init__(self, file: File, encoding: str = "utf-8") -> None:
        super().__init__()
        self.name = file.name
        with reading(self.name):
            self.raw = self.enter_context(open(file.path, "rb"))  # noqa: SIM115
            self.stream: Any = self.raw
            for magic, unpack in _COMPRESSIONS.items():
                if re.match(magic, self.raw.peek(8)):
                    self.stream = self.enter_context(unpack(self.raw))
        if encoding != "utf-8":
            self.stream = io.TextIOWrapper(self.stream, encoding, "surrogateescape", newline="")
            self.enter_context(self.stream)

    @property
    def is_plain(self) -> bool:
        """Whether offsets in the text are offsets in the file."""
        return self.stream is self.raw

    def read(self, size: int) -> bytes:
        with reading(self.name):
            data: bytes | str = self.stream.read(size)
            return data if isinstance(data, bytes) else data.encode("utf-8", "surrogateescape")

    def skip(self, size: int) -> bytes:
        """Pass the first `size` bytes, and return any that were read beyond them."""
        if self.is_plain:
            self.raw.seek(size)
            return b""
        return self.read(size)[size:]


def encoding_of(file: File, given: str | None) -> str:
    """The encoding given, or else a guess, under Python's own name for it."""
    given = given or _guess(file)
    try:
        "".encode(given)
    except LookupError:
        raise DataError(f"{given!r} is not an encoding. Try utf-8, utf-16 or cp1252.") from None
    name = codecs.lookup(given).name
    return "utf-8" if name == "utf-8-sig" else name


def _guess(file: File) -> str:
    from charset_normalizer import from_bytes

    with Utf8Stream(file) as stream:
        head = stream.read(_GUESS_BYTES)
    if len(head) == _GUESS_BYTES:  # End on a whole character, whatever the encoding.
        head = head[: next((n for n in range(len(head), 0, -4) if head[n - 1] < 0x80), None)]
    # No threshold: it measures likeness to prose, by which Ω in UTF-8 also loses to Î© in cp1252.
    found = from_bytes(head, cp_isolation=_ENCODINGS, threshold=inf, preemptive_behaviour=False)
    best = next((m for m in found if m.encoding == "utf_8" and m.multi_byte_usage), found.best())
    # Most bytes pass for UTF-16, but those of another encoding then lose their line breaks.
    if best is None or (b"\n" in head and not re.search("[\r\n]", str(best))):
        raise DataError(
            f"{file.name} is not text in a common encoding, Parquet or a workbook. "
            "Save it as CSV, or name its encoding with --encoding."
        )
    return best.encoding


def line_at(file: File, encoding: str, offset: int) -> int:
    """The number of the line that starts `offset` bytes into the text."""
    line, previous = 1, b""
    with Utf8Stream(file, encoding) as stream:
        while offset > 0 and (data := stream.read(min(offset, 1 << 22))[:offset]):
            pairs = (previous[-1:] + data).count(b"\r\n")
            line += data.count(b"\n") + data.count(b"\r") - pairs
            offset, previous = offset - len(data), data
    return line
