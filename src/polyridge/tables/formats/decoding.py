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
from typing import Any

from ...errors import DataError

# Browsers mean these code pages by names that Python gives to smaller sets, or does not know.
_CODE_PAGES = {"Shift_JIS": "cp932", "EUC-KR": "cp949", "GBK": "gb18030", "windows-874": "cp874"}
_GUESS_BYTES = 4 << 20
_STEP_BYTES = 64 << 10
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

    def extended(self, data: bytearray, size: int) -> bytearray:
        """The data and about `size` more bytes, which from a plain file are never copied."""
        if not self.is_plain:
            return data + self.read(size)
        longer = bytearray(len(data) + size)
        longer[: len(data)] = data
        with reading(self.name), memoryview(longer) as view:
            n_read = self.raw.readinto(view[len(data) :])
        del longer[len(data) + n_read :]
        return longer

    def skip(self, size: int) -> bytes:
        """Pass the first `size` bytes, and return any that were read beyond them."""
        if self.is_plain:
            self.raw.seek(size)
            return b""
        data = b""
        while size > 0 and (data := self.read(min(size, _GUESS_BYTES))):
            size -= len(data)
        return data[size:] if size < 0 else b""


def encoding_of(file: File, given: str | None) -> str:
    """The encoding given, or else a guess, under Python's own name for it."""
    given = given or _guess(file)
    try:
        "".encode(given)
    except LookupError:
        raise DataError(f"{given!r} is not an encoding. Try utf-8, utf-16 or cp1252.") from None
    name = codecs.lookup(given).name
    return "utf-8" if name in ("ascii", "utf-8-sig") else name


def _guess(file: File) -> str:
    """The encoding that a browser would see, on a site of Western Europe.

    Without that hint, the µ, £ and ± of an English header pass for Chinese or Polish.
    """
    with Utf8Stream(file) as stream, reading(file.name):
        # To the end of a line, since half a character is not UTF-8.
        head = stream.read(_GUESS_BYTES) + stream.stream.readline(_GUESS_BYTES)
    if head.isascii():  # A browser calls this Windows-1252, which workers could not share out.
        return "utf-8"
    from turbohtml.detect import Detection, detect

    name = str(detect(head, Detection(tld="fr")).encoding)
    return _CODE_PAGES.get(name, name)


def offset_of(file: File, encoding: str, line: int) -> int:
    """How many bytes into the text a line starts; the text's length if it has fewer lines."""
    with Utf8Stream(file, encoding) as stream:
        data, offset, n_ahead = stream.read(_STEP_BYTES), 0, line - 1
        if data.startswith(codecs.BOM_UTF8):
            data, offset = data[len(codecs.BOM_UTF8) :], len(codecs.BOM_UTF8)
        while True:
            more = stream.read(_STEP_BYTES)
            if data.endswith(b"\r") and more.startswith(b"\n"):
                data, more = data + b"\n", more[1:]
            n_ends = data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n")
            if n_ends >= n_ahead or not more:
                return offset + sum(map(len, data.splitlines(keepends=True)[:n_ahead]))
            data, offset, n_ahead = more, offset + len(data), n_ahead - n_ends


def line_at(file: File, encoding: str, offset: int) -> int:
    """The number of the line that starts `offset` bytes into the text."""
    line, previous = 1, b""
    with Utf8Stream(file, encoding) as stream:
        while offset > 0 and (data := stream.read(min(offset, 1 << 22))[:offset]):
            pairs = (previous[-1:] + data).count(b"\r\n")
            line += data.count(b"\n") + data.count(b"\r") - pairs
            offset, previous = offset - len(data), data
    return line
