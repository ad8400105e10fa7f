"""Choose the table among the blocks of a file or a sheet, and say what else is there."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ...support.cached import cached_property
from ..cells.values import Missing
from ..names import is_made_up
from ..source import ReadOptions
from .blocks import LineBlock, cut
from .declared import Declared, declaration, from_prefix
from .header import Header, HeaderSearch, n_named
from .shapes import TEXT, VALUE, Line, RowShape, lines_of, masked
from .words import FURTHER_LABEL, Row

# What a list of settings counts for beside rows of values, which it may outnumber by far.
_SETTINGS_WEIGHT = 0.1
# With fewer values in each, rows that start with a name are just a few observations.
_FEWEST_TURNED = 4
_NUMBERED_TITLE = re.compile(
    r"(?i:trial|table|experiment|exercise|figure|sheet|page"
    r"|scan|run|sweep|series|spectrum|measurement|dataset) \d+"
)


@dataclass(frozen=True)
class Found:
    """A block and its names."""

    block: LineBlock
    header: Header
    declared: Sequence[Declared] = ()

    @property
    def lines(self) -> Sequence[Line]:
        return self.block.lines

    @cached_property
    def columns(self) -> list[Declared]:
        return list(self.declared or map(from_prefix, self.header.words))

    @property
    def top(self) -> int:
        """The index of the names, or else of the first row."""
        return self.header.first_row if self.header.line is None else self.header.line

    @cached_property
    def end(self) -> int:
        """The index of the first line that is no longer the table's, nor a total under it."""
        for index in range(self.block.end, len(self.lines)):
            line = self.lines[index]
            if not (line.is_blank or FURTHER_LABEL.fullmatch(line.words[line.lead])):
                return index
        return len(self.lines)

    @property
    def is_settings(self) -> bool:
        """Whether most rows have a key of their own. Under names, S1 and S2 are just samples."""
        keys = map(masked, self.block.keys) if self.columns else self.block.keys
        return 2 * len(set(keys)) > len(self.block.rows)

    @cached_property
    def length(self) -> float:
        """The count of values in up to two columns, less for each sign of a list of settings."""
        block, shape = self.block, self.block.shape
        is_stray = not self.columns and (bool(block.keys) or block.n_rows == 1)
        weight = min(shape.width, 2) * _SETTINGS_WEIGHT ** (self.is_settings + is_stray)
        return block.n_rows * min(len(shape.typed), 2) * weight

    def rank(self, wanted: Sequence[str]) -> tuple[int, float]:
        return n_named([column.name for column in self.columns], wanted), self.length

    def overlaps(self, other: "Found") -> bool:
        firsts, lasts = zip(self._numbers, other._numbers, strict=True)
        return max(firsts) <= min(lasts)

    @property
    def _numbers(self) -> tuple[int, int]:
        top = min(self.block.start, len(self.lines) - 1)
        return self.lines[top].number, self.lines[max(self.block.end - 1, top)].number

    @property
    def is_on_its_side(self) -> bool:
        """Whether there are a few long rows, each a name and then values."""
        rows, shape = self.block.rows, self.block.shape
        if not 1 < len(rows) < len(shape.typed) >= _FEWEST_TURNED:
            return False
        named = all(re.fullmatch(r" *tt?[v? ]+", row.shape) for row in rows)
        return named and len({row.words[row.lead] for row in rows}) == len(rows)


def find_tables(
    rows: Sequence[tuple[int, Row]], options: ReadOptions, aligned: bool = False
) -> list[Found]:
    """The tables among rows that come with their numbers, the one to read first.

    That is the one with most of the columns that the user named, or else the longest.
    """
    lines = lines_of(rows, Missing(options.na))
    declared, n_given = declaration(lines) if options.header is None else ([], 0)
    # With --header, the caller starts the rows with that line.
    n_given = n_given or bool(options.header)
    if aligned and not n_given:
        lines = _with_title_whole(lines)
    body = lines[n_given:]
    blocks = [block for block in cut(body, options.lines is not None) if not _is_amid_text(block)]
    blocks = blocks or _of_text(body)
    if n_given and lines:
        return [_under(lines, n_given, blocks, declared, aligned)]
    searches = (HeaderSearch(block, aligned) for block in blocks)
    found = [
        Found(s.block, s.unnamed() if options.header == 0 else s.found(options.columns))
        for s in searches
    ]
    # What seemed a block of its own may be the names or the first rows of the next.
    found = [a for a in found if not any(b.top <= a.block.start < b.block.start for b in found)]
    return sorted(found, key=lambda table: table.rank(options.columns), reverse=True)


def _under(
    lines: list[Line],
    n_given: int,
    blocks: Sequence[LineBlock],
    declared: list[Declared],
    aligned: bool,
) -> Found:
    """The table under names that the user or the format has pointed out."""
    n_names = len(declared) or lines[0].n_filled
    empty = LineBlock(lines[n_given:], 0, 0, 0, RowShape.of(lines[:1]))
    fitting = (block for block in blocks if len(block.rows) > 1 and block.shape.width >= n_names)
    block = next(fitting, max(blocks, key=lambda block: block.n_rows, default=empty))
    block = replace(
        block, lines=lines, floor=0, start=block.start + n_given, end=block.end + n_given
    )
    header = Header(0, lines[0].words, n_given) if declared else HeaderSearch(block, aligned).at(0)
    return Found(block, header, declared)


def _with_title_whole(lines: list[Line]) -> list[Line]:
    """The lines, with a first one such as `Trial 7` no longer cut into a label and a value."""
    filled = [line for line in lines if not (line.is_blank or line.is_comment)]
    if not filled or not _NUMBERED_TITLE.fullmatch(" ".join((title := filled[0]).words)):
        return lines
    if any(line.words[0] == title.words[0] for line in filled[1:]):
        return lines
    whole = Line(title.number, [" ".join(title.words)], Missing())
    return [whole if line is title else line for line in lines]


def _is_amid_text(block: LineBlock) -> bool:
    """Whether the block's only values are a few among the labels of a column of text."""
    if len(block.shape.typed) != 1:
        return not block.shape.typed
    letters = ""
    for side in (reversed(block.lines[: block.start]), block.lines[block.start :]):
        for line in side:
            if line.is_blank or not block.shape.has_width(line):
                break
            letters += line.at(block.shape.typed)
    return letters.count(TEXT) > max(letters.count(VALUE), 2)


def _of_text(lines: Sequence[Line]) -> list[LineBlock]:
    """All the lines as one block, for a table without a column of values."""
    filled = [i for i, n in enumerate(lines) if not (n.is_blank or n.is_comment or n.is_rule)]
    if not filled:
        return []
    shape = replace(RowShape.of([lines[index] for index in filled]), typed=())
    start = next((index for index in filled if shape.is_wide(lines[index])), filled[0])
    return [LineBlock(lines, 0, start, len(lines), shape)]


def should_turn(table: Found, options: ReadOptions) -> bool:
    """Whether to read the table's rows as its columns."""
    told = options.header is not None or any(map(is_made_up, options.columns))
    unnamed = table.header.line is None or table.header.line >= table.block.start
    return unnamed and not told and table.is_on_its_side
