"""Sort the rows under a header into data and the rest: blanks, comments, totals and footnotes."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from math import fsum, isclose, nan

from ...errors import DataError
from ..cells.echo import csv_lines, texts_of
from ..cells.numerals import Numeral
from ..cells.values import Missing, interpret, is_blank, rough_number, shown
from ..names import folded
from ..source import Block, Coded, Reading
from .blocks import Scan
from .columns import Layout
from .dialect import Comment, Damaged
from .shapes import FIRST_LINES, TEXT, Line, Role, lines_of
from .words import FURTHER_LABEL, SUMMARY_LABEL, TOTAL_LABEL, Row, words_of

# A block of statistics under a table is no longer than this.
_SUMMARY_ROWS = 10
# A saved maximum or minimum may be rounded by about this share.
_ROUNDING = 0.05


@dataclass(frozen=True)
class Body:
    """The rules for the rows of one table."""

    layout: Layout
    missing: Missing

    def block(
        self,
        rows: Sequence[tuple[int, Row]],
        names: Iterable[str],
        place: Callable[[int], str],
        report: Reading,
        *,
        at_end: bool,
        echo: Sequence[str] = (),
        strict: bool = True,
    ) -> Block:
        """The data among rows that come with their numbers, for which `place` gives the words.

        With `echo`, a row of totals stays, as a row without values.
        """
        width, typed = self.layout.width, self.layout.shape.typed
        footer = self._footer(rows) if at_end else len(rows)
        for _, row in rows[:footer][-_SUMMARY_ROWS:] if at_end else ():
            if self._is_labelled(row, SUMMARY_LABEL) and not self._is_level(row, rows):
                report.note(f"rows labelled {shown(self._label(row)[1])} are used as data")
        numbers: list[int] = []
        kept: list[Row] = []
        totals: set[int] = set()
        damaged = False
        for index, (number, row) in enumerate(rows):
            if isinstance(row, Comment) and self.layout.shape.is_tagged(row):
                row = ["#" + row[0], *row[1:]]
            if isinstance(row, Damaged) and not damaged:
                damaged = True
                report.note(f"NUL bytes have overwritten data at {place(number)}: rows are lost")
            ordinary = bool(row) and _is_plainly_a_value(row[0])
            if not (ordinary and type(row) is list and index < footer and len(typed) == width):
                what = self._aside(row, index >= footer)
                if what == "total" and index < footer and self._label(row)[0] not in typed:
                    report.note(f"rows labelled {shown(self._label(row)[1])} are used as data")
                elif what is not None:
                    if what == "total":
                        report.note(f"the {shown(self._label(row)[1])} row left out")
                    elif what:
                        report.note(what)
                    if not (echo and what == "total"):
                        continue
                    totals.add(len(kept))
            if len(row) != width:
                if self._ends_in_remark(row):
                    report.note("words after the last column ignored")
                elif strict and len(kept) not in totals:
                    self._check_width(row, number, place)
                row = [*row[:width], *[""] * (width - len(row))]
            numbers.append(number)
            kept.append(row)
        self._fill_groups(kept)

        def cells(name: str, without: set[int]) -> Coded:
            position = self.layout.positions[name]
            column = [row[position] for row in kept]
            for index in without:
                column[index] = ""
            return Coded.of(column)

        return Block(
            len(kept),
            {name: cells(name, totals) for name in names},
            lambda row: place(numbers[row]),
            csv_lines(texts_of(cells(name, set())) for name in echo),
        )

    def _ends_in_remark(self, row: Row) -> bool:
        """Whether words, such as `Provisional`, follow a whole row whose last cell is a value."""
        width, typed = self.layout.width, self.layout.shape.typed
        if width - 1 not in typed or not re.match(r"\W*[^\W\d]", "".join(words_of(row[width:]))):
            return False
        line = Line(0, row, self.missing)
        return TEXT not in line.at(typed) and line.shape[width:].lstrip().startswith(TEXT)

    def _fill_groups(self, rows: list[Row]) -> None:
        """Copy the cells that are written once for a group to its other rows."""
        if not self.layout.written_once:
            return
        stop, top = self.layout.positions[self.layout.written_once[-1]] + 1, None
        for index, row in enumerate(rows):
            if not all(map(is_blank, row[:stop])):
                top = index
            elif top is not None and index - top < self.layout.group_size:
                rows[index] = [*rows[top][:stop], *row[stop:]]

    def _label(self, row: Row) -> tuple[int, object]:
        """The position and content of the row's first filled cell."""
        return next(((p, cell) for p, cell in enumerate(row) if not is_blank(cell)), (-1, ""))

    def _aside(self, row: Row, in_footer: bool) -> str | None:
        """What the row is if it is not data; empty if that is not worth saying."""
        if isinstance(row, Comment):
            return "comment lines skipped" if row else ""
        position, label = self._label(row)
        if position < 0:
            # In a single column, "" is how a missing value is told from a blank line.
            return None if self.layout.width == 1 and type(row) is list and row == [""] else ""
        shape = self.layout.shape
        if isinstance(label, str):
            words = SUMMARY_LABEL if position in shape.typed else TOTAL_LABEL
            if (FURTHER_LABEL if in_footer else words).fullmatch(label):
                return "total"
        if in_footer:
            return "notes under the table skipped"
        value = row[shape.typed[0]] if shape.typed and len(row) == shape.width else ""
        if _is_plainly_a_value(value):
            return None
        line = Line(0, row, self.missing)
        role = shape.role(line)
        if role is Role.GAP:
            return ""
        if role is not Role.ROW and TEXT in line.shape and line.key in self.layout.heading:
            return "repeated header skipped"
        if role is Role.REMARK and shape.typed:
            return "lines of text among the rows skipped (--lines reads one part)"
        return None

    def _footer(self, rows: Sequence[tuple[int, Row]]) -> int:
        """The index of the first of the totals and footnotes that end the table."""
        start = len(rows)
        if self.layout.last is None and self.layout.shape.typed:
            # The end of a long table was out of sight when the table was found.
            tail = rows[-FIRST_LINES:]
            scan = Scan(lines_of(tail, self.missing), self.layout.shape)
            if Role.ROW in scan.roles:
                top = scan.roles.index(Role.ROW)
                end, _ = scan.follow(top, self.layout.heading, self.layout.joined)
                start -= len(tail) - end
        for index in reversed(range(start)):
            row, above = rows[index][1], [r for _, r in rows[max(index - 2, 0) : index]]
            if self._label(row)[0] < 0 or isinstance(row, Comment):
                continue
            after_gap = bool(above) and self._label(above[-1])[0] < 0
            after_summary = any(self._is_labelled(other, SUMMARY_LABEL) for other in above)
            if not self._is_labelled(row, FURTHER_LABEL if after_summary else SUMMARY_LABEL):
                break
            doubtful = not (after_gap or after_summary)
            if self._is_level(row, rows) or (doubtful and self._is_name(row, rows[:index])):
                break
            start = index
        return start

    def _is_labelled(self, row: Row, words: re.Pattern[str]) -> bool:
        label = self._label(row)[1]
        return (
            isinstance(label, str) and not isinstance(row, Comment) and bool(words.fullmatch(label))
        )

    def _is_level(self, row: Row, rows: Sequence[tuple[int, Row]]) -> bool:
        """Whether the row's label comes more than once in a column of text."""
        position, label = self._label(row)
        n_times = sum(other[position : position + 1] == [label] for _, other in rows)
        return position not in self.layout.shape.typed and n_times > 1

    def _is_name(self, row: Row, above: Sequence[tuple[int, Row]]) -> bool:
        """Whether the label is Max or Min in a column of text, and the rows above belie it."""
        position, label = self._label(row)
        sign = {"max": 1, "min": -1}.get(folded(str(label)))
        if sign is None or position in self.layout.shape.typed:
            return False

        def number(cell: object) -> float:
            found = interpret(cell, self.missing)
            return found.likely if isinstance(found, Numeral) and not found.ambiguous else nan

        bounds = list(map(number, row))
        return any(
            sign * (number(cell) - bound) > _ROUNDING * abs(bound)
            for _, other in above
            for cell, bound in zip(other, bounds, strict=False)
        )

    def _check_width(self, row: Row, number: int, place: Callable[[int], str]) -> None:
        width = self.layout.width
        if len(row) < self.layout.least_width:
            remedy = "Complete the row, marking any missing value NA, or delete it."
        elif not all(map(is_blank, row[width:])):
            remedy = (
                "Give each column one name, and put quotes around any cell that holds the "
                "separator, such as a number with a decimal comma."
            )
        else:
            return
        raise DataError(
            f"{place(number)}: found {len(row)} cell{'s' * (len(row) != 1)} where the table has "
            f"{width} column{'s' * (width != 1)}, in {shown(' | '.join(words_of(row)))}. {remedy} "
            "If the table is not where it was found, give its place with --lines and --header."
        )


def _is_plainly_a_value(cell: object) -> bool:
    """A test quick enough for every row, which lets most of them pass without a closer look."""
    return not isinstance(cell, str) or (cell.lstrip(" -")[:1].isdigit() and cell[-1].isdigit())


def warn_of_sums(block: Block, missing: Missing, notes: list[str]) -> None:
    """Announce a last row that has no label we know, but holds the sums of the rows above."""
    matches = []
    for cells in block.columns.values():
        assert isinstance(cells, Coded)
        if block.n_rows and rough_number(cells.values[cells.codes[-1]], missing) is not None:
            values = [rough_number(value, missing) or 0.0 for value in cells.values]
            *above, last = (values[code] for code in cells.codes)
            if sum(value != 0 for value in above) > 2 and all(abs(v) < 1e300 for v in above):
                # A saved total is rounded, as are the cells that it adds up.
                matches.append(isclose(fsum(above), last, rel_tol=1e-4))
    if 2 * sum(matches) >= len(matches) > 0:
        notes.append("the last row looks like totals but is used as data: delete it if it is one")
