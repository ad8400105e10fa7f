"""Cut the lines of a file or a sheet into blocks, each of rows that have one shape."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise

from .shapes import BLANK, TEXT, VALUE, Line, Role, RowShape, masked
from .words import FURTHER_LABEL

# The commonest shapes are tried, and any others are remarks.
_MOST_SHAPES = 6
# For each value in a line that has several, since a line with one may well be a setting.
_SEVERAL_VALUES_WEIGHT = 10

Key = tuple[str, ...]
_ANY_TITLE: Key = ("",)


@dataclass(frozen=True)
class Scan:
    """Some lines, seen as the rows of a table of one shape and as what lies between them."""

    lines: Sequence[Line]
    shape: RowShape

    @cached_property
    def roles(self) -> list[Role]:
        roles = [self.shape.role(line) for line in self.lines]
        if Role.WORDS not in roles:
            return roles
        rows = (line for line, role in zip(self.lines, roles, strict=True) if role is Role.ROW)
        labels = Counter(label for row in rows for label in _labels_of(row))
        # A line of words is a row after all if it has a label like the rows', as S7 is like S1.
        return [
            Role.ODD
            if role is Role.WORDS and any(labels[k] > 1 for k in _labels_of(line))
            else role
            for line, role in zip(self.lines, roles, strict=True)
        ]

    def heading(self, top: int, start: int) -> set[Key]:
        """The lines that may come again among the rows under them."""
        above = [line for line in self.lines[top:start] if not line.is_blank]
        keys = {line.key for line in above}
        # A title under the names is that of the first of several groups of rows.
        if len(above) > 1 and above[-1].shape.strip() == TEXT and self._is_header(above[-2]):
            keys.add(_ANY_TITLE)
        return keys

    def follow(self, start: int, heading: Collection[Key], joined: bool) -> tuple[int, bool]:
        """Where the table that has a row at `start` ends, and whether something new begins there.

        `heading` has the lines above the table. If `joined`, nothing between two rows ends it.
        """
        last = start
        for index in range(start + 1, len(self.lines)):
            if self.roles[index] is Role.ROW:
                gap = range(last + 1, index)
                if gap and not joined and self._parts(start, gap, heading):
                    return self._attached(last), True
                last = index
        after = range(last + 1, len(self.lines))
        return self._attached(last), not joined and self._is_heading(after, heading)

    def _attached(self, last: int) -> int:
        """The end of the faulty rows that follow the last good one: they must not go unseen."""
        end = last + 1
        for index in range(end, len(self.lines)):
            line, role = self.lines[index], self.roles[index]
            if role is Role.GAP:
                continue
            if index == end:
                is_row = role is Role.ODD or (role is Role.WORDS and not self._is_header(line))
            else:
                is_note = self.shape.is_labelled(line) and line.shape.count(VALUE) < 2
                is_row = role is Role.ODD and self.shape.has_width(line) and not is_note
            if not is_row:
                break
            end = index + 1
        return end

    def _parts(self, start: int, gap: range, heading: Collection[Key]) -> bool:
        """Whether the lines between two rows end one table and begin another."""
        lines = [(self.lines[index], self.roles[index]) for index in gap]
        n_comments = sum(line.is_comment and TEXT in line.shape for line, _ in lines)
        titled = any(
            role is Role.REMARK or (role is Role.ODD and self.shape.is_labelled(line))
            for line, role in lines
        )
        if (titled or n_comments > 1) and self.starts_over(start, gap):
            return True
        is_stray = gap.start == start + 1 and any(role is Role.REMARK for _, role in lines)
        return is_stray or self._is_heading(gap, heading)

    def _is_heading(self, gap: range, heading: Collection[Key]) -> bool:
        """Whether the lines hold new names, a title after a blank line, or several remarks."""
        texts = [i for i in gap if self.roles[i] in (Role.WORDS, Role.REMARK)]
        new = [i for i in texts if self.lines[i].key not in heading]
        if _ANY_TITLE in heading:
            new = [i for i in new if self.lines[i].n_filled > 1]
        return sum(self.roles[i] is Role.REMARK for i in new) > 1 or any(
            self.lines[i - 1].is_blank or self._is_header(self.lines[i]) for i in new
        )

    def _is_header(self, line: Line) -> bool:
        worded = set(line.at(self.shape.typed)) == {TEXT}
        return worded and self.shape.is_names(line) and len(set(line.words) - {""}) > 1

    def starts_over(self, start: int, gap: range) -> bool:
        """Whether the first column that changes is back at its first value after the gap."""
        first, before, after = (self.lines[i].cells for i in (start, gap.start - 1, gap.stop))
        changed = (p for p in self.shape.typed if first[p] != before[p])
        return next((first[p] == after[p] for p in changed), False)


def _labels_of(line: Line) -> list[tuple[int, str]]:
    return [
        (p, masked(str(line.cells[p]).strip()))
        for p, letter in enumerate(line.shape)
        if letter == TEXT
    ]


@dataclass(frozen=True)
class LineBlock:
    """The lines from a table's first good row to its last row, by their indices."""

    lines: Sequence[Line]  # All of them.
    floor: int  # The block's heading lies between here and `start`.
    start: int
    end: int
    shape: RowShape
    closed: bool = False  # Whether something new begins after it.
    n_series: int = 1  # How many times its rows start from the same value.

    @cached_property
    def rows(self) -> list[Line]:
        rows = self.lines[self.start : self.end]
        return [line for line in rows if not line.is_comment and self.shape.is_wide(line)]

    @cached_property
    def is_settings(self) -> bool:
        labels = [line.words[line.lead] for line in self.rows if line.at([line.lead]) == TEXT]
        return len(self.shape.typed) == 1 and 2 * len(set(labels)) > len(self.rows)

    @cached_property
    def n_rows(self) -> int:
        return sum(line.count for line in self.rows if VALUE in line.shape or not self.shape.typed)


def cut(lines: Sequence[Line], joined: bool) -> list[LineBlock]:
    """The blocks that have values, in order. The shapes that hold most values choose first."""
    weights: Counter[str] = Counter()
    for line in lines:
        if not line.is_comment and (n_values := line.shape.count(VALUE)):
            weights[line.shape] += (
                line.count * n_values * (1 if n_values == 1 else _SEVERAL_VALUES_WEIGHT)
            )
    blocks: list[LineBlock] = []
    for shape, _ in weights.most_common(_MOST_SHAPES):
        edges = [0, *(edge for block in blocks for edge in (block.start, block.end)), len(lines)]
        for floor, ceiling in zip(edges[::2], edges[1::2], strict=True):
            if any(line.shape == shape for line in lines[floor:ceiling]):
                blocks += _blocks_of(shape, lines, floor, ceiling, joined)
        blocks.sort(key=lambda block: block.start)
    return blocks


def _runs_with(shape: str, lines: Sequence[Line]) -> tuple[list[str], set[int]]:
    """The shapes in the unbroken runs of one width that hold this shape, and the mixed positions.

    A column such as 1.0, beta, 2.0, beta holds labels. The names of settings above a table differ
    from those in that each comes once, and none between two values.
    """

    def is_like(line: Line) -> bool:
        return len(line.shape) == len(shape) and set(line.shape) - {BLANK, TEXT} != set()

    shapes, mixed = [], set()
    filled = (line for line in lines if not line.is_comment)
    for run in (list(run) for like, run in groupby(filled, is_like) if like):
        if shape not in (own := [line.shape for line in run]):
            continue
        shapes += own
        for position, column in enumerate(map("".join, zip(*own, strict=True))):
            if VALUE in column and column.count(TEXT) > 1:
                words = [line.words[position] for line in run if line.shape[position] == TEXT]
                words = [word for word in words if not FURTHER_LABEL.fullmatch(word)]
                between = column[column.index(VALUE) : column.rindex(VALUE)]
                if len(set(words)) < len(words) or (words and TEXT in between):
                    mixed.add(position)
    return shapes or [shape], mixed


def _blocks_of(
    shape: str, lines: Sequence[Line], floor: int, ceiling: int, joined: bool
) -> Iterator[LineBlock]:
    like, mixed = _runs_with(shape, lines[floor:ceiling])
    # Cells that this shape leaves blank or missing are what the lines around it make them.
    filled = [
        "".join(a if a in (VALUE, TEXT) else b for a, b in zip(shape, s, strict=True)) for s in like
    ]
    scan, end = Scan(lines[floor:ceiling], RowShape.of(filled, mixed)), 0
    for start, role in enumerate(scan.roles):
        if start < end or role is not Role.ROW:
            continue
        top = end
        end, closed = scan.follow(start, scan.heading(top, start), joined)
        valued = [i for i in range(start, end) if scan.roles[i] in (Role.ROW, Role.ODD)]
        shapes = [scan.lines[i].shape for i in valued]
        if shape in shapes:
            gaps = (range(a + 1, b) for a, b in pairwise(valued) if b > a + 1)
            n_series = 1 + sum(
                scan.roles[gap.start - 1] is scan.roles[gap.stop] is Role.ROW
                and scan.starts_over(start, gap)
                for gap in gaps
            )
            typical = RowShape.of([s for s in shapes if VALUE in s], mixed)
            closed |= ceiling < len(lines)
            yield LineBlock(
                lines, floor + top, floor + start, floor + end, typical, closed, n_series
            )
