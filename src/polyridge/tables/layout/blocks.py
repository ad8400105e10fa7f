"""Cut the lines of a file or a sheet into blocks, each of rows that have one shape."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from heapq import nlargest
from itertools import groupby, pairwise

from ...support.cached import cached_property
from .shapes import TEXT, VALUE, Key, Line, Role, RowShape

# The commonest shapes are tried, and any others are remarks.
_MOST_SHAPES = 6
# What a line with several values counts for beside one with a single value, such as a setting.
_SEVERAL_VALUES_WEIGHT = 20


@dataclass(frozen=True)
class Scan:
    """Some lines, seen as the rows of a table of one shape and as what lies between them."""

    lines: Sequence[Line]
    shape: RowShape

    @cached_property
    def roles(self) -> list[Role]:
        """Each line's role."""
        roles = {line: self.shape.role(line) for line in self.lines}
        words, rows = ([n for n in roles if roles[n] is role] for role in (Role.WORDS, Role.ROW))
        return [*(roles | dict.fromkeys(_like_rows(words, rows), Role.ODD)).values()]

    def heading(self, top: int, start: int) -> frozenset[Key]:
        """The lines that may come again among the rows. A title under the names stands for any."""
        above = [line for line in self.lines[top:start] if not line.is_blank]
        is_grouped = any(map(self.shape.is_names, above[-2:-1])) and above[-1].n_filled == 1
        return frozenset([line.key for line in above] + [(TEXT,)] * is_grouped)

    def follow(self, start: int, above: frozenset[Key], joined: bool) -> tuple[int, bool]:
        """Where the table that has a row at `start` ends, and whether something new begins there.

        `above` has the lines above the table. If `joined`, nothing between two rows ends it.
        """
        rows = [index for index in range(start, len(self.lines)) if self.roles[index] is Role.ROW]
        for last, following in pairwise([*rows, len(self.lines)]):
            gap = range(last + 1, following)
            if gap and not joined and self._is_heading(start, gap, above):
                return self._attached(last), True
        return self._attached(rows[-1]), False

    def _is_heading(self, start: int, gap: range, above: frozenset[Key]) -> bool:
        """Whether the lines under a row begin something else."""
        lines, roles = self.lines, self.roles
        remarks = [i for i in gap if roles[i] is Role.REMARK]
        texts = remarks + [i for i in gap if roles[i] is Role.WORDS]
        new = [i for i in texts if above.isdisjoint([lines[i].key, (lines[i].shape.strip(),)])]
        stands_out = len(set(new) & set(remarks)) > 1 or any(
            lines[i - 1].is_blank or self.shape.is_header(lines[i]) for i in new
        )
        # Other text is a title if the rows start over after it.
        numbered = [i for i in gap if roles[i] is Role.ODD and self.shape.is_labelled(lines[i])]
        comments = [i for i in gap if lines[i].is_comment and TEXT in lines[i].shape]
        is_title = bool(remarks or numbered or comments[1:]) and self.starts_over(start, gap)
        return stands_out or is_title

    def starts_over(self, start: int, gap: range) -> bool:
        """Whether the first column that changes is back at its first value after the gap."""
        first, before = self.lines[start].cells, self.lines[gap.start - 1].cells
        changed = [p for p in self.shape.typed if first[p : p + 1] != before[p : p + 1]][:1]
        after = self.lines[gap.stop : gap.stop + 1]
        return any(first[p : p + 1] == line.cells[p : p + 1] for p in changed for line in after)

    def _attached(self, last: int) -> int:
        """The end of the faulty rows that follow the last good one: they must not go unseen."""
        end = last + 1
        for index in range(end, len(self.lines)):
            line, role = self.lines[index], self.roles[index]
            touches = index == end and role in (Role.ODD, Role.WORDS)
            if self.is_faulty_row(index) or (touches and not self.shape.is_header(line)):
                end = index + 1
            elif role is not Role.GAP:
                break
        return end

    def is_faulty_row(self, index: int) -> bool:
        """Whether the line is plainly meant as a row, wherever it lies."""
        line = self.lines[index]
        is_like = self.shape.has_width(line) and not self.shape.is_labelled(line)
        return self.roles[index] is Role.ODD and is_like


@dataclass(frozen=True)
class LineBlock:
    """The lines from a table's first good row to its last row, by their indices."""

    lines: Sequence[Line]  # All of them.
    floor: int  # The block's heading lies between here and `start`.
    start: int
    end: int
    shape: RowShape
    closed: bool = False  # Whether something new begins after it.

    @cached_property
    def rows(self) -> list[Line]:
        rows = self.lines[self.start : self.end]
        return [line for line in rows if not line.is_comment and self.shape.is_wide(line)]

    @cached_property
    def keys(self) -> list[str]:
        """The words that rows start with, if each row has only one value."""
        rows = self.rows * (len(self.shape.typed) == 1)
        return [line.words[line.lead] for line in rows if line.at([line.lead]) == TEXT]

    @cached_property
    def n_rows(self) -> int:
        return sum(line.count for line in self.rows if VALUE in line.shape or not self.shape.typed)


def cut(lines: Sequence[Line], joined: bool) -> list[LineBlock]:
    """The blocks that have values, in order. The commonest shapes take their lines first."""
    runs: dict[RowShape, set[Line]] = defaultdict(set)
    filled = [line for line in lines if not (line.is_comment or line.is_blank)]
    rows = {line for line in filled if VALUE in line.shape}
    rows |= _like_rows([line for line in filled if line not in rows], rows)
    for (_, are_rows), group in groupby(filled, lambda line: (len(line.shape), line in rows)):
        if are_rows:
            run = list(group)
            runs[RowShape.of(run)].update(run)

    def weight(shape: RowShape) -> int:
        each = _SEVERAL_VALUES_WEIGHT if len(shape.typed) > 1 else len(shape.typed)
        # Rows that end in a value are of a kind with those that add a word to it.
        is_open = shape.width - 1 in shape.typed and len(runs[shape]) > 1
        kin = [other for other in runs if other.typed == shape.typed] if is_open else [shape]
        return each * sum(line.count for other in kin for line in runs[other])

    blocks: list[LineBlock] = []
    for shape in nlargest(_MOST_SHAPES, [shape for shape in runs if shape.typed], weight):
        edges = [0, *(edge for block in blocks for edge in (block.start, block.end)), len(lines)]
        for floor, ceiling in zip(edges[::2], edges[1::2], strict=True):
            found = _blocks_of(shape, lines, floor, ceiling, joined)
            blocks += [block for block in found if not runs[shape].isdisjoint(block.rows)]
        blocks.sort(key=lambda block: block.start)
    return blocks


def _like_rows(words: Sequence[Line], rows: Iterable[Line]) -> set[Line]:
    """The lines of words that have a label like the rows', as S7 is to S1."""
    labels = Counter(label for row in rows for label in row.labels) if words else Counter()
    return {line for line in words if any(labels[label] > 1 for label in line.labels)}


def _blocks_of(
    shape: RowShape, lines: Sequence[Line], floor: int, ceiling: int, joined: bool
) -> Iterator[LineBlock]:
    scan, end = Scan(lines[floor:ceiling], shape), 0
    while Role.ROW in scan.roles[end:]:
        top, start = end, scan.roles.index(Role.ROW, end)
        end, closed = scan.follow(start, scan.heading(top, start), joined)
        valued = [n for n in scan.lines[start:end] if VALUE in n.shape and not n.is_comment]
        closed |= ceiling < len(lines)
        yield LineBlock(lines, floor + top, floor + start, floor + end, RowShape.of(valued), closed)
